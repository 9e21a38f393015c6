//! NVRTC as hipRTC. The two agree on signatures, and on status numbers up to `HIPRTC_ERROR_INTERNAL_ERROR`.

use std::ffi::{CStr, CString, c_char, c_int};
use std::path::Path;

use hip_sys::{Companion, Library, LoadError, MissingSymbol, RtcTable, function_table, hiprtcProgram, hiprtcResult};
use once_cell::sync::OnceCell;

const LIBRARY: Companion = Companion { name: "NVRTC", stem: "nvrtc", symbol: c"nvrtcCompileProgram" };

/// CUDA's releases, newest first, with the version in the name of each one's file.
const RELEASES: [(u32, &str); 3] =
    if cfg!(windows) { [(13, "130_0"), (12, "120_0"), (11, "112_0")] } else { [(13, "13"), (12, "12"), (11, "11.2")] };

function_table! {
    /// What hipRTC has no call for.
    struct Architectures;
    pub fn nvrtcGetNumSupportedArchs(count: *mut c_int) -> c_int;
    pub fn nvrtcGetSupportedArchs(capabilities: *mut c_int) -> c_int;
}

/// NVIDIA's run-time compiler. It needs no driver and no GPU.
#[derive(Clone, Debug)]
pub struct Nvrtc(Library);

impl Nvrtc {
    /// Finds it as [`rtc_library`](crate::rtc_library) describes, once for the process.
    pub fn find() -> Result<&'static Self, LoadError> {
        static FOUND: OnceCell<Nvrtc> = OnceCell::new();
        // SAFETY: the installation that the machine is set up with is trusted, as a linked library would be.
        FOUND.get_or_try_init(|| unsafe { LIBRARY.of_cuda(&RELEASES) }.map(Self::new))
    }

    /// Opens the one in `file`.
    ///
    /// # Safety
    /// It must be NVIDIA's library.
    pub unsafe fn open(file: &Path) -> Result<Self, LoadError> {
        // SAFETY: as the caller promises.
        unsafe { Library::open(LIBRARY.name, LIBRARY.symbol, [file]) }.map(Self::new)
    }

    /// NVRTC asks the system's loader for its built-in headers by a bare name, which misses those beside it.
    fn new(library: Library) -> Self {
        let nvrtc = Self(library);
        let (major, minor) = nvrtc.version();
        let name = match cfg!(windows) {
            true => format!("nvrtc-builtins64_{major}{minor}.dll"),
            false => format!("libnvrtc-builtins.so.{major}.{minor}"),
        };
        let path = nvrtc.0.path().with_file_name(name);
        // SAFETY: it is part of the same installation. If it is elsewhere, NVRTC finds it or says so in its log.
        let _ = unsafe { Library::open("NVRTC's built-in headers", c"getBuiltinHeader", [path]) };
        nvrtc
    }

    /// The library itself.
    pub fn library(&self) -> &Library {
        &self.0
    }

    /// Its CUDA release, as major and minor.
    pub fn version(&self) -> (c_int, c_int) {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: the pointers are to locals.
        let _ = unsafe { self.cubin_table().hiprtcVersion(&mut major, &mut minor) };
        (major, minor)
    }

    /// The compute capabilities that it knows, each as ten times the major plus the minor. It needs NVRTC 11.2.
    pub fn capabilities(&self) -> Result<Vec<u32>, MissingSymbol> {
        let mut count = 0;
        // SAFETY: the signatures are those of nvrtc.h, and the list has room for as many numbers as NVRTC counted.
        unsafe {
            let functions = Architectures::from_library(&self.0);
            functions.nvrtcGetNumSupportedArchs(&mut count)?;
            let mut capabilities = vec![0; count.unsigned_abs() as usize];
            functions.nvrtcGetSupportedArchs(capabilities.as_mut_ptr())?;
            Ok(capabilities.into_iter().map(c_int::unsigned_abs).collect())
        }
    }

    /// Its functions under hipRTC's names, where `hiprtcGetCode` gives a cubin. They take NVRTC's own options.
    pub fn cubin_table(&self) -> RtcTable {
        self.table_for("GetCUBIN")
    }

    /// The same, where `hiprtcGetCode` gives PTX.
    pub fn ptx_table(&self) -> RtcTable {
        self.table_for("GetPTX")
    }

    fn table_for(&self, getter: &str) -> RtcTable {
        let name = |hiprtc: &CStr| hiprtc.to_string_lossy().replace("hiprtc", "nvrtc").replace("GetCode", getter);
        // SAFETY: each of NVRTC's functions has the signature of the one that it stands for.
        unsafe { RtcTable::load(|hiprtc| self.0.symbol(&CString::new(name(hiprtc)).unwrap_or_default())) }
    }

    /// NVRTC's spelling of one of clang's options. Any other comes back as it is.
    pub fn translate(option: &str) -> String {
        match option {
            "-ffast-math" => "--use_fast_math".into(),
            "-ffp-contract=off" => "--fmad=false".into(),
            "-g" => "--generate-line-info".into(),
            "-O1" | "-O2" | "-O3" => "--dopt=on".into(),
            _ => option
                .strip_prefix("--offload-arch=")
                .map_or(option.into(), |name| format!("--gpu-architecture={name}")),
        }
    }
}

/// The table of the NVRTC that [`Nvrtc::find`] gives, for clang's options.
pub fn translating_table() -> Result<RtcTable, LoadError> {
    let mut table = Nvrtc::find()?.cubin_table();
    table.hiprtcCompileProgram = Some(hiprtcCompileProgram);
    Ok(table)
}

unsafe extern "C" fn hiprtcCompileProgram(
    program: hiprtcProgram,
    count: c_int,
    options: *const *const c_char,
) -> hiprtcResult {
    let (Ok(nvrtc), Ok(length)) = (Nvrtc::find(), usize::try_from(count)) else {
        return hiprtcResult::HIPRTC_ERROR_INVALID_INPUT;
    };
    let translate = |option: &CStr| match option.to_str() {
        Ok(text) => CString::new(Nvrtc::translate(text)).unwrap_or_default(),
        Err(_) => option.into(),
    };
    // SAFETY: the caller gives `count` C strings.
    let options: Vec<_> = (0..length).map(|at| translate(unsafe { CStr::from_ptr(*options.add(at)) })).collect();
    let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    // SAFETY: the caller gives a live program, and the options outlive the call.
    match unsafe { nvrtc.cubin_table().hiprtcCompileProgram(program, count, pointers.as_ptr()) } {
        Ok(code) if code.0 <= hiprtcResult::HIPRTC_ERROR_INTERNAL_ERROR.0 => code,
        _ => hiprtcResult::HIPRTC_ERROR_INTERNAL_ERROR,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_translated_or_passed_on() {
        assert_eq!(Nvrtc::translate("--offload-arch=sm_90a"), "--gpu-architecture=sm_90a");
        assert_eq!(Nvrtc::translate("-DX=--offload-arch=1"), "-DX=--offload-arch=1");
    }
}
