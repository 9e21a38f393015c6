//! Why a dispatch stopped.

use super::Check;

/// The class of a [`Finding`](super::Finding).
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
    /// A wave ran past the dispatch's instruction limit.
    InstructionLimit,
    /// The kernel trapped, as `abort` and a failed `assert` do.
    Trap,
    /// A mistake that the hardware would let pass, found by this check.
    Check(Check),
}

/// A fault as an instruction raises it, before the scheduler adds the kernel, the work-item and the place.
#[derive(Clone, Debug)]
pub(super) struct Trap(pub Box<Cause>);

#[derive(Clone, Debug)]
pub(super) struct Cause {
    pub kind: FaultKind,
    pub text: String,
    pub lane: Option<usize>,
    pub address: Option<u64>,
    pub places: Vec<Place>,
}

/// A thread at an instruction. The workgroup and the thread go by their linear indices.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub action: &'static str,
    pub group: u64,
    pub thread: usize,
    pub pc: u64,
}

impl Trap {
    #[cold]
    pub fn new(kind: FaultKind, text: impl Into<String>) -> Self {
        Self(Box::new(Cause { kind, text: text.into(), lane: None, address: None, places: Vec::new() }))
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

    /// Gives it a place, unless it has its own.
    pub fn or_at(mut self, place: impl FnOnce(Option<usize>) -> Place) -> Self {
        if self.0.places.is_empty() {
            self.0.places.push(place(self.0.lane));
        }
        self
    }
}
