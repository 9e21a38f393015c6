//! Holds the declarations against the vendors' headers.

use library_tests::headers::Declarations;

use crate::amd::HIPFFT;
use crate::generated::*;
use crate::nvidia::{CUFFT, Cufft};

#[test]
#[ignore = "needs clang, and the headers of `.ci/libraries install`"]
fn declarations_agree_with_two_releases_of_hipfft() {
    Declarations::of("hipfft/hipfft.h")
        .functions(&HIPFFT, Table::SIGNATURES)
        .constants_used_in(env!("CARGO_MANIFEST_DIR"))
        .constants([("sizeof(hipfftComplex)", 8), ("sizeof(hipfftDoubleComplex)", 16)])
        .check_amd();
}

#[test]
#[ignore = "needs clang, and the headers of `.ci/libraries install`"]
fn declarations_agree_with_two_releases_of_cufft() {
    Declarations::of("cufft.h")
        .functions(&CUFFT, Cufft::SIGNATURES)
        .constants_used_in(env!("CARGO_MANIFEST_DIR"))
        .spelling("HIPFFT_BACKWARD", "CUFFT_INVERSE")
        .spelling("HIPFFT_", "CUFFT_")
        .constants([("sizeof(cufftComplex)", 8), ("sizeof(cufftDoubleComplex)", 16), ("sizeof(cufftHandle)", 4)])
        .check_nvidia();
}
