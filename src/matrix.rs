//! How a matrix lies in memory.

use hip::{Error, ErrorKind, Result};

/// The most rows or columns that a matrix may have. Its elements and its stride may number more than 2³².
pub const MAX_DIMENSION: usize = 1 << 30;

/// A shape laid over memory: `&buffer` or a [`View`](hip::View) for an operand, and `&mut buffer` or a
/// [`ViewMut`](hip::ViewMut) for the result.
///
/// [`Gemm::run`](crate::Gemm::run) checks that it fits.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<M> {
    pub(crate) memory: M,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
    /// From the start of one line to that of the next. A line is a row if the matrix is row-major, else a column.
    pub(crate) stride: usize,
    pub(crate) is_row_major: bool,
}

impl<M> Matrix<M> {
    /// Rows one after another, as in C and NumPy.
    pub fn row_major(memory: M, rows: usize, columns: usize) -> Self {
        Self { memory, rows, columns, stride: columns, is_row_major: true }
    }

    /// Columns one after another, as in Fortran and BLAS.
    pub fn column_major(memory: M, rows: usize, columns: usize) -> Self {
        Self { memory, rows, columns, stride: rows, is_row_major: false }
    }

    /// Has the rows of a row-major matrix, or the columns of a column-major one, start this many elements apart.
    /// BLAS calls that the leading dimension. What lies between them is never written.
    #[must_use]
    pub fn with_stride(self, stride: usize) -> Self {
        Self { stride, ..self }
    }

    /// The same memory with rows and columns exchanged. Nothing is copied.
    #[must_use]
    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, is_row_major: !self.is_row_major, ..self }
    }

    /// How many lines it has, and how long each is.
    pub(crate) fn lines(&self) -> (usize, usize) {
        if self.is_row_major { (self.rows, self.columns) } else { (self.columns, self.rows) }
    }

    pub(crate) fn map<N>(self, convert: impl FnOnce(M) -> N) -> Matrix<N> {
        let Self { memory, rows, columns, stride, is_row_major } = self;
        Matrix { memory: convert(memory), rows, columns, stride, is_row_major }
    }

    /// Checks that it lies within `len` elements.
    pub(crate) fn check(&self, name: &str, len: usize) -> Result<()> {
        let (Self { rows, columns, stride, .. }, (lines, length)) = (self, self.lines());
        let needed = if length == 0 || lines == 0 { 0 } else { (lines as u128 - 1) * *stride as u128 + length as u128 };
        let fault = if lines.max(length) > MAX_DIMENSION {
            format!("a dimension is at most {MAX_DIMENSION}")
        } else if *stride < length {
            format!("the stride must be at least {length}")
        } else if needed > len as u128 {
            format!("that takes {needed} elements, and its memory holds {len}")
        } else {
            return Ok(());
        };
        let message = format!("{name} is {rows} x {columns} with a stride of {stride}: {fault}");
        Err(Error::new(ErrorKind::InvalidInput, message))
    }
}
