//! The handles that callers hold. None is ever given out twice, so a stale one is always noticed.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use hip_sys::hipError_t;

use crate::failure::{Failure, Result};

/// The owning GPU's ordinal plus one, above a serial number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Handle(pub usize);

const SERIAL_BITS: u32 = 40;

impl Handle {
    pub const NULL: Self = Self(0);

    pub fn ordinal(self) -> Option<i32> {
        (self.0 >> SERIAL_BITS).checked_sub(1).map(|ordinal| ordinal as i32)
    }

    pub fn as_pointer<T>(self) -> *mut T {
        std::ptr::without_provenance_mut(self.0)
    }
}

/// A kind of thing that has handles.
pub(crate) trait Resource {
    const NOUN: &'static str;
    const STALE: hipError_t = hipError_t::hipErrorInvalidHandle;
}

pub(crate) struct Handles<T>(BTreeMap<Handle, T>);

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Resource> Handles<T> {
    pub fn insert(&mut self, ordinal: i32, value: T) -> Handle {
        static SERIAL: AtomicUsize = AtomicUsize::new(0);
        let handle = Handle((ordinal as usize + 1) << SERIAL_BITS | SERIAL.fetch_add(16, Ordering::Relaxed));
        self.0.insert(handle, value);
        handle
    }

    pub fn get(&self, handle: Handle) -> Result<&T> {
        self.0.get(&handle).ok_or_else(|| Self::stale(handle))
    }

    pub fn get_mut(&mut self, handle: Handle) -> Result<&mut T> {
        self.0.get_mut(&handle).ok_or_else(|| Self::stale(handle))
    }

    pub fn remove(&mut self, handle: Handle) -> Result<T> {
        self.0.remove(&handle).ok_or_else(|| Self::stale(handle))
    }

    pub fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        self.0.retain(|_, value| keep(value));
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.values()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.values_mut()
    }

    pub fn count_on(&self, ordinal: i32) -> usize {
        self.0.keys().filter(|handle| handle.ordinal() == Some(ordinal)).count()
    }

    fn stale(handle: Handle) -> Failure {
        Failure::misuse(T::STALE, format!("stale handle: {:#x} is no live {}", handle.0, T::NOUN))
    }
}
