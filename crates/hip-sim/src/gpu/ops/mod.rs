//! What each arithmetic operation means, whichever unit, family, encoding or width it comes in.

pub mod compare;
mod division;
pub mod float;
pub mod integer;
mod name;
pub mod number;
mod packing;
mod rounding;

pub use name::Name;
use number::Type;

use super::wave::{Row, lanes_of};

/// The sources of a vector operation. Only those of 64 bits have a meaningful `high` row.
pub struct Inputs<'a> {
    pub low: [&'a Row; 3],
    pub high: [&'a Row; 3],
    pub lanes: usize,
    /// The lanes whose results will be used.
    pub active: u64,
    /// One bit for each lane: a carry or a condition.
    pub flags: u64,
    pub mode: u32,
}

pub struct Outputs {
    pub low: Row,
    pub high: Row,
    pub flags: u64,
}

/// One lane's sources. Bits beyond a source's type are arbitrary.
#[derive(Clone, Copy)]
struct Lane {
    raw: [u64; 3],
    flag: bool,
    index: usize,
    mode: u32,
}

type Kernel = Box<dyn Fn(&Inputs<'_>, &mut Outputs)>;

/// A kernel for 32-bit operands that the host's compiler can vectorise.
type RowKernel = fn(&Inputs<'_>, &mut Outputs);

/// What an operation does with denormal sources and results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Denormals {
    AsTheModeSays,
    Flush,
    Keep,
}

pub struct Operation {
    pub sources: Vec<Type>,
    /// A comparison has none.
    pub result: Option<Type>,
    pub reads_flags: bool,
    pub denormals: Denormals,
    pub kernel: Kernel,
    /// For when the mode register does not say to round to nearest.
    pub directed: Option<Kernel>,
}

/// The parts of an instruction that change the operation itself, not its operands.
#[derive(Clone, Copy, Default)]
pub struct Variant {
    /// An integer result saturates.
    pub clamp: bool,
    /// The flags of the result are used.
    pub carries: bool,
    /// Which sources of a mixed-sign dot product are signed, or the truth table of `bitop3`.
    pub immediate: u16,
}

impl Operation {
    pub fn find(name: &Name, variant: Variant) -> Option<Self> {
        compare::operation(name)
            .or_else(|| packing::operation(name, variant))
            .or_else(|| division::operation(name))
            .or_else(|| float::operation(name))
            .or_else(|| integer::operation(name, variant))
    }

    fn new(result: Option<Type>, sources: &[Type], kernel: Kernel) -> Self {
        Self {
            sources: sources.to_vec(),
            result,
            reads_flags: false,
            denormals: Denormals::AsTheModeSays,
            kernel,
            directed: None,
        }
    }
}

/// A kernel that gives each active lane's result and flag.
fn each_lane(compute: impl Fn(Lane) -> (u64, bool) + 'static) -> Kernel {
    Box::new(move |inputs, outputs| {
        let mut flags = 0;
        for index in lanes_of(inputs.active) {
            let source = |i: usize| u64::from(inputs.low[i][index]) | u64::from(inputs.high[i][index]) << 32;
            let raw = [source(0), source(1), source(2)];
            let (result, flag) = compute(Lane { raw, flag: inputs.flags >> index & 1 == 1, index, mode: inputs.mode });
            outputs.low[index] = result as u32;
            outputs.high[index] = (result >> 32) as u32;
            flags |= u64::from(flag) << index;
        }
        outputs.flags = flags;
    })
}

/// Compiles the expression a second time with AVX2 and FMA, for hosts that have them. What it calls must be inlined.
macro_rules! with_wide_vectors {
    ($body:expr) => {
        $crate::gpu::ops::call_with_wide_vectors(
            #[inline(always)]
            || $body,
        )
    };
}
pub(super) use with_wide_vectors;

#[inline(always)]
pub fn call_with_wide_vectors<R>(run: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        fn call<R>(run: impl FnOnce() -> R) -> R {
            run()
        }
        // SAFETY: the host has just been seen to have the features.
        return unsafe { call(run) };
    }
    run()
}

/// The body of a [`RowKernel`].
#[inline(always)]
fn whole_row(inputs: &Inputs<'_>, outputs: &mut Outputs, compute: impl Fn(Lane) -> u32) {
    let [a, b, c] = inputs.low;
    let flags = inputs.flags;
    for (index, result) in outputs.low[..inputs.lanes].iter_mut().enumerate() {
        let raw = [a[index].into(), b[index].into(), c[index].into()];
        *result = compute(Lane { raw, flag: flags >> index & 1 == 1, index, mode: inputs.mode });
    }
}
