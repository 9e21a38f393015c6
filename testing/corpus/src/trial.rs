//! One kernel's turn on a device: its input, its launch, and the comparison with the host's result.

use std::error::Error;

use fastrand::Rng;
use hip::bytemuck::Pod;
use hip::{Grid, In, InOut, Module, Stream};

use crate::value::Value;

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// The block size that `kernels/common.h` assumes.
pub const BLOCK: usize = 256;

/// How many items a kernel gets, unless it needs whole blocks. The last block is partly idle, and so is one wave.
pub const COUNT: usize = 2 * BLOCK + 91;

pub struct Trial<'a> {
    pub name: &'a str,
    pub module: &'a Module,
    pub stream: &'a Stream,
    pub wave_size: usize,
    pub rng: Rng,
}

pub fn cover(work_items: usize) -> hip::Result<Grid> {
    Grid::cover(work_items, BLOCK as u32)
}

impl Trial<'_> {
    pub fn draw<T>(&mut self, count: usize, draw: impl Fn(&mut Rng) -> T) -> Vec<T> {
        (0..count).map(|_| draw(&mut self.rng)).collect()
    }

    /// Launches the kernel on an output that begins as `start`.
    pub fn run<I: Pod, O: Pod>(&self, grid: Grid, input: &[I], count: usize, start: &[O]) -> Outcome<Vec<O>> {
        let kernel = self.module.kernel::<(In<I>, InOut<O>, u32)>(self.name)?;
        let (input, mut output) = (self.stream.upload(input)?, self.stream.upload(start)?);
        // SAFETY: each case sizes both buffers as its kernel indexes them, which the simulator checks.
        unsafe { self.stream.launch(&kernel, grid, (&input, &mut output, count as u32))? };
        Ok(self.stream.download(&output)?)
    }

    /// Launches the kernel on an output of zeros, which must become `expected`.
    pub fn expect<I: Pod, O: Value>(&self, grid: Grid, input: &[I], count: usize, expected: &[O]) -> Outcome {
        compare(&self.run(grid, input, count, &vec![O::zeroed(); expected.len()])?, expected)
    }

    /// For a kernel in which each work-item turns `IN` values into `OUT` values.
    pub fn map<I: Value, O: Value, const IN: usize, const OUT: usize>(
        &mut self,
        draw: impl Fn(&mut Rng) -> I,
        reference: impl Fn([I; IN]) -> [O; OUT],
    ) -> Outcome {
        self.map_with(O::is, draw, reference)
    }

    /// As [`map`](Self::map), for results that need only be close.
    pub fn map_with<I: Value, O: Value, const IN: usize, const OUT: usize>(
        &mut self,
        agree: impl Fn(O, O) -> bool,
        draw: impl Fn(&mut Rng) -> I,
        reference: impl Fn([I; IN]) -> [O; OUT],
    ) -> Outcome {
        self.items(cover(COUNT)?, agree, draw, reference)
    }

    /// As [`map`](Self::map), for a kernel that takes one item for each block.
    pub fn map_blocks<I: Value, O: Value, const IN: usize, const OUT: usize>(
        &mut self,
        draw: impl Fn(&mut Rng) -> I,
        reference: impl Fn([I; IN]) -> [O; OUT],
    ) -> Outcome {
        self.items(Grid::cover(COUNT, 1)?, O::is, draw, reference)
    }

    fn items<I: Value, O: Value, const IN: usize, const OUT: usize>(
        &mut self,
        grid: Grid,
        agree: impl Fn(O, O) -> bool,
        draw: impl Fn(&mut Rng) -> I,
        reference: impl Fn([I; IN]) -> [O; OUT],
    ) -> Outcome {
        let input: Vec<[I; IN]> = self.draw(COUNT, |rng| std::array::from_fn(|_| draw(rng)));
        let output = self.run(grid, input.as_flattened(), COUNT, &vec![O::zeroed(); COUNT * OUT])?;
        let expected: Vec<O> = input.iter().flat_map(|&item| reference(item)).collect();
        judge(&output, &expected, agree, |index| format!("y[{}] for x = {:?}", index % OUT, input[index / OUT]))
    }
}

pub fn compare<T: Value>(found: &[T], expected: &[T]) -> Outcome {
    judge(found, expected, T::is, |index| format!("element {index}"))
}

fn judge<T: Value>(
    found: &[T],
    expected: &[T],
    agree: impl Fn(T, T) -> bool,
    name: impl Fn(usize) -> String,
) -> Outcome {
    let count = expected.len();
    if found.len() != count {
        return Err(format!("{} results, not {count}", found.len()).into());
    }
    let mut wrong = (0..count).filter(|&index| !agree(found[index], expected[index]));
    let Some(first) = wrong.next() else { return Ok(()) };
    let (found, expected, others) = (found[first], expected[first], wrong.count());
    Err(format!("{} is {found:?}, not {expected:?}; {others} more of {count} are wrong", name(first)).into())
}
