//! Which device and which object a program gets, on simulated machines.

use std::ffi::c_void;
use std::sync::OnceLock;

use hip::object::{CodeObject, Collection, NoFit, Processor, write_archive};
use hip::sim::{self, Gpu, Machine};
use hip::sys::{hipError_t, hipModule_t};
use hip::{Code, Device, Error, ErrorKind, Grid, In, InOut, Platform, Runtime};

const HIP_6_4: (u32, u32) = (6, 4);

fn machine(gpus: impl IntoIterator<Item = Gpu>, (major, minor): (u32, u32)) -> Runtime {
    Runtime::simulated(Machine::new(gpus).hip_version(major, minor)).unwrap()
}

fn gpu(name: &str) -> Gpu {
    name.parse().unwrap()
}

fn device(name: &str, release: (u32, u32)) -> Device {
    machine([gpu(name)], release).device(0).unwrap()
}

pub fn built(targets: &str) -> Code {
    Code::from_bytes(test_kernels::subset(targets)).unwrap()
}

/// Objects whose code suits the device, with the header that clang writes for another version or for pinned modes.
pub fn with_headers(objects: &[(&str, u8, u32)]) -> Code {
    let rewritten = |&(target, version, flags): &(&str, u8, u32)| {
        let mut bytes = test_kernels::object(target);
        bytes[8] = version - 2;
        bytes[48..52].copy_from_slice(&flags.to_le_bytes());
        CodeObject::parse(bytes).unwrap()
    };
    Code::from_bytes(write_archive([0; 32], &objects.iter().map(rewritten).collect::<Vec<_>>())).unwrap()
}

/// Loads `code`, checks that a kernel of it computes the right numbers, and returns the target that was loaded.
#[track_caller]
pub fn run(device: &Device, code: &Code) -> String {
    let module = device.load(code).unwrap();
    let axpy = module.kernel::<(f32, In<f32>, InOut<f32>, u32)>("axpy").unwrap();
    let stream = device.stream().unwrap();
    let ramp: Vec<f32> = (0..97u8).map(f32::from).collect();
    let (x, mut y) = (stream.upload(&ramp).unwrap(), stream.upload(&[1.0f32; 97]).unwrap());
    // SAFETY: axpy touches the first 97 elements, which both buffers have.
    unsafe { stream.launch(&axpy, Grid::cover(97, 64).unwrap(), (2.0, &x, &mut y, 97)).unwrap() };
    assert_eq!(stream.download(&y).unwrap(), ramp.iter().map(|x| 2.0 * x + 1.0).collect::<Vec<_>>());
    module.choice().target().to_string()
}

#[track_caller]
pub fn assert_error(error: &Error, kind: ErrorKind, parts: &[&str]) {
    assert!(error.kind() == kind && parts.iter().all(|part| error.to_string().contains(part)), "{error:?}");
}

#[test]
fn exact_then_family_in_any_order() {
    for list in ["gfx1030 gfx10-3-generic gfx11-generic", "gfx11-generic gfx10-3-generic gfx1030"] {
        let code = built(list);
        for (name, expected) in [("gfx1030", "gfx1030"), ("gfx1032", "gfx10-3-generic"), ("gfx1152", "gfx11-generic")] {
            let device = device(name, HIP_6_4);
            assert_eq!(device.choose(&code).unwrap()[0].target().to_string(), expected);
            assert_eq!(sim::inspect(device.as_raw()).unwrap().modules, 0, "asking must load nothing");
            assert_eq!(run(&device, &code), expected);
        }
    }
}

#[test]
fn no_fit_is_typed_and_its_advice_works() {
    let device = device("gfx1201", HIP_6_4);
    let error = device.load(&built("gfx1030 gfx11-generic")).unwrap_err();
    let name = &device.properties().name;
    assert_error(&error, ErrorKind::NoCode, &[name, "gfx1201", "gfx11-generic, gfx1030", "Add gfx12-generic"]);
    let advice = error.cause::<NoFit>().unwrap().advice().unwrap();
    assert_eq!(run(&device, &built(&format!("gfx1030 {advice}"))), "gfx12-generic");
}

#[test]
fn only_a_sibling_stands_in_and_only_if_allowed() {
    let (navi22, code) = (device("gfx1031", (5, 2)), built("gfx1030 gfx1010"));
    assert_eq!(run(&navi22, &code), "gfx1030");
    assert_error(&navi22.load(&code.without_relabelling()).unwrap_err(), ErrorKind::NoCode, &["forbidden"]);

    let navi31 = with_headers(&[("gfx11-generic", 5, 0x41)]);
    assert_eq!(run(&device("gfx1100", HIP_6_4), &navi31), "gfx1100");
    for neighbour in ["gfx1101", "gfx1102", "gfx1103", "gfx1151"] {
        assert_error(&device(neighbour, HIP_6_4).load(&navi31).unwrap_err(), ErrorKind::NoCode, &["Add gfx11-generic"]);
    }
}

#[test]
fn the_default_targets_run_on_every_gpu_that_was_sold() {
    let code = Code::from_static(test_kernels::COMMON);
    for chip in Processor::all().iter().filter(|chip| !chip.products().is_empty()) {
        for release in [(6, 3), HIP_6_4] {
            run(&device(&chip.target().to_string(), release), &code);
        }
    }
}

#[test]
fn a_device_with_code_is_taken_and_discrete_comes_first() {
    let integrated = || gpu("gfx1036").memory_size(64 << 30);
    for (gpus, discrete) in [([integrated(), gpu("gfx1100")], 1), ([gpu("gfx1100"), integrated()], 0)] {
        let runtime = machine(gpus, HIP_6_4);
        assert_eq!(runtime.devices().len(), 2);
        let best = |targets| runtime.best_for(&built(targets)).map(|device| device.index());
        assert_eq!(best("gfx11-generic").unwrap(), discrete);
        assert_eq!(best("gfx10-3-generic gfx11-generic").unwrap(), discrete);
        assert_eq!(best("gfx1030").unwrap(), 1 - discrete);
        assert_error(&best("gfx90a").unwrap_err(), ErrorKind::NoCode, &["gfx1036", "gfx1100"]);

        let both = built("gfx10-3-generic gfx11-generic");
        assert_eq!(run(&runtime.device(1 - discrete).unwrap(), &both), "gfx10-3-generic");
        assert_eq!(run(&runtime.device(discrete).unwrap(), &built("gfx11-generic")), "gfx11-generic");
        assert_error(&runtime.device(2).unwrap_err(), ErrorKind::NoDevice, &["gfx1036", "gfx1100"]);
    }
}

#[test]
fn an_apu_is_known_by_the_table_or_by_the_runtime() {
    let code = Code::from_static(test_kernels::COMMON);
    for apu in [gpu("gfx90c").integrated(false), gpu("gfx942").integrated(true)] {
        assert_eq!(machine([apu, gpu("gfx942")], HIP_6_4).best_for(&code).unwrap().index(), 1);
    }
}

#[test]
fn hexadecimal_names_keep_their_modes_and_their_families() {
    let code = built("gfx9-generic gfx90a");
    for (name, expected) in [("gfx90c:xnack+", "gfx9-generic"), ("gfx90a:sramecc+:xnack-", "gfx90a")] {
        let device = device(name, HIP_6_4);
        assert_eq!((device.target().to_string(), run(&device, &code)), (name.into(), expected.into()));
    }
}

#[test]
fn a_stated_mode_must_be_the_devices() {
    let (off, on) = (("gfx90a", 4, 0x63f), ("gfx90a", 4, 0x73f));
    let mi200 = device("gfx90a:sramecc+:xnack+", HIP_6_4);
    assert_eq!(run(&mi200, &with_headers(&[off, on])), "gfx90a:xnack+");
    let error = mi200.load(&with_headers(&[off])).unwrap_err();
    assert_error(&error, ErrorKind::NoCode, &["needs xnack-, and the GPU has xnack+", "Add gfx90a:xnack+"]);
    let error = mi200.load(&with_headers(&[("gfx90a", 4, 0x93f)])).unwrap_err();
    assert_error(&error, ErrorKind::NoCode, &["needs sramecc-, and the GPU has sramecc+"]);

    let renoir = with_headers(&[("gfx900", 4, 0x232), ("gfx900", 4, 0x132)]);
    assert_eq!(run(&device("gfx90c:xnack+", HIP_6_4), &renoir), "gfx90c");
    assert_eq!(run(&device("gfx90c:xnack-", HIP_6_4), &renoir), "gfx90c:xnack-");
}

#[test]
fn vegas_generic_code_is_kept_from_ecc() {
    let code = built("gfx9-generic gfx900");
    for release in [(6, 0), HIP_6_4] {
        assert_eq!(run(&device("gfx906:sramecc-", release), &code), "gfx9-generic");
        let error = device("gfx906:sramecc+", release).load(&code).unwrap_err();
        assert_error(&error, ErrorKind::NoCode, &["ECC", "Add gfx906"]);
    }
}

#[test]
fn gfx8_runs_on_all_of_its_family() {
    for name in ["gfx801:xnack+", "gfx802", "gfx803", "gfx805", "gfx810"] {
        assert_eq!(run(&device(name, (5, 2)), &built("gfx8 gfx900")), "gfx8");
    }
}

#[test]
fn an_empty_rocm_7_says_that_rebuilding_will_not_help() {
    let error = |release| machine([], release).best_for(&built("gfx8")).unwrap_err();
    assert_error(&error((7, 2)), ErrorKind::NoDevice, &["HIP 7.2", "stock ROCm 7", "rebuilding kernels will not help"]);
    assert!(!error(HIP_6_4).to_string().contains("ROCm 7"));
}

#[test]
fn each_release_gets_an_object_that_it_reads() {
    let code = built("gfx10-3-generic gfx1030");
    for (release, expected, version) in [
        ((5, 2), "gfx1030", 4),
        ((5, 7), "gfx10-3-generic", 5),
        ((6, 0), "gfx10-3-generic", 5),
        ((6, 3), "gfx10-3-generic", 5),
        ((7, 2), "gfx10-3-generic", 6),
    ] {
        let device = device("gfx1031", release);
        assert_eq!(run(&device, &code), expected);
        assert_eq!(device.load(&code).unwrap().object().version(), Some(version));
    }

    let clangs_default = with_headers(&[("gfx10-3-generic", 6, 0x36)]);
    assert_eq!(run(&device("gfx1030", (6, 0)), &clangs_default), "gfx1030");
    let error = device("gfx1030", (5, 2)).load(&clangs_default).unwrap_err();
    assert_error(&error, ErrorKind::NoCode, &["code object v6", "HIP 5.2", "again as code object v4"]);
}

type Load = unsafe extern "C" fn(*mut hipModule_t, *const c_void) -> hipError_t;

/// A gfx1031 on a HIP 6.4 that refuses code objects above version `NEWEST`.
fn choosy<const NEWEST: u8>() -> Device {
    static LOAD: OnceLock<Load> = OnceLock::new();

    unsafe extern "C" fn load<const NEWEST: u8>(module: *mut hipModule_t, image: *const c_void) -> hipError_t {
        // SAFETY: `hip` passes a whole bare ELF, and the rest is the simulator's own function.
        unsafe {
            let is_refused = *image.cast::<u8>().add(8) + 2 > NEWEST;
            if is_refused { hipError_t::hipErrorNoBinaryForGpu } else { LOAD.wait()(module, image) }
        }
    }

    let started = Machine::new([gpu("gfx1031")]).start().unwrap();
    let mut table = started.table();
    let real = table.hipModuleLoadData.replace(load::<NEWEST>).unwrap();
    LOAD.get_or_init(|| real);
    // SAFETY: the table is the simulator's, and a refusal has no effect.
    unsafe { Runtime::from_table(Platform::Sim, table, Some(started.ordinals())) }.unwrap().device(0).unwrap()
}

#[test]
fn a_refused_object_gives_way_to_the_next() {
    let code = built("gfx10-3-generic gfx1030");
    let refuses_generics = choosy::<5>();
    assert_eq!(run(&refuses_generics, &code), "gfx10-3-generic");
    assert!(refuses_generics.load(&code).unwrap().choice().is_relabelled());
    assert_eq!(run(&choosy::<4>(), &code), "gfx1030");

    let attempts = ["gfx10-3-generic (code object v6)", "gfx1030 (code object v4)", "HIP 6.4"];
    assert_error(&choosy::<3>().load(&code).unwrap_err(), ErrorKind::NoCode, &attempts);
}

#[test]
fn a_damaged_object_never_reaches_the_runtime_and_gives_way_too() {
    let mut archive = test_kernels::subset("gfx1030 gfx10-3-generic");
    *archive.last_mut().unwrap() ^= 1;
    assert!(Collection::parse(&archive).unwrap().unpack(1).is_err());
    let device = device("gfx1031", HIP_6_4);
    assert_eq!(run(&device, &Code::from_bytes(archive).unwrap()), "gfx1030");

    let half = Code::from_bytes(&test_kernels::object("gfx1030")[..5000]).unwrap();
    assert_error(&device.load(&half).unwrap_err(), ErrorKind::InvalidCode, &["truncated"]);
}
