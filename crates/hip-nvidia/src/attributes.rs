//! Device attributes, which HIP and CUDA number differently.

use std::ffi::c_uint;

use hip_sys::hipDeviceAttribute_t;

macro_rules! attributes {
    ($($hip:ident = $cuda:ident $number:literal,)*) => {
        /// CUDA's number for `attribute`, if it has one.
        pub fn to_cuda(attribute: hipDeviceAttribute_t) -> Option<c_uint> {
            match attribute {
                $(hipDeviceAttribute_t::$hip => Some($number),)*
                _ => None,
            }
        }

        #[cfg(test)]
        pub const NUMBERS: &[(&str, c_uint)] = &[$((concat!("CU_DEVICE_ATTRIBUTE_", stringify!($cuda)), $number)),*];
    };
}

attributes! {
    hipDeviceAttributeMaxThreadsPerBlock = MAX_THREADS_PER_BLOCK 1,
    hipDeviceAttributeMaxBlockDimX = MAX_BLOCK_DIM_X 2,
    hipDeviceAttributeMaxBlockDimY = MAX_BLOCK_DIM_Y 3,
    hipDeviceAttributeMaxBlockDimZ = MAX_BLOCK_DIM_Z 4,
    hipDeviceAttributeMaxGridDimX = MAX_GRID_DIM_X 5,
    hipDeviceAttributeMaxGridDimY = MAX_GRID_DIM_Y 6,
    hipDeviceAttributeMaxGridDimZ = MAX_GRID_DIM_Z 7,
    hipDeviceAttributeMaxSharedMemoryPerBlock = MAX_SHARED_MEMORY_PER_BLOCK 8,
    hipDeviceAttributeTotalConstantMemory = TOTAL_CONSTANT_MEMORY 9,
    hipDeviceAttributeWarpSize = WARP_SIZE 10,
    hipDeviceAttributeMaxPitch = MAX_PITCH 11,
    hipDeviceAttributeMaxRegistersPerBlock = MAX_REGISTERS_PER_BLOCK 12,
    hipDeviceAttributeClockRate = CLOCK_RATE 13,
    hipDeviceAttributeClockInstructionRate = CLOCK_RATE 13,
    hipDeviceAttributeTextureAlignment = TEXTURE_ALIGNMENT 14,
    hipDeviceAttributeDeviceOverlap = GPU_OVERLAP 15,
    hipDeviceAttributeMultiprocessorCount = MULTIPROCESSOR_COUNT 16,
    hipDeviceAttributePhysicalMultiProcessorCount = MULTIPROCESSOR_COUNT 16,
    hipDeviceAttributeKernelExecTimeout = KERNEL_EXEC_TIMEOUT 17,
    hipDeviceAttributeIntegrated = INTEGRATED 18,
    hipDeviceAttributeCanMapHostMemory = CAN_MAP_HOST_MEMORY 19,
    hipDeviceAttributeConcurrentKernels = CONCURRENT_KERNELS 31,
    hipDeviceAttributeEccEnabled = ECC_ENABLED 32,
    hipDeviceAttributePciBusId = PCI_BUS_ID 33,
    hipDeviceAttributePciDeviceId = PCI_DEVICE_ID 34,
    hipDeviceAttributeTccDriver = TCC_DRIVER 35,
    hipDeviceAttributeMemoryClockRate = MEMORY_CLOCK_RATE 36,
    hipDeviceAttributeMemoryBusWidth = GLOBAL_MEMORY_BUS_WIDTH 37,
    hipDeviceAttributeL2CacheSize = L2_CACHE_SIZE 38,
    hipDeviceAttributeMaxThreadsPerMultiProcessor = MAX_THREADS_PER_MULTIPROCESSOR 39,
    hipDeviceAttributeAsyncEngineCount = ASYNC_ENGINE_COUNT 40,
    hipDeviceAttributeUnifiedAddressing = UNIFIED_ADDRESSING 41,
    hipDeviceAttributePciDomainId = PCI_DOMAIN_ID 50,
    hipDeviceAttributeTexturePitchAlignment = TEXTURE_PITCH_ALIGNMENT 51,
    hipDeviceAttributeComputeCapabilityMajor = COMPUTE_CAPABILITY_MAJOR 75,
    hipDeviceAttributeComputeCapabilityMinor = COMPUTE_CAPABILITY_MINOR 76,
    hipDeviceAttributeStreamPrioritiesSupported = STREAM_PRIORITIES_SUPPORTED 78,
    hipDeviceAttributeGlobalL1CacheSupported = GLOBAL_L1_CACHE_SUPPORTED 79,
    hipDeviceAttributeLocalL1CacheSupported = LOCAL_L1_CACHE_SUPPORTED 80,
    hipDeviceAttributeSharedMemPerMultiprocessor = MAX_SHARED_MEMORY_PER_MULTIPROCESSOR 81,
    hipDeviceAttributeMaxSharedMemoryPerMultiprocessor = MAX_SHARED_MEMORY_PER_MULTIPROCESSOR 81,
    hipDeviceAttributeMaxRegistersPerMultiprocessor = MAX_REGISTERS_PER_MULTIPROCESSOR 82,
    hipDeviceAttributeManagedMemory = MANAGED_MEMORY 83,
    hipDeviceAttributeIsMultiGpuBoard = MULTI_GPU_BOARD 84,
    hipDeviceAttributeMultiGpuBoardGroupID = MULTI_GPU_BOARD_GROUP_ID 85,
    hipDeviceAttributeHostNativeAtomicSupported = HOST_NATIVE_ATOMIC_SUPPORTED 86,
    hipDeviceAttributeSingleToDoublePrecisionPerfRatio = SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO 87,
    hipDeviceAttributePageableMemoryAccess = PAGEABLE_MEMORY_ACCESS 88,
    hipDeviceAttributeConcurrentManagedAccess = CONCURRENT_MANAGED_ACCESS 89,
    hipDeviceAttributeComputePreemptionSupported = COMPUTE_PREEMPTION_SUPPORTED 90,
    hipDeviceAttributeCanUseHostPointerForRegisteredMem = CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM 91,
    hipDeviceAttributeCooperativeLaunch = COOPERATIVE_LAUNCH 95,
    hipDeviceAttributeSharedMemPerBlockOptin = MAX_SHARED_MEMORY_PER_BLOCK_OPTIN 97,
    hipDeviceAttributeHostRegisterSupported = HOST_REGISTER_SUPPORTED 99,
    hipDeviceAttributePageableMemoryAccessUsesHostPageTables = PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES 100,
    hipDeviceAttributeDirectManagedMemAccessFromHost = DIRECT_MANAGED_MEM_ACCESS_FROM_HOST 101,
    hipDeviceAttributeMaxBlocksPerMultiProcessor = MAX_BLOCKS_PER_MULTIPROCESSOR 106,
    hipDeviceAttributePersistingL2CacheMaxSize = MAX_PERSISTING_L2_CACHE_SIZE 108,
    hipDeviceAttributeAccessPolicyMaxWindowSize = MAX_ACCESS_POLICY_WINDOW_SIZE 109,
    hipDeviceAttributeReservedSharedMemPerBlock = RESERVED_SHARED_MEMORY_PER_BLOCK 111,
    hipDeviceAttributeMemoryPoolsSupported = MEMORY_POOLS_SUPPORTED 115,
}
