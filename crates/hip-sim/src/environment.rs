//! The variables that describe a machine.

use hip_sys::env::Value;

use crate::gpu::{Check, Checks};
use crate::version::Version;
use crate::{Error, Gpu};

/// Gives a variable's value, which may be blank.
pub(crate) type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(crate) fn version(get: Lookup<'_>) -> Result<Version, Error> {
    Ok(setting("HIP_SIM_VERSION", get, parse_version)?.unwrap_or(Version::DEFAULT))
}

pub(crate) fn gpus(get: Lookup<'_>) -> Result<Vec<Gpu>, Error> {
    let mut gpus = setting("HIP_SIM_DEVICES", get, parse_gpus)?.unwrap_or_else(|| vec![Gpu::default()]);
    let seed = setting("HIP_SIM_SEED", get, parse_number)?;
    let limit = setting("HIP_SIM_INSTRUCTION_LIMIT", get, parse_number)?;
    let checks = setting("HIP_SIM_CHECKS", get, parse_checks)?;
    let keeps_going = setting("HIP_SIM_KEEP_GOING", get, parse_switch)?.unwrap_or(false);
    let counts = setting("HIP_SIM_COUNTS", get, parse_switch)?.unwrap_or(false);
    for gpu in &mut gpus {
        gpu.seed = seed.unwrap_or(gpu.seed);
        gpu.instruction_limit = limit.unwrap_or(gpu.instruction_limit);
        gpu.checks = checks.unwrap_or(gpu.checks);
        gpu.keeps_going = keeps_going;
        gpu.counts = counts;
        gpu.prints_counts = counts;
    }
    Ok(match get("HIP_VISIBLE_DEVICES") {
        Some(list) => visible(&gpus, &words(&list)),
        None => gpus,
    })
}

/// As in AMD's runtime, the list ends at the first item that names no GPU, and an empty one hides them all.
fn visible(gpus: &[Gpu], list: &[String]) -> Vec<Gpu> {
    let mut chosen = Vec::new();
    for index in list.iter().map_while(|word| word.parse().ok().filter(|&index: &usize| index < gpus.len())) {
        if !chosen.contains(&index) {
            chosen.push(index);
        }
    }
    chosen.into_iter().map(|index| gpus[index].clone()).collect()
}

/// A list may also be written as in a programming language, in brackets.
fn words(value: &str) -> Vec<String> {
    Value::new(value.replace(['[', ']'], " ")).map(|value| value.words()).unwrap_or_default()
}

fn setting<T>(
    variable: &'static str,
    get: Lookup<'_>,
    parse: fn(&[String]) -> Result<T, String>,
) -> Result<Option<T>, Error> {
    let value = get(variable).unwrap_or_default();
    let words = words(&value);
    (!words.is_empty())
        .then(|| parse(&words).map_err(|reason| Error::Environment { variable, value, reason }))
        .transpose()
}

fn parse_gpus(words: &[String]) -> Result<Vec<Gpu>, String> {
    words.iter().map(|word| word.parse().map_err(|error: Error| error.to_string())).collect()
}

fn parse_version(words: &[String]) -> Result<Version, String> {
    let text = words.join(" ");
    let numbers: Result<Vec<u32>, _> = text.trim_start_matches('v').split('.').map(str::parse).collect();
    let version = match numbers.as_deref() {
        Ok([5]) => Version(5, 7),
        Ok([6]) => Version(6, 4),
        Ok(&[major]) => Version(major, 2),
        Ok(&[major, minor] | &[major, minor, _]) => Version(major, minor),
        _ => return Err("expected a version of HIP, such as 6.4".into()),
    };
    if version.is_simulated() {
        Ok(version)
    } else {
        Err(Error::Version { major: version.0, minor: version.1 }.to_string())
    }
}

/// In decimal, with or without groups of three or an exponent, or in hexadecimal.
fn parse_number(words: &[String]) -> Result<u64, String> {
    let is_grouped = words[1..].iter().all(|group| group.len() == 3);
    let text = words.join(if is_grouped { "" } else { " " }).replace('_', "");
    let in_float_form =
        || text.parse().ok().filter(|number: &f64| number.fract() == 0.0 && (0.0..1e19).contains(number));
    let number = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok().or_else(|| in_float_form().map(|number| number as u64)),
    };
    number.ok_or("expected a whole number from 0 to 2^64 - 1".into())
}

fn parse_switch(words: &[String]) -> Result<bool, String> {
    Value::new(words.join(" ")).and_then(|value| value.switch()).ok_or("expected 1 or 0".into())
}

/// Names turn checks on, starting from none. Names after `no-` or `-` turn them off, starting from all.
fn parse_checks(words: &[String]) -> Result<Checks, String> {
    let all = Checks::from_iter(Check::ALL.iter().copied());
    let mut checks = None;
    for word in words {
        let word = word.replace('_', "-").replace("initialised", "initialized");
        let negated = word.strip_prefix("no-").or(word.strip_prefix('-'));
        let named = Check::ALL.iter().find(|check| check.name() == negated.unwrap_or(&word));
        checks = Some(match (named, parse_switch(std::slice::from_ref(&word))) {
            (Some(&check), _) if negated.is_some() => checks.unwrap_or(all).with(check, false),
            (Some(&check), _) => checks.unwrap_or_default().with(check, true),
            (None, Ok(false)) => Checks::default(),
            (None, switch) if switch.is_ok() || word == "all" => all,
            _ => {
                let names = Vec::from_iter(Check::ALL.iter().map(|check| check.name())).join(", ");
                return Err(format!("`{word}` is not `all`, `none`, or one of {names} with or without `no-`"));
            }
        });
    }
    Ok(checks.unwrap_or(all))
}
