//! Why a source cannot be built, where the compiler says only at which line.

const PTX: &str = "Inline PTX runs only on NVIDIA's GPUs. Put it under `#ifndef __AMDGCN__`, with C++ for the others. \
    If the source has such a branch for older GPUs, define `__CUDA_ARCH__` as one of those, such as 610.";
const TEMPLATE_LIBRARIES: &str = "Thrust, CUB and CUTLASS are written for NVIDIA's compilers and runtime, and are not \
    supplied. Move the kernels that do not use them to a file of their own.";
const OTHER_LIBRARIES: &str = "Of NVIDIA's libraries, the bundled headers have only the host calls of cuBLAS and NVTX, \
    and the basics of `cuda/std`. Move the kernels that use no others to a file of their own.";
const NESTED_LAUNCH: &str = "A kernel cannot launch another on AMD's GPUs.";
const HOST_CODE: &str = "NVRTC cannot read the system's headers, so host code may use only the commonest parts of \
    the C and C++ libraries. Put the rest under `#ifndef __CUDACC_RTC__`, or build the file with nvcc.";
const TEXTURES: &str = "The bundled headers have no textures or surfaces. HIP source gets them from ROCm's headers.";
const CUDA_HEADER: &str = "That is a header of CUDA. To build the source as CUDA, give it a name that ends in `.cu`.";
const HIP_HEADER: &str = "That header is not among the bundled ones, so it needs ROCm: set ROCM_PATH.";

const NVIDIAS_LIBRARIES: [&str; 8] = ["cuda/", "cudnn", "cufft", "curand", "cusolver", "cusparse", "nccl", "npp"];
const ROCMS_LIBRARIES: [&str; 10] =
    ["hip/", "hipblas", "hipcub", "hipfft", "hiprand", "hipsparse", "rocblas", "rocprim", "rocrand", "rocwmma"];

/// Whether clang refused the operands of an `asm` statement, which it does even in a function that is never called.
pub fn refuses_operands(log: &str) -> bool {
    log.lines().any(|line| line.contains("error: invalid ") && line.ends_with(" in asm"))
}

/// The cause of the errors in a log of NVRTC.
pub fn under_nvrtc(log: &str, has_host_code: bool) -> Option<&'static str> {
    // The C++ library's headers have no extension.
    let missing = log.split_once("could not open source file \"").and_then(|(_, rest)| rest.split_once('"'));
    let lacks_library = missing.is_some_and(|(name, _)| !name.contains(['.', '/']) || name.starts_with("sys/"));
    let lacks_name = has_host_code && ["is undefined", "has no member"].iter().any(|text| log.contains(text));
    (lacks_library || lacks_name).then_some(HOST_CODE)
}

/// The cause of the errors in a log of clang, which was given the bundled headers.
pub fn under_clang(log: &str, is_cuda: bool) -> Option<&'static str> {
    let errors = || log.lines().filter(|line| line.contains("error: "));
    let says = |texts: &[&str]| errors().any(|line| texts.iter().any(|text| line.contains(text)));
    let lacks = |prefixes: &[&str]| {
        let missing = errors().filter_map(|line| line.strip_suffix("' file not found")?.rsplit_once('\''));
        missing.map(|(_, name)| name).any(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
    };

    let is_about_asm = says(&["in asm", "for constraint", "asm constraint", "asm string", "asm operand"])
        || ["<inline asm>", "deferred_ptx.h"].iter().any(|text| log.contains(text));

    if is_cuda && is_about_asm {
        Some(PTX)
    } else if lacks(&["thrust/", "cub/", "cutlass/", "cute/"]) || (is_cuda && says(&["/thrust/", "/cub/"])) {
        Some(TEMPLATE_LIBRARIES)
    } else if is_cuda && lacks(&NVIDIAS_LIBRARIES) {
        Some(OTHER_LIBRARIES)
    } else if says(&["device-side kernel call", "reference to __global__ function"]) {
        Some(NESTED_LAUNCH)
    } else if says(&["TextureObject_t", "SurfaceObject_t", "CUtexObject", "ChannelFormatDesc", "'texture'"]) {
        Some(TEXTURES)
    } else if !is_cuda && lacks(&["cuda", "cooperative_groups"]) {
        Some(CUDA_HEADER)
    } else {
        lacks(&ROCMS_LIBRARIES).then_some(HIP_HEADER)
    }
}
