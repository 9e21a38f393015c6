//! Shared memory.

use std::ffi::c_void;
use std::ptr;

use hip::sys::compat::Version;
use hip::sys::{hipIpcMemHandle_t, hipIpcMemLazyEnablePeerAccess};
use hip::{Buffer, Device, Platform, Pod, Result, Stream};

use super::{Envelope, HANDLE_SIZE};
use crate::{call, invalid};

const KIND: [u8; 7] = *b"hip-mem";

/// Drivers pack smaller allocations into pages of this size, and share whole pages.
const PAGE_SIZE: usize = 2 << 20;

/// Lets another process open a buffer from [`allocate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "hipIpcMemHandle_t")]
pub struct MemoryHandle(Envelope);

/// Memory that goes back to the runtime when this is dropped, with its device current.
struct Mapping {
    device: Device,
    address: usize,
    is_opened: bool,
}

impl Mapping {
    fn address(&self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.address)
    }

    /// # Safety
    /// It holds `len` elements.
    unsafe fn into_buffer<T: Pod>(self, len: usize) -> Buffer<T> {
        // SAFETY: as the caller promises, and the buffer is the only way to the memory in this process.
        unsafe { Buffer::from_raw_with_owner(&self.device.clone(), self.address().cast(), len, self) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the memory is ours, and its work has ended. After a failure it can only be left as it is.
        let _ = unsafe {
            match self.is_opened {
                true => call!(&self.device, hipIpcCloseMemHandle(self.address())),
                false => call!(&self.device, hipFree(self.address())),
            }
        };
    }
}

/// A buffer of zeros that other processes can open, and its handle. This waits for `stream`.
///
/// It takes whole pages of 2 MiB that nothing else uses, so the handle shows no other data.
///
/// # Errors
/// If memory runs out, or the platform cannot share it.
#[doc(alias = "hipIpcGetMemHandle")]
pub fn allocate<T: Pod>(stream: &Stream, len: usize) -> Result<(Buffer<T>, MemoryHandle)> {
    const { assert!(align_of::<T>() <= 256, "GPU memory is aligned to 256 bytes at most") };
    let device = stream.device();
    let size = len.saturating_mul(size_of::<T>());
    let rounded = size.max(1).checked_next_multiple_of(PAGE_SIZE);
    let rounded = rounded.ok_or_else(|| invalid(format_args!("{len} elements overflow the address space")))?;
    let mut handle = hipIpcMemHandle_t::default();
    let mapping = stream.scope().run(|raw| {
        let mut address = ptr::null_mut();
        // SAFETY: the calls write an address and a handle, and fill the new memory before anything else has it.
        unsafe {
            call!(device, hipMalloc(&mut address, rounded))?;
            let mapping = Mapping { device: device.clone(), address: address.expose_provenance(), is_opened: false };
            call!(device, hipIpcGetMemHandle(&mut handle, address))?;
            call!(device, hipMemsetD8Async(address, 0, rounded, raw))?;
            call!(device, hipStreamSynchronize(raw)).map(|()| mapping)
        }
    })?;
    // SAFETY: it holds at least `size` bytes.
    let buffer = unsafe { mapping.into_buffer(len) };
    Ok((buffer, MemoryHandle(Envelope::new(KIND, device, size, handle.reserved))))
}

impl MemoryHandle {
    /// The bytes to send.
    pub fn to_bytes(&self) -> [u8; HANDLE_SIZE] {
        hip::bytemuck::cast(self.0)
    }

    /// Reads what [`Self::to_bytes`] gave.
    ///
    /// # Errors
    /// If the bytes are something else.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Envelope::from_bytes(KIND, "memory", bytes).map(Self)
    }

    /// Maps the memory on `stream`'s device, which is the GPU that has it or a peer of that GPU.
    ///
    /// # Errors
    /// If the memory is not a whole number of `T`s, or the runtime refuses. It does in the process that made the handle.
    ///
    /// # Safety
    /// The handle is unaltered, and the process that made it keeps its buffer until this one is dropped. No other
    /// buffer writes the memory while this one uses it, nor reads it while this one writes it.
    #[doc(alias = "hipIpcOpenMemHandle")]
    pub unsafe fn open<T: Pod>(&self, stream: &Stream) -> Result<Buffer<T>> {
        let (device, size) = (stream.device(), self.0.size as usize);
        if size.checked_rem(size_of::<T>()) != Some(0) || align_of::<T>() > 256 {
            return Err(invalid(format_args!(
                "{size} shared bytes are not an array of {}",
                std::any::type_name::<T>()
            )));
        }
        let (handle, flags) = (hipIpcMemHandle_t { reserved: self.0.open(device)? }, open_flags(device)?);
        let mut address = ptr::null_mut();
        // SAFETY: the caller vouches for the handle, and the call writes one address.
        stream.scope().run(|_| unsafe { call!(device, hipIpcOpenMemHandle(&mut address, handle, flags)) })?;
        let mapping = Mapping { device: device.clone(), address: address.expose_provenance(), is_opened: true };
        // SAFETY: the handle states its size.
        Ok(unsafe { mapping.into_buffer(size / size_of::<T>()) })
    }
}

/// The only flag that is accepted had the value 0 before HIP 6.
fn open_flags(device: &Device) -> Result<u32> {
    let mut version = 0;
    // SAFETY: the call writes one integer.
    unsafe { call!(device, hipRuntimeGetVersion(&mut version))? };
    let is_old = device.platform() == Platform::Amd && Version::from_raw(version).major < 6;
    Ok(if is_old { 0 } else { hipIpcMemLazyEnablePeerAccess })
}
