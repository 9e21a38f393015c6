//! Planning and launching the kernels of kernels/gemm/hopper.

mod costs;
mod layout;
mod tiles;

use hip::{Buffer, Grid, In, InOut, Kernel, Module, Queue, Result, Swizzle, TensorLayout, TensorMap, View};

use super::kernels::{Feed, Problem, Schedule, repack_16, repack_32, repack_64};
use super::offer::{HopperSettings as Settings, Tile, Writing};
use super::product::{Product, is_aligned};
use crate::element::Type;
use crate::{Element, Matrix};
pub(super) use costs::offers;
use layout::{LINE, Layout};
use tiles::{Tiles, kernels};

type Multiply = (TensorMap<'static>, TensorMap<'static>, InOut<u8>, Problem, Schedule);
type Repack = (In<u8>, u64, u64, InOut<u8>, u32, u32, u32, u32);

pub(super) struct Hopper {
    multiply: Vec<(Tiles, Kernel<Multiply>)>,
    repack: Kernel<Repack>,
}

impl Hopper {
    pub fn is_in(module: &Module) -> bool {
        module.object().kernel(repack_16.name()).is_some()
    }

    pub fn new(module: &Module, element: Type) -> Result<Self> {
        let load = |(tiles, signature)| Ok((tiles, module.kernel(signature)?));
        Ok(Self {
            multiply: kernels(element).into_iter().map(load).collect::<Result<_>>()?,
            repack: module.kernel([repack_16, repack_16, repack_32, repack_64][element as usize])?,
        })
    }

    pub fn run<T: Element>(
        &self,
        queue: &Queue,
        product: Product<'_, T>,
        tile: Tile,
        settings: Settings,
    ) -> Result<()> {
        let product = if settings.is_transposed { product.transposed() } else { product };
        let layout =
            Layout::new(Type::of::<T>(), product.shape(), [tile.rows, tile.columns], settings).expect("it was offered");
        let found = self.multiply.iter().find(|(tiles, _)| tiles.include(tile, settings.resident));
        let (_, kernel) = found.expect("it was offered");

        let (mut a_copy, mut b_copy) = (None, None);
        let a = tensor_map(self.aligned(queue, product.a, &mut a_copy)?, layout.schedule.a)?;
        let b = tensor_map(self.aligned(queue, product.b, &mut b_copy)?, layout.schedule.b)?;
        let problem =
            product.problem(layout.covering, layout.band, LINE / size_of::<T>(), layout.schedule.parts as usize);
        let units = queue.device().properties().multiprocessors as usize;
        let tasks = layout.tasks() * product.c.batch_count;
        let teams =
            if settings.writing == Writing::InPlace { tasks } else { tasks.min(layout.teams(units) * layout.resident) };
        let grid = Grid::new((teams * layout.team).next_multiple_of(layout.cluster) as u32, layout.threads as u32)?;
        let grid = grid.shared_memory(layout.shared_bytes).cluster(layout.cluster as u32).early_start();
        // SAFETY: the kernel is the one for this type and tile, the layout fits its block, and no split or part is
        // empty. It waits for earlier kernels, reads through the maps alone, and writes the checked C.
        unsafe { queue.launch(kernel, grid, (&a, &b, product.c.memory, problem, layout.schedule)) }
    }

    /// The matrix itself if TMA can read it, and otherwise a copy that it can.
    fn aligned<'a, T: Element>(
        &self,
        queue: &Queue,
        matrix: Matrix<View<'a, T>>,
        copy: &'a mut Option<Buffer<T>>,
    ) -> Result<Matrix<View<'a, T>>> {
        if is_aligned(&matrix) {
            return Ok(matrix);
        }
        let ((lines, length), count, run) = (matrix.lines(), matrix.batch_count, 16 / size_of::<T>());
        // Long lines are padded to whole cache lines, which TMA reads faster.
        let padded = length.next_multiple_of(if length > 1000 { LINE / size_of::<T>() } else { run });
        let copy = copy.insert(queue.alloc((lines * padded).saturating_mul(count))?);
        let (from, to) = (matrix.memory.cast()?, copy.view_mut().cast()?);
        let (stride, batch_stride) = (matrix.stride as u64, matrix.batch_stride as u64);
        let arguments = (from, stride, batch_stride, to, padded as u32, count as u32, lines as u32, length as u32);
        let grid = super::pass_grid(queue, count * lines * length.div_ceil(run))?.early_start();
        // SAFETY: the kernel waits for earlier ones, reads the checked matrices, and writes `padded` elements at most
        // for each of their lines.
        unsafe { queue.launch(&self.repack, grid, arguments)? };
        Ok(matrix.map(|_| copy.view()).with_stride(padded).batched(count, lines * padded))
    }
}

fn tensor_map<T: Element>(matrix: Matrix<View<'_, T>>, feed: Feed) -> Result<TensorMap<'_>> {
    let ((lines, length), side) = (matrix.lines(), (LINE / size_of::<T>()) as u32);
    let is_along_k = feed.is_along_k != 0;
    let batch_stride = if matrix.batch_count > 1 { matrix.batch_stride } else { matrix.stride };
    let (dims, strides) = ([length, lines, matrix.batch_count], [matrix.stride, batch_stride]);
    let tile = [side, feed.copied_lines / feed.sharers(), 1];
    // The tensor cores read swizzled lines. For f32, only those that are to be turned are swizzled.
    let swizzle = if size_of::<T>() != 4 || is_along_k { Swizzle::Bytes128 } else { Swizzle::None };
    TensorMap::read(matrix.memory, TensorLayout::new(&dims, &strides, &tile).swizzle(swizzle))
}
