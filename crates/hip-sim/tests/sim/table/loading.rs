//! What each version of HIP loads.

use std::collections::HashMap;

use Form::*;

use super::*;

#[derive(Clone, Copy, Debug)]
enum Form {
    AsBuilt,
    /// With the GPU's own processor in its header.
    Relabelled,
    RelabelledAsV5,
    PortableGfx8,
    Bundled,
    Compressed,
}

const VERSIONS: [(u32, u32); 5] = [(5, 2), (6, 0), (6, 1), (6, 3), (6, 4)];
const UNLISTED: u32 = u32::MAX;

/// GPUs, target, code object version, form, and what `hipModuleLoadData` returned in AMD's HIP 5.2.3, 6.0.2, 6.1.0,
/// 6.3.3 and 6.4.3 over a mock driver.
const VERDICTS: &[(&str, &str, u8, Form, [u32; 5])] = &[
    ("gfx1030", "gfx1030", 4, AsBuilt, [0, 0, 0, 0, 0]),
    ("gfx1030", "gfx1030", 5, AsBuilt, [303, 0, 0, 0, 0]),
    ("gfx1030", "gfx1030", 6, AsBuilt, [303, 303, 209, 0, 0]),
    ("gfx1031", "gfx1030", 4, AsBuilt, [303, 303, 209, 209, 209]),
    ("gfx1031", "gfx1030", 4, Relabelled, [0, 0, 0, 0, 0]),
    ("gfx1036", "gfx1030", 4, AsBuilt, [UNLISTED, 303, 209, 209, 209]),
    ("gfx1036", "gfx1030", 4, Relabelled, [UNLISTED, 0, 0, 0, 0]),
    ("gfx1036", "gfx1030", 5, Relabelled, [UNLISTED, 0, 0, 0, 0]),
    ("gfx1102", "gfx1100", 4, AsBuilt, [UNLISTED, 303, 209, 209, 209]),
    ("gfx1102", "gfx1100", 4, Relabelled, [UNLISTED, 0, 0, 0, 0]),
    ("gfx1031", "gfx10-3-generic", 6, AsBuilt, [303, 303, 209, 209, 0]),
    ("gfx1031", "gfx10-3-generic", 6, Relabelled, [303, 303, 209, 0, 0]),
    ("gfx1031", "gfx10-3-generic", 6, RelabelledAsV5, [303, 0, 0, 0, 0]),
    ("gfx1101", "gfx11-generic", 6, AsBuilt, [UNLISTED, 303, 209, 209, 0]),
    ("gfx1101", "gfx11-generic", 6, RelabelledAsV5, [UNLISTED, 0, 0, 0, 0]),
    ("gfx1201", "gfx12-generic", 6, AsBuilt, [UNLISTED, UNLISTED, UNLISTED, 209, 0]),
    ("gfx1201", "gfx12-generic", 6, RelabelledAsV5, [UNLISTED, UNLISTED, UNLISTED, 0, 0]),
    ("gfx906", "gfx9-generic", 6, AsBuilt, [303, 303, 209, 209, 0]),
    ("gfx906", "gfx9-generic", 6, RelabelledAsV5, [303, 0, 0, 0, 0]),
    ("gfx942", "gfx9-4-generic", 6, AsBuilt, [UNLISTED, 303, 209, 209, 0]),
    ("gfx942", "gfx9-4-generic", 6, RelabelledAsV5, [UNLISTED, 0, 0, 0, 0]),
    ("gfx803", "gfx803", 4, AsBuilt, [0, 0, 0, 0, 0]),
    ("gfx803", "gfx803", 4, PortableGfx8, [0, 0, 0, 0, 0]),
    ("gfx803", "gfx802", 4, AsBuilt, [303, 303, 209, 209, 209]),
    ("gfx90a", "gfx90a", 4, AsBuilt, [0, 0, 0, 0, 0]),
    ("gfx90a", "gfx90a:xnack-", 4, AsBuilt, [0, 0, 0, 0, 0]),
    ("gfx90a", "gfx90a:xnack+", 4, AsBuilt, [303, 303, 209, 209, 209]),
    ("gfx1030", "gfx1030", 4, Bundled, [0, 0, 0, 0, 0]),
    ("gfx1030", "gfx1030", 4, Compressed, [218, 218, 218, 1, 0]),
    ("gfx1030,gfx906", "gfx1030", 4, AsBuilt, [0, 0, 0, 0, 0]),
    ("gfx1030,gfx906", "gfx1030", 4, Bundled, [0, 0, 0, 0, 0]),
];

#[test]
#[ignore = "needs clang"]
fn each_version_gives_the_real_verdicts() {
    let mut built = HashMap::new();
    for &(gpus, target, version, form, expected) in VERDICTS {
        let flags = match form {
            Bundled => "",
            Compressed => "--offload-compress",
            PortableGfx8 => "--no-gpu-bundle-output -Xclang -target-feature -Xclang +xnack-support",
            _ => "--no-gpu-bundle-output",
        };
        let flags = format!("{flags} -mcode-object-version={version}");
        let mut image = built.entry((target, flags.clone())).or_insert_with(|| compile(target, &flags)).clone();
        if let Relabelled | RelabelledAsV5 = form {
            (image[48], image[51]) = (hip_sim::gpu::Chip::from_name(gpus).unwrap().machine(), 0);
        }
        if let RelabelledAsV5 = form {
            image[8] = 3;
        }
        let verdicts = VERSIONS.map(|(major, minor)| {
            let machine = machine(gpus).hip_version(major, minor);
            machine.clone().start().map_or(UNLISTED, |_| Hip::new(machine).try_load(&image).0)
        });
        assert_eq!(verdicts, expected, "{target} v{version} {form:?} on {gpus}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_refusal_says_why() {
    let hip = Hip::new(machine("gfx90a"));
    for (image, words) in [
        (object("gfx11-generic", 6), "the object is for gfx11-generic, and the GPU is gfx90a:sramecc+:xnack-"),
        (object("gfx90a:sramecc-", 5), "needs sramecc-"),
        (compile("gfx908", ""), "the bundle has no entry"),
    ] {
        assert_eq!(hip.try_load(&image), hipError_t::hipErrorNoBinaryForGpu);
        assert!(hip.detail().contains(words), "{}", hip.detail());
    }
}

#[test]
#[ignore = "needs clang"]
#[cfg(target_os = "linux")]
fn no_damage_to_an_image_crashes_the_loader() {
    let (hip, image) = (Hip::new(machine("gfx1030")), object("gfx1030", 5));
    // Whatever follows a truncated image in memory is taken for the rest of it.
    let mut half = image[..image.len() / 2].to_vec();
    half.resize(image.len(), 0xff);
    assert_eq!(hip.try_load(&half), hipError_t::hipErrorInvalidImage);
    assert_one(&hip.look().misuse, "shorter than its headers say");

    let mut random = fastrand::Rng::with_seed(1);
    for image in [image, compile("gfx1030", ""), compile("gfx1030", "--offload-compress")] {
        let refused = (0..1000).filter(|_| {
            let mut damaged = image.clone();
            (0..4).for_each(|_| damaged[random.usize(..image.len())] ^= 1 << random.u8(..8));
            let status = hip.try_load(&damaged);
            assert_ne!(status, hipError_t::hipErrorUnknown, "the loader panicked");
            status != hipError_t::hipSuccess
        });
        assert!(refused.count() > 50);
    }
}

#[test]
#[ignore = "needs clang"]
fn what_would_crash_the_real_runtime_is_recorded() {
    let (hip, mut image) = (Hip::new(machine("gfx1030,gfx1030")), object("gfx1030", 4));
    let module = hip.load(&image);
    let look_up = || call!(hip.hipModuleGetFunction(&mut null_mut(), module, c"mark".as_ptr()));
    ok!(hip.hipSetDevice(hip.gpu + 1));
    assert_eq!(look_up(), hipError_t::hipErrorInvalidDevice);
    assert_one(&hip.look().misuse, "wrong current device");

    ok!(hip.hipSetDevice(hip.gpu));
    image[1000] ^= 1;
    assert_eq!(look_up(), hipError_t::hipErrorInvalidImage);
    assert_one(&hip.look().misuse[1..], "the image was changed");
    image[1000] ^= 1;

    let function = hip.function(module, "count");
    assert_eq!(hip.launch(function, block(1), hip.stream(), &[hip.malloc(4)]), hipError_t::hipSuccess);
    ok!(hip.hipModuleUnload(module));
    assert_one(&hip.look().misuse[2..], "unloaded under queued work");
    assert_eq!(call!(hip.hipDeviceSynchronize()), hipError_t::hipErrorIllegalAddress);
    assert_eq!(hip.launch(function, block(1), null_mut(), &[null_mut()]), hipError_t::hipErrorInvalidHandle);
}
