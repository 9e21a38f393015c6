//! From machine code to fields, in a form that no longer depends on the family's bit layout.

mod memory;
mod opcodes;
mod vector;

pub use memory::{Buffer, Flat, Options, ScalarMemory, Segment, Shared};
pub use opcodes::{Format, Opcode, Opcodes};
pub use vector::{Extension, Sdwa, Vector};

use super::fault::Trap;
use super::{Chip, FaultKind};

/// The operand code of `vcc`.
pub const VCC: u16 = 106;
/// The operand code of the word that follows the instruction.
pub const LITERAL: u16 = 255;
/// The operand code of `v0`.
pub const VGPR: u16 = 256;

pub struct Instruction {
    pub mnemonic: &'static str,
    /// In 32-bit words, the literal included.
    pub words: usize,
    pub literal: u32,
    pub fields: Fields,
}

pub enum Fields {
    Scalar(Scalar),
    Vector(Vector),
    Dual([(&'static str, Vector); 2]),
    ScalarMemory(ScalarMemory),
    Shared(Shared),
    Flat(Flat),
    Buffer(Buffer),
    Image,
}

pub struct Scalar {
    pub format: Format,
    pub destination: u16,
    pub sources: [u16; 2],
    pub immediate: u16,
}

/// Up to four words of code, the first in the low bits.
#[derive(Clone, Copy)]
struct Code(u128);

/// A field's lowest bit and width. A family that lacks the field gives it no width, so it reads as zero.
#[derive(Clone, Copy)]
struct Field(u32, u32);

const ABSENT: Field = Field(0, 0);

impl Code {
    fn get(self, Field(low, width): Field) -> u32 {
        ((self.0 >> low) & ((1 << width) - 1)) as u32
    }

    fn signed(self, field: Field) -> i32 {
        let unused = 32 - field.1.max(1);
        (self.get(field) << unused) as i32 >> unused
    }

    fn bits(self, low: u32, width: u32) -> u16 {
        self.get(Field(low, width)) as u16
    }

    fn bit(self, position: u32) -> bool {
        self.bits(position, 1) == 1
    }

    fn word(self, index: usize) -> u32 {
        self.get(Field(32 * index as u32, 32))
    }
}

/// Decodes the instruction at the start of `bytes`, as if zeros followed them.
pub fn decode(chip: &Chip, opcodes: &Opcodes, bytes: &[u8]) -> Result<Instruction, Trap> {
    let code = Code(bytes.iter().take(16).rev().fold(0, |code, &byte| code << 8 | u128::from(byte)));
    let word = code.word(0);
    let Opcode { format, mnemonic } = opcodes.find(word).ok_or_else(|| lacking(chip, word))?;
    let memory_words = if chip.major() >= 12 { 3 } else { 2 };
    let (fields, words) = match format {
        Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp => {
            (Fields::Scalar(scalar(code, format)), 1)
        }
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vop3p => {
            let (vector, words) = vector::decode(chip, code, format);
            (Fields::Vector(vector), words)
        }
        Format::Vopd => {
            // The table lists the second operation's opcodes, which include those of the first.
            let first_as_second = word & !(31 << 17) | code.get(Field(22, 4)) << 17;
            let first = opcodes.find(first_as_second).ok_or_else(|| lacking(chip, word))?;
            let [x, y] = vector::decode_dual(code);
            (Fields::Dual([(first.mnemonic, x), (mnemonic, y)]), 2)
        }
        Format::Smem => (Fields::ScalarMemory(memory::scalar(chip, code)), 2),
        Format::Ds => (Fields::Shared(memory::shared(chip, code)), 2),
        Format::Flat => (Fields::Flat(memory::flat(chip, code, mnemonic)), memory_words),
        Format::Buffer => (Fields::Buffer(memory::buffer(chip, code)), memory_words),
        Format::Image => (Fields::Image, 2),
    };
    let has_literal = match &fields {
        Fields::Scalar(scalar) => scalar.sources.contains(&LITERAL) || implies_literal(mnemonic),
        Fields::Vector(vector) => vector.sources.contains(&LITERAL) || implies_literal(mnemonic),
        Fields::Dual(both) => both.iter().any(|(name, half)| half.sources[0] == LITERAL || implies_literal(name)),
        _ => false,
    };
    Ok(Instruction { mnemonic, words: words + usize::from(has_literal), literal: code.word(words), fields })
}

fn implies_literal(mnemonic: &str) -> bool {
    mnemonic.split('_').any(|part| matches!(part, "madak" | "madmk" | "fmaak" | "fmamk" | "imm32"))
}

fn scalar(code: Code, format: Format) -> Scalar {
    let sources = match format {
        Format::Sop2 | Format::Sopc => [code.bits(0, 8), code.bits(8, 8)],
        Format::Sop1 => [code.bits(0, 8), 0],
        _ => [0, 0],
    };
    Scalar { format, destination: code.bits(16, 7), sources, immediate: code.bits(0, 16) }
}

/// Names a word that is no instruction of `chip` after the nearest chip that does have it.
fn lacking(chip: &Chip, word: u32) -> Trap {
    let mut others: Vec<_> = Chip::all().iter().collect();
    others.sort_by_key(|other| (other.major().abs_diff(chip.major()), other.family() != chip.family()));
    let known = others.iter().find_map(|other| Some((other.name(), Opcodes::of(other).find(word)?.mnemonic)));
    let chip = chip.name();
    let text = match known {
        Some((other, mnemonic)) => format!("{chip} has no instruction {word:#010x}, which is `{mnemonic}` on {other}"),
        None => format!("{chip} has no instruction {word:#010x}"),
    };
    Trap::new(FaultKind::IllegalInstruction, text)
}
