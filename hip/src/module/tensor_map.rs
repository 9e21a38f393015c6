//! Descriptions of tiled tensors, for the copy engine of NVIDIA's Hopper and later.

use std::fmt;

use hip_sys::hipRsTensorMapDesc;

use super::arguments::{Argument, sealed};
use super::parameters::sealed::{Parameter, Shape};
use crate::memory::Region;
use crate::order::{Access, Mode};
use crate::{Error, Pod, Result, View, ViewMut};

const MAX_RANK: usize = 5;

/// How a tile's 16-byte pieces are permuted in shared memory, by the width of the pattern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Swizzle {
    #[default]
    None,
    Bytes32,
    Bytes64,
    Bytes128,
}

/// A tensor of 1 to 5 dimensions, and the tile that one copy moves. All is in elements, innermost dimension first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TensorLayout<'a> {
    dims: &'a [usize],
    strides: &'a [usize],
    tile: &'a [u32],
    swizzle: Swizzle,
}

impl<'a> TensorLayout<'a> {
    /// `strides` has no entry for the innermost dimension, which is contiguous.
    pub fn new(dims: &'a [usize], strides: &'a [usize], tile: &'a [u32]) -> Self {
        Self { dims, strides, tile, swizzle: Swizzle::None }
    }

    /// Permutes tiles in shared memory.
    #[must_use]
    pub fn swizzle(self, swizzle: Swizzle) -> Self {
        Self { swizzle, ..self }
    }

    fn describe<T>(&self, memory: Region<'_, T>) -> Result<hipRsTensorMapDesc> {
        let Self { dims, strides, tile, swizzle } = *self;
        let rank = dims.len();
        if !(1..=MAX_RANK).contains(&rank) || strides.len() != rank - 1 || tile.len() != rank {
            return Err(Error::invalid("a tensor has 1 to 5 dimensions, a tile as many, and one stride fewer"));
        }
        let last = dims
            .iter()
            .zip([1].iter().chain(strides))
            .try_fold(0usize, |last, (dim, stride)| last.checked_add(dim.checked_sub(1)?.checked_mul(*stride)?));
        if last.is_none_or(|last| last >= memory.len) {
            let len = memory.len;
            return Err(Error::invalid(format_args!(
                "a tensor of {dims:?}, strides {strides:?}, is empty or exceeds {len} elements"
            )));
        }
        // The engine only moves bytes, so CUDA's unsigned type of the same size serves for any element.
        let data_type = match size_of::<T>() {
            1 => 0,
            2 => 1,
            4 => 2,
            8 => 4,
            size => {
                return Err(Error::invalid(format_args!("a tensor's elements have 1, 2, 4 or 8 bytes, not {size}")));
            }
        };
        Ok(hipRsTensorMapDesc {
            address: memory.kernel_address().cast(),
            data_type,
            rank: rank as u32,
            dims: std::array::from_fn(|at| dims.get(at).map_or(1, |&dim| dim as u64)),
            strides: std::array::from_fn(|at| {
                strides.get(at).map_or(0, |stride| stride.saturating_mul(size_of::<T>()) as u64)
            }),
            tile: std::array::from_fn(|at| tile.get(at).copied().unwrap_or(1)),
            swizzle: swizzle as u32,
            // Fetching wider lines into L2 slows small and thin products, and gains nothing on large ones.
            l2_promotion: 0,
        })
    }
}

/// A `CUtensorMap`, as a parameter type and as its argument. Launching with one declares its memory.
///
/// Outside the tensor, loads give zeros and stores do nothing. Other platforms report that it is unsupported.
pub struct TensorMap<'a> {
    encoded: Encoded,
    access: Access<'a>,
}

assert_send_sync!(TensorMap<'_>);

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Encoded([u8; 128]);

impl<'a> TensorMap<'a> {
    /// A map that kernels only load through.
    pub fn read<T: Pod>(memory: impl Into<View<'a, T>>, layout: TensorLayout<'_>) -> Result<Self> {
        Self::encode(memory.into().0, Mode::Read, layout)
    }

    /// A map that kernels may store through.
    pub fn write<T: Pod>(memory: impl Into<ViewMut<'a, T>>, layout: TensorLayout<'_>) -> Result<Self> {
        Self::encode(memory.into().0, Mode::Write, layout)
    }

    fn encode<T>(memory: Region<'a, T>, mode: Mode, layout: TensorLayout<'_>) -> Result<Self> {
        let (description, mut encoded) = (layout.describe(memory)?, Encoded([0; 128]));
        let access = memory.access(mode).ok_or_else(|| Error::invalid("a tensor cannot be null"))?;
        let current = access.resource.device.context().enter()?;
        // SAFETY: the call reads the description, and writes 128 aligned bytes.
        let status =
            unsafe { current.table().extensions.hipRsTensorMapEncodeTiled((&raw mut encoded).cast(), &description) };
        current.check("hipRsTensorMapEncodeTiled", status)?;
        Ok(Self { encoded, access })
    }
}

impl Parameter for TensorMap<'_> {
    const SHAPES: &'static [Shape] = &[Shape::Value(size_of::<Encoded>())];
}

impl<'a, 'm: 'a> Argument<'a, TensorMap<'_>> for &TensorMap<'m> {}
impl<'a, 'm: 'a> sealed::Argument<'a, TensorMap<'_>> for &TensorMap<'m> {
    type Passed = Encoded;

    fn bind(self, _: &mut Vec<Access<'a>>) -> Result<(Encoded, Option<Access<'a>>)> {
        Ok((self.encoded, Some(self.access)))
    }
}

impl fmt::Debug for TensorMap<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TensorMap").finish_non_exhaustive()
    }
}
