use std::fmt;

use super::{Arch, Target};

/// An AMD chip, and all that is known of it.
#[derive(Debug, PartialEq, Eq)]
pub struct Processor {
    /// The digits of its name, read as hexadecimal.
    pub(super) number: u16,
    /// The low byte of an object's `e_flags`.
    pub(super) machine: u8,
    pub(super) family: Family,
    pub(super) generic: Option<Arch>,
    pub(super) isa: u16,
    pub(super) features: Features,
    pub(super) integrated: Option<bool>,
    pub(super) code_names: &'static str,
    pub(super) products: &'static str,
    pub(super) aliases: &'static [&'static str],
    pub(super) retired: bool,
}

/// One of LLVM's generic processors.
pub(super) struct Generic {
    pub arch: Arch,
    pub machine: u8,
    pub features: Features,
}

/// The modes that a processor has, and that a target can therefore pin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Features {
    pub xnack: bool,
    pub sramecc: bool,
}

impl Features {
    pub const NONE: Self = Self { xnack: false, sramecc: false };
}

impl Processor {
    /// The target that means this chip in any mode.
    pub fn target(&self) -> Target {
        Target::bare(Arch::Chip(self.number))
    }

    /// Its architecture.
    pub fn family(&self) -> Family {
        self.family
    }

    /// The target whose code runs on it and on its relatives: a generic processor, or `gfx8`.
    pub fn generic(&self) -> Option<Target> {
        self.generic.map(Target::bare)
    }

    /// Whether it is the graphics of a CPU. `None` if it comes in both forms, or if that is not known.
    pub fn is_integrated(&self) -> Option<bool> {
        self.integrated
    }

    /// Whether current compilers have dropped it.
    pub fn is_retired(&self) -> bool {
        self.retired
    }

    /// Whether it has an `xnack` mode.
    pub fn has_xnack(&self) -> bool {
        self.features.xnack
    }

    /// Whether it has an `sramecc` mode.
    pub fn has_sramecc(&self) -> bool {
        self.features.sramecc
    }

    /// The lanes in a wave that compilers choose by default. A kernel's own is [`Kernel::wave_size`](crate::Kernel).
    pub fn wave_size(&self) -> u32 {
        if self.number < 0x1000 { 64 } else { 32 }
    }

    /// Its matrix instructions.
    pub fn matrix(&self) -> Option<Matrix> {
        match self.family {
            Family::Gcn3 | Family::Gcn4 | Family::Gcn5 | Family::Rdna1 | Family::Rdna2 => None,
            Family::Cdna1 | Family::Cdna2 | Family::Cdna3 | Family::Cdna4 => Some(Matrix::Mfma),
            Family::Rdna3 | Family::Rdna3_5 => Some(Matrix::Wmma11),
            Family::Rdna4 => Some(Matrix::Wmma12),
            Family::Gfx12_5 => Some(Matrix::Wmma1250),
        }
    }

    /// AMD's code names for it, for people to read. May be empty.
    pub fn code_names(&self) -> &'static str {
        self.code_names
    }

    /// Some products that hold it, for people to read. May be empty.
    pub fn products(&self) -> &'static str {
        self.products
    }
}

/// An AMD GPU architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Family {
    /// Tonga, and the APUs of its time.
    Gcn3,
    /// Polaris. Fiji shares its target.
    Gcn4,
    /// Vega.
    Gcn5,
    /// Instinct MI100.
    Cdna1,
    /// Instinct MI200.
    Cdna2,
    /// Instinct MI300.
    Cdna3,
    /// Instinct MI350.
    Cdna4,
    /// Radeon RX 5000.
    Rdna1,
    /// Radeon RX 6000.
    Rdna2,
    /// Radeon RX 7000.
    Rdna3,
    /// The graphics of Ryzen AI 300.
    Rdna3_5,
    /// Radeon RX 9000.
    Rdna4,
    /// gfx1250 and gfx1251.
    Gfx12_5,
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_ascii_uppercase().replace('_', "."))
    }
}

/// A kind of matrix instruction. Each lays out its operands in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Matrix {
    /// CDNA's.
    Mfma,
    /// RDNA3's.
    Wmma11,
    /// RDNA4's.
    Wmma12,
    /// That of gfx1250.
    Wmma1250,
}
