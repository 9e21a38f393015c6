//! Raw bindings to AMD's HIP, loaded at run time. Most programs want the `hip` crate instead.
//!
//! Nothing is linked. [`Library`] finds and opens the runtime, and a [`Table`] holds its functions. One binary works
//! with HIP 5, 6 and 7: a function that a release lacks fails when it is called, and [`compat`] reads what changed.
//! Types and constants keep their C names, and C enums are integer newtypes, so an unknown value is just a number.
//!
//! To bind another of ROCm's or CUDA's libraries, declare it with [`function_table!`] and find it with [`Companion`].
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! match hip_sys::Library::runtime() {
//!     Ok(library) => {
//!         let table = library.table();
//!         let mut version = 0;
//!         // SAFETY: the call writes one integer.
//!         unsafe { table.hipRuntimeGetVersion(&mut version)? }.result()?;
//!         println!("HIP {} at {}", hip_sys::compat::Version::from_raw(version), library.path().display());
//!     }
//!     Err(error) => println!("{error}"),
//! }
//! # Ok(()) }
//! ```

#[macro_use]
#[rustfmt::skip]
#[allow(missing_docs, non_camel_case_types, non_snake_case, non_upper_case_globals, unnecessary_transmutes)]
#[allow(unsafe_op_in_unsafe_fn, clippy::all, clippy::undocumented_unsafe_blocks)]
mod generated {
    #[macro_use]
    mod rtc;
    #[macro_use]
    mod runtime;
    pub mod types;
}

pub mod compat;
// The hidden modules are for our other crates, which name this one's exact version. They are not stable.
#[doc(hidden)]
pub mod compile;
pub mod env;
mod extensions;
#[doc(hidden)]
pub mod folders;
mod library;
mod status;
mod table;

pub use extensions::{Extensions, hipRsLaunchView, hipRsTensorMapDesc};
pub use generated::types::*;
pub use library::{Attempt, Companion, Library, LoadError};
pub use table::{MissingSymbol, RtcTable, Table, find_function};
