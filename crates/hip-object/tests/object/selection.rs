//! Reasons, advice, and the labels that chosen objects get.

use hip_object::{Collection, Error, Fit, Loader, Offer, select};

use crate::support::*;

fn no_fit(device: &str, loader: Loader, offers: &[Offer]) -> String {
    select(target(device), loader, offers).unwrap_err().to_string()
}

/// The label of each choice. Nothing else may have changed, and the result must read back as it claims.
fn labels(object: &[u8], device: &str, loader: Loader) -> Vec<(u8, u32)> {
    let collection = Collection::parse(object).unwrap();
    let choices = collection.select(target(device), loader).unwrap();
    let prepared = choices.iter().map(|choice| {
        let prepared = collection.prepare(choice).unwrap();
        let (version, flags) = label(prepared.bytes());
        assert_eq!(prepared.bytes(), labelled(object, version, flags));
        assert_eq!(prepared.bytes() != object, choice.is_relabelled());
        assert_eq!(hip_object::CodeObject::parse(prepared.bytes()).unwrap(), prepared);
        (version, flags)
    });
    prepared.collect()
}

#[test]
fn a_generic_object_is_tried_as_it_is_and_then_relabelled() {
    assert_eq!(labels(GFX10_3, "gfx1036", Loader::hip(6, 4)), [(6, 0x0100_0053), (5, 0x45)]);
    assert_eq!(labels(GFX10_3, "gfx1036", Loader::hip(6, 4).relabelling(false)), [(6, 0x0100_0053)]);
    for minor in 0..=3 {
        assert_eq!(labels(GFX10_3, "gfx1031", Loader::hip(6, minor)), [(5, 0x37)]);
    }
}

#[test]
fn relabelling_keeps_pins_and_states_the_chips_own_modes() {
    let old = Loader::hip(6, 0);
    assert_eq!(labels(GFX1030, "gfx1031", Loader::hip(5, 2)), [(4, 0x37)]);
    assert_eq!(labels(&labelled(GFX1030, 4, 0x32c), "gfx90c:xnack+", old), [(4, 0x332)]);
    assert_eq!(labels(&labelled(GFX1030, 3, 0x12c), "gfx90c:xnack+", old), [(3, 0x132)]);
    assert_eq!(labels(&labelled(GFX10_3, 6, 0x0100_0151), "gfx906:sramecc-:xnack-", old), [(5, 0x92f)]);
    assert_eq!(labels(&labelled(GFX10_3, 6, 0x0100_055f), "gfx942:sramecc+:xnack-", old), [(5, 0x54c)]);
}

#[test]
fn gfx8_is_unchanged_on_polaris_and_relabelled_on_the_rest() {
    let expected = [("gfx803", 0x12a), ("gfx800", 0x12a), ("gfx801:xnack+", 0x128), ("gfx802", 0x29)];
    for (device, flags) in expected.into_iter().chain([("gfx805", 0x3c), ("gfx810:xnack-", 0x12b)]) {
        assert_eq!(labels(GFX8, device, Loader::hip(5, 2)), [(4, flags)], "{device}");
    }
}

#[test]
fn the_objects_version_counts() {
    let v6 = labelled(GFX1030, 6, 0x36);
    assert_eq!(labels(&v6, "gfx1030", Loader::hip(6, 3)), [(6, 0x36)]);
    assert_eq!(labels(&v6, "gfx1030", Loader::hip(6, 2)), [(5, 0x36)]);
    assert_eq!(labels(&labelled(GFX8, 6, 0x12a), "gfx803", Loader::hip(6, 0)), [(5, 0x2a)]);

    let new = Offer::new(target("gfx1030")).with_version(6);
    assert_eq!(
        no_fit("gfx1030", Loader::hip(5, 2), &[new]),
        "no code fits gfx1030 (RDNA2): the kernels were built for gfx1030; \
         gfx1030 is code object v6, and HIP 5.2 loads up to v4. Build gfx1030 again as code object v4"
    );
    let choices = select(target("gfx1030"), Loader::hip(5, 2), &[new, Offer::new(target("gfx1031"))]).unwrap();
    assert_eq!((choices.len(), choices[0].index()), (1, 1));
}

#[test]
fn every_fallback_is_listed_with_its_reason() {
    let offers = offers("gfx1100 gfx1030 gfx10-3-generic gfx1031");
    let choices = select(target("gfx1031"), Loader::hip(6, 3), &offers).unwrap();
    assert_eq!(choices.iter().map(|choice| choice.fit()).collect::<Vec<_>>(), [Fit::Exact, Fit::Family, Fit::Sibling]);
    assert_eq!(
        choices.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "gfx1031, an exact match",
            "gfx10-3-generic, the family that gfx1031 belongs to, relabelled since HIP 6.3 knows no generic targets",
            "gfx1030, a sibling with the same instruction set as gfx1031, relabelled",
        ]
    );
}

#[test]
fn no_fit_explains_near_misses_and_names_one_target() {
    let (hip5, hip6) = (Loader::hip(5, 2), Loader::hip(6, 4));
    for (device, loader, built, ending) in [
        ("gfx1201", hip6, "gfx1100", "built for gfx1100. Add gfx12-generic to the targets"),
        ("gfx803", hip5, "", "nothing was built. Add gfx8 to the targets"),
        ("gfx1031", hip5, "gfx10-3-generic", "HIP 5.2 loads up to v4. Add gfx1031 to the targets"),
        ("gfx1031", Loader::hip(5, 7), "gfx1100", "Add gfx10-3-generic to the targets"),
        ("gfx1031", hip6.relabelling(false), "gfx1030", "which is forbidden. Add gfx10-3-generic to the targets"),
        ("gfx90a:sramecc+:xnack+", hip6, "gfx90a:xnack-", "the GPU has xnack+. Add gfx90a:xnack+ to the targets"),
        ("gfx906:sramecc+:xnack-", hip6, "gfx9-generic", "does not report sramecc-. Add gfx906 to the targets"),
        ("gfx1399", hip6, "gfx12-generic", "Add gfx1399 to the targets"),
        ("gfx940", hip6, "gfx942", "with the compiler of ROCm 6.3 or older"),
        ("gfx800", hip6, "gfx803", "most often gfx803's. Add gfx8 to the targets"),
        ("gfx000", hip6, "gfx803", "lists the CPU, and is no GPU"),
        ("sm_89", Loader::unknown(), "sm_90", "Add sm_89 to the targets"),
    ] {
        let message = no_fit(device, loader, &offers(built));
        assert!(message.starts_with(&format!("no code fits {device}")) && message.ends_with(ending), "{message}");
    }
}

#[test]
fn navi_31_32_and_33_never_stand_in_for_each_other() {
    let rdna3 = ["gfx1100", "gfx1101", "gfx1102", "gfx1103"];
    for (device, built) in rdna3.iter().flat_map(|device| rdna3.map(|built| (*device, built))) {
        assert_eq!(select(target(device), Loader::hip(6, 4), &offers(built)).is_ok(), device == built);
    }
}

#[test]
fn a_choice_cannot_relabel_another_collections_object() {
    let choices = select(target("gfx1031"), Loader::hip(6, 4), &offers("gfx1030")).unwrap();
    assert_eq!(Collection::parse(GFX803).unwrap().prepare(&choices[0]), Err(Error::NoSuchObject));
}
