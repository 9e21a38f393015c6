//! Which bits of shared memory or scratch hold garbage.

/// The state of one byte. Zero is a byte that holds a proper value.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Byte(u16);

/// The most origins that a byte can tell apart.
pub const ORIGINS: usize = 127;

impl Byte {
    pub const NEVER_WRITTEN: Self = Self(0xff);

    /// `origin` counts from 1.
    pub fn new(bits: u8, is_computed: bool, origin: u8) -> Self {
        if bits == 0 { Self(0) } else { Self(u16::from(is_computed) << 15 | u16::from(origin) << 8 | u16::from(bits)) }
    }

    pub fn bits(self) -> u8 {
        self.0 as u8
    }

    /// Whether it is more than a copy of garbage.
    pub fn is_computed(self) -> bool {
        self.0 >> 15 == 1
    }

    /// The load that brought the garbage here. It has none if it was itself never written.
    pub fn origin(self) -> Option<u8> {
        Some((self.0 >> 8 & 127) as u8).filter(|&origin| origin != 0)
    }
}

#[inline]
pub fn are_proper(bytes: &[Byte]) -> bool {
    bytes.iter().fold(0, |any, byte| any | byte.0) == 0
}
