//! Instructions that only builtins reach, so the corpus has no portable kernel for them. The values follow from the
//! pseudocode in AMD's ISA guides.

use super::{DATA, Kernel, chip, run_on_registers};

const ONE: u32 = 1f32.to_bits();
const TINY: u32 = 1e-30f32.to_bits();

const fn float(value: f32) -> u32 {
    value.to_bits()
}

/// A chip, code, `v2` to `v5` in every lane, and then what `v2` must be.
#[rustfmt::skip]
const CASES: &[(&str, &str, [u32; 4], u32)] = &[
    // 8-bit floats are biased one higher on gfx942.
    ("gfx942",  "v_cvt_pk_fp8_f32 v2, v3, v4", [!0, ONE, float(-240.0), 0], 0xffff_ff40),
    ("gfx950",  "v_cvt_pk_fp8_f32 v2, v3, v4", [!0, ONE, float(-448.0), 0], 0xffff_fe38),
    ("gfx1201", "v_cvt_pk_bf8_f32 v2, v3, v4 op_sel:[0,0,1]", [7, ONE, float(1e9), 0], 0x7c3c_0007),
    ("gfx942",  "v_cvt_f32_fp8_sdwa v2, v3 src0_sel:BYTE_1", [0, 0x4400, 0, 0], float(1.5)),
    ("gfx1201", "v_cvt_f32_fp8 v2, v3 byte_sel:1", [0, 0x4400, 0, 0], float(3.0)),
    ("gfx1201", "v_cvt_pk_f32_bf8 v[2:3], v4 op_sel:[1,0]", [0, 0, 0x00c0_0000, 0], float(-2.0)),
    ("gfx1201", "v_dot4_f32_fp8_bf8 v2, v3, v4, v5", [0, 0x4000_0038, 0x4400_003c, ONE], float(10.0)),
    ("gfx950",  "v_cvt_scalef32_f32_fp8 v2, v3, v4 op_sel:[1,0,0]", [0, 0x4400, float(5.0), 0], float(12.0)),
    ("gfx950",  "v_cvt_scalef32_f16_bf8 v2, v3, v4 op_sel:[0,0,1]", [7, 0x3c, float(2.0), 0], 0x4000_0007),
    ("gfx950",  "v_cvt_scalef32_pk_fp8_f16 v2, v3, v4 op_sel:[0,0,1]", [7, 0x4400_4000, float(2.0), 0], 0x4038_0007),
    ("gfx950",  "v_cvt_scalef32_pk_bf16_fp4 v2, v3, v4 op_sel:[0,1,0]", [0, 0x00f1_0000, ONE, 0], 0xc0c0_3f00),
    ("gfx950",  "v_cvt_scalef32_pk_fp4_f32 v2, v3, v4, v5 op_sel:[0,0,1,0]", [!0, ONE, float(99.0), ONE], 0xffff_72ff),
    ("gfx950",  "v_bitop3_b32 v2, v3, v4, v5 bitop3:0xd8", [0, 0xf0, 0xcc, 0xaa], 0xd8),

    ("gfx906",  "v_dot4_i32_i8 v2, v3, v4, v5", [0, 0xff00_0203, 0x0500_0405, 100], 118),
    ("gfx1100", "v_dot4_i32_iu8 v2, v3, v4, v5 neg_lo:[1,0,0]", [0, 0xff, 0xff, 300], 45),
    ("gfx1030", "v_dot8_u32_u4 v2, v3, v4, v5 clamp", [0, !0, !0, !0 - 9], !0),
    ("gfx900",  "v_qsad_pk_u16_u8 v[2:3], v[4:5], 0, 1", [0, 0, 0x0403_0201, 5], 14 << 16 | 11),
    ("gfx900",  "v_mqsad_pk_u16_u8 v[2:3], v[4:5], 7, 0", [0, 0, 0x0403_0201, 5], 5 << 16 | 6),
    ("gfx900",  "ds_write_b32 v5, v3; s_mov_b32 m0, 0; ds_append v4; ds_consume v2", [0, 5, 0, 0], 69),

    // The mode can flush denormal sources, results, or neither.
    ("gfx1030", "v_mul_f32 v2, v3, v4", [0, 0x7f_ffff, float(2.0), 0], 0xff_fffe),
    ("gfx1030", "s_denorm_mode 2; v_mul_f32 v2, v3, v4", [0, 0x7f_ffff, float(2.0), 0], 0),
    ("gfx1030", "s_denorm_mode 1; v_mul_f32 v2, v3, v4", [0, 0x80_0000, float(-0.5), 0], float(-0.0)),
    ("gfx1030", "s_round_mode 1; v_add_f32 v2, v3, v4", [0, ONE, TINY, 0], ONE + 1),
    ("gfx1030", "s_round_mode 2; v_sub_f32 v2, v3, v4", [0, ONE, TINY, 0], ONE - 1),
    ("gfx1030", "s_round_mode 2; v_sub_f32 v2, v3, v3", [0, ONE, 0, 0], float(-0.0)),
    ("gfx1030", "s_round_mode 1; v_mul_f32 v2, v3, v3", [0, TINY, 0, 0], 1),
    ("gfx1030", "s_round_mode 3; v_mul_f32 v2, v3, -v3", [0, float(1e30), 0, 0], float(f32::MIN)),
    ("gfx1030", "s_round_mode 4; v_fma_f64 v[2:3], v[4:5], v[4:5], 1.0", [0, 0, 1, 0], 1),
    ("gfx1030", "s_round_mode 12; v_cvt_f16_f32 v2, v3", [0, ONE - 1, 0, 0], 0x3bff),
];

#[test]
#[ignore = "needs llvm-mc"]
fn rare_arithmetic_follows_the_guides() {
    for &(name, source, values, expected) in CASES {
        let mut registers = values.map(|value| [value; 64]);
        run_on_registers(chip(name), 64, source, &mut registers);
        assert_eq!(registers[0], [expected; 64], "{source} on {name}");
    }
}

/// A chip, code that moves `v3` to `v2`, and the lane that each lane must have read.
type Exchange = (&'static str, &'static str, fn(u32) -> u32);

#[rustfmt::skip]
const EXCHANGES: &[Exchange] = &[
    ("gfx900",  "v_mov_b32 v2, v3 wave_rol:1", |lane| (lane + 1) % 64),
    ("gfx900",  "v_mov_b32 v2, v3 row_bcast:15 row_mask:0xa", |lane| if lane & 16 == 0 { lane } else { lane & 32 | 15 }),
    ("gfx90a",  "v_mov_b32 v2, v3 row_newbcast:3", |lane| lane & 48 | 3),
    ("gfx950",  "v_permlane32_swap_b32 v2, v3", |lane| lane % 32),
    ("gfx1030", "v_mov_b32 v2, v3 row_xmask:5", |lane| lane ^ 5),
    ("gfx1030", "v_mov_b32 v2, v3 dpp8:[7,6,5,4,3,2,1,0]", |lane| lane ^ 7),
    ("gfx1030", "v_permlanex16_b32 v2, v3, 0, -1", |lane| (lane & 48 ^ 16) + lane / 8 % 2 * 15),
    ("gfx1100", "v_permlane64_b32 v2, v3", |lane| lane ^ 32),
    ("gfx1100", "v_add3_u32_e64_dpp v2, v3, v0, v0 row_mirror; v_mad_i32_i24 v2, v0, -2, v2", |lane| lane ^ 15),
];

#[test]
#[ignore = "needs llvm-mc"]
fn lanes_are_exchanged_as_the_guides_say() {
    for &(name, source, from) in EXCHANGES {
        let mut registers = [std::array::from_fn(|lane| lane as u32); 2];
        run_on_registers(chip(name), 64, source, &mut registers);
        assert_eq!(registers[0], std::array::from_fn(|lane| from(lane as u32)), "{source} on {name}");
    }
}

#[test]
#[ignore = "needs llvm-mc"]
fn a_buffer_drops_the_words_that_are_beyond_its_range() {
    for name in ["gfx803", "gfx90a", "gfx1030", "gfx1201"] {
        for (vector, scalar, expected) in [(4, 0, [0, 7, 7, 0]), (4, 4, [0, 0, 7, 0]), (-1, 0, [0; 4])] {
            let source = format!(
                "s_mov_b64 s[4:5], {DATA}; s_mov_b64 s[6:7], 12; s_mov_b32 s8, {scalar}; v_mov_b32 v1, {vector};
                 v_mov_b32 v2, 7; v_mov_b32 v3, 7; buffer_store_dwordx2 v[2:3], v1, s[4:7], s8 offen"
            );
            let mut data = [0; 4];
            Kernel::assemble(chip(name), 64, &source).run(&mut data).unwrap();
            assert_eq!(data, expected, "offsets {vector} and {scalar} on {name}");
        }
    }
}
