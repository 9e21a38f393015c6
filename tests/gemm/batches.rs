use fastrand::Rng;
use hip_kernels::Matrix;

use crate::case::{Case, Placement, pick};
use crate::support::{Bench, Number, in_each_type};

in_each_type! {
    random_batches_with_broadcasting,
    products_that_share_b_are_right_when_stacked,
    an_empty_batch_does_nothing,
}

fn random_batches_with_broadcasting<T: Number<Sum: Number>>() {
    let (bench, mut random) = (Bench::<T>::new(), Rng::with_seed(4));
    for limits in [[3, 70, 150], [70, 3, 150], [70, 70, 40]] {
        for _ in 0..4 {
            let counts = pick(&mut random, [[3, 3, 3], [1, 2, 2], [2, 1, 2], [4, 2, 4], [2, 3, 6], [1, 1, 2]]);
            Case { counts, ..Case::random(&mut random, limits) }.assert_right(&bench);
        }
    }
}

/// Grouped heads, for one query and for several. Only the first two of these can be stacked.
fn products_that_share_b_are_right_when_stacked<T: Number<Sum: Number>>() {
    let bench = Bench::<T>::new();
    for (m, is_interleaved) in [(1, true), (5, false), (5, true)] {
        let placements = [Placement { is_interleaved, gap: 8, ..Placement::DENSE }; 3];
        for counts in [[6, 2, 6], [6, 1, 6]] {
            let case = Case { counts, placements, beta: 1.0, ..Case::new([m, 24, 16]) };
            case.in_each_layout().iter().for_each(|case| case.assert_right(&bench));
        }
    }
}

fn an_empty_batch_does_nothing<T: Number<Sum: Number>>() {
    let bench = Bench::<T>::new();
    for counts in [[0, 0, 0], [1, 0, 0], [2, 1, 0]] {
        Case { counts, ..Case::new([3, 4, 5]) }.assert_right(&bench);
    }
}

/// Each window of three against a filter: the matrices of an operand may overlap.
#[test]
fn an_operands_matrices_may_overlap() {
    let bench = Bench::<f32>::new();
    let (signal, filter) = (bench.upload(&[1.0, 2.0, 3.0, 4.0, 5.0]), bench.upload(&[1.0, 10.0, 100.0]));
    let mut c = bench.upload(&[0.0; 3]);
    let (a, b) = (Matrix::row_major(&signal, 1, 3).batched(3, 1), Matrix::row_major(&filter, 3, 1));
    bench.gemm.run(&bench.stream, 1.0, a, b, 0.0, Matrix::row_major(&mut c, 1, 1).batched(3, 1)).unwrap();
    assert_eq!(bench.download(&c), [321.0, 432.0, 543.0]);
}

/// A grid's y holds 32,768 of them.
#[test]
#[ignore = "needs a GPU"]
fn a_batch_of_many_thousands_on_gpu() {
    for bench in crate::on_gpu::benches::<f32>() {
        for shape in [[1, 3, 5], [9, 10, 4]] {
            Case { counts: [70_001; 3], ..Case::new(shape) }
                .assert_right_with(&bench, crate::case::one_for_each_kernel);
        }
    }
}
