//! Holds the declarations against the vendors' headers.

use std::mem::offset_of;

use library_tests::headers::Declarations;

use crate::amd::RCCL;
use crate::generated::*;
use crate::library::CONFIG_MAGIC;

fn declarations(header: &str) -> Declarations {
    // Each release appends fields, and reads no more of them than the stated size and version allow.
    macro_rules! offsets {
        ($($field:ident)*) => {
            [$((concat!("offsetof(ncclConfig_t, ", stringify!($field), ")"), offset_of!(ncclConfig_t, $field) as i64)),*]
        };
    }
    Declarations::of(header)
        .functions(&RCCL, Table::SIGNATURES)
        .constants_used_in(env!("CARGO_MANIFEST_DIR"))
        .spelling("NCCL_VERSION_CODE", "NCCL_VERSION(2, 27, 7)")
        .constants(offsets!(size magic version blocking cgaClusterSize minCTAs maxCTAs netName splitShare))
        .constants([("(ncclConfig_t NCCL_CONFIG_INITIALIZER).magic", CONFIG_MAGIC.into())])
        .constants([("NCCL_CONFIG_UNDEF_INT", i32::MIN.into())])
        // An older release has no non-blocking mode, and is refused for lack of its function.
        .only_if("NCCL_VERSION_CODE >= 21400", &["Config", "CONFIG", "ncclInProgress"])
}

#[test]
#[ignore = "needs clang, and the headers of `.ci/libraries install`"]
fn declarations_agree_with_two_releases_of_rccl() {
    declarations("rccl/rccl.h").check_amd();
}

#[test]
#[ignore = "needs clang, and the headers of `.ci/libraries install`"]
fn declarations_agree_with_two_releases_of_nccl() {
    declarations("nccl.h").check_nvidia();
}
