//! A buffer with a shape.

use hip::{Buffer, Pod, Result, View, ViewMut, bf16, f16};

use super::sys::{DLDataType, TYPE_BFLOAT, TYPE_FLOAT, TYPE_INT, TYPE_UINT};
use crate::invalid;

/// A type that DLPack has a name for. Implement it on a type of your own for booleans, complex numbers or FP8.
pub trait Element: Pod {
    /// DLPack's code for its kind, such as [`TYPE_FLOAT`]. Its size gives the bits, and must be 1 to 16 bytes.
    const CODE: u8;
}

macro_rules! elements {
    ($($code:ident: $($element:ty),*;)*) => {
        $($(impl Element for $element {
            const CODE: u8 = $code;
        })*)*
    };
}
elements! {
    TYPE_INT: i8, i16, i32, i64;
    TYPE_UINT: u8, u16, u32, u64;
    TYPE_FLOAT: f16, f32, f64;
    TYPE_BFLOAT: bf16;
}

pub(super) fn data_type<T: Element>() -> DLDataType {
    const { assert!(matches!(size_of::<T>(), 1..=16), "a DLPack element has 1 to 16 bytes") };
    DLDataType { code: T::CODE, bits: size_of::<T>() as u8 * 8, lanes: 1 }
}

/// A buffer with a shape and strides, outermost dimension first. Strides count elements.
#[derive(Debug)]
pub struct Tensor<T> {
    pub(super) buffer: Buffer<T>,
    pub(super) shape: Vec<usize>,
    pub(super) strides: Vec<usize>,
    pub(super) is_read_only: bool,
}

impl<T: Element> Tensor<T> {
    /// A row-major tensor with no gaps.
    ///
    /// # Errors
    /// If the buffer is too short.
    pub fn new(buffer: Buffer<T>, shape: &[usize]) -> Result<Self> {
        Self::with_strides(buffer, shape, &row_major_strides(shape))
    }

    /// A tensor whose element at `index` is at the sum of `index[d] * strides[d]`.
    ///
    /// # Errors
    /// If there is not one stride for each dimension, or the buffer is too short.
    pub fn with_strides(buffer: Buffer<T>, shape: &[usize], strides: &[usize]) -> Result<Self> {
        let (needed, len) = (span::<T>(shape, strides)?, buffer.len());
        if needed > len {
            return Err(invalid(format_args!(
                "a tensor of {shape:?}, strides {strides:?}, needs {needed} elements, and the buffer has {len}"
            )));
        }
        Ok(Self { buffer, shape: shape.into(), strides: strides.into(), is_read_only: false })
    }

    /// The size of each dimension. A scalar has none.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The distance between neighbours in each dimension.
    pub fn strides(&self) -> &[usize] {
        &self.strides
    }

    /// Whether it is row-major with no gaps.
    pub fn is_contiguous(&self) -> bool {
        let mut dimensions = self.shape.iter().zip(&self.strides).zip(row_major_strides(&self.shape));
        self.shape.contains(&0) || dimensions.all(|((&size, &stride), dense)| size == 1 || stride == dense)
    }

    /// Its memory, including what the strides skip.
    pub fn view(&self) -> View<'_, T> {
        self.buffer.view()
    }

    /// As [`Self::view`], for writing.
    ///
    /// # Errors
    /// If the library that it came from marked it read-only.
    pub fn view_mut(&mut self) -> Result<ViewMut<'_, T>> {
        self.check_writable().map(|()| self.buffer.view_mut())
    }

    /// Its memory as a buffer.
    ///
    /// # Errors
    /// As for [`Self::view_mut`].
    pub fn into_buffer(self) -> Result<Buffer<T>> {
        self.check_writable().map(|()| self.buffer)
    }

    fn check_writable(&self) -> Result<()> {
        if self.is_read_only { Err(invalid("the tensor is read-only")) } else { Ok(()) }
    }
}

pub(super) fn row_major_strides(shape: &[usize]) -> Vec<usize> {
    let mut strides = vec![1usize; shape.len()];
    for inner in (1..shape.len()).rev() {
        strides[inner - 1] = strides[inner].saturating_mul(shape[inner].max(1));
    }
    strides
}

/// How many elements lie from a tensor's first to its last. All the numbers fit DLPack's fields.
pub(super) fn span<T>(shape: &[usize], strides: &[usize]) -> Result<usize> {
    if shape.len() != strides.len() {
        return Err(invalid(format_args!(
            "a tensor of {shape:?} needs {} strides, not {}",
            shape.len(),
            strides.len()
        )));
    }
    let reach = |span: usize, (size, stride): (&usize, &usize)| span.checked_add((size - 1).checked_mul(*stride)?);
    let span = if shape.contains(&0) { Some(0) } else { shape.iter().zip(strides).try_fold(1, reach) };
    let fits = |number: &usize| isize::try_from(*number).is_ok();
    span.filter(|span| fits(&span.saturating_mul(size_of::<T>())) && shape.iter().chain(strides).all(fits))
        .ok_or_else(|| invalid(format_args!("a tensor of {shape:?}, strides {strides:?}, overflows the address space")))
}
