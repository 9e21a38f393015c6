//! Calling other GPU libraries on this crate's buffers.
//!
//! A [`Scope`] turns views into pointers and remembers how each is used. It then runs the library's call as one
//! operation of the queue, ordered like a launch. [`Tracked`] keeps a library's handle alive until its work has ended.
//!
//! ```
//! use hip::sys::hipMemcpyKind;
//! use hip::{Buffer, Queue};
//!
//! /// A safe wrapper, with HIP's own copy standing for the library.
//! fn copy(queue: &Queue, x: &Buffer<f32>, y: &mut Buffer<f32>) -> hip::Result<()> {
//!     let bytes = x.len().min(y.len()) * size_of::<f32>();
//!     let mut scope = queue.scope();
//!     let (x, y) = (scope.read(x)?, scope.write(y)?);
//!     scope.run(|stream| {
//!         let kind = hipMemcpyKind::hipMemcpyDeviceToDevice;
//!         // SAFETY: both pointers come from the scope, and hold `bytes`.
//!         let status = unsafe { queue.device().table().hipMemcpyAsync(y.cast(), x.cast(), bytes, kind, stream)? };
//!         Ok(status.result()?)
//!     })
//! }
//!
//! # let stream = hip::Runtime::open(hip::Platform::Sim)?.device(0)?.stream()?;
//! let mut y = stream.alloc(2)?;
//! copy(&stream, &stream.upload(&[1.0, 2.0])?, &mut y)?;
//! assert_eq!(stream.download(&y)?, [1.0, 2.0]);
//! # Ok::<(), hip::Error>(())
//! ```

mod declared;
mod scope;
mod tracked;

pub use declared::Use;
pub use scope::Scope;
pub use tracked::Tracked;
