//! Ownership of one of DLPack's managed tensors.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use hip::Result;

use super::sys::{DLManagedTensor, DLManagedTensorVersioned, DLTensor, FLAG_READ_ONLY, VERSION};
use crate::invalid;

/// One of DLPack's two forms: [`DLManagedTensorVersioned`], or the older [`DLManagedTensor`].
pub trait Managed: sealed::Managed + 'static {}

impl Managed for DLManagedTensor {}
impl Managed for DLManagedTensorVersioned {}

pub(super) mod sealed {
    use super::*;

    pub type Deleter<M> = unsafe extern "C" fn(*mut M);

    pub trait Managed: Sized {
        fn new(tensor: DLTensor, is_read_only: bool, context: *mut c_void, deleter: Deleter<Self>) -> Result<Self>;

        /// The tensor, and whether it is read-only.
        fn contents(&self) -> Result<(&DLTensor, bool)>;

        fn context(&self) -> *mut c_void;

        fn deleter(&self) -> Option<Deleter<Self>>;
    }
}
use sealed::Deleter;

impl sealed::Managed for DLManagedTensor {
    fn new(dl_tensor: DLTensor, is_read_only: bool, manager_ctx: *mut c_void, deleter: Deleter<Self>) -> Result<Self> {
        if is_read_only {
            return Err(invalid("a read-only tensor can be exported only as a `DLManagedTensorVersioned`"));
        }
        Ok(Self { dl_tensor, manager_ctx, deleter: Some(deleter) })
    }

    fn contents(&self) -> Result<(&DLTensor, bool)> {
        Ok((&self.dl_tensor, false))
    }

    fn context(&self) -> *mut c_void {
        self.manager_ctx
    }

    fn deleter(&self) -> Option<Deleter<Self>> {
        self.deleter
    }
}

impl sealed::Managed for DLManagedTensorVersioned {
    fn new(dl_tensor: DLTensor, is_read_only: bool, manager_ctx: *mut c_void, deleter: Deleter<Self>) -> Result<Self> {
        let flags = if is_read_only { FLAG_READ_ONLY } else { 0 };
        Ok(Self { version: VERSION, manager_ctx, deleter: Some(deleter), flags, dl_tensor })
    }

    fn contents(&self) -> Result<(&DLTensor, bool)> {
        match self.version.major {
            1 => Ok((&self.dl_tensor, self.flags & FLAG_READ_ONLY != 0)),
            major => Err(invalid(format_args!("the tensor is of DLPack {major}, and only DLPack 1 is known"))),
        }
    }

    fn context(&self) -> *mut c_void {
        self.manager_ctx
    }

    fn deleter(&self) -> Option<Deleter<Self>> {
        self.deleter
    }
}

/// A managed tensor on its way to or from another library. Dropping it calls its deleter.
#[derive(Debug)]
pub struct Capsule<M: Managed = DLManagedTensorVersioned>(NonNull<M>);

// SAFETY: the description is never changed, and `from_raw` requires a deleter that runs on any thread.
unsafe impl<M: Managed> Send for Capsule<M> {}
// SAFETY: as above.
unsafe impl<M: Managed> Sync for Capsule<M> {}

impl<M: Managed> Capsule<M> {
    /// Takes over a managed tensor. If it came in a Python capsule, rename that to `used_dltensor_versioned` or
    /// `used_dltensor`.
    ///
    /// # Safety
    /// `raw` follows DLPack's specification. Nothing else calls its deleter, which may run on any thread.
    pub unsafe fn from_raw(raw: NonNull<M>) -> Self {
        Self(raw)
    }

    /// Hands it over. The receiver calls its deleter.
    pub fn into_raw(self) -> NonNull<M> {
        ManuallyDrop::new(self).0
    }

    /// Its description, from which to choose the element type and the device to import it with.
    ///
    /// # Errors
    /// If it is of a later major version of DLPack.
    pub fn tensor(&self) -> Result<&DLTensor> {
        self.managed().contents().map(|(tensor, _)| tensor)
    }

    pub(super) fn managed(&self) -> &M {
        // SAFETY: it lives until its deleter is called.
        unsafe { self.0.as_ref() }
    }
}

impl<M: Managed> Drop for Capsule<M> {
    fn drop(&mut self) {
        if let Some(deleter) = self.managed().deleter() {
            // SAFETY: the tensor is ours, and is not used again.
            unsafe { deleter(self.0.as_ptr()) }
        }
    }
}
