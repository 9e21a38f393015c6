//! Launching the kernels of kernels/tiled, which every GPU but Hopper runs.

use hip::{Grid, In, InOut, Kernel, Module, Queue, Result};

use super::product::{LAYOUTS, Product};
use crate::Element;

/// A block's threads, and the side of its tile of C.
const THREADS: u32 = 256;
const SIDE: u32 = 128;

type Parameters<T> = (In<T>, u64, In<T>, u64, InOut<T>, u64, u32, u32, u32, f32, f32);

/// A kernel for each of the [`LAYOUTS`].
pub(crate) struct Tiled<T>(Vec<Kernel<Parameters<T>>>);

impl<T: Element> Tiled<T> {
    pub fn new(module: &Module) -> Result<Self> {
        let kernels = LAYOUTS.iter().map(|layout| module.kernel(&format!("gemm_{}_{layout}", T::NAME)));
        kernels.collect::<Result<_>>().map(Self)
    }

    pub fn run(&self, queue: &Queue, product: Product<'_, T>) -> Result<()> {
        let (kernel, [m, n, k]) = (&self.0[product.layout()], product.shape());
        let Product { a, b, c, alpha, beta, .. } = product;
        let grid = Grid::new(m.div_ceil(SIDE).saturating_mul(n.div_ceil(SIDE)), THREADS)?;
        let [a_stride, b_stride, c_stride] = [a.stride, b.stride, c.stride].map(|stride| stride as u64);
        let arguments = (a.memory, a_stride, b.memory, b_stride, c.memory, c_stride, m, n, k, alpha, beta);
        // SAFETY: the kernel is the one for this type and layout. It keeps between each matrix's first and last
        // element, which a `Product` has checked, and each block writes a tile of its own.
        unsafe { queue.launch(kernel, grid, arguments) }
    }
}

#[test]
fn parameters_are_those_of_the_source() {
    let _: hip::Signature<Parameters<hip::bf16>> = super::kernels::gemm_bf16_nt;
}
