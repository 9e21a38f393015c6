//! Takes one piece of the safe layer's ordering out at a time, in a copy of the tree. The random program must notice.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::{Command as Process, ExitCode};

use clap::{ArgMatches, Command};

use crate::{Outcome, workspace};

/// Replaces the one place in `file` that reads `sound`.
struct Mutant {
    without: &'static str,
    file: &'static str,
    sound: &'static str,
    broken: &'static str,
}

const MUTANTS: &[Mutant] = &[
    Mutant {
        without: "fences",
        file: "hip/src/order/stamps.rs",
        sound: "self.conflicts.push((stamp.timeline.clone(), obstacle));",
        broken: "",
    },
    Mutant {
        without: "a read stamp for each stream: one stands for all",
        file: "hip/src/order/stamps.rs",
        sound: "stamps.stamp(timeline, if mode",
        broken: "if mode == Mode::Read {
                     let others = stamps.streams.iter_mut().filter(|stamp| !Arc::ptr_eq(&stamp.timeline, timeline));
                     others.for_each(|stamp| stamp.last_use = stamp.last_write);
                 }
                 stamps.stamp(timeline, if mode",
    },
    Mutant {
        without: "the stamps of a cached block",
        file: "hip/src/memory/cache.rs",
        sound: "lent.stream = stream;",
        broken: "*resource.stamps.get_mut() = Default::default();",
    },
    Mutant {
        without: "the stamps of a piece that is split off",
        file: "hip/src/memory/buffer.rs",
        sound: "original.copy_stamps(span)",
        broken: "Stamps::default()",
    },
    Mutant {
        without: "stamps on a graph's buffers",
        file: "hip/src/graph.rs",
        sound: ".chain(accesses)",
        broken: ".chain(accesses.take(0))",
    },
    Mutant {
        without: "a guard's wait",
        file: "hip/src/order/stamps.rs",
        sound: "stamp.timeline.wait(stamp.obstacle(mode))",
        broken: "stamp.timeline.wait(0)",
    },
];

impl Mutant {
    fn apply(&self, source: &str) -> Result<String, String> {
        match source.matches(self.sound).count() {
            1 => Ok(source.replace(self.sound, self.broken)),
            count => Err(format!("{} has `{}` {count} times, not once", self.file, self.sound)),
        }
    }
}

pub fn command() -> Command {
    Command::new("mutants").about("Shows that the random program fails without each piece of the ordering")
}

pub fn run(_: &ArgMatches) -> Outcome {
    let tree = workspace().join("target/mutants");
    copy_sources(&tree)?;
    if !random_program_passes(&tree)? {
        return Err("the random program fails with nothing taken out".into());
    }
    let mut status = ExitCode::SUCCESS;
    for mutant in MUTANTS {
        let path = tree.join(mutant.file);
        let source = fs::read_to_string(&path)?;
        fs::write(&path, mutant.apply(&source)?)?;
        let is_missed = random_program_passes(&tree)?;
        fs::write(&path, source)?;
        println!("{} without {}", if is_missed { "STILL PASSES" } else { "fails" }, mutant.without);
        if is_missed {
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}

/// Files that are the same keep their times, so a second run compiles little.
fn copy_sources(tree: &Path) -> Result<(), Box<dyn Error>> {
    let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    let listed = String::from_utf8(Process::new("git").args(list).current_dir(workspace()).output()?.stdout)?;
    for name in listed.split('\0').filter(|name| workspace().join(name).is_file()) {
        let (contents, copy) = (fs::read(workspace().join(name))?, tree.join(name));
        if fs::read(&copy).ok().as_ref() != Some(&contents) {
            fs::create_dir_all(copy.parent().unwrap_or(tree))?;
            fs::write(copy, contents)?;
        }
    }
    Ok(())
}

/// A copy that does not compile is an error, and not a failure of the program.
fn random_program_passes(tree: &Path) -> Result<bool, Box<dyn Error>> {
    let test = |arguments: &[&str]| {
        let mut cargo = Process::new(env!("CARGO"));
        cargo.args(["test", "--target-dir", "target", "--package", "hip", "--test", "proof"]).args(arguments);
        cargo.env("HIP_PLATFORM", "sim").current_dir(tree).output()
    };
    let build = test(&["--no-run"])?;
    if !build.status.success() {
        return Err(String::from_utf8_lossy(&build.stderr).into());
    }
    Ok(test(&["random::on_one_gpu"])?.status.success())
}

#[test]
fn every_mutant_still_fits_the_source() {
    for mutant in MUTANTS {
        mutant.apply(&fs::read_to_string(workspace().join(mutant.file)).unwrap()).unwrap();
    }
}
