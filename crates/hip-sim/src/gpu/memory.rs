//! What the engine asks of whoever owns the device's memory.

use std::ops::Range;
use std::sync::Arc;

use super::{Intent, Line, Subscript, Written};

/// Why the engine wants an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// To fetch instructions or the kernel descriptor.
    Execute,
    /// To load.
    Read,
    /// To store.
    Write,
    /// To load and store in one atomic step.
    Atomic,
}

/// A run of device addresses, and the host memory behind it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    /// The device address of its first byte.
    pub start: u64,
    /// Its size in bytes.
    pub len: u64,
    /// The address of its first byte in this process, with exposed provenance. It is often `start`, and is equal to
    /// it modulo 8.
    pub host: u64,
}

/// What the checks need to know of an allocation.
#[derive(Clone, Debug, Default)]
pub struct Allocation {
    /// Whether it holds the program's own variables. Arguments, constants and the runtime's buffers go unchecked.
    pub is_data: bool,
    /// Whether the host may use it while the kernel runs, so that atomics have to leave the GPU.
    pub is_fine_grained: bool,
    /// Which of its bytes have been written. Without this, all have.
    pub written: Option<Arc<Written>>,
}

/// Where in the source an instruction comes from.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// Its line, then those of the inlined calls that led to it.
    pub lines: Vec<Line>,
    /// Whether the lines are those of an instruction shortly before it, since it has none.
    pub is_approximate: bool,
}

/// The memory that a dispatch may touch: code, kernel arguments and buffers.
///
/// # Safety
/// A region that [`region`](Self::region) returns must stay valid for that kind of access, from any thread, until
/// the [`execute`](super::execute) call that asked for it returns.
pub unsafe trait Memory: Sync {
    /// The whole allocation that holds `address`, or words on why there is none, such as "it was freed".
    ///
    /// The engine checks every access against the region's bounds. It asks at least once in a dispatch for each
    /// allocation and each kind of access made to it, and remembers the answers for the rest of that dispatch only.
    fn region(&self, address: u64, access: Access) -> Result<Region, String>;

    /// Tells which bytes the kernel loaded, stored or updated, before [`execute`](super::execute) returns.
    ///
    /// Runs come in any order and from any thread. They may overlap, and may span regions that adjoin.
    fn touched(&self, _addresses: Range<u64>, _access: Access) {}

    /// More on the allocation that holds `address`, which [`region`](Self::region) has found.
    fn allocation(&self, _address: u64) -> Allocation {
        Allocation::default()
    }

    /// For the instruction at each address.
    fn source(&self, addresses: &[u64]) -> Vec<Source> {
        vec![Source::default(); addresses.len()]
    }

    /// For the instruction at this address.
    fn intent(&self, _address: u64) -> Intent {
        Intent::default()
    }

    /// The element of a `__shared__` array that the instruction at each address names.
    fn subscripts(&self, addresses: &[u64]) -> Vec<Option<Subscript>> {
        vec![None; addresses.len()]
    }

    /// Called when a wave seems to be waiting, perhaps for the host to answer a request that it has left in memory.
    fn serve(&self) {}
}
