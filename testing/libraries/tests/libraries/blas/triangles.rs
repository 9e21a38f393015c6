use hip_blas::{Adjoint, Complex32, Element, Side, Triangle, Triangular};

use super::*;
use crate::common::{assert_close, random, widen};

fn half(is_lower: bool) -> (Triangle, impl Fn(usize, usize) -> bool) {
    let holds = move |row, column| if is_lower { row >= column } else { row <= column };
    (if is_lower { Triangle::Lower } else { Triangle::Upper }, holds)
}

/// Multiplies the solution back, which must give `alpha * B`.
fn check_trsm<T: Sample + Element<Scalar = T>>(blas: &Blas, gpu: &Device) {
    let (stream, (alpha, wide_alpha)) = (gpu.stream().unwrap(), scalar::<T>(ALPHA));
    // The libraries solve a small system in one kernel, and a larger one in blocks with scratch memory.
    for (case, rows) in (0..32).map(|case| (case, 6)).chain([(0b01100, 150)]) {
        let [a_is_row_major, b_is_row_major, is_left, is_lower, is_unit] = flags(case);
        let is_adjoint = a_is_row_major != b_is_row_major && is_lower;
        let ((triangle, holds), order) = (half(is_lower), if is_left { rows } else { 5 });
        let (a, b) = (padded(a_is_row_major, order, order), padded(b_is_row_major, rows, 5));
        // A diagonal near 1 that outweighs the rest keeps the system well conditioned.
        let mut host_a: Vec<_> = random::<T>(room(&a), 1).iter().map(|x| T::narrow(x.widen() / rows as f64)).collect();
        (0..order).for_each(|i| host_a[position(&a, 0, i, i)] = T::narrow(Complex64::new(1.5, 0.25)));
        let host_b = random::<T>(room(&b), 2);

        let (memory_a, mut memory_b) = (stream.upload(&host_a).unwrap(), stream.upload(&host_b).unwrap());
        let (left, right) = (a.map(|()| &memory_a), b.map(|()| &mut memory_b));
        fn shaped<A>(matrix: A, triangle: Triangle, is_unit: bool) -> Triangular<A> {
            let triangular = Triangular::new(matrix, triangle);
            if is_unit { triangular.with_unit_diagonal() } else { triangular }
        }
        let side = if is_left { Side::Left } else { Side::Right };
        match is_adjoint {
            true => blas.trsm(&stream, side, alpha, shaped(Adjoint(left.transposed()), triangle, is_unit), right),
            false => blas.trsm(&stream, side, alpha, shaped(left, triangle, is_unit), right),
        }
        .unwrap();

        let solution = stream.download(&memory_b).unwrap();
        let x = |row, column| solution[position(&b, 0, row, column)].widen();
        let coefficient = |row, column| match host_a[position(&a, 0, row, column)].widen() {
            _ if !holds(row, column) => Complex64::ZERO,
            _ if is_unit && row == column => Complex64::ONE,
            value if is_adjoint => value.conj(),
            value => value,
        };
        let mut back = solution.clone();
        for (row, column) in cells(rows, 5) {
            let term =
                |k| if is_left { coefficient(row, k) * x(k, column) } else { x(row, k) * coefficient(k, column) };
            back[position(&b, 0, row, column)] = T::narrow((0..order).map(term).sum::<Complex64>() / wide_alpha);
        }
        assert_close(&back, &widen(&host_b), ("trsm", case));
    }
}

fn check_syrk<T: Sample + Element<Scalar = T>>(blas: &Blas, gpu: &Device) {
    let stream = gpu.stream().unwrap();
    let ((alpha, wide_alpha), (beta, wide_beta)) = (scalar::<T>(ALPHA), scalar::<T>(BETA));
    for (case, k) in (0..8).map(|case| (case, 5)).chain([(0, 0)]) {
        let [a_is_row_major, c_is_row_major, is_lower] = flags(case);
        let (a, c, (triangle, holds)) = (padded(a_is_row_major, 7, k), padded(c_is_row_major, 7, 7), half(is_lower));
        let (host_a, host_c) = (random::<T>(room(&a), 1), random::<T>(room(&c), 2));
        let mut expected = widen(&host_c);
        for (row, column) in cells(7, 7).filter(|&(row, column)| holds(row, column)) {
            let term = |i| host_a[position(&a, 0, row, i)].widen() * host_a[position(&a, 0, column, i)].widen();
            let cell = &mut expected[position(&c, 0, row, column)];
            *cell = wide_alpha * (0..k).map(term).sum::<Complex64>() + wide_beta * *cell;
        }
        let (memory_a, mut memory_c) = (stream.upload(&host_a).unwrap(), stream.upload(&host_c).unwrap());
        blas.syrk(&stream, triangle, alpha, a.map(|()| &memory_a), beta, c.map(|()| &mut memory_c)).unwrap();
        assert_close(&stream.download(&memory_c).unwrap(), &expected, ("syrk", case, k));
    }
}

#[test]
#[ignore = "needs a GPU and its vendor's BLAS"]
fn trsm_solves_on_each_side_and_triangle_on_gpu() {
    let (blas, gpu) = vendor();
    for check in [check_trsm::<f32>, check_trsm::<f64>, check_trsm::<Complex32>, check_trsm::<Complex64>] {
        check(&blas, &gpu);
    }
}

#[test]
#[ignore = "needs a GPU and its vendor's BLAS"]
fn syrk_writes_one_triangle_on_gpu() {
    let (blas, gpu) = vendor();
    for check in [check_syrk::<f32>, check_syrk::<f64>, check_syrk::<Complex32>, check_syrk::<Complex64>] {
        check(&blas, &gpu);
    }
}
