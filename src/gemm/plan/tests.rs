use super::*;
use crate::element::Type;
use crate::gemm::offer::Chip;

#[allow(dead_code, reason = "only the shapes are needed")]
#[path = "../../../benches/gemm/shapes.rs"]
mod shapes;

const TYPES: [Type; 4] = [Type::F16, Type::Bf16, Type::F32, Type::F64];

fn shape([m, n, k]: [usize; 3], batches: usize, layout: &str) -> Shape {
    Shape { m, n, k, batches, is_along_k: [layout.starts_with('n'), layout.ends_with('t')], is_aligned: [true; 2] }
}

/// A GPU for each of the [`TYPES`].
fn amd(target: &str, units: usize) -> [Gpu; 4] {
    let objects = crate::code().collection().unwrap();
    let index = objects.offers().iter().position(|offer| offer.target().to_string() == target).unwrap();
    let object = objects.unpack(index).unwrap();
    TYPES.map(|element| Gpu::new(element, units, 0.0, 0, Family::Tiled(Chip::new(&object, element))))
}

/// With the memory of an H200.
fn hopper(units: usize) -> [Gpu; 4] {
    TYPES.map(|element| Gpu::new(element, units, 4814e3, 60 << 20, Family::Hopper))
}

#[test]
fn four_units_in_five_have_work_at_every_benchmarked_shape_that_has_so_much() {
    let shapes = Vec::from_iter(shapes::GROUPS.into_iter().flat_map(shapes::group));
    let shapes = Vec::from_iter(shapes.iter().map(|one| shape([one.m, one.n, one.k], one.batches, one.layout)));
    for (target, units) in
        [("gfx1030", 96), ("gfx11-generic", 96), ("gfx90a", 304), ("gfx9-4-generic", 96), ("gfx9-4-generic", 304)]
    {
        for gpu in amd(target, units) {
            let large = Vec::from_iter(shapes.iter().filter(|&&shape| gpu.can_be_filled(shape)));
            assert!(large.len() * 10 >= shapes.len() * 8, "only {} count for {gpu:?}", large.len());
            for &shape in large {
                let plan = gpu.best(shape);
                assert!(plan.tasks * 5 >= units * 4, "{plan:?} for {gpu:?}");
            }
        }
    }
}

#[test]
fn large_products_take_about_the_largest_tile_whole() {
    let gpus =
        [(hopper(132), [128, 256]), (amd("gfx9-4-generic", 304), [256, 256]), (amd("gfx11-generic", 48), [128, 256])];
    for (gpus, tile) in gpus {
        for gpu in &gpus[..3] {
            let plan = gpu.best(shape([16384; 3], 1, "nt"));
            let [rows, columns] = plan.tile();
            assert!(rows * columns * 10 >= tile[0] * tile[1] * 9 && plan.splits == 1, "{plan:?} for {gpu:?}");
        }
    }
}

#[test]
fn a_vector_on_either_side_streams_the_matrix() {
    for gpu in [hopper(132), amd("gfx8", 36), amd("gfx9-4-generic", 304)].concat() {
        for shape in [shape([1, 2048, 2048], 1, "nt"), shape([2048, 1, 2048], 1, "nt")] {
            assert!(gpu.best(shape).is_for_few_rows(), "{shape:?} for {gpu:?}");
        }
    }
}

/// Two rounds of tiles, of which the second left a third of the units idle, ran 8% slower.
#[test]
fn streamed_weights_are_dealt_out_evenly_on_hopper() {
    for m in [1, 8, 32] {
        let plan = hopper(132)[0].best(shape([m, 14336, 4096], 1, "nt"));
        assert!(plan.tasks * 10 >= plan.tasks.next_multiple_of(132) * 9, "{plan:?}");
    }
}

#[test]
fn a_long_product_on_hopper_is_cut_after_its_last_full_round_of_tiles() {
    for gpu in &hopper(132)[2..] {
        for layout in ["nn", "nt", "tn", "tt"] {
            let plan = gpu.best(shape([1280, 3450, 2000], 1, layout));
            let is_full = plan.tasks * 10 >= plan.tasks.next_multiple_of(132) * 9;
            assert!((1725..3450).contains(&plan.columns) && plan.splits == 1 && is_full, "{plan:?}");
        }
    }
}

#[test]
fn a_small_result_of_a_long_sum_splits_k() {
    for gpu in [hopper(132), amd("gfx1030", 40), amd("gfx90a", 104)].concat() {
        assert!(gpu.best(shape([128, 128, 1 << 20], 1, "tn")).splits >= 8, "{gpu:?}");
    }
}

/// An empty split would hang a kernel. C has at most 2³⁸ elements here, which is more than any GPU holds.
#[test]
fn every_shape_has_plans_and_each_can_run() {
    let mut random = fastrand::Rng::with_seed(1);
    for gpu in [hopper(132), hopper(7), amd("gfx8", 1), amd("gfx90a", 104)].concat() {
        for _ in 0..40 {
            let [m, n, k, batches] = [30, 30, 30, 20].map(|most| {
                let bits = random.u32(0..=most);
                random.usize(1..=1 << bits)
            });
            let n = n.min((1 << 38) / m);
            let shape = shape([m, n, k], batches.min((1 << 38) / (m * n)), ["nn", "nt", "tn", "tt"][random.usize(..4)]);
            let plans = gpu.plans(shape);
            assert_eq!(plans.first().map(|plan| plan.time), Some(gpu.best(shape).time), "{shape:?} for {gpu:?}");
            for plan in plans {
                let depth = if plan.is_for_few_rows() { 64 } else { 64 / gpu.element.size() };
                assert!((1..=k.div_ceil(depth)).contains(&plan.splits) && plan.time.is_finite(), "{plan:?}");
                assert!((1..=n).contains(&plan.columns), "{plan:?}");
                assert!(plan.splits == 1 || plan.splits * gpu.partial_bytes(shape) <= MAX_PARTIAL_BYTES, "{plan:?}");
            }
        }
    }
}
