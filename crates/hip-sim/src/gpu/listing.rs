//! The engine's reading of machine code as text, so that it can be held against another disassembler's.

use super::bind::{Binder, Target};
use super::decode::{Opcodes, decode};
use super::descriptor::Registers;
use super::{Chip, FaultKind};

/// The size in bytes of the instruction that `code` starts with, and its text or why it could not be executed.
///
/// The text has the mnemonic and the operands as they were bound for execution, in LLVM's spelling.
pub fn disassemble(chip: &'static Chip, wave_size: u32, code: &[u8]) -> (usize, Result<String, String>) {
    let instruction = match decode(chip, Opcodes::of(chip), code) {
        Ok(instruction) => instruction,
        Err(trap) => return (4, Err(trap.0.text)),
    };
    let registers =
        Registers { lanes: wave_size as usize, scalar: 106, vector: 256, first_accumulator: 256, rows: 512 };
    let mut binder = Binder::new(Target { chip, sramecc: false, registers }, &instruction, 0);
    let objection = binder.bind().err().filter(|trap| trap.0.kind != FaultKind::Trap);
    (4 * instruction.words, objection.map_or_else(|| Ok(binder.to_string()), |trap| Err(trap.0.text)))
}
