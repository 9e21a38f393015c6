//! The files under `include/`.

macro_rules! bundle {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../include/", $path)))),*] };
}

/// The path and the text of each header. Those outside `hip/` are CUDA's.
pub static HIP: &[(&str, &str)] = bundle![
    "cuComplex.h",
    "cuda.h",
    "cuda_bf16.h",
    "cuda_fp16.h",
    "cuda_fp8.h",
    "cuda_pipeline_primitives.h",
    "cuda_runtime.h",
    "hip/detail/amd.h",
    "hip/detail/amd_atomics.h",
    "hip/detail/amd_floats.h",
    "hip/detail/amd_heap.h",
    "hip/detail/amd_integers.h",
    "hip/detail/amd_libc.h",
    "hip/detail/amd_math.h",
    "hip/detail/amd_only.h",
    "hip/detail/amd_prelude.h",
    "hip/detail/amd_threads.h",
    "hip/detail/amd_vectors.h",
    "hip/detail/amd_wave.h",
    "hip/detail/amd_wave_sync.h",
    "hip/detail/base.h",
    "hip/detail/bfloat16.h",
    "hip/detail/bit_fields.h",
    "hip/detail/complex.inc",
    "hip/detail/cuda_doubles.h",
    "hip/detail/cuda_dpx.h",
    "hip/detail/cuda_host.h",
    "hip/detail/cuda_intrinsics.h",
    "hip/detail/cuda_on_amd.h",
    "hip/detail/cuda_std.h",
    "hip/detail/deferred_ptx.h",
    "hip/detail/fp8.inc",
    "hip/detail/fp8_formats.h",
    "hip/detail/group_algorithms.h",
    "hip/detail/groups.h",
    "hip/detail/half.h",
    "hip/detail/hide_macros.h",
    "hip/detail/hip_host.h",
    "hip/detail/hiprtc.h",
    "hip/detail/hiprtc_libraries.h",
    "hip/detail/host_calls.inc",
    "hip/detail/host_libraries.h",
    "hip/detail/host_types.inc",
    "hip/detail/launch.h",
    "hip/detail/libc_macros.h",
    "hip/detail/narrow_arithmetic.inc",
    "hip/detail/narrow_conversions.inc",
    "hip/detail/narrow_float.inc",
    "hip/detail/nvidia.h",
    "hip/detail/nvrtc_host.h",
    "hip/detail/qualifiers.h",
    "hip/detail/restore_macros.h",
    "hip/detail/rounding.h",
    "hip/detail/rtc_libc.h",
    "hip/detail/rtc_std.h",
    "hip/detail/std_complex.inc",
    "hip/detail/vector_operators.h",
    "hip/detail/wave_size.h",
    "hip/hip_bf16.h",
    "hip/hip_bfloat16.h",
    "hip/hip_complex.h",
    "hip/hip_cooperative_groups.h",
    "hip/hip_fp16.h",
    "hip/hip_fp8.h",
    "hip/hip_math_constants.h",
    "hip/hip_runtime.h",
    "math_constants.h",
    "mma.h",
];

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    #[test]
    fn every_file_is_bundled() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("include");
        let files = ["", "hip", "hip/detail"].iter().flat_map(|folder| fs::read_dir(root.join(folder)).unwrap());
        for path in files.map(|file| file.unwrap().path()).filter(|path| path.is_file()) {
            assert!(super::HIP.iter().any(|(name, _)| root.join(name) == path), "{}", path.display());
        }
    }
}
