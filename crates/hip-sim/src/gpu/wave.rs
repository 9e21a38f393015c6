//! The state of one wave.

use super::fault::Trap;

/// One vector register. A wave of 32 uses the first half.
pub type Row = [u32; 64];

/// What memory and registers hold before they are written: a NaN as `f32`, `f64`, `f16` and `bf16`, and no address.
pub const POISON: u32 = 0x7ffd_7ffd;

// Places in `Wave::sgpr`. Up to `EXEC` they are the operand codes of gfx10.
pub const VCC: u8 = 106;
pub const TTMP: u8 = 108;
pub const M0: u8 = 124;
pub const EXEC: u8 = 126;
/// Where gfx8 and gfx9 keep `flat_scratch`, and where gfx10 does.
pub const OLD_FLAT_SCRATCH: u8 = 102;
pub const FLAT_SCRATCH: u8 = 160;
/// Takes what is written to `null`.
pub const DISCARD: u8 = 192;

/// The bits of the mode register that keep denormals, in sources and results of every width.
pub const KEEP_DENORMALS: u32 = 0xf0;
/// The bits that choose a rounding other than to nearest even.
pub const ROUNDING: u32 = 0x0f;
/// The bit that makes results of 16 and 8 bits saturate.
const SATURATE_SMALL_FLOATS: u32 = 1 << 23;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Running,
    /// Until every wave of the workgroup has signalled as often as this one.
    AtBarrier,
    /// Until the dispatch has counted so many arrivals at its global barrier.
    AtGlobalBarrier(u64),
    Ended,
}

#[derive(Clone)]
pub struct Wave {
    pub pc: u64,
    pub sgpr: [u32; 256],
    pub scc: bool,
    /// The vector registers, then any accumulation registers.
    pub vgpr: Vec<Row>,
    pub lanes: usize,
    pub mode: u32,
    /// Whether `m0` indexes vector operands, after `s_set_gpr_idx_on`.
    pub indexing: bool,
    /// Each lane's scratch, one after another.
    pub scratch: Vec<u64>,
    pub status: Status,
    pub barrier_signals: u64,
    /// How often in this turn it did something that waiting code does, such as an atomic load.
    pub polls: u32,
}

impl Wave {
    pub fn scalar(&self, register: u8, words: usize) -> u64 {
        let high = if words > 1 { self.sgpr[usize::from(register.wrapping_add(1))] } else { 0 };
        u64::from(self.sgpr[usize::from(register)]) | u64::from(high) << 32
    }

    pub fn set_scalar(&mut self, register: u8, words: usize, value: u64) {
        self.sgpr[usize::from(register)] = value as u32;
        if words > 1 {
            self.sgpr[usize::from(register.wrapping_add(1))] = (value >> 32) as u32;
        }
    }

    /// Reads one bit for each lane.
    pub fn mask(&self, register: u8) -> u64 {
        self.scalar(register, self.lanes / 32)
    }

    pub fn set_mask(&mut self, register: u8, mask: u64) {
        self.set_scalar(register, self.lanes / 32, mask);
    }

    pub fn exec(&self) -> u64 {
        self.mask(EXEC)
    }

    pub fn m0(&self) -> u32 {
        self.sgpr[usize::from(M0)]
    }

    /// One lane of a register, or of two if `words` is more than 1.
    pub fn vector(&self, register: usize, words: usize, lane: usize) -> u64 {
        let high = if words > 1 { self.vgpr[register + 1][lane] } else { 0 };
        u64::from(self.vgpr[register][lane]) | u64::from(high) << 32
    }

    /// Writes the lanes of `mask`.
    #[inline]
    pub fn set_row(&mut self, register: usize, row: &Row, mask: u64) {
        let target = &mut self.vgpr[register];
        if mask == u64::from(u32::MAX) {
            target[..32].copy_from_slice(&row[..32]);
        } else if mask == u64::MAX {
            *target = *row;
        } else {
            lanes_of(mask).for_each(|lane| target[lane] = row[lane]);
        }
    }

    pub fn set_mode(&mut self, mode: u32) -> Result<(), Trap> {
        if mode & SATURATE_SMALL_FLOATS != 0 {
            return Err(Trap::unsupported("the mode in which small floats saturate"));
        }
        self.mode = mode;
        Ok(())
    }
}

/// The set bits of a lane mask, lowest first.
#[inline]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize & 63)?;
        mask &= mask - 1;
        Some(lane)
    })
}
