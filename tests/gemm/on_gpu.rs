//! What is too large for the simulator, and NVIDIA's kernels, which it cannot run.

use std::sync::Mutex;
use std::thread;

use fastrand::Rng;
use hip::{Platform, Runtime};
use hip_kernels::{Gemm, Matrix};

use crate::case::{Case, Placement, one_for_each_kernel};
use crate::support::{Bench, Number, in_each_type};

in_each_type! {
    #[ignore = "needs a GPU"]
    every_kernel_and_many_plans_on_gpu,
    #[ignore = "needs a GPU"]
    blocks_with_several_tiles_write_them_all_on_gpu,
    #[ignore = "needs a GPU"]
    a_chain_of_products_on_gpu,
    #[ignore = "needs a GPU"]
    large_products_with_each_suitable_object_on_gpu,
}

/// The real GPU, once for each object that runs on it: on Hopper, that includes the PTX for older cards.
pub fn benches<T: Number<Sum: Number>>() -> impl Iterator<Item = Bench<T>> {
    let runtime = Runtime::global().unwrap();
    assert_ne!(runtime.platform(), Platform::Sim);
    let choices = runtime.best_for(hip_kernels::code()).unwrap().choose(hip_kernels::code()).unwrap();
    choices.into_iter().map(|choice| {
        // The driver is slow to compile PTX. Tests that wait their turn find the result in its cache.
        static LOADING: Mutex<()> = Mutex::new(());
        let _turn = LOADING.lock();
        let mut bench = Bench::on(runtime);
        bench.gemm = Gemm::for_target(&bench.gpu, choice.target()).unwrap();
        bench
    })
}

/// Each kernel, and a sample of the clusters and splits, on shapes that are ragged and on some that are not.
fn every_kernel_and_many_plans_on_gpu<T: Number<Sum: Number>>() {
    let mut random = Rng::with_seed(6);
    let batch = Case { counts: [4, 2, 4], is_wide: true, beta: 1.0, ..Case::new([72, 136, 520]) };
    let cases = [Case::new([392, 536, 1040]), Case::new([8, 1000, 2056]), Case::awkward([201, 299, 601]), batch];
    for bench in benches::<T>() {
        for case in cases.into_iter().flat_map(Case::in_each_layout) {
            case.assert_right_with(&bench, |plans| {
                [random.choose_multiple(plans.clone(), 60), one_for_each_kernel(plans)].concat()
            });
        }
    }
}

/// A tile may still be on its way out while the next is multiplied. With a ragged edge, tiles leave in different ways.
fn blocks_with_several_tiles_write_them_all_on_gpu<T: Number<Sum: Number>>() {
    let (mut random, bench) = (Rng::with_seed(7), Bench::<T>::on(Runtime::global().unwrap()));
    let padded = [Placement::DENSE, Placement::DENSE, Placement { gap: 5, ..Placement::DENSE }];
    let ragged = Case { placements: padded, alpha: -0.5, ..Case::new([1900, 2803, 72]) };
    for case in [Case::new([2216, 2920, 136]), ragged].into_iter().flat_map(Case::in_each_layout) {
        case.assert_right_with(&bench, |plans| random.choose_multiple(plans, 60));
    }
}

/// Each product reads the last one's result, and may start before that has ended.
fn a_chain_of_products_on_gpu<T: Number<Sum: Number>>() {
    const N: usize = 1024;
    let bench = Bench::<T>::on(Runtime::global().unwrap());
    let shift = bench.upload(&Vec::from_iter((0..N * N).map(|at| f64::from(at % N == (at / N + 1) % N))));
    for m in [1, 8, 40, 300] {
        let value = |i, j| ((i * 3 + j) % 101) as f64;
        let mut x = bench.upload(&Vec::from_iter((0..m * N).map(|at| value(at / N, at % N))));
        let mut y = bench.stream.zeros(m * N).unwrap();
        let graph = bench.gpu.record(|queue| {
            for _ in 0..50 {
                let (a, b) = (Matrix::row_major(&x, m, N), Matrix::row_major(&shift, N, N).transposed());
                bench.gemm.run(queue, 1.0, a, b, 0.0, Matrix::row_major(&mut y, m, N))?;
                std::mem::swap(&mut x, &mut y);
            }
            Ok(())
        });
        bench.stream.replay(&graph.unwrap()).unwrap();
        assert!(bench.download(&x).into_iter().eq((0..m * N).map(|at| value(at / N, (at + 50) % N))), "{m} rows");
    }
}

/// Shapes at which each block has several tiles.
fn large_products_with_each_suitable_object_on_gpu<T: Number<Sum: Number>>() {
    let shapes = [
        [4096, 2048, 512],
        [3900, 1990, 1000],
        [2049, 4100, 130],
        [1536, 1408, 256],
        [1408, 2304, 520],
        [64, 4096, 4096],
        [4096, 64, 4096],
        // Hopper cuts this one in two, in f32 and f64.
        [1280, 3450, 2000],
    ];
    let check = |bench: Bench<T>| {
        shapes.iter().flat_map(|&shape| Case::new(shape).in_each_layout()).for_each(|case| case.assert_right(&bench));
        let mut random = Rng::with_seed(2);
        for limits in [[3000, 3000, 500], [300, 300, 9000], [40, 5000, 2000], [140, 140, 140]] {
            (0..15).for_each(|_| Case::random(&mut random, limits).assert_right(&bench));
        }
        let strided = [Placement { offset: 64, gap: 8, ..Placement::DENSE }; 3];
        for shape in [shapes[0], shapes[7]] {
            Case { placements: strided, beta: -2.0, ..Case::new(shape) }.assert_right(&bench);
        }
    };
    // Most of the time goes on the host's side of each case.
    thread::scope(|scope| benches().for_each(|bench| _ = scope.spawn(move || check(bench))));
}

/// A's second row starts beyond element 2³², and then so does C's.
#[test]
#[ignore = "needs a GPU with 9 GB of memory"]
fn strides_beyond_32_bits_on_gpu() {
    const STRIDE: usize = (1 << 32) + 64;
    for bench in benches::<hip::f16>() {
        let Bench { gemm, stream, .. } = &bench;
        let mut huge = stream.alloc(STRIDE + 64).unwrap();
        stream.copy(&bench.upload(&[1.0; 64]), huge.slice_mut(..64).unwrap()).unwrap();
        stream.copy(&bench.upload(&[2.0; 64]), huge.slice_mut(STRIDE..).unwrap()).unwrap();

        let mut small = bench.upload(&[0.0; 4]);
        let a = Matrix::row_major(&huge, 2, 64).with_stride(STRIDE);
        gemm.run(stream, 1.0, a, a.transposed(), 0.0, Matrix::row_major(&mut small, 2, 2)).unwrap();
        assert_eq!(bench.download(&small), [64.0, 128.0, 128.0, 256.0]);

        let (a, c) = (Matrix::row_major(&small, 2, 2), Matrix::row_major(&mut huge, 2, 2).with_stride(STRIDE));
        gemm.run(stream, 1.0 / 4096.0, a, a, 1.0, c).unwrap();
        let second_row = stream.download(huge.slice(STRIDE..STRIDE + 3).unwrap()).unwrap();
        assert_eq!(second_row, [12.0, 22.0, 2.0].map(hip::f16::from_f32));
    }
}
