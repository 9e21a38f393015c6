use hip::sim::{Gpu, Machine};
use hip::{Device, Platform, Runtime};
use llama::{Checkpoint, Model, Settings};
use safetensors::Dtype;
use serde_json::json;

use crate::tiny::Tiny;

fn simulated(gpu: Gpu) -> Device {
    Runtime::simulated(Machine::new([gpu])).unwrap().device(0).unwrap()
}

fn usual_gpu() -> Device {
    match Platform::from_env().unwrap() {
        Some(_) => Device::best_for(llama::code()).unwrap(),
        None => simulated("gfx942".parse().unwrap()),
    }
}

fn load(gpu: &Device, tiny: &Tiny, settings: Settings) -> anyhow::Result<Box<dyn Model>> {
    llama::load(gpu, &Checkpoint::open(tiny.save(3).path())?, settings)
}

fn greedy(context: usize) -> Settings {
    Settings { context, ..Settings::default() }
}

/// Gives the model a text in runs of these lengths, and compares the logits after each with the host's.
fn check(gpu: &Device, tiny: &Tiny, runs: &[usize], tolerance: f64) {
    let (len, mut random) = (runs.iter().sum(), fastrand::Rng::with_seed(2));
    let tokens = Vec::from_iter((0..len).map(|_| random.u32(..tiny.size("vocab_size") as u32)));
    let (mut model, expected, mut seen) = (load(gpu, tiny, greedy(len)).unwrap(), tiny.logits(&tokens), 0);
    for run in runs {
        let next = model.predict(&tokens[seen..seen + run]).unwrap();
        seen += run;
        let (logits, expected) = (model.logits().unwrap(), &expected[seen - 1]);
        let squares: f64 = logits.iter().zip(expected).map(|(&x, y)| (f64::from(x) - y).powi(2)).sum();
        let error = (squares / expected.iter().map(|y| y * y).sum::<f64>()).sqrt();
        assert!(error < tolerance, "off by {error} after {seen} tokens on {gpu}: {}", tiny.config);
        assert!(logits.iter().all(|&logit| logit <= logits[next as usize]));
    }
    if gpu.platform() == Platform::Sim {
        assert_eq!(hip::sim::inspect(gpu.as_raw()).unwrap().problems(), [""; 0]);
    }
}

#[test]
fn each_type_matches_the_host() {
    for (dtype, tolerance) in [(Dtype::F32, 1e-5), (Dtype::F16, 5e-3), (Dtype::BF16, 3e-2)] {
        check(&usual_gpu(), &Tiny::new(dtype, json!({})), &[1, 1, 6, 1], tolerance);
    }
}

#[test]
fn each_generation_of_gpu_matches_the_host() {
    for chip in ["gfx803", "gfx90a", "gfx1031", "gfx1100", "gfx1201"] {
        let tiny = Tiny::new(Dtype::BF16, json!({ "num_hidden_layers": 1 }));
        check(&simulated(chip.parse().unwrap()), &tiny, &[4, 1], 1e-2);
    }
}

#[test]
fn odd_and_wide_shapes_match_the_host() {
    let shapes = [
        json!({ "vocab_size": 37, "hidden_size": 21, "intermediate_size": 43, "head_dim": 20 }),
        json!({ "head_dim": 256, "num_attention_heads": 1, "num_key_value_heads": 1, "tie_word_embeddings": true }),
        json!({ "hidden_size": 8, "intermediate_size": 4104, "num_hidden_layers": 1 }),
    ];
    for shape in shapes {
        check(&usual_gpu(), &Tiny::new(Dtype::F32, shape), &[5, 1], 1e-5);
    }
}

#[test]
fn rope_scaling_is_read_in_each_spelling() {
    let llama3 = json!({
        "rope_type": "llama3", "rope_theta": 300.0, "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
        "original_max_position_embeddings": 64,
    });
    let linear = json!({ "type": "linear", "factor": 3.0 });
    for rope in
        [json!({ "rope_scaling": llama3 }), json!({ "rope_parameters": llama3 }), json!({ "rope_scaling": linear })]
    {
        check(&usual_gpu(), &Tiny::new(Dtype::F32, rope), &[12], 1e-5);
    }
}

#[test]
fn a_long_text_matches_the_host() {
    let narrow =
        json!({ "hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "num_key_value_heads": 1 });
    check(&usual_gpu(), &Tiny::new(Dtype::F32, narrow), &[3, 135, 1], 1e-4);
}

#[test]
#[ignore = "needs a GPU, since the simulator would take minutes"]
fn a_prompt_of_several_batches_matches_the_host_on_gpu() {
    let tiny = Tiny::new(Dtype::F32, json!({ "hidden_size": 8, "num_attention_heads": 2 }));
    check(&Device::best_for(llama::code()).unwrap(), &tiny, &[2100, 1], 1e-3);
}

#[test]
fn tensors_of_other_types_are_converted() {
    let mut tiny = Tiny::new(Dtype::F32, json!({}));
    let others = tiny.tensors.iter_mut().filter(|(name, _)| name.contains("layers"));
    others.zip([Dtype::F16, Dtype::BF16].into_iter().cycle()).for_each(|((_, tensor), dtype)| tensor.dtype = dtype);
    check(&usual_gpu(), &tiny, &[1, 1], 1e-5);
}

#[test]
fn samples_follow_the_softmax() {
    let (gpu, count) = (usual_gpu(), 300);
    let tiny = Tiny::new(Dtype::F32, json!({ "num_hidden_layers": 0, "vocab_size": 4 }));
    let mut model = load(&gpu, &tiny, Settings { context: count, temperature: 2.0, seed: 5 }).unwrap();
    // With no layers, the logits depend on the last token alone.
    let samples = Vec::from_iter((0..count).map(|_| model.predict(&[1]).unwrap()));
    let weights = Vec::from_iter(tiny.logits(&[1])[0].iter().map(|logit| (logit / 2.0).exp()));
    for (token, weight) in (0..).zip(&weights) {
        let share = samples.iter().filter(|&&sample| sample == token).count() as f64 / count as f64;
        assert!((share - weight / weights.iter().sum::<f64>()).abs() < 0.07, "{share} for {token} of {weights:?}");
    }
}

#[test]
fn bad_tokens_are_refused_and_change_nothing() {
    let tiny = Tiny::new(Dtype::F32, json!({}));
    let mut model = load(&usual_gpu(), &tiny, greedy(2)).unwrap();
    for (tokens, message) in
        [(&[][..], "no tokens"), (&[1, 40], "outside the model's"), (&[1, 2, 3], "room for 2 tokens")]
    {
        assert!(model.predict(tokens).unwrap_err().to_string().contains(message));
    }
    assert_eq!(model.predict(&[1, 2]).unwrap(), tiny.continued(&[1, 2], 1)[2]);
    model.clear();
    assert_eq!(model.predict(&[7]).unwrap(), tiny.continued(&[7], 1)[1]);
}

#[test]
fn a_model_too_large_for_the_gpu_is_refused() {
    let gpu = simulated("gfx942".parse::<Gpu>().unwrap().memory_size(1 << 20));
    let error = load(&gpu, &Tiny::new(Dtype::F32, json!({})), greedy(4096)).err().unwrap().to_string();
    assert!(error.starts_with("the model is too large: with room for 4096 tokens it needs 1.1 MB"), "{error}");
}
