use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use hip_sys::*;

static TABLE: LazyLock<Table> = LazyLock::new(|| hip_nvidia::table().unwrap());

/// Makes a call, and gives its status.
macro_rules! status {
    ($($path:ident).+($($argument:expr),*)) => { unsafe { TABLE.$($path).+($($argument),*) }.unwrap() };
}

/// Makes a call that must succeed.
macro_rules! hip {
    ($($call:tt)*) => { assert_eq!(status!($($call)*), hipError_t::hipSuccess, "{}", detail()) };
}

/// Makes a call whose first argument is the place for its result, and gives that.
macro_rules! get {
    ($name:ident($($argument:expr),*)) => {{
        let mut result = Default::default();
        hip!($name(&mut result $(, $argument)*));
        result
    }};
}

fn detail() -> String {
    let text = status!(extensions.hipRsGetErrorDetail());
    if text.is_null() { String::new() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into() }
}

const ANY: hipMemcpyKind = hipMemcpyKind::hipMemcpyDefault;

/// `add(p, n)` adds `n` to `p[threadIdx.x]`.
const PTX: &CStr = c"
.version 7.0
.target sm_60
.address_size 64
.visible .global .u32 answer = 42;
.visible .entry add(.param .u64 p, .param .u32 n) {
    .reg .u64 a; .reg .u32 i, v;
    ld.param.u64 a, [p]; ld.param.u32 v, [n]; mov.u32 i, %tid.x;
    mad.wide.u32 a, i, 4, a;
    red.add.u32 [a], v;
}";

fn read<const N: usize>(from: *const c_void, stream: hipStream_t) -> [u32; N] {
    let mut words = [0; N];
    hip!(hipMemcpyAsync(words.as_mut_ptr().cast(), from, 4 * N, ANY, stream));
    hip!(hipStreamSynchronize(stream));
    words
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn properties_are_a_real_devices_on_gpu() {
    let all: hipDeviceProp_tR0600 = get!(hipGetDevicePropertiesR0600(0));
    assert!(unsafe { CStr::from_ptr(all.gcnArchName.as_ptr()) }.to_bytes().starts_with(b"sm_"));
    assert_eq!((all.warpSize, all.maxThreadsPerBlock, all.sharedMemPerBlock), (32, 1024, 48 << 10));
    assert_eq!(all.maxGridSize, [i32::MAX, 65535, 65535]);
    let (mut free, mut total) = (0, 0);
    hip!(hipMemGetInfo(&mut free, &mut total));
    assert!(0 < free && free < total && total == all.totalGlobalMem);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn every_way_to_launch_runs_the_kernel_on_gpu() {
    let module = get!(hipModuleLoadData(PTX.as_ptr().cast()));
    let add = get!(hipModuleGetFunction(module, c"add".as_ptr()));
    let stream = get!(hipStreamCreateWithPriority(hipStreamNonBlocking, -1));
    let mut x: *mut c_void = get!(hipMalloc(8));
    hip!(hipMemsetD32Async(x, 100, 2, stream));

    let mut n = 1u32;
    let mut parameters = [(&raw mut x).cast(), (&raw mut n).cast()];
    let parameters = parameters.as_mut_ptr();
    hip!(extensions.hipRsFuncSetMaxDynamicSharedMemory(add, 64 << 10));
    hip!(hipModuleLaunchKernel(add, 1, 1, 1, 2, 1, 1, 64 << 10, stream, parameters, null_mut()));
    hip!(hipModuleLaunchCooperativeKernel(add, 2, 1, 1, 1, 1, 1, 0, stream, parameters));

    let (packed, size) = ([x.addr(), 10], 12usize);
    let mut extra = [1, packed.as_ptr() as usize, 2, &raw const size as usize, 3];
    hip!(hipModuleLaunchKernel(add, 1, 1, 1, 2, 1, 1, 0, stream, null_mut(), extra.as_mut_ptr().cast()));

    let mut graph = null_mut();
    hip!(hipStreamBeginCapture(stream, hipStreamCaptureMode::hipStreamCaptureModeRelaxed));
    hip!(hipModuleLaunchKernel(add, 1, 1, 1, 2, 1, 1, 0, stream, parameters, null_mut()));
    hip!(hipStreamEndCapture(stream, &mut graph));
    let replay = get!(hipGraphInstantiate(graph, null_mut(), null_mut(), 0));
    hip!(hipGraphLaunch(replay, stream));
    hip!(hipGraphLaunch(replay, stream));
    assert_eq!(read(x, stream), [115, 113]);

    let (mut global, mut bytes, mut grid, mut block) = (null_mut(), 0, 0, 0);
    hip!(hipModuleGetGlobal(&mut global, &mut bytes, module, c"answer".as_ptr()));
    assert_eq!((read(global, stream), bytes), ([42], 4));
    hip!(hipModuleOccupancyMaxPotentialBlockSize(&mut grid, &mut block, add, 0, 256));
    assert_eq!(block, 256);
    assert_eq!(status!(hipModuleGetFunction(&mut null_mut(), module, c"no".as_ptr())), hipError_t::hipErrorNotFound);
    assert!(detail().starts_with("CUDA_ERROR_NOT_FOUND: "), "{}", detail());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn bad_ptx_is_refused_with_the_assemblers_log_on_gpu() {
    let ptx = c".version 7.0\n.target sm_60\n.entry k() { nonsense; }";
    assert_eq!(status!(hipModuleLoadData(&mut null_mut(), ptx.as_ptr().cast())), hipError_t::hipErrorInvalidKernelFile);
    assert!(detail().contains("nonsense"), "{}", detail());
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn pitched_copies_work_among_all_kinds_of_memory_on_gpu() {
    let stream = get!(hipStreamCreateWithFlags(hipStreamNonBlocking));
    let mut ordinary = [[0u8; 64]; 2];
    let allocate = |ordinary: &mut [u8; 64]| -> [(*mut c_void, _); 5] {
        [
            (ordinary.as_mut_ptr().cast(), hipMemoryType::hipMemoryTypeUnregistered),
            (get!(hipHostMalloc(64, hipHostMallocCoherent)), hipMemoryType::hipMemoryTypeHost),
            (get!(hipMalloc(64)), hipMemoryType::hipMemoryTypeDevice),
            (get!(hipMallocAsync(64, stream)), hipMemoryType::hipMemoryTypeDevice),
            (get!(hipMallocManaged(64, hipMemAttachGlobal)), hipMemoryType::hipMemoryTypeManaged),
        ]
    };
    let [sources, targets] = ordinary.each_mut().map(allocate);
    for (from, memory_type) in sources {
        let attributes: hipPointerAttribute_t = get!(hipPointerGetAttributes(from));
        assert_eq!(attributes.type_, memory_type);
        for (to, _) in targets {
            hip!(hipMemcpyAsync(from, [1u32, 2, 3, 4, 5, 6].as_ptr().cast(), 24, ANY, stream));
            hip!(hipMemcpyAsync(to, [0u32; 7].as_ptr().cast(), 28, ANY, stream));
            hip!(hipMemcpy2DAsync(to, 20, from, 12, 8, 2, ANY, stream));
            assert_eq!(read(to, stream), [1, 2, 0, 0, 0, 4, 5]);
        }
    }
    let managed = sources[4].0;
    hip!(hipMemAdvise(managed, 64, hipMemoryAdvise::hipMemAdviseSetReadMostly, 0));
    hip!(hipMemPrefetchAsync(managed, 64, -1, stream));
    hip!(hipMemsetD8Async(managed, 0, 0, stream));
    hip!(hipMemsetD16Async(null_mut(), 0, 0, stream));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_pool_counts_what_it_lends_on_gpu() {
    let stream = get!(hipStreamCreateWithFlags(hipStreamNonBlocking));
    let mut properties =
        hipMemPoolProps { allocType: hipMemAllocationType::hipMemAllocationTypePinned, ..Default::default() };
    properties.location.type_ = hipMemLocationType::hipMemLocationTypeDevice;
    let pool = get!(hipMemPoolCreate(&properties));
    let block = get!(hipMallocFromPoolAsync(4096, pool, stream));
    let mut used = 0u64;
    hip!(hipMemPoolGetAttribute(pool, hipMemPoolAttr::hipMemPoolAttrUsedMemCurrent, (&raw mut used).cast()));
    assert_eq!(used, 4096);
    hip!(hipFreeAsync(block, stream));
    hip!(hipStreamSynchronize(stream));
    hip!(hipMemPoolTrimTo(pool, 0));
    hip!(hipMemPoolDestroy(pool));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_callback_runs_before_a_later_event_on_gpu() {
    static RAN: AtomicBool = AtomicBool::new(false);
    extern "C" fn note(_: hipStream_t, status: hipError_t, _: *mut c_void) {
        RAN.store(status == hipError_t::hipSuccess, Ordering::SeqCst);
    }
    let stream = get!(hipStreamCreateWithFlags(hipStreamNonBlocking));
    let event = get!(hipEventCreateWithFlags(hipEventDisableSystemFence));
    hip!(hipStreamAddCallback(stream, Some(note), null_mut(), 0));
    hip!(hipEventRecord(event, stream));
    hip!(hipEventSynchronize(event));
    assert!(RAN.load(Ordering::SeqCst));
}
