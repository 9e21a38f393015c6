//! The model on the host, in `f64`.

use std::f64::consts::TAU;

use crate::tiny::Tiny;

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Tiny {
    /// The logits after each token.
    pub fn logits(&self, tokens: &[u32]) -> Vec<Vec<f64>> {
        let (size, hidden) = (self.size("head_dim"), self.size("hidden_size"));
        let group = self.size("num_attention_heads") / self.size("num_key_value_heads");
        let embeddings = self.weights("model.embed_tokens");
        let mut states =
            Vec::from_iter(tokens.iter().map(|&token| embeddings[token as usize * hidden..][..hidden].to_vec()));

        for layer in 0..self.size("num_hidden_layers") {
            let name = |module: &str| format!("model.layers.{layer}.{module}");
            let project = |module: &str, x: &[f64]| self.project(&name(module), x);
            let (mut keys, mut values) = (Vec::new(), Vec::new());
            for (position, state) in states.iter_mut().enumerate() {
                let x = self.normalise(&name("input_layernorm"), state);
                keys.push(self.rotate(project("self_attn.k_proj", &x), position));
                values.push(project("self_attn.v_proj", &x));
                let mut attended = Vec::new();
                for (head, query) in self.rotate(project("self_attn.q_proj", &x), position).chunks(size).enumerate() {
                    let start = head / group * size;
                    let weights =
                        Vec::from_iter(keys.iter().map(|key| (dot(query, &key[start..]) / (size as f64).sqrt()).exp()));
                    let total: f64 = weights.iter().sum();
                    let mix =
                        |i: usize| weights.iter().zip(&values).map(|(weight, value)| weight * value[i]).sum::<f64>();
                    attended.extend((start..start + size).map(|i| mix(i) / total));
                }
                state.iter_mut().zip(project("self_attn.o_proj", &attended)).for_each(|(x, change)| *x += change);

                let x = self.normalise(&name("post_attention_layernorm"), state);
                let pairs = project("mlp.gate_proj", &x).into_iter().zip(project("mlp.up_proj", &x));
                let gated = Vec::from_iter(pairs.map(|(gate, up)| gate / (1.0 + (-gate).exp()) * up));
                state.iter_mut().zip(project("mlp.down_proj", &gated)).for_each(|(x, change)| *x += change);
            }
        }
        let head = if self.config["tie_word_embeddings"] == true { "model.embed_tokens" } else { "lm_head" };
        states.iter().map(|state| self.project(head, &self.normalise("model.norm", state))).collect()
    }

    /// The text with `count` more tokens, each the likeliest.
    pub fn continued(&self, prompt: &[u32], count: usize) -> Vec<u32> {
        let mut tokens = prompt.to_vec();
        for _ in 0..count {
            let logits = self.logits(&tokens).pop().unwrap();
            tokens.push((0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b])).unwrap() as u32);
        }
        tokens
    }

    fn weights(&self, module: &str) -> Vec<f64> {
        self.tensors[&format!("{module}.weight")].values.iter().map(|&x| x.into()).collect()
    }

    fn project(&self, module: &str, x: &[f64]) -> Vec<f64> {
        self.weights(module).chunks(x.len()).map(|row| dot(row, x)).collect()
    }

    fn normalise(&self, module: &str, x: &[f64]) -> Vec<f64> {
        let root = (dot(x, x) / x.len() as f64 + self.config["rms_norm_eps"].as_f64().unwrap()).sqrt();
        x.iter().zip(self.weights(module)).map(|(x, gain)| x / root * gain).collect()
    }

    fn rotate(&self, mut heads: Vec<f64>, position: usize) -> Vec<f64> {
        let half = self.size("head_dim") / 2;
        for head in heads.chunks_mut(2 * half) {
            for i in 0..half {
                let (sin, cos) = (position as f64 * self.frequency(i as f64 / half as f64)).sin_cos();
                (head[i], head[i + half]) =
                    (head[i] * cos - head[i + half] * sin, head[i + half] * cos + head[i] * sin);
            }
        }
        heads
    }

    fn frequency(&self, exponent: f64) -> f64 {
        let rope = self.config.get("rope_parameters").unwrap_or(&self.config["rope_scaling"]);
        let setting = |key: &str| rope.get(key).unwrap_or(&self.config[key]).as_f64().unwrap();
        let plain = setting("rope_theta").powf(-exponent);
        if rope.is_null() {
            return plain;
        }
        let slowed = plain / setting("factor");
        if rope["rope_type"] != "llama3" {
            return slowed;
        }
        let (low, high) = (setting("low_freq_factor"), setting("high_freq_factor"));
        let (wavelength, context) = (TAU / plain, setting("original_max_position_embeddings"));
        if wavelength < context / high {
            plain
        } else if wavelength > context / low {
            slowed
        } else {
            slowed + (plain - slowed) * (context / wavelength - low) / (high - low)
        }
    }
}
