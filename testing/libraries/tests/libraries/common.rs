use std::fmt::Debug;

use hip::{Device, ErrorKind, Platform, Pod, Runtime, bf16, f16};
use hip_blas::{Complex32, Complex64};

pub fn gpu() -> Device {
    Runtime::global().unwrap().device(0).unwrap()
}

pub fn simulated() -> Device {
    Runtime::open(Platform::Sim).unwrap().device(0).unwrap()
}

#[track_caller]
pub fn assert_refused<T: Debug>(outcome: hip::Result<T>, kind: ErrorKind, text: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(text), "{error:?}");
}

/// A type of element, which references see as a `Complex64`.
pub trait Sample: Pod + Debug {
    /// The error allowed, as a part of the largest result.
    const TOLERANCE: f64;

    /// Drops the imaginary part, if the type has none.
    fn narrow(value: Complex64) -> Self;
    fn widen(self) -> Complex64;
}

macro_rules! samples {
    ($($type:ty, $tolerance:expr, $narrow:expr, $widen:expr;)*) => {$(
        impl Sample for $type {
            const TOLERANCE: f64 = $tolerance;

            fn narrow(value: Complex64) -> Self {
                $narrow(value)
            }

            fn widen(self) -> Complex64 {
                $widen(self)
            }
        }
    )*};
}

samples! {
    f16, 1e-3, |z: Complex64| f16::from_f64(z.re), |x: f16| x.to_f64().into();
    bf16, 8e-3, |z: Complex64| bf16::from_f64(z.re), |x: bf16| x.to_f64().into();
    f32, 1e-5, |z: Complex64| z.re as f32, |x: f32| f64::from(x).into();
    f64, 1e-13, |z: Complex64| z.re, Complex64::from;
    Complex32, 1e-5, |z: Complex64| Complex32::new(z.re as f32, z.im as f32), |z: Complex32| Complex64::new(z.re.into(), z.im.into());
    Complex64, 1e-13, |z| z, |z| z;
}

/// Numbers whose parts lie between -1 and 1.
pub fn random<T: Sample>(len: usize, seed: u64) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| T::narrow(Complex64::new(rng.f64() * 2.0 - 1.0, rng.f64() * 2.0 - 1.0))).collect()
}

pub fn widen<T: Sample>(values: &[T]) -> Vec<Complex64> {
    values.iter().map(|value| value.widen()).collect()
}

#[track_caller]
pub fn assert_close<T: Sample>(actual: &[T], expected: &[Complex64], what: impl Debug) {
    assert_eq!(actual.len(), expected.len());
    let limit = T::TOLERANCE * expected.iter().map(|value| value.l1_norm()).fold(1.0, f64::max);
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        let name = std::any::type_name::<T>();
        assert!(
            (actual.widen() - expected).l1_norm() <= limit,
            "{name} {what:?}: [{index}] is {actual:?}, not {expected}"
        );
    }
}
