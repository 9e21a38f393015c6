//! What the ranks of a job share in order to find each other.

use std::fmt;

use hip::{Device, Result};
use hip_vendor::invalid;

use crate::generated::{NCCL_UNIQUE_ID_BYTES, ncclUniqueId};
use crate::library::{CCL, installed, start};

/// Names one communicator before it exists. One rank makes it, and sends its bytes to the others by any means.
///
/// It holds the address of a listener in the process that made it, which must live until all ranks have joined.
#[derive(Clone, PartialEq, Eq)]
pub struct Id([u8; Id::LEN]);

impl Id {
    /// The number of bytes in one.
    pub const LEN: usize = NCCL_UNIQUE_ID_BYTES as usize;

    /// Makes a new one with `device`'s library.
    ///
    /// # Errors
    /// [`NoCode`](hip::ErrorKind::NoCode) if RCCL was not built for the GPU. Otherwise as for [`installed`].
    #[doc(alias = "ncclGetUniqueId")]
    pub fn new(device: &Device) -> Result<Self> {
        installed(device)?.code?;
        let (library, mut raw) = (CCL.open(device)?, ncclUniqueId::default());
        // SAFETY: the calls take a number, and write one id.
        unsafe {
            device.table().hipSetDevice(device.as_raw())?.result()?;
            start!(library, ncclGetUniqueId(&mut raw))?;
        }
        Ok(Self(hip::bytemuck::cast(raw.internal)))
    }

    /// Reads what [`Self::as_bytes`] gave on another rank.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let refuse = |_| invalid(format_args!("an id is {} bytes, and this is {}", Self::LEN, bytes.len()));
        bytes.try_into().map(Self).map_err(refuse)
    }

    /// The bytes to send.
    pub fn as_bytes(&self) -> &[u8; Self::LEN] {
        &self.0
    }

    pub(crate) fn to_raw(&self) -> ncclUniqueId {
        ncclUniqueId { internal: hip::bytemuck::cast(self.0) }
    }
}

/// The bytes are left out, since whoever has them can join the job.
impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Id").finish_non_exhaustive()
    }
}
