//! cuFFT as hipFFT. They agree on all but the plan, which is a number in cuFFT and a pointer in hipFFT.

use std::ffi::{c_int, c_longlong};
use std::ptr::without_provenance_mut;
use std::sync::OnceLock;

use hip::sys::{Companion, hipStream_t};
use hip_vendor::{Lookup, Twin, failures};

use crate::generated::*;

pub const RELEASES: &[(u32, &str)] = &[(13, "12"), (12, "11"), (11, "10")];

/// C function pointers carry no state, so a process has one cuFFT.
static FUNCTIONS: OnceLock<Cufft> = OnceLock::new();

/// Declares cuFFT's table, and the twin that fills hipFFT's with calls to it.
macro_rules! taking_a_plan {
    ($($amd:ident = $cuda:ident($($argument:ident: $type:ty),*);)*) => {
        hip::sys::function_table! {
            pub struct Cufft;
            pub fn cufftGetVersion(version: *mut c_int) -> hipfftResult;
            pub fn cufftCreate(plan: *mut c_int) -> hipfftResult;
            $(pub fn $cuda(plan: c_int, $($argument: $type),*) -> hipfftResult;)*
        }

        const RENAMED: &[(&str, &str)] = hip_vendor::renamed! {
            hipfftGetVersion = cufftGetVersion,
            hipfftCreate = cufftCreate,
            $($amd = $cuda,)*
        };

        /// # Safety
        /// `lookup` gives cuFFT's functions.
        unsafe fn load(lookup: Lookup<'_>) -> Table {
            // SAFETY: `headers.rs` holds the table against cuFFT's header.
            let cufft = FUNCTIONS.get_or_init(|| unsafe { Cufft::load(lookup) });
            let mut table = Table { hipfftGetVersion: cufft.cufftGetVersion, ..Table::default() };
            table.hipfftCreate = Some(create);
            $(table.$amd = cufft.$cuda.and(Some({
                unsafe extern "C" fn call(plan: hipfftHandle, $($argument: $type),*) -> hipfftResult {
                    // SAFETY: our caller upholds the function's contract.
                    with_cufft(|cufft| unsafe { cufft.$cuda(plan.addr() as c_int, $($argument),*) }.ok())
                }
                call
            }));)*
            table
        }
    };
}

taking_a_plan! {
    hipfftDestroy = cufftDestroy();
    hipfftSetStream = cufftSetStream(stream: hipStream_t);
    hipfftMakePlanMany64 = cufftMakePlanMany64(
        rank: c_int, shape: *mut c_longlong,
        input_shape: *mut c_longlong, input_stride: c_longlong, input_distance: c_longlong,
        output_shape: *mut c_longlong, output_stride: c_longlong, output_distance: c_longlong,
        kind: hipfftType, count: c_longlong, workspace_size: *mut usize
    );
    hipfftExecC2C = cufftExecC2C(input: *mut float2, output: *mut float2, direction: c_int);
    hipfftExecR2C = cufftExecR2C(input: *mut f32, output: *mut float2);
    hipfftExecC2R = cufftExecC2R(input: *mut float2, output: *mut f32);
    hipfftExecZ2Z = cufftExecZ2Z(input: *mut double2, output: *mut double2, direction: c_int);
    hipfftExecD2Z = cufftExecD2Z(input: *mut f64, output: *mut double2);
    hipfftExecZ2D = cufftExecZ2D(input: *mut double2, output: *mut f64);
}

pub static CUFFT: Twin<Table> = Twin {
    companion: Companion { name: "cuFFT", stem: "cufft", symbol: c"cufftCreate" },
    packages: "the CUDA toolkit or pip's nvidia-cufft",
    renamed: RENAMED,
    failures: failures! {
        CUFFT_INVALID_PLAN = 1 => Other,
        CUFFT_ALLOC_FAILED = 2 => OutOfMemory,
        CUFFT_INVALID_VALUE = 4 => InvalidInput,
        CUFFT_INTERNAL_ERROR = 5 => Other,
        CUFFT_EXEC_FAILED = 6 => Other,
        CUFFT_SETUP_FAILED = 7 => Other,
        CUFFT_INVALID_SIZE = 8 => InvalidInput,
        CUFFT_NOT_IMPLEMENTED = 14 => Unsupported,
        CUFFT_NOT_SUPPORTED = 16 => Unsupported,
    },
    load,
};

unsafe extern "C" fn create(plan: *mut hipfftHandle) -> hipfftResult {
    // SAFETY: the call writes one integer, and our caller gives a place for the handle.
    with_cufft(|cufft| unsafe {
        let mut number = 0;
        let status = cufft.cufftCreate(&mut number).ok()?;
        plan.write(without_provenance_mut(number as usize));
        Some(status)
    })
}

#[inline]
fn with_cufft(call: impl FnOnce(&Cufft) -> Option<hipfftResult>) -> hipfftResult {
    FUNCTIONS.get().and_then(call).unwrap_or(hipfftResult::HIPFFT_NOT_IMPLEMENTED)
}
