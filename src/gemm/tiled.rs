//! Planning and launching the kernels of kernels/gemm/tiled, which every GPU but Hopper runs.

use hip::object::{CodeObject, Family};
use hip::{In, InOut, Kernel, Module, Queue, Result, Signature};

use super::kernels::*;
use super::offer::{Body, Chip, Gpu, Offer, Tile};
use super::product::{BAND, Product, Shape};
use crate::Element;
use crate::element::Type;

/// A grid of blocks of 256 threads is no longer than this.
const MAX_BLOCKS: usize = (1 << 24) - 1;

type Parameters = (In<u8>, In<u8>, InOut<u8>, Problem);

/// A tile's type, rows and columns, and its kernels. In their names n is a row-major operand, and t a column-major one.
/// An object has only the tiles that its chip has registers for.
#[rustfmt::skip]
const TILES: &[(Type, usize, usize, [Signature<Parameters>; 4])] = &[
    (Type::F16, 64, 64, [f16_nn_64x64, f16_nt_64x64, f16_tn_64x64, f16_tt_64x64]),
    (Type::F16, 128, 128, [f16_nn_128x128, f16_nt_128x128, f16_tn_128x128, f16_tt_128x128]),
    (Type::F16, 128, 256, [f16_nn_128x256, f16_nt_128x256, f16_tn_128x256, f16_tt_128x256]),
    (Type::F16, 256, 256, [f16_nn_256x256, f16_nt_256x256, f16_tn_256x256, f16_tt_256x256]),
    (Type::Bf16, 64, 64, [bf16_nn_64x64, bf16_nt_64x64, bf16_tn_64x64, bf16_tt_64x64]),
    (Type::Bf16, 128, 128, [bf16_nn_128x128, bf16_nt_128x128, bf16_tn_128x128, bf16_tt_128x128]),
    (Type::Bf16, 128, 256, [bf16_nn_128x256, bf16_nt_128x256, bf16_tn_128x256, bf16_tt_128x256]),
    (Type::Bf16, 256, 256, [bf16_nn_256x256, bf16_nt_256x256, bf16_tn_256x256, bf16_tt_256x256]),
    (Type::F32, 64, 64, [f32_nn_64x64, f32_nt_64x64, f32_tn_64x64, f32_tt_64x64]),
    (Type::F32, 128, 128, [f32_nn_128x128, f32_nt_128x128, f32_tn_128x128, f32_tt_128x128]),
    (Type::F32, 128, 256, [f32_nn_128x256, f32_nt_128x256, f32_tn_128x256, f32_tt_128x256]),
    (Type::F32, 256, 256, [f32_nn_256x256, f32_nt_256x256, f32_tn_256x256, f32_tt_256x256]),
    (Type::F64, 64, 64, [f64_nn_64x64, f64_nt_64x64, f64_tn_64x64, f64_tt_64x64]),
    (Type::F64, 128, 128, [f64_nn_128x128, f64_nt_128x128, f64_tn_128x128, f64_tt_128x128]),
];

impl Chip {
    pub fn new(object: &CodeObject, element: Type) -> Self {
        let has = |signature: Signature<_>| object.kernel(signature.name()).is_some();
        let tiles = TILES.iter().filter(|tile| tile.0 == element && has(tile.3[0])).map(|tile| (tile.1, tile.2));
        let (tiles, target) = (tiles.collect(), object.target());
        // A unit's multiply-adds in a clock, roughly: they only weigh arithmetic against memory.
        let ([f16, bf16, f32, f64], vector) = match target.members().next().map(|chip| chip.family()) {
            _ if target.is_nvidia() => ([512, 512, 64, 2], 64),
            Some(Family::Gcn3 | Family::Gcn4) => ([64, 64, 64, 4], 16),
            Some(Family::Cdna1) => ([512, 256, 128, 32], 64),
            Some(Family::Cdna2) => ([512, 512, 128, 128], 64),
            Some(Family::Cdna3 | Family::Cdna4) => ([1024, 1024, 128, 128], 64),
            Some(Family::Rdna1) => ([128, 128, 128, 8], 128),
            Some(Family::Rdna2) => ([256, 128, 128, 8], 128),
            Some(Family::Rdna3 | Family::Rdna3_5 | Family::Rdna4) => ([512, 512, 192, 4], 128),
            _ => ([64, 64, 64, 4], 64),
        };
        let rate = [f16, bf16, f32, f64][element as usize];
        let [rate, vector_rate] = [rate, rate.min(vector)].map(|each_clock| f64::from(each_clock) * 1500.0);
        Self { tiles, rate, vector_rate, depth: 64 / element.size() }
    }
}

pub(super) fn offers(gpu: &Gpu, chip: &Chip, shape: Shape) -> Vec<Offer> {
    // The bytes that a unit can fetch from the cache and pass through shared memory in a microsecond.
    const FETCH_RATE: f64 = 64e3;
    let offer = |&(rows, columns): &(usize, usize)| {
        let multiplying = (rows * columns * chip.depth) as f64 / chip.rate;
        let fetching = ((rows + columns) * 64) as f64 / FETCH_RATE;
        Offer {
            tile: Tile { rows, columns, body: Body::Tiled },
            tasks: shape.m.div_ceil(rows) * shape.n.div_ceil(columns),
            units: gpu.units,
            resident: (256 * 128 / (rows * columns)).clamp(1, 6),
            steps: shape.k.div_ceil(chip.depth),
            can_split: true,
            step: multiplying.max(fetching) + 0.5 * multiplying.min(fetching),
            task: (rows * columns * gpu.element.size()) as f64 / FETCH_RATE,
            step_latency: 0.7,
            task_latency: 1.5,
            fixed: 1.0,
            fetching: 0.0,
            saturating: 0.0,
            floor: gpu.reading(shape),
        }
    };
    // The largest tile stays, so that there is a plan, and the grid's error, even for what no memory could hold.
    let mut offers = Vec::from_iter(chip.tiles.iter().map(offer));
    let fewest = offers.iter().map(|offer| offer.tasks).min().unwrap_or_default();
    offers.retain(|offer| offer.tasks <= MAX_BLOCKS.max(fewest));
    offers
}

/// For each of a chip's tiles, its size and a kernel for each layout.
pub(super) struct Tiled(Vec<((usize, usize), Layouts)>);

type Layouts = Vec<Kernel<Parameters>>;

impl Tiled {
    pub fn new(module: &Module, element: Type, chip: &Chip) -> Result<Self> {
        let tiles = TILES.iter().filter(|tile| tile.0 == element && chip.tiles.contains(&(tile.1, tile.2)));
        let load =
            |signatures: &[Signature<_>]| signatures.iter().map(|&one| module.kernel(one)).collect::<Result<_>>();
        tiles.map(|tile| Ok(((tile.1, tile.2), load(&tile.3)?))).collect::<Result<_>>().map(Self)
    }

    pub fn run<T: Element>(&self, queue: &Queue, product: Product<'_, T>, tile: Tile) -> Result<()> {
        let shape = product.shape();
        let [down, across] = tile.covering(shape);
        let (_, kernels) = self.0.iter().find(|(size, _)| *size == (tile.rows, tile.columns)).expect("it was offered");
        let kernel = &kernels[2 * usize::from(!shape.is_along_k[0]) + usize::from(shape.is_along_k[1])];
        let grid = product.grid(down * across)?;
        let problem = product.problem([down, across], BAND, 64 / size_of::<T>(), 1);
        let Product { a, b, c, .. } = product;
        // SAFETY: the kernel is the one for this type, layout and tile. It keeps between each matrix's first and last
        // element, which a `Product` has checked, and each block writes a tile of its own.
        unsafe { queue.launch(kernel, grid, (a.memory.cast()?, b.memory.cast()?, c.memory, problem)) }
    }
}
