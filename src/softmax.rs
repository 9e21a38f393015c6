//! Softmax along rows.

use std::fmt;
use std::sync::Arc;

use hip::{
    Device, Error, ErrorKind, In, InOut, Kernel, Module, Queue, Result, Signature, Use, View, ViewMut, bf16, f16,
};

use crate::kernels::softmax as kernels;
use crate::rows::{Rows, check_lengths};
use crate::{Number, modules};

/// The largest element of a piece, and the sum of the exponentials below it.
type Mass = [f32; 2];
type MeasureParameters<T> = (In<T>, InOut<Mass>, u64, u64, u32);
type SoftmaxParameters<T> = (In<T>, In<Mass>, InOut<T>, u64, u64, u32);

/// A type that [`Softmax`] takes: `f32`, [`f16`](struct@f16) or [`bf16`].
pub trait Logit: Number + sealed::Sealed {}

mod sealed {
    use super::*;

    pub trait Sealed: Number {
        const MEASURE: Signature<'static, MeasureParameters<Self>>;
        const SOFTMAX: Signature<'static, SoftmaxParameters<Self>>;
    }
}

macro_rules! logits {
    ($($type:ty: $measure:ident $softmax:ident,)*) => {$(
        impl Logit for $type {}
        impl sealed::Sealed for $type {
            const MEASURE: Signature<'static, MeasureParameters<Self>> = kernels::$measure;
            const SOFTMAX: Signature<'static, SoftmaxParameters<Self>> = kernels::$softmax;
        }
    )*};
}

logits! {
    f32: measure_f32 softmax_f32,
    f16: measure_f16 softmax_f16,
    bf16: measure_bf16 softmax_bf16,
}

/// The kernels for the softmax of rows of `T`, loaded on one device. Any number of threads and streams may share it.
///
/// ```
/// # let gpu = hip::Runtime::open(hip::Platform::Sim)?.device(0)?;
/// let (softmax, stream) = (hip_kernels::Softmax::<f32>::new(&gpu)?, gpu.stream()?);
/// let mut scores = stream.upload(&[900.0, 900.0, 3.0, f32::NEG_INFINITY])?;
/// softmax.run_in_place(&stream, &mut scores, 2)?;
/// assert_eq!(stream.download(&scores)?, [0.5, 0.5, 1.0, 0.0]);
/// # Ok::<(), hip::Error>(())
/// ```
///
/// It computes in `f32`, and subtracts each row's maximum so that nothing overflows. Minus infinity gives 0. As in
/// PyTorch, a row becomes NaN if it has a NaN or plus infinity, or nothing but minus infinity. The same row gives the
/// same bits on every run on one device.
///
/// # Errors
/// [`ErrorKind::InvalidInput`] if the lengths differ or are not a whole number of rows. The output is then untouched.
pub struct Softmax<T: Logit> {
    module: Arc<Module>,
    measure: Kernel<MeasureParameters<T>>,
    softmax: Kernel<SoftmaxParameters<T>>,
}

impl<T: Logit> Softmax<T> {
    /// Loads the code that suits the device best.
    pub fn new(device: &Device) -> Result<Self> {
        let module = modules::load(device, &kernels::CODE)?;
        Ok(Self { measure: module.kernel(T::MEASURE)?, softmax: module.kernel(T::SOFTMAX)?, module })
    }

    /// Enqueues the softmax of each row of `columns` elements.
    pub fn run<'a>(
        &self,
        queue: &Queue,
        input: impl Into<View<'a, T>>,
        columns: usize,
        output: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        let (input, mut output) = (input.into(), output.into());
        check_lengths("softmax", input.len(), output.len())?;
        let rows = rows(input.len(), columns)?;
        queue.prepare(&[Use::read(input), Use::overwrite(&mut output)])?;
        self.launch(queue, Some(input), rows, output)
    }

    /// Enqueues replacing each row of `columns` elements with its softmax.
    pub fn run_in_place<'a>(&self, queue: &Queue, data: impl Into<ViewMut<'a, T>>, columns: usize) -> Result<()> {
        let mut data = data.into();
        let rows = rows(data.len(), columns)?;
        queue.prepare(&[Use::write(&mut data)])?;
        self.launch(queue, None, rows, data)
    }

    /// Each array holds the rows. Without an input, the output is read.
    fn launch(&self, queue: &Queue, input: Option<View<'_, T>>, rows: Rows, output: ViewMut<'_, T>) -> Result<()> {
        if rows.count == 0 {
            return Ok(());
        }
        let (grid, (count, columns, span), mut masses) = (rows.grid()?, rows.arguments(), None);
        if rows.pieces().columns > 1 {
            let masses = masses.insert(queue.alloc(rows.pieces().len())?);
            let input = input.unwrap_or((&output).into());
            // SAFETY: the kernel reads the rows, and writes one mass for each piece.
            unsafe { queue.launch(&self.measure, grid, (input, &mut *masses, count, columns, span))? };
        }
        let masses = masses.as_ref().map(View::from).unwrap_or_default();
        // SAFETY: a row has its masses, or else is one piece, whose threads have all read it before any writes. From
        // then on, each element is read and written by one thread.
        unsafe { queue.launch(&self.softmax, grid, (input.unwrap_or_default(), masses, output, count, columns, span)) }
    }
}

fn rows(len: usize, columns: usize) -> Result<Rows> {
    if len.is_multiple_of(columns) {
        return Ok(Rows { count: len / columns.max(1), columns });
    }
    let message = format!("softmax: {len} elements are not a whole number of rows of {columns}");
    Err(Error::new(ErrorKind::InvalidInput, message))
}

impl<T: Logit> fmt::Debug for Softmax<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Softmax").field("target", &self.module.choice().target()).finish_non_exhaustive()
    }
}
