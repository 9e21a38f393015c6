use std::array::from_fn;
use std::cmp::Ordering::{Equal, Greater, Less};

use fastrand::Rng;
use hip::{bf16, f16};

use super::Case;
use crate::value::{Float, Value, between};

pub const CASES: &[Case] = &[
    ("arithmetic_f16", |t| t.map(f16::awkward, arithmetic)),
    ("arithmetic_f32", |t| t.map(f32::awkward, arithmetic)),
    ("arithmetic_f64", |t| t.map(f64::awkward, arithmetic)),
    ("round_f16", |t| t.map(f16::awkward, round_off)),
    ("round_f32", |t| t.map(f32::awkward, round_off)),
    ("round_f64", |t| t.map(f64::awkward, round_off)),
    ("compare_f16", |t| t.map(f16::awkward, compare)),
    ("compare_f32", |t| t.map(f32::awkward, compare)),
    ("compare_f64", |t| t.map(f64::awkward, compare)),
    ("extremes_f32", |t| t.map(f32::awkward, extremes)),
    ("from_integers", |t| t.map(u64::awkward, from_integers)),
    ("to_integers", |t| t.map(between(-30_000.0, 30_000.0), to_integers)),
    ("narrow", |t| t.map(f64::awkward, narrow)),
    ("split_exponents", |t| t.map(within_200, split_exponents)),
    ("pairs_f16", |t| t.map(f16::awkward, pairs)),
    ("pairs_f32", |t| t.map(f32::awkward, pairs)),
    ("dot_f16", |t| t.map(f16::awkward, dot)),
    ("arithmetic_bf16", |t| t.map(bf16::awkward, |[a, b]| [a + b, a * b])),
    ("sum_compensated", |t| t.map(between(-1e6, 1e6), sum_compensated)),
    ("solve_3x3", |t| t.map(between(-5.0, 5.0), solve_3x3)),
    ("scalar_floats", |t| t.map_blocks(between(-100.0, 100.0), scalar_floats)),
];

fn arithmetic<T: Float>(x: [T; 3]) -> [T; 8] {
    let (a, b, fused) = (x[0].wide(), x[1].wide(), x[0].fused(x[1], x[2]).wide());
    [a + b, a - b, a * b, a / b, fused, a.sqrt(), -a.abs() * 4.0, if b < 0.0 { -a.abs() } else { a.abs() }]
        .map(T::nearest)
}

fn round_off<T: Float>([x]: [T; 1]) -> [T; 5] {
    [f64::floor, f64::ceil, f64::trunc, f64::round_ties_even, f64::round].map(|round| T::nearest(round(x.wide())))
}

fn compare<T: Float>([a, b]: [T; 2]) -> [u8; 10] {
    let (order, size) = (a.partial_cmp(&b), a.wide().abs());
    let (apart, normal) = (matches!(order, Some(Less | Greater)), size.is_finite() && size >= T::LEAST_NORMAL);
    let (equal, not_above) = (order == Some(Equal), order != Some(Greater));
    [a < b, a <= b, equal, !equal, not_above, apart, order.is_none(), size.is_infinite(), size.is_finite(), normal]
        .map(u8::from)
}

fn extremes([a, b, c]: [f32; 3]) -> [f32; 4] {
    let clamp = |x: f32, low: f32, high| x.max(low).min(high);
    [a.min(b), a.max(b).max(c), clamp(a * b, 0.0, 1.0), clamp(c, -2.0, 4.0)].map(|y| y + 0.0)
}

fn from_integers([x]: [u64; 1]) -> [f64; 10] {
    [
        (x as u32 as f32).into(),
        (x as i32 as f32).into(),
        (x as f32).into(),
        (x as i64 as f32).into(),
        (x as u32).into(),
        (x as i32).into(),
        x as f64,
        x as i64 as f64,
        f64::from((x >> 8) as u8) + f64::from((x >> 24) as u8),
        f16::nearest((x as i16).into()).wide(),
    ]
}

fn to_integers([x]: [f64; 1]) -> [i64; 8] {
    let single = x as f32;
    [
        single as i64,
        (single.abs() * 131_072.0) as i64,
        (single * 1e12) as i64,
        x as i64,
        (x.abs() * 131_072.0) as i64,
        (x * 1e14) as i64,
        (x.abs() * 6e14) as u64 as i64,
        f16::from_f32(single).wide() as i64,
    ]
}

fn narrow([x]: [f64; 1]) -> [f32; 3] {
    [x as f32, f16::from_f32(x as f32).into(), bf16::from_f32(x as f32).into()]
}

fn within_200(rng: &mut Rng) -> f64 {
    (rng.f64() - 0.5) * if rng.bool() { 400.0 } else { 1e-39 }
}

fn split_exponents([x, by]: [f64; 2]) -> [f64; 6] {
    let scale = |x: f64, by: f64| x * f64::from_bits(((by as i64 + 1023) as u64) << 52);
    let exponent = |x: f64| (x.abs().to_bits() >> 52) as f64 - 1022.0;
    let single = f64::from(x as f32);
    let (wide, narrow) = (exponent(x), exponent(single));
    [scale(x, -wide), wide, scale(single, -narrow), narrow, scale(x, by), (scale(single, by) as f32).into()]
}

fn pairs<T: Float>(x: [T; 6]) -> [T; 8] {
    let half = |side: usize| {
        let (a, b, crossed) = (x[side].wide(), x[2 + side].wide(), x[3 - side].wide());
        [a + crossed, a * -b, x[side].fused(x[2], x[4 + side]).wide(), T::nearest(a * 2.0).wide() - 0.5]
    };
    from_fn(|i| T::nearest(half(i % 2)[i / 2]))
}

fn dot(x: [f16; 8]) -> [f32; 1] {
    [(0..4).fold(0.0, |sum, i| x[i].to_f32().mul_add(x[7 - i].into(), sum))]
}

fn sum_compensated(x: [f32; 16]) -> [f32; 2] {
    x.iter().fold([0.0; 2], |[sum, lost], x| {
        let next = sum + (x - lost);
        [next, (next - sum) - (x - lost)]
    })
}

fn solve_3x3(x: [f64; 12]) -> [f64; 3] {
    let mut rows: [[f64; 4]; 3] = from_fn(|row| from_fn(|column| x[4 * row + column]));
    for pivot in 0..3 {
        for row in [(pivot + 1) % 3, (pivot + 2) % 3] {
            let factor = rows[row][pivot] / rows[pivot][pivot];
            rows[row] = from_fn(|column| rows[row][column] - factor * rows[pivot][column]);
        }
    }
    from_fn(|row| rows[row][3] / rows[row][row])
}

fn scalar_floats([a, b]: [f32; 2]) -> [f32; 7] {
    [
        (a + b) * (a - b),
        a.mul_add(b, 1.25),
        a.min(b) + a.max(3.0),
        a.floor() + b.ceil() + a.trunc() + b.round_ties_even(),
        if a < b { (a as i32 + 1) as f32 } else { ((b * b) as u32 + 1) as f32 },
        (f16::from_f32(a) * f16::from_f32(b)).into(),
        a / b,
    ]
}
