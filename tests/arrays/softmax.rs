use hip::{bf16, f16};
use hip_kernels::{Logit, Softmax};

use crate::support::{Gpu, LENGTHS, Value, fractions};

/// Checks rows against the host, to a relative `tolerance`, and that working in place gives the same bits.
pub fn check<T: Logit + Value>(gpu: &Gpu, rows: usize, columns: usize, offset: usize, tolerance: f64) {
    let (softmax, input) = (gpu.load(Softmax::<T>::new), fractions::<T>(rows * columns, 12.0));
    let output = gpu.apply(&input, input.len(), offset, |x, y| softmax.run(gpu, x, columns, y));
    for (input, output) in input.chunks(columns).zip(output.chunks(columns)) {
        let sum: f64 = input.iter().map(|x| x.get().exp()).sum();
        for (x, y) in input.iter().zip(output) {
            // The second term covers f16's subnormal numbers.
            let (exact, error) = (x.get().exp() / sum, y.get() - x.get().exp() / sum);
            assert!(error.abs() <= tolerance * (exact + 6.2e-5), "{rows} x {columns}: {y:?} for {exact}");
        }
    }
    let mut data = gpu.upload(&input).unwrap();
    softmax.run_in_place(gpu, &mut data, columns).unwrap();
    assert!(gpu.download(&data).unwrap() == output, "{rows} x {columns} in place");
}

#[test]
fn rows_of_each_length_match_the_host() {
    let gpu = Gpu::new();
    let _loaded_once = gpu.load(Softmax::<f32>::new);
    for columns in LENGTHS {
        check::<f32>(&gpu, 2 + 600 / columns, columns, columns % 3, 2e-6);
    }
}

#[test]
fn narrow_floats_are_rounded_once() {
    let gpu = Gpu::new();
    for (rows, columns) in [(5, 37), (2, 8200)] {
        check::<f16>(&gpu, rows, columns, 0, 4.92e-4);
        check::<bf16>(&gpu, rows, columns, 0, 3.91e-3);
    }
}

#[test]
fn masks_and_extreme_values_behave_as_in_pytorch() {
    let gpu = Gpu::new();
    let (softmax, inf) = (gpu.load(Softmax::<f32>::new), f32::INFINITY);
    for columns in [3, 17_000] {
        let last_two = |rest: f32, end: [f32; 2]| {
            let input = [vec![rest; columns - 2], end.into()].concat();
            let output = gpu.apply(&input, columns, 0, |x, y| softmax.run(&gpu, x, columns, y));
            [output[0], output[columns - 2], output[columns - 1]]
        };
        assert_eq!(last_two(-inf, [-1e30, -1e30]), [0.0, 0.5, 0.5]);
        assert_eq!(last_two(-inf, [-inf, f32::MIN]), [0.0, 0.0, 1.0]);
        assert_eq!(last_two(f32::MIN, [f32::MAX, 0.0]), [0.0, 1.0, 0.0]);
        for (rest, end) in [(-inf, [-inf; 2]), (0.0, [f32::NAN, 1.0]), (0.0, [inf, 1.0])] {
            assert!(last_two(rest, end).iter().all(|x| x.is_nan()), "{rest} {end:?}");
        }
    }
}

#[test]
fn an_empty_array_is_no_work_and_a_wrong_shape_is_refused() {
    let gpu = Gpu::new();
    let (softmax, six) = (gpu.load(Softmax::<f32>::new), gpu.zeros(6).unwrap());
    for columns in [0, 4] {
        assert!(gpu.apply(&[], 0, 0, |x, y| softmax.run(&gpu, x, columns, y)).is_empty());
        let message = format!("softmax: 6 elements are not a whole number of rows of {columns}");
        gpu.refuses(6, &message, |y| softmax.run(&gpu, &six, columns, y));
        gpu.refuses(6, &message, |y| softmax.run_in_place(&gpu, y, columns));
    }
    gpu.refuses(3, "softmax: the input has 6 elements and the output has 3", |y| softmax.run(&gpu, &six, 3, y));
}

#[test]
fn long_rows_can_be_recorded() -> hip::Result<()> {
    let gpu = Gpu::new();
    let (softmax, mut data) = (gpu.load(Softmax::<f32>::new), gpu.zeros(16_384)?);
    let graph = gpu.device().record(|queue| softmax.run_in_place(queue, &mut data, 16_384))?;
    gpu.fill(&mut data, 3.0)?;
    gpu.replay(&graph)?;
    assert!(gpu.download(&data)?.iter().all(|&x| x == 1.0 / 16_384.0));
    Ok(())
}
