//! Using, checking and refreshing committed kernels.

use std::collections::BTreeSet;
use std::path::Path;

use hip_object::{Choice, Collection, Loader, Offer, Target, select};

use super::Script;
use crate::error::{Error, Result, list};
use crate::plan::{Need, Plan};
use crate::session::Session;
use crate::stored::{self, Stored};
use crate::targets::Scope;

impl Script<'_> {
    pub(super) fn prefer_committed(&mut self, folder: &Path, plan: Plan) -> Result<Stored> {
        let must_be_fresh = self.must_be_fresh();
        if self.must_refresh()? {
            self.refresh(folder)?;
        }
        self.report.watched.extend(stored::files(folder, self.name));
        let why = match Stored::read_fresh(folder, self.name, &self.options_hash, self.places, self.tracker) {
            Ok(committed) => match committed.outdated() {
                None => return self.take_committed(committed, folder, plan),
                Some(why) if must_be_fresh => why,
                Some(why) => {
                    let kernels = self.update(committed, &why);
                    return self.take_committed(kernels, folder, plan);
                }
            },
            Err(why) => why,
        };
        let problem = self.explain_stale(&why);
        if must_be_fresh {
            return Err(Error::Stale { problem, cause: None });
        }
        match self.compile_unless_done(&plan, None) {
            Err(error) if error.is_about_tools() => Err(Error::Stale { problem, cause: Some(error.into()) }),
            outcome => {
                self.report.warnings.push(problem);
                outcome
            }
        }
    }

    /// One package cannot tell a mistyped name from another's. So whatever `HIP_BUILD_CHECK` says, it covers every
    /// package that the user could refresh, and downloaded ones only by name.
    fn must_be_fresh(&self) -> bool {
        let Some(value) = self.host.setting("HIP_BUILD_CHECK") else { return false };
        let is_marked =
            |folder: &Path| [".cargo-ok", ".cargo-checksum.json"].iter().any(|mark| folder.join(mark).exists());
        let is_downloaded = self.places.package.ancestors().any(is_marked);
        value.switch() != Some(false) && (!is_downloaded || self.is_among(&value.words()))
    }

    /// `HIP_BUILD_REFRESH` lists packages, so that a dependency's folder is never written.
    fn must_refresh(&self) -> Result<bool> {
        let Some(value) = self.host.setting("HIP_BUILD_REFRESH") else { return Ok(false) };
        let is_named = self.is_among(&value.words());
        if !is_named && value.switch() == Some(true) {
            let package = self.package();
            return Err(Error::Setting(format!("HIP_BUILD_REFRESH takes the names of packages, such as {package}")));
        }
        Ok(is_named)
    }

    fn package(&self) -> String {
        self.host.variable("CARGO_PKG_NAME").unwrap_or_default().to_string_lossy().into_owned()
    }

    fn is_among(&self, names: &[String]) -> bool {
        let spelled = |name: &str| name.to_lowercase().replace('-', "_");
        names.iter().any(|name| spelled(name) == spelled(&self.package()))
    }

    fn refresh(&mut self, folder: &Path) -> Result<()> {
        let everything = Plan::for_refresh(self.build, self.host, self.places)?;
        let session = Session::new(self.build, self.host, self.places, &everything, self.tracker)?;
        let mut kernels = self.compile(&session.with_cache(self.scratch()), None)?;
        self.report.warnings.append(&mut kernels.warnings);
        Stored { inputs: kernels.inputs.portable(), ..kernels }.write(folder, self.name)
    }

    /// Compiles what a refresh would, since the package's code may use any target's signatures. The package itself is
    /// unchanged and used to build, so whatever prevents that leaves it with the kernels that it came with.
    fn update(&mut self, committed: Stored, why: &str) -> Stored {
        self.report.warnings.push(self.explain_stale(why));
        let everything = Plan::for_refresh(self.build, self.host, self.places);
        everything.and_then(|plan| self.compile_unless_done(&plan, None)).unwrap_or_else(|error| {
            let cause = error.to_string();
            let lines = cause.lines().enumerate().filter(|(number, line)| *number == 0 || line.contains("error"));
            let summary = Vec::from_iter(lines.take(2).map(|(_, line)| line.trim_end_matches(" Looked in:"))).join(" ");
            self.report
                .warnings
                .push(format!("They are used as they are, since they cannot be compiled here: {summary}"));
            committed
        })
    }

    fn explain_stale(&self, why: &str) -> String {
        let (name, package) = (self.name, self.package());
        format!(
            "the committed kernels `{name}` are stale: {why}. Refresh them with `HIP_BUILD_REFRESH={package} cargo check`."
        )
    }

    /// Takes the targets that are wanted, and compiles those that were named and are not there.
    fn take_committed(&mut self, mut committed: Stored, folder: &Path, mut plan: Plan) -> Result<Stored> {
        self.fit_plan_to(&committed, &mut plan)?;
        if plan.wanted.keys().eq(&committed.targets) {
            return Ok(committed);
        }
        let [path, _, _] = stored::files(folder, self.name);
        for &target in plan.wanted.keys() {
            let object = committed.unpack(target).map_err(|error| Error::Object { path: path.clone(), error })?;
            plan.ready.extend(object.map(|object| (target, object)));
        }
        let missing: Vec<_> = plan.to_compile().map(|(target, _)| target).collect();
        if missing.is_empty() {
            committed.pack(&plan.ready);
            return Ok(committed);
        }
        self.compile_unless_done(&plan, Some(&committed)).map_err(|error| match error.is_about_tools() {
            true => Error::NotCommitted { problem: self.explain_missing(&missing, &committed), cause: error.into() },
            false => error,
        })
    }

    /// Leaves the plan wanting committed objects wherever they will do.
    fn fit_plan_to(&self, committed: &Stored, plan: &mut Plan) -> Result<()> {
        let mut taken = BTreeSet::from_iter(committed.targets.iter().copied().filter(|_| plan.has_defaults));
        plan.wanted.retain(|target, need| *need == Need::Required || committed.targets.contains(target));
        for &target in plan.replaceable.iter().filter(|target| !committed.targets.contains(target)) {
            let stand_ins = self.stand_ins(target, committed)?;
            if !stand_ins.is_empty() {
                plan.wanted.remove(&target);
                taken.extend(stand_ins);
            }
        }
        for &family in plan.wanted.keys().filter(|target| target.is_generic() && !plan.has_defaults) {
            let member = committed.unpack(family).ok().flatten().and_then(|object| object.unfit_member());
            taken.extend(member.filter(|member| committed.targets.contains(member)));
        }
        plan.wanted.extend(taken.into_iter().map(|target| (target, Need::Required)));
        Ok(())
    }

    /// The committed objects that run on the chip `target`, and were built with every setting that it would get.
    fn stand_ins(&self, target: Target, committed: &Stored) -> Result<Vec<Target>> {
        let Ok(collection) = Collection::parse(&committed.archive) else { return Ok(Vec::new()) };
        let mut scopes = self.build.scoped.iter().map(|(scope, _)| Scope::parse(scope)).collect::<Result<Vec<_>>>()?;
        scopes.retain(|scope| scope.covers(target));
        let mut choices = collection.select(target, Loader::unknown()).unwrap_or_default();
        choices.retain(|choice| {
            scopes.iter().all(|scope| scope.covers(choice.target())) && collection.prepare(choice).is_ok()
        });
        Ok(choices.iter().map(Choice::target).collect())
    }

    fn explain_missing(&self, missing: &[Target], committed: &Stored) -> String {
        let offers: Vec<_> = committed.targets.iter().copied().map(Offer::new).collect();
        let stand_in = |&target: &Target| {
            let choices = select(target, Loader::hip(6, 4), &offers).ok()?;
            Some(format!(" The committed {} runs on {target}: name that, or no target.", choices.first()?.target()))
        };
        let advice: String = missing.iter().filter_map(stand_in).collect();
        let (name, held) = (self.name, list(&committed.targets));
        format!("the committed kernels `{name}` lack {}; they hold {held}.{advice}", list(missing))
    }
}
