//! Choosing a kernel, a tile and a split of k, by an estimate of the time that each would take.
//!
//! Each family of kernels offers tiles for a shape, with what they cost one compute unit. The planner adds the splits
//! of k, shares the tasks among the units, and takes the quickest. All times are microseconds.

use std::cmp::Ordering;

use super::offer::{Body, Family, Gpu, Offer, Tile};
use super::product::Shape;
use super::{few_rows, hopper, tiled};

/// The most scratch memory that partial sums may take.
const MAX_PARTIAL_BYTES: usize = 64 << 20;

/// The second launch that a split needs.
const REDUCE_TIME: f64 = 1.66;

/// Only a longer product than this can gain more from being cut in two than the second launch costs.
const LEAST_TIME_TO_CUT: f64 = 100.0;

/// One way to compute a product. It is no part of the stable API.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    pub(super) shape: Shape,
    pub(super) tile: Tile,
    /// The splits of k that `reduce` adds up.
    pub(super) splits: usize,
    /// How many of C's columns it covers. Any others are a product of their own, whose time is included.
    pub(super) columns: usize,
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
    /// Every plan that can run, the best first. `shape` is not empty.
    pub fn plans(&self, shape: Shape) -> Vec<Plan> {
        let offers = self.offers(shape);
        let mut plans = Vec::from_iter(offers.iter().flat_map(|offer| self.each_split(shape, offer)));
        plans.extend(self.cut(self.best_uncut(shape, &offers), &offers));
        plans.sort_by(|a, b| self.compare(a, b));
        plans
    }

    /// The first of [`Self::plans`] or its equal.
    pub fn best(&self, shape: Shape) -> Plan {
        let offers = self.offers(shape);
        let uncut = self.best_uncut(shape, &offers);
        self.cut(uncut, &offers).filter(|cut| cut.time < uncut.time).unwrap_or(uncut)
    }

    /// It skips the splits that cannot win.
    fn best_uncut(&self, shape: Shape, offers: &[Offer]) -> Plan {
        let better = |a: Plan, b: Plan| if self.compare(&a, &b).is_le() { a } else { b };
        let whole = offers.iter().map(|offer| self.estimate(shape, offer, 1)).reduce(better);
        offers.iter().fold(whole.expect("every shape has an offer"), |best, offer| {
            let rounds = offer.tasks as f64 * shape.batches as f64 / offer.units as f64;
            let least = offer.fixed + REDUCE_TIME + offer.floor.max(rounds * offer.steps as f64 * offer.step);
            if least > best.time && !self.idles(&best) {
                best
            } else {
                self.each_split(shape, offer).fold(best, better)
            }
        })
    }

    /// Ends with the last round of tasks that fills the GPU, so that only the columns after those need k split.
    ///
    /// Halves are not cut: power limits them, so the units that have work speed up while the others idle.
    fn cut(&self, Plan { shape, time, .. }: Plan, offers: &[Offer]) -> Option<Plan> {
        if self.element.size() == 2 || shape.batches > 1 || time < LEAST_TIME_TO_CUT {
            return None;
        }
        let heads = offers.iter().filter_map(|offer| {
            let Body::Hopper(settings) = offer.tile.body else { return None };
            let width = if settings.is_transposed { offer.tile.rows } else { offer.tile.columns };
            let across = shape.n.div_ceil(width);
            let down = offer.tasks / across;
            let kept =
                Some(offer.tasks / offer.units * offer.units / down).filter(|kept| (1..across).contains(kept))?;
            let head = Offer { tasks: kept * down, floor: offer.floor * kept as f64 / across as f64, ..*offer };
            Some(Plan { columns: kept * width, ..self.estimate(shape, &head, 1) })
        });
        // The rest is taken to be a little slower, column for column.
        let guess = |head: &Plan| head.time * (1.15 * shape.n as f64 / head.columns as f64 - 0.15);
        let head = heads.min_by(|a, b| guess(a).total_cmp(&guess(b)))?;
        let rest = Shape { n: shape.n - head.columns, ..shape };
        Some(Plan { time: head.time + self.best_uncut(rest, &self.offers(rest)).time, ..head })
    }

    fn offers(&self, shape: Shape) -> Vec<Offer> {
        let mut offers = few_rows::offers(self, shape);
        offers.extend(match &self.family {
            Family::Tiled(chip) => tiled::offers(self, chip, shape),
            Family::Hopper => hopper::offers(self, shape),
        });
        offers
    }

    fn each_split(&self, shape: Shape, offer: &Offer) -> impl Iterator<Item = Plan> {
        self.splits(shape, offer).into_iter().map(move |splits| self.estimate(shape, offer, splits))
    }

    fn compare(&self, a: &Plan, b: &Plan) -> Ordering {
        self.idles(a).cmp(&self.idles(b)).then(a.time.total_cmp(&b.time))
    }

    /// Only Hopper's estimates have been fitted to timings. Elsewhere they may not leave much of the GPU idle.
    fn idles(&self, plan: &Plan) -> bool {
        matches!(self.family, Family::Tiled(_)) && plan.tasks * 5 < self.units * 4 && self.can_be_filled(plan.shape)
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
        let filling = [1, 2, 3, 4, offer.resident].map(|each| each * offer.units / (offer.tasks * shape.batches));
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
        // Idle units leave only part of their share of those paths to the others.
        let fetching = (tasks as f64 * (each * offer.units) as f64).sqrt() * steps * offer.fetching;
        let floor = offer.floor * (offer.saturating / tasks as f64).max(1.0);
        // Partial sums are written, and read again, partly in the cache.
        let traffic = 2.0 * splits as f64 * self.partial_bytes(shape) as f64 / (1.07 * self.bandwidth);
        let reducing = if splits > 1 { REDUCE_TIME + 0.153 * splits.min(16) as f64 + traffic } else { 0.0 };
        // The longest of the four counts most, but they never overlap perfectly.
        let working = [busy, waiting, fetching, floor].iter().map(|time| time.powi(4)).sum::<f64>().sqrt().sqrt();
        Plan { shape, tile: offer.tile, splits, columns: shape.n, tasks, time: offer.fixed + working + reducing }
    }
}

#[cfg(test)]
mod tests;
