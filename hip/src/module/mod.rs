//! Compiled kernels: choosing them, loading them, and launching them.

mod arguments;
mod code;
mod dynamic;
mod global;
mod grid;
mod kernel;
mod launch;
mod load;
mod pack;
mod parameters;
pub mod safe;
mod tensor_map;

pub use arguments::{Argument, Arguments};
pub use code::Code;
pub use dynamic::{Dynamic, Value};
pub use global::Global;
pub use grid::{Dim3, Extent, Grid};
pub use kernel::{Kernel, Signature};
pub use load::Module;
pub use pack::{ByValue, Pack, Packer, Table};
pub use parameters::{In, InOut, Parameter, Parameters};
pub use tensor_map::{Swizzle, TensorLayout, TensorMap};
