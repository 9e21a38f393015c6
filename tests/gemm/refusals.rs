use hip::{ErrorKind, f16};
use hip_kernels::{Gemm, MAX_DIMENSION, Matrix};

use crate::support::Bench;

#[test]
fn shapes_that_do_not_fit_are_refused_and_c_is_kept() {
    let bench = Bench::<f32>::new();
    let (operand, mut c) = (bench.upload(&[1.0; 12]), bench.upload(&[5.0; 9]));
    let (by_rows, by_columns) = (|m, n| Matrix::row_major(&operand, m, n), |m, n| Matrix::column_major(&operand, m, n));
    let (a, b) = (by_rows(3, 4), by_rows(4, 3));
    for (a, b, [m, n, c_stride], message) in [
        (a, a, [3, 3, 3], "A is 3 x 4, B is 3 x 4 and C is 3 x 3, but they must be m x k, k x n and m x n"),
        (a, b, [2, 3, 3], "and C is 2 x 3, but"),
        (a, b, [3, 2, 3], "and C is 3 x 2, but"),
        (a, b, [0, 0, 0], "and C is 0 x 0, but"),
        (by_rows(3, 5), b, [3, 3, 3], "A is 3 x 5 with a stride of 5: that takes 15 elements, and its memory holds 12"),
        (a, by_columns(4, 3).with_stride(5), [3, 3, 3], "B is 4 x 3 with a stride of 5: that takes 14 elements"),
        (a, b, [3, 3, 4], "C is 3 x 3 with a stride of 4: that takes 11 elements, and its memory holds 9"),
        (a.with_stride(3), b, [3, 3, 3], "A is 3 x 4 with a stride of 3: the stride must be at least 4"),
        (a, b, [3, 3, 0], "the stride must be at least 3"),
        (a.with_stride(usize::MAX / 2 + 1), b, [3, 3, 3], "and its memory holds 12"),
        (by_rows(3, usize::MAX), b, [3, 3, 3], "a dimension is at most 1073741824"),
        (by_rows(MAX_DIMENSION + 1, 0), by_rows(0, 0), [3, 3, 3], "a dimension is at most"),
    ] {
        let result = Matrix::row_major(&mut c, m, n).with_stride(c_stride);
        let error = bench.gemm.run(&bench.stream, 1.0, a, b, 0.0, result).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error}");
        assert!(error.to_string().contains(message), "{error}");
    }
    assert_eq!(bench.download(&c), [5.0; 9]);
}

#[test]
fn batches_that_do_not_fit_are_refused_and_c_is_kept() {
    let bench = Bench::<f32>::new();
    let (operand, mut c) = (bench.upload(&[1.0; 12]), bench.upload(&[5.0; 12]));
    let one = Matrix::row_major(&operand, 2, 2);
    for (a, [count, stride, batch_stride], message) in [
        (one.batched(2, 4), [3, 2, 4], "A is a batch of 2, which does not divide C's batch of 3"),
        (one.batched(2, 4), [1, 2, 4], "A is a batch of 2, which does not divide C's batch of 1"),
        (one.batched(0, 4), [3, 2, 4], "A is a batch of 0, which"),
        (one.batched(3, 5), [3, 2, 4], "in a batch of 3 that start 5 apart: that takes 14 elements"),
        (one.batched(3, usize::MAX), [3, 2, 4], "and its memory holds 12"),
        (one.batched(usize::MAX, 0), [3, 2, 4], "a dimension is at most"),
        (one, [3, 2, 3], "a result's matrices must lie one after another, or side by side"),
        (one, [3, 2, 0], "one after another, or side by side"),
        (one, [3, 5, 2], "one after another, or side by side"),
    ] {
        let result = Matrix::row_major(&mut c, 2, 2).with_stride(stride).batched(count, batch_stride);
        let error = bench.gemm.run(&bench.stream, 1.0, a, one, 0.0, result).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error}");
        assert!(error.to_string().contains(message), "{error}");
    }
    assert_eq!(bench.download(&c), [5.0; 12]);
}

#[test]
fn a_single_line_may_have_any_stride() {
    let bench = Bench::<f16>::new();
    let (operand, mut c) = (bench.upload(&[1.0; 40]), bench.upload(&[0.0]));
    let a = Matrix::row_major(&operand, 1, 40).with_stride(usize::MAX);
    let result = Matrix::row_major(&mut c, 1, 1).with_stride(usize::MAX);
    bench.gemm.run(&bench.stream, 1.0, a, a.transposed(), 0.0, result).unwrap();
    assert_eq!(bench.download(&c), [40.0]);
}

#[test]
fn memory_and_streams_of_another_gpu_are_refused() {
    let (ours, theirs) = (Bench::<f32>::new(), Bench::simulated("gfx1030"));
    for (owner_of_a, rest) in [(&theirs, &ours), (&theirs, &theirs)] {
        let (a, mut c) = (owner_of_a.upload(&[1.0; 4]), rest.upload(&[0.0; 4]));
        let a = Matrix::row_major(&a, 2, 2);
        let error = ours.gemm.run(&rest.stream, 1.0, a, a, 0.0, Matrix::row_major(&mut c, 2, 2)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::WrongDevice, "{error}");
    }
}

#[test]
fn a_target_that_is_absent_or_unsuitable_is_refused() {
    let bench = Bench::<f32>::simulated("gfx1030");
    for target in ["gfx1250", "gfx90a"] {
        let error = Gemm::<f32>::for_target(&bench.gpu, target.parse().unwrap()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NoCode, "{error}");
        assert!(error.to_string().contains(target), "{error}");
    }
}

/// Two handles of one module global are the one way in which safe code can pass the same memory twice.
#[test]
fn a_result_that_overlaps_an_operand_is_refused() {
    let bench = Bench::<f32>::new();
    let module = bench.gpu.load(&hip::Code::from_static(test_kernels::COMMON)).unwrap();
    let (a, mut c) = (module.global::<f32>("counters").unwrap(), module.global::<f32>("counters").unwrap());
    let (a, c) = (Matrix::row_major(&a, 1, 1), Matrix::row_major(&mut c, 1, 1));
    let error = bench.gemm.run(&bench.stream, 1.0, a, a, 0.0, c).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error}");
}
