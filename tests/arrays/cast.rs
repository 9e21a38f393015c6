use hip::{bf16, f16};
use hip_kernels::Cast;

use crate::support::{Gpu, LENGTHS, Value, in_each_type, integers};

/// Checks a conversion of `values`, in a whole tile and in a ragged one.
fn check<T: Value, U: Value>(gpu: &Gpu, values: &[T], convert: impl Fn(T) -> U) {
    let (cast, input) = (gpu.load(Cast::<T>::new), Vec::from_iter(values.iter().copied().cycle().take(2100)));
    for (x, y) in input.iter().zip(gpu.apply(&input, input.len(), 0, |x, y| cast.run::<U>(gpu, x, y))) {
        let (expected, names) = (convert(*x), std::any::type_name::<(T, U)>());
        let is_same = y == expected && y.get().is_sign_negative() == expected.get().is_sign_negative();
        assert!(is_same || y.get().is_nan() && expected.get().is_nan(), "{names}: {x:?} gave {y:?}, not {expected:?}");
    }
}

fn from_floats<T: Value>(gpu: &Gpu) {
    fn to<U: Value, T: Value>(gpu: &Gpu) {
        let powers = [-140, -20, 8, 16, 31, 32, 63, 64, 128].map(|power| 2f64.powi(power));
        let others = [0.0, 0.3, 1.5, 2.5, 255.9, 65_519.0, 2_147_483_520.0, f64::INFINITY, f64::NAN];
        let values = Vec::from_iter(powers.into_iter().chain(others).flat_map(|x| [T::of(x), T::of(-x)]));
        check(gpu, &values, |x| U::of(x.get()));
    }
    to::<f32, T>(gpu);
    to::<f64, T>(gpu);
    to::<f16, T>(gpu);
    to::<bf16, T>(gpu);
    to::<u8, T>(gpu);
    to::<i32, T>(gpu);
    to::<u32, T>(gpu);
    to::<i64, T>(gpu);
    to::<u64, T>(gpu);
}

pub fn check_floats(gpu: &Gpu) {
    let _loaded_once = gpu.load(Cast::<f32>::new);
    in_each_type!(from_floats(gpu): f32, f64, f16, bf16);
}

#[test]
fn floats_round_and_saturate_as_in_rust() {
    check_floats(&Gpu::new());
}

#[test]
fn integers_round_and_wrap_as_in_rust() {
    let gpu = Gpu::new();
    let _loaded_once = gpu.load(Cast::<f32>::new);
    let values = [0, 1, -1, 255, 257, 2049, (1 << 24) + 1, 1 << 31, -(1 << 31), (1 << 60) + 1, i64::MIN, i64::MAX];
    macro_rules! casts {
        ($from:ty => $($to:ty)*) => {{
            let values = values.map(|x| x as $from);
            $(check(&gpu, &values, |x| x as $to);)*
            check(&gpu, &values, |x| f16::of(x as f64));
            check(&gpu, &values, |x| bf16::of(x as f64));
        }};
        ($($from:ty),*) => { $(casts!($from => f32 f64 u8 i32 u32 i64 u64);)* };
    }
    casts!(u8, i32, u32, i64, u64);
}

#[test]
fn a_double_is_rounded_only_once() {
    // Just above a tie between two narrow floats, by less than an f32 can tell.
    let (gpu, above_tie) = (Gpu::new(), |half_step: f64| 1.0 + half_step + 1e-12);
    check(&gpu, &[above_tie(1.0 / 2048.0)], |_| f16::of(1.0 + 1.0 / 1024.0));
    check(&gpu, &[above_tie(1.0 / 256.0)], |_| bf16::of(1.0 + 1.0 / 128.0));
}

#[test]
fn any_length_at_any_address_is_converted() {
    let gpu = Gpu::new();
    let cast = gpu.load(Cast::<f16>::new);
    for (len, offset) in LENGTHS.into_iter().chain([0]).flat_map(|len| [(len, 0), (len, 1)]) {
        let output = gpu.apply(&integers(len), len, offset, |x, y| cast.run::<i32>(&gpu, x, y));
        assert!(output == integers::<i32>(len), "{len} at {offset}");
    }
}

#[test]
fn a_wrong_length_is_refused() {
    let gpu = Gpu::new();
    let (cast, six) = (gpu.load(Cast::<f32>::new), gpu.zeros(6).unwrap());
    gpu.refuses::<u8>(24, "cast: the input has 6 elements and the output has 24", |y| cast.run(&gpu, &six, y));
}
