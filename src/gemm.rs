//! The safe entry to the kernels.

use std::fmt;

use hip::object::{Choice, Target};
use hip::{Code, Device, Error, ErrorKind, Module, Queue, Result, View, ViewMut};

use crate::hopper::Hopper;
use crate::product::Product;
use crate::tiled::Tiled;
use crate::{Element, Matrix};

/// The kernels that multiply matrices of `T`, loaded on one device. Any number of threads and streams may share it.
pub struct Gemm<T> {
    module: Module,
    kernels: Kernels<T>,
}

enum Kernels<T> {
    Tiled(Tiled<T>),
    Hopper(Hopper<T>),
}

impl<T: Element> Gemm<T> {
    /// Loads the code that suits the device best.
    pub fn new(device: &Device) -> Result<Self> {
        Self::load(device, crate::code())
    }

    /// Loads the code for one target, to compare it with the best. [`Device::choose`] lists those that suit a device.
    pub fn for_target(device: &Device, target: Target) -> Result<Self> {
        let objects = crate::code().collection()?;
        let Some(index) = objects.offers().iter().position(|offer| offer.target() == target) else {
            return Err(Error::new(ErrorKind::NoCode, format_args!("GEMM was not compiled for {target}")));
        };
        Self::load(device, &Code::from_bytes(objects.unpack(index)?.bytes())?)
    }

    fn load(device: &Device, code: &Code) -> Result<Self> {
        let module = device.load(code)?;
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
        let product = Product::new(alpha, a.map(Into::into), b.map(Into::into), beta, c.map(Into::into))?;
        product.map_or(Ok(()), |product| match &self.kernels {
            Kernels::Tiled(kernels) => kernels.run(queue, product),
            Kernels::Hopper(kernels) => kernels.run(queue, product),
        })
    }
}

impl<T: Element> fmt::Debug for Gemm<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gemm").field("element", &T::NAME).field("target", &self.choice().target()).finish()
    }
}
