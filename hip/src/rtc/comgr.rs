//! Asking comgr, the library that does hipRTC's work, which targets it knows.
//!
//! Before HIP 7, hipRTC frees memory twice when comgr refuses a target. So the same question is put first.

use std::ffi::{CStr, CString, c_char};
use std::path::{Path, PathBuf};
use std::ptr::null;

use hip_object::Target;
use hip_sys::compat::Version;
use hip_sys::{Library, LoadError};

const TRIPLE: &str = "amdgcn-amd-amdhsa--";

pub struct Comgr(Library);

/// Gives comgr's function of that name and those parameters, or returns `None`. Each returns 0 for success.
macro_rules! function {
    ($comgr:expr, $name:literal, ($($type:ty),*)) => {
        std::mem::transmute::<*const std::ffi::c_void, Option<unsafe extern "C" fn($($type),*) -> u32>>(
            $comgr.0.symbol($name),
        )?
    };
}

impl Comgr {
    /// Finds the comgr that `rtc` will use. Without one, hipRTC would abort.
    pub fn of(rtc: &Library, runtime: &Library, hip: Version) -> Result<Self, LoadError> {
        let major = if hip >= Version::new(6, 4) { 3 } else { 2 };
        let names = match cfg!(windows) {
            true => vec![
                format!("amd_comgr{:02}{:02}.dll", hip.major, hip.minor),
                format!("amd_comgr_{major}.dll"),
                "amd_comgr.dll".into(),
            ],
            false => vec![format!("libamd_comgr.so.{major}"), "libamd_comgr.so".into()],
        };
        // A copy that is linked to either library is found through it. A second copy must not be loaded.
        let symbol = c"amd_comgr_action_info_set_isa_name";
        let linked = [rtc, runtime].into_iter().filter(|library| !library.symbol(symbol).is_null());
        let folder = rtc.path().parent().unwrap_or(Path::new(""));
        let others = names.iter().flat_map(|name| [folder.join(name), PathBuf::from(name)]);
        let paths = linked.map(|library| library.path().to_owned()).chain(others);
        // SAFETY: it belongs to the installation that is already trusted.
        unsafe { Library::open("hipRTC's compiler, comgr", symbol, paths) }.map(Self)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn accepts(&self, target: Target) -> Option<bool> {
        let name = CString::new(format!("{TRIPLE}{target}")).ok()?;
        // SAFETY: the signatures are those of amd_comgr.h, where a handle is 64 bits. It is destroyed once.
        unsafe {
            let create = function!(self, c"amd_comgr_create_action_info", (&mut u64));
            let set_target = function!(self, c"amd_comgr_action_info_set_isa_name", (u64, *const c_char));
            let destroy = function!(self, c"amd_comgr_destroy_action_info", (u64));
            let mut action = 0;
            (create(&mut action) == 0).then(|| {
                let status = set_target(action, name.as_ptr());
                destroy(action);
                status == 0
            })
        }
    }

    /// The chips that it knows, for an error message.
    pub fn chips(&self) -> Option<Vec<String>> {
        // SAFETY: the signature is that of amd_comgr.h. It fails past the last name, and the names are static.
        unsafe {
            let get_name = function!(self, c"amd_comgr_get_isa_name", (usize, &mut *const c_char));
            let names = (0..).map_while(|index| {
                let mut name = null();
                (get_name(index, &mut name) == 0).then(|| CStr::from_ptr(name).to_string_lossy().replace(TRIPLE, ""))
            });
            Some(names.filter(|name| !name.ends_with("generic")).collect())
        }
    }
}
