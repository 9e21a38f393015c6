//! Shared ownership whose only holder lets go with no atomic write.

use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

/// An `Arc` with no weak count. Dropping the last `Arc` takes two atomic writes, a quarter of the cost of a buffer.
pub(crate) struct Held<T>(NonNull<Counted<T>>);

struct Counted<T> {
    /// Too wide to overflow.
    holders: AtomicU64,
    value: T,
}

// SAFETY: as with `Arc`, holders share the value, and any of them may drop it.
unsafe impl<T: Send + Sync> Send for Held<T> {}
// SAFETY: as above.
unsafe impl<T: Send + Sync> Sync for Held<T> {}

impl<T> Held<T> {
    #[inline]
    pub fn new(value: T) -> Self {
        Self(Box::leak(Box::new(Counted { holders: AtomicU64::new(1), value })).into())
    }

    /// The value, if there is no other holder.
    #[inline]
    pub fn get_mut(&mut self) -> Option<&mut T> {
        // SAFETY: only a holder can make another, and the only one is borrowed uniquely.
        (self.counted().holders.load(Acquire) == 1).then(|| unsafe { &mut self.0.as_mut().value })
    }

    /// The same for all holders of one value.
    pub fn id(&self) -> usize {
        self.0.addr().get()
    }

    #[inline]
    fn counted(&self) -> &Counted<T> {
        // SAFETY: the box lasts as long as any holder.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Deref for Held<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.counted().value
    }
}

impl<T> Clone for Held<T> {
    fn clone(&self) -> Self {
        self.counted().holders.fetch_add(1, Relaxed);
        Self(self.0)
    }
}

impl<T> Drop for Held<T> {
    #[inline]
    fn drop(&mut self) {
        if self.get_mut().is_some() || self.counted().holders.fetch_sub(1, AcqRel) == 1 {
            // SAFETY: this was the last holder, and it has acquired what the others did.
            drop(unsafe { Box::from_raw(self.0.as_ptr()) });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::thread;

    use super::*;

    #[test]
    fn the_value_goes_once_with_its_last_holder_on_any_thread() {
        let witness = Arc::new(());
        for _ in 0..50 {
            let mut held = Held::new(witness.clone());
            let other = held.clone();
            assert!(held.get_mut().is_none() && held.id() == other.id());
            drop(other);
            assert!(held.get_mut().is_some() && Arc::strong_count(&witness) == 2);

            let threads = [held.clone(), held.clone(), held].map(|held| thread::spawn(move || drop(held)));
            threads.into_iter().for_each(|thread| thread.join().unwrap());
            assert_eq!(Arc::strong_count(&witness), 1);
        }
    }
}
