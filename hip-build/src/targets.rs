//! Lists of targets, as build scripts and variables give them.

use std::collections::BTreeSet;
use std::fmt;

use hip_object::Target;

use crate::error::{Error, Result};

/// The AMD targets that are built when none is named. Together they run on every GPU from GCN3 to RDNA4 and CDNA4.
///
/// The exact ones are for chips that no generic target covers, and for runtimes too old to load generic code.
pub const DEFAULT_TARGETS: &str = "gfx8 gfx9-generic gfx9-4-generic gfx10-1-generic gfx10-3-generic gfx11-generic \
                                   gfx12-generic gfx900 gfx906 gfx908 gfx90a gfx1010 gfx1030";

/// What errors call the two lists of a build.
pub(crate) const NAMED: &str = "`Build::targets`";
pub(crate) const OPTIONAL: &str = "`Build::optional_targets`";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Item {
    Default,
    Native,
    Target(Target),
}

pub(crate) fn parse(text: &str, origin: &'static str) -> Result<BTreeSet<Item>> {
    let mut items = BTreeSet::new();
    for word in Target::split_list(text) {
        match word.to_ascii_lowercase().as_str() {
            "default" => items.extend([Item::Default]),
            "native" => items.extend([Item::Native]),
            _ => items.extend(targets(word, origin)?.into_iter().map(Item::Target)),
        }
    }
    Ok(items)
}

pub(crate) fn targets(text: &str, origin: &'static str) -> Result<Vec<Target>> {
    Target::parse_list(text).map_err(|error| Error::BadTarget { origin, error })
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.write_str("default"),
            Self::Native => f.write_str("native"),
            Self::Target(target) => target.fmt(f),
        }
    }
}

/// The targets that some options are for.
#[derive(Default)]
pub(crate) struct Scope {
    amd: bool,
    nvidia: bool,
    targets: BTreeSet<Target>,
}

impl Scope {
    pub fn parse(text: &str) -> Result<Self> {
        let mut scope = Self::default();
        for word in Target::split_list(text) {
            match word.to_ascii_lowercase().as_str() {
                "amd" => scope.amd = true,
                "nvidia" => scope.nvidia = true,
                _ => scope.targets.extend(targets(word, "`Build::when`")?),
            }
        }
        Ok(scope)
    }

    pub fn covers(&self, target: Target) -> bool {
        let whole_vendor = if target.is_nvidia() { self.nvidia } else { self.amd };
        whole_vendor || self.targets.contains(&target) || self.targets.contains(&target.without_features())
    }

    pub fn words(&self) -> impl Iterator<Item = String> {
        let vendors = [("amd", self.amd), ("nvidia", self.nvidia)].into_iter().filter(|&(_, named)| named);
        vendors.map(|(word, _)| word.into()).chain(self.targets.iter().map(Target::to_string))
    }
}
