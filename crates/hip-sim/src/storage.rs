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
    layout: Layout,
}

// SAFETY: it owns its bytes, and `&self` gives out only their address and atomics.
unsafe impl Send for Storage {}
// SAFETY: as above.
unsafe impl Sync for Storage {}

impl Storage {
    /// Poisoned bytes, if the host has that many.
    pub fn new(len: usize) -> Option<Self> {
        let layout = Layout::from_size_align(len.checked_add(GAP)?, ALIGNMENT).ok()?;
        // SAFETY: the gap makes the size more than zero.
        let pointer = NonNull::new(unsafe { std::alloc::alloc(layout) })?;
        // SAFETY: the allocation holds at least `len` bytes.
        unsafe { pointer.write_bytes(POISON, len) };
        Some(Self { pointer, layout })
    }

    /// Zeros, aligned to 8. The host's allocator provides no pages for large ones until they are used.
    pub fn zeroed(len: usize) -> Option<Self> {
        let layout = Layout::from_size_align(len.checked_add(GAP)?, 8).ok()?;
        // SAFETY: the gap makes the size more than zero.
        Some(Self { pointer: NonNull::new(unsafe { std::alloc::alloc_zeroed(layout) })?, layout })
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
        self.address()..self.address() + self.layout.size() - GAP
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: these bytes are initialised, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.pointer.as_ptr(), self.range().len()) }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { std::alloc::dealloc(self.pointer.as_ptr(), self.layout) };
    }
}
