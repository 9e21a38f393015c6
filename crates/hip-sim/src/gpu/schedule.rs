//! Spreads workgroups over host threads, and gives waves their turns.
//!
//! A thread runs one workgroup at a time, which is kindest to its caches. It takes on more only when the ones that it
//! has seem to be waiting, since what they wait for may be the work of a group that has not started.

use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::{mem, thread};

use super::bind::{Core, Target};
use super::fault::{Place, Trap};
use super::launch::{Launch, Workgroup};
use super::program::Program;
use super::watch::{Watch, Watched, Watcher};
use super::wave::{Status, lanes_of};
use super::{Check, Counts, Dispatch, FaultKind, Finding, LaunchCounts, report};

/// A wave's turn ends after this many instructions, or this many polls.
const TURN_INSTRUCTIONS: u64 = 10_000;
const TURN_POLLS: u32 = 8;

/// Starting threads takes about as long as this many instructions, so shorter dispatches do without.
const INSTRUCTIONS_BEFORE_THREADS: u64 = 5_000;

/// How many workgroups one thread holds at most, unless the launch is cooperative.
const RESIDENT_GROUPS: usize = 64;

/// The most work-items in a cooperative launch: more than any chip holds.
const COOPERATIVE_WORK_ITEMS: u128 = 1 << 20;

/// How often within the instruction limit a thread looks for progress.
const LOOKS_FOR_PROGRESS: u64 = 8;

/// How a dispatch went.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// What stopped it, if anything did. Memory then holds whatever had been written by that time.
    pub fault: Option<Finding>,
    /// What the checks found, if the dispatch was to go on after that.
    pub findings: Vec<Finding>,
    /// If they were asked for.
    pub counts: Option<LaunchCounts>,
}

struct Queue<'a> {
    launch: &'a Launch<'a>,
    watch: Watch,
    next_group: AtomicU64,
    /// Goes up whenever a workgroup ends, or a thread finds that it has touched new memory.
    progress: AtomicU64,
    fault: OnceLock<Trap>,
    results: Mutex<Results>,
}

/// What the threads have left as they ended.
#[derive(Default)]
struct Results {
    found: Vec<Trap>,
    /// By the address of each instruction, which may come more than once.
    counts: Vec<(u64, Counts)>,
}

pub fn run(launch: &Launch<'_>) -> Outcome {
    let queue = Queue {
        launch,
        watch: Watch::default(),
        next_group: AtomicU64::new(0),
        progress: AtomicU64::new(0),
        fault: OnceLock::new(),
        results: Mutex::default(),
    };
    let work_items: u128 = launch.dispatch.grid_size.iter().map(|&size| u128::from(size)).product();
    if launch.dispatch.cooperative && work_items > COOPERATIVE_WORK_ITEMS {
        let text = format!("{work_items} work-items cannot all be resident, as a cooperative launch needs");
        _ = queue.fault.set(Trap::new(FaultKind::OutOfResources, text));
    }
    thread::scope(|scope| {
        queue.work(&mut || {
            let unstarted = launch.group_count().saturating_sub(queue.next_group.load(Ordering::Relaxed));
            for _ in 0..unstarted.min(host_cores() - 1) {
                // If the host refuses a thread, the others do its share.
                let _ = thread::Builder::new().name("hip-sim".into()).spawn_scoped(scope, || queue.work(&mut || ()));
            }
        });
    });
    let Results { mut found, counts } = queue.results.into_inner().unwrap_or_else(PoisonError::into_inner);
    let mut fault = queue.fault.into_inner();
    let overruns = queue.watch.finish(launch);
    if launch.dispatch.stops_at_findings {
        let earlier = mem::take(&mut found).into_iter().next();
        let is_race = fault.as_ref().is_some_and(|fault| fault.0.kind == FaultKind::Check(Check::Races));
        // An overrun often shows first as a race or as garbage in the next array.
        fault = overruns.into_iter().next().or(if is_race { fault } else { earlier.or(fault) });
    } else {
        found.extend(overruns);
    }
    Outcome {
        fault: fault.map(|trap| report::finding(trap, launch)),
        findings: report::findings(found, launch),
        counts: launch.dispatch.counts.then(|| report::counts(counts.into_iter(), launch)),
    }
}

/// A missing barrier often shows as one of these before the other wave has run. The race makes the better report, so
/// the kernel goes on in case there is one.
fn may_be_a_symptom(trap: &Trap) -> bool {
    matches!(trap.0.kind, FaultKind::Check(Check::Lockstep | Check::Uninitialized))
}

/// The most waves of a dispatch that can have started and not ended.
pub fn resident_waves(dispatch: &Dispatch<'_>) -> usize {
    let sizes = dispatch.workgroup_size.map(|size| u64::from(size).max(1));
    let groups =
        (0..3).map(|axis| u64::from(dispatch.grid_size[axis]).div_ceil(sizes[axis])).fold(1, u64::saturating_mul);
    let work_items: u64 = sizes.iter().product();
    let most = if dispatch.cooperative {
        COOPERATIVE_WORK_ITEMS as u64 / work_items
    } else {
        host_cores() * RESIDENT_GROUPS as u64
    };
    (groups.min(most) * work_items.div_ceil(32)) as usize
}

fn host_cores() -> u64 {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, NonZero::get)) as u64
}

impl Queue<'_> {
    /// Runs workgroups until none is left. Calls `get_help` once, if that takes long enough.
    fn work(&self, get_help: &mut dyn FnMut()) {
        let launch = self.launch;
        let watcher = Watcher::new(launch, &self.watch);
        let program = Program::new(Target::of(launch), watcher.is_some());
        let (core, patience) = (Core::new(launch), Patience::default());
        let mut worker = Worker { queue: self, program, core, watcher, found: Vec::new(), executed: 0, patience };
        if let Err(fault) = self.drain(&mut worker, get_help) {
            self.fault.get_or_init(|| fault);
        }
        worker.core.global.report_footprint();
        let Results { found, counts } = &mut *self.results.lock().unwrap_or_else(PoisonError::into_inner);
        found.extend(worker.found);
        counts.extend(worker.watcher.into_iter().flat_map(Watcher::finish));
    }

    fn drain(&self, worker: &mut Worker<'_>, get_help: &mut dyn FnMut()) -> Result<(), Trap> {
        let most = if self.launch.dispatch.cooperative { usize::MAX } else { RESIDENT_GROUPS };
        let (mut resident, mut wanted, mut get_help) = (Vec::new(), 1, Some(get_help));
        while self.fault.get().is_none() {
            while resident.len() < wanted
                && let Some(index) = self.take()
            {
                let group = self.launch.start_group(index)?;
                let watched = worker.watcher.as_ref().map(|watcher| watcher.start(&group));
                resident.push(Resident { group, watched });
            }
            if resident.is_empty() {
                break;
            }
            let mut waiting = 0;
            for group in &mut resident {
                waiting += usize::from(worker.run_round(group)?);
            }
            let before = resident.len();
            resident.retain(|it| it.group.waves.iter().any(|wave| wave.status != Status::Ended));
            if resident.len() < before {
                self.progress.fetch_add(1, Ordering::Relaxed);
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

struct Resident {
    group: Workgroup,
    watched: Option<Watched>,
}

/// How long a thread has gone without seeing progress. Memory is finite, so touching more of it is progress.
#[derive(Default)]
struct Patience {
    spent: u64,
    next_look: u64,
    progress: u64,
    footprint: u64,
}

struct Worker<'a> {
    queue: &'a Queue<'a>,
    program: Program,
    core: Core<'a>,
    watcher: Option<Watcher<'a>>,
    found: Vec<Trap>,
    executed: u64,
    patience: Patience,
}

impl Worker<'_> {
    /// Gives each wave a turn. Tells whether some wave seems to wait for something outside the group.
    fn run_round(&mut self, resident: &mut Resident) -> Result<bool, Trap> {
        self.release_barrier(resident);
        mem::swap(&mut self.core.shared, &mut resident.group.shared);
        let mut waiting = false;
        for index in 0..resident.group.waves.len() {
            waiting |= self.run_turn(resident, index).map_err(|trap| {
                let (group, wave) = (resident.group.index, &resident.group.waves[index]);
                let thread =
                    |lane: Option<usize>| index * wave.lanes + lane.or(lanes_of(wave.exec()).next()).unwrap_or(0);
                trap.or_at(|lane| Place { action: "", group, thread: thread(lane), pc: wave.pc })
            })?;
        }
        mem::swap(&mut self.core.shared, &mut resident.group.shared);
        if waiting {
            self.queue.launch.memory.serve();
        }
        Ok(waiting)
    }

    /// As on the hardware, a barrier does not wait for waves that have ended.
    fn release_barrier(&mut self, Resident { group, watched }: &mut Resident) {
        let live = group.waves.iter().filter(|wave| wave.status != Status::Ended);
        let reached_by_all = live.map(|wave| wave.barrier_signals).min().unwrap_or(0);
        for (index, wave) in group.waves.iter_mut().enumerate() {
            if wave.status == Status::AtBarrier && wave.barrier_signals == reached_by_all {
                wave.status = Status::Running;
                if let Some((watcher, watched)) = self.watcher.as_ref().zip(watched.as_mut()) {
                    watcher.leave_barrier(watched, index);
                }
            }
        }
    }

    fn run_turn(&mut self, Resident { group, watched }: &mut Resident, index: usize) -> Result<bool, Trap> {
        let (launch, wave) = (self.queue.launch, &mut group.waves[index]);
        let end_of_turn = self.executed + TURN_INSTRUCTIONS;
        wave.polls = 0;
        if let Status::AtGlobalBarrier(arrivals) = wave.status {
            self.executed += 1;
            self.patience.spent += 1;
            if launch.global_barrier_arrivals.load(Ordering::Acquire) >= arrivals {
                wave.status = Status::Running;
                if let Some((watcher, watched)) = self.watcher.as_ref().zip(watched.as_mut()) {
                    watcher.leave_grid_barrier(watched, index);
                }
            }
        }
        while matches!(wave.status, Status::Running | Status::AtGlobalBarrier(_)) {
            if self.patience.spent > self.patience.next_look {
                self.look_for_progress()?;
            }
            if wave.polls >= TURN_POLLS || wave.status != Status::Running {
                return Ok(true);
            }
            if self.executed >= end_of_turn {
                return Ok(launch.dispatch.cooperative);
            }
            let block = self.program.block_at(wave.pc, &mut self.core.global);
            match self.watcher.as_mut().zip(watched.as_mut()) {
                Some((watcher, watched)) => {
                    let result = watcher.run(&block, wave, &mut self.core, watched, index);
                    for trap in watcher.found() {
                        if launch.dispatch.stops_at_findings && !may_be_a_symptom(&trap) {
                            return Err(trap);
                        }
                        self.found.push(trap);
                    }
                    result?;
                }
                None => block.run(wave, &mut self.core)?,
            }
            self.executed += block.instructions;
            self.patience.spent += block.cost;
        }
        Ok(false)
    }

    #[cold]
    fn look_for_progress(&mut self) -> Result<(), Trap> {
        let (patience, limit) = (&mut self.patience, self.queue.launch.dispatch.instruction_limit);
        let progress = &self.queue.progress;
        // The footprint takes some time to measure, and need not be while workgroups are ending.
        if patience.next_look > 0 && progress.load(Ordering::Relaxed) == patience.progress {
            let footprint = self.core.global.footprint_size();
            progress
                .fetch_add((mem::replace(&mut patience.footprint, footprint) < footprint).into(), Ordering::Relaxed);
        }
        let progress = progress.load(Ordering::Relaxed);
        if mem::replace(&mut patience.progress, progress) != progress {
            patience.spent = 0;
        } else if patience.spent > limit {
            let text = format!(
                "it seems endless: within the limit of {limit} instructions (HIP_SIM_INSTRUCTION_LIMIT), no block \
                 ended and no new memory was touched"
            );
            return Err(Trap::new(FaultKind::InstructionLimit, text));
        }
        patience.next_look = limit.min(patience.spent + limit / LOOKS_FOR_PROGRESS).max(1);
        Ok(())
    }
}
