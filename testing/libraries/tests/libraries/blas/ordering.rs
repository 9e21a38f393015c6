use hip_blas::{Side, Triangle, Triangular};

use super::*;

#[test]
#[ignore = "needs a GPU and its vendor's BLAS"]
fn one_handle_serves_streams_that_come_and_go_on_gpu() {
    let (blas, gpu) = vendor();
    let first = gpu.stream().unwrap();
    let (x, mut y) = (first.upload(&[1.0f32; 4096]).unwrap(), first.zeros(4096).unwrap());
    let streams = [first.clone(), gpu.stream().unwrap()];
    for round in 0..10 {
        blas.axpy(&streams[round % 2], 1.0, &x, &mut y).unwrap();
        blas.scal(&streams[1 - round % 2], 2.0, &mut y).unwrap();
    }
    blas.axpy(&gpu.stream().unwrap(), 1.0, &x, &mut y).unwrap();
    blas.axpy(&first, 1.0, &x, &mut y).unwrap();
    assert_eq!(first.download(&y).unwrap(), [2048.0; 4096]);
}

#[test]
#[ignore = "needs a GPU and its vendor's BLAS"]
fn a_graph_replays_every_routine_after_the_handle_is_dropped_on_gpu() {
    let (blas, gpu) = vendor();
    let stream = gpu.stream().unwrap();
    let twice = stream.upload(&[2.0f32, 0.0, 0.0, 2.0]).unwrap();
    let twice = Matrix::row_major(&twice, 2, 2);
    let [mut x, mut y, mut c, mut d] = [2, 2, 4, 4].map(|len| stream.zeros::<f32>(len).unwrap());
    let mut sums = stream.zeros::<f32>(2).unwrap();
    let record = |queue: &hip::Queue| {
        blas.gemv(queue, 1.0, twice, &x, 0.0, &mut y)?;
        blas.axpy(queue, 1.0, &x, &mut y)?;
        blas.scal(queue, 2.0, &mut y)?;
        blas.dot(queue, &x, &y, sums.slice_mut(..1)?)?;
        blas.nrm2(queue, &x, sums.slice_mut(1..)?)?;
        let column = Matrix::row_major(&x, 2, 1);
        blas.syrk(queue, Triangle::Lower, 1.0, column, 0.0, Matrix::row_major(&mut c, 2, 2))?;
        blas.gemm(queue, 4.0, twice, Matrix::row_major(&c, 2, 2), 0.0, Matrix::row_major(&mut d, 2, 2))?;
        blas.trsm(queue, Side::Left, 1.0, Triangular::new(twice, Triangle::Upper), Matrix::row_major(&mut d, 2, 2))
    };
    let graph = gpu.record(record).unwrap();
    blas.scal(&stream, 1.0, &mut y).unwrap();
    drop(blas);

    for scale in [1.0, 2.0] {
        stream.upload_into(&[3.0 * scale, 4.0 * scale], &mut x).unwrap();
        stream.replay(&graph).unwrap();
        assert_eq!(stream.download(&sums).unwrap(), [150.0 * scale * scale, 5.0 * scale]);
        assert_eq!(stream.download(&d).unwrap(), [36.0, 0.0, 48.0, 64.0].map(|value| value * scale * scale));
    }
}
