//! Ordering among streams, which is what makes the rest of the crate safe.
//!
//! A [`Timeline`] numbers one stream's operations. A [`Resource`] carries [`Stamps`]: for each stream, the numbers of
//! its last write and its last use there. An operation stamps all its resources at once, and then makes its stream
//! wait for whatever conflicts with it elsewhere. `docs/safety.md` gives the whole model.

mod held;
mod resource;
mod stamps;
mod timeline;
mod truce;

pub(crate) use held::Held;
pub use resource::Access;
pub(crate) use resource::{Mode, Origin, Owner, Place, Resource, Unowned, when_idle};
pub(crate) use stamps::{HostAccess, Stamps};
pub(crate) use timeline::{RawEvent, Timeline};
pub(crate) use truce::{Truce, synchronize_device};
