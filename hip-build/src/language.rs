//! The languages in which kernels are written.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Language {
    /// HIP or CUDA. The same compilers build both, with the headers of the source's dialect.
    Cpp,
    Rust,
}

impl Language {
    pub const ALL: [Self; 2] = [Self::Cpp, Self::Rust];
}
