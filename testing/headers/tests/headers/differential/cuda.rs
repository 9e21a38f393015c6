//! CUDA source under NVIDIA's headers, and under ours for AMD. `cuda-differences.txt` lists where they differ, and why.

use hip::Runtime;
use hip_headers::Dialect;

use super::api::{self, Use};
use super::clang::Clang;
use super::excuses::{Difference, assert_excused};
use super::{nvcc, results, table};
use crate::support::simulated;

/// One with two warps to a wavefront.
const CHIP: &str = "gfx90a";

/// The uses that nvcc accepts: those that `ours` accepts too, and the rest.
fn shared_and_absent(ours: &Clang) -> (Vec<Use>, Vec<Use>) {
    let listed = api::uses(Dialect::Cuda, &nvcc::syntax_tree(), &(table("uses.txt") + &table("cuda-uses.txt")));
    let all = Vec::from_iter(&listed);
    let (not_theirs, not_ours) = (nvcc::refused(&all), ours.refused(CHIP, &all));
    let (mut shared, mut absent) = (Vec::new(), Vec::new());
    for (index, used) in listed.into_iter().enumerate().filter(|(index, _)| !not_theirs.contains(index)) {
        if not_ours.contains(&index) { absent.push(used) } else { shared.push(used) }
    }
    println!("nvcc builds {} uses, and the bundled headers {} of those", shared.len() + absent.len(), shared.len());
    assert!(shared.len() > 1000);
    (shared, absent)
}

#[test]
#[ignore = "needs clang and nvcc"]
fn the_bundled_headers_have_what_nvidias_do() {
    let (_, absent) = shared_and_absent(&Clang::with_bundled_headers(Dialect::Cuda));
    let found = absent.iter().map(|used| Difference { kind: "absent", used, detail: String::new() });
    assert_excused(found.collect(), &table("cuda-differences.txt"), &["absent"]);
}

#[test]
#[ignore = "needs clang, ROCm's device libraries, nvcc, and an NVIDIA GPU with FP8"]
fn the_bundled_headers_mean_what_nvidias_do_on_gpu() -> hip::Result<()> {
    let (gpu, ours) = (Runtime::global()?.device(0)?, Clang::with_bundled_headers(Dialect::Cuda));
    let (shared, _) = shared_and_absent(&ours);
    let uses = Vec::from_iter(&shared);
    let expected = results::run(&gpu, nvcc::object(&gpu.target().to_string(), &uses), &uses)?;
    let found = results::run(&simulated(CHIP), ours.object(CHIP, &uses), &uses)?;
    let differences = results::compare(CHIP, &expected, &found, &uses);
    assert_excused(differences, &table("cuda-differences.txt"), &["type", "value", "rounding"]);
    Ok(())
}
