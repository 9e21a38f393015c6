#![allow(clippy::undocumented_unsafe_blocks, reason = "the fake driver touches only the locals that it is given")]

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut, without_provenance_mut as at};

use hip_sys::{hipError_t as E, *};

use super::fake::{self, CURRENT, INIT, RESULT, calls};

macro_rules! hip {
    ($($path:ident).+($($argument:expr),*)) => { unsafe { fake::table().$($path).+($($argument),*) }.unwrap() };
}

fn text(pointer: *const c_char) -> String {
    unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into()
}

fn detail() -> String {
    text(hip!(extensions.hipRsGetErrorDetail()))
}

fn device() -> i32 {
    let mut device = -1;
    assert_eq!(hip!(hipGetDevice(&mut device)), E::hipSuccess);
    device
}

fn start() {
    assert_eq!(hip!(hipSetDevice(0)), E::hipSuccess);
    calls();
}

#[test]
fn a_new_thread_is_on_device_0_with_no_step_of_its_own() {
    assert_eq!(hip!(hipMalloc(&mut null_mut(), 8)), E::hipSuccess);
    assert_eq!(calls(), ["switch in 100", "allocate 8 in 100"]);
    assert_eq!(hip!(hipGetLastError()), E::hipSuccess);
}

#[test]
fn asking_about_devices_creates_no_context() {
    let mut count = 0;
    assert_eq!(hip!(hipGetDeviceCount(&mut count)), E::hipSuccess);
    assert_eq!((count, device()), (2, 0));
    assert!(CURRENT.get().is_null());
}

#[test]
fn a_failed_start_is_reported_as_itself() {
    INIT.set(100);
    assert_eq!(hip!(hipGetDeviceCount(&mut 0)), E::hipErrorNoDevice);
    INIT.set(803);
    assert_eq!(hip!(hipDeviceSynchronize()), E::hipErrorInsufficientDriver);
}

#[test]
fn the_device_is_made_current_again_after_other_code_switched_contexts() {
    hip!(hipSetDevice(1));
    hip!(hipSetDevice(1));
    assert_eq!(calls(), ["switch in 101"]);
    for foreign in [fake::context_of(0), at(201), null_mut()] {
        CURRENT.set(foreign);
        hip!(hipSetDevice(1));
        hip!(hipDeviceSynchronize());
        assert_eq!(calls(), ["switch in 101", "synchronize in 101"]);
        assert_eq!(device(), 1);
    }
    for absent in [2, -1, i32::MAX] {
        assert_eq!(hip!(hipSetDevice(absent)), E::hipErrorInvalidDevice);
        assert_eq!(detail(), format!("there is no device {absent} among 2"));
    }
}

#[test]
fn errors_get_hips_numbers_and_keep_cudas_name() {
    start();
    for (cuda, hip, name) in [
        (2, E::hipErrorOutOfMemory, "hipErrorOutOfMemory"),
        (201, E::hipErrorInvalidContext, "hipErrorInvalidContext"),
        (716, E::hipErrorIllegalAddress, "hipErrorIllegalAddress"),
        (715, E::hipErrorLaunchFailure, "hipErrorLaunchFailure"),
        (911, E::hipErrorUnknown, "hipErrorUnknown"),
        (912, E::hipErrorInvalidConfiguration, "hipErrorInvalidConfiguration"),
    ] {
        RESULT.set(cuda);
        assert_eq!(hip!(hipDeviceSynchronize()), hip);
        assert_eq!(calls().len(), 1);
        assert_eq!(text(hip!(hipGetErrorName(hip))), name);
        assert_eq!(detail(), "CUDA_ERROR_FAKE: the driver's words");
        assert_eq!([hip!(hipGetLastError()), hip!(hipGetLastError())], [hip, E::hipSuccess]);
    }
    RESULT.set(1052);
    assert_eq!(hip!(hipDeviceSynchronize()), E::hipErrorUnknown);
    assert_eq!(detail(), "CUDA error 1052");
    assert_eq!(text(hip!(hipGetErrorString(E::hipErrorOutOfMemory))), "the driver's words");
}

#[test]
fn not_ready_is_no_failure() {
    start();
    RESULT.set(600);
    assert_eq!(hip!(hipStreamQuery(null_mut())), E::hipErrorNotReady);
    assert_eq!(hip!(hipGetLastError()), E::hipSuccess);
    assert!(hip!(extensions.hipRsGetErrorDetail()).is_null());
}

#[test]
fn a_function_that_the_driver_lacks_fails_by_name() {
    assert_eq!(hip!(hipMallocAsync(&mut null_mut(), 8, null_mut())), E::hipErrorNotSupported);
    assert_eq!(detail(), "this CUDA driver has no function cuMemAllocAsync");
}

#[test]
fn a_refused_module_carries_the_drivers_log() {
    assert_eq!(hip!(hipModuleLoadData(&mut null_mut(), null())), E::hipErrorInvalidKernelFile);
    assert_eq!(detail(), "CUDA_ERROR_FAKE: the driver's words\nptxas fatal: unsupported .version");
}

#[test]
fn properties_come_from_cudas_attributes() {
    let mut all = hipDeviceProp_tR0600::default();
    for (device, target) in [(1, "sm_120"), (0, "sm_90")] {
        assert_eq!(hip!(hipGetDevicePropertiesR0600(&mut all, device)), E::hipSuccess);
        assert_eq!(text(all.gcnArchName.as_ptr()), target);
    }
    assert_eq!((text(all.name.as_ptr()), all.totalGlobalMem), ("Fake".into(), 80 << 30));
    assert_eq!((all.warpSize, all.multiProcessorCount, all.sharedMemPerBlockOptin), (1010, 1016, 1097));
    assert_eq!((all.maxThreadsDim, all.maxGridSize), ([1002, 1003, 1004], [1005, 1006, 1007]));

    let amd_only = hipDeviceAttribute_t::hipDeviceAttributeIsLargeBar;
    assert_eq!(hip!(hipDeviceGetAttribute(&mut 0, amd_only, 0)), E::hipErrorInvalidValue);
    assert_eq!(hip!(hipGetDevicePropertiesR0600(null_mut(), 0)), E::hipErrorInvalidValue);
}

#[test]
fn empty_work_succeeds_without_the_driver() {
    let mut pointer = at(1);
    assert_eq!(hip!(hipMalloc(&mut pointer, 0)), E::hipSuccess);
    assert!(pointer.is_null());
    assert_eq!(hip!(hipFree(pointer)), E::hipSuccess);
    assert_eq!(hip!(hipMemcpy(pointer, null(), 0, hipMemcpyKind::hipMemcpyDefault)), E::hipSuccess);
    assert_eq!(hip!(hipMemcpy(pointer, null(), 0, hipMemcpyKind(5))), E::hipErrorInvalidMemcpyDirection);
    assert!(calls().is_empty());
}

#[test]
fn flags_that_only_tune_amd_are_dropped() {
    start();
    hip!(hipHostMalloc(&mut null_mut(), 8, hipHostMallocMapped | hipHostMallocCoherent));
    hip!(hipEventCreateWithFlags(&mut null_mut(), hipEventDisableTiming | hipEventDisableSystemFence));
    assert_eq!(calls(), ["pin with 2 in 100", "event with 2 in 100"]);
}

#[test]
fn copies_keep_their_two_sides_apart() {
    start();
    let kind = hipMemcpyKind::hipMemcpyHostToDevice;
    hip!(hipMemcpy2DAsync(at(0x10), 64, at(0x20), 48, 40, 3, kind, null_mut()));
    assert_eq!(
        hip!(hipMemcpy2DAsync(at(0x10), 64, at(0x20), 48, 49, 3, kind, null_mut())),
        E::hipErrorInvalidPitchValue
    );
    hip!(hipMemcpyPeerAsync(at(0x10), 1, at(0x20), 0, 8, null_mut()));
    assert_eq!(calls(), ["40x3 from 0x20/48 to 0x10/64 in 100", "copy from 100 to 101 in 100"]);
}

#[test]
fn memory_types_get_hips_numbers() {
    for (pointer, expected) in [
        (0, hipMemoryType::hipMemoryTypeUnregistered),
        (10, hipMemoryType::hipMemoryTypeHost),
        (20, hipMemoryType::hipMemoryTypeDevice),
        (21, hipMemoryType::hipMemoryTypeManaged),
    ] {
        let mut all = hipPointerAttribute_t::default();
        assert_eq!(hip!(hipPointerGetAttributes(&mut all, at(pointer))), E::hipSuccess);
        assert_eq!(all.type_, expected);
    }
}

#[test]
fn a_callback_gets_its_own_data_and_hips_status() {
    unsafe extern "C" fn note(_: hipStream_t, status: hipError_t, data: *mut c_void) {
        unsafe { *data.cast() = status };
    }
    let mut seen = E::hipSuccess;
    hip!(hipStreamAddCallback(null_mut(), Some(note), (&raw mut seen).cast(), 0));
    assert_eq!(seen, E::hipErrorLaunchFailure);
}

#[test]
fn extra_ends_as_cuda_expects() {
    start();
    let launch = |extra: *mut *mut c_void| {
        hip!(hipModuleLaunchKernel(null_mut(), 7, 1, 1, 1, 1, 9, 0, null_mut(), null_mut(), extra))
    };
    launch(null_mut());
    launch([1, 3, 2, 60, 3].map(at).as_mut_ptr());
    assert_eq!(calls(), ["launch 7 9 None in 100", "launch 7 9 Some([1, 3, 2, 60, 0]) in 100"]);
    assert_eq!(launch([1, 50, 2, 60, 0].map(at).as_mut_ptr()), E::hipErrorInvalidValue);
}
