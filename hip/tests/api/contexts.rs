//! On NVIDIA a launch is first tried in whatever context is current.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::thread;

use hip::sys::{Library, Table, hipError_t, hipFunction_t, hipStream_t};
use hip::{Buffer, Device, Grid, Platform, Runtime, Stream};

use crate::common::*;

/// Launches on a new thread after `disturb`, between other work that it must be ordered with.
fn launch_after(device: &Device, stream: &Stream, disturb: impl FnOnce() + Send) {
    let module = device.load(&kernels::CODE).unwrap();
    let (slow_copy, source) = (module.kernel(kernels::slow_copy).unwrap(), stream.upload(&ramp(64)).unwrap());
    let (mut late, mut copy) = (stream.zeros(64).unwrap(), stream.zeros(64).unwrap());
    let spins = if device.target().is_nvidia() { 500_000 } else { 20 };
    // SAFETY: all hold 64.
    let launch = |to: &mut Buffer<u32>, from: &Buffer<u32>, spins: u32| unsafe {
        stream.launch(&slow_copy, Grid::new(1, 64).unwrap(), (to, from, spins, 64)).unwrap()
    };
    launch(&mut late, &source, spins);
    thread::scope(|scope| {
        scope.spawn(|| {
            disturb();
            launch(&mut copy, &late, spins / 10);
        });
    });
    assert_eq!(stream.download(&copy).unwrap(), ramp(64));
}

#[test]
fn a_launch_that_is_refused_is_tried_again_with_its_device_current() {
    /// The simulator's table, and the only device that takes launches.
    static REAL: OnceLock<(Table, c_int)> = OnceLock::new();
    #[rustfmt::skip]
    unsafe extern "C" fn strict(
        kernel: hipFunction_t, x: u32, y: u32, z: u32, tx: u32, ty: u32, tz: u32, shared: u32, stream: hipStream_t,
        values: *mut *mut c_void, extra: *mut *mut c_void,
    ) -> hipError_t {
        let ((real, wanted), mut current) = (REAL.get().unwrap(), -1);
        // SAFETY: the pointer is to a local, and the other arguments are the caller's.
        unsafe {
            real.hipGetDevice(&mut current).unwrap();
            if current != *wanted {
                return hipError_t::hipErrorInvalidHandle;
            }
            real.hipModuleLaunchKernel(kernel, x, y, z, tx, ty, tz, shared, stream, values, extra).unwrap()
        }
    }

    let started = machine(&["gfx1031", "gfx1031"], 0).start().unwrap();
    let (real, first) = REAL.get_or_init(|| (started.table(), started.ordinals().start));
    let mut table = real.clone();
    table.hipModuleLaunchKernel = Some(strict);
    // SAFETY: this is the simulator's table, which refuses as CUDA may.
    let runtime = unsafe { Runtime::from_table(Platform::Nvidia, table, Some(started.ordinals())) }.unwrap();
    let device = runtime.device(0).unwrap();
    // SAFETY: the call takes only a number.
    launch_after(&device, &device.stream().unwrap(), || _ = unsafe { real.hipSetDevice(first + 1) });
    assert_eq!(snapshot(&device).problems(), [""; 0]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_launch_keeps_to_its_stream_under_any_context_on_gpu() {
    hip::sys::function_table! {
        struct Cuda;
        pub fn cuCtxCreate_v2(context: *mut *mut c_void, flags: u32, device: c_int) -> u32;
    }

    let device = &Runtime::global().unwrap().device(0).unwrap();
    // SAFETY: the null stream is always live.
    for stream in [device.stream().unwrap(), unsafe { Stream::from_raw_borrowed(device, null_mut()) }] {
        launch_after(device, &stream, || ());
        if device.platform() == Platform::Nvidia {
            // SAFETY: the driver is loaded already, and that is the function's signature. It makes the context current.
            launch_after(device, &stream, || unsafe {
                let cuda = Library::open("the CUDA driver", c"cuInit", ["libcuda.so.1", "nvcuda.dll"]).unwrap();
                assert_eq!(Cuda::from_library(&cuda).cuCtxCreate_v2(&mut null_mut(), 0, device.as_raw()), Ok(0));
            });
        }
    }
}
