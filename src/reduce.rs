//! Sums, minima and maxima, of whole arrays or along rows.

use std::fmt;
use std::sync::Arc;

use hip::{Device, Error, ErrorKind, Kernel, Module, Pod, Queue, Result, Use, View, ViewMut};

use crate::kernels::reduce::CODE;
use crate::number::{ExtremeParameters, Sealed, SumParameters};
use crate::rows::Rows;
use crate::{Number, modules};

/// The kernels that reduce arrays of `T`, loaded on one device. Any number of threads and streams may share it.
///
/// Each operation comes in two forms. The plain one reduces the whole input to an output of one element. The `_rows`
/// one takes the input as rows of `columns` elements, and writes one element for each row.
///
/// ```
/// # let gpu = hip::Runtime::open(hip::Platform::Sim)?.device(0)?;
/// let (reduce, stream) = (hip_kernels::Reduce::<f32>::new(&gpu)?, gpu.stream()?);
/// let input = stream.upload(&[1.0, 7.0, 2.0, 9.0, 3.0, 4.0])?;
/// let (mut total, mut best) = (stream.alloc(1)?, stream.alloc(2)?);
/// reduce.sum(&stream, &input, &mut total)?;
/// reduce.argmax_rows(&stream, &input, 3, &mut best)?;
/// assert_eq!(stream.download(&total)?, [26.0]);
/// assert_eq!(stream.download(&best)?, [1, 0]);
/// # Ok::<(), hip::Error>(())
/// ```
///
/// Sums are kept in [`Number::Total`], and integers wrap around. A NaN is both the minimum and the maximum, as in
/// NumPy, and the first of equal elements wins. The same row gives the same bits on every run and every GPU.
///
/// # Errors
/// [`ErrorKind::InvalidInput`] if the lengths disagree, or for the minimum or maximum of no elements. The output is
/// then untouched.
pub struct Reduce<T: Number> {
    module: Arc<Module>,
    sum: Kernel<SumParameters<T, T::Total>>,
    sum_totals: Kernel<SumParameters<T::Total, T::Total>>,
    extreme: Kernel<ExtremeParameters<T>>,
}

/// Defines both forms of an operation that [`Reduce::find`] carries out.
macro_rules! extremes {
    ($($whole:ident $rows:ident -> $output:ty, $what:literal, $end:ident, $wanted:ident;)*) => {$(
        #[doc = concat!("Enqueues finding ", $what, " of `input`.")]
        pub fn $whole<'a>(
            &self,
            queue: &Queue,
            input: impl Into<View<'a, T>>,
            output: impl Into<ViewMut<'a, $output>>,
        ) -> Result<()> {
            let (input, output) = (input.into(), output.into());
            self.$rows(queue, input, input.len(), one(stringify!($whole), output)?)
        }

        #[doc = concat!("Enqueues finding ", $what, " of each row.")]
        pub fn $rows<'a>(
            &self,
            queue: &Queue,
            input: impl Into<View<'a, T>>,
            columns: usize,
            output: impl Into<ViewMut<'a, $output>>,
        ) -> Result<()> {
            let (input, mut output) = (input.into(), output.into());
            let rows = rows(stringify!($whole), input.len(), columns, output.len())?;
            if columns == 0 && rows.count > 0 {
                return Err(invalid(format_args!("{}: there are no elements to choose from", stringify!($whole))));
            }
            queue.prepare(&[Use::read(input), Use::overwrite(&mut output)])?;
            self.find(queue, End::$end, input, rows, Found { $wanted: output, ..Found::nowhere() })
        }
    )*};
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Least,
    Greatest,
}

/// Where the extremes and their columns go. Each is either null or as long as needed.
struct Found<'a, T> {
    values: ViewMut<'a, T>,
    indices: ViewMut<'a, u64>,
}

impl<T: Pod> Found<'_, T> {
    fn nowhere() -> Self {
        Self { values: ViewMut::default(), indices: ViewMut::default() }
    }
}

impl<T: Number> Reduce<T> {
    /// Loads the code that suits the device best.
    pub fn new(device: &Device) -> Result<Self> {
        let module = modules::load(device, &CODE)?;
        Ok(Self {
            sum: module.kernel(T::SUM)?,
            sum_totals: module.kernel(<T::Total as Sealed<_>>::SUM)?,
            extreme: module.kernel(T::EXTREME)?,
            module,
        })
    }

    /// Enqueues the sum of `input`, which is 0 if it is empty.
    pub fn sum<'a>(
        &self,
        queue: &Queue,
        input: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, T::Total>>,
    ) -> Result<()> {
        let input = input.into();
        self.sum_rows(queue, input, input.len(), one("sum", output.into())?)
    }

    /// Enqueues the sum of each row.
    pub fn sum_rows<'a>(
        &self,
        queue: &Queue,
        input: impl Into<View<'a, T>>,
        columns: usize,
        output: impl Into<ViewMut<'a, T::Total>>,
    ) -> Result<()> {
        let (input, mut output) = (input.into(), output.into());
        let rows = rows("sum", input.len(), columns, output.len())?;
        queue.prepare(&[Use::read(input), Use::overwrite(&mut output)])?;
        let pieces = rows.pieces();
        if pieces.columns == 1 {
            return sum_pieces(queue, &self.sum, input, rows, output);
        }
        let mut partial = queue.alloc(pieces.len())?;
        sum_pieces(queue, &self.sum, input, rows, partial.view_mut())?;
        sum_pieces(queue, &self.sum_totals, partial.view(), pieces, output)
    }

    extremes! {
        min min_rows -> T, "the least element", Least, values;
        max max_rows -> T, "the greatest element", Greatest, values;
        argmin argmin_rows -> u64, "the index of the least element", Least, indices;
        argmax argmax_rows -> u64, "the index of the greatest element", Greatest, indices;
    }

    fn find(&self, queue: &Queue, end: End, input: View<'_, T>, rows: Rows, found: Found<'_, T>) -> Result<()> {
        let in_pieces = |input: View<'_, T>, origins: View<'_, u64>, rows: Rows, found: Found<'_, T>| {
            let (count, columns, span) = rows.arguments();
            let arguments = (input, origins, found.values, found.indices, count, columns, span, end == End::Least);
            // SAFETY: `input` holds the rows, which are not empty, and so does `origins` unless it is null. The kernel
            // writes one element for each piece to the outputs that are not null.
            unsafe { queue.launch(&self.extreme, rows.grid()?, arguments) }
        };
        let pieces = rows.pieces();
        if rows.count == 0 {
            return Ok(());
        }
        if pieces.columns == 1 {
            return in_pieces(input, View::default(), rows, found);
        }
        let (mut values, mut indices) = (queue.alloc(pieces.len())?, queue.alloc(pieces.len())?);
        in_pieces(input, View::default(), rows, Found { values: values.view_mut(), indices: indices.view_mut() })?;
        in_pieces(values.view(), indices.view(), pieces, found)
    }
}

/// `input` holds the rows, and `output` an element for each of their pieces.
fn sum_pieces<T: Pod, Total: Pod>(
    queue: &Queue,
    kernel: &Kernel<SumParameters<T, Total>>,
    input: View<'_, T>,
    rows: Rows,
    output: ViewMut<'_, Total>,
) -> Result<()> {
    if rows.count == 0 {
        return Ok(());
    }
    let (count, columns, span) = rows.arguments();
    // SAFETY: the kernel reads the rows, and one thread writes each piece's sum.
    unsafe { queue.launch(kernel, rows.grid()?, (input, output, count, columns, span)) }
}

fn one<'a, T: Pod>(operation: &str, output: ViewMut<'a, T>) -> Result<ViewMut<'a, T>> {
    match output.len() {
        1 => Ok(output),
        len => Err(invalid(format_args!("{operation}: the output must have 1 element, not {len}"))),
    }
}

fn rows(operation: &str, input: usize, columns: usize, output: usize) -> Result<Rows> {
    if columns.checked_mul(output) == Some(input) {
        return Ok(Rows { count: output, columns });
    }
    Err(invalid(format_args!(
        "{operation}: the output asks for {output} rows of {columns} elements, and the input has {input} elements"
    )))
}

fn invalid(message: fmt::Arguments<'_>) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}

impl<T: Number> fmt::Debug for Reduce<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reduce").field("target", &self.module.choice().target()).finish_non_exhaustive()
    }
}
