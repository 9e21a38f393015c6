//! The fields of vector ALU instructions.

use super::{Code, Format, VCC, VGPR};
use crate::gpu::Chip;

const SDWA: u16 = 249;
const DPP16: u16 = 250;
const DPP8: u16 = 233;
const DPP8_FETCH_INACTIVE: u16 = 234;

/// Modifiers hold one bit for each source, the first source's lowest.
#[derive(Clone, Copy)]
pub struct Vector {
    pub format: Format,
    /// A register's number, not an operand code. Some instructions put a scalar register here.
    pub destination: u16,
    /// Where a carry goes, and the result of a comparison that is not VOP3.
    pub scalar_destination: u16,
    pub sources: [u16; 3],
    /// In VOP3P, `neg_hi`.
    pub abs: u16,
    pub neg: u16,
    /// Bit 3 is the destination's.
    pub op_sel: u16,
    pub op_sel_hi: u16,
    pub clamp: bool,
    pub omod: u16,
    pub extension: Option<Extension>,
}

#[derive(Clone, Copy)]
pub enum Extension {
    Sdwa(Sdwa),
    Dpp16 { control: u16, rows: u16, banks: u16, zero_missing: bool, fetch_inactive: bool },
    Dpp8 { selectors: u32, fetch_inactive: bool },
}

/// Selectors 0 to 3 are bytes, 4 and 5 are halves, 6 is the whole register.
#[derive(Clone, Copy)]
pub struct Sdwa {
    pub sources: [u16; 2],
    pub sign_extend: [bool; 2],
    pub destination: u16,
    pub unused: u16,
}

impl Vector {
    pub fn new(format: Format, destination: u16, sources: [u16; 3]) -> Self {
        Self {
            format,
            destination,
            scalar_destination: VCC,
            sources,
            abs: 0,
            neg: 0,
            op_sel: 0,
            op_sel_hi: 7,
            clamp: false,
            omod: 0,
            extension: None,
        }
    }

    /// Whether it has the 64-bit encoding, with three sources and modifiers.
    pub fn is_long(&self) -> bool {
        matches!(self.format, Format::Vop3 | Format::Vop3p)
    }
}

/// The fields, and the length in words without a literal.
pub(super) fn decode(chip: &Chip, code: Code, format: Format) -> (Vector, usize) {
    let (mut vector, words) = match format {
        Format::Vop3 | Format::Vop3p => (long(code, format), 2),
        Format::Vop1 => (Vector::new(format, code.bits(17, 8), [code.bits(0, 9), 0, VCC]), 1),
        _ => (Vector::new(format, code.bits(17, 8), [code.bits(0, 9), VGPR + code.bits(9, 8), VCC]), 1),
    };
    let extra = Code(code.word(words).into());
    let takes_dpp = !vector.is_long() || chip.major() >= 11;
    let first = vector.sources[0];
    vector.extension = match first {
        SDWA if !vector.is_long() && chip.major() <= 10 => Some(sdwa(chip, extra, &mut vector)),
        DPP16 if takes_dpp => Some(dpp16(chip, extra, &mut vector)),
        DPP8 | DPP8_FETCH_INACTIVE if takes_dpp && chip.major() >= 10 => {
            vector.sources[0] = VGPR + extra.bits(0, 8);
            Some(Extension::Dpp8 { selectors: extra.word(0) >> 8, fetch_inactive: first == DPP8_FETCH_INACTIVE })
        }
        _ => None,
    };
    (vector, words + usize::from(vector.extension.is_some()))
}

pub(super) fn decode_dual(code: Code) -> [Vector; 2] {
    let half = |destination, low| {
        Vector::new(Format::Vop2, destination, [code.bits(low, 9), VGPR + code.bits(low + 9, 8), VCC])
    };
    // One destination is even and the other odd, so the second leaves out its lowest bit.
    let first = code.bits(56, 8);
    [half(first, 0), half(code.bits(49, 7) << 1 | !first & 1, 32)]
}

fn long(code: Code, format: Format) -> Vector {
    let packed = format == Format::Vop3p;
    Vector {
        scalar_destination: code.bits(8, 7),
        abs: code.bits(8, 3),
        neg: code.bits(61, 3),
        op_sel: code.bits(11, 4),
        op_sel_hi: if packed { code.bits(59, 2) | code.bits(14, 1) << 2 } else { 7 },
        clamp: code.bit(15),
        omod: if packed { 0 } else { code.bits(59, 2) },
        ..Vector::new(format, code.bits(0, 8), [code.bits(32, 9), code.bits(41, 9), code.bits(50, 9)])
    }
}

fn sdwa(chip: &Chip, extra: Code, vector: &mut Vector) -> Extension {
    let after_gfx8 = chip.major() >= 9;
    vector.sources[0] = extra.bits(0, 8) + if after_gfx8 && extra.bit(23) { 0 } else { VGPR };
    if after_gfx8 && extra.bit(31) {
        vector.sources[1] %= VGPR;
    }
    vector.neg = extra.bits(20, 1) | extra.bits(28, 1) << 1;
    vector.abs = extra.bits(21, 1) | extra.bits(29, 1) << 1;
    if vector.format != Format::Vopc {
        vector.clamp = extra.bit(13);
        vector.omod = extra.bits(14, 2);
    } else if after_gfx8 && extra.bit(15) {
        vector.scalar_destination = extra.bits(8, 7);
    }
    Extension::Sdwa(Sdwa {
        sources: [extra.bits(16, 3), extra.bits(24, 3)],
        sign_extend: [extra.bit(19), extra.bit(27)],
        destination: extra.bits(8, 3),
        unused: extra.bits(11, 2),
    })
}

fn dpp16(chip: &Chip, extra: Code, vector: &mut Vector) -> Extension {
    vector.sources[0] = VGPR + extra.bits(0, 8);
    if !vector.is_long() {
        vector.neg = extra.bits(20, 1) | extra.bits(22, 1) << 1;
        vector.abs = extra.bits(21, 1) | extra.bits(23, 1) << 1;
    }
    Extension::Dpp16 {
        control: extra.bits(8, 9),
        rows: extra.bits(28, 4),
        banks: extra.bits(24, 4),
        zero_missing: extra.bit(19),
        fetch_inactive: chip.major() >= 10 && extra.bit(18),
    }
}
