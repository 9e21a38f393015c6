//! The vector ALU's pipeline: fetch sources through their modifiers, compute, write back through the result's.

use super::lanes::Gather;
use super::operand::{Place, Uniform};
use super::{Bound, step};
use crate::gpu::ops::number::{F32, Type};
use crate::gpu::ops::{Denormals, Inputs, Operation, Outputs, with_wide_vectors};
use crate::gpu::wave::{EXEC, KEEP_DENORMALS, ROUNDING, Row, Wave};

pub struct Workspace {
    /// The low and high rows of sources that cannot be used where they are.
    sources: [[Row; 2]; 3],
    results: [Outputs; 2],
}

impl Workspace {
    pub fn new() -> Box<Self> {
        let outputs = || Outputs { low: [0; 64], high: [0; 64], flags: 0 };
        Box::new(Self { sources: [[[0; 64]; 2]; 3], results: [outputs(), outputs()] })
    }
}

/// The part of a register that a source reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Select {
    Whole,
    Field {
        shift: u32,
        ty: Type,
    },
    /// Two halves, each taken from the high half if its flag is set.
    Halves(bool, bool),
}

impl Select {
    pub fn from_bit(shift: u32) -> Self {
        if shift == 0 { Self::Whole } else { Self::Field { shift, ty: Type::unsigned(32 - shift) } }
    }
}

#[derive(Clone, Copy)]
pub struct Source {
    pub place: Place,
    pub ty: Type,
    pub select: Select,
    /// The sign bits that `abs` clears, and that `neg` then flips.
    pub clear: u64,
    pub flip: u64,
}

impl Source {
    pub fn new(place: Place, ty: Type) -> Self {
        Self { place, ty, select: Select::Whole, clear: 0, flip: 0 }
    }

    pub fn with_signs(self, abs: bool, neg: bool) -> Self {
        Self { clear: u64::from(abs) * self.ty.sign_bit(), flip: u64::from(neg) * self.ty.sign_bit(), ..self }
    }

    fn is_plain(&self) -> bool {
        self.select == Select::Whole && self.clear | self.flip == 0
    }

    /// Each pass is simple enough for the host's compiler to vectorise.
    fn modify(&self, low: &mut [u32], high: &mut [u32], flush: bool) {
        match self.select {
            Select::Whole => {}
            Select::Field { shift, ty } => extract(low, shift, ty),
            Select::Halves(first, second) => {
                let [first, second] = [first, second].map(|high| 16 * u32::from(high));
                low.iter_mut().for_each(|word| *word = *word >> first & 0xffff | *word >> second << 16);
            }
        }
        if self.clear | self.flip != 0 {
            let (top, shift) = if self.ty.bits > 32 { (&mut *high, 32) } else { (&mut *low, 0) };
            let (clear, flip) = ((self.clear >> shift) as u32, (self.flip >> shift) as u32);
            top.iter_mut().for_each(|word| *word = *word & !clear ^ flip);
        }
        if flush {
            flush_denormals(self.ty, low, high);
        }
    }
}

/// Replaces each word with the integer of type `ty` that starts at its bit `shift`.
fn extract(words: &mut [u32], shift: u32, ty: Type) {
    let (mask, sign) = (ty.mask() as u32, u32::from(ty.is_signed()) * ty.sign_bit() as u32);
    words.iter_mut().for_each(|word| *word = (*word >> shift & mask ^ sign).wrapping_sub(sign));
}

/// Of `f32`. Looking is quicker than flushing, and seldom finds one.
#[inline(always)]
fn has_denormals(words: &[u32]) -> bool {
    let mut found = 0;
    for word in words {
        found |= u32::from((word << 1).wrapping_sub(1) < (f32::MIN_POSITIVE.to_bits() << 1) - 1);
    }
    found != 0
}

fn flush_denormals(ty: Type, low: &mut [u32], high: &mut [u32]) {
    if ty.bits > 32 {
        return map_lanes(low, high, &|raw| ty.flush(raw));
    }
    let sign = ty.sign_bit() as u32;
    let exponent = sign - (1 << ty.mantissa_bits());
    low.iter_mut().for_each(|word| *word &= if *word & exponent == 0 { sign } else { u32::MAX });
}

/// What happens to the bits of a register that a narrow result does not fill.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rest {
    Zero,
    SignExtend,
    Keep,
}

#[derive(Clone, Copy)]
pub enum Destination {
    None,
    Rows(usize),
    Field {
        row: usize,
        shift: u32,
        bits: u32,
        rest: Rest,
    },
    /// The operation runs once, whatever `exec` is, and its result goes to a scalar register.
    Scalar(u8),
    /// The same, for a comparison.
    Scc,
}

/// Which operands have `m0` added to their register's number: bits 0 to 2 are the sources, bit 3 is the destination.
#[derive(Clone, Copy, Default)]
pub struct Indexed(pub u32);

pub struct Alu {
    pub operation: Operation,
    pub sources: Vec<Source>,
    pub destination: Destination,
    pub flags_in: Option<Uniform>,
    pub flags_out: Option<u8>,
    pub writes_exec: bool,
    /// Where each lane's first source comes from.
    pub gather: Option<Box<Gather>>,
    /// The output modifiers of a float.
    pub scale: f64,
    pub clamp: bool,
    pub indexed: Indexed,
}

impl Alu {
    pub fn new(operation: Operation, sources: Vec<Source>, destination: Destination) -> Self {
        Self {
            operation,
            sources,
            destination,
            flags_in: None,
            flags_out: None,
            writes_exec: false,
            gather: None,
            scale: 1.0,
            clamp: false,
            indexed: Indexed::default(),
        }
    }

    pub fn into_step(self) -> Bound {
        let plain = self.plain_rows();
        step(move |wave, core| {
            let Workspace { sources, results: [result, _] } = &mut *core.workspace;
            let active = self.compute(plain, wave, sources, result);
            self.write_back(wave, result, active);
            Ok(())
        })
    }

    /// Both read their sources before either writes its result.
    pub fn into_step_with(self, other: Self) -> Bound {
        let plain = [self.plain_rows(), other.plain_rows()];
        step(move |wave, core| {
            let Workspace { sources, results: [first, second] } = &mut *core.workspace;
            let active = [self.compute(plain[0], wave, sources, first), other.compute(plain[1], wave, sources, second)];
            self.write_back(wave, first, active[0]);
            other.write_back(wave, second, active[1]);
            Ok(())
        })
    }

    /// The sources' rows, if all are single vector registers that can be used as they are.
    fn plain_rows(&self) -> Option<[usize; 3]> {
        let mut rows = [0; 3];
        for (row, source) in rows.iter_mut().zip(&self.sources) {
            match source.place {
                Place::Row(place) if source.is_plain() && source.ty.bits == 32 => *row = place,
                _ => return None,
            }
        }
        let has_extras = self.gather.is_some() || self.flags_in.is_some() || self.indexed.0 != 0;
        (matches!(self.destination, Destination::Rows(_)) && !has_extras).then_some(rows)
    }

    /// The row that operand number `operand` uses, if the wave has it.
    #[inline]
    fn index(&self, wave: &Wave, operand: usize, row: usize, words: usize) -> Option<usize> {
        if self.indexed.0 == 0 && !wave.indexing {
            return Some(row);
        }
        let m0 = wave.m0();
        let (enabled, offset) = if wave.indexing { (m0 >> 12, m0 & 255) } else { (self.indexed.0, m0) };
        let row = (row as u32).wrapping_add(offset * (enabled >> operand & 1)) as usize;
        (row.saturating_add(words) <= wave.vgpr.len()).then_some(row)
    }

    /// `side` is 0 for sources and 1 for results, as in the mode register.
    #[inline]
    fn flushes(&self, wave: &Wave, ty: Type, side: u32) -> bool {
        match self.operation.denormals {
            Denormals::AsTheModeSays if wave.mode & KEEP_DENORMALS == KEEP_DENORMALS => false,
            _ if !ty.is_float() || ty.bits < 16 => false,
            Denormals::AsTheModeSays => wave.mode >> (side + if ty == F32 { 4 } else { 6 }) & 1 == 0,
            Denormals::Flush => true,
            Denormals::Keep => false,
        }
    }

    /// Gives the lanes that have a result. Most instructions in a hot loop take the short way.
    fn compute(&self, plain: Option<[usize; 3]>, wave: &Wave, spare: &mut [[Row; 2]; 3], result: &mut Outputs) -> u64 {
        if let (Some([a, b, c]), Some(ty), false, 0) =
            (plain, self.operation.result, wave.indexing, wave.mode & ROUNDING)
        {
            let (low, lanes) = ([&wave.vgpr[a], &wave.vgpr[b], &wave.vgpr[c]], wave.lanes);
            let has_denormals = |row: &&Row| with_wide_vectors!(has_denormals(&row[..lanes]));
            if !self.flushes(wave, F32, 0) || !low[..self.sources.len()].iter().any(has_denormals) {
                let inputs = Inputs { low, high: low, lanes, active: wave.exec(), flags: 0, mode: wave.mode };
                (self.operation.kernel)(&inputs, result);
                self.modify_result(wave, ty, lanes, result);
                return inputs.active;
            }
        }
        self.compute_with_modifiers(wave, spare, result)
    }

    #[inline(never)]
    fn compute_with_modifiers(&self, wave: &Wave, spare: &mut [[Row; 2]; 3], result: &mut Outputs) -> u64 {
        const UNUSED: &Row = &[0; 64];
        let (lanes, active) = match self.destination {
            Destination::Scalar(_) | Destination::Scc => (1, 1),
            _ => (wave.lanes, wave.exec()),
        };
        let flags = self.flags_in.map_or(0, |flags| flags.read(wave));
        let mut inputs = Inputs { low: [UNUSED; 3], high: [UNUSED; 3], lanes, active, flags, mode: wave.mode };
        for ((number, source), [low, high]) in self.sources.iter().enumerate().zip(spare) {
            let (flush, wide) = (self.flushes(wave, source.ty, 0), source.ty.bits > 32);
            match source.place {
                Place::Uniform(uniform) => {
                    let value = uniform.read(wave);
                    low[..lanes].fill(value as u32);
                    if wide {
                        high[..lanes].fill((value >> 32) as u32);
                    }
                }
                Place::Row(row) => {
                    // Like the hardware, this reads v0 in place of a register that is out of range.
                    let row = self.index(wave, number, row, source.ty.words()).unwrap_or(0);
                    let rows = (&wave.vgpr[row], &wave.vgpr[row + usize::from(wide)]);
                    if let (0, Some(gather)) = (number, &self.gather) {
                        inputs.active = gather.apply(rows.0, active, low);
                        gather.apply(rows.1, active, high);
                    } else if !source.is_plain() || flush {
                        *low = *rows.0;
                        if wide {
                            *high = *rows.1;
                        }
                    } else {
                        (inputs.low[number], inputs.high[number]) = rows;
                        continue;
                    }
                }
            }
            source.modify(&mut low[..lanes], high, flush);
            (inputs.low[number], inputs.high[number]) = (low, high);
        }
        let directed = self.operation.directed.as_ref().filter(|_| wave.mode & ROUNDING != 0);
        directed.unwrap_or(&self.operation.kernel)(&inputs, result);
        if let Some(ty) = self.operation.result {
            self.modify_result(wave, ty, lanes, result);
        }
        inputs.active
    }

    #[inline]
    fn modify_result(&self, wave: &Wave, ty: Type, lanes: usize, Outputs { low, high, .. }: &mut Outputs) {
        if self.clamp || self.scale != 1.0 {
            map_lanes(&mut low[..lanes], high, &|raw| match ty.value(raw) * self.scale {
                value if !self.clamp => ty.encode(value),
                value => ty.encode(if value > 0.0 { value.min(1.0) } else { 0.0 }),
            });
        }
        if self.flushes(wave, ty, 1) && (ty != F32 || with_wide_vectors!(has_denormals(&low[..lanes]))) {
            flush_denormals(ty, &mut low[..lanes], high);
        }
    }

    fn write_back(&self, wave: &mut Wave, result: &mut Outputs, active: u64) {
        match (self.destination, self.operation.result) {
            (Destination::Rows(row), Some(ty)) => {
                if let Some(row) = self.index(wave, 3, row, ty.words()) {
                    wave.set_row(row, &result.low, active);
                    if ty.bits > 32 {
                        wave.set_row(row + 1, &result.high, active);
                    }
                }
            }
            (Destination::Field { row, shift, bits, rest }, _) => {
                let field = (u32::MAX >> (32 - bits)) << shift;
                let kept = if rest == Rest::Keep { !field } else { 0 };
                let ty = if rest == Rest::SignExtend { Type::signed(bits) } else { Type::unsigned(bits) };
                let words = &mut result.low[..wave.lanes];
                extract(words, 0, ty);
                words.iter_mut().zip(&wave.vgpr[row]).for_each(|(new, old)| *new = old & kept | *new << shift);
                wave.set_row(row, &result.low, active);
            }
            (Destination::Scalar(register), Some(ty)) => {
                wave.set_scalar(register, 1, u64::from(result.low[0]) & ty.mask())
            }
            (Destination::Scc, _) => wave.scc = result.flags & 1 == 1,
            _ => {}
        }
        if let Some(register) = self.flags_out {
            wave.set_mask(register, result.flags);
        }
        if self.writes_exec {
            wave.set_mask(EXEC, result.flags);
        }
    }
}

#[inline]
fn map_lanes(low: &mut [u32], high: &mut [u32], map: &impl Fn(u64) -> u64) {
    for (low, high) in low.iter_mut().zip(high) {
        let value = map(u64::from(*low) | u64::from(*high) << 32);
        (*low, *high) = (value as u32, (value >> 32) as u32);
    }
}
