//! Large copies to and from ordinary memory, through pinned memory on several threads.
//!
//! A driver stages such a copy on one thread, whose `memcpy` is several times slower than the bus. Here each thread
//! has a lane of two slots: it fills or drains one while the GPU moves the other.

use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex};
use std::{mem, thread};

use hip_sys::{hipEventDisableTiming, hipHostMallocPortable, hipMemcpyKind, hipStream_t, ihipStream_t};

use super::uncached;
use crate::driver::{Context, Raw, call, lock, output};
use crate::order::RawEvent;
use crate::{Device, Platform, Result};

/// Smaller slots spend their time in the driver's lock.
const SLOT: usize = 2 << 20;
const LANE: usize = 2 * SLOT;
/// More gained nothing on 16 cores.
const MOST_LANES: usize = 12;
/// Below this, starting threads costs what they gain.
const SMALLEST: usize = 8 << 20;

static LANES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).clamp(2, MOST_LANES));

/// The pinned memory that a runtime's devices share. It is allocated on first use.
#[derive(Clone, Default)]
pub(crate) struct StagingArea(Arc<Mutex<Area>>);

#[derive(Default)]
struct Area {
    lanes: Option<Lanes>,
    /// A GPU may still be using lanes that were leaked. New ones would pass the limit.
    is_lost: bool,
}

/// One device's use of the area.
pub(crate) struct Staging {
    area: StagingArea,
    enabled: AtomicBool,
}

struct Lanes {
    context: Arc<Context>,
    address: Raw<c_void>,
}

impl Drop for Lanes {
    fn drop(&mut self) {
        // SAFETY: the memory is ours, and a copy that may still be using it forgets this value instead.
        self.context.clean_up(|current| unsafe { call!(current, hipHostFree(self.address.0)) });
    }
}

impl Device {
    /// Sets whether copies of 8 MiB or more between ordinary slices and this device go through pinned memory, on up
    /// to 12 threads. A runtime pins at most 48 MiB for that, from the first such copy until this turns it off.
    ///
    /// It is on for NVIDIA, where it is several times faster. It has not been timed on AMD, so there it is off.
    pub fn set_staging(&self, enabled: bool) {
        self.staging().enabled.store(enabled, Relaxed);
        if !enabled {
            drop(lock(&self.staging().area.0).lanes.take());
        }
    }
}

impl Staging {
    pub fn new(area: &StagingArea, platform: Platform) -> Self {
        Self { area: area.clone(), enabled: AtomicBool::new(platform == Platform::Nvidia) }
    }

    fn is_for(&self, bytes: usize) -> bool {
        bytes >= SMALLEST && self.enabled.load(Relaxed)
    }

    /// Readies new memory for a download, which would spend most of its time on a page fault for every 4 KiB.
    pub(super) fn prepare(&self, untouched: &mut [u8]) {
        if self.is_for(untouched.len()) {
            #[cfg(target_os = "linux")]
            {
                const HUGE_PAGE: usize = 2 << 20;
                let aligned = untouched.split_at_mut(untouched.as_ptr().addr().wrapping_neg() % HUGE_PAGE).1;
                let bytes = aligned.len() - aligned.len() % HUGE_PAGE;
                // SAFETY: the range lies in the slice, and this advice changes no contents. It may be refused.
                unsafe { libc::madvise(aligned.as_mut_ptr().cast(), bytes, libc::MADV_HUGEPAGE) };
            }
        }
    }

    /// Makes the copy and waits for it. `None` leaves it to the driver: it is small, or the area is not to be had.
    ///
    /// # Safety
    /// Both ends hold `bytes`, and `kind` says where they are. `stream` is live, and of the context's device.
    pub(super) unsafe fn copy(
        &self,
        context: &Arc<Context>,
        stream: hipStream_t,
        (from, to): (*const c_void, *mut c_void),
        bytes: usize,
        kind: hipMemcpyKind,
    ) -> Option<Result<()>> {
        let crosses_the_bus =
            matches!(kind, hipMemcpyKind::hipMemcpyHostToDevice | hipMemcpyKind::hipMemcpyDeviceToHost);
        if !crosses_the_bus || !self.is_for(bytes) {
            return None;
        }
        // Waiting here would tie this stream to whatever another is waiting for.
        let mut area = self.area.0.try_lock().ok().filter(|area| !area.is_lost)?;
        let lanes = area.lanes.take().map_or_else(|| Lanes::allocate(context), Ok);
        let lanes = lanes.inspect_err(|error| log::debug!("copying without staging: {error}")).ok()?;

        let (from, to, stream) = (Raw(from.cast_mut()), Raw(to), Raw(stream));
        let copy = StagedCopy { context, stream, from, to, bytes, kind, next: AtomicUsize::new(0) };
        // One thread waits for earlier work, since each would spin.
        let copied = copy.synchronize().and_then(|()| copy.on_threads(&lanes));
        let ended = copy.synchronize();
        area.is_lost = ended.is_err();
        if area.is_lost {
            mem::forget(lanes)
        } else {
            area.lanes = Some(lanes)
        }
        Some(copied.and(ended))
    }
}

impl Lanes {
    fn allocate(context: &Arc<Context>) -> Result<Self> {
        // SAFETY: the call writes one address.
        let address = output(|address| unsafe {
            call!(context.enter()?, hipHostMalloc(address, *LANES * LANE, hipHostMallocPortable))
        })?;
        Ok(Self { context: context.clone(), address: Raw(address) })
    }
}

/// A copy under way. Its fields are as [`Staging::copy`] requires.
struct StagedCopy<'a> {
    context: &'a Arc<Context>,
    stream: Raw<ihipStream_t>,
    from: Raw<c_void>,
    to: Raw<c_void>,
    bytes: usize,
    kind: hipMemcpyKind,
    /// The offset of the first piece that no thread has taken.
    next: AtomicUsize,
}

struct Slot {
    address: *mut c_void,
    moved: RawEvent,
    /// The piece that the GPU was last told to move through it.
    piece: Option<Piece>,
}

#[derive(Clone, Copy)]
struct Piece {
    from: *const c_void,
    to: *mut c_void,
    bytes: usize,
}

impl StagedCopy<'_> {
    fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is live.
        unsafe { call!(self.context.enter()?, hipStreamSynchronize(self.stream.0)) }
    }

    fn on_threads(&self, lanes: &Lanes) -> Result<()> {
        let work = |lane: usize| {
            let outcome = self.work(lanes.address.get().wrapping_byte_add(lane * LANE));
            outcome.inspect_err(|_| self.next.store(self.bytes, Relaxed))
        };
        thread::scope(|scope| {
            // If the system refuses a thread, the others take its share.
            let helpers = Vec::from_iter((1..(self.bytes / SLOT).min(*LANES)).map_while(|lane| {
                thread::Builder::new().name("hip-staging".into()).spawn_scoped(scope, move || work(lane)).ok()
            }));
            let joined = helpers
                .into_iter()
                .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            joined.fold(work(0), Result::and)
        })
    }

    fn take(&self) -> Option<Piece> {
        let offset = self.next.fetch_add(SLOT, Relaxed);
        (offset < self.bytes).then(|| Piece {
            from: self.from.0.wrapping_byte_add(offset),
            to: self.to.0.wrapping_byte_add(offset),
            bytes: SLOT.min(self.bytes - offset),
        })
    }

    /// Moves pieces through one lane until none is left.
    fn work(&self, lane: *mut c_void) -> Result<()> {
        let slot = |address| {
            RawEvent::create(self.context, hipEventDisableTiming).map(|moved| Slot { address, moved, piece: None })
        };
        let (mut slot, mut other) = (slot(lane)?, slot(lane.wrapping_byte_add(SLOT))?);
        while let Some(piece) = self.take() {
            self.start(&mut slot, piece)?;
            mem::swap(&mut slot, &mut other);
            self.finish(&mut slot)?;
        }
        self.finish(&mut other)
    }

    fn start(&self, slot: &mut Slot, piece: Piece) -> Result<()> {
        let current = self.context.enter()?;
        // SAFETY: the slot is idle and this thread's own. The piece lies in both ends, and no other thread has it.
        unsafe {
            let (from, to) = if self.kind == hipMemcpyKind::hipMemcpyHostToDevice {
                // On some hosts, the GPU reads memory a third faster than lines that are dirty in the CPU's caches.
                uncached::copy(piece.from.cast::<u8>(), slot.address.cast(), piece.bytes);
                (slot.address.cast_const(), piece.to)
            } else {
                (piece.from, slot.address)
            };
            call!(current, hipMemcpyAsync(to, from, piece.bytes, self.kind, self.stream.0))?;
            call!(current, hipEventRecord(slot.moved.raw(), self.stream.0))?;
        }
        slot.piece = Some(piece);
        Ok(())
    }

    /// Leaves the slot idle.
    fn finish(&self, slot: &mut Slot) -> Result<()> {
        let Some(piece) = slot.piece.take() else { return Ok(()) };
        // SAFETY: as in `start`, and after the event the GPU is done with the slot.
        unsafe {
            call!(self.context.enter()?, hipEventSynchronize(slot.moved.raw()))?;
            if self.kind == hipMemcpyKind::hipMemcpyDeviceToHost {
                uncached::copy(slot.address.cast::<u8>(), piece.to.cast(), piece.bytes);
            }
        }
        Ok(())
    }
}
