//! Carries out a plan: finds the compilers, and runs one for each target.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hip_object::{CodeObject, Target};

use crate::cache::{Cache, Product};
use crate::compiler::{Compiler, DebugInfo};
use crate::error::{Error, Result, list};
use crate::host::Host;
use crate::inputs::Inputs;
use crate::language::Language;
use crate::places::Places;
use crate::plan::{Need, Plan};
use crate::runner::{Run, Runner};
use crate::signatures::{self, Generated};
use crate::toolchain::Toolchain;
use crate::tracker::Tracker;
use crate::{Build, parallel, units};

#[derive(Default)]
pub(crate) struct Compiled {
    pub objects: BTreeMap<Target, CodeObject>,
    /// For each object that was compiled from source, the target whose settings it got.
    settings: BTreeMap<Target, Target>,
    pub inputs: Inputs,
    pub warnings: Vec<String>,
}

impl Compiled {
    fn add(&mut self, Outcome { run, result }: Outcome, skipped: &mut BTreeMap<String, Vec<Target>>) {
        let (object, product) = match result {
            Ok(made) => made,
            Err(reason) => return skipped.entry(reason).or_default().push(run.target),
        };
        self.objects.insert(run.target, object);
        self.settings.insert(run.target, run.settings);
        self.inputs.extend(&product.inputs);
        if !product.log.is_empty() && !self.warnings.contains(&product.log) {
            self.warnings.push(product.log);
        }
    }

    /// A chip on which its family's object would compute wrongly gets one of its own, with the family's settings.
    fn unserved_members(&self) -> Vec<Run> {
        let unfit = self.settings.keys().filter_map(|&family| Some((self.objects[&family].unfit_member()?, family)));
        let unserved = BTreeMap::from_iter(unfit.rev().filter(|(member, _)| !self.objects.contains_key(member)));
        unserved.into_iter().map(|(target, settings)| Run { target, settings, debug_info: DebugInfo::None }).collect()
    }
}

struct Outcome {
    run: Run,
    /// Or why the target is left out.
    result: std::result::Result<(CodeObject, Product), String>,
}

pub(crate) struct Session<'a> {
    runner: Runner<'a>,
    plan: &'a Plan,
    debug_info: DebugInfo,
    jobs: Vec<(Target, Need)>,
    /// The optional targets that were left out, by the reason.
    skipped: BTreeMap<String, Vec<Target>>,
}

impl<'a> Session<'a> {
    pub fn new(
        build: &'a Build,
        host: &'a Host,
        places: &'a Places,
        plan: &'a Plan,
        tracker: &'a Tracker<'a>,
    ) -> Result<Self> {
        for (target, _) in plan.to_compile() {
            for file in build.options_for(target)?.files.iter().map(|file| places.absolute(file)) {
                std::fs::read(&file).map_err(Error::io(&file))?;
            }
        }
        let runner = Runner::new(build, host, places, tracker)?;
        let mut session = Self { runner, plan, debug_info: DebugInfo::None, jobs: vec![], skipped: BTreeMap::new() };
        let mut groups = BTreeMap::<Toolchain, Vec<_>>::new();
        for (target, need) in plan.to_compile() {
            groups.entry(Toolchain::choose(target, session.runner.language(target)?)).or_default().push((target, need));
        }
        let mut absent = Vec::new();
        for (toolchain, targets) in groups {
            session.enlist(toolchain, &targets, &mut absent)?;
        }
        if session.jobs.is_empty() && plan.ready.is_empty() {
            return Err(absent.into_iter().next().unwrap_or_else(|| Error::NothingBuilt(warnings(&session.skipped))));
        }
        Ok(session)
    }

    /// Keeps each target's result in `folder`, and takes it from there while it is fresh.
    pub fn with_cache(mut self, folder: PathBuf) -> Self {
        self.runner.cache = Some(Cache { folder });
        self
    }

    pub fn with_source_lines(self, wanted: bool) -> Self {
        Self { debug_info: if wanted { DebugInfo::Lines } else { DebugInfo::None }, ..self }
    }

    /// Finds one compiler, and makes a job of each target that it knows.
    fn enlist(&mut self, toolchain: Toolchain, targets: &[(Target, Need)], absent: &mut Vec<Error>) -> Result<()> {
        let greatest_need = targets.iter().map(|&(_, need)| need).fold(Need::Bonus, Need::max);
        let compiler = match toolchain.find(self.runner.build, self.runner.host, self.runner.places) {
            Ok(compiler) => Some(compiler),
            // CUDACXX may be meant for something else.
            Err(_) if greatest_need == Need::Bonus => return Ok(()),
            Err(error @ Error::NoCompiler { .. }) if greatest_need == Need::Optional => {
                absent.push(error);
                None
            }
            Err(error) => return Err(error),
        };
        for &(target, need) in targets {
            let objection = match (&compiler, absent.last()) {
                (Some(compiler), _) => compiler.objection(target, self.runner.build.headers),
                (None, Some(Error::NoCompiler { advice, .. })) => Some(format!("found no compiler; {advice}")),
                (None, _) => continue,
            };
            match (objection, need) {
                (None, _) => self.jobs.push((target, need)),
                (Some(problem), Need::Required) => return Err(Error::UnsupportedTarget { target, problem }),
                (Some(problem), Need::Optional) => self.skipped.entry(problem).or_default().push(target),
                (Some(_), Need::Bonus) => {}
            }
        }
        self.runner.compilers.extend(compiler.map(|compiler| (toolchain, compiler)));
        Ok(())
    }

    pub fn compilers(&self) -> impl Iterator<Item = &dyn Compiler> {
        self.runner.compilers.values().map(Box::as_ref)
    }

    /// Texts that change with everything that decides the results, files aside.
    pub fn keys(&self) -> Result<Vec<String>> {
        self.jobs.iter().map(|&(target, _)| self.runner.key(Run::of(target, self.debug_info))).collect()
    }

    /// The targets whose objects did not come from the cache.
    pub fn compiled_now(&self) -> Vec<Target> {
        self.runner.compiled_now()
    }

    pub fn compile(&self) -> Result<Compiled> {
        self.compile_beside(None)
    }

    /// Also starts on what [`signatures`](Self::signatures) will need, so that one target keeps two cores busy.
    pub fn compile_and_describe(&self) -> Result<Compiled> {
        let is_cpp = |&target: &Target| matches!(self.runner.language(target), Ok(Language::Cpp));
        let first = self.jobs.first().map(|&(target, _)| target).filter(is_cpp);
        self.compile_beside(
            first.filter(|_| self.runner.cache.is_some()).map(|target| Run::of(target, DebugInfo::Types)),
        )
    }

    fn compile_beside(&self, extra: Option<Run>) -> Result<Compiled> {
        let mut tasks = Vec::from_iter(self.jobs.iter().map(Some));
        if extra.is_some() {
            tasks.insert(1, None);
        }
        let outcomes = parallel::try_map(self.runner.host, &tasks, |&task| match task {
            Some(&(target, need)) => self.attempt(Run::of(target, self.debug_info), need).map(Some),
            None => {
                // It only fills the cache. A failure is met again, and reported, when the result is needed.
                let _ = extra.map(|run| self.runner.run(run));
                Ok(None)
            }
        })?;

        let mut compiled = Compiled { objects: self.plan.ready.clone(), ..Compiled::default() };
        for path in &self.runner.build.object_files {
            self.runner.tracker.add_own(&mut compiled.inputs, path)?;
        }
        let mut skipped = self.skipped.clone();
        outcomes.into_iter().flatten().for_each(|outcome| compiled.add(outcome, &mut skipped));
        for run in compiled.unserved_members() {
            let run = Run { debug_info: self.debug_info, ..run };
            compiled.add(self.attempt(run, Need::Optional)?, &mut skipped);
        }
        if compiled.objects.is_empty() {
            return Err(Error::NothingBuilt(warnings(&skipped)));
        }
        compiled.warnings.extend(warnings(&skipped));
        Ok(compiled)
    }

    /// The Rust source for the archive `name`.
    pub fn signatures(&self, name: &str, compiled: &Compiled) -> Result<Generated> {
        let key = self.keys()?.concat();
        if let Some(product) =
            self.runner.cache.as_ref().and_then(|cache| cache.get("signatures", &key, self.runner.tracker))
        {
            return Ok(Generated { rust: String::from_utf8_lossy(&product.bytes).into(), warnings: Vec::new() });
        }
        if let Some(rust) = self.compilers().find_map(|compiler| compiler.signatures(name)).transpose()? {
            let product = Product { bytes: rust.clone().into(), log: String::new(), inputs: compiled.inputs.clone() };
            self.runner.cache.iter().try_for_each(|cache| cache.put("signatures", &key, &product))?;
            return Ok(Generated { rust, warnings: Vec::new() });
        }
        let describe = |target| {
            Ok(self
                .runner
                .run(Run { target, settings: compiled.settings[&target], debug_info: DebugInfo::Types })?
                .bytes)
        };
        let from_source = Vec::from_iter(compiled.settings.keys().copied());
        Ok(signatures::generate(self.runner.build, name, &compiled.objects, &from_source, describe))
    }

    /// Compiles an object, or gives the reason for leaving it out if `need` allows that.
    fn attempt(&self, run: Run, need: Need) -> Result<Outcome> {
        let is_beside_others = self.jobs.first().is_some_and(|&(_, first)| first != Need::Bonus);
        let result = match self.runner.object(run) {
            Err(Error::UnsupportedTarget { problem, .. }) if need != Need::Required => Err(problem),
            Err(Error::Compile { log, .. }) if need == Need::Bonus && is_beside_others => {
                let first = log.lines().find(|line| line.contains("error")).unwrap_or(&log);
                let cure = log.lines().last().filter(|&last| last == units::ONLY_FOR_AMD).unwrap_or_default();
                Err(format!("the source does not compile for NVIDIA: {first}\n{cure}").trim_end().into())
            }
            other => Ok(other?),
        };
        Ok(Outcome { run, result })
    }
}

fn warnings(skipped: &BTreeMap<String, Vec<Target>>) -> Vec<String> {
    skipped.iter().map(|(problem, targets)| format!("skipped {}: {problem}", list(targets))).collect()
}
