use fastrand::Rng;

use super::Case;
use crate::trial::{Outcome, Trial};
use crate::value::{Float, between};

/// How far a result may lie from the host's, in units of its type's epsilon.
const TOLERANCE: f64 = 4.0;

pub const CASES: &[Case] = &[
    ("circular_f32", circular::<f32>),
    ("circular_f64", circular::<f64>),
    ("inverse_circular_f32", inverse_circular::<f32>),
    ("inverse_circular_f64", inverse_circular::<f64>),
    ("exponential_f32", exponential::<f32>),
    ("exponential_f64", exponential::<f64>),
    ("logarithmic_f32", logarithmic::<f32>),
    ("logarithmic_f64", logarithmic::<f64>),
    ("powers_f32", powers::<f32>),
    ("powers_f64", powers::<f64>),
    ("softmax", |t| {
        // Eighths, so that subtracting the greatest is exact.
        close(
            t,
            |rng| f32::from(rng.i8(..)) / 8.0,
            |x: [f64; 8]| x.map(|each| each.exp() / x.map(f64::exp).iter().sum::<f64>()),
        )
    }),
];

fn close<T: Float, const IN: usize, const OUT: usize>(
    t: &mut Trial<'_>,
    draw: impl Fn(&mut Rng) -> T,
    reference: impl Fn([f64; IN]) -> [f64; OUT],
) -> Outcome {
    let agree = |found: T, expected: T| {
        let allowed = TOLERANCE * T::EPSILON * expected.wide().abs().max(T::LEAST_NORMAL);
        found.is(expected) || allowed.is_finite() && (found.wide() - expected.wide()).abs() <= allowed
    };
    t.map_with(agree, draw, |x: [T; IN]| reference(x.map(T::wide)).map(T::nearest))
}

/// Huge arguments are among these, which take the long path through the bits of 2/π.
fn circular<T: Float>(t: &mut Trial<'_>) -> Outcome {
    close(t, T::awkward, |[x]| [x.sin(), x.cos(), x.tan()])
}

fn inverse_circular<T: Float>(t: &mut Trial<'_>) -> Outcome {
    close(t, between::<T>(-1.1, 1.1), |[x, y]| [x.asin(), x.acos(), y.atan(), x.atan2(y)])
}

fn exponential<T: Float>(t: &mut Trial<'_>) -> Outcome {
    close(t, T::awkward, |[x]| [x.exp(), x.exp2(), x.exp_m1(), x.sinh(), x.cosh(), x.tanh()])
}

fn logarithmic<T: Float>(t: &mut Trial<'_>) -> Outcome {
    close(t, T::awkward, |[x]| [x.ln(), x.log2(), x.log10(), x.ln_1p()])
}

fn powers<T: Float>(t: &mut Trial<'_>) -> Outcome {
    close(t, T::awkward, |[x, y]| [x.powf(y), x.cbrt(), x.hypot(y), x.sqrt().recip(), x % y])
}
