//! What each resource remembers of the work that uses it.

use std::cell::UnsafeCell;
use std::sync::Arc;

use super::timeline::Awaited;
use super::{Access, Mode, Place, Resource, Timeline};
use crate::spin::{SpinGuard, SpinLock};
use crate::{ErrorKind, Result};

/// How many operations record an event at once, after the last that had to be waited for.
const HANDOFF_PATIENCE: u8 = 32;

/// One stream's use of a resource. Zero stands for never.
#[derive(Clone)]
struct Stamp {
    timeline: Arc<Timeline>,
    last_write: u64,
    last_use: u64,
}

impl Stamp {
    /// The operation that must end before the resource may be used in this `mode`.
    #[inline]
    fn obstacle(&self, mode: Mode) -> u64 {
        if mode == Mode::Write { self.last_use } else { self.last_write }
    }
}

/// A stamp leaves only when its work has ended, or a later write is known to follow it. So a failure loses nothing.
#[derive(Default)]
pub(crate) struct Stamps {
    streams: Vec<Stamp>,
    /// Live guards, by [`Mode`].
    guards: [usize; 2],
    /// A bit for each stream that was lately waited for on account of this resource.
    handoffs: u64,
    patience: u8,
}

impl Stamps {
    /// Keeps only the pending work, for a new holder.
    #[inline]
    pub fn hand_over(&mut self) {
        (self.guards, self.handoffs, self.patience) = Default::default();
    }

    /// For memory that is ready once all that `timeline` has enqueued has ended.
    pub fn written_by(timeline: &Arc<Timeline>) -> Self {
        let (mut stamps, number) = (Self::default(), timeline.enqueued());
        stamps.stamp(timeline, number, number);
        stamps
    }

    /// Blocks until all the work has ended. False means that this could not be learned.
    pub fn settle(&self) -> bool {
        self.streams
            .iter()
            .all(|stamp| stamp.timeline.wait(stamp.last_use).is_ok() || stamp.timeline.has_completed(stamp.last_use))
    }

    /// Whether some of the work is on a poisoned device, so that nothing can ever follow it.
    #[inline]
    pub fn is_stuck(&self) -> bool {
        self.streams.iter().any(|Stamp { timeline, last_use, .. }| {
            timeline.context().usable().is_err() && !timeline.has_completed(*last_use)
        })
    }

    #[inline(never)]
    fn stamp(&mut self, timeline: &Arc<Timeline>, last_write: u64, last_use: u64) {
        match self.streams.iter_mut().find(|stamp| Arc::ptr_eq(&stamp.timeline, timeline)) {
            Some(own) => (own.last_write, own.last_use) = (own.last_write.max(last_write), own.last_use.max(last_use)),
            None => self.streams.push(Stamp { timeline: timeline.clone(), last_write, last_use }),
        }
    }

    /// The stream's own stamp, if it has one and no other stream ever did anything that conflicts with `mode`.
    ///
    /// This reads nothing of other streams, whose threads may be busy with the same module or the same weights.
    #[inline]
    fn undisputed(&mut self, timeline: &Arc<Timeline>, mode: Mode) -> Option<&mut Stamp> {
        let mut own = None;
        for stamp in &mut self.streams {
            if Arc::ptr_eq(&stamp.timeline, timeline) {
                own = Some(stamp);
            } else if stamp.obstacle(mode) != 0 {
                return None;
            }
        }
        own
    }

    /// Drops what has ended, and for a writer what it follows anyway.
    fn prune(&mut self, mode: Mode, awaited: &Awaited) {
        self.streams.retain(|Stamp { timeline, last_use, .. }| {
            !(timeline.has_completed(*last_use) || (mode == Mode::Write && awaited.covers(timeline, *last_use)))
        });
    }

    #[inline]
    fn is_guarded_against(&self, mode: Mode) -> bool {
        self.guards[Mode::Write as usize] > 0 || (mode == Mode::Write && self.guards[Mode::Read as usize] > 0)
    }
}

/// One lock covers all stamps, so operations are stamped in one order and never wait for each other in a circle.
/// It is held for nanoseconds, and never around a call to the driver.
static LEDGER: SpinLock<()> = SpinLock::new(());

struct Ledger(#[allow(dead_code)] SpinGuard<'static, ()>);

impl Ledger {
    #[inline]
    fn open() -> Self {
        Self(LEDGER.lock())
    }

    #[inline]
    fn of<'a>(&'a mut self, resource: &'a Resource) -> &'a mut Stamps {
        // SAFETY: only one `Ledger` exists at a time, and it is borrowed uniquely for as long as the result lives.
        unsafe { &mut *resource.stamps.0.get() }
    }
}

pub(crate) struct SharedStamps(UnsafeCell<Stamps>);

// SAFETY: shared access goes through `Ledger::of`.
unsafe impl Sync for SharedStamps {}
impl std::panic::RefUnwindSafe for SharedStamps {}

impl SharedStamps {
    #[inline]
    pub fn new(stamps: Stamps) -> Self {
        Self(UnsafeCell::new(stamps))
    }

    #[inline]
    pub fn get_mut(&mut self) -> &mut Stamps {
        self.0.get_mut()
    }
}

impl Resource {
    /// The pending work, for a piece that is split off.
    pub fn copy_stamps(&self) -> Stamps {
        Stamps { streams: Ledger::open().of(self).streams.clone(), ..Stamps::default() }
    }

    /// Takes over the pending work of a piece that has gone.
    pub fn absorb(&self, piece: Stamps) {
        let mut ledger = Ledger::open();
        let stamps = ledger.of(self);
        for stamp in piece.streams {
            stamps.stamp(&stamp.timeline, stamp.last_write, stamp.last_use);
        }
        stamps.prune(Mode::Read, &Awaited::default());
    }
}

/// What an operation must do besides its own call.
#[derive(Default)]
pub(super) struct Claim {
    /// Operations of other streams to wait for.
    pub conflicts: Vec<(Arc<Timeline>, u64)>,
    /// Whether someone is likely to wait for this very operation.
    pub wants_event: bool,
}

/// Stamps all `accesses` as operation `number` of `timeline`, or none of them.
#[inline(always)]
pub(super) fn claim<'a>(
    timeline: &Arc<Timeline>,
    number: u64,
    awaited: &Awaited,
    accesses: impl Iterator<Item = Access<'a>> + Clone,
) -> Result<Claim> {
    let mut ledger = Ledger::open();
    for Access { resource, mode } in accesses.clone() {
        if ledger.of(resource).is_guarded_against(mode) {
            let why = "the host holds a guard on memory that this work needs";
            return Err(timeline.context().error(ErrorKind::Busy, why));
        }
    }
    let mut claim = Claim::default();
    for Access { resource, mode } in accesses {
        let stamps = ledger.of(resource);
        match stamps.undisputed(timeline, mode) {
            Some(own) if mode == Mode::Write => (own.last_write, own.last_use) = (number, number),
            Some(own) => own.last_use = number,
            None => {
                claim.meet_others(stamps, timeline, mode, awaited);
                stamps.stamp(timeline, if mode == Mode::Write { number } else { 0 }, number);
            }
        }
        if stamps.patience > 0 && stamps.handoffs & timeline.bit() != 0 {
            stamps.patience -= 1;
            claim.wants_event = true;
        }
        claim.wants_event |= matches!(resource.place, Place::Host { .. });
    }
    Ok(claim)
}

impl Claim {
    #[cold]
    fn meet_others(&mut self, stamps: &mut Stamps, timeline: &Arc<Timeline>, mode: Mode, awaited: &Awaited) {
        stamps.prune(mode, awaited);
        for stamp in stamps.streams.iter().filter(|stamp| !Arc::ptr_eq(&stamp.timeline, timeline)) {
            let obstacle = stamp.obstacle(mode);
            if !stamp.timeline.has_completed(obstacle) && !awaited.covers(&stamp.timeline, obstacle) {
                self.conflicts.push((stamp.timeline.clone(), obstacle));
                (stamps.handoffs, stamps.patience) = (stamps.handoffs | stamp.timeline.bit(), HANDOFF_PATIENCE);
            }
        }
    }
}

/// Once an operation's fences are in place, its writes stand for all that it waited for.
pub(super) fn supersede<'a>(awaited: &Awaited, accesses: impl Iterator<Item = Access<'a>>) {
    let mut ledger = Ledger::open();
    accesses.for_each(|access| ledger.of(access.resource).prune(access.mode, awaited));
}

/// The host's right to touch a resource. While it lasts, device work that conflicts with it is refused.
pub(crate) struct HostAccess<'a>(&'a Resource, Mode);

impl<'a> HostAccess<'a> {
    /// Blocks until the device work that conflicts has ended.
    pub fn acquire(resource: &'a Resource, mode: Mode) -> Result<Self> {
        let pending = {
            let mut ledger = Ledger::open();
            let stamps = ledger.of(resource);
            stamps.guards[mode as usize] += 1;
            stamps.streams.clone()
        };
        let access = Self(resource, mode);
        pending.iter().try_for_each(|stamp| stamp.timeline.wait(stamp.obstacle(mode)))?;
        Ok(access)
    }
}

impl Drop for HostAccess<'_> {
    fn drop(&mut self) {
        Ledger::open().of(self.0).guards[self.1 as usize] -= 1;
    }
}
