//! What the compiler is told decides what kernels compute. These run them on the simulator.

use hip::sim::Machine;
use hip::{Code, Device, Grid, InOut, Pod, Runtime};
use hip_build::Build;
use hip_object::write_archive;

use crate::support::*;

fn gpu(chip: &str) -> Device {
    Runtime::simulated(Machine::new([chip.parse().unwrap()])).unwrap().device(0).unwrap()
}

fn code(build: &Build) -> Code {
    Code::from_bytes(write_archive([0; 32], &build.objects().unwrap())).unwrap()
}

/// Runs one thread of the kernel `k` on `values`.
fn run<T: Pod>(chip: &str, build: &Build, values: &[T]) -> Vec<T> {
    let gpu = gpu(chip);
    let kernel = gpu.load(&code(build)).unwrap().kernel::<(InOut<T>,)>("k").unwrap();
    let stream = gpu.stream().unwrap();
    let mut buffer = stream.upload(values).unwrap();
    // SAFETY: each kernel here stays within the values that its test gives.
    unsafe { stream.launch(&kernel, Grid::cover(1, 1).unwrap(), (&mut buffer,)) }.unwrap();
    stream.download(&buffer).unwrap()
}

#[test]
#[ignore = "needs clang"]
fn gfx8_keeps_subnormals_unless_speed_is_asked_for() {
    let package = Package::new("extern \"C\" __global__ void k(float* x) { x[0] *= x[1]; }");
    let product =
        |flags: &[&str]| run("gfx803", package.build().targets("gfx8").flags(flags.to_vec()), &[1e30f32, 1e-39])[0];
    assert_eq!(product(&[]), 1e30 * 1e-39);
    assert_eq!([product(&["-ffast-math"]), product(&["-fgpu-flush-denormals-to-zero"])], [0.0; 2]);
}

#[test]
#[ignore = "needs clang"]
fn addresses_that_step_back_on_opposite_conditions_are_both_right() {
    let package = Package::new(
        "#include <hip/hip_runtime.h>
        extern \"C\" __global__ void k(int* x) {
            const int* q = x + 4 + threadIdx.x;
            bool less = x[threadIdx.x] < x[threadIdx.x + 1];
            int first = *(q - !less), second = *(q - less);
            x[0] = first, x[1] = second;
        }",
    );
    for (target, chip) in [("gfx8", "gfx803"), ("gfx11-generic", "gfx1100")] {
        let build = package.build().targets(target).clone();
        assert_eq!(run(chip, &build, &[1, 0, 20, 30, 40, 50])[..2], [30, 40]);
        assert_eq!(run(chip, &build, &[0, 1, 20, 30, 40, 50])[..2], [40, 30]);
    }
}

#[test]
#[ignore = "needs clang"]
fn gfx950_never_gets_the_matrix_code_of_its_family() {
    let package = Package::new(
        "typedef float four __attribute__((vector_size(16)));
        extern \"C\" __global__ void k(four* x) { *x = MATRIX ? __builtin_amdgcn_mfma_f32_16x16x4f32(1, 2, *x, 0, 0, 0) : -*x; }",
    );
    let build = |matrix: u8| {
        package
            .build()
            .targets("gfx9-4-generic")
            .when("gfx9-4-generic", |options| options.define("MATRIX", matrix))
            .clone()
    };
    assert_eq!(built(&build(0)), targets("gfx9-4-generic"));
    gpu("gfx950").load(&code(&build(0))).unwrap();
    assert_eq!(built(&build(1)), targets("gfx9-4-generic gfx950"));
    gpu("gfx950").load(&code(&build(1))).unwrap();

    let family_alone = Code::from_bytes(write_archive([0; 32], &build(1).objects().unwrap()[..1])).unwrap();
    gpu("gfx942").load(&family_alone).unwrap();
    assert_says(gpu("gfx950").load(&family_alone).unwrap_err(), &["matrix instructions", "Add gfx950"]);
}

#[test]
#[ignore = "needs clang"]
fn only_debug_profiles_get_source_lines_and_the_code_is_the_same() {
    use object::{Object, ObjectSection};

    let package = Package::new(FILL);
    let sections = |build: &mut Build| {
        let objects = unpack(&build.targets("gfx1030").try_compile("k").unwrap());
        let file = object::read::elf::ElfFile64::<object::LittleEndian>::parse(objects[0].bytes()).unwrap();
        let has_text = objects[0].bytes().windows(FILL.len()).any(|bytes| bytes == FILL.as_bytes());
        assert_eq!(has_text, file.section_by_name(".debug_line").is_some());
        (has_text, file.section_by_name(".text").unwrap().data().unwrap().to_vec())
    };
    let (has_lines, code) = sections(package.build().env("PROFILE", "release"));
    assert!(!has_lines);
    assert_eq!(sections(package.build().env("PROFILE", "debug")), (true, code.clone()));
    let mut refresh = package.build();
    refresh.env("PROFILE", "debug").committed("generated").env("HIP_BUILD_REFRESH", "my-app");
    assert_eq!(sections(&mut refresh), (false, code));
}
