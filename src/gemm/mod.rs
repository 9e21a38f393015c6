//! Matrix multiplication.

mod hopper;
mod product;
mod tiled;

pub(crate) mod kernels {
    hip::include_kernels!("gemm");
}

use std::fmt;
use std::sync::Arc;

use hip::object::{Choice, Target};
use hip::{Code, Device, Error, ErrorKind, Module, Queue, Result, View, ViewMut};

use crate::{Element, Matrix, modules};
use hopper::Hopper;
use product::Product;
use tiled::Tiled;

/// The kernels that multiply matrices of `T`, loaded on one device. Any number of threads and streams may share it.
pub struct Gemm<T> {
    module: Arc<Module>,
    kernels: Kernels<T>,
}

enum Kernels<T> {
    Tiled(Tiled<T>),
    Hopper(Hopper<T>),
}

impl<T: Element> Gemm<T> {
    /// Loads the code that suits the device best.
    pub fn new(device: &Device) -> Result<Self> {
        Self::with(modules::load(device, crate::code())?)
    }

    /// Loads the code for one target, to compare it with the best. [`Device::choose`] lists those that suit a device.
    pub fn for_target(device: &Device, target: Target) -> Result<Self> {
        let objects = crate::code().collection()?;
        let Some(index) = objects.offers().iter().position(|offer| offer.target() == target) else {
            return Err(Error::new(ErrorKind::NoCode, format_args!("GEMM was not compiled for {target}")));
        };
        Self::with(Arc::new(device.load(&Code::from_bytes(objects.unpack(index)?.bytes())?)?))
    }

    fn with(module: Arc<Module>) -> Result<Self> {
        let kernels = match Hopper::<T>::is_in(&module) {
            true => Kernels::Hopper(Hopper::new(&module)?),
            false => Kernels::Tiled(Tiled::new(&module)?),
        };
        Ok(Self { module, kernels })
    }

    /// Which code was loaded, and why.
    pub fn choice(&self) -> &Choice {
        self.module.choice()
    }

    /// Enqueues `C = alpha * A * B + beta * C`, where A is m x k, B is k x n and C is m x n.
    ///
    /// Sums are kept in `f32` and rounded to `T` once. Where `beta` is 0, C is not read, and where `alpha` is 0, A and
    /// B are not: NaN there does no harm. Any of m, n and k may be 0. The same call on the same device gives the same
    /// bits.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidInput`] if the shapes disagree or a matrix does not fit its memory. C is then untouched.
    pub fn run<'a>(
        &self,
        queue: &Queue,
        alpha: f32,
        a: Matrix<impl Into<View<'a, T>>>,
        b: Matrix<impl Into<View<'a, T>>>,
        beta: f32,
        c: Matrix<impl Into<ViewMut<'a, T>>>,
    ) -> Result<()> {
        let (a, b, c) = (a.map(Into::into), b.map(Into::into), c.map(Into::into));
        let Some(Product { a, b, mut c, k, alpha, beta }) = Product::new(alpha, a, b, beta, c)? else { return Ok(()) };
        for index in 0..c.batch_count {
            let start = |count, stride| if k == 0 { 0 } else { index / (c.batch_count / count) * stride };
            let operand = |all: Matrix<View<'a, T>>| {
                all.memory.slice(start(all.batch_count, all.batch_stride)..).map(|memory| all.map(|_| memory))
            };
            let (a, b) = (operand(a)?, operand(b)?);
            let (layout, memory) = (c.layout(), c.memory.reborrow().slice(index * c.batch_stride..)?);
            let product = Product { a, b, c: layout.map(|()| memory), k, alpha, beta };
            match &self.kernels {
                Kernels::Tiled(kernels) => kernels.run(queue, product)?,
                Kernels::Hopper(kernels) => kernels.run(queue, product)?,
            }
        }
        Ok(())
    }
}

impl<T: Element> fmt::Debug for Gemm<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gemm").field("element", &T::NAME).field("target", &self.choice().target()).finish()
    }
}
