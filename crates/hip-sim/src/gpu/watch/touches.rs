//! Works out which memory an instruction is about to access.

use std::rc::Rc;

use super::event::{Event, Known, Touch};
use crate::gpu::Access;
use crate::gpu::bind::{Class, Effects, Resolved, Space};
use crate::gpu::launch::Launch;
use crate::gpu::wave::lanes_of;

/// A [`Touch`], as indices.
struct Entry {
    memory: usize,
    register: usize,
    resolved: usize,
    space: Space,
    known: Option<Rc<Known>>,
    lanes: u64,
    distinct: u64,
    size: u64,
}

pub struct Touches {
    entries: Vec<Entry>,
    /// Room for the parts of one instruction.
    resolved: Vec<Resolved>,
    /// Sorted by address.
    known: Vec<Rc<Known>>,
}

impl Touches {
    pub fn new() -> Self {
        Self { entries: Vec::new(), resolved: vec![Resolved::NOWHERE; 4], known: Vec::new() }
    }

    /// Finds the instruction's touches. If any of its bytes does not exist it has none, and executing it will fault.
    pub fn find(&mut self, event: &Event<'_>) {
        self.entries.clear();
        if self.try_find(event).is_none() {
            self.entries.clear();
        }
    }

    pub fn iter<'a>(&'a self, effects: &'a Effects) -> impl Iterator<Item = Touch<'a>> + Clone {
        let entries = if effects.memory.is_empty() { &[][..] } else { &self.entries };
        entries.iter().map(|entry| Touch {
            memory: &effects.memory[entry.memory],
            part: entry.resolved,
            register: entry.register,
            space: entry.space,
            known: entry.known.as_deref(),
            lanes: entry.lanes,
            distinct: entry.distinct,
            addresses: &self.resolved[entry.resolved].addresses,
            size: entry.size,
        })
    }

    fn try_find(&mut self, event: &Event<'_>) -> Option<()> {
        let (launch, uses) = (event.launch, event.effects.memory.iter().enumerate());
        let parts = uses.flat_map(|(index, memory)| memory.parts.iter().map(move |part| (index, memory, part)));
        for (index, (number, memory, part)) in parts.enumerate() {
            let (resolved, size) = (&mut self.resolved[index], memory.size);
            memory.address.resolve(event.wave, part.offset, size, resolved);
            if launch.dispatch.allows_stray_shared {
                resolved.clip_shared(size, launch.descriptor.shared_bytes);
            }
            let (addresses, register) = (&resolved.addresses, part.row);
            let entry = |space, known, lanes, size| {
                let may_broadcast = space == Space::Shared && memory.access == Access::Read;
                let distinct = if may_broadcast { distinct(lanes, addresses) } else { lanes };
                Entry { memory: number, register, resolved: index, space, known, lanes, distinct, size }
            };

            let limits = [launch.descriptor.shared_bytes, launch.descriptor.scratch_bytes.next_multiple_of(4)];
            for (space, limit) in [Space::Shared, Space::Scratch].into_iter().zip(limits) {
                let lanes = resolved.lanes(space);
                if let Some(highest) = lanes_of(lanes).map(|lane| addresses[lane]).max() {
                    (highest + size <= limit.into()).then(|| self.entries.push(entry(space, None, lanes, size)))?;
                }
            }

            let mut rest = resolved.lanes(Space::Global);
            while let Some(first) = lanes_of(rest).next() {
                let known = allocation(&mut self.known, launch, addresses[first])?;
                let room =
                    |lane: usize| known.region.len.saturating_sub(addresses[lane].wrapping_sub(known.region.start));
                // A scalar load may reach a little past the end.
                let size = if event.effects.class == Class::ScalarMemory { size.min(room(first)) } else { size };
                let lanes = lanes_of(rest).fold(0, |lanes, lane| lanes | u64::from(room(lane) >= size) << lane);
                (lanes >> first & 1 == 1).then(|| self.entries.push(entry(Space::Global, Some(known), lanes, size)))?;
                rest &= !lanes;
            }
        }
        Some(())
    }
}

/// A collision in the table only lets a repeat through.
fn distinct(lanes: u64, addresses: &[u64; 64]) -> u64 {
    let mut latest = [u32::MAX; 64];
    lanes_of(lanes).fold(0, |distinct, lane| {
        let key = (addresses[lane] as u32) << 1 | (lane / 32) as u32;
        let slot = &mut latest[(key.wrapping_mul(0x9e37_79b9) >> 26) as usize];
        distinct | u64::from(std::mem::replace(slot, key) != key) << lane
    })
}

fn allocation(all: &mut Vec<Rc<Known>>, launch: &Launch<'_>, address: u64) -> Option<Rc<Known>> {
    let after = all.partition_point(|known| known.region.start <= address);
    if let Some(known) = all[..after].last().filter(|known| address - known.region.start < known.region.len) {
        return Some(known.clone());
    }
    let region = launch.memory.region(address, Access::Read).ok();
    let region = region.filter(|region| address.wrapping_sub(region.start) < region.len)?;
    let lies_inside = |start: u64| start.wrapping_sub(region.start) <= region.len;
    let views = launch.dispatch.views.iter().filter(|view| lies_inside(view.range.start)).cloned().collect();
    let known = Rc::new(Known { region, allocation: launch.memory.allocation(address), views });
    all.insert(after, known.clone());
    Some(known)
}
