//! Lists the device API from AMD's installed headers, and builds each use under theirs and ours.
//!
//! They must agree on what compiles, on the size, alignment and value of each result, and on the atomic instructions.
//! `differences.txt` lists where they do not, and why.

mod api;
mod clang;
mod results;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use self::api::Use;
use self::clang::Clang;

const CHIP: &str = "gfx90a";

fn table(file: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap()
}

/// The patterns of `differences.txt`, each with the kind of difference that it excuses.
fn excuses(differences: &str) -> BTreeSet<(&str, &str)> {
    let entries = differences.lines().filter(|line| !line.starts_with(['#', ' ']));
    let entries = entries.filter_map(|line| line.split_once(": "));
    entries.flat_map(|(kind, patterns)| patterns.split(' ').map(move |pattern| (kind, pattern))).collect()
}

/// A pattern is a use's name, with or without its parameters. One `*` stands for any text.
fn matches(pattern: &str, name: &str) -> bool {
    let name = name.replace(' ', "");
    [&name, name.split('(').next().unwrap()].iter().any(|name| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => *name == pattern,
    })
}

#[test]
#[ignore = "needs clang, ROCm's device libraries and the headers of HIP 7.2"]
fn the_bundled_headers_mean_what_amds_do() {
    let (theirs, ours) = (Clang::with_amds_headers(), Clang::with_bundled_headers());
    let listed = api::uses(&theirs.syntax_tree(CHIP), &table("uses.txt"));
    let listed = Vec::from_iter(&listed);
    let (not_theirs, not_ours) = (theirs.refused(CHIP, &listed), ours.refused(CHIP, &listed));
    let mut found = Vec::new();
    for &index in not_ours.union(&not_theirs) {
        match (not_theirs.contains(&index), listed[index]) {
            // Every operator is tried on every type, whether it has that one or not.
            (true, tried) if tried.name.starts_with("operator:") => {}
            (true, tried) => found.push(("absent", tried, "has no use that AMD's headers accept".into())),
            (false, tried) => found.push(("absent", tried, String::new())),
        }
    }

    let is_shared = |index: &usize| !not_theirs.contains(index) && !not_ours.contains(index);
    let shared: Vec<&Use> = (0..listed.len()).filter(is_shared).map(|index| listed[index]).collect();
    assert!(shared.len() > 1000, "only {} uses were found", shared.len());
    found.extend(results::compare(CHIP, &theirs, &ours, &shared));

    let about = |words: &[&str]| {
        Vec::from_iter(shared.iter().copied().filter(|it| words.iter().any(|word| it.name.contains(word))))
    };
    let of_lanes =
        about(&["warpSize", "__shfl", "_sync", "__ballot", "__any", "__all", "__match", "mask", "lane", "cg::"]);
    found.extend(results::compare("gfx1100", &theirs, &ours, &of_lanes));

    let atomics = about(&["tomic"]);
    for chip in [CHIP, "gfx942", "gfx1100"] {
        let (expected, emitted) = (theirs.atomics(chip, &atomics), ours.atomics(chip, &atomics));
        assert_eq!(expected.len(), atomics.len());
        for (index, expected) in expected.into_iter().filter(|(index, expected)| emitted.get(index) != Some(expected)) {
            found.push((
                "instruction",
                atomics[index],
                format!("{:?} on {chip}, not {expected:?}", emitted.get(&index)),
            ));
        }
    }

    let differences = table("differences.txt");
    let excuses = excuses(&differences);
    let (mut unused, mut problems) = (excuses.clone(), Vec::new());
    for (kind, Use { name, .. }, detail) in found {
        // What may differ altogether may also differ slightly.
        let covers = |excused: &str| excused == kind || (excused, kind) == ("value", "rounding");
        let matching =
            Vec::from_iter(excuses.iter().filter(|(excused, pattern)| covers(excused) && matches(pattern, name)));
        unused.retain(|excuse| !matching.contains(&excuse));
        problems.extend(matching.is_empty().then(|| format!("{kind}: {name} {detail}")));
    }
    problems.extend(unused.iter().map(|(kind, pattern)| format!("{pattern} no longer differs in {kind}")));
    println!("{} uses, of which both sets of headers build {}", listed.len(), shared.len());
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}
