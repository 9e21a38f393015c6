//! Launching the kernels of kernels/hopper: up to two repacks, the multiplication, and a reduction if k is split.

mod plan;

use hip::{Buffer, Grid, In, InOut, Kernel, Module, Queue, Result, Swizzle, TensorLayout, TensorMap, View, ViewMut};

use super::product::{LAYOUTS, Product};
use crate::{Element, Matrix};
use plan::{Plan, Tile};

/// As in kernels/hopper/persistent.h.
const THREADS: u32 = 384;
const SHARED_BYTES: usize = 227 * 1024;

/// What TMA needs of each line's address.
const ALIGNMENT: usize = 16;

type Multiply<T> = (TensorMap<'static>, TensorMap<'static>, InOut<T>, u64, u32, u32, u32, f32, f32, u32);
type Repack<T> = (In<T>, u64, InOut<T>, u64, u32, u32);
type Reduce<T> = (In<f32>, u32, InOut<T>, u64, u32, u32, f32, f32);

pub(crate) struct Hopper<T> {
    /// For each tile, a kernel for each of the [`LAYOUTS`].
    multiply: Vec<Kernel<Multiply<T>>>,
    repack: Kernel<Repack<T>>,
    reduce: Kernel<Reduce<T>>,
    multiprocessors: usize,
}

impl<T: Element> Hopper<T> {
    pub fn is_in(module: &Module) -> bool {
        module.object().kernel(&format!("reduce_{}", T::NAME)).is_some()
    }

    pub fn new(module: &Module) -> Result<Self> {
        Ok(Self {
            multiply: names::<T>().map(|name| module.kernel(&name)).collect::<Result<_>>()?,
            repack: module.kernel(&format!("repack_{}", T::NAME))?,
            reduce: module.kernel(&format!("reduce_{}", T::NAME))?,
            multiprocessors: module.device().properties().multiprocessors as usize,
        })
    }

    pub fn run(&self, queue: &Queue, product: Product<'_, T>) -> Result<()> {
        let (layout, [m, n, k]) = (product.layout(), product.shape());
        if k == 0 {
            return self.reduce(queue, View::default(), 0, product);
        }
        let plan = Plan::new::<T>([m, n, k].map(|size| size as usize), self.multiprocessors);
        let (mut a_copy, mut b_copy) = (None, None);
        let a = tensor_map(self.aligned(queue, product.a, &mut a_copy)?, product.a.is_row_major)?;
        let b = tensor_map(self.aligned(queue, product.b, &mut b_copy)?, !product.b.is_row_major)?;

        let kernel = &self.multiply[plan.tile * LAYOUTS.len() + layout];
        let grid = Grid::new(plan.blocks as u32, THREADS)?.shared_memory(SHARED_BYTES);
        let (stride, alpha, beta, splits) = (product.c.stride as u64, product.alpha, product.beta, plan.splits as u32);
        let multiply = |out: ViewMut<'_, T>| {
            // SAFETY: the kernel is the one for this type, layout and tile, and the plan has whole clusters and no
            // empty split. It reads through the maps alone. `out` is the checked C, or has room for every split's sums.
            unsafe { queue.launch(kernel, grid, (&a, &b, out, stride, m, n, k, alpha, beta, splits)) }
        };
        if splits == 1 {
            return multiply(product.c.memory);
        }
        let mut partials = queue.alloc::<f32>(plan.splits * plan::partial_len(m as usize, n as usize))?;
        multiply(partials.view_mut().cast()?)?;
        self.reduce(queue, partials.view(), splits, product)
    }

    /// The matrix itself if TMA can read it, and otherwise a copy that it can.
    fn aligned<'a>(
        &self,
        queue: &Queue,
        matrix: Matrix<View<'a, T>>,
        copy: &'a mut Option<Buffer<T>>,
    ) -> Result<Matrix<View<'a, T>>> {
        let ((lines, length), unit) = (matrix.lines(), ALIGNMENT / size_of::<T>());
        // Long lines are padded to whole cache lines, which TMA reads faster.
        let padded = length.next_multiple_of(if length > 1000 { plan::panel_side::<T>() } else { unit });
        // A single line has no use for its stride.
        let stride = if lines == 1 { padded } else { matrix.stride };
        if matrix.memory.as_ptr().addr().is_multiple_of(ALIGNMENT) && stride.is_multiple_of(unit) {
            return Ok(matrix.with_stride(stride));
        }
        let copy = copy.insert(queue.alloc(lines * padded)?);
        let arguments = (matrix.memory, stride as u64, &mut *copy, padded as u64, lines as u32, length as u32);
        // SAFETY: the kernel reads the checked matrix, and writes `lines` lines of at most `padded` elements.
        unsafe { queue.launch(&self.repack, self.pass_grid(lines * length.div_ceil(unit))?, arguments)? };
        Ok(matrix.map(|_| copy.view()).with_stride(padded))
    }

    fn reduce(&self, queue: &Queue, partials: View<'_, f32>, splits: u32, product: Product<'_, T>) -> Result<()> {
        let ([m, n, _], Product { c, alpha, beta, .. }) = (product.shape(), product);
        let grid = self.pass_grid(c.rows * c.columns.div_ceil(4))?;
        // SAFETY: the kernel reads the sums of `splits` splits, which `partials` holds, and writes the checked C.
        unsafe { queue.launch(&self.reduce, grid, (partials, splits, c.memory, c.stride as u64, m, n, alpha, beta)) }
    }

    /// A thread for each run of elements, up to a few times as many as fit the GPU; beyond that, threads loop.
    fn pass_grid(&self, runs: usize) -> Result<Grid> {
        Grid::cover(runs.min(self.multiprocessors * 8192), 256)
    }
}

fn names<T: Element>() -> impl Iterator<Item = String> {
    let name = |tile: &Tile, layout| format!("gemm_{}_{layout}_{}x{}", T::NAME, tile.rows, tile.columns);
    plan::tiles::<T>().iter().flat_map(move |tile| LAYOUTS.map(|layout| name(tile, layout)))
}

fn tensor_map<T: Element>(matrix: Matrix<View<'_, T>>, lies_along_k: bool) -> Result<TensorMap<'_>> {
    let (lines, length) = matrix.lines();
    let (dims, strides, panel) = ([length, lines], [matrix.stride], [plan::panel_side::<T>() as u32; 2]);
    // The tensor cores read swizzled panels. For f32, only those that are to be turned are swizzled.
    let swizzle = if size_of::<T>() == 2 || lies_along_k { Swizzle::Bytes128 } else { Swizzle::None };
    TensorMap::read(matrix.memory, TensorLayout::new(&dims, &strides, &panel).swizzle(swizzle))
}

#[cfg(test)]
mod tests {
    use hip::{Signature, bf16, f16};

    use super::*;
    use crate::gemm::kernels;

    #[test]
    fn parameters_are_those_of_the_source() {
        let _: Signature<Multiply<f16>> = kernels::gemm_f16_nn_128x256;
        let _: Signature<Repack<f16>> = kernels::repack_f16;
        let _: Signature<Reduce<f16>> = kernels::reduce_f16;
    }

    #[test]
    fn the_planner_and_the_source_list_the_same_tiles() {
        let objects = crate::code().collection().unwrap();
        let index = objects.offers().iter().position(|offer| offer.target().to_string() == "sm_90a").unwrap();
        let object = objects.unpack(index).unwrap();
        let mut compiled: Vec<_> = object.kernels().iter().map(|kernel| kernel.name.clone()).collect();
        compiled.retain(|name| name.starts_with("gemm_"));
        let mut planned: Vec<_> = names::<f32>().chain(names::<f16>()).chain(names::<bf16>()).collect();
        compiled.sort();
        planned.sort();
        assert_eq!(compiled, planned);
    }
}
