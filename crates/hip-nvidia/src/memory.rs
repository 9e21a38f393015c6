//! Allocations and copies, where HIP accepts more than CUDA does: no bytes, null, and flags that only AMD has.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use hip_sys::*;

use crate::cuda::*;
use crate::driver::*;
use crate::error::{self, check, status};

/// Runs `allocate`, unless no bytes are asked for: HIP then gives null.
unsafe fn allocate(pointer: *mut *mut c_void, bytes: usize, allocate: impl FnOnce() -> hipError_t) -> hipError_t {
    // SAFETY: the caller gives null or a place for the result.
    if bytes == 0 { status(|| unsafe { error::put(pointer, null_mut()) }) } else { allocate() }
}

fn unless(nothing_to_do: bool, call: impl FnOnce() -> hipError_t) -> hipError_t {
    if nothing_to_do { hipError_t::hipSuccess } else { call() }
}

pub unsafe extern "C" fn hipMalloc(pointer: *mut *mut c_void, bytes: usize) -> hipError_t {
    // SAFETY: HIP's contract for the call covers CUDA's.
    unsafe { allocate(pointer, bytes, || cuMemAlloc_v2(pointer, bytes)) }
}

pub unsafe extern "C" fn hipMallocManaged(pointer: *mut *mut c_void, bytes: usize, flags: c_uint) -> hipError_t {
    // SAFETY: HIP's contract for the call covers CUDA's.
    unsafe { allocate(pointer, bytes, || cuMemAllocManaged(pointer, bytes, flags)) }
}

pub unsafe extern "C" fn hipHostMalloc(pointer: *mut *mut c_void, bytes: usize, flags: c_uint) -> hipError_t {
    // These tune AMD's caches and placement. NVIDIA's pinned memory is always coherent.
    let hints = hipHostMallocCoherent | hipHostMallocNonCoherent | hipHostMallocNumaUser | hipHostMallocUncached;
    // SAFETY: HIP's contract for the call covers CUDA's.
    unsafe { allocate(pointer, bytes, || cuMemHostAlloc(pointer, bytes, flags & !hints)) }
}

pub unsafe extern "C" fn hipMallocAsync(pointer: *mut *mut c_void, bytes: usize, stream: hipStream_t) -> hipError_t {
    // SAFETY: HIP's contract for the call covers CUDA's.
    unsafe { allocate(pointer, bytes, || cuMemAllocAsync(pointer, bytes, stream)) }
}

pub unsafe extern "C" fn hipMallocFromPoolAsync(
    pointer: *mut *mut c_void,
    bytes: usize,
    pool: hipMemPool_t,
    stream: hipStream_t,
) -> hipError_t {
    // SAFETY: HIP's contract for the call covers CUDA's.
    unsafe { allocate(pointer, bytes, || cuMemAllocFromPoolAsync(pointer, bytes, pool, stream)) }
}

pub unsafe extern "C" fn hipFree(pointer: *mut c_void) -> hipError_t {
    // SAFETY: HIP's contract for the call covers CUDA's.
    unless(pointer.is_null(), || unsafe { cuMemFree_v2(pointer) })
}

pub unsafe extern "C" fn hipHostFree(pointer: *mut c_void) -> hipError_t {
    // SAFETY: HIP's contract for the call covers CUDA's.
    unless(pointer.is_null(), || unsafe { cuMemFreeHost(pointer) })
}

pub unsafe extern "C" fn hipFreeAsync(pointer: *mut c_void, stream: hipStream_t) -> hipError_t {
    // SAFETY: HIP's contract for the call covers CUDA's.
    unless(pointer.is_null(), || unsafe { cuMemFreeAsync(pointer, stream) })
}

pub unsafe extern "C" fn hipMemAdvise(
    pointer: *const c_void,
    bytes: usize,
    advice: hipMemoryAdvise,
    device: c_int,
) -> hipError_t {
    match advice {
        hipMemoryAdvise::hipMemAdviseSetCoarseGrain | hipMemoryAdvise::hipMemAdviseUnsetCoarseGrain => {
            error::refuse(hipError_t::hipErrorNotSupported, format_args!("only AMD has coarse-grained memory"))
        }
        // SAFETY: HIP's contract for the call covers CUDA's.
        _ => unsafe { cuMemAdvise(pointer, bytes, advice, device) },
    }
}

pub unsafe extern "C" fn hipPointerGetAttributes(
    out: *mut hipPointerAttribute_t,
    pointer: *const c_void,
) -> hipError_t {
    status(|| {
        let mut all = hipPointerAttribute_t::default();
        let mut memory_type: c_uint = 0;
        let (names, places): (Vec<c_uint>, Vec<*mut c_void>) = [
            (CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (&raw mut memory_type).cast::<c_void>()),
            (CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, (&raw mut all.device).cast()),
            (CU_POINTER_ATTRIBUTE_DEVICE_POINTER, (&raw mut all.devicePointer).cast()),
            (CU_POINTER_ATTRIBUTE_HOST_POINTER, (&raw mut all.hostPointer).cast()),
            (CU_POINTER_ATTRIBUTE_IS_MANAGED, (&raw mut all.isManaged).cast()),
        ]
        .into_iter()
        .unzip();
        // SAFETY: each place is a local of the attribute's size.
        check(unsafe { cuPointerGetAttributes(names.len() as c_uint, names.as_ptr(), places.as_ptr(), pointer) })?;
        all.type_ = match memory_type {
            _ if all.isManaged != 0 => hipMemoryType::hipMemoryTypeManaged,
            CU_MEMORYTYPE_HOST => hipMemoryType::hipMemoryTypeHost,
            CU_MEMORYTYPE_DEVICE => hipMemoryType::hipMemoryTypeDevice,
            _ => hipMemoryType::hipMemoryTypeUnregistered,
        };
        // SAFETY: the caller gives null or a place for the result.
        unsafe { error::put(out, all) }
    })
}

/// Runs a copy. The driver tells host memory from device memory by address, so the kind only has to be a real one.
fn copy(kind: hipMemcpyKind, empty: bool, copy: impl FnOnce() -> hipError_t) -> hipError_t {
    if kind.0 > hipMemcpyKind::hipMemcpyDefault.0 && kind != hipMemcpyKind::hipMemcpyDeviceToDeviceNoCU {
        return error::refuse(
            hipError_t::hipErrorInvalidMemcpyDirection,
            format_args!("{} is no kind of copy", kind.0),
        );
    }
    unless(empty, copy)
}

pub unsafe extern "C" fn hipMemcpy(
    to: *mut c_void,
    from: *const c_void,
    bytes: usize,
    kind: hipMemcpyKind,
) -> hipError_t {
    // SAFETY: HIP's contract for the call covers CUDA's.
    copy(kind, bytes == 0, || unsafe { cuMemcpy(to, from, bytes) })
}

pub unsafe extern "C" fn hipMemcpyAsync(
    to: *mut c_void,
    from: *const c_void,
    bytes: usize,
    kind: hipMemcpyKind,
    stream: hipStream_t,
) -> hipError_t {
    // SAFETY: HIP's contract for the call covers CUDA's.
    copy(kind, bytes == 0, || unsafe { cuMemcpyAsync(to, from, bytes, stream) })
}

pub unsafe extern "C" fn hipMemcpy2DAsync(
    to: *mut c_void,
    to_pitch: usize,
    from: *const c_void,
    from_pitch: usize,
    width: usize,
    height: usize,
    kind: hipMemcpyKind,
    stream: hipStream_t,
) -> hipError_t {
    copy(kind, width == 0 || height == 0, || {
        let pitch = to_pitch.min(from_pitch);
        if width > pitch {
            return error::refuse(
                hipError_t::hipErrorInvalidPitchValue,
                format_args!("rows of {width} bytes do not fit a pitch of {pitch}"),
            );
        }
        let side = |device, pitch| Memcpy2DSide {
            x: 0,
            y: 0,
            memory_type: CU_MEMORYTYPE_UNIFIED,
            host: null(),
            device,
            array: null(),
            pitch,
        };
        let copy = Memcpy2D { from: side(from, from_pitch), to: side(to, to_pitch), width, height };
        // SAFETY: HIP's contract for the call covers CUDA's, and the description is read before it returns.
        unsafe { cuMemcpy2DAsync_v2(&copy, stream) }
    })
}

pub unsafe extern "C" fn hipMemcpyPeerAsync(
    to: *mut c_void,
    to_device: c_int,
    from: *const c_void,
    from_device: c_int,
    bytes: usize,
    stream: hipStream_t,
) -> hipError_t {
    status(|| {
        let (to_context, from_context) = (primary(to_device)?, primary(from_device)?);
        // SAFETY: HIP's contract for the call covers CUDA's, and the contexts are retained for good.
        check(unless(bytes == 0, || unsafe { cuMemcpyPeerAsync(to, to_context, from, from_context, bytes, stream) }))
    })
}
