//! Parts of Rust and of `core` that C++ kernels have no need to get right.

use core::fmt::Write;

use hip_device::prelude::*;

static CRC_TABLE: [u32; 256] = {
    let mut table = [0; 256];
    let mut step = 0;
    while step < 256 * 8 {
        let crc = if step % 8 == 0 { step as u32 / 8 } else { table[step / 8] };
        table[step / 8] = crc >> 1 ^ if crc & 1 == 1 { 0xedb8_8320 } else { 0 };
        step += 1;
    }
    table
};

/// A static table, and chunks of a slice.
#[kernel]
pub fn crc32(bytes: &[u8], chunk: usize, sums: PerThread<u32>) {
    for (i, sum) in sums {
        let own = bytes.chunks(chunk).nth(i).unwrap_or_default();
        *sum = !own.iter().fold(!0, |crc, &byte| crc >> 8 ^ CRC_TABLE[usize::from(crc as u8 ^ byte)]);
    }
}

#[kernel]
pub fn wide_arithmetic(modulus: u64, values: PerThread<[u64; 2]>) {
    for (_, [a, b]) in values {
        let product = u128::from(*a) * u128::from(*b);
        (*a, *b) =
            ((product % u128::from(modulus)) as u64, (product as f64).to_bits() ^ (product >> (*a % 100)) as u64);
    }
}

#[kernel]
pub fn bit_tricks(values: PerThread<[i32; 4]>) {
    for (_, [a, b, c, d]) in values {
        *c = a.checked_div(*b % 5).unwrap_or(-1).saturating_add(a.rotate_left(*b as u32).swap_bytes());
        *d =
            (a.leading_zeros() + b.count_ones()) as i32 ^ a.reverse_bits() ^ (*a as f32 * 3.0) as i32 ^ b.rem_euclid(7);
    }
}

enum Instruction {
    Push(i32),
    Add,
    Multiply,
    Swap,
}

/// Enums, `?`, and a stack that is indexed at run time.
#[kernel]
pub fn interpret(programs: &[[u8; 12]], results: PerThread<i32>) {
    fn run(program: &[u8]) -> Option<i32> {
        let (mut stack, mut depth) = ([1i32; 8], 4usize);
        for &byte in program {
            let instruction = match byte % 5 {
                0 => Instruction::Add,
                1 => Instruction::Multiply,
                2 => Instruction::Swap,
                _ => Instruction::Push(byte.into()),
            };
            let (below, top) = (depth.checked_sub(2)?, depth - 1);
            match instruction {
                Instruction::Push(value) => (*stack.get_mut(depth)?, depth) = (value, depth + 1),
                Instruction::Add => (stack[below], depth) = (stack[below].wrapping_add(stack[top]), top),
                Instruction::Multiply => (stack[below], depth) = (stack[below].wrapping_mul(stack[top]), top),
                Instruction::Swap => stack.swap(below, top),
            }
        }
        Some(stack[depth - 1])
    }
    for (i, result) in results {
        *result = run(&programs[i]).unwrap_or(-1);
    }
}

trait Shape {
    fn area(&self) -> u32;
}

struct Square(u32);
struct Triangle(u32, u32);

impl Shape for Square {
    fn area(&self) -> u32 {
        self.0 * self.0
    }
}

impl Shape for Triangle {
    fn area(&self) -> u32 {
        self.0 * self.1 / 2
    }
}

/// Calls through a table of methods, which differ from lane to lane.
#[kernel]
pub fn areas(sides: PerThread<u32>) {
    for (i, side) in sides {
        let shapes: [&dyn Shape; 2] = [&Square(*side), &Triangle(*side, i as u32)];
        *side = core::hint::black_box(shapes)[i % 2].area();
    }
}

#[kernel]
pub fn ackermann(values: PerThread<u32>) {
    fn at(m: u32, n: u32) -> u32 {
        match (m, n) {
            (0, _) => n + 1,
            (_, 0) => at(m - 1, 1),
            _ => at(m - 1, at(m, n - 1)),
        }
    }
    for (_, value) in values {
        *value = at(*value % 3, *value % 4);
    }
}

/// Text: UTF-8, parsing, and comparing slices.
#[kernel]
pub fn parse(words: &[[u8; 8]], numbers: PerThread<i32>) {
    for (i, number) in numbers {
        *number = match str::from_utf8(&words[i]).map(str::trim_ascii) {
            Ok("seven") => 7,
            Ok(word) => word.parse().unwrap_or(if word < "m" { -1 } else { -2 }),
            Err(error) => -100 - error.valid_up_to() as i32,
        };
    }
}

/// All of `core::fmt`, with its deepest stack.
#[kernel]
pub fn format(values: &[f64], texts: PerThread<[u8; 48]>) {
    struct Cursor<'a>(core::slice::IterMut<'a, u8>);

    impl Write for Cursor<'_> {
        fn write_str(&mut self, text: &str) -> core::fmt::Result {
            text.bytes().try_for_each(|byte| self.0.next().map(|place| *place = byte).ok_or(core::fmt::Error))
        }
    }

    for (i, text) in texts {
        let _ = write!(Cursor(text.iter_mut()), "{i:#04x} {:?} {:.2}", Some(values[i]), values[i]);
    }
}
