//! A staged upload. Threads fill a ring with small pieces, and the caller sends each run of them that is ready.
//!
//! So the bus starts early, and its copies grow as the threads get ahead. A thread rests once they are far enough ahead,
//! each at another distance, since more threads than the bus needs would take memory's bandwidth from it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::thread;

use hip_sys::{hipEventDisableTiming, hipMemcpyKind};

use super::{LANE, LANES, MOST_THREADS, StagedCopy, helper, uncached};
use crate::Result;
use crate::driver::call;
use crate::order::RawEvent;
use crate::sync::wait_until;

const PIECE: usize = 256 << 10;
/// The runs that the GPU has been given at once.
const MOST_RUNS: usize = 3;
/// Each thread rests one such part of the ring sooner than the last, which leaves even the last some lead.
const LEAD_STEPS: usize = MOST_THREADS + 4;

pub(super) fn run(copy: &StagedCopy<'_>) -> Result<()> {
    let slots = *LANES * LANE / PIECE;
    let ring = &Ring {
        copy,
        pieces: copy.bytes.div_ceil(PIECE),
        taken: AtomicUsize::new(0),
        moved: AtomicUsize::new(0),
        slots: (0..slots).map(|_| AtomicUsize::new(usize::MAX)).collect(),
    };
    thread::scope(|scope| {
        let mut sender = Sender { ring, sent: 0, runs: VecDeque::new() };
        let mut leads = (0..copy.helpers()).map(|index| slots - index * slots / LEAD_STEPS);
        while sender.sent < ring.pieces {
            // Starting a thread takes as long as sending a run. If the system refuses one, the others take its share.
            match leads.next() {
                Some(lead) => _ = helper().spawn_scoped(scope, move || ring.fill_all(lead)),
                None => sender.await_piece(),
            }
            sender.send_run()?;
        }
        Ok(())
    })
}

/// Piece `n` goes through slot `n % slots.len()`.
struct Ring<'a> {
    copy: &'a StagedCopy<'a>,
    pieces: usize,
    /// How many pieces have been taken to be filled in, and how many of those the GPU has read.
    taken: AtomicUsize,
    moved: AtomicUsize,
    /// The piece that was last put in each.
    slots: Vec<AtomicUsize>,
}

impl Ring<'_> {
    fn bytes(&self, pieces: Range<usize>) -> Range<usize> {
        pieces.start * PIECE..self.copy.bytes.min(pieces.end * PIECE)
    }

    fn address(&self, piece: usize) -> *mut u8 {
        self.copy.pinned.0.cast::<u8>().wrapping_add(piece % self.slots.len() * PIECE)
    }

    fn holds(&self, piece: usize) -> bool {
        self.slots[piece % self.slots.len()].load(Acquire) == piece
    }

    /// Takes the next piece, unless that is `lead` ahead of the GPU. `lead` is at most the ring's length.
    fn take(&self, lead: usize) -> Option<usize> {
        let end = self.pieces.min(self.moved.load(Acquire) + lead);
        self.taken.fetch_update(Relaxed, Relaxed, |piece| (piece < end).then_some(piece + 1)).ok()
    }

    fn fill(&self, piece: usize) {
        let bytes = self.bytes(piece..piece + 1);
        // On some hosts, the GPU reads memory a third faster than lines that are dirty in the CPU's caches.
        // SAFETY: the piece lies in the source and is this thread's own, and the GPU has read the slot's last piece.
        unsafe { uncached::copy(self.copy.from.0.cast::<u8>().add(bytes.start), self.address(piece), bytes.len()) };
        self.slots[piece % self.slots.len()].store(piece, Release);
    }

    fn fill_all(&self, lead: usize) {
        let is_over = || self.taken.load(Relaxed) >= self.pieces;
        while !is_over() {
            wait_until(|| self.take(lead).map(|piece| self.fill(piece)).is_some() || is_over());
        }
    }
}

struct Sender<'a> {
    ring: &'a Ring<'a>,
    sent: usize,
    /// The end of each run that the GPU may not have read yet, and the event that follows it.
    runs: VecDeque<(usize, RawEvent)>,
}

impl Sender<'_> {
    /// Helps with the filling until there is something to send.
    fn await_piece(&self) {
        // The runs that are out take up less than this, so there is a piece to take if none is being filled.
        let (ring, lead) = (self.ring, self.ring.slots.len() / 2);
        wait_until(|| {
            while !ring.holds(self.sent)
                && let Some(piece) = ring.take(lead)
            {
                ring.fill(piece);
            }
            ring.holds(self.sent)
        });
    }

    fn send_run(&mut self) -> Result<()> {
        let (ring, first) = (self.ring, self.sent);
        let (StagedCopy { context, stream, to, .. }, slots) = (ring.copy, ring.slots.len());
        let limit = (first + slots / (2 * MOST_RUNS)).min((first + 1).next_multiple_of(slots));
        let end = (first..limit).find(|&piece| !ring.holds(piece)).unwrap_or(limit);
        if end == first {
            return Ok(());
        }
        let (current, bytes) = (context.enter()?, ring.bytes(first..end));
        let event = RawEvent::create(context, hipEventDisableTiming)?;
        // SAFETY: the run lies in the target and in neighbouring slots, which are not filled again until `moved` says so.
        unsafe {
            let (to, from) = (to.0.byte_add(bytes.start), ring.address(first).cast());
            call!(current, hipMemcpyAsync(to, from, bytes.len(), hipMemcpyKind::hipMemcpyHostToDevice, stream.0))?;
            call!(current, hipEventRecord(event.raw(), stream.0))?;
        }
        self.sent = end;
        self.runs.push_back((end, event));
        if self.runs.len() == MOST_RUNS
            && let Some((end, event)) = self.runs.pop_front()
        {
            // SAFETY: the event is live.
            unsafe { call!(current, hipEventSynchronize(event.raw()))? };
            ring.moved.store(end, Release);
        }
        Ok(())
    }
}

/// After a failure, the threads would wait for ever for slots.
impl Drop for Sender<'_> {
    fn drop(&mut self) {
        self.ring.taken.store(self.ring.pieces, Relaxed);
    }
}
