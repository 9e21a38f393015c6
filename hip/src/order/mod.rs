//! Ordering among streams, which is what makes the rest of the crate safe.
//!
//! A [`Timeline`] numbers one stream's operations. A [`Resource`] carries [`Stamps`]: for each stream, the numbers of
//! its last write and its last use there. An operation stamps all its resources at once, and then makes its stream
//! wait for whatever conflicts with it elsewhere. `docs/safety.md` gives the whole model.

mod access;
mod capture_lock;
mod held;
#[cfg(all(test, loom))]
mod model;
mod resource;
mod stamps;
mod submit;
mod timeline;
mod unwritten;

pub use access::Access;
pub(crate) use access::{Mode, Span, check_overlap};
pub(crate) use capture_lock::{CaptureLock, drop_between_recordings, synchronize_device};
pub(crate) use held::Held;
pub(crate) use resource::{Block, Origin, Owner, Place, Resource, Unowned, when_idle};
pub(crate) use stamps::{HostAccess, Stamps};
pub(crate) use timeline::{RawEvent, Timeline};
