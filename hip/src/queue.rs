//! Where work goes: onto a stream, or into a graph.

use std::fmt;
use std::sync::{Arc, Mutex};

use hip_sys::hipStream_t;

use crate::driver::{Current, lock};
use crate::order::{Access, Held, Mode, Timeline};
use crate::{Device, ErrorKind, Pod, Result, View, ViewMut};

/// The operations that only enqueue: launches, fills, and copies among buffers.
///
/// A [`Stream`](crate::Stream) dereferences to one, and [`Device::record`] lends one. So a function that takes
/// `&Queue` can be run at once, or recorded into a graph.
pub struct Queue {
    pub(crate) device: Device,
    pub(crate) timeline: Arc<Timeline>,
    /// What the recorded work uses. Recording stamps nothing.
    pub(crate) recording: Option<Mutex<Used>>,
}

assert_send_sync!(Queue);

/// Resources that are kept alive, and how they are used.
pub(crate) type Used = Vec<(Held, Mode)>;

impl Queue {
    /// The device that runs the work.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Lends the raw stream to foreign code, such as hipBLAS, with this device current.
    ///
    /// What `work` enqueues there is ordered like any other operation on the memory in `uses`, which it must keep to.
    /// While it runs, no other thread may reach that memory through a graph, or through the module whose global it is.
    ///
    /// ```no_run
    /// # use hip::{Buffer, Stream, Use, sys::hipStream_t};
    /// # unsafe fn foreign_copy(_: hipStream_t, _: *const f32, _: *mut f32, _: usize) {}
    /// # fn example(stream: &Stream, x: &Buffer<f32>, y: &mut Buffer<f32>) -> hip::Result<()> {
    /// let (from, to, count) = (x.as_ptr(), y.as_mut_ptr(), x.len().min(y.len()));
    /// // SAFETY: both buffers are declared, and hold `count` elements.
    /// stream.lend(&[Use::read(x), Use::write(y)], |raw| unsafe { foreign_copy(raw, from, to, count) })?;
    /// # Ok(()) }
    /// ```
    pub fn lend<R>(&self, uses: &[Use<'_>], work: impl FnOnce(hipStream_t) -> R) -> Result<R> {
        /// Stamps the memory again behind the foreign work, even if that panics.
        struct Afterwards<'a>(&'a Queue, &'a [Use<'a>]);

        impl Drop for Afterwards<'_> {
            fn drop(&mut self) {
                // A guard on another piece of a buffer can keep the stamps out. Other failures leave them in place.
                let stamped = self.0.submit(Use::accesses(self.1), |_, _| Ok(()));
                if stamped.is_err_and(|error| error.kind() == ErrorKind::Busy) {
                    let _ = self.0.timeline.synchronize();
                }
            }
        }

        self.submit(Use::accesses(uses), |_, _| Ok(()))?;
        let _afterwards = Afterwards(self, uses);
        self.device.context().enter()?;
        Ok(work(self.timeline.raw()))
    }

    /// Runs `enqueue` as one operation, if this device can reach all that it uses.
    pub(crate) fn submit<'a>(
        &self,
        accesses: impl Iterator<Item = Access<'a>> + Clone,
        enqueue: impl FnOnce(Current<'_>, hipStream_t) -> Result<()>,
    ) -> Result<()> {
        self.check_reach(accesses.clone())?;
        self.submit_anywhere(accesses, enqueue)
    }

    #[inline(always)]
    pub(crate) fn check_reach<'a>(&self, accesses: impl Iterator<Item = Access<'a>>) -> Result<()> {
        for access in accesses {
            access.resource.reachable_from(&self.device)?;
        }
        Ok(())
    }

    /// The resources must be of this runtime.
    #[inline]
    pub(crate) fn submit_anywhere<'a>(
        &self,
        accesses: impl Iterator<Item = Access<'a>> + Clone,
        enqueue: impl FnOnce(Current<'_>, hipStream_t) -> Result<()>,
    ) -> Result<()> {
        let enqueue = || enqueue(self.device.context().enter()?, self.timeline.raw());
        let Some(recording) = &self.recording else { return self.timeline.submit(accesses, |_| enqueue()) };
        let mut used = lock(recording);
        used.extend(accesses.map(|access| (access.resource.clone(), access.mode)));
        enqueue()
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue").field("device", &self.device).field("raw", &self.timeline.raw()).finish()
    }
}

/// Declares memory that work reaches through a pointer that this crate cannot see.
///
/// See [`Queue::lend`] and [`Queue::launch_using`].
pub struct Use<'a>(pub(crate) Option<Access<'a>>);

assert_send_sync!(Use<'_>);

impl<'a> Use<'a> {
    /// The work reads `memory`.
    pub fn read<T: Pod>(memory: impl Into<View<'a, T>>) -> Self {
        Self(memory.into().access())
    }

    /// The work writes `memory`, and may read it.
    pub fn write<T: Pod>(memory: impl Into<ViewMut<'a, T>>) -> Self {
        Self(memory.into().access())
    }

    pub(crate) fn accesses(uses: &[Self]) -> impl Iterator<Item = Access<'a>> + Clone {
        uses.iter().filter_map(|declared| declared.0)
    }
}

impl fmt::Debug for Use<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Use").field(&self.0.map(|access| access.mode)).finish()
    }
}
