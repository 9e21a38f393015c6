//! Joins a decoded instruction's operands to its operation, which gives a step that a wave can run.
//!
//! All that can be settled is settled here, once: names, types, modifiers, and whether the wave has the registers.

mod address;
mod alu;
mod atomic;
mod control;
mod effects;
mod lanes;
mod matrix;
mod memory;
mod operand;
mod packed;
mod registers;
mod scalar;
mod shape;
mod transfer;
mod vector;

use std::fmt;

pub use address::{Resolved, Space};
pub use effects::{AtomicKind, Class, Counter, Data, Effects, MemoryUse, Role};
use operand::Mention;
pub use registers::{FIRST_SCALAR, REGISTERS, RegisterSet, SCC};

use super::decode::{Fields, Instruction};
use super::descriptor::Registers;
use super::fault::Trap;
use super::global::Global;
use super::launch::Launch;
use super::ops::Name;
use super::wave::Wave;
use super::{Chip, Family};

pub type Step = Box<dyn Fn(&mut Wave, &mut Core<'_>) -> Result<(), Trap>>;

/// An instruction's step, or none if it has no effect here.
type Bound = Result<Option<Step>, Trap>;

/// What a wave shares with the others on its host thread.
pub struct Core<'a> {
    pub global: Global<'a>,
    /// The shared memory of the workgroup whose turn it is.
    pub shared: Vec<u64>,
    launch: &'a Launch<'a>,
    workspace: Box<alu::Workspace>,
    /// Room for the parts of one load or store.
    located: Vec<address::Located>,
}

impl<'a> Core<'a> {
    pub fn new(launch: &'a Launch<'a>) -> Self {
        Self {
            global: launch.global(),
            shared: Vec::new(),
            launch,
            workspace: alu::Workspace::new(),
            located: vec![address::Located::NOWHERE; 4],
        }
    }
}

/// What a step depends on besides its instruction.
#[derive(Clone, Copy)]
pub struct Target {
    pub chip: &'static Chip,
    pub sramecc: bool,
    pub registers: Registers,
}

impl Target {
    pub fn of(launch: &Launch<'_>) -> Self {
        let chip = launch.dispatch.chip;
        Self { chip, sramecc: launch.dispatch.sramecc && chip.has_sramecc(), registers: launch.descriptor.registers }
    }
}

pub struct Binder<'a> {
    target: Target,
    instruction: &'a Instruction,
    pc: u64,
    mentions: Vec<Mention>,
    /// Whether the step may branch or wait.
    pub ends_block: bool,
    effects: Option<Box<Effects>>,
}

impl<'a> Binder<'a> {
    pub fn new(target: Target, instruction: &'a Instruction, pc: u64) -> Self {
        Self { target, instruction, pc, mentions: Vec::new(), ends_block: false, effects: None }
    }

    /// Has binding note the instruction's [`Effects`] too.
    pub fn with_effects(self, is_wanted: bool) -> Self {
        Self { effects: is_wanted.then(Box::default), ..self }
    }

    pub fn bind(&mut self) -> Bound {
        match &self.instruction.fields {
            Fields::Scalar(fields) => self.scalar(fields),
            Fields::Vector(fields) => self.vector(fields),
            Fields::Dual(both) => self.dual(both),
            Fields::ScalarMemory(fields) => self.scalar_memory(fields),
            Fields::Shared(fields) => self.shared(fields),
            Fields::Flat(fields) => self.flat(fields),
            Fields::Buffer(fields) => self.buffer(fields),
            Fields::Image => Err(self.lacking()),
        }
    }

    pub fn next_pc(&self) -> u64 {
        self.pc.wrapping_add(4 * self.instruction.words as u64)
    }

    fn major(&self) -> u32 {
        self.target.chip.major()
    }

    /// The mnemonic without its unit: `add_f32` of `v_add_f32`.
    fn operation_text(&self) -> &'static str {
        self.instruction.mnemonic.split_once('_').map_or("", |(_, rest)| rest)
    }

    fn name(&self, text: &'static str) -> Name {
        Name::parse(text, self.target.chip.family() == Family::Cdna3)
    }

    fn lacking(&self) -> Trap {
        Trap::unsupported(&format!("`{}`", self.instruction.mnemonic))
    }
}

/// The mnemonic, and the operands that binding has met.
impl fmt::Display for Binder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Fields::Dual([(first, _), _]) = &self.instruction.fields {
            write!(f, "{first} :: ")?;
        }
        f.write_str(self.instruction.mnemonic)?;
        let separators = std::iter::once(" ").chain(std::iter::repeat(", "));
        self.mentions.iter().zip(separators).try_for_each(|(mention, separator)| write!(f, "{separator}{mention}"))
    }
}

fn step(run: impl Fn(&mut Wave, &mut Core<'_>) -> Result<(), Trap> + 'static) -> Bound {
    Ok(Some(Box::new(run)))
}

/// A step that touches nothing but the wave, and cannot fail.
fn simple(run: impl Fn(&mut Wave) + 'static) -> Bound {
    step(move |wave, _| {
        run(wave);
        Ok(())
    })
}
