//! The checks that can be turned off, and their names.

use std::fmt;

/// A kind of mistake that the simulator looks for in a running kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Check {
    /// Two threads of a launch access the same bytes, at least one writes, and nothing orders them.
    Races,
    /// Two such accesses are ordered only because a wave has 64 lanes. With 32 they would race.
    Lockstep,
    /// A value that was never written reaches device memory, an address or a branch.
    Uninitialized,
    /// An access lies outside the views that the launch passed, although inside their allocation, or outside the
    /// `__shared__` array that it names.
    Bounds,
    /// The kernel writes to a view that was passed for reading.
    ReadOnly,
    /// Threads of a block arrive at different barriers.
    Barriers,
    /// A register is used while a load to it is outstanding, for want of an `s_waitcnt`.
    Waits,
    /// An atomic instruction that the chip cannot apply to pinned or managed memory is used on it.
    Atomics,
}

impl Check {
    /// Every check.
    pub const ALL: &[Self] = &[
        Self::Races,
        Self::Lockstep,
        Self::Uninitialized,
        Self::Bounds,
        Self::ReadOnly,
        Self::Barriers,
        Self::Waits,
        Self::Atomics,
    ];

    /// Its name in `HIP_SIM_CHECKS` and in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Races => "races",
            Self::Lockstep => "lockstep",
            Self::Uninitialized => "uninitialized",
            Self::Bounds => "bounds",
            Self::ReadOnly => "read-only",
            Self::Barriers => "barriers",
            Self::Waits => "waits",
            Self::Atomics => "atomics",
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A set of [`Check`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks(u16);

impl Checks {
    /// Whether the set holds this check.
    pub fn has(self, check: Check) -> bool {
        self.0 >> check as u16 & 1 == 1
    }

    /// The set with this check added or removed.
    #[must_use]
    pub fn with(self, check: Check, is_on: bool) -> Self {
        Self(self.0 & !(1 << check as u16) | u16::from(is_on) << check as u16)
    }

    /// Whether it holds none.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl FromIterator<Check> for Checks {
    fn from_iter<I: IntoIterator<Item = Check>>(checks: I) -> Self {
        checks.into_iter().fold(Self::default(), |set, check| set.with(check, true))
    }
}
