//! cuBLAS as rocBLAS. Their functions take the same arguments but for GEMM's, and they number their enums differently.

use std::ffi::{c_int, c_uint};

use hip::Result;
use hip::sys::Companion;
use hip_vendor::{Twin, failures, renamed};

use crate::functions::{Cublas, Functions, Library};
use crate::generated::*;

pub const RELEASES: &[(u32, &str)] = &[(13, "13"), (12, "12"), (11, "11")];

pub static CUBLAS: Twin<Functions> = Twin {
    companion: Companion { name: "cuBLAS", stem: "cublas", symbol: c"cublasCreate_v2" },
    packages: "the CUDA toolkit or pip's nvidia-cublas",
    renamed: renamed! {
        rocblas_create_handle = cublasCreate_v2,
        rocblas_destroy_handle = cublasDestroy_v2,
        rocblas_set_stream = cublasSetStream_v2,
        rocblas_set_workspace = cublasSetWorkspace_v2,
        rocblas_set_pointer_mode = cublasSetPointerMode_v2,
        rocblas_axpy_ex = cublasAxpyEx,
        rocblas_dot_ex = cublasDotEx,
        rocblas_dotc_ex = cublasDotcEx,
        rocblas_nrm2_ex = cublasNrm2Ex,
        rocblas_scal_ex = cublasScalEx,
        rocblas_sgemv = cublasSgemv_v2,
        rocblas_dgemv = cublasDgemv_v2,
        rocblas_cgemv = cublasCgemv_v2,
        rocblas_zgemv = cublasZgemv_v2,
        rocblas_strsm = cublasStrsm_v2,
        rocblas_dtrsm = cublasDtrsm_v2,
        rocblas_ctrsm = cublasCtrsm_v2,
        rocblas_ztrsm = cublasZtrsm_v2,
        rocblas_ssyrk = cublasSsyrk_v2,
        rocblas_dsyrk = cublasDsyrk_v2,
        rocblas_csyrk = cublasCsyrk_v2,
        rocblas_zsyrk = cublasZsyrk_v2,
    },
    failures: failures! {
        CUBLAS_STATUS_NOT_INITIALIZED = 1 => Other,
        CUBLAS_STATUS_ALLOC_FAILED = 3 => OutOfMemory,
        CUBLAS_STATUS_INVALID_VALUE = 7 => InvalidInput,
        CUBLAS_STATUS_ARCH_MISMATCH = 8 => Unsupported,
        CUBLAS_STATUS_MAPPING_ERROR = 11 => Other,
        CUBLAS_STATUS_EXECUTION_FAILED = 13 => Other,
        CUBLAS_STATUS_INTERNAL_ERROR = 14 => Other,
        CUBLAS_STATUS_NOT_SUPPORTED = 15 => Unsupported,
    },
    // SAFETY: `headers.rs` holds both tables against cuBLAS's header.
    load: |lookup| unsafe { Functions { table: Table::load(lookup), cublas: Cublas::load(lookup) } },
};

pub const CUBLAS_COMPUTE_32F: c_int = 68;
pub const CUBLAS_COMPUTE_64F: c_int = 70;
pub const CUBLAS_GEMM_DEFAULT: c_int = -1;
pub const CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION: c_uint = 16;
/// `MAJOR_VERSION`, `MINOR_VERSION` and `PATCH_LEVEL`.
pub const VERSION_PROPERTIES: [c_uint; 3] = [0, 1, 2];

pub fn version(library: Library) -> Result<String> {
    let part = |property| {
        let mut value = 0;
        // SAFETY: the call writes one integer.
        let status = unsafe { library.functions.cublas.cublasGetProperty(property, &mut value) };
        library.check("cublasGetProperty", status).map(|()| value.to_string())
    };
    Ok(VERSION_PROPERTIES.into_iter().map(part).collect::<Result<Vec<_>>>()?.join("."))
}

/// One of rocBLAS's enums.
pub trait Enum: Copy {
    /// The same meaning, in cuBLAS's numbers.
    fn in_cublas(self) -> Self;
}

macro_rules! enums {
    ($($type:ident { $($amd:ident => $cuda:ident = $number:literal,)* })*) => {
        $(impl Enum for $type {
            #[inline]
            fn in_cublas(self) -> Self {
                match self {
                    $(Self::$amd => Self($number),)*
                    // cuBLAS refuses this, where it might mistake rocBLAS's number for one of its own.
                    _ => Self(c_uint::MAX >> 1),
                }
            }
        })*

        #[cfg(test)]
        pub const ENUMS: &[(&str, i64)] = &[$($((stringify!($cuda), $number),)*)*];
    };
}

enums! {
    rocblas_operation {
        rocblas_operation_none => CUBLAS_OP_N = 0,
        rocblas_operation_transpose => CUBLAS_OP_T = 1,
        rocblas_operation_conjugate_transpose => CUBLAS_OP_C = 2,
    }
    rocblas_fill {
        rocblas_fill_lower => CUBLAS_FILL_MODE_LOWER = 0,
        rocblas_fill_upper => CUBLAS_FILL_MODE_UPPER = 1,
    }
    rocblas_diagonal {
        rocblas_diagonal_non_unit => CUBLAS_DIAG_NON_UNIT = 0,
        rocblas_diagonal_unit => CUBLAS_DIAG_UNIT = 1,
    }
    rocblas_side {
        rocblas_side_left => CUBLAS_SIDE_LEFT = 0,
        rocblas_side_right => CUBLAS_SIDE_RIGHT = 1,
    }
    rocblas_pointer_mode {
        rocblas_pointer_mode_host => CUBLAS_POINTER_MODE_HOST = 0,
        rocblas_pointer_mode_device => CUBLAS_POINTER_MODE_DEVICE = 1,
    }
    rocblas_datatype {
        rocblas_datatype_f32_r => CUDA_R_32F = 0,
        rocblas_datatype_f64_r => CUDA_R_64F = 1,
        rocblas_datatype_f16_r => CUDA_R_16F = 2,
        rocblas_datatype_f32_c => CUDA_C_32F = 4,
        rocblas_datatype_f64_c => CUDA_C_64F = 5,
        rocblas_datatype_bf16_r => CUDA_R_16BF = 14,
    }
}
