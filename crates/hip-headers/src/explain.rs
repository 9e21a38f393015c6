//! Why a source cannot be built, where the compiler says only at which line.

const PTX: &str = "Inline PTX runs only on NVIDIA's GPUs. Put it under `#ifndef __AMDGCN__`, with C++ for the others. \
    If the source has such a branch for older GPUs, define `__CUDA_ARCH__` as one of those, such as 610.";
const TEMPLATE_LIBRARIES: &str = "Thrust, CUB and CUTLASS are written for NVIDIA's compilers and runtime, and are not \
    supplied. Move the kernels that do not use them to a file of their own.";
const TEXTURES: &str = "The bundled headers have no textures or surfaces. HIP source gets them from ROCm's headers.";
const CUDA_HEADER: &str = "That is a header of CUDA. To build the source as CUDA, give it a name that ends in `.cu`.";
const HIP_HEADER: &str = "That header is not among the bundled ones, so it needs ROCm: set ROCM_PATH.";

/// The cause of the errors in a log of clang, which was given the bundled headers.
pub fn cause(log: &str, is_cuda: bool) -> Option<&'static str> {
    let errors = || log.lines().filter(|line| line.contains("error: "));
    let says = |texts: &[&str]| errors().any(|line| texts.iter().any(|text| line.contains(text)));
    let lacks = |prefixes: &[&str]| {
        let missing = errors().filter_map(|line| line.strip_suffix("' file not found")?.rsplit_once('\''));
        missing.map(|(_, name)| name).any(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
    };

    if is_cuda && (says(&["in asm", "for constraint", "asm string", "asm operand"]) || log.contains("<inline asm>")) {
        Some(PTX)
    } else if lacks(&["thrust/", "cub/", "cutlass/", "cute/"]) || (is_cuda && says(&["/thrust/", "/cub/"])) {
        Some(TEMPLATE_LIBRARIES)
    } else if says(&["TextureObject_t", "SurfaceObject_t", "ChannelFormatDesc", "'texture'"]) {
        Some(TEXTURES)
    } else if !is_cuda && lacks(&["cuda", "cooperative_groups"]) {
        Some(CUDA_HEADER)
    } else {
        lacks(&["hip/"]).then_some(HIP_HEADER)
    }
}
