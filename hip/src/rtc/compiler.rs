//! hipRTC and NVRTC, behind the one table.

use std::ffi::{CStr, CString, c_char, c_int};
use std::iter;
use std::path::Path;
use std::ptr::{null, null_mut};

use hip_object::{Processor, Target};
use hip_sys::compat::Version;
use hip_sys::{Library, RtcTable, hiprtcProgram, hiprtcResult};
use once_cell::sync::OnceCell;

use super::comgr::Comgr;
use super::job::{Job, Output};
use super::turns::Turns;
use crate::{Error, ErrorKind, Result};

pub struct Compiler {
    table: RtcTable,
    /// What to call it in a message.
    name: String,
    identity: String,
    comgr: Option<Comgr>,
    turns: Option<Turns>,
}

impl Compiler {
    /// The compiler for the vendor of `target`. A process can hold only one release of HIP, so this is the one of
    /// whichever runtime is open, and simulated GPUs borrow the one that is installed.
    pub fn of(target: Target) -> Result<&'static Self> {
        static AMD: OnceCell<Compiler> = OnceCell::new();
        static NVIDIA: OnceCell<Compiler> = OnceCell::new();
        if target.is_generic() || target == Target::GFX8 || target.is_ptx() {
            return Err(unsupported(format!(
                "code is compiled at run time for one chip, such as gfx1100 or sm_90, and {target} stands for \
                 several. Use the device's own target, or build for {target} ahead of time with hip-build"
            )));
        }
        if target.is_nvidia() { NVIDIA.get_or_try_init(Self::nvrtc) } else { AMD.get_or_try_init(Self::hiprtc) }
    }

    fn hiprtc() -> Result<Self> {
        let missing = |error| Error::from(error).about("compiling at run time needs hipRTC, from ROCm or the HIP SDK");
        let runtime = Library::runtime().map_err(missing)?;
        let rtc = runtime.rtc().map_err(missing)?;
        let mut version = 0;
        // SAFETY: the call writes one integer.
        unsafe { runtime.table().hipRuntimeGetVersion(&mut version)? };
        let version = Version::from_raw(version);
        let comgr = Comgr::of(&rtc, runtime, version).map_err(missing)?;
        let name = format!("hipRTC {}.{}", version.major, version.minor);
        let identity = format!("{version} {} {}", fingerprint(rtc.path()), fingerprint(comgr.path()));
        let turns = (version.major < 6).then(|| Turns::after_the_runtimes_own(&runtime.table()));
        Ok(Self { table: rtc.rtc_table(), name, identity, comgr: Some(comgr), turns })
    }

    #[cfg(feature = "nvidia")]
    fn nvrtc() -> Result<Self> {
        let missing = |error| Error::from(error).about("compiling at run time needs NVRTC, from the CUDA toolkit");
        let table = hip_nvidia::rtc_table().map_err(missing)?;
        let identity = fingerprint(hip_nvidia::rtc_library().map_err(missing)?.path());
        Ok(Self { table, name: "NVRTC".into(), identity, comgr: None, turns: None })
    }

    #[cfg(not(feature = "nvidia"))]
    fn nvrtc() -> Result<Self> {
        Err(unsupported("compiling for NVIDIA needs the `nvidia` feature of the hip crate".into()))
    }

    /// Text that changes when the compiler does.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// The target to name to the compiler, to get code that runs on `target`.
    pub fn accept(&self, target: Target) -> Result<Target> {
        // NVRTC refuses an unknown target by itself.
        let Some(comgr) = &self.comgr else { return Ok(target) };
        stand_ins(target).find(|&candidate| comgr.accepts(candidate) == Some(true)).ok_or_else(|| {
            let (name, chips) = (&self.name, comgr.chips().unwrap_or_default().join(", "));
            unsupported(format!("{name} cannot compile for {target}. It knows {chips}"))
        })
    }

    /// Compiles a job whose first option names an [accepted](Self::accept) target.
    pub fn run(&self, job: &Job) -> Result<Output> {
        let source = Strings::new("the source or its name", [&job.source, &job.name])?;
        let texts = Strings::new("a header", job.headers().into_values())?;
        let paths = Strings::new("a header's path", job.headers().into_keys())?;
        let options = Strings::new("an option", &job.options)?;
        let names = &job.name_expressions;
        let expressions = Strings::new("a name expression", names)?;
        // To hipRTC `&k` and `k` are one name, which it cannot be given twice.
        let is_repeat =
            |text: &str| self.comgr.is_some() && names.iter().any(|name| text.strip_prefix('&') == Some(name));

        let _turn = self.turns.as_ref().map(Turns::take);
        let table = &self.table;
        let mut handle = null_mut();
        // SAFETY: all are C strings, none of them empty, and there are as many paths as headers.
        self.check("hiprtcCreateProgram", unsafe {
            let (text, name) = (source.pointers[0], source.pointers[1]);
            table.hiprtcCreateProgram(&mut handle, text, name, texts.count, texts.as_ptr(), paths.as_ptr())?
        })?;
        let program = Handle { table, handle };

        // SAFETY: the program is live, the strings outlive it, and each buffer has the size that was reported.
        unsafe {
            for (_, &expression) in iter::zip(names, &expressions.pointers).filter(|(text, _)| !is_repeat(text)) {
                self.check("hiprtcAddNameExpression", table.hiprtcAddNameExpression(program.handle, expression)?)?;
            }
            let status = table.hiprtcCompileProgram(handle, options.count, options.as_ptr())?;

            let mut size = 0;
            self.check("hiprtcGetProgramLogSize", table.hiprtcGetProgramLogSize(handle, &mut size)?)?;
            // hipRTC does not count the NUL, and NVRTC does.
            let mut log = vec![0u8; size + 1];
            self.check("hiprtcGetProgramLog", table.hiprtcGetProgramLog(handle, log.as_mut_ptr().cast())?)?;
            let log = String::from_utf8_lossy(&log).replace('\0', "").trim_end().to_owned();
            let failed = |why: &str| {
                let message = format!("{} could not compile {} ({why})\n{log}", self.name, job.name);
                Error::new(ErrorKind::Compilation, message.trim_end())
            };
            if status != hiprtcResult::HIPRTC_SUCCESS {
                return Err(failed(&self.describe(status)));
            }

            size = 0;
            table.hiprtcGetCodeSize(handle, &mut size)?;
            if size == 0 {
                return Err(failed("its options leave no loadable code"));
            }
            let mut code = vec![0u8; size];
            self.check("hiprtcGetCode", table.hiprtcGetCode(handle, code.as_mut_ptr().cast())?)?;

            let mut lowered_names = Vec::new();
            for (text, &expression) in iter::zip(names, &expressions.pointers) {
                let mut name = null();
                let status = table.hiprtcGetLoweredName(handle, expression, &mut name)?;
                if status != hiprtcResult::HIPRTC_SUCCESS || name.is_null() {
                    return Err(failed(&format!("the name expression `{text}` has no symbol")));
                }
                lowered_names.push(CStr::from_ptr(name).to_string_lossy().into_owned());
            }
            Ok(Output { code, log, lowered_names })
        }
    }

    fn check(&self, call: &str, status: hiprtcResult) -> Result<()> {
        match status {
            hiprtcResult::HIPRTC_SUCCESS => Ok(()),
            _ => Err(Error::new(ErrorKind::Compilation, format!("{call} failed: {}", self.describe(status)))),
        }
    }

    fn describe(&self, status: hiprtcResult) -> String {
        // SAFETY: the call gives null or a static string.
        match unsafe { self.table.hiprtcGetErrorString(status) } {
            // SAFETY: likewise.
            Ok(text) if !text.is_null() => unsafe { CStr::from_ptr(text) }.to_string_lossy().into(),
            _ => format!("error {}", status.0),
        }
    }
}

/// The targets whose code runs on `target`, best first.
fn stand_ins(target: Target) -> impl Iterator<Item = Target> {
    let siblings = target.processor().into_iter().flat_map(Processor::siblings).map(Processor::target);
    [target, target.without_features()].into_iter().chain(siblings)
}

fn unsupported(why: String) -> Error {
    Error::new(ErrorKind::Unsupported, why)
}

/// Version numbers do not tell two builds apart: hipRTC's has been 9.0 for years.
fn fingerprint(library: &Path) -> String {
    let facts = library.metadata().ok().map(|file| (file.len(), file.modified().ok()));
    format!("{:?} {facts:?}", library.canonicalize().as_deref().unwrap_or(library))
}

struct Handle<'a> {
    table: &'a RtcTable,
    handle: hiprtcProgram,
}

impl Drop for Handle<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is ours, and is not used again.
        let _ = unsafe { self.table.hiprtcDestroyProgram(&mut self.handle) };
    }
}

/// An array of C strings.
struct Strings {
    _owned: Vec<CString>,
    pointers: Vec<*const c_char>,
    count: c_int,
}

impl Strings {
    fn new<'a>(what: &str, texts: impl IntoIterator<Item = &'a String>) -> Result<Self> {
        let owned: Result<Vec<_>, _> = texts.into_iter().map(|text| CString::new(text.as_str())).collect();
        let owned =
            owned.map_err(|error| Error::invalid(format!("{what} has a NUL at byte {}", error.nul_position())))?;
        let count = owned.len().try_into().map_err(|_| Error::invalid(format!("{what} is given too many times")))?;
        Ok(Self { pointers: owned.iter().map(|text| text.as_ptr()).collect(), _owned: owned, count })
    }

    fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_chip_with_the_same_instructions_stands_in() {
        let last = |name: &str| stand_ins(name.parse().unwrap()).last().unwrap().to_string();
        assert_eq!(["gfx1152", "gfx1101", "gfx90a:xnack+"].map(last), ["gfx1150", "gfx1101", "gfx90a"]);
    }
}
