//! A safe runtime for AMD's HIP.

macro_rules! assert_send_sync {
    ($($type:ty),*) => {
        const _: () = {
            const fn assert<T: Send + Sync>() {}
            $(assert::<$type>();)*
        };
    };
}

mod device;
pub mod diagnosis;
mod driver;
mod error;
mod event;
mod graph;
mod memory;
mod module;
mod notify;
mod order;
mod platform;
mod properties;
mod queue;
pub mod rtc;
mod runtime;
mod stream;

pub use bytemuck::{self, Pod};
pub use half::{self, bf16, f16};
pub use hip_object as object;
#[cfg(feature = "sim")]
pub use hip_sim as sim;
pub use hip_sys as sys;

pub use device::Device;
pub use error::{Error, ErrorKind, Result};
pub use event::Event;
pub use graph::Graph;
pub use memory::{Advice, Buffer, CacheStats, Location, Managed, Pinned, Pool, ReadGuard, Rectangle, RegisterError};
pub use memory::{View, ViewMut, WriteGuard, residence};
pub use module::{Argument, Arguments, Code, Dim3, Dynamic, Grid, In, InOut, Kernel, Module, Parameter, Parameters};
pub use module::{Signature, Swizzle, TensorLayout, TensorMap, Value};
pub use notify::Completion;
pub use platform::Platform;
pub use properties::Properties;
pub use queue::{Queue, Use};
pub use runtime::Runtime;
pub use stream::{Priority, Stream};
