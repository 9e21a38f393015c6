//! Which targets to build, and how much each is needed.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs;

use hip_object::{CodeObject, Collection, Target};

use crate::error::{Error, Result, list};
use crate::host::Host;
use crate::inputs::Places;
use crate::{Build, native};

/// The AMD targets that are built when none is named. Together they run on every GPU from GCN3 to RDNA4 and CDNA4.
///
/// The exact ones are for chips that no generic target covers, and for runtimes too old to load generic code.
pub const DEFAULT_TARGETS: &str = "gfx8 gfx9-generic gfx9-4-generic gfx10-1-generic gfx10-3-generic gfx11-generic \
                                   gfx12-generic gfx900 gfx906 gfx908 gfx90a gfx1010 gfx1030";

const NVIDIA_TARGETS: &str = "sm_80 sm_90 compute_75";

/// What happens when a target cannot be built, from the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    /// Nobody asked for it. It is left out quietly if no compiler knows it, and with a warning if the source fails.
    Bonus,
    /// It is left out with a warning if no compiler knows it.
    Optional,
    Required,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Item {
    Default,
    Native,
    Target(Target),
}

#[derive(Default)]
pub(crate) struct Plan {
    pub wanted: BTreeMap<Target, Need>,
    /// Objects that need no compiling.
    pub ready: BTreeMap<Target, CodeObject>,
    pub has_defaults: bool,
    pub warnings: Vec<String>,
}

impl Plan {
    pub fn new(build: &Build, host: &Host, places: &Places) -> Result<Self> {
        let variable = ["GPU_TARGETS", "AMDGPU_TARGETS"].into_iter().find_map(|name| {
            let text = host.setting(name)?.to_string_lossy().into_owned();
            let is_set = Target::split_list(&text).next().is_some();
            is_set.then_some((name, text))
        });
        Self::with_variable(build, host, places, variable)
    }

    /// What committed kernels hold: the same on every machine, with nothing left out.
    pub fn for_refresh(build: &Build, host: &Host, places: &Places) -> Result<Self> {
        let mut plan = Self::with_variable(build, host, places, None)?;
        plan.wanted.retain(|_, need| *need != Need::Bonus);
        plan.wanted.values_mut().for_each(|need| *need = Need::Required);
        Ok(plan)
    }

    fn with_variable(
        build: &Build,
        host: &Host,
        places: &Places,
        variable: Option<(&'static str, String)>,
    ) -> Result<Self> {
        let mut plan = Self::default();
        let (mut named, optional) = (named_items(build)?, optional_items(build)?);
        match variable {
            Some((origin, text)) if named.remove(&Item::Default) => {
                plan.add(&parse(&text, origin)?, Need::Required, origin, host)?;
                plan.add(&named, Need::Required, NAMED, host)?;
            }
            unused => {
                plan.add(&named, Need::Required, NAMED, host)?;
                plan.add(&optional, Need::Optional, OPTIONAL, host)?;
                if let Some((origin, text)) = unused {
                    plan.warn_of_unused(origin, &text);
                }
            }
        }
        plan.take_object_files(build, places)?;
        for (target, need) in plan.wanted.clone() {
            if !plan.ready.contains_key(&target) && build.options_for(target)?.files.is_empty() {
                if need == Need::Required {
                    return Err(Error::Setting(format!("there is no source for {target}; add one with `Build::file`")));
                }
                plan.wanted.remove(&target);
            }
        }
        if plan.wanted.is_empty() {
            return Err(Error::Setting("there is nothing to build; add a source with `Build::file`".into()));
        }
        Ok(plan)
    }

    pub fn to_compile(&self) -> impl Iterator<Item = (Target, Need)> {
        self.wanted.iter().filter(|(target, _)| !self.ready.contains_key(target)).map(|(&target, &need)| (target, need))
    }

    fn add(&mut self, items: &BTreeSet<Item>, need: Need, origin: &'static str, host: &Host) -> Result<()> {
        for item in items {
            match item {
                Item::Target(target) => self.want(*target, need),
                Item::Native => match native::targets(host) {
                    none if none.is_empty() && need == Need::Required => return Err(Error::NoNativeGpu { origin }),
                    found => found.into_iter().for_each(|target| self.want(target, need)),
                },
                Item::Default => {
                    self.has_defaults = true;
                    self.add(&parse(DEFAULT_TARGETS, origin)?, Need::Optional, origin, host)?;
                    self.add(&parse(NVIDIA_TARGETS, origin)?, Need::Bonus, origin, host)?;
                }
            }
        }
        Ok(())
    }

    fn want(&mut self, target: Target, need: Need) {
        let known = self.wanted.entry(target).or_insert(need);
        *known = need.max(*known);
    }

    fn warn_of_unused(&mut self, origin: &str, text: &str) {
        let same_vendor = |target: &Target| self.wanted.keys().any(|other| other.is_nvidia() == target.is_nvidia());
        let asked = Target::split_list(text).filter_map(|item| item.parse().ok());
        let unused = list(asked.filter(|target| !self.wanted.contains_key(target)).filter(same_vendor));
        if !unused.is_empty() {
            self.warnings.push(format!(
                "{origin} names {unused}, which is not built: the build script fixes the targets, \
                 since its list lacks the word `default`"
            ));
        }
    }

    fn take_object_files(&mut self, build: &Build, places: &Places) -> Result<()> {
        for path in build.object_files.iter().map(|path| places.absolute(path)) {
            let bytes = fs::read(&path).map_err(Error::io(&path))?;
            let unreadable = |error| Error::Object { path: path.clone(), error };
            let collection = Collection::parse(&bytes).map_err(unreadable)?;
            for skipped in collection.skipped() {
                self.warnings.push(format!("{}: left out {}: {}", path.display(), skipped.id, skipped.error));
            }
            for index in 0..collection.offers().len() {
                let object = collection.unpack(index).map_err(unreadable)?;
                let target = object.target();
                self.want(target, Need::Required);
                if self.ready.insert(target, object).is_some() {
                    let problem = "and a GPU loads only one; give each object an archive of its own";
                    return Err(Error::Setting(format!(
                        "{} has a second object for {target}, {problem}",
                        path.display()
                    )));
                }
            }
        }
        Ok(())
    }
}

const NAMED: &str = "`Build::targets`";
const OPTIONAL: &str = "`Build::optional_targets`";

pub(crate) fn named_items(build: &Build) -> Result<BTreeSet<Item>> {
    parse(&build.targets, NAMED).map(|items| if items.is_empty() { [Item::Default].into() } else { items })
}

pub(crate) fn optional_items(build: &Build) -> Result<BTreeSet<Item>> {
    parse(&build.optional_targets, OPTIONAL)
}

fn parse(text: &str, origin: &'static str) -> Result<BTreeSet<Item>> {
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

fn targets(text: &str, origin: &'static str) -> Result<Vec<Target>> {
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
