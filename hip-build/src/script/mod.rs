//! A build script's run: takes committed kernels or compiles, fills `OUT_DIR`, and talks to Cargo.

mod committed;
mod each;
mod watch;

use std::path::{Path, PathBuf};

use hip_object::{CodeObject, Target};

use crate::Build;
use crate::error::{Error, Result};
use crate::hash::{Hash, content_hash, settings_hash};
use crate::host::Host;
use crate::inputs::Inputs;
use crate::places::Places;
use crate::plan::Plan;
use crate::session::Session;
use crate::stored::{self, Stored};
use crate::tracker::Tracker;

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

impl Build {
    /// Writes what `hip::include_kernels!("name")` includes. On failure, prints why and ends the build script.
    pub fn compile(&self, name: &str) -> Report {
        self.try_compile(name).unwrap_or_else(|error| fail(name, &error))
    }

    /// Writes `name.hipk` and `name.rs` to `OUT_DIR`, and tells Cargo the warnings and what to watch.
    pub fn try_compile(&self, name: &str) -> std::result::Result<Report, Error> {
        check_name(name)?;
        let host = &Host::new(self.variables.clone());
        let places = &Places::new(self, host)?;
        let script = Script {
            build: self,
            host,
            places,
            tracker: &Tracker::new(places),
            name,
            out_dir: out_dir(places)?,
            options_hash: settings_hash(self, places)?,
            report: Report::default(),
        };
        script.run()
    }

    /// Compiles one object for each target and returns them. It is for use outside a build script: it prints nothing,
    /// leaves no files, and takes no notice of committed kernels.
    pub fn objects(&self) -> std::result::Result<Vec<CodeObject>, Error> {
        let host = Host::new(self.variables.clone());
        let places = Places::new(self, &host)?;
        let plan = Plan::new(self, &host, &places)?;
        let tracker = Tracker::new(&places);
        Ok(Session::new(self, &host, &places, &plan, &tracker)?.compile()?.objects.into_values().collect())
    }
}

fn fail(name: &str, error: &Error) -> ! {
    eprintln!("\nerror: the GPU kernels `{name}` were not built: {error}\n");
    std::process::exit(1)
}

fn check_name(name: &str) -> Result<()> {
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) {
        return Err(Error::Setting(format!("{name:?} cannot name kernels; use letters, digits, `_`, `-` and `.`")));
    }
    Ok(())
}

fn out_dir(places: &Places) -> Result<&Path> {
    let outside_cargo = || Error::Setting("OUT_DIR is not set; outside a build script, use `Build::objects`".into());
    places.out_dir.as_deref().ok_or_else(outside_cargo)
}

struct Script<'a> {
    build: &'a Build,
    host: &'a Host,
    places: &'a Places,
    tracker: &'a Tracker<'a>,
    name: &'a str,
    out_dir: &'a Path,
    options_hash: String,
    report: Report,
}

impl Script<'_> {
    fn run(mut self) -> Result<Report> {
        let plan = Plan::new(self.build, self.host, self.places)?;
        self.report.warnings.clone_from(&plan.warnings);
        let kernels = match &self.build.committed {
            Some(folder) => self.prefer_committed(&self.places.absolute(folder), plan)?,
            None => self.compile_unless_done(&plan, None)?,
        };
        kernels.write(self.out_dir, self.name)?;
        self.watch(&kernels.inputs)?;

        let mut report = self.report;
        [report.archive, _, _] = stored::files(self.out_dir, self.name);
        report.targets = kernels.targets;
        let warnings = report.warnings.iter().chain(&kernels.warnings);
        report.warnings = warnings.flat_map(|text| text.lines()).map(String::from).collect();

        report.watched.iter().for_each(|path| println!("cargo::rerun-if-changed={}", path.display()));
        self.host.consulted().iter().for_each(|name| println!("cargo::rerun-if-env-changed={name}"));
        report.warnings.iter().for_each(|line| println!("cargo::warning={line}"));
        Ok(report)
    }

    /// This archive's own folder in `OUT_DIR`.
    fn scratch(&self) -> PathBuf {
        self.out_dir.join(format!("{}.hip-build", self.name))
    }

    fn watch(&mut self, inputs: &Inputs) -> Result<()> {
        let scratch = self.scratch();
        // The script itself has just written its generated inputs, so they would always look new.
        let paths = || inputs.paths(self.places).filter(|(path, _)| !self.places.is_generated(path));
        let watched = &mut self.report.watched;
        watched.extend(paths().filter_map(|(path, hash)| hash.and(Some(path))));
        watched.retain(|path| path.exists());
        let absent = paths().filter(|(_, hash)| hash.is_none()).map(|(path, _)| path);
        watched.extend(watch::for_absent(absent, &scratch).map_err(Error::io(&scratch))?);
        // A path that never exists has Cargo run the script on every build.
        watched.extend(inputs.is_incomplete.then(|| scratch.join("inputs cannot be listed")));
        Ok(())
    }

    /// Cargo runs a script again for reasons that are not ours, such as a file's time or another archive's source.
    fn compile_unless_done(&mut self, plan: &Plan, committed: Option<&Stored>) -> Result<Stored> {
        let session = Session::new(self.build, self.host, self.places, plan, self.tracker)?
            .with_cache(self.scratch())
            .with_source_lines(self.host.is_debug_build());
        self.report.watched.extend(session.compilers().map(|compiler| compiler.file().into()));
        let mut key = Hash::default();
        key.add_all("options", [&self.options_hash]);
        key.add_all("plan", [format!("{:?}", plan.wanted)]);
        key.add_all("job", session.keys()?);
        let reused = committed.iter().flat_map(|kernels| [&kernels.archive, kernels.rust.as_bytes()]);
        key.add_all("committed", reused.map(content_hash));
        let key = key.finish();
        Stored::read_fresh(self.out_dir, self.name, &key, self.places, self.tracker)
            .or_else(|_| Ok(Stored { options_hash: key, ..self.compile(&session, committed)? }))
    }

    /// With `committed`, its signatures stay: they cover targets that may now be left out.
    fn compile(&mut self, session: &Session, committed: Option<&Stored>) -> Result<Stored> {
        let mut kernels = committed.cloned().unwrap_or_else(Stored::new);
        let compiled = if committed.is_some() { session.compile()? } else { session.compile_and_describe()? };
        kernels.options_hash.clone_from(&self.options_hash);
        kernels.warnings.clone_from(&compiled.warnings);
        if committed.is_none() {
            let generated = session.signatures(self.name, &compiled)?;
            kernels.rust = generated.rust;
            kernels.warnings.extend(generated.warnings);
        }
        kernels.compilers = session.compilers().map(|compiler| compiler.title()).collect();
        kernels.inputs.extend(&compiled.inputs);
        kernels.pack(&compiled.objects);
        self.report.compiled = session.compiled_now();
        Ok(kernels)
    }
}
