use std::array::from_fn;
use std::iter::successors;

use fastrand::Rng;
use hip::InOut;
use hip::bytemuck::{Pod, Zeroable, cast_slice};

use super::Case;
use crate::trial::{BLOCK, COUNT, Outcome, Trial, compare, cover};
use crate::value::{Value, between};

pub const CASES: &[Case] = &[
    ("collatz", |t| t.map(u16::awkward, collatz)),
    ("mandelbrot", |t| t.map(between(-1.5, 1.0), mandelbrot)),
    ("largest_factor", |t| t.map(u8::awkward, largest_factor)),
    ("binary_search", binary_search),
    ("interpret", |t| t.map(u8::awkward, interpret)),
    ("sort_private", |t| t.map(i16::awkward, sort)),
    ("index_registers", |t| t.map(u32::awkward, index_registers)),
    ("edit_distance", |t| t.map(|rng| rng.u8(..), edit_distance)),
    ("recurse", |t| t.map(u8::awkward, |[n]| [[0u32, 1, 1, 2, 3, 5, 8][usize::from(n % 7)]])),
    ("call_pointers", |t| t.map(u32::awkward, call_pointers)),
    ("merge_structs", merge_structs),
    ("struct_arguments", struct_arguments),
    ("mix_address_spaces", |t| t.map(u32::awkward, mix_address_spaces)),
    ("copy_unaligned", |t| t.map(|rng| rng.u8(..), copy_unaligned)),
    ("read_globals", |t| t.map(u32::awkward, |[x]| [x.wrapping_mul([2, 3, 5, 7][x as usize % 4]).wrapping_add(7)])),
    ("spill", |t| t.map(u32::awkward, spill)),
];

fn collatz([x]: [u16; 1]) -> [u64; 2] {
    let next = |&value: &u64| (value != 1).then_some(if value % 2 == 1 { 3 * value + 1 } else { value / 2 });
    let path = || successors(Some(u64::from(x) + 1), next);
    [path().count() as u64 - 1, path().fold(0, u64::max)]
}

fn mandelbrot([x, y]: [f32; 2]) -> [u32; 1] {
    let orbit = successors(Some((0.0f32, 0.0f32)), |&(re, im)| Some((re * re - im * im + x, 2.0 * re * im + y)));
    [orbit.take(64).take_while(|(re, im)| re * re + im * im <= 4.0).count() as u32]
}

fn largest_factor([a, b]: [u8; 2]) -> [u32; 1] {
    let product = (u32::from(a) + 1) * (u32::from(b) + 2);
    [(2..=257).filter(|&p| product % p == 0 && (2..p).all(|factor| p % factor != 0)).fold(0, u32::max)]
}

fn binary_search(t: &mut Trial<'_>) -> Outcome {
    let mut input = t.draw(COUNT, u32::awkward);
    input.sort();
    let place = |i: u32| input.iter().filter(|&&x| x < i.wrapping_mul(0x9e37_79b9)).count() as u32;
    t.expect(cover(COUNT)?, &input, COUNT, &Vec::from_iter((0..COUNT as u32).map(place)))
}

fn interpret(program: [u8; 16]) -> [u32; 1] {
    let (mut value, mut at) = (1u32, 0);
    while let Some(&code) = program.get(at as usize) {
        match code % 8 {
            0 => value = value.wrapping_add(code.into()),
            1 => value = value.wrapping_mul(31),
            2 => value = !(value ^ value >> 3),
            3 => value = !value,
            4 => at += value & 1,
            5 if code > 230 => break,
            5 => {}
            _ => value = value.wrapping_sub(at),
        }
        at += 1;
    }
    [value]
}

fn sort(mut x: [i16; 24]) -> [i16; 24] {
    x.sort();
    x
}

fn index_registers(x: [u32; 4]) -> [u32; 16] {
    from_fn(|bin| x.into_iter().filter(|x| *x as usize % 16 == bin).fold(0, u32::wrapping_add))
}

fn edit_distance(x: [u8; 24]) -> [u8; 1] {
    let mut table: [[u8; 13]; 13] = from_fn(|i| from_fn(|j| (i + j) as u8));
    for (i, j) in (0..144).map(|cell| (cell / 12, cell % 12)) {
        let changed = table[i][j] + u8::from(x[i] % 4 != x[12 + j] % 4);
        table[i + 1][j + 1] = changed.min(table[i][j + 1] + 1).min(table[i + 1][j] + 1);
    }
    [table[12][12]]
}

fn call_pointers([x]: [u32; 1]) -> [u32; 1] {
    let step = |choice: u32, value: u32| [value.wrapping_mul(value), value / 2, !value][choice as usize % 3];
    [step(x, step(x / 3, x))]
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Particle {
    mass: f64,
    position: [f32; 3],
    charge: i16,
    kind: u8,
    spin: i8,
}

// SAFETY: zeros are a value of every field.
unsafe impl Zeroable for Particle {}
// SAFETY: the fields are plain numbers, and fill the 24 bytes with no padding.
unsafe impl Pod for Particle {}

fn particle(rng: &mut Rng) -> Particle {
    let position = from_fn(|_| rng.f32());
    Particle { mass: rng.f64(), position, charge: rng.i16(..), kind: rng.u8(..), spin: rng.i8(..) }
}

fn merge_structs(t: &mut Trial<'_>) -> Outcome {
    let input = t.draw(COUNT, |rng| [particle(rng), particle(rng)]);
    let merge = |&[a, b]: &[Particle; 2]| {
        let mut merged = if a.mass > b.mass { a } else { b };
        merged.position[usize::from(a.kind % 3)] -= b.position[usize::from(b.kind % 3)];
        Particle { mass: a.mass + b.mass, charge: a.charge.wrapping_add(b.spin.into()), ..merged }
    };
    t.expect::<_, u64>(cover(COUNT)?, &input, COUNT, cast_slice(&Vec::from_iter(input.iter().map(merge))))
}

fn struct_arguments(t: &mut Trial<'_>) -> Outcome {
    let p = t.draw(1, particle)[0];
    let kernel = t.module.kernel::<(i8, Particle, u16, InOut<f64>)>(t.name)?;
    let mut output = t.stream.zeros(BLOCK)?;
    // SAFETY: each work-item of the one block writes one element.
    unsafe { t.stream.launch(&kernel, cover(BLOCK)?, (-1i8, p, 40_000u16, &mut output))? };
    let element = |i: usize| {
        let position = p.position[(i as u32).wrapping_sub(1) as usize % 3];
        p.mass * 40_000.0 + f64::from(position) + f64::from(p.charge) + f64::from(i32::from(p.kind) * i32::from(p.spin))
    };
    compare(&t.stream.download(&output)?, &Vec::from_iter((0..BLOCK).map(element)))
}

fn mix_address_spaces([x]: [u32; 1]) -> [u32; 3] {
    let mut places = [3, 5, 7];
    places[x as usize % 3] = x.wrapping_mul(places[x as usize % 3]);
    places
}

fn copy_unaligned(x: [u8; 23]) -> [u8; 19] {
    let (mut y, tail) = ([0x5a; 19], usize::from(x[1] % 4));
    y[1..16].copy_from_slice(&x[usize::from(x[0] % 8)..][..15]);
    y[16..16 + tail].copy_from_slice(&x[..tail]);
    y
}

fn spill(mut state: [u32; 48]) -> [u32; 1] {
    for i in (0..48).cycle().take(48 * (COUNT % 4)) {
        state[i] = state[i].wrapping_add(state[(i + 17) % 48] ^ state[(i + 31) % 48] >> 3);
    }
    [state.iter().fold(0u32, |sum, &x| sum.wrapping_mul(33).wrapping_add(x))]
}
