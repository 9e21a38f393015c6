//! Device memory and events that two processes share.
//!
//! One process makes them and sends their handles, as bytes, through a pipe, a socket or a file. The other opens those.
//! Neither process sees the other's work, so they order it with a [`SharedEvent`].
//!
//! ```no_run
//! use hip::Use;
//! use hip_interop::ipc::{self, EventHandle, MemoryHandle, SharedEvent};
//!
//! # fn send(_: &[u8]) {}
//! # fn receive() -> Vec<u8> { Vec::new() }
//! # let stream = hip::Runtime::global()?.device(0)?.stream()?;
//! // In the producer:
//! let (mut data, handle) = ipc::allocate::<f32>(&stream, 1000)?;
//! let (mut filled, event_handle) = SharedEvent::new(&stream)?;
//! stream.fill(&mut data, 1.0)?;
//! filled.record(&stream, &[Use::write(&mut data)])?;
//! send(&handle.to_bytes());
//! send(&event_handle.to_bytes());
//!
//! // In the consumer:
//! let (handle, event_handle) = (MemoryHandle::from_bytes(&receive())?, EventHandle::from_bytes(&receive())?);
//! // SAFETY: the producer keeps both, and writes no more, until this process has finished.
//! let (mut data, filled) = unsafe { (handle.open::<f32>(&stream)?, event_handle.open(&stream)?) };
//! filled.wait(&stream, &[Use::write(&mut data)])?;
//! assert_eq!(stream.download(&data)?, [1.0; 1000]);
//! # Ok::<(), hip::Error>(())
//! ```
//!
//! The simulator has no other process, and reports all of this as unsupported.

mod event;
mod memory;

use std::ffi::c_char;

use hip::{Device, Platform, Result};

pub use event::{EventHandle, SharedEvent};
pub use memory::{MemoryHandle, allocate};

use crate::invalid;

/// The runtime's handle, and what is needed to check it before the runtime is given it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, hip::Pod)]
#[repr(C)]
struct Envelope {
    kind: [u8; 7],
    is_nvidia: u8,
    /// Of memory, in bytes.
    size: u64,
    handle: [c_char; 64],
}

/// The length of a handle's bytes.
pub const HANDLE_SIZE: usize = size_of::<Envelope>();

impl Envelope {
    fn new(kind: [u8; 7], device: &Device, size: usize, handle: [c_char; 64]) -> Self {
        Self { kind, is_nvidia: (device.platform() == Platform::Nvidia).into(), size: size as u64, handle }
    }

    fn from_bytes(kind: [u8; 7], noun: &str, bytes: &[u8]) -> Result<Self> {
        let envelope = hip::bytemuck::try_pod_read_unaligned::<Self>(bytes).ok().filter(|read| read.kind == kind);
        envelope.ok_or_else(|| {
            invalid(format_args!("these {} bytes are not the {HANDLE_SIZE} of a handle to {noun}", bytes.len()))
        })
    }

    fn open(&self, device: &Device) -> Result<[c_char; 64]> {
        if (self.is_nvidia != 0) != (device.platform() == Platform::Nvidia) {
            return Err(invalid("the handle belongs to another vendor's GPU"));
        }
        Ok(self.handle)
    }
}
