//! What a test can learn about a simulated GPU.

use crate::gpu::{Finding, LaunchCounts};
use crate::runtime::{Kind, Session, System};

/// What is alive on one simulated GPU, and what has gone wrong there. See [`inspect`].
///
/// Each list keeps the first 100 reports.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snapshot {
    /// Allocations of device and managed memory, from pools too.
    pub allocations: usize,
    /// The bytes in those.
    pub bytes: usize,
    /// Pinned and registered ranges of host memory that were made while this GPU was current.
    pub host_allocations: usize,
    /// The bytes in those.
    pub host_bytes: usize,
    /// Streams, without the null stream.
    pub streams: usize,
    /// Events.
    pub events: usize,
    /// Loaded modules.
    pub modules: usize,
    /// Graphs and their executable forms.
    pub graphs: usize,
    /// Memory pools, without the default one.
    pub pools: usize,
    /// Operations that are queued and have not run.
    pub queued: usize,
    /// What stopped a kernel or a copy. After a fault the GPU runs nothing more, so there is at most one, unless it
    /// was told to [keep going](crate::Gpu::keep_going): then each finding is here too.
    pub faults: Vec<String>,
    /// The same, for kernels only, as values.
    pub findings: Vec<Finding>,
    /// Pairs of accesses to the same bytes, not both reads or both atomic, that nothing put in order.
    pub races: Vec<String>,
    /// Calls that break HIP's rules, such as a double free, a stale handle or the wrong current device.
    pub misuse: Vec<String>,
}

impl Snapshot {
    /// Every fault, race and misuse. A correct program has none.
    pub fn problems(&self) -> Vec<&str> {
        self.faults.iter().chain(&self.races).chain(&self.misuse).map(String::as_str).collect()
    }
}

/// Looks at the simulated GPU with this ordinal, if there is one.
///
/// It runs nothing. Faults and races are found as work runs, so synchronise first.
pub fn inspect(ordinal: i32) -> Option<Snapshot> {
    let (system, index) = System::of(ordinal)?;
    let session = Session::new(system, "inspect", None);
    let device = &session.devices[index];
    let mut snapshot = Snapshot {
        streams: session.streams.count_on(ordinal),
        events: session.events.count_on(ordinal),
        modules: session.modules.count_on(ordinal),
        graphs: session.graphs.count_on(ordinal) + session.executables.count_on(ordinal),
        pools: session.pools.count_on(ordinal) - 1,
        queued: session.lanes.queued_on(index),
        faults: device.findings.iter().map(Finding::to_string).collect(),
        findings: device.findings.clone(),
        races: device.races.clone(),
        misuse: device.misuse.clone(),
        ..Snapshot::default()
    };
    let fault = device.fault.as_ref().map(|fault| fault.detail.to_string());
    snapshot.faults.extend(fault.filter(|fault| !snapshot.faults.contains(fault)));
    for block in session.memory.blocks().filter(|block| block.device == index) {
        let (count, bytes) = match block.kind {
            Kind::Device | Kind::Pooled(_) | Kind::Managed => (&mut snapshot.allocations, &mut snapshot.bytes),
            Kind::Pinned | Kind::Registered => (&mut snapshot.host_allocations, &mut snapshot.host_bytes),
            Kind::Module { .. } | Kind::Heap => continue,
        };
        *count += 1;
        *bytes += block.len;
    }
    Some(snapshot)
}

/// The counts of the launches that have run on this GPU since the last call, oldest first. Synchronise first.
///
/// It is empty unless the GPU was told to [count](crate::Gpu::count). Only the latest 10,000 are kept.
pub fn take_counts(ordinal: i32) -> Vec<LaunchCounts> {
    let Some((system, index)) = System::of(ordinal) else { return Vec::new() };
    std::mem::take(&mut Session::new(system, "take_counts", None).devices[index].counts).into()
}

/// What kernels on this GPU have printed since the last call, up to 16 MiB. Synchronise first.
///
/// The text has also gone through [`print!`] or [`eprint!`], so `cargo test` captures it.
pub fn take_output(ordinal: i32) -> String {
    let Some((system, index)) = System::of(ordinal) else { return String::new() };
    std::mem::take(&mut Session::new(system, "take_output", None).devices[index].output)
}
