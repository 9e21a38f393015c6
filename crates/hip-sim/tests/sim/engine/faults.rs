//! Each kind of fault, and what its report says.

use hip_sim::gpu::{Chip, FaultKind, Finding};

use super::{DATA, Kernel, chip};

#[track_caller]
fn fault(kernel: &Kernel, kind: FaultKind, words: &[&str]) -> Box<Finding> {
    let fault = kernel.run(&mut [0; 100]).expect_err("it must fault");
    let (report, start) = (fault.to_string(), format!("kernel `probe` on {}: ", kernel.chip.name()));
    assert!(report.starts_with(&start) && words.iter().all(|words| report.contains(words)), "{report}");
    assert_eq!(fault.kind, kind, "{report}");
    fault
}

fn on_every_chip(source: impl Fn(&Chip) -> String) -> impl Iterator<Item = Kernel> {
    Chip::all().iter().map(move |chip| Kernel::assemble(chip, chip.wave_sizes()[0], &source(chip)))
}

#[test]
#[ignore = "needs llvm-mc"]
fn a_store_past_the_end_names_the_thread_and_the_address() {
    let source = "s_lshl_b32 s2, s16, 8; s_or_b32 s2, s2, s0; v_lshlrev_b32 v2, 2, v0; v_or_b32 v2, s2, v2;
                  v_mov_b32 v3, s1; flat_store_dword v[2:3], v0";
    for kernel in on_every_chip(|_| source.into()) {
        let words = ["cannot write 4 bytes at 0x200190", "thread (36, 0, 0) of block (1, 0, 0)", "`flat_store_"];
        let fault = fault(&Kernel { work_items: 64, workgroups: 2, ..kernel }, FaultKind::Memory, &words);
        assert_eq!(fault.address(), Some(DATA + 400));
    }
}

#[test]
#[ignore = "needs llvm-mc"]
fn shared_memory_has_bounds() {
    for kernel in on_every_chip(|_| "s_mov_b32 m0, -1; v_lshlrev_b32 v2, 6, v0; ds_read_b32 v3, v2".into()) {
        fault(&kernel, FaultKind::Memory, &["at 0x400 of shared memory, which has 1024", "thread (16, 0, 0)"]);
    }
}

#[test]
#[ignore = "needs llvm-mc"]
fn accesses_that_are_partly_outside_or_misaligned_are_faults() {
    for (source, words) in [
        ("v_mov_b32 v2, 392; global_load_b128 v[4:7], v2, s[0:1]", "runs past the end of the 400 bytes"),
        ("s_load_b256 s[8:15], s[0:1], 384", "runs past the end of the 400 bytes"),
        ("v_mov_b32 v2, 2; global_atomic_add_u32 v2, v0, s[0:1]", "not a multiple of its size"),
        ("scratch_store_b32 off, v0, off offset:64", "at 0x40 of scratch, which has 64 bytes"),
        ("s_mov_b64 s[2:3], 0; s_setpc_b64 s[2:3]", "cannot fetch code at 0x0"),
    ] {
        fault(&Kernel::assemble(chip("gfx1100"), 32, source), FaultKind::Memory, &[words]);
    }
}

#[test]
#[ignore = "needs llvm-mc"]
fn a_barrier_does_not_wait_for_a_wave_that_has_ended() {
    let source = |chip: &Chip| {
        let barrier = if chip.version()[0] >= 12 { "s_barrier_signal -1; s_barrier_wait -1" } else { "s_barrier" };
        let store = "v_mov_b32 v2, s0; v_mov_b32 v3, s1; v_mov_b32 v4, 7; flat_store_dword v[2:3], v4";
        format!("v_readfirstlane_b32 s2, v0; s_cmp_eq_u32 s2, 64; s_cbranch_scc1 out; {barrier}; {store}; out:")
    };
    for kernel in on_every_chip(source) {
        let mut data = [0];
        Kernel { work_items: 192, vector_registers: 8, ..kernel }.run(&mut data).unwrap();
        assert_eq!(data, [7]);
    }
}

#[test]
fn an_endless_kernel_stops_at_the_limit() {
    for (name, branch_to_itself) in [("gfx803", 0xbf82_ffff_u32), ("gfx1201", 0xbfa0_ffff)] {
        let kernel = Kernel { workgroups: 100, ..Kernel::new(chip(name), 64, branch_to_itself.to_le_bytes().into()) };
        fault(&kernel, FaultKind::InstructionLimit, &["limit of 10000 instructions", "entry+0x0: `s_branch`"]);
    }
}

#[test]
#[ignore = "needs llvm-mc"]
fn an_instruction_of_another_chip_is_named() {
    for (has, lacks, source) in [
        ("gfx906", "gfx900", "v_fmac_f32 v1, v2, v3"),
        ("gfx908", "gfx906", "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]"),
        ("gfx90a", "gfx942", "v_mad_f32 v1, v2, v3, v4"),
        ("gfx1011", "gfx1010", "v_dot2_f32_f16 v1, v2, v3, v4"),
        ("gfx1150", "gfx1100", "s_add_f32 s2, s3, s4"),
    ] {
        let kernel = Kernel::assemble(chip(has), 64, source);
        kernel.run(&mut []).unwrap();
        let words = ["has no instruction", source.split(' ').next().unwrap()];
        fault(&Kernel { chip: chip(lacks), ..kernel }, FaultKind::IllegalInstruction, &words);
    }
}

#[test]
#[ignore = "needs llvm-mc"]
fn what_the_simulator_lacks_is_named_and_not_skipped() {
    for source in
        ["v_cubeid_f32 v1, v2, v3, v4", "buffer_load_format_x v1, off, s[4:7], 0", "s_store_dword s2, s[0:1], 0"]
    {
        let words = format!("the simulator lacks `{}`", source.split(' ').next().unwrap());
        fault(&Kernel::assemble(chip("gfx900"), 64, source), FaultKind::Unsupported, &[&words]);
    }
}

#[test]
#[ignore = "needs llvm-mc"]
fn a_wave_has_only_the_registers_that_it_asked_for() {
    for kernel in on_every_chip(|_| "v_mov_b32 v32, 0".into()) {
        fault(
            &Kernel { vector_registers: 16, ..kernel },
            FaultKind::IllegalInstruction,
            &["it uses v32, and has only"],
        );
    }
}

#[test]
fn waves_of_32_need_16_preloaded_registers_on_two_chips() {
    let end = 0xbfb0_0000_u32.to_le_bytes();
    for (name, lanes, starts) in
        [("gfx1100", 32, false), ("gfx1102", 32, false), ("gfx1100", 64, true), ("gfx1101", 32, true)]
    {
        let kernel = Kernel::new(chip(name), lanes, end.into());
        let mut descriptor = kernel.descriptor();
        descriptor[13] = 2 << 1 | 1 << 7;
        let fault = kernel.run_with(descriptor, &mut []).err();
        assert_eq!(fault.map(|fault| fault.kind), (!starts).then_some(FaultKind::InvalidLaunch), "{name}");
    }
}

#[test]
fn a_workgroup_must_fit_the_chips_registers_and_shared_memory() {
    let empty = |name| {
        let end: u32 = if chip(name).version()[0] >= 11 { 0xbfb0_0000 } else { 0xbf81_0000 };
        Kernel { vector_registers: 8, ..Kernel::new(chip(name), chip(name).wave_sizes()[0], end.to_le_bytes().into()) }
    };
    // The descriptor confines a workgroup to two SIMDs on RDNA, and has as many accumulation registers on gfx90a.
    for (name, most) in [("gfx803", 64), ("gfx90a", 64), ("gfx1030", 64), ("gfx1100", 96), ("gfx1102", 64)] {
        let with = |vector_registers| Kernel { work_items: 1024, vector_registers, ..empty(name) };
        with(most).run(&mut []).unwrap();
        fault(&with(most + 8), FaultKind::OutOfResources, &["vector registers"]);
    }
    for (name, most) in [("gfx803", 64 << 10), ("gfx942", 64 << 10), ("gfx950", 160 << 10), ("gfx1201", 64 << 10)] {
        Kernel { shared_bytes: most, ..empty(name) }.run(&mut []).unwrap();
        fault(&Kernel { shared_bytes: most + 1, ..empty(name) }, FaultKind::OutOfResources, &["shared memory"]);
    }
}
