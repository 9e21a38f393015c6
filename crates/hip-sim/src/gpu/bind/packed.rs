//! VOP3P: packed pairs, mixed precision, dot products, and moves to and from accumulation registers.

use super::alu::{Alu, Destination, Rest, Select, Source};
use super::operand::{Place, Uniform};
use super::{Binder, Bound};
use crate::gpu::decode::{VGPR, Vector};
use crate::gpu::fault::Trap;
use crate::gpu::ops::number::{F16, F32, U32, U64};
use crate::gpu::ops::{Name, Variant, float};

fn bit(bits: u16, number: usize) -> bool {
    bits >> number & 1 == 1
}

impl Binder<'_> {
    pub(super) fn packed(&mut self, fields: &Vector, name: Name) -> Bound {
        match name.stem {
            "accvgpr_read" => self.move_accumulator(fields, true, false),
            "accvgpr_write" => self.move_accumulator(fields, false, true),
            "dot2" | "dot4" | "dot8" => self.dot(fields, name),
            stem if ["mfma", "smfmac", "wmma", "swmmac"].iter().any(|unit| stem.starts_with(unit)) => {
                self.matrix(fields)
            }
            stem => match (stem.strip_prefix("pk_"), stem.split_once("_mix")) {
                (Some(stem), _) => self.pair(fields, Name::new(stem, name.result)),
                (_, Some((stem, half))) => self.mixed_precision(fields, stem, half),
                _ => Err(self.lacking()),
            },
        }
    }

    /// `v_pk_fmac_f16`, the one packed instruction with a short encoding.
    pub(super) fn packed_accumulate(&mut self, fields: &Vector) -> Bound {
        let [first, second, _] = fields.sources;
        // From gfx11 on, an inline constant fills both halves.
        let op_sel_hi = if self.major() >= 11 && (128..=248).contains(&first) { 6 } else { 7 };
        let fields = Vector { sources: [first, second, VGPR + fields.destination], op_sel_hi, ..*fields };
        self.pair(&fields, Name::new("fma", F16))
    }

    pub(super) fn move_accumulator(&mut self, fields: &Vector, from: bool, to: bool) -> Bound {
        let destination = Destination::Rows(self.rows(fields.destination, 1, to)?);
        let place = match fields.sources[0].checked_sub(VGPR) {
            Some(register) => Place::Row(self.rows(register, 1, from)?),
            None => self.place(fields.sources[0], U32)?,
        };
        let operation = self.operation(&Name::new("mov", U32), Variant::default())?;
        Alu::new(operation, vec![Source::new(place, U32)], destination).into_step()
    }

    /// The same operation on the low and on the high element of each operand.
    fn pair(&mut self, fields: &Vector, name: Name) -> Bound {
        let (ty, is_move) = (name.result, name.stem == "mov");
        let variant = Variant { clamp: fields.clamp, ..Variant::default() };
        let operations = [self.operation(&name, variant)?, self.operation(&name, variant)?];
        let row = self.vgprs(fields.destination, ty.bits as usize / 16)?;
        let count = if is_move { 2 } else { operations[0].sources.len() };
        let places = fields.sources[..count].iter().map(|&code| match (ty.bits, code) {
            (16, _) => self.place(code, ty.packed()),
            (_, ..128 | VGPR..) => self.place(code, U64),
            _ => self.place(code, ty),
        });
        let places = places.collect::<Result<Vec<_>, Trap>>()?;
        let element = |number: usize, high: bool, neg: bool| {
            let source = match ty.bits {
                16 => Source { select: Select::from_bit(16 * u32::from(high)), ..Source::new(places[number], ty) },
                _ => Source::new(word_of(places[number], high), ty),
            };
            source.with_signs(false, neg)
        };
        let mut halves = operations.into_iter().enumerate().map(|(half, operation)| {
            let (select, neg) = [(fields.op_sel, fields.neg), (fields.op_sel_hi, fields.abs)][half];
            let sources = match is_move {
                true => vec![element(half, bit(fields.op_sel, half), false)],
                false => (0..count).map(|number| element(number, bit(select, number), bit(neg, number))).collect(),
            };
            let destination = match ty.bits {
                16 => Destination::Field { row, shift: 16 * half as u32, bits: 16, rest: Rest::Keep },
                _ => Destination::Rows(row + half),
            };
            let clamp = fields.clamp && ty.is_float();
            Ok(Alu { clamp, gather: self.gather(fields)?, ..Alu::new(operation, sources, destination) })
        });
        let mut next = || halves.next().expect("there are two operations");
        next()?.into_step_with(next()?)
    }

    /// An `f32` multiply-add, any of whose operands may be an `f16`.
    fn mixed_precision(&mut self, fields: &Vector, stem: &'static str, half: &str) -> Bound {
        let row = self.vgprs(fields.destination, 1)?;
        let (result, destination) = match half {
            "" => (F32, Destination::Rows(row)),
            _ => (F16, Destination::Field { row, shift: 16 * u32::from(half == "hi"), bits: 16, rest: Rest::Keep }),
        };
        let types = [0, 1, 2].map(|number| if bit(fields.op_sel_hi, number) { F16 } else { F32 });
        let mut sources = Vec::new();
        for (number, ty) in types.into_iter().enumerate() {
            let select = Select::from_bit(16 * u32::from(ty == F16 && bit(fields.op_sel, number)));
            sources.push(self.signed_source(fields, number, fields.sources[number], ty, select)?);
        }
        let formula = float::formula(stem, F32).ok_or_else(|| self.lacking())?;
        let operation = float::mixed(&Name::new(stem, F32), &formula, result, &types);
        Alu { clamp: fields.clamp, gather: self.gather(fields)?, ..Alu::new(operation, sources, destination) }
            .into_step()
    }

    fn dot(&mut self, fields: &Vector, name: Name) -> Bound {
        let immediate = if self.instruction.mnemonic.contains("_iu") { fields.neg } else { 0 };
        let operation = self.operation(&name, Variant { clamp: fields.clamp, carries: false, immediate })?;
        let destination = Destination::Rows(self.vgprs(fields.destination, 1)?);
        let is_float = name.result.is_float();
        let mut sources = Vec::new();
        for (number, &ty) in operation.sources.iter().enumerate() {
            let mut source = Source::new(self.place(fields.sources[number], ty)?, ty);
            let (neg_low, neg_high) = (is_float && bit(fields.neg, number), is_float && bit(fields.abs, number));
            if number == 2 {
                source = source.with_signs(neg_high, neg_low);
            } else if name.stem == "dot2" {
                let halves = (bit(fields.op_sel, number), bit(fields.op_sel_hi, number));
                source.select =
                    if halves == (false, true) { Select::Whole } else { Select::Halves(halves.0, halves.1) };
                source.flip = u64::from(neg_low) << 15 | u64::from(neg_high) << 31;
            }
            sources.push(source);
        }
        let (clamp, gather) = (fields.clamp && is_float, self.gather(fields)?);
        Alu { clamp, gather, ..Alu::new(operation, sources, destination) }.into_step()
    }
}

/// The low or high word of a 64-bit operand.
fn word_of(place: Place, high: bool) -> Place {
    match place {
        Place::Row(row) => Place::Row(row + usize::from(high)),
        Place::Uniform(Uniform::Register { first, .. }) => {
            Place::Uniform(Uniform::Register { first: first + u8::from(high), words: 1 })
        }
        constant => constant,
    }
}
