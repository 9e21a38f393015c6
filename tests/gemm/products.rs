use std::thread;

use fastrand::Rng;
use hip::{Platform, Runtime, View, ViewMut};
use hip_kernels::{Gemm, Matrix};

use crate::case::{Case, Placement};
use crate::support::check::{Operand, check};
use crate::support::{Bench, Number, in_each_type};

in_each_type! {
    ragged_tiles_in_each_layout,
    random_shapes_strides_and_offsets,
    shapes_smaller_than_one_load,
    any_dimension_may_be_zero,
    a_zero_factor_hides_nan,
    nan_and_infinity_reach_only_their_own_sums,
    sums_are_kept_in_f32,
    fractions_are_within_tolerance_and_repeat_to_the_bit,
    a_graph_replays_with_new_operands,
    #[ignore = "needs a GPU"]
    large_products_with_each_suitable_object_on_gpu,
}

fn ragged_tiles_in_each_layout<T: Number>() {
    let bench = Bench::<T>::new();
    Case::new([131, 133, 70]).in_each_layout().iter().for_each(|case| case.assert_right(&bench));
}

fn random_shapes_strides_and_offsets<T: Number>() {
    let (bench, mut random) = (Bench::<T>::new(), Rng::with_seed(T::NAME.len() as u64));
    (0..24).for_each(|_| Case::random(&mut random, [160, 160, 100]).assert_right(&bench));
}

fn shapes_smaller_than_one_load<T: Number>() {
    let bench = Bench::<T>::new();
    for shape in [[1, 1, 1], [1, 1, 64], [3, 2, 33]] {
        Case::new(shape).in_each_layout().iter().for_each(|case| case.assert_right(&bench));
    }
}

fn any_dimension_may_be_zero<T: Number>() {
    let bench = Bench::<T>::new();
    for shape in [[0, 5, 7], [5, 0, 7], [5, 7, 0], [0, 0, 0]] {
        [0.0, 1.0, -2.0].into_iter().for_each(|beta| Case { beta, ..Case::new(shape) }.assert_right(&bench));
    }
    let none = Matrix::row_major(View::<T>::default(), 0, 0);
    bench.gemm.run(&bench.stream, 1.0, none, none, 0.0, Matrix::row_major(ViewMut::default(), 0, 0)).unwrap();
}

fn a_zero_factor_hides_nan<T: Number>() {
    let bench = Bench::<T>::new();
    for (alpha, beta) in [(2.0, 0.0), (2.0, -0.0), (0.0, 3.0), (0.0, 1.0), (0.0, 0.0)] {
        Case { alpha, beta, ..Case::new([20, 24, 40]) }.assert_right(&bench);
    }
}

fn nan_and_infinity_reach_only_their_own_sums<T: Number>() {
    const K: usize = 37;
    let bench = Bench::<T>::new();
    let mut a = [1.0; 3 * K];
    (a[K - 1], a[2 * K]) = (f32::INFINITY, f32::NAN);
    let (a, b, mut c) = (bench.upload(&a), bench.upload(&[2.0; K]), bench.upload(&[0.0; 3]));
    let (a, b) = (Matrix::row_major(&a, 3, K), Matrix::row_major(&b, K, 1));
    bench.gemm.run(&bench.stream, 1.0, a, b, 0.0, Matrix::row_major(&mut c, 3, 1)).unwrap();
    assert_eq!(format!("{:?}", bench.download(&c)), "[inf, 74.0, NaN]");
}

/// Beside 8192, neither narrow type has room for a 1.
fn sums_are_kept_in_f32<T: Number>() {
    let bench = Bench::<T>::new();
    let mut a = [1.0; 71];
    (a[0], a[70]) = (8192.0, -8192.0);
    let (a, b, mut c) = (bench.upload(&a), bench.upload(&[1.0; 71]), bench.upload(&[0.0]));
    let (a, b) = (Matrix::row_major(&a, 1, 71), Matrix::row_major(&b, 71, 1));
    bench.gemm.run(&bench.stream, 1.0, a, b, 0.0, Matrix::row_major(&mut c, 1, 1)).unwrap();
    assert_eq!(bench.download(&c), [69.0]);
}

fn fractions_are_within_tolerance_and_repeat_to_the_bit<T: Number>() {
    let Bench { gemm, stream, gpu } = &Bench::<T>::new();
    let (host_a, host_b) = (Operand::<T>::random(30, 300, true, 1), Operand::random(300, 20, false, 2));
    let (a, b) = (stream.upload(&host_a.elements).unwrap(), stream.upload(&host_b.elements).unwrap());
    let multiply = || {
        let stream = gpu.stream().unwrap();
        let mut c = stream.zeros(30 * 20).unwrap();
        gemm.run(&stream, 1.0, host_a.over(&a), host_b.over(&b), 0.0, Matrix::row_major(&mut c, 30, 20)).unwrap();
        stream.download(&c).unwrap()
    };
    let [first, second] = thread::scope(|scope| [(); 2].map(|()| scope.spawn(multiply)).map(|one| one.join().unwrap()));
    let verdict = check(&host_a, &host_b, &first);
    assert!(verdict.is_ok, "{verdict}");
    assert!(first.into_iter().map(T::widen).eq(second.into_iter().map(T::widen)));
}

/// On Hopper, this shape needs scratch memory both to align its operands and to split k.
fn a_graph_replays_with_new_operands<T: Number>() {
    const K: usize = 1027;
    let bench = Bench::<T>::new();
    let (mut a, b, mut c) = (bench.upload(&[0.0; 2 * K]), bench.upload(&[1.0; K * 3]), bench.upload(&[1.0; 6]));
    let graph = bench.gpu.record(|queue| {
        let (a, b) = (Matrix::row_major(&a, 2, K), Matrix::row_major(&b, K, 3));
        bench.gemm.run(queue, 1.0, a, b, 2.0, Matrix::row_major(&mut c, 2, 3))
    });
    let graph = graph.unwrap();
    assert_eq!(bench.download(&c), [1.0; 6]);
    bench.stream.replay(&graph).unwrap();
    bench.stream.fill(a.slice_mut(K - 10..K + 20).unwrap(), T::narrow(1.0)).unwrap();
    bench.stream.replay(&graph).unwrap();
    assert_eq!(bench.download(&c), [14.0, 14.0, 14.0, 24.0, 24.0, 24.0]);
}

/// The real GPU, once for each object that runs on it: on Hopper, that includes the PTX for older cards.
fn benches_on_gpu<T: Number>() -> impl Iterator<Item = Bench<T>> {
    let runtime = Runtime::global().unwrap();
    assert_ne!(runtime.platform(), Platform::Sim);
    let choices = runtime.best_for(hip_kernels::code()).unwrap().choose(hip_kernels::code()).unwrap();
    choices.into_iter().map(|choice| {
        let mut bench = Bench::on(runtime);
        bench.gemm = Gemm::for_target(&bench.gpu, choice.target()).unwrap();
        bench
    })
}

/// The shapes reach each of Hopper's tiles, with k whole and split, and with several tiles for each block.
fn large_products_with_each_suitable_object_on_gpu<T: Number>() {
    let shapes = [
        [4096, 2048, 512],
        [3900, 1990, 1000],
        [2049, 4100, 130],
        [1536, 1408, 256],
        [1408, 2304, 520],
        [64, 4096, 4096],
        [4096, 64, 4096],
    ];
    for bench in benches_on_gpu::<T>() {
        shapes.iter().flat_map(|&shape| Case::new(shape).in_each_layout()).for_each(|case| case.assert_right(&bench));
        let mut random = Rng::with_seed(2);
        for limits in [[3000, 3000, 500], [300, 300, 9000], [40, 5000, 2000], [140, 140, 140]] {
            (0..15).for_each(|_| Case::random(&mut random, limits).assert_right(&bench));
        }
        let strided = [Placement { is_row_major: true, offset: 64, gap: 8 }; 3];
        Case { placements: strided, beta: -2.0, ..Case::new(shapes[0]) }.assert_right(&bench);
    }
}

/// A's second row starts beyond element 2³², and then so does C's.
#[test]
#[ignore = "needs a GPU with 9 GB of memory"]
fn strides_beyond_32_bits_on_gpu() {
    const STRIDE: usize = (1 << 32) + 64;
    for bench in benches_on_gpu::<hip::f16>() {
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
