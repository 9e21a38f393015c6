//! Names and lists of targets.

use hip_object::{Family, Processor, Target};

use crate::support::target;

fn list(text: &str) -> Result<String, String> {
    let targets = Target::parse_list(text).map_err(|error| error.to_string())?;
    Ok(targets.iter().map(Target::to_string).collect::<Vec<_>>().join(" "))
}

#[test]
fn every_spelling_gives_the_usual_one() {
    let spellings: &[(&str, &[&str])] = &[
        (
            "gfx803",
            &["803", "804", "gfx804", "fiji", "Polaris10", "80003", "8.0.3", " GFX803\r\n", "\u{feff}gfx803\0\0"],
        ),
        ("gfx90a", &["GFX90A", "90a", "910", "90010", "9.0.10"]),
        ("gfx90c:xnack+", &["912:xnack+", "90012:XNACK+"]),
        ("gfx942:sramecc+:xnack-", &["gfx942:xnack-:sramecc+", "'gfx942:sramecc+:xnack-'"]),
        ("gfx906:sramecc+:xnack-", &["amdgcn-amd-amdhsa--gfx906:sramecc+:xnack-"]),
        ("gfx1100", &["1100", "110000", "hipv4-amdgcn-amd-amdhsa--gfx1100", "amdgcn-amd-amdhsa-unknown-gfx1100"]),
        ("gfx10-3-generic", &["gfx10_3_generic", "hip-amdgcn-amd-amdhsa-gfx10-3-generic"]),
        ("gfx8", &["gfx8-generic"]),
        ("gfx1399", &["130909"]),
        ("gfx12-5-generic:xnack-", &[]),
        ("sm_90a", &["SM_90A", "sm90a"]),
        ("compute_100f", &[]),
    ];
    for (usual, others) in spellings {
        for name in others.iter().chain([usual]) {
            assert_eq!(target(name).to_string(), *usual, "{name:?}");
        }
    }
}

#[test]
fn the_last_two_digits_are_hexadecimal() {
    assert_eq!(target("gfx90a").gfx_version(), Some((9, 0, 10)));
    assert_eq!(target("gfx1399").gfx_version(), Some((13, 9, 9)));
    assert_eq!(target("sm_121").compute_capability(), Some((12, 1)));
    let renoir = target("gfx90c:xnack+").processor().unwrap();
    assert_eq!((renoir.family(), renoir.is_integrated(), renoir.matrix()), (Family::Gcn5, Some(true), None));
    assert_eq!(target("gfx1399").processor(), None);
}

#[test]
fn malformed_names_are_errors_that_say_why() {
    for (name, cause) in [
        ("gfx900::xnack+", "colon"),
        ("gfx900:", "colon"),
        ("gfx90a:xnack", "none of xnack+"),
        ("gfx90a:xnack+:xnack-", "xnack twice"),
        ("gfx1100:xnack-", "no xnack mode; write gfx1100"),
        ("gfx9-generic:sramecc+:xnack-", "write gfx9-generic:xnack-"),
        ("sm_90:xnack-", "no xnack mode"),
        ("amdgcnspirv", "SPIR-V"),
        ("gfx+90", "expected a name"),
        ("gfx9é", "expected a name"),
        ("gfx11000", "expected a name"),
        ("9.0.16", "expected a name"),
        ("", "expected a name"),
    ] {
        let error = name.parse::<Target>().unwrap_err();
        assert!(error.to_string().contains(cause) && error.item() == name, "{error}");
    }
    assert!("x".repeat(1 << 20).parse::<Target>().unwrap_err().to_string().len() < 300);
}

#[test]
fn a_devices_name_survives_modes_that_we_do_not_expect() {
    assert_eq!(Target::from_device("gfx1100:sramecc-:xnack-"), Ok(target("gfx1100")));
    assert_eq!(Target::from_device("gfx942:sramecc+:tgsplit-:xnack-"), Ok(target("gfx942:sramecc+:xnack-")));
    assert!(Target::from_device("gfx900::xnack+").is_err());
}

#[test]
fn lists_as_people_type_them() {
    for text in [
        "gfx942;gfx950",
        "gfx942,gfx950",
        "gfx942 gfx950",
        "gfx942,,gfx950; gfx942;",
        "\"gfx942;gfx950\"",
        "GFX942, GFX950",
        "['gfx942', 'gfx950']",
        "gfx942\\;gfx950",
        "\u{feff}gfx942\r\n\tgfx950\r\n",
        "“gfx942”\u{a0}“gfx950”",
    ] {
        assert_eq!(list(text).as_deref(), Ok("gfx942 gfx950"), "{text:?}");
    }
    assert_eq!(list("gfx90a:xnack+;gfx1100").as_deref(), Ok("gfx90a:xnack+ gfx1100"));
    assert_eq!(list("803 fiji gfx804").as_deref(), Ok("gfx803"));
    assert_eq!(list(" \"\" ").as_deref(), Ok(""));
}

#[test]
fn a_bad_item_is_named_with_what_to_write() {
    for (item, advice) in [
        ("gfx110X", "write gfx11-generic"),
        ("gfx120X-all", "write gfx12-generic"),
        ("gfx94X-dcgpu", "write gfx9-4-generic"),
        ("gfx10", "write gfx10-1-generic, gfx10-3-generic"),
        ("gfx90*", "write gfx9-generic, gfx908, gfx90a"),
        ("gfx10-generic", "write gfx10-1-generic, gfx10-3-generic"),
        ("gfx11-0-generic", "write gfx11-generic"),
        ("gfx950-dcgpu", "means gfx950,"),
        ("--offload-arch=gfx90a", "means gfx90a,"),
        ("Navi31", "means gfx1100,"),
        ("strix-halo", "means gfx1151,"),
        ("gfx1100:xnack-", "write gfx1100"),
        ("1100", "gfx1100"),
        ("gfx800", "write gfx8"),
        ("gfx000", "CPU"),
    ] {
        let message = list(&format!("gfx1030,{item}")).unwrap_err();
        assert!(message.starts_with(&format!("`{item}`")) && message.contains(advice), "{message}");
    }
}

#[test]
fn the_table_is_sorted_and_siblings_agree() {
    assert!(Processor::all().is_sorted_by(|a, b| a.target() < b.target()));
    let traits = |chip: &Processor| (chip.family(), chip.generic(), chip.has_xnack(), chip.has_sramecc());
    for chip in Processor::all() {
        assert!(chip.siblings().all(|sibling| traits(sibling) == traits(chip)), "{chip:?}");
        assert!(chip.generic().is_none_or(|generic| generic.members().any(|member| member == chip)));
    }
    assert_eq!(Family::Rdna3_5.to_string(), "RDNA3.5");
}
