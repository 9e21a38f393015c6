//! Holds the differences that were found against a list of those that have a reason.

use std::collections::BTreeSet;

use super::api::Use;

pub struct Difference<'a> {
    /// `absent`, `type`, `value`, `rounding` or `instruction`.
    pub kind: &'static str,
    pub used: &'a Use,
    pub detail: String,
}

/// Fails on a difference that `list` does not excuse, and on an excuse of these `kinds` that is not needed.
#[track_caller]
pub fn assert_excused(found: Vec<Difference>, list: &str, kinds: &[&str]) {
    let excuses = BTreeSet::from_iter(excuses(list).filter(|(kind, _)| kinds.contains(kind)));
    let (mut unused, mut problems) = (excuses.clone(), Vec::new());
    for Difference { kind, used: Use { name, .. }, detail } in found {
        // What may differ altogether may also differ slightly.
        let covers = |excused: &str| excused == kind || (excused, kind) == ("value", "rounding");
        let matching =
            Vec::from_iter(excuses.iter().filter(|(excused, pattern)| covers(excused) && matches(pattern, name)));
        unused.retain(|excuse| !matching.contains(&excuse));
        problems.extend(matching.is_empty().then(|| format!("{kind}: {name} {detail}")));
    }
    problems.extend(unused.iter().map(|(kind, pattern)| format!("{pattern} no longer differs in {kind}")));
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

/// Each pattern, after the kind of difference that it excuses.
fn excuses(list: &str) -> impl Iterator<Item = (&str, &str)> {
    let entries = list.lines().filter(|line| !line.starts_with(['#', ' ']));
    let entries = entries.filter_map(|line| line.split_once(": "));
    entries.flat_map(|(kind, patterns)| patterns.split(' ').map(move |pattern| (kind, pattern)))
}

/// A pattern is a use's name, with or without its parameters. One `*` stands for any text.
fn matches(pattern: &str, name: &str) -> bool {
    let name = name.replace(' ', "");
    [&name, name.split('(').next().unwrap()].iter().any(|name| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => *name == pattern,
    })
}
