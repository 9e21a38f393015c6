//! The headers that are only a line or two, as tables.

/// A header, and the names under which sources also ask for it.
type Aliases = &'static [(&'static str, &'static [&'static str])];

const HIP: Aliases = &[(
    "hip/hip_runtime.h",
    &[
        "hip/device_functions.h",
        "hip/hip_common.h",
        "hip/hip_runtime_api.h",
        "hip/hip_vector_types.h",
        "hip/hip_version.h",
        "hip/math_functions.h",
    ],
)];

const CUDA: Aliases = &[
    (
        "cuda_runtime.h",
        &[
            "builtin_types.h",
            "common_functions.h",
            "cuda_device_runtime_api.h",
            "cuda_runtime_api.h",
            "device_atomic_functions.h",
            "device_functions.h",
            "device_launch_parameters.h",
            "device_types.h",
            "driver_functions.h",
            "driver_types.h",
            "host_defines.h",
            "library_types.h",
            "math_functions.h",
            "sm_20_atomic_functions.h",
            "sm_30_intrinsics.h",
            "sm_61_intrinsics.h",
            "vector_functions.h",
            "vector_types.h",
        ],
    ),
    ("cuda_pipeline_primitives.h", &["cuda_pipeline.h"]),
    ("hip/detail/groups.h", &["cooperative_groups.h"]),
    (
        "hip/detail/group_algorithms.h",
        &["cooperative_groups/memcpy_async.h", "cooperative_groups/reduce.h", "cooperative_groups/scan.h"],
    ),
];

/// The libraries that only host code calls. Some installations of nvcc lack them too.
const HOST_LIBRARIES: [&str; 6] = [
    "cublasLt.h",
    "cublas_v2.h",
    "cuda_profiler_api.h",
    "nvToolsExt.h",
    "nvtx3/nvToolsExt.h",
    "nvtx3/nvToolsExtCudaRt.h",
];

/// The C library's headers, each of which is both `stem.h` and `cstem`.
const C_STEMS: [&str; 10] =
    ["assert", "float", "limits", "math", "stdarg", "stddef", "stdint", "stdio", "stdlib", "string"];

/// The C++ library's headers of which `rtc_std.h` holds a part.
const CPP_HEADERS: [&str; 5] = ["algorithm", "array", "limits", "type_traits", "utility"];

/// A path and a text.
pub type Header = (String, String);

fn include(name: &str) -> String {
    format!("#include <{name}>\n")
}

/// The system's header of this name where `condition` holds, and `otherwise` elsewhere.
fn unless_installed(name: &str, condition: &str, otherwise: &str) -> Header {
    let text =
        format!("#if {condition} && __has_include_next(<{name}>)\n#include_next <{name}>\n#else\n{otherwise}#endif\n");
    (name.into(), text)
}

fn forward(aliases: Aliases) -> impl Iterator<Item = Header> {
    aliases.iter().flat_map(|(header, names)| names.iter().map(|name| (name.to_string(), include(header))))
}

fn c_headers() -> impl Iterator<Item = String> {
    C_STEMS.into_iter().flat_map(|stem| [format!("{stem}.h"), format!("c{stem}")])
}

pub fn hip() -> impl Iterator<Item = Header> {
    forward(HIP)
}

pub fn cuda() -> impl Iterator<Item = Header> {
    let names = C_STEMS.map(|stem| format!("c{stem}")).into_iter();
    let names = names.chain(CPP_HEADERS.into_iter().chain(["complex", "functional", "tuple"]).map(String::from));
    let standard = names.map(|name| (format!("cuda/std/{name}"), include(&name) + &include("hip/detail/cuda_std.h")));
    forward(CUDA).chain(standard)
}

pub fn host_libraries() -> impl Iterator<Item = Header> {
    let ours = include("hip/detail/host_libraries.h");
    HOST_LIBRARIES
        .into_iter()
        .map(move |name| unless_installed(name, "defined(__NVCC__) && !defined(__CUDACC_RTC__)", &ours))
}

/// What clang lacks without ROCm, and without its package for OpenMP.
pub fn clang_libraries() -> [Header; 2] {
    let openmp = "int omp_get_max_threads(), omp_get_num_threads(), omp_get_num_procs(), omp_get_thread_num();\n\
        void omp_set_num_threads(int);\ndouble omp_get_wtime();\n";
    let complex = include_str!("../include/hip/detail/std_complex.inc");
    [unless_installed("omp.h", "1", openmp), ("complex".into(), complex.into())]
}

/// The parts of the C and C++ libraries that kernels use.
fn device_libraries() -> impl Iterator<Item = Header> {
    let c = c_headers().map(|name| (name, include("hip/detail/rtc_libc.h")));
    c.chain(CPP_HEADERS.map(|name| (name.into(), include("hip/detail/rtc_std.h"))))
}

/// The C and C++ libraries for NVRTC, which cannot read the system's.
pub fn nvrtc_libraries() -> impl Iterator<Item = Header> {
    let for_the_host = ["chrono", "ctime", "iostream", "sys/time.h", "time.h", "unistd.h", "vector"];
    device_libraries().chain(for_the_host.map(|name| (name.into(), include("hip/detail/nvrtc_host.h"))))
}

/// The same for hipRTC with our headers. It takes the system's if they are installed.
pub fn hiprtc_libraries() -> impl Iterator<Item = Header> {
    device_libraries().map(|(name, ours)| unless_installed(&name, "defined(HIP_RS_HAS_LIBRARIES)", &ours))
}

/// The C library for hipRTC with its built-in headers. Before HIP 7 the system's clash with their types.
pub fn hiprtc_built_in_libc() -> impl Iterator<Item = Header> {
    c_headers().map(|name| unless_installed(&name, "HIP_VERSION_MAJOR >= 7", ""))
}
