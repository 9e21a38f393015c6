//! Every AMD object, on a simulated chip that takes it through the ordinary selection.

use std::collections::BTreeSet;

use fastrand::Rng;
use hip_kernels::Matrix;

use crate::case::{Case, one_for_each_kernel};
use crate::support::{Bench, Number, in_each_type};

/// A chip for each object, and that object.
const CHIPS: [(&str, &str); 16] = [
    ("gfx803", "gfx8"),
    ("gfx900", "gfx900"),
    ("gfx906", "gfx906"),
    ("gfx90c", "gfx9-generic"),
    ("gfx908", "gfx908"),
    ("gfx90a", "gfx90a"),
    ("gfx942", "gfx9-4-generic"),
    ("gfx950", "gfx950"),
    ("gfx1010", "gfx1010"),
    ("gfx1011", "gfx1011"),
    ("gfx1012", "gfx1012"),
    ("gfx1013", "gfx10-1-generic"),
    ("gfx1030", "gfx1030"),
    ("gfx1036", "gfx10-3-generic"),
    ("gfx1101", "gfx11-generic"),
    ("gfx1201", "gfx12-generic"),
];

#[test]
fn no_object_is_left_out() {
    let objects = hip_kernels::code().collection().unwrap();
    let targets = objects.offers().iter().map(|offer| offer.target()).filter(|target| !target.is_nvidia());
    let listed = CHIPS.map(|(_, object)| object.parse().unwrap());
    assert_eq!(BTreeSet::from_iter(targets), BTreeSet::from(listed));
}

in_each_type! {
    #[ignore = "takes a while"]
    every_kernel_is_right,
    #[ignore = "takes a while"]
    random_products_are_right,
}

/// The first case has whole runs at aligned addresses. The second has ragged ones at odd addresses, and reads C.
fn every_kernel_is_right<T: Number<Sum: Number>>() {
    let cases = [Case::new([72, 136, 32]), Case { is_wide: true, ..Case::awkward([21, 7, 41]) }];
    for (chip, object) in CHIPS {
        let bench = Bench::<T>::simulated(chip);
        assert_eq!(bench.gemm.choice().target().to_string(), object);
        for case in cases.into_iter().flat_map(Case::in_each_layout) {
            case.assert_right_with(&bench, one_for_each_kernel);
        }
    }
}

fn random_products_are_right<T: Number<Sum: Number>>() {
    let mut random = Rng::with_seed(3);
    for (chip, _) in CHIPS {
        let bench = Bench::<T>::simulated(chip);
        (0..3).for_each(|_| Case::random(&mut random, [100, 100, 100]).assert_right(&bench));
    }
}

/// Tiles are numbered in bands of eight rows.
#[test]
fn a_last_band_that_is_short_is_covered() {
    Case::new([10 * 128 + 1, 257, 2]).assert_right_with(&Bench::<f32>::simulated("gfx1030"), one_for_each_kernel);
}

/// Each of these fills a tile that only some chips have.
#[test]
fn the_largest_tiles_are_right_to_their_far_corners() {
    for chip in ["gfx942", "gfx1100"] {
        for case in Case::new([256, 256, 64]).in_each_layout() {
            case.assert_right_with(&Bench::<hip::f16>::simulated(chip), one_for_each_kernel);
        }
    }
}

/// The quick multiply-add on gfx8 takes them for zero, in operands, products and sums alike.
#[test]
fn subnormal_numbers_are_kept_on_gfx8() {
    fn check<T: Number<Sum: Number>>() {
        let (bench, [m, n, k]) = (Bench::<T>::simulated("gfx803"), [70, 66, 40]);
        // Powers of two: a subnormal A, a subnormal B, a subnormal product, and none.
        for (a, b) in [(-130, 100), (100, -130), (-66, -64), (-3, 5)] {
            // One term in one sum, in a whole step of k or in what is left over.
            for at in [5, 39] {
                let (mut in_a, mut in_b, mut expected) = (vec![0.0; m * k], vec![0.0; k * n], vec![0.0; m * n]);
                (in_a[69 * k + at], in_b[at * n + 2], expected[69 * n + 2]) =
                    (2f64.powi(a), 2f64.powi(b), 2f64.powi(a + b));
                let (in_a, in_b, mut c) = (bench.upload(&in_a), bench.upload(&in_b), bench.upload(&vec![1.0; m * n]));
                let (a, b) = (Matrix::row_major(in_a.view(), m, k), Matrix::row_major(in_b.view(), k, n));
                for plan in one_for_each_kernel(bench.gemm.plans(a, b, Matrix::row_major(c.view_mut(), m, n)).unwrap())
                {
                    // SAFETY: the plan is this GEMM's.
                    unsafe { bench.gemm.prefer(plan) };
                    bench.gemm.run(&bench.stream, 1.0, a, b, 0.0, Matrix::row_major(&mut c, m, n)).unwrap();
                    assert!(bench.download(&c) == expected, "{} with {plan:?}", T::NAME);
                }
            }
        }
        let (a, b, mut c) =
            (bench.upload(&[2f64.powi(-130); 16]), bench.upload(&[2f64.powi(100); 16]), bench.upload(&[0.0]));
        let (a, b) = (Matrix::row_major(&a, 1, 16), Matrix::row_major(&b, 16, 1));
        bench.gemm.run(&bench.stream, 1.0, a, b, 0.0, Matrix::row_major(&mut c, 1, 1)).unwrap();
        assert_eq!(bench.download(&c), [2f64.powi(-26)]);
    }
    check::<f32>();
    check::<hip::bf16>();
}
