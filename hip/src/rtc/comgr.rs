//! Asking comgr, the library that does hipRTC's work, which targets it knows.
//!
//! Before HIP 7, hipRTC frees memory twice when comgr refuses a target. So the same question is put first.

use std::ffi::{CStr, CString, c_char};
use std::path::{Path, PathBuf};
use std::ptr::null;

use hip_object::Target;
use hip_sys::compat::Version;
use hip_sys::{Library, LoadError, function_table};

const TRIPLE: &str = "amdgcn-amd-amdhsa--";

pub struct Comgr {
    library: Library,
    functions: Functions,
}

function_table! {
    /// Each returns 0 for success. A handle has 64 bits.
    struct Functions;
    pub fn amd_comgr_create_action_info(action: *mut u64) -> u32;
    pub fn amd_comgr_action_info_set_isa_name(action: u64, name: *const c_char) -> u32;
    pub fn amd_comgr_destroy_action_info(action: u64) -> u32;
    pub fn amd_comgr_get_isa_name(index: usize, name: *mut *const c_char) -> u32;
}

impl Comgr {
    /// Finds the comgr that `rtc` will use. Without one, hipRTC would abort.
    pub fn of(rtc: &Library, runtime: &Library, hip: Version) -> Result<Self, LoadError> {
        let names = file_names(cfg!(windows), rtc.rtc_release(), hip);
        // A copy that is linked to either library is found through it. A second copy must not be loaded.
        let symbol = c"amd_comgr_action_info_set_isa_name";
        let linked = [rtc, runtime].into_iter().filter(|library| !library.symbol(symbol).is_null());
        let folder = rtc.path().parent().unwrap_or(Path::new(""));
        let others = names.iter().flat_map(|name| [folder.join(name), PathBuf::from(name)]);
        let paths = linked.map(|library| library.path().to_owned()).chain(others);
        // SAFETY: it belongs to the installation that is already trusted.
        let library = unsafe { Library::open("hipRTC's compiler, comgr", symbol, paths) }?;
        // SAFETY: the signatures are those of amd_comgr.h.
        Ok(Self { functions: unsafe { Functions::from_library(&library) }, library })
    }

    pub fn path(&self) -> &Path {
        self.library.path()
    }

    pub fn accepts(&self, target: Target) -> Option<bool> {
        let name = CString::new(format!("{TRIPLE}{target}")).ok()?;
        let mut action = 0;
        // SAFETY: the name is a C string, and the handle is destroyed once.
        unsafe {
            if self.functions.amd_comgr_create_action_info(&mut action) != Ok(0) {
                return None;
            }
            let status = self.functions.amd_comgr_action_info_set_isa_name(action, name.as_ptr());
            let _ = self.functions.amd_comgr_destroy_action_info(action);
            Some(status == Ok(0))
        }
    }

    /// The chips that it knows, for an error message.
    pub fn chips(&self) -> Vec<String> {
        let names = (0..).map_while(|index| {
            let mut name = null();
            // SAFETY: the call fails past the last name, and the names are static.
            unsafe {
                let is_there = self.functions.amd_comgr_get_isa_name(index, &mut name) == Ok(0);
                is_there.then(|| CStr::from_ptr(name).to_string_lossy().replace(TRIPLE, ""))
            }
        });
        names.filter(|name| !name.ends_with("generic")).collect()
    }
}

/// hipRTC loads the comgr of its own release. On Windows that is the SDK's, while the runtime is the display driver's.
fn file_names(windows: bool, rtc: Option<Version>, runtime: Version) -> Vec<String> {
    let release = rtc.unwrap_or(runtime);
    let major = if release >= Version::new(6, 4) { 3 } else { 2 };
    match windows {
        true => vec![
            format!("amd_comgr{:02}{:02}.dll", release.major, release.minor),
            format!("amd_comgr_{major}.dll"),
            "amd_comgr.dll".into(),
        ],
        false => vec![format!("libamd_comgr.so.{major}"), "libamd_comgr.so".into()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_windows_comgr_is_that_of_the_sdk_and_not_of_the_driver() {
        let names = file_names(true, Some(Version::new(6, 2)), Version::new(6, 4));
        assert_eq!(names, ["amd_comgr0602.dll", "amd_comgr_2.dll", "amd_comgr.dll"]);
    }
}
