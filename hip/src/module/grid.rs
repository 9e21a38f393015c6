//! The size of a launch.

use std::fmt;

use crate::{Error, Result};

/// No GPU takes a larger block.
const MAX_BLOCK_SIZE: u32 = 1024;

/// A size in three dimensions. It converts from a number, a pair, a triple or an array; what is left out is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Dim3 {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}

impl Dim3 {
    #[inline]
    pub(crate) fn sides(self) -> [u32; 3] {
        [self.x, self.y, self.z]
    }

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

/// How many blocks of how many threads to launch.
///
/// No size is zero, a block has at most 1024 threads, and blocks times threads is below 2³² in each dimension, beyond
/// which AMD's runtime wraps around. The launch checks what depends on the device and the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub(super) blocks: Dim3,
    pub(super) threads: Dim3,
    pub(super) shared_memory: usize,
    pub(super) is_cooperative: bool,
}

impl Grid {
    /// `blocks` blocks, each of `threads` threads.
    #[inline]
    pub fn new(blocks: impl Into<Dim3>, threads: impl Into<Dim3>) -> Result<Self> {
        let (blocks, threads) = (blocks.into(), threads.into());
        let refuse = |limit: &str| {
            Err(Error::invalid(format_args!("cannot launch {blocks} blocks of {threads} threads: {limit}")))
        };
        if blocks.volume() == 0 || threads.volume() == 0 {
            return refuse("every size must be at least 1");
        }
        if threads.volume() > MAX_BLOCK_SIZE.into() {
            return refuse("a block has at most 1024 threads");
        }
        if blocks
            .sides()
            .into_iter()
            .zip(threads.sides())
            .any(|(blocks, threads)| blocks.checked_mul(threads).is_none())
        {
            return refuse("blocks times threads is at most 4294967295 in each dimension");
        }
        Ok(Self { blocks, threads, shared_memory: 0, is_cooperative: false })
    }

    /// Enough blocks of `threads` to give each of `elements` a thread, in one dimension.
    #[inline]
    pub fn cover(elements: usize, threads: u32) -> Result<Self> {
        let too_many = |_| {
            Error::invalid(format_args!("cannot cover {elements} elements: a dimension has at most 4294967295 threads"))
        };
        Self::new(u32::try_from(elements).map_err(too_many)?.div_ceil(threads.max(1)), threads)
    }

    /// Gives each block this many bytes of dynamic shared memory.
    #[must_use]
    pub fn shared_memory(self, bytes: usize) -> Self {
        Self { shared_memory: bytes, ..self }
    }

    /// Runs all blocks at once, so that they can wait for each other.
    /// [`Kernel::blocks_per_multiprocessor`](crate::Kernel::blocks_per_multiprocessor) tells how many fit.
    #[must_use]
    pub fn cooperative(self) -> Self {
        Self { is_cooperative: true, ..self }
    }

    /// The number of blocks.
    pub fn blocks(&self) -> Dim3 {
        self.blocks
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
    fn g16_sizes_that_overflow_are_refused_with_the_limit() {
        assert!(Grid::new(16_777_215, 256).is_ok());
        let refusals = [
            (Grid::new(16_777_216, 256), "4294967295"),
            (Grid::new((1, 16_777_216), (1, 256)), "4294967295"),
            (Grid::new((1, 1, 1 << 26), (1, 1, 64)), "4294967295"),
            (Grid::new((4, 0), 256), "at least 1"),
            (Grid::new(1, 2048), "1024"),
            (Grid::new(1, (1 << 16, 1 << 16)), "1024"),
            (Grid::cover(1 << 33, 256), "4294967295"),
            (Grid::cover(u32::MAX as usize, 256), "4294967295"),
            (Grid::cover(0, 256), "at least 1"),
            (Grid::cover(10, 0), "at least 1"),
        ];
        for (grid, limit) in refusals {
            assert!(grid.as_ref().is_err_and(|error| error.to_string().contains(limit)), "{grid:?}");
        }
    }

    #[test]
    fn cover_rounds_up() {
        assert_eq!([1, 256, 257].map(|elements| Grid::cover(elements, 256).unwrap().blocks().x), [1, 1, 2]);
    }
}
