//! A matrix in a wave's registers.

use super::layout::Slot;
use crate::gpu::bind::operand::Uniform;
use crate::gpu::fault::Trap;
use crate::gpu::ops::number::{BF16, F16, F32, Type};
use crate::gpu::wave::Wave;

#[derive(Clone)]
pub struct Matrix {
    pub row: usize,
    pub words: usize,
    /// The elements, in the order that the product reads them, are runs of `run` lanes that start here.
    pub starts: Vec<Slot>,
    pub run: usize,
    pub ty: Type,
    pub clear: u64,
    /// The bits to flip in elements that start at bit 0 of a register, and in those that start at bit 16.
    pub flip: [u64; 2],
    /// C can be one constant.
    pub constant: Option<Uniform>,
}

impl Matrix {
    pub fn read(&self, wave: &Wave) -> Vec<f64> {
        let mut elements = vec![0.0; self.starts.len() * self.run];
        // The usual types get loops of their own, which the host's compiler can vectorise.
        match (self.constant, self.ty) {
            (Some(constant), ty) => elements.fill(ty.value(constant.read(wave) & !self.clear ^ self.flip[0])),
            (_, F32) => self.read_as(F32, wave, &mut elements),
            (_, F16) => self.read_as(F16, wave, &mut elements),
            (_, BF16) => self.read_as(BF16, wave, &mut elements),
            (_, ty) => self.read_as(ty, wave, &mut elements),
        }
        elements
    }

    #[inline(always)]
    fn read_as(&self, ty: Type, wave: &Wave, elements: &mut [f64]) {
        for (&Slot { lane, bit }, elements) in self.starts.iter().zip(elements.chunks_exact_mut(self.run)) {
            let (row, flip) = (self.row + bit / 32, self.flip[bit / 16 % 2]);
            let words = wave.vgpr[row][lane..].iter().zip(&wave.vgpr[row + ty.words() - 1][lane..]);
            for (element, (&low, &high)) in elements.iter_mut().zip(words) {
                *element = ty.value((u64::from(low >> (bit % 32)) | u64::from(high) << 32) & !self.clear ^ flip);
            }
        }
    }

    #[inline]
    pub fn write(&self, wave: &mut Wave, elements: &[f64], encode: impl Fn(f64) -> u64) {
        for (&Slot { lane, bit }, elements) in self.starts.iter().zip(elements.chunks_exact(self.run)) {
            let (row, field) = (self.row + bit / 32, (self.ty.mask() as u32) << (bit % 32));
            for (word, &element) in wave.vgpr[row][lane..].iter_mut().zip(elements) {
                *word = *word & !field | (encode(element) as u32) << (bit % 32) & field;
            }
            if self.ty.bits == 64 {
                let words = wave.vgpr[row + 1][lane..].iter_mut().zip(elements);
                words.for_each(|(word, &element)| *word = (encode(element) >> 32) as u32);
            }
        }
    }

    pub fn check_copies(&self, wave: &Wave) -> Result<(), Trap> {
        let rows = &wave.vgpr[self.row..][..self.words];
        match (16..wave.lanes).find(|&lane| rows.iter().any(|row| row[lane] != row[lane % 16])) {
            Some(lane) => Err(Trap::illegal("every 16 lanes must hold the same A and B on this chip").in_lane(lane)),
            None => Ok(()),
        }
    }
}
