//! Branches, calls, barriers, traps, hardware registers and clocks.

use std::sync::OnceLock;
use std::time::Instant;

use super::effects::Role;
use super::operand::Uniform;
use super::registers::FIRST_SCALAR;
use super::{Binder, Bound, simple, step};
use crate::gpu::decode::{LITERAL, Scalar};
use crate::gpu::fault::Trap;
use crate::gpu::ops::Name;
use crate::gpu::ops::number::{U32, U64};
use crate::gpu::wave::{FLAT_SCRATCH, M0, Status, VCC, Wave};
use crate::gpu::{FaultKind, PRIVATE_APERTURE, SHARED_APERTURE};

/// The clocks that a kernel can read. Both follow the host's.
#[derive(Clone, Copy)]
pub enum Clock {
    /// 1 GHz.
    Shader,
    /// 100 MHz.
    RealTime,
}

impl Clock {
    pub fn read(self, wave: &mut Wave) -> u64 {
        static START: OnceLock<Instant> = OnceLock::new();
        wave.polls += 1;
        let nanoseconds = START.get_or_init(Instant::now).elapsed().as_nanos() as u64;
        match self {
            Self::Shader => nanoseconds,
            Self::RealTime => nanoseconds / 10,
        }
    }
}

// The numbers of hardware registers.
const MODE: u16 = 1;
const APERTURES: u16 = 15;
const FLAT_SCRATCH_LOW: u16 = 20;
const FLAT_SCRATCH_HIGH: u16 = 21;
const CYCLES_LOW: u16 = 29;
const CYCLES_HIGH: u16 = 30;

const GET_REAL_TIME: u16 = 0x83;
const DEBUG_TRAP: u16 = 3;
/// The inline constant -1, which names the workgroup's own barrier.
const WORKGROUP_BARRIER: u16 = 193;

/// A hardware register's number, and the shift and mask of a field of it.
fn hardware_field(immediate: u16) -> (u16, u32, u32) {
    (immediate & 63, u32::from(immediate >> 6 & 31), u32::MAX >> (31 - (immediate >> 11)))
}

impl Binder<'_> {
    /// Binds the instruction if it is one of this kind.
    pub(super) fn control(&mut self, fields: &Scalar, name: &Name) -> Option<Bound> {
        let immediate = fields.immediate;
        Some(match name.stem {
            "nop"
            | "clause"
            | "delay_alu"
            | "setprio"
            | "sendmsg"
            | "inst_prefetch"
            | "set_inst_prefetch_distance"
            | "icache_inv"
            | "incperflevel"
            | "decperflevel"
            | "ttracedata"
            | "ttracedata_imm"
            | "version"
            | "wakeup" => Ok(None),
            // No debugger is attached, so its branches are never taken.
            stem if stem.starts_with("wait") || stem.starts_with("cbranch_cdbg") => Ok(None),
            "sleep" | "sleep_var" => simple(|wave| wave.polls += 2),

            "branch" => self.branch(immediate, |_| true),
            "cbranch_scc0" => self.branch(immediate, |wave| !wave.scc),
            "cbranch_scc1" => self.branch(immediate, |wave| wave.scc),
            "cbranch_vccz" => self.branch(immediate, |wave| wave.mask(VCC) == 0),
            "cbranch_vccnz" => self.branch(immediate, |wave| wave.mask(VCC) != 0),
            "cbranch_execz" => self.branch(immediate, |wave| wave.exec() == 0),
            "cbranch_execnz" => self.branch(immediate, |wave| wave.exec() != 0),
            "getpc" | "setpc" | "swappc" | "call" => self.jump(fields, name.stem),

            "endpgm" => self.suspend(Role::End, Status::Ended),
            "barrier" => self.suspend(Role::Barrier, Status::AtBarrier),
            "barrier_wait" if immediate == u16::MAX => self.suspend(Role::Plain, Status::AtBarrier),
            "barrier_signal" if fields.sources[0] == WORKGROUP_BARRIER => {
                self.note_role(Role::Barrier);
                simple(|wave| wave.barrier_signals += 1)
            }
            "trap" if immediate == DEBUG_TRAP => Ok(None),
            "trap" | "sethalt" | "sendmsghalt" => Err(Trap::new(FaultKind::Trap, "it trapped")),
            "code_end" => Err(Trap::illegal("it ran past the end of its code")),

            "getreg" | "sendmsg_rtn" => self.read_hardware(fields, name),
            "setreg" => self.uniform(fields.destination, U32).and_then(|value| self.write_hardware(immediate, value)),
            "setreg_imm32" => self.uniform(LITERAL, U32).and_then(|value| self.write_hardware(immediate, value)),
            "round_mode" => self.write_hardware(MODE | 3 << 11, Uniform::Constant(immediate.into())),
            "denorm_mode" => self.write_hardware(MODE | 4 << 6 | 3 << 11, Uniform::Constant(immediate.into())),
            stem => return stem.strip_prefix("set_gpr_idx_").map(|action| self.set_indexing(fields, action)),
        })
    }

    fn relative(&self, immediate: u16) -> u64 {
        self.next_pc().wrapping_add_signed(4 * i64::from(immediate as i16))
    }

    fn branch(&mut self, immediate: u16, taken: fn(&Wave) -> bool) -> Bound {
        self.ends_block = true;
        let target = self.relative(immediate);
        self.note_role(Role::Branch(target));
        simple(move |wave| {
            if taken(wave) {
                wave.pc = target;
            }
        })
    }

    fn jump(&mut self, fields: &Scalar, stem: &str) -> Bound {
        let link = (stem != "setpc").then(|| self.sgprs(fields.destination, 2)).transpose()?;
        let target = match stem {
            "getpc" => None,
            "call" => Some(Uniform::Constant(self.relative(fields.immediate))),
            _ => Some(self.uniform(fields.sources[0], U64)?),
        };
        self.ends_block = target.is_some();
        self.note_role(if self.ends_block { Role::Call } else { Role::Plain });
        let next = self.next_pc();
        simple(move |wave| {
            wave.pc = target.map_or(wave.pc, |target| target.read(wave));
            if let Some(link) = link {
                wave.set_scalar(link, 2, next);
            }
        })
    }

    fn suspend(&mut self, role: Role, status: Status) -> Bound {
        self.note_role(role);
        self.ends_block = true;
        simple(move |wave| {
            wave.barrier_signals += u64::from(role == Role::Barrier);
            wave.status = status;
        })
    }

    fn read_hardware(&mut self, fields: &Scalar, name: &Name) -> Bound {
        let (register, words) = (self.sgprs(fields.destination, name.result.words())?, name.result.words());
        self.note_role(Role::Unrepeatable);
        if name.stem == "sendmsg_rtn" {
            self.note_late(FIRST_SCALAR + usize::from(register), words);
            let is_clock = fields.sources[0] == GET_REAL_TIME;
            return simple(move |wave| {
                let value = if is_clock { Clock::RealTime.read(wave) } else { 0 };
                wave.set_scalar(register, words, value);
            });
        }
        let (number, shift, mask) = hardware_field(fields.immediate);
        simple(move |wave| {
            let value = match number {
                MODE => wave.mode,
                APERTURES => (SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48) as u32,
                CYCLES_LOW => Clock::Shader.read(wave) as u32,
                CYCLES_HIGH => (Clock::Shader.read(wave) >> 32) as u32,
                // The rest tell where on the chip the wave is, and what has gone wrong so far.
                _ => 0,
            };
            wave.set_scalar(register, 1, (value >> shift & mask).into());
        })
    }

    fn write_hardware(&mut self, immediate: u16, value: Uniform) -> Bound {
        let (number, shift, mask) = hardware_field(immediate);
        let merged = move |old: u32, wave: &Wave| old & !(mask << shift) | (value.read(wave) as u32 & mask) << shift;
        match number {
            MODE => step(move |wave, _| wave.set_mode(merged(wave.mode, wave))),
            FLAT_SCRATCH_LOW | FLAT_SCRATCH_HIGH if self.major() == 10 => {
                let register = usize::from(FLAT_SCRATCH) + usize::from(number - FLAT_SCRATCH_LOW);
                simple(move |wave| wave.sgpr[register] = merged(wave.sgpr[register], wave))
            }
            _ => Err(Trap::unsupported(&format!("writes to hardware register {number}"))),
        }
    }

    /// `m0` holds the index in its low byte, and in bits 12 to 15 which operands it applies to.
    fn set_indexing(&mut self, fields: &Scalar, action: &str) -> Bound {
        let index = matches!(action, "on" | "idx").then(|| self.uniform(fields.sources[0], U32)).transpose()?;
        let (operands, indexing) = match action {
            "on" => (Some(fields.sources[1]), Some(true)),
            "off" => (None, Some(false)),
            "mode" => (Some(fields.immediate), None),
            _ => (None, None),
        };
        simple(move |wave| {
            let m0 = index.map_or(wave.m0(), |index| wave.m0() & !255 | index.read(wave) as u32 & 255);
            wave.sgpr[usize::from(M0)] = operands.map_or(m0, |operands| m0 & !0xf000 | u32::from(operands & 15) << 12);
            wave.indexing = indexing.unwrap_or(wave.indexing);
        })
    }
}
