//! From operand codes to registers and constants.

use std::fmt;
use std::ops::Range;

use super::Binder;
use super::registers::FIRST_SCALAR;
use crate::gpu::decode::{LITERAL, VGPR};
use crate::gpu::fault::Trap;
use crate::gpu::ops::number::{Class, F32, F64, Type};
use crate::gpu::wave::{DISCARD, EXEC, M0, OLD_FLAT_SCRATCH, TTMP, VCC, Wave};
use crate::gpu::{PRIVATE_APERTURE, SHARED_APERTURE};

const NULL: u8 = 125;

/// 1/(2 pi) as the hardware has it, one unit below the nearest `f64`.
const INVERSE_TWO_PI: f64 = f64::from_bits(0x3fc4_5f30_6dc9_c882);
const FLOAT_CONSTANTS: [f64; 9] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, INVERSE_TWO_PI];

/// A value that is the same in all lanes.
#[derive(Clone, Copy)]
pub enum Uniform {
    Register {
        first: u8,
        words: u8,
    },
    Constant(u64),
    Scc,
    /// Whether a lane mask is empty.
    IsZero(u8),
}

impl Uniform {
    #[inline]
    pub fn read(self, wave: &Wave) -> u64 {
        match self {
            Self::Register { first, words } => wave.scalar(first, words.into()),
            Self::Constant(value) => value,
            Self::Scc => wave.scc.into(),
            Self::IsZero(register) => (wave.mask(register) == 0).into(),
        }
    }

    /// The scalar registers that hold it, as [`Effects`](super::Effects) numbers them.
    pub fn registers(self) -> Range<usize> {
        let Self::Register { first, words } = self else { return 0..0 };
        let first = FIRST_SCALAR + usize::from(first);
        first..first + usize::from(words)
    }
}

#[derive(Clone, Copy)]
pub enum Place {
    /// An index into the wave's rows.
    Row(usize),
    Uniform(Uniform),
}

/// An operand as reports spell it.
pub enum Mention {
    Scalar(u8, usize),
    Vector(char, usize, usize),
    Integer(i64),
    Float(f64),
    Literal(u32),
    Named(&'static str),
    Offset(i64),
    Absolute(Box<Mention>),
    Negated(Box<Mention>),
}

impl fmt::Display for Mention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut registers = |file: &dyn fmt::Display, first: usize, count: usize| match count {
            1 => write!(f, "{file}{first}"),
            _ => write!(f, "{file}[{first}:{}]", first + count - 1),
        };
        match *self {
            Self::Vector(file, first, count) => registers(&file, first, count),
            Self::Scalar(first @ ..VCC, count) => registers(&"s", first.into(), count),
            Self::Scalar(first @ TTMP..M0, count) => registers(&"ttmp", (first - TTMP).into(), count),
            Self::Scalar(M0, _) => f.write_str("m0"),
            Self::Scalar(NULL, _) => f.write_str("null"),
            Self::Scalar(first, count) => {
                let half = if count > 1 { "" } else { ["_lo", "_hi"][usize::from(first % 2)] };
                write!(f, "{}{half}", if first >= EXEC { "exec" } else { "vcc" })
            }
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Literal(value) => write!(f, "{value:#x}"),
            Self::Named(name) => f.write_str(name),
            Self::Offset(offset) => write!(f, "offset:{offset}"),
            Self::Absolute(ref operand) => write!(f, "|{operand}|"),
            Self::Negated(ref operand) => write!(f, "neg({operand})"),
        }
    }
}

impl Binder<'_> {
    /// The type of a lane mask.
    pub(super) fn mask_type(&self) -> Type {
        Type::unsigned(self.target.registers.lanes as u32)
    }

    /// The first of `count` scalar registers.
    pub(super) fn sgprs(&mut self, code: u16, count: usize) -> Result<u8, Trap> {
        let first = match code as u8 {
            _ if code > 127 => return Err(Trap::illegal(format!("operand {code} is not a scalar register"))),
            M0 if self.major() >= 11 => NULL,
            NULL if self.major() >= 11 => M0,
            register => register,
        };
        self.mentions.push(match (first, count) {
            _ if self.major() >= 10 => Mention::Scalar(first, count),
            (OLD_FLAT_SCRATCH, 2) => Mention::Named("flat_scratch"),
            (OLD_FLAT_SCRATCH, 1) => Mention::Named("flat_scratch_lo"),
            (_, 1) if first == OLD_FLAT_SCRATCH + 1 => Mention::Named("flat_scratch_hi"),
            _ => Mention::Scalar(first, count),
        });
        let (given, end) = (self.target.registers.scalar, usize::from(first) + count);
        match first {
            NULL if self.major() >= 10 => Ok(DISCARD),
            // Before gfx10, s102 and up name special registers.
            ..OLD_FLAT_SCRATCH if end > given => {
                Err(Trap::illegal(format!("it uses s{}, and has only {given} SGPRs", end - 1)))
            }
            _ if end > 128 || first == NULL => Err(Trap::illegal("it uses a scalar register that does not exist")),
            _ => {
                self.note_registers(FIRST_SCALAR + usize::from(first), count);
                Ok(first)
            }
        }
    }

    pub(super) fn vgprs(&mut self, first: u16, count: usize) -> Result<usize, Trap> {
        self.rows(first, count, false)
    }

    /// The row of the first of `count` vector or accumulation registers.
    pub(super) fn rows(&mut self, first: u16, count: usize, accumulators: bool) -> Result<usize, Trap> {
        let (registers, first) = (self.target.registers, usize::from(first));
        let (file, base, given) = match accumulators {
            false => ('v', 0, registers.vector),
            true => ('a', registers.first_accumulator, registers.rows.saturating_sub(registers.first_accumulator)),
        };
        self.mentions.push(Mention::Vector(file, first, count));
        if first + count > given {
            return Err(Trap::illegal(format!(
                "it uses {file}{}, and has only {given} such registers",
                first + count - 1
            )));
        }
        if count > 1 && first % 2 == 1 && self.target.chip.has_unified_registers() {
            return Err(Trap::illegal(format!(
                "a tuple starts at {file}{first}, and this chip needs an even register"
            )));
        }
        self.note_registers(base + first, count);
        Ok(base + first)
    }

    pub(super) fn place(&mut self, code: u16, ty: Type) -> Result<Place, Trap> {
        match code.checked_sub(VGPR) {
            Some(register) => self.vgprs(register, ty.words()).map(Place::Row),
            None => self.uniform(code, ty).map(Place::Uniform),
        }
    }

    pub(super) fn uniform(&mut self, code: u16, ty: Type) -> Result<Uniform, Trap> {
        let constant = |value: u64| Uniform::Constant(if ty.bits > 32 { value } else { value & u64::from(u32::MAX) });
        let (mention, uniform) = match code {
            ..128 => {
                return Ok(match self.sgprs(code, ty.words())? {
                    DISCARD => Uniform::Constant(0),
                    first => Uniform::Register { first, words: ty.words() as u8 },
                });
            }
            128..=208 => {
                let value = if code <= 192 { i64::from(code) - 128 } else { 192 - i64::from(code) };
                (Mention::Integer(value), constant(value as u64))
            }
            235 => (Mention::Named("src_shared_base"), constant(SHARED_APERTURE)),
            236 => (Mention::Named("src_shared_limit"), constant(SHARED_APERTURE | u64::from(u32::MAX))),
            237 => (Mention::Named("src_private_base"), constant(PRIVATE_APERTURE)),
            238 => (Mention::Named("src_private_limit"), constant(PRIVATE_APERTURE | u64::from(u32::MAX))),
            240..=248 => {
                let value = FLOAT_CONSTANTS[usize::from(code - 240)];
                (Mention::Float(value), constant(float_constant_type(ty).encode(value)))
            }
            251 => (Mention::Named("src_vccz"), Uniform::IsZero(VCC)),
            252 => (Mention::Named("src_execz"), Uniform::IsZero(EXEC)),
            253 => (Mention::Named("src_scc"), Uniform::Scc),
            LITERAL => {
                let literal = self.instruction.literal;
                let value = match ty {
                    F64 => u64::from(literal) << 32,
                    _ if ty.is_signed() => literal as i32 as u64,
                    _ => literal.into(),
                };
                (Mention::Literal(if ty.bits == 16 { literal & 0xffff } else { literal }), constant(value))
            }
            _ => return Err(Trap::illegal(format!("operand {code} is not allowed here"))),
        };
        self.mentions.push(mention);
        Ok(uniform)
    }

    /// Shows the modifiers of the operand that was met last.
    pub(super) fn mention_signs(&mut self, abs: bool, neg: bool) {
        let absolute = self.mentions.pop().map(|last| if abs { Mention::Absolute(last.into()) } else { last });
        self.mentions.extend(absolute.map(|last| if neg { Mention::Negated(last.into()) } else { last }));
    }

    pub(super) fn offset(&mut self, offset: i64) -> u64 {
        if offset != 0 {
            self.mentions.push(Mention::Offset(offset));
        }
        offset as u64
    }
}

/// The form that a constant such as 1.0 takes in an operand of type `ty`.
fn float_constant_type(ty: Type) -> Type {
    match ty.class {
        Class::Float(encoding) | Class::Pair(encoding) if ty.bits == 16 || !ty.is_float() => {
            Type { class: Class::Float(encoding), bits: 16 }
        }
        _ if ty.bits > 32 => F64,
        _ => F32,
    }
}
