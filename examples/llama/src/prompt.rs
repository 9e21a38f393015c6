//! Many tokens through the model at once, to fill the cache. Nearly all of the work is hip-kernels' GEMM.

use hip::{Buffer, Device, Grid, Pod, Result, Stream, View, ViewMut};
use hip_kernels::{Cast, Gemm, Matrix, Softmax};

use crate::config::Shape;
use crate::kernels::{Kernels, Weight};
use crate::network::Network;

/// About how many attention scores are in memory at once.
const SCORES: usize = 1 << 25;

pub struct Reader<T: Weight> {
    gemm: Gemm<T>,
    attention_gemm: Gemm<T::Cached>,
    softmax: Softmax<T::Cached>,
    cast: Cast<T::Cached>,
}

impl<T: Weight> Reader<T> {
    pub fn new(gpu: &Device) -> Result<Self> {
        let (gemm, attention_gemm) = (Gemm::new(gpu)?, Gemm::new(gpu)?);
        Ok(Self { gemm, attention_gemm, softmax: Softmax::new(gpu)?, cast: Cast::new(gpu)? })
    }

    /// Adds tokens to the cache, from position `start` on.
    ///
    /// # Safety
    /// The tokens are within the vocabulary, and their positions within the context.
    pub unsafe fn read(&self, stream: &Stream, network: &mut Network<T>, tokens: &[u32], start: usize) -> Result<()> {
        let Network { shape, kernels: k, embeddings, layers, angles, .. } = network;
        let (s, count, gemm) = (*shape, tokens.len(), &self.gemm);
        let [hidden, intermediate, attended_len] =
            [s.hidden, s.intermediate, s.heads * s.head_size].map(|n| n as usize);
        let projected_len = ((s.heads + 2 * s.kv_heads) * s.head_size) as usize;
        let tile_len = (SCORES / (s.heads as usize * (start + count))).clamp(64, 1024);
        let each_token = Grid::new(count, 256)?;

        // Buffers come from a cache, so allocating them for each prompt costs next to nothing.
        let (mut state, mut normalised) = (stream.alloc(count * hidden)?, stream.alloc(count * hidden)?);
        let mut change = stream.alloc(count * hidden)?;
        let mut projected = stream.alloc(count * projected_len)?;
        let mut queries = stream.alloc(count * (s.heads * s.head_stride) as usize)?;
        let (mut attended, mut narrowed) = (stream.alloc(count * attended_len)?, stream.alloc(count * attended_len)?);
        let (mut ungated, mut gated) = (stream.alloc(count * 2 * intermediate)?, stream.alloc(count * intermediate)?);

        let grid = Grid::cover((hidden, count), 256)?;
        // SAFETY: here and below, each buffer has a row of the size that the shape implies for each token.
        unsafe { stream.launch(&k.embed, grid, (&stream.upload(tokens)?, &*embeddings, &mut state, s))? };
        for (index, layer) in layers.iter_mut().enumerate() {
            // Each norm first adds the result of the step before it to the state.
            let earlier = if index == 0 { View::default() } else { change.view() };
            let arguments = (&mut state, earlier, &layer.attention_gain, &mut normalised, s);
            // SAFETY: as above.
            unsafe { stream.launch(&k.normalise, each_token, arguments)? };
            let (a, b, c) = product(count, &normalised, &layer.heads, &mut projected);
            gemm.run(stream, 1.0, a, b, 0.0, c)?;
            let arguments = (&projected, &*angles, start as u32, &mut queries, &mut layer.cache, s);
            // SAFETY: as above, and the positions are within the context.
            unsafe { stream.launch(&k.place_heads, each_token, arguments)? };

            for first in (0..count).step_by(tile_len) {
                let tile = Tile { first, count: tile_len.min(count - first), position: start + first };
                self.attend(stream, k, s, tile, (&queries, &layer.cache), &mut attended)?;
            }
            self.cast.run::<T>(stream, &attended, &mut narrowed)?;
            let (a, b, c) = product(count, &narrowed, &layer.attention_back, &mut change);
            gemm.run(stream, 1.0, a, b, 0.0, c)?;

            let arguments = (&mut state, &change, &layer.mlp_gain, &mut normalised, s);
            // SAFETY: as above.
            unsafe { stream.launch(&k.normalise, each_token, arguments)? };
            let (a, b, c) = product(count, &normalised, &layer.gated, &mut ungated);
            gemm.run(stream, 1.0, a, b, 0.0, c)?;
            let grid = Grid::cover((intermediate.div_ceil(4), count), 256)?;
            // SAFETY: as above.
            unsafe { stream.launch(&k.gate, grid, (&ungated, &mut gated, s))? };
            let (a, b, c) = product(count, &gated, &layer.mlp_back, &mut change);
            gemm.run(stream, 1.0, a, b, 0.0, c)?;
        }
        Ok(())
    }

    /// `softmax(Q * K' / sqrt(head size)) * V` for some of the tokens, with a batch of matrices for the heads.
    fn attend(
        &self,
        stream: &Stream,
        kernels: &Kernels<T, T::Cached>,
        shape: Shape,
        Tile { first, count, position }: Tile,
        (queries, cache): (&Buffer<T::Cached>, &Buffer<T::Cached>),
        output: &mut Buffer<T::Cached>,
    ) -> Result<()> {
        let [heads, kv_heads, size, stride, context] =
            [shape.heads, shape.kv_heads, shape.head_size, shape.head_stride, shape.context].map(|n| n as usize);
        // Aligned rows multiply faster. The mask hides the positions that this adds.
        let seen = (position + count).next_multiple_of(8);
        let queries = Matrix::row_major(queries.slice(first * heads * stride..)?, count, size);
        let queries = queries.with_stride(heads * stride).batched(heads, stride);
        let output = Matrix::row_major(output.slice_mut(first * heads * size..)?, count, size);
        let output = output.with_stride(heads * size).batched(heads, size);
        let [keys, values] = <[_; 2]>::from(cache.view().split_at(cache.len() / 2)?)
            .map(|half| Matrix::row_major(half, seen, size).with_stride(stride).batched(kv_heads, context * stride));

        let mut scores = stream.alloc(heads * count * seen)?;
        let to = Matrix::row_major(&mut scores, count, seen).batched(heads, count * seen);
        self.attention_gemm.run(stream, 1.0 / (size as f32).sqrt(), queries, keys.transposed(), 0.0, to)?;
        let grid = Grid::new((count, heads), 64)?;
        // SAFETY: `scores` has a row of `seen` for each block.
        unsafe { stream.launch(&kernels.mask, grid, (&mut scores, seen as u32, position as u32))? };
        self.softmax.run_in_place(stream, &mut scores, seen)?;
        let shares = Matrix::row_major(&scores, count, seen).batched(heads, count * seen);
        self.attention_gemm.run(stream, 1.0, shares, values, 0.0, output)
    }
}

/// Some of the tokens that are being read: the index of the first, how many, and the position of the first.
struct Tile {
    first: usize,
    count: usize,
    position: usize,
}

type Operands<'a, T> = (Matrix<View<'a, T>>, Matrix<View<'a, T>>, Matrix<ViewMut<'a, T>>);

/// The matrices of `output = input * weights'`, where the input and the output have a row for each token.
fn product<'a, T: Pod>(
    tokens: usize,
    input: &'a Buffer<T>,
    weights: &'a Buffer<T>,
    output: &'a mut Buffer<T>,
) -> Operands<'a, T> {
    let (inputs, outputs) = (input.len() / tokens, output.len() / tokens);
    (
        Matrix::row_major(input.view(), tokens, inputs),
        Matrix::row_major(weights.view(), outputs, inputs).transposed(),
        Matrix::row_major(output.view_mut(), tokens, outputs),
    )
}
