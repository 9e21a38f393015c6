//! What a test can learn about a simulated GPU.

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
    /// What stopped a kernel or a copy. After a fault the GPU runs nothing more, so there is at most one.
    pub faults: Vec<String>,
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
        faults: device.fault.iter().map(|fault| fault.detail.to_string()).collect(),
        races: device.races.clone(),
        misuse: device.misuse.clone(),
        ..Snapshot::default()
    };
    for block in session.memory.blocks().filter(|block| block.device == index) {
        let (count, bytes) = match block.kind {
            Kind::Device | Kind::Pooled(_) | Kind::Managed => (&mut snapshot.allocations, &mut snapshot.bytes),
            Kind::Pinned | Kind::Registered => (&mut snapshot.host_allocations, &mut snapshot.host_bytes),
            Kind::Module { .. } => continue,
        };
        *count += 1;
        *bytes += block.len;
    }
    Some(snapshot)
}
