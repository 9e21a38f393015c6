//! What streams do, and what doing it checks.

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use hip_sys::hipError_t;

use super::lanes::Operation;
use super::races::Touch;
use super::{Block, Clock, Kind, Launch, Session};
use crate::failure::{Failure, Result};
use crate::gpu::{Access, Written};

#[derive(Clone)]
pub(crate) enum Work {
    Nothing,
    /// Notes the time.
    Mark(Arc<OnceLock<Instant>>),
    Copy {
        to: Rows,
        from: Rows,
    },
    /// `pattern` has 1, 2 or 4 bytes, and divides the width.
    Fill {
        to: Rows,
        pattern: Vec<u8>,
    },
    Launch(Arc<Launch>),
    /// Pool memory becomes usable.
    Acquire(Arc<Block>),
    /// Pool memory is freed.
    Release(Arc<Block>),
    Callback(Arc<dyn Fn(hipError_t) + Send + Sync>),
}

/// One side of a copy. The rows are not empty, and lie inside the block.
#[derive(Clone)]
pub(crate) struct Rows {
    pub address: usize,
    pub pitch: usize,
    pub width: usize,
    pub height: usize,
    /// None for pageable memory, which the caller keeps valid until the copy has ended.
    pub block: Option<Arc<Block>>,
}

impl Rows {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.ranges().any(|row| {
            let last =
                (row.end - 1).checked_sub(other.address).map(|reach| (reach / other.pitch).min(other.height - 1));
            last.is_some_and(|last| other.address + last * other.pitch + other.width > row.start)
        })
    }

    fn pointer(&self, row: &Range<usize>) -> *mut u8 {
        self.block.as_ref().map_or(row.start, |block| block.to_host(row.start)) as *mut u8
    }

    /// The record of which bytes of the block were written, and a row's place in it.
    fn written(&self, row: &Range<usize>) -> Option<(&Written, Range<u64>)> {
        let block = self.block.as_ref()?;
        Some((block.written.as_deref()?, (row.start - block.start) as u64..(row.end - block.start) as u64))
    }

    fn accesses(&self, access: Access) -> impl Iterator<Item = (Range<usize>, Access)> {
        self.ranges().map(move |row| (row, access))
    }

    fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.height).map(|row| self.address + row * self.pitch).map(|start| start..start + self.width)
    }
}

impl Work {
    /// The allocations that it was given.
    pub fn blocks(&self) -> impl Iterator<Item = &Arc<Block>> {
        let lists: [&[Arc<Block>]; 2] = match self {
            Self::Copy { to, from } => [to.block.as_slice(), from.block.as_slice()],
            Self::Fill { to, .. } => [to.block.as_slice(), &[]],
            Self::Launch(launch) => [&launch.blocks, &[]],
            Self::Acquire(block) => [std::slice::from_ref(block), &[]],
            Self::Nothing | Self::Mark(_) | Self::Release(_) | Self::Callback(_) => [&[], &[]],
        };
        lists.into_iter().flatten()
    }
}

impl Session {
    pub(super) fn perform(&mut self, operation: &Operation) {
        match &operation.work {
            Work::Mark(time) => _ = time.set(Instant::now()),
            Work::Release(block) => {
                self.doomed_bytes -= block.len;
                self.release(block, &operation.clock, operation.call);
            }
            _ if self.devices[operation.device].fault.is_some() => {}
            _ => {
                if let Err(fault) = self.access_memory(operation) {
                    self.devices[operation.device].fault.get_or_insert(fault);
                }
            }
        }
        let state = &mut **self;
        state.history.sweep(|| state.lanes.settled());
    }

    /// Frees a block at a point that comes after `clock`, and reports work that the free is not ordered after.
    pub fn release(&mut self, block: &Block, clock: &Clock, call: &'static str) {
        let touch = self.history.erase(block.range(), clock);
        let lane = block.users().ahead_of(clock).next();
        let user = touch.map(|(_, touch)| touch.to_string()).or(lane.map(|lane| format!("work on queue {lane}")));
        if let Some(user) = user {
            let what = if matches!(block.kind, Kind::Module { .. }) { "unloaded" } else { "freed" };
            self.report_misuse(
                block.device,
                format!("{call}: {what} under queued work: nothing waited for {user}, which uses {block}"),
            );
        }
        self.memory.remove(block);
    }

    fn access_memory(&mut self, operation: &Operation) -> Result {
        if let Some(block) = operation.work.blocks().find(|block| block.is_freed()) {
            let user = match &operation.work {
                Work::Launch(launch) => format!("kernel `{}`", launch.kernel.name),
                _ => operation.call.to_owned(),
            };
            let report = format!("use after free: {user} uses {block}, which had been freed when it ran");
            return Err(Failure::new(hipError_t::hipErrorIllegalAddress, report));
        }
        match &operation.work {
            Work::Copy { to, from } => {
                for (target, source) in to.ranges().zip(from.ranges()) {
                    // SAFETY: a row is in a block that is not freed, or in pageable memory that the caller keeps valid.
                    unsafe { to.pointer(&target).copy_from(from.pointer(&source), to.width) };
                    match (to.written(&target), from.written(&source)) {
                        (Some((written, bytes)), Some((source, from))) => written.copy(bytes, source, from.start),
                        (Some((written, bytes)), None) => written.fill(bytes),
                        (None, _) => {}
                    }
                }
                self.touch(operation, from.accesses(Access::Read).chain(to.accesses(Access::Write)));
            }
            Work::Fill { to, pattern } => {
                // SAFETY: each row is in a block that is not freed, and holds the pattern at least once.
                to.ranges().for_each(|row| unsafe { fill(to.pointer(&row), to.width, pattern) });
                to.ranges().filter_map(|row| to.written(&row)).for_each(|(written, bytes)| written.fill(bytes));
                self.touch(operation, to.accesses(Access::Write));
            }
            Work::Launch(launch) => {
                let system = self.system;
                let ran = self.unlocked(|| launch.run(system))?;
                let accesses = ran.file(&mut self.devices[launch.device])?;
                self.touch(operation, accesses);
            }
            Work::Acquire(block) => self.touch(operation, [(block.range(), Access::Write)]),
            Work::Nothing | Work::Mark(_) | Work::Release(_) | Work::Callback(_) => {}
        }
        Ok(())
    }

    /// Records all of an operation's accesses, and reports the first that races.
    fn touch(&mut self, operation: &Operation, accesses: impl IntoIterator<Item = (Range<usize>, Access)>) {
        let kernel = if let Work::Launch(launch) = &operation.work { Some(launch.kernel.name.clone()) } else { None };
        let (lane, number, mut first) = (operation.lane, operation.number(), None);
        for (range, access) in accesses {
            let touch = Touch { access, lane, number, call: operation.call, kernel: kernel.clone() };
            let race = self.history.touch(range, &touch, &operation.clock);
            first = first.or(race.map(|race| (race, touch)));
        }
        if let Some(((bytes, rival), touch)) = first {
            let place = match self.memory.live(bytes.start) {
                Some(block) => format!("bytes {}..{} of {block}", bytes.start - block.start, bytes.end - block.start),
                None => format!("{} bytes of host memory at {:#x}", bytes.len(), bytes.start),
            };
            self.report_race(operation.device, format!("race on {place}: nothing orders {rival} and {touch}"));
        }
    }
}

/// Doubles the filled part until it is the whole.
///
/// # Safety
/// `len` bytes are writable at `start`, and that is no fewer than the pattern has.
unsafe fn fill(start: *mut u8, len: usize, pattern: &[u8]) {
    let mut filled = pattern.len();
    // SAFETY: each copy stays within `len`.
    unsafe {
        start.copy_from(pattern.as_ptr(), filled);
        while filled < len {
            start.add(filled).copy_from(start, filled.min(len - filled));
            filled *= 2;
        }
    }
}
