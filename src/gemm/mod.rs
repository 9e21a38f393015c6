//! Matrix multiplication.

mod few_rows;
mod hopper;
mod offer;
mod plan;
mod product;
mod tiled;

pub(crate) mod kernels {
    hip::include_kernels!("gemm");
}

use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};

use hip::object::{Choice, Target};
use hip::{Code, Device, Error, ErrorKind, Grid, In, InOut, Kernel, Module, Queue, Result, Use, View, ViewMut};

use crate::element::Type;
use crate::{Element, Matrix, modules};
use few_rows::FewRows;
use hopper::Hopper;
use kernels::{Problem, reduce_bf16, reduce_f16, reduce_f32, reduce_f64};
use offer::{Body, Chip, Family, Gpu};
pub use plan::Plan;
use product::{Product, Shape};
use tiled::Tiled;

/// The most shapes whose plans are remembered.
const MAX_PLANS: usize = 4096;

/// The kernels that multiply matrices of `T`, loaded on one device. Any number of threads and streams may share it.
pub struct Gemm<T> {
    module: Arc<Module>,
    gpu: Gpu,
    plans: Mutex<HashMap<Shape, Plan>>,
    few_rows: FewRows,
    tiles: Tiles,
    reduce: Kernel<(In<u8>, InOut<u8>, Problem)>,
    element: PhantomData<fn(T)>,
}

enum Tiles {
    Tiled(Tiled),
    Hopper(Hopper),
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
        let element = Type::of::<T>();
        let (tiles, family) = if Hopper::is_in(&module) {
            (Tiles::Hopper(Hopper::new(&module, element)?), Family::Hopper)
        } else {
            let chip = Chip::new(module.object(), element);
            (Tiles::Tiled(Tiled::new(&module, element, &chip)?), Family::Tiled(chip))
        };
        let properties = module.device().properties();
        // Memory moves its bus's bits twice in a clock.
        let peak = f64::from(properties.memory_clock_khz) / 1e3 * f64::from(properties.memory_bus_width) / 4.0;
        Ok(Self {
            gpu: Gpu::new(element, properties.multiprocessors.max(1) as usize, peak, properties.l2_cache, family),
            plans: Mutex::default(),
            few_rows: FewRows::new(&module, element, matches!(tiles, Tiles::Hopper(_)))?,
            tiles,
            reduce: module.kernel([reduce_f16, reduce_bf16, reduce_f32, reduce_f64][element as usize])?,
            module,
            element: PhantomData,
        })
    }

    /// Which code was loaded, and why.
    pub fn choice(&self) -> &Choice {
        self.module.choice()
    }

    /// Enqueues `C = alpha * A * B + beta * C`, where A is m x k, B is k x n and C is m x n. If C is
    /// [`batched`](Matrix::batched), it does so for each of its matrices.
    ///
    /// Alpha, beta and the sums are kept in [`T::Sum`](Element::Sum), and the result is rounded to `T` once. Where
    /// `beta` is 0, C is not read, and where `alpha` is 0, A and B are not: NaN there does no harm. Any of m, n and k
    /// may be 0. The same call on the same device gives the same bits.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidInput`] if the shapes disagree, a matrix does not fit its memory, or C overlaps A or B. C is
    /// then untouched.
    pub fn run<'a>(
        &self,
        queue: &Queue,
        alpha: impl Into<f64>,
        a: Matrix<impl Into<View<'a, T>>>,
        b: Matrix<impl Into<View<'a, T>>>,
        beta: impl Into<f64>,
        c: Matrix<impl Into<ViewMut<'a, T>>>,
    ) -> Result<()> {
        self.multiply(queue, alpha.into(), [a.map(Into::into), b.map(Into::into)], beta.into(), c.map(Into::into))
    }

    /// As [`Self::run`], with a C that has the type of the sums: `f32` from [`f16`](hip::f16) or [`bf16`](hip::bf16).
    pub fn run_wide<'a>(
        &self,
        queue: &Queue,
        alpha: impl Into<f64>,
        a: Matrix<impl Into<View<'a, T>>>,
        b: Matrix<impl Into<View<'a, T>>>,
        beta: impl Into<f64>,
        c: Matrix<impl Into<ViewMut<'a, T::Sum>>>,
    ) -> Result<()> {
        self.multiply(queue, alpha.into(), [a.map(Into::into), b.map(Into::into)], beta.into(), c.map(Into::into))
    }

    /// For tests and tuning: each plan for this product, the planner's choice first.
    #[doc(hidden)]
    pub fn plans<'a, C: Element>(
        &self,
        a: Matrix<View<'a, T>>,
        b: Matrix<View<'a, T>>,
        c: Matrix<ViewMut<'a, C>>,
    ) -> Result<Vec<Plan>> {
        let shape = Product::new(1.0, a, b, 0.0, c)?.map(|product| product.shape());
        Ok(shape.filter(|shape| shape.k > 0).map(|shape| self.gpu.plans(shape)).unwrap_or_default())
    }

    /// For tests and tuning: has the shape that `plan` was made for use it from now on.
    ///
    /// # Safety
    /// The plan came from this object's [`Self::plans`].
    #[doc(hidden)]
    pub unsafe fn prefer(&self, plan: Plan) {
        self.plans.lock().unwrap_or_else(PoisonError::into_inner).insert(plan.shape, plan);
    }

    fn plan(&self, shape: Shape) -> Plan {
        let mut plans = self.plans.lock().unwrap_or_else(PoisonError::into_inner);
        if plans.len() >= MAX_PLANS {
            plans.clear();
        }
        *plans.entry(shape).or_insert_with(|| self.gpu.best(shape))
    }

    fn multiply<'a, C: Element>(
        &self,
        queue: &Queue,
        alpha: f64,
        [a, b]: [Matrix<View<'a, T>>; 2],
        beta: f64,
        c: Matrix<ViewMut<'a, C>>,
    ) -> Result<()> {
        let len = c.memory.len();
        let Some(mut product) = Product::new(alpha, a, b, beta, c)? else { return Ok(()) };
        let Shape { m, n, k, batches, .. } = product.shape();
        let c = product.c.memory.reborrow();
        let c = if product.beta == 0.0 && m * n * batches == len { Use::overwrite(c) } else { Use::write(c) };
        queue.prepare(&[Use::read(a.memory), Use::read(b.memory), c])?;
        if k == 0 {
            return self.reduce(queue, View::default(), 0, product);
        }
        let mut first = 0;
        while first < n {
            let mut rest = product.columns(first..n)?;
            let plan = self.plan(rest.shape());
            self.follow(queue, plan, rest.columns(0..plan.columns)?)?;
            first += plan.columns;
        }
        Ok(())
    }

    fn follow(&self, queue: &Queue, Plan { tile, splits, .. }: Plan, product: Product<'_, T>) -> Result<()> {
        let shape @ Shape { n, k, .. } = product.shape();
        let launch = |product: Product<'_, T>| match (tile.body, &self.tiles) {
            (Body::FewRows(settings), _) => self.few_rows.run(queue, product, tile, settings),
            (Body::Tiled, Tiles::Tiled(kernels)) => kernels.run(queue, product, tile),
            (Body::Hopper(settings), Tiles::Hopper(kernels)) => kernels.run(queue, product, tile, settings),
            _ => unreachable!("plans are for the kernels that are loaded"),
        };
        if splits == 1 {
            return launch(product);
        }
        let layout = shape.partial_sums(self.gpu.element, splits);
        let len = layout.batch_count * layout.batch_stride;
        // `reduce` reads the padding of the rows too, which no kernel writes.
        let mut partials = if layout.stride == n { queue.alloc::<T::Sum>(len)? } else { queue.zeros(len)? };
        let bytes = partials.view_mut().cast()?;
        let (a, b, c) = (product.a, product.b, layout.map(|()| bytes));
        launch(Product { a, b, c, is_wide: true, k, alpha: 1.0, beta: 0.0, splits })?;
        self.reduce(queue, partials.view().cast()?, splits, product)
    }

    fn reduce(&self, queue: &Queue, partials: View<'_, u8>, splits: usize, product: Product<'_, T>) -> Result<()> {
        let (shape, problem) = (product.shape(), Problem { splits: splits as u32, ..product.problem([1, 1], 1, 1, 1) });
        let grid = pass_grid(queue, shape.batches * shape.m * shape.n.div_ceil(16 / size_of::<T::Sum>()))?;
        // Only Hopper's own object waits for earlier kernels. The PTX for older cards runs there too, and does not.
        let grid = if matches!(self.tiles, Tiles::Hopper(_)) { grid.early_start() } else { grid };
        // SAFETY: the kernel reads the sums of `splits` splits, which `partials` holds, and writes the checked C.
        unsafe { queue.launch(&self.reduce, grid, (partials, product.c.memory, problem)) }
    }
}

/// A thread for each run of elements, up to a few times as many as fit the GPU; beyond that, threads loop.
fn pass_grid(queue: &Queue, runs: usize) -> Result<Grid> {
    Grid::cover(runs.min(queue.device().properties().multiprocessors as usize * 8192), 256)
}

impl<T: Element> fmt::Debug for Gemm<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gemm").field("element", &T::NAME).field("target", &self.choice().target()).finish()
    }
}
