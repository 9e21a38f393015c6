//! Memory as one GPU sees it, for the length of one packet.

use std::ptr;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex};

use hip_sim::gpu::{Access, Memory, Region};

use crate::gpu::Gpu;
use crate::memory::{self, Pages, Span};
use crate::{buffers, lock, svm};

/// Why a queue cannot go on.
pub struct Fault {
    pub report: String,
    pub address: u64,
}

impl From<String> for Fault {
    fn from(report: String) -> Self {
        Self { report, address: 0 }
    }
}

pub struct View {
    pub gpu: &'static Gpu,
    /// Everything handed out so far, so that a free on another thread cannot unmap it.
    held: Mutex<Vec<Arc<Pages>>>,
}

impl View {
    pub fn new(gpu: &'static Gpu) -> Self {
        Self { gpu, held: Mutex::default() }
    }

    fn span(&self, address: u64, access: Access) -> Result<Span, String> {
        let elsewhere = || buffers::find(self.gpu, address).or_else(|| svm::find(self.gpu, address));
        let found = memory::find(self.gpu, address, access).or_else(|| elsewhere().map(Ok));
        let span = found.unwrap_or_else(|| Err("nothing is mapped there".into()))?;
        lock(&self.held).extend(span.pages.clone());
        Ok(span)
    }

    /// The host address of `size` bytes, which stays valid as long as this view.
    fn locate(&self, address: u64, size: u64, access: Access) -> Result<*mut u8, Fault> {
        let fault = |why| Fault { report: format!("{access:?} of {size} bytes at {address:#x}: {why}"), address };
        let span = self.span(address, access).map_err(fault)?;
        let offset = address - span.start;
        if size > span.size - offset {
            return Err(fault(format!("its allocation ends at {:#x}", span.start + span.size)));
        }
        Ok((span.host + offset) as *mut u8)
    }

    fn aligned<T>(&self, address: u64) -> Result<*mut T, Fault> {
        let place: *mut T = self.locate(address, size_of::<T>() as u64, Access::Atomic)?.cast();
        if !place.is_aligned() {
            return Err(Fault { report: format!("{address:#x} is misaligned"), address });
        }
        Ok(place)
    }

    pub fn word(&self, address: u64) -> Result<&AtomicU32, Fault> {
        // SAFETY: the place is aligned, and is valid as long as `self`.
        self.aligned(address).map(|place| unsafe { AtomicU32::from_ptr(place) })
    }

    pub fn quad(&self, address: u64) -> Result<&AtomicU64, Fault> {
        // SAFETY: the place is aligned, and is valid as long as `self`.
        self.aligned(address).map(|place| unsafe { AtomicU64::from_ptr(place) })
    }

    pub fn read(&self, address: u64, size: u64) -> Result<Bytes, Fault> {
        let from = self.locate(address, size, Access::Read)?;
        let mut bytes = vec![0; size as usize];
        // SAFETY: both runs have that size, and the vector is new.
        unsafe { ptr::copy_nonoverlapping(from, bytes.as_mut_ptr(), bytes.len()) };
        Ok(Bytes(bytes))
    }

    pub fn copy(&self, to: u64, from: u64, size: u64) -> Result<(), Fault> {
        let (from, to) = (self.locate(from, size, Access::Read)?, self.locate(to, size, Access::Write)?);
        // SAFETY: both runs have that size.
        unsafe { ptr::copy(from, to, size as usize) };
        Ok(())
    }

    pub fn fill(&self, to: u64, pattern: u32, count: u64) -> Result<(), Fault> {
        let to: *mut u32 = self.locate(to, count * 4, Access::Write)?.cast();
        // SAFETY: the run holds that many words.
        (0..count as usize).for_each(|index| unsafe { to.add(index).write_unaligned(pattern) });
        Ok(())
    }
}

// SAFETY: the view holds the pages of every region that it gives out. Regions of the program's own memory are valid
// while the program keeps HIP's rule not to release memory that queued work uses.
unsafe impl Memory for View {
    fn region(&self, address: u64, access: Access) -> Result<Region, String> {
        self.span(address, access).map(|span| Region { start: span.start, len: span.size, host: span.host })
    }
}

/// A copy of a packet or a header, with little-endian fields at byte offsets.
pub struct Bytes(pub Vec<u8>);

impl Bytes {
    fn field<const N: usize>(&self, offset: usize) -> [u8; N] {
        std::array::from_fn(|index| self.0.get(offset + index).copied().unwrap_or_default())
    }

    pub fn u16(&self, offset: usize) -> u16 {
        u16::from_le_bytes(self.field(offset))
    }

    pub fn u32(&self, offset: usize) -> u32 {
        u32::from_le_bytes(self.field(offset))
    }

    pub fn u64(&self, offset: usize) -> u64 {
        u64::from_le_bytes(self.field(offset))
    }
}
