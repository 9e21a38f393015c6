//! Spreads workgroups over host threads, and gives waves their turns.
//!
//! A thread runs one workgroup at a time, which is kindest to its caches. It takes on more only when the ones that it
//! has seem to be waiting, since what they wait for may be the work of a group that has not started.

use std::num::NonZero;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{mem, thread};

use super::bind::{Core, Target};
use super::fault::Trap;
use super::launch::{Launch, Workgroup};
use super::program::Program;
use super::wave::{Status, Wave, lanes_of};
use super::{Fault, FaultKind};

/// A wave's turn ends after this many instructions, or this many polls.
const TURN_INSTRUCTIONS: u64 = 10_000;
const TURN_POLLS: u32 = 8;

/// Starting threads takes about as long as this many instructions, so shorter dispatches do without.
const INSTRUCTIONS_BEFORE_THREADS: u64 = 5_000;

/// How many workgroups one thread holds at most, unless the launch is cooperative.
const RESIDENT_GROUPS: usize = 64;

/// The most work-items in a cooperative launch: more than any chip holds.
const COOPERATIVE_WORK_ITEMS: u128 = 1 << 20;

struct Queue<'a> {
    launch: &'a Launch<'a>,
    next_group: AtomicU64,
    fault: OnceLock<Fault>,
}

pub fn run(launch: &Launch<'_>) -> Result<(), Fault> {
    let dispatch = launch.dispatch;
    let work_items: u128 = dispatch.grid_size.iter().map(|&size| u128::from(size)).product();
    if dispatch.cooperative && work_items > COOPERATIVE_WORK_ITEMS {
        let text = format!("{work_items} work-items cannot all be resident, as a cooperative launch needs");
        return Err(Trap::new(FaultKind::OutOfResources, text).into_fault(dispatch, ""));
    }
    let queue = Queue { launch, next_group: AtomicU64::new(0), fault: OnceLock::new() };
    thread::scope(|scope| {
        queue.work(&mut || {
            let unstarted = launch.group_count().saturating_sub(queue.next_group.load(Ordering::Relaxed));
            for _ in 0..unstarted.min(host_cores() - 1) {
                // If the host refuses a thread, the others do its share.
                let _ = thread::Builder::new().name("hip-sim".into()).spawn_scoped(scope, || queue.work(&mut || ()));
            }
        });
    });
    queue.fault.into_inner().map_or(Ok(()), Err)
}

fn host_cores() -> u64 {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, NonZero::get)) as u64
}

impl Queue<'_> {
    /// Runs workgroups until none is left. Calls `get_help` once, if that takes long enough.
    fn work(&self, get_help: &mut dyn FnMut()) {
        let launch = self.launch;
        let program = Program::new(Target::of(launch));
        let mut worker = Worker { launch, program, core: Core::new(launch), executed: 0, executed_at_last_finish: 0 };
        if let Err(fault) = self.drain(&mut worker, get_help) {
            self.fault.get_or_init(|| fault);
        }
        worker.core.global.report_footprint();
    }

    fn drain(&self, worker: &mut Worker<'_>, get_help: &mut dyn FnMut()) -> Result<(), Fault> {
        let dispatch = self.launch.dispatch;
        let most = if dispatch.cooperative { usize::MAX } else { RESIDENT_GROUPS };
        let (mut resident, mut wanted, mut get_help) = (Vec::new(), 1, Some(get_help));
        while self.fault.get().is_none() {
            while resident.len() < wanted
                && let Some(index) = self.take()
            {
                resident.push(self.launch.start_group(index).map_err(|trap| trap.into_fault(dispatch, ""))?);
            }
            if resident.is_empty() {
                break;
            }
            let mut waiting = 0;
            for group in &mut resident {
                waiting += usize::from(worker.run_round(group)?);
            }
            let before = resident.len();
            resident.retain(|group| group.waves.iter().any(|wave| wave.status != Status::Ended));
            if resident.len() < before {
                worker.executed_at_last_finish = worker.executed;
                wanted = 1;
            } else if waiting == before {
                wanted = most.min(2 * before);
                thread::yield_now();
            }
            if let Some(get_help) = get_help.take_if(|_| worker.executed > INSTRUCTIONS_BEFORE_THREADS) {
                get_help();
            }
        }
        Ok(())
    }

    fn take(&self) -> Option<u64> {
        Some(self.next_group.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < self.launch.group_count())
    }
}

struct Worker<'a> {
    launch: &'a Launch<'a>,
    program: Program,
    core: Core<'a>,
    executed: u64,
    executed_at_last_finish: u64,
}

impl Worker<'_> {
    /// Gives each wave a turn. Tells whether some wave seems to wait for something outside the group.
    fn run_round(&mut self, group: &mut Workgroup) -> Result<bool, Fault> {
        self.release_barrier(group)?;
        mem::swap(&mut self.core.shared, &mut group.shared);
        let mut waiting = false;
        for index in 0..group.waves.len() {
            waiting |= self.run_turn(&mut group.waves[index]).map_err(|trap| self.report(trap, group, index))?;
        }
        mem::swap(&mut self.core.shared, &mut group.shared);
        Ok(waiting)
    }

    fn release_barrier(&mut self, group: &mut Workgroup) -> Result<(), Fault> {
        let reached_by_all = group.waves.iter().map(|wave| wave.barrier_signals).min().unwrap_or(0);
        let gone = |wave: &Wave| wave.status == Status::Ended && wave.barrier_signals == reached_by_all;
        let absent = group.waves.iter().position(gone);
        for index in 0..group.waves.len() {
            let wave = &mut group.waves[index];
            if wave.status == Status::AtBarrier && wave.barrier_signals == reached_by_all {
                wave.status = Status::Running;
            } else if let (Status::AtBarrier, Some(absent)) = (wave.status, absent) {
                // Back to the barrier itself, which is one word.
                wave.pc -= 4;
                let first = absent * wave.lanes;
                let [x, y, z] = group.work_item(first);
                let text = format!("the wave of work-item ({x}, {y}, {z}) ended without reaching a barrier");
                return Err(self.report(Trap::new(FaultKind::Barrier, text), group, index));
            }
        }
        Ok(())
    }

    fn run_turn(&mut self, wave: &mut Wave) -> Result<bool, Trap> {
        let limit = self.launch.dispatch.instruction_limit;
        let end_of_turn = self.executed + TURN_INSTRUCTIONS;
        wave.polls = 0;
        if let Status::AtGlobalBarrier(arrivals) = wave.status {
            self.executed += 1;
            if self.launch.global_barrier_arrivals.load(Ordering::Acquire) >= arrivals {
                wave.status = Status::Running;
            }
        }
        while matches!(wave.status, Status::Running | Status::AtGlobalBarrier(_)) {
            if self.executed - self.executed_at_last_finish > limit {
                let text = format!("it seems endless: no workgroup finished within the limit of {limit} instructions");
                return Err(Trap::new(FaultKind::InstructionLimit, text));
            }
            if wave.polls >= TURN_POLLS || wave.status != Status::Running {
                return Ok(true);
            }
            if self.executed >= end_of_turn {
                return Ok(self.launch.dispatch.cooperative);
            }
            let block = self.program.block_at(wave.pc, &mut self.core.global);
            block.run(wave, &mut self.core)?;
            self.executed += block.instructions;
        }
        Ok(false)
    }

    #[cold]
    fn report(&mut self, trap: Trap, group: &Workgroup, index: usize) -> Fault {
        let wave = &group.waves[index];
        let lane = trap.0.lane.or_else(|| lanes_of(wave.exec()).next()).unwrap_or(0);
        let ([x, y, z], [gx, gy, gz]) = (group.work_item(index * wave.lanes + lane), group.id);
        let offset = wave.pc.wrapping_sub(self.launch.descriptor.entry) as i64;
        let sign = if offset < 0 { '-' } else { '+' };
        let text = self.program.describe(wave.pc, &mut self.core.global);
        let place = format!(
            "; in work-item ({x}, {y}, {z}) of workgroup ({gx}, {gy}, {gz}), at entry{sign}{:#x}{}",
            offset.unsigned_abs(),
            text.map(|text| format!(": `{text}`")).unwrap_or_default(),
        );
        trap.into_fault(self.launch.dispatch, &place)
    }
}
