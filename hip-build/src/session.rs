//! Carries out a plan: finds the compilers, and runs one for each target.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use hip_object::{CodeObject, Target};
use tempfile::TempDir;

use crate::compiler::{Compiler, DebugInfo, Job, Output};
use crate::error::{Error, Result, list};
use crate::host::Host;
use crate::language::Language;
use crate::places::Places;
use crate::plan::{Need, Plan};
use crate::signatures::{self, Generated};
use crate::toolchain::Toolchain;
use crate::{Build, headers, parallel};

#[derive(Default)]
pub(crate) struct Compiled {
    pub objects: BTreeMap<Target, CodeObject>,
    pub inputs: BTreeSet<PathBuf>,
    pub warnings: Vec<String>,
}

pub(crate) struct Session<'a> {
    build: &'a Build,
    host: &'a Host,
    places: &'a Places,
    plan: &'a Plan,
    debug_info: DebugInfo,
    compilers: BTreeMap<Toolchain, Box<dyn Compiler>>,
    pub jobs: Vec<(Target, Need)>,
    /// The optional targets that were left out, by the reason.
    skipped: BTreeMap<String, Vec<Target>>,
    scratch: TempDir,
}

impl<'a> Session<'a> {
    pub fn new(
        build: &'a Build,
        host: &'a Host,
        places: &'a Places,
        plan: &'a Plan,
        line_tables: bool,
    ) -> Result<Self> {
        for (target, _) in plan.to_compile() {
            for file in build.options_for(target)?.files.iter().map(|file| places.absolute(file)) {
                std::fs::read(&file).map_err(Error::io(&file))?;
            }
        }
        let scratch = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
        let mut session = Self {
            build,
            host,
            places,
            plan,
            debug_info: if line_tables { DebugInfo::Lines } else { DebugInfo::None },
            compilers: BTreeMap::new(),
            jobs: vec![],
            skipped: BTreeMap::new(),
            scratch,
        };
        let mut groups = BTreeMap::<Toolchain, Vec<_>>::new();
        for (target, need) in plan.to_compile() {
            groups.entry(Toolchain::choose(target, session.language(target)?)).or_default().push((target, need));
        }
        let mut absent = Vec::new();
        for (toolchain, targets) in groups {
            session.enlist(toolchain, &targets, &mut absent)?;
        }
        if session.jobs.is_empty() && plan.ready.is_empty() {
            return Err(absent.into_iter().next().unwrap_or_else(|| Error::NothingBuilt(warnings(&session.skipped))));
        }
        headers::unpack(session.scratch.path())?;
        Ok(session)
    }

    /// Finds one compiler, and makes a job of each target that it knows.
    fn enlist(&mut self, toolchain: Toolchain, targets: &[(Target, Need)], absent: &mut Vec<Error>) -> Result<()> {
        let greatest_need = targets.iter().map(|&(_, need)| need).fold(Need::Bonus, Need::max);
        let compiler = match toolchain.find(self.build, self.host, self.places) {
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
                (Some(compiler), _) => compiler.objection(target, self.build.headers),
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
        self.compilers.extend(compiler.map(|compiler| (toolchain, compiler)));
        Ok(())
    }

    pub fn compilers(&self) -> impl Iterator<Item = &dyn Compiler> {
        self.compilers.values().map(Box::as_ref)
    }

    pub fn compile(&self) -> Result<Compiled> {
        let outcomes = parallel::try_map(self.host, &self.jobs, |&(target, need)| match self.object(target) {
            Err(error @ Error::UnsupportedTarget { .. }) if need != Need::Required => Ok(Err(error)),
            Err(error @ Error::Compile { .. }) if need == Need::Bonus && self.jobs[0].1 != Need::Bonus => {
                Ok(Err(error))
            }
            outcome => outcome.map(Ok),
        })?;
        let mut compiled = Compiled { objects: self.plan.ready.clone(), ..Compiled::default() };
        compiled.inputs.extend(self.build.object_files.iter().map(|path| self.places.absolute(path)));
        let mut skipped = self.skipped.clone();
        for (&(target, _), outcome) in self.jobs.iter().zip(outcomes) {
            match outcome {
                Ok((object, output)) => {
                    compiled.objects.insert(target, object);
                    compiled.inputs.extend(output.inputs.iter().map(|path| self.places.absolute(path)));
                    if !output.log.is_empty() && !compiled.warnings.contains(&output.log) {
                        compiled.warnings.push(output.log);
                    }
                }
                Err(Error::UnsupportedTarget { problem, .. }) => skipped.entry(problem).or_default().push(target),
                Err(Error::Compile { log, .. }) => {
                    let first = log.lines().find(|line| line.contains("error")).unwrap_or(&log);
                    skipped.entry(format!("the source does not compile for NVIDIA: {first}")).or_default().push(target);
                }
                Err(error) => return Err(error),
            }
        }
        if compiled.objects.is_empty() {
            return Err(Error::NothingBuilt(warnings(&skipped)));
        }
        compiled.warnings.extend(warnings(&skipped));
        Ok(compiled)
    }

    /// The Rust source for the archive `name`. Of its `objects`, those `from_source` were compiled by this session.
    pub fn signatures(
        &self,
        name: &str,
        objects: &BTreeMap<Target, CodeObject>,
        from_source: &[Target],
    ) -> Result<Generated> {
        if let Some(rust) = self.compilers().find_map(|compiler| compiler.signatures(name)) {
            return Ok(Generated { rust: rust?, warnings: Vec::new() });
        }
        let describe = |target| Ok(self.run(target, DebugInfo::Types)?.bytes);
        Ok(signatures::generate(self.build, name, objects, from_source, describe))
    }

    fn object(&self, target: Target) -> Result<(CodeObject, Output)> {
        let mut output = self.run(target, self.debug_info)?;
        let log = match CodeObject::parse(std::mem::take(&mut output.bytes)) {
            // An AMD object's label is what chooses it. That of gfx8 also shows that its workarounds took effect.
            Ok(object) if target.is_nvidia() || object.target() == target => return Ok((object, output)),
            Ok(object) => format!("it made an object for {}", object.target()),
            Err(error) => format!("what it made cannot be loaded: {error}"),
        };
        Err(Error::Compile { target, compiler: self.compiler(target)?.to_string(), log })
    }

    fn run(&self, target: Target, debug_info: DebugInfo) -> Result<Output> {
        let Self { build, host, places, .. } = *self;
        let mut options = build.options_for(target)?;
        for paths in [&mut options.files, &mut options.includes] {
            *paths = crate::host::without_repeats(paths.iter().map(|path| places.relative(path)).collect());
        }
        let shared = self.scratch.path();
        let scratch = tempfile::tempdir_in(shared).map_err(Error::io(shared))?;
        let job = Job {
            host,
            places,
            target,
            language: self.language(target)?,
            options,
            headers: build.headers,
            shared,
            scratch: scratch.path(),
            debug_info,
        };
        let mut output = self.compiler(target)?.compile(&job)?;
        output.inputs.retain(|path| !path.starts_with(shared));
        Ok(output)
    }

    fn compiler(&self, target: Target) -> Result<&dyn Compiler> {
        let compiler = self.compilers.get(&Toolchain::choose(target, self.language(target)?)).map(Box::as_ref);
        compiler.ok_or_else(|| Error::UnsupportedTarget { target, problem: "no compiler was looked for".into() })
    }

    fn language(&self, target: Target) -> Result<Language> {
        self.build.language_for(target)?.ok_or_else(|| Error::Setting(format!("there is no source for {target}")))
    }
}

fn warnings(skipped: &BTreeMap<String, Vec<Target>>) -> Vec<String> {
    skipped.iter().map(|(problem, targets)| format!("skipped {}: {problem}", list(targets))).collect()
}
