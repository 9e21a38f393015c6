//! What a device is: its attributes and properties.

use std::ffi::{c_char, c_int};

use hip_sys::{hipDeviceAttribute_t, hipDeviceProp_tR0600, hipError_t};

use crate::attributes;
use crate::driver::*;
use crate::error::{self, check, status};

/// The HIP whose ABI the table has. Callers choose struct layouts by it, so CUDA's own version would mislead them.
pub unsafe extern "C" fn hipRuntimeGetVersion(version: *mut c_int) -> hipError_t {
    // SAFETY: the caller gives null or a place for the result.
    status(|| unsafe { error::put(version, hip_sys::HIP_VERSION as c_int) })
}

pub unsafe extern "C" fn hipDeviceGetAttribute(
    value: *mut c_int,
    attribute: hipDeviceAttribute_t,
    device: c_int,
) -> hipError_t {
    match attributes::to_cuda(attribute) {
        // SAFETY: the caller gives null or a place for the result.
        Some(attribute) => unsafe { cuDeviceGetAttribute(value, attribute, device) },
        None => error::refuse(
            hipError_t::hipErrorInvalidValue,
            format_args!("device attribute {} has no counterpart on NVIDIA", attribute.0),
        ),
    }
}

pub unsafe extern "C" fn hipGetDevicePropertiesR0600(out: *mut hipDeviceProp_tR0600, device: c_int) -> hipError_t {
    // SAFETY: the caller gives null or a place for the result.
    status(|| unsafe { error::put(out, properties(device)?) })
}

/// Fields that are not named here, such as the limits of textures, stay zero.
fn properties(device: c_int) -> Result<hipDeviceProp_tR0600, hipError_t> {
    let mut all = hipDeviceProp_tR0600::default();
    // SAFETY: the pointers are to fields of a local, and the name keeps its last NUL.
    unsafe {
        check(cuDeviceGetName(all.name.as_mut_ptr(), all.name.len() as c_int - 1, device))?;
        check(cuDeviceTotalMem_v2(&mut all.totalGlobalMem, device))?;
        check(cuDeviceGetUuid_v2(&mut all.uuid, device))?;
    }

    macro_rules! fill {
        ($($field:ident$([$index:literal])? = $attribute:ident,)*) => {$(
            let mut value = 0;
            // SAFETY: the pointer is to a local.
            check(unsafe { hipDeviceGetAttribute(&mut value, hipDeviceAttribute_t::$attribute, device) })?;
            all.$field$([$index])? = value as _;
        )*};
    }
    fill! {
        major = hipDeviceAttributeComputeCapabilityMajor,
        minor = hipDeviceAttributeComputeCapabilityMinor,
        warpSize = hipDeviceAttributeWarpSize,
        multiProcessorCount = hipDeviceAttributeMultiprocessorCount,
        integrated = hipDeviceAttributeIntegrated,
        maxThreadsPerBlock = hipDeviceAttributeMaxThreadsPerBlock,
        maxThreadsDim[0] = hipDeviceAttributeMaxBlockDimX,
        maxThreadsDim[1] = hipDeviceAttributeMaxBlockDimY,
        maxThreadsDim[2] = hipDeviceAttributeMaxBlockDimZ,
        maxGridSize[0] = hipDeviceAttributeMaxGridDimX,
        maxGridSize[1] = hipDeviceAttributeMaxGridDimY,
        maxGridSize[2] = hipDeviceAttributeMaxGridDimZ,
        maxThreadsPerMultiProcessor = hipDeviceAttributeMaxThreadsPerMultiProcessor,
        maxBlocksPerMultiProcessor = hipDeviceAttributeMaxBlocksPerMultiProcessor,
        regsPerBlock = hipDeviceAttributeMaxRegistersPerBlock,
        regsPerMultiprocessor = hipDeviceAttributeMaxRegistersPerMultiprocessor,
        sharedMemPerBlock = hipDeviceAttributeMaxSharedMemoryPerBlock,
        sharedMemPerBlockOptin = hipDeviceAttributeSharedMemPerBlockOptin,
        reservedSharedMemPerBlock = hipDeviceAttributeReservedSharedMemPerBlock,
        sharedMemPerMultiprocessor = hipDeviceAttributeSharedMemPerMultiprocessor,
        maxSharedMemoryPerMultiProcessor = hipDeviceAttributeMaxSharedMemoryPerMultiprocessor,
        totalConstMem = hipDeviceAttributeTotalConstantMemory,
        l2CacheSize = hipDeviceAttributeL2CacheSize,
        memPitch = hipDeviceAttributeMaxPitch,
        textureAlignment = hipDeviceAttributeTextureAlignment,
        texturePitchAlignment = hipDeviceAttributeTexturePitchAlignment,
        clockRate = hipDeviceAttributeClockRate,
        memoryClockRate = hipDeviceAttributeMemoryClockRate,
        memoryBusWidth = hipDeviceAttributeMemoryBusWidth,
        pciDomainID = hipDeviceAttributePciDomainId,
        pciBusID = hipDeviceAttributePciBusId,
        pciDeviceID = hipDeviceAttributePciDeviceId,
        ECCEnabled = hipDeviceAttributeEccEnabled,
        kernelExecTimeoutEnabled = hipDeviceAttributeKernelExecTimeout,
        asyncEngineCount = hipDeviceAttributeAsyncEngineCount,
        concurrentKernels = hipDeviceAttributeConcurrentKernels,
        streamPrioritiesSupported = hipDeviceAttributeStreamPrioritiesSupported,
        cooperativeLaunch = hipDeviceAttributeCooperativeLaunch,
        unifiedAddressing = hipDeviceAttributeUnifiedAddressing,
        canMapHostMemory = hipDeviceAttributeCanMapHostMemory,
        hostRegisterSupported = hipDeviceAttributeHostRegisterSupported,
        managedMemory = hipDeviceAttributeManagedMemory,
        concurrentManagedAccess = hipDeviceAttributeConcurrentManagedAccess,
        pageableMemoryAccess = hipDeviceAttributePageableMemoryAccess,
        memoryPoolsSupported = hipDeviceAttributeMemoryPoolsSupported,
    }

    for (slot, byte) in all.gcnArchName.iter_mut().zip(format!("sm_{}{}", all.major, all.minor).bytes()) {
        *slot = byte as c_char;
    }
    Ok(all)
}
