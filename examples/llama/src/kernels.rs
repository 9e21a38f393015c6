//! The kernels of kernels/, for any type of weight. The compiler checks each type here against the C++ source.

use hip::{Code, Device, In, InOut, Kernel, Result, bf16, f16};
use hip_kernels::{Element, Logit, Number};
use safetensors::Dtype;

use crate::config::Shape;

/// A type that a model's weights may have.
pub trait Weight: Element + Number {
    /// The type of queries, keys and values. For `bf16` it is `f16`, which has eight times the precision.
    type Cached: Element + Logit;
    const DTYPE: Dtype;

    fn kernels(gpu: &Device) -> Result<Kernels<Self, Self::Cached>>;
}

#[allow(clippy::type_complexity)]
pub struct Kernels<T, C> {
    pub embed: Kernel<(In<u32>, In<T>, InOut<f32>, Shape)>,

    pub project_heads: Kernel<(In<f32>, In<T>, In<T>, In<[f32; 2]>, In<u32>, InOut<C>, InOut<C>, Shape)>,
    pub attend: Kernel<(In<C>, In<C>, In<u32>, InOut<f32>, Shape)>,
    pub join_parts: Kernel<(In<f32>, u32, In<u32>, InOut<f32>, Shape)>,
    pub project_gated: Kernel<(In<f32>, In<T>, In<T>, InOut<f32>, Shape)>,
    pub project_back: Kernel<(In<f32>, u32, In<T>, InOut<f32>, Shape)>,
    pub project_logits: Kernel<(In<f32>, In<T>, In<T>, InOut<f32>, Shape)>,
    pub add_noise: Kernel<(InOut<f32>, f32, u64, In<u32>, Shape)>,

    pub normalise: Kernel<(InOut<f32>, In<T>, In<T>, InOut<T>, Shape)>,
    pub place_heads: Kernel<(In<T>, In<[f32; 2]>, u32, InOut<C>, InOut<C>, Shape)>,
    pub mask: Kernel<(InOut<C>, u32, u32)>,
    pub gate: Kernel<(In<T>, InOut<T>, Shape)>,
}

macro_rules! weight {
    ($type:ty, $cached:ty, $dtype:ident, $module:ident) => {
        weight!($type, $cached, $dtype, $module:
            embed project_heads attend join_parts project_gated project_back project_logits add_noise
            normalise place_heads mask gate);
    };
    ($type:ty, $cached:ty, $dtype:ident, $module:ident: $($kernel:ident)*) => {
        impl Weight for $type {
            type Cached = $cached;
            const DTYPE: Dtype = Dtype::$dtype;

            fn kernels(gpu: &Device) -> Result<Kernels<Self, $cached>> {
                let module = gpu.load(&$module::CODE)?;
                Ok(Kernels { $($kernel: module.kernel($module::$kernel)?),* })
            }
        }
    };
}

weight!(f32, f32, F32, for_f32);
weight!(f16, f16, F16, for_f16);
weight!(bf16, f16, BF16, for_bf16);

mod for_f32 {
    hip::include_kernels!("for_f32");
}

mod for_f16 {
    hip::include_kernels!("for_f16");
}

mod for_bf16 {
    hip::include_kernels!("for_bf16");
}

/// Compiled kernels, for choosing a GPU with [`hip::Runtime::best_for`].
pub fn code() -> &'static Code {
    &for_f32::CODE
}
