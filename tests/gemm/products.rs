use std::thread;

use fastrand::Rng;
use hip::{View, ViewMut};
use hip_kernels::{Matrix, Plan};

use crate::case::Case;
use crate::support::check::{Operand, check};
use crate::support::{Bench, Number, in_each_type};

in_each_type! {
    ragged_tiles_in_each_layout,
    random_shapes_strides_and_offsets,
    shapes_smaller_than_one_load,
    few_rows_or_columns_by_each_plan,
    every_split_of_k,
    any_dimension_may_be_zero,
    a_zero_factor_hides_nan,
    nan_and_infinity_reach_only_their_own_sums,
    sums_are_kept_in_f32,
    fractions_are_within_tolerance_and_repeat_to_the_bit,
    a_graph_replays_with_new_operands,
}

fn ragged_tiles_in_each_layout<T: Number<Sum: Number>>() {
    let bench = Bench::<T>::new();
    Case::new([131, 133, 70]).in_each_layout().iter().for_each(|case| case.assert_right(&bench));
}

fn random_shapes_strides_and_offsets<T: Number<Sum: Number>>() {
    let (bench, mut random) = (Bench::<T>::new(), Rng::with_seed(T::NAME.len() as u64));
    (0..24).for_each(|_| Case::random(&mut random, [160, 160, 100]).assert_right(&bench));
}

fn shapes_smaller_than_one_load<T: Number<Sum: Number>>() {
    let bench = Bench::<T>::new();
    for shape in [[1, 1, 1], [1, 1, 64], [3, 2, 33]] {
        Case::new(shape).in_each_layout().iter().for_each(|case| case.assert_right(&bench));
    }
}

fn few_rows_or_columns_by_each_plan<T: Number<Sum: Number>>() {
    let (bench, mut random) = (Bench::<T>::new(), Rng::with_seed(5));
    let some =
        |random: &mut Rng, plans: Vec<Plan>| random.choose_multiple(plans.into_iter().filter(Plan::is_for_few_rows), 4);
    for shape in [[1, 40, 600], [3, 72, 200], [8, 33, 130], [11, 16, 72], [50, 1, 264], [21, 7, 65]] {
        for case in [Case::new(shape), Case::awkward(shape)].into_iter().flat_map(Case::in_each_layout) {
            Case { is_wide: random.bool(), ..case }.assert_right_with(&bench, |plans| some(&mut random, plans));
        }
    }
}

fn every_split_of_k<T: Number<Sum: Number>>() {
    let bench = Bench::<T>::new();
    let with_the_smallest_tile = |plans: Vec<Plan>| plans.into_iter().filter(|plan| plan.tile() == [64, 64]).collect();
    for case in Case::awkward([65, 66, 165]).in_each_layout() {
        Case { counts: [2, 1, 2], ..case }.assert_right_with(&bench, with_the_smallest_tile);
    }
}

fn any_dimension_may_be_zero<T: Number<Sum: Number>>() {
    let bench = Bench::<T>::new();
    for shape in [[0, 5, 7], [5, 0, 7], [5, 7, 0], [0, 0, 0]] {
        [0.0, 1.0, -2.0].into_iter().for_each(|beta| Case { beta, ..Case::new(shape) }.assert_right(&bench));
    }
    let none = Matrix::row_major(View::<T>::default(), 0, 0);
    bench.gemm.run(&bench.stream, 1.0, none, none, 0.0, Matrix::row_major(ViewMut::default(), 0, 0)).unwrap();
}

fn a_zero_factor_hides_nan<T: Number<Sum: Number>>() {
    let bench = Bench::<T>::new();
    for (alpha, beta) in [(2.0, 0.0), (2.0, -0.0), (0.0, 3.0), (0.0, 1.0), (0.0, 0.0)] {
        Case { alpha, beta, ..Case::new([20, 24, 40]) }.assert_right(&bench);
    }
}

fn nan_and_infinity_reach_only_their_own_sums<T: Number<Sum: Number>>() {
    const K: usize = 37;
    let bench = Bench::<T>::new();
    let mut a = [1.0; 3 * K];
    (a[K - 1], a[2 * K]) = (f64::INFINITY, f64::NAN);
    let (a, b, mut c) = (bench.upload(&a), bench.upload(&[2.0; K]), bench.upload(&[0.0; 3]));
    let (a, b) = (Matrix::row_major(&a, 3, K), Matrix::row_major(&b, K, 1));
    bench.gemm.run(&bench.stream, 1.0, a, b, 0.0, Matrix::row_major(&mut c, 3, 1)).unwrap();
    assert_eq!(format!("{:?}", bench.download(&c)), "[inf, 74.0, NaN]");
}

/// Beside 8192, neither narrow type has room for a 1.
fn sums_are_kept_in_f32<T: Number<Sum: Number>>() {
    let bench = Bench::<T>::new();
    let mut a = [1.0; 71];
    (a[0], a[70]) = (8192.0, -8192.0);
    let (a, b, mut c) = (bench.upload(&a), bench.upload(&[1.0; 71]), bench.upload(&[0.0]));
    let (a, b) = (Matrix::row_major(&a, 1, 71), Matrix::row_major(&b, 71, 1));
    bench.gemm.run(&bench.stream, 1.0, a, b, 0.0, Matrix::row_major(&mut c, 1, 1)).unwrap();
    assert_eq!(bench.download(&c), [69.0]);
}

fn fractions_are_within_tolerance_and_repeat_to_the_bit<T: Number<Sum: Number>>() {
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
fn a_graph_replays_with_new_operands<T: Number<Sum: Number>>() {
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

#[test]
fn what_was_never_written_of_c_is_zero() {
    let bench = Bench::<f32>::new();
    let a = bench.upload(&[1.0, 2.0]);
    let a = Matrix::row_major(&a, 2, 1);
    for beta in [0.0, 1.0] {
        let mut c = bench.stream.alloc(5).unwrap();
        let result = Matrix::row_major(&mut c, 2, 2).with_stride(3);
        bench.gemm.run(&bench.stream, 1.0, a, a.transposed(), beta, result).unwrap();
        assert_eq!(bench.download(&c), [1.0, 2.0, 0.0, 2.0, 4.0]);
    }
}
