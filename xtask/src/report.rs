//! Runs the suite on this machine's GPUs, or on AMD's libraries with simulated ones, and prints what passed.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode, Stdio};
use std::time::Instant;

use clap::{ArgMatches, Command};
use serde_json::Value;

use crate::on_rocm::{Machine, build_driver};
use crate::{Outcome, workspace};

/// What records a launch, as test filters and names of examples.
const NEED_HIP_5_6: &[&str] = &[
    "arguments::a_recorded_table",
    "example graphs",
    "graphs::a_buffer_split_after_recording",
    "graphs::an_update",
    "graphs::recording_runs_nothing",
    "hazards::a_module_stays",
    "products::a_graph_replays",
    "random::on_",
    "releases::graphs_and_launches",
];

/// The examples that cannot run without the library of their crate.
const LIBRARY_EXAMPLES: [(&str, &str); 3] =
    [("hip-fft", "example fft"), ("hip-rand", "example rand"), ("hip-rccl", "example all_reduce")];

pub fn command() -> Command {
    Command::new("report")
        .about("Run the suite on this machine's GPUs and print a report; with --lib, run it as on-rocm would")
        .args(Machine::options())
}

pub fn run(matches: &ArgMatches) -> Outcome {
    let machine = Machine::from_options(matches)?;
    if machine.is_some() {
        build_driver()?;
    }
    let mut suite = Suite { programs: build()?, machine, platform: None, left_out: Vec::new(), failures: 0 };

    let mut doctor = suite.command("bin hip-doctor")?;
    doctor.status()?;
    let system: Value = serde_json::from_slice(&doctor.arg("--json").output()?.stdout)
        .map_err(|_| "hip-doctor could not describe this machine")?;
    let gpus = system["devices"].as_array().map_or(0, Vec::len);
    if gpus == 0 {
        return Err("there is no GPU to report on".into());
    }
    println!();
    suite.platform = system["platform"].as_str().map(Into::into);
    let release = system["runtime"]["version"].as_str().unwrap_or_default().split('.').flat_map(str::parse::<u32>);
    if system["platform"] != "nvidia" && release.lt([5, 6]) {
        suite.leave_out(NEED_HIP_5_6, "recorded launches need HIP 5.6");
    }
    if gpus < 2 {
        suite.leave_out(&["example two_gpus"], "it needs two GPUs, and the tests that do will simulate them");
    }
    if system["hiprtc"]["path"].is_null() {
        suite.leave_out(&["example rtc"], "no run-time compiler is installed");
    }
    for (package, example) in LIBRARY_EXAMPLES {
        let library = system["libraries"].as_array().and_then(|all| all.iter().find(|it| it["crate"] == package));
        if library.is_none_or(|library| library["devices"][0]["has_code"] != true) {
            suite.leave_out(&[example], "its library is missing, or has no kernels for the first GPU");
        }
    }
    suite.run_all()?;

    println!("\n{}", if suite.failures == 0 { "all passed".into() } else { format!("{} failed", suite.failures) });
    Ok(if suite.failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// An executable, and the folder of its package.
type Program = (PathBuf, PathBuf);

/// Builds what `cargo test --workspace` builds, so that the two share their work. Keys read like `example gemm`.
fn build() -> Result<BTreeMap<String, Program>, Box<dyn Error>> {
    let mut cargo = process::Command::new(env!("CARGO"));
    cargo.args(["test", "--workspace", "--no-run", "--quiet", "--message-format=json-render-diagnostics"]);
    let output = cargo.current_dir(workspace()).stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err("the suite did not build".into());
    }
    let program = |artifact: Value| {
        let (kind, name) = (artifact["target"]["kind"][0].as_str()?, artifact["target"]["name"].as_str()?);
        let (file, manifest) = (artifact["executable"].as_str()?, artifact["manifest_path"].as_str()?);
        let is_unit_tests = kind != "test" && artifact["profile"]["test"] == true;
        (!is_unit_tests).then_some((format!("{kind} {name}"), (file.into(), Path::new(manifest).parent()?.into())))
    };
    Ok(serde_json::Deserializer::from_slice(&output.stdout).into_iter().flatten().filter_map(program).collect())
}

struct Suite<'a> {
    programs: BTreeMap<String, Program>,
    machine: Option<Machine<'a>>,
    /// Unless it is named, the tests take the simulator.
    platform: Option<String>,
    left_out: Vec<&'static str>,
    failures: usize,
}

impl Suite<'_> {
    fn leave_out(&mut self, names: &[&'static str], reason: &str) {
        names.iter().for_each(|name| println!("skipped {name}: {reason}"));
        self.left_out.extend(names);
    }

    fn run_all(&mut self) -> Result<(), Box<dyn Error>> {
        // One at a time, so that the output names the test if the runtime ends the process.
        let mut harness = vec!["--test-threads=1"];
        harness.extend(self.left_out.iter().flat_map(|name| ["--skip", name]));
        self.step("tests of hip", "test api", &harness)?;
        self.step(
            "corner cases and random programs",
            "test proof",
            &[&harness[..], &["corners::", "random::on_"]].concat(),
        )?;
        self.step("tests of GEMM", "test gemm", &[&harness[..], &["products::"]].concat())?;

        let is_short_example = |name: &&String| name.starts_with("example ") && *name != "example gemm";
        for name in Vec::from_iter(self.programs.keys().filter(is_short_example).cloned()) {
            if !self.left_out.contains(&name.as_str()) {
                self.step(&name, &name, &[])?;
            }
        }
        let size = if self.machine.is_some() { "131" } else { "2048" };
        for element in ["f32", "f16", "bf16"] {
            self.step(&format!("example gemm, {element}"), "example gemm", &["--type", element, "--size", size])?;
        }
        Ok(())
    }

    fn command(&self, name: &str) -> Result<process::Command, Box<dyn Error>> {
        let (file, package) = self.programs.get(name).ok_or_else(|| format!("Cargo built no {name}"))?;
        let mut command =
            self.machine.as_ref().map_or_else(|| Ok(process::Command::new(file)), |machine| machine.command(file))?;
        command.current_dir(package).envs(self.platform.iter().map(|platform| ("HIP_PLATFORM", platform)));
        Ok(command)
    }

    /// Shows all the output of a failure, and otherwise only the lines that sum a run up.
    fn step(&mut self, title: &str, program: &str, arguments: &[&str]) -> Result<(), Box<dyn Error>> {
        let start = Instant::now();
        let output = self.command(program)?.args(arguments).output()?;
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let seconds = start.elapsed().as_secs_f32();
        if output.status.success() {
            println!("ok      {title} ({seconds:.1} s)");
            // A speed of simulated GPUs is no measure of anything.
            let labels =
                ["test result:", "code:", "check:"].into_iter().chain(self.machine.is_none().then_some("speed:"));
            let summary = stdout.lines().filter(|line| labels.clone().any(|label| line.starts_with(label)));
            summary.for_each(|line| println!("          {line}"));
        } else {
            self.failures += 1;
            println!("FAILED  {title} ({seconds:.1} s, {})", output.status);
            let unusual = stdout.lines().filter(|line| !line.ends_with("... ok") && !line.contains("... ignored"));
            unusual.chain(stderr.lines()).for_each(|line| println!("          {line}"));
        }
        Ok(())
    }
}
