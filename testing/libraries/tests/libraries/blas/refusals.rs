use hip::ErrorKind::{InvalidInput, Unsupported, WrongDevice};
use hip_blas::{Adjoint, Complex32, Side, Strided, Triangle, Triangular};

use super::*;
use crate::common::{assert_refused, simulated};

#[test]
fn wrong_shapes_are_refused_and_nothing_is_written() {
    let gpu = simulated();
    let (blas, stream) = (Blas::new(&gpu).unwrap(), gpu.stream().unwrap());
    let (x, mut y) = (stream.upload(&[1.0f32; 6]).unwrap(), stream.upload(&[7.0f32; 4]).unwrap());
    let a = Matrix::row_major(&x, 2, 3);
    let mut gemm = |a, b, c: Matrix<()>| blas.gemm(&stream, 1.0, a, b, 0.0, c.map(|()| &mut y));
    let square = Matrix::row_major((), 2, 2);
    assert_refused(gemm(a, a, square), InvalidInput, "A is 2 x 3, B is 2 x 3 and C is 2 x 2");
    assert_refused(gemm(a.with_stride(4), a.transposed(), square), InvalidInput, "takes 7 elements");
    assert_refused(gemm(a.batched(2, 0), a.transposed(), square), InvalidInput, "batch of 2, which must divide");
    assert_refused(gemm(a.batched(0, 0), a.transposed(), square), InvalidInput, "batch of 0, which must divide");
    assert_refused(gemm(a, a.transposed(), square.batched(2, 0)), InvalidInput, "one after another");

    assert_refused(blas.gemv(&stream, 1.0, a, &x, 0.0, &mut y), InvalidInput, "x has 6 elements and y has 4");
    assert_refused(blas.axpy(&stream, 1.0, &x, &mut y), InvalidInput, "x has 6 elements, and y has 4");
    assert_refused(blas.scal(&stream, 1.0, Strided { memory: &mut y, step: 0 }), InvalidInput, "at least 1");
    assert_refused(blas.dot(&stream, &x, &x, &mut y), InvalidInput, "one element");
    let lower = Triangular::new(a, Triangle::Lower);
    assert_refused(blas.trsm(&stream, Side::Left, 1.0, lower, square.map(|()| &mut y)), InvalidInput, "must be 2 x 2");
    let syrk = blas.syrk(&stream, Triangle::Lower, 1.0, a.transposed(), 0.0, square.map(|()| &mut y));
    assert_refused(syrk, InvalidInput, "C must be 3 x 3");
    let misaligned = y.slice_mut(1..3).unwrap().cast::<Complex32>().unwrap();
    assert_refused(blas.scal(&stream, Complex32::I, misaligned), InvalidInput, "aligned to 8 bytes");

    assert_refused(blas.scal(&stream, 2.0, &mut y), Unsupported, "scal needs the vendor's BLAS");
    assert_eq!(stream.download(&y).unwrap(), [7.0; 4]);
}

#[test]
#[ignore = "needs a GPU and its vendor's BLAS"]
fn foreign_queues_and_an_adjoint_that_blas_lacks_are_refused_on_gpu() {
    let (blas, gpu) = vendor();
    let (stream, foreign) = (gpu.stream().unwrap(), simulated().stream().unwrap());
    assert_refused(blas.scal(&foreign, 2.0, &mut foreign.zeros::<f32>(4).unwrap()), WrongDevice, "");
    assert_refused(blas.scal(&stream, 2.0, &mut foreign.zeros::<f32>(4).unwrap()), WrongDevice, "");

    let (a, mut c) = (stream.zeros::<Complex32>(4).unwrap(), stream.zeros::<Complex32>(4).unwrap());
    let (a, c) = (Matrix::row_major(&a, 2, 2), Matrix::column_major(&mut c, 2, 2));
    assert_refused(blas.gemm(&stream, Complex32::ONE, Adjoint(a), a, Complex32::ZERO, c), Unsupported, "adjoint of A");
}
