//! Each kernel gives what the same function gives when the host calls it.

use hip::bytemuck::{Zeroable, cast_slice_mut};
use hip::{Grid, Pod, bf16, f16};
use hip_device::{PerThread, PerThread2d, RowPerBlock, RowPerThread};
use rust_test_kernels::{self as host, Particle};

use crate::{on_each_gpu, random, small_grid};

fn on_host<T: Clone>(start: &[T], call: impl FnOnce(&mut [T])) -> Vec<T> {
    let mut values = start.to_vec();
    call(&mut values);
    values
}

fn zeros<T: Pod>(len: usize) -> Vec<T> {
    vec![T::zeroed(); len]
}

/// A test of a kernel that takes some slices, then some values, and last its elements.
macro_rules! map {
    ($($kernel:ident $(as $function:ident)? ([$($slice:ident = $contents:expr),*] $($value:expr),* ; $start:expr);)*) => {$(
        #[test]
        fn $kernel() {
            $(let $slice = $contents;)*
            let start = $start;
            #[allow(unused)]
            let function = map!(@first $($function)? $kernel);
            let expected = on_host(&start, |out| function($(&$slice,)* $($value,)* PerThread::new(out)));
            on_each_gpu(|bench| {
                $(let $slice = bench.stream.upload(&$slice)?;)*
                let launch = |out: &mut _| bench.stream.run(&bench.kernels.$kernel, small_grid(), ($(&$slice,)* $($value,)* out,));
                bench.check(&bench.change(&start, launch)?, &expected);
                Ok(())
            });
        }
    )*};
    (@first $function:ident $($rest:ident)?) => { host::$function };
}

const CENTER: Particle = Particle { position: [0.5, -2.0, 0.25], velocity: [0.0; 3], bounces: 3 };

fn word(generator: &mut fastrand::Rng) -> [u8; 8] {
    let words: [&[u8; 8]; 7] =
        [b" seven  ", b"sever   ", b"-1234567", b"  +42\n  ", b"abc     ", b"ok\xff     ", b"\xc3\xa9t\xc3\xa9   "];
    *words[generator.usize(..words.len())]
}

map! {
    affine_f64 as affine([] 1.1, -0.3; random(300, |generator| generator.f64()));
    affine_i16 as affine([] -3, 100; random(300, |generator| generator.i16(-999..999)));
    attract([] CENTER, 0.7; random(200, |generator| Particle { position: [(); 3].map(|()| generator.f32()), ..Zeroable::zeroed() }));
    echo([] 200, -7e9, true, [1, 2, 3], -300, [4, 5, 6, 60_000]; zeros(1));
    to_halves([from = random(500, |generator| (generator.f32() - 0.5) * 2f32.powi(generator.i32(-28..20)))]; zeros(500));
    functions_f32 as functions([from = random(150, |generator| generator.f32() * 20.0 - 10.0)]; zeros(150));
    functions_f64 as functions([from = random(150, |generator| generator.f64() * 20.0 - 10.0)]; zeros(150));
    remainders([from = random(150, |generator| [(generator.f64() - 0.5) * 1e12, generator.f64() * 9.0])]; zeros(150));
    crc32([bytes = random(3000, |generator| generator.u8(..))] 19; zeros(160));
    wide_arithmetic([] 0xffff_ffff_0000_0001; random(150, |generator| [generator.u64(..), generator.u64(..)]));
    bit_tricks([]; random(300, |generator| [generator.i32(..), generator.i32(..), 0, 0]));
    interpret([programs = random(200, |generator| [(); 12].map(|()| generator.u8(..)))]; zeros(200));
    areas([]; random(200, |generator| generator.u32(..1000)));
    ackermann([]; random(150, |generator| generator.u32(..)));
    parse([words = random(150, word)]; zeros(150));
    format([values = [0.1, -2.5e-9, 1e21, f64::NAN, 123456.789, 2.005]]; zeros(6));
    search([sorted = Vec::from_iter((0..500).map(|i| 3 * i))]; random(300, |generator| generator.u32(..1600)));
}

#[test]
fn saxpy_in_any_grid() {
    let (x, y) = (random(333, |generator| generator.f32()), random(334, |generator| generator.f32()));
    let expected = on_host(&y[1..], |y| host::saxpy(0.3, &x, PerThread::new(y)));
    on_each_gpu(|bench| {
        let x = bench.stream.upload(&x)?;
        for (blocks, threads) in [(1, 1), (7, 3), (1, 333), (2, 1024)] {
            let grid = Grid::new(blocks, threads)?;
            bench.check(
                &bench.change(&y[1..], |y| bench.stream.run(&bench.kernels.saxpy, grid, (0.3, &x, y)))?,
                &expected,
            );
        }
        Ok(())
    });
}

macro_rules! half {
    ($($kernel:ident $type:ident)*) => {$(
        #[test]
        fn $kernel() {
            let start = random(300, |generator| $type::from_f32(generator.f32() * 90.0));
            let [factor, term] = [1.37, -20.1].map(hip_device::$type::from_f32);
            let expected = on_host(&start, |out| host::affine(factor, term, PerThread::new(cast_slice_mut(out))));
            on_each_gpu(|bench| {
                let [factor, term] = [1.37, -20.1].map($type::from_f32);
                let launch = |out: &mut _| bench.stream.run(&bench.kernels.$kernel, small_grid(), (factor, term, out));
                bench.check(&bench.change(&start, launch)?, &expected);
                Ok(())
            });
        }
    )*};
}
half!(affine_f16 f16 affine_bf16 bf16);

#[test]
fn exponentials_are_within_three_units() {
    let mut from = random(400, |generator| generator.f32() * 260.0 - 130.0);
    from.extend([0.0, 88.72, 88.73, -87.4, -103.9, -150.0, 1e30, -1e30, f32::INFINITY, f32::NEG_INFINITY, f32::NAN]);
    let expected = on_host(&zeros(from.len()), |to| host::exponentials(&from, PerThread::new(to)));
    on_each_gpu(|bench| {
        let input = bench.stream.upload(&from)?;
        let launch = |to: &mut _| bench.stream.run(&bench.kernels.exponentials, small_grid(), (&input, to));
        let found = bench.change(&zeros(from.len()), launch)?;
        for (x, (found, expected)) in from.iter().zip(found.into_iter().zip(&expected)) {
            let is_close = |(a, b): (f32, &f32)| a.to_bits().abs_diff(b.to_bits()) <= 3 || a.is_nan() && b.is_nan();
            assert!(found.into_iter().zip(expected).all(is_close), "{x} gives {found:?}, not {expected:?}");
        }
        Ok(())
    });
}

/// A test of a kernel whose last parameter has a width, in each of some grids.
macro_rules! shaped {
    ($($kernel:ident($output:ident [$($slice:ident = $contents:expr),*] $($value:expr),*; $start:expr, $width:expr) in $grids:expr;)*) => {$(
        #[test]
        fn $kernel() {
            $(let $slice = $contents;)*
            let start = $start;
            let expected = on_host(&start, |out| host::$kernel($(&$slice,)* $($value,)* $output::new(out, $width)));
            on_each_gpu(|bench| {
                $(let $slice = bench.stream.upload(&$slice)?;)*
                for (blocks, threads) in $grids {
                    let grid = Grid::new(blocks, threads)?;
                    let launch = |out: &mut _| bench.stream.run(&bench.kernels.$kernel, grid, ($(&$slice,)* $($value,)* (out, $width),));
                    bench.check(&bench.change(&start, launch)?, &expected);
                }
                Ok(())
            });
        }
    )*};
}

const FLAT_GRIDS: [((u32, u32), (u32, u32)); 3] = [((2, 3), (16, 8)), ((2, 1), (5, 3)), ((1, 1), (64, 1))];

shaped! {
    transpose(PerThread2d [from = Vec::from_iter(0..23 * 17)]; zeros(23 * 17), 23) in FLAT_GRIDS;
    blur(PerThread2d [from = random(23 * 17, |generator| generator.u8(..))]; zeros(23 * 17), 17) in FLAT_GRIDS;
    mandelbrot(PerThread2d [] 30; zeros(24 * 16), 24) in FLAT_GRIDS;
    sort_rows(RowPerThread []; random(1000, |generator| generator.u32(..500)), 57) in [(1, 64)];
    running_sums(RowPerThread []; random(1000, |generator| generator.i64(-99..99)), 7) in [(1, 1), (3, 33), (9, 64)];
    lower_rows(RowPerBlock []; random(1000, |generator| generator.i32(-99..999)), 300) in [(1, 1), (2, 100), (5, 256)];
}

#[test]
fn softmax() {
    let start = random(900, |generator| generator.f32() * 30.0);
    let expected = on_host(&start, |rows| host::softmax(RowPerBlock::new(rows, 300)));
    on_each_gpu(|bench| {
        let found =
            bench.change(&start, |rows| bench.stream.run(&bench.kernels.softmax, small_grid(), ((rows, 300),)))?;
        assert!(found.iter().zip(&expected).all(|(found, expected)| (found / expected - 1.0).abs() < 1e-5));
        Ok(())
    });
}
