use std::fs;

use hip_build::{DEFAULT_TARGETS, Error, Target};
use hip_object::{Loader, Offer, Processor, select};

use crate::support::*;

#[test]
fn the_defaults_cover_every_chip_on_sale() {
    let offers: Vec<_> = targets(DEFAULT_TARGETS).into_iter().map(Offer::new).collect();
    let on_sale =
        Processor::all().iter().filter(|chip| !chip.is_retired() && chip.target().gfx_version() < Some((12, 5, 0)));
    for chip in on_sale {
        assert!(select(chip.target(), Loader::hip(6, 4), &offers).is_ok(), "{}", chip.target());
    }
}

#[test]
fn lists_mean_the_same_however_they_are_typed() {
    let package = Package::new(FILL);
    for list in [
        "gfx942;gfx950",
        "gfx942,gfx950",
        "gfx942 gfx950",
        "gfx942,,gfx950; gfx942;",
        "\"gfx942;gfx950\"",
        "GFX942, GFX950",
        "\u{feff}gfx950\r\n\tgfx942\r\n",
    ] {
        for variable in ["GPU_TARGETS", "AMDGPU_TARGETS"] {
            assert_eq!(built(package.build_with_stand_in().env(variable, list)), targets("gfx942 gfx950"), "{list}");
        }
        assert_eq!(built(package.build_with_stand_in().targets(list)), targets("gfx942 gfx950"), "{list}");
    }
    assert_eq!(built(package.build_with_stand_in().targets("gfx90a:xnack+;gfx1100")), targets("gfx90a:xnack+ gfx1100"));
}

#[test]
fn a_bad_item_is_named_with_its_origin_before_any_compiler_is_needed() {
    let package = Package::new(FILL);
    for (item, hint) in
        [("gfx110X", "gfx11-generic"), ("gfx1100:xnack-", "no xnack"), ("1100", "gfx1100"), ("gfx800", "gfx8")]
    {
        let list = format!("gfx942;{item}");
        for variable in ["GPU_TARGETS", "AMDGPU_TARGETS"] {
            assert_fails(package.build_without_compiler().env(variable, &list), &[variable, item, hint]);
        }
        assert_fails(package.build_without_compiler().targets(&list), &["Build::targets", item, hint]);
        assert_fails(package.build_without_compiler().optional_targets(&list), &["Build::optional_targets", item]);
        assert_fails(package.build_without_compiler().when(&list, |options| options), &["Build::when", item]);
    }
}

#[test]
fn an_empty_list_is_unset_and_every_run_has_one_target() {
    let package = Package::new(FILL);
    for empty in ["", " ; ", "\"\""] {
        let mut build = package.build_with_stand_in();
        assert_eq!(built(build.targets(empty).env("GPU_TARGETS", empty)), targets(DEFAULT_TARGETS));
        assert_eq!(built(build.env("AMDGPU_TARGETS", "gfx942")), targets("gfx942"));
    }
    let runs = package.take_runs();
    assert!(runs.len() > 13);
    for run in runs {
        assert_eq!(run.iter().filter(|argument| argument.starts_with("--offload-arch=gfx")).count(), 1, "{run:?}");
    }
}

#[test]
fn the_variable_replaces_the_defaults_and_keeps_what_the_script_names() {
    let package = Package::new(FILL);
    let build = |list: &str, variable: &str| {
        package.build_with_stand_in().targets(list).optional_targets("gfx950").env("GPU_TARGETS", variable).clone()
    };
    assert_eq!(built(&build("default gfx942", "gfx1100")), targets("gfx942 gfx1100"));
    assert_eq!(built(&build("", "Default,gfx1100")), targets(&format!("{DEFAULT_TARGETS} gfx1100")));
    assert_eq!(built(build("", "gfx1100").env("AMDGPU_TARGETS", "gfx942")), targets("gfx1100"));

    let fixed = build("gfx942", "gfx1100").try_compile("k").unwrap();
    assert_eq!(fixed.targets, targets("gfx942 gfx950"));
    assert_says(&fixed.warnings[0], &["GPU_TARGETS names gfx1100, which is not built"]);
}

#[test]
fn a_named_target_fails_where_a_default_one_is_skipped() {
    let package = Package::new(FILL);
    let build = package.build_with_stand_in();
    fs::remove_file(package.path("stand-in/gfx12-generic")).unwrap();

    let report = build.try_compile("k").unwrap();
    assert_eq!(report.targets, targets(&DEFAULT_TARGETS.replace("gfx12-generic", "")));
    assert_says(&report.warnings[0], &["skipped gfx12-generic", "clang 99.1.0", "stand-in/clang"]);
    for named in
        [build.clone().targets("default gfx12-generic"), build.clone().env("GPU_TARGETS", "gfx1030 gfx12-generic")]
    {
        let error = assert_fails(named, &["gfx12-generic", "clang 99.1.0", "stand-in/clang"]);
        assert!(matches!(error, Error::UnsupportedTarget { .. }));
    }
}

#[test]
fn an_empty_result_is_no_success() {
    let package = Package::new(FILL);
    package.write("old/gfx700", "");
    let error =
        assert_fails(package.build_with_stand_in().env("STAND_IN", package.path("old")), &["gfx8, gfx9-generic"]);
    assert!(matches!(error, Error::NothingBuilt(_)));
    assert_fails(&package.bare_build(), &["nothing to build", "Build::file"]);
    assert_fails(package.bare_build().targets("gfx942"), &["no source for gfx942"]);
}

#[test]
#[ignore = "needs a machine with no GPU"]
fn native_with_no_gpu_shows_how_to_name_targets() {
    let error = assert_fails(
        Package::new(FILL).build().env("GPU_TARGETS", "NATIVE"),
        &["no GPU was found", "GPU_TARGETS=\"gfx"],
    );
    assert!(matches!(error, Error::NoNativeGpu { .. }));
}

#[test]
#[ignore = "needs clang 14 and clang 22"]
fn real_compilers_that_are_too_old_or_too_new() {
    let package = Package::new(FILL);
    assert_fails(package.build().compiler("clang-14").targets("gfx1100"), &["gfx1100", "clang 14.", "bin/clang-14"]);
    assert_fails(package.build().targets("gfx940"), &["gfx940", "clang 22.", "dropped"]);

    let report = package.build().compiler("clang-14").try_compile("k").unwrap();
    assert_eq!(report.targets, targets("gfx8 gfx900 gfx906 gfx908 gfx90a gfx1010 gfx1030"));
    assert_says(report.warnings.join("\n"), &["skipped gfx9-generic, "]);
    assert_says(package.read("out/k.rs"), &["(::hip::InOut<f32>,)"]);
}

#[test]
#[ignore = "needs clang"]
fn a_target_builds_beside_its_own_modes() {
    let list = "gfx900 gfx900:xnack- gfx90a:xnack+ gfx90a:xnack- gfx90a:xnack-:sramecc+ gfx9-generic:xnack+";
    assert_eq!(built(Package::new(FILL).build().targets(list)), targets(list));
}

#[test]
#[ignore = "needs clang"]
fn gfx8_is_one_portable_object_that_every_gcn3_and_gcn4_chip_takes() {
    let objects = Package::new(FILL).build().targets("gfx8 polaris10").objects().unwrap();
    let [portable, plain] = &objects[..] else { panic!("{objects:?}") };
    assert_eq!((portable.target(), plain.target().to_string()), (Target::GFX8, "gfx803".into()));
    assert_eq!(portable.bytes()[48..52], 0x12a_u32.to_le_bytes(), "gfx803, with xnack on or off");
    assert_eq!(portable.kernels()[0].scalar_registers, Some(96));
    for chip in Target::GFX8.members() {
        assert!(select(chip.target(), Loader::hip(5, 2), &[Offer::new(portable.target())]).is_ok());
    }
}

#[test]
#[ignore = "needs clang"]
fn exact_targets_get_the_oldest_version_and_generic_ones_the_sixth() {
    let package = Package::new(FILL);
    let versions = |build: &mut hip_build::Build| -> Vec<_> {
        let objects = build.targets("gfx8 gfx11-generic gfx942 gfx1201").objects().unwrap();
        objects.iter().map(|object| object.version().unwrap()).collect()
    };
    assert_eq!(versions(&mut package.build()), [4, 6, 4, 4]);
    assert_eq!(
        versions(package.build().code_object_version(5).when("gfx1201", |o| o.code_object_version(6))),
        [5, 6, 5, 6]
    );
}
