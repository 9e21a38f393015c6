use std::ffi::OsStr;
use std::fs;
use std::process::{Command, Output};

use safetensors::Dtype;
use serde_json::{Value, json};

use crate::tiny::Tiny;

pub fn llama(model: impl AsRef<OsStr>, prompt: &str, tokens: usize) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_llama"));
    command.arg("--model").arg(model).args(["--prompt", prompt, "--tokens", &tokens.to_string()]);
    command
}

/// Standard output and standard error of a run that must end with `status`.
pub fn run(command: &mut Command, status: i32) -> (String, String) {
    let Output { status: ended, stdout, stderr } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(ended.code(), Some(status), "{stderr}");
    (stdout, stderr)
}

pub fn spelled(tokens: &[u32]) -> String {
    Vec::from_iter(tokens.iter().map(|token| format!("w{token}"))).join(" ") + "\n"
}

fn refuses(command: &mut Command, message: &str) {
    let (stdout, stderr) = run(command, 1);
    assert!(stdout.is_empty() && stderr.contains(message), "expected `{message}` in: {stderr}");
}

#[test]
fn it_continues_the_text_and_reports_its_rates() {
    let tiny = Tiny::new(Dtype::F32, json!({ "bos_token_id": 1 }));
    let folder = tiny.save(1);
    // As Notepad saves it.
    fs::write(folder.path().join("config.json"), format!("\u{feff}{:#}", tiny.config).replace('\n', "\r\n")).unwrap();
    let (text, report) = run(&mut llama(folder.path(), "w3 w9 w27", 5), 0);
    assert_eq!(text, spelled(&tiny.continued(&[3, 9, 27], 5)));
    assert!(report.contains("prompt: 3 tokens in") && report.contains("decoding: 4 tokens in"), "{report}");
    assert_eq!(run(&mut llama(folder.path(), "w3", 0), 0).0, "w3\n");
    assert_eq!(run(&mut llama(folder.path(), "", 2), 0).0.trim_start(), spelled(&tiny.continued(&[1], 2)[1..]));
}

#[test]
fn it_stops_at_a_token_that_ends_the_text() {
    let mut tiny = Tiny::new(Dtype::F32, json!({}));
    let tokens = (0..40).map(|first| tiny.continued(&[first], 2)).find(|tokens| tokens[1] != tokens[2]).unwrap();
    let prompt = format!("w{}", tokens[0]);
    tiny.config["eos_token_id"] = tokens[1].into();
    let folder = tiny.save(1);
    assert_eq!(run(&mut llama(folder.path(), &prompt, 9), 0).0, spelled(&tokens[..2]));
    fs::write(folder.path().join("generation_config.json"), json!({ "eos_token_id": [99, tokens[2]] }).to_string())
        .unwrap();
    assert_eq!(run(&mut llama(folder.path(), &prompt, 9), 0).0, spelled(&tokens));
}

#[test]
fn a_seed_makes_sampling_repeatable() {
    let folder = Tiny::new(Dtype::F32, json!({ "num_hidden_layers": 0 })).save(1);
    let sample = |seed| run(llama(folder.path(), "w3", 8).args(["--temperature", "3", "--seed", seed]), 0).0;
    assert_eq!(sample("1"), sample("1"));
    assert_ne!(sample("1"), sample("2"));
}

#[test]
fn without_a_gpu_it_takes_the_simulator_and_says_so() {
    let folder = Tiny::new(Dtype::F32, json!({ "num_hidden_layers": 0 })).save(1);
    let mut command = llama(folder.path(), "w3", 1);
    command.env_remove("HIP_PLATFORM").env("HIP_RUNTIME_PATH", "no-such-folder").env("CUDA_VISIBLE_DEVICES", "");
    assert!(run(&mut command, 0).1.starts_with("No GPU was found, so this runs on the simulator."));
}

#[test]
fn a_config_that_cannot_run_is_refused_with_the_reason() {
    let tiny = Tiny::new(Dtype::F32, json!({}));
    let folder = tiny.save(1);
    let cases: [(&str, Value, &str); 13] = [
        ("model_type", "gpt2".into(), "unknown architecture: model_type is \"gpt2\""),
        ("attention_bias", true.into(), "attention_bias is true, which is not supported"),
        ("hidden_act", "gelu".into(), "hidden_act is \"gelu\", which is not supported"),
        ("rope_scaling", json!({ "rope_type": "yarn" }), "rope scaling of type yarn is not supported"),
        ("rope_scaling", json!({ "rope_type": "llama3" }), "the rope's settings are incomplete"),
        ("num_attention_heads", 0.into(), "num_attention_heads is 0, and must be from 1"),
        ("num_key_value_heads", 0.into(), "0 key and value heads cannot serve 4 heads"),
        ("head_dim", 7.into(), "head_dim is 7, and must be even"),
        ("vocab_size", u32::MAX.into(), "vocab_size is 4294967295, and must be from 1"),
        ("num_hidden_layers", 3.into(), "has no tensor model.layers.2.input_layernorm.weight"),
        ("num_hidden_layers", u32::MAX.into(), "the model is too large"),
        ("intermediate_size", 64.into(), "gate_proj has shape [48, 32], and config.json implies [64, 32]"),
        ("max_position_embeddings", 4.into(), "it has 5 tokens, and the model takes at most 4"),
    ];
    for (key, value, message) in cases {
        let mut config = tiny.config.clone();
        config[key] = value;
        fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
        refuses(&mut llama(folder.path(), "w1 w2", 3), message);
    }
}

#[test]
fn a_cut_or_missing_file_is_named() {
    let folder = Tiny::new(Dtype::BF16, json!({})).save(2);
    for name in ["config.json", "tokenizer.json", "model.safetensors.index.json", "model-1.safetensors"] {
        let path = folder.path().join(name);
        let whole = fs::read(&path).unwrap();
        for len in [0, 20, whole.len() - 1] {
            fs::write(&path, &whole[..len]).unwrap();
            refuses(&mut llama(folder.path(), "w1", 1), &format!("cannot read {}", path.display()));
        }
        fs::remove_file(&path).unwrap();
        refuses(&mut llama(folder.path(), "w1", 1), "cannot read");
        fs::write(&path, whole).unwrap();
    }
    refuses(&mut llama(folder.path().join("absent"), "w1", 1), "is neither a folder nor the name of a model");
    refuses(&mut llama(folder.path(), "", 1), "the prompt is empty");
}

#[test]
fn weights_that_are_not_floats_are_refused() {
    refuses(&mut llama(Tiny::new(Dtype::I32, json!({})).save(1).path(), "w1", 1), "the weights are in I32");
}
