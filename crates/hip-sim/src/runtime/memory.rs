//! The memory that HIP knows of.
//!
//! As on a real GPU, device memory has addresses that the host cannot use, and kernels see registered memory at such an
//! address too. Those are handed out far apart and not again, so a stray or stale pointer never finds an allocation.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::{Clock, Handle};
use crate::gpu::{Allocation, Written};
use crate::storage::{ALIGNMENT, GAP, Storage};

/// No operating system puts a process's memory here. It lasts for ten million allocations, and then starts over.
const DEVICE_ADDRESSES: Range<usize> = 0x3000_0000_0000..0x5000_0000_0000;
/// Unused addresses on each side of an allocation in that range.
const DEVICE_GAP: usize = 1 << 20;
/// The device library finds the start of a slab of its heap by rounding an address down to this.
const SLAB: usize = 2 << 20;
/// How many freed blocks a machine remembers.
const QUARANTINE_BLOCKS: usize = 256;
/// Freed memory that goes by its host address is held meanwhile, so that the address is not used again. A machine holds
/// blocks up to this size itself. Larger ones share one budget in the process, so that old machines do not add up.
const SMALL_BLOCK: usize = 16 << 10;
const QUARANTINE_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Device,
    Pooled(Handle),
    Managed,
    Pinned,
    Registered,
    /// What `malloc` in kernels hands out.
    Heap,
    /// A segment of a loaded code object.
    Module {
        writable: bool,
    },
}

impl Kind {
    pub fn is_on_device(self) -> bool {
        matches!(self, Self::Device | Self::Pooled(_) | Self::Heap | Self::Module { .. })
    }
}

/// One allocation. Work that names it holds it, so its bytes outlive a mistaken free.
pub(crate) struct Block {
    /// The address that kernels use.
    pub start: usize,
    /// Where its bytes are.
    pub host: usize,
    pub len: usize,
    pub kind: Kind,
    /// The GPU that owns it, or that was current when it was made.
    pub device: usize,
    pub flags: u32,
    /// Set by the call that frees it, which may be long before the free takes effect.
    pub is_doomed: AtomicBool,
    /// Whether managed memory was advised to be coarse-grained.
    pub is_coarse: AtomicBool,
    /// Only for memory that the host cannot write behind our back, and only if kernels are checked for it.
    pub written: Option<Arc<Written>>,
    is_freed: AtomicBool,
    users: Mutex<Clock>,
    /// Registered memory has none: it is the caller's.
    storage: Option<Arc<Storage>>,
}

impl Block {
    pub fn new(bytes: Range<usize>, kind: Kind, device: usize, flags: u32, storage: Option<Arc<Storage>>) -> Self {
        Self {
            start: bytes.start,
            host: bytes.start,
            len: bytes.len(),
            kind,
            device,
            flags,
            is_doomed: AtomicBool::new(false),
            is_coarse: AtomicBool::new(false),
            written: None,
            is_freed: AtomicBool::new(false),
            users: Mutex::default(),
            storage,
        }
    }

    /// Starts a record of which bytes get written.
    pub fn with_written(self) -> Self {
        Self { written: Some(Arc::new(Written::new(self.len))), ..self }
    }

    /// What the checks need to know of it.
    pub fn allocation(&self) -> Allocation {
        let is_fine_grained = match self.kind {
            Kind::Managed => !self.is_coarse.load(Ordering::Relaxed),
            Kind::Pinned => self.flags & hip_sys::hipHostMallocNonCoherent == 0,
            Kind::Registered => self.flags & hip_sys::hipExtHostRegisterCoarseGrained == 0,
            _ => false,
        };
        let is_data = !matches!(self.kind, Kind::Heap | Kind::Module { writable: false });
        Allocation { is_data, is_fine_grained, written: self.written.clone() }
    }

    /// Where the byte is that kernels see at this address.
    pub fn to_host(&self, address: usize) -> usize {
        self.host + (address - self.start)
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

    /// Whether the address is in this block, or in a gap beside it.
    fn reserves(&self, address: usize) -> bool {
        let (before, after) = if self.start == self.host { (0, GAP) } else { (DEVICE_GAP, DEVICE_GAP) };
        (self.start - before..self.start + self.len + after).contains(&address)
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
            Kind::Heap => "the kernels' heap",
            Kind::Module { .. } => "a module",
        };
        write!(f, "the {} bytes of {kind} at {:#x}", self.len, self.start)
    }
}

/// What an address points at.
pub(crate) enum Pointee<'a> {
    Live(&'a Arc<Block>),
    Freed(&'a Block),
    /// Nothing, and certainly not the program's own memory. The text says more.
    Stray(String),
    /// Ordinary host memory, or none.
    Unknown,
}

#[derive(Default)]
pub(crate) struct AddressSpace {
    /// By the address that kernels use.
    live: BTreeMap<usize, Arc<Block>>,
    /// By the address that the host uses.
    registered: BTreeMap<usize, Arc<Block>>,
    quarantine: VecDeque<Freed>,
}

struct Freed {
    block: Block,
    /// What keeps the host from using the address again, for a block that goes by its host address.
    address: Option<Weak<Storage>>,
}

impl Freed {
    fn reserves(&self, address: usize) -> bool {
        self.block.reserves(address) && self.address.as_ref().is_none_or(|storage| storage.strong_count() > 0)
    }
}

fn hold_for_a_while(storage: Arc<Storage>) {
    static HELD: Mutex<VecDeque<Arc<Storage>>> = Mutex::new(VecDeque::new());
    let mut held = HELD.lock().unwrap_or_else(PoisonError::into_inner);
    held.push_back(storage);
    let mut bytes: usize = held.iter().map(|storage| storage.range().len()).sum();
    while bytes > QUARANTINE_BYTES {
        bytes -= held.pop_front().map_or(0, |oldest| oldest.range().len());
    }
}

impl AddressSpace {
    pub fn insert(&mut self, mut block: Block) -> Arc<Block> {
        if matches!(block.kind, Kind::Device | Kind::Pooled(_) | Kind::Registered) {
            block.start = self.fresh_address(block.len) + block.host % ALIGNMENT;
        } else if block.kind == Kind::Heap {
            block.start = self.fresh_address(block.len + SLAB).next_multiple_of(SLAB);
        }
        let block = Arc::new(block);
        self.live.insert(block.start, block.clone());
        if block.kind == Kind::Registered {
            self.registered.insert(block.host, block.clone());
        }
        block
    }

    /// Machines draw from one supply, so that one's pointer means nothing to another.
    fn fresh_address(&self, len: usize) -> usize {
        static USED: AtomicUsize = AtomicUsize::new(0);
        let size = len.next_multiple_of(DEVICE_GAP) + 2 * DEVICE_GAP;
        loop {
            let start = DEVICE_ADDRESSES.start + USED.fetch_add(size, Ordering::Relaxed) % DEVICE_ADDRESSES.len();
            if !self.overlaps(start..start + size) {
                // No better aligned than HIP promises.
                return start + DEVICE_GAP + ALIGNMENT;
            }
        }
    }

    pub fn remove(&mut self, block: &Block) {
        block.is_freed.store(true, Ordering::Relaxed);
        self.live.remove(&block.start);
        if block.kind == Kind::Registered {
            self.registered.remove(&block.host);
        }
        let mut held = block.storage.clone().filter(|_| block.start == block.host);
        let address = held.as_ref().map(Arc::downgrade);
        if let Some(large) = held.take_if(|storage| storage.range().len() > SMALL_BLOCK) {
            hold_for_a_while(large);
        }
        let block = Block { host: block.host, ..Block::new(block.range(), block.kind, block.device, 0, held) };
        self.quarantine.push_back(Freed { block, address });
        if self.quarantine.len() > QUARANTINE_BLOCKS {
            self.quarantine.pop_front();
        }
    }

    /// Lets go of the blocks that were freed, and of the live ones that `is_lost`.
    pub fn discard(&mut self, is_lost: impl Fn(&Block) -> bool) {
        self.live.retain(|_, block| !is_lost(block));
        self.registered.retain(|_, block| !is_lost(block));
        self.quarantine = VecDeque::new();
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Arc<Block>> {
        self.live.values()
    }

    pub fn overlaps(&self, range: Range<usize>) -> bool {
        let reaches = |(start, block): (&usize, &Arc<Block>)| start + block.len > range.start;
        [&self.live, &self.registered].iter().any(|blocks| blocks.range(..range.end).next_back().is_some_and(reaches))
    }

    /// The address that kernels use for the same byte. It differs only for registered memory.
    pub fn to_device(&self, address: usize) -> usize {
        match self.registered.range(..=address).next_back() {
            Some((host, block)) if address - host < block.len => block.start + (address - host),
            _ => address,
        }
    }

    pub fn live(&self, address: usize) -> Option<&Arc<Block>> {
        let (_, block) = self.live.range(..=address).next_back()?;
        block.range().contains(&address).then_some(block)
    }

    pub fn find(&self, address: usize) -> Pointee<'_> {
        if let Some(block) = self.live(address) {
            return Pointee::Live(block);
        }
        let neighbours = [self.live.range(..=address).next_back(), self.live.range(address..).next()];
        if let Some((start, block)) = neighbours.into_iter().flatten().find(|(_, block)| block.reserves(address)) {
            Pointee::Stray(format!("out of bounds: byte {} of {block}", address.wrapping_sub(*start) as isize))
        } else if let Some(freed) = self.quarantine.iter().find(|freed| freed.reserves(address)) {
            Pointee::Freed(&freed.block)
        } else if DEVICE_ADDRESSES.contains(&address) {
            Pointee::Stray(format!("use after free, or far out of bounds: no allocation holds {address:#x}"))
        } else {
            Pointee::Unknown
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn machines_together_hold_no_more_freed_memory_than_one_may() {
        const LEN: usize = 4 << 20;
        let machine_that_freed = |_| {
            let (mut space, storage) = (AddressSpace::default(), Arc::new(Storage::new(LEN).unwrap()));
            let block = space.insert(Block::new(storage.range(), Kind::Pinned, 0, 0, Some(storage.clone())));
            space.remove(&block);
            assert!(matches!(space.find(block.start), Pointee::Freed(_)));
            (space, Arc::downgrade(&storage))
        };
        let machines = Vec::from_iter((0..30).map(machine_that_freed));
        let held = machines.iter().filter(|(_, storage)| storage.strong_count() > 0).count();
        assert_eq!(held * LEN, QUARANTINE_BYTES);
    }
}
