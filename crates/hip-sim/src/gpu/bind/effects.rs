//! What an instruction names and touches, for those who watch it run.

use std::ops::Range;

use super::Binder;
use super::address::Address;
use super::registers::{FIRST_SCALAR, RegisterSet, SCC};
use super::shape::{Part, Shape};
use crate::gpu::Access;
use crate::gpu::decode::{Fields, Format};
use crate::gpu::wave::VCC;

/// The unit that executes an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Class {
    /// Vector arithmetic and moves.
    Vector,
    /// MFMA and WMMA.
    Matrix,
    /// Scalar arithmetic and moves.
    Scalar,
    /// Loads, stores and atomics with an address for each lane, other than [`Shared`](Self::Shared) ones.
    Memory,
    /// Loads with one address for the whole wave.
    ScalarMemory,
    /// Accesses to shared memory, and the shuffles that go through its unit.
    Shared,
    /// Branches, barriers, waits and hints.
    #[default]
    Control,
}

/// What a wave counts, so that it can wait for it. Older chips have one counter for two of these.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Counter {
    Loads,
    Stores,
    Shared,
    Scalar,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Plain,
    /// To this address.
    Branch(u64),
    Call,
    End,
    /// It arrives at the workgroup's barrier.
    Barrier,
    GridBarrier,
    /// It waits until at most so many operations of each [`Counter`] are outstanding.
    Wait([u8; 4]),
    /// `s_mov_b32` of a register to itself, which is how `__syncwarp` shows in machine code.
    WaveBarrier,
    /// It makes sense only in code that was written for this wave size.
    NeedsWaveSize,
    /// It reads a clock or a counter, so it gives another result each time.
    Unrepeatable,
    /// Which vector registers it uses depends on `m0`.
    Indexed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AtomicKind {
    IntegerAdd,
    Swap,
    CompareAndSwap,
    Other,
}

/// The registers at the other end of an access.
#[derive(Clone, Copy)]
pub enum Data {
    /// Each part's `row` is the first of them.
    Registers(Shape),
    Atomic {
        kind: AtomicKind,
        operands: [usize; 2],
    },
    /// It goes from memory to memory.
    None,
}

pub struct MemoryUse {
    pub address: Address,
    pub access: Access,
    /// The bytes of each part, for each lane.
    pub size: u64,
    pub parts: Vec<Part>,
    pub data: Data,
    /// It bypasses the nearest cache, as atomic and `volatile` accesses do.
    pub is_coherent: bool,
}

#[derive(Default)]
pub struct Effects {
    pub pc: u64,
    pub next_pc: u64,
    pub class: Class,
    pub role: Role,
    /// A `flat` instruction, whose lanes may go to any space.
    pub is_flat: bool,
    /// It only copies its operands.
    pub is_move: bool,
    /// All that it reads or writes, other than `exec` and `m0` where it does not name them.
    pub named: RegisterSet,
    /// The one that it names first, which is what an ALU instruction writes.
    pub first: Range<usize>,
    /// The results that it leaves outstanding, until a wait.
    pub late: Range<usize>,
    pub addresses: RegisterSet,
    /// Two for a load that goes straight to shared memory.
    pub memory: Vec<MemoryUse>,
}

impl MemoryUse {
    /// Whether it moves half a register.
    pub fn is_half(&self) -> bool {
        matches!(self.data, Data::Registers(Shape { half: Some(_), .. }))
    }
}

impl Effects {
    /// Whether executing it once more, on a copy of the wave, would not give the same result or would change others'.
    pub fn has_side_effects(&self) -> bool {
        matches!(self.role, Role::Unrepeatable | Role::GridBarrier)
    }
}

impl Binder<'_> {
    pub(super) fn note_registers(&mut self, first: usize, count: usize) {
        if let Some(effects) = &mut self.effects {
            effects.named.insert(first..first + count);
            if effects.first.is_empty() {
                effects.first = first..first + count;
            }
        }
    }

    pub(super) fn note_role(&mut self, role: Role) {
        if let Some(effects) = &mut self.effects {
            effects.role = role;
        }
    }

    pub(super) fn note_late(&mut self, first: usize, count: usize) {
        if let Some(effects) = &mut self.effects {
            effects.late = first..first + count;
        }
    }

    pub(super) fn note_memory(&mut self, memory: impl FnOnce() -> MemoryUse) {
        if let Some(effects) = &mut self.effects {
            let memory = memory();
            memory.address.registers().into_iter().for_each(|registers| effects.addresses.insert(registers));
            effects.memory.push(memory);
        }
    }

    /// What binding has found, if it was asked to look.
    pub fn take_effects(&mut self) -> Option<Box<Effects>> {
        let mut effects = self.effects.take()?;
        let mnemonic = self.instruction.mnemonic;
        (effects.pc, effects.next_pc, effects.class) = (self.pc, self.next_pc(), self.class());
        effects.is_flat = mnemonic.starts_with("flat_");
        effects.is_move = mnemonic.contains("_mov_") || mnemonic.contains("_movk_");
        if effects.class == Class::Scalar || mnemonic.starts_with("s_cbranch_scc") {
            effects.named.set(SCC, true);
        }
        if mnemonic.starts_with("s_cbranch_vcc") || mnemonic.starts_with("v_div_fmas") {
            let vcc = FIRST_SCALAR + usize::from(VCC);
            effects.named.insert(vcc..vcc + self.mask_type().words());
        }
        effects.role = match &self.instruction.fields {
            Fields::Scalar(fields) if mnemonic.starts_with("s_wait") => Role::Wait(self.wait(fields.immediate)),
            Fields::Scalar(fields) if mnemonic == "s_mov_b32" && fields.destination == fields.sources[0] => {
                Role::WaveBarrier
            }
            _ if effects.class == Class::Matrix => Role::NeedsWaveSize,
            _ if mnemonic.contains("_movrel") => Role::Indexed,
            _ => effects.role,
        };
        Some(effects)
    }

    pub fn class(&self) -> Class {
        let is_matrix = || ["mfma", "wmma"].iter().any(|unit| self.instruction.mnemonic.contains(unit));
        match &self.instruction.fields {
            Fields::Scalar(fields) if fields.format == Format::Sopp || self.operation_text().starts_with("wait") => {
                Class::Control
            }
            Fields::Scalar(_) => Class::Scalar,
            Fields::Vector(fields) if fields.format == Format::Vop3p && is_matrix() => Class::Matrix,
            Fields::Vector(_) | Fields::Dual(_) => Class::Vector,
            Fields::ScalarMemory(_) => Class::ScalarMemory,
            Fields::Shared(_) => Class::Shared,
            Fields::Flat(_) | Fields::Buffer(_) | Fields::Image => Class::Memory,
        }
    }

    /// The counts that an `s_wait` instruction allows, in the order of [`Counter`].
    fn wait(&self, immediate: u16) -> [u8; 4] {
        const ANY: u8 = u8::MAX;
        let field = |low: u16, width: u16| (immediate >> low & ((1 << width) - 1)) as u8;
        let count = field(0, 6);
        match (self.operation_text(), self.major()) {
            ("waitcnt", 8) => [field(0, 4), ANY, field(8, 4), ANY],
            ("waitcnt", 9) => [field(0, 4) | field(14, 2) << 4, ANY, field(8, 4), ANY],
            ("waitcnt", 10) => [field(0, 4) | field(14, 2) << 4, ANY, field(8, 6), ANY],
            ("waitcnt", 11) => [field(10, 6), ANY, field(4, 6), ANY],
            ("waitcnt" | "wait_idle", _) => [0; 4],
            ("waitcnt_vmcnt" | "wait_loadcnt", _) => [count, ANY, ANY, ANY],
            ("waitcnt_vscnt" | "wait_storecnt", _) => [ANY, count, ANY, ANY],
            ("waitcnt_lgkmcnt" | "wait_dscnt", _) => [ANY, ANY, count, ANY],
            ("wait_kmcnt", _) => [ANY, ANY, ANY, count],
            ("wait_loadcnt_dscnt", _) => [field(8, 6), ANY, count, ANY],
            ("wait_storecnt_dscnt", _) => [ANY, field(8, 6), count, ANY],
            _ => [ANY; 4],
        }
    }
}
