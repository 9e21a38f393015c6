//! Calling the driver as HIP is called: it starts by itself, and the current device is CUDA's current context.
//!
//! The driver's own per-thread state is the only record of which device is current. A copy kept here would go stale
//! as soon as another library switched contexts.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use hip_sys::*;

use crate::cuda::*;
use crate::error::{self, check, status};

/// For each of the driver's functions, one of the same name that returns HIP's status.
macro_rules! wrap {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        $(
            #[inline]
            #[allow(dead_code, reason = "errors are described through `Driver` itself")]
            pub unsafe extern "C" fn $name($($argument: $type),*) -> hipError_t {
                let Some(function) = DRIVER.get().and_then(|driver| driver.$name) else {
                    return error::missing(stringify!($name));
                };
                // SAFETY: our caller upholds the CUDA function's contract.
                let call = move || unsafe { function($($argument),*) };
                match call() {
                    CUDA_SUCCESS => hipError_t::hipSuccess,
                    code => start_and_retry(code, &call),
                }
            }
        )*
    };
}
with_functions!(wrap);

/// Each device's primary context, null until first used. They are never released.
static PRIMARY: OnceLock<Box<[AtomicPtr<c_void>]>> = OnceLock::new();

/// The context that `device` shares with the CUDA runtime and every library built on it.
#[inline]
pub fn primary(device: c_int) -> Result<CUcontext, hipError_t> {
    match PRIMARY.get().and_then(|all| all.get(device as usize)).map(|slot| slot.load(Ordering::Acquire)) {
        Some(context) if !context.is_null() => Ok(context),
        _ => retain(device),
    }
}

#[cold]
fn retain(device: c_int) -> Result<CUcontext, hipError_t> {
    let mut count = 0;
    // SAFETY: the pointer is to a local.
    check(unsafe { cuDeviceGetCount(&mut count) })?;
    let all = PRIMARY.get_or_init(|| (0..count).map(|_| AtomicPtr::default()).collect());
    let slot = all.get(device as usize).ok_or_else(|| {
        error::refuse(hipError_t::hipErrorInvalidDevice, format_args!("there is no device {device} among {count}"))
    })?;
    let mut context = null_mut();
    // SAFETY: the pointer is to a local. A `CUdevice` is the device's ordinal.
    check(unsafe { cuDevicePrimaryCtxRetain(&mut context, device) })?;
    slot.store(context, Ordering::Release);
    Ok(context)
}

#[inline]
fn current() -> Result<CUcontext, hipError_t> {
    let mut context = null_mut();
    // SAFETY: the pointer is to a local.
    check(unsafe { cuCtxGetCurrent(&mut context) })?;
    Ok(context)
}

pub extern "C" fn hipSetDevice(device: c_int) -> hipError_t {
    status(|| {
        let context = primary(device)?;
        // Asking is several times cheaper than setting.
        if current()? != context {
            // SAFETY: the context is retained for good.
            check(unsafe { cuCtxSetCurrent(context) })?;
        }
        Ok(())
    })
}

pub unsafe extern "C" fn hipGetDevice(device: *mut c_int) -> hipError_t {
    status(|| {
        if current()?.is_null() {
            // SAFETY: the caller gives null or a place for the result.
            return unsafe { error::put(device, 0) };
        }
        // SAFETY: likewise.
        check(unsafe { cuCtxGetDevice(device) })
    })
}

pub extern "C" fn hipDeviceEnablePeerAccess(peer: c_int, flags: c_uint) -> hipError_t {
    // SAFETY: the context is retained for good.
    status(|| check(unsafe { cuCtxEnablePeerAccess(primary(peer)?, flags) }))
}

/// Finishes a call that gave `code`.
///
/// HIP starts by itself, and a new thread is on device 0. CUDA fails in both cases, so they are put right here, where
/// they cost a successful call nothing.
#[cold]
fn start_and_retry(mut code: CUresult, call: &dyn Fn() -> CUresult) -> hipError_t {
    thread_local!(static STARTING: Cell<bool> = const { Cell::new(false) });

    if !matches!(code, CUDA_ERROR_NOT_INITIALIZED | CUDA_ERROR_INVALID_CONTEXT) || STARTING.replace(true) {
        return error::record(code);
    }
    let result = status(|| {
        if code == CUDA_ERROR_NOT_INITIALIZED {
            // SAFETY: takes no pointer.
            check(unsafe { cuInit(0) })?;
            code = call();
        }
        if code == CUDA_ERROR_INVALID_CONTEXT && current()?.is_null() {
            check(hipSetDevice(0))?;
            code = call();
        }
        check(error::record(code))
    });
    STARTING.set(false);
    result
}
