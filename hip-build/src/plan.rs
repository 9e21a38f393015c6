//! Which targets to build, and how much each is needed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use hip_object::{CodeObject, Collection, Target};

use crate::error::{Error, Result, list};
use crate::host::Host;
use crate::language::Language;
use crate::places::Places;
use crate::targets::{DEFAULT_TARGETS, Item, NAMED, OPTIONAL, parse, targets};
use crate::{Build, native};

/// What happens when a target cannot be built, from the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    /// Nobody asked for it. It is left out quietly if no compiler knows it, and with a warning if the source fails.
    Bonus,
    /// It is left out with a warning if no compiler knows it.
    Optional,
    Required,
}

#[derive(Default)]
pub(crate) struct Plan {
    pub wanted: BTreeMap<Target, Need>,
    /// Objects that need no compiling.
    pub ready: BTreeMap<Target, CodeObject>,
    /// The chips that only `GPU_TARGETS` asks for, which any committed object that runs on them may serve.
    pub replaceable: BTreeSet<Target>,
    pub has_defaults: bool,
    pub warnings: Vec<String>,
}

impl Plan {
    pub fn new(build: &Build, host: &Host, places: &Places) -> Result<Self> {
        let variable = ["GPU_TARGETS", "AMDGPU_TARGETS"].into_iter().find_map(|name| {
            let text = host.setting(name)?.text().into_owned();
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
        let mut named = build.named_items()?;
        match variable {
            Some((origin, text)) if named.remove(&Item::Default) => {
                let (exact, words): (Vec<_>, Vec<_>) =
                    Target::split_list(&text).partition(|word| word.eq_ignore_ascii_case("exact"));
                let asked = parse(&words.join(" "), origin)?;
                plan.add(&if asked.is_empty() { [Item::Default].into() } else { asked }, Need::Required, origin, host)?;
                let is_plain_chip = |target: &Target| target.processor().is_some_and(|chip| chip.target() == *target);
                let chips = plan.wanted.keys().copied().filter(|target| exact.is_empty() && is_plain_chip(target));
                plan.replaceable = chips.filter(|&chip| !named.contains(&Item::Target(chip))).collect();
                plan.add(&named, Need::Required, NAMED, host)?;
            }
            unused => {
                plan.add(&named, Need::Required, NAMED, host)?;
                plan.add(&build.optional_items()?, Need::Optional, OPTIONAL, host)?;
                if let Some((origin, text)) = unused {
                    plan.warn_of_unused(origin, &text);
                }
            }
        }
        if plan.has_defaults {
            plan.add_nvidia_defaults(build)?;
        }
        if build.rust_crate.is_some() {
            crate::rust::check_settings(build)?;
            for (target, need) in std::mem::take(&mut plan.wanted) {
                plan.want(crate::rust::serving(target), need);
            }
        }
        plan.take_object_files(build, places)?;
        for (target, need) in plan.wanted.clone() {
            if !plan.ready.contains_key(&target) && build.language_for(target)?.is_none() {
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
                }
            }
        }
        Ok(())
    }

    /// Each language has its own, since its compilers differ in what they need installed.
    fn add_nvidia_defaults(&mut self, build: &Build) -> Result<()> {
        for language in Language::ALL {
            let (list, need) = match language {
                Language::Cpp => ("sm_80 sm_90 compute_75", Need::Bonus),
                Language::Rust => ("compute_75", Need::Optional),
            };
            for target in targets(list, NAMED)? {
                if build.language_for(target)? == Some(language) {
                    self.want(target, need);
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
