//! NVRTC as hipRTC. The two agree on signatures, and on status numbers up to `HIPRTC_ERROR_INTERNAL_ERROR`.

use std::env;
use std::ffi::{CStr, CString, c_char, c_int};
use std::path::{Path, PathBuf};

use hip_sys::{Library, LoadError, RtcTable, hiprtcProgram, hiprtcResult};
use once_cell::sync::OnceCell;

use crate::cuda;

/// NVRTC's releases, newest first, with the file of each.
const RELEASES: [(c_int, &str); 3] = if cfg!(windows) {
    [(13, "nvrtc64_130_0.dll"), (12, "nvrtc64_120_0.dll"), (11, "nvrtc64_112_0.dll")]
} else {
    [(13, "libnvrtc.so.13"), (12, "libnvrtc.so.12"), (11, "libnvrtc.so.11.2")]
};

pub struct Nvrtc {
    pub library: Library,
    /// NVRTC's functions under hipRTC's names, before any translation.
    functions: RtcTable,
}

static NVRTC: OnceCell<Nvrtc> = OnceCell::new();

pub fn load() -> Result<&'static Nvrtc, LoadError> {
    NVRTC.get_or_try_init(|| {
        let paths = candidates(|name| env::var_os(name).map(PathBuf::from), driver_major());
        // SAFETY: the installation that the machine is set up with is trusted, as a linked library would be.
        let library = unsafe { Library::open("NVRTC", c"nvrtcCompileProgram", paths)? };
        // SAFETY: each of NVRTC's functions has the signature of the one that it stands for.
        let functions = unsafe { RtcTable::load(|name| library.symbol(&nvrtc_name(name))) };
        let nvrtc = Nvrtc { library, functions };
        nvrtc.load_builtins();
        Ok(nvrtc)
    })
}

fn nvrtc_name(hiprtc: &CStr) -> CString {
    CString::new(hiprtc.to_string_lossy().replace("hiprtc", "nvrtc").replace("GetCode", "GetCUBIN")).unwrap_or_default()
}

fn driver_major() -> Option<c_int> {
    let mut version = 0;
    // SAFETY: the pointer is to a local.
    (unsafe { cuda::DRIVER.get()?.cuDriverGetVersion?(&mut version) } == cuda::CUDA_SUCCESS).then_some(version / 1000)
}

fn candidates(variable: impl Fn(&str) -> Option<PathBuf>, driver_major: Option<c_int>) -> Vec<PathBuf> {
    let variable = |name| variable(name).filter(|value| !value.as_os_str().is_empty());
    let folders = match variable("HIP_NVRTC_PATH") {
        Some(folder) if folder.is_dir() => vec![folder],
        Some(file) => return vec![file],
        None => {
            let inside = if cfg!(windows) { ["bin", r"bin\x64"] } else { ["lib64", "lib"] };
            let named = ["CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(variable);
            let usual = variable("CONDA_PREFIX").into_iter().chain(cfg!(unix).then(|| "/usr/local/cuda".into()));
            let libraries = |root: PathBuf| inside.map(|folder| root.join(folder));
            // The empty folder leaves a bare name, for the system's loader.
            named.flat_map(libraries).chain([PathBuf::new()]).chain(usual.flat_map(libraries)).collect()
        }
    };
    // A driver cannot load what a later major release compiles, so such a release is the last resort.
    let mut releases = RELEASES;
    releases.sort_by_key(|(major, _)| driver_major.is_some_and(|driver| *major > driver));
    releases.iter().flat_map(|(_, name)| folders.iter().map(move |folder| folder.join(name))).collect()
}

impl Nvrtc {
    /// NVRTC asks the system's loader for its built-in headers by a bare name, which misses those beside it.
    fn load_builtins(&self) {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: the pointers are to locals.
        let _ = unsafe { self.functions.hiprtcVersion(&mut major, &mut minor) };
        let name = match cfg!(windows) {
            true => format!("nvrtc-builtins64_{major}{minor}.dll"),
            false => format!("libnvrtc-builtins.so.{major}.{minor}"),
        };
        let path = self.library.path().parent().unwrap_or(Path::new("")).join(name);
        // SAFETY: it is part of the same installation. If it is elsewhere, NVRTC finds it or says so in its log.
        let _ = unsafe { Library::open("NVRTC's built-in headers", c"getBuiltinHeader", [path]) };
    }

    pub fn table(&self) -> RtcTable {
        let mut table = self.functions.clone();
        table.hiprtcCompileProgram = Some(hiprtcCompileProgram);
        table
    }
}

unsafe extern "C" fn hiprtcCompileProgram(
    program: hiprtcProgram,
    count: c_int,
    options: *const *const c_char,
) -> hiprtcResult {
    let (Some(nvrtc), Ok(length)) = (NVRTC.get(), usize::try_from(count)) else {
        return hiprtcResult::HIPRTC_ERROR_INVALID_INPUT;
    };
    // SAFETY: the caller gives `count` C strings.
    let options: Vec<_> = (0..length).map(|at| translate(unsafe { CStr::from_ptr(*options.add(at)) })).collect();
    let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    // SAFETY: the caller gives a live program, and the options outlive the call.
    match unsafe { nvrtc.functions.hiprtcCompileProgram(program, count, pointers.as_ptr()) } {
        Ok(code) if code.0 <= hiprtcResult::HIPRTC_ERROR_INTERNAL_ERROR.0 => code,
        _ => hiprtcResult::HIPRTC_ERROR_INTERNAL_ERROR,
    }
}

/// NVRTC's spelling of one of clang's options.
fn translate(option: &CStr) -> CString {
    match option.to_bytes() {
        b"-ffast-math" => c"--use_fast_math".into(),
        b"-ffp-contract=off" => c"--fmad=false".into(),
        b"-g" => c"--generate-line-info".into(),
        b"-O1" | b"-O2" | b"-O3" => c"--dopt=on".into(),
        bytes => match bytes.strip_prefix(b"--offload-arch=") {
            Some(target) => CString::new([b"--gpu-architecture=", target].concat()).unwrap_or_default(),
            None => option.into(),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(settings: &[(&str, &str)], driver_major: Option<c_int>) -> Vec<PathBuf> {
        candidates(|name| settings.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into()), driver_major)
    }

    #[test]
    fn an_explicit_path_is_the_only_candidate() {
        assert_eq!(
            with(&[("HIP_NVRTC_PATH", "no such/nvrtc"), ("CUDA_PATH", "cuda")], None),
            [Path::new("no such/nvrtc")]
        );
        assert_eq!(with(&[("HIP_NVRTC_PATH", "src")], None), RELEASES.map(|(_, name)| Path::new("src").join(name)));
        assert_eq!(with(&[("HIP_NVRTC_PATH", "")], None), with(&[], None));
    }

    #[test]
    fn a_release_newer_than_the_driver_comes_last() {
        let paths = with(&[("CUDA_PATH", "cuda")], Some(12));
        assert!(paths[0].starts_with("cuda") && paths[0].ends_with(RELEASES[1].1), "{paths:?}");
        assert!(paths.last().unwrap().ends_with(RELEASES[0].1), "{paths:?}");
    }

    #[test]
    fn options_are_translated_or_passed_on() {
        assert_eq!(*translate(c"--offload-arch=sm_90a"), *c"--gpu-architecture=sm_90a");
        assert_eq!(*translate(c"-DX=--offload-arch=1"), *c"-DX=--offload-arch=1");
    }
}
