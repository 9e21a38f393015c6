use hip::{ErrorKind, Pod, Stream, ViewMut};
use hip_rand::{Float, Generator, Integer};

use crate::common::{assert_refused, gpu};

const MANY: usize = 4001;

/// Fills views of odd and even lengths at several offsets, and gives the longest one's numbers. Each fill must change
/// every element of its view and no other, and give the same numbers at any offset.
fn fill_everywhere<T: Pod + PartialEq + std::fmt::Debug>(
    fill: impl Fn(&mut Generator, &Stream, ViewMut<'_, T>) -> hip::Result<()>,
) -> Vec<T> {
    let gpu = gpu();
    let stream = gpu.stream().unwrap();
    let sample = |seed, offset: usize, len: usize, background: u8| {
        let background: T = hip::bytemuck::pod_read_unaligned(&[background; 8][..size_of::<T>()]);
        let mut buffer = stream.upload(&vec![background; offset + len + 5]).unwrap();
        fill(&mut Generator::new(&gpu, seed).unwrap(), &stream, buffer.slice_mut(offset..offset + len).unwrap())
            .unwrap();
        let mut all = stream.download(&buffer).unwrap();
        let numbers: Vec<_> = all.drain(offset..offset + len).collect();
        assert!(all.iter().all(|outside| *outside == background), "{len} at {offset}");
        numbers
    };
    for len in [0, 1, 6, 7] {
        assert_eq!(sample(1, 0, len, 0x11), sample(1, 1, len, 0x22), "{len}");
    }
    let numbers = sample(1, 0, MANY, 0x11);
    assert!(numbers != sample(2, 0, MANY, 0x11));
    numbers
}

/// Each limit is over five standard errors.
#[track_caller]
fn assert_moments(numbers: impl Iterator<Item = f64> + Clone, mean: f64, deviation: f64) {
    let average = numbers.clone().sum::<f64>() / MANY as f64;
    let spread = (numbers.map(|x| (x - average).powi(2)).sum::<f64>() / MANY as f64).sqrt();
    assert!((average - mean).abs() < 0.09 * deviation && (spread / deviation - 1.0).abs() < 0.06, "{average} {spread}");
}

fn check_floats<T: Float + PartialEq + std::fmt::Debug + From<f32>>() {
    let uniform = fill_everywhere::<T>(|generator, stream, view| generator.uniform(stream, view));
    assert!(uniform.iter().all(|&x| x.into() > 0.0 && x.into() <= 1.0));
    assert_moments(uniform.iter().map(|&x| x.into()), 0.5, 12f64.sqrt().recip());

    let normal = fill_everywhere::<T>(|generator, stream, view| generator.normal(stream, view, 5.0.into(), 2.0.into()));
    assert_moments(normal.iter().map(|&x| x.into()), 5.0, 2.0);
    let within_one_deviation = normal.iter().filter(|&&x| (3.0..7.0).contains(&x.into())).count();
    assert!((within_one_deviation as f64 / MANY as f64 - 0.683).abs() < 0.04);
}

fn check_integers<T: Integer + PartialEq + std::fmt::Debug + Into<u64>>() {
    let numbers = fill_everywhere::<T>(|generator, stream, view| generator.integers(stream, view));
    for bit in 0..8 * size_of::<T>() {
        assert_moments(numbers.iter().map(|&x| (x.into() >> bit & 1) as f64), 0.5, 0.5);
    }
}

#[test]
#[ignore = "needs a GPU and its vendor's RAND"]
fn floats_of_any_length_and_offset_have_their_distribution_on_gpu() {
    check_floats::<f32>();
    check_floats::<f64>();
}

#[test]
#[ignore = "needs a GPU and its vendor's RAND"]
fn integers_of_any_length_and_offset_have_even_bits_on_gpu() {
    check_integers::<u8>();
    check_integers::<u32>();
    check_integers::<u64>();
}

#[test]
#[ignore = "needs a GPU and its vendor's RAND"]
fn a_generator_moves_on_across_streams_and_refuses_graphs_on_gpu() {
    let gpu = gpu();
    let streams = [gpu.stream().unwrap(), gpu.stream().unwrap()];
    let twice = |second: usize| {
        let mut generator = Generator::new(&gpu, 7).unwrap();
        [&streams[0], &streams[second]].map(|stream| {
            let mut buffer = stream.alloc::<f32>(65).unwrap();
            generator.normal(stream, &mut buffer, 0.0, 1.0).unwrap();
            stream.download(&buffer).unwrap()
        })
    };
    let [first, second] = twice(0);
    assert!(first.iter().all(|x| !second.contains(x)));
    assert_eq!(twice(1), [first, second]);

    let (mut generator, mut buffer) = (Generator::new(&gpu, 7).unwrap(), streams[0].zeros::<f32>(4).unwrap());
    assert_refused(gpu.record(|queue| generator.uniform(queue, &mut buffer)), ErrorKind::Unsupported, "every replay");
    assert_refused(generator.normal(&streams[0], &mut buffer, 0.0, -1.0), ErrorKind::InvalidInput, "deviation -1");
}
