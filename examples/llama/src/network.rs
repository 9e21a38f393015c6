//! A model in device memory.

use anyhow::{Result, ensure};
use hip::{Buffer, Stream};

use crate::Checkpoint;
use crate::config::Shape;
use crate::kernels::{Kernels, Weight};

/// Every matrix has a row for each output. Each buffer has the size that `shape` implies, which the kernels rely on.
pub struct Network<T: Weight> {
    pub shape: Shape,
    pub kernels: Kernels<T, T::Cached>,
    pub embeddings: Buffer<T>,
    pub layers: Vec<Layer<T>>,
    pub final_gain: Buffer<T>,
    /// `None` if the embeddings serve as this matrix too.
    pub unembeddings: Option<Buffer<T>>,
    /// The cosine and sine for each position and each pair of a head's elements.
    pub angles: Buffer<[f32; 2]>,
}

pub struct Layer<T: Weight> {
    pub attention_gain: Buffer<T>,
    /// The rows for queries, then for keys, then for values.
    pub heads: Buffer<T>,
    pub attention_back: Buffer<T>,
    pub mlp_gain: Buffer<T>,
    /// The rows for the gates, then for what they gate.
    pub gated: Buffer<T>,
    pub mlp_back: Buffer<T>,
    /// Each head of keys and then each head of values, with a row for each position.
    pub cache: Buffer<T::Cached>,
}

impl<T: Weight> Network<T> {
    pub fn load(stream: &Stream, checkpoint: &Checkpoint, shape: Shape) -> Result<Self> {
        let (config, gpu) = (&checkpoint.config, stream.device());
        let [hidden, intermediate, vocabulary] =
            [shape.hidden, shape.intermediate, shape.vocabulary].map(|n| n as usize);
        let [queries, keys] = [shape.heads, shape.kv_heads].map(|heads| (heads * shape.head_size) as usize);
        let cache = 2 * (shape.kv_heads * shape.head_stride) as usize * shape.context as usize;

        let layer = hidden * (2 * queries + 2 * keys + 3 * intermediate + 2) + cache;
        let tables = vocabulary * hidden * if config.tie_word_embeddings { 1 } else { 2 };
        let needed = (layer as f64 * f64::from(config.num_hidden_layers) + tables as f64) * size_of::<T>() as f64;
        let free = gpu.free_memory()? as f64;
        ensure!(
            needed < free,
            "the model is too large: with room for {} tokens it needs {:.1} MB, and {gpu} has {:.1} MB free",
            shape.context,
            needed / 1e6,
            free / 1e6
        );

        let upload = |modules: &[(&str, &[usize])]| checkpoint.upload::<T>(stream, modules);
        let layer = |index| {
            let name = |module| format!("model.layers.{index}.{module}");
            Ok(Layer {
                attention_gain: upload(&[(&name("input_layernorm"), &[hidden])])?,
                heads: upload(&[
                    (&name("self_attn.q_proj"), &[queries, hidden]),
                    (&name("self_attn.k_proj"), &[keys, hidden]),
                    (&name("self_attn.v_proj"), &[keys, hidden]),
                ])?,
                attention_back: upload(&[(&name("self_attn.o_proj"), &[hidden, queries])])?,
                mlp_gain: upload(&[(&name("post_attention_layernorm"), &[hidden])])?,
                gated: upload(&[
                    (&name("mlp.gate_proj"), &[intermediate, hidden]),
                    (&name("mlp.up_proj"), &[intermediate, hidden]),
                ])?,
                mlp_back: upload(&[(&name("mlp.down_proj"), &[hidden, intermediate])])?,
                cache: stream.zeros(cache)?,
            })
        };
        let table = |module| upload(&[(module, &[vocabulary, hidden])]);

        let frequencies = config.frequencies()?;
        let angles = (0..shape.context).flat_map(|position| frequencies.iter().map(move |x| position as f32 * x));
        Ok(Self {
            shape,
            kernels: T::kernels(gpu)?,
            embeddings: table("model.embed_tokens")?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            final_gain: upload(&[("model.norm", &[hidden])])?,
            unembeddings: (!config.tie_word_embeddings).then(|| table("lm_head")).transpose()?,
            angles: stream.upload(&Vec::from_iter(angles.map(|angle| [angle.cos(), angle.sin()])))?,
        })
    }
}
