//! Has a C++ compiler hold our declarations against NVIDIA's own `cuda.h`.

use std::mem::offset_of;
use std::path::PathBuf;
use std::process::Command;

use hip_sys::*;

use crate::attributes;
use crate::cuda::{CONSTANTS, CUlaunchAttribute, CUlaunchConfig, Driver, Memcpy2D};

/// What is handed to the driver untranslated.
macro_rules! same {
    ($($cuda:literal = $ours:expr,)*) => { vec![$(($cuda, $ours as usize)),*] };
}

fn facts() -> Vec<(&'static str, usize)> {
    let mut facts = same! {
        "sizeof(CUDA_MEMCPY2D)" = size_of::<Memcpy2D>(),
        "offsetof(CUDA_MEMCPY2D, srcMemoryType)" = offset_of!(Memcpy2D, from.memory_type),
        "offsetof(CUDA_MEMCPY2D, srcDevice)" = offset_of!(Memcpy2D, from.device),
        "offsetof(CUDA_MEMCPY2D, dstPitch)" = offset_of!(Memcpy2D, to.pitch),
        "offsetof(CUDA_MEMCPY2D, WidthInBytes)" = offset_of!(Memcpy2D, width),
        "sizeof(CUlaunchConfig)" = size_of::<CUlaunchConfig>(),
        "offsetof(CUlaunchConfig, hStream)" = offset_of!(CUlaunchConfig, stream),
        "offsetof(CUlaunchConfig, numAttrs)" = offset_of!(CUlaunchConfig, count),
        "sizeof(CUlaunchAttribute)" = size_of::<CUlaunchAttribute>(),
        "offsetof(CUlaunchAttribute, value)" = offset_of!(CUlaunchAttribute, value),
        "sizeof(CUuuid)" = size_of::<hipUUID>(),
        "sizeof(CUmemPoolProps)" = size_of::<hipMemPoolProps>(),
        "offsetof(CUmemPoolProps, location.id)" = offset_of!(hipMemPoolProps, location.id),
        "offsetof(CUmemPoolProps, maxSize)" = offset_of!(hipMemPoolProps, maxSize),
        "CU_MEM_ALLOCATION_TYPE_PINNED" = hipMemAllocationType::hipMemAllocationTypePinned.0,
        "CU_MEM_LOCATION_TYPE_DEVICE" = hipMemLocationType::hipMemLocationTypeDevice.0,
        "CU_MEMPOOL_ATTR_RELEASE_THRESHOLD" = hipMemPoolAttr::hipMemPoolAttrReleaseThreshold.0,
        "CU_MEMPOOL_ATTR_USED_MEM_HIGH" = hipMemPoolAttr::hipMemPoolAttrUsedMemHigh.0,
        "CU_MEM_ADVISE_SET_READ_MOSTLY" = hipMemoryAdvise::hipMemAdviseSetReadMostly.0,
        "CU_MEM_ADVISE_UNSET_ACCESSED_BY" = hipMemoryAdvise::hipMemAdviseUnsetAccessedBy.0,
        "CU_LIMIT_STACK_SIZE" = hipLimit_t::hipLimitStackSize.0,
        "CU_LIMIT_MALLOC_HEAP_SIZE" = hipLimit_t::hipLimitMallocHeapSize.0,
        "CU_STREAM_CAPTURE_MODE_RELAXED" = hipStreamCaptureMode::hipStreamCaptureModeRelaxed.0,
        "CU_FUNC_ATTRIBUTE_NUM_REGS" = hipFunction_attribute::HIP_FUNC_ATTRIBUTE_NUM_REGS.0,
        "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES" =
            hipFunction_attribute::HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES.0,
        "CU_STREAM_NON_BLOCKING" = hipStreamNonBlocking,
        "CU_EVENT_BLOCKING_SYNC" = hipEventBlockingSync,
        "CU_EVENT_DISABLE_TIMING" = hipEventDisableTiming,
        "CU_MEM_ATTACH_GLOBAL" = hipMemAttachGlobal,
        "CU_MEMHOSTALLOC_PORTABLE" = hipHostMallocPortable,
        "CU_MEMHOSTALLOC_DEVICEMAP" = hipHostMallocMapped,
        "CU_MEMHOSTALLOC_WRITECOMBINED" = hipHostMallocWriteCombined,
        "CU_MEMHOSTREGISTER_PORTABLE" = hipHostRegisterPortable,
        "CU_MEMHOSTREGISTER_DEVICEMAP" = hipHostRegisterMapped,
        "CU_MEMHOSTREGISTER_READ_ONLY" = hipHostRegisterReadOnly,
    };
    facts.extend(CONSTANTS.iter().chain(attributes::NUMBERS).map(|&(name, number)| (name, number as usize)));
    facts
}

#[test]
#[ignore = "needs clang and cuda.h"]
fn declarations_agree_with_cuda_h() {
    let mut source = String::from(
        "#include <stddef.h>\n#include <cuda.h>\n\
         #define QUOTED(name) #name\n#define EXPANDED(name) QUOTED(name)\n\
         template <size_t...> struct Sizes;\n\
         template <class... A> Sizes<sizeof(A)...>* arguments(CUresult (*)(A...));\n",
    );
    for (name, sizes) in Driver::SIGNATURES {
        let sizes = format!("{sizes:?}").replace('[', "<").replace(']', ">");
        // The header turns the name of an old ABI into that of the new one.
        source += &format!("static_assert(sizeof EXPANDED({name}) == sizeof \"{name}\");\n");
        source += &format!("Sizes{sizes}* of_{name} = arguments({name});\n");
    }
    for (expression, value) in facts() {
        source += &format!("static_assert({expression} == {value});\n");
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("abi.cpp");
    std::fs::write(&file, source).unwrap();

    let tools = PathBuf::from(std::env::var_os("HIP_TEST_TOOLS").expect("HIP_TEST_TOOLS is not set"));
    let headers = tools.join("cuda-headers/nvidia/cuda_runtime/include");
    let output =
        Command::new("clang").args(["-fsyntax-only", "-std=c++17", "-I"]).args([headers, file]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
