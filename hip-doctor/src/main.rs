//! `hip-doctor`: what is installed, what a compiled file holds, and which object a GPU would get.
//!
//! ```console
//! $ hip-doctor
//! $ hip-doctor inspect kernels.hipfb
//! $ hip-doctor select --device gfx1036 --targets gfx1030,gfx11-generic --hip-version 6.4
//! ```

mod file;
mod inspect;
mod libraries;
mod select;
mod system;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Arg, ArgAction, Command};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A command's answer, for people and for programs.
struct Report {
    lines: Vec<String>,
    json: Value,
    status: Status,
}

/// One line or paragraph of a report.
struct Item {
    text: String,
    json: Value,
}

impl Item {
    fn missing(error: impl ToString) -> Self {
        let error = error.to_string();
        Self { json: json!({ "error": error }), text: error }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Done = 0,
    NoFit = 1,
    BadInput = 2,
}

fn command() -> Command {
    let json = Arg::new("json").long("json").global(true).action(ArgAction::SetTrue).display_order(100);
    Command::new("hip-doctor")
        .version(env!("CARGO_PKG_VERSION"))
        .about(
            "Diagnoses HIP installations, and inspects compiled kernels.\n\n\
             With no command it shows the runtime, hipRTC, the compiler, each GPU and the variables\n\
             that matter. If a GPU is missing, it says why and what to do. It needs no ROCm to run.",
        )
        .after_help("Exit status: 0 with a report, 1 if `select` finds no fit, 2 for bad input.")
        .arg(json.help("Print one JSON object"))
        .subcommands([inspect::command(), select::command()])
}

fn main() -> ExitCode {
    let arguments = command().get_matches();
    let report = match arguments.subcommand() {
        Some(("inspect", arguments)) => inspect::run(arguments),
        Some((_, arguments)) => select::run(arguments),
        None => system::run(),
    };
    let report = report.unwrap_or_else(|error| {
        eprintln!("error: {}", printable(&error.to_string()));
        Report { lines: Vec::new(), json: json!({ "error": error.to_string() }), status: Status::BadInput }
    });
    let text = match arguments.get_flag("json") {
        true => format!("{:#}\n", report.json),
        false => report.lines.iter().map(|line| printable(line) + "\n").collect(),
    };
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("error: cannot write the report: {error}");
            ExitCode::from(Status::BadInput as u8)
        }
        _ => ExitCode::from(report.status as u8),
    }
}

/// Names come from files and from the environment, and must not steer the terminal.
fn printable(line: &str) -> String {
    line.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}
