//! Which compiler builds a language for a vendor's GPUs.

use hip_object::Target;

use crate::compiler::Compiler;
use crate::error::Result;
use crate::host::Host;
use crate::language::Language;
use crate::places::Places;
use crate::rust::RustCompiler;
use crate::{AmdCompiler, Build, NvidiaCompiler};

/// A session finds one compiler for each of these that its targets need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Toolchain {
    Clang,
    /// nvcc or NVRTC.
    Nvidia,
    Rust,
}

impl Toolchain {
    pub fn choose(target: Target, language: Language) -> Self {
        match language {
            Language::Cpp if target.is_nvidia() => Self::Nvidia,
            Language::Cpp => Self::Clang,
            Language::Rust => Self::Rust,
        }
    }

    pub fn find(self, build: &Build, host: &Host, places: &Places) -> Result<Box<dyn Compiler>> {
        Ok(match self {
            Self::Clang => Box::new(AmdCompiler::for_build(build, host, places)?),
            Self::Nvidia => Box::new(NvidiaCompiler::for_build(host, places)?),
            Self::Rust => Box::new(RustCompiler::for_build(build, host, places)?),
        })
    }
}
