//! Each thread's last error, and the words for each code.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char};

use hip_sys::hipError_t;

use crate::failure::Failure;

thread_local! {
    static LAST: Cell<hipError_t> = const { Cell::new(hipError_t::hipSuccess) };
    static DETAIL: RefCell<Option<CString>> = const { RefCell::new(None) };
}

macro_rules! codes {
    ($($name:ident: $words:literal,)*) => {
        /// The codes that the simulator returns, with their names, which end in a NUL, and their meanings.
        const CODES: &[(hipError_t, &str, &CStr)] = &[$((hipError_t::$name, concat!(stringify!($name), "\0"), $words)),*];
    };
}

codes! {
    hipSuccess: c"no error",
    hipErrorInvalidValue: c"invalid argument",
    hipErrorOutOfMemory: c"out of memory",
    hipErrorInvalidConfiguration: c"invalid launch configuration",
    hipErrorInvalidPitchValue: c"invalid pitch",
    hipErrorInvalidMemcpyDirection: c"invalid copy direction",
    hipErrorNoDevice: c"no GPU was found",
    hipErrorInvalidDevice: c"invalid device ordinal",
    hipErrorInvalidImage: c"invalid kernel image",
    hipErrorNoBinaryForGpu: c"the image has no code for this GPU",
    hipErrorInvalidKernelFile: c"invalid kernel file",
    hipErrorSharedObjectInitFailed: c"the code object could not be loaded",
    hipErrorOperatingSystem: c"a call to the operating system failed",
    hipErrorInvalidHandle: c"invalid handle",
    hipErrorIllegalState: c"the operation is not allowed in this state",
    hipErrorNotFound: c"no such symbol",
    hipErrorNotReady: c"the work has not ended",
    hipErrorIllegalAddress: c"illegal memory access",
    hipErrorLaunchOutOfResources: c"the launch needs more than the GPU has",
    hipErrorLaunchTimeOut: c"the kernel ran too long",
    hipErrorPeerAccessAlreadyEnabled: c"peer access is already enabled",
    hipErrorContextIsDestroyed: c"the stream was destroyed",
    hipErrorHostMemoryAlreadyRegistered: c"the memory is already registered",
    hipErrorHostMemoryNotRegistered: c"the memory is not registered",
    hipErrorLaunchFailure: c"the launch failed",
    hipErrorCooperativeLaunchTooLarge: c"too many blocks for a cooperative launch",
    hipErrorNotSupported: c"the operation is not supported",
    hipErrorStreamCaptureUnsupported: c"the operation is not allowed during a capture",
    hipErrorStreamCaptureInvalidated: c"an earlier error spoiled the capture",
    hipErrorStreamCaptureMerge: c"the operation would merge two captures",
    hipErrorStreamCaptureUnmatched: c"the capture began on another stream",
    hipErrorStreamCaptureUnjoined: c"the capture has work that was not joined",
    hipErrorStreamCaptureIsolation: c"the dependency would cross the edge of a capture",
    hipErrorStreamCaptureImplicit: c"the null stream would wait for a capturing stream",
    hipErrorCapturedEvent: c"the event was recorded in a capture",
    hipErrorStreamCaptureWrongThread: c"the capture began on another thread",
}

pub(super) fn remember(failure: Failure) -> hipError_t {
    if failure.code != hipError_t::hipErrorNotReady {
        LAST.set(failure.code);
        // Destructors of thread-locals make calls too, perhaps after ours has run.
        _ = DETAIL.try_with(|detail| detail.replace(CString::new(failure.detail.replace('\0', "\\0")).ok()));
    }
    failure.code
}

pub(super) extern "C" fn take_last() -> hipError_t {
    LAST.replace(hipError_t::hipSuccess)
}

pub(super) extern "C" fn detail() -> *const c_char {
    DETAIL.try_with(|detail| detail.borrow().as_deref().map(CStr::as_ptr)).ok().flatten().unwrap_or(std::ptr::null())
}

pub(super) extern "C" fn name(code: hipError_t) -> *const c_char {
    CODES.iter().find(|row| row.0 == code).map_or(c"hipErrorUnknown".as_ptr(), |row| row.1.as_ptr().cast())
}

pub(super) extern "C" fn meaning(code: hipError_t) -> *const c_char {
    CODES.iter().find(|row| row.0 == code).map_or(c"unknown error", |row| row.2).as_ptr()
}
