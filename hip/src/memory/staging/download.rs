//! A staged download. Each thread has a lane of two slots, and drains one while the GPU fills the other.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, panic, thread};

use hip_sys::{hipEventDisableTiming, hipMemcpyKind};

use super::{LANE, LANES, StagedCopy, helper, uncached};
use crate::Result;
use crate::driver::call;
use crate::order::RawEvent;

/// Smaller slots spend their time in the driver's lock.
const SLOT: usize = LANE / 2;

pub(super) fn run(copy: &StagedCopy<'_>) -> Result<()> {
    let download = Download { copy, next: AtomicUsize::new(0) };
    let work = |lane| download.work(lane).inspect_err(|_| download.next.store(copy.bytes, Relaxed));
    thread::scope(|scope| {
        // If the system refuses a thread, the others take its share.
        let helpers = Vec::from_iter(
            (1..*LANES).take(copy.helpers()).map_while(|lane| helper().spawn_scoped(scope, move || work(lane)).ok()),
        );
        let joined =
            helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        joined.fold(work(0), Result::and)
    })
}

struct Download<'a> {
    copy: &'a StagedCopy<'a>,
    /// The offset of the first piece that no thread has taken.
    next: AtomicUsize,
}

struct Slot {
    address: *mut c_void,
    filled: RawEvent,
    /// The bytes that the GPU was last told to put there.
    piece: Option<Range<usize>>,
}

impl Download<'_> {
    /// Moves pieces through one lane until none is left.
    fn work(&self, lane: usize) -> Result<()> {
        let slot = |offset| {
            let address = self.copy.pinned.0.wrapping_byte_add(lane * LANE + offset);
            let filled = RawEvent::create(self.copy.context, hipEventDisableTiming);
            filled.map(|filled| Slot { address, filled, piece: None })
        };
        let (mut slot, mut other) = (slot(0)?, slot(SLOT)?);
        while let Some(piece) = self.take() {
            self.start(&mut slot, piece)?;
            mem::swap(&mut slot, &mut other);
            self.finish(&mut slot)?;
        }
        self.finish(&mut other)
    }

    fn take(&self) -> Option<Range<usize>> {
        let offset = self.next.fetch_add(SLOT, Relaxed);
        (offset < self.copy.bytes).then(|| offset..self.copy.bytes.min(offset + SLOT))
    }

    fn start(&self, slot: &mut Slot, piece: Range<usize>) -> Result<()> {
        let (current, stream) = (self.copy.context.enter()?, self.copy.stream.0);
        let (from, kind) = (self.copy.from.0.wrapping_byte_add(piece.start), hipMemcpyKind::hipMemcpyDeviceToHost);
        // SAFETY: the slot is idle and this thread's own, and the piece lies in the source.
        unsafe {
            call!(current, hipMemcpyAsync(slot.address, from, piece.len(), kind, stream))?;
            call!(current, hipEventRecord(slot.filled.raw(), stream))?;
        }
        slot.piece = Some(piece);
        Ok(())
    }

    /// Leaves the slot idle.
    fn finish(&self, slot: &mut Slot) -> Result<()> {
        let Some(piece) = slot.piece.take() else { return Ok(()) };
        let to = self.copy.to.0.wrapping_byte_add(piece.start);
        // SAFETY: after the event the GPU is done with the slot. The piece lies in the target, and is this thread's own.
        unsafe {
            call!(self.copy.context.enter()?, hipEventSynchronize(slot.filled.raw()))?;
            uncached::copy(slot.address.cast::<u8>(), to.cast(), piece.len());
        }
        Ok(())
    }
}
