//! Streams: making them, and waiting for them.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use hip_sys::{hipStream_t, hipStreamNonBlocking};

use crate::driver::{call, output};
use crate::order::Timeline;
use crate::{Device, Queue, Result, exit, fork, notify};

/// A sequence of work on one device.
///
/// Streams run side by side, and wait for each other only where their work touches the same memory. Launches, fills
/// and copies among buffers are methods of [`Queue`]. Clones are the same stream. Dropping the last one waits for
/// its work.
#[derive(Clone)]
#[doc(alias("hipStream_t", "hipStreamDestroy"))]
pub struct Stream(Arc<Open>);

assert_send_sync!(Stream);

struct Open {
    queue: Queue,
    owned: bool,
}

/// Which stream's work a device starts first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Priority {
    /// The device's lowest. On NVIDIA that is the same as `Normal`.
    Low,
    /// That of [`Device::stream`].
    #[default]
    Normal,
    /// The device's highest.
    High,
}

impl Device {
    /// Makes a stream. It does not synchronise with HIP's null stream.
    #[doc(alias("hipStreamCreate", "hipStreamCreateWithFlags"))]
    pub fn stream(&self) -> Result<Stream> {
        self.stream_with_priority(Priority::Normal)
    }

    /// Makes a stream whose work starts before or after that of others.
    #[doc(alias = "hipStreamCreateWithPriority")]
    pub fn stream_with_priority(&self, priority: Priority) -> Result<Stream> {
        let raw = self.create_stream(priority)?;
        // SAFETY: the stream was just made, on this device.
        Ok(unsafe { Stream::from_raw_owned(self, raw) })
    }

    pub(crate) fn create_stream(&self, priority: Priority) -> Result<hipStream_t> {
        let current = self.context().enter()?;
        let (mut lowest, mut highest) = (0, 0);
        // SAFETY: the calls write two integers and one handle.
        unsafe {
            if priority != Priority::Normal {
                call!(current, hipDeviceGetStreamPriorityRange(&mut lowest, &mut highest))?;
            }
            let number = if priority == Priority::High { highest } else { lowest };
            output(|raw| call!(current, hipStreamCreateWithPriority(raw, hipStreamNonBlocking, number)))
        }
    }
}

impl Stream {
    /// Takes over a stream, and destroys it in the end.
    ///
    /// # Safety
    /// `raw` is a stream of `device` that nothing else will destroy or capture.
    pub unsafe fn from_raw_owned(device: &Device, raw: hipStream_t) -> Self {
        Self::new(device, raw, true)
    }

    /// Uses a stream that belongs to other code. Null is the device's null stream.
    ///
    /// # Safety
    /// `raw` is a stream of `device`, and not the per-thread one. It is neither destroyed nor captured until this
    /// value, its clones, and the buffers that a [`Pool`](crate::Pool) made on it have been dropped.
    pub unsafe fn from_raw_borrowed(device: &Device, raw: hipStream_t) -> Self {
        Self::new(device, raw, false)
    }

    fn new(device: &Device, raw: hipStream_t, owned: bool) -> Self {
        let timeline = Timeline::new(device.context().clone(), raw);
        exit::track_stream(&timeline);
        Self(Arc::new(Open { queue: Queue { device: device.clone(), timeline, recording: None }, owned }))
    }

    /// The handle, which stays this stream's. To enqueue work on buffers, use [`Queue::lend`].
    pub fn as_raw(&self) -> hipStream_t {
        self.timeline.raw()
    }

    /// Waits for the stream's work and hands over its handle, or gives the stream back if it has clones or is borrowed.
    pub fn into_raw(mut self) -> Result<hipStream_t, Self> {
        match Arc::get_mut(&mut self.0) {
            Some(open) if open.owned => open.owned = false,
            _ => return Err(self),
        }
        Ok(self.as_raw())
    }

    /// Blocks until all work so far has ended, and its [callbacks](Self::on_complete) have run.
    ///
    /// # Errors
    /// [`ErrorKind::Fault`](crate::ErrorKind::Fault) if a kernel faulted.
    #[doc(alias = "hipStreamSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        notify::with_callbacks(|stream| Arc::ptr_eq(stream, &self.timeline), || self.timeline.synchronize())
    }

    /// Whether all work so far has ended.
    #[doc(alias = "hipStreamQuery")]
    pub fn is_idle(&self) -> Result<bool> {
        self.timeline.query()
    }
}

impl Deref for Stream {
    type Target = Queue;

    #[inline]
    fn deref(&self) -> &Queue {
        &self.0.queue
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        let timeline = &self.queue.timeline;
        if fork::is_child() {
            return;
        }
        exit::forget_stream(timeline);
        if timeline.close() && self.owned {
            // SAFETY: the stream is ours, and closed to all who hold its stamps.
            timeline.context().clean_up(|current| unsafe { call!(current, hipStreamDestroy(timeline.raw())) });
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("device", self.device()).field("raw", &self.as_raw()).finish()
    }
}
