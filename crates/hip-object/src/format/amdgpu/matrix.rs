//! Finding matrix (MFMA and SMFMAC) instructions in code for CDNA 3 and 4.

use super::FORMAT;
use crate::format::elf::Elf;

/// Whether a validated object for one of those chips has any.
pub(crate) fn has_matrix_instructions(bytes: &[u8]) -> bool {
    let Ok(elf) = Elf::parse(FORMAT, bytes) else { return false };
    elf.sections.iter().filter(|section| section.name.starts_with(b".text")).any(|section| is_among(section.data))
}

fn is_among(code: &[u8]) -> bool {
    let mut words = code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
    while let Some(word) = words.next() {
        // The upper opcodes of VOP3P, less the two that only move accumulators.
        if word >> 23 == 0x1a7 && matches!((word >> 16) & 0x7f, 0x3e..=0x57 | 0x5a..) {
            return true;
        }
        if has_second_word(word) {
            words.next();
        }
    }
    false
}

/// A second word may be a literal constant, which can look like any instruction.
fn has_second_word(word: u32) -> bool {
    let is_literal = |source: u32| source & 0xff == 0xff;
    match word >> 23 {
        // VOP1, VOP2 and VOPC: SDWA, DPP, a literal source, or a multiply-add with a constant.
        ..0x100 => matches!(word & 0x1ff, 0xf9 | 0xfa | 0xff) || matches!(word >> 25, 0x17 | 0x18 | 0x24 | 0x25),
        // SOP2 and SOPC.
        0x100..0x160 | 0x17e => is_literal(word) || is_literal(word >> 8),
        // SOP1.
        0x17d => is_literal(word),
        // SOPK and SOPP, of which only s_setreg_imm32_b32 has one.
        opcode @ 0x160..0x180 => opcode == 0x174,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MFMA: [u32; 2] = [0xd3cd_0000, 0x0402_0500];

    fn found(words: &[u32]) -> bool {
        is_among(&Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())))
    }

    #[test]
    fn a_literal_or_an_accumulator_move_is_no_matrix_instruction() {
        let v_fmamk = 0x2e00_0501;
        let v_mov = 0x7e00_02ff;
        let s_mov = 0xbe80_00ff;
        let s_add = 0x8000_ff01;
        let s_setreg = 0xba00_f801;
        let v_accvgpr_read = 0xd3d8_4000;
        for first in [v_fmamk, v_mov, s_mov, s_add, s_setreg, v_accvgpr_read] {
            assert!(!found(&[first, MFMA[0]]), "{first:#x}");
            assert!(found(&[first, 0, MFMA[0], MFMA[1]]), "{first:#x}");
        }
        let s_nop = 0xbf80_00ff;
        assert!(found(&[s_nop, MFMA[0], MFMA[1]]));
    }
}
