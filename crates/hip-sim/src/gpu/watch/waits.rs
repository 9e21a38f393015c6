//! Follows a wave's outstanding memory operations, to find a result that is used before its wait.
//!
//! Each counter is taken to retire its operations in order, and what may count is counted. Both only ever let more
//! through than the hardware promises, so code that a compiler has given its waits is never reported.

use std::collections::VecDeque;
use std::ops::Range;

use super::event::{Event, Found};
use crate::gpu::bind::{Class, Counter, Effects, FIRST_SCALAR, REGISTERS, RegisterSet, Role, Space};
use crate::gpu::fault::Place;
use crate::gpu::{Access, Check, Chip};

struct Operation {
    results: Range<usize>,
    pc: u64,
    /// When it was issued, if it writes to global memory.
    global_write: Option<u32>,
}

pub struct Outstanding {
    queues: [VecDeque<Operation>; 4],
    /// How many of the operations will write each register, and the registers for which any will.
    writers: [u8; REGISTERS],
    awaited: RegisterSet,
}

/// The counter that a chip uses for these operations, and how many it can count.
fn counter(chip: &Chip, counter: Counter) -> (usize, usize) {
    let major = chip.major();
    match counter {
        Counter::Loads | Counter::Stores if major < 10 => (Counter::Loads as usize, if major == 8 { 15 } else { 63 }),
        Counter::Shared | Counter::Scalar if major < 12 => (Counter::Shared as usize, if major < 10 { 15 } else { 63 }),
        Counter::Scalar => (counter as usize, 31),
        _ => (counter as usize, 63),
    }
}

impl Outstanding {
    pub fn new() -> Self {
        Self { queues: Default::default(), writers: [0; REGISTERS], awaited: RegisterSet::default() }
    }

    /// When the oldest write to global memory was issued that the wave has not waited for.
    pub fn oldest_write(&self) -> Option<u32> {
        self.queues[..2].iter().filter_map(|queue| queue.iter().find_map(|operation| operation.global_write)).min()
    }

    /// Whether the instruction names a register that is still being loaded.
    #[inline(always)]
    pub fn holds_up(&self, effects: &Effects) -> bool {
        self.awaited.meets(&effects.named)
    }

    pub fn check(&self, event: &Event<'_>, found: &mut Found) {
        if self.holds_up(event.effects) {
            self.report(event, found);
        }
    }

    fn report(&self, event: &Event<'_>, found: &mut Found) {
        let effects = event.effects;
        // One load may follow another to the same register.
        let is_used = |register: &usize| !effects.late.contains(register) || effects.addresses.contains(*register);
        let register = effects.named.iter().filter(is_used).find(|&register| self.awaited.contains(register));
        let Some(register) = register.filter(|_| event.wave.exec() != 0) else { return };
        let Some(load) = self.queues.iter().flatten().find(|load| load.results.contains(&register)) else { return };
        let used = event.place("used", event.first_lane());
        found.add(Check::Waits, &[used, Place { action: "loaded", pc: load.pc, ..used }], None, || {
            let name = register.checked_sub(FIRST_SCALAR).map_or(format!("v{register}"), |number| format!("s{number}"));
            format!("{name} is used before an `s_waitcnt` has waited for its value")
        });
    }

    /// `spaces` tells, by [`Space`], where the instruction's lanes went.
    pub fn issue(&mut self, event: &Event<'_>, spaces: [bool; 3]) {
        let (effects, chip) = (event.effects, event.launch.dispatch.chip);
        if let Role::Wait(allowed) = effects.role {
            return (0..4).for_each(|queue| self.retire(queue, allowed[queue].into()));
        }
        let access = effects.memory.first().map(|memory| memory.access);
        let writes = access.is_some_and(|access| access != Access::Read);
        let vector = if writes && effects.late.is_empty() { Counter::Stores } else { Counter::Loads };
        // Flat instructions and cache operations count twice.
        let (own, also) = match effects.class {
            Class::Memory if access.is_none() => (Counter::Loads, Some(Counter::Stores)),
            Class::Memory if access == Some(Access::Read) && effects.late.is_empty() => (Counter::Loads, None),
            Class::Memory if spaces[Space::Shared as usize] => (Counter::Shared, Some(vector)),
            Class::Memory => (vector, effects.is_flat.then_some(Counter::Shared)),
            Class::Shared => (Counter::Shared, None),
            Class::ScalarMemory => (Counter::Scalar, None),
            _ if effects.late.is_empty() => return,
            _ => (Counter::Scalar, None),
        };
        // From gfx11 on, compilers use one half of a register while the other is being loaded.
        let is_half = effects.memory.first().is_some_and(|memory| memory.is_half()) && chip.major() >= 11;
        let results = if is_half { 0..0 } else { effects.late.clone() };
        let global_write = (writes && spaces[Space::Global as usize]).then_some(event.time);
        self.push(counter(chip, own), Operation { results, pc: effects.pc, global_write });
        if let Some(also) = also {
            self.push(counter(chip, also), Operation { results: 0..0, pc: effects.pc, global_write: None });
        }
    }

    fn push(&mut self, (queue, capacity): (usize, usize), operation: Operation) {
        for register in operation.results.clone() {
            self.writers[register] += 1;
            self.awaited.set(register, true);
        }
        self.queues[queue].push_back(operation);
        self.retire(queue, capacity);
    }

    fn retire(&mut self, queue: usize, allowed: usize) {
        let excess = self.queues[queue].len().saturating_sub(allowed);
        for register in self.queues[queue].drain(..excess).flat_map(|operation| operation.results) {
            self.writers[register] -= 1;
            self.awaited.set(register, self.writers[register] > 0);
        }
    }
}
