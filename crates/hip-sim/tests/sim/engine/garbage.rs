//! Every opcode with random operands, and plain noise. `execute` must return, whatever it is given.

use std::collections::BTreeSet;

use fastrand::Rng;
use hip_sim::gpu::{Chip, FaultKind, disassemble};

use super::{DATA, Kernel};

const TABLE: &str = include_str!("../../../src/gpu/generated/opcodes.txt");

/// The mask, the first word and the mnemonic of each instruction of a chip.
fn opcodes(chip: &Chip) -> Vec<(u32, u32, &'static str)> {
    let mut lines = TABLE.lines().filter(|line| !line.starts_with('#'));
    let column = lines.next().unwrap().split(' ').position(|name| name == chip.name()).unwrap();
    let hex = |cell| u64::from_str_radix(cell, 16).unwrap();
    let rows = lines.map(|line| Vec::from_iter(line.split(' '))).filter(|cells| hex(cells[0]) >> column & 1 == 1);
    rows.map(|cells| (hex(cells[2]) as u32, hex(cells[3]) as u32, cells[4])).collect()
}

fn families() -> impl Iterator<Item = &'static Chip> {
    Chip::all().chunk_by(|first, second| first.family() == second.family()).map(|family| &family[0])
}

/// Mostly zeros and ones in long runs, which make valid operands and extreme values likelier.
fn awkward(rng: &mut Rng) -> u32 {
    let [a, b, c] = [(); 3].map(|()| rng.u32(..));
    [a, a & b & c, a | b | c, 0, !0, 1 << (a % 32), DATA as u32][rng.usize(..7)]
}

/// Sets some scalar registers, and spreads them over the first vector registers.
fn prologue(chip: &Chip, rng: &mut Rng) -> Vec<u32> {
    let move_literal = if chip.version()[0] == 10 { 0xbe80_03ff } else { 0xbe80_00ff };
    let scalars = (2..8).chain([124, 125, 126].into_iter().filter(|&code| code != 125 || chip.version()[0] > 9));
    let mut words = Vec::from_iter(scalars.rev().flat_map(|register| [move_literal | register << 16, awkward(rng)]));
    words.extend((1..16).map(|register| 0x7e00_0200 | register << 17 | rng.u32(..8)));
    words
}

#[test]
fn no_code_brings_the_host_down() {
    let rounds = std::env::var("HIP_SIM_GARBAGE_ROUNDS").map_or(2, |rounds| rounds.parse().unwrap());
    let (mut rng, mut tried, mut executed) = (Rng::with_seed(1), 0, 0);
    for chip in families() {
        let opcodes = opcodes(chip);
        for &(mask, word, _) in opcodes.iter().cycle().take(rounds * opcodes.len()) {
            let mut words = prologue(chip, &mut rng);
            let start = 4 * words.len();
            words.extend([word | awkward(&mut rng) & !mask, awkward(&mut rng), awkward(&mut rng), rng.u32(..)]);
            let lanes = rng.choice(chip.wave_sizes()).unwrap();
            let kernel = Kernel::new(chip, *lanes, words.iter().flat_map(|word| word.to_le_bytes()).collect());
            let kernel = Kernel { instruction_limit: 300, is_watched: rng.bool(), ..kernel };
            let fault = kernel.run(&mut [rng.u32(..); 64]).err();
            tried += 1;
            executed += usize::from(fault.is_none_or(|fault| !fault.to_string().contains(&format!("+{start:#x}"))));
        }
    }
    assert!(executed > tried / 3, "only {executed} of {tried} got past their operands");
}

#[test]
fn no_descriptor_brings_the_host_down() {
    let (mut rng, mut started) = (Rng::with_seed(2), 0);
    for chip in families().flat_map(|chip| [chip; 200]) {
        let code = prologue(chip, &mut rng).iter().flat_map(|word| word.to_le_bytes()).collect();
        let kernel = Kernel { work_items: rng.u16(..100), ..Kernel::new(chip, 64, code) };
        let mut descriptor = kernel.descriptor();
        descriptor[rng.usize(..16)] ^= awkward(&mut rng);
        let fault = kernel.run_with(descriptor, &mut [0; 64]).expect_err("the code has no end");
        started += usize::from(fault.kind == FaultKind::Memory);
    }
    assert!(started > 1000, "{started}");
}

/// Parts of the names of all instructions that have no meaning in the simulator.
#[rustfmt::skip]
const LEFT_OUT: &[&str] = &[
    // Graphics and ray tracing.
    "image_", "format_", "interp", "cube", "mullit", "bvh", "gs_reg", "ordered", "screen_partition", "s_setkill",
    // Stochastic rounding, 6-bit floats, scaled matrices and transposing loads, which we have nothing to check against.
    "_sr_", "prng", "fp6", "bf6", "f8f6f4", "ld_scale", "_tr_",
    // The sparse shapes that CDNA 4 added, likewise.
    "smfmac_f32_16x16x64_f16", "smfmac_f32_16x16x64_bf16", "smfmac_f32_32x32x32_f16", "smfmac_f32_32x32x32_bf16",
    "smfmac_f32_16x16x128", "smfmac_i32_16x16x128", "smfmac_f32_32x32x64", "smfmac_i32_32x32x64",
    // What only assembly or a rare builtin uses.
    "s_store", "s_atomic", "s_buffer_store", "s_buffer_atomic", "s_scratch", "src2", "addtid", "_block", "gws_sema",
    "xchg2", "xchg_2addr", "condxchg", "ds_wrap", "store_lds", "mqsad_u32", "pkaccum", "movrelsd_2", "swaprel",
    "_fork", "_join", "subvector", "setvskip", "s_rfe", "endpgm_saved", "alloc_vgpr", "waveid",
    "barrier_init", "barrier_leave", "barrier_state", "barrier_signal", "barrier_wait",
];

#[test]
fn every_opcode_has_a_meaning_or_is_known_to_be_left_out() {
    let mut lacking = BTreeSet::new();
    for chip in Chip::all() {
        lacking.extend(opcodes(chip).into_iter().filter_map(|(_, word, mnemonic)| {
            let why = disassemble(chip, chip.wave_sizes()[0], &word.to_le_bytes()).1.err()?;
            why.starts_with("the simulator lacks `").then_some(mnemonic)
        }));
    }
    let surprises = Vec::from_iter(lacking.iter().filter(|name| !LEFT_OUT.iter().any(|part| name.contains(part))));
    let stale = Vec::from_iter(LEFT_OUT.iter().filter(|&part| !lacking.iter().any(|name| name.contains(part))));
    assert_eq!((surprises, stale), (vec![], vec![]));
}
