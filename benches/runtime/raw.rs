//! The driver's functions, as a C program would call them. On NVIDIA that bypasses hip-nvidia too.

use std::ffi::c_void;

use hip::sys::{Library, Table, hipError_t, hipMemcpyKind, hipStream_t};
use hip::{Device, Platform};

use crate::Result;

hip::sys::function_table! {
    struct Cuda;
    pub fn cuMemcpyAsync(to: *mut c_void, from: *const c_void, bytes: usize, stream: hipStream_t) -> hipError_t;
}

pub struct Raw {
    /// On NVIDIA, those of CUDA's functions that have HIP's signatures.
    pub table: Table,
    cuda: Cuda,
}

/// Calls a function of a [`Raw`]'s table, and checks its status as any program must.
macro_rules! raw {
    ($raw:expr, $function:ident($($argument:expr),*)) => { $crate::raw::check($raw.table.$function($($argument),*)?) };
}
pub(crate) use raw;

pub fn check(status: hipError_t) -> Result {
    if status == hipError_t::hipSuccess { Ok(()) } else { Err(format!("the driver gave {status:?}").into()) }
}

impl Raw {
    pub fn of(gpu: &Device) -> Result<Self> {
        if gpu.platform() != Platform::Nvidia {
            return Ok(Self { table: gpu.table().clone(), cuda: Cuda::default() });
        }
        // SAFETY: the driver is loaded already, and each of these pairs has one signature.
        unsafe {
            let cuda = Library::open("the CUDA driver", c"cuInit", ["libcuda.so.1", "nvcuda.dll"])?;
            let table = Table::load(|name| match name.to_bytes() {
                b"hipModuleLaunchKernel" => cuda.symbol(c"cuLaunchKernel"),
                b"hipGraphLaunch" => cuda.symbol(c"cuGraphLaunch"),
                b"hipStreamSynchronize" => cuda.symbol(c"cuStreamSynchronize"),
                b"hipMallocAsync" => cuda.symbol(c"cuMemAllocAsync"),
                b"hipFreeAsync" => cuda.symbol(c"cuMemFreeAsync"),
                _ => std::ptr::null(),
            });
            Ok(Self { table, cuda: Cuda::from_library(&cuda) })
        }
    }

    /// Copies, and waits for the stream.
    ///
    /// # Safety
    /// Both ends hold `bytes`, and nothing else uses them. The stream is live, and its device is current.
    pub unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize, stream: hipStream_t) -> Result {
        let (to, from) = (to.cast(), from.cast());
        // SAFETY: as the caller promises.
        unsafe {
            match self.cuda.cuMemcpyAsync {
                Some(copy) => check(copy(to, from, bytes, stream))?,
                None => raw!(self, hipMemcpyAsync(to, from, bytes, hipMemcpyKind::hipMemcpyDefault, stream))?,
            }
            raw!(self, hipStreamSynchronize(stream))
        }
    }
}
