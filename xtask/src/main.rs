//! Maintainers' jobs. Each lives in a module of its own, with a `command` and a `run`.

mod bindings;
mod corpus;
mod kernels;
mod mutants;
mod on_rocm;
mod opcodes;
mod report;

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use clap::{ArgMatches, Command};

type Outcome = Result<ExitCode, Box<dyn Error>>;
type Job = (fn() -> Command, fn(&ArgMatches) -> Outcome);

const JOBS: &[Job] = &[
    (bindings::command, bindings::run),
    (corpus::command, corpus::run),
    (on_rocm::command, on_rocm::run),
    (report::command, report::run),
    (opcodes::command, opcodes::run),
    (kernels::command, kernels::run),
    (mutants::command, mutants::run),
];

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask sits in the workspace")
}

fn main() -> ExitCode {
    let commands = JOBS.iter().map(|(command, _)| command());
    let matches = Command::new("cargo xtask").arg_required_else_help(true).subcommands(commands).get_matches();
    let chosen = JOBS.iter().find_map(|(command, run)| matches.subcommand_matches(command().get_name()).map(run));
    chosen.expect("clap requires a job").unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}
