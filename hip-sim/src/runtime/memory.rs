//! The memory that HIP knows of. Device addresses are host addresses.

use std::alloc::Layout;
use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Clock, Handle};

/// Fills fresh memory: a NaN in every floating-point type, and no valid index or pointer.
const POISON: u8 = 0xff;
/// All that HIP promises.
const ALIGNMENT: usize = 256;
/// Unused bytes after each allocation, so that an overrun does not land in a neighbour.
const GAP: usize = 4096;
/// Freed memory keeps its addresses for this long, so that a stale pointer does not find a new allocation there.
const QUARANTINE_BLOCKS: usize = 256;
const QUARANTINE_BYTES: usize = 64 << 20;

/// Owned bytes that are reached through their address.
pub(crate) struct Storage {
    pointer: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its bytes, and `&self` gives out only their address.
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

    pub fn address(&self) -> usize {
        self.pointer.as_ptr() as usize
    }

    pub fn range(&self) -> Range<usize> {
        self.address()..self.address() + self.layout.size() - GAP
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: `new` initialised these bytes, and the borrow is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.pointer.as_ptr(), self.range().len()) }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { std::alloc::dealloc(self.pointer.as_ptr(), self.layout) };
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Device,
    Pooled(Handle),
    Managed,
    Pinned,
    Registered,
    /// A segment of a loaded code object.
    Module {
        writable: bool,
    },
}

impl Kind {
    pub fn is_on_device(self) -> bool {
        matches!(self, Self::Device | Self::Pooled(_) | Self::Module { .. })
    }
}

/// One allocation. Work that names it holds it, so its bytes outlive a mistaken free.
pub(crate) struct Block {
    pub start: usize,
    pub len: usize,
    pub kind: Kind,
    /// The GPU that owns it, or that was current when it was made.
    pub device: usize,
    pub flags: u32,
    /// Set once its device pointer has been asked for. On real GPUs, that of registered memory is another address.
    pub is_mapped: AtomicBool,
    /// Set by the call that frees it, which may be long before the free takes effect.
    pub is_doomed: AtomicBool,
    is_freed: AtomicBool,
    users: Mutex<Clock>,
    /// Registered memory has none: it is the caller's.
    storage: Option<Arc<Storage>>,
}

impl Block {
    pub fn new(range: Range<usize>, kind: Kind, device: usize, flags: u32, storage: Option<Arc<Storage>>) -> Self {
        Self {
            start: range.start,
            len: range.len(),
            kind,
            device,
            flags,
            is_mapped: AtomicBool::new(kind != Kind::Registered),
            is_doomed: AtomicBool::new(false),
            is_freed: AtomicBool::new(false),
            users: Mutex::default(),
            storage,
        }
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.len
    }

    pub fn is_freed(&self) -> bool {
        self.is_freed.load(Ordering::Relaxed)
    }

    /// The operations that were enqueued with it.
    pub fn users(&self) -> MutexGuard<'_, Clock> {
        self.users.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether no memory of the program's can be at this address, since this block or the gap after it is.
    fn reserves(&self, address: usize) -> bool {
        self.storage.is_some() && (self.start..self.start + self.len + GAP).contains(&address)
    }
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Device => "device memory",
            Kind::Pooled(_) => "pool memory",
            Kind::Managed => "managed memory",
            Kind::Pinned => "pinned memory",
            Kind::Registered => "registered memory",
            Kind::Module { .. } => "a module",
        };
        write!(f, "the {} bytes of {kind} at {:#x}", self.len, self.start)
    }
}

/// What an address points at.
pub(crate) enum Pointee<'a> {
    Live(&'a Arc<Block>),
    Freed(&'a Block),
    PastTheEnd(&'a Block),
    /// Ordinary host memory, or none.
    Unknown,
}

#[derive(Default)]
pub(crate) struct AddressSpace {
    live: BTreeMap<usize, Arc<Block>>,
    quarantine: VecDeque<Arc<Block>>,
    quarantined_bytes: usize,
}

impl AddressSpace {
    pub fn insert(&mut self, block: Block) -> Arc<Block> {
        let block = Arc::new(block);
        self.live.insert(block.start, block.clone());
        block
    }

    pub fn remove(&mut self, block: &Arc<Block>) {
        block.is_freed.store(true, Ordering::Relaxed);
        self.live.remove(&block.start);
        if block.storage.is_some() && block.len <= QUARANTINE_BYTES {
            self.quarantine.push_back(block.clone());
            self.quarantined_bytes += block.len;
        }
        while self.quarantine.len() > QUARANTINE_BLOCKS || self.quarantined_bytes > QUARANTINE_BYTES {
            self.quarantined_bytes -= self.quarantine.pop_front().map_or(0, |oldest| oldest.len);
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Arc<Block>> {
        self.live.values()
    }

    pub fn overlaps(&self, range: Range<usize>) -> bool {
        self.live.range(..range.end).next_back().is_some_and(|(_, block)| block.range().end > range.start)
    }

    pub fn live(&self, address: usize) -> Option<&Arc<Block>> {
        self.at_or_before(address).filter(|block| block.range().contains(&address))
    }

    pub fn find(&self, address: usize) -> Pointee<'_> {
        match self.at_or_before(address) {
            Some(block) if block.range().contains(&address) => Pointee::Live(block),
            Some(block) if block.reserves(address) => Pointee::PastTheEnd(block),
            _ => match self.quarantine.iter().find(|block| block.reserves(address)) {
                Some(block) => Pointee::Freed(block),
                None => Pointee::Unknown,
            },
        }
    }

    fn at_or_before(&self, address: usize) -> Option<&Arc<Block>> {
        self.live.range(..=address).next_back().map(|(_, block)| block)
    }
}
