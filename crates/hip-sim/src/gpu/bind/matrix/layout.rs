//! Which lane and which bits hold each element of a matrix instruction's operands.

use crate::gpu::ops::number::{F32, Type};
use crate::gpu::{Chip, Family};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Mfma,
    /// RDNA 3, where every 16 lanes hold a copy of all of A and B.
    Wmma11,
    Wmma12,
}

/// A lane, and an offset in bits into that lane's run of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub lane: usize,
    pub bit: usize,
}

/// `blocks` independent products, each of a `size` x `depth` matrix and a `depth` x `size` one.
#[derive(Clone, Copy)]
pub struct Layout {
    pub unit: Unit,
    pub lanes: usize,
    pub blocks: usize,
    pub size: usize,
    pub depth: usize,
    pub inputs: [Type; 2],
    pub output: Type,
    /// Whether A holds only two of every four elements of a row, and a further operand says which.
    pub is_sparse: bool,
}

impl Layout {
    /// Reads a mnemonic in either spelling: `v_mfma_f32_32x32x4_2b_f16` or `v_mfma_f32_32x32x4f16`.
    pub fn parse(mnemonic: &str, chip: &Chip, lanes: usize) -> Option<Self> {
        let parse_type =
            |name| if name == "xf32" { Some(F32) } else { Type::parse(name, chip.family() == Family::Cdna3) };
        let mut words = mnemonic.split('_').skip(2);
        let (output, shape) = (parse_type(words.next()?)?, words.next()?);
        let (size, rest) = shape.split_once('x')?;
        let rest = rest.split_once('x')?.1;
        let attached_type = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let (size, depth): (usize, usize) = (size.parse().ok()?, rest.strip_suffix(attached_type)?.parse().ok()?);
        let types: Vec<_> = std::iter::once(attached_type).chain(words).filter_map(parse_type).collect();
        let inputs = [*types.first()?, *types.last()?];

        let unit = match chip.major() {
            9 => Unit::Mfma,
            11 => Unit::Wmma11,
            _ => Unit::Wmma12,
        };
        // A small shape is repeated until each lane has at least this many elements.
        let least = match inputs[0].bits {
            32 | 64 => 1,
            _ if attached_type == "bf16" && !mnemonic.ends_with("_1k") => 2,
            _ => 4,
        };
        let blocks = if unit == Unit::Mfma { (64 * least / (size * depth)).max(1) } else { 1 };
        let is_sparse = mnemonic.starts_with("v_s");
        // The sparse shapes that CDNA 4 added arrange B in another way.
        let is_known = !is_sparse || unit != Unit::Mfma || size * depth * inputs[0].bits as usize <= 64 * 128;
        is_known.then_some(Self { unit, lanes, blocks, size, depth, inputs, output, is_sparse })
    }

    /// The layout of what is stored of A.
    pub fn compressed(&self) -> Self {
        Self { depth: self.depth >> u8::from(self.is_sparse), is_sparse: false, ..*self }
    }

    /// Element `k` of the first row of A, or of the first column of B. The other rows or columns follow lane by lane.
    pub fn input(&self, block: usize, k: usize) -> Slot {
        let bits = self.inputs[0].bits as usize;
        match self.unit {
            Unit::Mfma => {
                let each = self.blocks * self.size * self.depth / 64;
                Slot { lane: (k / each * self.blocks + block) * self.size, bit: k % each * bits }
            }
            Unit::Wmma11 => Slot { lane: 0, bit: k * bits },
            Unit::Wmma12 => {
                // Runs of up to 64 bits, or 128 of a sparse product's B, go to the two halves of 32 lanes in turn.
                let run = ((64 << u8::from(self.is_sparse)) / bits).min(self.depth / 2);
                let slot = Slot { lane: k / run % 2 * 16, bit: (k / (2 * run) * run + k % run) * bits };
                self.widen(slot, self.depth / 2 * bits)
            }
        }
    }

    /// The first element of a row of C or D. The others follow lane by lane.
    pub fn output(&self, block: usize, row: usize) -> Slot {
        let bits = self.output.bits as usize;
        match self.unit {
            Unit::Mfma if bits == 64 => Slot { lane: row % 4 * 16 + block * 4, bit: row / 4 * 64 },
            Unit::Mfma => {
                let (four_rows, across) = ((block * self.size + row) / 4, 64 / self.size);
                Slot { lane: four_rows % across * self.size, bit: (four_rows / across * 4 + row % 4) * 32 }
            }
            Unit::Wmma11 => Slot { lane: row * 16 % self.lanes, bit: row * 16 / self.lanes * 32 },
            Unit::Wmma12 => self.widen(Slot { lane: row / 8 * 16, bit: row % 8 * bits }, 8 * bits),
        }
    }

    /// In a wave of 64, RDNA 4 moves the second half of a wave of 32's registers to the upper lanes.
    fn widen(&self, slot: Slot, bits_in_lane: usize) -> Slot {
        let kept = if self.lanes == 64 { (bits_in_lane / 2).max(32) } else { bits_in_lane };
        Slot { lane: slot.lane + slot.bit / kept * 32, bit: slot.bit % kept }
    }
}
