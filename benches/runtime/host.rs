//! The rows that need no GPU.

use std::ffi::{c_int, c_void};
use std::hint::black_box;

use hip::interop::Tracked;
use hip::object::{Loader, Target};
use hip::sim::{Gpu, Machine};
use hip::sys::{hipError_t, hipFunction_t, hipStream_t};
use hip::{Buffer, Device, Platform, Queue, Runtime};

use crate::launch::Sum;
use crate::measure::{Row, Work, timed};
use crate::memory::allocate_and_drop;
use crate::{Result, kernels};

/// From the embedded bytes to a validated object, for an exact match, a family, and a family that is relabelled.
pub fn choose_and_unpack() -> Result {
    for (chip, loader) in
        [("gfx1030", Loader::hip(6, 4)), ("gfx1201", Loader::hip(6, 4)), ("gfx1101", Loader::hip(5, 7))]
    {
        let target: Target = chip.parse()?;
        let mut row = Row::new(format!("choose and unpack for {chip}"), Work::Operations(1));
        row.side("hip", || {
            timed(|| {
                let collection = kernels::CODE.collection()?;
                black_box(collection.prepare(&collection.select(target, loader)?[0])?);
                Ok(())
            })
        });
        row.run(100)?;
    }
    Ok(())
}

/// The simulator makes the handles, and then the two calls of a launch do nothing.
fn idle_device() -> Result<Device> {
    extern "C" fn set_device(_: c_int) -> hipError_t {
        hipError_t::hipSuccess
    }
    #[rustfmt::skip]
    extern "C" fn launch(
        _: hipFunction_t, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: hipStream_t,
        _: *mut *mut c_void, _: *mut *mut c_void,
    ) -> hipError_t {
        hipError_t::hipSuccess
    }

    let machine = Machine::new([Gpu::default()]).start()?;
    let mut table = machine.table();
    // SAFETY: this thread stays on the one device, and a launch that does nothing touches no memory.
    let runtime = unsafe {
        crate::raw::check(table.hipSetDevice(machine.ordinals().start)?)?;
        table.hipSetDevice = Some(set_device);
        table.hipModuleLaunchKernel = Some(launch);
        table.extensions.hipRsSetLaunchViews = None;
        Runtime::from_table(Platform::Sim, table, Some(machine.ordinals()))?
    };
    Ok(runtime.device(0)?)
}

pub fn own_work() -> Result {
    const COUNT: usize = 2000;
    let gpu = idle_device()?;
    gpu.set_cache_limit(1 << 30);
    let mut sums = Sum::on_streams(&gpu, 4)?;
    let stream = sums[0].stream.clone();

    let mut row = Row::new("launch over a table that does nothing", Work::Operations(COUNT));
    row.side("hip", || timed(|| Ok(sums[0].launch(&stream, COUNT)?)));
    row.run(500)?;

    let (handle, mut buffers) = (Tracked::new(&gpu, ()), [stream.zeros(1)?, stream.zeros(1)?, stream.zeros(1)?]);
    let mut row = Row::new("a library's call that does nothing", Work::Operations(COUNT));
    row.side("hip", || timed(|| Ok((0..COUNT).try_for_each(|_| call_library(&stream, &handle, &mut buffers))?)));
    row.run(500)?;

    let mut row = Row::new("allocate and drop, from the cache", Work::Operations(COUNT));
    row.side("hip", || timed(|| Ok(allocate_and_drop(&stream, COUNT)?)));
    row.run(500)
}

#[inline(never)]
fn call_library(queue: &Queue, handle: &Tracked<()>, [a, b, c]: &mut [Buffer<f32>; 3]) -> hip::Result<()> {
    let mut scope = queue.scope();
    let arguments = (scope.using(handle)?, scope.read(&*a)?, scope.read(&*b)?, scope.write(c)?);
    scope.run(|stream| Ok(black_box((arguments, stream)))).map(drop)
}
