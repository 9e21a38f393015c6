//! The checks in `kernels/`, built by clang and run on the simulator.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::process::Command;

use hip::object::CodeObject;
use hip::{Code, Grid, InOut};

use crate::support::{CHIPS, build, build_with_rocm, object, run_checks, simulated, source, try_text};

fn holds_on_every_chip(file: &str) {
    for chip in CHIPS {
        run_checks(&simulated(chip), &object(build(source(file), chip).define("FIRST_ATTEMPT", 1)));
    }
}

#[test]
#[ignore = "needs clang and ROCm's device libraries"]
fn hip_source_means_what_amd_documents() {
    holds_on_every_chip("meaning.hip");
}

#[test]
#[ignore = "needs clang and ROCm's device libraries"]
fn a_cuda_warp_has_32_lanes_on_every_chip() {
    holds_on_every_chip("warps.cu");
}

#[test]
#[ignore = "needs clang and ROCm's device libraries"]
fn cuda_has_its_types_and_intrinsics_on_every_chip() {
    holds_on_every_chip("types.cu");
}

#[test]
#[ignore = "needs clang and ROCm's device libraries"]
fn cuda_has_its_rarer_intrinsics() {
    run_checks(&simulated("gfx803"), &object(&build(source("rare.cu"), "gfx803")));
}

#[test]
#[ignore = "needs clang"]
fn inline_ptx_that_no_kernel_reaches_is_ignored() {
    let text = r#"#include "check.h"
        static __device__ void copy(void* to, const void* from) {
            int address = __cvta_generic_to_shared(to);
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" :: "r"(address), "l"(from));
        }
        template <bool IsFast> __device__ float power(float x) {
            if constexpr (IsFast) asm("ex2.approx.f32 %0, %0;" : "+f"(x));
            else x = exp2f(x);
            return x;
        }
        KERNEL(other_assembly_still_counts) {
            int seven = 0;
            if (opaque(true)) asm("v_mov_b32 %0, 7" : "=v"(seven)); else asm volatile("" ::: "memory");
            CHECK(power<false>(opaque(3.0f)) == 8 && seven == 7);
        }"#;
    run_checks(&simulated("gfx90a"), &try_text("k.cu", text, |path| build(path, "gfx90a")).unwrap());
}

#[test]
#[ignore = "needs clang and ROCm's device libraries"]
fn the_cpp_library_works_in_kernels() {
    run_checks(&simulated("gfx1100"), &object(build(source("library.hip"), "gfx1100").code_object_version(5)));
}

#[test]
#[ignore = "needs clang and ROCm's device libraries"]
fn float_and_system_atomics_work_on_pinned_memory() -> hip::Result<()> {
    let text = r#"#include <hip/hip_runtime.h>
        extern "C" __global__ void k(int* x) {
            atomicAdd((double*)x, 1), atomicAdd((float*)x + 2, 1), atomicMax((float*)x + 3, threadIdx.x);
            atomicMin_system(x + 4, -threadIdx.x), atomicOr_system(x + 5, threadIdx.x);
        }"#;
    for chip in CHIPS {
        let (gpu, object) = (simulated(chip), try_text("k.hip", text, |path| build(path, chip)).unwrap());
        let kernel = gpu.load(&Code::from_bytes(object.bytes())?)?.kernel::<(InOut<i32>,)>("k")?;
        let mut pinned = gpu.pinned::<i32>(6)?;
        // SAFETY: the kernel uses six words.
        unsafe { gpu.stream()?.launch(&kernel, Grid::new(1, 64)?, (&mut pinned,))? };
        let bits = |value: f32| value.to_bits().cast_signed();
        assert_eq!(*pinned.read()?, [0, (64f64.to_bits() >> 32) as i32, bits(64.0), bits(63.0), -63, 63]);
    }
    Ok(())
}

/// The mnemonics of the atomic instructions in an object.
fn atomics_in(object: &CodeObject) -> BTreeSet<String> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(object.bytes()).unwrap();
    let output = Command::new("llvm-objdump").arg("--disassemble").arg(file.path()).output().unwrap();
    let listing = String::from_utf8(output.stdout).unwrap();
    listing.split_whitespace().filter(|word| word.contains("_atomic_")).map(String::from).collect()
}

/// The choice decides whether they work on pinned memory, and this does not rest on the simulator's model of that.
#[test]
#[ignore = "needs clang, llvm-objdump and ROCm's headers"]
fn float_and_system_atomics_use_the_instructions_that_amds_do() {
    let text = r#"#include <hip/hip_runtime.h>
        __global__ void k(float* single, double* twice, int* whole, int n) {
            atomicAdd(single, 1.0f), atomicAdd(twice, 1.0), atomicMin_system(whole, n), atomicOr_system(whole + 1, n);
        }"#;
    for chip in CHIPS {
        let [ours, amds] = [build, build_with_rocm]
            .map(|headers| atomics_in(&try_text("k.hip", text, |path| headers(path, chip)).unwrap()));
        assert!(!ours.is_empty());
        assert_eq!(ours, amds, "{chip}");
    }
}

#[test]
#[ignore = "needs clang and ROCm's headers"]
fn cuda_source_is_the_same_where_rocm_is_installed() {
    run_checks(&simulated("gfx90a"), &object(&build_with_rocm(source("warps.cu"), "gfx90a")));
}

#[test]
#[ignore = "needs clang and ROCm's headers"]
fn the_wavefront_macro_follows_the_chip_and_the_flag_under_both_sets_of_headers() {
    let text =
        "#include <hip/hip_runtime.h>\n#if __AMDGCN_WAVEFRONT_SIZE != LANES\n#error\n#endif\n__global__ void k() {}";
    for (chip, flag, lanes) in [("gfx90a", "-O1", 64), ("gfx1100", "-O1", 32), ("gfx1100", "-mwavefrontsize64", 64)] {
        for headers in [build, build_with_rocm] {
            try_text("k.hip", text, |path| headers(path, chip).define("LANES", lanes).flag(flag).clone()).unwrap();
        }
    }
}

#[test]
#[ignore = "needs clang and ROCm's device libraries"]
fn a_source_may_pose_as_an_older_gpu_and_define_what_that_lacks() {
    run_checks(&simulated("gfx1100"), &object(build(source("older.cu"), "gfx1100").define("__CUDA_ARCH__", 520)));
}

#[test]
#[ignore = "needs clang and ROCm's device libraries"]
fn host_code_is_ignored_but_instantiates_the_kernels_that_it_launches() {
    for file in ["program.hip", "program.cu"] {
        let object = object(&build(source(file), "gfx90a"));
        assert!(object.kernel("_Z7advanceIiLi3EEvPT_").is_some(), "{file}");
        run_checks(&simulated("gfx90a"), &object);
    }
}

/// Every word of the headers that is neither reserved nor a keyword belongs to an API, or is hidden from macros.
#[test]
#[ignore = "needs clang and ROCm's device libraries"]
fn macros_do_not_reach_into_the_headers() {
    let letters = ('A'..='Z').chain('a'..='z').map(String::from);
    let words = "address bytes count data depth device global height lane mask max min n name off predicate shared size \
        type uchar uint value width BLOCK DTYPE Lanes Real TILE Type";
    let macros = Vec::from_iter(letters.chain(words.split_whitespace().map(String::from)));
    for (name, headers) in [
        ("k.hip", "hip/hip_fp8.h hip/hip_bfloat16.h hip/hip_complex.h hip/hip_cooperative_groups.h"),
        ("k.cu", "cuda_fp8.h cuComplex.h cooperative_groups/reduce.h cuda_pipeline.h"),
    ] {
        let includes = String::from_iter(headers.split(' ').map(|header| format!("#include <{header}>\n")));
        let uses = String::from_iter(macros.iter().map(|name| format!("static_assert({name} == 7, \"\");\n")));
        let with_macros = |path| {
            let mut build = build(path, "gfx90a");
            macros.iter().for_each(|name| _ = build.define(name, "(3 + 4)"));
            build
        };
        if let Err(error) = try_text(name, &format!("{includes}{uses}__global__ void _k() {{}}"), with_macros) {
            panic!("{error}");
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn files_that_define_the_same_helpers_each_call_their_own() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, number: u32| {
        let text = format!(
            r#"#include <hip/hip_runtime.h>
            #include "check.h"
            static __constant__ int table[] = {{0, {number}}};
            __device__ __noinline__ int plain(int at) {{ return table[at]; }}
            template <class T> inline __device__ __noinline__ T generic(T x) {{ return x + {number}; }}
            KERNEL(of_{number}) {{ CHECK(plain(opaque(1)) == {number} && generic(opaque(0)) == {number}); }}"#
        );
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    };
    for level in ["-O3", "-O0"] {
        let mut both = build(write("a.hip", 1), "gfx1100");
        let object = object(both.file(write("b.hip", 2)).include(source("")).flag(level));
        assert_eq!(object.kernels().len(), 2);
        run_checks(&simulated("gfx1100"), &object);
    }
}
