use std::fmt;

use crate::format::{Contents, amdgpu, ptx};
use crate::{Error, Format, Global, Kernel, Offer, Target};

const GFX950_MACHINE: u8 = 0x4f;

/// One bare object that has been validated: an AMDGPU ELF, a cubin or PTX.
///
/// Runtimes take a pointer with no length, and crash on an object that is cut short. Here every table, section,
/// symbol and relocation has been checked to lie within the bytes. The instructions have not been looked at.
#[derive(Clone, PartialEq, Eq)]
pub struct CodeObject {
    bytes: Vec<u8>,
    contents: Contents,
}

impl CodeObject {
    /// Validates one bare object. For anything that may be a bundle, use [`Collection`](crate::Collection).
    pub fn parse(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        let mut bytes = bytes.into();
        let format = Format::detect(&bytes)?;
        if format == Format::Ptx {
            bytes = ptx::to_c_string(&bytes);
        }
        Ok(Self { contents: Contents::read(format, &bytes)?, bytes })
    }

    /// What to hand to the runtime. PTX ends in a NUL.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The target that it is labelled with.
    pub fn target(&self) -> Target {
        self.contents.offer.target
    }

    /// The AMDGPU code object version, from 3 to 6. NVIDIA's objects have none.
    pub fn version(&self) -> Option<u8> {
        self.contents.offer.version
    }

    /// Its kernels.
    pub fn kernels(&self) -> &[Kernel] {
        &self.contents.kernels
    }

    /// The kernel of that name.
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels().iter().find(|kernel| kernel.name == name)
    }

    /// Its `__device__` and `__constant__` variables.
    pub fn globals(&self) -> &[Global] {
        &self.contents.globals
    }

    /// Whether it has kernels that the runtime launches by itself, on loading or unloading it.
    pub fn has_init_or_fini(&self) -> bool {
        self.contents.has_init_or_fini
    }

    /// The one chip of its family on which it would compute wrongly, if there is one.
    ///
    /// gfx950 needs one more wait state after a matrix instruction than compilers leave in `gfx9-4-generic` code.
    pub fn unfit_member(&self) -> Option<Target> {
        let gfx950 = Target::from_machine(GFX950_MACHINE)?;
        let is_its_family = gfx950.processor()?.generic() == Some(self.target().without_features());
        (is_its_family && amdgpu::has_matrix_instructions(&self.bytes)).then_some(gfx950)
    }

    pub(crate) fn offer(&self) -> Offer {
        self.contents.offer
    }

    /// Private, so that only selection decides which labels are true.
    pub(crate) fn relabel(&mut self, label: Offer) {
        amdgpu::relabel(&mut self.bytes, label);
        self.contents.offer = label;
    }
}

impl fmt::Debug for CodeObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CodeObject")
            .field("target", &self.target())
            .field("version", &self.version())
            .field("size", &self.bytes.len())
            .finish_non_exhaustive()
    }
}
