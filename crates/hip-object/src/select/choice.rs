use std::fmt;

use super::Loader;
use crate::Target;

/// An object that could be loaded: as much of it as selection needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offer {
    pub(crate) target: Target,
    pub(crate) version: Option<u8>,
}

impl Offer {
    /// An object as hip-build makes it by default: code object version 6 for a generic target, and 4 for the rest.
    pub fn new(target: Target) -> Self {
        Self { target, version: None }.with_version(if target.is_generic() { 6 } else { 4 })
    }

    /// The same offer in another code object version. NVIDIA's objects have none, and stay as they are.
    #[must_use]
    pub fn with_version(self, version: u8) -> Self {
        Self { version: (!self.target.is_nvidia()).then_some(version), ..self }
    }

    /// What it was compiled for.
    pub fn target(self) -> Target {
        self.target
    }

    /// Its AMDGPU code object version.
    pub fn version(self) -> Option<u8> {
        self.version
    }
}

/// How an object relates to a GPU, from the best to the last resort.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Fit {
    /// It was compiled for this processor.
    Exact,
    /// It was compiled for the processor's family: a generic target, `gfx8`, or a cubin of the same major.
    Family,
    /// It was compiled for another processor with the same instruction set.
    Sibling,
    /// It is PTX, which the driver compiles when it is loaded.
    Ptx,
}

/// One way to give a GPU code. It displays as the target, a comma and the [reason](Self::reason).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub(crate) index: usize,
    pub(crate) offer: Offer,
    /// What the header says when the runtime sees it.
    pub(crate) label: Offer,
    pub(super) fit: Fit,
    pub(crate) device: Target,
    pub(super) loader: Loader,
}

impl Choice {
    /// The object's place among the offers.
    pub fn index(&self) -> usize {
        self.index
    }

    /// What the object was compiled for.
    pub fn target(&self) -> Target {
        self.offer.target
    }

    /// The code object version that it was compiled as.
    pub fn version(&self) -> Option<u8> {
        self.offer.version
    }

    /// How it relates to the GPU.
    pub fn fit(&self) -> Fit {
        self.fit
    }

    /// Whether its header is changed before the runtime sees it. Its code never is.
    pub fn is_relabelled(&self) -> bool {
        self.label != self.offer
    }

    /// Why it suits the GPU, for people to read.
    pub fn reason(&self) -> String {
        let (chip, loader) = (self.device.without_features(), self.loader);
        let fit = match (self.fit, self.device.misnomer()) {
            (Fit::Exact, _) => "an exact match".to_owned(),
            (Fit::Family, Some(misnomer)) => format!("the family's code, since {misnomer}"),
            (Fit::Family, None) => format!("the family that {chip} belongs to"),
            (Fit::Sibling, _) => format!("a sibling with the same instruction set as {chip}"),
            (Fit::Ptx, _) => format!("PTX that the driver compiles for {chip}"),
        };
        if !self.is_relabelled() {
            fit
        } else if self.target().is_generic() && !loader.knows_generics() {
            format!("{fit}, relabelled since {loader} knows no generic targets")
        } else if self.fit == Fit::Exact {
            format!("{fit}, relabelled as code object v5 for {loader}")
        } else {
            format!("{fit}, relabelled")
        }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.target(), self.reason())
    }
}
