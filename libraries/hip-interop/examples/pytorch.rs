//! A library that takes a tensor from Python, doubles it in place, and gives it back. `pytorch.py` calls it.
//!
//! ```sh
//! cargo build --example pytorch
//! python3 libraries/hip-interop/examples/pytorch.py target/debug/examples/libpytorch.so
//! ```

use std::process;
use std::ptr::NonNull;
use std::sync::LazyLock;

use hip::{Device, Grid, Stream};
use hip_interop::Profiler;
use hip_interop::dlpack::sys::{DLDevice, DLManagedTensorVersioned};
use hip_interop::dlpack::{self, Capsule, Tensor};

mod kernels {
    test_kernels::include_common!();
}

struct Gpu {
    stream: Stream,
    kernels: kernels::Kernels,
    profiler: Profiler,
}

static GPU: LazyLock<Gpu> = LazyLock::new(|| {
    or_exit(|| {
        let device = Device::best_for(&kernels::CODE)?;
        let profiler = Profiler::new(&device).unwrap_or_default();
        Ok(Gpu { stream: device.stream()?, kernels: kernels::Kernels::load(&device)?, profiler })
    })
});

fn or_exit<T>(work: impl FnOnce() -> hip::Result<T>) -> T {
    work().unwrap_or_else(|error| {
        eprintln!("{error}");
        process::exit(1)
    })
}

/// The answer to `__dlpack_device__`.
#[unsafe(no_mangle)]
pub extern "C" fn device() -> DLDevice {
    dlpack::device(GPU.stream.device())
}

/// The stream on which [`doubled`] expects its tensor.
#[unsafe(no_mangle)]
pub extern "C" fn stream() -> isize {
    dlpack::stream_number(&GPU.stream)
}

/// Doubles a tensor of `f32` that has no gaps, and returns it ready on the stream `consumer`.
///
/// # Safety
/// `tensor` is ready on [`stream`] and is handed over, and `consumer` is a stream as `__dlpack__` takes one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn doubled(
    tensor: NonNull<DLManagedTensorVersioned>,
    consumer: isize,
) -> NonNull<DLManagedTensorVersioned> {
    let Gpu { stream, kernels, profiler } = &*GPU;
    let _range = profiler.range("doubled");
    or_exit(|| {
        // SAFETY: as the caller promises.
        let mut tensor = unsafe { Tensor::<f32>::import(Capsule::from_raw(tensor), stream)? };
        let x = tensor.view_mut()?.aliased();
        // SAFETY: each thread adds one element to itself. The grid would be refused if the length overflowed.
        unsafe { stream.launch(&kernels.add, Grid::cover(x.len(), 256)?, (x, x, x, x.len() as u32))? };
        let capsule = tensor.export(stream)?;
        // SAFETY: as the caller promises.
        unsafe { dlpack::make_wait(Some(consumer), stream)? };
        Ok(capsule.into_raw())
    })
}
