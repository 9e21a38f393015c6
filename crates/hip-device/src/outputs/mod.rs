//! Memory that a safe kernel writes.
//!
//! Each type deals a buffer's elements out to the threads, as cards are dealt, so that every element has exactly one
//! owner in any grid. A thread gets its own share as the kernel's argument. It can neither copy that nor send it away.

mod elements;
mod matrix;
mod rows;

pub use elements::{PerBlock, PerThread};
pub use matrix::PerThread2d;
pub(crate) use rows::Rows;
pub use rows::{RowPerBlock, RowPerThread};

/// The numbers `next`, `next + step` and so on, below `end`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stride {
    next: usize,
    step: usize,
    end: usize,
}

impl Stride {
    /// `step` is from 1 to 2³².
    #[inline(always)]
    pub fn new(first: usize, step: usize, end: usize) -> Self {
        // No slice is longer, and below this adding a step cannot overflow.
        Self { next: first, step, end: end.min(isize::MAX as usize) }
    }

    /// All of `0..end`.
    #[inline(always)]
    fn all(end: usize) -> Self {
        Self::new(0, 1, end)
    }

    /// The number that is `turn` steps ahead.
    #[inline(always)]
    fn peek(&self, turn: usize) -> Option<usize> {
        turn.checked_mul(self.step)?.checked_add(self.next).filter(|&number| number < self.end)
    }
}

impl Iterator for Stride {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let number = self.next;
        (number < self.end).then(|| {
            self.next = number + self.step;
            number
        })
    }
}
