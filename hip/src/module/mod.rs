//! Compiled kernels: choosing them, loading them, and launching them.

mod arguments;
mod code;
mod dynamic;
mod grid;
mod kernel;
mod launch;
mod load;
mod tensor_map;

pub use arguments::{Argument, Arguments, In, InOut, Parameter, Parameters};
pub use code::Code;
pub use dynamic::{Dynamic, Value};
pub use grid::{Dim3, Grid};
pub use kernel::{Kernel, Signature};
pub use load::Module;
pub use tensor_map::{Swizzle, TensorLayout, TensorMap};
