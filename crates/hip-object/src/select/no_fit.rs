use std::collections::BTreeSet;
use std::fmt;

use super::{Loader, Obstacle, Offer, judge};
use crate::Target;
use crate::target::{Arch, Scope, sign};

/// Nothing on offer suits a GPU. It displays the GPU, what was built, why near misses miss, and what to add.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoFit {
    device: Target,
    loader: Loader,
    offers: Vec<Offer>,
}

impl NoFit {
    pub(super) fn new(device: Target, loader: Loader, offers: &[Offer]) -> Self {
        Self { device, loader, offers: offers.to_vec() }
    }

    /// The GPU's target.
    pub fn device(&self) -> Target {
        self.device
    }

    /// The targets on offer, sorted and without repeats.
    pub fn built(&self) -> Vec<Target> {
        self.offers.iter().map(|offer| offer.target).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The one target to build so that this runtime has code for this GPU: its family if that will do, or else its
    /// processor. `None` if the device's name is not that of a GPU.
    pub fn advice(&self) -> Option<Target> {
        let family = match self.device.arch {
            Arch::Nvidia { capability, .. } => {
                return Some(Target::bare(Arch::Nvidia { ptx: false, capability, scope: Scope::Plain }));
            }
            Arch::GFX800 => Some(Target::GFX8),
            _ => self.device.processor().and_then(|processor| processor.generic()),
        };
        let mut candidates = family.into_iter().chain([self.device.without_features()]).map(|bare| self.pinned(bare));
        candidates.find(|&target| judge(self.device, self.loader, Offer::new(target)).is_ok())
    }

    /// Clang refuses `gfx90a` beside `gfx90a:xnack-`, so advice states the modes that its namesakes state.
    fn pinned(&self, target: Target) -> Target {
        let namesakes = || self.offers.iter().map(|offer| offer.target).filter(|other| other.arch == target.arch);
        let xnack = self.device.xnack.filter(|_| namesakes().any(|other| other.xnack.is_some()));
        let sramecc = self.device.sramecc.filter(|_| namesakes().any(|other| other.sramecc.is_some()));
        Target { xnack, sramecc, ..target }
    }

    fn near_miss(&self, offer: Offer) -> Option<String> {
        let (target, loader) = (offer.target, self.loader);
        Some(match judge(self.device, loader, offer).err()? {
            Obstacle::OtherProcessor => return None,
            Obstacle::Mode { feature, needed, reported: Some(on) } => {
                format!("{target} needs {feature}{}, and the GPU has {feature}{}", sign(needed), sign(on))
            }
            Obstacle::Mode { feature, needed, reported: None } => {
                format!("{target} needs {feature}{}, and the GPU reports no {feature} mode", sign(needed))
            }
            Obstacle::Ecc => format!("{target} is right only with ECC off, and the GPU does not report sramecc-"),
            Obstacle::Version(version) => {
                format!("{target} is code object v{version}, and {loader} loads up to v{}", loader.newest_version())
            }
            Obstacle::RelabellingForbidden => {
                let version = offer.version?;
                format!("{target} (code object v{version}) needs relabelling for {loader}, which is forbidden")
            }
        })
    }
}

impl fmt::Display for NoFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (device, built) = (self.device, self.built());
        write!(f, "no code fits {device}")?;
        if let Some(processor) = device.processor() {
            write!(f, " ({})", processor.family())?;
        }
        let names: Vec<_> = built.iter().map(Target::to_string).collect();
        match names.is_empty() {
            true => f.write_str(": nothing was built")?,
            false => write!(f, ": the kernels were built for {}", names.join(", "))?,
        }
        let near_misses: BTreeSet<_> = self.offers.iter().filter_map(|&offer| self.near_miss(offer)).collect();
        for note in near_misses.iter().map(String::as_str).chain(device.misnomer()) {
            write!(f, "; {note}")?;
        }
        match self.advice() {
            None if device.misnomer().is_some() => Ok(()),
            None => write!(f, "; {device} names a family of GPUs, and not one GPU"),
            Some(target) if built.contains(&target) => write!(f, ". Build {target} again as code object v4"),
            Some(target) if target.processor().is_some_and(|processor| processor.is_retired()) => {
                write!(f, ". Add {target} to the targets, with the compiler of ROCm 6.3 or older")
            }
            Some(target) => write!(f, ". Add {target} to the targets"),
        }
    }
}

impl std::error::Error for NoFit {}
