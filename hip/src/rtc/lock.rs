//! One compilation at a time in this process, for releases whose comgr has no lock of its own.

use std::sync::{Mutex, MutexGuard};

use hip_sys::{Table, hipError_t, hipStreamNonBlocking};

use crate::driver::lock;

pub struct CompileLock(Mutex<()>);

impl CompileLock {
    /// The runtime compiles too: its copy kernels, for a GPU's first stream, which almost any call may make.
    /// No lock of ours would cover that, so a first stream is made here on every GPU.
    pub fn new(table: &Table) -> Self {
        let success = Ok(hipError_t::hipSuccess);
        let (mut current, mut count, mut stream) = (0, 0, std::ptr::null_mut());
        // SAFETY: the calls write two integers and a handle, and each stream is destroyed once.
        // A failure is left for the program's own use of that GPU to report: compiling needs none.
        unsafe {
            if table.hipGetDeviceCount(&mut count) == success && table.hipGetDevice(&mut current) == success {
                for device in 0..count {
                    if table.hipSetDevice(device) == success
                        && table.hipStreamCreateWithPriority(&mut stream, hipStreamNonBlocking, 0) == success
                    {
                        let _ = table.hipStreamDestroy(stream);
                    }
                }
                let _ = table.hipSetDevice(current);
            }
        }
        Self(Mutex::default())
    }

    pub fn lock(&self) -> MutexGuard<'_, ()> {
        lock(&self.0)
    }
}
