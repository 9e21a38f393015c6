//! A build script's run: takes committed kernels or compiles, fills `OUT_DIR`, and talks to Cargo.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hip_object::{CodeObject, Loader, Offer, Target, select};

use crate::Build;
use crate::error::{Error, Result, list};
use crate::hash::{Hash, content_hash, settings_hash};
use crate::host::Host;
use crate::places::Places;
use crate::plan::{Need, Plan};
use crate::session::Session;
use crate::stored::{self, Stored};

/// What a build did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The `.hipk` archive in `OUT_DIR`.
    pub archive: PathBuf,
    /// The targets in the archive.
    pub targets: Vec<Target>,
    /// Those of them for which a compiler ran just now.
    pub compiled: Vec<Target>,
    /// The lines that Cargo was given as warnings.
    pub warnings: Vec<String>,
    /// The files whose change makes Cargo run the build script again.
    pub watched: Vec<PathBuf>,
}

struct Script<'a> {
    build: &'a Build,
    host: &'a Host,
    places: &'a Places,
    name: &'a str,
    out_dir: &'a Path,
    options_hash: String,
    report: Report,
}

impl Build {
    /// Writes what `hip::include_kernels!("name")` includes. On failure, prints why and ends the build script.
    pub fn compile(&self, name: &str) -> Report {
        self.try_compile(name).unwrap_or_else(|error| {
            eprintln!("\nerror: the GPU kernels `{name}` were not built: {error}\n");
            std::process::exit(1)
        })
    }

    /// Writes `name.hipk` and `name.rs` to `OUT_DIR`, and tells Cargo the warnings and what to watch.
    pub fn try_compile(&self, name: &str) -> std::result::Result<Report, Error> {
        run(self, &Host::new(self.variables.clone()), name)
    }

    /// Compiles one object for each target and returns them. It is for use outside a build script: it prints nothing,
    /// leaves no files, and takes no notice of committed kernels.
    pub fn objects(&self) -> std::result::Result<Vec<CodeObject>, Error> {
        let host = Host::new(self.variables.clone());
        let places = Places::new(self, &host)?;
        let plan = Plan::new(self, &host, &places)?;
        Ok(Session::new(self, &host, &places, &plan, false)?.compile()?.objects.into_values().collect())
    }
}

fn run(build: &Build, host: &Host, name: &str) -> Result<Report> {
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) {
        return Err(Error::Setting(format!("{name:?} cannot name kernels; use letters, digits, `_`, `-` and `.`")));
    }
    let places = &Places::new(build, host)?;
    let outside_cargo = || Error::Setting("OUT_DIR is not set; outside a build script, use `Build::objects`".into());
    let out_dir = places.out_dir.as_deref().ok_or_else(outside_cargo)?;
    let options_hash = settings_hash(build, places)?;
    let mut script = Script { build, host, places, name, out_dir, options_hash, report: Report::default() };

    let plan = Plan::new(build, host, places)?;
    script.report.warnings.clone_from(&plan.warnings);
    let kernels = match &build.committed {
        Some(folder) => script.prefer_committed(&places.absolute(folder), plan)?,
        None => script.compile_unless_done(&plan, None)?,
    };
    kernels.write(out_dir, name)?;

    let mut report = script.report;
    [report.archive, _, _] = stored::files(out_dir, name);
    report.targets = kernels.targets;
    // The script itself has just written its generated inputs, so they would always look new.
    report.watched.extend(kernels.inputs.keys().filter_map(|name| places.file(name)));
    report.watched.retain(|path| path.exists() && !places.is_generated(path));
    let warnings = report.warnings.iter().chain(&kernels.warnings);
    report.warnings = warnings.flat_map(|text| text.lines()).map(String::from).collect();

    report.watched.iter().for_each(|path| println!("cargo::rerun-if-changed={}", path.display()));
    host.consulted().iter().for_each(|name| println!("cargo::rerun-if-env-changed={name}"));
    report.warnings.iter().for_each(|line| println!("cargo::warning={line}"));
    Ok(report)
}

impl Script<'_> {
    fn prefer_committed(&mut self, folder: &Path, plan: Plan) -> Result<Stored> {
        let package = self.host.variable("CARGO_PKG_NAME").unwrap_or_default().to_string_lossy().into_owned();
        // They list packages, so that a dependency's folder is never written.
        let [refresh, check] = ["HIP_BUILD_REFRESH", "HIP_BUILD_CHECK"].map(|variable| {
            let spelled = |text: &str| text.to_lowercase().replace('-', "_");
            let packages = self.host.setting(variable).map(|value| value.words()).unwrap_or_default();
            packages.iter().any(|named| spelled(named) == spelled(&package))
        });
        if refresh {
            let everything = Plan::for_refresh(self.build, self.host, self.places)?;
            let session = Session::new(self.build, self.host, self.places, &everything, false)?;
            let mut kernels = self.compile(&session, self.options_hash.clone(), None)?;
            self.report.warnings.append(&mut kernels.warnings);
            kernels.write(folder, self.name)?;
        }
        self.report.watched.extend(stored::files(folder, self.name));
        let why = match Stored::read_fresh(folder, self.name, &self.options_hash, self.places) {
            Ok(committed) => return self.take_committed(committed, folder, plan),
            Err(why) => why,
        };
        let problem = format!(
            "the committed kernels `{}` are stale: {why}. Refresh them with `HIP_BUILD_REFRESH={package} cargo check`.",
            self.name
        );
        if check {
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

    /// Takes the targets that are wanted, and compiles those that were named and are not there.
    fn take_committed(&mut self, mut committed: Stored, folder: &Path, mut plan: Plan) -> Result<Stored> {
        plan.wanted.retain(|target, need| *need == Need::Required || committed.targets.contains(target));
        if plan.has_defaults {
            plan.wanted.extend(committed.targets.iter().map(|&target| (target, Need::Required)));
        }
        if plan.wanted.keys().copied().eq(committed.targets.iter().copied()) {
            return Ok(committed);
        }
        for &target in plan.wanted.keys() {
            let [path, _, _] = stored::files(folder, self.name);
            let object = committed.unpack(target).map_err(|error| Error::Object { path, error })?;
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

    /// Cargo runs a script again for reasons that are not ours, such as a file's time or another archive's source.
    fn compile_unless_done(&mut self, plan: &Plan, committed: Option<&Stored>) -> Result<Stored> {
        let session = Session::new(self.build, self.host, self.places, plan, self.host.is_debug_build())?;
        self.report.watched.extend(session.compilers().map(|compiler| compiler.file().into()));
        let mut key = Hash::default();
        key.add_all("options", [&self.options_hash]);
        key.add_all("lines", [self.host.is_debug_build()]);
        key.add_all("plan", [format!("{:?} {:?}", plan.wanted, session.jobs)]);
        key.add_all(
            "compiler",
            session.compilers().map(|compiler| format!("{compiler:?} {:?}", changed(compiler.file()))),
        );
        key.add_all(
            "committed",
            committed.iter().flat_map(|kernels| [&kernels.archive, kernels.rust.as_bytes()]).map(content_hash),
        );
        // A new hip-build means a new build script.
        key.add_all("script", std::env::current_exe().map(|script| format!("{:?}", changed(&script))));
        let key = key.finish();
        Stored::read_fresh(self.out_dir, self.name, &key, self.places).or_else(|_| {
            let kernels = self.compile(&session, self.options_hash.clone(), committed)?;
            Ok(Stored { options_hash: key, ..kernels })
        })
    }

    /// With `committed`, its signatures stay: they cover targets that may now be left out.
    fn compile(&mut self, session: &Session, options_hash: String, committed: Option<&Stored>) -> Result<Stored> {
        let start = SystemTime::now();
        let compiled = session.compile()?;
        let mut kernels =
            Stored { options_hash, warnings: compiled.warnings, ..committed.cloned().unwrap_or_default() };
        self.report.compiled =
            session.jobs.iter().map(|job| job.0).filter(|t| compiled.objects.contains_key(t)).collect();
        if committed.is_none() {
            let generated = session.signatures(self.name, &compiled.objects, &self.report.compiled)?;
            kernels.rust = generated.rust;
            kernels.warnings.extend(generated.warnings);
        }
        kernels.compilers = session.compilers().map(|compiler| compiler.title()).collect();
        kernels.inputs.append(&mut self.hash_inputs(compiled.inputs.iter(), start)?);
        kernels.pack(&compiled.objects);
        Ok(kernels)
    }

    fn hash_inputs<'p>(
        &self,
        paths: impl Iterator<Item = &'p PathBuf>,
        start: SystemTime,
    ) -> Result<BTreeMap<String, String>> {
        let hash = |path: &PathBuf| {
            let bytes = fs::read(path).map_err(Error::io(path))?;
            // The compiler may have seen other text in a file that was saved while it ran.
            let saved_meanwhile = changed(path).is_some_and(|time| start < time && time <= SystemTime::now());
            Ok((self.places.name(path), if saved_meanwhile { "unknown".into() } else { content_hash(&bytes) }))
        };
        paths.map(hash).collect()
    }
}

fn changed(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}
