//! Modules: one object, loaded on one device.

use std::ffi::CString;
use std::fmt;
use std::sync::Arc;

use hip_object::{Choice, CodeObject};
use hip_sys::{hipModule_t, ihipModule_t};

use super::safe::Connection;
use crate::driver::{Raw, call, output};
use crate::order::{Held, Place, Resource, Stamps, when_idle};
use crate::quirks::Feature;
use crate::{Code, Device, Error, ErrorKind, Result};

/// Kernels that are loaded on a device. Clones are the same module.
///
/// It stays loaded while a kernel, a global or a graph holds it. The last drop waits for its launches.
#[derive(Clone)]
#[doc(alias = "hipModule_t")]
pub struct Module {
    raw: Raw<ihipModule_t>,
    object: Arc<CodeObject>,
    choice: Arc<Choice>,
    pub(super) resource: Held,
    /// What it was chosen from, by which a safe signature knows its own code.
    pub(super) embedded_code: Option<&'static [u8]>,
}

assert_send_sync!(Module);

impl Device {
    /// Loads the best of `code`'s objects for this device. If the runtime refuses one, the next is tried.
    ///
    /// An object whose init or fini kernels would run by themselves is refused: see [`Self::load_with_initializers`].
    ///
    /// ```
    /// # mod kernels { test_kernels::include_common!(); }
    /// # let gpu = hip::Runtime::open(hip::Platform::Sim)?.device(0)?;
    /// let module = gpu.load(&kernels::CODE)?;
    /// println!("loaded {}", module.choice());
    /// let axpy = module.kernel(kernels::axpy)?;
    /// # Ok::<(), hip::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`ErrorKind::NoCode`] if no object suits the device, with the target to add, or if the runtime refuses them all.
    /// [`ErrorKind::InvalidCode`] if the bytes are damaged.
    #[doc(alias = "hipModuleLoadData", alias = "hipModuleLoad")]
    pub fn load(&self, code: &Code) -> Result<Module> {
        self.load_best(code, false)
    }

    /// As [`Self::load`], also for objects with init or fini kernels. On AMD those need HIP 6.0.
    ///
    /// # Safety
    /// Those kernels run at load and unload, and may touch only the module's own memory.
    pub unsafe fn load_with_initializers(&self, code: &Code) -> Result<Module> {
        self.load_best(code, true)
    }

    fn load_best(&self, code: &Code, may_run_kernels: bool) -> Result<Module> {
        let collection = code.collection()?;
        let mut refusals = Vec::new();
        for choice in self.choose_from(&collection, code)? {
            let loaded = collection.prepare(&choice).map_err(Error::from).and_then(|object| {
                if object.has_init_or_fini() && !may_run_kernels {
                    let reason = "it has init or fini kernels, which only `load_with_initializers` runs";
                    return Err(Error::new(ErrorKind::InvalidCode, reason));
                }
                if object.has_init_or_fini() {
                    self.context().require(Feature::INITIALIZERS)?;
                }
                self.load_object(Arc::new(object), &choice)
            });
            match loaded {
                Ok(module) => return Ok(Module { embedded_code: code.embedded(), ..module }),
                Err(error)
                    if matches!(error.kind(), ErrorKind::OutOfMemory | ErrorKind::Poisoned | ErrorKind::Fault) =>
                {
                    return Err(error);
                }
                Err(error) => refusals.push(self.refusal(&choice, error)),
            }
        }
        let best = self.explain(refusals.remove(0));
        Err(refusals.iter().fold(best, Error::with_note))
    }

    fn refusal(&self, choice: &Choice, error: Error) -> Error {
        let version = choice.version().map(|version| format!(" (code object v{version})")).unwrap_or_default();
        let relabelled = if choice.is_relabelled() { ", relabelled," } else { "" };
        let (target, hip) = (choice.target(), self.context().driver.version);
        let error = error.about(format_args!("{target}{version}{relabelled} did not load on HIP {hip}"));
        log::debug!("{error}");
        // Releases differ in the code that they refuse an object with.
        if error.code().is_some() { error.with_kind(ErrorKind::NoCode) } else { error }
    }

    fn load_object(&self, object: Arc<CodeObject>, choice: &Choice) -> Result<Module> {
        let connection = Connection::open(self, &object)?;
        let record = connection.as_ref().map(Connection::address);
        // SAFETY: the object is validated, and its bytes, which HIP does not copy, are kept until it is unloaded.
        // That waits for its launches.
        let module = unsafe {
            let load = |raw| call!(self.context().enter()?, hipModuleLoadData(raw, object.bytes().as_ptr().cast()));
            let raw = Raw(self.cache().making_room(|| output(load))?);
            let owner =
                when_idle((object.clone(), connection), move |current| call!(current, hipModuleUnload(raw.get())));
            let resource = Resource::new(self, Place::Module, Stamps::default(), owner);
            log::debug!("{self:?} loaded {choice}");
            Module { raw, object, choice: Arc::new(choice.clone()), resource, embedded_code: None }
        };
        record.map_or(Ok(()), |address| Connection::announce(&module, address))?;
        Ok(module)
    }
}

impl Module {
    /// Which object was loaded, and why.
    pub fn choice(&self) -> &Choice {
        &self.choice
    }

    /// The object as the runtime got it, with its kernels and globals.
    pub fn object(&self) -> &CodeObject {
        &self.object
    }

    /// The device that it is loaded on.
    pub fn device(&self) -> &Device {
        &self.resource.device
    }

    /// The handle, which stays this module's.
    pub fn as_raw(&self) -> hipModule_t {
        self.raw.0
    }

    /// The one of `symbols` that is called `name`, and that name as a C string.
    pub(super) fn find<'a, S>(
        &self,
        kind: &str,
        name: &str,
        symbols: &'a [S],
        name_of: fn(&S) -> &str,
    ) -> Result<(&'a S, CString)> {
        const SHOWN: usize = 20;
        symbols.iter().find(|symbol| name_of(symbol) == name).zip(CString::new(name).ok()).ok_or_else(|| {
            let mut known: Vec<_> = symbols.iter().map(name_of).collect();
            // A mangled name holds the plain one.
            known.sort_by_key(|known| !known.contains(name));
            let (listed, more) =
                (known[..known.len().min(SHOWN)].join(", "), if known.len() > SHOWN { ", ..." } else { "" });
            let message = format!("the module has no {kind} {name:?}, only [{listed}{more}]");
            self.device().context().error(ErrorKind::NotFound, message)
        })
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("device", self.device()).field("target", &self.choice.target()).finish()
    }
}
