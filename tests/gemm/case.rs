//! Products of small whole numbers. Their sums are exact in any order, so every element must match to the bit.

use fastrand::Rng;
use hip_kernels::Matrix;

use crate::support::{Bench, Number};

/// A's rows, and B's columns, are drawn from this many random lines, which keeps the host's product small.
const DISTINCT_LINES: usize = 29;

/// Fills what lies before and between C's lines, and the few elements after them.
const UNTOUCHED: f32 = 77.0;

/// Where a matrix lies in its buffer.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub is_row_major: bool,
    /// Elements before the first line, and between two lines.
    pub offset: usize,
    pub gap: usize,
}

impl Placement {
    pub const fn dense(is_row_major: bool) -> Self {
        Self { is_row_major, offset: 0, gap: 0 }
    }

    fn stride(self, [rows, columns]: [usize; 2]) -> usize {
        self.gap + if self.is_row_major { columns } else { rows }
    }

    /// A buffer that ends with the matrix's last element, so that the simulator reports any access beyond that.
    fn lay_out(self, shape: [usize; 2], filler: f32, element: impl Fn(usize, usize) -> f32) -> Vec<f32> {
        let mut buffer = vec![filler; self.offset];
        let [lines, length] = if self.is_row_major { shape } else { [shape[1], shape[0]] };
        for line in 0..lines {
            buffer.resize(self.offset + line * self.stride(shape), filler);
            buffer.extend((0..length).map(|at| if self.is_row_major { element(line, at) } else { element(at, line) }));
        }
        buffer
    }

    fn over<M>(self, memory: M, shape: [usize; 2]) -> Matrix<M> {
        let matrix = if self.is_row_major { Matrix::row_major } else { Matrix::column_major };
        matrix(memory, shape[0], shape[1]).with_stride(self.stride(shape))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// m, n and k.
    pub shape: [usize; 3],
    /// Of A, B and C.
    pub placements: [Placement; 3],
    pub alpha: f32,
    pub beta: f32,
}

impl Case {
    /// `C = A * B`, all dense and row-major.
    pub fn new(shape: [usize; 3]) -> Self {
        Self { shape, placements: [Placement::dense(true); 3], alpha: 1.0, beta: 0.0 }
    }

    /// Each size is at most its limit, and often a round number or next to one.
    pub fn random(random: &mut Rng, limits: [usize; 3]) -> Self {
        let shape = limits.map(|limit| {
            let (size, round) = (random.usize(1..=limit), 1 << random.u32(0..8));
            (size.next_multiple_of(round) + pick(random, [0, 1, 1, 2]) - 1).clamp(1, limit)
        });
        let placements = [(); 3].map(|()| Placement {
            is_row_major: random.bool(),
            offset: pick(random, [0, 0, 0, 1, 2, 8]),
            gap: pick(random, [0, 0, 0, 1, 3, 8]),
        });
        Self { shape, placements, alpha: pick(random, [1.0, -0.5, 3.0]), beta: pick(random, [0.0, 0.0, 1.0, -2.0]) }
    }

    /// The same product for each way that A and B can lie, each of which has a kernel of its own.
    pub fn in_each_layout(self) -> [Self; 4] {
        [[true, true], [true, false], [false, true], [false, false]].map(|orders| {
            let mut case = self;
            [case.placements[0].is_row_major, case.placements[1].is_row_major] = orders;
            case
        })
    }

    /// Runs it, and compares all of C's buffer. Whatever must not reach the result is NaN.
    pub fn assert_right<T: Number>(self, bench: &Bench<T>) {
        let Self { shape: [m, n, k], placements: [in_a, in_b, in_c], alpha, beta } = self;
        let mut random = Rng::with_seed((m + n + k) as u64);
        let (rows, columns) = (Lines::random(&mut random, m, k), Lines::random(&mut random, n, k));
        let sums = rows.distinct.each_ref().map(|row| {
            columns.distinct.each_ref().map(|column| row.iter().zip(column).map(|(a, b)| a * b).sum::<f32>())
        });
        let old = |i, j| ((i * 5 + j * 3) % 23) as f32 - 11.0;
        let unless_unread = |factor: f32, value| if factor == 0.0 { f32::NAN } else { value };

        let a = bench.upload(&in_a.lay_out([m, k], f32::NAN, |i, at| unless_unread(alpha, rows.get(i, at))));
        let b = bench.upload(&in_b.lay_out([k, n], f32::NAN, |at, j| unless_unread(alpha, columns.get(j, at))));
        let mut before = in_c.lay_out([m, n], UNTOUCHED, |i, j| unless_unread(beta, old(i, j)));
        let mut expected = in_c.lay_out([m, n], UNTOUCHED, |i, j| {
            T::narrow(alpha * sums[rows.picks[i]][columns.picks[j]] + beta * old(i, j)).widen()
        });
        before.extend([UNTOUCHED; 8]);
        expected.extend([UNTOUCHED; 8]);
        let mut c = bench.upload(&before);

        let context = format!("{self:?} with {:?} on {}", bench.gemm, bench.gpu);
        let a = in_a.over(a.slice(in_a.offset..).unwrap(), [m, k]);
        let b = in_b.over(b.slice(in_b.offset..).unwrap(), [k, n]);
        let result = in_c.over(c.slice_mut(in_c.offset..).unwrap(), [m, n]);
        bench.gemm.run(&bench.stream, alpha, a, b, beta, result).expect(&context);
        bench.stream.synchronize().expect(&context);
        let found = bench.download(&c);
        if let Some(at) = found.iter().zip(&expected).position(|(found, expected)| found != expected) {
            panic!("element {at} of C's buffer is {}, not {}, in {context}", found[at], expected[at]);
        }
    }
}

struct Lines {
    distinct: [Vec<f32>; DISTINCT_LINES],
    picks: Vec<usize>,
}

impl Lines {
    fn random(random: &mut Rng, count: usize, length: usize) -> Self {
        let distinct = std::array::from_fn(|_| (0..length).map(|_| random.i8(-3..=3).into()).collect());
        Self { distinct, picks: (0..count).map(|_| random.usize(..DISTINCT_LINES)).collect() }
    }

    fn get(&self, line: usize, at: usize) -> f32 {
        self.distinct[self.picks[line]][at]
    }
}

fn pick<T: Copy, const N: usize>(random: &mut Rng, choices: [T; N]) -> T {
    choices[random.usize(..N)]
}
