//! Listing, describing and choosing GPUs.

use std::ffi::{c_char, c_int};

use hip_sys::{hipDeviceAttribute_t, hipDeviceProp_tR0000, hipDeviceProp_tR0600, hipError_t, hipLimit_t};

use super::raw::{FromRaw, Out};
use super::{CURRENT, current, guard};
use crate::Gpu;
use crate::failure::{Failure, Result, require};
use crate::gpu::Family;
use crate::runtime::{Session, System};
use crate::version::Version;

/// Made up: nothing is timed by it.
const CLOCK_KILOHERTZ: c_int = 1_000_000;

pub(super) unsafe extern "C" fn runtime_version<const MAJOR: c_int, const MINOR: c_int>(out: *mut c_int) -> hipError_t {
    // SAFETY: our caller keeps HIP's contract.
    guard(|| unsafe { Out::from_raw(out) }.set(MAJOR * 10_000_000 + MINOR * 100_000))
}

pub(super) fn init(flags: u32) -> Result {
    require(flags == 0, "the flags must be 0")
}

pub(super) fn count(out: Out<c_int>) -> Result {
    out.set(System::ordinal_count())
}

pub(super) fn init_without_gpus(_flags: u32) -> Result {
    Err(Failure::new(hipError_t::hipErrorNoDevice, "the simulated machine has no GPU"))
}

pub(super) fn count_without_gpus(out: Out<c_int>) -> Result {
    out.set(0).and(init_without_gpus(0))
}

pub(super) fn set(ordinal: c_int) -> Result {
    if CURRENT.get().is_none_or(|(system, index)| system.ordinal(index) != ordinal) {
        let missing = || Failure::new(hipError_t::hipErrorInvalidDevice, format!("no GPU has ordinal {ordinal}"));
        CURRENT.set(Some(System::of(ordinal).ok_or_else(missing)?));
    }
    Ok(())
}

pub(super) fn get(out: Out<c_int>) -> Result {
    out.fill(|| current().map(|(system, index)| system.ordinal(index)))
}

pub(super) fn synchronize(session: &mut Session) -> Result {
    let device = session.current()?;
    session.refuse_during_capture(session.version() >= Version(6, 2))?;
    session.finish_device(device);
    session.health(device)
}

pub(super) fn set_limit(session: &mut Session, limit: hipLimit_t, value: usize) -> Result {
    const LARGEST_STACK: usize = (128 << 10) - 16;
    if limit != hipLimit_t::hipLimitStackSize {
        return Err(Failure::new(hipError_t::hipErrorUnsupportedLimit, "only the stack's size is simulated"));
    }
    require(value <= LARGEST_STACK, "a stack is smaller than 128 KiB")?;
    let device = session.current()?;
    session.devices[device].stack_bytes = value.next_multiple_of(16) as u32;
    Ok(())
}

pub(super) fn can_access_peer(session: &mut Session, out: Out<c_int>, ordinal: c_int, peer: c_int) -> Result {
    out.fill(|| Ok((session.device(ordinal)? != session.device(peer)?).into()))
}

pub(super) fn enable_peer_access(session: &mut Session, peer: c_int, flags: u32) -> Result {
    require(flags == 0, "the flags must be 0")?;
    let (device, peer) = (session.current()?, session.device(peer)?);
    let peers = &mut session.devices[device].peers;
    if device == peer {
        return Err(Failure::new(hipError_t::hipErrorInvalidDevice, "a GPU is not its own peer"));
    }
    if peers.contains(&peer) {
        return Err(Failure::new(hipError_t::hipErrorPeerAccessAlreadyEnabled, "peer access was enabled before"));
    }
    peers.push(peer);
    Ok(())
}

pub(super) fn has_cooperative_launch(gpu: &Gpu) -> bool {
    gpu.chip.family() != Family::Gfx8
}

/// Fills the fields that both layouts have, under the same names.
macro_rules! describe {
    ($layout:ty, $gpu:ident, $index:ident) => {{
        let chip = $gpu.chip;
        let [major, minor, _] = chip.version();
        let wave_size = chip.wave_sizes()[0];
        // SAFETY: the struct holds only integers and raw pointers.
        let mut properties: $layout = unsafe { std::mem::zeroed() };
        properties.name = c_text(&format!("Simulated {}", chip.name()));
        properties.gcnArchName = c_text(&$gpu.to_string());
        (properties.major, properties.minor) = (major as c_int, minor as c_int);
        properties.totalGlobalMem = $gpu.memory_size;
        properties.totalConstMem = i32::MAX as usize;
        properties.memPitch = i32::MAX as usize;
        properties.sharedMemPerBlock = chip.lds_bytes() as usize;
        properties.maxSharedMemoryPerMultiProcessor = chip.lds_bytes() as usize;
        properties.regsPerBlock = 65536;
        properties.warpSize = wave_size as c_int;
        properties.maxThreadsPerBlock = Gpu::MAX_BLOCK_SIZE as c_int;
        properties.maxThreadsDim = [Gpu::MAX_BLOCK_SIZE as c_int; 3];
        properties.maxGridSize = Gpu::MAX_GRID.map(|blocks| blocks as c_int);
        properties.multiProcessorCount = Gpu::COMPUTE_UNITS as c_int;
        properties.maxThreadsPerMultiProcessor = (4 * chip.waves_per_simd() * wave_size) as c_int;
        properties.clockRate = CLOCK_KILOHERTZ;
        properties.memoryClockRate = CLOCK_KILOHERTZ;
        properties.memoryBusWidth = 256;
        properties.l2CacheSize = 4 << 20;
        properties.pciBusID = $index as c_int + 1;
        properties.ECCEnabled = ($gpu.sramecc == Some(true)).into();
        properties.cooperativeLaunch = has_cooperative_launch($gpu).into();
        properties.concurrentKernels = 1;
        properties.canMapHostMemory = 1;
        properties.managedMemory = 1;
        properties.concurrentManagedAccess = 1;
        properties
    }};
}

fn c_text(text: &str) -> [c_char; 256] {
    std::array::from_fn(|at| text.as_bytes().get(at).map_or(0, |&byte| byte as c_char))
}

fn described(session: &Session, ordinal: c_int) -> Result<hipDeviceProp_tR0600> {
    let index = session.device(ordinal)?;
    let gpu = &session.system.gpus[index];
    let mut properties = describe!(hipDeviceProp_tR0600, gpu, index);
    properties.integrated = (gpu.integrated && session.version() >= Version(6, 2)).into();
    properties.uuid.bytes.copy_from_slice(&c_text(&format!("{ordinal:016x}"))[..16]);
    properties.sharedMemPerBlockOptin = properties.sharedMemPerBlock;
    properties.sharedMemPerMultiprocessor = properties.sharedMemPerBlock;
    properties.regsPerMultiprocessor = properties.regsPerBlock;
    properties.unifiedAddressing = 1;
    properties.streamPrioritiesSupported = 1;
    properties.hostRegisterSupported = 1;
    properties.memoryPoolsSupported = 1;
    Ok(properties)
}

pub(super) fn properties(session: &mut Session, out: Out<hipDeviceProp_tR0600>, ordinal: c_int) -> Result {
    out.fill(|| described(session, ordinal))
}

/// This layout never says that a GPU is integrated.
pub(super) fn old_properties(session: &mut Session, out: Out<hipDeviceProp_tR0000>, ordinal: c_int) -> Result {
    let index = session.device(ordinal)?;
    let gpu = &session.system.gpus[index];
    let mut properties = describe!(hipDeviceProp_tR0000, gpu, index);
    properties.gcnArch = gpu.chip.version().iter().fold(0, |number, &part| number * 10 + part as c_int);
    out.set(properties)
}

pub(super) fn attribute(session: &mut Session, out: Out<c_int>, which: hipDeviceAttribute_t, ordinal: c_int) -> Result {
    use hipDeviceAttribute_t as A;
    let gpu = described(session, ordinal)?;
    out.set(match which {
        A::hipDeviceAttributeCanMapHostMemory => gpu.canMapHostMemory,
        A::hipDeviceAttributeCanUseHostPointerForRegisteredMem => gpu.canUseHostPointerForRegisteredMem,
        A::hipDeviceAttributeClockRate => gpu.clockRate,
        A::hipDeviceAttributeComputeCapabilityMajor => gpu.major,
        A::hipDeviceAttributeComputeCapabilityMinor => gpu.minor,
        A::hipDeviceAttributeComputeMode => gpu.computeMode,
        A::hipDeviceAttributeConcurrentKernels => gpu.concurrentKernels,
        A::hipDeviceAttributeConcurrentManagedAccess => gpu.concurrentManagedAccess,
        A::hipDeviceAttributeCooperativeLaunch => gpu.cooperativeLaunch,
        A::hipDeviceAttributeEccEnabled => gpu.ECCEnabled,
        A::hipDeviceAttributeHostRegisterSupported => gpu.hostRegisterSupported,
        A::hipDeviceAttributeIntegrated => gpu.integrated,
        A::hipDeviceAttributeL2CacheSize => gpu.l2CacheSize,
        A::hipDeviceAttributeManagedMemory => gpu.managedMemory,
        A::hipDeviceAttributeMaxBlockDimX => gpu.maxThreadsDim[0],
        A::hipDeviceAttributeMaxBlockDimY => gpu.maxThreadsDim[1],
        A::hipDeviceAttributeMaxBlockDimZ => gpu.maxThreadsDim[2],
        A::hipDeviceAttributeMaxGridDimX => gpu.maxGridSize[0],
        A::hipDeviceAttributeMaxGridDimY => gpu.maxGridSize[1],
        A::hipDeviceAttributeMaxGridDimZ => gpu.maxGridSize[2],
        A::hipDeviceAttributeMaxPitch => gpu.memPitch as c_int,
        A::hipDeviceAttributeMaxRegistersPerBlock => gpu.regsPerBlock,
        A::hipDeviceAttributeMaxRegistersPerMultiprocessor => gpu.regsPerMultiprocessor,
        A::hipDeviceAttributeMaxSharedMemoryPerBlock
        | A::hipDeviceAttributeMaxSharedMemoryPerMultiprocessor
        | A::hipDeviceAttributeSharedMemPerBlockOptin
        | A::hipDeviceAttributeSharedMemPerMultiprocessor => gpu.sharedMemPerBlock as c_int,
        A::hipDeviceAttributeMaxThreadsPerBlock => gpu.maxThreadsPerBlock,
        A::hipDeviceAttributeMaxThreadsPerMultiProcessor => gpu.maxThreadsPerMultiProcessor,
        A::hipDeviceAttributeMemoryBusWidth => gpu.memoryBusWidth,
        A::hipDeviceAttributeMemoryClockRate => gpu.memoryClockRate,
        A::hipDeviceAttributeMemoryPoolsSupported => gpu.memoryPoolsSupported,
        A::hipDeviceAttributeMultiprocessorCount => gpu.multiProcessorCount,
        A::hipDeviceAttributePageableMemoryAccess => gpu.pageableMemoryAccess,
        A::hipDeviceAttributePciBusId => gpu.pciBusID,
        A::hipDeviceAttributePciDeviceId => gpu.pciDeviceID,
        A::hipDeviceAttributePciDomainId => gpu.pciDomainID,
        A::hipDeviceAttributeStreamPrioritiesSupported => gpu.streamPrioritiesSupported,
        A::hipDeviceAttributeTotalConstantMemory => gpu.totalConstMem as c_int,
        A::hipDeviceAttributeUnifiedAddressing => gpu.unifiedAddressing,
        A::hipDeviceAttributeWarpSize => gpu.warpSize,
        _ => return Err(Failure::invalid_value(format!("attribute {} is not simulated", which.0))),
    })
}
