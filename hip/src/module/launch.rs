//! Launching kernels.
//!
//! The path down to the driver is inlined by force, over one array of accesses. The compiler then unrolls it for each
//! signature, which halves its cost. `cargo bench --bench runtime host` shows the effect.

use std::ffi::c_void;
use std::ptr;

use super::kernel::Function;
use crate::driver::call;
use crate::order::{Access, Mode};
use crate::{Arguments, Dim3, Error, ErrorKind, Grid, Kernel, Queue, Result, Use};

impl Queue {
    /// Enqueues a kernel. It runs after all earlier work that writes what it reads, or touches what it writes.
    ///
    /// # Safety
    /// With this grid and these arguments, and each time that a recorded launch is replayed, the kernel must:
    /// - have parameters of the declared types;
    /// - stay within the memory that it is passed and its module's globals, and write nothing that is passed as
    ///   [`In`](crate::In);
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
        if self.recording.is_some() {
            self.check_recordable(grid)?;
        }
        let module = Access { resource: &function.module.resource, mode: Mode::Read };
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
        let (Dim3 { x, y, z }, Dim3 { x: tx, y: ty, z: tz }) = (grid.blocks, grid.threads);
        let (raw, shared, values) = (function.raw.0, grid.shared_memory as u32, values.as_mut_ptr());
        // SAFETY: as the caller promises. The driver copies the arguments during the call.
        self.submit(accesses.iter().filter_map(|access| *access), move |current, stream| unsafe {
            if grid.is_cooperative {
                call!(current, hipModuleLaunchCooperativeKernel(raw, x, y, z, tx, ty, tz, shared, stream, values))
            } else {
                call!(current, hipModuleLaunchKernel(raw, x, y, z, tx, ty, tz, shared, stream, values, ptr::null_mut()))
            }
        })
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

    /// Older runtimes would run the kernel at once, in no order with other work, and leave it out of the graph.
    #[cold]
    fn check_recordable(&self, grid: Grid) -> Result<()> {
        let context = self.device.context();
        match grid.is_cooperative {
            true => context.require("recording a cooperative launch", 7, 2),
            false => context.require("recording a launch", 5, 6),
        }
    }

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
