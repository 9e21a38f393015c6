//! One launch: its argument segment, its run, and what is kept of that.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use hip_sys::hipError_t;

use super::reach::Reach;
use super::services::{Printed, Services};
use super::{Block, Device, Session, System, keep};
use crate::Gpu;
use crate::failure::{Failure, Result};
use crate::gpu::{self, Access, Check, Dispatch, FaultKind, Outcome, PRIVATE_APERTURE, SHARED_APERTURE, View};
use crate::loader::{ArgumentKind, Hidden, Kernel};
use crate::storage::Storage;

/// How much a GPU keeps for a test to take.
const KEPT_COUNTS: usize = 10_000;
const KEPT_OUTPUT_BYTES: usize = 16 << 20;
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
    /// As far as the caller has told them.
    pub views: Vec<View>,
}

/// What came of a launch.
pub(super) struct Ran {
    outcome: Outcome,
    printed: Vec<Printed>,
    touched: Vec<(Range<usize>, Access)>,
}

impl Launch {
    /// Executes the kernel, and prints what there is to print. The machine must not be locked.
    pub(super) fn run(&self, system: &'static System) -> Result<Ran> {
        let (kernel, gpu) = (&*self.kernel, &system.gpus[self.device]);
        let full = || Failure::new(hipError_t::hipErrorOutOfMemory, "the host has no memory for a launch's buffers");
        let mut dispatch = self.dispatch(gpu);
        let services = Services::new(kernel, gpu::resident_waves(&dispatch)).ok_or_else(full)?;
        let heap = kernel.takes(Hidden::Heap).then(|| Session::new(system, "a kernel", None).heap_records(self.device));
        let segment = self.segment(&services, heap.unwrap_or(0)).ok_or_else(full)?;
        dispatch.kernarg_address = segment.address() as u64;

        let reach = Reach::new(system, self.device, kernel, &segment, &services);
        let panicked =
            |_| Failure::new(hipError_t::hipErrorUnknown, format!("the simulator panicked in `{}`", kernel.name));
        let outcome = catch_unwind(AssertUnwindSafe(|| gpu::run(&dispatch, &reach))).map_err(panicked)?;
        let ran = Ran { outcome, touched: reach.footprint(), printed: services.finish(kernel) };
        ran.print(gpu);
        Ok(ran)
    }

    fn dispatch(&self, gpu: &Gpu) -> Dispatch<'_> {
        let (kernel, shape) = (&self.kernel, &self.shape);
        let mut dispatch = Dispatch::new(gpu.chip, &kernel.name, kernel.descriptor as u64, 0);
        dispatch.sramecc = gpu.sramecc == Some(true);
        dispatch.grid_size = [0, 1, 2].map(|axis| shape.grid[axis] * shape.block[axis]);
        dispatch.workgroup_size = shape.block.map(|size| size as u16);
        dispatch.group_segment_size = kernel.shared_bytes.saturating_add(shape.shared_bytes);
        dispatch.private_segment_size =
            kernel.private_bytes.max(if kernel.dynamic_stack { self.stack_bytes } else { 0 });
        dispatch.cooperative = shape.cooperative;
        dispatch.instruction_limit = gpu.instruction_limit;
        dispatch.checks =
            if may_rely_on_lockstep(kernel) { gpu.checks.with(Check::Lockstep, false) } else { gpu.checks };
        dispatch.stops_at_findings = !gpu.keeps_going;
        dispatch.counts = gpu.counts;
        dispatch.views = &self.views;
        dispatch
    }

    /// The arguments with the hidden ones, then the record that a cooperative grid synchronises on.
    fn segment(&self, services: &Services, heap: usize) -> Option<Storage> {
        let shape = &self.shape;
        // Compilers widen their loads of arguments, up to 64 bytes.
        let grid_sync = self.arguments.len().next_multiple_of(64) + 64;
        let mut segment = Storage::new(grid_sync + GRID_SYNC_BYTES)?;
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
                Hidden::Hostcalls => services.hostcall_buffer().map_or(0, Storage::address) as u64,
                Hidden::PrintfBuffer => services.printf_buffer().map_or(0, Storage::address) as u64,
                Hidden::Heap => heap as u64,
                Hidden::GridSync | Hidden::Zero => 0,
            };
            let value = value.to_le_bytes().into_iter().chain(std::iter::repeat(0));
            bytes[argument.bytes.clone()].iter_mut().zip(value).for_each(|(byte, value)| *byte = value);
        }

        // Grid 0 of 1, with this many work-items and workgroups, and a barrier at which none has arrived.
        let record = [0, 1 << 32, 0, shape.blocks().saturating_mul(shape.block_size().into()), 0, shape.blocks(), 0, 0];
        bytes[grid_sync..].copy_from_slice(record.map(u64::to_le_bytes).as_flattened());
        Some(segment)
    }
}

impl Ran {
    /// Through the macros, since those are what `cargo test` captures.
    fn print(&self, gpu: &Gpu) {
        for Printed { text, is_error } in &self.printed {
            if *is_error { eprint!("{text}") } else { print!("{text}") }
        }
        self.outcome.findings.iter().for_each(|finding| eprintln!("{finding}"));
        self.outcome.counts.iter().filter(|_| gpu.prints_counts).for_each(|counts| eprintln!("{counts}"));
    }

    /// Keeps what a test may ask for. Gives the bytes that the kernel touched, or its fault.
    pub fn file(self, device: &mut Device) -> Result<Vec<(Range<usize>, Access)>> {
        let Outcome { fault, findings, counts, .. } = self.outcome;
        for Printed { text, .. } in &self.printed {
            if device.output.len() + text.len() <= KEPT_OUTPUT_BYTES {
                device.output += text;
            }
        }
        device.counts.extend(counts);
        device.counts.drain(..device.counts.len().saturating_sub(KEPT_COUNTS));
        findings.into_iter().for_each(|finding| keep(&mut device.findings, finding));

        let Some(mut fault) = fault else { return Ok(self.touched) };
        // A failed `assert` prints its expression and its line, and then traps.
        if let (FaultKind::Trap, Some(error)) = (fault.kind, self.printed.iter().find(|printed| printed.is_error)) {
            fault.message += &format!(" after printing \"{}\"", error.text.trim_end());
        }
        let failure = Failure::new(error_code(fault.kind), fault.to_string());
        keep(&mut device.findings, fault);
        Err(failure)
    }
}

/// Where a block can be no more than one wave, the compiler leaves out its barriers. And a template with 64 among its
/// arguments is how programs choose a kernel by the device's wave size.
fn may_rely_on_lockstep(kernel: &Kernel) -> bool {
    let is_made_for_64 =
        kernel.name.starts_with("_Z") && ["Li64E", "Lj64E", "Lm64E"].iter().any(|it| kernel.name.contains(it));
    kernel.max_block_size <= kernel.wave_size || is_made_for_64
}

fn error_code(fault: FaultKind) -> hipError_t {
    match fault {
        FaultKind::Memory | FaultKind::Check(Check::Bounds | Check::ReadOnly) => hipError_t::hipErrorIllegalAddress,
        FaultKind::OutOfResources => hipError_t::hipErrorLaunchOutOfResources,
        FaultKind::InstructionLimit => hipError_t::hipErrorLaunchTimeOut,
        _ => hipError_t::hipErrorLaunchFailure,
    }
}
