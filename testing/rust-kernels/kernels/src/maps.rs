//! One result for each element, in one and two dimensions.

use bytemuck::{Pod, Zeroable};
use hip_device::prelude::*;

#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: PerThread<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

#[kernel(affine_f64 = affine::<f64>, affine_f16 = affine::<f16>, affine_bf16 = affine::<bf16>, affine_i16 = affine::<i16>)]
pub fn affine<T: Number>(factor: T, term: T, values: PerThread<T>) {
    for (_, value) in values {
        *value = (*value * factor + term).greater(T::ZERO);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Particle {
    pub position: [f32; 3],
    pub velocity: [f32; 3],
    pub bounces: u32,
}

/// A struct by value and in a buffer.
#[kernel]
pub fn attract(center: Particle, step: f32, particles: PerThread<Particle>) {
    for (_, particle) in particles {
        let offset: [f32; 3] = core::array::from_fn(|axis| center.position[axis] - particle.position[axis]);
        let pull = offset.iter().map(|part| part * part).sum::<f32>().rsqrt();
        for (axis, offset) in offset.into_iter().enumerate() {
            particle.velocity[axis] += offset * pull * step;
            particle.position[axis] += particle.velocity[axis] * step;
        }
        particle.bounces += center.bounces * u32::from(particle.position[1] < 0.0);
    }
}

/// Values of every size and alignment.
#[kernel]
pub fn echo(a: u8, b: f64, c: bool, d: [u8; 3], e: i16, f: [u16; 4], mut out: PerThread<[i64; 6]>) {
    if let Some((_, out)) = out.first() {
        *out = [a.into(), b as i64, c.into(), d[2].into(), e.into(), f[3].into()];
    }
}

#[kernel]
pub fn transpose(from: &[u32], to: PerThread2d<u32>) {
    let height = to.height();
    for ((row, column), element) in to {
        *element = from[column * height + row];
    }
}

#[kernel]
pub fn blur(from: &[u8], to: PerThread2d<u8>) {
    let (width, height) = (to.width(), to.height());
    for ((row, column), pixel) in to {
        let around = |at: usize, end: usize| at.saturating_sub(1)..(at + 2).min(end);
        let rows = around(row, height).map(|row| &from[row * width..][around(column, width)]);
        let (sum, count) = rows.flatten().fold((0, 0), |(sum, count), &value| (sum + u32::from(value), count + 1));
        *pixel = (sum / count) as u8;
    }
}

#[kernel]
pub fn mandelbrot(limit: u32, image: PerThread2d<u32>) {
    let (width, height) = (image.width() as f32, image.height() as f32);
    for ((row, column), pixel) in image {
        let c = (column as f32 / width * 3.0 - 2.0, row as f32 / height * 2.0 - 1.0);
        let orbit = core::iter::successors(Some(c), |&(x, y)| Some((x * x - y * y + c.0, 2.0 * x * y + c.1)));
        *pixel = orbit.take(limit as usize).take_while(|(x, y)| x * x + y * y <= 4.0).count() as u32;
    }
}

#[kernel]
pub fn to_halves(from: &[f32], to: PerThread<[u16; 2]>) {
    for (i, halves) in to {
        *halves = [f16::from_f32(from[i]).to_bits(), bf16::from_f32(from[i]).to_bits()];
    }
}

#[kernel(functions_f32 = functions::<f32>, functions_f64 = functions::<f64>)]
pub fn functions<T: Float>(from: &[T], to: PerThread<[T; 14]>) {
    for (i, results) in to {
        let (x, size) = (from[i], from[i].abs());
        *results = [
            size.sqrt(),
            x.floor(),
            x.ceil(),
            x.round(),
            x.round_ties_even(),
            x.fract(),
            x.mul_add(x, -size),
            x.powi(-3),
            size.ln(),
            x.sin(),
            x.tanh(),
            x.atan2(T::ONE),
            size.powf(x / T::from(8.0)),
            x.erf(),
        ];
    }
}

#[kernel]
pub fn exponentials(from: &[f32], to: PerThread<[f32; 2]>) {
    for (i, results) in to {
        *results = [from[i].exp(), from[i].exp2()];
    }
}

#[kernel]
pub fn remainders(from: &[[f64; 2]], to: PerThread<[f64; 2]>) {
    for (i, results) in to {
        let [x, y] = from[i];
        *results = [x % y, (x as f32 % y as f32).into()];
    }
}
