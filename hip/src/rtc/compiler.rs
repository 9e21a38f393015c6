//! hipRTC and NVRTC, behind the one table.

use hip_headers::flags;
use hip_object::{Processor, Target};
use hip_sys::compat::Version;
use hip_sys::compile::{Failure, Output, Request, on_a_large_stack};
use hip_sys::{Library, RtcTable};
use once_cell::sync::OnceCell;
use sha2::{Digest, Sha256};

use super::comgr::Comgr;
use super::installation::Installation;
use super::lock::CompileLock;
use crate::quirks::Quirks;
use crate::{Error, ErrorKind, Platform, Result};

pub struct Compiler {
    table: RtcTable,
    /// What to call it in a message.
    name: String,
    identity: String,
    #[cfg_attr(not(any(target_os = "linux", windows)), allow(dead_code))]
    installation: Installation,
    amd: Option<Amd>,
}

struct Amd {
    runtime: &'static Library,
    version: Version,
    comgr: Comgr,
    lock: OnceCell<CompileLock>,
    workarounds: OnceCell<&'static [&'static str]>,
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
        let installation = Installation::Hiprtc([runtime.path(), rtc.path(), comgr.path()].map(Into::into));
        let amd = Amd { runtime, version, comgr, lock: OnceCell::new(), workarounds: OnceCell::new() };
        Ok(Self::new(rtc.rtc_table(), name, installation, Some(amd)))
    }

    #[cfg(feature = "nvidia")]
    fn nvrtc() -> Result<Self> {
        let missing = |error| Error::from(error).about("compiling at run time needs NVRTC, from the CUDA toolkit");
        let nvrtc = hip_nvidia::Nvrtc::find().map_err(missing)?;
        Ok(Self::new(nvrtc.cubin_table(), "NVRTC".into(), Installation::Nvrtc([nvrtc.library().path().into()]), None))
    }

    #[cfg(not(feature = "nvidia"))]
    fn nvrtc() -> Result<Self> {
        Err(unsupported("compiling for NVIDIA needs the `nvidia` feature of the hip crate".into()))
    }

    fn new(table: RtcTable, name: String, installation: Installation, amd: Option<Amd>) -> Self {
        // A second attempt uses other bundled headers than the first, whose own are in the key.
        let headers = hip_headers::HIP.iter().fold(Sha256::new(), |hash, (_, text)| hash.chain_update(text));
        let identity = format!("{name} {}{:?}", installation.fingerprint(), &headers.finalize()[..]);
        Self { table, name, identity, installation, amd }
    }

    /// Text that changes when the compiler does.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// The target to name to the compiler, to get code that runs on `target`.
    pub fn accept(&self, target: Target) -> Result<Target> {
        // NVRTC refuses an unknown target by itself.
        let Some(Amd { comgr, .. }) = &self.amd else { return Ok(target) };
        stand_ins(target).find(|&candidate| comgr.accepts(candidate) == Some(true)).ok_or_else(|| {
            let (name, chips) = (&self.name, comgr.chips().join(", "));
            unsupported(format!("{name} cannot compile for {target}. It knows {chips}"))
        })
    }

    /// Compiles a request whose first option names an [accepted](Self::accept) target. The outer error is the system's.
    pub fn run(&self, mut request: Request) -> Result<Result<Output, Failure>> {
        request.check().map_err(Error::invalid)?;
        if let Some(amd) = &self.amd {
            let workarounds = amd.workarounds.get_or_try_init(|| self.find_workarounds(amd, &request.options[0]))?;
            request.options.extend(workarounds.iter().map(|flag| flag.to_string()));
            let has_lines = request.options.iter().any(|option| option == flags::SOURCE_LINES[0]);
            if has_lines && (amd.version.major, amd.version.minor) >= (6, 3) {
                request.options.extend(flags::SOURCE_TEXT.map(String::from));
            }
            // To hipRTC `&k` and `k` are one name, which it cannot be given twice.
            let names = &request.names_to_lower;
            request.name_expressions.retain(|text| !names.iter().any(|name| text.strip_prefix('&') == Some(name)));
        } else {
            #[cfg(feature = "nvidia")]
            request.options.iter_mut().for_each(|option| *option = hip_nvidia::Nvrtc::translate(option));
        }
        self.run_as_it_is(&request)
    }

    /// Nothing but a compilation tells which clang is inside hipRTC. Those of HIP 6 and older are sound.
    fn find_workarounds(&self, amd: &Amd, target: &str) -> Result<&'static [&'static str]> {
        if amd.version.major < 7 {
            return Ok(&[]);
        }
        let source =
            "#define TEXT(x) #x\n#define VALUE(x) TEXT(x)\nstatic_assert(false, \"clang=\" VALUE(__clang_major__));\n";
        let request = Request {
            name: "version.hip".into(),
            source: source.into(),
            options: vec![target.into()],
            ..Request::default()
        };
        let log = self.run_as_it_is(&request)?.err().map(|failure| failure.log).unwrap_or_default();
        let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
        let major = log.split("clang=").skip(1).find_map(number);
        let unknown = || Error::new(ErrorKind::Compilation, format!("{} cannot compile anything\n{log}", self.name));
        major.map(flags::workarounds).ok_or_else(unknown)
    }

    fn run_as_it_is(&self, request: &Request) -> Result<Result<Output, Failure>> {
        #[cfg(any(target_os = "linux", windows))]
        if hip_sys::env::var("HIP_RTC_IN_PROCESS").is_none_or(|value| value.switch() == Some(false))
            && let Some(outcome) = super::child::run(&self.installation, request)
        {
            return Ok(outcome);
        }
        let racy = self.amd.as_ref().filter(|amd| Quirks::new(Platform::Amd, amd.version).compilations_race);
        let _guard = racy.map(|amd| amd.lock.get_or_init(|| CompileLock::new(&amd.runtime.table())).lock());
        // SAFETY: the target was accepted, no text is empty, and only `unsafe` code can give options that reach LLVM.
        let outcome = on_a_large_stack(|| unsafe { request.run(&self.table) });
        outcome.map_err(|error| Error::from_cause(ErrorKind::Io, error).about("no thread for the compiler"))
    }

    /// The error for a failure to compile the file `name`, with a `note` on its cause.
    pub fn error(&self, name: &str, Failure { why, log }: Failure, note: Option<&str>) -> Error {
        let message = format!("{} could not compile {name} ({why})\n{log}\n{}", self.name, note.unwrap_or_default());
        Error::new(ErrorKind::Compilation, message.trim_end())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_chip_with_the_same_instructions_stands_in() {
        let last = |name: &str| stand_ins(name.parse().unwrap()).last().unwrap().to_string();
        assert_eq!(["gfx1152", "gfx1101", "gfx90a:xnack+"].map(last), ["gfx1150", "gfx1101", "gfx90a"]);
    }
}
