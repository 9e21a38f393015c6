//! The variables of a module.

use std::fmt;
use std::marker::PhantomData;

use crate::driver::call;
use crate::{Buffer, Error, Module, Pod, Result};

/// The name of a `__device__` or `__constant__` variable, with the type of its elements.
///
/// hip-build generates one for each variable, such as `kernels::globals::physics::gravity`.
pub struct Global<'a, T> {
    name: &'a str,
    elements: PhantomData<fn(T)>,
}

impl<'a, T> Global<'a, T> {
    /// Declares one by hand. A variable in a C++ namespace has a mangled name.
    pub const fn new(name: &'a str) -> Self {
        Self { name, elements: PhantomData }
    }

    /// The variable's name in the object.
    pub const fn name(&self) -> &'a str {
        self.name
    }
}

impl<'a, T, S: AsRef<str> + ?Sized> From<&'a S> for Global<'a, T> {
    fn from(name: &'a S) -> Self {
        Self::new(name.as_ref())
    }
}

impl<T> Copy for Global<'_, T> {}
impl<T> Clone for Global<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> fmt::Debug for Global<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: [{}]", self.name, std::any::type_name::<T>())
    }
}

impl Module {
    /// A `__device__` or `__constant__` variable as an array of `T`, by a generated [`Global`] or by name.
    ///
    /// Any kernel of the module may use it, so work on it is ordered against all their launches.
    ///
    /// ```
    /// # mod kernels { test_kernels::include_common!(); }
    /// # let gpu = hip::Runtime::open(hip::Platform::Sim)?.device(0)?;
    /// # let (module, stream) = (gpu.load(&kernels::CODE)?, gpu.stream()?);
    /// let mut counters = module.global(kernels::globals::counters)?;
    /// stream.fill(&mut counters, 7)?;
    /// assert_eq!(stream.download(&module.global::<u32>("counters")?)?, [7; 4]);
    /// # Ok::<(), hip::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the module has no such variable, or its bytes are not a whole, aligned array of `T`.
    #[doc(alias = "hipModuleGetGlobal", alias = "hipMemcpyToSymbol", alias = "hipMemcpyFromSymbol")]
    pub fn global<'a, T: Pod>(&self, global: impl Into<Global<'a, T>>) -> Result<Buffer<T>> {
        if super::safe::is_rust(self.object()) {
            return Err(Error::invalid(
                "the statics of Rust kernels are private, since safe code relies on their values",
            ));
        }
        self.global_unchecked(global.into().name)
    }

    pub(super) fn global_unchecked<T: Pod>(&self, name: &str) -> Result<Buffer<T>> {
        // HIP aborts on some names that it does not know.
        let (_, symbol) = self.find("global", name, self.object().globals(), |global| &global.name)?;
        let (mut address, mut bytes) = (std::ptr::null_mut(), 0);
        let current = self.device().context().enter()?;
        // SAFETY: the module is loaded on the current device, and the call writes an address and a size.
        unsafe { call!(current, hipModuleGetGlobal(&mut address, &mut bytes, self.as_raw(), symbol.as_ptr()))? };
        // SAFETY: the module keeps these bytes.
        let whole = unsafe { Buffer::<u8>::new(self.resource.clone(), address, bytes) };
        let len = whole.view().cast::<T>().map_err(|error| error.about(format_args!("global {name}")))?.len();
        // SAFETY: the cast has checked the size and the alignment.
        Ok(unsafe { Buffer::new(self.resource.clone(), address, len) })
    }
}
