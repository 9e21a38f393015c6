//! A driver of two devices that is as strict as CUDA about starting up and about contexts.
//!
//! Its state belongs to the thread, so that tests run side by side and each meets a driver that has not started.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut, without_provenance_mut};

use hip_sys::{Table, hipStream_t};

use crate::cuda::{CUcontext, CUresult, CUstreamCallback, DRIVER, Driver, Memcpy2D};

thread_local! {
    static STARTED: Cell<bool> = const { Cell::new(false) };
    pub static CURRENT: Cell<CUcontext> = const { Cell::new(null_mut()) };
    /// What `cuInit` gives.
    pub static INIT: Cell<CUresult> = const { Cell::new(0) };
    /// What work in a context gives.
    pub static RESULT: Cell<CUresult> = const { Cell::new(0) };
    static CALLS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

pub fn context_of(device: c_int) -> CUcontext {
    without_provenance_mut(100 + device as usize)
}

/// The calls that changed something since this was last asked.
pub fn calls() -> Vec<String> {
    CALLS.take()
}

fn started(answer: impl FnOnce()) -> CUresult {
    if STARTED.get() {
        answer();
        0
    } else {
        3
    }
}

fn work(call: String) -> CUresult {
    match (STARTED.get(), CURRENT.get().addr()) {
        (false, _) => 3,
        (true, 0) => 201,
        (true, context) => {
            CALLS.with_borrow_mut(|calls| calls.push(format!("{call} in {context}")));
            RESULT.get()
        }
    }
}

macro_rules! fakes {
    ($($name:ident($($argument:tt: $type:ty),*) $body:block)*) => {
        fn lookup(name: &CStr) -> *const c_void {
            $(
                #[allow(unsafe_op_in_unsafe_fn)]
                unsafe extern "C" fn $name($($argument: $type),*) -> CUresult $body
                if name.to_bytes() == stringify!($name).as_bytes() {
                    return $name as *const c_void;
                }
            )*
            null()
        }
    };
}

fakes! {
    cuInit(_: c_uint) {
        STARTED.set(INIT.get() == 0);
        INIT.get()
    }
    cuGetErrorName(code: CUresult, name: &mut *const c_char) {
        *name = c"CUDA_ERROR_FAKE".as_ptr();
        (code > 999).into()
    }
    cuGetErrorString(_: CUresult, text: &mut *const c_char) {
        *text = c"the driver's words".as_ptr();
        0
    }
    cuDeviceGetCount(count: &mut c_int) { started(|| *count = 2) }
    cuDeviceGetName(name: *mut c_char, _: c_int, _: c_int) { started(|| name.copy_from(c"Fake".as_ptr(), 5)) }
    cuDeviceTotalMem_v2(bytes: &mut usize, _: c_int) { started(|| *bytes = 80 << 30) }
    cuDeviceGetUuid_v2(_: *mut c_void, _: c_int) { started(|| ()) }
    cuDeviceGetAttribute(value: &mut c_int, attribute: c_int, device: c_int) {
        started(|| *value = match attribute { 75 => 9 + 3 * device, 76 => 0, other => 1000 + other })
    }
    cuDevicePrimaryCtxRetain(context: &mut CUcontext, device: c_int) { started(|| *context = context_of(device)) }
    cuCtxGetCurrent(context: &mut CUcontext) { started(|| *context = CURRENT.get()) }
    cuCtxGetDevice(device: &mut c_int) { started(|| *device = CURRENT.get().addr() as c_int % 100) }
    cuCtxSetCurrent(context: CUcontext) {
        started(|| {
            CURRENT.set(context);
            work("switch".into());
        })
    }
    cuCtxSynchronize() { work("synchronize".into()) }
    cuStreamQuery(_: hipStream_t) { work("query".into()) }
    cuMemAlloc_v2(_: *mut c_void, bytes: usize) { work(format!("allocate {bytes}")) }
    cuMemHostAlloc(_: *mut c_void, _: usize, flags: c_uint) { work(format!("pin with {flags}")) }
    cuEventCreate(_: *mut c_void, flags: c_uint) { work(format!("event with {flags}")) }
    cuMemcpy2DAsync_v2(copy: &Memcpy2D, _: hipStream_t) {
        let Memcpy2D { from, to, width, height } = copy;
        work(format!("{width}x{height} from {:?}/{} to {:?}/{}", from.device, from.pitch, to.device, to.pitch))
    }
    cuMemcpyPeerAsync(_: usize, to: usize, _: usize, from: usize, _: usize, _: hipStream_t) {
        work(format!("copy from {from} to {to}"))
    }
    cuPointerGetAttributes(count: c_uint, names: *const c_uint, places: *const *mut c_uint, pointer: usize) {
        // A pointer's tens are its memory type, and its units say whether it is managed.
        for at in 0..count as usize {
            **places.add(at) = match *names.add(at) { 2 => pointer / 10, 8 => pointer % 10, _ => 0 } as c_uint;
        }
        0
    }
    cuStreamAddCallback(stream: hipStream_t, callback: CUstreamCallback, data: *mut c_void, _: c_uint) {
        callback(stream, 715, data);
        0
    }
    cuModuleLoadDataEx(_: usize, _: usize, _: c_uint, _: usize, values: *const *mut c_char) {
        let log = c"ptxas fatal: unsupported .version\n";
        (*values).copy_from(log.as_ptr(), log.count_bytes());
        222
    }
    cuLaunchKernel(_: usize, x: u32, _: u32, _: u32, _: u32, _: u32, z: u32, _: u32, _: usize, _: usize, extra: Option<&[usize; 5]>) {
        work(format!("launch {x} {z} {extra:?}"))
    }
}

pub fn table() -> Table {
    // SAFETY: each fake has the ABI of the function that it is named after.
    DRIVER.get_or_init(|| unsafe { Driver::load(lookup) });
    crate::table::fill()
}
