//! Compiles varied kernels for each family of GPU, runs them, and compares their results with the host's.
//!
//! The simulator and our own kernels could share a mistake. These results rest on clang, on AMD's device libraries
//! and on Rust's arithmetic instead.

mod reference;
mod trial;
mod value;
mod variant;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::{fs, thread};

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use hip::Runtime;

use trial::Outcome;
use variant::{Machine, Variant};

/// One processor of each family, and both of gfx9's: gfx906 adds dot products, fused mixed arithmetic and ECC.
const PROCESSORS: [&str; 12] = [
    "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030", "gfx1100", "gfx1151",
    "gfx1201",
];
const LEVELS: [&str; 4] = ["0", "1", "2", "3"];

fn command() -> Command {
    let list = |name| Arg::new(name).long(name).value_name("LIST").value_delimiter(',');
    let real = Arg::new("real").long("real").action(ArgAction::SetTrue).conflicts_with("devices");
    let save = Arg::new("save").long("save").value_name("DIR").value_parser(value_parser!(PathBuf));
    Command::new("corpus")
        .about("Run varied kernels, compiled every way, against host results")
        .arg(Arg::new("filter").value_name("FILTER").help("Only the kernels whose names hold this"))
        .arg(list("devices").default_values(PROCESSORS).help("The simulated GPUs"))
        .arg(real.help("Use the GPUs of the installed runtime instead"))
        .arg(list("levels").default_values(LEVELS).value_parser(["0", "1", "2", "3", "s"]).help("Optimisation levels"))
        .arg(save.help("Keep the code objects in this folder"))
}

fn main() -> ExitCode {
    match run(&command().get_matches()) {
        Ok(0) => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(matches: &ArgMatches) -> Outcome<usize> {
    let words = |name| matches.get_many::<String>(name).into_iter().flatten().map(String::as_str);
    let machines: Vec<_> = if matches.get_flag("real") {
        Runtime::global()?.devices().iter().cloned().map(Machine::Given).collect()
    } else {
        words("devices").map(|name| Machine::Simulated(name.into())).collect()
    };
    let variants = variants(&machines, &Vec::from_iter(words("levels")), words("filter").next().unwrap_or_default())?;
    if variants.is_empty() {
        return Err("no kernel's name holds the filter, or there is no device".into());
    }
    let save = matches.get_one::<PathBuf>("save").map(PathBuf::as_path);
    save.map(fs::create_dir_all).transpose()?;

    let failures = check(&variants, save);
    let runs: usize = variants.iter().map(|variant| variant.cases.len()).sum();
    println!("{runs} runs of kernels from {} objects: {failures} failed", variants.len());
    Ok(failures)
}

fn variants(machines: &[Machine], levels: &[&str], filter: &str) -> Outcome<Vec<Variant>> {
    let each = machines.iter().map(|machine| Variant::all(machine, levels, filter));
    Ok(each.collect::<Outcome<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Prints each failure as it is found, and counts them.
fn check(variants: &[Variant], save: Option<&Path>) -> usize {
    let waiting = Mutex::new(variants.iter());
    let next = || waiting.lock().ok()?.next();
    let check_one = |variant: &Variant| {
        let failures = variant.check(save).unwrap_or_else(|error| vec![format!("{variant}: {error}")]);
        failures.iter().for_each(|failure| println!("{failure}"));
        failures.len()
    };
    thread::scope(|scope| {
        let work = || std::iter::from_fn(next).map(check_one).sum::<usize>();
        let workers =
            Vec::from_iter((0..thread::available_parallelism().map_or(1, usize::from)).map(|_| scope.spawn(work)));
        workers.into_iter().map(|worker| worker.join().expect("a reference panicked")).sum()
    })
}

#[test]
#[ignore = "needs clang and the device libraries"]
fn a_sample_gives_the_hosts_results() {
    let machines = PROCESSORS.map(|name| Machine::Simulated(name.into()));
    // The stride shares no factor with the 28 variants of each wave size, so every file meets every level.
    let sample = Vec::from_iter(variants(&machines, &LEVELS, "").unwrap().into_iter().step_by(13));
    assert_eq!(check(&sample, None), 0);
}
