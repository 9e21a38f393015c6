//! The files that make up a compiler.

use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub enum Installation {
    /// The HIP runtime, hipRTC and comgr, in the order in which they are loaded.
    Hiprtc([PathBuf; 3]),
    #[cfg(feature = "nvidia")]
    Nvrtc([PathBuf; 1]),
}

impl Installation {
    pub fn files(&self) -> &[PathBuf] {
        match self {
            Self::Hiprtc(files) => files,
            #[cfg(feature = "nvidia")]
            Self::Nvrtc(files) => files,
        }
    }

    /// Text that changes when one of the files does. Version numbers would not do: hipRTC's has been 9.0 for years.
    pub fn fingerprint(&self) -> String {
        let describe = |file: &Path| {
            let facts = file.metadata().ok().map(|facts| (facts.len(), facts.modified().ok()));
            format!("{:?} {facts:?} ", file.canonicalize().as_deref().unwrap_or(file))
        };
        self.files().iter().map(|file| describe(file)).collect()
    }
}

/// For a process of the compiler's own.
#[cfg(any(target_os = "linux", windows))]
impl Installation {
    pub fn of_files(files: Vec<PathBuf>) -> Option<Self> {
        match files.try_into() {
            Ok(files) => Some(Self::Hiprtc(files)),
            #[cfg(feature = "nvidia")]
            Err(files) => files.try_into().ok().map(Self::Nvrtc),
            #[cfg(not(feature = "nvidia"))]
            Err(_) => None,
        }
    }

    /// # Safety
    /// The files must be what they were taken for.
    pub unsafe fn open(&self) -> Result<hip_sys::RtcTable, hip_sys::LoadError> {
        use hip_sys::Library;
        // SAFETY: as the caller promises.
        unsafe {
            match self {
                Self::Hiprtc([runtime, rtc, comgr]) => {
                    Library::runtime_at(runtime)?;
                    let rtc = Library::open("hipRTC", c"hiprtcCompileProgram", [rtc])?;
                    Library::open("comgr", c"amd_comgr_action_info_set_isa_name", [comgr])?;
                    Ok(rtc.rtc_table())
                }
                #[cfg(feature = "nvidia")]
                Self::Nvrtc([file]) => Ok(hip_nvidia::Nvrtc::open(file)?.cubin_table()),
            }
        }
    }
}
