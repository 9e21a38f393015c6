//! Runs a program on AMD's real HIP libraries, with mock-kfd in place of the kernel driver.

use std::error::Error;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::process::{self, ExitCode};
use std::{env, fs};

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use crate::{Outcome, workspace};

const DRIVER: &str = "libmock_kfd.so";
const LOADER: &str = "ld-linux-x86-64.so.2";

pub fn command() -> Command {
    let program = Arg::new("command").value_name("COMMAND").value_parser(value_parser!(OsString));
    Command::new("on-rocm")
        .about("Run a program on AMD's real HIP libraries with simulated GPUs")
        .args(Machine::options())
        .mut_arg("lib", |lib| lib.required(true))
        .arg(Arg::new("built").long("built").action(ArgAction::SetTrue).hide(true))
        .arg(
            program
                .num_args(1..)
                .trailing_var_arg(true)
                .required(true)
                .help("The program, or `cargo` and a subcommand"),
        )
}

pub fn run(matches: &ArgMatches) -> Outcome {
    let machine = Machine::from_options(matches)?.expect("it is required");
    if !matches.get_flag("built") {
        build_driver()?;
    }
    let words: Vec<&OsString> = matches.get_many("command").expect("it is required").collect();
    let (program, arguments) = (Path::new(words[0]), &words[1..]);
    let mut command;
    if program.ends_with("cargo") {
        command = machine.through_cargo(program, arguments)?;
    } else {
        command = machine.command(program)?;
        command.args(arguments);
    }
    hand_over(command).map_err(|error| format!("cannot run {}: {error}", program.display()).into())
}

/// Builds the driver, which lands beside this program.
pub fn build_driver() -> Result<(), Box<dyn Error>> {
    let mut cargo = process::Command::new(env!("CARGO"));
    let status = cargo.args(["build", "--quiet", "--package", "mock-kfd"]).current_dir(workspace()).status()?;
    if status.success() { Ok(()) } else { Err("mock-kfd did not build".into()) }
}

/// Becomes the command, so that its exit status and signals are the caller's to see.
#[cfg(unix)]
fn hand_over(mut command: process::Command) -> std::io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(&mut command))
}

#[cfg(not(unix))]
fn hand_over(_: process::Command) -> std::io::Result<ExitCode> {
    Err(std::io::ErrorKind::Unsupported.into())
}

/// A release of AMD's libraries, and the GPUs to show it.
pub struct Machine<'a> {
    lib: PathBuf,
    runtime: PathBuf,
    devices: &'a str,
    log: Option<PathBuf>,
    xtask: PathBuf,
}

impl<'a> Machine<'a> {
    pub fn options() -> [Arg; 3] {
        let option = |name, value, needs| Arg::new(name).long(name).value_name(value).requires(needs);
        let path = |name, value, needs| option(name, value, needs).value_parser(value_parser!(PathBuf));
        [
            path("lib", "DIR", "devices").help("The folder that holds libamdhip64.so.*"),
            option("devices", "LIST", "lib").help("The GPUs to simulate, such as gfx1036,gfx1031 or gfx906:sramecc-"),
            path("log", "FILE", "lib").help("Append a line of JSON to this file for each kernel dispatched"),
        ]
    }

    pub fn from_options(matches: &'a ArgMatches) -> Result<Option<Self>, Box<dyn Error>> {
        let Some(lib) = matches.get_one::<PathBuf>("lib") else { return Ok(None) };
        if !cfg!(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")) {
            return Err("the stand-in driver needs x86-64 Linux with glibc".into());
        }
        let lib = path::absolute(lib)?;
        Ok(Some(Self {
            runtime: newest_runtime(&lib)?,
            lib,
            devices: matches.get_one::<String>("devices").expect("`lib` requires it"),
            log: matches.get_one::<PathBuf>("log").map(path::absolute).transpose()?,
            xtask: env::current_exe()?,
        }))
    }

    /// Cargo and the compilers keep their own libraries. Only what Cargo runs comes back through this job.
    fn through_cargo(&self, cargo: &Path, arguments: &[&OsString]) -> Result<process::Command, Box<dyn Error>> {
        let mut runner = vec![json_path(&self.xtask)?, "on-rocm".into(), "--built".into()];
        runner.extend(["--lib".into(), json_path(&self.lib)?, "--devices".into(), self.devices.into()]);
        if let Some(log) = &self.log {
            runner.extend(["--log".into(), json_path(log)?]);
        }
        runner.push("--".into());
        // An array of JSON strings is also TOML.
        let setting = format!("target.x86_64-unknown-linux-gnu.runner={}", serde_json::Value::Array(runner));
        let toolchain = arguments.iter().take_while(|word| word.as_encoded_bytes().starts_with(b"+")).count();
        let mut command = process::Command::new(cargo);
        command.args(&arguments[..toolchain]).args(["--config", &setting]).args(&arguments[toolchain..]);
        Ok(command)
    }

    pub fn command(&self, program: &Path) -> Result<process::Command, Box<dyn Error>> {
        // The driver is preloaded by name from the search path, because a list of preloads is split at spaces.
        let ours = [self.lib.clone(), self.xtask.with_file_name("")];
        let inherited = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let inherited = env::split_paths(&inherited).filter(|folder| !folder.as_os_str().is_empty());
        let search_path = env::join_paths(ours.into_iter().chain(inherited))?;

        let mut command;
        if let Some(loader) = self.own_loader() {
            command = process::Command::new(loader);
            command.arg("--library-path").arg(search_path).args(["--preload", DRIVER]).arg(locate(program)?);
        } else {
            let mut preloads = env::var_os("LD_PRELOAD").unwrap_or_default();
            preloads.push(format!(":{DRIVER}"));
            command = process::Command::new(program);
            command.env("LD_LIBRARY_PATH", search_path).env("LD_PRELOAD", preloads);
        }
        command.env("HIP_PLATFORM", "amd").env("HIP_RUNTIME_PATH", &self.runtime);
        command.env("MOCK_KFD_DEVICES", self.devices).envs(self.log.iter().map(|log| ("MOCK_KFD_LOG", log)));
        Ok(command)
    }

    /// Another distribution's tree brings its own C library, which works with no dynamic loader but its own.
    fn own_loader(&self) -> Option<PathBuf> {
        let loader = self.lib.join(LOADER).canonicalize().ok()?;
        (loader != Path::new("/lib64").join(LOADER).canonicalize().ok()?).then_some(loader)
    }
}

/// The newest HIP library in the folder, under its soname.
fn newest_runtime(lib: &Path) -> Result<PathBuf, String> {
    let folder = lib.display();
    let entries = fs::read_dir(lib).map_err(|error| format!("cannot read {folder}: {error}"))?;
    let versioned = entries.flatten().filter_map(|entry| {
        let major: u32 = entry.file_name().to_str()?.strip_prefix("libamdhip64.so.")?.parse().ok()?;
        Some((major, entry.path()))
    });
    Ok(versioned.max().ok_or_else(|| format!("{folder} holds no libamdhip64.so.N"))?.1)
}

/// The file that a shell would run. A dynamic loader does not search `PATH`.
fn locate(program: &Path) -> Result<PathBuf, Box<dyn Error>> {
    if program.components().count() > 1 {
        return Ok(path::absolute(program)?);
    }
    let folders = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&folders).map(|folder| folder.join(program)).find(|file| file.is_file());
    Ok(found.ok_or_else(|| format!("cannot run {}: it is not on PATH", program.display()))?)
}

fn json_path(path: &Path) -> Result<serde_json::Value, String> {
    path.to_str().map(Into::into).ok_or_else(|| format!("Cargo needs paths in UTF-8, and {} is not", path.display()))
}
