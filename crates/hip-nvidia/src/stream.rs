//! The calls on streams, events and graphs whose arguments differ from CUDA's.

use std::ffi::{c_char, c_uint, c_void};
use std::ptr::null_mut;

use hip_sys::*;

use crate::cuda::*;
use crate::driver::*;
use crate::error;

struct Callback {
    function: unsafe extern "C" fn(hipStream_t, hipError_t, *mut c_void),
    data: *mut c_void,
}

/// Unlike a host function, a CUDA callback also runs after a fault, which is what lets a waiter learn of one.
pub unsafe extern "C" fn hipStreamAddCallback(
    stream: hipStream_t,
    function: hipStreamCallback_t,
    data: *mut c_void,
    flags: c_uint,
) -> hipError_t {
    unsafe extern "C" fn run(stream: hipStream_t, code: CUresult, callback: *mut c_void) {
        // SAFETY: the driver calls this once, with the box from below. The caller of HIP vouched for its contents.
        unsafe {
            let callback = Box::from_raw(callback.cast::<Callback>());
            (callback.function)(stream, error::translate(code), callback.data);
        }
    }

    let Some(function) = function else {
        return error::refuse(hipError_t::hipErrorInvalidValue, format_args!("the callback is null"));
    };
    let callback = Box::into_raw(Box::new(Callback { function, data }));
    // SAFETY: HIP's contract for the call covers CUDA's, and `run` expects this box.
    let result = unsafe { cuStreamAddCallback(stream, run, callback.cast(), flags) };
    if result != hipError_t::hipSuccess {
        // SAFETY: the driver did not take the callback, so the box is still ours.
        drop(unsafe { Box::from_raw(callback) });
    }
    result
}

pub unsafe extern "C" fn hipEventCreateWithFlags(event: *mut hipEvent_t, flags: c_uint) -> hipError_t {
    // These choose how far AMD flushes its caches. NVIDIA's events always make writes visible everywhere.
    let hints = hipEventDisableSystemFence | hipEventReleaseToDevice | hipEventReleaseToSystem;
    // SAFETY: HIP's contract for the call covers CUDA's.
    unsafe { cuEventCreate(event, flags & !hints) }
}

pub unsafe extern "C" fn hipGraphInstantiate(
    executable: *mut hipGraphExec_t,
    graph: hipGraph_t,
    _failed_node: *mut hipGraphNode_t,
    _log: *mut c_char,
    _log_size: usize,
) -> hipError_t {
    // SAFETY: HIP's contract for the call covers CUDA's.
    unsafe { cuGraphInstantiateWithFlags(executable, graph, 0) }
}

pub unsafe extern "C" fn hipGraphExecUpdate(
    executable: hipGraphExec_t,
    graph: hipGraph_t,
    node: *mut hipGraphNode_t,
    result: *mut hipGraphExecUpdateResult,
) -> hipError_t {
    let unknown = hipGraphExecUpdateResult::hipGraphExecUpdateError;
    let mut outcome = CUgraphExecUpdateResultInfo { result: unknown, node: null_mut(), from_node: null_mut() };
    // SAFETY: HIP's contract for the call covers CUDA's, and both places.
    error::status(|| unsafe {
        let status = cuGraphExecUpdate_v2(executable, graph, &mut outcome);
        error::put(node, outcome.node)?;
        error::put(result, outcome.result)?;
        error::check(status)
    })
}
