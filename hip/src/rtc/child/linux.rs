//! Starting this program again on Linux, so that it is sure to reach our constructor and never its `main`.

use std::ffi::c_void;
use std::fs::{self, File};
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::{self, Command};

/// The command, and a file to keep open while it runs. `constructor` is the address of ours.
pub fn command(constructor: *const c_void) -> Option<(Command, Option<File>)> {
    // SAFETY: `getauxval` takes any key.
    let [entry, loader] = [libc::AT_ENTRY, libc::AT_BASE].map(|key| unsafe { libc::getauxval(key) });
    // In a program that was started through `ld.so`, that is the executable.
    if loader == 0 || is_privileged() {
        return None;
    }
    let mut command = Command::new("/proc/self/exe");
    command.arg0("hip-rtc");
    if start_of_file(constructor)? == start_of_file(entry as _)? {
        return Some((command, None));
    }
    let library = preload(&mut command, constructor)?;
    Some((command, Some(library)))
}

/// Has the child load the shared library that holds `address`, such as a Python module, before anything of its own.
fn preload(command: &mut Command, address: *const c_void) -> Option<File> {
    // SAFETY: this request takes no argument. Only a dumpable process lets its child open its descriptors.
    if unsafe { libc::prctl(libc::PR_GET_DUMPABLE) } != 1 {
        return None;
    }
    let path = mapped_file(&fs::read_to_string("/proc/self/maps").ok()?, address.addr())?.to_owned();
    let library = File::open(&path).ok()?;
    let mut list = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    // The loader passes over a file that it cannot open, so it gets a descriptor too. The path is for `$ORIGIN`.
    if !path.contains([' ', ':']) {
        list.push(format!(":{path}"));
    }
    list.push(format!(":/proc/{}/fd/{}", process::id(), library.as_raw_fd()));
    command.env("LD_PRELOAD", list);
    Some(library)
}

/// The path of a file that has been replaced ends in " (deleted)", and so does not open.
fn mapped_file(maps: &str, address: usize) -> Option<&str> {
    maps.lines().find_map(|line| {
        let (start, end) = line.split_once(' ')?.0.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        range.contains(&address).then_some(&line[line.find('/')?..])
    })
}

fn start_of_file(address: *const c_void) -> Option<*mut c_void> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: `dladdr` takes any address, and fills `info` unless it returns 0.
    unsafe { (libc::dladdr(address, info.as_mut_ptr()) != 0).then(|| info.assume_init().dli_fbase) }
}

/// A set-user-ID program must not load libraries that its caller names.
fn is_privileged() -> bool {
    // SAFETY: `getauxval` takes any key.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// Whether this process may serve a request.
pub fn become_server() -> bool {
    !is_privileged()
}

/// Skips the exit handlers of a program that never started.
pub fn exit_at_once() -> ! {
    // SAFETY: this ends the process.
    unsafe { libc::_exit(0) }
}
