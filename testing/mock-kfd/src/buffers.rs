//! Allocations that are placed at an address through libdrm, not KFD.
//!
//! This is how the runtime does virtual memory management, on which HIP 7 builds its pools: it exports an allocation
//! as a descriptor, imports that on each GPU, and maps it there.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_ulong};
use std::sync::Mutex;

use crate::gpu::Gpu;
use crate::memory::{self, Span};
use crate::{Reply, abi, lock};

const DESCRIPTOR: u32 = 2;
const KERNEL_HANDLE: u32 = 1;
const MAP: u32 = 1;
const UNMAP: u32 = 2;
const GEM_MMAP: c_ulong = 1;

/// The allocation that each descriptor was last exported for.
static EXPORTED: Mutex<BTreeMap<c_int, u64>> = Mutex::new(BTreeMap::new());
/// By the GPU's index, and the address.
static MAPPED: Mutex<BTreeMap<(u32, u64), Span>> = Mutex::new(BTreeMap::new());

/// An allocation, imported on one GPU.
struct Buffer {
    gpu: &'static Gpu,
    handle: u64,
    whole: Span,
}

pub fn export(request: &mut abi::Export) -> Reply {
    memory::whole(request.handle)?;
    request.descriptor = memory::open_device_file()?;
    lock(&EXPORTED).insert(request.descriptor, request.handle);
    Ok(())
}

pub fn find(gpu: &Gpu, address: u64) -> Option<Span> {
    let mapped = lock(&MAPPED);
    let (_, span) = mapped.range((gpu.index, 0)..=(gpu.index, address)).next_back()?;
    (address - span.start < span.size).then(|| span.clone())
}

#[repr(C)]
struct Imported {
    buffer: Box<Buffer>,
    size: u64,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn amdgpu_bo_import(gpu: &'static Gpu, kind: u32, descriptor: c_int, out: *mut Imported) -> c_int {
    let handle = lock(&EXPORTED).get(&descriptor).copied().filter(|_| kind == DESCRIPTOR);
    let Some((handle, Ok(whole))) = handle.map(|handle| (handle, memory::whole(handle))) else { return -libc::EINVAL };
    // SAFETY: libdrm's callers pass a place to write to.
    unsafe { out.write(Imported { size: whole.size, buffer: Box::new(Buffer { gpu, handle, whole }) }) };
    0
}

#[unsafe(no_mangle)]
extern "C" fn amdgpu_bo_free(_: Option<Box<Buffer>>) -> c_int {
    0
}

/// libdrm makes every such mapping readable, writable and executable, whatever the flags.
#[unsafe(no_mangle)]
extern "C" fn amdgpu_bo_va_op(buffer: &Buffer, offset: u64, size: u64, address: u64, _: u64, operation: u32) -> c_int {
    let (key, whole) = ((buffer.gpu.index, address), &buffer.whole);
    let is_done = match operation {
        MAP if offset.saturating_add(size) <= whole.size => {
            let span = Span { start: address, size, host: whole.host + offset, pages: whole.pages.clone() };
            lock(&MAPPED).insert(key, span);
            true
        }
        UNMAP => lock(&MAPPED).remove(&key).is_some(),
        _ => false,
    };
    if is_done { 0 } else { -libc::EINVAL }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn amdgpu_bo_export(buffer: &Buffer, kind: u32, out: *mut u32) -> c_int {
    if kind != KERNEL_HANDLE {
        return -libc::ENOSYS;
    }
    // SAFETY: libdrm's callers pass a place to write to.
    unsafe { out.write(buffer.handle as u32) };
    0
}

/// Replaces the handle in `arguments` with the place in the device file from which the host can map it.
#[unsafe(export_name = "drmCommandWriteRead")]
unsafe extern "C" fn command(_: c_int, command: c_ulong, arguments: *mut u64) -> c_int {
    if command != GEM_MMAP {
        return -libc::ENOSYS;
    }
    // SAFETY: this command's arguments are a union of a 32-bit handle and a 64-bit offset.
    let arguments = unsafe { &mut *arguments };
    let Ok(Span { pages: Some(pages), .. }) = memory::whole(u64::from(*arguments as u32)) else { return -libc::ENOENT };
    *arguments = pages.offset;
    0
}

/// These serve sharing with other processes. The real functions would misread the buffers given out above.
macro_rules! refuse {
    ($($name:ident),*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> c_int {
            -libc::ENOSYS
        }
    )*};
}

refuse!(amdgpu_bo_cpu_map, amdgpu_bo_query_info, amdgpu_bo_set_metadata);
