//! Vector ALU instructions in all their encodings, and the scalar float instructions that borrow their operations.

use super::alu::{Alu, Destination, Indexed, Rest, Select, Source};
use super::operand::{Place, Uniform};
use super::{Binder, Bound};
use crate::gpu::decode::{Extension, Format, LITERAL, Scalar, Sdwa, VGPR, Vector};
use crate::gpu::fault::Trap;
use crate::gpu::ops::number::{F32, Type, U16, U32};
use crate::gpu::ops::{Name, Operation, Variant};
use crate::gpu::wave::VCC;

/// Where a multiply-add that has only two source fields finds its three sources.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shorthand {
    None,
    /// The destination is the addend too.
    Accumulates,
    LiteralAddend,
    LiteralFactor,
}

impl Shorthand {
    /// Rewrites `name` to the operation that it is short for.
    fn expand(name: &mut Name) -> Self {
        let shorthand;
        (name.stem, shorthand) = match name.stem {
            "fmac" => ("fma", Self::Accumulates),
            "mac" => ("mad", Self::Accumulates),
            "fmac_legacy" => ("fma_legacy", Self::Accumulates),
            "mac_legacy" => ("mad_legacy", Self::Accumulates),
            "dot2c" => ("dot2", Self::Accumulates),
            "dot4c" => ("dot4", Self::Accumulates),
            "dot8c" => ("dot8", Self::Accumulates),
            "fmaak" => ("fma", Self::LiteralAddend),
            "madak" => ("mad", Self::LiteralAddend),
            "fmamk" => ("fma", Self::LiteralFactor),
            "madmk" => ("mad", Self::LiteralFactor),
            stem => (stem, Self::None),
        };
        shorthand
    }

    fn arrange(self, [first, second, third]: [u16; 3]) -> [u16; 3] {
        match self {
            Self::LiteralAddend => [first, second, LITERAL],
            Self::LiteralFactor => [first, LITERAL, second],
            Self::None | Self::Accumulates => [first, second, third],
        }
    }
}

impl Binder<'_> {
    pub(super) fn vector(&mut self, fields: &Vector) -> Bound {
        let name = self.name(self.operation_text());
        match name.stem {
            "nop" | "clrexcp" | "pipeflush" => Ok(None),
            "illegal" => Err(Trap::illegal("it ran into data or padding")),
            _ if fields.format == Format::Vop3p => self.packed(fields, name),
            "pk_fmac" => self.packed_accumulate(fields),
            "accvgpr_mov" => self.move_accumulator(fields, true, true),
            "swap" => self.swap(fields, name.result),
            stem if stem.contains("lane") => self.across_lanes(fields, stem),
            "movrels" | "movreld" | "movrelsd" => {
                let indexed = u32::from(name.stem != "movreld") | u32::from(name.stem != "movrels") << 3;
                Alu { indexed: Indexed(indexed), ..self.alu(fields, Name::new("mov", U32))? }.into_step()
            }
            stem => match stem.strip_prefix("s_") {
                Some(stem) => {
                    let destination = Destination::Scalar(self.sgprs(fields.destination, 1)?);
                    let operation = self.operation(&Name::new(stem, name.result), Variant::default())?;
                    let sources = vec![self.source(fields, 0, fields.sources[0], name.source)?];
                    with_output_modifiers(Alu::new(operation, sources, destination), fields).into_step()
                }
                None => self.alu(fields, name)?.into_step(),
            },
        }
    }

    pub(super) fn dual(&mut self, both: &[(&'static str, Vector); 2]) -> Bound {
        if self.target.registers.lanes != 32 {
            return Err(Trap::illegal("dual issue needs waves of 32"));
        }
        let [first, second] = both.each_ref().map(|(mnemonic, fields)| {
            let name = self.name(mnemonic.trim_start_matches("v_dual_"));
            self.alu(fields, name)
        });
        first?.into_step_with(second?)
    }

    pub(super) fn scalar_float(&mut self, fields: &Scalar, mut name: Name) -> Bound {
        let shorthand = Shorthand::expand(&mut name);
        let high_half = name.stem == "cvt_hi";
        let operation =
            self.operation(&Name { stem: if high_half { "cvt" } else { name.stem }, ..name }, Variant::default())?;
        let register = operation.result.map(|_| self.sgprs(fields.destination, 1)).transpose()?;
        let codes = shorthand.arrange([fields.sources[0], fields.sources[1], 0]);
        let mut sources = Vec::new();
        for (number, &ty) in operation.sources.iter().enumerate() {
            let uniform = match register {
                Some(first) if number == 2 && shorthand == Shorthand::Accumulates => {
                    Uniform::Register { first, words: 1 }
                }
                _ => self.uniform(codes[number], ty)?,
            };
            sources.push(Source {
                select: Select::from_bit(16 * u32::from(high_half)),
                ..Source::new(Place::Uniform(uniform), ty)
            });
        }
        Alu::new(operation, sources, register.map_or(Destination::Scc, Destination::Scalar)).into_step()
    }

    pub(super) fn operation(&self, name: &Name, variant: Variant) -> Result<Operation, Trap> {
        Operation::find(name, variant).ok_or_else(|| self.lacking())
    }

    fn alu(&mut self, fields: &Vector, mut name: Name) -> Result<Alu, Trap> {
        let shorthand = Shorthand::expand(&mut name);
        let (carries, mut fields, mut immediate) = (self.carries(&name), *fields, 0);
        if name.stem == "bitop3" {
            immediate = fields.omod << 6 | fields.abs << 3 | fields.neg;
            (fields.omod, fields.abs, fields.neg) = (0, 0, 0);
        } else if carries && fields.is_long() {
            // The carry's register is where these would be.
            (fields.abs, fields.op_sel) = (0, 0);
        }
        let operation = self.operation(&name, Variant { clamp: fields.clamp, carries, immediate })?;

        let destination = match operation.result {
            Some(ty) => self.destination(&fields, ty, shorthand)?,
            None => Destination::None,
        };
        let writes_exec = name.stem.starts_with("cmpx");
        let flags_out = match operation.result {
            None if writes_exec && self.major() >= 10 => None,
            None if fields.is_long() => Some(fields.destination),
            Some(_) if !carries => None,
            _ => Some(fields.scalar_destination),
        };
        let flags_out = flags_out.map(|code| self.sgprs(code, self.mask_type().words())).transpose()?;

        let codes = shorthand.arrange(fields.sources);
        let mut sources = Vec::new();
        for (number, &ty) in operation.sources.iter().enumerate() {
            sources.push(match destination {
                Destination::Rows(row) if number == 2 && shorthand == Shorthand::Accumulates => {
                    Source::new(Place::Row(row), ty)
                }
                Destination::Field { row, shift, .. } if number == 2 && shorthand == Shorthand::Accumulates => {
                    Source { select: Select::from_bit(shift), ..Source::new(Place::Row(row), ty) }
                }
                _ => self.source(&fields, number, codes[number], ty)?,
            });
        }
        let flags_in = match name.stem {
            _ if !operation.reads_flags => None,
            "div_fmas" => Some(Uniform::Register { first: VCC, words: self.mask_type().words() as u8 }),
            _ => Some(self.uniform(fields.sources[2], self.mask_type())?),
        };
        let gather = self.gather(&fields)?;
        let alu = Alu { flags_in, flags_out, writes_exec, gather, ..Alu::new(operation, sources, destination) };
        Ok(with_output_modifiers(alu, &fields))
    }

    /// Whether an operation with a result has a lane mask as a second one.
    fn carries(&self, name: &Name) -> bool {
        match name.stem {
            "addc" | "subb" | "subbrev" | "div_scale" => true,
            "mad" => name.result.bits == 64,
            "add" | "sub" | "subrev" if self.major() == 8 => name.result == U32,
            _ => self.instruction.mnemonic.contains("_co_"),
        }
    }

    /// From gfx11 on, the short encodings name a 16-bit operand's half in the top bit of its register's number.
    fn split_half(&self, fields: &Vector, register: u16, ty: Type) -> (u16, bool) {
        let has_halves = ty.bits == 16 && self.major() >= 11 && !fields.is_long();
        if has_halves { (register & 127, register >= 128) } else { (register, false) }
    }

    fn source(&mut self, fields: &Vector, number: usize, code: u16, ty: Type) -> Result<Source, Trap> {
        let (code, high) = match code.checked_sub(VGPR).map(|register| self.split_half(fields, register, ty)) {
            Some((register, high)) => (VGPR + register, high),
            None => (code, false),
        };
        let bit = |bits: u16| bits >> number & 1 == 1;
        let select = match fields.extension {
            Some(Extension::Sdwa(sdwa)) if number < 2 => match sdwa_field(sdwa.sources[number]) {
                Some((shift, bits)) if sdwa.sign_extend[number] => Select::Field { shift, ty: Type::signed(bits) },
                Some((shift, bits)) => Select::Field { shift, ty: Type::unsigned(bits) },
                None => Select::Whole,
            },
            // Two bits of `op_sel` choose a byte, and RDNA has them the other way round.
            _ if ty.bits == 8 && self.major() == 9 => Select::from_bit(u32::from(8 * (fields.op_sel & 3))),
            _ if ty.bits == 8 => Select::from_bit(u32::from(16 * (fields.op_sel & 1) + 4 * (fields.op_sel & 2))),
            _ if ty == F32 => Select::Whole,
            _ => Select::from_bit(16 * u32::from(high || (bit(fields.op_sel) && ty.bits <= 32))),
        };
        self.signed_source(fields, number, code, ty, select)
    }

    /// Source number `number`, with its `abs` and `neg`.
    pub(super) fn signed_source(
        &mut self,
        fields: &Vector,
        number: usize,
        code: u16,
        ty: Type,
        select: Select,
    ) -> Result<Source, Trap> {
        let (place, [abs, neg]) = (self.place(code, ty)?, [fields.abs, fields.neg].map(|bits| bits >> number & 1 == 1));
        self.mention_signs(abs, neg);
        Ok(Source { select, ..Source::new(place, ty) }.with_signs(abs, neg))
    }

    fn destination(&mut self, fields: &Vector, ty: Type, shorthand: Shorthand) -> Result<Destination, Trap> {
        let (register, high) = self.split_half(fields, fields.destination, ty);
        let row = self.vgprs(register, ty.words())?;
        if let Some(Extension::Sdwa(Sdwa { destination, unused, .. })) = fields.extension
            && let Some((shift, bits)) = sdwa_field(destination)
        {
            let rest = [Rest::Zero, Rest::SignExtend, Rest::Keep, Rest::Keep][usize::from(unused)];
            return Ok(Destination::Field { row, shift, bits, rest });
        }
        if ty.bits > 16 {
            return Ok(Destination::Rows(row));
        } else if ty.bits == 8 {
            return Ok(Destination::Field {
                row,
                shift: u32::from(8 * (fields.op_sel >> 2)),
                bits: 8,
                rest: Rest::Keep,
            });
        }
        // gfx9 keeps the other half only in the instructions that it added or changed.
        let mnemonic = self.instruction.mnemonic;
        let is_new = shorthand != Shorthand::None
            || ["mad_", "fma_", "fixup_", "3_", "v_add_i16", "v_sub_i16", "_pk_", "_scale"]
                .iter()
                .any(|part| mnemonic.contains(part));
        let keeps = self.major() >= 10 || (self.major() == 9 && is_new && !mnemonic.contains("legacy"));
        let shift = 16 * u32::from(high || fields.op_sel & 8 != 0);
        Ok(Destination::Field { row, shift, bits: 16, rest: if keeps { Rest::Keep } else { Rest::Zero } })
    }

    fn swap(&mut self, fields: &Vector, ty: Type) -> Bound {
        let other = fields.sources[0].checked_sub(VGPR).ok_or_else(|| Trap::illegal("it swaps with a scalar"))?;
        let [first, second] = [fields.destination, other].map(|register| {
            let (register, high) = self.split_half(fields, register, ty);
            Ok((self.vgprs(register, 1)?, 16 * u32::from(high)))
        });
        let moving = |(from, from_shift), (row, shift)| {
            let source = Source { select: Select::from_bit(from_shift), ..Source::new(Place::Row(from), ty) };
            let half = Destination::Field { row, shift, bits: 16, rest: Rest::Keep };
            let operation = self.operation(&Name::new("mov", ty), Variant::default())?;
            Ok(Alu::new(operation, vec![source], if ty == U16 { half } else { Destination::Rows(row) }))
        };
        let (first, second) = (first?, second?);
        moving(first, second)?.into_step_with(moving(second, first)?)
    }
}

fn with_output_modifiers(alu: Alu, fields: &Vector) -> Alu {
    if !alu.operation.result.is_some_and(Type::is_float) {
        return alu;
    }
    Alu { scale: [1.0, 2.0, 4.0, 0.5][usize::from(fields.omod)], clamp: fields.clamp, ..alu }
}

/// The shift and width that an SDWA selector stands for, unless it is the whole register.
fn sdwa_field(selector: u16) -> Option<(u32, u32)> {
    match u32::from(selector) {
        byte @ 0..4 => Some((8 * byte, 8)),
        half @ 4..6 => Some((16 * (half - 4), 16)),
        _ => None,
    }
}
