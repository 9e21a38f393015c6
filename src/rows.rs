//! Cutting rows into the pieces of kernels/wave.h.
//!
//! The cut depends on a row's length alone. So a row gives the same bits on any GPU, and among any number of others.

use hip::{Error, ErrorKind, Grid, Result};

/// The threads of a block, and the elements that each takes from a tile.
pub(crate) const THREADS: u32 = 256;
const SHARE: usize = 16;

/// A row up to this long is one piece. Longer ones have at most this many, so their results are one piece.
const PIECE: usize = 8192;

/// NVIDIA's limit on a grid's second dimension.
const MOST_ROW_BLOCKS: usize = 65535;

/// An array as rows that lie one after another.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub count: usize,
    pub columns: usize,
}

impl Rows {
    /// The number of elements in a piece.
    pub fn span(self) -> u32 {
        self.columns.div_ceil(PIECE).clamp(1, 1 << 31).next_multiple_of(PIECE) as u32
    }

    /// One result for each piece, as rows of their own.
    pub fn pieces(self) -> Self {
        Self { columns: self.columns.div_ceil(self.span() as usize).max(1), ..self }
    }

    /// The number of elements.
    pub fn len(self) -> usize {
        self.count * self.columns
    }

    /// The kernels' arguments `rows`, `columns` and `span`.
    pub fn arguments(self) -> (u64, u64, u32) {
        (self.count as u64, self.columns as u64, self.span())
    }

    /// Short rows share a block. There must be at least one row.
    pub fn grid(self) -> Result<Grid> {
        let lanes = self.columns.div_ceil(SHARE).min(THREADS as usize).next_power_of_two() as u32;
        let row_blocks = self.count.div_ceil((THREADS / lanes) as usize).min(MOST_ROW_BLOCKS);
        Grid::new((self.pieces().columns as u32, row_blocks as u32), (lanes, THREADS / lanes))
    }
}

/// Checks that an operation has one output for each input.
pub(crate) fn check_lengths(operation: &str, input: usize, output: usize) -> Result<()> {
    if input == output {
        return Ok(());
    }
    let message = format!("{operation}: the input has {input} elements and the output has {output}");
    Err(Error::new(ErrorKind::InvalidInput, message))
}

#[test]
fn two_launches_reduce_a_row_of_any_length() {
    for columns in [0, 1, PIECE, PIECE + 1, PIECE * PIECE, PIECE * PIECE + 1, (1 << 32) + 1, (1 << 44) - 1] {
        let rows = Rows { count: 1, columns };
        assert!(rows.pieces().columns * rows.span() as usize >= columns, "{columns}");
        assert_eq!(rows.pieces().pieces().columns, 1, "{columns}");
        assert!(rows.grid().is_ok() && Rows { count: 1 << 40, columns }.grid().is_ok(), "{columns}");
    }
}
