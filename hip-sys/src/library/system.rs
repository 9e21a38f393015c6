//! The operating system's loader.

use std::error::Error;
use std::ffi::c_void;
use std::path::{Path, PathBuf};

use libloading::Library;

/// # Safety
/// The library's initialisers must be sound.
pub unsafe fn open(path: &Path) -> Result<Library, String> {
    let cause = |error: libloading::Error| {
        let cause = error.source().unwrap_or(&error).to_string();
        // Whoever shows this names the file already.
        cause.trim_start_matches(&format!("{}: ", path.display())).into()
    };
    #[cfg(windows)]
    if path.components().count() > 1 {
        use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};
        // The flag finds the DLL's own dependencies beside it, but only for a full path with backslashes.
        let path = std::path::absolute(path).map_err(|error| error.to_string())?;
        // SAFETY: as the caller promises.
        return unsafe { Library::load_with_flags(path, LOAD_WITH_ALTERED_SEARCH_PATH) }.map(Into::into).map_err(cause);
    }
    // SAFETY: as the caller promises.
    unsafe { Library::new(path) }.map_err(cause)
}

#[cfg(unix)]
pub fn already_loaded(name: &Path) -> Option<Library> {
    // SAFETY: with RTLD_NOLOAD nothing is loaded, so no initialiser runs.
    unsafe { libloading::os::unix::Library::open(Some(name), libc::RTLD_NOLOAD | libc::RTLD_LAZY) }.ok().map(Into::into)
}

#[cfg(windows)]
pub fn already_loaded(name: &Path) -> Option<Library> {
    libloading::os::windows::Library::open_already_loaded(name).ok().map(Into::into)
}

/// The file that holds `address`, for libraries that were opened by a bare name.
#[cfg(unix)]
pub fn file_of(address: *const c_void) -> Option<PathBuf> {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: `Dl_info` is plain pointers, and on success `dli_fname` is a C string that the loader keeps.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(address, &mut info) != 0)
            .then(|| OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
    }
}

#[cfg(windows)]
pub fn file_of(address: *const c_void) -> Option<PathBuf> {
    use std::ffi::OsString;
    use std::os::windows::ffi::OsStringExt;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut *mut c_void) -> i32;
        fn GetModuleFileNameW(module: *mut c_void, name: *mut u16, capacity: u32) -> u32;
    }
    const FROM_ADDRESS: u32 = 4;

    let (mut module, mut name) = (std::ptr::null_mut(), vec![0; 1 << 15]);
    // SAFETY: both calls write only to their out-parameters, within the stated capacity.
    let length = unsafe {
        (GetModuleHandleExW(FROM_ADDRESS, address, &mut module) != 0)
            .then(|| GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32))?
    };
    (length != 0).then(|| OsString::from_wide(&name[..length as usize]).into())
}
