use hip_kernels::Reduce;

use crate::support::{Gpu, LENGTHS, Value, fractions, in_each_type, integers};

/// Checks each operation on rows against the host.
pub fn check<T: Value<Total: Value>>(gpu: &Gpu, rows: usize, columns: usize, offset: usize) {
    let (reduce, input) = (gpu.load(Reduce::<T>::new), integers::<T>(rows * columns));
    let case = format!("{rows} x {columns} of {} at {offset}", std::any::type_name::<T>());
    let first_best = |is_better: fn(&T, &T) -> bool| -> (Vec<T>, Vec<u64>) {
        let best = |row: &[T]| (0..columns).fold(0, |best, at| if is_better(&row[at], &row[best]) { at } else { best });
        input.chunks(columns).map(|row| (row[best(row)], best(row) as u64)).unzip()
    };
    let sums = Vec::from_iter(input.chunks(columns).map(|row| T::Total::of(row.iter().map(|x| x.get()).sum())));
    let ((least, least_at), (greatest, greatest_at)) = (first_best(T::lt), first_best(T::gt));

    assert_eq!(gpu.apply(&input, rows, offset, |x, y| reduce.sum_rows(gpu, x, columns, y)), sums, "{case}");
    assert_eq!(gpu.apply(&input, rows, offset, |x, y| reduce.min_rows(gpu, x, columns, y)), least, "{case}");
    assert_eq!(gpu.apply(&input, rows, offset, |x, y| reduce.max_rows(gpu, x, columns, y)), greatest, "{case}");
    assert_eq!(gpu.apply(&input, rows, offset, |x, y| reduce.argmin_rows(gpu, x, columns, y)), least_at, "{case}");
    assert_eq!(gpu.apply(&input, rows, offset, |x, y| reduce.argmax_rows(gpu, x, columns, y)), greatest_at, "{case}");
}

#[test]
fn rows_of_each_length_match_the_host() {
    let gpu = Gpu::new();
    let _loaded_once = gpu.load(Reduce::<f32>::new);
    for columns in LENGTHS {
        check::<f32>(&gpu, 3 + 600 / columns, columns, 0);
        check::<f32>(&gpu, 1, columns, 1);
    }
}

#[test]
fn each_type_matches_the_host() {
    let gpu = Gpu::new();
    let _loaded_once = gpu.load(Reduce::<f32>::new);
    in_each_type!(check(&gpu, 2, 8200, 0));
    in_each_type!(check(&gpu, 9, 37, 3));
}

#[test]
fn the_extreme_is_found_wherever_it_lies() {
    let gpu = Gpu::new();
    let reduce = gpu.load(Reduce::<i64>::new);
    for at in [0, 1, 4095, 4096, 8191, 8192, 16_384, 16_390] {
        let mut input = vec![i64::MIN; 16_391];
        input[at] += 1;
        assert_eq!(gpu.apply(&input, 1, 0, |x, y| reduce.argmax(&gpu, x, y)), [at as u64]);
        assert_eq!(gpu.apply(&input, 1, 0, |x, y| reduce.max(&gpu, x, y)), [i64::MIN + 1]);
        assert_eq!(gpu.apply(&input, 1, 0, |x, y| reduce.argmin(&gpu, x, y)), [u64::from(at == 0)]);
    }
}

#[test]
fn nan_wins_and_zeros_tie() {
    fn check<T: Value>(gpu: &Gpu) {
        let (reduce, inf, nan) = (gpu.load(Reduce::<T>::new), f64::INFINITY, f64::NAN);
        let rows =
            [[inf, -nan, nan], [-inf, 1.0, nan], [-0.0, 0.0, -0.0], [0.0, -0.0, 0.0], [-inf; 3], [1.0, inf, -inf]];
        let input = Vec::from_iter(rows.concat().into_iter().map(T::of));
        assert_eq!(gpu.apply(&input, 6, 0, |x, y| reduce.argmax_rows(gpu, x, 3, y)), [1, 2, 0, 0, 0, 1]);
        assert_eq!(gpu.apply(&input, 6, 0, |x, y| reduce.argmin_rows(gpu, x, 3, y)), [1, 2, 0, 0, 0, 2]);
        assert!(gpu.apply(&input, 1, 0, |x, y| reduce.min(gpu, x, y))[0].get().is_nan());
    }
    let gpu = Gpu::new();
    in_each_type!(check(&gpu): f32, f64, hip::f16, hip::bf16);
}

#[test]
fn integers_wrap_around_and_keep_their_whole_range() {
    let gpu = Gpu::new();
    let (signed, unsigned) = (gpu.load(Reduce::<i32>::new), gpu.load(Reduce::<u64>::new));
    assert_eq!(gpu.apply(&[i32::MAX, 2], 1, 0, |x, y| signed.sum(&gpu, x, y)), [i32::MIN + 1]);
    assert_eq!(gpu.apply(&[u64::MAX - 1, u64::MAX, 1], 1, 0, |x, y| unsigned.argmax(&gpu, x, y)), [1]);
}

#[test]
fn a_sum_has_the_same_bits_at_any_address_and_among_other_rows() {
    let gpu = Gpu::new();
    let (reduce, row) = (gpu.load(Reduce::<f32>::new), fractions::<f32>(30_001, 1.0));
    let alone = gpu.apply(&row, 1, 0, |x, y| reduce.sum(&gpu, x, y))[0];
    assert!((alone.get() / row.iter().map(|x| x.get()).sum::<f64>() - 1.0).abs() < 3e-7);
    assert_eq!(gpu.apply(&row.repeat(4), 4, 0, |x, y| reduce.sum_rows(&gpu, x, row.len(), y)), [alone; 4]);
}

#[test]
fn empty_rows_sum_to_zero_and_no_rows_are_no_work() {
    let gpu = Gpu::new();
    let reduce = gpu.load(Reduce::<f32>::new);
    assert_eq!(gpu.apply(&[], 1, 0, |x, y| reduce.sum(&gpu, x, y)), [0.0]);
    assert_eq!(gpu.apply(&[], 3, 0, |x, y| reduce.sum_rows(&gpu, x, 0, y)), [0.0; 3]);
    for columns in [0, 5, usize::MAX] {
        assert!(gpu.apply(&[], 0, 0, |x, y| reduce.sum_rows(&gpu, x, columns, y)).is_empty());
        assert!(gpu.apply(&[], 0, 0, |x, y| reduce.max_rows(&gpu, x, columns, y)).is_empty());
    }
}

#[test]
fn a_wrong_shape_is_refused() {
    let gpu = Gpu::new();
    let (reduce, six) = (gpu.load(Reduce::<f32>::new), gpu.zeros(6).unwrap());
    gpu.refuses(2, "sum: the output must have 1 element, not 2", |y| reduce.sum(&gpu, &six, y));
    gpu.refuses(0, "argmax: the output must have 1 element, not 0", |y| reduce.argmax(&gpu, &six, y));
    gpu.refuses(1, "min: there are no elements to choose from", |y| reduce.min(&gpu, six.slice(..0)?, y));
    for columns in [2, 4, (1 << 63) + 3] {
        let message = format!("max: the output asks for 2 rows of {columns} elements, and the input has 6 elements");
        gpu.refuses(2, &message, |y| reduce.max_rows(&gpu, &six, columns, y));
    }
}

#[test]
fn a_recording_reduces_the_contents_at_each_replay() -> hip::Result<()> {
    let gpu = Gpu::new();
    let reduce = gpu.load(Reduce::<u32>::new);
    let (mut input, mut sum, mut index) = (gpu.zeros(10_000)?, gpu.alloc(1)?, gpu.alloc(1)?);
    let graph = gpu.device().record(|queue| {
        reduce.sum(queue, &input, &mut sum)?;
        reduce.argmax(queue, &input, &mut index)
    })?;
    for (at, value, total) in [(9000, 5, 5), (70, 8, 13)] {
        gpu.fill(input.slice_mut(at..=at)?, value)?;
        gpu.replay(&graph)?;
        assert_eq!((gpu.download(&sum)?[0], gpu.download(&index)?[0]), (total, at as u64));
    }
    Ok(())
}
