//! Opening a platform, and listing its devices.

use std::ffi::c_int;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use hip_sys::compat::Version;
use hip_sys::{Library, Table, hipError_t};
use once_cell::sync::OnceCell;

use crate::driver::{Context, Driver, call, output};
use crate::memory::StagingArea;
use crate::quirks::Quirks;
use crate::{Code, Device, Error, ErrorKind, Platform, Result, diagnosis, fork};

/// An open implementation of HIP, with its devices. Clones are the same runtime.
///
/// Most programs need only [`Runtime::global`], or [`Device::best_for`], which uses it. Two runtimes share nothing,
/// even over one library: a buffer of one is refused by the streams of the other.
#[derive(Clone)]
pub struct Runtime {
    driver: Arc<Driver>,
    devices: Arc<[Device]>,
}

assert_send_sync!(Runtime);

impl Runtime {
    /// The platform that `HIP_PLATFORM` names, or else the first of AMD and NVIDIA that has a device.
    ///
    /// It never falls back to the simulator. With no GPU, the error's kind is [`ErrorKind::NoRuntime`] or
    /// [`ErrorKind::NoDevice`], and its message gives the cause.
    pub fn global() -> Result<&'static Self> {
        static GLOBAL: OnceCell<Runtime> = OnceCell::new();
        fork::check()?;
        GLOBAL.get_or_try_init(|| Platform::from_env()?.map_or_else(Self::first_with_a_device, Self::open))
    }

    fn first_with_a_device() -> Result<Self> {
        let attempt = |platform| Self::open(platform).and_then(|runtime| runtime.any_device().map(|()| runtime));
        attempt(Platform::Amd).or_else(|amd| {
            attempt(Platform::Nvidia).map_err(|nvidia| {
                let absent = |error: &Error| matches!(error.kind(), ErrorKind::NoRuntime | ErrorKind::Unsupported);
                let kind = if absent(&amd) && absent(&nvidia) { ErrorKind::NoRuntime } else { ErrorKind::NoDevice };
                let error = amd.about("found no GPU.\nAMD").with_note(nvidia.about("NVIDIA")).with_kind(kind);
                if cfg!(feature = "sim") {
                    error.with_note("Set HIP_PLATFORM=sim to use a simulated GPU.")
                } else {
                    error
                }
            })
        })
    }

    /// Opens one platform. That it has no device is not an error yet.
    #[doc(alias = "hipInit")]
    pub fn open(platform: Platform) -> Result<Self> {
        fork::check()?;
        match platform {
            Platform::Amd => Self::from_library(Library::runtime()?),
            #[cfg(feature = "nvidia")]
            Platform::Nvidia => Self::new(platform, hip_nvidia::table()?, None, None),
            #[cfg(feature = "sim")]
            Platform::Sim => Self::simulated(hip_sim::Machine::from_env()?),
            #[allow(unreachable_patterns)]
            _ => Err(Error::new(
                ErrorKind::Unsupported,
                format_args!("this program was built without hip's `{platform}` feature"),
            )),
        }
    }

    /// Opens AMD's runtime from a library that the caller chose.
    pub fn from_library(library: &Library) -> Result<Self> {
        Self::new(Platform::Amd, library.table(), Some(library.clone()), None)
    }

    /// Starts a simulated machine of this runtime's own, so tests can run side by side.
    #[cfg(feature = "sim")]
    pub fn simulated(machine: hip_sim::Machine) -> Result<Self> {
        fork::check()?;
        let started = machine.start()?;
        let runtime = Self::new(Platform::Sim, started.table(), None, Some(started.ordinals()))?;
        runtime.driver.machine.get_or_init(|| started);
        Ok(runtime)
    }

    /// Opens a runtime over any table, such as another's with some functions wrapped.
    /// It lists the devices with these `ordinals`, or else all.
    ///
    /// # Safety
    /// The functions must behave as `platform`'s do. One that reports a failure must have had no effect.
    pub unsafe fn from_table(platform: Platform, table: Table, ordinals: Option<Range<c_int>>) -> Result<Self> {
        Self::new(platform, table, None, ordinals)
    }

    fn new(platform: Platform, table: Table, library: Option<Library>, ordinals: Option<Range<c_int>>) -> Result<Self> {
        fork::check()?;
        let mut driver = Driver {
            table,
            platform,
            version: Version::new(0, 0),
            quirks: Quirks::default(),
            serializes_copies: false.into(),
            is_fault_reported: Arc::default(),
            reports: Default::default(),
            library,
            #[cfg(feature = "sim")]
            machine: Default::default(),
        };
        // SAFETY: each call writes at most one integer.
        let count = unsafe {
            driver.version = Version::from_raw(output(|raw| call!(driver, hipRuntimeGetVersion(raw)))?);
            call!(driver, hipInit(0)).and_then(|()| output(|count| call!(driver, hipGetDeviceCount(count))))
        };
        let count = match count.as_ref().map_err(Error::code) {
            Err(Some(hipError_t::hipErrorNoDevice | hipError_t::hipErrorInvalidDevice)) => 0,
            _ => count?,
        };
        fork::watch();
        if platform == Platform::Amd {
            fork::skip_exit_handlers_in_children();
        }
        driver.quirks = Quirks::new(platform, driver.version);
        let driver = Arc::new(driver);
        let staging = StagingArea::default();
        let open = |(index, ordinal)| Device::open(Context::new(driver.clone(), ordinal, index), &staging);
        let (devices, failures): (Vec<_>, Vec<_>) =
            ordinals.unwrap_or(0..count).enumerate().map(open).partition(Result::is_ok);
        // One GPU that cannot be described must not take the others with it.
        for failure in failures.into_iter().filter_map(Result::err) {
            if devices.is_empty() {
                return Err(failure);
            }
            log::warn!("skipping {failure}");
        }
        log::debug!("opened {platform}, HIP {}, with {} devices", driver.version, devices.len());
        Ok(Self { driver, devices: devices.into_iter().flatten().collect() })
    }

    /// Which implementation this is.
    pub fn platform(&self) -> Platform {
        self.driver.platform
    }

    /// The release of HIP that it is, or stands for.
    #[doc(alias = "hipRuntimeGetVersion")]
    pub fn version(&self) -> Version {
        self.driver.version
    }

    /// The library that was loaded, on AMD.
    pub fn library(&self) -> Option<&Library> {
        self.driver.library.as_ref()
    }

    /// The raw functions.
    pub fn table(&self) -> &Table {
        &self.driver.table
    }

    /// Every GPU, whether or not there is code for it.
    #[doc(alias = "hipGetDeviceCount")]
    pub fn devices(&self) -> &[Device] {
        &self.devices
    }

    /// The GPU with this index. If there are none at all, the error says why.
    ///
    /// ```
    /// let runtime = hip::Runtime::open(hip::Platform::Sim)?;
    /// println!("{}", runtime.device(0)?);
    /// # Ok::<(), hip::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`ErrorKind::NoDevice`] if there is no such GPU.
    #[doc(alias("hipSetDevice", "hipDeviceGet"))]
    pub fn device(&self, index: usize) -> Result<Device> {
        self.any_device()?;
        self.devices.iter().find(|device| device.index() == index).cloned().ok_or_else(|| {
            let listed: Vec<_> = self.devices.iter().map(|device| format!("{}: {device}", device.index())).collect();
            Error::new(ErrorKind::NoDevice, format_args!("there is no device {index}, only {}", listed.join("; ")))
        })
    }

    /// A GPU that `code` suits: discrete before integrated, and then the first.
    ///
    /// # Errors
    /// [`ErrorKind::NoDevice`] if there is no GPU, and [`ErrorKind::NoCode`] if `code` suits none. The message says what to do.
    pub fn best_for(&self, code: &Code) -> Result<Device> {
        self.any_device()?;
        let mut ranked: Vec<_> = self.devices.iter().collect();
        ranked.sort_by_key(|device| device.properties().is_integrated);
        let (mut misfits, mut refusals) = (Vec::new(), Vec::new());
        for device in ranked {
            if let Some(refusal) = &device.context().refusal {
                refusals.push(refusal.clone());
                continue;
            }
            match device.choose(code) {
                Ok(_) => return Ok(device.clone()),
                Err(error) if error.kind() == ErrorKind::NoCode => misfits.push(error),
                Err(error) => return Err(error),
            }
        }
        misfits.append(&mut refusals);
        let best = misfits.remove(0);
        Err(misfits.iter().fold(best, |all, other| all.with_note(other)))
    }

    fn any_device(&self) -> Result<()> {
        fork::check()?;
        match self.devices.is_empty() {
            true => Err(Error::new(ErrorKind::NoDevice, diagnosis::no_device(self))),
            false => Ok(()),
        }
    }
}

#[cfg(feature = "sim")]
impl From<hip_sim::Error> for Error {
    fn from(error: hip_sim::Error) -> Self {
        Self::from_cause(ErrorKind::InvalidInput, error)
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Runtime");
        fields
            .field("platform", &self.platform())
            .field("version", &self.version())
            .field("devices", &self.devices)
            .finish()
    }
}
