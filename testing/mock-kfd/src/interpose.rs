//! The C library's functions through which a process reaches the driver. All else is passed on untouched.
//!
//! `open` and `ioctl` are variadic. On x86-64 their last argument arrives in the register that a named one would.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_ulong, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;

use libc::{DIR, FILE};

use crate::gpu::Gpu;
use crate::{Reply, drm, memory, topology};

/// The definition of a function that this library hides.
macro_rules! hidden {
    ($name:ident: $signature:ty) => {{
        static ADDRESS: OnceLock<usize> = OnceLock::new();
        let name = concat!(stringify!($name), "\0").as_ptr().cast();
        std::mem::transmute::<usize, $signature>(*ADDRESS.get_or_init(|| libc::dlsym(libc::RTLD_NEXT, name) as usize))
    }};
}

/// Checks the list of devices as the process starts, so that a mistake in it is reported whatever the program is.
#[used]
#[unsafe(link_section = ".init_array")]
static CHECK_DEVICES: extern "C" fn() = {
    extern "C" fn check() {
        Gpu::all();
    }
    check
};

enum Place {
    Driver,
    RenderNode(&'static Gpu),
    Topology(CString),
}

impl Place {
    /// # Safety
    /// `path` is null or a C string.
    unsafe fn of(path: *const c_char) -> Option<Self> {
        // SAFETY: the caller's promise.
        let path = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) })?.to_str().ok()?;
        if path == "/dev/kfd" {
            return Some(Self::Driver);
        }
        if let Some(minor) = path.strip_prefix("/dev/dri/renderD") {
            return Gpu::with_render_minor(minor.parse().ok()?).map(Self::RenderNode);
        }
        let rest =
            ["/sys/devices/virtual/kfd/kfd", "/sys/class/kfd/kfd"].iter().find_map(|at| path.strip_prefix(at))?;
        CString::new([topology::root().as_os_str().as_bytes(), rest.as_bytes()].concat()).ok().map(Self::Topology)
    }

    /// A real file that looks like it.
    fn double(&self) -> &CStr {
        match self {
            Self::Topology(path) => path,
            Self::Driver | Self::RenderNode(_) => c"/dev/null",
        }
    }
}

fn with_errno(reply: Reply<c_int>) -> c_int {
    reply.unwrap_or_else(|errno| {
        // SAFETY: the address of this thread's errno is always valid.
        unsafe { *libc::__errno_location() = errno };
        -1
    })
}

macro_rules! redirect {
    ($($name:ident($($before:ident: $Before:ty)?; path $(, $after:ident: $After:ty)*) -> $Result:ty;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($before: $Before,)? path: *const c_char $(, $after: $After)*) -> $Result {
            // SAFETY: the caller keeps the contract of the hidden function, which has this signature.
            unsafe {
                let place = Place::of(path);
                let path = place.as_ref().map_or(path, |place| place.double().as_ptr());
                let function = hidden!($name: unsafe extern "C" fn($($Before,)? *const c_char $(, $After)*) -> $Result);
                function($($before,)? path $(, $after)*)
            }
        }
    )*};
}

redirect! {
    fopen(; path, mode: *const c_char) -> *mut FILE;
    fopen64(; path, mode: *const c_char) -> *mut FILE;
    opendir(; path) -> *mut DIR;
    access(; path, mode: c_int) -> c_int;
    stat(; path, status: *mut c_void) -> c_int;
    stat64(; path, status: *mut c_void) -> c_int;
    statx(folder: c_int; path, flags: c_int, mask: c_uint, status: *mut c_void) -> c_int;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    // SAFETY: the caller keeps the contract of `open`, and `openat` is the same call with a starting folder.
    unsafe {
        match Place::of(path) {
            Some(Place::Driver) => with_errno(memory::open_device_file()),
            Some(Place::RenderNode(gpu)) => with_errno(drm::open_render_node(gpu)),
            Some(Place::Topology(path)) => libc::openat(libc::AT_FDCWD, path.as_ptr(), flags, mode),
            None => libc::openat(libc::AT_FDCWD, path, flags, mode),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn open64(path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    // SAFETY: the two functions have one contract on a 64-bit system.
    unsafe { open(path, flags, mode) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ioctl(fd: c_int, request: c_ulong, arguments: *mut c_void) -> c_int {
    let [number, driver, ..] = request.to_le_bytes();
    // SAFETY: the caller passes the arguments that the request calls for.
    unsafe {
        if driver == b'K' && memory::is_device_file(fd) {
            return with_errno(crate::ioctl::answer(number, arguments).map(|()| 0));
        }
        hidden!(ioctl: unsafe extern "C" fn(c_int, c_ulong, ...) -> c_int)(fd, request, arguments)
    }
}

/// A program that was started through a dynamic loader would take that loader for its own file.
#[unsafe(no_mangle)]
unsafe extern "C" fn readlink(path: *const c_char, out: *mut c_char, room: usize) -> isize {
    // SAFETY: the caller keeps the contract of `readlink`, and `readlinkat` is the same call with a starting folder.
    unsafe {
        // The kernel gives no loader's address to a loader that it runs as the program.
        if libc::getauxval(libc::AT_BASE) != 0 || CStr::from_ptr(path) != c"/proc/self/exe" {
            return libc::readlinkat(libc::AT_FDCWD, path, out, room);
        }
        let program = std::env::args_os().next().unwrap_or_default();
        let len = program.len().min(room);
        out.copy_from(program.as_bytes().as_ptr().cast(), len);
        len as isize
    }
}
