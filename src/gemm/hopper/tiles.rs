//! Hopper's tiles, and what each costs. The costs are microseconds, fitted by least squares to what
//! `cargo bench --bench gemm -- plans=50` printed on an H200.

use hip::Signature;

use super::Multiply;
use super::layout::{LINE, Layout};
use crate::element::Type;
use crate::gemm::kernels::*;
use crate::gemm::offer::{Body, Cluster, Gpu, HopperSettings as Settings, Offer, Tile};
use crate::gemm::product::{BAND, Shape};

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
            (&[96], 256, fma_96x256),
            (&[192], 128, fma_192x128),
            (&[128], 128, fma_128x128),
            (&[64], 256, fma_64x256),
            (&[128], 64, fma_128x64),
            (&[64], 128, fma_64x128),
            (&[32], 256, fma_32x256),
        ],
        Type::F64 => vec![
            (&[128], 128, dmma_128x128),
            (&[96], 128, dmma_96x128),
            (&[80], 128, dmma_80x128),
            (&[64], 128, dmma_64x128),
            (&[48], 128, dmma_48x128),
            (&[32], 128, dmma_32x128),
            (&[128], 64, dmma_128x64),
            (&[96], 64, dmma_96x64),
            (&[64], 64, dmma_64x64),
            (&[48], 64, dmma_48x64),
            (&[32], 64, dmma_32x64),
            (&[16], 64, dmma_16x64),
            (&[64], 32, dmma_64x32),
            (&[32], 32, dmma_32x32),
        ],
    }
}

pub(in crate::gemm) fn offers(gpu: &Gpu, shape: Shape) -> Vec<Offer> {
    let is_half = gpu.element.size() == 2;
    let mut clusters = vec![Cluster::None];
    if is_half {
        clusters.extend([[2, 1], [1, 2], [2, 2]].map(Cluster::Sharers));
        clusters.extend([[2, 1], [1, 2], [2, 2], [4, 2], [2, 4]].map(Cluster::Neighbours));
        clusters.extend((2..=MAX_PARTS).map(Cluster::Parts));
    }
    let mut offers = Vec::new();
    let tiles = kernels(gpu.element);
    let tiles = tiles.iter().flat_map(|&(heights, columns, _)| heights.iter().map(move |&rows| [rows, columns]));
    // The kernels for f32 cannot write a transpose.
    let orientations = if gpu.element == Type::F32 { 1 } else { 2 };
    for (shape, is_transposed) in [(shape, false), (shape.transposed(), true)].into_iter().take(orientations) {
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
    let [down, across] = settings.cluster.tiles();
    if shape.m <= (down - 1) * rows || shape.n <= (across - 1) * columns {
        return None;
    }
    let layout = Layout::new(gpu.element, shape, [rows, columns], settings)?;
    let Schedule { a, b, stages, parts, .. } = layout.schedule;
    let (size, teams) = (gpu.element.size(), layout.teams(gpu.units));
    let steps = shape.k.div_ceil(LINE / size);
    // Tasks are counted in 31 bits.
    let tasks = layout.tasks().checked_mul(shape.batches).filter(|&tasks| tasks < 1 << 31)?;
    let is_possible = match settings.cluster {
        Cluster::None => true,
        // Each sharer copies half of a whole tile's lines.
        Cluster::Sharers(_) => (down == 1 || shape.n >= columns) && (across == 1 || shape.m >= rows),
        // A short band would string a cluster out along one row, and all would wait for it.
        Cluster::Neighbours(_) => tasks <= teams && (across == 1 || layout.covering[0].is_multiple_of(down)),
        Cluster::Parts(parts) => parts <= steps && tasks <= teams * settings.resident,
    };
    if !is_possible {
        return None;
    }
    let (area, written) = ((rows * columns) as f64, (rows.min(shape.m) * columns * size) as f64);
    let lines = f64::from(a.lines + b.lines);
    let (step, task, fixed) = match gpu.element {
        Type::F16 | Type::Bf16 => half_costs(gpu, shape, columns, &layout, written),
        Type::F32 => (0.103 + area * 1.4e-4 + lines * 1.16e-3, 0.0414 + written / 65.5e3, 2.91),
        Type::F64 => {
            let writing = written / if settings.is_transposed { 105e3 } else { 174e3 };
            (0.0447 + area * 6.52e-5 + lines * 1.09e-4, 0.255 + writing, 1.71)
        }
    };
    let repacked = [shape.m, shape.n].into_iter().zip(shape.is_aligned).filter(|&(_, is_aligned)| !is_aligned);
    let repacking = repacked.map(|(lines, _)| 2.0 + 3.0 * gpu.reading(Shape { m: lines, n: 0, ..shape })).sum::<f64>();
    // Memory is not kept busy while only some multiprocessors have a last task.
    let unevenness =
        if size == 2 && tasks > teams { tasks.next_multiple_of(teams) as f64 / tasks as f64 - 1.0 } else { 0.0 };
    Some(Offer {
        tile: Tile { rows, columns, body: Body::Hopper(settings) },
        tasks: layout.tasks(),
        units: teams,
        resident: settings.resident,
        steps: steps.div_ceil(parts as usize),
        can_split: parts == 1,
        step,
        task,
        step_latency: 0.559 * gpu.latency(shape) / f64::from(stages - 1),
        task_latency: 0.1,
        fixed: fixed + repacking,
        fetching: fetching(gpu, shape, [rows, columns], settings.cluster, &layout),
        floor: gpu.reading(shape) * (1.0 + 0.2 * unevenness),
    })
}

/// A step, the rest of a task, and what comes once, on the tensor cores. A task writes `written` bytes.
fn half_costs(gpu: &Gpu, shape: Shape, columns: usize, layout: &Layout, written: f64) -> (f64, f64, f64) {
    let Schedule { a, b, rows, sharers, parts, is_transposed, .. } = layout.schedule;
    let [a_lines, b_lines, rows, parts] = [a.lines, b.lines, rows, parts].map(f64::from);
    let area = rows * columns as f64;
    // Lines that start within a cache line take two requests.
    let arriving = a_lines + b_lines * if b.is_along_k == 0 && !columns.is_multiple_of(64) { 2.1 } else { 1.0 };
    let arriving = arriving * (1.0 + 0.151 * gpu.misses(shape));
    let requested = a_lines / f64::from(a.sharers()) + b_lines / f64::from(b.sharers());
    let requested = requested * if shape.k.is_multiple_of(64) { 1.0 } else { 8.0 };
    // The tensor cores, the way into the multiprocessor or the loop's latency set the pace, and all of it takes power.
    let step = (area * 1.15e-5).max(arriving * 5.34e-4).max(0.0622) + area * 5.3e-6 + requested * 8.45e-5;
    let (crowding, start) = if layout.resident > 1 { (1.11, 0.98) } else { (1.0, 1.52) };
    let task = 0.29 + written / if is_transposed != 0 { 21.8e3 } else { 34.1e3 };
    let clustering = match layout.cluster {
        1 => 0.0,
        _ if sharers > 1 => 0.408,
        _ if parts > 1.0 => 0.301 + 0.0791 * parts + written * (parts - 1.0) / parts / 21.4e3,
        _ => 0.0215,
    };
    (step * crowding, task, start + clustering)
}

/// A step of one task, on the paths from the L2 cache to the groups of multiprocessors, which bound small tiles.
///
/// A line crosses a path once for all the blocks behind it that ask at about the same time. Those are a cluster's, and
/// by chance some more of those that run at once. Sharers' requests are not merged with others'.
fn fetching(gpu: &Gpu, shape: Shape, [rows, columns]: [usize; 2], cluster: Cluster, layout: &Layout) -> f64 {
    let [down, across] = cluster.tiles();
    let covering = [shape.m.div_ceil(rows * down), shape.n.div_ceil(columns * across)].map(|count| count as f64);
    let at_once = gpu.units as f64 / (down * across) as f64;
    let height = (at_once / covering[1]).max(BAND as f64).min(covering[0]);
    let width = (at_once / height).min(covering[1]);
    let lines = |feed: Feed, in_cluster: usize, clusters: f64| {
        let merged = if feed.sharers() > 1 { 0.0 } else { 0.071 * (clusters - 1.0) };
        f64::from(feed.lines) / in_cluster as f64 / (1.0 + merged)
    };
    let lines = lines(layout.schedule.a, across, width) + lines(layout.schedule.b, down, height);
    // How blocks are dealt out to the multiprocessors changes the chance.
    let placing = match cluster {
        Cluster::Parts(_) => 1.13,
        Cluster::Neighbours(_) if layout.cluster == 2 => 1.11,
        Cluster::Neighbours(_) => 1.15,
        _ => 1.0,
    };
    let placing = placing * if layout.resident > 1 { 0.913 } else { 1.0 };
    layout.team as f64 * lines * placing * 1.93e-3 / gpu.units as f64
}
