//! What each release of AMD's runtime gets wrong or lacks. No other file compares versions to work around a defect.
//!
//! The simulator acts as a release, and so has that release's quirks. NVIDIA's driver has none of them.

use hip_object::Target;
use hip_sys::compat::Version;

use crate::Platform;

/// The defects of one runtime, worked out when it opens.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Quirks {
    /// A fill that starts and ends inside one 8-byte word never stops writing.
    pub short_fills_overrun: bool,
    /// A recorded fill of host memory runs when the graph is built, and never in a replay.
    pub graphs_skip_host_fills: bool,
    /// A graph hands a copy of another GPU's memory to that GPU, where it runs out of order or faults.
    pub graphs_misplace_peer_copies: bool,
    /// A copy within the host's memory has the CPU use the GPU's address for registered memory, and crashes.
    pub host_copies_use_device_addresses: bool,
    /// A kernel has one set of arguments for all threads. A launch locks it, but recording and replaying do not.
    pub kernels_share_arguments: bool,
    /// Graph nodes are numbered by an unlocked counter, and of two with one number only one runs.
    pub node_ids_race: bool,
    /// `hipGraphExecUpdate` leaks device memory in every call, and when that runs out it keeps the old arguments.
    pub graph_updates_leak: bool,
    /// Two threads that copy at once corrupt the copy engine's commands, on the chips of [`has_racy_copy_engine`].
    pub copy_engine_races: bool,
    /// A callback is never told of a kernel's fault. Any other call is.
    pub callbacks_miss_faults: bool,
    /// After a kernel's fault, calls on every GPU fail with it. The simulator spares the others.
    pub faults_reach_every_device: bool,
    /// Two compilations at once corrupt LLVM's global options, since comgr has no lock.
    pub compilations_race: bool,
}

impl Quirks {
    pub fn new(platform: Platform, version: Version) -> Self {
        if platform == Platform::Nvidia {
            return Self::default();
        }
        let release = (version.major, version.minor);
        Self {
            short_fills_overrun: release < (5, 6),
            graphs_skip_host_fills: release < (7, 2),
            graphs_misplace_peer_copies: true,
            graph_updates_leak: true,
            host_copies_use_device_addresses: ((5, 3)..(6, 3)).contains(&release),
            kernels_share_arguments: release < (6, 3),
            node_ids_race: ((7, 0)..(7, 14)).contains(&release),
            copy_engine_races: release == (6, 0),
            callbacks_miss_faults: release >= (7, 0),
            faults_reach_every_device: platform == Platform::Amd,
            compilations_race: release < (6, 0),
        }
    }
}

/// Whether the runtime pads this chip's copy commands, which is the step that races.
pub(crate) fn has_racy_copy_engine(target: Target) -> bool {
    matches!(target.gfx_version(), Some((9, 0, 0..=4 | 12)))
}

/// Something that older releases get so wrong that it is refused there.
#[derive(Clone, Copy)]
pub(crate) struct Feature {
    pub name: &'static str,
    pub since: (u32, u32),
}

impl Feature {
    /// Older releases run the kernel at once, in no order with other work, and leave it out of the graph.
    pub const RECORDED_LAUNCH: Self = Self { name: "recording a launch", since: (5, 6) };
    /// As [`Self::RECORDED_LAUNCH`].
    pub const RECORDED_COOPERATIVE_LAUNCH: Self = Self { name: "recording a cooperative launch", since: (7, 2) };
    /// HIP 5.2 crashes as it runs them.
    pub const INITIALIZERS: Self = Self { name: "running init or fini kernels", since: (6, 0) };

    pub fn is_missing_from(self, platform: Platform, version: Version) -> bool {
        platform != Platform::Nvidia && (version.major, version.minor) < self.since
    }
}
