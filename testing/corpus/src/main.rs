//! Compiles varied kernels for each family of GPU, runs them, and compares their results with the host's.
//!
//! The simulator and our own kernels could share a mistake. These results rest on clang, on AMD's device libraries
//! and on Rust's arithmetic instead.

mod listing;
mod reference;
#[cfg(test)]
mod relabelled;
mod report;
mod trial;
mod value;
mod variant;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;
use std::{fs, thread};

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use hip::Runtime;

use report::Report;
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
    let decode = Arg::new("decode").long("decode").value_name("FILE").num_args(1..).exclusive(true);
    Command::new("corpus")
        .about("Run varied kernels, compiled every way, against host results, and decode them against llvm-mc")
        .arg(Arg::new("filter").value_name("FILTER").help("Only the kernels whose names hold this"))
        .arg(list("devices").default_values(PROCESSORS).help("The simulated GPUs"))
        .arg(real.help("Use the GPUs of the installed runtime instead"))
        .arg(list("levels").default_values(LEVELS).value_parser(["0", "1", "2", "3", "s"]).help("Optimisation levels"))
        .arg(save.help("Keep the code objects in this folder"))
        .arg(decode.value_parser(value_parser!(PathBuf)).help("Only decode these code objects, bundles or archives"))
}

fn main() -> ExitCode {
    match run(&command().get_matches()) {
        Ok(report) => {
            println!("{report}");
            if report.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(matches: &ArgMatches) -> Outcome<Report> {
    if let Some(files) = matches.get_many::<PathBuf>("decode") {
        return Ok(decode(&Vec::from_iter(files.cloned())));
    }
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
    Ok(check(&variants, Variant::to_string, |variant| variant.check(save)))
}

fn variants(machines: &[Machine], levels: &[&str], filter: &str) -> Outcome<Vec<Variant>> {
    let each = machines.iter().map(|machine| Variant::all(machine, levels, filter));
    Ok(each.collect::<Outcome<Vec<_>>>()?.into_iter().flatten().collect())
}

fn decode(files: &[PathBuf]) -> Report {
    let name = |file: &PathBuf| file.display().to_string();
    check(files, name, |file| listing::check_all(&name(file), &fs::read(file)?))
}

/// Checks the items on all cores, and prints each failure as it is found.
fn check<T: Sync>(
    items: &[T],
    name: impl Fn(&T) -> String + Sync,
    check: impl Fn(&T) -> Outcome<Report> + Sync,
) -> Report {
    let waiting = Mutex::new(items.iter());
    let next = || waiting.lock().ok()?.next();
    let check_one = |item| {
        let failed = |error| Report { failures: vec![format!("{}: {error}", name(item))], ..Report::default() };
        let report = check(item).unwrap_or_else(failed);
        report.failures.iter().for_each(|failure| println!("{failure}"));
        report
    };
    thread::scope(|scope| {
        let work = || std::iter::from_fn(next).map(check_one).sum::<Report>();
        let workers =
            Vec::from_iter((0..thread::available_parallelism().map_or(1, usize::from)).map(|_| scope.spawn(work)));
        workers.into_iter().map(|worker| worker.join().expect("a reference panicked")).sum()
    })
}

#[test]
#[ignore = "needs clang, llvm-mc and the device libraries"]
fn a_sample_gives_the_hosts_results() {
    let machines = PROCESSORS.map(|name| Machine::Simulated(name.into()));
    // The stride is a prime that does not divide the number of files, so every file meets every level.
    let sample = Vec::from_iter(variants(&machines, &LEVELS, "").unwrap().into_iter().step_by(13));
    let report = check(&sample, Variant::to_string, |variant| variant.check(None));
    assert!(report.failures.is_empty() && report.runs > 100, "{report}");
}

#[test]
#[ignore = "needs llvm-mc"]
fn the_committed_kernels_decode_as_llvm_mc_says() {
    let archives = [
        "kernels/generated/gemm.hipk",
        "testing/test-kernels/kernels/generated/common.hipk",
        "testing/test-kernels/kernels/generated/init.hipk",
    ];
    let report = decode(&archives.map(|path| PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)));
    assert!(report.failures.is_empty() && report.instructions > 10_000, "{report}");
}
