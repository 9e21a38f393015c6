//! One host thread's view of global memory: checked, cached and recorded.

use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering};

use super::fault::Trap;
use super::{Access, FaultKind, Memory, Region};

const ACCESSES: [Access; 4] = [Access::Execute, Access::Read, Access::Write, Access::Atomic];

pub struct Global<'a> {
    memory: &'a dyn Memory,
    /// The packet and the queue, which the engine provides and kernels may read.
    own: Region,
    known: [Known; 4],
}

/// What is known for one kind of access.
#[derive(Default)]
struct Known {
    latest: Region,
    regions: Vec<Region>,
    footprint: Footprint,
}

impl<'a> Global<'a> {
    pub fn new(memory: &'a dyn Memory, own: Region) -> Self {
        Self { memory, own, known: Default::default() }
    }

    /// Where `size` bytes at `address` are. The pointer is good for `access` until the dispatch ends.
    #[inline]
    pub fn locate(&mut self, address: u64, size: u64, access: Access) -> Result<*mut u8, Trap> {
        let (pointer, available) = self.locate_some(address, size, access)?;
        if available < size { Err(self.overrun(address, size, access)) } else { Ok(pointer) }
    }

    /// Where `size` bytes are, if they all lie in the region that was used last.
    #[inline]
    pub fn locate_run(&mut self, address: u64, size: u64, access: Access) -> Option<*mut u8> {
        let latest = self.known[access as usize].latest;
        let fits = contains(latest, address) && size <= latest.len - (address - latest.start);
        fits.then(|| self.locate(address, size, access).ok())?
    }

    /// Like [`locate`](Self::locate), but only the first byte must exist. Also gives how many do.
    #[inline]
    pub fn locate_some(&mut self, address: u64, size: u64, access: Access) -> Result<(*mut u8, u64), Trap> {
        if !contains(self.known[access as usize].latest, address) {
            self.known[access as usize].latest = self.find(address, size, access)?;
        }
        let known = &mut self.known[access as usize];
        let offset = address - known.latest.start;
        let available = size.min(known.latest.len - offset);
        known.footprint.add(address..address + available);
        Ok((ptr::with_exposed_provenance_mut((known.latest.host + offset) as usize), available))
    }

    /// Fills `bytes`, or as many of them as the region has. Gives that number.
    pub fn read_some(&mut self, address: u64, bytes: &mut [u8], access: Access) -> Result<usize, Trap> {
        let (pointer, available) = self.locate_some(address, bytes.len() as u64, access)?;
        for (index, chunk) in bytes[..available as usize].chunks_mut(4).enumerate() {
            // SAFETY: the chunk lies within the bytes that were located.
            let word = unsafe { load(pointer.add(4 * index), chunk.len()) };
            chunk.copy_from_slice(&word.to_le_bytes()[..chunk.len()]);
        }
        Ok(available as usize)
    }

    /// The fault of an access that starts in the region that was used last, and ends outside it.
    #[cold]
    pub fn overrun(&self, address: u64, size: u64, access: Access) -> Trap {
        let Region { start, len, .. } = self.known[access as usize].latest;
        refusal(address, size, access, &format!("it runs past the end of the {len} bytes at {start:#x}"))
    }

    /// How many different bytes this thread has touched.
    pub fn footprint_size(&mut self) -> u64 {
        self.known.iter_mut().for_each(|known| known.footprint.merge());
        self.known.iter().flat_map(|known| &known.footprint.runs).map(|run| run.end - run.start).sum()
    }

    /// Tells the memory's owner which bytes this thread touched.
    pub fn report_footprint(&mut self) {
        for (known, access) in self.known.iter_mut().zip(ACCESSES).skip(1) {
            known.footprint.merge();
            for run in known.footprint.runs.drain(..).filter(|run| !contains(self.own, run.start)) {
                self.memory.touched(run, access);
            }
        }
    }

    #[inline(never)]
    fn find(&mut self, address: u64, size: u64, access: Access) -> Result<Region, Trap> {
        let regions = &mut self.known[access as usize].regions;
        let after = regions.partition_point(|region| region.start <= address);
        if let Some(&region) = regions[..after].last().filter(|&&region| contains(region, address)) {
            return Ok(region);
        }
        if access == Access::Read && contains(self.own, address) {
            return Ok(self.own);
        }
        let region = self.memory.region(address, access).map_err(|why| refusal(address, size, access, &why))?;
        if !contains(region, address) {
            return Err(refusal(address, size, access, "no allocation holds it"));
        }
        regions.insert(regions.partition_point(|other| other.start <= region.start), region);
        Ok(region)
    }
}

#[inline]
fn contains(region: Region, address: u64) -> bool {
    address.wrapping_sub(region.start) < region.len
}

/// The start of a report on a bad access, such as "cannot read 4 bytes".
pub fn cannot(access: Access, size: u64) -> String {
    let verb = match access {
        Access::Execute => return "cannot fetch code".into(),
        Access::Read => "read",
        Access::Write => "write",
        Access::Atomic => "atomically update",
    };
    format!("cannot {verb} {size} {}", if size == 1 { "byte" } else { "bytes" })
}

fn refusal(address: u64, size: u64, access: Access, why: &str) -> Trap {
    Trap::new(FaultKind::Memory, format!("{} at {address:#x}: {why}", cannot(access, size))).at_address(address)
}

/// A set of bytes, as runs.
#[derive(Default)]
struct Footprint {
    runs: Vec<Range<u64>>,
    merged: usize,
}

impl Footprint {
    #[inline]
    fn add(&mut self, run: Range<u64>) {
        match self.runs.last_mut() {
            Some(last) if (last.start..=last.end).contains(&run.start) => last.end = last.end.max(run.end),
            _ => {
                self.runs.push(run);
                if self.runs.len() > 2 * self.merged + 1024 {
                    self.merge();
                }
            }
        }
    }

    fn merge(&mut self) {
        self.runs.sort_by_key(|run| run.start);
        self.runs.dedup_by(|next, run| {
            let joins = next.start <= run.end;
            if joins {
                run.end = run.end.max(next.end);
            }
            joins
        });
        self.merged = self.runs.len();
    }
}

// Workgroups on different host threads may race, so every access is atomic. Acquire and release cost nothing on
// x86, and stand in for the waits that order a real wave's accesses.

/// Reads up to four bytes.
///
/// # Safety
/// They must be readable.
#[inline]
pub unsafe fn load(pointer: *mut u8, size: usize) -> u32 {
    if size == 4 && pointer.cast::<u32>().is_aligned() {
        // SAFETY: the caller vouches for the bytes, and they are aligned.
        return unsafe { AtomicU32::from_ptr(pointer.cast()) }.load(Ordering::Acquire);
    }
    // SAFETY: the caller vouches for each of the bytes.
    let byte = |index| unsafe { AtomicU8::from_ptr(pointer.add(index)) }.load(Ordering::Acquire);
    (0..size).fold(0, |word, index| word | u32::from(byte(index)) << (8 * index))
}

/// Writes up to four bytes.
///
/// # Safety
/// They must be writable.
#[inline]
pub unsafe fn store(pointer: *mut u8, size: usize, word: u32) {
    if size == 4 && pointer.cast::<u32>().is_aligned() {
        // SAFETY: the caller vouches for the bytes, and they are aligned.
        return unsafe { AtomicU32::from_ptr(pointer.cast()) }.store(word, Ordering::Release);
    }
    for (index, byte) in word.to_le_bytes().into_iter().take(size).enumerate() {
        // SAFETY: the caller vouches for each of the bytes.
        unsafe { AtomicU8::from_ptr(pointer.add(index)) }.store(byte, Ordering::Release);
    }
}

/// Reads two words. If they are aligned it does so in one step, as the hardware does, which 64-bit flags rely on.
///
/// # Safety
/// They must be readable.
#[inline]
pub unsafe fn load_pair(pointer: *mut u8) -> [u32; 2] {
    // SAFETY: the caller vouches for the bytes, and the alignment is checked.
    unsafe {
        if !pointer.cast::<u64>().is_aligned() {
            return [load(pointer, 4), load(pointer.add(4), 4)];
        }
        let both = AtomicU64::from_ptr(pointer.cast()).load(Ordering::Acquire);
        [both as u32, (both >> 32) as u32]
    }
}

/// Writes two words, in one step if they are aligned.
///
/// # Safety
/// They must be writable.
#[inline]
pub unsafe fn store_pair(pointer: *mut u8, [low, high]: [u32; 2]) {
    // SAFETY: the caller vouches for the bytes, and the alignment is checked.
    unsafe {
        if pointer.cast::<u64>().is_aligned() {
            AtomicU64::from_ptr(pointer.cast()).store(u64::from(high) << 32 | u64::from(low), Ordering::Release);
        } else {
            store(pointer, 4, low);
            store(pointer.add(4), 4, high);
        }
    }
}
