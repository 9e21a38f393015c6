//! Launching kernels.
//!
//! The path down to the driver is inlined by force, over one array of accesses. The compiler then unrolls it for each
//! signature, which halves its cost. `cargo bench --bench runtime host` shows the effect.

use std::ffi::c_void;
use std::ptr;

use hip_sys::hipStream_t;

use super::kernel::Function;
use crate::driver::{Current, call};
use crate::order::{Access, Mode};
use crate::quirks::Feature;
use crate::{Arguments, Dim3, Error, ErrorKind, Grid, Kernel, Queue, Result, Use};

impl Queue {
    /// Enqueues a kernel. It runs after all earlier work that writes what it reads, or touches what it writes.
    ///
    /// # Safety
    /// With this grid and these arguments, and each time that a recorded launch is replayed, the kernel must:
    /// - have parameters of the declared types;
    /// - stay within the memory that it is passed and its module's globals, and write nothing that is passed as
    ///   [`In`](crate::In);
    /// - read no element that nothing has written, and leave none unwritten in its [`InOut`](crate::InOut) views if
    ///   later work reads it: see [`Self::alloc`];
    /// - not race with itself, nor on a global with launches on other streams.
    #[inline]
    pub unsafe fn launch<'a, P>(&self, kernel: &Kernel<P>, grid: Grid, arguments: impl Arguments<'a, P>) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.launch_using(kernel, grid, arguments, &[]) }
    }

    /// As [`Self::launch`], for a kernel that also reaches `uses`, through pointers inside a struct or a buffer.
    ///
    /// # Safety
    /// As for [`Self::launch`], with `uses` counted among the memory that is passed.
    #[inline(always)]
    pub unsafe fn launch_using<'a, P>(
        &self,
        kernel: &Kernel<P>,
        grid: Grid,
        arguments: impl Arguments<'a, P>,
        uses: &[Use<'_>],
    ) -> Result<()> {
        let function = &*kernel.function;
        self.check_grid(function, grid)?;
        let module = Access::whole(&function.module.resource, Mode::Read);
        arguments.with(
            &function.metadata,
            module,
            #[inline(always)]
            |values, accesses| {
                let declared = uses.iter().map(|declared| declared.0);
                let all = (!uses.is_empty()).then(|| Vec::from_iter(accesses.iter().copied().chain(declared)));
                // SAFETY: the arguments were checked against the metadata, and the caller vouches for the kernel.
                unsafe { self.enqueue(function, grid, values, all.as_deref().unwrap_or(accesses)) }
            },
        )
    }

    /// # Safety
    /// As for [`Self::launch_using`]. `values` point at one argument of the right size for each parameter.
    #[inline(always)]
    unsafe fn enqueue(
        &self,
        function: &Function,
        grid: Grid,
        values: &mut [*mut c_void],
        accesses: &[Option<Access<'_>>],
    ) -> Result<()> {
        let (values, accesses) = (values.as_mut_ptr(), accesses.iter().filter_map(|access| *access));
        if self.recording.is_some() {
            self.check_recordable(grid.is_cooperative)?;
            return self.submit(accesses, move |current, raw| {
                // SAFETY: as the caller promises.
                unsafe { function.start(current, raw, grid, values) }
            });
        }
        self.check_not_bypassing_recording()?;
        self.check_accesses(accesses.clone())?;
        // SAFETY: as the caller promises.
        let start = |current: Current<'_>, raw| unsafe { function.start(current, raw, grid, values) };
        self.timeline.submit(accesses, |_| self.device.context().launch(self.timeline.raw(), start))
    }

    #[inline]
    fn check_grid(&self, function: &Function, grid: Grid) -> Result<()> {
        let (Grid { blocks, threads, .. }, limits) = (grid, self.device.properties());
        function.check_block(threads.volume() as u32, grid.shared_memory)?;
        if !blocks.fits(limits.max_grid) || !threads.fits(limits.max_block) {
            let (max_grid, max_block) = (limits.max_grid, limits.max_block);
            return Err(Error::invalid(format_args!(
                "cannot launch {blocks} blocks of {threads} threads: the device's limits are {max_grid} and {max_block}"
            )));
        }
        if let Some(required) = function.metadata.required_block.map(Dim3::from).filter(|&required| required != threads)
        {
            let name = &function.metadata.name;
            return Err(Error::invalid(format_args!(
                "kernel {name} needs blocks of {required} threads, not {threads}"
            )));
        }
        if grid.is_cooperative { self.check_cooperative(function, grid) } else { Ok(()) }
    }

    #[cold]
    fn check_recordable(&self, is_cooperative: bool) -> Result<()> {
        let context = self.device.context();
        match is_cooperative {
            true => context.require(Feature::RECORDED_COOPERATIVE_LAUNCH),
            false => context.require(Feature::RECORDED_LAUNCH),
        }
    }

    #[cold]
    fn check_cooperative(&self, function: &Function, grid: Grid) -> Result<()> {
        let (context, limits) = (self.device.context(), self.device.properties());
        if !limits.has_cooperative_launch {
            return Err(context.error(ErrorKind::Unsupported, "it takes no cooperative launches"));
        }
        let each = function.blocks_per_multiprocessor(grid.threads.volume() as u32, grid.shared_memory)?;
        let (wanted, limit) = (grid.blocks.volume(), u128::from(each) * u128::from(limits.multiprocessors));
        if wanted > limit {
            return Err(Error::invalid(format_args!(
                "a cooperative launch of this kernel holds {limit} blocks, not {wanted}"
            )));
        }
        Ok(())
    }
}

impl Function {
    /// # Safety
    /// As for [`Queue::enqueue`], and `stream` is live.
    #[inline(always)]
    unsafe fn start(
        &self,
        current: Current<'_>,
        stream: hipStream_t,
        grid: Grid,
        values: *mut *mut c_void,
    ) -> Result<()> {
        let (Dim3 { x, y, z }, Dim3 { x: tx, y: ty, z: tz }) = (grid.blocks, grid.threads);
        let (raw, shared) = (self.raw.0, grid.shared_memory as u32);
        // SAFETY: as the caller promises. The driver copies the arguments during the call.
        unsafe {
            if grid.is_cooperative {
                call!(current, hipModuleLaunchCooperativeKernel(raw, x, y, z, tx, ty, tz, shared, stream, values))
            } else {
                call!(current, hipModuleLaunchKernel(raw, x, y, z, tx, ty, tz, shared, stream, values, ptr::null_mut()))
            }
        }
    }
}
