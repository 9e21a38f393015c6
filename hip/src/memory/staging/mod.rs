//! Large copies to and from ordinary memory, through pinned memory on several threads.
//!
//! A driver stages such a copy on one thread, whose `memcpy` is several times slower than the bus.

mod download;
mod uncached;
mod upload;

use std::ffi::c_void;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex};
use std::{mem, thread};

use hip_sys::{hipHostMallocPortable, hipMemcpyKind, hipStream_t, ihipStream_t};

use crate::driver::{Context, Raw, call, lock, output};
use crate::{Device, Platform, Result};

/// There is this much pinned memory for each thread of a download.
const LANE: usize = 4 << 20;
/// More gained a download nothing on 16 cores.
const MOST_LANES: usize = 12;
const MOST_THREADS: usize = 16;
/// Below this, starting threads costs what they gain.
const SMALLEST: usize = 8 << 20;

static THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).clamp(2, MOST_THREADS));
static LANES: LazyLock<usize> = LazyLock::new(|| MOST_LANES.min(*THREADS));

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
    /// to 16 threads. A runtime pins at most 48 MiB for that, from the first such copy until this turns it off.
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
        let run = match kind {
            hipMemcpyKind::hipMemcpyHostToDevice => upload::run,
            hipMemcpyKind::hipMemcpyDeviceToHost => download::run,
            _ => return None,
        };
        if !self.is_for(bytes) {
            return None;
        }
        // Waiting here would tie this stream to whatever another is waiting for.
        let mut area = self.area.0.try_lock().ok().filter(|area| !area.is_lost)?;
        let lanes = area.lanes.take().map_or_else(|| Lanes::allocate(context), Ok);
        let lanes = lanes.inspect_err(|error| log::debug!("copying without staging: {error}")).ok()?;

        let (from, to, stream) = (Raw(from.cast_mut()), Raw(to), Raw(stream));
        let copy = StagedCopy { context, stream, from, to, bytes, pinned: Raw(lanes.address.0) };
        // One thread waits for earlier work, since each would spin.
        let copied = copy.synchronize().and_then(|()| run(&copy));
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
    /// The lanes, which this copy has to itself until the stream is next waited for.
    pinned: Raw<c_void>,
}

impl StagedCopy<'_> {
    fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is live.
        unsafe { call!(self.context.enter()?, hipStreamSynchronize(self.stream.0)) }
    }

    /// How many threads are worth starting, beside the caller's.
    fn helpers(&self) -> usize {
        (2 * self.bytes / LANE).min(*THREADS) - 1
    }
}

fn helper() -> thread::Builder {
    thread::Builder::new().name("hip-staging".into())
}
