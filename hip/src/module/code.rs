//! Compiled kernels as bytes, and the choice among them.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use hip_object::{Choice, Collection, Format, Loader, limits};

use crate::{Device, Error, ErrorKind, Platform, Result, diagnosis};

/// Kernels compiled for any number of targets. Clones share the bytes.
///
/// That is an archive from hip-build, a code object, an offload bundle, a library with a `.hip_fatbin` section, a cubin
/// or PTX. The format is told from the bytes.
#[derive(Clone)]
pub struct Code {
    bytes: Bytes,
    may_relabel: bool,
}

assert_send_sync!(Code);

#[derive(Clone)]
enum Bytes {
    Static(&'static [u8]),
    Shared(Arc<Vec<u8>>),
}

/// Declares what hip-build compiled under this name:
///
/// - `CODE`, the compiled objects;
/// - `Kernels`, a struct with a field for each kernel, which `Kernels::load(&device)` fills;
/// - a [`Signature`](crate::Signature) for each kernel, and in `globals` a [`Global`](crate::Global) for each variable;
/// - the structs and enums that those use.
///
/// ```text
/// mod kernels { hip::include_kernels!("kernels"); }
/// ```
#[macro_export]
macro_rules! include_kernels {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"));
    };
}

impl Code {
    /// Embedded bytes. They are checked when they are first used.
    pub const fn from_static(bytes: &'static [u8]) -> Self {
        Self { bytes: Bytes::Static(bytes), may_relabel: true }
    }

    /// Bytes from anywhere, if they are in a known format.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidCode`] if they are not, or hold nothing that a runtime could load.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let code = Self { bytes: Bytes::Shared(Arc::new(bytes.into())), may_relabel: true };
        code.collection()?;
        Ok(code)
    }

    /// The contents of a file, if they are in a known format.
    ///
    /// # Errors
    /// [`ErrorKind::Io`] if it cannot be read, and otherwise as for [`Self::from_bytes`]. A file that is too large, or
    /// that does not start as GPU code does, is refused before the rest of it is read.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        read(path).and_then(Self::from_bytes).map_err(|error| error.about(path.display()))
    }

    /// The same code, of which only objects that the runtime takes as they are will be chosen.
    ///
    /// By default an object with the right instructions under another name, such as `gfx1030` for a gfx1031, is given
    /// the device's name and loaded.
    #[must_use]
    pub fn without_relabelling(&self) -> Self {
        Self { may_relabel: false, ..self.clone() }
    }

    /// The bytes as they were given.
    pub fn as_bytes(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Static(bytes) => bytes,
            Bytes::Shared(bytes) => bytes,
        }
    }

    /// The bytes, if they can never change or move.
    pub(super) fn embedded(&self) -> Option<&'static [u8]> {
        if let Bytes::Static(bytes) = self.bytes { Some(bytes) } else { None }
    }

    /// The objects that it holds.
    pub fn collection(&self) -> Result<Collection<'_>> {
        Ok(Collection::parse(self.as_bytes())?)
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let failed = |error| Error::from_cause(ErrorKind::Io, error);
    let file = File::open(path).map_err(failed)?;
    let size = file.metadata().map_err(failed)?.len();
    let mut bytes = Vec::new();
    (&file).take(limits::PREFIX_SIZE).read_to_end(&mut bytes).map_err(failed)?;
    Format::of_file(&bytes, size)?;
    // A pipe states no size, and may never end.
    file.take(limits::FILE_SIZE).read_to_end(&mut bytes).map_err(failed)?;
    Ok(bytes)
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Code").field(&self.collection()).finish()
    }
}

impl Device {
    /// The objects that [`Self::load`] would try, best first, each with its reason. Nothing is loaded.
    ///
    /// If none suits, the error names the target to add, and its [cause](Error::cause) is a [`NoFit`](hip_object::NoFit).
    pub fn choose(&self, code: &Code) -> Result<Vec<Choice>> {
        self.choose_from(&code.collection()?, code)
    }

    pub(super) fn choose_from(&self, collection: &Collection<'_>, code: &Code) -> Result<Vec<Choice>> {
        let version = self.context().driver.version;
        let loader = match self.platform() {
            Platform::Nvidia => Loader::unknown(),
            Platform::Amd | Platform::Sim => Loader::hip(version.major, version.minor),
        };
        let loader = loader.relabelling(code.may_relabel).reporting(self.target());
        let choices = collection.select(self.properties().real_target, loader);
        choices.map_err(|no_fit| self.explain(Error::from_cause(ErrorKind::NoCode, no_fit)))
    }

    /// Adds to an error about code what is known of this device.
    pub(super) fn explain(&self, error: Error) -> Error {
        let error = error.about(&self.properties().name).on_device(self.index());
        diagnosis::target_note(self.platform()).into_iter().fold(error, Error::with_note)
    }
}
