//! A checkpoint's `config.json`.

use std::f32::consts::TAU;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// What the kernels need to know of a model, as in kernels/common.h.
#[derive(Clone, Copy, hip::Pod)]
#[repr(C)]
pub struct Shape {
    pub hidden: u32,
    pub intermediate: u32,
    pub vocabulary: u32,
    pub heads: u32,
    pub kv_heads: u32,
    pub head_size: u32,
    /// From one head of queries, or one position in the cache, to the next. It is padded for wide loads.
    pub head_stride: u32,
    /// The positions that the cache has room for, padded likewise.
    pub context: u32,
    pub epsilon: f32,
}

/// The settings of transformers' `LlamaConfig`, under their names there.
#[derive(Debug, Deserialize)]
#[allow(missing_docs)]
pub struct Config {
    pub vocab_size: u32,
    pub hidden_size: u32,
    pub intermediate_size: u32,
    pub num_hidden_layers: u32,
    pub num_attention_heads: u32,
    num_key_value_heads: Option<u32>,
    head_dim: Option<u32>,
    #[serde(default = "default_context")]
    pub max_position_embeddings: u32,
    rms_norm_eps: Option<f32>,
    #[serde(default)]
    pub tie_word_embeddings: bool,
    pub bos_token_id: Option<u32>,
    /// One token, or a list.
    #[serde(default)]
    eos_token_id: Value,
    rope_theta: Option<f32>,
    /// Transformers 5 writes `rope_parameters`, with `rope_theta` inside. Earlier releases write `rope_scaling`.
    rope_parameters: Option<Rope>,
    rope_scaling: Option<Rope>,
}

fn default_context() -> u32 {
    2048
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Rope {
    rope_type: Option<String>,
    r#type: Option<String>,
    rope_theta: Option<f32>,
    factor: f32,
    low_freq_factor: f32,
    high_freq_factor: f32,
    original_max_position_embeddings: f32,
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read =
        || Ok::<_, anyhow::Error>(serde_json::from_str(fs::read_to_string(path)?.trim_start_matches('\u{feff}'))?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

impl Config {
    /// Reads the settings in a checkpoint's folder, and refuses a model that this program cannot run.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("config.json");
        let mut config =
            Self::from_json(read_json(&path)?).with_context(|| format!("cannot use {}", path.display()))?;
        let generation = folder.join("generation_config.json");
        if let Some(end) = generation.exists().then(|| read_json::<Value>(&generation)).transpose()? {
            config.eos_token_id = end.get("eos_token_id").cloned().unwrap_or(config.eos_token_id);
        }
        Ok(config)
    }

    fn from_json(json: Value) -> Result<Self> {
        let architecture = &json["model_type"];
        ensure!(architecture == "llama", "unknown architecture: model_type is {architecture}, and only \"llama\" runs");
        let plain = [
            ("hidden_act", Value::from("silu")),
            ("attention_bias", false.into()),
            ("mlp_bias", false.into()),
            ("quantization_config", Value::Null),
        ];
        for (key, usual) in plain {
            ensure!(json[key].is_null() || json[key] == usual, "{key} is {}, which is not supported", json[key]);
        }

        let config: Self = serde_json::from_value(json)?;
        let check = |name, size: u32, most: u32| {
            ensure!((1..=most).contains(&size), "{name} is {size}, and must be from 1 to {most}");
            Ok(())
        };
        check("vocab_size", config.vocab_size, 1 << 22)?;
        check("hidden_size", config.hidden_size, 1 << 20)?;
        check("intermediate_size", config.intermediate_size, 1 << 20)?;
        check("max_position_embeddings", config.max_position_embeddings, 1 << 30)?;
        check("num_attention_heads", config.num_attention_heads, 4096)?;
        let Shape { heads, kv_heads, head_size, .. } = config.shape(0);
        check("head_dim", head_size, 256)?;
        ensure!(head_size % 2 == 0, "head_dim is {head_size}, and must be even");
        ensure!(heads.is_multiple_of(kv_heads), "{kv_heads} key and value heads cannot serve {heads} heads evenly");
        ensure!(config.frequencies()?.iter().all(|x| x.is_finite()), "the rope's settings are incomplete or invalid");
        Ok(config)
    }

    /// Whether a token ends the text.
    pub fn is_end(&self, token: u32) -> bool {
        self.eos_token_id == token || self.eos_token_id.as_array().is_some_and(|ends| ends.contains(&token.into()))
    }

    pub(crate) fn shape(&self, context: u32) -> Shape {
        let head_size = self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads);
        Shape {
            hidden: self.hidden_size,
            intermediate: self.intermediate_size,
            vocabulary: self.vocab_size,
            heads: self.num_attention_heads,
            kv_heads: self.num_key_value_heads.unwrap_or(self.num_attention_heads),
            head_size,
            head_stride: head_size.min(256).next_multiple_of(8),
            context: context.next_multiple_of(8),
            epsilon: self.rms_norm_eps.unwrap_or(1e-6),
        }
    }

    /// The angle by which each pair of a head's elements turns from one position to the next.
    pub(crate) fn frequencies(&self) -> Result<Vec<f32>> {
        let rope = self.rope_scaling.clone().or(self.rope_parameters.clone()).unwrap_or_default();
        let (theta, head_size) = (rope.rope_theta.or(self.rope_theta).unwrap_or(10_000.0), self.shape(0).head_size);
        let kind = rope.rope_type.as_deref().or(rope.r#type.as_deref()).unwrap_or("default");
        let scale = |frequency: f32| match kind {
            "default" => Ok(frequency),
            "linear" => Ok(frequency / rope.factor),
            // Slow rotations are slowed further and fast ones are kept, with a blend between.
            "llama3" => {
                let turns = rope.original_max_position_embeddings * frequency / TAU;
                let kept = (turns - rope.low_freq_factor) / (rope.high_freq_factor - rope.low_freq_factor);
                Ok((1.0 - kept.clamp(0.0, 1.0)) * frequency / rope.factor + kept.clamp(0.0, 1.0) * frequency)
            }
            _ => bail!("rope scaling of type {kind} is not supported, only default, linear and llama3"),
        };
        (0..head_size).step_by(2).map(|i| scale(1.0 / theta.powf(i as f32 / head_size as f32))).collect()
    }
}
