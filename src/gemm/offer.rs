//! What the planner and the families of kernels say to each other. All times are microseconds.

use super::product::Shape;
use crate::element::Type;

/// What the planner knows of a GPU, and of the kernels that it has for one type.
#[derive(Clone, Debug)]
pub(super) struct Gpu {
    pub element: Type,
    /// Multiprocessors, compute units or, on RDNA, pairs of those.
    pub units: usize,
    /// The bytes that the whole GPU reads from memory in a microsecond.
    pub bandwidth: f64,
    /// The L2 cache's bytes.
    pub cache: f64,
    pub family: Family,
}

impl Gpu {
    /// `peak` is the memory's rate by the driver's figures. Only Hopper's plans use it and the cache's size.
    pub fn new(element: Type, units: usize, peak: f64, cache: usize, family: Family) -> Self {
        let is_known = matches!(family, Family::Hopper) && peak > 0.0;
        let bandwidth = if is_known { 0.868 * peak } else { units as f64 * 15e3 };
        Self { element, units, bandwidth, cache: cache.max(1) as f64, family }
    }

    /// The time that reading each operand once takes.
    pub fn reading(&self, shape: Shape) -> f64 {
        let misses = self.misses(shape);
        self.operand_bytes(shape) * (misses / self.bandwidth + (1.0 - misses) / 16e6)
    }

    /// How many times longer a load takes than one that finds its line in the L2 cache.
    pub fn latency(&self, shape: Shape) -> f64 {
        1.0 + 0.539 * self.misses(shape)
    }

    /// The share of the operands that the L2 cache cannot have kept. Each half of Hopper's keeps its own copy of them.
    pub fn misses(&self, shape: Shape) -> f64 {
        match self.family {
            Family::Hopper => ((self.operand_bytes(shape) / self.cache - 0.544) / 0.224).clamp(0.0, 1.0),
            Family::Tiled(_) => 1.0,
        }
    }

    pub fn operand_bytes(&self, Shape { m, n, k, batches, .. }: Shape) -> f64 {
        (m + n) as f64 * k as f64 * (batches * self.element.size()) as f64
    }
}

/// The kernels for products of more than a few rows.
#[derive(Clone, Debug)]
pub(super) enum Family {
    Tiled(Chip),
    Hopper,
}

/// What the planner knows of the kernels in one object.
#[derive(Clone, Debug)]
pub(super) struct Chip {
    /// Rows and columns.
    pub tiles: Vec<(usize, usize)>,
    /// The multiply-adds that a unit can do in a microsecond.
    pub rate: f64,
    /// The same without matrix or dot instructions, and keeping subnormal numbers.
    pub vector_rate: f64,
    /// The values of k in a step.
    pub depth: usize,
}

/// The kernel that computes a tile, with its settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Body {
    FewRows(FewRowsSettings),
    Tiled,
    Hopper(HopperSettings),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct FewRowsSettings {
    /// The teams of a block that take turns along k.
    pub slices: usize,
    /// Whether it is C's columns that are few. The kernel then computes the transpose.
    pub is_transposed: bool,
    /// Whether to ask for the start of B early, which pays where the cache cannot hold it.
    pub prefetch: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct HopperSettings {
    pub cluster: Cluster,
    /// The blocks that a multiprocessor holds at once. With two, the next kernel gets ready while this one runs.
    pub resident: usize,
    /// Whether it computes the transpose of C. Tiles come in many more widths than heights.
    pub is_transposed: bool,
    pub writing: Writing,
}

/// How a tile's results get to C. Only f16 and bf16 can be staged, which is as a rounded copy in shared memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Writing {
    /// Each warp writes its own sums, while the tensor cores wait.
    Direct,
    /// Other warps write the staged tile while the next is multiplied. It takes room from the stages.
    Handed,
    /// The tile is staged where the stages were, so each task needs a block of its own.
    InPlace,
}

/// How the blocks of a cluster work together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cluster {
    None,
    /// Tiles that lie this many down and across, at most two each way, fetch the lines that they have in common once.
    Sharers([usize; 2]),
    /// Such tiles fetch their own lines. They run close together, where the hardware merges many of those requests.
    Neighbours([usize; 2]),
    /// This many blocks divide the k of one tile, and add up their sums through each other's shared memory.
    Parts(usize),
}

/// The part of C that one block computes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Tile {
    pub rows: usize,
    pub columns: usize,
    pub body: Body,
}

impl Tile {
    /// How many of them cover C, down and across.
    pub fn covering(self, shape: Shape) -> [usize; 2] {
        [shape.m.div_ceil(self.rows), shape.n.div_ceil(self.columns)]
    }
}

/// A way to cover C, and what a task costs. A task is one tile over one split of k.
pub(super) struct Offer {
    pub tile: Tile,
    /// The tasks for one product with k whole, and how many units can take them.
    pub tasks: usize,
    pub units: usize,
    /// A unit runs this many tasks side by side.
    pub resident: usize,
    /// The steps along k that one task takes if k is whole. It can be split no further than into single steps.
    pub steps: usize,
    pub can_split: bool,
    /// How long a step, and the rest of a task, keep the unit busy.
    pub step: f64,
    pub task: f64,
    /// How long they take however idle the unit is.
    pub step_latency: f64,
    pub task_latency: f64,
    /// What does not depend on the number of tasks.
    pub fixed: f64,
    /// How long a task's step takes on the paths from the L2 cache, which the units share.
    pub fetching: f64,
    /// The time that reading the operands from memory takes at the least.
    pub floor: f64,
    /// How many tasks it takes to keep memory busy.
    pub saturating: f64,
}
