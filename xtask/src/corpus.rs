//! Runs the corpus, which is a crate of its own so that other jobs need not compile the simulator.

use std::ffi::OsString;
use std::process::{self, ExitCode};

use clap::{Arg, ArgMatches, Command, value_parser};

use crate::{Outcome, workspace};

pub fn command() -> Command {
    let arguments = Arg::new("arguments").num_args(..).allow_hyphen_values(true).value_parser(value_parser!(OsString));
    Command::new("corpus")
        .about("Checks the simulator against host results and llvm-mc, on every family")
        .disable_help_flag(true)
        .arg(arguments)
}

pub fn run(matches: &ArgMatches) -> Outcome {
    let status = process::Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--package", "corpus", "--manifest-path"])
        .arg(workspace().join("Cargo.toml"))
        .arg("--")
        .args(matches.get_many::<OsString>("arguments").into_iter().flatten())
        .status()?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
