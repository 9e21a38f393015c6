//! GPU targets, compiled kernels, and the choice of the right object for a GPU.
//!
//! This crate only reads and writes bytes. It needs no runtime, no compiler and no GPU.
//!
//! - A [`Target`] names what code was compiled for, or what a GPU is. A [`Processor`] is all that is known of a chip.
//! - A [`CodeObject`] is one validated object (AMDGPU ELF, cubin or PTX) with its [`Kernel`]s.
//! - A [`Collection`] lists the objects in a bare object, an offload bundle, a host library or an archive from
//!   [`write_archive`], and unpacks one on demand.
//! - [`select`] ranks what is on offer for one GPU and one [`Loader`].
//!
//! ```
//! use hip_object::{Loader, Offer, Target, select};
//!
//! let built = Target::parse_list("gfx1030; gfx10-3-generic; gfx1100")?;
//! let offers: Vec<Offer> = built.into_iter().map(Offer::new).collect();
//!
//! let choices = select("gfx1036".parse()?, Loader::hip(6, 4), &offers)?;
//! assert_eq!(choices[0].target().to_string(), "gfx10-3-generic");
//!
//! let no_fit = select("gfx1201".parse()?, Loader::hip(6, 4), &offers).unwrap_err();
//! assert_eq!(no_fit.advice(), Some("gfx12-generic".parse()?));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod code_object;
mod collection;
mod error;
mod format;
mod kernel;
pub mod limits;
mod select;
mod target;

pub use code_object::CodeObject;
pub use collection::{Collection, Skipped};
pub use error::{Error, Unloadable};
pub use format::Format;
pub use format::archive::write_archive;
pub use format::listing::host_targets;
pub use kernel::{Access, Argument, ArgumentKind, Global, Kernel};
pub use select::{Choice, Fit, Loader, NoFit, Offer, select};
pub use target::{Family, Matrix, Processor, Target, TargetError};
