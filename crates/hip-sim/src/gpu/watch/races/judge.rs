//! Decides whether two accesses to a word race, or are how the program synchronises.

use super::cell::{Cell, Kind, Record};
use super::idioms::{Idiom, Idioms};
use super::order::{Knowledge, Releases};
use crate::gpu::Check;
use crate::gpu::bind::{AtomicKind, Data};
use crate::gpu::fault::Place;
use crate::gpu::watch::event::{Event, Found, Touch};

/// One touch, while its words are gone through.
pub struct Judge<'a, 'b> {
    pub event: &'b Event<'b>,
    pub touch: &'b Touch<'b>,
    pub releases: &'a Releases,
    pub idioms: &'b mut Idioms<'a>,
    pub found: &'b mut Found,
    pub knowledge: Knowledge,
    /// What the access acquires: a time in its workgroup, and a release.
    pub learned: (u32, u32),
}

impl Judge<'_, '_> {
    /// Holds a new access against those remembered. Writes of the `same_value` do not race with each other.
    #[inline(always)]
    pub fn compare(&mut self, cell: &mut Cell, new: &Record, address: u64, same_value: bool) {
        for index in 0..cell.records.len() {
            let old = &cell.records[index];
            if old.bytes & new.bytes == 0 {
                continue;
            }
            let commute = match (old.kind, new.kind) {
                (Kind::Read, Kind::Read) => true,
                (Kind::Write, Kind::Write) => same_value,
                (old, new) => old.is_atomic() && new.is_atomic(),
            };
            let is_behind = old.group == new.group && old.time < self.knowledge.horizon;
            let follows = old.is_in_step_with(new) && (old.time != new.time || old.thread == new.thread);
            if !(commute || is_behind || follows) {
                self.resolve(cell, index, new, address);
            }
        }
    }

    /// For two accesses that conflict, and that no barrier orders.
    #[inline(never)]
    fn resolve(&mut self, cell: &mut Cell, index: usize, new: &Record, address: u64) {
        let (old, lanes) = (cell.records[index], self.event.wave.lanes);
        let wave = |record: &Record| (record.group, usize::from(record.thread) / lanes);
        let check = if wave(&old) == wave(new) && old.time != new.time { Check::Lockstep } else { Check::Races };
        let is_ordered = match check {
            Check::Lockstep => old.time < self.knowledge.synchronized,
            _ => self.releases.cover(&old, lanes, self.knowledge.acquired),
        };
        let entry = self.event.launch.descriptor.entry;
        let pc = |record: &Record| entry.wrapping_add_signed(record.offset.into());
        let mut is_atomic = |record: &Record| record.kind.is_atomic() || self.idioms.intent(pc(record)).is_atomic;
        let are_atomic = !is_ordered && is_atomic(&old) && is_atomic(new);
        let mut idiom = |record: &Record| self.idioms.at(pc(record));
        let is_synchronization = match (old.kind, new.kind) {
            (Kind::Flag, Kind::Read) => true,
            _ if is_ordered => return,
            _ if are_atomic => true,
            (Kind::Flag, _) | (_, Kind::Flag) | (Kind::Write, Kind::Swap) | (Kind::Swap, Kind::Write) => true,
            (Kind::Write, Kind::Write) => false,
            (Kind::Write, _) => idiom(new) == Idiom::Poll,
            (_, Kind::Write) => idiom(&old) == Idiom::Poll,
            (Kind::Swap, _) => idiom(new) != Idiom::None,
            (_, Kind::Swap) => idiom(&old) != Idiom::None,
            (_, Kind::Read) => matches!(idiom(new), Idiom::Poll | Idiom::Guess),
            _ => matches!(idiom(&old), Idiom::Poll | Idiom::Guess),
        };
        // Code that follows the size of a wave is right at either.
        let mut pcs = [entry, pc(&old), pc(new)].into_iter();
        let mut is_wrong = || check == Check::Races || pcs.all(|pc| self.idioms.intent(pc).ignores_wave_size);
        let is_finding = !is_synchronization && self.event.launch.dispatch.checks.has(check) && is_wrong();
        if is_synchronization {
            if new.kind == Kind::Read {
                self.acquire(cell);
            }
        } else if is_finding {
            let place = |record: &Record| {
                let action = action(record.kind).1;
                Place { action, group: record.group.into(), thread: record.thread.into(), pc: pc(record) }
            };
            let address = address + u64::from((old.bytes & new.bytes).trailing_zeros());
            let (event, space) = (self.event, self.touch.space);
            self.found.add(check, &[place(new), place(&old)], self.touch.global_address(address), || {
                let (what, first, second) = (event.describe(space, address), action(new.kind).0, action(old.kind).0);
                match check {
                    Check::Lockstep => format!(
                        "race on {what} where waves have 32 lanes: only running in one wave of 64 orders {first} and \
                         {second}, so put `__syncthreads()` between them, or follow `warpSize`"
                    ),
                    _ => format!("race on {what}: nothing orders {first} and {second}"),
                }
            });
        }
    }

    /// For an atomic access that sees the word's value. A write that it sees must have been an atomic store.
    pub fn acquire(&mut self, cell: &mut Cell) {
        let (group, lanes) = (self.event.group as u32, self.event.wave.lanes);
        for record in cell.records.iter_mut().filter(|record| record.bytes != 0 && record.kind != Kind::Read) {
            let is_own = record.group == group && usize::from(record.thread) / lanes == self.event.index;
            if record.group == group && !is_own {
                self.learned.0 = self.learned.0.max(record.time.saturating_add(1));
            }
            if record.kind == Kind::Write && !is_own && self.waits_for_stores() {
                record.kind = Kind::Flag;
            }
        }
        self.learned.1 = self.learned.1.max(cell.release);
    }

    /// Whether this access is one that waits for stores. A counter is not: its first value is plain data.
    fn waits_for_stores(&mut self) -> bool {
        let counts =
            matches!(self.touch.memory.data, Data::Atomic { kind: AtomicKind::IntegerAdd | AtomicKind::Other, .. });
        !counts || self.idioms.at(self.event.effects.pc) == Idiom::Poll
    }
}

/// As a noun and as a participle.
fn action(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Read => ("a read", "read"),
        Kind::Write | Kind::Flag => ("a write", "written"),
        Kind::Atomic | Kind::Swap => ("an atomic update", "updated"),
    }
}
