//! Tensors that go to and come from PyTorch, CuPy, JAX and others, through [DLPack](https://dmlc.github.io/dlpack).
//!
//! No data is copied, and the host does not wait: streams wait for each other.
//!
//! ```
//! use hip_interop::dlpack::{Capsule, Tensor};
//!
//! # let stream = hip::Runtime::open(hip::Platform::Sim)?.device(0)?.stream()?;
//! let matrix = Tensor::new(stream.upload(&[1.0f32; 6])?, &[2, 3])?;
//! let capsule: Capsule = matrix.export(&stream)?;
//! // `capsule.into_raw()` would now go to the other library. Here it comes straight back.
//! // SAFETY: the tensor is ready on `stream`, and nothing else uses it.
//! let matrix = unsafe { Tensor::<f32>::import(capsule, &stream)? };
//! assert_eq!(matrix.shape(), [2, 3]);
//! assert_eq!(stream.download(matrix.view())?, [1.0; 6]);
//! # Ok::<(), hip::Error>(())
//! ```
//!
//! The crate does not link to Python. In Python's protocol:
//!
//! | to | call |
//! |---|---|
//! | answer `__dlpack_device__()` | [`device`] |
//! | answer `__dlpack__(stream=n)` | [`Tensor::export`], [`make_wait`] with `n`, and [`Capsule::into_raw`] |
//! | take a tensor `t` | `t.__dlpack__(stream=n)` with [`stream_number`], [`Capsule::from_raw`], and [`Tensor::import`] |

mod capsule;
mod exchange;
pub mod sys;
mod tensor;

use std::ptr;

use hip::{Device, Platform, Result, Stream};

pub use capsule::{Capsule, Managed};
pub use tensor::{Element, Tensor};

use crate::{call, invalid};

/// What DLPack calls a device. A simulated one counts as ROCm's.
pub fn device(device: &Device) -> sys::DLDevice {
    let device_type = if device.platform() == Platform::Nvidia { sys::DEVICE_CUDA } else { sys::DEVICE_ROCM };
    sys::DLDevice { device_type, device_id: device.as_raw() }
}

/// The `stream` argument of `__dlpack__` that has a tensor ready on `stream`.
pub fn stream_number(stream: &Stream) -> isize {
    match stream.as_raw().expose_provenance() {
        // CUDA's default stream is 1 in this protocol.
        0 if stream.device().platform() == Platform::Nvidia => 1,
        handle => handle as isize,
    }
}

/// Makes the stream that a consumer passed to `__dlpack__` wait for the work that is now on `stream`.
///
/// `None` is the default stream, and -1 asks for no ordering.
///
/// # Errors
/// If `consumer` is a number that the protocol does not allow.
///
/// # Safety
/// Any other number is a live stream of the same device, in the same copy of the runtime.
pub unsafe fn make_wait(consumer: Option<isize>, stream: &Stream) -> Result<()> {
    let is_nvidia = stream.device().platform() == Platform::Nvidia;
    let consumer = match consumer.unwrap_or(0) {
        -1 => return Ok(()),
        number if number < 0 || (!is_nvidia && matches!(number, 1 | 2)) => {
            return Err(invalid(format_args!("{number} is not a stream of this platform")));
        }
        handle => ptr::with_exposed_provenance_mut(handle as usize),
    };
    let ready = stream.event()?;
    // SAFETY: the event is live, and the caller vouches for the stream.
    stream.scope().run(|_| unsafe { call!(stream.device(), hipStreamWaitEvent(consumer, ready.as_raw(), 0)) })
}
