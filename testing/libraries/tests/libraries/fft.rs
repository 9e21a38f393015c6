use std::f64::consts::TAU;

use hip::ErrorKind::InvalidInput;
use hip_fft::{Complex, Complex32, Complex64, Fft, Real, RealFft};

use crate::common::{Sample, assert_close, assert_refused, gpu, random, simulated, widen};

/// Even and odd lengths, one with a large prime factor, and batches.
const CASES: [(&[usize], usize); 5] = [(&[16], 1), (&[15], 3), (&[67], 1), (&[4, 6], 2), (&[3, 4, 5], 1)];

/// The definition, along one dimension after another.
fn reference(mut data: Vec<Complex64>, shape: &[usize], sign: f64) -> Vec<Complex64> {
    let mut stride = 1;
    for &n in shape.iter().rev() {
        let transformed = |index: usize| {
            let k = index / stride % n;
            let turn = |j: usize| (sign * TAU * (j * k % n) as f64 / n as f64).sin_cos();
            (0..n).map(|j| data[index - k * stride + j * stride] * Complex64::new(turn(j).1, turn(j).0)).sum()
        };
        data = (0..data.len()).map(transformed).collect();
        stride *= n;
    }
    data
}

fn check_complex<T: Real>(cases: &[(&[usize], usize)])
where
    Complex<T>: Sample,
{
    let gpu = gpu();
    let stream = gpu.stream().unwrap();
    for &(shape, count) in cases {
        let fft = Fft::<T>::batched(&gpu, shape, count).unwrap();
        let host = random::<Complex<T>>(fft.signal_len(), 1);
        for sign in [-1.0, 1.0] {
            let (mut input, mut output) = (stream.upload(&host).unwrap(), stream.alloc(host.len()).unwrap());
            match sign < 0.0 {
                true => fft.forward(&stream, &input, &mut output).and(fft.forward_in_place(&stream, &mut input)),
                false => fft.inverse(&stream, &input, &mut output).and(fft.inverse_in_place(&stream, &mut input)),
            }
            .unwrap();
            for result in [output, input] {
                assert_close(&stream.download(&result).unwrap(), &reference(widen(&host), shape, sign), (shape, sign));
            }
        }
    }
}

fn check_real<T: Real + Sample>(cases: &[(&[usize], usize)])
where
    Complex<T>: Sample,
{
    let gpu = gpu();
    let stream = gpu.stream().unwrap();
    for &(shape, count) in cases {
        let fft = RealFft::<T>::batched(&gpu, shape, count).unwrap();
        let host = random::<T>(fft.signal_len(), 1);
        let (mut signal, mut spectrum) = (stream.upload(&host).unwrap(), stream.alloc(fft.spectrum_len()).unwrap());
        fft.forward(&stream, &signal, &mut spectrum).unwrap();
        let (whole, last) = (reference(widen(&host), shape, -1.0), shape[shape.len() - 1]);
        let half: Vec<_> = whole.chunks(last).flat_map(|row| row[..last / 2 + 1].to_vec()).collect();
        assert_close(&stream.download(&spectrum).unwrap(), &half, shape);
        assert_eq!(widen(&stream.download(&signal).unwrap()), widen(&host), "the input of {shape:?} was changed");

        fft.inverse(&stream, &mut spectrum, &mut signal).unwrap();
        let scaled: Vec<_> = host.iter().map(|x| x.widen() * (host.len() / count) as f64).collect();
        assert_close(&stream.download(&signal).unwrap(), &scaled, shape);
    }
}

#[test]
#[ignore = "needs a GPU and its vendor's FFT"]
fn transforms_of_every_shape_and_type_agree_with_the_definition_on_gpu() {
    for check in [check_complex::<f32>, check_complex::<f64>, check_real::<f32>, check_real::<f64>] {
        check(&CASES);
    }
}

/// rocFFT takes seconds to compile each plan, so CI runs this in place of the one above.
#[test]
#[ignore = "needs a GPU and its vendor's FFT"]
fn two_transforms_agree_with_the_definition_on_gpu() {
    check_complex::<f64>(&CASES[3..4]);
    check_real::<f32>(&CASES[1..2]);
}

#[test]
#[ignore = "needs a GPU and its vendor's FFT"]
fn a_graph_replays_a_transform_after_the_plan_is_dropped_on_gpu() {
    let gpu = gpu();
    let (stream, fft) = (gpu.stream().unwrap(), Fft::<f32>::new(&gpu, &[16]).unwrap());
    let mut data = stream.zeros::<Complex32>(16).unwrap();
    let graph = gpu.record(|queue| fft.forward_in_place(queue, &mut data)).unwrap();
    fft.forward_in_place(&stream, &mut data).unwrap();

    assert_refused(fft.forward_in_place(&stream, data.slice_mut(1..).unwrap()), InvalidInput, "has 15 elements");
    let mut reals = stream.zeros::<f32>(33).unwrap();
    let misaligned = reals.slice_mut(1..).unwrap().cast().unwrap();
    assert_refused(fft.forward_in_place(&stream, misaligned), InvalidInput, "aligned to 8 bytes");

    drop(fft);
    for seed in [1, 2] {
        let host = random(16, seed);
        stream.upload_into(&host, &mut data).unwrap();
        stream.replay(&graph).unwrap();
        assert_close(&stream.download(&data).unwrap(), &reference(widen(&host), &[16], -1.0), seed);
    }
}

#[test]
fn impossible_shapes_are_refused_before_the_library_is_asked() {
    let plan = |shape: &[usize], count| Fft::<f32>::batched(&simulated(), shape, count);
    assert_refused(plan(&[], 1), InvalidInput, "1 to 3 dimensions");
    assert_refused(plan(&[2; 4], 1), InvalidInput, "1 to 3 dimensions");
    assert_refused(plan(&[4, 0], 1), InvalidInput, "may be 0");
    assert_refused(plan(&[4], 0), InvalidInput, "may be 0");
    assert_refused(plan(&[1 << 40, 1 << 40], 1), InvalidInput, "more than memory can hold");
    assert_refused(plan(&[1 << 50], 1), hip::ErrorKind::OutOfMemory, "does not fit");
}
