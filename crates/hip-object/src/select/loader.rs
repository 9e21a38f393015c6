use std::fmt;

use crate::Target;

/// What a runtime can load, and whether objects may be relabelled for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loader {
    hip: Option<(u32, u32)>,
    pub(super) may_relabel: bool,
    pub(super) reported: Option<Target>,
}

impl Loader {
    /// AMD's runtime, by the version that `hipRuntimeGetVersion` reports. That is not always ROCm's version.
    pub const fn hip(major: u32, minor: u32) -> Self {
        Self { hip: Some((major, minor)), may_relabel: true, reported: None }
    }

    /// A runtime that is taken to load everything: NVIDIA's, or one whose version is not known.
    pub const fn unknown() -> Self {
        Self { hip: None, may_relabel: true, reported: None }
    }

    /// Allows or forbids changing an object's header so that the runtime takes it. It is allowed by default.
    #[must_use]
    pub const fn relabelling(self, allowed: bool) -> Self {
        Self { may_relabel: allowed, ..self }
    }

    /// Says what the runtime takes the GPU for, which `HSA_OVERRIDE_GFX_VERSION` changes. Code is still chosen for the
    /// real chip, and is then labelled as this one.
    #[must_use]
    pub const fn reporting(self, target: Target) -> Self {
        Self { reported: Some(target), ..self }
    }

    fn is_at_least(self, major: u32, minor: u32) -> bool {
        self.hip.is_none_or(|version| version >= (major, minor))
    }

    /// The newest code object version that it reads.
    pub(super) fn newest_version(self) -> u8 {
        match (self.is_at_least(6, 3), self.is_at_least(5, 7)) {
            (true, _) => 6,
            (_, true) => 5,
            _ => 4,
        }
    }

    pub(super) fn knows_generics(self) -> bool {
        self.is_at_least(6, 4)
    }
}

impl fmt::Display for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.hip {
            Some((major, minor)) => write!(f, "HIP {major}.{minor}"),
            None => f.write_str("the runtime"),
        }
    }
}
