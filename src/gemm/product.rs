//! A multiplication that has been checked, in the one form that the kernels take.

use hip::{Error, ErrorKind, Result, View, ViewMut};

use crate::{Element, Matrix};

/// How A and B lie, as kernels' names put it: n for row-major, t for column-major.
pub(crate) const LAYOUTS: [&str; 4] = ["nn", "nt", "tn", "tt"];

/// Every matrix fits its memory, the shapes agree, and C is row-major and not empty.
pub(crate) struct Product<'a, T> {
    pub a: Matrix<View<'a, T>>,
    pub b: Matrix<View<'a, T>>,
    pub c: Matrix<ViewMut<'a, T>>,
    /// Zero where A and B are not to be read.
    pub k: usize,
    pub alpha: f32,
    pub beta: f32,
}

impl<'a, T: Element> Product<'a, T> {
    /// `None` if there is nothing to do.
    pub fn new(
        alpha: f32,
        a: Matrix<View<'a, T>>,
        b: Matrix<View<'a, T>>,
        beta: f32,
        c: Matrix<ViewMut<'a, T>>,
    ) -> Result<Option<Self>> {
        a.check("A", a.memory.len())?;
        b.check("B", b.memory.len())?;
        c.check_writable("C", c.memory.len())?;
        if (a.rows, a.columns, b.columns) != (c.rows, b.rows, c.columns) {
            let shapes = [(a.rows, a.columns), (b.rows, b.columns), (c.rows, c.columns)];
            let [a, b, c] = shapes.map(|(rows, columns)| format!("{rows} x {columns}"));
            let message = format!("A is {a}, B is {b} and C is {c}, but they must be m x k, k x n and m x n");
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        for (name, count) in [("A", a.batch_count), ("B", b.batch_count)] {
            if !c.batch_count.is_multiple_of(count) {
                let results = c.batch_count;
                let message = format!("{name} is a batch of {count}, which does not divide C's batch of {results}");
                return Err(Error::new(ErrorKind::InvalidInput, message));
            }
        }

        // As in BLAS, an absent product adds nothing, even if the other factor is NaN.
        let (alpha, k) = if alpha == 0.0 || a.columns == 0 { (0.0, 0) } else { (alpha, a.columns) };
        if c.batch_count == 0 || c.rows == 0 || c.columns == 0 || (k == 0 && beta == 1.0) {
            return Ok(None);
        }
        let (a, b, c) = if c.is_row_major { (a, b, c) } else { (b.transposed(), a.transposed(), c.transposed()) };
        Ok(Some(Self { a, b, c, k, alpha, beta }))
    }

    /// An index into [`LAYOUTS`].
    pub fn layout(&self) -> usize {
        2 * usize::from(!self.a.is_row_major) + usize::from(!self.b.is_row_major)
    }

    /// m, n and k, which [`MAX_DIMENSION`](crate::MAX_DIMENSION) keeps small enough.
    pub fn shape(&self) -> [u32; 3] {
        [self.c.rows as u32, self.c.columns as u32, self.k as u32]
    }
}
