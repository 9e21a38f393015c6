//! What orders one wave's access before another's.
//!
//! Within a workgroup, a wave has a horizon: everything that the group did before that time is ordered before it.
//! Barriers move it, and so does reading a flag that another wave of the group has set.
//!
//! Between workgroups, any write to global memory may be a flag, so each is a numbered release. It covers what lies
//! behind the wave's horizon, and the wave's own accesses up to the first write that it has not waited for. Waiting
//! is all that a fence amounts to in machine code. Reading a flag acquires its release and all with lower numbers,
//! which orders more than the program did, never less, and costs the same however many workgroups there are.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::cell::Record;

/// What one wave is ordered after.
#[derive(Clone, Copy, Default)]
pub struct Knowledge {
    pub horizon: u32,
    /// The highest release that it has acquired.
    pub acquired: u32,
    /// Until this time, its two halves are ordered on purpose.
    pub synchronized: u32,
    latest: Release,
}

#[derive(Clone, Copy, Default)]
struct Release {
    number: u32,
    /// It covers the accesses before these times: the group's, and the wave's own.
    group: u32,
    own: u32,
}

#[derive(Default)]
pub struct Releases {
    count: AtomicU32,
    /// By workgroup and wave, in rising order.
    made: Mutex<HashMap<u32, Vec<Vec<Release>>>>,
}

impl Releases {
    fn made(&self) -> MutexGuard<'_, HashMap<u32, Vec<Vec<Release>>>> {
        self.made.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn latest(&self) -> u32 {
        self.count.load(Ordering::SeqCst)
    }

    /// Gives the number that a reader acquires. The wave's accesses before `own` are complete.
    pub fn release(&self, group: u32, wave: usize, knowledge: &mut Knowledge, own: u32) -> u32 {
        if own > knowledge.latest.own || knowledge.horizon > knowledge.latest.group {
            let mut made = self.made();
            let number = self.count.fetch_add(1, Ordering::SeqCst).saturating_add(1);
            knowledge.latest = Release { number, group: knowledge.horizon, own };
            let waves = made.entry(group).or_default();
            waves.resize_with(waves.len().max(wave + 1), Vec::new);
            waves[wave].push(knowledge.latest);
        }
        knowledge.latest.number.max(knowledge.acquired)
    }

    /// Whether a release up to `acquired` covers the access.
    pub fn cover(&self, access: &Record, lanes: usize, acquired: u32) -> bool {
        let covers = |(wave, releases): (usize, &Vec<Release>)| {
            let known = &releases[..releases.partition_point(|release| release.number <= acquired)];
            let is_own = wave == usize::from(access.thread) / lanes;
            known.last().is_some_and(|last| access.time < last.group || is_own && access.time < last.own)
        };
        acquired > 0 && self.made().get(&access.group).is_some_and(|waves| waves.iter().enumerate().any(covers))
    }
}
