//! The entry points, and which of them each version of HIP has.

use std::ffi::{c_char, c_int, c_uint, c_void};

use hip_sys::*;

use super::raw::FromRaw;
use super::{Subject, copy, device, enter, errors, event, graph, guard, launch, memory, module, pool, stream, views};
use crate::version::Version;

/// Fills fields with C functions that convert their arguments and call the body. A body takes a session first, on
/// the machine of the argument after `on`, or else of the current GPU. One marked `unlocked` takes none.
macro_rules! entry_points {
    ($table:ident; $($name:ident($($argument:ident: $type:ty),*) $($mode:ident $($subject:ident)?)? => $body:path;)*) => {$(
        #[allow(non_snake_case)]
        unsafe extern "C" fn $name($($argument: $type),*) -> hipError_t {
            entry_points!(@enter $name, $body, [$($mode $($subject)?)?] $({
                // SAFETY: our caller keeps HIP's contract, which is what `from_raw` asks for.
                unsafe { FromRaw::from_raw($argument) }
            }),*)
        }
        $table.$name = Some($name);
    )*};
    (@enter $name:ident, $body:path, [unlocked] $($value:expr),*) => { guard(|| $body($($value),*)) };
    (@enter $name:ident, $body:path, [$(on $subject:ident)?] $($value:expr),*) => {
        enter(stringify!($name), None$(.or(Subject::ordinal(&$subject)))?, |session| $body(session $(, $value)*))
    };
}

/// A function pointer holds no data, so each version needs a function of its own.
macro_rules! versions {
    ($major:literal: $($minor:literal)*) => { &[$(device::runtime_version::<$major, $minor>),*] };
}

type Getter = unsafe extern "C" fn(*mut c_int) -> hipError_t;

const VERSIONS: [&[Getter]; 3] = [
    versions!(5: 0 1 2 3 4 5 6 7),
    versions!(6: 0 1 2 3 4),
    versions!(7: 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31),
];

/// The version must be one that is simulated.
pub(crate) fn table(version: Version, is_empty: bool) -> Table {
    let mut table = Table::default();
    table.hipRuntimeGetVersion = Some(VERSIONS[version.0 as usize - 5][version.1 as usize]);
    table.hipDriverGetVersion = table.hipRuntimeGetVersion;
    table.hipGetLastError = Some(errors::take_last);
    table.hipGetErrorName = Some(errors::name);
    table.hipGetErrorString = Some(errors::meaning);
    table.extensions.hipRsGetErrorDetail = Some(errors::detail);
    devices(&mut table);
    allocations(&mut table);
    copies(&mut table);
    ordering(&mut table);
    kernels(&mut table);

    if version >= Version(6, 0) {
        table.hipGetDevicePropertiesR0000 = table.hipGetDeviceProperties;
    } else {
        table.hipGetDevicePropertiesR0600 = None;
    }
    if version == Version(5, 2) {
        table.hipModuleLaunchCooperativeKernel = None;
        table.hipStreamGetDevice = None;
        table.hipDeviceSetLimit = None;
    }
    if is_empty {
        entry_points! { table;
            hipInit(flags: c_uint) unlocked => device::init_without_gpus;
            hipGetDeviceCount(count: *mut c_int) unlocked => device::count_without_gpus;
        }
    }
    table
}

fn devices(table: &mut Table) {
    entry_points! { table;
        hipInit(flags: c_uint) unlocked => device::init;
        hipGetDeviceCount(count: *mut c_int) unlocked => device::count;
        hipSetDevice(ordinal: c_int) unlocked => device::set;
        hipGetDevice(ordinal: *mut c_int) unlocked => device::get;
        hipGetDevicePropertiesR0600(out: *mut hipDeviceProp_tR0600, gpu: c_int) on gpu => device::properties;
        hipGetDeviceProperties(out: *mut hipDeviceProp_tR0000, gpu: c_int) on gpu => device::old_properties;
        hipDeviceGetAttribute(out: *mut c_int, which: hipDeviceAttribute_t, gpu: c_int) on gpu => device::attribute;
        hipDeviceSetLimit(limit: hipLimit_t, value: usize) => device::set_limit;
        hipDeviceSynchronize() => device::synchronize;
        hipDeviceCanAccessPeer(out: *mut c_int, gpu: c_int, peer: c_int) on gpu => device::can_access_peer;
        hipDeviceEnablePeerAccess(peer: c_int, flags: c_uint) => device::enable_peer_access;
    }
}

fn allocations(table: &mut Table) {
    type Pointer = *mut c_void;
    entry_points! { table;
        hipMemGetInfo(free: *mut usize, total: *mut usize) => memory::info;
        hipMalloc(out: *mut Pointer, len: usize) => memory::allocate;
        hipMallocManaged(out: *mut Pointer, len: usize, flags: c_uint) => memory::allocate_managed;
        hipHostMalloc(out: *mut Pointer, len: usize, flags: c_uint) => memory::allocate_pinned;
        hipFree(address: Pointer) => memory::free;
        hipHostFree(address: Pointer) => memory::free_pinned;
        hipHostRegister(address: Pointer, len: usize, flags: c_uint) => memory::register;
        hipHostUnregister(address: Pointer) => memory::unregister;
        hipHostGetDevicePointer(out: *mut Pointer, address: Pointer, flags: c_uint) => memory::device_pointer;
        hipPointerGetAttributes(out: *mut hipPointerAttribute_t, address: *const c_void) => memory::attributes;
        hipMemAdvise(address: *const c_void, len: usize, advice: hipMemoryAdvise, gpu: c_int) => memory::advise;
        hipMemPrefetchAsync(address: *const c_void, len: usize, gpu: c_int, s: hipStream_t) on s => memory::prefetch;

        hipDeviceGetDefaultMemPool(out: *mut hipMemPool_t, gpu: c_int) on gpu => pool::default;
        hipMemPoolCreate(out: *mut hipMemPool_t, properties: *const hipMemPoolProps) => pool::create;
        hipMemPoolDestroy(p: hipMemPool_t) on p => pool::destroy;
        hipMemPoolTrimTo(p: hipMemPool_t, keep: usize) on p => pool::trim;
        hipMemPoolSetAttribute(p: hipMemPool_t, which: hipMemPoolAttr, value: Pointer) on p => pool::set_attribute;
        hipMemPoolGetAttribute(p: hipMemPool_t, which: hipMemPoolAttr, value: Pointer) on p => pool::attribute;
        hipMallocFromPoolAsync(out: *mut Pointer, len: usize, p: hipMemPool_t, s: hipStream_t) on p => pool::allocate;
        hipMallocAsync(out: *mut Pointer, len: usize, s: hipStream_t) on s => pool::allocate_from_default;
        hipFreeAsync(address: Pointer, s: hipStream_t) on s => pool::free;
    }
}

fn copies(table: &mut Table) {
    type To = *mut c_void;
    type From = *const c_void;
    entry_points! { table;
        hipMemcpy(to: To, from: From, len: usize, kind: hipMemcpyKind) => copy::blocking;
        hipMemcpyAsync(to: To, from: From, len: usize, kind: hipMemcpyKind, s: hipStream_t) on s => copy::linear;
        hipMemcpy2DAsync(
            to: To, to_pitch: usize, from: From, from_pitch: usize, width: usize, height: usize, kind: hipMemcpyKind,
            s: hipStream_t
        ) on s => copy::pitched;
        hipMemcpyPeerAsync(to: To, to_gpu: c_int, from: From, from_gpu: c_int, len: usize, s: hipStream_t)
            on s => copy::between_gpus;
        hipMemsetD8Async(to: To, value: u8, count: usize, s: hipStream_t) on s => copy::fill8;
        hipMemsetD16Async(to: To, value: u16, count: usize, s: hipStream_t) on s => copy::fill16;
        hipMemsetD32Async(to: To, value: c_int, count: usize, s: hipStream_t) on s => copy::fill32;
    }
}

fn ordering(table: &mut Table) {
    entry_points! { table;
        hipDeviceGetStreamPriorityRange(least: *mut c_int, greatest: *mut c_int) unlocked => stream::priority_range;
        hipStreamCreateWithFlags(out: *mut hipStream_t, flags: c_uint) => stream::create;
        hipStreamCreateWithPriority(out: *mut hipStream_t, flags: c_uint, priority: c_int) => stream::create_with;
        hipStreamDestroy(s: hipStream_t) on s => stream::destroy;
        hipStreamGetPriority(s: hipStream_t, out: *mut c_int) on s => stream::priority;
        hipStreamGetDevice(s: hipStream_t, out: *mut c_int) on s => stream::device;
        hipStreamSynchronize(s: hipStream_t) on s => stream::synchronize;
        hipStreamQuery(s: hipStream_t) on s => stream::query;
        hipStreamAddCallback(s: hipStream_t, callback: hipStreamCallback_t, data: *mut c_void, flags: c_uint)
            on s => stream::add_callback;

        hipEventCreateWithFlags(out: *mut hipEvent_t, flags: c_uint) => event::create;
        hipEventDestroy(e: hipEvent_t) on e => event::destroy;
        hipEventRecord(e: hipEvent_t, s: hipStream_t) on e => event::record;
        hipStreamWaitEvent(s: hipStream_t, e: hipEvent_t, flags: c_uint) on s => event::wait;
        hipEventQuery(e: hipEvent_t) on e => event::query;
        hipEventSynchronize(e: hipEvent_t) on e => event::synchronize;
        hipEventElapsedTime(out: *mut f32, start: hipEvent_t, end: hipEvent_t) on start => event::elapsed;

        hipStreamBeginCapture(s: hipStream_t, mode: hipStreamCaptureMode) on s => graph::begin_capture;
        hipStreamEndCapture(s: hipStream_t, out: *mut hipGraph_t) on s => graph::end_capture;
        hipGraphInstantiate(
            out: *mut hipGraphExec_t, g: hipGraph_t, culprit: *mut hipGraphNode_t, log: *mut c_char, log_size: usize
        ) on g => graph::instantiate;
        hipGraphLaunch(g: hipGraphExec_t, s: hipStream_t) on g => graph::launch;
        hipGraphDestroy(g: hipGraph_t) on g => graph::destroy;
        hipGraphExecDestroy(g: hipGraphExec_t) on g => graph::destroy_executable;
    }
}

fn kernels(table: &mut Table) {
    let extensions = &mut table.extensions;
    entry_points! { extensions;
        hipRsSetLaunchViews(views: *const hipRsLaunchView, count: usize) unlocked => views::set;
    }
    entry_points! { table;
        hipModuleLoadData(out: *mut hipModule_t, image: *const c_void) => module::load;
        hipModuleUnload(m: hipModule_t) on m => module::unload;
        hipModuleGetFunction(out: *mut hipFunction_t, m: hipModule_t, name: *const c_char) on m => module::function;
        hipModuleGetGlobal(out: *mut hipDeviceptr_t, len: *mut usize, m: hipModule_t, name: *const c_char)
            on m => module::global;

        hipFuncGetAttribute(out: *mut c_int, which: hipFunction_attribute, f: hipFunction_t) on f => launch::attribute;
        hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(out: *mut c_int, f: hipFunction_t, size: c_int, shared: usize)
            on f => launch::active_blocks;
        hipModuleOccupancyMaxPotentialBlockSize(
            grid: *mut c_int, block: *mut c_int, f: hipFunction_t, shared: usize, limit: c_int
        ) on f => launch::best_block_size;
        hipModuleLaunchKernel(
            f: hipFunction_t, gx: c_uint, gy: c_uint, gz: c_uint, bx: c_uint, by: c_uint, bz: c_uint, shared: c_uint,
            s: hipStream_t, arguments: *mut *mut c_void, extra: *mut *mut c_void
        ) on f => launch::launch;
        hipModuleLaunchCooperativeKernel(
            f: hipFunction_t, gx: c_uint, gy: c_uint, gz: c_uint, bx: c_uint, by: c_uint, bz: c_uint, shared: c_uint,
            s: hipStream_t, arguments: *mut *mut c_void
        ) on f => launch::launch_cooperative;
    }
}
