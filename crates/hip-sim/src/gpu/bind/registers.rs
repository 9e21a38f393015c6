//! Sets of registers.

use std::ops::Range;

/// Registers have one numbering here: a wave's rows, then its scalar registers.
pub const FIRST_SCALAR: usize = 512;
pub const REGISTERS: usize = FIRST_SCALAR + 256;
/// The condition code takes the number of a scalar register that does not exist.
pub const SCC: usize = REGISTERS - 1;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct RegisterSet([u64; REGISTERS / 64]);

impl RegisterSet {
    pub fn insert(&mut self, registers: Range<usize>) {
        registers.take_while(|&register| register < REGISTERS).for_each(|register| self.set(register, true));
    }

    pub fn set(&mut self, register: usize, is_member: bool) {
        let word = &mut self.0[register / 64];
        *word = *word & !(1 << (register % 64)) | u64::from(is_member) << (register % 64);
    }

    pub fn contains(&self, register: usize) -> bool {
        self.0[register / 64] >> (register % 64) & 1 == 1
    }

    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).fold(0, |common, (a, b)| common | a & b) != 0
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> + '_ {
        let members = |(index, &word): (usize, &u64)| crate::gpu::wave::lanes_of(word).map(move |bit| 64 * index + bit);
        self.0.iter().enumerate().flat_map(members)
    }
}
