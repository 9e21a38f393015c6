//! The versions of HIP that the simulator can act as.

use std::fmt;

use crate::gpu::{Chip, Family};

/// Major and minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub u32, pub u32);

impl Version {
    pub const DEFAULT: Self = Self(6, 4);

    pub fn is_simulated(self) -> bool {
        matches!(self, Self(5, 2..=7) | Self(6, 0..=4) | Self(7, 0..=31))
    }

    /// Whether this runtime lists the chip. Only gaps seen on real runtimes, or in their source, count.
    pub fn supports(self, chip: &Chip) -> bool {
        match chip.family() {
            Family::Gfx8 => self < Self(7, 0),
            Family::Cdna3 | Family::Cdna4 | Family::Rdna3 | Family::Rdna35 => self > Self(5, 2),
            Family::Rdna4 => self > Self(6, 1),
            _ => chip.name() != "gfx1036" || self > Self(5, 2),
        }
    }

    pub fn newest_code_object(self) -> u8 {
        match self {
            _ if self >= Self(6, 3) => 6,
            _ if self >= Self(5, 7) => 5,
            _ => 4,
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HIP {}.{}", self.0, self.1)
    }
}
