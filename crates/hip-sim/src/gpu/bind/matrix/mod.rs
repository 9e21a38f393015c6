//! MFMA and WMMA: D = A B + C, with the matrices spread over the lanes of a wave.

mod layout;
mod operand;

use layout::{Layout, Slot, Unit};
use operand::Matrix;

use super::{Binder, Bound, step};
use crate::gpu::Family;
use crate::gpu::decode::{VGPR, Vector};
use crate::gpu::fault::Trap;
use crate::gpu::ops::number::{F32, F64, Type};
use crate::gpu::ops::with_wide_vectors;

/// The low bits of an `f32` that the XF32 instructions ignore.
const XF32_IGNORED: u64 = 0x1fff;

/// The most lanes in a run of elements: `blgp` moves groups of this many.
const LONGEST_RUN: usize = 16;

impl Binder<'_> {
    pub(super) fn matrix(&mut self, fields: &Vector) -> Bound {
        let (chip, mnemonic) = (self.target.chip, self.instruction.mnemonic);
        let layout = Layout::parse(mnemonic, chip, self.target.registers.lanes).ok_or_else(|| self.lacking())?;
        let Layout { unit, blocks, size, depth, inputs, output, is_sparse, .. } = layout;
        let is_mfma = unit == Unit::Mfma;
        // MFMA calls the bits of `abs`, `op_sel` and `neg` by the names `cbsz`, `abid` and `blgp`.
        let regroups = is_mfma && output != F64 && !is_sparse;
        let (broadcast_mask, broadcast_block, lane_pattern) =
            if regroups { ((1 << fields.abs) - 1, fields.op_sel.into(), fields.neg) } else { (0, 0, 0) };
        let high_half = if unit == Unit::Wmma11 && output.bits == 16 && fields.op_sel & 4 != 0 { 16 } else { 0 };
        if broadcast_mask >= blocks {
            return Err(Trap::illegal("it broadcasts over more blocks than it has"));
        }

        let (run, stored) = (size.min(LONGEST_RUN), layout.compressed());
        let starts = |lines: usize, first: &dyn Fn(usize, usize) -> Slot| -> Vec<Slot> {
            let runs = |Slot { lane, bit }| (lane..lane + size).step_by(run).map(move |lane| Slot { lane, bit });
            (0..blocks * lines).flat_map(|line| runs(first(line / lines, line % lines))).collect()
        };
        let broadcast = |block: usize| block & !broadcast_mask | broadcast_block & broadcast_mask;
        let a = starts(stored.depth, &|block, k| stored.input(broadcast(block), k));
        let b = starts(depth, &|block, k| layout.input(block, k));
        let b = b.into_iter().map(|start| regroup(start, lane_pattern)).collect();
        let c = starts(size, &|block, row| {
            let slot = layout.output(block, row);
            Slot { bit: slot.bit + high_half, ..slot }
        });

        let accumulates = is_mfma && (fields.clamp || chip.family() == Family::Cdna1);
        let in_accumulators = |number: u16| is_mfma && fields.op_sel_hi >> number & 1 == 1;
        let d = self.operand(VGPR + fields.destination, accumulates, c.clone(), run, output)?;
        let mut a = self.operand(fields.sources[0], in_accumulators(0), a, run, inputs[0])?;
        let mut b = self.operand(fields.sources[1], in_accumulators(1), b, run, inputs[1])?;
        let (mut c, positions) = match is_sparse {
            true => (d.clone(), Some(self.positions(fields, &a)?)),
            false => (self.operand(fields.sources[2], accumulates, c, run, output)?, None),
        };
        // Only `f64`, from CDNA 3 on, has `neg` among the MFMA instructions.
        if !is_mfma || (output == F64 && chip.family() != Family::Cdna2) {
            apply_signs(fields.neg, if is_mfma { 0 } else { fields.abs }, [&mut a, &mut b, &mut c]);
        } else if mnemonic.ends_with("xf32") {
            (a.clear, b.clear) = (XF32_IGNORED, XF32_IGNORED);
        }
        if a.constant.or(b.constant).is_some() && unit == Unit::Wmma11 {
            return Err(Trap::illegal("A and B must be in registers"));
        }

        let saturates = !is_mfma && fields.clamp;
        step(move |wave, _| {
            if unit == Unit::Wmma11 {
                a.check_copies(wave).and_then(|()| b.check_copies(wave))?;
            }
            let (mut a, b, mut sums) = (a.read(wave), b.read(wave), c.read(wave));
            if let Some(positions) = &positions {
                a = expand(&a, &positions.read(wave), size);
            }
            // `f32` and `f64` round after each term, like a chain of FMAs. Narrower types round once.
            match inputs[0] {
                F64 => multiply(&layout, &a, &b, &mut sums, f64::mul_add),
                F32 => with_wide_vectors!(multiply(&layout, &a, &b, &mut sums, |a, b, sum| F32.round(a * b + sum))),
                _ => with_wide_vectors!(multiply(&layout, &a, &b, &mut sums, |a, b, sum| a * b + sum)),
            }
            match output {
                F32 => d.write(wave, &sums, |sum| F32.encode(sum)),
                _ if output.is_float() || saturates => d.write(wave, &sums, |sum| output.encode(sum)),
                _ => d.write(wave, &sums, |sum| sum as i64 as u64),
            }
            Ok(())
        })
    }

    /// Two bits for each stored element of a sparse A. Their register holds several sets, of which `op_sel` picks one.
    fn positions(&mut self, fields: &Vector, a: &Matrix) -> Result<Matrix, Trap> {
        let narrowed = |bit: usize| bit / a.ty.bits as usize * 2;
        let set = if self.major() == 9 && fields.abs != 0 { 0 } else { usize::from(fields.op_sel) };
        let first = set * narrowed(32 * a.words) % 32;
        let starts = a.starts.iter().map(|slot| Slot { bit: first + narrowed(slot.bit), ..*slot }).collect();
        self.operand(fields.sources[2], false, starts, a.run, Type::unsigned(2))
    }

    fn operand(
        &mut self,
        code: u16,
        accumulators: bool,
        starts: Vec<Slot>,
        run: usize,
        ty: Type,
    ) -> Result<Matrix, Trap> {
        let words = starts.iter().map(|slot| (slot.bit + ty.bits as usize).div_ceil(32)).max().unwrap_or(0);
        let (row, constant) = match code.checked_sub(VGPR) {
            Some(register) => (self.rows(register, words, accumulators)?, None),
            None => (0, Some(self.uniform(code, ty)?)),
        };
        Ok(Matrix { row, words, starts, run, ty, clear: 0, flip: [0; 2], constant })
    }
}

/// `neg` makes an integer input signed. `neg_hi` negates the odd elements of an input, and takes the size of C.
fn apply_signs(neg: u16, neg_hi: u16, matrices: [&mut Matrix; 3]) {
    for (number, matrix) in matrices.into_iter().enumerate() {
        let [low, high] = [neg, neg_hi].map(|bits| u64::from(bits >> number & 1) * matrix.ty.sign_bit());
        match number {
            _ if !matrix.ty.is_float() && low != 0 => matrix.ty = Type::signed(matrix.ty.bits),
            _ if !matrix.ty.is_float() => {}
            2 => (matrix.clear, matrix.flip) = (high, [low; 2]),
            _ => matrix.flip = [low, high],
        }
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

/// Puts the zeros back into a sparse A, which comes column by column.
fn expand(stored: &[f64], positions: &[f64], size: usize) -> Vec<f64> {
    let mut dense = vec![0.0; 2 * stored.len()];
    for (index, (element, &position)) in stored.iter().zip(positions).enumerate() {
        dense[(index / size / 2 * 4 + position as usize) * size + index % size] += element;
    }
    dense
}

/// A comes column by column, and B and the sums row by row.
#[inline(always)]
fn multiply(layout: &Layout, a: &[f64], b: &[f64], sums: &mut [f64], add_product: impl Fn(f64, f64, f64) -> f64) {
    let (size, block) = (layout.size, layout.size * layout.depth);
    for ((a, b), sums) in a.chunks(block).zip(b.chunks(block)).zip(sums.chunks_mut(size * size)) {
        for (column, row) in a.chunks(size).zip(b.chunks(size)) {
            for (&a, sums) in column.iter().zip(sums.chunks_mut(size)) {
                sums.iter_mut().zip(row).for_each(|(sum, &b)| *sum = add_product(a, b, *sum));
            }
        }
    }
}
