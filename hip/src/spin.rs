//! Waiting for what another thread is about to finish.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;
use std::{hint, thread};

/// Polls until `is_done`. It ends up sleeping, so that a thread of lower priority can get there.
#[cold]
pub(crate) fn wait_until(mut is_done: impl FnMut() -> bool) {
    let mut rounds = 0..200;
    while !is_done() {
        match rounds.next() {
            Some(..100) => hint::spin_loop(),
            Some(_) => thread::yield_now(),
            None => thread::sleep(Duration::from_micros(50)),
        }
    }
}

/// A lock for work of nanoseconds, never for a call to the driver.
///
/// It wakes no one, so unlocking is a plain store. That halves the cost of a `Mutex`, and locks are most of what a
/// launch or an allocation costs.
pub(crate) struct SpinLock<T> {
    is_taken: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: the value is reached only through a guard, and there is one at a time.
unsafe impl<T: Send> Sync for SpinLock<T> {}
impl<T> std::panic::RefUnwindSafe for SpinLock<T> {}

impl<T> SpinLock<T> {
    pub const fn new(value: T) -> Self {
        Self { is_taken: AtomicBool::new(false), value: UnsafeCell::new(value) }
    }

    #[inline]
    pub fn lock(&self) -> SpinGuard<'_, T> {
        while self.is_taken.swap(true, Acquire) {
            wait_until(|| !self.is_taken.load(Relaxed));
        }
        SpinGuard(self, PhantomData)
    }
}

pub(crate) struct SpinGuard<'a, T>(&'a SpinLock<T>, PhantomData<&'a mut T>);

impl<T> Deref for SpinGuard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this is the only guard.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for SpinGuard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this is the only guard, and it is borrowed uniquely.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for SpinGuard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.0.is_taken.store(false, Release);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_update_is_lost_when_the_holder_is_interrupted() {
        let count = SpinLock::new(0);
        let add = |_| {
            let mut count = count.lock();
            let seen = *count;
            thread::yield_now();
            *count = seen + 1;
        };
        thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| (0..50).for_each(add))));
        assert_eq!(*count.lock(), 200);
    }
}
