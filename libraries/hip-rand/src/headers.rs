//! Holds the declarations against the vendors' headers.

use library_tests::headers::Declarations;

use crate::amd::HIPRAND;
use crate::generated::Table;
use crate::nvidia::{CURAND, CURAND_RNG_PSEUDO_PHILOX4_32_10};

#[test]
#[ignore = "needs clang, and the headers of `.ci/libraries install`"]
fn declarations_agree_with_two_releases_of_hiprand() {
    Declarations::of("hiprand/hiprand.h")
        .functions(&HIPRAND, Table::SIGNATURES)
        .constants_used_in(env!("CARGO_MANIFEST_DIR"))
        .check_amd();
}

#[test]
#[ignore = "needs clang, and the headers of `.ci/libraries install`"]
fn declarations_agree_with_two_releases_of_curand() {
    Declarations::of("curand.h")
        .functions(&CURAND, Table::SIGNATURES)
        .constants([("CURAND_RNG_PSEUDO_PHILOX4_32_10", CURAND_RNG_PSEUDO_PHILOX4_32_10.0.into())])
        .check_nvidia();
}
