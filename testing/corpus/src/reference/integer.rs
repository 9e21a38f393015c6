use std::array::from_fn;

use super::Case;
use crate::value::Value;

macro_rules! divide {
    ($Unsigned:ty, $Signed:ty) => {
        |t| {
            t.map(<$Unsigned>::awkward, |[a, b]| {
                let (b, signed) = (b.max(1), a as $Signed);
                let by = if b as $Signed == -1 { 1 } else { b as $Signed };
                [a / b, a % b, (signed / by) as _, (signed % by) as _, a / 7, (signed % 100) as _]
            })
        }
    };
}

macro_rules! bound {
    ($T:ty) => {
        |t| {
            t.map(<$T>::awkward, |[a, b, c]| {
                let mut order = [a, b, c];
                order.sort();
                let product = a.wrapping_mul(b).wrapping_add(c);
                [a.saturating_add(b), a.saturating_sub(b), order[0], order[2], order[1], a.clamp(10, 100), product]
            })
        }
    };
}

pub const CASES: &[Case] = &[
    ("divide_16", divide!(u16, i16)),
    ("divide_32", divide!(u32, i32)),
    ("divide_64", divide!(u64, i64)),
    ("multiply_32", |t| t.map(u32::awkward, multiply_32)),
    ("arithmetic_128", |t| t.map(u64::awkward, arithmetic_128)),
    ("count_bits", |t| t.map(u64::awkward, count_bits)),
    ("move_bits", |t| t.map(u32::awkward, move_bits)),
    ("bound_i8", bound!(i8)),
    ("bound_u8", bound!(u8)),
    ("bound_i16", bound!(i16)),
    ("bound_u16", bound!(u16)),
    ("bound_i32", bound!(i32)),
    ("bound_u32", bound!(u32)),
    ("bound_i64", bound!(i64)),
    ("packed_pairs", |t| t.map(u16::awkward, packed_pairs)),
    ("dot_bytes", |t| t.map(u32::awkward, dot_bytes)),
    ("crc32", |t| t.map(u8::awkward, crc32)),
    ("power_mod", |t| t.map(u32::awkward, power_mod)),
    ("mix_64", |t| t.map(u64::awkward, mix_64)),
    ("scalar_integers", |t| t.map_blocks(u64::awkward, scalar_integers)),
];

fn multiply_32([a, b, c]: [u32; 3]) -> [u64; 5] {
    let signed = |x: u32, bits: u32| i64::from((x << (32 - bits)) as i32 >> (32 - bits));
    [
        a.wrapping_mul(b).wrapping_add(c).into(),
        u64::from(a) * u64::from(b) + u64::from(c),
        (signed(a, 32) * signed(b, 32) - signed(c, 32)) as u64,
        u64::from(a & 0xff_ffff) * u64::from(b & 0xff_ffff),
        (signed(a, 24) * signed(b, 24)) as u64,
    ]
}

fn arithmetic_128(x: [u64; 4]) -> [u64; 8] {
    let [a, b] = [0, 2].map(|low| u128::from(x[low + 1]) << 64 | u128::from(x[low]));
    let shifted = if a < b { a << (b & 127) } else { a >> (b & 127) };
    let results = [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), shifted];
    from_fn(|i| (results[i / 2] >> (i % 2 * 64)) as u64)
}

fn count_bits([x]: [u64; 1]) -> [u32; 7] {
    let low = x as u32;
    let sign_copies = low.leading_zeros().max(low.leading_ones()) - 1;
    let (ones, zeros) = (low.count_ones(), low.leading_zeros());
    [ones, x.count_ones(), zeros, x.leading_zeros(), x.trailing_zeros(), low.reverse_bits(), sign_copies]
}

fn move_bits([a, b, c]: [u32; 3]) -> [u32; 10] {
    let (by, joined) = (c & 31, u64::from(a) << 32 | u64::from(b));
    [
        a.rotate_left(by),
        a.swap_bytes(),
        a & c | b & !c,
        (a >> by) % (1 << (b & 15)),
        ((a << 7) as i32 >> 20) as u32,
        (joined >> by) as u32,
        (joined as i64 >> (c & 63)) as u32,
        !(a ^ b) | c << 3,
        a & 0xff00 | b >> 24 | c << 16,
        (a ^ b ^ c).wrapping_add(b << 2),
    ]
}

fn packed_pairs(x: [u16; 4]) -> [u16; 14] {
    let half = |side: usize| {
        let (a, b, crossed) = (x[side], x[2 + side], x[3 - side]);
        let (product, shifted) = (a.wrapping_mul(b).wrapping_add(3), (a as i16 >> (b & 15)) as u16);
        let greater = (a as i16).max(b as i16) as u16;
        [a.wrapping_add(crossed), a.wrapping_sub(b), product, a << (b & 15), shifted, a.min(b), greater]
    };
    from_fn(|i| half(i % 2)[i / 2])
}

fn dot_bytes([a, b]: [u32; 2]) -> [u32; 3] {
    let sum = |term: fn(u8, u8) -> i32| (0..4).map(|i| term(a.to_le_bytes()[i], b.to_le_bytes()[i])).sum::<i32>();
    [
        1 + sum(|a, b| i32::from(a) * i32::from(b)),
        2 + sum(|a, b| i32::from(a as i8) * i32::from(b as i8)),
        3 + sum(|a, b| a.abs_diff(b).into()),
    ]
    .map(|total| total as u32)
}

fn crc32(bytes: [u8; 13]) -> [u32; 1] {
    let shift_out = |crc: u32, _| if crc & 1 == 1 { crc >> 1 ^ 0xedb8_8320 } else { crc >> 1 };
    [!bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift_out))]
}

fn power_mod([base, exponent, modulus]: [u32; 3]) -> [u32; 1] {
    let times = |a: u32, b: u32| (u64::from(a) * u64::from(b) % u64::from(modulus | 1)) as u32;
    [(0..12).rev().fold(1, |power, bit| times(times(power, power), if exponent >> bit & 1 == 1 { base } else { 1 }))]
}

fn mix_64([mut state]: [u64; 1]) -> [u64; 4] {
    from_fn(|i| {
        let rotated = state.rotate_left(17 * i as u32 + 5);
        state = (state ^ state >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9).wrapping_add(rotated);
        state
    })
}

fn scalar_integers([a, b]: [u64; 2]) -> [u64; 14] {
    let (p, q) = (a as u32, b as u32);
    let (signed_p, signed_q) = (p as i32, q as i32);
    [
        a.wrapping_add(b),
        a.wrapping_sub(b),
        a.wrapping_mul(b),
        a << (q & 63) ^ b >> (p & 63),
        (a as i64 >> (q & 63)) as u64,
        (a & !b).wrapping_add(a | !b).wrapping_add(!(a ^ b)),
        (a.count_ones() + b.leading_zeros() * 100 + p.trailing_zeros() * 10_000).into(),
        a.reverse_bits(),
        if signed_p < signed_q { p >> 5 & 0x3ff } else { (signed_q << 3 >> 12) as u32 }.into(),
        u64::from(p.min(q)) << 32 | u64::from(signed_p.max(signed_q) as u32),
        (i64::from(signed_p) * i64::from(signed_q)) as u64,
        (i32::from(p as i8) + i32::from(q as i16) + (signed_p >> 1).abs()) as u64,
        (p / (q | 1)).into(),
        (p & 0xffff | q << 16).into(),
    ]
}
