//! Rounding up, down or toward zero, which the mode register can ask of sums, products and conversions.

use super::number::{Type, frexp, ldexp};

/// An operation's exact result as `a * b + c`, from its sources.
pub type Terms = fn([f64; 3]) -> [f64; 3];

pub fn terms(stem: &str) -> Option<Terms> {
    Some(match stem {
        "add" => |[a, b, _]| [a, 1.0, b],
        "sub" => |[a, b, _]| [a, 1.0, -b],
        "subrev" => |[a, b, _]| [a, -1.0, b],
        "mul" => |[a, b, _]| [a, b, 0f64.copysign(a * b)],
        "fma" => |sources| sources,
        "cvt" => |[a, ..]| [a, 1.0, 0f64.copysign(a)],
        _ => return None,
    })
}

/// Moves the bits of the nearest result as `mode` says: 1 is up, 2 is down, 3 is toward zero.
pub fn redirect(ty: Type, nearest: u64, [a, b, c]: [f64; 3], mode: u32) -> u64 {
    if mode == 0 || ![a, b, c].iter().all(|term| term.is_finite()) {
        return nearest;
    }
    let value = ty.value(nearest);
    let error = if value.is_finite() { error(a, b, c, value) } else { -value };
    let is_negative = value.is_sign_negative();
    let wants_up = mode == 1 || (mode == 3 && is_negative);
    if error == 0.0 && value == 0.0 && mode == 2 {
        // Terms that cancel give -0 in this mode alone.
        ty.encode(-(-a * b - c))
    } else if error == 0.0 || (error > 0.0) != wants_up {
        nearest
    } else if wants_up == is_negative {
        nearest - 1
    } else {
        nearest + 1
    }
}

/// A number with the sign of `a * b + c - rounded`.
fn error(a: f64, b: f64, c: f64, rounded: f64) -> f64 {
    if a == 0.0 || b == 0.0 {
        return c - rounded;
    }
    // Scaled so that the product is near 1, nothing underflows. Of a term that is far from it, only the side matters.
    let ((a, first), (b, second)) = (frexp(a), frexp(b));
    let scaled = |(fraction, exponent): (f64, i32)| ldexp(fraction, (exponent - first - second).clamp(-400, 400));
    // Each term is added without loss, to parts whose bits do not overlap and whose last is the largest.
    let mut parts = vec![a.mul_add(b, -(a * b)), a * b];
    for mut term in [scaled(frexp(c)), -scaled(frexp(rounded))] {
        for part in &mut parts {
            let sum = term + *part;
            let taken = sum - term;
            (*part, term) = ((term - (sum - taken)) + (*part - taken), sum);
        }
        parts.push(term);
    }
    parts.into_iter().rfind(|&part| part != 0.0).unwrap_or(0.0)
}
