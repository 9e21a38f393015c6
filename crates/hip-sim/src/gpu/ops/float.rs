//! Floating-point operations and conversions, at every width.
//!
//! Hardware approximates `rcp`, `exp`, `sin` and the like to about one unit in the last place. Here they are rounded
//! correctly, so results that rest on them can differ from a card's in the last bit.

use std::f64::consts::TAU;

use super::number::{F32, F64, Type, frexp, ldexp};
use super::{
    Denormals, Inputs, Lane, Name, Operation, Outputs, RowKernel, each_lane, rounding, whole_row, with_wide_vectors,
};

/// The sources' exact values. The result is rounded to its type afterwards.
pub struct Floats {
    pub a: f64,
    pub b: f64,
    pub c: f64,
    /// The last type in the mnemonic.
    pub ty: Type,
}

pub struct Formula {
    signature: &'static str,
    pub apply: fn(&Floats) -> f64,
    /// The same, specialised for `f32`.
    rows: Option<RowKernel>,
}

fn plain(signature: &'static str, apply: fn(&Floats) -> f64) -> Formula {
    Formula { signature, apply, rows: None }
}

/// A formula that is common enough to be worth a vectorised copy for `f32`.
macro_rules! common {
    ($signature:literal, $apply:expr) => {{
        const APPLY: fn(&Floats) -> f64 = $apply;
        let rows: RowKernel = |inputs, outputs| f32_row(inputs, outputs, APPLY);
        Formula { signature: $signature, apply: APPLY, rows: Some(rows) }
    }};
}

#[inline(always)]
fn values(lane: Lane, types: [Type; 3], ty: Type) -> Floats {
    Floats { a: types[0].value(lane.raw[0]), b: types[1].value(lane.raw[1]), c: types[2].value(lane.raw[2]), ty }
}

#[inline(always)]
fn f32_row(inputs: &Inputs<'_>, outputs: &mut Outputs, apply: impl Fn(&Floats) -> f64) {
    whole_row(inputs, outputs, |lane| F32.encode(apply(&values(lane, [F32; 3], F32))) as u32);
}

pub fn formula(stem: &str, ty: Type) -> Option<Formula> {
    Some(match stem {
        "add" => common!("r:ss", |x| x.a + x.b),
        "sub" => common!("r:ss", |x| x.a - x.b),
        "subrev" => plain("r:ss", |x| x.b - x.a),
        "mul" => common!("r:ss", |x| x.a * x.b),
        // On 32 bits, "legacy" means that zero times anything is zero. On 16, it only names an older encoding.
        "mul_legacy" => plain("r:ss", |x| if x.a == 0.0 || x.b == 0.0 { 0.0 } else { x.a * x.b }),
        "fma_legacy" if ty == F32 => plain("r:sss", |x| if x.a == 0.0 || x.b == 0.0 { x.c } else { fused(x) }),
        "mad_legacy" if ty == F32 => plain("r:sss", |x| if x.a == 0.0 || x.b == 0.0 { x.c } else { unfused(x) }),
        "fma" | "fma_legacy" => Formula { signature: "r:sss", apply: fused, rows: Some(fused_row) },
        "mad" | "mad_legacy" => common!("r:sss", unfused),

        "min" => plain("r:ss", |x| min(x.a, x.b)),
        "max" => plain("r:ss", |x| max(x.a, x.b)),
        "min3" => plain("r:sss", |x| min(min(x.a, x.b), x.c)),
        "max3" => plain("r:sss", |x| max(max(x.a, x.b), x.c)),
        "minmax" => plain("r:sss", |x| max(min(x.a, x.b), x.c)),
        "maxmin" => plain("r:sss", |x| min(max(x.a, x.b), x.c)),
        "med3" => plain("r:sss", median),
        "minimum" => plain("r:ss", |x| minimum(x.a, x.b)),
        "maximum" => plain("r:ss", |x| maximum(x.a, x.b)),
        "minimum3" => plain("r:sss", |x| minimum(minimum(x.a, x.b), x.c)),
        "maximum3" => plain("r:sss", |x| maximum(maximum(x.a, x.b), x.c)),
        "minimummaximum" => plain("r:sss", |x| maximum(minimum(x.a, x.b), x.c)),
        "maximumminimum" => plain("r:sss", |x| minimum(maximum(x.a, x.b), x.c)),

        "floor" | "cvt_floor" => plain("r:s", |x| x.a.floor()),
        "ceil" => plain("r:s", |x| x.a.ceil()),
        "trunc" => plain("r:s", |x| x.a.trunc()),
        "rndne" => plain("r:s", |x| x.a.round_ties_even()),
        "fract" => plain("r:s", |x| minimum(x.a - x.a.floor(), x.ty.value(x.ty.encode(1.0) - 1))),
        "frexp_mant" => plain("r:s", |x| frexp(x.a).0),
        "frexp_exp" => plain("r:s", |x| frexp(x.a).1.into()),
        "ldexp" => plain("r:se", |x| ldexp(x.a, x.b as i32)),

        "rcp" => plain("r:s", |x| x.a.recip()),
        "sqrt" => plain("r:s", |x| x.a.sqrt()),
        "rsq" => plain("r:s", |x| x.a.sqrt().recip()),
        "exp" => plain("r:s", |x| x.a.exp2()),
        "log" => plain("r:s", |x| x.a.log2()),
        "sin" => plain("r:s", |x| if x.a == 0.0 { x.a } else { sine_of_turns(x.a % 1.0) }),
        "cos" => plain("r:s", |x| sine_of_turns(0.25 - (x.a % 1.0).abs())),

        "cvt" => plain("r:s", |x| x.a),
        "cvt_nearest" => plain("r:s", |x| (x.a + 0.5).floor()),
        "cvt_off" => plain("r:s", |x| x.a / 16.0),
        "cvt_f32_ubyte0" => plain("f:w", |x| (x.a as u32 & 255).into()),
        "cvt_f32_ubyte1" => plain("f:w", |x| (x.a as u32 >> 8 & 255).into()),
        "cvt_f32_ubyte2" => plain("f:w", |x| (x.a as u32 >> 16 & 255).into()),
        "cvt_f32_ubyte3" => plain("f:w", |x| (x.a as u32 >> 24).into()),
        _ => return None,
    })
}

pub(super) fn operation(name: &Name) -> Option<Operation> {
    if !name.source.is_float() && !name.stem.starts_with("cvt") {
        return None;
    }
    let formula = formula(name.stem, name.source)?;
    let (result, sources, _) = name.signature(formula.signature);
    Some(mixed(name, &formula, result, &sources))
}

/// The operation `name`, on operands whose types may differ from the ones that it names.
pub fn mixed(name: &Name, formula: &Formula, result: Type, sources: &[Type]) -> Operation {
    let (apply, ty) = (formula.apply, name.source);
    let types = [0, 1, 2].map(|index| sources.get(index).copied().unwrap_or(F32));
    let kernel = match formula.rows {
        Some(rows) if result == F32 && sources.iter().all(|&source| source == F32) => Box::new(rows),
        _ => each_lane(move |lane| (result.encode(apply(&values(lane, types, ty))), false)),
    };
    let directed = rounding::terms(name.stem).filter(|_| result.is_float()).map(|terms| {
        // The low two bits are for `f32`, and the next two for the other widths.
        let shift = if result == F32 && ty != F64 { 0 } else { 2 };
        each_lane(move |lane| {
            let x = values(lane, types, ty);
            (
                rounding::redirect(result, result.encode(apply(&x)), terms([x.a, x.b, x.c]), lane.mode >> shift & 3),
                false,
            )
        })
    });
    let denormals = match name.stem {
        "mad" | "mad_legacy" | "rcp" | "sqrt" | "rsq" | "exp" | "log" if name.source == F32 => Denormals::Flush,
        _ => Denormals::AsTheModeSays,
    };
    Operation { denormals, directed, ..Operation::new(Some(result), sources, kernel) }
}

#[inline(always)]
pub(super) fn fused(x: &Floats) -> f64 {
    // Only `f32` would suffer from being rounded to `f64` first.
    if x.ty == F32 { (x.a as f32).mul_add(x.b as f32, x.c as f32).into() } else { x.a.mul_add(x.b, x.c) }
}

#[inline(always)]
fn unfused(x: &Floats) -> f64 {
    x.ty.round(x.ty.value(x.ty.flush(x.ty.encode(x.a * x.b))) + x.c)
}

fn fused_row(inputs: &Inputs<'_>, outputs: &mut Outputs) {
    with_wide_vectors!(f32_row(inputs, outputs, fused));
}

/// Prefers a number to NaN, and -0 to 0.
fn min(a: f64, b: f64) -> f64 {
    if b.is_nan() || a < b || (a == b && a.is_sign_negative()) { a } else { b }
}

fn max(a: f64, b: f64) -> f64 {
    -min(-a, -b)
}

/// Prefers NaN to a number.
fn minimum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { a + b } else { min(a, b) }
}

fn maximum(a: f64, b: f64) -> f64 {
    -minimum(-a, -b)
}

fn median(x: &Floats) -> f64 {
    let lower = min(x.a, x.b);
    if x.a.is_nan() || x.b.is_nan() || x.c.is_nan() { min(lower, x.c) } else { max(lower, min(max(x.a, x.b), x.c)) }
}

/// Exact at the multiples of a quarter turn, for angles within one turn.
fn sine_of_turns(turns: f64) -> f64 {
    let turns = turns - turns.round();
    (if turns.abs() > 0.25 { 0.5f64.copysign(turns) - turns } else { turns } * TAU).sin()
}
