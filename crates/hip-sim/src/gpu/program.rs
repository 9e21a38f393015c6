//! Code that is ready to run: blocks of steps, each decoded when a wave first gets there.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Access;
use super::bind::{Binder, Class, Core, Effects, Step, Target};
use super::decode::{Fields, Instruction, Opcodes, decode};
use super::fault::Trap;
use super::global::Global;
use super::wave::Wave;

/// Ends a block even without a branch, so that waves take turns and no more is decoded than will run.
const LONGEST_BLOCK: u64 = 256;

/// Instructions that run one after another. Only the last may branch or wait.
#[derive(Default)]
pub struct Block {
    /// With the address of each. Instructions that do nothing here, such as waits for counters, have no step.
    steps: Vec<(Step, u64)>,
    /// In a program that is watched, every instruction is here instead.
    pub watched: Vec<(Option<Step>, Box<Effects>)>,
    pub end: u64,
    pub instructions: u64,
    /// What it counts for against the dispatch's instruction limit.
    pub cost: u64,
}

impl Block {
    /// On a trap, the wave's `pc` is that of the instruction that raised it.
    #[inline]
    pub fn run(&self, wave: &mut Wave, core: &mut Core<'_>) -> Result<(), Trap> {
        wave.pc = self.end;
        self.steps.iter().try_for_each(|(step, pc)| step(wave, core).inspect_err(|_| wave.pc = *pc))
    }
}

/// Roughly in proportion to the host's time, so that any endless loop reaches the limit about as soon.
fn cost(class: Class) -> u64 {
    match class {
        Class::Matrix => 100,
        Class::Memory => 50,
        Class::Shared | Class::ScalarMemory => 20,
        Class::Vector => 2,
        Class::Scalar | Class::Control => 1,
    }
}

pub struct Program {
    target: Target,
    is_watched: bool,
    opcodes: &'static Opcodes,
    blocks: BTreeMap<u64, Rc<Block>>,
}

impl Program {
    pub fn new(target: Target, is_watched: bool) -> Self {
        Self { target, is_watched, opcodes: Opcodes::of(target.chip), blocks: BTreeMap::new() }
    }

    pub fn block_at(&mut self, pc: u64, global: &mut Global<'_>) -> Rc<Block> {
        if let Some(block) = self.blocks.get(&pc) {
            return Rc::clone(block);
        }
        let block = Rc::new(self.translate(pc, global));
        self.blocks.insert(pc, Rc::clone(&block));
        block
    }

    /// The instruction at `pc` as text, if there is one.
    pub fn describe(&self, pc: u64, global: &mut Global<'_>) -> Option<String> {
        let instruction = self.fetch(pc, global).ok()?;
        let mut binder = Binder::new(self.target, &instruction, pc);
        // Binding is what finds the operands, and a failure leaves those that it got to.
        let _ = binder.bind();
        Some(binder.to_string())
    }

    /// What the instruction at `pc` does, if it is one that can be executed.
    pub fn effects(&self, pc: u64, global: &mut Global<'_>) -> Option<Box<Effects>> {
        let instruction = self.fetch(pc, global).ok()?;
        let mut binder = Binder::new(self.target, &instruction, pc).with_effects(true);
        binder.bind().ok().and_then(|_| binder.take_effects())
    }

    /// Whether `pc` follows another instruction in a clause. Compilers record one source line for a whole clause.
    pub fn continues_clause(&self, pc: u64, global: &mut Global<'_>) -> bool {
        const LONGEST_CLAUSE_WORDS: u64 = 3 * 64;
        let mut fetch = |pc: u64| self.fetch(pc, global).ok();
        let mut earlier = (1..LONGEST_CLAUSE_WORDS).map(|words| pc.wrapping_sub(4 * words));
        let clause = earlier.find_map(|at| match fetch(at)? {
            Instruction { mnemonic: "s_clause", fields: Fields::Scalar(fields), .. } => {
                Some((at, fields.immediate & 63))
            }
            _ => None,
        });
        let Some((start, more)) = clause else { return false };
        let members = std::iter::successors(Some(start + 4), |&at| Some(at + 4 * fetch(at)?.words as u64));
        members.skip(1).take(more.into()).any(|at| at == pc)
    }

    fn fetch(&self, pc: u64, global: &mut Global<'_>) -> Result<Instruction, Trap> {
        if !pc.is_multiple_of(4) {
            return Err(Trap::illegal(format!("it jumped to {pc:#x}, which is not a multiple of 4")));
        }
        let mut bytes = [0; 16];
        let available = global.read_some(pc, &mut bytes, Access::Execute)?;
        let instruction = decode(self.target.chip, self.opcodes, &bytes)?;
        if available < 4 * instruction.words {
            return Err(global.overrun(pc, 4 * instruction.words as u64, Access::Execute));
        }
        Ok(instruction)
    }

    fn translate(&self, start: u64, global: &mut Global<'_>) -> Block {
        let mut block = Block { end: start, ..Block::default() };
        while block.instructions < LONGEST_BLOCK {
            let pc = block.end;
            block.instructions += 1;
            let bound = self.fetch(pc, global).and_then(|instruction| {
                let mut binder = Binder::new(self.target, &instruction, pc).with_effects(self.is_watched);
                block.end = binder.next_pc();
                block.cost += cost(binder.class());
                Ok((binder.bind()?, binder.take_effects(), binder.ends_block))
            });
            // A bad instruction is a fault only once the ones before it have run.
            let (step, effects, ends_block) = bound.unwrap_or_else(|trap| {
                let effects = self.is_watched.then(|| Box::new(Effects { pc, ..Effects::default() }));
                (Some(Box::new(move |_, _| Err(trap.clone()))), effects, true)
            });
            match effects {
                Some(effects) => block.watched.push((step, effects)),
                None => block.steps.extend(step.map(|step| (step, pc))),
            }
            if ends_block {
                break;
            }
        }
        block
    }
}
