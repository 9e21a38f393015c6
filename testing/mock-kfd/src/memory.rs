//! Allocations, and the GPUs that each is mapped on.
//!
//! One sparse file in memory stands behind `/dev/kfd` and every render node. The runtime maps an allocation's part
//! of it as it would map the device, and the GPUs reach that part through a mapping of their own.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd};
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};
use std::{io, mem, ptr};

use hip_sim::gpu::Access;

use crate::abi::{self, PAGE};
use crate::gpu::{Gpu, VRAM_BYTES};
use crate::{Reply, give_up, lock};

const VRAM: u32 = 1;
const PINNED: u32 = 1 << 2;
const EXECUTABLE: u32 = 1 << 30;
const WRITABLE: u32 = 1 << 31;

/// Where the doorbell pages start in the device file, far above all allocations.
pub const DOORBELLS: u64 = 1 << 56;

static DEVICE_FILE: LazyLock<File> = LazyLock::new(|| {
    // SAFETY: the name is a C string, and nothing else owns the new descriptor.
    let file = match unsafe { libc::memfd_create(c"mock-kfd".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: as above.
        fd => Ok(unsafe { File::from_raw_fd(fd) }),
    };
    file.and_then(|file| file.set_len(2 * DOORBELLS).map(|()| file))
        .unwrap_or_else(|error| give_up(format!("cannot create the device's memory: {error}")))
});

pub fn open_device_file() -> Reply<c_int> {
    DEVICE_FILE.try_clone().map(File::into_raw_fd).map_err(|_| libc::EMFILE)
}

pub fn is_device_file(fd: c_int) -> bool {
    // SAFETY: zeros are a valid `stat`, which `fstat` fills in or, for a bad descriptor, leaves alone.
    let theirs = unsafe {
        let mut status = mem::zeroed();
        libc::fstat(fd, &mut status);
        status
    };
    DEVICE_FILE.metadata().is_ok_and(|ours| (ours.dev(), ours.ino()) == (theirs.st_dev, theirs.st_ino))
}

/// A part of the device file, mapped for the GPUs. It outlives its allocation while a packet still uses it.
pub struct Pages {
    host: u64,
    size: u64,
    pub offset: u64,
}

impl Pages {
    fn new(size: u64) -> Reply<Self> {
        static NEXT_OFFSET: AtomicU64 = AtomicU64::new(1 << 20);
        let offset = NEXT_OFFSET.fetch_add(size.next_multiple_of(PAGE), Relaxed);
        let (access, fd) = (libc::PROT_READ | libc::PROT_WRITE, DEVICE_FILE.as_raw_fd());
        // SAFETY: a new mapping, at an address of the kernel's choice, disturbs nothing.
        match unsafe { libc::mmap(ptr::null_mut(), size as usize, access, libc::MAP_SHARED, fd, offset as i64) } {
            libc::MAP_FAILED => Err(libc::ENOMEM),
            host => Ok(Self { host: host as u64, size, offset }),
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this value owns the mapping, and whoever uses an address in it holds this value.
        unsafe {
            libc::madvise(self.host as *mut _, self.size as usize, libc::MADV_REMOVE);
            libc::munmap(self.host as *mut _, self.size as usize);
        }
    }
}

/// A run of addresses that a GPU may use, and where in this process it lies.
#[derive(Clone)]
pub struct Span {
    pub start: u64,
    pub size: u64,
    pub host: u64,
    /// Absent for the program's own memory, which it must keep for as long as a GPU uses it.
    pub pages: Option<Arc<Pages>>,
}

struct Allocation {
    span: Span,
    flags: u32,
    owner: &'static Gpu,
    mapped_on: u32,
}

struct Table {
    allocations: BTreeMap<u64, Allocation>,
    /// The handle of each mapped allocation, by its address.
    mapped: BTreeMap<u64, u64>,
    last_handle: u64,
}

static TABLE: Mutex<Table> =
    Mutex::new(Table { allocations: BTreeMap::new(), mapped: BTreeMap::new(), last_handle: 0 });

impl Table {
    fn free_vram(&self, gpu: &Gpu) -> u64 {
        let charged = self.allocations.values().filter(|each| each.flags & VRAM != 0 && each.owner.index == gpu.index);
        VRAM_BYTES - charged.map(|each| each.span.size).sum::<u64>()
    }
}

pub fn available(request: &mut abi::AvailableMemory) -> Reply {
    request.bytes = lock(&TABLE).free_vram(Gpu::with_id(request.gpu_id)?);
    Ok(())
}

pub fn allocate(request: &mut abi::Allocate) -> Reply {
    let (owner, flags, size) = (Gpu::with_id(request.gpu_id)?, request.flags, request.size);
    let mut table = lock(&TABLE);
    if flags & VRAM != 0 && size > table.free_vram(owner) {
        return Err(libc::ENOMEM);
    }
    let mut span = Span { start: request.address, size, host: request.offset, pages: None };
    if flags & PINNED == 0 {
        let pages = Pages::new(size)?;
        (span.host, request.offset) = (pages.host, pages.offset);
        span.pages = Some(Arc::new(pages));
    }
    table.last_handle += 1;
    request.handle = table.last_handle;
    table.allocations.insert(request.handle, Allocation { span, flags, owner, mapped_on: 0 });
    Ok(())
}

pub fn free(handle: u64) -> Reply {
    let mut table = lock(&TABLE);
    let freed = table.allocations.remove(&handle).ok_or(libc::EINVAL)?;
    if freed.mapped_on != 0 {
        table.mapped.remove(&freed.span.start);
    }
    Ok(())
}

pub fn whole(handle: u64) -> Reply<Span> {
    lock(&TABLE).allocations.get(&handle).map(|allocation| allocation.span.clone()).ok_or(libc::EINVAL)
}

pub fn set_mapped(handle: u64, gpu_ids: &[u32], mapped: bool) -> Reply {
    let gpus = gpu_ids.iter().try_fold(0, |set, &id| Gpu::with_id(id).map(|gpu| set | gpu.bit()))?;
    let table = &mut *lock(&TABLE);
    let allocation = table.allocations.get_mut(&handle).ok_or(libc::EINVAL)?;
    let before = allocation.mapped_on;
    allocation.mapped_on = if mapped { before | gpus } else { before & !gpus };
    if allocation.mapped_on != 0 {
        table.mapped.insert(allocation.span.start, handle);
    } else if before != 0 {
        table.mapped.remove(&allocation.span.start);
    }
    Ok(())
}

/// The allocation at `address`, if any GPU has one there. An error says why this GPU may not make the access.
pub fn find(gpu: &Gpu, address: u64, access: Access) -> Option<Result<Span, String>> {
    let table = lock(&TABLE);
    let (_, handle) = table.mapped.range(..=address).next_back()?;
    let Allocation { span, flags, mapped_on, .. } = table.allocations.get(handle)?;
    (address - span.start < span.size).then(|| match access {
        _ if mapped_on & gpu.bit() == 0 => Err("it is mapped on another GPU, but not on this one".into()),
        Access::Write | Access::Atomic if flags & WRITABLE == 0 => Err("it is read-only".into()),
        Access::Execute if flags & EXECUTABLE == 0 => Err("it is not executable".into()),
        _ => Ok(span.clone()),
    })
}
