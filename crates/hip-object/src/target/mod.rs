//! Names of GPUs, and of what code is compiled for.

mod processor;
mod spelling;
mod table;

use std::fmt;

pub(crate) use processor::Features;
pub use processor::{Family, Matrix, Processor};
pub use spelling::TargetError;
use table::{GENERICS, PROCESSORS};

/// What a GPU is, or what code was compiled for.
///
/// | kind | examples |
/// |---|---|
/// | an AMD chip, known or not, with optional modes | `gfx1100`, `gfx90a:sramecc+:xnack-` |
/// | a family of AMD chips | `gfx11-generic`, `gfx8` |
/// | an NVIDIA GPU or cubin | `sm_90`, `sm_90a` |
/// | PTX | `compute_75` |
///
/// Parsing ignores letter case and the order of modes. It also takes a target triple in front, old names (`fiji`,
/// `gfx804`), and the numbers that drivers report (`803`, `90010`, `10.3.0`). `Display` gives the usual spelling.
///
/// ```
/// use hip_object::Target;
///
/// let target: Target = "amdgcn-amd-amdhsa--GFX90A:xnack-:sramecc+".parse()?;
/// assert_eq!(target.to_string(), "gfx90a:sramecc+:xnack-");
/// assert_eq!(target.without_features(), "90010".parse()?);
/// # Ok::<(), hip_object::TargetError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    pub(crate) arch: Arch,
    pub(crate) sramecc: Option<bool>,
    pub(crate) xnack: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Arch {
    Gfx8,
    Generic {
        major: u8,
        minor: Option<u8>,
    },
    /// The digits of the name, read as hexadecimal: gfx90a is 0x90a.
    Chip(u16),
    Nvidia {
        ptx: bool,
        /// Ten times the major, plus the minor.
        capability: u16,
        scope: Scope,
    },
}

/// How far NVIDIA code reaches, from the widest to the narrowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Scope {
    Plain,
    /// The `f` suffix.
    Family,
    /// The `a` suffix.
    Exact,
}

impl Arch {
    /// What `rocm_agent_enumerator` prints for the CPU.
    pub const CPU: Self = Self::Chip(0);
    /// What is left of gfx801 to gfx805 when a name is rebuilt from HIP's major and minor.
    pub const GFX800: Self = Self::Chip(0x800);
    /// What the portable gfx8 object is compiled as.
    pub const GFX803: Self = Self::Chip(0x803);
}

impl Target {
    /// The portable object for all GCN3 and GCN4 chips. No compiler knows the name: it is compiled as `gfx803`, with
    /// the workarounds that the others need.
    pub const GFX8: Self = Self::bare(Arch::Gfx8);

    pub(crate) const fn bare(arch: Arch) -> Self {
        Self { arch, sramecc: None, xnack: None }
    }

    /// Its row in the table of chips. `None` for families, for NVIDIA, and for chips newer than this crate.
    pub fn processor(self) -> Option<&'static Processor> {
        PROCESSORS.iter().find(|processor| Arch::Chip(processor.number) == self.arch)
    }

    /// The known chips that it stands for: those of a family, or the one that it names.
    pub fn members(self) -> impl Iterator<Item = &'static Processor> {
        PROCESSORS.iter().filter(move |chip| chip.generic == Some(self.arch) || Arch::Chip(chip.number) == self.arch)
    }

    /// Whether it is one of LLVM's generic processors, which need code object version 6. [`Target::GFX8`] is not.
    pub fn is_generic(self) -> bool {
        matches!(self.arch, Arch::Generic { .. })
    }

    /// Whether it is `sm_*` or `compute_*`.
    pub fn is_nvidia(self) -> bool {
        matches!(self.arch, Arch::Nvidia { .. })
    }

    /// Whether it is `compute_*`.
    pub fn is_ptx(self) -> bool {
        matches!(self.arch, Arch::Nvidia { ptx: true, .. })
    }

    /// The major and minor of an NVIDIA target.
    pub fn compute_capability(self) -> Option<(u32, u32)> {
        let Arch::Nvidia { capability, .. } = self.arch else { return None };
        Some((u32::from(capability / 10), u32::from(capability % 10)))
    }

    /// The major, minor and stepping of an AMD chip: `(9, 0, 10)` for gfx90a.
    pub fn gfx_version(self) -> Option<(u32, u32, u32)> {
        let Arch::Chip(number) = self.arch else { return None };
        let digit = |place: u16| u32::from((number >> (4 * place)) & 0xf);
        Some((digit(3) * 10 + digit(2), digit(1), digit(0)))
    }

    /// The `xnack` mode, if one is stated.
    pub fn xnack(self) -> Option<bool> {
        self.xnack
    }

    /// The `sramecc` mode, if one is stated.
    pub fn sramecc(self) -> Option<bool> {
        self.sramecc
    }

    /// The same processor with no mode stated.
    pub fn without_features(self) -> Self {
        Self::bare(self.arch)
    }

    /// The modes by name, in the order in which they are printed.
    pub(crate) fn modes(self) -> [(&'static str, Option<bool>); 2] {
        [("sramecc", self.sramecc), ("xnack", self.xnack)]
    }

    /// The modes that it could state, if that is known.
    pub(crate) fn features(self) -> Option<Features> {
        match self.arch {
            Arch::Gfx8 | Arch::Nvidia { .. } => Some(Features::NONE),
            Arch::Generic { .. } => GENERICS.iter().find(|row| row.arch == self.arch).map(|row| row.features),
            Arch::Chip(_) => self.processor().map(|processor| processor.features),
        }
    }

    /// The low byte of `e_flags` for a known chip.
    pub(crate) fn machine(self) -> Option<u8> {
        self.processor().map(|processor| processor.machine)
    }

    pub(crate) fn from_machine(machine: u8) -> Option<Self> {
        let chip = PROCESSORS.iter().find(|row| row.machine == machine).map(Processor::target);
        chip.or_else(|| GENERICS.iter().find(|row| row.machine == machine).map(|row| Self::bare(row.arch)))
    }

    /// Why no GPU has this name, for the two well-formed names that none has.
    pub(crate) fn misnomer(self) -> Option<&'static str> {
        match self.arch {
            Arch::CPU => Some("gfx000 is how rocm_agent_enumerator lists the CPU, and is no GPU"),
            Arch::GFX800 => Some("gfx800 is a name that has lost its last digit, most often gfx803's"),
            _ => None,
        }
    }
}

pub(crate) fn sign(on: bool) -> char {
    if on { '+' } else { '-' }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut name = match self.arch {
            Arch::Gfx8 => "gfx8".to_owned(),
            Arch::Generic { major, minor: None } => format!("gfx{major}-generic"),
            Arch::Generic { major, minor: Some(minor) } => format!("gfx{major}-{minor}-generic"),
            Arch::Chip(number) => format!("gfx{number:03x}"),
            Arch::Nvidia { ptx, capability, scope } => {
                let suffix = match scope {
                    Scope::Plain => "",
                    Scope::Family => "f",
                    Scope::Exact => "a",
                };
                format!("{}_{capability}{suffix}", if ptx { "compute" } else { "sm" })
            }
        };
        for (feature, mode) in self.modes() {
            if let Some(on) = mode {
                name += &format!(":{feature}{}", sign(on));
            }
        }
        f.pad(&name)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
