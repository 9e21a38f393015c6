//! Operations that put several values in a register or take them from one: pair conversions and dot products.

use super::integer::Integers;
use super::number::{BF16, Class, F16, F32, Type, U16, U32, U64, ldexp};
use super::{Denormals, Kernel, Lane, Name, Operation, Variant, each_lane, whole_row, with_wide_vectors};

pub(super) fn operation(name: &Name, variant: Variant) -> Option<Operation> {
    let Name { result, source, .. } = *name;
    Some(match name.stem {
        "cvt_pk" if source.bits == 8 => {
            let widened = move |raw: u64| F32.encode(source.value(raw));
            let kernel = each_lane(move |lane| (widened(lane.raw[0]) | widened(lane.raw[0] >> 8) << 32, false));
            Operation::new(Some(U64), &[U16], kernel)
        }
        "cvt_pk" if result == Type::unsigned(8) => {
            let kernel = each_lane(move |Lane { raw: [value, byte, others], .. }| {
                let shift = 8 * (byte & 3);
                (others & !(255 << shift) | result.encode(F32.value(value).round_ties_even()) << shift, false)
            });
            Operation::new(Some(U32), &[F32, U32, U32], kernel)
        }
        "cvt_pk" => pair(name, Type::encode),
        "cvt_pk_rtz" => pair(name, Type::encode_toward_zero),
        "cvt_pk_norm" => pair(name, normalised),
        "cvt_scalef32" => scaled(name, 1),
        "cvt_scalef32_pk" => scaled(name, 2),
        "qsad_pk" | "mqsad_pk" => {
            let difference = super::integer::formula(if name.stem == "qsad_pk" { "sad" } else { "msad" })?.apply;
            let kernel = each_lane(move |Lane { raw: [bytes, reference, sums], .. }| {
                let window = |at: u32| Integers::new(source, (bytes >> (8 * at)).into(), reference.into());
                let sum = |at: u32| (difference(&window(at)) as u64).wrapping_add(sums >> (16 * at)) & 0xffff;
                ((0..4).map(|at| sum(at) << (16 * at)).sum(), false)
            });
            Operation::new(Some(U64), &[U64, U32, U64], kernel)
        }
        "cvt_norm" => {
            let kernel = each_lane(move |lane| (normalised(result, source.value(lane.raw[0])), false));
            Operation::new(Some(result), &[source], kernel)
        }
        "pack" => {
            let kernel = each_lane(|lane| (lane.raw[0] & 0xffff | lane.raw[1] << 16, false));
            Operation::new(Some(U32), &[F16, F16], kernel)
        }
        "ashr_pk" => {
            let kernel = each_lane(move |Lane { raw: [a, b, count], .. }| {
                let byte = |raw| result.saturate(source.integer(raw) >> (count & 31)) as u64 & 255;
                (byte(a) | byte(b) << 8, false)
            });
            Operation::new(Some(U16), &[source, source, U32], kernel)
        }
        "bitop3" => {
            let kernel = each_lane(move |Lane { raw: [a, b, c], .. }| {
                let literal = |value: u64, wanted: u16| if wanted == 0 { !value } else { value };
                let rows = (0..8).filter(|row| variant.immediate >> row & 1 == 1);
                (rows.fold(0, |sum, row| sum | literal(a, row & 4) & literal(b, row & 2) & literal(c, row & 1)), false)
            });
            Operation::new(Some(result), &[source; 3], kernel)
        }
        "dot2" | "dot4" | "dot8" if source.is_float() => float_dot(name),
        "dot2" | "dot4" | "dot8" => integer_dot(name, variant),
        _ => return None,
    })
}

/// Converts two sources and puts them side by side.
fn pair(&Name { result, source, .. }: &Name, encode: fn(Type, f64) -> u64) -> Operation {
    let convert = move |raw| encode(result, source.value(raw));
    let kernel = each_lane(move |lane| (convert(lane.raw[0]) | convert(lane.raw[1]) << result.bits, false));
    Operation::new(Some(Type::unsigned(2 * result.bits)), &[source; 2], kernel)
}

/// Widens tiny floats and multiplies them by the power of two of the last source, or divides by it and narrows.
fn scaled(&Name { result, source, .. }: &Name, count: u32) -> Operation {
    // Two of `f32` take a source each.
    let (sources, apart) = match (source, count) {
        (F32, _) => (vec![F32; 3], true),
        (_, 1) => (vec![source, F32], false),
        _ if source.bits == 16 => (vec![source.packed(), F32], false),
        _ => (vec![Type::unsigned(2 * source.bits), F32], false),
    };
    let kernel = each_lane(move |Lane { raw, .. }| {
        let exponent = F32.exponent_field(raw[1 + usize::from(apart)]);
        let convert = |index: u32| {
            let value = source.value(if apart { raw[index as usize] } else { raw[0] >> (index * source.bits) });
            let by = if result.bits > source.bits { exponent - 127 } else { 127 - exponent };
            result.encode(if exponent == 255 { f64::NAN } else { ldexp(value, by) }) << (index * result.bits)
        };
        ((0..count).map(convert).sum(), false)
    });
    let result = Type::unsigned(count * result.bits);
    Operation { denormals: Denormals::Keep, ..Operation::new(Some(result), &sources, kernel) }
}

/// Maps [-1, 1] or [0, 1] to the range of an integer type.
fn normalised(ty: Type, value: f64) -> u64 {
    ty.encode((value.clamp(-1.0, 1.0) * ty.saturate(i128::MAX) as f64).round_ties_even())
}

/// The sum is rounded once. Hardware rounds along the way, in an order that AMD does not publish.
fn float_dot(&Name { result, first_source, source, .. }: &Name) -> Operation {
    #[inline(always)]
    fn dot(Lane { raw: [a, b, c], .. }: Lane, result: Type, first: Type, second: Type) -> u64 {
        let mut sum = -0.0;
        for index in 0..32 / first.bits {
            sum += first.value(a >> (index * first.bits)) * second.value(b >> (index * first.bits));
        }
        result.encode(sum + result.value(c))
    }
    #[inline(always)]
    fn of_halves(lane: Lane) -> u32 {
        dot(lane, F32, F16, F16) as u32
    }
    let kernel: Kernel = match (result, source) {
        (F32, F16) => Box::new(|inputs, outputs| with_wide_vectors!(whole_row(inputs, outputs, of_halves))),
        (F32, BF16) => Box::new(|inputs, outputs| whole_row(inputs, outputs, |lane| dot(lane, F32, BF16, BF16) as u32)),
        _ => each_lane(move |lane| (dot(lane, result, first_source, source), false)),
    };
    let sources = [source.packed(), source.packed(), result];
    Operation { denormals: Denormals::Keep, ..Operation::new(Some(result), &sources, kernel) }
}

fn integer_dot(&Name { result, source, .. }: &Name, variant: Variant) -> Operation {
    let [first, second] =
        [1, 2].map(|bit| if variant.immediate & bit != 0 { Type { class: Class::Signed, ..source } } else { source });
    let kernel = each_lane(move |Lane { raw: [a, b, c], .. }| {
        let product = |shift| first.integer(a >> shift) * second.integer(b >> shift);
        let sum = (0..32).step_by(source.bits as usize).map(product).sum::<i128>() + result.integer(c);
        ((if variant.clamp { result.saturate(sum) } else { sum }) as u64, false)
    });
    Operation::new(Some(result), &[U32, U32, result], kernel)
}
