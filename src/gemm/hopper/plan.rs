//! Choosing a tile, and how far to split k, by an estimate of the time that each would take.

/// A tile that kernels/hopper/kernels.h has kernels for. The times are microseconds, measured on an H100.
#[derive(Debug, PartialEq)]
pub(super) struct Tile {
    pub rows: usize,
    pub columns: usize,
    /// The blocks in a cluster, whose tiles lie one above another.
    pub cluster: usize,
    /// Multiplying one panel's depth of k.
    step_time: f64,
    /// Starting on a tile, and writing it.
    task_time: f64,
}

const FMA_TILES: &[Tile] = &[
    Tile { rows: 128, columns: 256, cluster: 1, step_time: 4.95, task_time: 5.0 },
    Tile { rows: 128, columns: 128, cluster: 1, step_time: 2.6, task_time: 3.0 },
    Tile { rows: 128, columns: 64, cluster: 1, step_time: 1.47, task_time: 1.6 },
    Tile { rows: 64, columns: 128, cluster: 1, step_time: 1.47, task_time: 1.6 },
];

const WGMMA_TILES: &[Tile] = &[
    Tile { rows: 128, columns: 256, cluster: 2, step_time: 0.64, task_time: 2.5 },
    Tile { rows: 128, columns: 192, cluster: 1, step_time: 0.5, task_time: 2.0 },
    Tile { rows: 128, columns: 128, cluster: 1, step_time: 0.36, task_time: 1.3 },
    Tile { rows: 128, columns: 64, cluster: 1, step_time: 0.24, task_time: 0.8 },
];

/// The second launch that a split needs, and the bytes of partial sums that are written and read again in a microsecond.
const REDUCE_TIME: f64 = 3.5;
const REDUCE_RATE: f64 = 1.5e6;

/// The most scratch memory that partial sums may take.
const MAX_PARTIAL_BYTES: usize = 64 << 20;

pub(super) fn tiles<T>() -> &'static [Tile] {
    if size_of::<T>() == 4 { FMA_TILES } else { WGMMA_TILES }
}

/// The side of the square panels in which TMA copies operands.
pub(super) const fn panel_side<T>() -> usize {
    128 / size_of::<T>()
}

/// The floats that each split of k fills. Rows are padded to 16 bytes.
pub(super) fn partial_len(m: usize, n: usize) -> usize {
    m * n.next_multiple_of(4)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Plan {
    /// An index into [`tiles`].
    pub tile: usize,
    pub splits: usize,
    pub blocks: usize,
}

impl Plan {
    /// The quickest plan for a product that is not empty.
    pub fn new<T>([m, n, k]: [usize; 3], multiprocessors: usize) -> Self {
        let steps = k.div_ceil(panel_side::<T>());
        let split_bytes = partial_len(m, n) * size_of::<f32>();
        let most_splits = steps.min(MAX_PARTIAL_BYTES / split_bytes).max(1);
        let mut best = (f64::INFINITY, Self { tile: 0, splits: 1, blocks: 0 });
        for (index, tile) in tiles::<T>().iter().enumerate() {
            let clusters = (multiprocessors / tile.cluster).max(1);
            let count = m.div_ceil(tile.rows * tile.cluster) * n.div_ceil(tile.columns);
            // A few splits may even out the last round of tiles; many fill a GPU that would stand mostly idle.
            for splits in [1, 2, 3, 4, 5, clusters / count].map(|splits| splits.clamp(1, most_splits)) {
                let rounds = (count * splits).div_ceil(clusters) as f64;
                let reducing = if splits > 1 { REDUCE_TIME + (splits * split_bytes) as f64 / REDUCE_RATE } else { 0.0 };
                let time = rounds * (steps.div_ceil(splits) as f64 * tile.step_time + tile.task_time) + reducing;
                if time < best.0 {
                    best = (time, Self { tile: index, splits, blocks: clusters.min(count * splits) * tile.cluster });
                }
            }
        }
        best.1
    }
}

#[cfg(test)]
mod tests {
    use hip::f16;

    use super::*;

    fn chosen<T>(shape: [usize; 3]) -> (usize, usize, usize) {
        let plan = Plan::new::<T>(shape, 132);
        (tiles::<T>()[plan.tile].rows, tiles::<T>()[plan.tile].columns, plan.splits)
    }

    #[test]
    fn large_products_take_the_largest_tile_unsplit() {
        for size in [4096, 8192] {
            assert_eq!(chosen::<f32>([size; 3]), (128, 256, 1));
            assert_eq!(chosen::<f16>([size; 3]), (128, 256, 1));
        }
    }

    #[test]
    fn thin_products_take_a_thin_tile_and_split_k() {
        assert_eq!(chosen::<f32>([64, 4096, 4096]), (64, 128, 4));
        assert_eq!(chosen::<f32>([4096, 64, 4096]), (128, 64, 4));
        assert_eq!(chosen::<f16>([4096, 64, 4096]), (128, 64, 4));
    }

    /// An empty split would hang the kernel, and part of a cluster cannot be launched.
    #[test]
    fn every_plan_can_run() {
        fn check<T>([m, n, k]: [usize; 3], multiprocessors: usize) {
            let plan = Plan::new::<T>([m, n, k], multiprocessors);
            assert!((1..=k.div_ceil(panel_side::<T>())).contains(&plan.splits), "{plan:?}");
            assert!(plan.blocks > 0 && plan.blocks.is_multiple_of(tiles::<T>()[plan.tile].cluster), "{plan:?}");
            assert!(plan.splits == 1 || plan.splits * partial_len(m, n) * 4 <= MAX_PARTIAL_BYTES, "{plan:?}");
        }
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let shape = [(); 3].map(|()| {
                let bits = random.u32(0..=crate::MAX_DIMENSION.ilog2());
                random.usize(1..=1 << bits)
            });
            check::<f32>(shape, random.usize(1..=144));
            check::<f16>(shape, random.usize(1..=144));
        }
    }
}
