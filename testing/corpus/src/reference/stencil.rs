use fastrand::Rng;
use hip::Grid;

use super::Case;
use crate::trial::{BLOCK, COUNT, Outcome, Trial, cover};
use crate::value::{Value, between, whole};

const SIDE: usize = 37;

pub const CASES: &[Case] = &[
    ("convolve", convolve),
    ("life", |t| plane(t, |rng| rng.u8(..), life)),
    ("sobel", |t| plane(t, |rng| rng.u8(..), sobel)),
    ("diffuse_3d", diffuse_3d),
    ("transpose", |t| plane(t, u16::awkward, |at, row, column| at(column, row))),
    ("square_matrix", |t| {
        plane(t, between::<f64>(-1.0, 1.0), |at, row, column| {
            (0..SIDE).fold(0.0, |sum, k| at(row, k).mul_add(at(k, column), sum))
        })
    }),
    ("walsh_hadamard", walsh_hadamard),
    ("report_position", report_position),
];

type Cells<'a, T> = &'a dyn Fn(usize, usize) -> T;

/// For a kernel from one square to another. The reference reads cells by row and column, which wrap around.
fn plane<T: Value>(
    t: &mut Trial<'_>,
    draw: impl Fn(&mut Rng) -> T,
    reference: impl Fn(Cells<'_, T>, usize, usize) -> T,
) -> Outcome {
    let input = t.draw(SIDE * SIDE, draw);
    let at = |row, column| input[row % SIDE * SIDE + column % SIDE];
    let expected = Vec::from_iter((0..SIDE * SIDE).map(|cell| reference(&at, cell / SIDE, cell % SIDE)));
    t.expect(Grid::new([3, 3, 1], [16, 16, 1])?, &input, SIDE, &expected)
}

fn convolve(t: &mut Trial<'_>) -> Outcome {
    let input = t.draw(COUNT, between::<f32>(-1.0, 1.0));
    let padded = [&[0.0; 2], &input[..], &[0.0; 2]].concat();
    let taps = [0.0625, -0.25, 1.375, 0.3, 0.1];
    let filter = |window: &[f32]| window.iter().zip(taps).fold(0.0, |sum, (x, tap)| x.mul_add(tap, sum));
    t.expect(cover(COUNT)?, &input, COUNT, &Vec::from_iter(padded.windows(5).map(filter)))
}

fn life(at: Cells<'_, u8>, row: usize, column: usize) -> u8 {
    let alive = |cell: usize| at(row + SIDE - 1 + cell / 3, column + SIDE - 1 + cell % 3) & 1;
    let neighbours: u8 = [0, 1, 2, 3, 5, 6, 7, 8].map(alive).iter().sum();
    u8::from(neighbours == 3 || neighbours == 2 && alive(4) == 1)
}

fn sobel(at: Cells<'_, u8>, row: usize, column: usize) -> u8 {
    if [row, column].iter().any(|place| !(1..SIDE - 1).contains(place)) {
        return 0;
    }
    let pixel = |cell: usize| i32::from(at(row - 1 + cell / 3, column - 1 + cell % 3));
    let slope = |weights: [i32; 9]| (0..9).map(|cell| weights[cell] * pixel(cell)).sum::<i32>().abs();
    ((slope([-1, 0, 1, -2, 0, 2, -1, 0, 1]) + slope([-1, -2, -1, 0, 0, 0, 1, 2, 1])) / 2).min(255) as u8
}

fn diffuse_3d(t: &mut Trial<'_>) -> Outcome {
    const N: usize = 11;
    let x = t.draw(N * N * N, between::<f64>(0.0, 1.0));
    let cell = |at: usize| {
        if [at % N, at / N % N, at / N / N].iter().any(|place| !(1..N - 1).contains(place)) {
            return 0.0;
        }
        let around = x[at - 1] + x[at + 1] + x[at - N] + x[at + N] + x[at - N * N] + x[at + N * N];
        x[at] + 0.1 * (around - 6.0 * x[at])
    };
    t.expect(Grid::new([2, 3, 3], [8, 4, 4])?, &x, N, &Vec::from_iter((0..x.len()).map(cell)))
}

fn walsh_hadamard(t: &mut Trial<'_>) -> Outcome {
    let input = t.draw(BLOCK, whole::<f32>);
    let term = |i: usize, j: usize| if (i & j).count_ones() % 2 == 1 { -input[j] } else { input[j] };
    let expected = Vec::from_iter((0..BLOCK).map(|i| (0..BLOCK).map(|j| term(i, j)).sum::<f32>()));
    t.expect(cover(BLOCK)?, &input, BLOCK, &expected)
}

/// A block of 105 work-items ends in the middle of a wave.
fn report_position(t: &mut Trial<'_>) -> Outcome {
    let (grid, block) = ([2, 4, 3], [7, 5, 3]);
    let [width, height, depth] = [0, 1, 2].map(|axis| grid[axis] * block[axis]);
    let fields = |at: u32| {
        let place = [at % width, at / width % height, at / width / height];
        [[0, 1, 2].map(|axis| place[axis] % block[axis]), [0, 1, 2].map(|axis| place[axis] / block[axis]), block, grid]
    };
    let expected = Vec::from_iter((0..width * height * depth).flat_map(fields).flatten().map(|field| field as u8));
    t.expect(Grid::new(grid, block)?, &[0u32], 0, &expected)
}
