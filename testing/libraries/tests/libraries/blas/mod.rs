mod ordering;
pub mod products;
mod refusals;
mod triangles;
mod vectors;

use hip::Device;
use hip_blas::{Blas, Complex64, Engine, Matrix};

use crate::common::{Sample, gpu};

const ALPHA: Complex64 = Complex64::new(0.5, -1.0);
const BETA: Complex64 = Complex64::new(-2.0, 0.25);

/// A handle that is sure to be the vendor's.
fn vendor() -> (Blas, Device) {
    let gpu = gpu();
    let blas = Blas::new(&gpu).unwrap();
    assert!(matches!(blas.engine(), Engine::Vendor(_)), "{blas:?}");
    (blas, gpu)
}

/// A scalar as the routine gets it, and as the reference does.
fn scalar<S: Sample>(value: Complex64) -> (S, Complex64) {
    (S::narrow(value), S::narrow(value).widen())
}

/// A layout with a gap after each line.
fn padded(is_row_major: bool, rows: usize, columns: usize) -> Matrix<()> {
    match is_row_major {
        true => Matrix::row_major((), rows, columns).with_stride(columns + 3),
        false => Matrix::column_major((), rows, columns).with_stride(rows + 2),
    }
}

fn position(layout: &Matrix<()>, batch: usize, row: usize, column: usize) -> usize {
    let (line, place) = if layout.is_row_major() { (row, column) } else { (column, row) };
    batch * layout.batch_stride() + line * layout.stride() + place
}

/// Enough elements for the layout, and some more that nothing may touch.
fn room(layout: &Matrix<()>) -> usize {
    position(layout, layout.batch_count(), layout.rows(), layout.columns()) + 1
}

fn cells(rows: usize, columns: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| (row, column)))
}

/// The lowest bits of `case`.
fn flags<const N: usize>(case: usize) -> [bool; N] {
    std::array::from_fn(|bit| case >> bit & 1 == 1)
}
