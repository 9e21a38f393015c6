//! One GPU. Its methods for streams, memory, modules and graphs stand beside those types.

use std::ffi::c_int;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use hip_object::Target;
use hip_sys::{Library, Table, hipError_t, hipLimit_t};

use crate::driver::{Context, call, lock, output};
use crate::memory::{Cache, Staging, StagingArea};
use crate::notify::Notifier;
use crate::order::{CaptureLock, synchronize_device};
use crate::quirks::has_racy_copy_engine;
use crate::{Code, Error, ErrorKind, Platform, Properties, Result, Runtime, diagnosis, exit, fork, notify};

/// A GPU. Clones are the same device.
///
/// Every call acts on the device that owns the handle, on any thread. It may leave that device as the thread's
/// current one in HIP, so foreign code must set its own.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

assert_send_sync!(Device);

struct Shared {
    context: Arc<Context>,
    properties: Properties,
    cache: Cache,
    staging: Staging,
    notifier: Notifier,
    /// The devices whose memory this one may touch.
    peers: Mutex<Vec<usize>>,
}

impl Device {
    pub(crate) fn open(mut context: Context, area: &StagingArea) -> Result<Self> {
        let properties = Properties::read(&context)?;
        context.refusal =
            diagnosis::broken_by_override(&properties).map(|why| context.error(ErrorKind::Unsupported, why));
        if context.driver.quirks.copy_engine_races && has_racy_copy_engine(properties.target) {
            context.driver.serializes_copies.store(true, Relaxed);
        }
        // On the simulator a cache would hide stray accesses.
        let cache_limit = if context.driver.platform == Platform::Sim { 0 } else { properties.total_memory / 4 };
        let context = Arc::new(context);
        exit::track_device(&context);
        let cache = Cache::new(context.clone(), cache_limit);
        let staging = Staging::new(area, context.driver.platform);
        Ok(Self(Arc::new(Shared {
            context,
            properties,
            cache,
            staging,
            notifier: Notifier::default(),
            peers: Mutex::default(),
        })))
    }

    /// A GPU of [`Runtime::global`] that `code` suits: discrete before integrated, and then the first.
    ///
    /// # Errors
    /// As for [`Runtime::global`] and [`Runtime::best_for`].
    pub fn best_for(code: &Code) -> Result<Self> {
        Runtime::global()?.best_for(code)
    }

    /// Its place in [`Runtime::devices`].
    pub fn index(&self) -> usize {
        self.context().index
    }

    /// Its number in calls to the [table](Self::table). Except on the simulator, that is its index.
    pub fn as_raw(&self) -> c_int {
        self.context().ordinal
    }

    /// The raw functions of its runtime.
    pub fn table(&self) -> &Table {
        self.context().driver.table()
    }

    /// The library of its runtime, on AMD.
    pub fn library(&self) -> Option<&Library> {
        self.context().driver.library.as_ref()
    }

    /// What drives it.
    pub fn platform(&self) -> Platform {
        self.context().driver.platform
    }

    /// Its processor, as the runtime reports it.
    pub fn target(&self) -> Target {
        self.0.properties.target
    }

    /// Its name, size and limits.
    #[inline]
    #[doc(alias("hipGetDeviceProperties", "hipDeviceGetAttribute"))]
    pub fn properties(&self) -> &Properties {
        &self.0.properties
    }

    /// Bytes of its memory that no process holds. What is [cached](Self::cache_stats) counts as held.
    #[doc(alias = "hipMemGetInfo")]
    pub fn free_memory(&self) -> Result<usize> {
        // SAFETY: the call writes two sizes.
        output(|free| unsafe { call!(self.context().enter()?, hipMemGetInfo(free, &mut 0)) })
    }

    /// Blocks until the work of all its streams has ended, and their callbacks have run.
    ///
    /// The drivers forbid that while a graph is [recorded](Self::record), on any thread or device. So this waits up to
    /// a second for recordings to end, and then fails as [`ErrorKind::Busy`]. A stream can be waited for at any time.
    #[doc(alias = "hipDeviceSynchronize")]
    pub fn synchronize(&self) -> Result<()> {
        let context = self.context();
        let synchronize = || {
            context.usable()?;
            synchronize_device(context)?;
            context.usable()
        };
        notify::with_callbacks(|stream| Arc::ptr_eq(stream.context(), context), synchronize)
    }

    /// Runs a library's call that waits for the whole device, at a moment when no graph is being recorded.
    ///
    /// # Errors
    /// [`ErrorKind::Busy`] as for [`Self::synchronize`], since such a call would invalidate the recording.
    pub fn between_recordings<R>(&self, call: impl FnOnce() -> Result<R>) -> Result<R> {
        self.context().usable()?;
        let _no_recording = CaptureLock::for_waiting(self.context())?;
        call()
    }

    /// Makes every later call on the device fail as [`ErrorKind::Poisoned`], and every wait that has not returned yet.
    ///
    /// It is for a library that must cut work short, such as a collective whose peer has died: the results are then
    /// wrong, and nothing else would say so. Memory that the work uses is leaked.
    pub fn poison(&self, cause: &Error) {
        self.context().poison(cause);
    }

    /// Sets the bytes of stack for each thread of later launches, if their kernel recurses or calls through pointers.
    ///
    /// The default is 1024. Code objects before v5 take no notice: their compiler fixes the size, at 16 KiB in clang.
    #[doc(alias = "hipDeviceSetLimit")]
    pub fn set_stack_size(&self, bytes: usize) -> Result<()> {
        // SAFETY: the call takes only numbers.
        unsafe { call!(self.context().enter()?, hipDeviceSetLimit(hipLimit_t::hipLimitStackSize, bytes)) }
    }

    /// Whether [`Self::enable_peer_access`] can work.
    #[doc(alias = "hipDeviceCanAccessPeer")]
    pub fn can_access_peer(&self, peer: &Self) -> Result<bool> {
        if self == peer || !self.shares_runtime_with(peer) {
            return Ok(self == peer);
        }
        // SAFETY: the call writes one integer.
        let ask =
            |can| unsafe { call!(self.context().enter()?, hipDeviceCanAccessPeer(can, self.as_raw(), peer.as_raw())) };
        Ok(output(ask)? != 0)
    }

    /// Lets this device's kernels use `peer`'s buffers, from now on. [`Queue::copy`](crate::Queue::copy) works without it.
    #[doc(alias = "hipDeviceEnablePeerAccess")]
    pub fn enable_peer_access(&self, peer: &Self) -> Result<()> {
        if self == peer || self.has_peer(peer) {
            return Ok(());
        }
        if !self.can_access_peer(peer)? {
            let message = format!("it cannot reach the memory of device {}", peer.index());
            return Err(self.context().error(ErrorKind::Unsupported, message));
        }
        // SAFETY: the call takes only numbers.
        match unsafe { call!(self.context().enter()?, hipDeviceEnablePeerAccess(peer.as_raw(), 0)) } {
            Err(error) if error.code() != Some(hipError_t::hipErrorPeerAccessAlreadyEnabled) => return Err(error),
            _ => lock(&self.0.peers).push(peer.index()),
        }
        Ok(())
    }

    pub(crate) fn has_peer(&self, peer: &Self) -> bool {
        self.shares_runtime_with(peer) && lock(&self.0.peers).contains(&peer.index())
    }

    pub(crate) fn shares_runtime_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.context().driver, &other.context().driver)
    }

    #[inline]
    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.0.context
    }

    #[inline]
    pub(crate) fn cache(&self) -> &Cache {
        &self.0.cache
    }

    pub(crate) fn staging(&self) -> &Staging {
        &self.0.staging
    }

    pub(crate) fn notifier(&self) -> &Notifier {
        &self.0.notifier
    }
}

impl Drop for Device {
    #[inline]
    fn drop(&mut self) {
        if fork::is_child() {
            std::mem::forget(self.0.clone());
        }
    }
}

impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

/// The name and the target.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.properties().name, self.target())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({}: {self})", self.index())
    }
}
