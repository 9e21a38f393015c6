//! The first choice for a device, a runtime and a list of targets.

use hip_object::{Loader, select};

use crate::support::{offers, target};

const HIP_5_2: Loader = Loader::hip(5, 2);
const HIP_6_0: Loader = Loader::hip(6, 0);
const HIP_6_4: Loader = Loader::hip(6, 4);
const CUDA: Loader = Loader::unknown();

fn check(device: &str, loader: Loader, built: &str, expected: &str) {
    let mut offers = offers(built);
    for _ in 0..2 {
        let first = select(target(device), loader, &offers).map(|choices| choices[0].target().to_string());
        assert_eq!(first.as_deref().unwrap_or("none"), expected, "{offers:?}");
        offers.reverse();
    }
}

macro_rules! cases {
    ($($name:ident: $device:literal, $loader:expr, $built:literal => $expected:literal;)*) => {$(
        #[test]
        fn $name() {
            check($device, $loader, $built, $expected);
        }
    )*};
}

cases! {
    exact_before_generic: "gfx1100", HIP_6_4, "gfx1030 gfx1100 gfx11-generic" => "gfx1100";
    exact_wherever_it_is_listed: "gfx1100", HIP_5_2, "gfx11-generic gfx1100" => "gfx1100";
    gfx803_before_gfx8: "gfx803", HIP_5_2, "gfx8 gfx803" => "gfx803";
    unpinned_suits_any_mode: "gfx90a:sramecc+:xnack-", HIP_6_4, "gfx90a" => "gfx90a";
    xnack_off_picks_its_pin: "gfx90a:sramecc+:xnack-", HIP_6_4, "gfx90a:xnack+ gfx90a:xnack-" => "gfx90a:xnack-";
    xnack_on_picks_its_pin: "gfx90a:sramecc+:xnack+", HIP_6_4, "gfx90a:xnack- gfx90a:xnack+" => "gfx90a:xnack+";
    one_pin_before_none: "gfx90a:sramecc+:xnack-", HIP_6_4, "gfx90a gfx90a:xnack-" => "gfx90a:xnack-";
    two_pins_before_one: "gfx90a:sramecc+:xnack-", HIP_5_2, "gfx90a:xnack- gfx90a:sramecc+:xnack- gfx90a" => "gfx90a:sramecc+:xnack-";
    xnack_pin_before_sramecc_pin: "gfx90a:sramecc+:xnack-", HIP_6_4, "gfx90a:sramecc+ gfx90a:xnack-" => "gfx90a:xnack-";
    wrong_xnack_is_no_fit: "gfx90a:sramecc+:xnack+", HIP_6_4, "gfx90a:xnack-" => "none";
    wrong_sramecc_yields_to_fewer_pins: "gfx906:sramecc-:xnack-", HIP_5_2, "gfx906:sramecc+:xnack- gfx906:xnack-" => "gfx906:xnack-";
    wrong_sramecc_is_no_fit: "gfx908:sramecc+:xnack-", HIP_6_4, "gfx908:sramecc-" => "none";
    order_of_modes_is_free: "gfx90a:xnack-:sramecc+", HIP_6_4, "gfx90a:sramecc+:xnack-" => "gfx90a:sramecc+:xnack-";
    silent_device_takes_unpinned: "gfx90a", HIP_6_4, "gfx90a:xnack- gfx90a" => "gfx90a";
    silent_device_refuses_a_pin: "gfx906", HIP_5_2, "gfx906:xnack-" => "none";
    unpinned_exact_before_pinned_generic: "gfx942:sramecc+:xnack-", HIP_6_4, "gfx9-4-generic:sramecc+:xnack- gfx942" => "gfx942";
    gfx1250_exact: "gfx1250", HIP_6_4, "gfx12-generic gfx1250" => "gfx1250";
    retired_chip_exact: "gfx940:sramecc+:xnack-", HIP_5_2, "gfx940 gfx942" => "gfx940";
    unlisted_chip_exact: "gfx1170", HIP_6_4, "gfx11-generic gfx1170" => "gfx1170";
    navi32_takes_generic: "gfx1101", HIP_6_4, "gfx1100 gfx11-generic" => "gfx11-generic";
    navi32_has_nothing_on_hip5: "gfx1101", HIP_5_2, "gfx1100 gfx11-generic" => "none";
    strix_halo_takes_generic: "gfx1151", HIP_6_4, "gfx1150 gfx11-generic" => "gfx11-generic";
    generic_before_rdna2_sibling: "gfx1031", HIP_6_4, "gfx1030 gfx10-3-generic" => "gfx10-3-generic";
    skillfish_takes_generic: "gfx1013:xnack-", HIP_6_4, "gfx1010 gfx10-1-generic" => "gfx10-1-generic";
    rdna1_generic_stops_at_rdna1: "gfx1030", HIP_6_4, "gfx10-1-generic" => "none";
    vega20_with_ecc_refuses_generic: "gfx906:sramecc+:xnack-", HIP_6_4, "gfx900 gfx9-generic" => "none";
    vega20_without_ecc_takes_generic: "gfx906:sramecc-:xnack-", HIP_6_4, "gfx900 gfx9-generic" => "gfx9-generic";
    generic_pins_count: "gfx90c:xnack+", HIP_6_4, "gfx9-generic:xnack- gfx9-generic:xnack+" => "gfx9-generic:xnack+";
    pinned_generic_before_unpinned: "gfx900:xnack-", HIP_6_4, "gfx9-generic gfx9-generic:xnack-" => "gfx9-generic:xnack-";
    generic_when_exact_is_mispinned: "gfx900:xnack-", HIP_6_4, "gfx900:xnack+ gfx9-generic" => "gfx9-generic";
    mi100_has_no_family: "gfx908:sramecc+:xnack-", HIP_6_4, "gfx9-generic gfx906" => "none";
    mi200_has_no_family: "gfx90a:sramecc+:xnack-", HIP_6_4, "gfx9-generic gfx9-4-generic gfx908" => "none";
    mi350_takes_generic: "gfx950:sramecc+:xnack-", HIP_6_4, "gfx942 gfx9-4-generic" => "gfx9-4-generic";
    mi300_refuses_vega_generic: "gfx942:sramecc+:xnack-", HIP_6_4, "gfx9-generic" => "none";
    generic_before_rdna4_sibling: "gfx1201", HIP_6_4, "gfx1200 gfx12-generic" => "gfx12-generic";
    gfx1250_is_not_rdna4: "gfx1250", HIP_6_4, "gfx12-generic gfx1201" => "none";
    unlisted_chip_has_no_family: "gfx1170", HIP_6_4, "gfx11-generic gfx1100" => "none";
    gfx8_on_hip5: "gfx803", HIP_5_2, "gfx8 gfx900" => "gfx8";
    gfx8_on_hip6: "gfx803", HIP_6_4, "gfx9-generic gfx8" => "gfx8";
    polaris_has_no_siblings: "gfx803", HIP_6_4, "gfx802 gfx801" => "none";
    tonga_refuses_plain_gfx803: "gfx802", HIP_5_2, "gfx803" => "none";
    gfx8_before_tonga_sibling: "gfx802", HIP_5_2, "gfx8 gfx805" => "gfx8";
    carrizo_with_xnack_takes_gfx8: "gfx801:xnack+", HIP_5_2, "gfx803 gfx8" => "gfx8";
    gfx804_means_gfx803: "gfx804", HIP_5_2, "gfx8 gfx803" => "gfx803";
    gfx800_takes_only_gfx8: "gfx800", HIP_5_2, "gfx803 gfx8" => "gfx8";
    vega_refuses_gfx8: "gfx900:xnack-", HIP_5_2, "gfx8" => "none";
    hawaii_refuses_gfx8: "gfx701", HIP_5_2, "gfx8 gfx803" => "none";
    sibling_on_hip5: "gfx1031", HIP_5_2, "gfx1030 gfx10-3-generic" => "gfx1030";
    sibling_without_generic: "gfx1035", HIP_6_4, "gfx1030 gfx1100" => "gfx1030";
    lowest_sibling_first: "gfx1030", HIP_5_2, "gfx1036 gfx1032" => "gfx1032";
    renoir_is_vega: "gfx90c:xnack-", HIP_5_2, "gfx900 gfx906 gfx90a" => "gfx900";
    sibling_pins_count: "gfx90c:xnack+", HIP_5_2, "gfx900:xnack-" => "none";
    pinned_sibling_first: "gfx902:xnack+", HIP_5_2, "gfx900 gfx909:xnack+" => "gfx909:xnack+";
    navi14_takes_navi12: "gfx1012:xnack-", HIP_5_2, "gfx1010 gfx1011" => "gfx1011";
    navi10_refuses_dot_products: "gfx1010:xnack-", HIP_5_2, "gfx1011 gfx1012" => "none";
    krackan_takes_strix: "gfx1152", HIP_5_2, "gfx1150 gfx1151" => "gfx1150";
    navi44_takes_navi48: "gfx1200", HIP_5_2, "gfx1201 gfx12-generic" => "gfx1201";
    tonga_pro_takes_tonga: "gfx805", HIP_5_2, "gfx802 gfx803" => "gfx802";
    navi33_refuses_bigger_navis: "gfx1102", HIP_5_2, "gfx1100 gfx1101" => "none";
    phoenix_refuses_navi33: "gfx1103", HIP_5_2, "gfx1102" => "none";
    vega20_refuses_vega10: "gfx906:sramecc-:xnack-", HIP_5_2, "gfx900" => "none";
    cpu_takes_nothing: "gfx000", HIP_6_4, "gfx8 gfx803 gfx9-generic" => "none";
    empty_list: "gfx1100", HIP_6_4, "" => "none";

    relabelled_generic_before_sibling: "gfx1031", HIP_6_0, "gfx1030 gfx10-3-generic" => "gfx10-3-generic";
    relabelled_generic_minds_ecc: "gfx906:sramecc+:xnack-", HIP_6_0, "gfx9-generic" => "none";
    unreported_ecc_may_be_on: "gfx906", HIP_6_4, "gfx9-generic" => "none";
    minor_versions_compare_as_numbers: "gfx1101", Loader::hip(7, 15).relabelling(false), "gfx11-generic" => "gfx11-generic";
    forbidden_relabelling_keeps_gfx8_on_polaris: "gfx803", HIP_5_2.relabelling(false), "gfx8" => "gfx8";
    forbidden_relabelling_loses_gfx8_on_tonga: "gfx802", HIP_5_2.relabelling(false), "gfx8" => "none";
    forbidden_relabelling_loses_siblings: "gfx1031", HIP_6_4.relabelling(false), "gfx1030" => "none";
    forbidden_relabelling_loses_early_generics: "gfx1031", HIP_6_0.relabelling(false), "gfx10-3-generic" => "none";
    a_family_is_no_device: "gfx11-generic", HIP_6_4, "gfx11-generic gfx1100" => "none";

    specific_cubin_first: "sm_90", CUDA, "compute_90a sm_90 sm_90a sm_80" => "sm_90a";
    newest_cubin_of_the_major: "sm_89", CUDA, "sm_80 sm_86 sm_90 compute_89" => "sm_86";
    cubins_stay_in_their_major: "sm_90", CUDA, "sm_80 sm_89 sm_100" => "none";
    newest_ptx_that_is_old_enough: "sm_120", CUDA, "compute_75 compute_90 compute_90a compute_121" => "compute_90";
    specific_code_stays_on_its_gpu: "sm_103", CUDA, "sm_100a compute_100a" => "none";
    family_ptx_stays_in_its_major: "sm_120", CUDA, "compute_100f" => "none";
    family_ptx_reaches_later_minors: "sm_103", CUDA, "compute_100f compute_90" => "compute_100f";
    tegra_takes_ptx_before_a_cards_cubin: "sm_87", CUDA, "sm_80 sm_86 compute_80" => "compute_80";
    cards_refuse_tegras_cubin: "sm_89", CUDA, "sm_87" => "none";
    nvidia_refuses_amd: "sm_90", CUDA, "gfx900 gfx8" => "none";
    amd_refuses_nvidia: "gfx900", HIP_6_4, "sm_90 compute_75" => "none";
}
