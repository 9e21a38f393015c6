//! The fields of memory instructions, whose positions differ most among families.

use super::{ABSENT, Code, Field};
use crate::gpu::{Chip, Family};

pub struct ScalarMemory {
    pub data: u16,
    pub base: u16,
    pub offset: i32,
    pub scalar_offset: Option<u16>,
    pub coherent: bool,
}

pub struct Shared {
    pub destination: u16,
    pub address: u16,
    pub data: [u16; 2],
    /// One offset of 16 bits, or two of 8.
    pub offset: u16,
    pub global_data_share: bool,
    pub accumulators: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Segment {
    Flat,
    Global,
    Scratch,
}

pub struct Flat {
    pub segment: Segment,
    pub destination: u16,
    pub data: u16,
    pub address: Option<u16>,
    pub scalar_address: Option<u16>,
    pub offset: i32,
    pub options: Options,
}

pub struct Buffer {
    pub data: u16,
    pub address: u16,
    pub descriptor: u16,
    pub scalar_offset: u16,
    pub offset: u32,
    pub has_offset: bool,
    pub has_index: bool,
    pub options: Options,
}

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// An atomic returns the old value.
    pub returns: bool,
    /// A load goes past the nearest cache, as one that waits for another wave must.
    pub coherent: bool,
    /// The data is in accumulation registers.
    pub accumulators: bool,
    /// A load goes to shared memory, not to registers.
    pub to_shared: bool,
}

struct OptionsLayout {
    returns: Field,
    scope: Field,
    to_shared: Field,
}

struct FlatLayout {
    destination: Field,
    data: Field,
    address: Field,
    scalar_address: Field,
    /// The value of `scalar_address` that means none.
    off: u32,
    /// Where a family lacks this bit, scratch takes either address but not both.
    scratch_has_address: Field,
    offset: Field,
    options: OptionsLayout,
}

struct BufferLayout {
    data: Field,
    address: Field,
    descriptor: Field,
    descriptor_scale: u32,
    scalar_offset: Field,
    offset: Field,
    has_offset: Field,
    has_index: Field,
    options: OptionsLayout,
}

const FLAT_GFX8: FlatLayout = FlatLayout {
    destination: Field(56, 8),
    data: Field(40, 8),
    address: Field(32, 8),
    scalar_address: ABSENT,
    off: 0,
    scratch_has_address: ABSENT,
    offset: ABSENT,
    options: OptionsLayout { returns: Field(16, 1), scope: ABSENT, to_shared: ABSENT },
};
const FLAT_GFX9: FlatLayout = FlatLayout {
    scalar_address: Field(48, 7),
    off: 0x7f,
    offset: Field(0, 13),
    options: OptionsLayout { to_shared: Field(13, 1), ..FLAT_GFX8.options },
    ..FLAT_GFX8
};
const FLAT_CDNA3: FlatLayout = FlatLayout {
    scratch_has_address: Field(13, 1),
    options: OptionsLayout { scope: Field(25, 1), ..FLAT_GFX8.options },
    ..FLAT_GFX9
};
const FLAT_GFX10: FlatLayout = FlatLayout { off: 0x7d, offset: Field(0, 12), ..FLAT_GFX9 };
const FLAT_GFX11: FlatLayout = FlatLayout {
    off: 0x7c,
    scratch_has_address: Field(55, 1),
    options: OptionsLayout { returns: Field(14, 1), ..FLAT_GFX8.options },
    ..FLAT_GFX9
};
const FLAT_GFX12: FlatLayout = FlatLayout {
    destination: Field(32, 8),
    data: Field(55, 8),
    address: Field(64, 8),
    scalar_address: Field(0, 7),
    off: 0x7c,
    scratch_has_address: Field(49, 1),
    offset: Field(72, 24),
    options: OptionsLayout { returns: Field(52, 1), scope: Field(50, 2), to_shared: ABSENT },
};

const BUFFER_GFX8: BufferLayout = BufferLayout {
    data: Field(40, 8),
    address: Field(32, 8),
    descriptor: Field(48, 5),
    descriptor_scale: 4,
    scalar_offset: Field(56, 8),
    offset: Field(0, 12),
    has_offset: Field(12, 1),
    has_index: Field(13, 1),
    options: OptionsLayout { returns: Field(14, 1), scope: Field(15, 1), to_shared: Field(16, 1) },
};
const BUFFER_GFX11: BufferLayout =
    BufferLayout { has_offset: Field(54, 1), has_index: Field(55, 1), options: FLAT_GFX11.options, ..BUFFER_GFX8 };
const BUFFER_GFX12: BufferLayout = BufferLayout {
    data: Field(32, 8),
    address: Field(64, 8),
    descriptor: Field(41, 7),
    descriptor_scale: 1,
    scalar_offset: Field(0, 7),
    offset: Field(72, 24),
    has_offset: Field(62, 1),
    has_index: Field(63, 1),
    options: FLAT_GFX12.options,
};

fn options(chip: &Chip, code: Code, layout: &OptionsLayout) -> Options {
    let returns = code.get(layout.returns) != 0;
    Options {
        returns,
        coherent: returns || code.get(layout.scope) != 0,
        accumulators: chip.has_unified_registers() && code.bit(55),
        to_shared: code.get(layout.to_shared) != 0,
    }
}

pub(super) fn scalar(chip: &Chip, code: Code) -> ScalarMemory {
    let register = code.bits(57, 7);
    let (offset, scalar_offset) = match chip.major() {
        8 if code.bit(17) => (code.get(Field(32, 20)) as i32, None),
        9 if code.bit(17) => (code.signed(Field(32, 21)), code.bit(14).then_some(register)),
        9 if code.bit(14) => (0, Some(register)),
        8 | 9 => (0, Some(code.bits(32, 7))),
        10 | 11 => (code.signed(Field(32, 21)), Some(register)),
        _ => (code.signed(Field(32, 24)), Some(register)),
    };
    let coherent = match chip.major() {
        8..=10 => code.bit(16),
        11 => code.bit(14),
        _ => code.bits(21, 2) != 0,
    };
    ScalarMemory { data: code.bits(6, 7), base: code.bits(0, 6) * 2, offset, scalar_offset, coherent }
}

pub(super) fn shared(chip: &Chip, code: Code) -> Shared {
    Shared {
        destination: code.bits(56, 8),
        address: code.bits(32, 8),
        data: [code.bits(40, 8), code.bits(48, 8)],
        offset: code.bits(0, 16),
        global_data_share: code.bit(if chip.major() <= 9 { 16 } else { 17 }),
        accumulators: chip.has_unified_registers() && code.bit(25),
    }
}

pub(super) fn flat(chip: &Chip, code: Code, mnemonic: &str) -> Flat {
    let layout = match chip.family() {
        Family::Gfx8 => &FLAT_GFX8,
        Family::Gfx9 | Family::Cdna1 | Family::Cdna2 => &FLAT_GFX9,
        Family::Cdna3 | Family::Cdna4 => &FLAT_CDNA3,
        Family::Rdna1 | Family::Rdna2 => &FLAT_GFX10,
        Family::Rdna3 | Family::Rdna35 => &FLAT_GFX11,
        Family::Rdna4 => &FLAT_GFX12,
    };
    let segment = match mnemonic.split('_').next() {
        Some("global") => Segment::Global,
        Some("scratch") => Segment::Scratch,
        _ => Segment::Flat,
    };
    let scalar = code.get(layout.scalar_address);
    let has_address = match layout.scratch_has_address {
        _ if segment != Segment::Scratch => true,
        Field(_, 0) => scalar == layout.off,
        field => code.get(field) != 0,
    };
    // On gfx10, 0x7f is a second "off", which turns the vector address off as well.
    let has_scalar = segment != Segment::Flat && scalar != layout.off && scalar != 0x7f;
    Flat {
        segment,
        destination: code.get(layout.destination) as u16,
        data: code.get(layout.data) as u16,
        address: has_address.then_some(code.get(layout.address) as u16),
        scalar_address: has_scalar.then_some(scalar as u16),
        offset: code.signed(layout.offset),
        options: options(chip, code, &layout.options),
    }
}

pub(super) fn buffer(chip: &Chip, code: Code) -> Buffer {
    let layout = match chip.major() {
        8..=10 => &BUFFER_GFX8,
        11 => &BUFFER_GFX11,
        _ => &BUFFER_GFX12,
    };
    Buffer {
        data: code.get(layout.data) as u16,
        address: code.get(layout.address) as u16,
        descriptor: (code.get(layout.descriptor) * layout.descriptor_scale) as u16,
        scalar_offset: code.get(layout.scalar_offset) as u16,
        offset: code.get(layout.offset),
        has_offset: code.get(layout.has_offset) != 0,
        has_index: code.get(layout.has_index) != 0,
        options: options(chip, code, &layout.options),
    }
}
