//! Inputs for a GEMM, and a check of its result against the host. The benchmark and the tests use them too.

use std::fmt;

use hip::{bf16, f16};
use hip_kernels::{Element, Matrix};

/// The most multiply-adds that the host spends on one check. Beyond that it samples.
const BUDGET: usize = 1 << 23;

/// The error allowed in a sum, in roundings of its terms' magnitudes. That leaves room for any order of summing, and
/// none for operands that were cut to fewer bits.
const SUMMING_ROUNDINGS: f64 = 32.0;

pub trait Number: Element + PartialEq {
    /// The most that rounding to this type changes a number, as a share of it.
    const ROUNDING: f64;

    fn narrow(value: f64) -> Self;
    fn widen(self) -> f64;
}

macro_rules! number {
    ($type:ty, $narrow:expr) => {
        impl Number for $type {
            const ROUNDING: f64 = 1.0 / (1u64 << <$type>::MANTISSA_DIGITS) as f64;

            fn narrow(value: f64) -> Self {
                $narrow(value)
            }

            fn widen(self) -> f64 {
                self.into()
            }
        }
    };
}
number!(f64, f64::from);
number!(f32, |value| value as f32);
number!(f16, f16::from_f64);
number!(bf16, bf16::from_f64);

/// A matrix on the host.
pub struct Operand<T> {
    pub elements: Vec<T>,
    pub rows: usize,
    pub columns: usize,
    pub is_row_major: bool,
}

impl<T: Number> Operand<T> {
    /// Random elements between -1 and 1, so that a wrong index changes the result.
    pub fn random(rows: usize, columns: usize, is_row_major: bool, seed: u64) -> Self {
        // Repeating is much quicker than drawing, and no tile or stride is a multiple of this prime.
        const PERIOD: usize = 1_000_003;
        // Without the fork, seeds that are neighbours give correlated elements.
        let (len, mut random) = (rows * columns, fastrand::Rng::with_seed(seed).fork());
        let mut elements = Vec::with_capacity(len);
        elements.extend((0..len.min(PERIOD)).map(|_| T::narrow(random.f64() * 2.0 - 1.0)));
        while elements.len() < len {
            elements.extend_from_within(..PERIOD.min(len - elements.len()));
        }
        Self { elements, rows, columns, is_row_major }
    }

    /// The same shape, over a copy on a device.
    pub fn over<M>(&self, memory: M) -> Matrix<M> {
        let shape = if self.is_row_major { Matrix::row_major } else { Matrix::column_major };
        shape(memory, self.rows, self.columns)
    }

    fn at(&self, row: usize, column: usize) -> f64 {
        let index = if self.is_row_major { row * self.columns + column } else { column * self.rows + row };
        self.elements[index].widen()
    }
}

/// How a result compares with the host's.
pub struct Verdict {
    pub is_ok: bool,
    pub largest_error: f64,
    compared: usize,
    elements: usize,
}

/// Compares `c`, which is row-major, with `a * b` in f64. It should have been filled with NaN before the GEMM: all of
/// it is searched for those, even where only a sample is compared.
pub fn check<T: Number>(a: &Operand<T>, b: &Operand<T>, c: &[T]) -> Verdict {
    let (m, n, k) = (a.rows, b.columns, a.columns);
    let compared = c.len().min((BUDGET / k).max(64));
    let corners = [0, n - 1, (m - 1) * n, m * n - 1];
    let mut random = fastrand::Rng::with_seed(0);
    let mut is_ok = c.iter().all(|element| element.widen().is_finite());
    let mut largest_error = if is_ok { 0.0 } else { f64::INFINITY };
    for turn in 0..compared {
        let sampled = corners.get(turn).copied().unwrap_or_else(|| random.usize(..c.len()));
        let index = if compared == c.len() { turn } else { sampled };
        let terms = (0..k).map(|i| a.at(index / n, i) * b.at(i, index % n));
        let (sum, magnitude) = terms.fold((0.0, 0.0), |(sum, magnitude), term| (sum + term, magnitude + term.abs()));
        let error = (c[index].widen() - sum).abs();
        // The smallest f16 numbers are this far apart, whatever their size.
        let subnormal = if T::NAME == "f16" { f16::MIN_POSITIVE_SUBNORMAL.into() } else { 0.0 };
        is_ok &= error
            <= T::ROUNDING * f64::abs(sum) + SUMMING_ROUNDINGS * T::ROUNDING.min(f32::ROUNDING) * magnitude + subnormal;
        largest_error = error.max(largest_error);
    }
    Verdict { is_ok, largest_error, compared, elements: c.len() }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { is_ok, largest_error, compared, elements } = self;
        let word = if *is_ok { "ok" } else { "FAILED" };
        write!(f, "{word}, largest error {largest_error:.1e} against the host, in {compared} of {elements} elements")
    }
}
