//! The GPUs that the process was given.

use std::sync::LazyLock;

use hip_sim::gpu::Chip;

use crate::{Reply, give_up};

pub const VRAM_BYTES: u64 = 4 << 30;
pub const TICKS_PER_SECOND: u64 = 100_000_000;
const MOST_GPUS: usize = 16;

pub struct Gpu {
    pub index: u32,
    pub chip: &'static Chip,
    pub sramecc: bool,
}

static GPUS: LazyLock<Vec<Gpu>> = LazyLock::new(|| {
    let list = std::env::var_os("MOCK_KFD_DEVICES").unwrap_or_default();
    parse(&list.to_string_lossy().to_ascii_lowercase()).unwrap_or_else(|why| give_up(why))
});

fn parse(list: &str) -> Result<Vec<Gpu>, String> {
    let names: Vec<_> = list.split([',', ';', ' ', '\t', '\r', '\n', '"']).filter(|name| !name.is_empty()).collect();
    if names.len() > MOST_GPUS {
        return Err(format!("{} devices are named, and the limit is {MOST_GPUS}", names.len()));
    }
    names.into_iter().zip(0..).map(|(name, index)| Gpu::named(name, index)).collect()
}

impl Gpu {
    fn named(name: &str, index: u32) -> Result<Self, String> {
        let (processor, feature) = name.split_once(':').unwrap_or((name, ""));
        let chip = Chip::from_name(processor).ok_or_else(|| {
            let known: Vec<_> = Chip::all().iter().map(Chip::name).collect();
            format!("`{processor}` is not a simulated processor; these are: {}", known.join(", "))
        })?;
        let sramecc = match feature {
            "" => chip.has_sramecc(),
            "sramecc+" | "sramecc-" if chip.has_sramecc() => feature.ends_with('+'),
            "sramecc+" | "sramecc-" => return Err(format!("`{name}`: {processor} has no sramecc mode")),
            _ => return Err(format!("`{name}`: only sramecc+ or sramecc- may follow; HSA_XNACK=1 turns xnack on")),
        };
        Ok(Self { index, chip, sramecc })
    }

    pub fn all() -> &'static [Gpu] {
        &GPUS
    }

    pub fn with_id(id: u32) -> Reply<&'static Gpu> {
        GPUS.iter().find(|gpu| gpu.id() == id).ok_or(libc::EINVAL)
    }

    pub fn with_render_minor(minor: u32) -> Option<&'static Gpu> {
        GPUS.iter().find(|gpu| gpu.render_minor() == minor)
    }

    /// The driver's name for it. Zero stands for the host.
    pub fn id(&self) -> u32 {
        4001 + self.index
    }

    /// Its place in the topology, after the host.
    pub fn node(&self) -> u32 {
        1 + self.index
    }

    /// The number in `/dev/dri/renderD128`.
    pub fn render_minor(&self) -> u32 {
        128 + self.index
    }

    /// Its member in a set of GPUs.
    pub fn bit(&self) -> u32 {
        1 << self.index
    }

    pub fn major(&self) -> u32 {
        self.chip.version()[0]
    }
}

/// The host's clock, from which the GPUs' clock derives.
pub fn nanoseconds() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is a valid place to write. The runtime reads this same clock, to compare with ours.
    unsafe { libc::clock_gettime(libc::CLOCK_BOOTTIME, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

pub fn ticks() -> u64 {
    nanoseconds() / (1_000_000_000 / TICKS_PER_SECOND)
}
