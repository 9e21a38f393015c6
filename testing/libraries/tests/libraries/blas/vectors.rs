use hip::{bf16, f16};
use hip_blas::{Complex32, Element, Strided};

use super::*;
use crate::common::{assert_close, random, widen};

fn check<T: Sample + Element<Scalar: Sample, Real: Sample>>(blas: &Blas, gpu: &Device) {
    let stream = gpu.stream().unwrap();
    let (alpha, wide_alpha) = scalar(ALPHA);
    for (len, x_step, y_step) in [(0, 1, 1), (1, 1, 1), (1031, 1, 1), (37, 2, 3)] {
        let (host_x, host_y) = (random::<T>(len * x_step, 1), random::<T>(len * y_step, 2));
        let pairs = || widen(&host_x).into_iter().step_by(x_step).zip(widen(&host_y).into_iter().step_by(y_step));
        let (memory_x, mut memory_y) = (stream.upload(&host_x).unwrap(), stream.upload(&host_y).unwrap());
        let (x, y) = (Strided { memory: &memory_x, step: x_step }, Strided { memory: &memory_y, step: y_step });

        let mut sums = stream.upload(&random::<T>(2, 3)).unwrap();
        blas.dot(&stream, x, y, sums.slice_mut(..1).unwrap()).unwrap();
        blas.dotc(&stream, x, y, sums.slice_mut(1..).unwrap()).unwrap();
        let expected = [pairs().map(|(x, y)| x * y).sum(), pairs().map(|(x, y)| x.conj() * y).sum()];
        assert_close(&stream.download(&sums).unwrap(), &expected, ("dot", len));

        let mut norm = stream.upload(&random::<T::Real>(1, 4)).unwrap();
        blas.nrm2(&stream, x, &mut norm).unwrap();
        let expected = pairs().map(|(x, _)| x.norm_sqr()).sum::<f64>().sqrt();
        assert_close(&stream.download(&norm).unwrap(), &[expected.into()], ("nrm2", len));

        blas.axpy(&stream, alpha, x, Strided { memory: &mut memory_y, step: y_step }).unwrap();
        let mut expected = widen(&host_y);
        expected.iter_mut().step_by(y_step).zip(pairs()).for_each(|(sum, (x, _))| *sum += wide_alpha * x);
        let host_y = stream.download(&memory_y).unwrap();
        assert_close(&host_y, &expected, ("axpy", len));

        blas.scal(&stream, alpha, Strided { memory: &mut memory_y, step: y_step }).unwrap();
        let mut expected = widen(&host_y);
        expected.iter_mut().step_by(y_step).for_each(|y| *y *= wide_alpha);
        assert_close(&stream.download(&memory_y).unwrap(), &expected, ("scal", len));
    }
}

#[test]
#[ignore = "needs a GPU and its vendor's BLAS"]
fn axpy_scal_dot_and_nrm2_agree_with_the_host_on_gpu() {
    let (blas, gpu) = vendor();
    for check in [check::<f32>, check::<f64>, check::<f16>, check::<bf16>, check::<Complex32>, check::<Complex64>] {
        check(&blas, &gpu);
    }
}
