//! Why a dispatch stopped.

use std::fmt;

use super::Dispatch;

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
    kind: FaultKind,
    address: Option<u64>,
    report: String,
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

/// A fault as an instruction raises it, before the scheduler adds the kernel, the work-item and the place.
#[derive(Clone, Debug)]
pub(super) struct Trap(pub Box<Cause>);

#[derive(Clone, Debug)]
pub(super) struct Cause {
    pub kind: FaultKind,
    pub text: String,
    pub lane: Option<usize>,
    pub address: Option<u64>,
}

impl Trap {
    #[cold]
    pub fn new(kind: FaultKind, text: impl Into<String>) -> Self {
        Self(Box::new(Cause { kind, text: text.into(), lane: None, address: None }))
    }

    pub fn illegal(text: impl Into<String>) -> Self {
        Self::new(FaultKind::IllegalInstruction, text)
    }

    pub fn unsupported(what: &str) -> Self {
        Self::new(FaultKind::Unsupported, format!("the simulator lacks {what}"))
    }

    pub fn in_lane(mut self, lane: usize) -> Self {
        self.0.lane = Some(lane);
        self
    }

    pub fn at_address(mut self, address: u64) -> Self {
        self.0.address = Some(address);
        self
    }

    /// `place` follows the cause, and is empty for a fault of the whole dispatch.
    pub fn into_fault(self, dispatch: &Dispatch<'_>, place: &str) -> Fault {
        let Cause { kind, text, address, .. } = *self.0;
        let report = format!("kernel `{}` on {}: {text}{place}", dispatch.kernel_name, dispatch.chip.name());
        Fault { kind, address, report }
    }
}
