//! Turns C arguments into values that safe code can use.

use std::ffi::{CStr, c_char, c_void};

use crate::failure::{Failure, Result, require};
use crate::loader::Source;
use crate::runtime::Handle;

pub(super) trait FromRaw<C> {
    /// # Safety
    /// The argument is what HIP's documentation demands of it, and the result is used no longer than that allows.
    unsafe fn from_raw(raw: C) -> Self;
}

impl<T> FromRaw<T> for T {
    unsafe fn from_raw(raw: T) -> T {
        raw
    }
}

impl<T> FromRaw<*mut T> for Handle {
    unsafe fn from_raw(raw: *mut T) -> Self {
        Self(raw as usize)
    }
}

/// An address to look up. If the simulator does not know it, only a copy may go there, on its caller's word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Address(pub usize);

impl FromRaw<*mut c_void> for Address {
    unsafe fn from_raw(raw: *mut c_void) -> Self {
        Self(raw as usize)
    }
}

impl FromRaw<*const c_void> for Address {
    unsafe fn from_raw(raw: *const c_void) -> Self {
        Self(raw as usize)
    }
}

impl FromRaw<*const c_void> for Option<Source> {
    unsafe fn from_raw(raw: *const c_void) -> Self {
        // SAFETY: HIP demands a whole image that stays until the module is unloaded.
        (!raw.is_null()).then(|| unsafe { Source::at(raw as usize) })
    }
}

impl FromRaw<*const c_char> for Option<&CStr> {
    unsafe fn from_raw(raw: *const c_char) -> Self {
        // SAFETY: HIP demands that names end in a NUL.
        (!raw.is_null()).then(|| unsafe { CStr::from_ptr(raw) })
    }
}

/// Where a call puts a result. It may be null, and need not be initialised.
pub(super) struct Out<T>(*mut T);

impl<T> FromRaw<*mut T> for Out<T> {
    unsafe fn from_raw(raw: *mut T) -> Self {
        Self(raw)
    }
}

impl<T> Out<T> {
    /// Checks the pointer before it makes the value, so that a call that fails here has done nothing.
    pub fn fill(self, make: impl FnOnce() -> Result<T>) -> Result {
        require(!self.0.is_null(), "the pointer for the result is null")?;
        self.offer(make()?);
        Ok(())
    }

    pub fn set(self, value: T) -> Result {
        self.fill(|| Ok(value))
    }

    /// For a result that the caller may not want.
    pub fn offer(self, value: T) {
        if !self.0.is_null() {
            // SAFETY: HIP demands that a result's pointer is writable.
            unsafe { self.0.write_unaligned(value) };
        }
    }
}

/// Something that the call reads. It may be null.
pub(super) struct In<T>(*const T);

impl<T> FromRaw<*const T> for In<T> {
    unsafe fn from_raw(raw: *const T) -> Self {
        Self(raw)
    }
}

impl<T: Copy> In<T> {
    pub fn get(self) -> Result<T> {
        require(!self.0.is_null(), "the pointer to the input is null")?;
        // SAFETY: HIP demands that an input's pointer is readable.
        Ok(unsafe { self.0.read_unaligned() })
    }

    /// For a call that is also told how many there are.
    pub fn array(self, count: usize) -> Result<Vec<T>> {
        (0..count).map(|index| Self(self.0.wrapping_add(index)).get()).collect()
    }
}

/// The value of a pool's attribute, whose type depends on the attribute.
pub(super) struct Untyped(*mut c_void);

impl FromRaw<*mut c_void> for Untyped {
    unsafe fn from_raw(raw: *mut c_void) -> Self {
        Self(raw)
    }
}

impl Untyped {
    pub fn get<T: Copy>(self) -> Result<T> {
        In(self.0.cast_const().cast()).get()
    }

    pub fn set<T>(self, value: T) -> Result {
        Out(self.0.cast()).set(value)
    }
}

/// A launch's `kernelParams` or `extra`. Neither comes with a length.
pub(super) struct Pointers(*mut *mut c_void);

impl FromRaw<*mut *mut c_void> for Pointers {
    unsafe fn from_raw(raw: *mut *mut c_void) -> Self {
        Self(raw)
    }
}

impl Pointers {
    pub const NONE: Self = Self(std::ptr::null_mut());

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// As `kernelParams`: the bytes of one of the kernel's arguments.
    pub fn argument(&self, index: usize, size: usize) -> Result<&[u8]> {
        // SAFETY: HIP demands a pointer for each of the kernel's arguments, to a value of that argument's size.
        unsafe { self.bytes(index, size) }
    }

    /// As `extra`: the arguments, packed into `size` bytes.
    pub fn packed(&self, size: usize) -> Result<&[u8]> {
        // SAFETY: HIP demands three markers with a pointer after the first two, and each is read only if those before
        // it are right. The second pointer is to the size of what the first points to.
        unsafe {
            require(
                [(0, 1), (2, 2), (4, 3)].iter().all(|&(at, marker)| *self.0.add(at) as usize == marker),
                "`extra` is malformed",
            )?;
            let given = In(self.0.add(3).read().cast_const().cast::<usize>()).get()?;
            if given < size {
                let why = format!("`extra` holds {given} bytes of arguments, and the kernel reads {size}");
                return Err(Failure::misuse(hip_sys::hipError_t::hipErrorInvalidValue, why));
            }
            self.bytes(1, size)
        }
    }

    /// # Safety
    /// The array has this entry, which is null or points to `size` bytes.
    unsafe fn bytes(&self, index: usize, size: usize) -> Result<&[u8]> {
        require(!self.is_null(), "the kernel has arguments, and none were given")?;
        // SAFETY: the caller says that the entry is there.
        let pointer = unsafe { self.0.add(index).read() };
        require(!pointer.is_null(), "the pointer to an argument is null")?;
        // SAFETY: the caller says that the bytes are there.
        Ok(unsafe { std::slice::from_raw_parts(pointer.cast(), size) })
    }
}
