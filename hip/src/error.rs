//! The crate's one error type.

use std::fmt;
use std::sync::Arc;

use hip_sys::hipError_t;

/// The result of anything that can fail here.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No runtime library could be loaded.
    NoRuntime,
    /// The runtime lists no GPU, or not the one that was asked for.
    NoDevice,
    /// None of the compiled kernels suits the GPU, or the runtime refused all that do.
    NoCode,
    /// The bytes are not compiled kernels that can be loaded.
    InvalidCode,
    /// Source did not compile. The message holds the compiler's log.
    Compilation,
    /// The module has no kernel or global of that name.
    NotFound,
    /// A size, a range, a setting or an argument is wrong.
    InvalidInput,
    /// The stream cannot reach something that belongs to another device.
    WrongDevice,
    /// The work conflicts with a live guard on host-visible memory, or with a recording.
    Busy,
    /// Device or pinned memory ran out.
    OutOfMemory,
    /// This platform, release or GPU lacks the feature.
    Unsupported,
    /// A kernel faulted. The first call to fail because of it has this kind, and later ones may have `Poisoned`.
    Fault,
    /// An earlier failure left the device's state unknown. Its memory is leaked, and nothing more runs on it.
    Poisoned,
    /// This process is a forked child of the one that opened the runtime.
    Forked,
    /// A file or a thread was refused by the operating system.
    Io,
    /// Another failure of the runtime: see [`Error::code`].
    Other,
}

/// A failure, with the facts that a program may want to act on.
#[derive(Clone)]
#[doc(alias("hipError_t", "hipGetErrorString", "hipGetLastError"))]
pub struct Error(Box<Facts>);

#[derive(Clone)]
struct Facts {
    kind: ErrorKind,
    message: String,
    code: Option<hipError_t>,
    status: Option<i64>,
    call: Option<&'static str>,
    device: Option<usize>,
    cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

assert_send_sync!(Error);

impl Error {
    /// An error of the caller's own, for libraries that build on this crate.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Facts { kind, message, code: None, status: None, call: None, device: None, cause: None }))
    }

    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    /// An error whose message is that of `cause`, which [`Error::cause`] then gives.
    pub fn from_cause(kind: ErrorKind, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        let mut error = Self::new(kind, &cause);
        error.0.cause = Some(Arc::new(cause));
        error
    }

    pub(crate) fn from_status(code: hipError_t, message: impl fmt::Display) -> Self {
        let mut error = Self::new(kind_of(code), message);
        error.0.code = Some(code);
        error
    }

    /// The same error, with the status that another library returned, for [`Error::status`].
    #[must_use]
    pub fn with_status(mut self, status: i64) -> Self {
        self.0.status = Some(status);
        self
    }

    /// The same error, with the name of the C function that failed, for [`Error::call`].
    #[must_use]
    pub fn in_call(mut self, call: &'static str) -> Self {
        self.0.call = Some(call);
        self
    }

    /// The same error, with the [index](crate::Device::index) of the device concerned.
    #[must_use]
    pub fn on_device(mut self, index: usize) -> Self {
        self.0.device = Some(index);
        self
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// The same error, with its subject named first.
    #[must_use]
    pub fn about(mut self, subject: impl fmt::Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }

    /// Adds a line to the message.
    pub(crate) fn with_note(mut self, note: impl fmt::Display) -> Self {
        self.0.message = format!("{}\n{note}", self.0.message);
        self
    }

    /// The category to match on.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The runtime's own status, if it gave one.
    pub fn code(&self) -> Option<hipError_t> {
        self.0.code
    }

    /// The status of another library, such as rocBLAS, if the failure was there. [`Error::call`] tells whose it is.
    pub fn status(&self) -> Option<i64> {
        self.0.status
    }

    /// The name of the C function that failed or is missing.
    pub fn call(&self) -> Option<&'static str> {
        self.0.call
    }

    /// The index of the device concerned.
    pub fn device(&self) -> Option<usize> {
        self.0.device
    }

    /// The typed error behind this one, if it is an `E`: say, [`sys::LoadError`](hip_sys::LoadError) or
    /// [`object::NoFit`](hip_object::NoFit). Its text is already part of the message.
    pub fn cause<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.0.cause.as_deref()?.downcast_ref()
    }
}

fn kind_of(code: hipError_t) -> ErrorKind {
    match code {
        hipError_t::hipErrorInvalidValue | hipError_t::hipErrorInvalidConfiguration => ErrorKind::InvalidInput,
        hipError_t::hipErrorCooperativeLaunchTooLarge | hipError_t::hipErrorLaunchOutOfResources => {
            ErrorKind::InvalidInput
        }
        hipError_t::hipErrorOutOfMemory => ErrorKind::OutOfMemory,
        hipError_t::hipErrorNoDevice | hipError_t::hipErrorInvalidDevice => ErrorKind::NoDevice,
        hipError_t::hipErrorNoBinaryForGpu => ErrorKind::NoCode,
        hipError_t::hipErrorInvalidImage | hipError_t::hipErrorInvalidKernelFile => ErrorKind::InvalidCode,
        hipError_t::hipErrorNotFound => ErrorKind::NotFound,
        hipError_t::hipErrorNotSupported | hipError_t::hipErrorPeerAccessUnsupported => ErrorKind::Unsupported,
        hipError_t::hipErrorIllegalAddress | hipError_t::hipErrorLaunchFailure => ErrorKind::Fault,
        hipError_t::hipErrorAssert | hipError_t::hipErrorLaunchTimeOut => ErrorKind::Fault,
        _ => ErrorKind::Other,
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(index) = self.0.device {
            write!(f, "device {index}: ")?;
        }
        f.write_str(&self.0.message)
    }
}

/// Readable, because `main` and `unwrap` print this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({:?})", self.0.kind)
    }
}

impl std::error::Error for Error {}

impl From<hipError_t> for Error {
    fn from(code: hipError_t) -> Self {
        Self::from_status(code, code)
    }
}

impl From<hip_sys::MissingSymbol> for Error {
    fn from(missing: hip_sys::MissingSymbol) -> Self {
        Self::from_cause(ErrorKind::Unsupported, missing).in_call(missing.0)
    }
}

impl From<hip_sys::LoadError> for Error {
    fn from(error: hip_sys::LoadError) -> Self {
        Self::from_cause(ErrorKind::NoRuntime, error)
    }
}

impl From<hip_object::Error> for Error {
    fn from(error: hip_object::Error) -> Self {
        Self::from_cause(ErrorKind::InvalidCode, error)
    }
}
