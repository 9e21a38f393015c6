//! Render nodes. The runtime asks little of libdrm, so this replaces those functions, not the ioctls under them.

use std::collections::BTreeMap;
use std::ffi::{CString, c_char, c_int};
use std::sync::{LazyLock, Mutex};

use crate::gpu::{Gpu, TICKS_PER_SECOND};
use crate::{Reply, lock, memory, topology};

/// The GPU that each descriptor was last opened for.
static OPENED: Mutex<BTreeMap<c_int, &Gpu>> = Mutex::new(BTreeMap::new());

pub fn open_render_node(gpu: &'static Gpu) -> Reply<c_int> {
    let fd = memory::open_device_file()?;
    lock(&OPENED).insert(fd, gpu);
    Ok(fd)
}

#[unsafe(export_name = "drmOpenRender")]
extern "C" fn open_render(minor: u32) -> c_int {
    Gpu::with_render_minor(minor).ok_or(libc::ENOENT).and_then(open_render_node).unwrap_or_else(|errno| -errno)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn amdgpu_device_initialize(fd: c_int, major: *mut u32, minor: *mut u32, out: *mut &Gpu) -> c_int {
    let Some(&gpu) = lock(&OPENED).get(&fd) else { return -libc::EBADF };
    // SAFETY: libdrm's callers pass three places to write to.
    unsafe { (*major, *minor, *out) = (3, 57, gpu) };
    0
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_device_deinitialize(_: &Gpu) -> c_int {
    0
}

/// The caller goes on to close the descriptor that it opened, so this gives another.
#[unsafe(no_mangle)]
extern "C" fn amdgpu_device_get_fd(gpu: &'static Gpu) -> c_int {
    open_render_node(gpu).unwrap_or_else(|errno| -errno)
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_get_marketing_name(gpu: &Gpu) -> *const c_char {
    static NAMES: LazyLock<Vec<CString>> = LazyLock::new(|| {
        let name = |gpu: &Gpu| CString::new(format!("Simulated {}", gpu.chip.name())).unwrap_or_default();
        Gpu::all().iter().map(name).collect()
    });
    NAMES[gpu.index as usize].as_ptr()
}

/// libdrm's `amdgpu_gpu_info`.
#[repr(C)]
struct Info {
    pci_id: u32,
    revisions: [u32; 2],
    family: u32,
    is_integrated: u64,
    clocks_khz: [u64; 2],
    graphics: [u32; 8],
    counter_khz: u32,
    tiling: [u32; 85],
}

#[unsafe(no_mangle)]
unsafe extern "C" fn amdgpu_query_gpu_info(gpu: &Gpu, out: *mut Info) -> c_int {
    // The runtime lays out images by family. These are the discrete families in `amdgpu_drm.h`.
    let family = match gpu.major() {
        8 => 130,
        9 => 141,
        10 => 143,
        11 => 145,
        _ => 152,
    };
    let info = Info {
        pci_id: topology::PCI_ID,
        revisions: [0; 2],
        family,
        is_integrated: gpu.chip.is_integrated().into(),
        clocks_khz: [2_000_000, 1_000_000],
        graphics: [0; 8],
        counter_khz: (TICKS_PER_SECOND / 1000) as u32,
        tiling: [0; 85],
    };
    // SAFETY: libdrm's callers pass room for the whole struct.
    unsafe { out.write(info) };
    0
}
