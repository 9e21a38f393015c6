//! The steps from which compilers build correctly rounded division, and the range reduction of large angles.

use super::float::{Floats, fused};
use super::number::{F32, F64, Type, U32, ldexp, power_of_two};
use super::{Name, Operation, each_lane};

/// The first 1201 bits of the fraction of 2/pi.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529, 0xfc27_57d1_f534_ddc0, 0xdb62_9599_3c43_9041, 0xfe51_63ab_debb_c561, 0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c, 0xfe1d_eb1c_b129_a73e, 0xe882_35f5_2ebb_4484, 0xe99c_7026_b45f_7e41, 0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b, 0x1ff8_97ff_de05_980f, 0xef2f_118b_5a0a_6d1f, 0x6d36_7ecf_27cb_09b7, 0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b, 0x3d07_39f7_8a52_92ea, 0x6bfb_5fb1_1f8d_5d08, 0x5603_3046_fc7b_0000,
];

pub(super) fn operation(name: &Name) -> Option<Operation> {
    let ty = name.source;
    let step: fn(&Floats, bool) -> (f64, bool) = match name.stem {
        "div_scale" => |x, _| scale(x),
        "div_fmas" => |x, scaled| (if scaled { fused_and_unscaled(x) } else { fused(x) }, false),
        "div_fixup" => |x, _| (fix_up(x), false),
        "trig_preop" => {
            let kernel = each_lane(|lane| (two_over_pi_segment(lane.raw[0], lane.raw[1]).to_bits(), false));
            return Some(Operation::new(Some(F64), &[F64, U32], kernel));
        }
        _ => return None,
    };
    let kernel = each_lane(move |lane| {
        let [a, b, c] = lane.raw.map(|raw| ty.value(raw));
        let (value, flag) = step(&Floats { a, b, c, ty }, lane.flag);
        (ty.encode(value), flag)
    });
    Some(Operation { reads_flags: name.stem == "div_fmas", ..Operation::new(Some(ty), &[ty; 3], kernel) })
}

/// The power of two by which operands are moved away from the ends of their range.
fn scale_exponent(ty: Type) -> i32 {
    if ty == F32 { 64 } else { 128 }
}

/// Scales `a`, which is the denominator `b` or the numerator `c`. The flag says that the quotient changes with it.
fn scale(&Floats { a, b: denominator, c: numerator, ty }: &Floats) -> (f64, bool) {
    let exponent = |value| ty.exponent_field(ty.encode(value));
    let tiny = |value: f64| value.abs() < power_of_two(ty.min_exponent());
    let (step, huge_ratio, tiny_numerator) = (scale_exponent(ty), if ty == F32 { 96 } else { 768 }, ty.mantissa_bits());
    let only = |operand: f64, step| (if a == operand { ldexp(a, step) } else { a }, true);
    if numerator == 0.0 || denominator == 0.0 {
        (f64::NAN, false)
    } else if exponent(numerator) - exponent(denominator) >= huge_ratio {
        only(denominator, step)
    } else if tiny(denominator) {
        (ldexp(a, step), false)
    } else if tiny(denominator.recip()) {
        if tiny(numerator / denominator) { only(denominator, -step) } else { (ldexp(a, -step), false) }
    } else if tiny(numerator / denominator) {
        only(numerator, step)
    } else if exponent(numerator) <= tiny_numerator as i32 + 1 {
        (ldexp(a, step), false)
    } else {
        (a, false)
    }
}

/// The last refinement of the quotient `c`, moved back to its true size with one rounding in all.
fn fused_and_unscaled(x: &Floats) -> f64 {
    let (ty, step, rounded) = (x.ty, scale_exponent(x.ty), fused(x));
    if x.c.abs() >= 1.0 {
        return ldexp(rounded, step);
    }
    // A denormal result is rounded again. That goes wrong only on a tie, which the first rounding's error breaks.
    let half_spacing = ldexp(1.0, ty.min_exponent() - ty.mantissa_bits() as i32 - 1 + step);
    let is_tie = (rounded - ldexp(ty.round(ldexp(rounded, -step)), step)).abs() == half_spacing;
    let error = ldexp(x.a, step).mul_add(x.b, ldexp(x.c - rounded, step));
    ldexp(if is_tie && error != 0.0 { rounded + half_spacing.copysign(error) } else { rounded }, -step)
}

fn fix_up(&Floats { a: quotient, b: denominator, c: numerator, ty }: &Floats) -> f64 {
    let exponent = |value| ty.exponent_field(ty.encode(value));
    let special = |value: f64| value == 0.0 || !value.is_finite();
    let size = if special(numerator) || special(denominator) {
        return numerator / denominator;
    } else if exponent(numerator) - exponent(denominator) < ty.min_exponent() - ty.mantissa_bits() as i32 - 1 {
        0.0
    } else if quotient.is_nan() {
        f64::INFINITY
    } else {
        quotient
    };
    size.copysign(numerator.signum() * denominator.signum())
}

/// 53 bits of 2/pi, starting where they matter for the angle whose bits are given.
fn two_over_pi_segment(angle: u64, segment: u64) -> f64 {
    let exponent = F64.exponent_field(angle);
    let skipped = (segment & 31) as i32 * 53 + (exponent - 1077).max(0);
    let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let window = (word(skipped / 64) << 64 | word(skipped / 64 + 1)) << (skipped % 64);
    ldexp((window >> 75) as u64 as f64, -53 - skipped + if exponent >= 1968 { 128 } else { 0 })
}
