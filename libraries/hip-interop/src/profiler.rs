//! Named ranges, through roctx or NVTX.

use std::ffi::{CStr, CString, c_char, c_int};
use std::marker::PhantomData;

use hip::sys::{Companion, Library, function_table};
use hip::{Device, Error, Platform, Result};

function_table! {
    struct Functions;
    pub fn RangePushA(name: *const c_char) -> c_int;
    pub fn RangePop() -> c_int;
    pub fn MarkA(name: *const c_char);
}

/// Each vendor's current library, and then the one that it replaced.
const ROCTX: [&str; 2] = ["rocprofiler-sdk-roctx", "roctx64"];
const NVTX: [&str; 2] = ["nvtx3interop", "nvToolsExt"];

/// Names parts of a program for rocprofv3, Nsight Systems and Nsight Compute. On the simulator it does nothing.
///
/// ```
/// # let gpu = hip::Runtime::open(hip::Platform::Sim)?.device(0)?;
/// let profiler = hip_interop::Profiler::new(&gpu)?;
/// for layer in 0..4 {
///     let _range = profiler.range(&format!("layer {layer}"));
///     // The profiler files what is launched here under that name.
/// }
/// # Ok::<(), hip::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[doc(alias = "roctx", alias = "nvtx")]
pub struct Profiler(Functions);

/// A range of one thread's time, which ends when this is dropped. Ranges nest, so drop the innermost first.
#[derive(Debug)]
#[must_use = "the range ends when this is dropped"]
pub struct Range<'a> {
    profiler: &'a Profiler,
    depth: Option<u32>,
    one_thread: PhantomData<*const ()>,
}

impl Profiler {
    /// Opens the library that goes with `device`'s runtime. To run without one, use `.unwrap_or_default()`.
    ///
    /// # Errors
    /// [`NoRuntime`](hip::ErrorKind::NoRuntime) if it is not installed.
    pub fn new(device: &Device) -> Result<Self> {
        if let Some(runtime) = device.library() {
            let [current, older] = ROCTX.map(|stem| Companion { name: "roctx", stem, symbol: c"roctxRangePushA" });
            // SAFETY: the installation is trusted, as a linked library would be.
            let found = unsafe { current.of_rocm(runtime).or_else(|_| older.of_rocm(runtime)) };
            Self::load(found, "roctx", "rocprofiler-sdk-roctx or libroctx64-4")
        } else if device.platform() == Platform::Nvidia {
            let [current, older] = NVTX.map(|stem| Companion { name: "NVTX", stem, symbol: c"nvtxRangePushA" });
            let releases = &[(13, "1"), (12, "1")];
            // SAFETY: as above.
            let found = unsafe { current.of_cuda(releases).or_else(|error| older.of_cuda(releases).or(Err(error))) };
            Self::load(found, "nvtx", "the CUDA toolkit or `pip install nvidia-nvtx`")
        } else {
            Ok(Self::default())
        }
    }

    fn load(found: Result<Library, hip::sys::LoadError>, prefix: &str, packages: &str) -> Result<Self> {
        let library = found.map_err(|error| Error::from(error).about(format_args!("named ranges need {packages}")))?;
        let lookup = |name: &CStr| library.symbol(&c_string(&format!("{prefix}{}", name.to_string_lossy())));
        // SAFETY: both libraries declare these functions alike, and a `Library` is never unloaded.
        Ok(Self(unsafe { Functions::load(lookup) }))
    }

    /// Starts a range on this thread.
    #[doc(alias = "roctxRangePush", alias = "nvtxRangePush")]
    pub fn range(&self, name: &str) -> Range<'_> {
        // SAFETY: the call reads the name.
        let depth = unsafe { self.0.RangePushA(c_string(name).as_ptr()) };
        Range { profiler: self, depth: depth.ok().and_then(|depth| depth.try_into().ok()), one_thread: PhantomData }
    }

    /// Marks an instant.
    #[doc(alias = "roctxMark", alias = "nvtxMark")]
    pub fn mark(&self, name: &str) {
        // SAFETY: the call reads the name.
        let _ = unsafe { self.0.MarkA(c_string(name).as_ptr()) };
    }
}

impl Range<'_> {
    /// How many ranges it lies within, if the library counts them. NVTX does so only while a profiler is attached.
    pub fn depth(&self) -> Option<u32> {
        self.depth
    }
}

impl Drop for Range<'_> {
    fn drop(&mut self) {
        // SAFETY: the call takes nothing.
        let _ = unsafe { self.profiler.0.RangePop() };
    }
}

fn c_string(name: &str) -> CString {
    CString::new(name.replace('\0', " ")).unwrap_or_default()
}
