//! Launching kernels, and asking what they need.

use std::ffi::c_int;
use std::ops::Range;
use std::sync::Arc;

use hip_sys::{hipError_t, hipFunction_attribute};

use super::device::has_cooperative_launch;
use super::raw::{Out, Pointers};
use super::views;
use crate::Gpu;
use crate::failure::{Failure, Result, require};
use crate::loader::{ArgumentKind, Kernel};
use crate::runtime::{Clock, Function, Handle, Launch, Session, Shape, Work};
use crate::version::Version;

#[expect(clippy::too_many_arguments, reason = "HIP's own signature")]
#[rustfmt::skip]
pub(super) fn launch(
    session: &mut Session, function: Handle, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32, shared_bytes: u32,
    stream: Handle, separate: Pointers, extra: Pointers,
) -> Result {
    let shape = Shape { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, cooperative: false };
    enqueue(session, function, shape, stream, separate, extra)
}

#[expect(clippy::too_many_arguments, reason = "HIP's own signature")]
#[rustfmt::skip]
pub(super) fn launch_cooperative(
    session: &mut Session, function: Handle, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32, shared_bytes: u32,
    stream: Handle, separate: Pointers,
) -> Result {
    let shape = Shape { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, cooperative: true };
    enqueue(session, function, shape, stream, separate, Pointers::NONE)
}

fn enqueue(
    session: &mut Session,
    function: Handle,
    shape: Shape,
    stream: Handle,
    separate: Pointers,
    extra: Pointers,
) -> Result {
    let views = views::take();
    let queue = session.queue(stream)?;
    let Function { device, kernel, segment } = session.functions.get(function)?.clone();
    if device != queue.device {
        return Err(Failure::misuse(
            hipError_t::hipErrorInvalidDevice,
            "the kernel and the stream are on different GPUs",
        ));
    }
    check_shape(&shape, &kernel, &session.system.gpus[device], session.version())?;
    require(separate.is_null() || extra.is_null(), "the arguments were given in both forms")?;

    let mut arguments = vec![0; kernel.kernarg_size];
    let mut blocks = vec![segment];
    let explicit = || kernel.arguments.iter().filter(|argument| !matches!(argument.kind, ArgumentKind::Hidden(_)));
    let size = explicit().map(|argument| argument.bytes.end).max().unwrap_or(0);
    let packed = (!extra.is_null() && size > 0).then(|| extra.packed(size)).transpose()?;
    for (index, argument) in explicit().enumerate() {
        let place = argument.bytes.clone();
        let value =
            packed.map_or_else(|| separate.argument(index, place.len()), |packed| Ok(&packed[place.clone()]))?;
        arguments[place].copy_from_slice(value);
        if let (ArgumentKind::Pointer, Ok(pointer)) = (argument.kind, value.try_into()) {
            blocks.extend(session.memory.live(usize::from_le_bytes(pointer)).cloned());
        }
    }
    let captured_since = if shape.cooperative { Version(7, 2) } else { Version(5, 6) };
    let queue = session.capture_if(session.version() >= captured_since, queue);
    let views = views::name(&views, &kernel, &arguments);
    let launch =
        Launch { kernel, device, shape, stack_bytes: session.devices[device].stack_bytes, arguments, blocks, views };
    session.submit(queue, Clock::default(), Work::Launch(Arc::new(launch)))
}

fn check_shape(shape: &Shape, kernel: &Kernel, gpu: &Gpu, version: Version) -> Result {
    let (value, configuration) = (hipError_t::hipErrorInvalidValue, hipError_t::hipErrorInvalidConfiguration);
    // Some versions have a code of their own for a mistake.
    let check = |holds: bool, (code, versions): (hipError_t, Range<Version>), why: &'static str| {
        if holds { Ok(()) } else { Err(Failure::new(if versions.contains(&version) { code } else { value }, why)) }
    };
    let (hip_5, hip_6, hip_7) = (Version(5, 0), Version(6, 0), Version(7, 0));
    let is_empty = shape.grid.contains(&0) || shape.block.contains(&0);
    check(!is_empty, (configuration, hip_6..Version(6, 4)), "the grid or the block is empty")?;
    check(
        shape.block_size() <= Gpu::MAX_BLOCK_SIZE,
        (configuration, hip_5..Version(5, 6)),
        "a block has at most 1024 threads",
    )?;
    let fits = shape.shared_bytes <= gpu.chip.lds_bytes();
    check(fits, (hipError_t::hipErrorOutOfMemory, hip_5..Version(5, 6)), "the GPU has less shared memory than that")?;
    require((0..3).all(|axis| shape.grid[axis] <= Gpu::MAX_GRID[axis]), "the grid has too many blocks")?;
    // With the limits above, only x can overflow.
    let width = shape.grid[0].checked_mul(shape.block[0]);
    check(width.is_some(), (configuration, hip_5..hip_7), "the grid is 2^32 or more threads wide")?;
    if shape.block_size() > kernel.max_block_size {
        let why = format!("kernel `{}` was built for blocks of up to {} threads", kernel.name, kernel.max_block_size);
        return Err(Failure::new(hipError_t::hipErrorLaunchFailure, why));
    }
    if shape.cooperative {
        if !has_cooperative_launch(gpu) {
            return Err(Failure::new(hipError_t::hipErrorLaunchFailure, "this GPU has no cooperative launch"));
        }
        let most = resident_blocks(kernel, gpu, shape.block_size(), shape.shared_bytes as usize) * Gpu::COMPUTE_UNITS;
        if shape.blocks() > most.into() {
            let why = format!("the GPU holds {most} such blocks at once, not {}", shape.blocks());
            return Err(Failure::new(hipError_t::hipErrorCooperativeLaunchTooLarge, why));
        }
    }
    Ok(())
}

/// How many threads of this kernel a compute unit's registers and wave slots hold.
fn resident_threads(kernel: &Kernel, gpu: &Gpu) -> u32 {
    let by_registers = gpu.chip.vgprs_per_simd(kernel.wave_size) / kernel.vgprs.clamp(1, 1024).next_multiple_of(8);
    4 * by_registers.min(gpu.chip.waves_per_simd()) * kernel.wave_size
}

/// How many blocks, of a size that is not 0, one compute unit holds.
fn resident_blocks(kernel: &Kernel, gpu: &Gpu, block_size: u32, dynamic_shared: usize) -> u32 {
    let shared = dynamic_shared.saturating_add(kernel.shared_bytes as usize);
    let by_shared = (gpu.chip.lds_bytes() as usize).checked_div(shared).map_or(u32::MAX, |blocks| blocks as u32);
    let by_threads = resident_threads(kernel, gpu) / block_size.next_multiple_of(kernel.wave_size);
    if block_size > Gpu::MAX_BLOCK_SIZE { 0 } else { by_threads.min(by_shared) }
}

fn kernel_of(session: &Session, function: Handle) -> Result<(&Kernel, &Gpu)> {
    let function = session.functions.get(function)?;
    session.require_current(function.device)?;
    Ok((&function.kernel, &session.system.gpus[function.device]))
}

pub(super) fn active_blocks(
    session: &mut Session,
    out: Out<c_int>,
    function: Handle,
    block_size: c_int,
    shared: usize,
) -> Result {
    let (kernel, gpu) = kernel_of(session, function)?;
    require(block_size > 0, "the block is empty")?;
    out.set(resident_blocks(kernel, gpu, block_size as u32, shared) as c_int)
}

/// Like the real call, it takes no notice of the kernel's launch bound.
pub(super) fn best_block_size(
    session: &mut Session,
    grid: Out<c_int>,
    block: Out<c_int>,
    function: Handle,
    shared: usize,
    limit: c_int,
) -> Result {
    let (kernel, gpu) = kernel_of(session, function)?;
    let limit = if limit > 0 { Gpu::MAX_BLOCK_SIZE.min(limit as u32) } else { Gpu::MAX_BLOCK_SIZE };
    let size = limit.next_multiple_of(kernel.wave_size).min(resident_threads(kernel, gpu).max(kernel.wave_size));
    grid.set((resident_blocks(kernel, gpu, size, shared) * Gpu::COMPUTE_UNITS) as c_int)?;
    block.set(size as c_int)
}

pub(super) fn attribute(
    session: &mut Session,
    out: Out<c_int>,
    which: hipFunction_attribute,
    function: Handle,
) -> Result {
    use hipFunction_attribute as A;
    let (kernel, gpu) = kernel_of(session, function)?;
    let [major, minor, _] = gpu.chip.version();
    let value = match which {
        A::HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => kernel.max_block_size,
        A::HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES => kernel.shared_bytes,
        A::HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES => kernel.private_bytes,
        A::HIP_FUNC_ATTRIBUTE_NUM_REGS => kernel.vgprs,
        A::HIP_FUNC_ATTRIBUTE_PTX_VERSION | A::HIP_FUNC_ATTRIBUTE_BINARY_VERSION => major * 10 + minor,
        A::HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => gpu.chip.lds_bytes().saturating_sub(kernel.shared_bytes),
        A::HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES
        | A::HIP_FUNC_ATTRIBUTE_CACHE_MODE_CA
        | A::HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT => 0,
        _ => return Err(Failure::invalid_value("unknown attribute")),
    };
    out.set(value as c_int)
}
