//! Runs kernels with seeded bugs on the simulator, which must report each at its line and pass each once it is fixed.
//!
//! `compile` and `launch` take the same kernels to a real GPU, to compare with another tool there.

mod barriers;
#[cfg(test)]
mod reports;
mod suite;

use std::fs;

use clap::{Arg, ArgAction, ArgMatches, Command};
use hip::sim::{FaultKind, Finding, Gpu, Machine};
use hip::{Code, Runtime};

use suite::{Case, FILES, Outcome};

/// For the endless loops, which need not take their full time.
const INSTRUCTION_LIMIT: u64 = 3_000_000;

fn command() -> Command {
    let list = |name| Arg::new(name).long(name).value_name("LIST").value_delimiter(',');
    let folder = Arg::new("folder").value_name("DIR").required(true);
    let fixed = Arg::new("fixed").long("fixed").action(ArgAction::SetTrue).help("With the bugs fixed");
    let compile = Command::new("compile").about("Write the code objects for one target to a folder");
    let launch = Command::new("launch").about("Run kernels from such a folder on the first GPU");
    Command::new("bugs")
        .about("Check that the simulator reports each seeded bug at its line, and nothing once it is fixed")
        .arg(Arg::new("filter").value_name("FILTER").help("Only the files whose names hold this"))
        .arg(list("devices").default_values(["gfx1100", "gfx90a"]).help("The simulated GPUs"))
        .arg(list("levels").default_value("3").help("Optimisation levels"))
        .subcommand(Command::new("list").about("Print each kernel's file, its name and what is wrong with it"))
        .subcommand(Command::new("barriers").about("Take each barrier out of our own kernels, which must be noticed"))
        .subcommand(compile.arg(folder.clone()).arg(Arg::new("target").required(true)).arg(fixed))
        .subcommand(launch.arg(folder).arg(Arg::new("kernel").required(true).num_args(1..)))
}

fn main() -> Outcome {
    let matches = command().get_matches();
    let word = |matches: &ArgMatches, name| matches.get_one::<String>(name).cloned().unwrap_or_default();
    let object = |matches, file: &str| format!("{}/{file}.co", word(matches, "folder"));
    let words = |name| Vec::from_iter(matches.get_many::<String>(name).into_iter().flatten().map(String::as_str));
    let cases = FILES.into_iter().flat_map(suite::cases);
    match matches.subcommand() {
        Some(("list", _)) => {
            cases.for_each(|case| println!("{} {} {}", case.file, case.name, case.bug.map_or("-", |bug| bug.names[0])));
            Ok(())
        }
        Some(("barriers", _)) => words("devices").into_iter().try_for_each(barriers::print),
        Some(("compile", matches)) => FILES.iter().try_for_each(|(file, _)| {
            let bytes = suite::compile(file, &word(matches, "target"), &[fixing(matches.get_flag("fixed"))])?;
            Ok(fs::write(object(matches, file), bytes)?)
        }),
        Some((_, matches)) => {
            let (gpu, names) =
                (Runtime::global()?.device(0)?, matches.get_many::<String>("kernel").into_iter().flatten());
            // A rounded or reused block would hide bugs from the other tool.
            gpu.set_cache_limit(0);
            let cases = Vec::from_iter(cases);
            for name in names {
                let case = cases.iter().find(|case| case.name == name).ok_or(format!("there is no kernel {name}"))?;
                let ran = case.run(&gpu, &Code::from_file(object(matches, case.file))?)?;
                println!("{name} {}", if ran { "ran" } else { "is not built for this GPU" });
            }
            Ok(())
        }
        None => {
            let tally = check(&words("devices"), &words("levels"), &word(&matches, "filter"))?;
            println!("{} bugs found, {} right kernels passed, {} failures", tally.found, tally.passed, tally.failures);
            Ok((tally.failures == 0).then_some(()).ok_or("some kernels were misjudged")?)
        }
    }
}

fn fixing(is_fixed: bool) -> &'static str {
    if is_fixed { "-DFIXED" } else { "-UFIXED" }
}

#[derive(Debug, Default)]
struct Tally {
    found: usize,
    passed: usize,
    failures: usize,
}

fn check(devices: &[&str], levels: &[&str], filter: &str) -> Outcome<Tally> {
    let mut tally = Tally::default();
    let builds = devices.iter().flat_map(|device| levels.iter().map(move |level| (device, level)));
    for ((device, level), is_fixed) in builds.flat_map(|build| [(build, false), (build, true)]) {
        for file in FILES.into_iter().filter(|(name, _)| name.contains(filter)) {
            let mut cases = suite::cases(file);
            cases.retain(|case| is_fixed || case.bug.is_some());
            if cases.is_empty() {
                continue;
            }
            let code = Code::from_bytes(suite::compile(file.0, device, &[&format!("-O{level}"), fixing(is_fixed)])?)?;
            for case in &cases {
                let Some(finding) = simulate(case, device, &code)? else { continue };
                match finding {
                    None if is_fixed => tally.passed += 1,
                    Some(finding) if !is_fixed && is_expected(case, &finding) => tally.found += 1,
                    _ => {
                        let finding = finding.map_or("nothing was found".into(), |finding| finding.to_string());
                        println!(
                            "{}{} on {device} at -O{level}: {finding}",
                            case.name,
                            if is_fixed { ", fixed," } else { "" }
                        );
                        tally.failures += 1;
                    }
                }
            }
        }
    }
    Ok(tally)
}

/// What stopped the kernel, if the code has that kernel.
fn simulate(case: &Case, device: &str, code: &Code) -> Outcome<Option<Option<Finding>>> {
    let mut gpu = device.parse::<Gpu>()?;
    if case.bug.as_ref().is_some_and(|bug| bug.names == ["endless"]) {
        gpu = gpu.instruction_limit(INSTRUCTION_LIMIT);
    }
    let gpu = Runtime::simulated(Machine::new([gpu]))?.device(0)?;
    match case.run(&gpu, code) {
        Ok(ran) => Ok(ran.then_some(None)),
        Err(error) => {
            let finding = hip::sim::inspect(gpu.as_raw()).and_then(|mut snapshot| snapshot.findings.pop());
            Ok(Some(Some(finding.ok_or(error)?)))
        }
    }
}

fn is_expected(case: &Case, finding: &Finding) -> bool {
    let name = match finding.kind {
        FaultKind::Check(check) => check.name(),
        FaultKind::Memory => "memory",
        FaultKind::InstructionLimit => "endless",
        FaultKind::Trap => "trap",
        _ => return false,
    };
    let mut lines = finding.sites.iter().filter_map(|site| site.line());
    case.bug.as_ref().is_some_and(|bug| {
        bug.names.contains(&name) && lines.any(|line| line.number == bug.line && line.file.ends_with(case.file))
    })
}

#[test]
#[ignore = "needs clang"]
fn each_bug_is_found_at_its_line_at_both_wave_sizes_and_no_fix_is_reported() {
    let cases = Vec::from_iter(FILES.into_iter().flat_map(suite::cases));
    let bugs = cases.iter().filter(|case| case.bug.is_some()).count();
    let tally = check(&["gfx1100", "gfx90a"], &["3"], "").unwrap();
    assert_eq!((tally.found, tally.passed, tally.failures), (2 * bugs, 2 * cases.len(), 0));
}
