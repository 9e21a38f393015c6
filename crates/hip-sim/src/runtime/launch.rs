//! One launch: its argument segment, and the engine's view of memory while it runs.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hip_sys::hipError_t;

use super::{Block, Kind, Pointee, Session, System};
use crate::failure::{Failure, Result};
use crate::gpu::{self, Access, Dispatch, FaultKind, Memory, PRIVATE_APERTURE, Region, SHARED_APERTURE};
use crate::loader::{ArgumentKind, Hidden, Kernel};
use crate::storage::Storage;

/// Stands for the buffers behind `printf` and `malloc`. No process has memory there.
const HOST_SERVICE: Range<usize> = 0x1000..0x2000;
/// The device libraries' record of a cooperative grid.
const GRID_SYNC_BYTES: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub cooperative: bool,
}

impl Shape {
    pub const SINGLE: Self = Self { grid: [1; 3], block: [1; 3], shared_bytes: 0, cooperative: false };

    pub fn blocks(&self) -> u64 {
        self.grid.iter().map(|&count| u64::from(count)).fold(1, u64::saturating_mul)
    }

    pub fn block_size(&self) -> u32 {
        self.block.into_iter().fold(1, u32::saturating_mul)
    }
}

pub(crate) struct Launch {
    pub kernel: Arc<Kernel>,
    pub device: usize,
    /// Within the GPU's limits.
    pub shape: Shape,
    pub stack_bytes: u32,
    /// The argument segment, with the caller's arguments filled in.
    pub arguments: Vec<u8>,
    /// The kernel's module, and the allocations that its pointer arguments name.
    pub blocks: Vec<Arc<Block>>,
}

impl Launch {
    /// Executes the kernel, and returns the bytes that it touched. The machine must not be locked.
    pub fn run(&self, system: &'static System) -> Result<Vec<(Range<usize>, Access)>> {
        let (kernel, shape, gpu) = (&self.kernel, &self.shape, &system.gpus[self.device]);
        let view = View { system, device: self.device, segment: self.segment()?, used: Mutex::default() };
        let mut dispatch =
            Dispatch::new(gpu.chip, &kernel.name, kernel.descriptor as u64, view.segment.address() as u64);
        dispatch.sramecc = gpu.sramecc == Some(true);
        dispatch.grid_size = [0, 1, 2].map(|axis| shape.grid[axis] * shape.block[axis]);
        dispatch.workgroup_size = shape.block.map(|size| size as u16);
        dispatch.group_segment_size = kernel.shared_bytes.saturating_add(shape.shared_bytes);
        dispatch.private_segment_size =
            kernel.private_bytes.max(if kernel.dynamic_stack { self.stack_bytes } else { 0 });
        dispatch.cooperative = shape.cooperative;
        dispatch.instruction_limit = gpu.instruction_limit;

        match catch_unwind(AssertUnwindSafe(|| gpu::execute(&dispatch, &view))) {
            Ok(Ok(())) => Ok(view.footprint()),
            Ok(Err(fault)) => Err(Failure::new(error_code(fault.kind()), fault.to_string())),
            Err(_) => {
                Err(Failure::new(hipError_t::hipErrorUnknown, format!("the simulator panicked in `{}`", kernel.name)))
            }
        }
    }

    /// The arguments with the hidden ones, then the record that a cooperative grid synchronises on.
    fn segment(&self) -> Result<Storage> {
        let shape = &self.shape;
        // Compilers widen their loads of arguments, up to 64 bytes.
        let grid_sync = self.arguments.len().next_multiple_of(64) + 64;
        let mut segment = Storage::new(grid_sync + GRID_SYNC_BYTES)
            .ok_or(Failure::new(hipError_t::hipErrorOutOfMemory, "the host has no memory for the arguments"))?;
        let base = segment.address();
        let bytes = segment.bytes_mut();
        bytes[..self.arguments.len()].copy_from_slice(&self.arguments);

        for argument in &self.kernel.arguments {
            let ArgumentKind::Hidden(hidden) = argument.kind else { continue };
            let value: u64 = match hidden {
                Hidden::BlockCount(axis) => shape.grid[axis].into(),
                Hidden::GroupSize(axis) => shape.block[axis].into(),
                Hidden::GridDims => 3,
                Hidden::DynamicSharedBytes => shape.shared_bytes.into(),
                Hidden::SharedBase => SHARED_APERTURE >> 32,
                Hidden::PrivateBase => PRIVATE_APERTURE >> 32,
                Hidden::GridSync if shape.cooperative => (base + grid_sync) as u64,
                Hidden::HostService => HOST_SERVICE.start as u64,
                Hidden::GridSync | Hidden::Zero => 0,
            };
            let value = value.to_le_bytes().into_iter().chain(std::iter::repeat(0));
            bytes[argument.bytes.clone()].iter_mut().zip(value).for_each(|(byte, value)| *byte = value);
        }

        // Grid 0 of 1, with this many work-items and workgroups, and a barrier at which none has arrived.
        let record = [0, 1 << 32, 0, shape.blocks().saturating_mul(shape.block_size().into()), 0, shape.blocks(), 0, 0];
        bytes[grid_sync..].copy_from_slice(record.map(u64::to_le_bytes).as_flattened());
        Ok(segment)
    }
}

fn error_code(fault: FaultKind) -> hipError_t {
    match fault {
        FaultKind::Memory => hipError_t::hipErrorIllegalAddress,
        FaultKind::OutOfResources => hipError_t::hipErrorLaunchOutOfResources,
        FaultKind::InstructionLimit => hipError_t::hipErrorLaunchTimeOut,
        _ => hipError_t::hipErrorLaunchFailure,
    }
}

struct View {
    system: &'static System,
    device: usize,
    segment: Storage,
    used: Mutex<Used>,
}

#[derive(Default)]
struct Used {
    /// Held, so that a free on another thread cannot take the bytes from under the engine.
    blocks: Vec<Arc<Block>>,
    runs: Vec<(Range<usize>, Access)>,
}

impl View {
    fn used(&self) -> MutexGuard<'_, Used> {
        self.used.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What the kernel touched, of all that other work could write.
    fn footprint(&self) -> Vec<(Range<usize>, Access)> {
        let mut runs = std::mem::take(&mut self.used().runs);
        runs.retain(|(run, access)| *access != Access::Execute && !self.segment.range().contains(&run.start));
        runs
    }

    fn admit(&self, session: &Session, block: &Block, access: Access) -> std::result::Result<(), String> {
        let is_foreign = block.kind.is_on_device() && block.device != self.device;
        let objection = match block.kind {
            Kind::Module { writable: false } if matches!(access, Access::Write | Access::Atomic) => "are read-only",
            Kind::Device if is_foreign && session.devices[self.device].peers.contains(&block.device) => return Ok(()),
            Kind::Device if is_foreign => "belong to another GPU, and peer access is not enabled",
            _ if is_foreign => "belong to another GPU, and peer access does not cover pools or modules",
            _ => return Ok(()),
        };
        Err(format!("{block} {objection}"))
    }
}

// SAFETY: the view owns the argument segment and holds every block that it hands out. The caller owns registered
// memory, and must keep it until the work that uses it has ended.
unsafe impl Memory for View {
    fn region(&self, address: u64, access: Access) -> std::result::Result<Region, String> {
        let address = address as usize;
        let region = |range: Range<usize>, host| Region { start: range.start as u64, len: range.len() as u64, host };
        if self.segment.range().contains(&address) {
            return Ok(region(self.segment.range(), self.segment.address() as u64));
        }
        let session = Session::new(self.system, "a kernel", None);
        match session.memory.find(address) {
            Pointee::Live(block) => {
                self.admit(&session, block, access)?;
                self.used().blocks.push(block.clone());
                Ok(region(block.range(), block.host as u64))
            }
            Pointee::Freed(block) => Err(format!("use after free of {block}")),
            Pointee::Stray(why) => Err(why),
            Pointee::Unknown if HOST_SERVICE.contains(&address) => {
                Err("the kernel calls printf, assert or malloc, which are not simulated".into())
            }
            Pointee::Unknown if session.memory.to_device(address) != address => {
                Err("kernels reach registered memory at the address that hipHostGetDevicePointer gives".into())
            }
            Pointee::Unknown => Err("no allocation holds it; kernels cannot reach pageable memory".into()),
        }
    }

    fn touched(&self, addresses: Range<u64>, access: Access) {
        self.used().runs.push((addresses.start as usize..addresses.end as usize, access));
    }
}
