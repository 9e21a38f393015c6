//! The size of a launch.

use std::fmt;

use crate::{Error, Result};

/// No GPU takes a larger block.
const MAX_BLOCK_SIZE: u32 = 1024;

/// A size in three dimensions. It converts from a number, a pair, a triple or an array; what is left out is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[doc(alias = "dim3")]
pub struct Dim3 {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}

impl Dim3 {
    #[inline]
    pub(crate) fn volume(self) -> u128 {
        u128::from(u64::from(self.x) * u64::from(self.y)) * u128::from(self.z)
    }

    #[inline]
    pub(crate) fn fits(self, limit: Self) -> bool {
        self.x <= limit.x && self.y <= limit.y && self.z <= limit.z
    }
}

impl From<u32> for Dim3 {
    fn from(x: u32) -> Self {
        Self { x, y: 1, z: 1 }
    }
}

impl From<(u32, u32)> for Dim3 {
    fn from((x, y): (u32, u32)) -> Self {
        Self { x, y, z: 1 }
    }
}

impl From<(u32, u32, u32)> for Dim3 {
    fn from((x, y, z): (u32, u32, u32)) -> Self {
        Self { x, y, z }
    }
}

impl From<[u32; 3]> for Dim3 {
    fn from([x, y, z]: [u32; 3]) -> Self {
        Self { x, y, z }
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} x {} x {}", self.x, self.y, self.z)
    }
}

/// A size for a [`Grid`]: an integer, a pair or triple of integers, an array of three, or a [`Dim3`].
///
/// The integers may be `u32`, `usize`, `u64`, `i32` or `i64`. Dimensions that are left out are 1.
pub trait Extent: sealed::Extent {}

impl<E: sealed::Extent> Extent for E {}

mod sealed {
    pub trait Extent {
        fn sides(self) -> [i128; 3];
    }

    pub trait Integer {
        fn widen(self) -> i128;
    }
}
use sealed::Integer;

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Integer for $integer {
            #[inline]
            fn widen(self) -> i128 {
                self as i128
            }
        }
    )*};
}
integers!(u32, usize, u64, i32, i64);

impl<X: Integer> sealed::Extent for X {
    fn sides(self) -> [i128; 3] {
        [self.widen(), 1, 1]
    }
}

impl<X: Integer, Y: Integer> sealed::Extent for (X, Y) {
    fn sides(self) -> [i128; 3] {
        [self.0.widen(), self.1.widen(), 1]
    }
}

impl<X: Integer, Y: Integer, Z: Integer> sealed::Extent for (X, Y, Z) {
    fn sides(self) -> [i128; 3] {
        [self.0.widen(), self.1.widen(), self.2.widen()]
    }
}

impl<X: Integer> sealed::Extent for [X; 3] {
    fn sides(self) -> [i128; 3] {
        let [x, y, z] = self;
        (x, y, z).sides()
    }
}

impl sealed::Extent for Dim3 {
    #[inline]
    fn sides(self) -> [i128; 3] {
        (self.x, self.y, self.z).sides()
    }
}

/// `what` is counted by `size`, and is named in the error.
#[inline]
fn narrow(size: impl Extent, what: &str) -> Result<Dim3> {
    let side = |side: i128| {
        u32::try_from(side).map_err(|_| {
            Error::invalid(format_args!("a grid has 0 to 4294967295 {what} in each dimension, not {side}"))
        })
    };
    let [x, y, z] = size.sides();
    Ok(Dim3 { x: side(x)?, y: side(y)?, z: side(z)? })
}

/// How many blocks of how many threads to launch.
///
/// A block has 1 to 1024 threads. Blocks times threads is below 2³² in each dimension, beyond which AMD's runtime wraps
/// around. A grid may have no blocks, and launching it does nothing. The launch checks what depends on the device and
/// the kernel.
///
/// ```
/// # use hip::Grid;
/// let (width, height): (usize, usize) = (1920, 1080);
/// assert_eq!(Grid::cover((width, height), (16, 16))?, Grid::new((120, 68), (16, 16))?);
/// # Ok::<(), hip::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub(super) blocks: Dim3,
    pub(super) threads: Dim3,
    pub(super) shared_memory: usize,
    pub(super) cluster: u32,
    pub(super) is_cooperative: bool,
    pub(super) starts_early: bool,
}

impl Grid {
    /// `blocks` blocks, each of `threads` threads.
    ///
    /// # Errors
    /// If a size is negative, or outside [the limits](Grid).
    #[inline]
    pub fn new(blocks: impl Extent, threads: impl Extent) -> Result<Self> {
        let blocks = narrow(blocks, "blocks")?;
        let threads = narrow(threads, "threads")?;
        let refuse = |limit: &str| {
            Err(Error::invalid(format_args!("cannot launch {blocks} blocks of {threads} threads: {limit}")))
        };
        if !(1..=MAX_BLOCK_SIZE.into()).contains(&threads.volume()) {
            return refuse("a block has at least 1 thread, and at most 1024");
        }
        let overflows = |blocks: u32, threads| blocks.checked_mul(threads).is_none();
        if overflows(blocks.x, threads.x) || overflows(blocks.y, threads.y) || overflows(blocks.z, threads.z) {
            return refuse("blocks times threads is at most 4294967295 in each dimension");
        }
        Ok(Self { blocks, threads, shared_memory: 0, cluster: 1, is_cooperative: false, starts_early: false })
    }

    /// Enough blocks of `threads` to give each of `elements` a thread, in one to three dimensions.
    ///
    /// # Errors
    /// As for [`Self::new`].
    #[inline]
    pub fn cover(elements: impl Extent, threads: impl Extent) -> Result<Self> {
        let elements = narrow(elements, "elements")?;
        let threads = narrow(threads, "threads")?;
        let blocks = |elements: u32, threads: u32| elements.div_ceil(threads.max(1));
        Self::new(
            (blocks(elements.x, threads.x), blocks(elements.y, threads.y), blocks(elements.z, threads.z)),
            threads,
        )
    }

    /// Gives each block this many bytes of dynamic shared memory.
    #[must_use]
    pub fn shared_memory(self, bytes: usize) -> Self {
        Self { shared_memory: bytes, ..self }
    }

    /// Runs all blocks at once, so that they can wait for each other.
    /// [`Kernel::blocks_per_multiprocessor`](crate::Kernel::blocks_per_multiprocessor) tells how many fit.
    #[must_use]
    #[doc(alias = "hipLaunchCooperativeKernel")]
    pub fn cooperative(self) -> Self {
        Self { is_cooperative: true, ..self }
    }

    /// Groups blocks along x into clusters of this many, which can use each other's shared memory.
    ///
    /// It needs NVIDIA's `sm_90` or later, a whole number of clusters, and a launch that is not cooperative.
    #[must_use]
    pub fn cluster(self, blocks: u32) -> Self {
        Self { cluster: blocks, ..self }
    }

    /// Lets the kernel start before the one ahead of it on the stream has ended (programmatic dependent launch).
    ///
    /// The kernel must run `griddepcontrol.wait` before it touches memory. This is ignored in a cooperative launch,
    /// and unless the kernel was compiled for NVIDIA's `sm_90` or later.
    #[must_use]
    pub fn early_start(self) -> Self {
        Self { starts_early: true, ..self }
    }

    /// The number of blocks.
    pub fn blocks(&self) -> Dim3 {
        self.blocks
    }

    /// Whether it has no blocks.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.blocks.x == 0 || self.blocks.y == 0 || self.blocks.z == 0
    }

    /// The size of each block.
    pub fn threads(&self) -> Dim3 {
        self.threads
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_that_overflow_are_refused_with_the_limit() {
        assert!(Grid::new(16_777_215, 256).is_ok());
        let refusals = [
            (Grid::new(16_777_216, 256), "4294967295"),
            (Grid::new((1, 16_777_216), (1, 256)), "4294967295"),
            (Grid::new((1, 1, 1 << 26), (1, 1, 64)), "4294967295"),
            (Grid::new(4, (256, 0)), "at least 1"),
            (Grid::new((4, -1), 256), "not -1"),
            (Grid::new(1usize << 32, 1), "not 4294967296"),
            (Grid::new(1, 2048), "1024"),
            (Grid::new(1, (1 << 16, 1 << 16)), "1024"),
            (Grid::cover(1usize << 33, 256), "4294967295"),
            (Grid::cover(u32::MAX as usize, 256), "4294967295"),
            (Grid::cover(10, 0), "at least 1"),
        ];
        for (grid, limit) in refusals {
            assert!(grid.as_ref().is_err_and(|error| error.to_string().contains(limit)), "{grid:?}");
        }
    }

    #[test]
    fn cover_rounds_up() {
        assert_eq!([0, 1, 256, 257].map(|elements| Grid::cover(elements, 256).unwrap().blocks().x), [0, 1, 1, 2]);
        assert_eq!(Grid::cover((17usize, 16u32, 5u64), (8, 16)).unwrap().blocks(), Dim3 { x: 3, y: 1, z: 5 });
    }
}
