//! Sends each ioctl to the part of the driver that answers it.

use std::ffi::c_void;
use std::slice;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use hip_sim::gpu::{PRIVATE_APERTURE, SHARED_APERTURE};

use crate::gpu::{self, Gpu};
use crate::{Reply, abi, buffers, events, memory, queue, svm};

const GET_VERSION: u8 = 0x01;
const CREATE_QUEUE: u8 = 0x02;
const DESTROY_QUEUE: u8 = 0x03;
const SET_MEMORY_POLICY: u8 = 0x04;
const GET_CLOCK_COUNTERS: u8 = 0x05;
const UPDATE_QUEUE: u8 = 0x07;
const CREATE_EVENT: u8 = 0x08;
const DESTROY_EVENT: u8 = 0x09;
const SET_EVENT: u8 = 0x0a;
const RESET_EVENT: u8 = 0x0b;
const WAIT_EVENTS: u8 = 0x0c;
const SET_SCRATCH_BACKING: u8 = 0x11;
const GET_TILE_CONFIG: u8 = 0x12;
const SET_TRAP_HANDLER: u8 = 0x13;
const GET_APERTURES: u8 = 0x14;
const ACQUIRE_VM: u8 = 0x15;
const ALLOC_MEMORY: u8 = 0x16;
const FREE_MEMORY: u8 = 0x17;
const MAP_MEMORY: u8 = 0x18;
const UNMAP_MEMORY: u8 = 0x19;
const SET_CU_MASK: u8 = 0x1a;
const ALLOC_QUEUE_GWS: u8 = 0x1e;
const SVM: u8 = 0x20;
const SET_XNACK_MODE: u8 = 0x21;
const AVAILABLE_MEMORY: u8 = 0x23;
const EXPORT_BUFFER: u8 = 0x24;
const RUNTIME_ENABLE: u8 = 0x25;

/// Answers the request with this number. The size that a request also encodes differs among runtimes.
///
/// # Safety
/// `arguments` points to that request's struct, and the arrays that it names are valid.
pub unsafe fn answer(number: u8, arguments: *mut c_void) -> Reply {
    // SAFETY: the caller's promise. Each arm takes the type that `linux/kfd_ioctl.h` gives its request.
    unsafe {
        match number {
            // Below 1.15, HIP 7 has no managed memory and no pools.
            GET_VERSION => *arguments.cast() = abi::Version { major: 1, minor: 15 },
            GET_CLOCK_COUNTERS => *arguments.cast() = clocks(),
            GET_APERTURES => {
                let list: &mut abi::ListApertures = &mut *arguments.cast();
                for (gpu, slot) in Gpu::all().iter().zip(0..list.count as usize) {
                    list.entries.add(slot).write(apertures(gpu));
                }
                list.count = Gpu::all().len() as u32;
            }
            GET_TILE_CONFIG => tile_config(&mut *arguments.cast()),
            SET_XNACK_MODE => xnack_mode(&mut *arguments.cast())?,
            AVAILABLE_MEMORY => memory::available(&mut *arguments.cast())?,
            ALLOC_MEMORY => memory::allocate(&mut *arguments.cast())?,
            FREE_MEMORY => memory::free(*arguments.cast())?,
            MAP_MEMORY | UNMAP_MEMORY => {
                let map: &mut abi::Map = &mut *arguments.cast();
                memory::set_mapped(map.handle, array(map.gpu_ids.cast_mut(), map.count), number == MAP_MEMORY)?;
                map.done = map.count;
            }
            EXPORT_BUFFER => buffers::export(&mut *arguments.cast())?,
            SVM => {
                let header: *mut abi::Svm = arguments.cast();
                svm::request(&*header, array(header.add(1).cast(), (*header).count))?;
            }
            CREATE_QUEUE => queue::create(&mut *arguments.cast())?,
            DESTROY_QUEUE => queue::destroy(*arguments.cast())?,
            ALLOC_QUEUE_GWS => queue::make_cooperative(*arguments.cast())?,
            CREATE_EVENT => events::create(&mut *arguments.cast())?,
            DESTROY_EVENT => events::destroy(*arguments.cast())?,
            SET_EVENT => events::set(*arguments.cast())?,
            RESET_EVENT => events::reset(*arguments.cast())?,
            WAIT_EVENTS => {
                let wait: &mut abi::WaitEvents = &mut *arguments.cast();
                let entries = array(wait.entries, wait.count);
                wait.timed_out = (!events::wait(entries, wait.for_all != 0, wait.timeout_ms)?).into();
            }
            // These set up caches, scheduling, scratch and traps, which the engine has no need of.
            ACQUIRE_VM | SET_MEMORY_POLICY | UPDATE_QUEUE | SET_CU_MASK => {}
            SET_SCRATCH_BACKING | SET_TRAP_HANDLER | RUNTIME_ENABLE => {}
            _ => return Err(libc::EINVAL),
        }
    }
    Ok(())
}

/// # Safety
/// Unless `count` is 0, `first` points to that many values.
unsafe fn array<'a, T>(first: *mut T, count: u32) -> &'a mut [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &mut [] } else { unsafe { slice::from_raw_parts_mut(first, count as usize) } }
}

fn clocks() -> abi::Clocks {
    let now = gpu::nanoseconds();
    abi::Clocks { gpu: gpu::ticks(), cpu: now, system: now, system_hertz: 1_000_000_000 }
}

fn apertures(gpu: &Gpu) -> abi::Apertures {
    let address_bits = if gpu.major() == 8 { 40 } else { 47 };
    let four_gibibytes = |first: u64| [first, first + u64::from(u32::MAX)];
    abi::Apertures {
        shared: four_gibibytes(SHARED_APERTURE),
        private: four_gibibytes(PRIVATE_APERTURE),
        global: [1 << 24, (1 << address_bits) - 1],
        gpu_id: gpu.id(),
    }
}

/// The runtime's image library reads these on gfx8, and insists on 32 modes of which the ninth is linear.
///
/// # Safety
/// The two arrays have the room that their counts state.
unsafe fn tile_config(config: &mut abi::TileConfig) {
    const LINEAR: u32 = 1 << 2;
    config.mode_count = config.mode_count.min(32);
    config.macro_mode_count = config.macro_mode_count.min(16);
    config.address_config = [0; 3];
    // SAFETY: the caller's promise, and the counts have only shrunk.
    let (modes, macro_modes) =
        unsafe { (array(config.modes, config.mode_count), array(config.macro_modes, config.macro_mode_count)) };
    modes.iter_mut().enumerate().for_each(|(index, mode)| *mode = if index == 8 { LINEAR } else { 0 });
    macro_modes.fill(0);
}

/// Sets the mode of the whole process, unless `mode` is negative, and reads it back. Linux allows it on gfx9 alone.
fn xnack_mode(mode: &mut i32) -> Reply {
    static MODE: AtomicI32 = AtomicI32::new(0);
    if *mode > 0 && Gpu::all().iter().any(|gpu| gpu.major() != 9) {
        return Err(libc::EPERM);
    }
    if *mode >= 0 {
        MODE.store(*mode, Relaxed);
    }
    *mode = MODE.load(Relaxed);
    Ok(())
}
