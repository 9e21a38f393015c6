//! The simulator's own table of processors.
//!
//! It shares nothing with the table that code selection uses, so that it can catch that table's mistakes.

/// A generation of the instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Family {
    /// GCN 3 and 4.
    Gfx8,
    /// GCN 5 (Vega).
    Gfx9,
    /// gfx908.
    Cdna1,
    /// gfx90a.
    Cdna2,
    /// gfx942.
    Cdna3,
    /// gfx950.
    Cdna4,
    /// gfx101x.
    Rdna1,
    /// gfx103x.
    Rdna2,
    /// gfx110x.
    Rdna3,
    /// gfx115x.
    Rdna35,
    /// gfx120x.
    Rdna4,
}

/// A generic processor, whose code runs on every member of a family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Generic {
    /// Such as `gfx11-generic`.
    pub name: &'static str,
    /// The low byte of an object's `e_flags`.
    pub machine: u8,
}

/// One processor that the simulator can be.
#[derive(Debug, PartialEq, Eq)]
pub struct Chip {
    name: &'static str,
    machine: u8,
    family: Family,
    traits: u8,
}

const XNACK: u8 = 1;
const SRAMECC: u8 = 2;
const INTEGRATED: u8 = 4;
const SGPR_INIT_BUG: u8 = 8;
const USER_SGPR_BUG: u8 = 16;
const LARGE_VGPR_FILE: u8 = 32;

const fn chip(name: &'static str, machine: u8, family: Family, traits: u8) -> Chip {
    Chip { name, machine, family, traits }
}

pub(super) const CHIP_COUNT: usize = 36;

static CHIPS: [Chip; CHIP_COUNT] = [
    chip("gfx801", 0x28, Family::Gfx8, XNACK | INTEGRATED),
    chip("gfx802", 0x29, Family::Gfx8, SGPR_INIT_BUG),
    chip("gfx803", 0x2a, Family::Gfx8, 0),
    chip("gfx805", 0x3c, Family::Gfx8, SGPR_INIT_BUG),
    chip("gfx810", 0x2b, Family::Gfx8, XNACK | INTEGRATED),
    chip("gfx900", 0x2c, Family::Gfx9, XNACK),
    chip("gfx902", 0x2d, Family::Gfx9, XNACK | INTEGRATED),
    chip("gfx904", 0x2e, Family::Gfx9, XNACK),
    chip("gfx906", 0x2f, Family::Gfx9, XNACK | SRAMECC),
    chip("gfx908", 0x30, Family::Cdna1, XNACK | SRAMECC),
    chip("gfx909", 0x31, Family::Gfx9, XNACK | INTEGRATED),
    chip("gfx90a", 0x3f, Family::Cdna2, XNACK | SRAMECC),
    chip("gfx90c", 0x32, Family::Gfx9, XNACK | INTEGRATED),
    chip("gfx942", 0x4c, Family::Cdna3, XNACK | SRAMECC),
    chip("gfx950", 0x4f, Family::Cdna4, XNACK | SRAMECC),
    chip("gfx1010", 0x33, Family::Rdna1, XNACK),
    chip("gfx1011", 0x34, Family::Rdna1, XNACK),
    chip("gfx1012", 0x35, Family::Rdna1, XNACK),
    chip("gfx1013", 0x42, Family::Rdna1, XNACK | INTEGRATED),
    chip("gfx1030", 0x36, Family::Rdna2, 0),
    chip("gfx1031", 0x37, Family::Rdna2, 0),
    chip("gfx1032", 0x38, Family::Rdna2, 0),
    chip("gfx1033", 0x39, Family::Rdna2, INTEGRATED),
    chip("gfx1034", 0x3e, Family::Rdna2, 0),
    chip("gfx1035", 0x3d, Family::Rdna2, INTEGRATED),
    chip("gfx1036", 0x45, Family::Rdna2, INTEGRATED),
    chip("gfx1100", 0x41, Family::Rdna3, USER_SGPR_BUG | LARGE_VGPR_FILE),
    chip("gfx1101", 0x46, Family::Rdna3, LARGE_VGPR_FILE),
    chip("gfx1102", 0x47, Family::Rdna3, USER_SGPR_BUG),
    chip("gfx1103", 0x44, Family::Rdna3, INTEGRATED),
    chip("gfx1150", 0x43, Family::Rdna35, INTEGRATED),
    chip("gfx1151", 0x4a, Family::Rdna35, INTEGRATED | LARGE_VGPR_FILE),
    chip("gfx1152", 0x55, Family::Rdna35, INTEGRATED),
    chip("gfx1153", 0x58, Family::Rdna35, INTEGRATED),
    chip("gfx1200", 0x48, Family::Rdna4, LARGE_VGPR_FILE),
    chip("gfx1201", 0x4e, Family::Rdna4, LARGE_VGPR_FILE),
];

impl Chip {
    /// Every processor, oldest first.
    pub fn all() -> &'static [Chip] {
        &CHIPS
    }

    /// The processor with exactly this name, such as `gfx90a`.
    pub fn from_name(name: &str) -> Option<&'static Chip> {
        CHIPS.iter().find(|chip| chip.name == name)
    }

    /// The processor that the low byte of an object's `e_flags` names. A generic's number names none.
    pub fn from_machine(machine: u8) -> Option<&'static Chip> {
        CHIPS.iter().find(|chip| chip.machine == machine)
    }

    /// Such as `gfx90a`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The low byte of `e_flags` in objects built for this processor.
    pub fn machine(&self) -> u8 {
        self.machine
    }

    /// The generation of its instruction set.
    pub fn family(&self) -> Family {
        self.family
    }

    /// Major, minor and stepping: gfx90a is `[9, 0, 10]`.
    pub fn version(&self) -> [u32; 3] {
        let digits = u32::from_str_radix(&self.name[3..], 16).expect("the table's names end in hex digits");
        [(digits >> 12) * 10 + (digits >> 8 & 15), digits >> 4 & 15, digits & 15]
    }

    /// The generic processor that covers it. All members joined theirs at generic version 1.
    pub fn generic(&self) -> Option<Generic> {
        let (name, machine) = match self.family {
            Family::Gfx8 | Family::Cdna1 | Family::Cdna2 => return None,
            Family::Gfx9 => ("gfx9-generic", 0x51),
            Family::Cdna3 | Family::Cdna4 => ("gfx9-4-generic", 0x5f),
            Family::Rdna1 => ("gfx10-1-generic", 0x52),
            Family::Rdna2 => ("gfx10-3-generic", 0x53),
            Family::Rdna3 | Family::Rdna35 => ("gfx11-generic", 0x54),
            Family::Rdna4 => ("gfx12-generic", 0x59),
        };
        Some(Generic { name, machine })
    }

    /// The wave sizes that it runs, the one that HIP reports first.
    pub fn wave_sizes(&self) -> &'static [u32] {
        if self.major() >= 10 { &[32, 64] } else { &[64] }
    }

    /// The vector registers that the waves on one SIMD share, accumulation registers included where they come from
    /// the same file.
    pub fn vgprs_per_simd(&self, wave_size: u32) -> u32 {
        let at_wave64 = match self.family {
            Family::Gfx8 | Family::Gfx9 | Family::Cdna1 => 256,
            _ if self.has(LARGE_VGPR_FILE) => 768,
            _ => 512,
        };
        if wave_size == 32 { at_wave64 * 2 } else { at_wave64 }
    }

    /// The most waves that one SIMD holds. A compute unit (on RDNA, a workgroup processor) has four SIMDs.
    pub fn waves_per_simd(&self) -> u32 {
        match self.family {
            Family::Gfx8 | Family::Gfx9 | Family::Cdna1 => 10,
            Family::Cdna2 | Family::Cdna3 | Family::Cdna4 => 8,
            Family::Rdna1 => 20,
            Family::Rdna2 | Family::Rdna3 | Family::Rdna35 | Family::Rdna4 => 16,
        }
    }

    /// The bytes of shared memory that one workgroup may use.
    pub fn lds_bytes(&self) -> u32 {
        if self.family == Family::Cdna4 { 160 << 10 } else { 64 << 10 }
    }

    /// Whether its target ID has an `xnack` mode.
    pub fn has_xnack(&self) -> bool {
        self.has(XNACK)
    }

    /// Whether its target ID has a `sramecc` mode.
    pub fn has_sramecc(&self) -> bool {
        self.has(SRAMECC)
    }

    /// Whether it shares the host's memory.
    pub fn is_integrated(&self) -> bool {
        self.has(INTEGRATED)
    }

    pub(super) fn major(&self) -> u32 {
        match self.family {
            Family::Gfx8 => 8,
            Family::Gfx9 | Family::Cdna1 | Family::Cdna2 | Family::Cdna3 | Family::Cdna4 => 9,
            Family::Rdna1 | Family::Rdna2 => 10,
            Family::Rdna3 | Family::Rdna35 => 11,
            Family::Rdna4 => 12,
        }
    }

    /// Whether accumulation registers come out of the vector file. Register tuples must then start at even numbers.
    pub(super) fn has_unified_registers(&self) -> bool {
        matches!(self.family, Family::Cdna2 | Family::Cdna3 | Family::Cdna4)
    }

    /// Whether all three work-item ids arrive in `v0`.
    pub(super) fn packs_work_item_ids(&self) -> bool {
        self.has_unified_registers() || self.major() >= 11
    }

    /// Whether the hardware points a wave at its scratch, where older chips leave that to the kernel's prologue.
    pub(super) fn sets_up_scratch(&self) -> bool {
        matches!(self.family, Family::Cdna3 | Family::Cdna4) || self.major() >= 11
    }

    /// Whether waves start wrongly unless they are given exactly 96 scalar registers.
    pub(super) fn has_sgpr_init_bug(&self) -> bool {
        self.has(SGPR_INIT_BUG)
    }

    /// Whether compilers must preload at least 16 scalar registers, for waves of 32 to start rightly.
    pub(super) fn has_user_sgpr_bug(&self) -> bool {
        self.has(USER_SGPR_BUG)
    }

    /// Vector registers are handed out in multiples of this.
    pub(super) fn vgpr_granule(&self, wave_size: u32) -> u32 {
        match self.family {
            Family::Rdna1 => self.vgprs_per_simd(wave_size) / 128,
            _ => self.vgprs_per_simd(wave_size) / 64,
        }
    }

    fn has(&self, flag: u8) -> bool {
        self.traits & flag != 0
    }
}
