//! Carries out a plan: finds the compilers, and runs one for each target.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use hip_object::{CodeObject, Target};
use tempfile::TempDir;

use crate::error::{Error, Result, list};
use crate::host::Host;
use crate::inputs::Places;
use crate::plan::{Need, Plan};
use crate::{AmdCompiler, Build, Headers, NvidiaCompiler, Options, headers, parallel};

/// What both vendors' compilers do.
pub(crate) trait Compiler: std::fmt::Debug + std::fmt::Display + Sync {
    /// Its name and version, without its path.
    fn title(&self) -> String;
    fn file(&self) -> &Path;
    /// Why it cannot build `target`, as far as that is known without trying.
    fn objection(&self, target: Target, headers: Headers) -> Option<String>;
    fn compile(&self, job: &Job) -> Result<Output>;
}

/// One run of a compiler.
pub(crate) struct Job<'a> {
    pub host: &'a Host,
    pub places: &'a Places,
    pub target: Target,
    /// Its paths are relative to the package where they can be, and it has a file.
    pub options: Options,
    pub headers: Headers,
    /// Where the bundled headers were unpacked.
    pub shared: &'a Path,
    /// For this job's own files.
    pub scratch: &'a Path,
    /// Whether to make an ELF file with debug information, which is read and never shipped.
    pub describe: bool,
}

pub(crate) struct Output {
    pub bytes: Vec<u8>,
    pub inputs: Vec<PathBuf>,
    pub log: String,
}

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
    amd: Option<AmdCompiler>,
    nvidia: Option<NvidiaCompiler>,
    pub jobs: Vec<(Target, Need)>,
    /// The optional targets that were left out, by the reason.
    skipped: BTreeMap<String, Vec<Target>>,
    scratch: TempDir,
}

impl<'a> Session<'a> {
    pub fn new(build: &'a Build, host: &'a Host, places: &'a Places, plan: &'a Plan) -> Result<Self> {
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
            amd: None,
            nvidia: None,
            jobs: vec![],
            skipped: BTreeMap::new(),
            scratch,
        };
        let (nvidia, amd): (Vec<_>, Vec<_>) = plan.to_compile().partition(|(target, _)| target.is_nvidia());
        let mut absent = Vec::new();
        session.amd = session.enlist(&amd, || AmdCompiler::for_build(build, host, places), &mut absent)?;
        session.nvidia = session.enlist(&nvidia, || NvidiaCompiler::for_build(host, places), &mut absent)?;
        if session.jobs.is_empty() && plan.ready.is_empty() {
            return Err(absent.into_iter().next().unwrap_or_else(|| Error::NothingBuilt(warnings(&session.skipped))));
        }
        headers::unpack(session.scratch.path())?;
        Ok(session)
    }

    /// Finds one vendor's compiler, and makes a job of each target that it knows.
    fn enlist<C: Compiler>(
        &mut self,
        targets: &[(Target, Need)],
        find: impl FnOnce() -> Result<C>,
        absent: &mut Vec<Error>,
    ) -> Result<Option<C>> {
        let Some(greatest_need) = targets.iter().map(|&(_, need)| need).max() else { return Ok(None) };
        let compiler = match find() {
            Ok(compiler) => Some(compiler),
            // CUDACXX may be meant for something else.
            Err(_) if greatest_need == Need::Bonus => return Ok(None),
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
        Ok(compiler)
    }

    pub fn compilers(&self) -> impl Iterator<Item = &dyn Compiler> {
        self.amd.iter().map(|amd| amd as &dyn Compiler).chain(self.nvidia.iter().map(|nvidia| nvidia as &dyn Compiler))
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

    /// An ELF file with the debug information of `target`'s kernels.
    pub fn describe(&self, target: Target) -> Result<Vec<u8>> {
        Ok(self.run(target, true)?.bytes)
    }

    fn object(&self, target: Target) -> Result<(CodeObject, Output)> {
        let mut output = self.run(target, false)?;
        let log = match CodeObject::parse(std::mem::take(&mut output.bytes)) {
            // An AMD object's label is what chooses it. That of gfx8 also shows that its workarounds took effect.
            Ok(object) if target.is_nvidia() || object.target() == target => return Ok((object, output)),
            Ok(object) => format!("it made an object for {}", object.target()),
            Err(error) => format!("what it made cannot be loaded: {error}"),
        };
        Err(Error::Compile { target, compiler: self.compiler(target)?.to_string(), log })
    }

    fn run(&self, target: Target, describe: bool) -> Result<Output> {
        let Self { build, host, places, .. } = *self;
        let mut options = build.options_for(target)?;
        for paths in [&mut options.files, &mut options.includes] {
            *paths = crate::host::without_repeats(paths.iter().map(|path| places.relative(path)).collect());
        }
        let shared = self.scratch.path();
        let scratch = tempfile::tempdir_in(shared).map_err(Error::io(shared))?;
        let job =
            Job { host, places, target, options, headers: build.headers, shared, scratch: scratch.path(), describe };
        let mut output = self.compiler(target)?.compile(&job)?;
        output.inputs.retain(|path| !path.starts_with(shared));
        Ok(output)
    }

    fn compiler(&self, target: Target) -> Result<&dyn Compiler> {
        let compiler = match target.is_nvidia() {
            true => self.nvidia.as_ref().map(|nvidia| nvidia as &dyn Compiler),
            false => self.amd.as_ref().map(|amd| amd as &dyn Compiler),
        };
        compiler.ok_or_else(|| Error::UnsupportedTarget { target, problem: "no compiler was looked for".into() })
    }
}

fn warnings(skipped: &BTreeMap<String, Vec<Target>>) -> Vec<String> {
    skipped.iter().map(|(problem, targets)| format!("skipped {}: {problem}", list(targets))).collect()
}
