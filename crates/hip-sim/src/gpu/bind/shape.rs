//! What a load or store moves.

use crate::gpu::ops::number::Type;

/// What a load or store moves, as its mnemonic says.
#[derive(Clone, Copy)]
pub struct Shape {
    pub is_load: bool,
    pub ty: Type,
    /// The shift of the half of a register that a `d16` instruction uses.
    pub half: Option<u32>,
    /// For two addresses in shared memory: how many elements one unit of their offsets is.
    pub pair_stride: Option<u64>,
    pub to_shared: bool,
}

impl Shape {
    /// Parses what follows the unit, in any family's spelling: `load_dwordx2`, `read2st64_b32`, `store_d16_hi_b8`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut words = text.split('_');
        let (is_load, pair_stride) = match words.next()? {
            "load" | "read" => (true, None),
            "store" | "write" => (false, None),
            verb @ ("read2" | "write2") => (verb == "read2", Some(1)),
            verb @ ("read2st64" | "write2st64") => (verb == "read2st64", Some(64)),
            _ => return None,
        };
        let mut shape = Self { is_load, ty: Type::unsigned(32), half: None, pair_stride, to_shared: false };
        for word in words {
            match word {
                "2addr" => shape.pair_stride = Some(1),
                "stride64" => shape.pair_stride = Some(64),
                "d16" => shape.half = Some(0),
                "hi" => shape.half = Some(16),
                "lds" if is_load => shape.to_shared = true,
                "byte" | "ubyte" => shape.ty = Type::unsigned(8),
                "short" | "ushort" => shape.ty = Type::unsigned(16),
                "sbyte" => shape.ty = Type::signed(8),
                "sshort" => shape.ty = Type::signed(16),
                "dword" => {}
                _ => match word.strip_prefix("dwordx") {
                    Some(count) => shape.ty = Type::unsigned(32 * count.parse::<u32>().ok()?),
                    None => shape.ty = Type::parse(word, false)?,
                },
            }
        }
        Some(shape)
    }
}

/// Some registers, and the offset from each lane's address at which their memory is.
#[derive(Clone, Copy)]
pub struct Part {
    pub offset: u64,
    pub row: usize,
}
