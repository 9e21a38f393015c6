//! Page-locked memory, and the guards through which the host reaches what a GPU also uses.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::{fmt, slice};

use hip_sys::{hipHostMallocMapped, hipHostMallocPortable, hipHostRegisterMapped, hipHostRegisterPortable};

use super::residence::{HostVisible, PageLocked};
use super::size_for;
use crate::driver::{Raw, call, output};
use crate::order::{HostAccess, Mode, Place, Resource, Stamps, when_idle};
use crate::{Buffer, Device, Error, Pod, Result};

/// Page-locked host memory. Copies to and from it do not block, and the kernels of every device can use it.
///
/// The host reaches it through [`read`](Buffer::read) and [`write`](Buffer::write). Making one is slow and dropping one
/// waits for its work, so keep them.
pub type Pinned<T> = Buffer<T, PageLocked>;

assert_send_sync!(Pinned<f32>, ReadGuard<'_, f32>, WriteGuard<'_, f32>);

const SAME_ADDRESS: Place = Place::Host { device_offset: 0 };

impl Device {
    /// Page-locked memory, full of zeros.
    ///
    /// ```
    /// # let gpu = hip::Runtime::open(hip::Platform::Sim)?.device(0)?;
    /// let (stream, mut host) = (gpu.stream()?, gpu.pinned::<u32>(2)?);
    /// stream.copy(&stream.upload(&[1, 2])?, &mut host)?; // does not block
    /// assert_eq!(*host.read()?, [1, 2]); // waits for the copy
    /// # Ok::<(), hip::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory) if the system will not lock that much.
    #[doc(alias("hipHostMalloc", "hipMallocHost"))]
    pub fn pinned<T: Pod>(&self, len: usize) -> Result<Pinned<T>> {
        let bytes = size_for::<T>(len)?;
        if bytes == 0 {
            return Ok(Buffer::without_memory(self, SAME_ADDRESS, len));
        }
        let flags = hipHostMallocPortable | hipHostMallocMapped;
        // SAFETY: the call gives `bytes` of host memory, which are initialised here and freed once they are idle.
        unsafe {
            let address = Raw(output(|address| call!(self.context().enter()?, hipHostMalloc(address, bytes, flags)))?);
            address.0.cast::<u8>().write_bytes(0, bytes);
            let owner = when_idle((), move |current| call!(current, hipHostFree(address.get())));
            Ok(Buffer::new(Resource::new(self, SAME_ADDRESS, Stamps::default(), owner), address.0, len))
        }
    }

    /// Page-locks a vector where it is, with no copy.
    ///
    /// HIP 5.3 to 6.2 are an exception where the GPU cannot use the host's addresses, as on gfx8: the contents move.
    #[doc(alias("hipHostRegister"))]
    pub fn register<T: Pod + Send + Sync>(&self, data: Vec<T>) -> Result<Pinned<T>, RegisterError<T>> {
        let registered = self.register_in_place(data)?;
        let region = registered.region();
        if region.kernel_address() == region.address.0 || !self.context().driver.quirks.host_copies_use_device_addresses
        {
            return Ok(registered);
        }
        // SAFETY: these are the vector's elements, and no work has been given them.
        let contents = unsafe { slice::from_raw_parts(region.address.0, registered.len()) };
        let moved = self.pinned(contents.len()).and_then(|mut moved| {
            moved.write()?.copy_from_slice(contents);
            Ok(moved)
        });
        moved.map_err(|error| RegisterError { error, data: contents.to_vec() })
    }

    fn register_in_place<T: Pod + Send + Sync>(&self, mut data: Vec<T>) -> Result<Pinned<T>, RegisterError<T>> {
        let (address, len, bytes) = (Raw(data.as_mut_ptr().cast::<c_void>()), data.len(), size_of_val(&data[..]));
        if bytes == 0 {
            return Ok(Buffer::without_memory(self, SAME_ADDRESS, len));
        }
        let flags = hipHostRegisterPortable | hipHostRegisterMapped;
        // SAFETY: the vector holds `bytes`. It is kept until it is unregistered, and for ever if that fails.
        unsafe {
            let registered = self.context().enter().and_then(|current| {
                call!(current, hipHostRegister(address.0, bytes, flags))?;
                Ok(output(|mapped| call!(current, hipHostGetDevicePointer(mapped, address.0, 0))))
            });
            let mapped = match registered {
                Ok(mapped) => mapped,
                Err(error) => return Err(RegisterError { error, data }),
            };
            let mapped = mapped.map_err(|error| RegisterError { error, data: data.clone() });
            let device_offset =
                mapped.as_ref().map_or(0, |mapped| mapped.addr().wrapping_sub(address.0.addr()) as isize);
            let owner = when_idle(data, move |current| call!(current, hipHostUnregister(address.get())));
            let resource = Resource::new(self, Place::Host { device_offset }, Stamps::default(), owner);
            mapped.map(|_| Buffer::new(resource, address.0, len))
        }
    }
}

/// A vector that [`Device::register`] could not page-lock.
#[non_exhaustive]
pub struct RegisterError<T> {
    /// Why not.
    pub error: Error,
    /// The vector's contents, unchanged.
    pub data: Vec<T>,
}

impl<T> From<RegisterError<T>> for Error {
    fn from(refused: RegisterError<T>) -> Self {
        refused.error
    }
}

impl<T> fmt::Display for RegisterError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.error, f)
    }
}

impl<T> fmt::Debug for RegisterError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.error, f)
    }
}

impl<T> std::error::Error for RegisterError<T> {}

impl<T: Pod, R: HostVisible> Buffer<T, R> {
    /// Waits for the work that writes the buffer, and lends its contents.
    ///
    /// While the guard lives, replaying a graph that writes the buffer is an error. If it is forgotten, all such work is.
    pub fn read(&self) -> Result<ReadGuard<'_, T>> {
        self.guard(Mode::Read)
    }

    /// Waits for all work on the buffer, and lends its contents for writing.
    ///
    /// While the guard lives, replaying a graph that uses the buffer is an error. If it is forgotten, all such work is.
    pub fn write(&mut self) -> Result<WriteGuard<'_, T>> {
        self.guard(Mode::Write).map(|guard| WriteGuard(guard, PhantomData))
    }

    fn guard(&self, mode: Mode) -> Result<ReadGuard<'_, T>> {
        let address = NonNull::new(self.region().address.0).unwrap_or(NonNull::dangling());
        let _access = HostAccess::acquire(&self.resource, mode)?;
        Ok(ReadGuard { address: Raw(address.as_ptr()), len: self.len(), _access, elements: PhantomData })
    }
}

/// The contents of a pinned or managed buffer, as a slice.
pub struct ReadGuard<'a, T> {
    // Not a reference, which would have to stay valid for the whole of a call that drops the guard.
    address: Raw<T>,
    len: usize,
    _access: HostAccess<'a>,
    elements: PhantomData<&'a [T]>,
}

/// The contents of a pinned or managed buffer, as a mutable slice.
pub struct WriteGuard<'a, T>(ReadGuard<'a, T>, PhantomData<&'a mut [T]>);

impl<T> Deref for ReadGuard<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the memory is the host's and initialised, and `_access` keeps the GPU from writing it.
        unsafe { slice::from_raw_parts(self.address.0, self.len) }
    }
}

impl<T> Deref for WriteGuard<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for WriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: this guard's access keeps the GPU away, and its unique borrow of the buffer all else.
        unsafe { slice::from_raw_parts_mut(self.0.address.0, self.0.len) }
    }
}

impl<T: fmt::Debug> fmt::Debug for ReadGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}

impl<T: fmt::Debug> fmt::Debug for WriteGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
