//! Shared virtual memory: ranges of the program's own memory that GPUs use at the same address.
//!
//! Managed memory is built on it. Nothing migrates here, so advice is only kept for the runtime to read back.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::abi::{self, PAGE};
use crate::gpu::Gpu;
use crate::memory::Span;
use crate::{Reply, lock};

const PREFERRED_LOCATION: u32 = 0;
const PREFETCH_LOCATION: u32 = 1;
const ACCESS: u32 = 2;
const ACCESS_IN_PLACE: u32 = 3;
const NO_ACCESS: u32 = 4;
const SET_FLAGS: u32 = 5;
const CLEAR_FLAGS: u32 = 6;
const GRANULARITY: u32 = 7;

const NOWHERE: u32 = u32::MAX;
const HOST_ACCESS_AND_COHERENT: u32 = 3;

/// Linux offers it from gfx9 on, and the runtime uses it only if every GPU has it.
pub fn is_offered() -> bool {
    Gpu::all().iter().all(|gpu| gpu.major() >= 9)
}

#[derive(Clone, Copy)]
struct Attributes {
    preferred: u32,
    prefetched: u32,
    flags: u32,
    granularity: u32,
    /// The set of GPUs that have access, and of those the ones that have it in place.
    accessible: u32,
    in_place: u32,
}

impl Attributes {
    const UNSET: Self = Self {
        preferred: NOWHERE,
        prefetched: NOWHERE,
        flags: HOST_ACCESS_AND_COHERENT,
        granularity: 9,
        accessible: 0,
        in_place: 0,
    };

    fn set(&mut self, &abi::SvmAttribute { kind, value }: &abi::SvmAttribute) -> Reply {
        match kind {
            PREFERRED_LOCATION => self.preferred = value,
            PREFETCH_LOCATION => self.prefetched = value,
            SET_FLAGS => self.flags |= value,
            CLEAR_FLAGS => self.flags &= !value,
            GRANULARITY => self.granularity = value,
            ACCESS | ACCESS_IN_PLACE | NO_ACCESS => {
                let bit = Gpu::with_id(value)?.bit();
                self.accessible = self.accessible & !bit | if kind == NO_ACCESS { 0 } else { bit };
                self.in_place = self.in_place & !bit | if kind == ACCESS_IN_PLACE { bit } else { 0 };
            }
            _ => return Err(libc::EINVAL),
        }
        Ok(())
    }

    fn get(&self, abi::SvmAttribute { kind, value }: &mut abi::SvmAttribute) -> Reply {
        match *kind {
            PREFERRED_LOCATION => *value = self.preferred,
            PREFETCH_LOCATION => *value = self.prefetched,
            SET_FLAGS => *value = self.flags,
            CLEAR_FLAGS => *value = !self.flags,
            GRANULARITY => *value = self.granularity,
            ACCESS | ACCESS_IN_PLACE | NO_ACCESS => {
                *kind = match Gpu::with_id(*value)?.bit() {
                    bit if self.in_place & bit != 0 => ACCESS_IN_PLACE,
                    bit if self.accessible & bit != 0 => ACCESS,
                    _ => NO_ACCESS,
                }
            }
            _ => return Err(libc::EINVAL),
        }
        Ok(())
    }
}

/// Each entry holds from its address up to the next entry's.
static STEPS: Mutex<BTreeMap<u64, Attributes>> = Mutex::new(BTreeMap::new());

fn at(steps: &BTreeMap<u64, Attributes>, address: u64) -> Attributes {
    steps.range(..=address).next_back().map_or(Attributes::UNSET, |(_, attributes)| *attributes)
}

/// Sets attributes on a range, or reads those of its first page.
pub fn request(range: &abi::Svm, attributes: &mut [abi::SvmAttribute]) -> Reply {
    let (start, end) = (range.start, range.start.checked_add(range.size).ok_or(libc::EINVAL)?);
    if start >= end || (start | end) % PAGE != 0 || !is_offered() {
        return Err(libc::EINVAL);
    }
    if !host_has(start) || !host_has(end - 1) {
        return Err(libc::EFAULT);
    }
    let mut steps = lock(&STEPS);
    if range.is_query != 0 {
        return attributes.iter_mut().try_for_each(|attribute| at(&steps, start).get(attribute));
    }
    for edge in [start, end] {
        let here = at(&steps, edge);
        steps.insert(edge, here);
    }
    steps.range_mut(start..end).try_for_each(|(_, step)| attributes.iter().try_for_each(|each| step.set(each)))
}

/// The unbroken run around `address` that this GPU has access to.
pub fn find(gpu: &Gpu, address: u64) -> Option<Span> {
    let steps = lock(&STEPS);
    let is_open = |(_, attributes): &(&u64, &Attributes)| attributes.accessible & gpu.bit() != 0;
    let (&start, _) = steps.range(..=address).rev().take_while(is_open).last()?;
    let (&end, _) = steps.range(address + 1..).find(|step| !is_open(step))?;
    host_has(address).then_some(Span { start, size: end - start, host: start, pages: None })
}

/// Whether the process can read this byte. Linux learns when memory is unmapped, but the stand-in has to ask.
fn host_has(address: u64) -> bool {
    let mut byte = 0u8;
    let ours = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
    let theirs = libc::iovec { iov_base: address as *mut _, iov_len: 1 };
    // SAFETY: `ours` is one writable byte. The kernel checks the other address.
    unsafe { libc::process_vm_readv(libc::getpid(), &ours, 1, &theirs, 1, 0) == 1 }
}
