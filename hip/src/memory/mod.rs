//! Memory that a GPU uses: owning it, borrowing it, and moving data through it.

mod allocate;
mod buffer;
mod cache;
mod copy;
mod fill;
mod host;
mod managed;
mod pool;
mod staging;
mod transfer;
mod view;

pub use buffer::{Buffer, residence};
pub(crate) use cache::Cache;
pub use cache::CacheStats;
pub use copy::Rectangle;
pub use host::{Pinned, ReadGuard, RegisterError, WriteGuard};
pub use managed::{Advice, Location, Managed};
pub use pool::Pool;
pub(crate) use staging::{Staging, StagingArea};
pub(crate) use view::Region;
pub use view::{Aliased, View, ViewMut};

use crate::{Error, Result};

/// What every platform's allocations are aligned to.
const ALIGNMENT: usize = 256;

/// The size in bytes of an allocation for `len` elements.
#[inline]
fn size_for<T>(len: usize) -> Result<usize> {
    const { assert!(align_of::<T>() <= ALIGNMENT, "GPU memory is aligned to 256 bytes at most") };
    let bytes = std::alloc::Layout::array::<T>(len).map(|layout| layout.size());
    bytes.map_err(|_| {
        Error::invalid(format_args!("{len} elements of {} bytes overflow the address space", size_of::<T>()))
    })
}

fn same_length(source: usize, destination: usize) -> Result<()> {
    if source != destination {
        return Err(Error::invalid(format_args!(
            "cannot copy {source} elements into {destination}: the lengths must be equal"
        )));
    }
    Ok(())
}
