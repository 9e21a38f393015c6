//! One token through the whole model, as a graph that is recorded once and replayed for each token.

use hip::{Buffer, Graph, Grid, Result, Stream};
use hip_kernels::Reduce;

use crate::Settings;
use crate::kernels::Weight;
use crate::network::Network;

pub struct Decoder {
    graph: Graph,
    /// The token and its position. A graph's arguments are fixed, so what changes is passed in memory.
    input: Buffer<u32>,
    pub logits: Buffer<f32>,
    next: Buffer<u64>,
}

impl Decoder {
    pub fn record<T: Weight>(stream: &Stream, network: &mut Network<T>, settings: Settings) -> Result<Self> {
        let Network { shape, kernels: k, embeddings, layers, final_gain, unembeddings, angles } = network;
        let (s, gpu) = (*shape, stream.device());
        let attended_len = s.heads * s.head_size;
        // Attention is cut into parts along the context, so that a few heads can occupy the whole GPU.
        let part_count = s.context.div_ceil(128).min(32);
        // A block multiplies two rows, with a thread for about 64 bytes of each.
        let product = |blocks: (u32, u32), len: u32| {
            let threads = (len * size_of::<T>() as u32).div_ceil(64).next_multiple_of(gpu.properties().wave_size);
            Grid::new(blocks, threads.min(256)).map(Grid::early_start)
        };

        let floats = |len: u32| stream.zeros::<f32>(len as usize);
        let (input, mut next, mut logits) = (stream.zeros::<u32>(2)?, stream.zeros(1)?, floats(s.vocabulary)?);
        let (mut state, mut attended, mut gated) = (floats(s.hidden)?, floats(attended_len)?, floats(s.intermediate)?);
        let mut parts = floats(s.heads * part_count * (s.head_size + 2))?;
        let mut queries = stream.zeros((s.heads * s.head_stride) as usize)?;
        let (token, position) = input.view().split_at(1)?;
        let reduce = Reduce::<f32>::new(gpu)?;

        let graph = gpu.record(|queue| {
            // SAFETY: each buffer has the size that the shape implies, and each grid is the one that its kernel's
            // comment asks for. `step` keeps the token within the vocabulary and the position within the context.
            unsafe {
                queue.launch(&k.embed, Grid::cover(s.hidden, 256)?, (token, &*embeddings, &mut state, s))?;
                for layer in layers {
                    let (gain, cache) = (&layer.attention_gain, &mut layer.cache);
                    let grid = product((s.head_size / 2, s.heads + 2 * s.kv_heads), s.hidden)?;
                    let arguments = (&state, gain, &layer.heads, &*angles, position, &mut queries, &mut *cache, s);
                    queue.launch(&k.project_heads, grid, arguments)?;

                    let grid = Grid::new((part_count, s.heads), 256)?.early_start();
                    queue.launch(&k.attend, grid, (&queries, &*cache, position, &mut parts, s))?;
                    let grid = Grid::new(s.heads, s.head_size)?.early_start();
                    queue.launch(&k.join_parts, grid, (&parts, part_count, position, &mut attended, s))?;
                    let grid = product((s.hidden.div_ceil(2), 1), attended_len)?;
                    let arguments = (&attended, attended_len, &layer.attention_back, &mut state, s);
                    queue.launch(&k.project_back, grid, arguments)?;

                    let grid = product((s.intermediate, 1), s.hidden)?;
                    queue.launch(&k.project_gated, grid, (&state, &layer.mlp_gain, &layer.gated, &mut gated, s))?;
                    let grid = product((s.hidden.div_ceil(2), 1), s.intermediate)?;
                    queue.launch(&k.project_back, grid, (&gated, s.intermediate, &layer.mlp_back, &mut state, s))?;
                }
                let grid = product((s.vocabulary.div_ceil(2), 1), s.hidden)?;
                let matrix = unembeddings.as_ref().unwrap_or(embeddings);
                queue.launch(&k.project_logits, grid, (&state, &*final_gain, matrix, &mut logits, s))?;
                if settings.temperature > 0.0 {
                    let arguments = (&mut logits, settings.temperature, settings.seed, position, s);
                    queue.launch(&k.add_noise, Grid::cover(s.vocabulary, 256)?, arguments)?;
                }
            }
            reduce.argmax(queue, &logits, &mut next)
        })?;
        Ok(Self { graph, input, logits, next })
    }

    /// Adds a token to the cache, and returns the one that follows it.
    ///
    /// # Safety
    /// The token is within the vocabulary, and the position within the context.
    pub unsafe fn step(&mut self, stream: &Stream, token: u32, position: u32) -> Result<u32> {
        stream.upload_into(&[token, position], &mut self.input)?;
        stream.replay(&self.graph)?;
        Ok(stream.download(&self.next)?[0] as u32)
    }
}
