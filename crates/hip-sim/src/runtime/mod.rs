//! The state of each started machine, and the order in which its work runs.

mod clock;
mod graph;
mod handle;
mod heap;
mod lanes;
mod launch;
mod memory;
mod progress;
mod races;
mod reach;
mod resources;
mod services;
mod work;

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut, Range};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::Duration;

use hip_sys::hipError_t;

pub(crate) use clock::Clock;
pub(crate) use graph::{Branch, Capture, Executable, Graph};
pub(crate) use handle::{Handle, Handles, Resource};
pub(crate) use launch::{Launch, Shape};
pub(crate) use memory::{Block, Kind, Pointee};
pub(crate) use progress::IS_CALLBACK_THREAD;
pub(crate) use resources::{Event, Function, Module, Pool, Queue, Stream};
pub(crate) use work::{Rows, Work};

use crate::Gpu;
use crate::failure::{Failure, Result};
use crate::gpu::{Finding, LaunchCounts};
use crate::version::Version;

const MAX_REPORTS: usize = 100;

/// The machine that each ordinal belongs to.
static SYSTEMS: RwLock<Vec<&'static System>> = RwLock::new(Vec::new());

/// A started machine. Inside it, a GPU goes by its index in `gpus`.
pub(crate) struct System {
    pub version: Version,
    pub gpus: Vec<Gpu>,
    first_ordinal: i32,
    state: Mutex<State>,
    changed: Condvar,
}

impl System {
    /// Returns the new ordinals.
    pub fn start(gpus: Vec<Gpu>, version: Version) -> Range<i32> {
        let mut systems = SYSTEMS.write().unwrap_or_else(PoisonError::into_inner);
        let ordinals = systems.len() as i32..(systems.len() + gpus.len()) as i32;
        if !gpus.is_empty() {
            let state = Mutex::new(State::new(&gpus, ordinals.clone()));
            let system = Self { version, gpus, first_ordinal: ordinals.start, state, changed: Condvar::new() };
            systems.resize(ordinals.end as usize, Box::leak(Box::new(system)));
        }
        ordinals
    }

    pub fn ordinal_count() -> i32 {
        SYSTEMS.read().unwrap_or_else(PoisonError::into_inner).len() as i32
    }

    /// The machine that has this ordinal, and the GPU's index there.
    pub fn of(ordinal: i32) -> Option<(&'static Self, usize)> {
        let system = *SYSTEMS.read().unwrap_or_else(PoisonError::into_inner).get(usize::try_from(ordinal).ok()?)?;
        Some((system, system.index(ordinal)?))
    }

    pub fn index(&self, ordinal: i32) -> Option<usize> {
        usize::try_from(ordinal.checked_sub(self.first_ordinal)?).ok().filter(|&index| index < self.gpus.len())
    }

    pub fn ordinal(&self, device: usize) -> i32 {
        self.first_ordinal + device as i32
    }

    /// See [`crate::Started::retire`].
    pub fn retire(&self) {
        let State { devices, memory, modules, functions, .. } = &mut *self.lock();
        let has_faulted = |device: usize| devices[device].fault.is_some();
        memory.discard(|block| has_faulted(block.device));
        modules.retain(|module| !has_faulted(module.device));
        functions.retain(|function| !has_faulted(function.device));
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct State {
    pub devices: Vec<Device>,
    pub memory: memory::AddressSpace,
    pub lanes: lanes::Lanes,
    history: races::History,
    /// Pool memory whose free is queued.
    pub doomed_bytes: usize,

    pub streams: Handles<Stream>,
    pub events: Handles<Event>,
    pub modules: Handles<Module>,
    pub functions: Handles<Function>,
    pub pools: Handles<Pool>,
    pub captures: Handles<Capture>,
    pub graphs: Handles<Graph>,
    pub executables: Handles<Executable>,

    callbacks_expected: usize,
    callbacks_due: VecDeque<Arc<lanes::Operation>>,
    has_callback_thread: bool,
    sleepers: usize,
}

pub(crate) struct Device {
    pub null_lane: usize,
    pub default_pool: Handle,
    /// Allocated outside pools.
    pub bytes: usize,
    /// The GPUs whose memory this one's kernels may use.
    pub peers: Vec<usize>,
    /// Each thread's stack, in kernels whose own need is unknown.
    pub stack_bytes: u32,
    /// The address of the records behind `malloc` in kernels, once one has asked for them.
    heap: usize,
    pub fault: Option<Failure>,
    pub findings: Vec<Finding>,
    pub counts: VecDeque<LaunchCounts>,
    /// What kernels have printed.
    pub output: String,
    pub races: Vec<String>,
    pub misuse: Vec<String>,
}

impl State {
    fn new(gpus: &[Gpu], ordinals: Range<i32>) -> Self {
        let seed = gpus.iter().fold(0, |seed: u64, gpu| seed.wrapping_mul(31).wrapping_add(gpu.seed));
        let mut lanes = lanes::Lanes::new(gpus.len(), seed);
        let mut pools = Handles::default();
        let devices = ordinals.enumerate().map(|(index, ordinal)| Device {
            null_lane: lanes.open(index),
            default_pool: pools.insert(ordinal, Pool::new(index)),
            bytes: 0,
            peers: Vec::new(),
            stack_bytes: 1024,
            heap: 0,
            fault: None,
            findings: Vec::new(),
            counts: VecDeque::new(),
            output: String::new(),
            races: Vec::new(),
            misuse: Vec::new(),
        });
        Self {
            devices: devices.collect(),
            memory: Default::default(),
            lanes,
            history: Default::default(),
            doomed_bytes: 0,
            streams: Handles::default(),
            events: Handles::default(),
            modules: Handles::default(),
            functions: Handles::default(),
            pools,
            captures: Handles::default(),
            graphs: Handles::default(),
            executables: Handles::default(),
            callbacks_expected: 0,
            callbacks_due: VecDeque::new(),
            has_callback_thread: false,
            sleepers: 0,
        }
    }

    /// A fault ruins its GPU for good.
    pub fn health(&self, device: usize) -> Result {
        self.devices[device].fault.clone().map_or(Ok(()), Err)
    }

    pub fn report_misuse(&mut self, device: usize, report: String) {
        keep(&mut self.devices[device].misuse, report);
    }

    fn report_race(&mut self, device: usize, report: String) {
        keep(&mut self.devices[device].races, report);
    }
}

fn keep<T>(reports: &mut Vec<T>, report: T) {
    if reports.len() < MAX_REPORTS {
        reports.push(report);
    }
}

/// One call's hold on a machine's state. The lock is let go while it waits, or runs a kernel or a callback.
pub(crate) struct Session {
    pub system: &'static System,
    pub call: &'static str,
    /// None when this thread's current GPU is on another machine.
    current: Option<usize>,
    guard: Option<MutexGuard<'static, State>>,
}

impl Session {
    pub fn new(system: &'static System, call: &'static str, current: Option<usize>) -> Self {
        Self { system, call, current, guard: Some(system.lock()) }
    }

    pub fn current(&self) -> Result<usize> {
        let elsewhere = "wrong current device: it is on another machine";
        self.current.ok_or(Failure::misuse(hipError_t::hipErrorInvalidDevice, elsewhere))
    }

    pub fn device(&self, ordinal: i32) -> Result<usize> {
        let missing = || Failure::new(hipError_t::hipErrorInvalidDevice, format!("the machine has no GPU {ordinal}"));
        self.system.index(ordinal).ok_or_else(missing)
    }

    pub fn version(&self) -> Version {
        self.system.version
    }

    pub fn unlocked<T>(&mut self, action: impl FnOnce() -> T) -> T {
        self.guard = None;
        let result = action();
        self.guard = Some(self.system.lock());
        result
    }

    /// Waits for another thread to `wake` us. Returns whether the time ran out first.
    fn sleep(&mut self, limit: Option<Duration>) -> bool {
        let mut guard = self.guard.take().expect("only `unlocked` lets go");
        guard.sleepers += 1;
        let woken = self.system.changed.wait_timeout(guard, limit.unwrap_or(Duration::MAX));
        let (mut guard, time) = woken.unwrap_or_else(PoisonError::into_inner);
        guard.sleepers -= 1;
        self.guard = Some(guard);
        time.timed_out()
    }

    fn wake(&self) {
        if self.sleepers > 0 {
            self.system.changed.notify_all();
        }
    }
}

impl Deref for Session {
    type Target = State;

    fn deref(&self) -> &State {
        self.guard.as_ref().expect("only `unlocked` lets go")
    }
}

impl DerefMut for Session {
    fn deref_mut(&mut self) -> &mut State {
        self.guard.as_mut().expect("only `unlocked` lets go")
    }
}
