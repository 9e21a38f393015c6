//! The host memory behind allocations, modules and arguments.

use std::alloc::Layout;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;

/// Fills fresh memory: a NaN in every floating-point type, and no valid index or pointer.
const POISON: u8 = 0xff;
/// All that HIP promises.
pub(crate) const ALIGNMENT: usize = 256;
/// Unused bytes after memory that goes by its host address, so that an overrun does not land in a neighbour.
pub(crate) const GAP: usize = 4096;

/// Owned bytes that are reached through their address.
pub(crate) struct Storage {
    pointer: NonNull<u8>,
    len: usize,
    allocation: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its bytes, and `&self` gives out only their address and atomics.
unsafe impl Send for Storage {}
// SAFETY: as above.
unsafe impl Sync for Storage {}

impl Storage {
    /// Poisoned bytes, if the host has that many.
    pub fn new(len: usize) -> Option<Self> {
        let storage = Self::from_allocator(len, std::alloc::alloc)?;
        // SAFETY: it holds `len` bytes.
        unsafe { storage.pointer.write_bytes(POISON, len) };
        Some(storage)
    }

    /// Zeros. The host's allocator provides no pages for large ones until they are used.
    pub fn zeroed(len: usize) -> Option<Self> {
        Self::from_allocator(len, std::alloc::alloc_zeroed)
    }

    /// Aligns by hand: glibc's `memalign` cannot reuse the hole that an equal block left, so its heap would only grow.
    fn from_allocator(len: usize, allocate: unsafe fn(Layout) -> *mut u8) -> Option<Self> {
        let layout = Layout::array::<u8>(len.checked_add(ALIGNMENT + GAP)?).ok()?;
        // SAFETY: the gap makes the size more than zero.
        let allocation = NonNull::new(unsafe { allocate(layout) })?;
        // SAFETY: the offset is less than `ALIGNMENT`.
        let pointer = unsafe { allocation.add(allocation.align_offset(ALIGNMENT)) };
        Some(Self { pointer, len, allocation, layout })
    }

    /// For use while a kernel runs.
    pub fn words(&self) -> &[AtomicU64] {
        // SAFETY: the bytes are initialised and aligned, and kernels reach them through atomics too.
        unsafe { std::slice::from_raw_parts(self.pointer.as_ptr().cast(), self.range().len() / 8) }
    }

    pub fn address(&self) -> usize {
        self.pointer.as_ptr() as usize
    }

    pub fn range(&self) -> Range<usize> {
        self.address()..self.address() + self.len
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: these bytes are initialised, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.pointer.as_ptr(), self.range().len()) }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { std::alloc::dealloc(self.allocation.as_ptr(), self.layout) };
    }
}
