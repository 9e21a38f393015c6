use serde_json::json;

use crate::{Output, doctor, sample};

fn select(device: &str, targets: &str, version: &str, more: &[&str]) -> Output {
    doctor(&[&["select", "--device", device, "--targets", targets, "--hip-version", version], more].concat())
}

#[track_caller]
fn assert_chose(output: Output, expected: &str) {
    assert_eq!(output.text.split_whitespace().next(), Some(expected), "{}", output.errors);
    assert_eq!(output.status, i32::from(expected == "none"));
}

#[test]
fn the_first_word_is_the_choice() {
    assert_chose(select("gfx1036", "gfx1030,gfx10-3-generic", "6.4", &[]), "gfx10-3-generic");
    assert_chose(select("gfx1036", "gfx1030,gfx10-3-generic", "5.2", &[]), "gfx1030");
    assert_chose(select("gfx1036", "gfx1030", "6.4", &["--no-relabel"]), "none");
    assert_chose(select("gfx1030", "gfx1030", "5.2", &["--code-object-version", "6"]), "none");
    assert_chose(select("Polaris10", "\"GFX900; gfx8\"", "6.0", &[]), "gfx8");
    assert_chose(select("90010:xnack-", "gfx90a:xnack+ gfx90a:xnack-", "7.15", &[]), "gfx90a:xnack-");
    assert_chose(select("gfx1103", "Default;gfx1100", "6.4", &[]), "gfx11-generic");
    assert_chose(select("gfx1100", "", "6.4", &[]), "none");
    assert_chose(doctor(&["select", "--device", "sm_90", "--targets", "sm_80,", "compute_80"]), "compute_80");
    assert_chose(doctor(&["select", "--device", "gfx1151", "--file", &sample("compressed.hipfb")]), "gfx11-generic");
}

#[test]
fn the_manuals_example_is_true() {
    let output = select("gfx1036", "gfx1030,gfx1100", "6.4", &[]);
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/targets.md")).unwrap();
    assert!(page.lines().any(|line| line.starts_with("gfx1030 ") && line == output.text.trim_end()));
}

#[test]
fn versions_as_tools_print_them() {
    let chosen =
        |version, expected| assert_chose(select("gfx1101", "gfx11-generic", version, &["--no-relabel"]), expected);
    for new in ["6.4", "6.10", "7", "v6.4.3", " 6.4.43484-123eb5128\r\n", "60443484"] {
        chosen(new, "gfx11-generic");
    }
    for old in ["6", "6.3.3", "60342134"] {
        chosen(old, "none");
    }
    for bad in ["", "six", "6.x", "640"] {
        select("gfx1101", "gfx1101", bad, &[]).assert_refused("--hip-version");
    }
}

#[test]
fn no_fit_comes_with_advice() {
    select("gfx1201", "gfx1100", "6.4", &[]).assert_has(&["gfx1201", "gfx1100", "Add gfx12-generic"]);
    select("gfx000", "gfx1100", "6.4", &[]).assert_has(&["none", "CPU"]);
    let output = select("gfx1201", "gfx1100", "6.4", &["--json"]);
    let report = output.json();
    assert_eq!((output.status, &report["target"], &report["advice"]), (1, &json!(null), &json!("gfx12-generic")));
}

#[test]
fn json_lists_the_fallbacks() {
    let report = select("gfx1031", "gfx1030,gfx1031", "6.4", &["--json"]).json();
    let second = &report["choices"][1];
    assert_eq!(json!([report["target"], second["fit"], second["relabelled"]]), json!(["gfx1031", "sibling", true]));
}

#[test]
fn a_bad_name_is_refused_with_where_it_came_from() {
    select("gfx900::xnack+", "gfx900", "6.4", &[]).assert_refused("--device: `gfx900::xnack+`");
    select("gfx1100", "gfx1030,gfx110X", "6.4", &[]).assert_refused("--targets: `gfx110X`");
    doctor(&["select", "--device", "gfx1100"]).assert_refused("--targets");
}
