//! Compares the simulator's answers with those of AMD's runtime, for mistakes that the real one survives.

use super::*;

const RELAXED: hipStreamCaptureMode = hipStreamCaptureMode::hipStreamCaptureModeRelaxed;

/// What happened, in words that two runtimes can be compared by.
#[derive(Default)]
struct Answers(Vec<(&'static str, i64)>);

impl Answers {
    fn status(&mut self, what: &'static str, status: hipError_t) {
        self.0.push((what, status.0.into()));
    }
}

/// Older versions let some mistakes pass, which the simulator refuses in every version.
fn is_strict(hip: &Hip) -> bool {
    let mut version = 0;
    ok!(hip.hipRuntimeGetVersion(&mut version));
    version >= 60_200_000
}

fn memory(hip: &Hip, answers: &mut Answers) {
    let (mut out, device, stream) = (null_mut(), hip.malloc(64), hip.stream());
    answers.status("no device memory", call!(hip.hipMalloc(&mut out, 0)));
    answers.status("no pinned memory", call!(hip.hipHostMalloc(&mut out, 0, 0)));
    answers.status("no managed memory", call!(hip.hipMallocManaged(&mut out, 0, hipMemAttachGlobal)));
    answers.status("too much memory", call!(hip.hipMalloc(&mut out, 1 << 50)));
    answers.status("free null", call!(hip.hipFree(null_mut())));
    answers.status("free null on a stream", call!(hip.hipFreeAsync(null_mut(), stream)));
    let freed = hip.malloc(64);
    ok!(hip.hipFree(freed));
    answers.status("free twice", call!(hip.hipFree(freed)));

    let mut host = [0u8; 128];
    let host = host.as_mut_ptr().cast();
    let down = hipMemcpyKind::hipMemcpyDeviceToHost;
    answers.status("copy too much", call!(hip.hipMemcpy(host, device, 65, down)));
    answers.status("copy nothing", call!(hip.hipMemcpy(null_mut(), null_mut(), 0, down)));
    answers.status("copy to null", call!(hip.hipMemcpy(null_mut(), device, 1, down)));
    if is_strict(hip) {
        answers.status("copy in no direction", call!(hip.hipMemcpy(host, device, 1, hipMemcpyKind(77))));
    }
    answers.status("copy wide rows", call!(hip.hipMemcpy2DAsync(host, 4, device, 8, 8, 2, down, stream)));
    answers.status("fill too much", call!(hip.hipMemsetD32Async(device, 0, 17, stream)));
    answers.status("unregister a stranger", call!(hip.hipHostUnregister(host)));
    answers.status("map a stranger", call!(hip.hipHostGetDevicePointer(&mut out, host, 0)));

    ok!(hip.hipMallocManaged(&mut out, 64, hipMemAttachGlobal));
    for (what, pointer) in [("device", device), ("pinned", hip.pinned(64)), ("managed", out), ("pageable", host)] {
        let mut attributes = [0u32; 8];
        answers.status(what, call!(hip.hipPointerGetAttributes(attributes.as_mut_ptr().cast(), pointer)));
        answers.0.push((what, attributes[0].into()));
    }
}

fn ordering(hip: &Hip, answers: &mut Answers) {
    let (stream, fresh, untimed) = (hip.stream(), hip.event(0), hip.event(hipEventDisableTiming));
    let (mut time, mut graph, mut out) = (0.0, null_mut(), null_mut());
    answers.status("query a fresh event", call!(hip.hipEventQuery(fresh)));
    answers.status("wait for a fresh event", call!(hip.hipStreamWaitEvent(stream, fresh, 0)));
    answers.status("time a fresh event", call!(hip.hipEventElapsedTime(&mut time, fresh, fresh)));
    ok!(hip.hipEventRecord(untimed, stream));
    ok!(hip.hipStreamSynchronize(stream));
    answers.status("time an untimed event", call!(hip.hipEventElapsedTime(&mut time, untimed, untimed)));
    answers.status("destroy the null stream", call!(hip.hipStreamDestroy(null_mut())));
    answers.status("choose no device", call!(hip.hipSetDevice(-1)));
    answers.status("be one's own peer", call!(hip.hipDeviceEnablePeerAccess(hip.gpu, 0)));

    if !is_strict(hip) {
        return;
    }
    answers.status("end no capture", call!(hip.hipStreamEndCapture(stream, &mut graph)));
    answers.status("capture the null stream", call!(hip.hipStreamBeginCapture(null_mut(), RELAXED)));
    ok!(hip.hipStreamBeginCapture(stream, RELAXED));
    answers.status("capture twice", call!(hip.hipStreamBeginCapture(stream, RELAXED)));
    answers.status("allocate in a relaxed capture", call!(hip.hipMalloc(&mut out, 8)));
    answers.status("end a capture", call!(hip.hipStreamEndCapture(stream, &mut graph)));
    ok!(hip.hipStreamBeginCapture(stream, hipStreamCaptureMode::hipStreamCaptureModeGlobal));
    answers.status("allocate in a global capture", call!(hip.hipMalloc(&mut out, 8)));
    answers.status("end a spoiled capture", call!(hip.hipStreamEndCapture(stream, &mut graph)));
}

fn launches(hip: &Hip, target: &str, answers: &mut Answers) {
    let image = object(target, 4);
    let (module, stream, out) = (hip.load(&image), hip.stream(), hip.malloc(4096));
    let (sizes, bounded) = (hip.function(module, "sizes"), hip.function(module, "spin"));
    answers.status("no such kernel", call!(hip.hipModuleGetFunction(&mut null_mut(), module, c"absent".as_ptr())));
    let absent = c"absent".as_ptr();
    answers.status("no such global", call!(hip.hipModuleGetGlobal(&mut null_mut(), &mut 0, module, absent)));
    for (what, shape) in [
        ("an empty grid", [0, 1, 1, 1, 1, 1, 0]),
        ("an empty block", block(0)),
        ("a block too large", block(2048)),
        ("a grid too wide", [1 << 24, 1, 1, 256, 1, 1, 0]),
        ("too much shared memory", [1, 1, 1, 1, 1, 1, 1 << 20]),
    ] {
        answers.status(what, hip.launch(sizes, shape, stream, &[out]));
    }
    answers.status("a block above the bound", hip.launch(bounded, block(128), stream, &[out]));
    ok!(hip.hipModuleUnload(module));

    answers.status("load text", hip.try_load(&[b'x'; 4096]));
    let flags = "--no-gpu-bundle-output -mcode-object-version=4 -DUNDEFINED -Xoffload-linker -zundefs";
    answers.status("load an undefined symbol", hip.try_load(&compile(target, flags)));
}

fn answers(hip: &Hip, target: &str) -> Vec<(&'static str, i64)> {
    let mut answers = Answers::default();
    memory(hip, &mut answers);
    launches(hip, target, &mut answers);
    ordering(hip, &mut answers);
    answers.0
}

#[test]
#[ignore = "needs clang, and AMD's HIP with a GPU or under `cargo xtask on-rocm`"]
fn amds_runtime_gives_the_same_answers_on_gpu() {
    let real = Hip { table: Library::runtime().unwrap().table(), gpu: 0 };
    let (mut version, mut properties) = (0, std::mem::MaybeUninit::zeroed());
    ok!(real.hipRuntimeGetVersion(&mut version));
    ok!(real.hipGetDeviceProperties(properties.as_mut_ptr(), 0));
    // SAFETY: the call filled the struct, and ended the name with a NUL.
    let target = unsafe { CStr::from_ptr(properties.assume_init_ref().gcnArchName.as_ptr()) }.to_str().unwrap();
    let simulated = Hip::new(machine(target).hip_version(version as u32 / 10_000_000, version as u32 / 100_000 % 100));

    let pairs = answers(&real, target).into_iter().zip(answers(&simulated, target));
    let differences: Vec<_> = pairs.filter(|(real, simulated)| real != simulated).collect();
    assert_eq!(differences, [], "each pair is real, then simulated");
}

/// The comparison above runs on 5.7 only outside CI.
#[test]
#[ignore = "needs clang"]
fn hip_5_7_answers_as_the_real_one_did() {
    let answers = answers(&Hip::new(machine("gfx1031").hip_version(5, 7)), "gfx1031");
    for answer in [("managed", 4), ("a block too large", 1), ("too much shared memory", 1)] {
        assert!(answers.contains(&answer), "{answer:?} is not in {answers:?}");
    }
}
