//! Tells atomic accesses from plain ones that are the same instruction, by their source and the code around them.
//!
//! This is asked only of accesses that would otherwise be reported.

use std::collections::HashMap;

use crate::gpu::bind::{AtomicKind, Class, Data, Effects, Role, SCC, Target};
use crate::gpu::global::Global;
use crate::gpu::launch::Launch;
use crate::gpu::program::Program;
use crate::gpu::{Access, Intent, Memory};

/// How many instructions are looked at: for the end of a waiting loop, and for a compare-and-swap near and far.
const LOOP_REACH: usize = 40;
const SWAP_REACH: usize = 200;
const UNOPTIMIZED_REACH: usize = 800;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Idiom {
    /// It reads one address over and over. A compiler would have moved a plain load out of the loop.
    Poll,
    /// It fetches the first guess for a loop of compare-and-swap.
    Guess,
    /// It may do so in unoptimised code, whose compare-and-swap is far away or in a function of its own.
    FarGuess,
    None,
}

pub struct Idioms<'a> {
    program: Program,
    global: Global<'a>,
    memory: &'a dyn Memory,
    known: HashMap<u64, Idiom>,
    intents: HashMap<u64, Intent>,
}

impl<'a> Idioms<'a> {
    pub fn new(launch: &Launch<'a>) -> Self {
        let (program, global) = (Program::new(Target::of(launch), true), launch.global());
        Self { program, global, memory: launch.memory, known: HashMap::new(), intents: HashMap::new() }
    }

    pub fn intent(&mut self, pc: u64) -> Intent {
        *self.intents.entry(pc).or_insert_with(|| {
            let mut intent = self.memory.intent(pc);
            intent.is_atomic |= intent.is_near_atomics && self.program.continues_clause(pc, &mut self.global);
            intent
        })
    }

    pub fn at(&mut self, pc: u64) -> Idiom {
        if let Some(&idiom) = self.known.get(&pc) {
            return idiom;
        }
        let idiom = self.recognize(pc);
        self.known.insert(pc, idiom);
        idiom
    }

    fn recognize(&mut self, pc: u64) -> Idiom {
        if self.intent(pc).is_waiting {
            return Idiom::Poll;
        }
        let ahead = self.read(pc, UNOPTIMIZED_REACH);
        let Some(access) = ahead.first() else { return Idiom::None };
        for end in ahead.iter().take(LOOP_REACH) {
            if let Role::Branch(start) = end.role
                && start <= end.pc
            {
                let mut body = self.read(start, 2 * LOOP_REACH);
                body.retain(|effects| effects.pc <= end.pc);
                if body.last().is_some_and(|last| last.pc == end.pc) && polls(access, &body) {
                    return Idiom::Poll;
                }
            }
        }
        let swaps = |effects: &Effects| {
            let data = effects.memory.first().map(|memory| memory.data);
            let is_swap = matches!(data, Some(Data::Atomic { kind: AtomicKind::CompareAndSwap, .. }));
            let is_shared = |effects: &Effects| effects.class == Class::Shared;
            let may_share_memory = effects.is_flat || access.is_flat || is_shared(effects) == is_shared(access);
            is_swap && may_share_memory
        };
        if ahead.iter().take(SWAP_REACH).any(swaps) {
            return Idiom::Guess;
        }
        if ahead.iter().any(|effects| swaps(effects) || effects.role == Role::Call) {
            Idiom::FarGuess
        } else {
            Idiom::None
        }
    }

    /// The instructions from `pc` up to the next barrier, in the order of their addresses.
    fn read(&mut self, mut pc: u64, count: usize) -> Vec<Effects> {
        let next = || self.program.effects(pc, &mut self.global).inspect(|effects| pc = effects.next_pc);
        std::iter::from_fn(next).take(count).take_while(|it| it.role != Role::Barrier).map(|it| *it).collect()
    }
}

/// Whether the loop repeats `access` at one address. A compiler may put the first round ahead of the loop.
fn polls(access: &Effects, body: &[Effects]) -> bool {
    let shape = |effects: &Effects| Some(effects.memory.first()?).map(|it| (it.access, it.size, it.parts[0].offset));
    let is_ahead = body.iter().all(|effects| effects.pc > access.pc);
    let is_repeat = |other: &&Effects| match is_ahead {
        true => other.class == access.class && shape(other) == shape(access),
        false => other.pc == access.pc,
    };
    let Some(repeat) = body.iter().find(is_repeat) else { return false };
    let results = |effects: &Effects| match effects.class {
        Class::Vector | Class::Scalar => effects.first.clone(),
        _ => effects.late.clone(),
    };
    let is_written = |register: usize| register != SCC && body.iter().any(|it| results(it).contains(&register));
    let changes_address = |effects: &Effects| {
        let mut sources = effects.named.iter().filter(|register| !effects.first.contains(register));
        let is_constant = effects.is_move && !sources.any(is_written);
        // With a constant address, the load may well go to the register that held it.
        effects.pc != repeat.pc && !is_constant && results(effects).any(|register| repeat.addresses.contains(register))
    };
    let stores = |effects: &Effects| effects.memory.iter().any(|memory| memory.access != Access::Read);
    !repeat.late.is_empty() && !body.iter().any(changes_address) && (stores(repeat) || !body.iter().any(stores))
}
