//! One call of another library, as one operation of a queue.

use std::{fmt, ptr};

use hip_sys::hipStream_t;

use super::Tracked;
use crate::order::{Access, Mode, Timeline, check_overlap};
use crate::{Pod, Queue, Result, View, ViewMut};

/// The memory and handles of one call to another library. [`Queue::scope`] starts one, and [`Scope::run`] ends it.
///
/// The pointers that it gives may be used only by the work that `run` enqueues. Each method that gives one fails as
/// [`WrongDevice`](crate::ErrorKind::WrongDevice) if the queue cannot reach the memory, and as
/// [`InvalidInput`](crate::ErrorKind::InvalidInput) if a written view overlaps another.
#[must_use = "nothing is ordered until `run`"]
pub struct Scope<'a> {
    queue: &'a Queue,
    accesses: Vec<Access<'a>>,
}

impl Queue {
    /// Starts a call to another library. See [`interop`](crate::interop) for an example.
    #[inline]
    pub fn scope(&self) -> Scope<'_> {
        Scope { queue: self, accesses: Vec::with_capacity(4) }
    }
}

impl<'a> Scope<'a> {
    /// The address of memory that the call reads.
    pub fn read<T: Pod>(&mut self, memory: impl Into<View<'a, T>>) -> Result<*const T> {
        let view = memory.into();
        self.add(view.access().map(Access::initialized)).map(|()| view.as_ptr())
    }

    /// The address of memory that the call writes, in whole or in part, and may read.
    pub fn write<T: Pod>(&mut self, memory: impl Into<ViewMut<'a, T>>) -> Result<*mut T> {
        let mut view = memory.into();
        self.add(view.access().map(Access::initialized)).map(|()| view.as_mut_ptr())
    }

    /// As [`Self::write`], but a buffer that was never written is not zeroed first.
    ///
    /// # Safety
    /// If [`Self::run`] succeeds, the call writes every element of `memory` before it reads that element.
    pub unsafe fn overwrite<T: Pod>(&mut self, memory: impl Into<ViewMut<'a, T>>) -> Result<*mut T> {
        let mut view = memory.into();
        self.add(view.access()).map(|()| view.as_mut_ptr())
    }

    /// A handle that the call's work depends on.
    pub fn using<T>(&mut self, handle: &'a Tracked<T>) -> Result<&'a T> {
        self.add(Some(Access::whole(&handle.resource, Mode::Write))).map(|()| &**handle)
    }

    #[inline]
    fn add(&mut self, access: Option<Access<'a>>) -> Result<()> {
        let Some(access) = access else { return Ok(()) };
        access.resource.reachable_from(self.queue.device())?;
        check_overlap(self.accesses.iter().copied().chain([access]))?;
        self.accesses.push(access);
        Ok(())
    }

    /// Gives `call` the raw stream, with the queue's device current, after all earlier work that conflicts.
    ///
    /// A recording has a stream of its own, which is destroyed afterwards, so set the library's stream in every call.
    /// The queue is locked meanwhile: `call` must not enqueue through this crate, wait, or drop a buffer.
    #[inline]
    pub fn run<R>(self, call: impl FnOnce(hipStream_t) -> Result<R>) -> Result<R> {
        self.queue.check_not_bypassing_recording()?;
        self.queue.submit_anywhere(self.accesses.iter().copied(), |_, stream| call(stream))
    }

    /// As [`Self::run`], for a call that enqueues on several queues at once, such as the end of an RCCL group.
    ///
    /// `call` gets the stream of each scope, in order. Scopes may share a queue. No device is made current.
    pub fn run_all<R>(scopes: Vec<Self>, call: impl FnOnce(&[hipStream_t]) -> Result<R>) -> Result<R> {
        check_overlap(scopes.iter().flat_map(|scope| scope.accesses.iter().copied()))?;
        let streams: Vec<_> = scopes.iter().map(|scope| scope.queue.timeline.raw()).collect();
        let mut merged: Vec<Self> = Vec::new();
        for scope in scopes {
            scope.queue.check_not_bypassing_recording()?;
            match merged.iter_mut().find(|known| ptr::eq(known.queue, scope.queue)) {
                Some(known) => known.accesses.extend(scope.accesses),
                None => merged.push(scope),
            }
        }
        let (recorded, live): (Vec<_>, Vec<_>) = merged.iter().partition(|scope| scope.queue.is_recording());
        recorded.iter().for_each(|scope| scope.queue.keep_for_graph(scope.accesses.iter().copied()));
        let operations = live.iter().map(|scope| (&scope.queue.timeline, &scope.accesses[..]));
        Timeline::submit_all(operations.collect(), || call(&streams))
    }
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").field("queue", self.queue).finish_non_exhaustive()
    }
}
