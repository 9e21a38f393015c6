//! Compiles the workspace's committed kernels again, or checks that they match their sources.

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::{Command as Process, ExitCode, Stdio};

use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::Value;

use crate::{Outcome, workspace};

pub fn command() -> Command {
    let check = Arg::new("check").long("check").action(ArgAction::SetTrue);
    Command::new("kernels")
        .about("Refreshes the committed kernels; needs clang and NVRTC")
        .arg(check.help("Only fail if any are stale; needs no compiler"))
        .arg(Arg::new("package").num_args(0..).help("Packages to do [default: all that use hip-build]"))
}

pub fn run(matches: &ArgMatches) -> Outcome {
    let packages = match matches.get_many::<String>("package") {
        Some(named) => named.cloned().collect(),
        None => users_of_hip_build()?,
    };
    let (set, unset) = match matches.get_flag("check") {
        true => ("HIP_BUILD_CHECK", "HIP_BUILD_REFRESH"),
        false => ("HIP_BUILD_REFRESH", "HIP_BUILD_CHECK"),
    };
    let mut cargo = cargo();
    cargo.args(["check", "--all-targets"]).args(packages.iter().flat_map(|package| ["--package", package]));
    cargo.env(set, packages.join(",")).env_remove(unset);
    if let Some(tools) = env::var_os("HIP_TEST_TOOLS") {
        cargo.env("CUDA_PATH", PathBuf::from(tools).join("nvrtc/nvidia/cu13"));
    }
    Ok(if cargo.status()?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn cargo() -> Process {
    let mut cargo = Process::new(env!("CARGO"));
    cargo.current_dir(workspace());
    cargo
}

fn users_of_hip_build() -> Result<Vec<String>, Box<dyn Error>> {
    let output = cargo().args(["metadata", "--no-deps", "--format-version=1"]).stderr(Stdio::inherit()).output()?;
    let metadata: Value = serde_json::from_slice(&output.stdout)?;
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter();
    let builds_kernels = |package: &Value| {
        items(&package["dependencies"])
            .any(|dependency| dependency["name"] == "hip-build" && dependency["kind"] == "build")
    };
    let users = items(&metadata["packages"]).filter(builds_kernels);
    Ok(users.filter_map(|package| package["name"].as_str().map(String::from)).collect())
}
