//! Where processors differ, an object that only claims to be for the other one must fail on the simulator too.

use hip::sim::gpu::Chip;
use hip::{Code, Grid};
use hip_build::Build;

use crate::trial::{Outcome, Trial};
use crate::variant::{Machine, source};

type Judge = fn(&Trial<'_>) -> Outcome;

const TWO_DIMENSIONS: (&str, Judge) = ("two_dimensions", |t| {
    t.expect(Grid::new(1, (8, 8))?, &[0u32], 64, &Vec::from_iter((0..64u32).map(|i| i / 8 + 1)))
});
const TWO_HALVES: (&str, Judge) = ("two_halves", |t| {
    let input = Vec::from_iter(0..64u32);
    t.expect(Grid::new(1, (8, 8))?, &input, 64, &Vec::from_iter(input.iter().map(|i| (63 - i) << 16 | i)))
});
const MANY_REGISTERS: (&str, Judge) = ("many_registers", |t| t.expect(Grid::new(1, 1024)?, &[0u32], 64, &[1u32; 64]));

/// Compiles for one processor, and changes the ELF header to name the device's.
fn run(built_for: &str, device: &str, (name, judge): (&str, Judge)) -> Outcome {
    let mut build = Build::new();
    build.file(source("relabelled")).targets(built_for);
    if name == MANY_REGISTERS.0 {
        build.define("MANY_REGISTERS", 1);
    }
    let mut object = build.objects().unwrap()[0].bytes().to_vec();
    object[48] = Chip::from_name(device.split(':').next().unwrap()).unwrap().machine();
    Machine::Simulated(device.into()).trial(&Code::from_bytes(object)?, name, 64, &|trial| judge(trial))
}

#[track_caller]
fn assert_differ(built_for: &str, right: &str, wrong: &str, kernel: (&str, Judge), words: &str) {
    run(built_for, right, kernel).unwrap();
    let failure = run(built_for, wrong, kernel).expect_err("it must fail").to_string();
    assert!(failure.contains(words), "{failure}");
}

#[test]
#[ignore = "needs clang"]
fn half_loads_clear_the_other_half_under_ecc() {
    assert_differ("gfx900", "gfx906:sramecc-", "gfx906:sramecc+", TWO_HALVES, "are wrong");
    run("gfx906", "gfx906:sramecc+", TWO_HALVES).unwrap();
}

#[test]
#[ignore = "needs clang"]
fn work_item_ids_are_packed_from_gfx90a_on() {
    assert_differ("gfx906", "gfx908", "gfx90a", TWO_DIMENSIONS, "are wrong");
    assert_differ("gfx90a", "gfx90a", "gfx908", TWO_DIMENSIONS, "are wrong");
}

#[test]
#[ignore = "needs clang"]
fn only_some_rdna3_chips_have_the_larger_register_file() {
    assert_differ("gfx1100", "gfx1101", "gfx1102", MANY_REGISTERS, "vector registers");
    assert_differ("gfx1151", "gfx1151", "gfx1150", MANY_REGISTERS, "vector registers");
}

#[test]
#[ignore = "needs clang"]
fn a_chip_that_starts_waves_wrongly_needs_its_workaround() {
    assert_differ("gfx803", "gfx803", "gfx802", TWO_DIMENSIONS, "correctly only with 96");
}

#[test]
#[ignore = "needs clang"]
fn gfx942_sets_up_scratch_in_another_way() {
    assert_differ("gfx90a", "gfx90a", "gfx942", TWO_DIMENSIONS, "scratch buffer descriptor");
}
