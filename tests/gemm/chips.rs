//! Every AMD object, on a simulated chip that takes it through the ordinary selection.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::case::{Case, Placement};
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
    every_kernel_is_right,
    #[ignore = "takes a while"]
    random_products_are_right,
}

/// The first case has whole runs at aligned addresses. The second has ragged ones at odd addresses, and reads C.
fn every_kernel_is_right<T: Number>() {
    let odd = [Placement { is_row_major: true, offset: 1, gap: 2 }; 3];
    let cases = [Case::new([128, 128, 64]), Case { shape: [37, 21, 41], placements: odd, alpha: -0.5, beta: 2.0 }];
    for (chip, object) in CHIPS {
        let bench = Bench::<T>::simulated(chip);
        assert_eq!(bench.gemm.choice().target().to_string(), object);
        cases.iter().flat_map(|case| case.in_each_layout()).for_each(|case| case.assert_right(&bench));
    }
}

fn random_products_are_right<T: Number>() {
    let mut random = Rng::with_seed(3);
    for (chip, _) in CHIPS {
        let bench = Bench::<T>::simulated(chip);
        (0..12).for_each(|_| Case::random(&mut random, [200, 200, 100]).assert_right(&bench));
    }
}

/// Tiles are numbered in bands of eight rows.
#[test]
fn a_last_band_that_is_short_is_covered() {
    Case::new([10 * 128 + 1, 129, 2]).assert_right(&Bench::<f32>::simulated("gfx1030"));
}
