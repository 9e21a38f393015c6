//! The description of one simulated GPU.

use std::fmt;
use std::str::FromStr;

use crate::Error;
use crate::gpu::{Check, Checks, Chip, Dispatch};

/// A GPU to simulate. Parse it from a target ID, in any letter case, and set what else should differ.
///
/// A chip that has the modes starts with `sramecc+` and `xnack-`, unless the ID says otherwise.
///
/// ```
/// let gpu = "GFX90A:xnack+".parse::<hip_sim::Gpu>()?.memory_size(64 << 20).seed(7);
/// assert_eq!(gpu.to_string(), "gfx90a:sramecc+:xnack+");
/// # Ok::<(), hip_sim::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gpu {
    pub(crate) chip: &'static Chip,
    pub(crate) sramecc: Option<bool>,
    pub(crate) xnack: Option<bool>,
    pub(crate) seed: u64,
    pub(crate) memory_size: usize,
    pub(crate) integrated: bool,
    pub(crate) instruction_limit: u64,
    pub(crate) checks: Checks,
    pub(crate) keeps_going: bool,
    pub(crate) counts: bool,
    pub(crate) prints_counts: bool,
}

impl Gpu {
    /// Few, so that a grid that fills the GPU is quick to simulate.
    pub(crate) const COMPUTE_UNITS: u32 = 4;
    pub(crate) const MAX_BLOCK_SIZE: u32 = 1024;
    pub(crate) const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];

    /// One of each processor that is simulated.
    ///
    /// ```
    /// assert!(hip_sim::Gpu::all().any(|gpu| gpu.to_string() == "gfx803"));
    /// ```
    pub fn all() -> impl Iterator<Item = Self> {
        Chip::all().iter().map(Self::of)
    }

    fn of(chip: &'static Chip) -> Self {
        Self {
            chip,
            sramecc: chip.has_sramecc().then_some(true),
            xnack: chip.has_xnack().then_some(false),
            seed: 0,
            memory_size: 4 << 30,
            integrated: chip.is_integrated(),
            instruction_limit: Dispatch::DEFAULT_INSTRUCTION_LIMIT,
            checks: Check::ALL.iter().copied().collect(),
            keeps_going: false,
            counts: false,
            prints_counts: false,
        }
    }

    /// Chooses the order in which unrelated work runs. It is 0 unless set.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The bytes of device memory, 4 GiB unless set. Only what is allocated takes up host memory.
    #[must_use]
    pub fn memory_size(self, memory_size: usize) -> Self {
        Self { memory_size, ..self }
    }

    /// Whether it reports itself as integrated. Unless set, it does if the chip is sold that way.
    #[must_use]
    pub fn integrated(self, integrated: bool) -> Self {
        Self { integrated, ..self }
    }

    /// How many instructions may run, each for a whole wave, before the kernel faults as endless. The count starts
    /// again when a block ends or new global memory is touched, and slow instructions count for more than one.
    /// It is 50 million unless set, which takes a second or two.
    #[must_use]
    pub fn instruction_limit(self, instruction_limit: u64) -> Self {
        Self { instruction_limit, ..self }
    }

    /// Looks for these mistakes in kernels, and for no others. Unless set, it looks for [all](Check::ALL).
    ///
    /// With none, kernels run fastest. An access outside an allocation is still a fault.
    #[must_use]
    pub fn checks(self, checks: impl IntoIterator<Item = Check>) -> Self {
        Self { checks: checks.into_iter().collect(), ..self }
    }

    /// Turns one check off.
    #[must_use]
    pub fn without(self, check: Check) -> Self {
        Self { checks: self.checks.with(check, false), ..self }
    }

    /// Whether a kernel runs on after a check has found something. Unless set, the first finding is a fault.
    ///
    /// Findings are then printed to standard error, and kept in [`Snapshot::findings`](crate::Snapshot::findings).
    #[must_use]
    pub fn keep_going(self, keeps_going: bool) -> Self {
        Self { keeps_going, ..self }
    }

    /// Whether it counts each launch's instructions and bytes, for [`take_counts`](crate::take_counts).
    #[must_use]
    pub fn count(self, counts: bool) -> Self {
        Self { counts, ..self }
    }
}

/// A gfx1100, as in the Radeon RX 7900 XTX.
impl Default for Gpu {
    fn default() -> Self {
        "gfx1100".parse().expect("the table of chips has gfx1100")
    }
}

impl FromStr for Gpu {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let refuse = |reason: String| Error::Target { target: text.to_owned(), reason };
        let id = text.trim().to_ascii_lowercase();
        let mut parts = id.trim_start_matches("amdgcn-amd-amdhsa--").split(':');
        let chip = parts.next().and_then(Chip::from_name).ok_or_else(|| {
            let names: Vec<_> = Chip::all().iter().map(Chip::name).collect();
            refuse(format!("the processors are {}", names.join(", ")))
        })?;

        let (mut sramecc, mut xnack) = (None, None);
        for feature in parts {
            let (mode, present) = match feature {
                "sramecc+" | "sramecc-" => (&mut sramecc, chip.has_sramecc()),
                "xnack+" | "xnack-" => (&mut xnack, chip.has_xnack()),
                _ => return Err(refuse(format!("`{feature}` is none of sramecc+, sramecc-, xnack+ and xnack-"))),
            };
            let name = feature.trim_end_matches(['+', '-']);
            if !present {
                return Err(refuse(format!("{} has no {name} mode", chip.name())));
            }
            if mode.replace(feature.ends_with('+')).is_some() {
                return Err(refuse(format!("{name} is given twice")));
            }
        }
        let usual = Self::of(chip);
        Ok(Self { sramecc: sramecc.or(usual.sramecc), xnack: xnack.or(usual.xnack), ..usual })
    }
}

/// Its target ID, as HIP reports it.
impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.chip.name())?;
        for (name, mode) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if let Some(on) = mode {
                write!(f, ":{name}{}", if on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}
