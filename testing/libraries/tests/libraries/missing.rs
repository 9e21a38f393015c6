//! Libraries that are absent, or have no code for the GPU.

use std::env;

use hip::{ErrorKind, Runtime};
use hip_blas::{Blas, Engine};

use crate::blas;
use crate::common::{assert_refused, simulated};

#[test]
fn the_simulator_refuses_each_library_by_name() {
    let gpu = simulated();
    assert_refused(hip_fft::Fft::<f32>::new(&gpu, &[8]), ErrorKind::Unsupported, "hipFFT");
    assert_refused(hip_rand::Generator::new(&gpu, 1), ErrorKind::Unsupported, "hipRAND");
    assert_refused(hip_rccl::Job::new(0, 1).unwrap().join(&gpu), ErrorKind::Unsupported, "RCCL");
}

/// `.ci/libraries` names the reason for each machine that it sets up.
#[test]
#[ignore = "needs a GPU for which the libraries are missing or were not built, and the reason in EXPECTED_REASON"]
fn blas_falls_back_and_the_others_say_why_they_cannot_on_gpu() {
    let gpu = Runtime::global().unwrap().devices().last().unwrap().clone();
    let reason = env::var("EXPECTED_REASON").expect("EXPECTED_REASON is not set");
    let blas = Blas::new(&gpu).unwrap();
    let Engine::Kernels(why) = blas.engine() else { panic!("{blas:?}") };
    assert!(why.to_string().contains(&reason), "{why}");
    blas::products::check_gemm::<f32, f32>(&blas, &gpu);
    blas::products::check_gemv::<f32>(&blas, &gpu);

    let stream = gpu.stream().unwrap();
    assert_refused(blas.scal(&stream, 2.0, &mut stream.zeros::<f32>(4).unwrap()), ErrorKind::Unsupported, &reason);
    assert_refused(hip_rand::Generator::new(&gpu, 1), why.kind(), &reason);
    assert_refused(hip_rccl::Job::new(0, 1).unwrap().join(&gpu), why.kind(), &reason);
}
