//! Memory that is declared apart from the pointers to it.

use std::fmt;

use hip_sys::hipStream_t;

use crate::order::Access;
use crate::poison::unattended;
use crate::{ErrorKind, Pod, Queue, Result, View, ViewMut};

/// Declares memory that work reaches through a pointer that this crate cannot see.
///
/// See [`Queue::lend`], [`Queue::prepare`] and [`Queue::launch_using`].
pub struct Use<'a>(pub(crate) Option<Access<'a>>, Coverage);

assert_send_sync!(Use<'_>);

#[derive(PartialEq)]
enum Coverage {
    Partial,
    Whole,
}

impl<'a> Use<'a> {
    /// The work reads `memory`.
    pub fn read<T: Pod>(memory: impl Into<View<'a, T>>) -> Self {
        Self(memory.into().access(), Coverage::Partial)
    }

    /// The work writes `memory`, in whole or in part, and may read it.
    pub fn write<T: Pod>(memory: impl Into<ViewMut<'a, T>>) -> Self {
        Self(memory.into().access(), Coverage::Partial)
    }

    /// The work writes every element of `memory` before it reads that element, so [`Queue::prepare`] need not zero it.
    pub fn overwrite<T: Pod>(memory: impl Into<ViewMut<'a, T>>) -> Self {
        Self(memory.into().access(), Coverage::Whole)
    }

    fn accesses(uses: &[Self]) -> impl Iterator<Item = Access<'a>> + Clone {
        uses.iter().filter_map(|declared| declared.0)
    }
}

impl fmt::Debug for Use<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Use").field(&self.0.map(|access| access.mode)).finish()
    }
}

impl Queue {
    /// The first step of a safe function that launches kernels on its caller's memory.
    ///
    /// A launch leaves it to its `unsafe` caller not to read what was never written. This zeroes such parts of `uses`,
    /// so that the function cannot show its caller a dropped buffer's data. If there are none, it calls no driver.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidInput`] if a written view overlaps another, and [`ErrorKind::WrongDevice`] if the queue
    /// cannot reach one. Nothing is touched then.
    pub fn prepare(&self, uses: &[Use<'_>]) -> Result<()> {
        self.device.context().usable()?;
        self.check_not_bypassing_recording()?;
        self.check_accesses(Use::accesses(uses))?;
        // A replay zeroes what its graph needs.
        if !self.is_recording() {
            let needed = uses.iter().filter(|declared| declared.1 == Coverage::Partial);
            for access in needed.filter_map(|declared| declared.0).filter(Access::covers_unwritten) {
                self.submit_anywhere([access.initialized()].into_iter(), |_, _| Ok(()))?;
            }
        }
        Ok(())
    }

    /// Lends the raw stream to foreign code, with this device current. Unlike [`Scope::run`](super::Scope::run), it
    /// holds no lock meanwhile, so `work` may use this crate.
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
                let stamped = unattended(|| self.0.submit(Use::accesses(self.1), |_, _| Ok(())));
                if stamped.is_err_and(|error| error.kind() == ErrorKind::Busy) {
                    let _ = unattended(|| self.0.timeline.synchronize());
                }
            }
        }

        self.check_not_bypassing_recording()?;
        self.submit(Use::accesses(uses).map(Access::initialized), |_, _| Ok(()))?;
        let _afterwards = Afterwards(self, uses);
        self.device.context().enter()?;
        Ok(work(self.timeline.raw()))
    }
}
