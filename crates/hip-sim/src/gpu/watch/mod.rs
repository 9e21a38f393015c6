//! The checks and the counts, which watch a kernel run through one hook: [`Watcher::run`].
//!
//! The hook is told the wave and each instruction's [`Effects`], and works out the accesses from those. The code of
//! the instructions knows nothing of it, and a dispatch that wants no checks or counts never comes here.

mod arguments;
mod arrays;
mod barriers;
mod event;
mod races;
mod tally;
mod touches;
mod uninitialized;
mod waits;

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use arrays::Extents;
use barriers::Barriers;
use event::{Event, Found, Touch};
use races::Races;
use tally::Tally;
use touches::Touches;
use uninitialized::Uninitialized;
use waits::Outstanding;

use super::bind::{Class, Core, Effects, Role, Space, Step};
use super::fault::Trap;
use super::launch::{Launch, Workgroup};
use super::program::Block;
use super::wave::Wave;
use super::{Access, Check, Checks, Counts};

/// What the host threads of one dispatch share.
#[derive(Default)]
pub struct Watch {
    history: races::History,
    /// Held through an atomic access to global memory, so that the history has those in the order in which they ran.
    atomics: Mutex<()>,
    /// Of the host threads that have ended.
    extents: Mutex<Extents>,
}

impl Watch {
    /// What can be found only once the dispatch is over.
    pub fn finish(self, launch: &Launch<'_>) -> Vec<Trap> {
        self.extents.into_inner().unwrap_or_else(PoisonError::into_inner).overruns(launch)
    }
}

/// What is known of one workgroup.
pub struct Watched {
    index: u64,
    time: u32,
    outstanding: Vec<Outstanding>,
    barriers: Option<Barriers>,
    races: Option<races::Group>,
    uninitialized: Option<Uninitialized>,
}

/// One host thread's hook.
pub struct Watcher<'a> {
    launch: &'a Launch<'a>,
    watch: &'a Watch,
    checks: Checks,
    touches: Touches,
    races: Races<'a>,
    extents: Extents,
    tally: Option<Tally>,
    found: Found,
}

impl<'a> Watcher<'a> {
    /// None if the dispatch wants nothing watched.
    pub fn new(launch: &'a Launch<'a>, watch: &'a Watch) -> Option<Self> {
        let (checks, tally) = (launch.dispatch.checks, launch.dispatch.counts.then(Tally::default));
        (!checks.is_empty() || tally.is_some()).then(|| {
            let races = Races::new(launch, &watch.history);
            let (touches, extents) = (Touches::new(), Extents::default());
            Self { launch, watch, checks, touches, races, extents, tally, found: Found::default() }
        })
    }

    pub fn start(&self, group: &Workgroup) -> Watched {
        let (checks, waves) = (self.checks, &group.waves);
        let has_races = checks.has(Check::Races) || checks.has(Check::Lockstep);
        Watched {
            index: group.index,
            time: 0,
            outstanding: waves.iter().map(|_| Outstanding::new()).collect(),
            barriers: checks.has(Check::Barriers).then(|| Barriers::new(waves)),
            races: has_races.then(|| races::Group::new(self.launch, waves.len())),
            uninitialized: checks.has(Check::Uninitialized).then(|| Uninitialized::new(self.launch, waves)),
        }
    }

    pub fn leave_barrier(&self, group: &mut Watched, wave: usize) {
        if let Some(races) = &mut group.races {
            races.advance(wave, group.time.saturating_add(1));
        }
    }

    pub fn leave_grid_barrier(&self, group: &mut Watched, wave: usize) {
        if let Some(races) = &mut group.races {
            self.races.leave_grid_barrier(races, wave);
        }
    }

    /// What has been found since this was last asked.
    pub fn found(&mut self) -> Vec<Trap> {
        std::mem::take(&mut self.found.traps)
    }

    /// Gives the counts, by the address of each instruction.
    pub fn finish(self) -> HashMap<u64, Counts> {
        self.watch.extents.lock().unwrap_or_else(PoisonError::into_inner).merge(self.extents);
        self.tally.map(|tally| tally.by_pc).unwrap_or_default()
    }

    /// As [`Block::run`], for wave number `index` of the group.
    pub fn run(
        &mut self,
        block: &Block,
        wave: &mut Wave,
        core: &mut Core<'_>,
        group: &mut Watched,
        index: usize,
    ) -> Result<(), Trap> {
        wave.pc = block.end;
        for (step, effects) in &block.watched {
            let result = match step {
                Some(step) if self.is_uneventful(effects, wave, group, index) => step(wave, core),
                Some(step) if !effects.memory.is_empty() => self.access(step, effects, wave, core, group, index),
                _ => self.compute(step.as_ref(), effects, wave, core, group, index),
            };
            result.inspect_err(|_| wave.pc = effects.pc)?;
        }
        Ok(())
    }

    /// Most instructions are arithmetic on proper values that have arrived, which no check needs to see.
    #[inline(always)]
    fn is_uneventful(&self, effects: &Effects, wave: &Wave, group: &Watched, index: usize) -> bool {
        matches!((effects.class, effects.role), (Class::Vector | Class::Scalar, Role::Plain))
            && self.tally.is_none()
            && !group.outstanding[index].holds_up(effects)
            && !group.uninitialized.as_ref().is_some_and(|check| check.involves_garbage(effects, wave, index))
    }

    fn event<'e>(&self, effects: &'e Effects, wave: &'e Wave, group: &Watched, index: usize) -> Event<'e>
    where
        'a: 'e,
    {
        Event { launch: self.launch, effects, wave, group: group.index, index, time: group.time }
    }

    /// For an instruction that makes no access.
    #[inline(never)]
    fn compute(
        &mut self,
        step: Option<&Step>,
        effects: &Effects,
        wave: &mut Wave,
        core: &mut Core<'_>,
        group: &mut Watched,
        index: usize,
    ) -> Result<(), Trap> {
        let event = self.event(effects, wave, group, index);
        if self.checks.has(Check::Waits) {
            group.outstanding[index].check(&event, &mut self.found);
        }
        if let Some(tally) = &mut self.tally {
            tally.count(&event, std::iter::empty());
        }
        self.control(&event, group);
        let Some(step) = step else { return Ok(()) };
        let garbage = group.uninitialized.as_mut().and_then(|check| check.before(&event, step, core));
        step(wave, core)?;
        if let Some(registers) = garbage {
            let event = self.event(effects, wave, group, index);
            group.uninitialized.iter_mut().for_each(|check| check.after(&event, &registers, &mut self.found));
        }
        Ok(())
    }

    fn control(&mut self, event: &Event<'_>, group: &mut Watched) {
        group.outstanding[event.index].issue(event, [false; 3]);
        match (event.effects.role, &mut group.barriers, &group.uninitialized) {
            (Role::Barrier, Some(barriers), _) => barriers.arrive(event, &mut self.found),
            (Role::End, _, Some(uninitialized)) => uninitialized.finish(event, &mut self.found),
            _ => group.races.iter_mut().for_each(|races| self.races.synchronize(event, races)),
        }
    }

    /// A write is noted before it happens and a read after, so whoever sees a value finds it noted.
    #[inline(never)]
    fn access(
        &mut self,
        step: &Step,
        effects: &Effects,
        wave: &mut Wave,
        core: &mut Core<'_>,
        group: &mut Watched,
        index: usize,
    ) -> Result<(), Trap> {
        group.time = group.time.saturating_add(1);
        let event = self.event(effects, wave, group, index);
        self.touches.find(&event);
        let (touches, found) = (self.touches.iter(effects), &mut self.found);
        if self.checks.has(Check::Waits) {
            group.outstanding[index].check(&event, found);
        }
        if let Some(tally) = &mut self.tally {
            tally.count(&event, touches.clone());
        }
        group.uninitialized.iter().for_each(|check| check.check_address(&event, found));

        let mut spaces = [false; 3];
        touches.clone().for_each(|touch| spaces[touch.space as usize] = true);
        let is_atomic = spaces[Space::Global as usize] && effects.memory[0].is_coherent;
        let _turn = is_atomic.then(|| self.watch.atomics.lock().unwrap_or_else(PoisonError::into_inner));
        for touch in touches.clone() {
            touch.known.iter().for_each(|known| arguments::check(&event, &touch, known, found));
            if touch.space == Space::Shared && self.checks.has(Check::Bounds) {
                self.extents.note(&event, &touch);
            }
            match (touch.memory.access, &mut group.uninitialized) {
                (Access::Write, Some(check)) if is_data(&touch) => check.store(&event, &touch, found),
                (Access::Atomic, Some(check)) if is_data(&touch) => check.update(&event, &touch, found),
                _ => {}
            }
            if touch.memory.access == Access::Write {
                race(&mut self.races, &event, &touch, group, found);
            }
        }

        step(wave, core)?;

        let event = Event { launch: self.launch, effects, wave, group: group.index, index, time: group.time };
        group.uninitialized.iter_mut().for_each(|check| check.overwrite(&event));
        for touch in touches.filter(|touch| touch.memory.access != Access::Write) {
            race(&mut self.races, &event, &touch, group, found);
            if let (Access::Read, Some(check)) = (touch.memory.access, &mut group.uninitialized) {
                check.load(&event, &touch);
            }
        }
        group.outstanding[index].issue(&event, spaces);
        Ok(())
    }
}

/// Whether the memory is the program's own, and not what the runtime provides.
fn is_data(touch: &Touch<'_>) -> bool {
    touch.known.is_none_or(|known| known.allocation.is_data)
}

fn race(races: &mut Races<'_>, event: &Event<'_>, touch: &Touch<'_>, group: &mut Watched, found: &mut Found) {
    // Memory that the launch may only read needs no history, since any write to it is reported as such.
    let is_read_only =
        touch.known.is_some_and(|known| !known.views.is_empty() && known.views.iter().all(|view| !view.is_writable));
    let may_race = touch.space != Space::Scratch && is_data(touch) && !is_read_only;
    if let Some(state) = group.races.as_mut().filter(|_| may_race) {
        races.access(event, touch, state, || group.outstanding[event.index].oldest_write(), found);
    }
}
