//! Choosing a kernel, a tile and a split of k, by an estimate of the time that each would take.
//!
//! Each family of kernels offers tiles for a shape, with what they cost one compute unit. The planner adds the splits
//! of k, shares the tasks among the units, and takes the quickest. All times are microseconds.

use super::product::Shape;
use super::{few_rows, hopper, tiled};
use crate::element::Type;

/// The most scratch memory that partial sums may take.
const MAX_PARTIAL_BYTES: usize = 64 << 20;

/// The second launch that a split needs.
const REDUCE_TIME: f64 = 1.7;

/// What the planner knows of a GPU, and of the kernels that it has for one type.
#[derive(Clone, Debug)]
pub(super) struct Gpu {
    pub element: Type,
    /// Multiprocessors, compute units or, on RDNA, pairs of those.
    pub units: usize,
    pub family: Family,
}

/// The kernels for products of more than a few rows.
#[derive(Clone, Debug)]
pub(super) enum Family {
    Tiled(tiled::Chip),
    Hopper,
}

/// The kernel that computes a tile, with its settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Body {
    FewRows(few_rows::Settings),
    Tiled,
    Hopper(hopper::Settings),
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
    /// The time that reading the operands from memory takes at the least.
    pub floor: f64,
}

/// One way to compute a product. It is no part of the stable API.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    pub(super) shape: Shape,
    pub(super) tile: Tile,
    /// The splits of k that `reduce` adds up.
    pub(super) splits: usize,
    /// The blocks' tasks, over all products and splits.
    pub tasks: usize,
    /// The estimate, in microseconds.
    pub time: f64,
}

impl Plan {
    /// The rows and columns that a block computes.
    pub fn tile(&self) -> [usize; 2] {
        [self.tile.rows, self.tile.columns]
    }

    /// Whether it streams B through registers, rather than both operands through shared memory.
    pub fn is_for_few_rows(&self) -> bool {
        matches!(self.tile.body, Body::FewRows(_))
    }
}

impl Gpu {
    /// The bytes that the whole GPU moves to or from memory in a microsecond. It grows with the units on most.
    pub fn bandwidth(&self) -> f64 {
        self.units as f64 * if matches!(self.family, Family::Hopper) { 23e3 } else { 15e3 }
    }

    /// Every plan that can run, the quickest first. `shape` is not empty.
    pub fn plans(&self, shape: Shape) -> Vec<Plan> {
        let mut offers = few_rows::offers(self, shape);
        offers.extend(match &self.family {
            Family::Tiled(chip) => tiled::offers(self, chip, shape),
            Family::Hopper => hopper::offers(self, shape),
        });
        let mut plans = Vec::new();
        for offer in &offers {
            plans.extend(self.splits(shape, offer).into_iter().map(|splits| self.estimate(shape, offer, splits)));
        }
        // Only Hopper's estimates have been fitted to timings. Elsewhere they may not leave much of the GPU idle.
        let must_fill = matches!(self.family, Family::Tiled(_)) && self.can_be_filled(shape);
        let idles = |plan: &Plan| must_fill && plan.tasks * 5 < self.units * 4;
        plans.sort_by(|a, b| idles(a).cmp(&idles(b)).then(a.time.total_cmp(&b.time)));
        plans
    }

    /// Whether four units in five can each have a million multiply-adds, or 16 KiB of the operands.
    fn can_be_filled(&self, shape: Shape) -> bool {
        let multiply_adds = [shape.m, shape.n, shape.k, shape.batches].map(|size| size as f64).iter().product::<f64>();
        (multiply_adds / 1e6).max(self.operand_bytes(shape) / 16384.0) >= 0.8 * self.units as f64
    }

    /// A few splits may even out the last round of tasks; many fill a GPU that would stand mostly idle.
    fn splits(&self, shape: Shape, offer: &Offer) -> Vec<usize> {
        let most = offer.steps.min(MAX_PARTIAL_BYTES / self.partial_bytes(shape));
        if most <= 1 || !offer.can_split {
            return vec![1];
        }
        let filling = [1, 2, offer.resident].map(|each| each * offer.units / (offer.tasks * shape.batches));
        let filling = filling.into_iter().chain([offer.units.div_ceil(offer.tasks * shape.batches)]);
        let mut splits = Vec::from_iter((1..=5).chain(filling).map(|splits| splits.clamp(1, most)));
        splits.sort_unstable();
        splits.dedup();
        splits
    }

    fn partial_bytes(&self, shape: Shape) -> usize {
        let partials = shape.partial_sums(self.element, 1);
        partials.batch_stride.saturating_mul(partials.batch_count * self.element.sum_size())
    }

    fn estimate(&self, shape: Shape, offer: &Offer, splits: usize) -> Plan {
        let tasks = offer.tasks * shape.batches * splits;
        let (each, steps) = (tasks.div_ceil(offer.units), offer.steps.div_ceil(splits) as f64);
        let busy = each as f64 * (steps * offer.step + offer.task);
        let waiting = each.div_ceil(offer.resident) as f64 * (steps * offer.step_latency + offer.task_latency);
        // Partial sums are written, and read again.
        let traffic = 2.0 * splits as f64 * self.partial_bytes(shape) as f64 / (1.5 * self.bandwidth());
        let reducing = if splits > 1 { REDUCE_TIME + traffic } else { 0.0 };
        // The longest of the three counts most, but they never overlap perfectly.
        let working = (busy.powi(4) + waiting.powi(4) + offer.floor.powi(4)).sqrt().sqrt();
        Plan { shape, tile: offer.tile, splits, tasks, time: offer.fixed + working + reducing }
    }

    /// The time that reading each operand once takes.
    pub fn reading(&self, shape: Shape) -> f64 {
        let bytes = self.operand_bytes(shape);
        let may_be_cached = matches!(self.family, Family::Hopper) && bytes <= 36e6;
        bytes / self.bandwidth() / if may_be_cached { 2.1 } else { 1.0 }
    }

    pub fn operand_bytes(&self, Shape { m, n, k, batches, .. }: Shape) -> f64 {
        (m + n) as f64 * k as f64 * (batches * self.element.size()) as f64
    }
}

#[cfg(test)]
mod tests;
