//! Why a dispatch stopped.

use std::fmt;

/// The class of a [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    /// The launch or its kernel descriptor is malformed, or wrong for this chip.
    InvalidLaunch,
    /// The kernel needs more registers, shared memory or scratch than the chip has.
    OutOfResources,
    /// An access to global memory, shared memory or scratch was out of bounds, misaligned or not allowed.
    Memory,
    /// The chip has no such instruction, or the instruction names a register that the wave was not given.
    IllegalInstruction,
    /// The chip has the instruction, but the simulator does not.
    Unsupported,
    /// Some waves of a workgroup wait at a barrier that the others never reach.
    Barrier,
    /// A wave ran past the dispatch's instruction limit.
    InstructionLimit,
    /// The kernel trapped, as `abort` and a failed `assert` do.
    Trap,
}

/// Why a dispatch stopped. Its text names the kernel, the work-item, the instruction and the address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub(super) kind: FaultKind,
    pub(super) address: Option<u64>,
    pub(super) report: String,
}

impl Fault {
    /// Its class.
    pub fn kind(&self) -> FaultKind {
        self.kind
    }

    /// The global address of a bad access.
    pub fn address(&self) -> Option<u64> {
        self.address
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}

impl std::error::Error for Fault {}
