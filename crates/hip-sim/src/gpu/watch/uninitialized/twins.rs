//! Copies of a wave that found other garbage in memory that was never written.
//!
//! A value depends on garbage if it differs between them. So nothing here knows what an instruction computes, and a
//! select, a mask or a shift that drops the garbage is followed exactly.

use crate::gpu::bind::{Core, Effects, FIRST_SCALAR, REGISTERS, RegisterSet, Role, SCC, Step};
use crate::gpu::wave::{EXEC, M0, Wave};

const TWINS: usize = 3;

/// What the twins find where the wave finds a NaN: zero, and two large numbers of either sign.
pub const NEVER_WRITTEN: [u32; TWINS] = [0, 0x7b7b_7b7b, 0xfbfb_fbfb];
/// What they find where something was stored that had been computed from garbage.
pub const COMPUTED: [u32; TWINS] = [0, 0x7b7b_7b7b, 0xffff_ffff];

pub struct Twins {
    /// Made when the first garbage is loaded. Only their `tainted` registers mean anything.
    waves: Vec<Wave>,
    pub tainted: RegisterSet,
    /// For each tainted register, the load that its garbage came from: a serial number, and an origin.
    origins: Vec<(u32, u8)>,
    loads: u32,
}

/// A register's lanes. A scalar register has one.
fn lanes(wave: &Wave, register: usize) -> &[u32] {
    match register.checked_sub(FIRST_SCALAR) {
        Some(scalar) => &wave.sgpr[scalar..=scalar],
        None => &wave.vgpr[register][..wave.lanes],
    }
}

fn lanes_mut(wave: &mut Wave, register: usize) -> &mut [u32] {
    match register.checked_sub(FIRST_SCALAR) {
        Some(scalar) => &mut wave.sgpr[scalar..=scalar],
        None => &mut wave.vgpr[register][..wave.lanes],
    }
}

impl Twins {
    pub fn new() -> Self {
        Self { waves: Vec::new(), tainted: RegisterSet::default(), origins: Vec::new(), loads: 0 }
    }

    /// The registers that an instruction may use, if any of them is tainted.
    #[inline]
    pub fn involved(&self, effects: &Effects, wave: &Wave) -> Option<RegisterSet> {
        if self.waves.is_empty() {
            return None;
        }
        let mut named = effects.named;
        if effects.role == Role::Indexed || wave.indexing {
            named.insert(0..wave.vgpr.len());
        }
        self.tainted.meets(&named).then_some(named)
    }

    /// The origin of the newest garbage in these registers.
    pub fn origin(&self, registers: impl Iterator<Item = usize>) -> u8 {
        self.newest(registers).1
    }

    fn newest(&self, registers: impl Iterator<Item = usize>) -> (u32, u8) {
        registers.filter(|&register| self.tainted.contains(register)).map(|at| self.origins[at]).max().unwrap_or((0, 0))
    }

    /// Has the twins execute an instruction that the wave is about to.
    pub fn execute(&mut self, step: &Step, registers: &RegisterSet, wave: &Wave, core: &mut Core<'_>) {
        for twin in &mut self.waves {
            for register in registers.iter().filter(|&register| !self.tainted.contains(register)) {
                lanes_mut(twin, register).copy_from_slice(lanes(wave, register));
            }
            twin.sgpr[usize::from(M0)] = wave.m0();
            twin.set_scalar(EXEC, 2, wave.scalar(EXEC, 2));
            twin.scc = if self.tainted.contains(SCC) { twin.scc } else { wave.scc };
            (twin.pc, twin.mode, twin.indexing) = (wave.pc, wave.mode, wave.indexing);
            // Whether the instruction may run is for the wave itself to find.
            _ = step(twin, core);
        }
    }

    /// Once the wave has executed it too. If the garbage decided where a lane goes, gives that lane.
    pub fn compare(&mut self, registers: &RegisterSet, wave: &Wave) -> Option<usize> {
        let origin = self.newest(registers.iter());
        for register in registers.iter() {
            let differs = |twin: &Wave| match register {
                SCC => twin.scc != wave.scc,
                _ => lanes(twin, register) != lanes(wave, register),
            };
            let is_tainted = self.waves.iter().any(differs);
            if is_tainted && !self.tainted.contains(register) {
                self.origins[register] = origin;
            }
            self.tainted.set(register, is_tainted);
        }
        let exec = FIRST_SCALAR + usize::from(EXEC);
        self.clear(exec..exec + 2);
        let elsewhere = |twin: &Wave| if twin.pc == wave.pc { twin.exec() ^ wave.exec() } else { wave.exec().max(1) };
        let strays = self.waves.iter().fold(0, |strays, twin| strays | elsewhere(twin));
        (strays != 0).then(|| strays.trailing_zeros() as usize)
    }

    pub fn clear(&mut self, registers: std::ops::Range<usize>) {
        registers.for_each(|register| self.tainted.set(register, false));
    }

    /// The bits of one lane of a register that depend on garbage, and whether they are more than a copy of it.
    #[inline]
    pub fn garbage(&self, wave: &Wave, register: usize, lane: usize) -> (u32, bool) {
        if !self.tainted.contains(register) {
            return (0, false);
        }
        let values = self.waves.iter().map(|twin| lanes(twin, register)[lane]);
        let bits = values.clone().fold(0, |bits, value| bits | value ^ lanes(wave, register)[lane]);
        (bits, values.zip(NEVER_WRITTEN).any(|(value, garbage)| (value ^ garbage) & bits != 0))
    }

    /// Follows a load that the wave has made to the `field` of some lanes of a register.
    ///
    /// Each of `garbage` is a lane, its bits that were never written, and what the twins find there.
    pub fn load(&mut self, wave: &Wave, register: usize, loaded: u64, field: u32, garbage: &[Garbage]) {
        if self.waves.is_empty() {
            self.waves = vec![Wave { scratch: Vec::new(), vgpr: wave.vgpr.clone(), ..*wave }; TWINS];
            self.origins = vec![(0, 0); REGISTERS];
        }
        let (real, was_tainted) = (lanes(wave, register), self.tainted.contains(register));
        for (number, twin) in self.waves.iter_mut().enumerate() {
            let own = lanes_mut(twin, register);
            for (lane, (own, real)) in own.iter_mut().zip(real).enumerate() {
                let fresh = if !was_tainted { u32::MAX } else { field * (loaded >> lane & 1) as u32 };
                *own = *own & !fresh | real & fresh;
            }
            for it in garbage {
                own[it.lane] = own[it.lane] & !it.bits | it.found[number] & it.bits;
            }
        }
        if let Some(last) = garbage.last() {
            self.loads = self.loads.wrapping_add(1);
            self.origins[register] = (self.loads, last.origin);
        }
        self.tainted.set(register, self.waves.iter().any(|twin| lanes(twin, register) != real));
    }
}

pub struct Garbage {
    pub lane: usize,
    pub bits: u32,
    pub found: [u32; TWINS],
    pub origin: u8,
}
