//! Simulated AMD GPUs that execute real code objects, behind HIP's C API.
//!
//! A [`Machine`] of [`Gpu`]s fills a [`hip_sys::Table`]. Its streams defer their work and run it in a seeded order,
//! and [`inspect`] tells of the faults, races and misuse that this brought out. The `hip` crate offers all of this as
//! `hip::sim`, under its safe API.
//!
//! ```
//! use hip_sim::{Machine, inspect};
//! use hip_sys::hipError_t;
//!
//! let machine = Machine::new(["gfx803".parse()?]).start()?;
//! let (hip, gpu) = (machine.table(), machine.ordinals().start);
//! let mut memory = std::ptr::null_mut();
//! // SAFETY: `memory` is writable, and the simulator survives the second free.
//! unsafe {
//!     hip.hipSetDevice.unwrap()(gpu);
//!     hip.hipMalloc.unwrap()(&mut memory, 1024);
//!     assert_eq!(hip.hipFree.unwrap()(memory), hipError_t::hipSuccess);
//!     assert_eq!(hip.hipFree.unwrap()(memory), hipError_t::hipErrorInvalidValue);
//! }
//! assert!(inspect(gpu).unwrap().misuse[0].contains("double free"));
//! # Ok::<(), hip_sim::Error>(())
//! ```

mod api;
mod description;
mod environment;
mod error;
mod failure;
// Public for this workspace's stand-in kernel driver. It is no part of the stable API.
#[doc(hidden)]
pub mod gpu;
mod loader;
mod machine;
mod runtime;
mod snapshot;
mod storage;
mod version;

pub use description::Gpu;
pub use error::Error;
pub use gpu::{Check, Class, Counts, FaultKind, Finding, LaunchCounts, Line, Site};
pub use machine::{Machine, Started};
pub use snapshot::{Snapshot, inspect, take_counts, take_output};
