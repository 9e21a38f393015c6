//! The types that mnemonics end in, and conversion between their bits and the host's widest numbers.
//!
//! Operations are written once, on `i128` or `f64`. Both hold every narrower type exactly, and for the basic float
//! operations, rounding to `f64` first does not change the narrower result.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Plain bits too.
    Unsigned,
    Signed,
    Float(Encoding),
    /// Two 16-bit floats that an operation takes apart itself.
    Pair(Encoding),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    mantissa: u8,
    specials: Specials,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Specials {
    Ieee,
    /// OCP's E4M3: no infinity, and NaN is all ones.
    OnlyNan,
    /// CDNA 3's 8-bit floats: no infinity, NaN in place of -0, and a bias one higher.
    NanForNegativeZero,
    /// OCP's E2M1, all of whose values are numbers.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub class: Class,
    pub bits: u32,
}

pub const U16: Type = Type::unsigned(16);
pub const U32: Type = Type::unsigned(32);
pub const U64: Type = Type::unsigned(64);
pub const I32: Type = Type::signed(32);
pub const F16: Type = Type::float(16, 10, Specials::Ieee);
pub const BF16: Type = Type::float(16, 7, Specials::Ieee);
pub const F32: Type = Type::float(32, 23, Specials::Ieee);
pub const F64: Type = Type::float(64, 52, Specials::Ieee);

impl Type {
    pub const fn unsigned(bits: u32) -> Self {
        Self { class: Class::Unsigned, bits }
    }

    pub const fn signed(bits: u32) -> Self {
        Self { class: Class::Signed, bits }
    }

    const fn float(bits: u32, mantissa: u8, specials: Specials) -> Self {
        Self { class: Class::Float(Encoding { mantissa, specials }), bits }
    }

    /// Reads `f32`, `u24` and the like. `fnuz` says which kind of 8-bit floats the chip has.
    pub fn parse(name: &str, fnuz: bool) -> Option<Self> {
        let digits = name.trim_start_matches(char::is_alphabetic);
        Some(match (&name[..name.len() - digits.len()], digits.parse().ok()?) {
            ("b" | "u" | "iu", bits) => Self::unsigned(bits),
            ("i", bits) => Self::signed(bits),
            ("f", 16) => F16,
            ("f", 32) => F32,
            ("f", 64) => F64,
            ("bf", 16) => BF16,
            ("fp", 8) => Self::float(8, 3, if fnuz { Specials::NanForNegativeZero } else { Specials::OnlyNan }),
            ("bf", 8) => Self::float(8, 2, if fnuz { Specials::NanForNegativeZero } else { Specials::Ieee }),
            ("fp", 4) => Self::float(4, 1, Specials::None),
            _ => return None,
        })
    }

    /// A register full of values of this type.
    pub fn packed(self) -> Self {
        match self.class {
            Class::Float(encoding) if self.bits == 16 => Self { class: Class::Pair(encoding), bits: 32 },
            _ => U32,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self.class, Class::Float(_))
    }

    pub fn is_signed(self) -> bool {
        self.class == Class::Signed
    }

    /// How many registers hold one.
    pub fn words(self) -> usize {
        self.bits.div_ceil(32) as usize
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits - 1)
    }

    /// The integer in the low bits of `raw`.
    #[inline]
    pub fn integer(self, raw: u64) -> i128 {
        let unused = 64 - self.bits;
        if self.is_signed() { ((raw << unused) as i64 >> unused).into() } else { (raw << unused >> unused).into() }
    }

    #[inline]
    pub fn holds(self, integer: i128) -> bool {
        self.integer(integer as u64) == integer
    }

    pub fn saturate(self, integer: i128) -> i128 {
        let lowest = if self.is_signed() { -i128::from(self.sign_bit()) } else { 0 };
        integer.clamp(lowest, lowest + i128::from(self.mask()))
    }

    /// The value in the low bits of `raw`. Integers must be narrower than 64 bits.
    #[inline(always)]
    pub fn value(self, raw: u64) -> f64 {
        match self.class {
            Class::Float(_) if self.bits == 32 => f32::from_bits(raw as u32).into(),
            Class::Float(_) if self.bits == 64 => f64::from_bits(raw),
            _ if self == BF16 => f32::from_bits((raw as u32) << 16).into(),
            _ if self == F16 => widen_half(raw as u32).into(),
            Class::Float(encoding) => self.small_value(encoding, raw),
            _ => self.integer(raw) as i64 as f64,
        }
    }

    /// The bits of `value`. A float rounds to nearest even; an integer truncates and saturates, and NaN gives 0.
    #[inline]
    pub fn encode(self, value: f64) -> u64 {
        match self.class {
            Class::Float(_) if self.bits == 32 => (value as f32).to_bits().into(),
            Class::Float(_) if self.bits == 64 => value.to_bits(),
            Class::Float(encoding) => self.small_bits(encoding, value),
            _ => self.saturate((value as i64).into()) as u64 & self.mask(),
        }
    }

    pub fn encode_toward_zero(self, value: f64) -> u64 {
        let nearest = self.encode(value);
        nearest - u64::from(self.value(nearest).abs() > value.abs())
    }

    /// The nearest value of this type.
    #[inline]
    pub fn round(self, value: f64) -> f64 {
        self.value(self.encode(value))
    }

    pub fn mantissa_bits(self) -> u32 {
        match self.class {
            Class::Float(encoding) => encoding.mantissa.into(),
            _ => 0,
        }
    }

    /// The exponent of the smallest normal number.
    pub fn min_exponent(self) -> i32 {
        let higher_bias = matches!(self.class, Class::Float(Encoding { specials: Specials::NanForNegativeZero, .. }));
        2 - (1 << (self.bits - self.mantissa_bits() - 2)) - i32::from(higher_bias)
    }

    /// The biased exponent field of a float's bits.
    pub fn exponent_field(self, raw: u64) -> i32 {
        ((raw & (self.sign_bit() - 1)) >> self.mantissa_bits()) as i32
    }

    /// A float's bits, with a denormal turned into zero.
    pub fn flush(self, raw: u64) -> u64 {
        if self.exponent_field(raw) == 0 { raw & self.sign_bit() } else { raw }
    }

    /// The magnitude, as bits, just above that of the largest finite number.
    fn overflow(self, encoding: Encoding) -> u64 {
        match encoding.specials {
            Specials::Ieee => self.sign_bit() - (1 << encoding.mantissa),
            Specials::OnlyNan => self.sign_bit() - 1,
            Specials::NanForNegativeZero | Specials::None => self.sign_bit(),
        }
    }

    fn small_value(self, encoding: Encoding, raw: u64) -> f64 {
        let (mantissa, magnitude) = (u32::from(encoding.mantissa), raw & (self.sign_bit() - 1));
        let sign = (raw & self.sign_bit()) << (64 - self.bits);
        let exponent = self.exponent_field(raw);
        let fraction = magnitude & ((1 << mantissa) - 1);
        let size = if magnitude >= self.overflow(encoding) {
            let quiet = u64::from(fraction != 0) << 51;
            f64::from_bits(f64::INFINITY.to_bits() | quiet | fraction << (52 - mantissa))
        } else if magnitude == 0 && sign != 0 && encoding.specials == Specials::NanForNegativeZero {
            f64::NAN
        } else {
            let significand = (fraction | u64::from(exponent != 0) << mantissa) as i32;
            f64::from(significand) * power_of_two(exponent.max(1) - 1 + self.min_exponent() - mantissa as i32)
        };
        f64::from_bits(sign | size.to_bits())
    }

    fn small_bits(self, encoding: Encoding, value: f64) -> u64 {
        let (mantissa, overflow) = (u32::from(encoding.mantissa), self.overflow(encoding));
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        let magnitude = if value.is_nan() && encoding.specials == Specials::Ieee {
            overflow | (value.to_bits() | 1 << 51) >> (52 - mantissa) & ((1 << mantissa) - 1)
        } else if value.abs() < 1e300 {
            let exponent = (F64.exponent_field(value.to_bits()) - 1023).max(self.min_exponent());
            let significand = (value.abs() * power_of_two(mantissa as i32 - exponent)).round_ties_even() as u64;
            // The leading one, and any carry out of the mantissa, add themselves to the exponent field.
            ((((exponent - self.min_exponent()) as u64) << mantissa) + significand).min(overflow)
        } else {
            overflow
        };
        match encoding.specials {
            Specials::NanForNegativeZero if magnitude == 0 => 0,
            Specials::None => sign | magnitude.min(overflow - 1),
            _ => sign | magnitude,
        }
    }
}

/// The `f16` in the low bits, in steps that the host's compiler can vectorise.
#[inline(always)]
fn widen_half(raw: u32) -> f32 {
    let size = match raw & 0x7fff {
        magnitude @ ..0x400 => (magnitude as i32 as f32 / (1 << 24) as f32).to_bits(),
        magnitude => (magnitude << 13) + if magnitude < 0x7c00 { 112 << 23 } else { 224 << 23 },
    };
    f32::from_bits((raw & 0x8000) << 16 | size)
}

/// For exponents of normal numbers.
#[inline]
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// A fraction in [0.5, 1) and its exponent. Zero, infinity and NaN come back as they are, with exponent 0.
pub fn frexp(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let shift = if value.is_subnormal() { 64 } else { 0 };
    let bits = (value * power_of_two(shift)).to_bits();
    (f64::from_bits(bits & !(0x7ff << 52) | 1022 << 52), F64.exponent_field(bits) - 1022 - shift)
}

/// `value` times two to the `exponent`, rounded once.
pub fn ldexp(value: f64, exponent: i32) -> f64 {
    let (fraction, own) = frexp(value);
    let total = own.saturating_add(exponent).clamp(-2000, 2000);
    fraction * power_of_two(total / 2) * power_of_two(total - total / 2)
}
