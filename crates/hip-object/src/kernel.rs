/// What an object says of one of its kernels. A figure that the format does not record is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// The name to look it up by: mangled, unless the kernel is `extern "C"`.
    pub name: String,
    /// The arguments that the caller passes, in order. Those that the runtime fills in are left out.
    pub arguments: Vec<Argument>,
    /// The most threads in a block that it was compiled for.
    pub max_block_size: Option<u32>,
    /// The only block shape that it may be launched with.
    pub required_block: Option<[u32; 3]>,
    /// Bytes of shared memory that it declares statically.
    pub shared_memory: usize,
    /// Bytes of scratch (local) memory for each thread.
    pub private_memory: Option<usize>,
    /// Lanes in a wave.
    pub wave_size: u32,
    /// Vector registers for each thread.
    pub vector_registers: Option<u32>,
    /// Scalar registers for each wave.
    pub scalar_registers: Option<u32>,
    /// Vector registers that were spilled.
    pub vector_spills: Option<u32>,
    /// Scalar registers that were spilled.
    pub scalar_spills: Option<u32>,
}

/// One explicit argument of a kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    /// Its name in the source, if the compiler was asked to keep it.
    pub name: Option<String>,
    /// Where it starts in the argument block. For PTX this assumes natural alignment from 0; the driver may place
    /// an argument that is aligned to more than 16 bytes elsewhere.
    pub offset: usize,
    /// Its size in bytes.
    pub size: usize,
    /// Whether it is a pointer.
    pub kind: ArgumentKind,
    /// What the kernel does through a pointer, where the compiler recorded it.
    pub access: Option<Access>,
}

/// How an argument is passed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArgumentKind {
    /// A pointer, a reference, or a struct whose only member is one.
    Pointer,
    /// Anything that is passed by value.
    Value,
    /// The object does not say: eight bytes on NVIDIA, or one of OpenCL's own kinds.
    #[default]
    Unknown,
}

/// What a kernel does with the memory behind a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// It only reads.
    ReadOnly,
    /// It only writes.
    WriteOnly,
    /// It does both.
    ReadWrite,
}

/// A `__device__` or `__constant__` variable.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Global {
    /// The name to look it up by.
    pub name: String,
    /// Its size in bytes.
    pub size: usize,
}
