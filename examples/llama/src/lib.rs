//! A Llama-architecture language model, on the public API of [`hip`] and [`hip_kernels`].
//!
//! `network.rs` puts the weights on the GPU, `prompt.rs` reads many tokens at once with GEMM, and `decode.rs` replays a
//! graph for each new token. `docs/llama.md` is the guide.

mod checkpoint;
mod config;
mod decode;
mod hub;
mod kernels;
mod network;
mod prompt;

use anyhow::{Context, Result, bail, ensure};
use hip::{Device, Stream, bf16, f16};
use safetensors::Dtype;

pub use checkpoint::Checkpoint;
pub use config::Config;
pub use hub::find;
pub use kernels::code;

use decode::Decoder;
use kernels::Weight;
use network::Network;
use prompt::Reader;

/// The most tokens that go through the model at once, which bounds the memory that a long prompt needs.
const BATCH: usize = 2048;

/// How to run a model.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// The most tokens that it will be given in all.
    pub context: usize,
    /// At 0 it picks the likeliest token. Above that, it samples.
    pub temperature: f32,
    /// The same seed gives the same samples.
    pub seed: u64,
}

/// A model on a GPU, and the tokens that it has seen.
pub trait Model {
    /// Appends tokens to the text, and returns the token that the model puts next.
    fn predict(&mut self, tokens: &[u32]) -> Result<u32>;

    /// The logits behind the last prediction, of which it was the largest. Sampling adds its noise to them.
    fn logits(&self) -> Result<Vec<f32>>;

    /// Forgets the text.
    fn clear(&mut self);
}

/// Puts a checkpoint on a GPU, in the type that it was saved in.
pub fn load(gpu: &Device, checkpoint: &Checkpoint, settings: Settings) -> Result<Box<dyn Model>> {
    let (context, most) = (settings.context, checkpoint.config.max_position_embeddings as usize);
    ensure!(context <= most, "the text is too long: it has {context} tokens, and the model takes at most {most}");
    Ok(match checkpoint.dtype()? {
        Dtype::F32 => Box::new(Llama::<f32>::new(gpu, checkpoint, settings)?),
        Dtype::F16 => Box::new(Llama::<f16>::new(gpu, checkpoint, settings)?),
        Dtype::BF16 => Box::new(Llama::<bf16>::new(gpu, checkpoint, settings)?),
        other => bail!("the weights are in {other}, and only F32, F16 and BF16 are supported"),
    })
}

struct Llama<T: Weight> {
    stream: Stream,
    network: Network<T>,
    reader: Reader<T>,
    decoder: Decoder,
    seen: usize,
    context: usize,
}

impl<T: Weight> Llama<T> {
    fn new(gpu: &Device, checkpoint: &Checkpoint, settings: Settings) -> Result<Self> {
        let stream = gpu.stream()?;
        let mut network = Network::load(&stream, checkpoint, checkpoint.config.shape(settings.context.max(1) as u32))?;
        let decoder = Decoder::record(&stream, &mut network, settings)?;
        Ok(Self { stream, network, reader: Reader::new(gpu)?, decoder, seen: 0, context: settings.context })
    }
}

impl<T: Weight> Model for Llama<T> {
    fn predict(&mut self, tokens: &[u32]) -> Result<u32> {
        let (&last, earlier) = tokens.split_last().context("there are no tokens to continue")?;
        let (vocabulary, context) = (self.network.shape.vocabulary, self.context);
        ensure!(self.seen + tokens.len() <= context, "the text is too long: there is room for {context} tokens");
        if let Some(token) = tokens.iter().find(|&&token| token >= vocabulary) {
            bail!("token {token} is outside the model's vocabulary of {vocabulary}");
        }
        for batch in earlier.chunks(BATCH) {
            // SAFETY: the tokens and their positions were checked above.
            unsafe { self.reader.read(&self.stream, &mut self.network, batch, self.seen)? };
            self.seen += batch.len();
        }
        // SAFETY: likewise.
        let next = unsafe { self.decoder.step(&self.stream, last, self.seen as u32)? };
        self.seen += 1;
        Ok(next)
    }

    fn logits(&self) -> Result<Vec<f32>> {
        Ok(self.stream.download(&self.decoder.logits)?)
    }

    fn clear(&mut self) {
        self.seen = 0;
    }
}
