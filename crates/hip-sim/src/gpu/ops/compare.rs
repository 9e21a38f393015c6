//! Comparisons and class tests.

use std::cmp::Ordering;

use super::number::Type;
use super::{Denormals, Name, Operation, each_lane};

/// The outcomes for which a comparison is true.
#[derive(Clone, Copy)]
pub struct Predicate(u8);

const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

impl Predicate {
    pub fn parse(name: &str) -> Option<Self> {
        Some(Self(match name {
            "f" => 0,
            "lt" => LESS,
            "eq" => EQUAL,
            "le" => LESS | EQUAL,
            "gt" => GREATER,
            "lg" | "ne" => LESS | GREATER,
            "ge" => GREATER | EQUAL,
            "o" => !UNORDERED,
            "u" => UNORDERED,
            "t" | "tru" => !0,
            _ => !Self::parse(name.strip_prefix('n')?)?.0,
        }))
    }

    #[inline]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        self.0 >> order.map_or(3, |order| order as i8 + 1) & 1 == 1
    }
}

pub(super) fn operation(name: &Name) -> Option<Operation> {
    let test = name.stem.strip_prefix("cmp_").or_else(|| name.stem.strip_prefix("cmpx_"))?;
    let ty = name.source;
    if test == "class" {
        let kernel = each_lane(move |lane| (0, lane.raw[1] >> class(ty, lane.raw[0]) & 1 == 1));
        return Some(Operation {
            denormals: Denormals::Keep,
            ..Operation::new(None, &[ty, name.operand(b'n')], kernel)
        });
    }
    let predicate = Predicate::parse(test)?;
    let kernel = if ty.is_float() {
        each_lane(move |lane| (0, predicate.holds(ty.value(lane.raw[0]).partial_cmp(&ty.value(lane.raw[1])))))
    } else {
        each_lane(move |lane| (0, predicate.holds(ty.integer(lane.raw[0]).partial_cmp(&ty.integer(lane.raw[1])))))
    };
    Some(Operation::new(None, &[ty, ty], kernel))
}

/// The bit that stands for a float: signalling NaN, quiet NaN, then the classes from -inf up to +inf.
fn class(ty: Type, raw: u64) -> u32 {
    let value = ty.value(raw);
    let steps_from_zero = match value.abs() {
        size if size.is_nan() => return (raw >> (ty.mantissa_bits() - 1)) as u32 & 1,
        0.0 => 0,
        _ if ty.exponent_field(raw) == 0 => 1,
        f64::INFINITY => 3,
        _ => 2,
    };
    if value.is_sign_negative() { 5 - steps_from_zero } else { 6 + steps_from_zero }
}
