//! MFMA and WMMA: D = A B + C, with the matrices spread over the lanes of a wave.

pub(in crate::gpu) mod layout;

use layout::{Layout, Slot, Unit};

use super::operand::Uniform;
use super::{Binder, Bound, step};
use crate::gpu::Family;
use crate::gpu::decode::{VGPR, Vector};
use crate::gpu::fault::Trap;
use crate::gpu::ops::number::{F32, F64, Type};
use crate::gpu::wave::Wave;

/// The low bits of an `f32` that the XF32 instructions ignore.
const XF32_IGNORED: u64 = 0x1fff;

/// A matrix in registers, with its elements in the order that the product reads them.
struct Matrix {
    row: usize,
    words: usize,
    slots: Vec<Slot>,
    ty: Type,
    clear: u64,
    /// The bits to flip in elements that start at bit 0 of a register, and in those that start at bit 16.
    flip: [u64; 2],
    /// C can be one constant.
    constant: Option<Uniform>,
}

impl Matrix {
    fn read(&self, wave: &Wave) -> Vec<f64> {
        let element = |&Slot { lane, bit }: &Slot| {
            let raw = match self.constant {
                Some(constant) => constant.read(wave),
                None => wave.vector(self.row + bit / 32, self.ty.words(), lane) >> (bit % 32),
            };
            self.ty.value(raw & !self.clear ^ self.flip[bit / 16 % 2])
        };
        self.slots.iter().map(element).collect()
    }

    fn write(&self, wave: &mut Wave, elements: impl Iterator<Item = u64>) {
        for (&Slot { lane, bit }, element) in self.slots.iter().zip(elements) {
            let (row, field) = (self.row + bit / 32, (self.ty.mask() as u32) << (bit % 32));
            wave.vgpr[row][lane] = wave.vgpr[row][lane] & !field | (element as u32) << (bit % 32) & field;
            if self.ty.bits == 64 {
                wave.vgpr[row + 1][lane] = (element >> 32) as u32;
            }
        }
    }

    fn check_copies(&self, wave: &Wave) -> Result<(), Trap> {
        let rows = &wave.vgpr[self.row..][..self.words];
        match (16..wave.lanes).find(|&lane| rows.iter().any(|row| row[lane] != row[lane % 16])) {
            Some(lane) => Err(Trap::illegal("every 16 lanes must hold the same A and B on this chip").in_lane(lane)),
            None => Ok(()),
        }
    }
}

impl Binder<'_> {
    pub(super) fn matrix(&mut self, fields: &Vector) -> Bound {
        let (chip, mnemonic) = (self.target.chip, self.instruction.mnemonic);
        let layout = Layout::parse(mnemonic, chip, self.target.registers.lanes).ok_or_else(|| self.lacking())?;
        let Layout { unit, blocks, size, depth, inputs, output, .. } = layout;
        let is_mfma = unit == Unit::Mfma;
        // MFMA gives the modifiers' bits other meanings, except that `f64` from CDNA 3 on has `neg` again.
        let negates = !is_mfma || (output == F64 && chip.family() != Family::Cdna2);
        let (broadcast_mask, broadcast_block) =
            if is_mfma && output != F64 { ((1 << fields.abs) - 1, fields.op_sel.into()) } else { (0, 0) };
        let lane_pattern = if is_mfma && output != F64 { fields.neg } else { 0 };
        let high_half = if unit == Unit::Wmma11 && output.bits == 16 && fields.op_sel & 4 != 0 { 16 } else { 0 };
        if broadcast_mask >= blocks {
            return Err(Trap::illegal("it broadcasts over more blocks than it has"));
        }

        let slots = |inner: usize, slot: &dyn Fn(usize, usize, usize) -> Slot| -> Vec<Slot> {
            (0..blocks * size * inner).map(|n| slot(n / (size * inner), n / inner % size, n % inner)).collect()
        };
        let a = slots(depth, &|block, row, k| {
            layout.input(block & !broadcast_mask | broadcast_block & broadcast_mask, row, k)
        });
        let b = slots(depth, &|block, column, k| regroup(layout.input(block, column, k), lane_pattern));
        let c = slots(size, &|block, row, column| {
            let slot = layout.output(block, row, column);
            Slot { bit: slot.bit + high_half, ..slot }
        });

        let accumulates = is_mfma && (fields.clamp || chip.family() == Family::Cdna1);
        let in_accumulators = |number: u16| is_mfma && fields.op_sel_hi >> number & 1 == 1;
        let d = self.operand(VGPR + fields.destination, accumulates, c.clone(), output)?;
        let mut a = self.operand(fields.sources[0], in_accumulators(0), a, inputs[0])?;
        let mut b = self.operand(fields.sources[1], in_accumulators(1), b, inputs[1])?;
        let mut c = self.operand(fields.sources[2], accumulates, c, output)?;
        for (number, matrix) in [&mut a, &mut b, &mut c].into_iter().enumerate() {
            let (low, high) = (negates && fields.neg >> number & 1 == 1, !is_mfma && fields.abs >> number & 1 == 1);
            let sign = |set: bool| u64::from(set) * matrix.ty.sign_bit();
            if !matrix.ty.is_float() {
                matrix.ty = if low && number < 2 { Type::signed(matrix.ty.bits) } else { matrix.ty };
            } else if number == 2 {
                (matrix.clear, matrix.flip) = (sign(high), [sign(low); 2]);
            } else {
                matrix.flip = [sign(low), sign(high)];
                matrix.clear = if mnemonic.ends_with("xf32") { XF32_IGNORED } else { 0 };
            }
        }
        if a.constant.or(b.constant).is_some() && unit == Unit::Wmma11 {
            return Err(Trap::illegal("A and B must be in registers"));
        }

        let saturates = !is_mfma && fields.clamp;
        step(move |wave, _| {
            if unit == Unit::Wmma11 {
                a.check_copies(wave).and_then(|()| b.check_copies(wave))?;
            }
            let (a, b, mut sums) = (a.read(wave), b.read(wave), c.read(wave));
            for (index, (row, sums)) in a.chunks(depth).zip(sums.chunks_mut(size)).enumerate() {
                for (column, sum) in b[index / size * size * depth..].chunks(depth).zip(sums) {
                    *sum = dot(inputs[0], row, column, *sum);
                }
            }
            let encode = |sum: f64| if output.is_float() || saturates { output.encode(sum) } else { sum as i64 as u64 };
            d.write(wave, sums.into_iter().map(encode));
            Ok(())
        })
    }

    fn operand(&mut self, code: u16, accumulators: bool, slots: Vec<Slot>, ty: Type) -> Result<Matrix, Trap> {
        let words = slots.iter().map(|slot| (slot.bit + ty.bits as usize).div_ceil(32)).max().unwrap_or(0);
        let (row, constant) = match code.checked_sub(VGPR) {
            Some(register) => (self.rows(register, words, accumulators)?, None),
            None => (0, Some(self.uniform(code, ty)?)),
        };
        Ok(Matrix { row, words, slots, ty, clear: 0, flip: [0; 2], constant })
    }
}

/// Applies MFMA's `blgp`, which broadcasts or rotates groups of B's lanes.
fn regroup(Slot { lane, bit }: Slot, pattern: u16) -> Slot {
    let lane = match usize::from(pattern) {
        0 => lane,
        1 => lane % 32,
        2 => lane % 32 + 32,
        3 => (lane + 16) % 64,
        group => lane % 16 + 16 * (group - 4),
    };
    Slot { lane, bit }
}

/// `f32` and `f64` round after each term, like a chain of FMAs. Narrower types round once, and integers are exact.
fn dot(ty: Type, row: &[f64], column: &[f64], start: f64) -> f64 {
    let terms = row.iter().zip(column);
    match ty {
        F64 => terms.fold(start, |sum, (a, b)| a.mul_add(*b, sum)),
        F32 => terms.fold(start, |sum, (a, b)| F32.round(a * b + sum)),
        _ => terms.fold(start, |sum, (a, b)| a * b + sum),
    }
}
