//! What a GPU is, and what it allows.

use std::ffi::{c_char, c_int};

use hip_object::Target;
use hip_sys::{compat, hipDeviceProp_tR0600};

use crate::driver::Context;
use crate::{Dim3, ErrorKind, Platform, Result, diagnosis};

/// A GPU's description, read once when the runtime opens.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Properties {
    /// The product's name.
    pub name: String,
    /// The processor with its modes, such as `gfx90a:sramecc+:xnack-` or `sm_90`, as the runtime reports it.
    pub target: Target,
    /// The processor that code is chosen for. It differs from `target` only under `HSA_OVERRIDE_GFX_VERSION`.
    pub real_target: Target,
    /// Whether it shares the host's memory.
    pub is_integrated: bool,
    /// Bytes of memory.
    pub total_memory: usize,
    /// Lanes in a wave, unless a kernel was compiled for another width.
    pub wave_size: u32,
    /// Compute units; pairs of them on RDNA, and multiprocessors on NVIDIA.
    pub multiprocessors: u32,
    /// The most threads that one of them runs at once.
    pub threads_per_multiprocessor: u32,
    /// The most threads in a block.
    pub max_block_size: u32,
    /// The most threads along each side of a block.
    pub max_block: Dim3,
    /// The most blocks along each side of a grid.
    pub max_grid: Dim3,
    /// The most bytes of shared memory for a block, static and dynamic together.
    pub max_shared_memory: usize,
    /// Bytes of level 2 cache.
    pub l2_cache: usize,
    /// The peak clock, in kHz.
    pub clock_khz: u32,
    /// The memory's peak clock, in kHz.
    pub memory_clock_khz: u32,
    /// The width of the memory bus, in bits.
    pub memory_bus_width: u32,
    /// Whether it takes cooperative launches.
    pub has_cooperative_launch: bool,
    /// Whether [`Device::managed`](crate::Device::managed) works.
    pub has_managed_memory: bool,
    /// Its PCI domain, bus and device.
    pub pci_address: [u32; 3],
}

impl Properties {
    pub(crate) fn read(context: &Context) -> Result<Self> {
        let (driver, mut raw) = (&context.driver, hipDeviceProp_tR0600::default());
        // SAFETY: a runtime's table behaves as HIP's does.
        let status = unsafe { compat::device_properties(driver.table(), &mut raw, context.ordinal) };
        driver.check("hipGetDeviceProperties", status).map_err(|error| error.on_device(context.index))?;

        let target = Target::from_device(&text(&raw.gcnArchName))
            .map_err(|error| context.error(ErrorKind::Unsupported, error))?;
        let count = |number: c_int| u32::try_from(number).unwrap_or(0);
        let is_nvidia = driver.platform == Platform::Nvidia;
        let pci_address = [raw.pciDomainID, raw.pciBusID, raw.pciDeviceID].map(count);
        let hidden = (driver.platform == Platform::Amd).then(|| diagnosis::chip_behind_override(pci_address)).flatten();
        let real_target = hidden.filter(|&real| real != target.without_features()).unwrap_or(target);
        Ok(Self {
            name: text(&raw.name),
            target,
            real_target,
            // Before 6.2 the runtime never says so.
            is_integrated: raw.integrated != 0
                || real_target.processor().and_then(|known| known.is_integrated()) == Some(true),
            total_memory: raw.totalGlobalMem,
            wave_size: count(raw.warpSize),
            multiprocessors: count(raw.multiProcessorCount),
            threads_per_multiprocessor: count(raw.maxThreadsPerMultiProcessor),
            max_block_size: count(raw.maxThreadsPerBlock),
            max_block: raw.maxThreadsDim.map(count).into(),
            max_grid: raw.maxGridSize.map(count).into(),
            max_shared_memory: raw.sharedMemPerBlock.max(raw.sharedMemPerBlockOptin),
            l2_cache: count(raw.l2CacheSize) as usize,
            clock_khz: count(raw.clockRate),
            memory_clock_khz: count(raw.memoryClockRate),
            memory_bus_width: count(raw.memoryBusWidth),
            has_cooperative_launch: raw.cooperativeLaunch != 0
                && driver.table.hipModuleLaunchCooperativeKernel.is_some(),
            // AMD falls back to host memory. NVIDIA without concurrent access kills a host that touches managed
            // memory while any kernel runs.
            has_managed_memory: !is_nvidia || raw.concurrentManagedAccess != 0,
            pci_address,
        })
    }
}

fn text(field: &[c_char]) -> String {
    let bytes: &[u8] = bytemuck::cast_slice(field);
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}
