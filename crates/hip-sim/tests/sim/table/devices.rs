//! Machines, their versions and their GPUs.

use std::mem::MaybeUninit;

use super::*;

fn properties(hip: &Hip, ordinal: i32) -> hipDeviceProp_tR0600 {
    let mut properties = MaybeUninit::uninit();
    ok!(hip.hipGetDevicePropertiesR0600(properties.as_mut_ptr(), ordinal));
    // SAFETY: the call succeeded.
    unsafe { properties.assume_init() }
}

fn text(characters: &[std::ffi::c_char]) -> String {
    characters.iter().map(|&c| c as u8 as char).take_while(|&c| c != '\0').collect()
}

#[test]
fn each_gpu_describes_itself() {
    let hip = Hip::new(machine("gfx1036,GFX90A:xnack+,gfx803"));
    let described = (0..3).map(|index| properties(&hip, hip.gpu + index));
    let described: Vec<_> = described.map(|gpu| (text(&gpu.gcnArchName), gpu.warpSize, gpu.integrated)).collect();
    assert_eq!(
        described,
        [("gfx1036".into(), 32, 1), ("gfx90a:sramecc+:xnack+".into(), 64, 0), ("gfx803".into(), 64, 0)]
    );
}

#[test]
fn hip_5_has_only_the_old_layout_and_the_old_memory_types() {
    let hip = Hip::new(machine("gfx90c").hip_version(5, 7));
    assert!(hip.table.hipGetDevicePropertiesR0600.is_none());
    let mut bytes = [0x55; 800];
    ok!(hip.hipGetDeviceProperties(bytes.as_mut_ptr().cast(), hip.gpu));
    assert_eq!(text(&bytes[396..]), "gfx90c:xnack-");
    assert_eq!(bytes[392..396], 912i32.to_le_bytes().map(|byte| byte as _));
    assert_eq!(bytes[792..], [0x55; 8]);

    let mut attributes = [0u32; 8];
    ok!(hip.hipPointerGetAttributes(attributes.as_mut_ptr().cast(), hip.malloc(1)));
    assert_eq!(attributes[0], 1);
}

#[test]
fn each_table_tells_its_own_version() {
    for (major, minor, expected) in [(5, 2, 50_200_000), (6, 4, 60_400_000), (7, 15, 71_500_000)] {
        let (hip, mut version) = (Hip::new(machine("gfx1030").hip_version(major, minor)), 0);
        ok!(hip.hipRuntimeGetVersion(&mut version));
        assert_eq!(version, expected);
    }
    assert!(machine("gfx1030").hip_version(6, 5).start().unwrap_err().to_string().contains("the versions are"));
    assert!(machine("gfx803").hip_version(7, 0).start().unwrap_err().to_string().contains("does not support gfx803"));
}

#[test]
fn a_machine_without_gpus_finds_none() {
    let (_other, started) = (Hip::seeded(0), Machine::new([]).start().unwrap());
    let (hip, mut count) = (Hip { table: started.table(), gpu: 0 }, -1);
    assert_eq!(call!(hip.hipGetDeviceCount(&mut count)), hipError_t::hipErrorNoDevice);
    assert_eq!((count, started.ordinals().len()), (0, 0));
}

#[test]
fn machines_do_not_disturb_each_other() {
    let first = Hip::seeded(0);
    let stream = first.stream();
    first.fill(first.malloc(8), 1, 8, stream);

    let second = Hip::seeded(0);
    ok!(second.hipDeviceSynchronize());
    assert_eq!(call!(second.hipDeviceEnablePeerAccess(first.gpu, 0)), hipError_t::hipErrorInvalidDevice);
    assert_eq!(second.look(), Snapshot::default());
    assert_eq!(first.look().queued, 1);
    // A handle leads to its own machine, whichever GPU is current.
    ok!(first.hipStreamSynchronize(stream));
    assert_eq!(first.look().queued, 0);
}

#[test]
fn null_results_and_unknown_codes_are_survived() {
    let hip = Hip::seeded(0);
    assert_eq!(call!(hip.hipMalloc(null_mut(), 8)), hipError_t::hipErrorInvalidValue);
    assert_eq!(call!(hip.hipStreamCreateWithFlags(null_mut(), 0)), hipError_t::hipErrorInvalidValue);
    assert_eq!(hip.look(), Snapshot::default());
    assert_eq!([call!(hip.hipGetLastError()).0, call!(hip.hipGetLastError()).0], [1, 0]);
    for (code, expected) in [(700, c"hipErrorIllegalAddress"), (4242, c"hipErrorUnknown")] {
        let name = call!(hip.hipGetErrorName(hipError_t(code)));
        // SAFETY: the names are static C strings.
        assert_eq!(unsafe { CStr::from_ptr(name) }, expected);
    }
}
