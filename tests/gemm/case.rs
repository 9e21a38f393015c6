//! Products of small whole numbers. Their sums are exact in any order, so every element must match to the bit.

use fastrand::Rng;
use hip::object::Family;
use hip::{Buffer, Platform, View, ViewMut};
use hip_kernels::{Matrix, Plan};

use crate::support::{Bench, Number};

/// A's rows, and B's columns, are drawn from this many random lines, which keeps the host's product small.
const DISTINCT_LINES: usize = 29;

/// Fills what lies before and between C's lines, and the few elements after them.
const UNTOUCHED: f64 = 77.0;

/// Where a batch of matrices lies in its buffer.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub is_row_major: bool,
    /// Elements before the first line, and between two lines.
    pub offset: usize,
    pub gap: usize,
    /// Whether a batch's matrices take turns with their lines, as the heads of attention do.
    pub is_interleaved: bool,
}

impl Placement {
    pub const DENSE: Self = Self { is_row_major: true, offset: 0, gap: 0, is_interleaved: false };

    fn matrix(self, count: usize, [rows, columns]: [usize; 2]) -> Matrix<()> {
        let (lines, length) = if self.is_row_major { (rows, columns) } else { (columns, rows) };
        let line = length + self.gap;
        let (stride, batch_stride) = if self.is_interleaved { (count * line, line) } else { (line, lines * line) };
        let matrix = if self.is_row_major { Matrix::row_major } else { Matrix::column_major };
        matrix((), rows, columns).with_stride(stride).batched(count, batch_stride)
    }

    /// A buffer that ends with the last element, so that the simulator reports any access beyond that.
    fn lay_out<T: Number>(self, matrix: Matrix<()>, filler: f64, element: impl Fn([usize; 3]) -> f64) -> Vec<T> {
        let (down, across) = if self.is_row_major { (matrix.stride(), 1) } else { (1, matrix.stride()) };
        let at = |[batch, i, j]: [usize; 3]| self.offset + batch * matrix.batch_stride() + i * down + j * across;
        let sizes = [matrix.batch_count(), matrix.rows(), matrix.columns()];
        let len = if sizes.contains(&0) { self.offset } else { at(sizes.map(|size| size - 1)) + 1 };
        let mut buffer = vec![T::narrow(filler); len];
        // In the order of memory, which is many times quicker for a large matrix.
        let [lines, length] = if self.is_row_major { [sizes[1], sizes[2]] } else { [sizes[2], sizes[1]] };
        for (batch, line) in (0..sizes[0]).flat_map(|batch| (0..lines).map(move |line| (batch, line))) {
            for within in 0..length {
                let place = if self.is_row_major { [batch, line, within] } else { [batch, within, line] };
                buffer[at(place)] = T::narrow(element(place));
            }
        }
        buffer
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// m, n and k.
    pub shape: [usize; 3],
    /// Of A, B and C.
    pub counts: [usize; 3],
    pub placements: [Placement; 3],
    pub alpha: f64,
    pub beta: f64,
    /// Whether C has the type of the sums.
    pub is_wide: bool,
}

impl Case {
    /// `C = A * B`, all dense and row-major.
    pub fn new(shape: [usize; 3]) -> Self {
        Self { shape, counts: [1; 3], placements: [Placement::DENSE; 3], alpha: 1.0, beta: 0.0, is_wide: false }
    }

    /// With ragged lines at odd addresses, and a C that is read.
    pub fn awkward(shape: [usize; 3]) -> Self {
        let placements = [Placement { offset: 1, gap: 2, ..Placement::DENSE }; 3];
        Self { placements, alpha: -0.5, beta: 2.0, ..Self::new(shape) }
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
            is_interleaved: random.bool(),
        });
        let (alpha, beta) = (pick(random, [1.0, -0.5, 3.0]), pick(random, [0.0, 0.0, 1.0, -2.0]));
        Self { placements, alpha, beta, is_wide: random.bool(), ..Self::new(shape) }
    }

    /// The same product for each way that A and B can lie.
    pub fn in_each_layout(self) -> [Self; 4] {
        [[true, true], [true, false], [false, true], [false, false]].map(|orders| {
            let mut case = self;
            [case.placements[0].is_row_major, case.placements[1].is_row_major] = orders;
            case
        })
    }

    /// Runs it, and compares all of C's buffer. Whatever must not reach the result is NaN.
    pub fn assert_right<T: Number<Sum: Number>>(self, bench: &Bench<T>) {
        self.assert_right_with(bench, |_| Vec::new());
    }

    /// The same with the planner's choice, and then with each of the plans that `choose` picks from all.
    pub fn assert_right_with<T: Number<Sum: Number>>(
        self,
        bench: &Bench<T>,
        choose: impl FnOnce(Vec<Plan>) -> Vec<Plan>,
    ) {
        let (Bench { gemm, stream, .. }, Self { alpha, beta, .. }) = (bench, self);
        match self.is_wide {
            true => self.compare(bench, choose, |a, b, c| gemm.run_wide(stream, alpha, a, b, beta, c)),
            false => self.compare(bench, choose, |a, b, c| gemm.run(stream, alpha, a, b, beta, c)),
        }
    }

    fn compare<T: Number, C: Number>(
        self,
        bench: &Bench<T>,
        choose: impl FnOnce(Vec<Plan>) -> Vec<Plan>,
        run: impl for<'a> Fn(Matrix<View<'a, T>>, Matrix<View<'a, T>>, Matrix<ViewMut<'a, C>>) -> hip::Result<()>,
    ) {
        let Self { shape: [m, n, k], counts, placements: [in_a, in_b, in_c], alpha, beta, .. } = self;
        // RDNA 3's WMMA loses a unit in the last place where a term's sign opposes the sum's. Like signs are exact.
        let chip = bench.gpu.target().members().next().map(|chip| chip.family());
        let least = if bench.gpu.platform() == Platform::Amd && matches!(chip, Some(Family::Rdna3 | Family::Rdna3_5)) {
            0
        } else {
            -3
        };
        let mut random = Rng::with_seed((m + n + k) as u64);
        let [rows, columns] = [m * counts[0], n * counts[1]].map(|count| Lines::random(&mut random, count, k, least));
        let sums = rows.distinct.each_ref().map(|row| {
            columns.distinct.each_ref().map(|column| row.iter().zip(column).map(|(a, b)| a * b).sum::<f64>())
        });
        let old = |[batch, i, j]: [usize; 3]| ((batch * 7 + i * 5 + j * 3) % 23) as f64 - 11.0;
        let unless_unread = |factor: f64, value| if factor == 0.0 { f64::NAN } else { value };

        let (a, b, c) =
            (in_a.matrix(counts[0], [m, k]), in_b.matrix(counts[1], [k, n]), in_c.matrix(counts[2], [m, n]));
        let of_a = in_a.lay_out(a, f64::NAN, |[batch, i, at]| unless_unread(alpha, rows.get(batch * m + i, at)));
        let of_b = in_b.lay_out(b, f64::NAN, |[batch, at, j]| unless_unread(alpha, columns.get(batch * n + j, at)));
        let mut before = in_c.lay_out(c, UNTOUCHED, |place| unless_unread(beta, old(place)));
        let operands =
            Vec::from_iter((0..counts[2]).map(|batch| [counts[0], counts[1]].map(|count| batch / (counts[2] / count))));
        let mut expected: Vec<C> = in_c.lay_out(c, UNTOUCHED, |[batch, i, j]| {
            let [of_a, of_b] = operands[batch];
            alpha * sums[rows.picks[of_a * m + i]][columns.picks[of_b * n + j]] + beta * old([batch, i, j])
        });
        before.extend([C::narrow(UNTOUCHED); 8]);
        expected.extend([C::narrow(UNTOUCHED); 8]);

        let Bench { gemm, stream, gpu } = bench;
        let [of_a, of_b] = [of_a, of_b].map(|elements| stream.upload(&elements).unwrap());
        let (a, b) = (a.map(|()| of_a.slice(in_a.offset..).unwrap()), b.map(|()| of_b.slice(in_b.offset..).unwrap()));
        let mut of_c: Buffer<C> = stream.upload(&before).unwrap();
        let plans = choose(gemm.plans(a, b, c.map(|()| of_c.slice_mut(in_c.offset..).unwrap())).unwrap());
        for plan in [None].into_iter().chain(plans.into_iter().map(Some)) {
            // SAFETY: the plan is this GEMM's.
            plan.into_iter().for_each(|plan| unsafe { gemm.prefer(plan) });
            let context = format!("{self:?} with {gemm:?} on {gpu}, by {plan:?}");
            stream.upload_into(&before, &mut of_c).unwrap();
            run(a, b, c.map(|()| of_c.slice_mut(in_c.offset..).unwrap())).expect(&context);
            let found = stream.download(&of_c).expect(&context);
            if let Some(at) = found.iter().zip(&expected).position(|(found, expected)| found != expected) {
                panic!(
                    "element {at} of C's buffer is {}, not {}, in {context}",
                    found[at].widen(),
                    expected[at].widen()
                );
            }
        }
    }
}

struct Lines {
    distinct: [Vec<f64>; DISTINCT_LINES],
    picks: Vec<usize>,
}

impl Lines {
    fn random(random: &mut Rng, count: usize, length: usize, least: i8) -> Self {
        let distinct = std::array::from_fn(|_| (0..length).map(|_| random.i8(least..=3).into()).collect());
        Self { distinct, picks: (0..count).map(|_| random.usize(..DISTINCT_LINES)).collect() }
    }

    fn get(&self, line: usize, at: usize) -> f64 {
        self.distinct[self.picks[line]][at]
    }
}

pub fn pick<T: Copy, const N: usize>(random: &mut Rng, choices: [T; N]) -> T {
    choices[random.usize(..N)]
}

/// The first of the plans for each kernel: the largest tiles would otherwise need shapes that take too long.
pub fn one_for_each_kernel(mut plans: Vec<Plan>) -> Vec<Plan> {
    let kernel = |plan: &Plan| if plan.is_for_few_rows() { [plan.tile()[0], 0] } else { plan.tile() };
    plans.sort_by_key(kernel);
    plans.dedup_by_key(|plan| kernel(plan));
    plans
}
