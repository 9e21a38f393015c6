//! What the hook tells each check.

use std::collections::HashSet;

use crate::gpu::bind::{Effects, MemoryUse, Space};
use crate::gpu::fault::{Place, Trap};
use crate::gpu::launch::Launch;
use crate::gpu::wave::{Wave, lanes_of};
use crate::gpu::{Allocation, Check, FaultKind, Region, View};

/// One wave at one instruction.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub launch: &'a Launch<'a>,
    pub effects: &'a Effects,
    pub wave: &'a Wave,
    pub group: u64,
    /// The wave's index in its workgroup.
    pub index: usize,
    /// Counts the workgroup's memory instructions, from 1. A workgroup's waves take turns, so this orders them all.
    pub time: u32,
}

impl Event<'_> {
    /// A lane's index in the workgroup.
    pub fn thread(&self, lane: usize) -> usize {
        self.index * self.wave.lanes + lane
    }

    pub fn place(&self, action: &'static str, lane: usize) -> Place {
        Place { action, group: self.group, thread: self.thread(lane), pc: self.effects.pc }
    }

    pub fn first_lane(&self) -> usize {
        lanes_of(self.wave.exec()).next().unwrap_or(0)
    }

    /// Such as "element 3 of `y`".
    pub fn describe(&self, space: Space, address: u64) -> String {
        let view = View::nearest(self.launch.dispatch.views, address).filter(|view| view.range.contains(&address));
        match (space, view) {
            (Space::Shared, _) => format!("byte {address} of shared memory"),
            (Space::Scratch, _) => format!("byte {address} of private memory"),
            (Space::Global, Some(view)) => view.element(address),
            (Space::Global, None) => format!("global memory at {address:#x}"),
        }
    }
}

/// An allocation that the kernel has touched.
pub struct Known {
    pub region: Region,
    pub allocation: Allocation,
    /// Those of the launch's views that lie in it.
    pub views: Vec<View>,
}

/// The lanes of one part of an instruction that go to one space, and in global memory to one allocation.
/// All of their bytes exist.
#[derive(Clone, Copy)]
pub struct Touch<'a> {
    pub memory: &'a MemoryUse,
    /// Which of the instruction's parts it is.
    pub part: usize,
    /// The first of the part's registers.
    pub register: usize,
    pub space: Space,
    pub known: Option<&'a Known>,
    pub lanes: u64,
    /// The lanes, less most of those that read what a lane before them among the same 32 does.
    pub distinct: u64,
    pub addresses: &'a [u64; 64],
    /// The bytes for each lane.
    pub size: u64,
}

impl Touch<'_> {
    /// Each lane, with its address.
    #[inline]
    pub fn each(&self) -> impl Iterator<Item = (usize, u64)> + '_ {
        lanes_of(self.lanes).map(|lane| (lane, self.addresses[lane]))
    }

    /// The same, for checks that need not see a broadcast more than once.
    #[inline]
    pub fn each_distinct(&self) -> impl Iterator<Item = (usize, u64)> + '_ {
        lanes_of(self.distinct).map(|lane| (lane, self.addresses[lane]))
    }

    pub fn global_address(&self, address: u64) -> Option<u64> {
        (self.space == Space::Global).then_some(address)
    }
}

/// What the checks of one host thread have found, with one entry for each check and set of instructions.
#[derive(Default)]
pub struct Found {
    pub traps: Vec<Trap>,
    seen: HashSet<(Check, Vec<u64>)>,
}

impl Found {
    #[cold]
    pub fn add(&mut self, check: Check, places: &[Place], address: Option<u64>, text: impl FnOnce() -> String) {
        if self.seen.insert((check, places.iter().map(|place| place.pc).collect())) {
            let mut trap = Trap::new(FaultKind::Check(check), text());
            (trap.0.places, trap.0.address) = (places.to_vec(), address);
            self.traps.push(trap);
        }
    }
}
