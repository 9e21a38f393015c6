//! Integer and bit operations, for the scalar unit, the vector unit and atomics alike.

use super::number::{I32, Type, U32};
use super::{Lane, Name, Operation, RowKernel, Variant, each_lane, whole_row};

/// Sources, extended as their types say. The exact result is cut to its type; a result that did not fit is a carry.
pub struct Integers {
    pub a: i128,
    pub b: i128,
    pub c: i128,
    pub flag: bool,
    pub lane: usize,
    /// The last type in the mnemonic.
    pub ty: Type,
}

impl Integers {
    pub fn new(ty: Type, a: i128, b: i128) -> Self {
        Self { a, b, c: 0, flag: false, lane: 0, ty }
    }

    /// A shift count or a bit's position, of which only the low bits count.
    #[inline]
    fn count(&self, value: i128) -> u32 {
        value as u32 & (self.ty.bits - 1)
    }

    fn bits(&self) -> u64 {
        self.a as u64 & self.ty.mask()
    }

    /// `width` bits of `a` from `offset` on, extended as the type says.
    fn field(&self, offset: u32, width: u32) -> i128 {
        if width == 0 { 0 } else { Type { bits: width.min(64), ..self.ty }.integer((self.a >> offset) as u64) }
    }

    /// The elements of `a` and `b`, where each holds a register full of the mnemonic's type.
    fn elements(&self) -> impl Iterator<Item = (u32, i128, i128)> {
        let element = |value: i128, shift: u32| self.ty.integer((value >> shift) as u64);
        (0..32).step_by(self.ty.bits as usize).map(move |shift| (shift, element(self.a, shift), element(self.b, shift)))
    }

    /// The set bits of `a` that stand for lanes below this one, if `a` starts at lane `first`.
    fn lanes_below(&self, first: usize) -> i128 {
        (self.a & ((1 << self.lane.saturating_sub(first)) - 1)).count_ones().into()
    }
}

pub struct Formula {
    signature: &'static str,
    pub apply: fn(&Integers) -> i128,
    /// The same, specialised for one type.
    rows: Option<(Type, RowKernel)>,
}

impl Formula {
    /// The types of the result and of the sources.
    pub fn types(&self, name: &Name) -> (Type, Vec<Type>) {
        let (result, sources, _) = name.signature(self.signature);
        (result, sources)
    }
}

fn plain(signature: &'static str, apply: fn(&Integers) -> i128) -> Formula {
    Formula { signature, apply, rows: None }
}

/// A formula that is common enough to be worth a vectorised copy for one type.
macro_rules! common {
    ($signature:literal, $ty:ident, $apply:expr) => {{
        const APPLY: fn(&Integers) -> i128 = $apply;
        let rows: RowKernel = |inputs, outputs| {
            whole_row(inputs, outputs, |lane| APPLY(&extend(lane, [$ty; 3], $ty)) as u32);
        };
        Formula { signature: $signature, apply: APPLY, rows: Some(($ty, rows)) }
    }};
}

#[inline(always)]
fn extend(Lane { raw, flag, index, .. }: Lane, types: [Type; 3], ty: Type) -> Integers {
    let (a, b, c) = (types[0].integer(raw[0]), types[1].integer(raw[1]), types[2].integer(raw[2]));
    Integers { a, b, c, flag, lane: index, ty }
}

pub fn formula(stem: &str) -> Option<Formula> {
    Some(match stem {
        "mov" | "sext" => common!("r:s", U32, |x| x.a),
        "cndmask" => common!("r:ss?", U32, |x| if x.flag { x.b } else { x.a }),
        "cselect" => plain("r:ss?", |x| if x.flag { x.a } else { x.b }),

        "add" => common!("r:ss", U32, |x| x.a + x.b),
        "sub" => common!("r:ss", U32, |x| x.a - x.b),
        "subrev" => plain("r:ss", |x| x.b - x.a),
        "addc" => plain("r:ss?", |x| x.a + x.b + i128::from(x.flag)),
        "subb" => plain("r:ss?", |x| x.a - x.b - i128::from(x.flag)),
        "subbrev" => plain("r:ss?", |x| x.b - x.a - i128::from(x.flag)),
        "add3" => common!("r:sss", U32, |x| x.a + x.b + x.c),
        "mul" => common!("r:ss", U32, |x| x.a.wrapping_mul(x.b)),
        "mul_hi" => plain("r:ss", |x| (x.a * x.b) >> 32),
        "mad" | "mad_legacy" => plain("r:ssr", |x| x.a * x.b + x.c),
        "abs" => plain("r:s", |x| x.a.abs()),
        "absdiff" => plain("r:ss", |x| x.ty.integer((x.a - x.b) as u64).abs()),

        "min" => plain("r:ss", |x| x.a.min(x.b)),
        "max" => plain("r:ss", |x| x.a.max(x.b)),
        "min3" => plain("r:sss", |x| x.a.min(x.b).min(x.c)),
        "max3" => plain("r:sss", |x| x.a.max(x.b).max(x.c)),
        "med3" => plain("r:sss", |x| x.c.clamp(x.a.min(x.b), x.a.max(x.b))),
        "minmax" => plain("r:sss", |x| x.a.min(x.b).max(x.c)),
        "maxmin" => plain("r:sss", |x| x.a.max(x.b).min(x.c)),

        "not" => plain("r:s", |x| !x.a),
        "and" => common!("r:ss", U32, |x| x.a & x.b),
        "or" => common!("r:ss", U32, |x| x.a | x.b),
        "xor" => common!("r:ss", U32, |x| x.a ^ x.b),
        "nand" => plain("r:ss", |x| !(x.a & x.b)),
        "nor" => plain("r:ss", |x| !(x.a | x.b)),
        "xnor" => plain("r:ss", |x| !(x.a ^ x.b)),
        "andn1" => plain("r:ss", |x| !x.a & x.b),
        "andn2" => plain("r:ss", |x| x.a & !x.b),
        "orn1" => plain("r:ss", |x| !x.a | x.b),
        "orn2" => plain("r:ss", |x| x.a | !x.b),
        "or3" => plain("r:sss", |x| x.a | x.b | x.c),
        "xor3" => plain("r:sss", |x| x.a ^ x.b ^ x.c),
        "and_or" => plain("r:sss", |x| x.a & x.b | x.c),
        "xad" => plain("r:sss", |x| (x.a ^ x.b) + x.c),
        "bfi" => plain("r:sss", |x| x.a & x.b | !x.a & x.c),

        "lshl" => plain("r:sn", |x| x.a << x.count(x.b)),
        "shr" => plain("r:sn", |x| x.a >> x.count(x.b)),
        "lshlrev" => common!("r:ns", U32, |x| ((x.b as u64) << x.count(x.a)).into()),
        "shrrev" => common!("r:ns", I32, |x| x.b >> x.count(x.a)),
        "lshl_add" => common!("r:sns", U32, |x| i128::from((x.a as u64) << x.count(x.b)) + x.c),
        "lshl_or" => plain("r:sns", |x| x.a << x.count(x.b) | x.c),
        "add_lshl" => plain("r:ssn", |x| (x.a + x.b) << x.count(x.c)),
        "lshl1_add" => plain("r:ss", |x| (x.a << 1) + x.b),
        "lshl2_add" => plain("r:ss", |x| (x.a << 2) + x.b),
        "lshl3_add" => plain("r:ss", |x| (x.a << 3) + x.b),
        "lshl4_add" => plain("r:ss", |x| (x.a << 4) + x.b),
        "alignbit" => plain("r:sss", |x| (x.a << 32 | x.b) >> (x.c & 31)),
        "alignbyte" => plain("r:sss", |x| (x.a << 32 | x.b) >> (8 * (x.c & 3))),
        "perm" => plain("r:sss", permute_bytes),

        "bfe" => plain("r:snn", |x| x.field(x.count(x.b), x.count(x.c))),
        "scalar_bfe" => plain("r:sn", |x| x.field(x.count(x.b), (x.b >> 16) as u32 & 127)),
        "bfm" => plain("r:nn", |x| ((1 << x.count(x.a)) - 1) << x.count(x.b)),
        "bitset0" => plain("r:nr", |x| x.b & !(1 << x.count(x.a))),
        "bitset1" => plain("r:nr", |x| x.b | 1 << x.count(x.a)),
        "brev" => plain("r:s", |x| (x.bits().reverse_bits() >> (64 - x.ty.bits)).into()),
        "bcnt" => plain("r:sr", |x| i128::from(x.bits().count_ones()) + x.b),
        "bcnt1" => plain("r:s", |x| x.bits().count_ones().into()),
        "bcnt0" => plain("r:s", |x| (x.ty.bits - x.bits().count_ones()).into()),
        "mbcnt_lo" => plain("r:sr", |x| x.lanes_below(0) + x.b),
        "mbcnt_hi" => plain("r:sr", |x| x.lanes_below(32) + x.b),
        // Of a signed type, this counts the copies of the sign bit.
        "clz" => plain("r:s", |x| match (if x.a < 0 { !x.a } else { x.a }) as u64 {
            0 => -1,
            bits => (bits.leading_zeros() + x.ty.bits - 64).into(),
        }),
        "ctz" => plain("r:s", |x| lowest_set(x.bits())),
        "ff0" => plain("r:s", |x| lowest_set(x.bits() ^ x.ty.mask())),
        "bitreplicate" => plain("r:s", |x| (0..32).map(|bit| ((x.a >> bit & 1) * 3) << (2 * bit)).sum()),
        "quadmask" => plain("r:s", |x| busy_quads(x.a).map(|quad| 1 << quad).sum()),
        "wqm" => plain("r:s", |x| busy_quads(x.a).map(|quad| 15 << (4 * quad)).sum()),

        "pack_ll" => plain("w:ww", |x| x.a & 0xffff | x.b << 16),
        "pack_lh" => plain("w:ww", |x| x.a & 0xffff | x.b & !0xffff),
        "pack_hl" => plain("w:ww", |x| x.a >> 16 | x.b << 16),
        "pack_hh" => plain("w:ww", |x| x.a >> 16 | x.b & !0xffff),
        "sat_pk" => plain("s:w", |x| x.elements().map(|(shift, a, _)| a.clamp(0, 255) << (shift / 2)).sum()),
        "sad" => plain("w:www", |x| x.elements().map(|(_, a, b)| (a - b).abs()).sum::<i128>() + x.c),
        "sad_hi" => plain("w:www", |x| (x.elements().map(|(_, a, b)| (a - b).abs()).sum::<i128>() << 16) + x.c),
        "msad" => {
            plain("w:www", |x| x.elements().map(|(_, a, b)| if b == 0 { 0 } else { (a - b).abs() }).sum::<i128>() + x.c)
        }
        "lerp" => plain("w:www", |x| x.elements().map(|(at, a, b)| (a + b + (x.c >> at & 1)) >> 1 << at).sum()),
        _ => return None,
    })
}

pub(super) fn operation(name: &Name, variant: Variant) -> Option<Operation> {
    if name.source.is_float() {
        return None;
    }
    let Formula { signature, apply, rows } = formula(name.stem)?;
    let (result, sources, reads_flags) = name.signature(signature);
    let kernel = match rows {
        Some((ty, rows)) if (ty, ty) == (name.source, result) && !variant.clamp && !variant.carries => Box::new(rows),
        _ => {
            let (types, ty) = ([0, 1, 2].map(|index| sources.get(index).copied().unwrap_or(U32)), name.source);
            each_lane(move |lane| {
                let exact = apply(&extend(lane, types, ty));
                ((if variant.clamp { result.saturate(exact) } else { exact }) as u64, !result.holds(exact))
            })
        }
    };
    Some(Operation { reads_flags, ..Operation::new(Some(result), &sources, kernel) })
}

fn lowest_set(bits: u64) -> i128 {
    if bits == 0 { -1 } else { bits.trailing_zeros().into() }
}

fn busy_quads(mask: i128) -> impl Iterator<Item = u32> {
    (0..16).filter(move |quad| mask >> (4 * quad) & 15 != 0)
}

fn permute_bytes(x: &Integers) -> i128 {
    let bytes = ((x.a << 32 | x.b) as u64).to_le_bytes();
    let chosen = (x.c as u32).to_le_bytes().map(|selector| match usize::from(selector) {
        index @ 0..8 => bytes[index],
        sign @ 8..12 => (bytes[(sign - 8) * 2 + 1] as i8 >> 7) as u8,
        12 => 0,
        _ => 0xff,
    });
    u32::from_le_bytes(chosen).into()
}
