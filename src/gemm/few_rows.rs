//! Planning and launching the kernels of kernels/gemm/few_rows.h.

use hip::{In, InOut, Kernel, Module, Queue, Result, Signature};

use super::kernels::*;
use super::offer::{Body, Family, FewRowsSettings as Settings, Gpu, Offer, Tile};
use super::product::{BAND, Product, Shape};
use crate::Element;
use crate::element::Type;

/// As in the kernels' source.
const TEAM: usize = 8;
const TEAMS: usize = 32;
const DEPTH: usize = 64;
const HEIGHTS: [usize; 3] = [1, 4, 8];

/// More rows than a kernel has are taken in groups, each of which reads B again. Beyond this many, that never pays.
const MAX_ROWS: usize = 64;

/// A grid of blocks of 256 threads is no longer than this.
const MAX_BLOCKS: usize = (1 << 24) - 1;

type Parameters = (In<u8>, In<u8>, InOut<u8>, Problem, u32, bool);

/// For each type, B across k and then along it, at each of the [`HEIGHTS`].
const SIGNATURES: [[Signature<Parameters>; 6]; 4] = [
    [across_k_f16_1, across_k_f16_4, across_k_f16_8, along_k_f16_1, along_k_f16_4, along_k_f16_8],
    [across_k_bf16_1, across_k_bf16_4, across_k_bf16_8, along_k_bf16_1, along_k_bf16_4, along_k_bf16_8],
    [across_k_f32_1, across_k_f32_4, across_k_f32_8, along_k_f32_1, along_k_f32_4, along_k_f32_8],
    [across_k_f64_1, across_k_f64_4, across_k_f64_8, along_k_f64_1, along_k_f64_4, along_k_f64_8],
];

pub(super) fn offers(gpu: &Gpu, shape: Shape) -> Vec<Offer> {
    let (mut offers, prefetch) = (Vec::new(), gpu.misses(shape) > 0.9);
    for (shape, is_transposed) in [(shape, false), (shape.transposed(), true)] {
        if shape.m > MAX_ROWS {
            continue;
        }
        let fitting = HEIGHTS.into_iter().find(|&rows| rows >= shape.m).unwrap_or(8);
        for rows in HEIGHTS.into_iter().filter(|&rows| rows <= fitting && shape.m <= rows * 8) {
            let settings = [1, 2, 4, 8, 16, 32].map(|slices| Settings { slices, is_transposed, prefetch });
            offers.extend(settings.map(|settings| offer(gpu, shape, rows, settings)));
        }
    }
    offers.retain(|offer| offer.tasks <= MAX_BLOCKS);
    offers
}

fn offer(gpu: &Gpu, shape: Shape, rows: usize, settings: Settings) -> Offer {
    let (size, slices) = (gpu.element.size(), settings.slices);
    let (run, groups) = (16 / size, TEAMS / slices);
    // The block's columns, and the values of k in one turn of its loop.
    let (columns, turn) = match shape.is_along_k[1] {
        true => (groups * 4, slices * TEAM * run),
        false => (groups * TEAM * run, slices * if rows == 1 { 16 } else { 4 }),
    };
    let elements = (columns * DEPTH) as f64;
    let (is_along_k, multiply_adds) = (shape.is_along_k[1], elements * (rows + 1) as f64);
    // These costs are fitted to Hopper. Other GPUs differ only in the rates of a unit's loads and multiply-adds.
    let step = match &gpu.family {
        Family::Hopper => multiply_adds / if size == 8 { 33.5e3 } else { 106e3 },
        Family::Tiled(chip) => elements * size as f64 / 64e3 + multiply_adds / (0.7 * chip.vector_rate),
    };
    // Hopper's copy engine streams a large matrix of halves faster than loads into registers do.
    let tma_is_quicker = matches!(gpu.family, Family::Hopper) && size == 2 && gpu.operand_bytes(shape) > 16e6;
    let turn_latency = gpu.latency(shape) * if is_along_k { 0.364 } else { 0.816 };
    Offer {
        tile: Tile { rows, columns, body: Body::FewRows(settings) },
        tasks: shape.m.div_ceil(rows) * shape.n.div_ceil(columns),
        units: gpu.units,
        resident: if rows == 1 && is_along_k { 4 } else { 2 },
        steps: shape.k.div_ceil(DEPTH),
        can_split: true,
        step,
        task: 0.5 + rows as f64 * if is_along_k { 0.00904 } else { 0.01706 * columns as f64 },
        step_latency: turn_latency * DEPTH as f64 / turn as f64,
        task_latency: 1.2,
        fixed: 0.572,
        fetching: 0.0,
        saturating: 0.0,
        floor: gpu.reading(shape) * if tma_is_quicker { 1.05 } else { 1.0 },
    }
}

pub(super) struct FewRows {
    kernels: Vec<Kernel<Parameters>>,
    starts_early: bool,
}

impl FewRows {
    pub fn new(module: &Module, element: Type, starts_early: bool) -> Result<Self> {
        let kernels = SIGNATURES[element as usize].into_iter().map(|signature| module.kernel(signature));
        Ok(Self { kernels: kernels.collect::<Result<_>>()?, starts_early })
    }

    pub fn run<T: Element>(
        &self,
        queue: &Queue,
        product: Product<'_, T>,
        tile: Tile,
        settings: Settings,
    ) -> Result<()> {
        let product = if settings.is_transposed { product.transposed() } else { product };
        let shape = product.shape();
        let [down, across] = tile.covering(shape);
        let height = HEIGHTS.partition_point(|&rows| rows < tile.rows);
        let kernel = &self.kernels[usize::from(shape.is_along_k[1]) * HEIGHTS.len() + height];
        let grid = product.grid(down * across)?;
        let problem = product.problem([down, across], BAND, DEPTH, 1);
        let grid = if self.starts_early { grid.early_start() } else { grid };
        let Product { a, b, c, .. } = product;
        let arguments =
            (a.memory.cast()?, b.memory.cast()?, c.memory, problem, settings.slices.ilog2(), settings.prefetch);
        // SAFETY: the kernel is the one for this type, B's order and the tile. It waits if it starts early, keeps to
        // the matrices' elements, which a `Product` has checked, and each block writes a tile of its own.
        unsafe { queue.launch(kernel, grid, arguments) }
    }
}
