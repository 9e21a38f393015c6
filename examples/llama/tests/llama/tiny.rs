//! Small checkpoints with seeded weights.

use std::collections::BTreeMap;
use std::fs;

use hip::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

pub struct Tiny {
    pub config: Value,
    pub tensors: BTreeMap<String, Tensor>,
}

pub struct Tensor {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    /// Every type holds these exactly.
    pub values: Vec<f32>,
}

impl Tiny {
    /// `changes` replace settings of the usual small model.
    pub fn new(dtype: Dtype, changes: Value) -> Self {
        let mut config = json!({
            "model_type": "llama", "vocab_size": 40, "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2,
            "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8, "max_position_embeddings": 4096,
            "rms_norm_eps": 1e-5, "rope_theta": 10000.0, "tie_word_embeddings": false,
        });
        config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let mut tiny = Self { config, tensors: BTreeMap::new() };
        let [vocabulary, hidden, inner] = ["vocab_size", "hidden_size", "intermediate_size"].map(|key| tiny.size(key));
        let [queries, keys] =
            ["num_attention_heads", "num_key_value_heads"].map(|key| tiny.size(key) * tiny.size("head_dim"));

        let mut shapes =
            vec![("model.embed_tokens".into(), vec![vocabulary, hidden]), ("model.norm".into(), vec![hidden])];
        if tiny.config["tie_word_embeddings"] == false {
            shapes.push(("lm_head".into(), vec![vocabulary, hidden]));
        }
        for layer in 0..tiny.size("num_hidden_layers") {
            let modules = [
                ("input_layernorm", vec![hidden]),
                ("self_attn.q_proj", vec![queries, hidden]),
                ("self_attn.k_proj", vec![keys, hidden]),
                ("self_attn.v_proj", vec![keys, hidden]),
                ("self_attn.o_proj", vec![hidden, queries]),
                ("post_attention_layernorm", vec![hidden]),
                ("mlp.gate_proj", vec![inner, hidden]),
                ("mlp.up_proj", vec![inner, hidden]),
                ("mlp.down_proj", vec![hidden, inner]),
            ];
            shapes.extend(modules.map(|(module, shape)| (format!("model.layers.{layer}.{module}"), shape)));
        }
        let mut random = fastrand::Rng::with_seed(1);
        for (module, shape) in shapes {
            let (middle, spread) =
                if let [_, inputs] = shape[..] { (0.0, (6.0 / inputs as f32).sqrt()) } else { (1.0, 0.5) };
            let value = |_| ((middle + spread * (2.0 * random.f32() - 1.0)) * 128.0).round() / 128.0;
            let values = Vec::from_iter((0..shape.iter().product()).map(value));
            tiny.tensors.insert(format!("{module}.weight"), Tensor { dtype, shape, values });
        }
        tiny
    }

    pub fn size(&self, key: &str) -> usize {
        self.config[key].as_u64().unwrap() as usize
    }

    /// Saves it, with a tokenizer whose words are `w0`, `w1` and so on.
    pub fn save(&self, shards: usize) -> TempDir {
        let folder = TempDir::with_prefix("a model ").unwrap();
        let write = |name: &str, json: &Value| fs::write(folder.path().join(name), json.to_string()).unwrap();
        write("config.json", &self.config);
        let vocab = Map::from_iter((0..41).map(|token| (format!("w{token}"), token.into())));
        let model = json!({ "type": "WordLevel", "vocab": vocab, "unk_token": "w0" });
        write(
            "tokenizer.json",
            &json!({ "version": "1.0", "pre_tokenizer": { "type": "Whitespace" }, "model": model }),
        );

        let mut weight_map = Map::new();
        for shard in 0..shards {
            let file = if shards == 1 { "model.safetensors".into() } else { format!("model-{shard}.safetensors") };
            let tensors = self.tensors.iter().skip(shard).step_by(shards);
            let tensors = Vec::from_iter(tensors.map(|(name, tensor)| (name, tensor, tensor.bytes())));
            weight_map.extend(tensors.iter().map(|(name, ..)| (name.to_string(), file.clone().into())));
            let views = tensors.iter().map(|(name, tensor, bytes)| {
                (name, TensorView::new(tensor.dtype, tensor.shape.clone(), bytes).unwrap())
            });
            safetensors::serialize_to_file(views, None, &folder.path().join(file)).unwrap();
        }
        if shards > 1 {
            write("model.safetensors.index.json", &json!({ "weight_map": weight_map }));
        }
        folder
    }
}

impl Tensor {
    fn bytes(&self) -> Vec<u8> {
        let bytes = |&value: &f32| match self.dtype {
            Dtype::F16 => f16::from_f32(value).to_le_bytes().to_vec(),
            Dtype::BF16 => bf16::from_f32(value).to_le_bytes().to_vec(),
            _ => value.to_le_bytes().to_vec(),
        };
        self.values.iter().flat_map(bytes).collect()
    }
}
