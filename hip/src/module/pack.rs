//! Arguments that hold device pointers: structs of views, and arrays of pointers in device memory.

use std::fmt;
use std::marker::PhantomData;

use bytemuck::{NoUninit, Zeroable};

use super::arguments::{Argument, sealed};
use super::parameters::sealed::{Parameter, Shape};
use crate::order::{Access, Held, Mode, Span};
use crate::{Buffer, In, InOut, Pod, Result, Stream, View, ViewMut};

/// A value that holds device pointers, and knows the memory behind them. A launch orders all of that memory.
///
/// hip-build implements it for the structs that it generates. For a kernel from [`rtc`](crate::rtc), do so by hand:
///
/// ```
/// use hip::{Pack, Packer, ViewMut};
///
/// /// `struct Column { float* data; unsigned len; }`
/// struct Column<'a>(ViewMut<'a, f32>);
///
/// impl<'a> Pack<'a> for Column<'a> {
///     type Layout = Column<'static>;
///     type Bytes = [u64; 2];
///
///     fn pack(self, mut packer: Packer<'_, 'a>) {
///         packer.data(8, self.0.len() as u32);
///         packer.pointers(0, self.0);
///     }
/// }
///
/// type Scale = hip::Kernel<(hip::ByValue<Column<'static>>, f32)>;
/// ```
pub trait Pack<'a> {
    /// Names the C++ type in a signature: `In<T>` for a [`View`], and for a struct the same struct with `'static`.
    type Layout;

    /// Plain data of the C++ type's size.
    type Bytes: Pod;

    /// Writes the value as a kernel sees it. Bytes that are not written are zero.
    fn pack(self, packer: Packer<'_, 'a>);
}

/// Where [`Pack::pack`] writes a struct's fields. Its methods panic if a field does not lie within [`Pack::Bytes`].
pub struct Packer<'p, 'a> {
    bytes: &'p mut [u8],
    accesses: &'p mut Vec<Access<'a>>,
}

impl<'a> Packer<'_, 'a> {
    /// Writes a field that holds no pointer, at a byte offset.
    pub fn data(&mut self, offset: usize, field: impl NoUninit) {
        self.bytes[offset..][..size_of_val(&field)].copy_from_slice(bytemuck::bytes_of(&field));
    }

    /// Writes a view, or a field that holds views, at a byte offset.
    pub fn pointers<F: Pack<'a>>(&mut self, offset: usize, field: F) {
        field.pack(Packer { bytes: &mut self.bytes[offset..][..size_of::<F::Bytes>()], accesses: self.accesses });
    }

    fn pointer<T>(mut self, address: *const T, accesses: impl IntoIterator<Item = Access<'a>>) {
        self.data(0, address.expose_provenance() as u64);
        self.accesses.extend(accesses);
    }
}

impl fmt::Debug for Packer<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Packer").field("bytes", &self.bytes).finish_non_exhaustive()
    }
}

fn to_bytes<'a, V: Pack<'a>>(value: V, accesses: &mut Vec<Access<'a>>) -> V::Bytes {
    let mut bytes = V::Bytes::zeroed();
    value.pack(Packer { bytes: bytemuck::bytes_of_mut(&mut bytes), accesses });
    bytes
}

macro_rules! pack_pointer {
    ($parameter:ident, $view:ident, $buffer:ty) => {
        impl<'a, T: Pod> Pack<'a> for $view<'a, T> {
            type Layout = $parameter<T>;
            type Bytes = u64;

            fn pack(self, packer: Packer<'_, 'a>) {
                packer.pointer(self.as_ptr(), self.access());
            }
        }

        impl<'a, T: Pod, R> Pack<'a> for $buffer {
            type Layout = $parameter<T>;
            type Bytes = u64;

            fn pack(self, packer: Packer<'_, 'a>) {
                $view::from(self).pack(packer);
            }
        }
    };
}
pack_pointer!(In, View, &'a Buffer<T, R>);
pack_pointer!(InOut, ViewMut, &'a mut Buffer<T, R>);

impl<'a, E: Pack<'a>, const N: usize> Pack<'a> for [E; N] {
    type Layout = [E::Layout; N];
    type Bytes = [E::Bytes; N];

    fn pack(self, mut packer: Packer<'_, 'a>) {
        for (index, element) in self.into_iter().enumerate() {
            packer.pointers(index * size_of::<E::Bytes>(), element);
        }
    }
}

/// A parameter that is a struct with pointers in it. Pass the struct `S`, with a view for each pointer.
#[derive(Debug)]
pub struct ByValue<S>(PhantomData<S>);

impl<S: Pack<'static>> Parameter for ByValue<S> {
    const SHAPES: &'static [Shape] = &[Shape::Packed(size_of::<S::Bytes>())];
}

impl<'a, S: Pack<'static>, V: Pack<'a, Layout = S, Bytes = S::Bytes>> Argument<'a, ByValue<S>> for V {}
impl<'a, S: Pack<'static>, V: Pack<'a, Layout = S, Bytes = S::Bytes>> sealed::Argument<'a, ByValue<S>> for V {
    type Passed = S::Bytes;

    fn bind(self, more: &mut Vec<Access<'a>>) -> Result<(S::Bytes, Option<Access<'a>>)> {
        Ok((to_bytes(self, more), None))
    }
}

/// An array in device memory of pointers, or of structs that hold them: the argument for `T**` and `Struct*`.
///
/// `Table<In<T>>` stands for `const T**`, and `Table<InOut<T>>` for `T**`. Pass `&table`, and the launch is ordered on
/// every buffer in it. Like a [`Graph`](crate::Graph), a table keeps those buffers alive without borrowing them, so it
/// can be built once and launched with often. Launches that share a table never overlap.
///
/// ```
/// # mod kernels { test_kernels::include_common!(); }
/// # let gpu = hip::Runtime::open(hip::Platform::Sim)?.device(0)?;
/// # let (kernels, stream) = (kernels::Kernels::load(&gpu)?, gpu.stream()?);
/// let (a, b, mut sum) = (stream.upload(&[1; 64])?, stream.upload(&[2; 64])?, stream.zeros(64)?);
/// let rows = hip::Table::new(&stream, [&a, &b])?;
/// // SAFETY: `sum_rows(unsigned* out, const unsigned** rows, count, n)` reads 64 elements of 2 rows.
/// unsafe { stream.launch(&kernels.sum_rows, hip::Grid::new(1, 64)?, (&mut sum, &rows, 2, 64))? };
/// assert_eq!(stream.download(&sum)?, [3; 64]);
/// # Ok::<(), hip::Error>(())
/// ```
pub struct Table<E> {
    bytes: Buffer<u8>,
    len: usize,
    reached: Vec<KeptAccess>,
    elements: PhantomData<fn(E)>,
}

assert_send_sync!(Table<In<f32>>);

/// An [`Access`] that keeps its resource alive.
struct KeptAccess {
    resource: Held,
    span: Span,
    mode: Mode,
    element_size: u32,
}

impl KeptAccess {
    fn new(access: Access<'_>) -> Self {
        let mode = if access.is_write { Mode::Write } else { Mode::Read };
        Self { resource: access.resource.clone(), span: access.span, mode, element_size: access.element_size }
    }

    fn get(&self) -> Access<'_> {
        Access { element_size: self.element_size, ..Access::part(&self.resource, self.span, self.mode) }
    }
}

impl<E> Table<E> {
    /// Uploads the pointers of `elements`, which are buffers, views, structs that hold views, or other tables.
    ///
    /// # Errors
    /// As for [`Stream::upload`].
    pub fn new<'a>(stream: &Stream, elements: impl IntoIterator<Item: Pack<'a, Layout = E>>) -> Result<Self> {
        let mut accesses = Vec::new();
        let packed: Vec<_> = elements.into_iter().map(|element| to_bytes(element, &mut accesses)).collect();
        Ok(Self {
            bytes: stream.upload(bytemuck::cast_slice(&packed))?,
            len: packed.len(),
            reached: accesses.into_iter().map(KeptAccess::new).collect(),
            elements: PhantomData,
        })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The array itself, for reading back what a kernel has stored in its structs.
    pub fn as_bytes(&self) -> View<'_, u8> {
        self.bytes.view()
    }
}

impl<E> fmt::Debug for Table<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("address", &self.bytes.as_ptr()).field("len", &self.len).finish()
    }
}

impl<'a, E> Pack<'a> for &'a Table<E> {
    type Layout = Table<E>;
    type Bytes = u64;

    fn pack(self, packer: Packer<'_, 'a>) {
        // `T**` lets a kernel write the array too.
        let itself = self.bytes.view().0.access(Mode::Write);
        let reached = self.reached.iter().map(KeptAccess::get);
        packer.pointer(self.bytes.as_ptr(), reached.chain(itself));
    }
}

/// `None` is a null pointer.
impl<'a, E> Pack<'a> for Option<&'a Table<E>> {
    type Layout = Table<E>;
    type Bytes = u64;

    fn pack(self, packer: Packer<'_, 'a>) {
        if let Some(table) = self {
            table.pack(packer);
        }
    }
}

impl<E> Parameter for Table<E> {
    const SHAPES: &'static [Shape] = &[Shape::InOut];
}

impl<'a, E, V: Pack<'a, Layout = Table<E>, Bytes = u64>> Argument<'a, Table<E>> for V {}
impl<'a, E, V: Pack<'a, Layout = Table<E>, Bytes = u64>> sealed::Argument<'a, Table<E>> for V {
    type Passed = u64;

    fn bind(self, more: &mut Vec<Access<'a>>) -> Result<(u64, Option<Access<'a>>)> {
        Ok((to_bytes(self, more), None))
    }
}
