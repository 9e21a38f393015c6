//! Which object a GPU gets.

mod choice;
mod loader;
mod no_fit;

use std::cmp::Reverse;

pub use choice::{Choice, Fit, Offer};
pub use loader::Loader;
pub use no_fit::NoFit;

use crate::Target;
use crate::target::{Arch, Scope};

/// Ranks the ways to give `device` code, best first. The list is never empty. If the runtime refuses one choice, try
/// the next: a generic object appears twice, as it is and relabelled.
///
/// The order is that of [`Fit`]. Among equals, the object that states more modes wins, then one that states `xnack`,
/// then the lowest name; on NVIDIA the newest wins. An object that states a mode fits only a device that reports it.
pub fn select(device: Target, loader: Loader, offers: &[Offer]) -> Result<Vec<Choice>, NoFit> {
    let mut choices = Vec::new();
    for (index, &offer) in offers.iter().enumerate() {
        if let Ok((fit, labels)) = judge(device, loader, offer) {
            choices.extend(labels.into_iter().map(|label| Choice { index, offer, label, fit, device, loader }));
        }
    }
    choices.sort_by_key(|choice| {
        let Target { arch, xnack, sramecc } = choice.target();
        let newest = Reverse(choice.target().is_nvidia().then_some(arch));
        (
            choice.fit,
            xnack.is_none(),
            sramecc.is_none(),
            newest,
            choice.is_relabelled(),
            arch,
            Reverse(choice.version()),
        )
    });
    if choices.is_empty() { Err(NoFit::new(device, loader, offers)) } else { Ok(choices) }
}

/// Why an object is no choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Obstacle {
    OtherProcessor,
    Mode {
        feature: &'static str,
        needed: bool,
        reported: Option<bool>,
    },
    /// Code for a family without ECC keeps half of a register across 16-bit loads, and with ECC they clear it.
    Ecc,
    Version(u8),
    RelabellingForbidden,
}

/// How `offer` fits, and the labels under which the runtime may take it.
fn judge(device: Target, loader: Loader, offer: Offer) -> Result<(Fit, Vec<Offer>), Obstacle> {
    let target = offer.target;
    let fit = relation(device, target).ok_or(Obstacle::OtherProcessor)?;
    let Some(version) = offer.version else { return Ok((fit, vec![offer])) };
    for ((feature, needed), (_, reported)) in target.modes().into_iter().zip(device.modes()) {
        if let Some(needed) = needed.filter(|&needed| reported != Some(needed)) {
            return Err(Obstacle::Mode { feature, needed, reported });
        }
    }
    let has_ecc = |target: Target| target.features().is_some_and(|features| features.sramecc);
    let assumes_no_ecc = has_ecc(device) && !has_ecc(target);
    if assumes_no_ecc && device.sramecc != Some(false) {
        return Err(Obstacle::Ecc);
    }

    // Version 6 differs from 5 only in that it can name a generic target.
    let plain_version = if version == 6 { 5 } else { version };
    if plain_version > loader.newest_version() {
        return Err(Obstacle::Version(version));
    }
    let reported = loader.reported.unwrap_or(device).arch;
    let name_is_known = match target.arch {
        Arch::Gfx8 => matches!(reported, Arch::GFX803 | Arch::GFX800),
        Arch::Generic { .. } => loader.knows_generics(),
        _ => target.arch == reported,
    };
    let loads_as_it_is = name_is_known && version <= loader.newest_version();
    let mut labels = Vec::from_iter(loads_as_it_is.then_some(offer));
    // Runtimes that know generic targets do not all know every member of each, hence the second attempt.
    if (!loads_as_it_is || target.is_generic()) && loader.may_relabel {
        let sramecc = if assumes_no_ecc { Some(false) } else { target.sramecc };
        let arch = if reported == Arch::GFX800 { Arch::Gfx8 } else { reported };
        labels.push(Offer { target: Target { arch, sramecc, ..target }, version: Some(plain_version) });
    }
    if labels.is_empty() { Err(Obstacle::RelabellingForbidden) } else { Ok((fit, labels)) }
}

/// Whether the instructions of `target` are right on `device`. Only the table says so, never a likeness of names.
fn relation(device: Target, target: Target) -> Option<Fit> {
    match (device.arch, target.arch) {
        (Arch::Nvidia { capability: gpu, .. }, Arch::Nvidia { ptx, capability, scope }) => {
            nvidia_relation(gpu, ptx, capability, scope)
        }
        (Arch::GFX800, other) => (other == Arch::Gfx8).then_some(Fit::Family),
        (Arch::CPU, _) => None,
        (Arch::Chip(_), other) if other == device.arch => Some(Fit::Exact),
        _ => {
            let (processor, target) = (device.processor()?, target.without_features());
            let family = (processor.generic() == Some(target)).then_some(Fit::Family);
            family.or_else(|| processor.siblings().any(|other| other.target() == target).then_some(Fit::Sibling))
        }
    }
}

fn nvidia_relation(gpu: u16, ptx: bool, built: u16, scope: Scope) -> Option<Fit> {
    // Tegra's cubins and those of the cards with the same major do not mix.
    let is_tegra = |capability| matches!(capability, 32 | 53 | 62 | 72 | 87 | 101);
    let same_family = built / 10 == gpu / 10 && built <= gpu && !is_tegra(built) && !is_tegra(gpu);
    let runs = built == gpu || (scope != Scope::Exact && same_family) || (scope == Scope::Plain && ptx && built < gpu);
    runs.then_some(match (ptx, built == gpu) {
        (true, _) => Fit::Ptx,
        (false, true) => Fit::Exact,
        (false, false) => Fit::Family,
    })
}
