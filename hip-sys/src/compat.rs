//! What differs among HIP 5, 6 and 7.
//!
//! The declarations are HIP 7.1's. HIP 6 renumbered `hipMemoryType` (see [`memory_type`]), replaced the device
//! properties (see [`device_properties`]), and enlarged `HIP_MEMCPY3D` and the external memory and semaphore
//! descriptors: do not pass those to HIP 5. Before 5.7, `hipGraphNodeType` and `hipMemAllocationProp` differ too, and
//! before 7.0 `hipLaunchAttributeValue` and `hipDrvGraphAddMemsetNode`. Error codes and device attributes are stable.

use std::ffi::c_int;
use std::fmt;

use crate::{MissingSymbol, Table, hipDeviceProp_tR0000, hipDeviceProp_tR0600, hipError_t, hipMemoryType};

/// A release of HIP, which is not the release of ROCm that ships it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// 5, 6 or 7 so far.
    pub major: u32,
    /// May exceed 9.
    pub minor: u32,
    /// A build number.
    pub patch: u32,
}

impl Version {
    /// The first build of `major.minor`.
    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor, patch: 0 }
    }

    /// Reads the number that `hipRuntimeGetVersion` gives.
    pub const fn from_raw(raw: c_int) -> Self {
        let raw = raw.unsigned_abs();
        Self { major: raw / 10_000_000, minor: raw / 100_000 % 100, patch: raw % 100_000 }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

/// Turns a memory type that the runtime of this `version` reported into today's numbering.
pub fn memory_type(reported: hipMemoryType, version: Version) -> hipMemoryType {
    const HIP_5: [hipMemoryType; 5] = [
        hipMemoryType::hipMemoryTypeHost,
        hipMemoryType::hipMemoryTypeDevice,
        hipMemoryType::hipMemoryTypeArray,
        hipMemoryType::hipMemoryTypeUnified,
        hipMemoryType::hipMemoryTypeManaged,
    ];
    HIP_5.get(reported.0 as usize).filter(|_| version.major < 6).copied().unwrap_or(reported)
}

/// Fills `properties` in today's layout, from whichever call the runtime has. What HIP 5 lacks is left as it was.
///
/// # Safety
/// The table's functions must behave as HIP's do.
pub unsafe fn device_properties(
    table: &Table,
    properties: &mut hipDeviceProp_tR0600,
    device: c_int,
) -> Result<hipError_t, MissingSymbol> {
    if table.hipGetDevicePropertiesR0600.is_some() {
        // SAFETY: this symbol fills this layout.
        return unsafe { table.hipGetDevicePropertiesR0600(properties, device) };
    }
    let mut old = hipDeviceProp_tR0000::default();
    // SAFETY: the plain symbol fills the old layout in every release.
    let status = unsafe { table.hipGetDeviceProperties(&mut old, device)? };
    macro_rules! carry_over {
        ($($field:ident)*) => { $(properties.$field = old.$field;)* };
    }
    carry_over! {
        name gcnArchName totalGlobalMem sharedMemPerBlock regsPerBlock warpSize maxThreadsPerBlock maxThreadsDim
        maxGridSize clockRate memoryClockRate memoryBusWidth totalConstMem major minor multiProcessorCount l2CacheSize
        maxThreadsPerMultiProcessor computeMode clockInstructionRate arch concurrentKernels pciDomainID pciBusID
        pciDeviceID maxSharedMemoryPerMultiProcessor isMultiGpuBoard canMapHostMemory integrated cooperativeLaunch
        memPitch textureAlignment texturePitchAlignment kernelExecTimeoutEnabled ECCEnabled tccDriver isLargeBar
        asicRevision managedMemory directManagedMemAccessFromHost concurrentManagedAccess pageableMemoryAccess
        pageableMemoryAccessUsesHostPageTables
    }
    Ok(status)
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    /// Writes at the offsets that the real libraries use, so the generated layouts are checked too.
    unsafe extern "C" fn fill<T, const SIZE: usize, const ARCH: usize, const WARP: usize>(
        properties: *mut T,
        _: c_int,
    ) -> hipError_t {
        assert_eq!(size_of::<T>(), SIZE);
        // SAFETY: the caller passes a whole `T`.
        let bytes = unsafe { std::slice::from_raw_parts_mut(properties.cast::<u8>(), SIZE) };
        bytes[ARCH..][..14].copy_from_slice(b"gfx90c:xnack+\0");
        bytes[WARP] = 64;
        hipError_t::hipSuccess
    }

    #[test]
    fn each_symbol_is_paired_with_its_own_layout() {
        let old = Table { hipGetDeviceProperties: Some(fill::<_, 792, 396, 276>), ..Table::default() };
        let new = Table { hipGetDevicePropertiesR0600: Some(fill::<_, 1472, 1160, 308>), ..old.clone() };
        for table in [old, new] {
            let mut properties = hipDeviceProp_tR0600::default();
            // SAFETY: `fill` stays inside the struct, and ends the name with a NUL.
            unsafe {
                assert_eq!(device_properties(&table, &mut properties, 0), Ok(hipError_t::hipSuccess));
                assert_eq!(CStr::from_ptr(properties.gcnArchName.as_ptr()), c"gfx90c:xnack+");
            }
            assert_eq!(properties.warpSize, 64);
        }
    }

    #[test]
    fn memory_types_are_read_by_version_and_unknown_ones_kept() {
        assert_eq!(memory_type(hipMemoryType(1), Version::new(5, 7)), hipMemoryType::hipMemoryTypeDevice);
        assert_eq!(memory_type(hipMemoryType(1), Version::new(6, 0)), hipMemoryType::hipMemoryTypeHost);
        assert_eq!(memory_type(hipMemoryType(77), Version::new(5, 2)), hipMemoryType(77));
    }

    #[test]
    fn any_minor_and_patch_number_is_read() {
        assert_eq!(Version::from_raw(60_342_134).to_string(), "6.3.42134");
        assert!(Version::from_raw(71_599_999) > Version::new(7, 2));
    }
}
