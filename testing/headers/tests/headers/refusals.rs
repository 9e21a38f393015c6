//! What cannot work is refused at its line, with the cause.

use std::path::Path;

use hip_headers::Dialect;

use crate::support::{build, try_text};

#[track_caller]
fn assert_refused(name: &str, text: &str, words: &[&str]) {
    let error = try_text(name, text, |path| build(path, "gfx90a")).unwrap_err();
    assert!(words.iter().all(|word| error.contains(word)), "{error}");
}

#[test]
#[ignore = "needs clang"]
fn a_mask_of_32_bits_is_refused_in_hip() {
    for call in ["__any_sync(0xffffffff, 1)", "__shfl_xor_sync(-1, 1, 1)", "__syncwarp(~0u)"] {
        let text = format!("#include <hip/hip_runtime.h>\n__global__ void k() {{ {call}; }}");
        assert_refused("k.hip", &text, &["k.hip:2:", "~0ull", ".cu"]);
    }
}

#[test]
#[ignore = "needs clang"]
fn inline_ptx_is_refused() {
    for statement in [
        // These have a constraint that AMD's chips lack.
        r#"asm("ex2.approx.f32 %0, %0;" : "+f"(*x))"#,
        r#"__asm__ volatile("ex2.approx.f32 %0, %0;" : "+f"(*x))"#,
        // This one gets as far as the assembler.
        r#"asm volatile("cp.async.commit_group;")"#,
    ] {
        assert_refused("k.cu", &format!("\n__global__ void k(float* x) {{ {statement}; }}"), &["k.cu:2:", "PTX"]);
    }
}

#[test]
#[ignore = "needs clang"]
fn nvidias_own_libraries_are_refused() {
    assert_refused("k.cu", "\n#include <mma.h>", &["k.cu:2", "tensor cores"]);
    assert_refused("k.cu", "\n#include <thrust/sort.h>", &["k.cu:2:", "Thrust"]);
    assert_refused("k.cu", "\n__global__ void k(cudaTextureObject_t) {}", &["k.cu:2:", "textures"]);
    assert_refused("k.cu", "\n#include <curand_kernel.h>", &["k.cu:2:", "NVIDIA's libraries"]);
    assert_refused(
        "k.cu",
        "__global__ void j() {}\n__global__ void k() { j<<<1, 1>>>(); }",
        &["k.cu:2:", "launch another"],
    );
    assert_refused("k.hip", "\n#include <cuda_fp16.h>", &["k.hip:2:", "ends in `.cu`"]);
}

#[test]
fn the_dialect_follows_the_name_unless_the_source_was_hipified() {
    let (hip, cuda) = ("#include <hip/hip_runtime.h>\n", "#include \"cuda_runtime.h\"\n");
    for (name, text, dialect) in [
        ("a.cu", "", Dialect::Cuda),
        ("A.CU", cuda, Dialect::Cuda),
        ("a.cu", &format!("#if USE_ROCM\n{hip}#else\n{cuda}#endif"), Dialect::Cuda),
        ("a.cu", hip, Dialect::Hip),
        ("a.hip", cuda, Dialect::Hip),
    ] {
        assert_eq!(Dialect::of(Path::new(name), text), dialect, "{name}: {text}");
    }
}
