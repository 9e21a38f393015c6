//! Scalar ALU instructions.

use super::operand::{Mention, Uniform};
use super::{Binder, Bound, simple};
use crate::gpu::decode::{Format, Scalar};
use crate::gpu::fault::Trap;
use crate::gpu::ops::Name;
use crate::gpu::ops::compare::Predicate;
use crate::gpu::ops::integer::{self, Integers};
use crate::gpu::ops::number::{Type, U32};
use crate::gpu::wave::EXEC;

/// What an operation leaves in `scc`.
#[derive(Clone, Copy)]
enum Condition {
    Unchanged,
    NonZero,
    /// A carry, a borrow or a signed overflow.
    DidNotFit,
    Less,
    Greater,
}

fn condition(name: &Name) -> Condition {
    match name.stem {
        "add" | "sub" if name.result.bits == 64 => Condition::Unchanged,
        "add" | "sub" | "addc" | "subb" | "lshl1_add" | "lshl2_add" | "lshl3_add" | "lshl4_add" => Condition::DidNotFit,
        "and" | "or" | "xor" | "nand" | "nor" | "xnor" | "andn2" | "orn2" | "not" | "lshl" | "shr" | "scalar_bfe"
        | "bcnt0" | "bcnt1" | "abs" | "absdiff" | "wqm" | "quadmask" => Condition::NonZero,
        "min" => Condition::Less,
        "max" => Condition::Greater,
        _ => Condition::Unchanged,
    }
}

/// Where an operation's source comes from.
#[derive(Clone, Copy)]
enum Origin {
    Field(usize),
    Immediate,
    Destination,
}

impl Binder<'_> {
    pub(super) fn scalar(&mut self, fields: &Scalar) -> Bound {
        use Origin::{Destination, Field, Immediate};
        let name = self.name(self.operation_text());
        if let Some(bound) = self.control(fields, &name) {
            return bound;
        }
        if name.source.is_float() || name.result.is_float() {
            return self.scalar_float(fields, name);
        }
        let (stem, order) = match name.stem.split_once('_') {
            Some(("cmp" | "cmpk", test)) => return self.compare(fields, test, name.source),
            _ => match name.stem {
                "bitcmp0" | "bitcmp1" => return self.test_bit(fields, &name),
                "movrels" | "movreld" => return self.move_indexed(fields, &name),
                stem if stem.ends_with("exec") => return self.update_exec(fields, &name),
                "movk" => ("mov", [Immediate; 2]),
                "addk" => ("add", [Destination, Immediate]),
                "mulk" => ("mul", [Destination, Immediate]),
                "cmovk" => ("cndmask", [Destination, Immediate]),
                "cmov" => ("cndmask", [Destination, Field(0)]),
                "bitset0" | "bitset1" => (name.stem, [Field(0), Destination]),
                "bfe" => ("scalar_bfe", [Field(0), Field(1)]),
                stem => (stem, [Field(0), Field(1)]),
            },
        };
        self.arithmetic(fields, Name { stem, ..name }, order)
    }

    fn arithmetic(&mut self, fields: &Scalar, name: Name, order: [Origin; 2]) -> Bound {
        let formula = integer::formula(name.stem).ok_or_else(|| self.lacking())?;
        let (result, types) = formula.types(&name);
        let (register, words) = (self.sgprs(fields.destination, result.words())?, result.words());
        let mut sources = [(Uniform::Constant(0), U32); 2];
        for ((source, from), ty) in sources.iter_mut().zip(order).zip(types) {
            let uniform = match from {
                Origin::Field(number) => self.uniform(fields.sources[number], ty)?,
                Origin::Immediate => self.immediate(fields, ty),
                Origin::Destination => Uniform::Register { first: register, words: words as u8 },
            };
            *source = (uniform, ty);
        }
        let (apply, condition) = (formula.apply, condition(&name));
        simple(move |wave| {
            let [a, b] = sources.map(|(source, ty)| ty.integer(source.read(wave)));
            let exact = apply(&Integers { flag: wave.scc, ..Integers::new(name.source, a, b) });
            wave.set_scalar(register, words, exact as u64);
            wave.scc = match condition {
                Condition::Unchanged => wave.scc,
                Condition::NonZero => exact as u64 & result.mask() != 0,
                Condition::DidNotFit => !result.holds(exact),
                Condition::Less => a < b,
                Condition::Greater => a > b,
            };
        })
    }

    fn immediate(&mut self, fields: &Scalar, ty: Type) -> Uniform {
        self.mentions.push(Mention::Literal(fields.immediate.into()));
        Uniform::Constant(Type { bits: 16, ..ty }.integer(fields.immediate.into()) as u64)
    }

    fn compare(&mut self, fields: &Scalar, test: &str, ty: Type) -> Bound {
        let predicate = Predicate::parse(test).ok_or_else(|| self.lacking())?;
        let (a, b) = match fields.format {
            Format::Sopk => (self.uniform(fields.destination, ty)?, self.immediate(fields, ty)),
            _ => (self.uniform(fields.sources[0], ty)?, self.uniform(fields.sources[1], ty)?),
        };
        simple(move |wave| wave.scc = predicate.holds(ty.integer(a.read(wave)).partial_cmp(&ty.integer(b.read(wave)))))
    }

    fn test_bit(&mut self, fields: &Scalar, name: &Name) -> Bound {
        let (value, position) = (self.uniform(fields.sources[0], name.source)?, self.uniform(fields.sources[1], U32)?);
        let (bits, wanted) = (u64::from(name.source.bits), u64::from(name.stem == "bitcmp1"));
        simple(move |wave| wave.scc = value.read(wave) >> (position.read(wave) % bits) & 1 == wanted)
    }

    /// `s_and_saveexec` and its kin, which keep the old `exec`, and the `wrexec` ones, which keep the new.
    fn update_exec(&mut self, fields: &Scalar, name: &Name) -> Bound {
        let (stem, keeps) = name.stem.rsplit_once('_').ok_or_else(|| self.lacking())?;
        let (ty, keeps_old) = (name.result, keeps == "saveexec");
        let apply = integer::formula(Name::new(stem, ty).stem).ok_or_else(|| self.lacking())?.apply;
        let (register, source) = (self.sgprs(fields.destination, ty.words())?, self.uniform(fields.sources[0], ty)?);
        simple(move |wave| {
            let old = wave.scalar(EXEC, ty.words());
            let new = apply(&Integers::new(ty, source.read(wave).into(), old.into())) as u64 & ty.mask();
            wave.set_scalar(register, ty.words(), if keeps_old { old } else { new });
            wave.set_scalar(EXEC, ty.words(), new);
            wave.scc = new != 0;
        })
    }

    fn move_indexed(&mut self, fields: &Scalar, name: &Name) -> Bound {
        let (words, given) = (name.result.words(), self.target.registers.scalar);
        let (register, source) =
            (self.sgprs(fields.destination, words)?, self.uniform(fields.sources[0], name.source)?);
        // Out of range, the hardware reads s0 and writes nothing.
        let index = move |first: u8, m0: u32| {
            u8::try_from(m0.wrapping_add(first.into())).ok().filter(|&first| usize::from(first) + words <= given)
        };
        match source {
            _ if name.stem == "movreld" => simple(move |wave| {
                if let Some(register) = index(register, wave.m0()) {
                    wave.set_scalar(register, words, source.read(wave));
                }
            }),
            Uniform::Register { first, .. } => simple(move |wave| {
                wave.set_scalar(register, words, wave.scalar(index(first, wave.m0()).unwrap_or(0), words));
            }),
            _ => Err(Trap::illegal("its source is not a register")),
        }
    }
}
