//! HIP source under AMD's headers and ours. They must agree on what compiles, on the size, alignment and value of each
//! result, and on the atomic instructions. `differences.txt` lists where they do not, and why.

use hip_headers::Dialect;

use super::api::{self, Use};
use super::clang::Clang;
use super::excuses::{Difference, assert_excused};
use super::{results, table};
use crate::support::simulated;

const CHIP: &str = "gfx90a";

#[test]
#[ignore = "needs clang, ROCm's device libraries and the headers of HIP 7.2"]
fn the_bundled_headers_mean_what_amds_do() {
    let (theirs, ours) = (Clang::with_amds_headers(), Clang::with_bundled_headers(Dialect::Hip));
    let listed = api::uses(Dialect::Hip, &theirs.syntax_tree(CHIP), &table("uses.txt"));
    let listed = Vec::from_iter(&listed);
    let (not_theirs, not_ours) = (theirs.refused(CHIP, &listed), ours.refused(CHIP, &listed));
    let mut found = Vec::new();
    for &index in not_ours.union(&not_theirs) {
        let (used, is_theirs) = (listed[index], !not_theirs.contains(&index));
        // Every operator is tried on every type, whether it has that one or not.
        if is_theirs || !used.name.starts_with("operator:") {
            let detail = if is_theirs { "" } else { "has no use that AMD's headers accept" };
            found.push(Difference { kind: "absent", used, detail: detail.into() });
        }
    }

    let is_shared = |index: &usize| !not_theirs.contains(index) && !not_ours.contains(index);
    let shared: Vec<&Use> = (0..listed.len()).filter(is_shared).map(|index| listed[index]).collect();
    println!("{} uses, of which both sets of headers build {}", listed.len(), shared.len());
    assert!(shared.len() > 1000);

    let about = |words: &[&str]| {
        Vec::from_iter(shared.iter().copied().filter(|it| words.iter().any(|word| it.name.contains(word))))
    };
    let of_lanes =
        about(&["warpSize", "__shfl", "_sync", "__ballot", "__any", "__all", "__match", "mask", "lane", "cg::"]);
    for (chip, uses) in [(CHIP, &shared), ("gfx1100", &of_lanes)] {
        let run = |clang: &Clang| results::run(&simulated(chip), clang.object(chip, uses), uses).unwrap();
        found.extend(results::compare(chip, &run(&theirs), &run(&ours), uses));
    }

    let atomics = about(&["tomic"]);
    for chip in [CHIP, "gfx942", "gfx1100"] {
        let (expected, emitted) = (theirs.atomics(chip, &atomics), ours.atomics(chip, &atomics));
        assert_eq!(expected.len(), atomics.len());
        for (index, expected) in expected.into_iter().filter(|(index, expected)| emitted.get(index) != Some(expected)) {
            let detail = format!("{:?} on {chip}, not {expected:?}", emitted.get(&index));
            found.push(Difference { kind: "instruction", used: atomics[index], detail });
        }
    }
    assert_excused(found, &table("differences.txt"), &["absent", "type", "value", "rounding", "instruction"]);
}
