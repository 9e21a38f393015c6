//! Compiling at run time, with the real compilers. A process holds one release of HIP, so tests start themselves again.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs, thread};

use hip::object::{CodeObject, Target};
use hip::rtc::{Cache, Compiled, Program};
use hip::sys::Library;
use hip::{Device, Error, ErrorKind, Grid, InOut, Runtime};

use crate::common::{Bench, kernels, launch_fill, machine, simulated};

const KERNEL: &str = "extern \"C\" __global__ void k(float* x) { x[threadIdx.x] = 1; }\n";

fn tools() -> PathBuf {
    env::var_os("HIP_TEST_TOOLS").expect("HIP_TEST_TOOLS is not set").into()
}

fn is_child() -> bool {
    env::var_os("HIP_TEST_CHILD").is_some()
}

/// Starts the current test in another process.
fn start_again(variables: &[(&str, &dyn AsRef<OsStr>)]) -> Child {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", "--include-ignored", thread::current().name().unwrap()]).env("HIP_TEST_CHILD", "1");
    command.envs(variables.iter().copied()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(child: Child) {
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && text.contains("1 passed"), "{}\n{text}", output.status);
}

/// Runs `body` in a process whose HIP is the one at `path`.
fn with_runtime(path: impl AsRef<Path>, body: impl FnOnce()) {
    if is_child() { body() } else { finish(start_again(&[("HIP_RUNTIME_PATH", &path.as_ref())])) }
}

fn target(name: &str) -> Target {
    name.parse().unwrap()
}

fn uncached(source: impl Into<String>) -> Program {
    Program::new(source).cache(None)
}

fn object(compiled: &Compiled) -> CodeObject {
    compiled.code().collection().unwrap().unpack(0).unwrap()
}

#[track_caller]
fn assert_fails(result: hip::Result<Compiled>, kind: ErrorKind, words: &[&str]) -> Error {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && words.iter().all(|word| error.to_string().contains(word)), "{error:?}");
    error
}

const EVERYDAY: &str = r#"
template <class T> __device__ T wave_sum(T x) {
    for (int step = warpSize / 2; step > 0; step /= 2) x += __shfl_down(x, step);
    return x;
}
extern "C" __global__ void __launch_bounds__(256) k(float* out, const __half* in, uint8_t a, int64_t b, size_t n) {
    __shared__ float4 tile[256];
    auto [x, y, z, w] = dim3_like{threadIdx.x, blockIdx.x, UINT32_MAX, uint16_t(a)};
    tile[x] = make_float4(tanhf(__half2float(in[x])), fminf(y, FLT_MAX), -INFINITY, z + w + b + n);
    __syncthreads();
    atomicAdd(out, wave_sum(tile[255 - x].x));
}
"#;

fn one_source_works_with_or_without_includes(chip: Target) {
    let source = format!("struct dim3_like {{ unsigned x, y, z, w; }};\n{EVERYDAY}");
    let includes = "#include <hip/hip_runtime.h>\n#include \"hip/hip_fp16.h\"\n#include <hip/hip_bf16.h>\n\
        #include <stdint.h>\n#include <cstdint>\n#include <cfloat>\n#include <math.h>\n#include <stdio.h>\n\
        __device__ float widen(__hip_bfloat16 x, std::uint32_t n) { return __bfloat162float(x) * n; }\n";
    for source in [source.clone(), format!("\u{feff}{includes}{source}").replace('\n', "\r\n")] {
        let compiled = uncached(source).flag("-O2").flag("-ffp-contract=off").compile(chip).unwrap();
        let object = object(&compiled);
        assert_eq!((object.target(), compiled.log()), (chip, ""));
        let sizes = Vec::from_iter(object.kernel("k").unwrap().arguments.iter().map(|argument| argument.size));
        assert_eq!(sizes, [8, 8, 1, 8, 8]);
    }
}

fn headers_options_and_names_reach_the_compiler(chip: Target) {
    let folder = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
    fs::create_dir(folder.path().join("hip")).unwrap();
    let hidden = "#error those in memory come first\n";
    for (path, text) in [("math.h", "#define DISK 100\n"), ("empty.h", hidden), ("hip/hip_runtime.h", hidden)] {
        fs::write(folder.path().join(path), text).unwrap();
    }
    let source = "#include <util/a.h>\n#include \"util/b.h\"\n#include \"empty.h\"\n#include \"math.h\"\n\
        static_assert(A + b + DISK + GIVEN == 1111 && sizeof(TEXT) == 26);\n#warning take care\n\
        namespace n { template <class T, int N> __global__ void fill(T* x) { *x = N; } __device__ int table[4]; }";
    let compiled = uncached(source)
        .name("../some folder/my kernel.hip")
        .header("util/a.h", "\u{feff}#include \"b.h\"\n#include \"../util/./b.h\"\n#define A 1")
        .header(r"util\b.h", "#pragma once\nconstexpr int b = 10;")
        .header("empty.h", "")
        .include(folder.path())
        .define("GIVEN", 1000)
        .define("TEXT", "\"a; --offload-arch=gfx999 \"")
        .name_expression("n::fill<float, 3>")
        .name_expression(" n::fill<unsigned int,4> ")
        .name_expression("&n::table")
        .compile(chip)
        .unwrap();
    assert!(compiled.log().contains("take care"), "{}", compiled.log());
    for (expression, symbol) in
        [("n::fill<float, 3>", "_ZN1n4fillIfLi3EEEvPT_"), ("n::fill<unsigned int,4>", "_ZN1n4fillIjLi4EEEvPT_")]
    {
        assert_eq!(compiled.lowered_name(expression).unwrap(), symbol);
        assert!(object(&compiled).kernel(symbol).is_some());
    }
    assert_eq!(compiled.lowered_name("&n::table").unwrap(), "_ZN1n5tableE");
    assert!(compiled.lowered_name("n::fill<int, 1>").unwrap_err().to_string().contains("n::fill<float, 3>"));
}

fn errors_carry_the_whole_log(chip: Target) {
    let many = (0..15).map(|n| format!("__device__ int v{n} = {}_{n};\n", "undeclared".repeat(30))).collect::<String>();
    let error = assert_fails(uncached(many).compile(chip), ErrorKind::Compilation, &["undeclared_0", "undeclared_14"]);
    assert!(error.to_string().len() > 9000 && !error.to_string().contains('\0'));

    assert_fails(uncached("#include <absent.h>").compile(chip), ErrorKind::Compilation, &["absent.h"]);
    assert_fails(uncached(KERNEL).flag("--nonsense").compile(chip), ErrorKind::Compilation, &["--nonsense"]);
    assert_fails(uncached(KERNEL).name_expression("absent<1>").compile(chip), ErrorKind::Compilation, &["absent"]);
    assert_fails(uncached("int a;\0").compile(chip), ErrorKind::InvalidInput, &["the source", "NUL at byte 6"]);
    assert!(object(&uncached("").compile(chip).unwrap()).kernels().is_empty());
}

fn the_cache_follows_included_files_and_survives_damage(chip: Target) {
    let folder = tempfile::tempdir().unwrap();
    let (header, cache) = (folder.path().join("name.h"), Cache::new(folder.path().join("cache")));
    let program = Program::new("#include <name.h>\n#warning kept\n__global__ void NAME() {}\n__global__ void k() {}")
        .include(folder.path())
        .name_expression("k")
        .name_expression(" k")
        .name_expression("&k")
        .cache(Some(cache.clone()));
    let compile = |name: &str| {
        fs::write(&header, format!("#define NAME {name}\n")).unwrap();
        let compiled = program.compile(chip).unwrap();
        assert!(object(&compiled).kernel(&format!("_Z3{name}v")).is_some());
        assert!(compiled.log().contains("kept"));
        assert_eq!(["k", "&k"].map(|name| compiled.lowered_name(name).unwrap()), ["_Z1kv"; 2]);
        compiled.was_cached()
    };
    assert_eq!(["one", "one", "two", "one"].map(compile), [false, true, false, true]);
    for entry in fs::read_dir(cache.folder()).unwrap() {
        fs::File::options().write(true).open(entry.unwrap().path()).unwrap().set_len(500).unwrap();
    }
    assert_eq!(["one", "one"].map(compile), [false, true]);
}

fn a_long_expression_does_not_overflow_the_stack(chip: Target) {
    let sum = Vec::from_iter((0..5000).map(|n| format!("{n}")));
    uncached(format!("__global__ void k(unsigned* x) {{ *x = *x + {}; }}", sum.join(" + "))).compile(chip).unwrap();
}

fn macros_do_not_reach_the_compilers_own_headers(chip: Target) {
    let source = "static_assert(sizeof(T) == 4 && A == 2 && TWICE(3) == 6);\n#ifdef GONE\n#error\n#endif";
    let program = uncached(source).define("T", "float").define("A", 2).define("TWICE(x)", "(2 * x)");
    program.flags(["-DGONE", "-UGONE"]).compile(chip).unwrap();
}

/// Each on a thread of its own, which also shows that the compiler may be shared.
fn suite(chip: Target) {
    thread::scope(|scope| {
        for test in [
            one_source_works_with_or_without_includes,
            headers_options_and_names_reach_the_compiler,
            errors_carry_the_whole_log,
            the_cache_follows_included_files_and_survives_damage,
            a_long_expression_does_not_overflow_the_stack,
            macros_do_not_reach_the_compilers_own_headers,
        ] {
            scope.spawn(move || test(chip));
        }
    });
}

/// `too_new` is a real chip that this release lacks.
fn hiprtc_suite(too_new: Option<&str>) {
    suite(target("gfx1030"));
    for unknown in ["gfx999", "gfx1399:xnack+"].into_iter().chain(too_new) {
        assert_fails(uncached(KERNEL).compile(target(unknown)), ErrorKind::Unsupported, &[unknown, "hipRTC", "gfx906"]);
    }
    for chip in ["gfx803", "gfx90a:sramecc+:xnack-"].map(target) {
        assert_eq!(object(&uncached(KERNEL).compile(chip).unwrap()).target(), chip);
    }
}

#[test]
#[ignore = "needs hipRTC"]
fn hiprtc_as_installed() {
    hiprtc_suite(None);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs HIP 6.3.3"]
fn a_fatal_error_in_llvm_is_an_error_here() {
    with_runtime(tools().join("rocm-6.3.3/lib"), || {
        let chip = target("gfx1030");
        let source = "__global__ void k(double* x) { *x = __builtin_sin(*x); }";
        assert_fails(uncached(source).compile(chip), ErrorKind::Compilation, &["crashed", "LLVM ERROR", "fsin"]);
        uncached(KERNEL).compile(chip).unwrap();
    });
}

#[test]
#[ignore = "needs HIP 6.3.3, Python, and `cargo build -p hip --examples`"]
fn a_fatal_error_in_llvm_is_an_error_in_a_python_module_too() {
    let built = env::current_exe().unwrap().with_file_name("../examples/libplugin.so");
    let folder = tempfile::tempdir().unwrap();
    for plugin in ["plugin.so", "my: plugin.so"].map(|name| folder.path().join(name)) {
        fs::copy(&built, &plugin).unwrap();
        let mut python = Command::new("python3");
        python.args(["-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1]).compile_twice()"]).arg(plugin);
        let output = python.env("HIP_RUNTIME_PATH", tools().join("rocm-6.3.3/lib")).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(text.starts_with("Compilation") && text.contains("fsin") && text.ends_with("compiled\n"), "{output:?}");
    }
}

#[test]
#[ignore = "needs HIP 6.3.3"]
fn the_compiler_has_a_large_stack_inside_the_process_too() {
    if is_child() {
        a_long_expression_does_not_overflow_the_stack(target("gfx1030"));
    } else {
        finish(start_again(&[("HIP_RUNTIME_PATH", &tools().join("rocm-6.3.3/lib")), ("HIP_RTC_IN_PROCESS", &"1")]));
    }
}

/// LLVM 22, which hipRTC 7.2 has, gets this wrong unless a pass is turned off.
#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
#[ignore = "needs HIP 7.2.4"]
fn addresses_that_step_back_on_opposite_conditions_are_both_right() {
    let source = "extern \"C\" __global__ void k(int* x) {
        const int* q = x + 4 + threadIdx.x;
        bool less = x[threadIdx.x] < x[threadIdx.x + 1];
        int first = *(q - !less), second = *(q - less);
        x[0] = first, x[1] = second;
    }";
    crate::choosing_on_rocm::on_rocm("debian-hip-7", "gfx1030", &[], |_| {
        assert_eq!(run_on_gfx803(uncached(source), &[1, 0, 20, 30, 40, 50])[..2], [30, 40]);
    });
}

/// Runs one thread of the kernel `k` on `values`.
fn run_on_gfx803<T: hip::Pod>(program: Program, values: &[T]) -> Vec<T> {
    let runtime = simulated(machine(&["gfx803"], 0));
    let gpu = runtime.device(0).unwrap();
    let kernel = gpu.load(program.compile_for(&gpu).unwrap().code()).unwrap().kernel::<(InOut<T>,)>("k").unwrap();
    let stream = gpu.stream().unwrap();
    let mut buffer = stream.upload(values).unwrap();
    // SAFETY: each kernel stays within the values that its test gives.
    unsafe { stream.launch(&kernel, Grid::cover(1, 1).unwrap(), (&mut buffer,)) }.unwrap();
    stream.download(&buffer).unwrap()
}

#[test]
#[ignore = "needs hipRTC"]
fn gfx803_keeps_subnormals_unless_speed_is_asked_for() {
    let source = "extern \"C\" __global__ void k(float* x) { x[0] *= x[1]; }";
    let product = |flag: &str| run_on_gfx803(uncached(source).flag(flag), &[1e30f32, 1e-39])[0];
    assert_eq!(["", "-ffast-math"].map(product), [1e30 * 1e-39, 0.0]);
}

#[test]
#[ignore = "needs HIP 6.0.2"]
fn hiprtc_6_0() {
    with_runtime(tools().join("rocm-6.0.2/lib"), || hiprtc_suite(Some("gfx1201")));
}

#[test]
#[ignore = "needs HIP 6.3.3"]
fn hiprtc_6_3() {
    with_runtime(tools().join("rocm-6.3.3/lib"), || hiprtc_suite(Some("gfx950")));
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
#[ignore = "needs HIP 5.2.3"]
fn on_hip_5_threads_compile_one_at_a_time_and_the_runtime_has_nothing_left_to_compile() {
    let log = concat!(env!("CARGO_TARGET_TMPDIR"), "/comgr.log");
    let variables =
        [("AMD_COMGR_EMIT_VERBOSE_LOGS", "1"), ("AMD_COMGR_REDIRECT_LOGS", log), ("HIP_RTC_IN_PROCESS", "1")];
    crate::choosing_on_rocm::on_rocm("5.2.3", "gfx803,gfx1030", &variables, |runtime| {
        thread::scope(|scope| {
            for device in runtime.devices() {
                scope.spawn(|| uncached(KERNEL).compile(device.target()).unwrap());
            }
        });
        fs::remove_file(log).unwrap();
        for stream in runtime.devices().iter().map(|device| device.stream().unwrap()) {
            assert_eq!(stream.download(&stream.zeros::<u32>(4).unwrap()).unwrap(), [0; 4]);
        }
        assert!(!Path::new(log).exists(), "comgr ran again");
    });
}

#[cfg(feature = "nvidia")]
fn load_nvrtc() {
    let path = tools().join("nvrtc/nvidia/cu13/lib/libnvrtc.so.13");
    // SAFETY: it is NVIDIA's library. Once it is loaded, its bare name finds it.
    unsafe { Library::open("NVRTC", c"nvrtcVersion", [path]) }.unwrap();
}

#[test]
#[cfg(feature = "nvidia")]
#[ignore = "needs NVRTC"]
fn nvrtc() {
    load_nvrtc();
    suite(target("sm_90"));
    assert_eq!(object(&uncached(KERNEL).compile(target("sm_90a")).unwrap()).target(), target("sm_90a"));
    assert_fails(uncached(KERNEL).compile(target("sm_35")), ErrorKind::Compilation, &["gpu-architecture"]);
}

#[test]
#[cfg(feature = "nvidia")]
#[ignore = "needs NVRTC"]
fn processes_share_a_cache_that_is_too_small_for_them() {
    const LIMIT: u64 = 10_000;
    if is_child() {
        load_nvrtc();
        let cache = Cache::from_env().unwrap().with_limit(LIMIT);
        for n in (0..24).map(|round| round / 2 % 6) {
            let program = Program::new(format!("extern \"C\" __global__ void k{n}() {{}}")).cache(Some(cache.clone()));
            assert!(object(&program.compile(target("sm_90")).unwrap()).kernel(&format!("k{n}")).is_some());
        }
    } else {
        let folder = tempfile::tempdir().unwrap();
        let cache = folder.path().join("cache");
        [(); 4].map(|()| start_again(&[("HIP_RTC_CACHE", &cache)])).into_iter().for_each(finish);
        let size: u64 = fs::read_dir(cache).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum();
        assert!((1..=LIMIT).contains(&size), "{size}");
    }
}

#[test]
fn what_would_end_the_process_is_refused_before_the_compiler_is_looked_for() {
    let chip = target("gfx1030");
    for option in
        ["--offload-arch=gfx999", " --gpu-architecture=gfx999", "--offload-arch gfx999", "-mcpu=gfx999", "-arch"]
    {
        assert_fails(uncached(KERNEL).flag(option).compile(chip), ErrorKind::InvalidInput, &[option.trim(), "target"]);
    }
    for option in ["-mllvm", "-Xclang", "@options.txt"] {
        assert_fails(uncached(KERNEL).flag(option).compile(chip), ErrorKind::InvalidInput, &[option, "unchecked"]);
    }
    for family in ["gfx11-generic", "gfx8", "compute_75"] {
        assert_fails(uncached(KERNEL).compile(target(family)), ErrorKind::Unsupported, &[family, "hip-build"]);
    }
    for path in ["", "../a.h", "d/../../a.h", "/a.h", r"C:\a.h"] {
        assert_fails(uncached(KERNEL).header(path, "").compile(chip), ErrorKind::InvalidInput, &["relative"]);
    }
    for name in [" ", ")", "a\nb", "a\"b"] {
        let program = uncached(KERNEL).name_expression(name);
        assert_fails(program.compile(chip), ErrorKind::InvalidInput, &["name expression"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs clang"]
fn a_runtime_without_hiprtc_fails_only_compiling() {
    if is_child() {
        assert!(Library::runtime().is_ok());
        let error = assert_fails(uncached(KERNEL).compile(target("gfx1030")), ErrorKind::NoRuntime, &["hipRTC"]);
        assert!(error.to_string().contains("libhiprtc.so.99"), "{error}");
        assert!(error.cause::<hip::sys::LoadError>().is_some());

        let Bench { stream, module, .. } = &Bench::on(simulated(machine(&["gfx1030"], 0)));
        let mut buffer = stream.zeros(4).unwrap();
        launch_fill(stream, &module.kernel(kernels::fill_u32).unwrap(), &mut buffer, 5).unwrap();
        assert_eq!(stream.download(&buffer).unwrap(), [5; 4]);
    } else {
        let folder = tempfile::tempdir().unwrap();
        let (source, library) = (folder.path().join("hip.c"), folder.path().join("libamdhip64.so"));
        fs::write(&source, "int hipRuntimeGetVersion(int* version) { *version = 990000000; return 0; }").unwrap();
        assert!(Command::new("clang").args(["-shared", "-o"]).args([&library, &source]).status().unwrap().success());
        finish(start_again(&[("HIP_RUNTIME_PATH", &library)]));
    }
}

#[test]
#[ignore = "needs hipRTC"]
fn compiled_code_runs_on_the_simulator() {
    for gpu in simulated(machine(&["gfx803", "gfx1031"], 0)).devices() {
        compiled_code_runs(gpu);
    }
}

#[test]
#[ignore = "needs a GPU and its run-time compiler"]
fn compiled_code_runs_on_gpu() {
    compiled_code_runs(&Runtime::global().unwrap().device(0).unwrap());
}

fn compiled_code_runs(gpu: &Device) {
    let source =
        "template <int N> __global__ void scale(int* x) { x[threadIdx.x] = __shfl_xor(x[threadIdx.x], 1) * N; }";
    let compiled = uncached(source).name_expression("scale<3>").compile_for(gpu).unwrap();
    let module = gpu.load(compiled.code()).unwrap();
    let triple = module.kernel::<(InOut<i32>,)>(compiled.lowered_name("scale<3>").unwrap()).unwrap();
    let stream = gpu.stream().unwrap();
    let mut x = stream.upload(&Vec::from_iter(0..64)).unwrap();
    // SAFETY: each of the 64 threads touches its own element.
    unsafe { stream.launch(&triple, Grid::cover(64, 64).unwrap(), (&mut x,)) }.unwrap();
    assert_eq!(stream.download(&x).unwrap(), Vec::from_iter((0..64).map(|i| (i ^ 1) * 3)));
}
