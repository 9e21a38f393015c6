//! Holds the declarations against the vendors' headers.

use library_tests::headers::Declarations;

use crate::Complex64;
use crate::amd::ROCBLAS;
use crate::element::Aligned;
use crate::functions::Cublas;
use crate::generated::*;
use crate::nvidia::*;

#[test]
#[ignore = "needs clang, and the headers of `.ci/libraries install`"]
fn declarations_agree_with_two_releases_of_rocblas() {
    Declarations::of("rocblas/rocblas.h")
        .functions(&ROCBLAS, Table::SIGNATURES)
        .constants_used_in(env!("CARGO_MANIFEST_DIR"))
        .constants([("sizeof(rocblas_float_complex)", 8), ("sizeof(rocblas_double_complex)", 16)])
        .check_amd();
}

#[test]
#[ignore = "needs clang, and the headers of `.ci/libraries install`"]
fn declarations_agree_with_two_releases_of_cublas() {
    // C++ overloads these two for old programs, so the C function is picked by its type.
    let in_c = |name: &str, step: &str, count: &str| {
        let matrix = |address| format!("{address}, cudaDataType, int, {step}");
        let (operand, result) = (matrix("const void*"), matrix("void*"));
        format!(
            "(static_cast<cublasStatus_t (*)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, \
             const void*, {operand} {operand} const void*, {result} {count} cublasComputeType_t, cublasGemmAlgo_t)>({name}))"
        )
    };
    let shared = Table::SIGNATURES.iter().copied().filter(|(name, _)| CUBLAS.name_of(name) != *name);
    Declarations::of("cublas_v2.h")
        .functions(&CUBLAS, &shared.chain(Cublas::SIGNATURES.iter().copied()).collect::<Vec<_>>())
        .spelling("(cublasGemmEx)", &in_c("cublasGemmEx", "", ""))
        .spelling("(cublasGemmStridedBatchedEx)", &in_c("cublasGemmStridedBatchedEx", "long long,", "int,"))
        .constants(ENUMS.iter().copied())
        .constants(["MAJOR_VERSION", "MINOR_VERSION", "PATCH_LEVEL"].into_iter().zip(VERSION_PROPERTIES.map(i64::from)))
        .constants(library_tests::named![
            CUBLAS_COMPUTE_32F,
            CUBLAS_COMPUTE_64F,
            CUBLAS_GEMM_DEFAULT,
            CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
        ])
        .constants([("sizeof(cuComplex)", 8), ("sizeof(cuDoubleComplex)", 16)])
        .constants([("alignof(cuDoubleComplex)", align_of::<Aligned<Complex64>>() as i64)])
        .check_nvidia();
}
