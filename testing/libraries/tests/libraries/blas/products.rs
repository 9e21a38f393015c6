use hip::{Device, bf16, f16};
use hip_blas::{Adjoint, Blas, Complex32, Complex64, Element, Matrix, Output, Strided};

use super::*;
use crate::common::{assert_close, random, simulated, widen};

/// Runs one product, with adjoints of A and B if so asked, and compares all of C's memory.
fn product<T, C>(blas: &Blas, gpu: &Device, [a, b, c]: [Matrix<()>; 3], adjoints: bool)
where
    T: Sample + Element<Scalar: Sample>,
    C: Sample + Output<T>,
{
    let stream = gpu.stream().unwrap();
    let (host_a, host_b, host_c) = (random::<T>(room(&a), 1), random::<T>(room(&b), 2), random::<C>(room(&c), 3));
    let ((alpha, wide_alpha), (beta, wide_beta)) = (scalar(ALPHA), scalar(BETA));
    let mut expected = widen(&host_c);
    for batch in 0..c.batch_count() {
        let read = |host: &[T], layout: &Matrix<()>, row, column| {
            let value = host[position(layout, batch / (c.batch_count() / layout.batch_count()), row, column)].widen();
            if adjoints { value.conj() } else { value }
        };
        for (row, column) in cells(c.rows(), c.columns()) {
            let sum: Complex64 =
                (0..a.columns()).map(|k| read(&host_a, &a, row, k) * read(&host_b, &b, k, column)).sum();
            let cell = &mut expected[position(&c, batch, row, column)];
            *cell = wide_alpha * sum + wide_beta * *cell;
        }
    }

    let (memory_a, memory_b) = (stream.upload(&host_a).unwrap(), stream.upload(&host_b).unwrap());
    let mut memory_c = stream.upload(&host_c).unwrap();
    let (left, right, result) = (a.map(|()| &memory_a), b.map(|()| &memory_b), c.map(|()| &mut memory_c));
    match adjoints {
        true => blas.gemm(&stream, alpha, Adjoint(left.transposed()), Adjoint(right.transposed()), beta, result),
        false => blas.gemm(&stream, alpha, left, right, beta, result),
    }
    .unwrap();
    assert_close(&stream.download(&memory_c).unwrap(), &expected, (a, b, c, adjoints));
}

pub fn check_gemm<T: Sample + Element<Scalar: Sample>, C: Sample + Output<T>>(blas: &Blas, gpu: &Device) {
    for [a, b, c] in (0..8).map(flags) {
        product::<T, C>(blas, gpu, [padded(a, 13, 9), padded(b, 9, 11), padded(c, 13, 11)], false);
    }
    for c in [false, true] {
        product::<T, C>(blas, gpu, [padded(!c, 5, 7), padded(!c, 7, 6), padded(c, 5, 6)], true);
    }
    for [m, n, k] in [[0, 3, 2], [3, 0, 2], [3, 2, 0]] {
        product::<T, C>(blas, gpu, [padded(true, m, k), padded(true, k, n), padded(true, m, n)], false);
    }
}

fn check_batches<T: Sample + Element<Scalar: Sample>>(blas: &Blas, gpu: &Device) {
    let (a, b) = (padded(true, 4, 5), padded(false, 5, 3));
    let (stacked, side_by_side) =
        (padded(false, 4, 3).batched(6, 20), padded(true, 4, 3).with_stride(19).batched(6, 3));
    for (a_count, b_count, c) in
        [(6, 6, stacked), (1, 6, stacked), (6, 2, side_by_side), (2, 3, stacked), (1, 1, stacked)]
    {
        product::<T, T>(blas, gpu, [a.batched(a_count, 33), b.batched(b_count, 7), c], false);
    }
}

pub fn check_gemv<T: Sample + Element<Scalar: Sample>>(blas: &Blas, gpu: &Device) {
    let stream = gpu.stream().unwrap();
    let ((alpha, wide_alpha), (beta, wide_beta)) = (scalar(ALPHA), scalar(BETA));
    for (case, n) in (0..8).map(|case| (case, 10)).chain([(0, 0)]) {
        let [is_row_major, is_adjoint, is_strided] = flags(case);
        let (a, x_step, y_step) =
            (padded(is_row_major, 7, n), 1 + usize::from(is_strided), 1 + 2 * usize::from(is_strided));
        let (host_a, host_x, host_y) =
            (random::<T>(room(&a), 1), random::<T>(n * x_step, 2), random::<T>(7 * y_step, 3));
        let mut expected = widen(&host_y);
        for row in 0..7 {
            let read = |k| host_a[position(&a, 0, row, k)].widen();
            let term = |k: usize| host_x[k * x_step].widen() * if is_adjoint { read(k).conj() } else { read(k) };
            expected[row * y_step] =
                wide_alpha * (0..n).map(term).sum::<Complex64>() + wide_beta * expected[row * y_step];
        }

        let [memory_a, memory_x, mut memory_y] = [host_a, host_x, host_y].map(|host| stream.upload(&host).unwrap());
        let (x, y) = (Strided { memory: &memory_x, step: x_step }, Strided { memory: &mut memory_y, step: y_step });
        match is_adjoint {
            true => blas.gemv(&stream, alpha, Adjoint(a.map(|()| &memory_a).transposed()), x, beta, y),
            false => blas.gemv(&stream, alpha, a.map(|()| &memory_a), x, beta, y),
        }
        .unwrap();
        assert_close(&stream.download(&memory_y).unwrap(), &expected, (case, n));
    }
}

#[test]
fn hip_kernels_multiplies_on_the_simulator() {
    let gpu = simulated();
    let blas = Blas::new(&gpu).unwrap();
    assert_eq!(blas.engine().to_string(), "hip-kernels: rocBLAS does not run on the simulator");
    check_gemm::<f32, f32>(&blas, &gpu);
    check_gemm::<f64, f64>(&blas, &gpu);
    check_gemm::<bf16, f32>(&blas, &gpu);
    check_batches::<f16>(&blas, &gpu);
    check_gemv::<bf16>(&blas, &gpu);
}

#[test]
#[ignore = "needs a GPU and its vendor's BLAS"]
fn gemm_agrees_with_the_host_in_every_type_and_layout_on_gpu() {
    let (blas, gpu) = vendor();
    check_gemm::<f32, f32>(&blas, &gpu);
    check_gemm::<f64, f64>(&blas, &gpu);
    check_gemm::<f16, f16>(&blas, &gpu);
    check_gemm::<f16, f32>(&blas, &gpu);
    check_gemm::<bf16, bf16>(&blas, &gpu);
    check_gemm::<bf16, f32>(&blas, &gpu);
    check_gemm::<Complex32, Complex32>(&blas, &gpu);
    check_gemm::<Complex64, Complex64>(&blas, &gpu);
}

#[test]
#[ignore = "needs a GPU and its vendor's BLAS"]
fn batches_agree_with_the_host_on_gpu() {
    let (blas, gpu) = vendor();
    check_batches::<f32>(&blas, &gpu);
    check_batches::<f16>(&blas, &gpu);
    check_batches::<Complex64>(&blas, &gpu);
}

#[test]
#[ignore = "needs a GPU and its vendor's BLAS"]
fn gemv_agrees_with_the_host_on_gpu() {
    let (blas, gpu) = vendor();
    for check in [
        check_gemv::<f16>,
        check_gemv::<bf16>,
        check_gemv::<f32>,
        check_gemv::<f64>,
        check_gemv::<Complex32>,
        check_gemv::<Complex64>,
    ] {
        check(&blas, &gpu);
    }
}
