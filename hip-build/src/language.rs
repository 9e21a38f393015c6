//! The languages in which kernels are written.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Language {
    Hip,
    Cuda,
    Rust,
}

impl Language {
    pub const ALL: [Self; 3] = [Self::Hip, Self::Cuda, Self::Rust];

    /// As for clang and CMake, `.cu` means CUDA.
    pub fn of(file: &Path) -> Self {
        let is_cuda = file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("cu"));
        if is_cuda { Self::Cuda } else { Self::Hip }
    }
}
