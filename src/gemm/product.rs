//! A multiplication that has been checked, in the one form that the kernels take.

use std::ops::Range;

use hip::{Error, ErrorKind, Grid, Result, View, ViewMut};

use super::kernels::{Divisor, Problem, Strides, Tiling};
use crate::element::Type;
use crate::{Element, MAX_DIMENSION, Matrix};

/// The rows of tiles in a band, unless a cluster needs another number.
pub(super) const BAND: usize = 8;

/// What the planner needs to know of a product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub batches: usize,
    /// Whether neighbours in memory differ in k: A is row-major, or B is column-major.
    pub is_along_k: [bool; 2],
    /// Whether the lines of A, and of B, start at multiples of 16 bytes.
    pub is_aligned: [bool; 2],
}

impl Shape {
    /// That of the transpose of C, which is the transpose of B times that of A.
    pub fn transposed(self) -> Self {
        let swap = |[a, b]: [bool; 2]| [b, a];
        Self { m: self.n, n: self.m, is_along_k: swap(self.is_along_k), is_aligned: swap(self.is_aligned), ..self }
    }

    /// How C's partial sums lie for this many splits of k. Rows are padded to 16 bytes.
    pub fn partial_sums(self, element: Type, splits: usize) -> Matrix<()> {
        let stride = self.n.next_multiple_of(16 / element.sum_size());
        Matrix::row_major((), self.m, self.n).with_stride(stride).batched(splits * self.batches, self.m * stride)
    }
}

/// Every matrix fits its memory, the shapes agree, and C is not empty.
pub(super) struct Product<'a, T> {
    pub a: Matrix<View<'a, T>>,
    pub b: Matrix<View<'a, T>>,
    /// Its elements are `T::Sum` if `is_wide`, and otherwise `T`.
    pub c: Matrix<ViewMut<'a, u8>>,
    pub is_wide: bool,
    /// Zero where A and B are not to be read.
    pub k: usize,
    pub alpha: f64,
    pub beta: f64,
    /// Above 1, C holds the partial sums: a whole batch for each split.
    pub splits: usize,
}

impl<'a, T: Element> Product<'a, T> {
    /// `None` if there is nothing to do. C comes out row-major.
    pub fn new<C: Element>(
        alpha: f64,
        a: Matrix<View<'a, T>>,
        b: Matrix<View<'a, T>>,
        beta: f64,
        c: Matrix<ViewMut<'a, C>>,
    ) -> Result<Option<Self>> {
        a.check("A", a.memory.len())?;
        b.check("B", b.memory.len())?;
        c.check_writable("C", c.memory.len())?;
        check_shapes(a.layout(), b.layout(), c.layout())?;

        let rounded = |factor: f64| if size_of::<T::Sum>() == 4 { (factor as f32).into() } else { factor };
        let (alpha, beta) = (rounded(alpha), rounded(beta));
        // As in BLAS, an absent product adds nothing, even if the other factor is NaN.
        let (alpha, k) = if alpha == 0.0 || a.columns == 0 { (0.0, 0) } else { (alpha, a.columns) };
        if c.batch_count == 0 || c.rows == 0 || c.columns == 0 || (k == 0 && beta == 1.0) {
            return Ok(None);
        }
        let (layout, bytes) = (c.layout(), c.memory.cast()?);
        let (a, b, c) = (simplified(a), simplified(b), simplified(layout.map(|()| bytes)));
        let product = Self { a, b, c, is_wide: C::NAME != T::NAME, k, alpha, beta, splits: 1 };
        let product = if product.c.is_row_major { product } else { product.transposed() };
        Ok(Some(product.stacked()))
    }

    /// The same work, stated for the transpose of C.
    pub fn transposed(self) -> Self {
        Self { a: self.b.transposed(), b: self.a.transposed(), c: self.c.transposed(), ..self }
    }

    /// The part of the work that gives these columns of C.
    pub fn columns(&mut self, columns: Range<usize>) -> Result<Product<'_, T>> {
        let Self { a, b, is_wide, k, alpha, beta, splits, .. } = *self;
        let size = if is_wide { size_of::<T::Sum>() } else { size_of::<T>() };
        let of_b = b.memory.slice(columns.start * if b.is_row_major { 1 } else { b.stride }..)?;
        let b = Matrix { memory: of_b, columns: columns.len(), ..b };
        let layout = Matrix { columns: columns.len(), ..self.c.layout() };
        let of_c = self.c.memory.reborrow().slice(columns.start * size..)?;
        Ok(Product { a, b, c: layout.map(|()| of_c), is_wide, k, alpha, beta, splits })
    }

    /// Makes one taller product of those that share a B, if their rows are evenly spaced. B is then read once.
    fn stacked(mut self) -> Self {
        let sharers = self.c.batch_count / self.b.batch_count;
        if sharers > 1
            && self.a.batch_count == self.c.batch_count
            && let (Some(a), Some(c)) = (stack(self.a.layout(), sharers), stack(self.c.layout(), sharers))
        {
            (self.a, self.c) = (a.map(|()| self.a.memory), c.map(|()| self.c.memory));
        }
        self
    }

    pub fn shape(&self) -> Shape {
        let Self { a, b, c, k, splits, .. } = self;
        Shape {
            m: c.rows,
            n: c.columns,
            k: *k,
            batches: c.batch_count / splits,
            is_along_k: [a.is_row_major, !b.is_row_major],
            is_aligned: [a, b].map(is_aligned),
        }
    }

    /// For a kernel that covers C with tiles in bands of `band` rows, takes `depth` values of k in a step, and divides
    /// each split into `parts`. [`MAX_DIMENSION`] keeps the counts within 32 bits.
    pub fn problem(&self, [down, across]: [usize; 2], band: usize, depth: usize, parts: usize) -> Problem {
        let Shape { m, n, k, batches, .. } = self.shape();
        let (steps, parts) = (k.div_ceil(depth), self.splits * parts);
        Problem {
            a: strides(&self.a),
            b: strides(&self.b),
            c: strides(&self.c),
            alpha: self.alpha,
            beta: self.beta,
            m: m as u32,
            n: n as u32,
            k: k as u32,
            splits: self.splits as u32,
            batches: divisor(batches),
            a_repeats: divisor(batches / self.a.batch_count),
            b_repeats: divisor(batches / self.b.batch_count),
            tiling: Tiling {
                count: divisor(down * across),
                band: divisor(down.min(band) * across),
                height: divisor(band),
                short_height: divisor((down % band).max(1)),
                whole_bands: (down / band) as u32,
            },
            steps: (steps / parts) as u32,
            longer_parts: (steps % parts) as u32,
            is_wide: self.is_wide.into(),
            ..Problem::default()
        }
    }

    /// Blocks of 256 threads: `tiles` along x, and a layer for each matrix of C, as `layer_of_block` counts them.
    pub fn grid(&self, tiles: usize) -> Result<Grid> {
        const LAYERS_ALONG_Y: u32 = 32768;
        let (tiles, layers) = (tiles.try_into().unwrap_or(u32::MAX), self.c.batch_count as u32);
        Grid::new((tiles, layers.min(LAYERS_ALONG_Y), layers.div_ceil(LAYERS_ALONG_Y)), 256)
    }
}

fn check_shapes(a: Matrix<()>, b: Matrix<()>, c: Matrix<()>) -> Result<()> {
    if (a.rows, a.columns, b.columns) != (c.rows, b.rows, c.columns) {
        let [a, b, c] = [a, b, c].map(|matrix| format!("{} x {}", matrix.rows, matrix.columns));
        let message = format!("A is {a}, B is {b} and C is {c}, but they must be m x k, k x n and m x n");
        return Err(Error::new(ErrorKind::InvalidInput, message));
    }
    for (name, count) in [("A", a.batch_count), ("B", b.batch_count)] {
        if !c.batch_count.is_multiple_of(count) {
            let message = format!("{name} is a batch of {count}, which does not divide C's batch of {}", c.batch_count);
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
    }
    Ok(())
}

/// The same elements, described in the way that suits the kernels best. Strides that are never used come out aligned.
fn simplified<M>(mut matrix: Matrix<M>) -> Matrix<M> {
    if matrix.stride == 1 && matrix.lines().0 > 1 {
        // Lines of one element that follow each other are one line the other way.
        matrix.is_row_major = !matrix.is_row_major;
    }
    if let (1, length) = matrix.lines() {
        matrix.stride = length.next_multiple_of(8);
    }
    if matrix.batch_count == 1 || matrix.batch_stride == 0 { matrix.batched(1, 0) } else { matrix }
}

/// Each `count` matrices of a batch as one, if there is a row-major matrix that has their rows.
fn stack(matrix: Matrix<()>, count: usize) -> Option<Matrix<()>> {
    let Matrix { rows, columns, batch_count, batch_stride, is_row_major, .. } = matrix;
    let stride = if rows == 1 { batch_stride } else { matrix.stride };
    let is_even = is_row_major && stride >= columns && rows.checked_mul(stride) == Some(batch_stride);
    (is_even && rows * count <= MAX_DIMENSION).then(|| {
        let taller = Matrix::row_major((), rows * count, columns).with_stride(stride);
        if batch_count == count { taller } else { taller.batched(batch_count / count, batch_stride * count) }
    })
}

pub(super) fn is_aligned<T: Element>(matrix: &Matrix<View<'_, T>>) -> bool {
    let unit = 16 / size_of::<T>();
    matrix.memory.as_ptr().addr().is_multiple_of(16) && (matrix.stride | matrix.batch_stride).is_multiple_of(unit)
}

/// `value` is from 1 to 2³¹. The multiplier is 2^(32 + shift) / value, rounded up, without its leading bit.
fn divisor(value: usize) -> Divisor {
    let (value, shift) = (value as u64, value.next_power_of_two().ilog2());
    let multiplier = (((1 << shift) - value) << 32) / value + 1;
    Divisor { value: value as u32, multiplier: multiplier as u32, shift }
}

fn strides<M>(matrix: &Matrix<M>) -> Strides {
    let (row, column) = if matrix.is_row_major { (matrix.stride, 1) } else { (1, matrix.stride) };
    Strides { row: row as u64, column: column as u64, batch: matrix.batch_stride as u64 }
}

#[test]
fn a_divisor_gives_the_true_quotient() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..10_000 {
        let bits = random.u32(0..=31);
        let Divisor { value, multiplier, shift } = divisor(random.usize(1..=1 << bits));
        let multiple = i32::MAX as u32 / value * value;
        for x in [0, value - 1, multiple.saturating_sub(1), multiple, i32::MAX as u32, random.u32(..1 << 31)] {
            let high = ((u64::from(x) * u64::from(multiplier)) >> 32) as u32;
            assert_eq!((high + x) >> shift, x / value, "{x} / {value}");
        }
    }
}
