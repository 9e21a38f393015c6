//! Hopper's tiles, and what each costs. The costs are microseconds, fitted by least squares to what
//! `cargo bench --bench gemm -- plans=50` printed on an H100 and an H200.

use hip::Signature;

use super::Multiply;
use super::layout::{Cluster, LINE, Layout, Settings};
use crate::element::Type;
use crate::gemm::kernels::*;
use crate::gemm::plan::{Body, Gpu, Offer, Tile};
use crate::gemm::product::Shape;

/// The largest cluster that every Hopper GPU takes.
const MAX_PARTS: usize = 8;

#[rustfmt::skip]
const F16: [Signature<Multiply>; 16] = [
    wgmma_f16_16, wgmma_f16_32, wgmma_f16_48, wgmma_f16_64, wgmma_f16_80, wgmma_f16_96,
    wgmma_f16_112, wgmma_f16_128, wgmma_f16_144, wgmma_f16_160, wgmma_f16_176, wgmma_f16_192,
    wgmma_f16_208, wgmma_f16_224, wgmma_f16_240, wgmma_f16_256,
];

#[rustfmt::skip]
const BF16: [Signature<Multiply>; 16] = [
    wgmma_bf16_16, wgmma_bf16_32, wgmma_bf16_48, wgmma_bf16_64, wgmma_bf16_80, wgmma_bf16_96,
    wgmma_bf16_112, wgmma_bf16_128, wgmma_bf16_144, wgmma_bf16_160, wgmma_bf16_176, wgmma_bf16_192,
    wgmma_bf16_208, wgmma_bf16_224, wgmma_bf16_240, wgmma_bf16_256,
];

/// Each kernel for a type, with the heights that its tile may have, and its width.
pub(super) fn kernels(element: Type) -> Vec<(&'static [usize], usize, Signature<'static, Multiply>)> {
    let halves = |signatures: [_; 16]| {
        // A block has a warpgroup for each 64 rows, and as many as there are registers for.
        let heights = |columns| &[64, 128, 192][..if columns <= 192 { 3 } else { 2 }];
        (16..).step_by(16).zip(signatures).map(|(columns, signature)| (heights(columns), columns, signature)).collect()
    };
    match element {
        Type::F16 => halves(F16),
        Type::Bf16 => halves(BF16),
        Type::F32 => vec![
            (&[128], 256, fma_128x256),
            (&[128], 128, fma_128x128),
            (&[64], 256, fma_64x256),
            (&[128], 64, fma_128x64),
            (&[64], 128, fma_64x128),
            (&[32], 256, fma_32x256),
        ],
        Type::F64 => vec![
            (&[128], 128, dmma_128x128),
            (&[128], 64, dmma_128x64),
            (&[64], 128, dmma_64x128),
            (&[64], 64, dmma_64x64),
            (&[32], 128, dmma_32x128),
            (&[32], 64, dmma_32x64),
        ],
    }
}

pub(in crate::gemm) fn offers(gpu: &Gpu, shape: Shape) -> Vec<Offer> {
    let is_half = gpu.element.size() == 2;
    let mut clusters = vec![Cluster::None];
    if is_half {
        clusters.extend([Cluster::SharesB].into_iter().chain((2..=MAX_PARTS).map(Cluster::Parts)));
    }
    let mut offers = Vec::new();
    let tiles = kernels(gpu.element);
    let tiles = tiles.iter().flat_map(|&(heights, columns, _)| heights.iter().map(move |&rows| [rows, columns]));
    for (shape, is_transposed) in
        [(shape, false), (shape.transposed(), true)].into_iter().take(1 + usize::from(is_half))
    {
        for [rows, columns] in
            tiles.clone().filter(|&[rows, columns]| !is_half || rows < shape.m + 64 && columns < shape.n + 64)
        {
            // Registers allow no more.
            for resident in 1..=if is_half && rows <= 128 && columns <= 128 { 2 } else { 1 } {
                let settings = clusters.iter().map(|&cluster| Settings { cluster, resident, is_transposed });
                offers.extend(settings.filter_map(|settings| offer(gpu, shape, [rows, columns], settings)));
            }
        }
    }
    offers
}

fn offer(gpu: &Gpu, shape: Shape, [rows, columns]: [usize; 2], settings: Settings) -> Option<Offer> {
    let layout = Layout::new(gpu.element, shape, [rows, columns], settings)?;
    let (size, parts) = (gpu.element.size(), layout.schedule.parts as usize);
    let (steps, clusters) = (shape.k.div_ceil(LINE / size), layout.clusters(gpu.units));
    let is_possible = match settings.cluster {
        Cluster::None => true,
        Cluster::SharesB => shape.m > rows && shape.n >= columns,
        Cluster::Parts(_) => parts <= steps && layout.tiles() * shape.batches <= clusters * settings.resident,
    };
    // Tasks are counted in 31 bits.
    if !is_possible || layout.tiles().checked_mul(shape.batches)? >= 1 << 31 {
        return None;
    }
    let Schedule { a, b, stages, sharers, .. } = layout.schedule;
    let (area, written) = ((rows * columns) as f64, (rows.min(shape.m) * columns * size) as f64);
    let lines = f64::from(a.lines + b.lines);
    let (step, task, fixed) = match gpu.element {
        Type::F16 | Type::Bf16 => half_costs(shape, columns, &layout, written),
        Type::F32 => (0.117 + area * 1.43e-4 + lines * 1.07e-3, 0.17 + written / 170e3, 4.3),
        Type::F64 => (0.037 + area * 5.68e-5 + lines * 4.4e-4, 0.11 + written / 168e3, 0.5),
    };
    // What several blocks read has to reach both halves of the L2 cache.
    let of_a = if shape.n > columns { shape.m } else { 0 };
    let of_b = if shape.m > rows * sharers as usize { shape.n } else { 0 };
    let read_again = if size == 2 { gpu.operand_bytes(Shape { m: of_a, n: of_b, ..shape }) } else { 0.0 };
    let repacked = [shape.m, shape.n].into_iter().zip(shape.is_aligned).filter(|&(_, is_aligned)| !is_aligned);
    let repacking = repacked.map(|(lines, _)| 2.0 + 3.0 * gpu.reading(Shape { m: lines, n: 0, ..shape })).sum::<f64>();
    Some(Offer {
        tile: Tile { rows, columns, body: Body::Hopper(settings) },
        tasks: layout.tiles(),
        units: clusters,
        resident: settings.resident,
        steps: steps.div_ceil(parts),
        can_split: parts == 1,
        step,
        task,
        step_latency: 0.51 / f64::from(stages - 1),
        task_latency: 0.26,
        fixed: fixed + repacking,
        floor: gpu.reading(shape) + read_again / 11.5e6,
    })
}

/// A step, the rest of a task, and what comes once, on the tensor cores. A task writes `written` bytes.
fn half_costs(shape: Shape, columns: usize, layout: &Layout, written: f64) -> (f64, f64, f64) {
    let Schedule { a, b, rows, sharers, parts, is_transposed, .. } = layout.schedule;
    let [a_lines, b_lines, rows, sharers, parts] = [a.lines, b.lines, rows, sharers, parts].map(f64::from);
    let area = rows * columns as f64;
    // Lines that start within a cache line take two requests.
    let arriving = a_lines + b_lines * if b.is_along_k == 0 && !columns.is_multiple_of(64) { 1.66 } else { 1.0 };
    let requested = (a_lines + b_lines / sharers) * if shape.k.is_multiple_of(64) { 1.0 } else { 8.0 };
    // The tensor cores, the way into the multiprocessor or the loop's latency set the pace, and all of it takes power.
    let step = (area * 1.51e-5).max(arriving * 8e-4).max(0.061) + area * 4.1e-6 + requested * 9.6e-5;
    let (crowding, start) = if layout.resident > 1 { (1.05, 0.9) } else { (1.0, 1.25) };
    let task = 0.18 + written / if is_transposed != 0 { 28e3 } else { 46e3 };
    let adding = if parts > 1.0 { 0.39 + 0.09 * parts + written * (parts - 1.0) / parts / 11e3 } else { 0.0 };
    (step * crowding, task, start + 0.26 * (sharers - 1.0) + adding)
}
