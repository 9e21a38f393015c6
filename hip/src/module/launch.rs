//! Launching kernels.
//!
//! The path down to the driver is inlined by force, over one array of accesses. The compiler then unrolls it for each
//! signature, which halves its cost. `cargo bench --bench runtime host` shows the effect.

use std::ffi::{c_int, c_void};
use std::ptr;

use hip_sys::{hipRsLaunchView, hipStream_t};

use super::kernel::{Function, is_hopper_or_later};
use crate::driver::{Current, call};
use crate::order::{Access, Mode, Place, Span};
use crate::quirks::Feature;
use crate::{Arguments, Dim3, Error, ErrorKind, Grid, Kernel, Queue, Result, Use};

impl Queue {
    /// Enqueues a kernel. It runs after all earlier work that writes what it reads, or touches what it writes.
    ///
    /// ```
    /// # mod kernels { test_kernels::include_common!(); }
    /// # let gpu = hip::Runtime::open(hip::Platform::Sim)?.device(0)?;
    /// # let stream = gpu.stream()?;
    /// let kernels = kernels::Kernels::load(&gpu)?;
    /// let (x, mut y) = (stream.upload(&[1.0; 100])?, stream.zeros(100)?);
    /// // SAFETY: `axpy(a, x, y, n)` touches the first `n` elements, and both buffers hold 100.
    /// unsafe { stream.launch(&kernels.axpy, hip::Grid::cover(100, 64)?, (2.0, &x, &mut y, 100))? };
    /// # assert_eq!(stream.download(&y)?, [2.0; 100]);
    /// # Ok::<(), hip::Error>(())
    /// ```
    ///
    /// [`Parameter`](crate::Parameter) lists what can be passed. Use [`args!`](crate::args) to pass both `&mut y` and
    /// `y.len()`, and [`Aliased`](crate::Aliased) to pass one buffer as input and output.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidInput`] if the grid exceeds a limit of the kernel or the device, and
    /// [`ErrorKind::WrongDevice`] if this device cannot reach the kernel or an argument. A fault in the kernel is
    /// reported by a later call that waits for it.
    ///
    /// # Safety
    /// With this grid and these arguments, and each time that a recorded launch is replayed, the kernel must:
    /// - have parameters of the declared types;
    /// - stay within the memory that it is passed and its module's globals, and write nothing that is passed as
    ///   [`In`](crate::In);
    /// - read no element that nothing has written, and leave none unwritten in its [`InOut`](crate::InOut) views if
    ///   later work reads it: see [`Self::alloc`];
    /// - not race with itself, nor on a global with launches on other streams;
    /// - wait for the kernel before it, if the grid has an [early start](Grid::early_start).
    #[inline]
    #[doc(alias = "hipModuleLaunchKernel", alias = "hipLaunchKernel", alias = "hipLaunchKernelGGL")]
    pub unsafe fn launch<'a, P>(&self, kernel: &Kernel<P>, grid: Grid, arguments: impl Arguments<'a, P>) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.launch_using(kernel, grid, arguments, &[]) }
    }

    /// As [`Self::launch`], for a kernel that also reaches `uses`, through addresses that are passed as plain data.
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
        // SAFETY: as the caller promises.
        unsafe { self.launch_checked(kernel, grid, arguments, uses, |_| Ok(())) }
    }

    /// As [`Self::launch_using`], if `check` accepts the accesses. They are all within this device's reach.
    ///
    /// # Safety
    /// As for [`Self::launch_using`], once `check` has passed.
    #[inline(always)]
    pub(super) unsafe fn launch_checked<'a, P>(
        &self,
        kernel: &Kernel<P>,
        grid: Grid,
        arguments: impl Arguments<'a, P>,
        uses: &[Use<'_>],
        check: impl FnOnce(&[Option<Access<'_>>]) -> Result<()>,
    ) -> Result<()> {
        let function = &*kernel.function;
        self.check_grid(function, grid)?;
        let module = Access::whole(&function.module.resource, Mode::Read);
        arguments.with(
            &function.metadata,
            module,
            #[inline(always)]
            |values, accesses, more| {
                let all = (!more.is_empty() || !uses.is_empty()).then(|| {
                    let declared = uses.iter().map(|declared| declared.0);
                    Vec::from_iter(accesses.iter().copied().chain(more.iter().copied().map(Some)).chain(declared))
                });
                let accesses = all.as_deref().unwrap_or(accesses);
                for access in accesses.iter().flatten() {
                    access.resource.reachable_from(&self.device)?;
                }
                check(accesses)?;
                // SAFETY: the arguments were checked against the metadata, and the caller vouches for the kernel.
                unsafe { self.enqueue(function, grid, values, accesses) }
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
        values: *mut *mut c_void,
        accesses: &[Option<Access<'_>>],
    ) -> Result<()> {
        self.check_not_bypassing_recording()?;
        if grid.is_empty() {
            return Ok(());
        }
        let start = |current: Current<'_>, stream| {
            if current.table().extensions.hipRsSetLaunchViews.is_some() {
                describe_views(current, accesses)?;
            }
            // SAFETY: as the caller promises.
            unsafe { function.start(current, stream, grid, values) }
        };
        let accesses = accesses.iter().filter_map(|access| *access);
        if self.is_recording() {
            self.check_recordable(grid.is_cooperative)?;
            return self.submit_anywhere(accesses, start);
        }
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
        if grid.cluster != 1 {
            self.check_cluster(grid)?;
        }
        if grid.is_cooperative { self.check_cooperative(function, grid) } else { Ok(()) }
    }

    #[cold]
    fn check_cluster(&self, grid: Grid) -> Result<()> {
        let (blocks, cluster) = (grid.blocks.x, grid.cluster);
        if blocks.checked_rem(cluster) != Some(0) {
            return Err(Error::invalid(format_args!(
                "{blocks} blocks are not a whole number of clusters of {cluster}"
            )));
        }
        if grid.is_cooperative {
            return Err(Error::invalid("a cooperative launch cannot have clusters"));
        }
        if !is_hopper_or_later(self.device.target()) {
            return Err(self.device.context().error(ErrorKind::Unsupported, "clusters need NVIDIA's sm_90 or later"));
        }
        Ok(())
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

/// Tells the simulator the bounds and direction of each view in this thread's next launch.
#[cold]
fn describe_views(current: Current<'_>, accesses: &[Option<Access<'_>>]) -> Result<()> {
    let describe = |access: &Access<'_>| {
        let offset = if let Place::Host { device_offset } = access.resource.place { device_offset } else { 0 };
        hipRsLaunchView {
            address: ptr::without_provenance(access.span.start.wrapping_add_signed(offset)),
            bytes: access.span.end - access.span.start,
            element_size: access.element_size as usize,
            writable: access.is_write,
        }
    };
    let views: Vec<_> = accesses.iter().flatten().filter(|access| access.span != Span::ALL).map(describe).collect();
    // SAFETY: the call copies that many views.
    let status = unsafe { current.table().extensions.hipRsSetLaunchViews(views.as_ptr(), views.len()) };
    current.check("hipRsSetLaunchViews", status)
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
        let starts_early = grid.starts_early && self.can_start_early;
        // SAFETY: as the caller promises. The driver copies the arguments during the call.
        unsafe {
            if grid.is_cooperative {
                call!(current, hipModuleLaunchCooperativeKernel(raw, x, y, z, tx, ty, tz, shared, stream, values))
            } else if grid.cluster > 1 || starts_early {
                let (blocks, threads, early) = (&[x, y, z], &[tx, ty, tz], c_int::from(starts_early));
                let extensions = &current.table().extensions;
                let status = extensions.hipRsModuleLaunchKernelEx(
                    raw,
                    blocks,
                    threads,
                    shared,
                    stream,
                    values,
                    grid.cluster,
                    early,
                );
                current.check("hipRsModuleLaunchKernelEx", status)
            } else {
                call!(current, hipModuleLaunchKernel(raw, x, y, z, tx, ty, tz, shared, stream, values, ptr::null_mut()))
            }
        }
    }
}
