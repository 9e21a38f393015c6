//! The simulator as a HIP runtime.

/// Calls a function of the table and returns its status.
macro_rules! call {
    ($hip:ident.$name:ident($($argument:expr),*)) => {{
        let function = $hip.table.$name.expect(stringify!($name));
        // SAFETY: the tests pass live host memory, and make only those mistakes that the runtime under test survives.
        unsafe { function($($argument),*) }
    }};
}

/// Calls a function that must succeed.
macro_rules! ok {
    ($hip:ident.$($call:tt)*) => {
        assert_eq!(call!($hip.$($call)*), hip_sys::hipError_t::hipSuccess, "{}", $hip.detail())
    };
}

mod codes;
mod devices;
mod graphs;
mod kernels;
mod loading;
mod memory;
mod streams;

use std::ffi::{CStr, CString, c_void};
use std::io::Write;
use std::process::{Command, Stdio};
use std::ptr::null_mut;

use hip_sim::{Gpu, Machine, Snapshot};
use hip_sys::*;

type Pointer = *mut c_void;

/// A runtime, and short ways to make the usual calls.
struct Hip {
    table: Table,
    /// The ordinal of the first GPU, which starts as the current one.
    gpu: i32,
}

fn machine(gpus: &str) -> Machine {
    Machine::new(gpus.split(',').map(|id| id.parse().unwrap()))
}

impl Hip {
    fn new(machine: Machine) -> Self {
        let started = machine.start().unwrap();
        let hip = Self { table: started.table(), gpu: started.ordinals().start };
        ok!(hip.hipSetDevice(hip.gpu));
        hip
    }

    fn seeded(seed: u64) -> Self {
        Self::new(Machine::new([Gpu::default().seed(seed)]))
    }

    fn detail(&self) -> String {
        let Some(detail) = self.table.extensions.hipRsGetErrorDetail else { return String::new() };
        // SAFETY: the text is null, or valid until this thread's next call.
        unsafe { detail().as_ref().map(|text| CStr::from_ptr(text).to_string_lossy().into_owned()).unwrap_or_default() }
    }

    fn look(&self) -> Snapshot {
        hip_sim::inspect(self.gpu).unwrap()
    }

    #[track_caller]
    fn assert_clean(&self) {
        assert_eq!(self.look().problems(), [""; 0]);
    }

    fn malloc(&self, len: usize) -> Pointer {
        let mut pointer = null_mut();
        ok!(self.hipMalloc(&mut pointer, len));
        pointer
    }

    fn pinned(&self, len: usize) -> Pointer {
        let mut pointer = null_mut();
        ok!(self.hipHostMalloc(&mut pointer, len, 0));
        pointer
    }

    fn stream(&self) -> hipStream_t {
        let mut stream = null_mut();
        ok!(self.hipStreamCreateWithFlags(&mut stream, hipStreamNonBlocking));
        stream
    }

    fn event(&self, flags: u32) -> hipEvent_t {
        let mut event = null_mut();
        ok!(self.hipEventCreateWithFlags(&mut event, flags));
        event
    }

    fn record(&self, stream: hipStream_t) -> hipEvent_t {
        let event = self.event(0);
        ok!(self.hipEventRecord(event, stream));
        event
    }

    fn fill(&self, to: Pointer, value: u8, len: usize, stream: hipStream_t) {
        ok!(self.hipMemsetD8Async(to, value, len, stream));
    }

    fn copy(&self, to: Pointer, from: Pointer, len: usize, stream: hipStream_t) -> hipError_t {
        call!(self.hipMemcpyAsync(to, from, len, hipMemcpyKind::hipMemcpyDefault, stream))
    }

    /// After all work on the current GPU.
    fn read<T: Copy + Default>(&self, from: Pointer, count: usize) -> Vec<T> {
        let mut values = vec![T::default(); count];
        ok!(self.hipDeviceSynchronize());
        ok!(self.hipMemcpy(values.as_mut_ptr().cast(), from, count * size_of::<T>(), hipMemcpyKind::hipMemcpyDefault));
        values
    }

    fn try_load(&self, image: &[u8]) -> hipError_t {
        let mut module = null_mut();
        let status = call!(self.hipModuleLoadData(&mut module, image.as_ptr().cast()));
        if status == hipError_t::hipSuccess {
            ok!(self.hipModuleUnload(module));
        }
        status
    }

    fn load(&self, image: &[u8]) -> hipModule_t {
        let mut module = null_mut();
        ok!(self.hipModuleLoadData(&mut module, image.as_ptr().cast()));
        module
    }

    fn function(&self, module: hipModule_t, name: &str) -> hipFunction_t {
        let (mut function, name) = (null_mut(), CString::new(name).unwrap());
        ok!(self.hipModuleGetFunction(&mut function, module, name.as_ptr()));
        function
    }

    /// Every argument is a pointer, or an integer in the low bytes of one.
    fn launch(&self, f: hipFunction_t, shape: [u32; 7], stream: hipStream_t, arguments: &[Pointer]) -> hipError_t {
        let [gx, gy, gz, bx, by, bz, shared] = shape;
        let mut list: Vec<Pointer> = arguments.iter().map(|value| std::ptr::from_ref(value) as Pointer).collect();
        call!(self.hipModuleLaunchKernel(f, gx, gy, gz, bx, by, bz, shared, stream, list.as_mut_ptr(), null_mut()))
    }
}

/// One block of this many threads.
fn block(threads: u32) -> [u32; 7] {
    [1, 1, 1, threads, 1, 1, 0]
}

/// The flags are split at spaces.
fn clang(source: &str, flags: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("kernels");
    let mut command = Command::new("clang");
    command.args(flags.split_whitespace()).args(["-nogpulib", "-O2", "-", "-o"]).arg(&output);
    // Under a mock driver, these are set for us and not for clang.
    command.env_remove("LD_PRELOAD").env_remove("LD_LIBRARY_PATH");
    let mut clang = command.stdin(Stdio::piped()).spawn().expect("clang is on the PATH");
    clang.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    assert!(clang.wait().unwrap().success());
    std::fs::read(output).unwrap()
}

fn compile(target: &str, flags: &str) -> Vec<u8> {
    let flags = format!("-x hip --offload-device-only -nogpuinc --offload-arch={target} {flags}");
    clang(include_str!("kernels.hip"), &flags)
}

fn object(target: &str, version: u8) -> Vec<u8> {
    compile(target, &format!("--no-gpu-bundle-output -mcode-object-version={version}"))
}

#[track_caller]
fn assert_one(reports: &[String], words: &str) {
    assert!(matches!(reports, [only] if only.contains(words)), "expected `{words}` in {reports:#?}");
}
