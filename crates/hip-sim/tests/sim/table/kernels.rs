//! Launches: what the runtime passes to a kernel, and what it notices of one.

use super::*;

const SUCCESS: hipError_t = hipError_t::hipSuccess;

fn global(hip: &Hip, module: hipModule_t, name: &CStr) -> (Pointer, usize) {
    let (mut address, mut len) = (null_mut(), 0);
    ok!(hip.hipModuleGetGlobal(&mut address, &mut len, module, name.as_ptr()));
    (address, len)
}

#[test]
#[ignore = "needs clang"]
fn a_kernel_learns_its_sizes_in_every_code_object_version() {
    for (target, version) in [("gfx803", 4), ("gfx803", 5), ("gfx1100", 4), ("gfx1100", 6)] {
        let (hip, image) = (Hip::new(machine(target)), object(target, version));
        let (sizes, out) = (hip.function(hip.load(&image), "sizes"), hip.malloc(24));
        assert_eq!(hip.launch(sizes, [2, 3, 4, 5, 6, 7, 0], null_mut(), &[out]), SUCCESS);
        assert_eq!(hip.read::<u32>(out, 6), [5, 6, 7, 10, 18, 28]);
    }
}

#[test]
#[ignore = "needs clang"]
fn arguments_may_come_packed() {
    let (hip, image) = (Hip::seeded(0), object("gfx1100", 5));
    let (mark, out) = (hip.function(hip.load(&image), "mark"), hip.malloc(12));
    let packed = [out as usize, 2];
    for (size, expected) in [(8, hipError_t::hipErrorInvalidValue), (12usize, SUCCESS)] {
        let mut extra = [1, packed.as_ptr() as usize, 2, &raw const size as usize, 3];
        let extra = extra.as_mut_ptr().cast();
        assert_eq!(
            call!(hip.hipModuleLaunchKernel(mark, 1, 1, 1, 2, 1, 1, 0, null_mut(), null_mut(), extra)),
            expected
        );
    }
    assert_eq!(hip.read::<u32>(out, 3), [0, u32::MAX, 1]);
}

#[test]
#[ignore = "needs clang"]
fn globals_are_relocated_constructed_and_destroyed() {
    let image =
        clang(include_str!("globals.c"), "-x c --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -fvisibility=protected");
    let hip = Hip::seeded(0);
    let (module, out) = (hip.load(&image), hip.malloc(4));
    let (table, len) = global(&hip, module, c"table");
    assert_eq!(hip.read::<u32>(table, len / 4), [11, 20, 30]);
    assert_eq!(hip.launch(hip.function(module, "follow"), block(1), null_mut(), &[out]), SUCCESS);
    assert_eq!(hip.read::<u32>(out, 1), [30]);

    let book = global(&hip, module, c"book").0;
    ok!(hip.hipMemcpy(book, (&raw const out).cast(), 8, hipMemcpyKind::hipMemcpyHostToDevice));
    ok!(hip.hipModuleUnload(module));
    assert_eq!(hip.read::<u32>(out, 1), [99]);
    hip.assert_clean();
}

#[test]
#[ignore = "needs clang"]
fn kernels_race_only_on_the_bytes_that_they_share() {
    let image = object("gfx1100", 5);
    for (first, second, offset, races) in [
        ("mark", "mark", 4, false),
        ("mark", "mark", 8, true),
        ("count", "count", 0, false),
        ("count", "mark", 0, true),
    ] {
        let hip = Hip::seeded(0);
        let (module, words) = (hip.load(&image), hip.pinned(1024));
        for (name, words) in [(first, words), (second, words.wrapping_add(offset))] {
            assert_eq!(
                hip.launch(hip.function(module, name), block(40), hip.stream(), &[words, 2 as Pointer]),
                SUCCESS
            );
        }
        ok!(hip.hipDeviceSynchronize());
        assert_eq!(hip.look().races.len(), usize::from(races), "{first} and {second} at {offset}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_kernel_reaches_only_what_a_gpu_would() {
    type Target = fn(&Hip, Pointer) -> Pointer;
    fn on_the_other_gpu(hip: &Hip) -> Pointer {
        ok!(hip.hipSetDevice(hip.gpu + 1));
        let memory = hip.malloc(4);
        ok!(hip.hipSetDevice(hip.gpu));
        memory
    }
    fn register(hip: &Hip, host: Pointer) -> Pointer {
        ok!(hip.hipHostRegister(host, 4, 0));
        host
    }
    let cases: [(Target, Option<&str>); 8] = [
        (|hip, _| hip.pinned(4), None),
        (|_, host| host, Some("pageable")),
        (register, Some("hipHostGetDevicePointer")),
        (
            |hip, mut host| {
                ok!(hip.hipHostGetDevicePointer(&raw mut host, register(hip, host), 0));
                host
            },
            None,
        ),
        (|hip, _| hip.malloc(4).wrapping_add(4), Some("out of bounds")),
        (|hip, _| Some(hip.malloc(4)).inspect(|&memory| ok!(hip.hipFree(memory))).unwrap(), Some("use after free")),
        (|hip, _| on_the_other_gpu(hip), Some("peer access is not enabled")),
        (
            |hip, _| {
                ok!(hip.hipDeviceEnablePeerAccess(hip.gpu + 1, 0));
                on_the_other_gpu(hip)
            },
            None,
        ),
    ];
    let image = object("gfx1100", 5);
    for (target, words) in cases {
        let (hip, mut host) = (Hip::new(machine("gfx1100,gfx1100")), 0u32);
        let (poke, target) = (hip.function(hip.load(&image), "poke"), target(&hip, (&raw mut host).cast()));
        assert_eq!(hip.launch(poke, block(1), null_mut(), &[target]), SUCCESS);
        if let Some(words) = words {
            assert_eq!(call!(hip.hipDeviceSynchronize()), hipError_t::hipErrorIllegalAddress);
            assert!(hip.detail().contains(words) && hip.detail().contains("poke"), "{}", hip.detail());
        } else {
            assert_eq!(hip.read::<u32>(target, 1), [1]);
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn an_endless_kernel_times_out() {
    let (hip, image) = (Hip::new(Machine::new([Gpu::default().instruction_limit(1000)])), object("gfx1100", 5));
    assert_eq!(hip.launch(hip.function(hip.load(&image), "spin"), block(1), null_mut(), &[hip.pinned(4)]), SUCCESS);
    assert_eq!(call!(hip.hipDeviceSynchronize()), hipError_t::hipErrorLaunchTimeOut);
    assert_one(&hip.look().faults, "spin");
}
