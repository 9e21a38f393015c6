//! `hip-doctor select`.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Command, value_parser};
use hip_build::DEFAULT_TARGETS;
use hip_object::{Choice, Loader, Offer, Target, select};
use hip_sys::compat::Version;
use serde_json::{Value, json};

use crate::{Report, Result, Status, file};

pub fn command() -> Command {
    let option = |name: &'static str, value: &'static str, help: &'static str| {
        Arg::new(name).long(name).value_name(value).help(help)
    };
    Command::new("select")
        .about("Shows which object a GPU would get, and why. Needs no runtime")
        .after_help(
            "The first word is the chosen target, or `none` with exit status 1.\n\n\
             Example:\n  hip-doctor select --device gfx1036 --targets gfx1030,gfx11-generic --hip-version 6.4",
        )
        .args([
            option("device", "ID", "The GPU, such as gfx1036, gfx90a:sramecc+:xnack- or sm_90").required(true),
            option(
                "targets",
                "LIST",
                "What was built, with commas, semicolons or spaces between; `default` is hip-build's list",
            )
            .num_args(1..)
            .action(ArgAction::Append),
            option("file", "FILE", "Take what was built from a compiled file").value_parser(value_parser!(PathBuf)),
            option("hip-version", "X.Y", "The runtime's version [default: one that loads everything]"),
            option("code-object-version", "N", "That of the chips in --targets; generic targets are 6 [default: 4]")
                .value_parser(value_parser!(u8).range(3..=6))
                .conflicts_with("file"),
            Arg::new("no-relabel").long("no-relabel").action(ArgAction::SetTrue).help("Forbid relabelling"),
        ])
        .group(ArgGroup::new("built").args(["targets", "file"]).required(true))
}

pub fn run(arguments: &ArgMatches) -> Result<Report> {
    let device = arguments.get_one::<String>("device").expect("it is required");
    let device = Target::from_device(device).map_err(|error| format!("--device: {error}"))?;
    let loader = match arguments.get_one::<String>("hip-version") {
        Some(text) => loader(text).ok_or_else(|| format!("--hip-version: expected one such as 6.4, not `{text}`"))?,
        None => Loader::unknown(),
    };
    let offers = match arguments.get_one::<PathBuf>("file") {
        Some(path) => file::with_collection(path, |collection| collection.offers().to_vec())?,
        None => listed_offers(arguments)?,
    };

    Ok(match select(device, loader.relabelling(!arguments.get_flag("no-relabel")), &offers) {
        Ok(choices) => {
            let (target, reason) = (choices[0].target().to_string(), choices[0].reason());
            let choices: Value = choices.iter().map(choice_json).collect();
            let json = json!({ "device": device.to_string(), "target": target, "reason": reason, "choices": choices });
            Report { lines: vec![format!("{target} ({reason})")], json, status: Status::Done }
        }
        Err(no_fit) => {
            let (reason, advice) = (no_fit.to_string(), no_fit.advice().map(|target| target.to_string()));
            let json = json!({ "device": device.to_string(), "target": null, "reason": reason, "choices": [], "advice": advice });
            Report { lines: vec![format!("none ({reason})")], json, status: Status::NoFit }
        }
    })
}

fn listed_offers<'a>(arguments: &'a ArgMatches) -> Result<Vec<Offer>> {
    let lists = arguments.get_many::<String>("targets").into_iter().flatten();
    let spell_out = |item: &'a str| if item.eq_ignore_ascii_case("default") { DEFAULT_TARGETS } else { item };
    let items: Vec<_> = lists.flat_map(|list| Target::split_list(list)).map(spell_out).collect();
    let targets = Target::parse_list(&items.join(",")).map_err(|error| format!("--targets: {error}"))?;
    let offer = |target: Target| match arguments.get_one::<u8>("code-object-version") {
        Some(&version) if !target.is_generic() => Offer::new(target).with_version(version),
        _ => Offer::new(target),
    };
    Ok(targets.into_iter().map(offer).collect())
}

/// `6.4`, `6`, `v6.4.3`, hipconfig's `6.4.43484-123eb5128`, or the runtime's own `60443484`.
fn loader(text: &str) -> Option<Loader> {
    let text = text.trim().trim_matches(['"', '\'']).trim_start_matches(['v', 'V']);
    let mut numbers = text.split('.').map(|number| number.parse::<u32>().ok());
    match (numbers.next()??, numbers.next()) {
        (major @ ..100, minor) => Some(Loader::hip(major, minor.unwrap_or(Some(0))?)),
        (raw @ 10_000_000.., None) => {
            let version = Version::from_raw(raw.try_into().ok()?);
            Some(Loader::hip(version.major, version.minor))
        }
        _ => None,
    }
}

fn choice_json(choice: &Choice) -> Value {
    json!({
        "target": choice.target().to_string(),
        "version": choice.version(),
        "fit": format!("{:?}", choice.fit()).to_ascii_lowercase(),
        "relabelled": choice.is_relabelled(),
        "reason": choice.reason(),
    })
}
