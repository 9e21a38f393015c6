//! Launching kernels that are written in safe Rust. `docs/rust-kernels.md` shows how to write them.
//!
//! These are the host's names for their parameters. hip-build generates the signatures that use them.

mod parameters;
mod reports;

use std::fmt;
use std::marker::PhantomData;

pub use parameters::{Matrix, Rows, Slice, SliceMut};
pub(crate) use reports::{Connection, Reports, is_rust};

use crate::order::{Access, Span};
use crate::{Arguments, Code, Dim3, Error, Grid, Kernel, Module, Parameters, Queue, Result};

/// A kernel that is a safe Rust function, with the types of its parameters. hip-build generates one for each.
pub struct SafeSignature<P> {
    code: &'static Code,
    name: &'static str,
    shape: Shape,
    parameters: PhantomData<fn(P)>,
}

/// The grids in which no two threads get the same element.
#[derive(Clone, Copy)]
struct Shape {
    dimensions: usize,
    block: Option<[u32; 3]>,
}

/// For hip-build's generated code alone, which it lets compile under `#![forbid(unsafe_code)]`.
#[doc(hidden)]
#[macro_export]
macro_rules! __unsafe_generated_signature {
    ($($argument:expr),*) => {
        // SAFETY: hip-build has just compiled the kernel, and read these facts from it.
        unsafe { $crate::SafeSignature::new($($argument),*) }
    };
}

impl<P> SafeSignature<P> {
    /// # Safety
    /// In each object of `code`, the kernel `name` is what hip-build made of a safe `#[kernel]` function with these
    /// parameters, this limit on the grid's dimensions, and this block.
    #[doc(hidden)]
    pub const unsafe fn new(
        code: &'static Code,
        name: &'static str,
        dimensions: usize,
        block: Option<[u32; 3]>,
    ) -> Self {
        Self { code, name, shape: Shape { dimensions, block }, parameters: PhantomData }
    }

    /// The kernel's name.
    pub const fn name(&self) -> &'static str {
        self.name
    }
}

/// A kernel that safe code may [run](Queue::run). It keeps its module loaded.
pub struct SafeKernel<P> {
    kernel: Kernel<P>,
    shape: Shape,
}

assert_send_sync!(SafeKernel<()>, SafeSignature<()>);

impl Module {
    /// Finds a kernel that is a safe Rust function. The generated `Kernels::load` finds them all.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidInput`](crate::ErrorKind::InvalidInput) unless the module was loaded from the `CODE` that
    /// was generated with the signature. Any other code might have another kernel of that name.
    pub fn safe_kernel<P: Parameters>(&self, signature: SafeSignature<P>) -> Result<SafeKernel<P>> {
        let SafeSignature { code, name, shape, .. } = signature;
        if !self.embedded_code.is_some_and(|bytes| std::ptr::eq(bytes, code.as_bytes())) {
            return Err(Error::invalid(format_args!(
                "kernel {name} is safe only in a module that was loaded from the `CODE` beside its signature"
            )));
        }
        Ok(SafeKernel { kernel: self.kernel(name)?, shape })
    }
}

impl Queue {
    /// Enqueues a kernel that is a safe Rust function. It is ordered like any [launch](Self::launch).
    ///
    /// ```
    /// # use hip::{Grid, SafeKernel, Stream, safe::{Slice, SliceMut}};
    /// # fn example(stream: &Stream, saxpy: &SafeKernel<(f32, Slice<f32>, SliceMut<f32>)>) -> hip::Result<()> {
    /// // #[kernel] fn saxpy(a: f32, x: &[f32], y: PerThread<f32>)
    /// let (x, mut y) = (stream.upload(&[1.0; 1000])?, stream.zeros(1000)?);
    /// stream.run(saxpy, Grid::cover(1000, 256)?, (2.0, &x, &mut y))?;
    /// assert_eq!(stream.download(&y)?, [2.0; 1000]);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// As for a launch. It is also [`ErrorKind::InvalidInput`](crate::ErrorKind::InvalidInput) if the grid has more
    /// dimensions than the kernel's outputs allow, or if an output overlaps another argument.
    ///
    /// If the kernel panics, the next call that waits for the GPU fails as [`ErrorKind::Fault`](crate::ErrorKind::Fault),
    /// with the message and the line. As after any fault, the device is then unusable in this [`Runtime`](crate::Runtime).
    #[inline]
    pub fn run<'a, P>(&self, kernel: &SafeKernel<P>, grid: Grid, arguments: impl Arguments<'a, P>) -> Result<()> {
        let SafeKernel { kernel, shape } = kernel;
        let name = &kernel.metadata().name;
        shape.check(name, grid)?;
        // The kernel has no way to wait for the one before it.
        let grid = Grid { starts_early: false, ..grid };
        // SAFETY: the kernel is safe Rust with these parameters. Its slices get their true lengths, and it writes only
        // atomics and elements that, in a grid of this shape, one thread alone has. No other argument reaches those.
        unsafe { self.launch_checked(kernel, grid, arguments, &[], |accesses| check_disjoint(name, accesses)) }
    }
}

impl Shape {
    #[inline]
    fn check(self, name: &str, Grid { blocks, threads, .. }: Grid) -> Result<()> {
        let is_flat = |Dim3 { x, y, z }| [x, y, z][self.dimensions..].iter().all(|&side| side <= 1);
        if !is_flat(blocks) || !is_flat(threads) {
            let limit = if self.dimensions == 1 { "one dimension" } else { "at most two dimensions" };
            return Err(Error::invalid(format_args!(
                "the outputs of kernel {name} need a grid of {limit}, not {blocks} blocks of {threads} threads"
            )));
        }
        match self.block.map(Dim3::from) {
            Some(block) if block != threads => {
                Err(Error::invalid(format_args!("kernel {name} needs blocks of {block} threads, not {threads}")))
            }
            _ => Ok(()),
        }
    }
}

/// The borrow checker has seen to this, except where one piece of memory has two handles, as a module's global may.
#[inline]
fn check_disjoint(name: &str, accesses: &[Option<Access<'_>>]) -> Result<()> {
    let mut views = accesses.iter().flatten().filter(|access| access.span != Span::ALL);
    while let Some(view) = views.next() {
        if views.clone().any(|other| (view.is_write || other.is_write) && view.span.intersection(other.span).is_some())
        {
            return Err(Error::invalid(format_args!("an output of kernel {name} overlaps another of its arguments")));
        }
    }
    Ok(())
}

impl<P> SafeKernel<P> {
    /// The same kernel, to ask for its limits, registers and occupancy.
    pub fn as_kernel(&self) -> &Kernel<P> {
        &self.kernel
    }
}

impl<P> Clone for SafeKernel<P> {
    fn clone(&self) -> Self {
        Self { kernel: self.kernel.clone(), shape: self.shape }
    }
}

impl<P> fmt::Debug for SafeKernel<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SafeKernel").field(&self.kernel).finish()
    }
}

impl<P> Copy for SafeSignature<P> {}
impl<P> Clone for SafeSignature<P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> fmt::Debug for SafeSignature<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, std::any::type_name::<P>())
    }
}
