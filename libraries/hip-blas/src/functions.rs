//! The functions that either vendor's library fills.

use std::ffi::{c_int, c_uint, c_void};
use std::ops::Deref;

use hip_vendor::Opened;

use crate::generated::*;

pub type Library = &'static Opened<Functions>;

pub struct Functions {
    pub table: Table,
    pub cublas: Cublas,
}

impl Deref for Functions {
    type Target = Table;

    fn deref(&self) -> &Table {
        &self.table
    }
}

hip::sys::function_table! {
    /// The functions that rocBLAS has no match for.
    pub struct Cublas;
    pub fn cublasGetProperty(property: c_uint, value: *mut c_int) -> c_uint;
    pub fn cublasSetMathMode(handle: rocblas_handle, mode: c_uint) -> c_uint;
    pub fn cublasGemmEx(
        handle: rocblas_handle, a_operation: rocblas_operation, b_operation: rocblas_operation,
        m: c_int, n: c_int, k: c_int, alpha: *const c_void,
        a: *const c_void, a_type: rocblas_datatype, lda: c_int,
        b: *const c_void, b_type: rocblas_datatype, ldb: c_int, beta: *const c_void,
        c: *mut c_void, c_type: rocblas_datatype, ldc: c_int, sums: c_int, algorithm: c_int,
    ) -> c_uint;
    pub fn cublasGemmStridedBatchedEx(
        handle: rocblas_handle, a_operation: rocblas_operation, b_operation: rocblas_operation,
        m: c_int, n: c_int, k: c_int, alpha: *const c_void,
        a: *const c_void, a_type: rocblas_datatype, lda: c_int, a_step: i64,
        b: *const c_void, b_type: rocblas_datatype, ldb: c_int, b_step: i64, beta: *const c_void,
        c: *mut c_void, c_type: rocblas_datatype, ldc: c_int, c_step: i64,
        count: c_int, sums: c_int, algorithm: c_int,
    ) -> c_uint;
}
