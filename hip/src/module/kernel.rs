//! A kernel with checked parameters, and what can be asked of it.

use std::ffi::c_int;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use hip_object::Target;
use hip_sys::{hipFunction_attribute, hipFunction_t, ihipModuleSymbol_t};

use super::parameters::check;
use crate::driver::{Raw, call, output};
use crate::{Error, Grid, Module, Parameters, Result};

/// A kernel's name, with the types of its parameters. hip-build generates one for each kernel.
pub struct Signature<'a, P> {
    name: &'a str,
    parameters: PhantomData<fn(P)>,
}

impl<'a, P> Signature<'a, P> {
    /// Declares one by hand.
    pub const fn new(name: &'a str) -> Self {
        Self { name, parameters: PhantomData }
    }

    /// The kernel's name.
    pub const fn name(&self) -> &'a str {
        self.name
    }
}

impl<'a, P, S: AsRef<str> + ?Sized> From<&'a S> for Signature<'a, P> {
    fn from(name: &'a S) -> Self {
        Self::new(name.as_ref())
    }
}

impl<P> Copy for Signature<'_, P> {}
impl<P> Clone for Signature<'_, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> fmt::Debug for Signature<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, std::any::type_name::<P>())
    }
}

/// A kernel whose parameters are `P`, ready to [launch](crate::Queue::launch). It keeps its module loaded.
#[doc(alias = "hipFunction_t")]
pub struct Kernel<P> {
    pub(super) function: Arc<Function>,
    parameters: PhantomData<fn(P)>,
}

assert_send_sync!(Kernel<()>);

pub(super) struct Function {
    pub raw: Raw<ihipModuleSymbol_t>,
    pub module: Module,
    pub metadata: hip_object::Kernel,
    pub max_block_size: u32,
    pub max_dynamic_shared_memory: usize,
    /// Code for an older target cannot wait for the kernel before it, even on a newer GPU.
    pub can_start_early: bool,
}

pub(super) fn is_hopper_or_later(target: Target) -> bool {
    target.compute_capability().is_some_and(|(major, _)| major >= 9)
}

impl Module {
    /// Finds a kernel, by a generated [`Signature`] or by name: `module.kernel::<(f32, InOut<f32>)>("scale")`.
    ///
    /// The number of parameters, their sizes, and which are pointers are checked against the object. Objects do not
    /// record element types, or an `int` as against a `float`: only a generated signature makes sure of those.
    ///
    /// # Errors
    /// [`NotFound`](crate::ErrorKind::NotFound) if the module has no such kernel, with the names that it has.
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if `P` does not match.
    #[doc(alias = "hipModuleGetFunction")]
    pub fn kernel<'a, P: Parameters>(&self, signature: impl Into<Signature<'a, P>>) -> Result<Kernel<P>> {
        let function = Function::find(self, signature.into().name)?;
        P::SHAPES.map_or(Ok(()), |shapes| check(&function.metadata, shapes.iter().copied().flatten().copied()))?;
        Ok(Kernel { function: Arc::new(function), parameters: PhantomData })
    }
}

impl Function {
    fn find(module: &Module, name: &str) -> Result<Self> {
        let (metadata, symbol) = module.find("kernel", name, module.object().kernels(), |kernel| &kernel.name)?;
        let (current, limits) = (module.device().context().enter()?, module.device().properties());
        // SAFETY: the module is loaded on the current device, and the call writes one handle.
        let raw =
            Raw(output(|raw| unsafe { call!(current, hipModuleGetFunction(raw, module.as_raw(), symbol.as_ptr())) })?);
        let mut function = Self {
            raw,
            module: module.clone(),
            metadata: metadata.clone(),
            max_block_size: 0,
            max_dynamic_shared_memory: 0,
            can_start_early: is_hopper_or_later(module.choice().target()),
        };

        // On NVIDIA the driver knows better: registers limit the block, and PTX is compiled only now.
        let by_driver = function.attribute(hipFunction_attribute::HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        function.max_block_size = by_driver.min(metadata.max_block_size.unwrap_or(limits.max_block_size));
        let fixed = function.attribute(hipFunction_attribute::HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        function.max_dynamic_shared_memory = limits.max_shared_memory.saturating_sub(fixed as usize);

        let extensions = &current.table().extensions;
        if extensions.hipRsFuncSetMaxDynamicSharedMemory.is_some() {
            // SAFETY: the function is live.
            let status = unsafe {
                extensions.hipRsFuncSetMaxDynamicSharedMemory(raw.0, function.max_dynamic_shared_memory as c_int)
            };
            current.check("hipRsFuncSetMaxDynamicSharedMemory", status)?;
        }
        Ok(function)
    }

    fn attribute(&self, attribute: hipFunction_attribute) -> Result<u32> {
        let current = self.module.device().context().enter()?;
        // SAFETY: the function is live, and the call writes one integer.
        output(|value| unsafe { call!(current, hipFuncGetAttribute(value, attribute, self.raw.0)) })
            .map(c_int::unsigned_abs)
    }

    /// Checks a block's size and its dynamic shared memory.
    #[inline]
    pub fn check_block(&self, threads: u32, shared_memory: usize) -> Result<()> {
        let name = &self.metadata.name;
        if !(1..=self.max_block_size).contains(&threads) {
            let limit = self.max_block_size;
            return Err(Error::invalid(format_args!(
                "kernel {name} takes 1 to {limit} threads in a block, not {threads}"
            )));
        }
        if shared_memory > self.max_dynamic_shared_memory {
            let limit = self.max_dynamic_shared_memory;
            return Err(Error::invalid(format_args!(
                "kernel {name} has room for {limit} bytes of dynamic shared memory, not {shared_memory}"
            )));
        }
        Ok(())
    }

    pub fn blocks_per_multiprocessor(&self, threads: u32, shared_memory: usize) -> Result<u32> {
        self.check_block(threads, shared_memory)?;
        let current = self.module.device().context().enter()?;
        // SAFETY: the function is live, and the call writes one integer.
        let blocks = output(|blocks| unsafe {
            call!(
                current,
                hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(blocks, self.raw.0, threads as c_int, shared_memory)
            )
        });
        blocks.map(c_int::unsigned_abs)
    }
}

impl<P> Kernel<P> {
    /// What the object says of it: its name, arguments, wave size, static shared memory, scratch and spills.
    pub fn metadata(&self) -> &hip_object::Kernel {
        &self.function.metadata
    }

    /// The module that it is in.
    pub fn module(&self) -> &Module {
        &self.function.module
    }

    /// The most threads in a block of this kernel, on this device.
    pub fn max_block_size(&self) -> u32 {
        self.function.max_block_size
    }

    /// The most bytes for [`Grid::shared_memory`].
    pub fn max_dynamic_shared_memory(&self) -> usize {
        self.function.max_dynamic_shared_memory
    }

    /// Vector registers for each thread, as the driver counts them.
    #[doc(alias = "hipFuncGetAttribute")]
    pub fn registers(&self) -> Result<u32> {
        self.function.attribute(hipFunction_attribute::HIP_FUNC_ATTRIBUTE_NUM_REGS)
    }

    /// How many blocks of this size, with this much dynamic shared memory, one multiprocessor runs at once.
    ///
    /// # Errors
    /// If the kernel cannot be launched with such a block.
    #[doc(alias = "hipOccupancyMaxActiveBlocksPerMultiprocessor")]
    pub fn blocks_per_multiprocessor(&self, threads: u32, shared_memory: usize) -> Result<u32> {
        self.function.blocks_per_multiprocessor(threads, shared_memory)
    }

    /// The smallest grid that fills the device, with the block size that occupies it best.
    #[doc(alias = "hipOccupancyMaxPotentialBlockSize")]
    pub fn suggest_grid(&self, shared_memory: usize) -> Result<Grid> {
        self.function.check_block(1, shared_memory)?;
        let (mut blocks, mut threads, limit) = (0, 0, self.max_block_size() as c_int);
        let current = self.module().device().context().enter()?;
        // SAFETY: the function is live, and the call writes two integers.
        unsafe {
            call!(
                current,
                hipModuleOccupancyMaxPotentialBlockSize(&mut blocks, &mut threads, self.as_raw(), shared_memory, limit)
            )?;
        }
        // AMD's runtime rounds the limit up to whole waves.
        Ok(Grid::new(blocks.unsigned_abs(), threads.min(limit).unsigned_abs())?.shared_memory(shared_memory))
    }

    /// The handle, which lasts as long as the module.
    pub fn as_raw(&self) -> hipFunction_t {
        self.function.raw.0
    }
}

impl<P> Clone for Kernel<P> {
    fn clone(&self) -> Self {
        Self { function: self.function.clone(), parameters: PhantomData }
    }
}

impl<P> fmt::Debug for Kernel<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("name", &self.metadata().name).field("module", self.module()).finish()
    }
}
