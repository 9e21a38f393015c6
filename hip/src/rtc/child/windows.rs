//! Starting this program again on Windows, so that it is sure to reach our constructor and never its `main`.

use std::ffi::c_void;
use std::os::windows::process::CommandExt;
use std::process::Command;
use std::ptr::{null, null_mut};

const CREATE_NO_WINDOW: u32 = 0x0800_0000;
/// `GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS` and `_UNCHANGED_REFCOUNT`.
const BY_ADDRESS: u32 = 4 | 2;
/// `SEM_FAILCRITICALERRORS` and `SEM_NOGPFAULTERRORBOX`.
const NO_DIALOGS: u32 = 1 | 2;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn GetModuleHandleW(name: *const u16) -> *mut c_void;
    fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut *mut c_void) -> i32;
    safe fn SetErrorMode(mode: u32) -> u32;
}

/// `constructor` is the address of ours. A DLL has no command: Windows cannot make a program load one before `main`.
pub fn command(constructor: *const c_void) -> Option<(Command, ())> {
    if !is_in_executable(constructor) {
        return None;
    }
    let mut command = Command::new(std::env::current_exe().ok()?);
    command.creation_flags(CREATE_NO_WINDOW);
    Some((command, ()))
}

fn is_in_executable(address: *const c_void) -> bool {
    let mut module = null_mut();
    // SAFETY: the first call takes any address and writes one handle. To the second, null means the executable.
    unsafe { GetModuleHandleExW(BY_ADDRESS, address, &mut module) != 0 && module == GetModuleHandleW(null()) }
}

/// Whether this process may serve a request. A DLL's constructor holds the loader's lock, which the compiler needs.
pub fn become_server() -> bool {
    let may_serve = is_in_executable(become_server as *const c_void);
    if may_serve {
        SetErrorMode(NO_DIALOGS);
    }
    may_serve
}

pub fn exit_at_once() -> ! {
    std::process::exit(0)
}
