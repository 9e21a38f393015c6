//! Our side of `compare.py`: times a checkpoint, and prints the figures and some logits as JSON.
//!
//! `cargo bench -p llama -- DIR`

use std::time::Instant;

use anyhow::Result;
use hip::Device;
use llama::{Checkpoint, Settings};
use serde_json::json;

/// The lengths of the prompts.
const PROMPTS: [usize; 4] = [16, 256, 1024, 4096];
const NEW_TOKENS: usize = 128;
const ROUNDS: usize = 5;

fn main() -> Result<()> {
    let Some(model) = std::env::args().skip(1).find(|word| word != "--bench") else {
        println!("Name a checkpoint to time, or run examples/llama/benches/compare.py.");
        return Ok(());
    };
    let (gpu, checkpoint) = (Device::best_for(llama::code())?, Checkpoint::open(&llama::find(&model)?)?);
    let text = Vec::from_iter((0..PROMPTS[3] as u32).map(|index| index * 7919 % checkpoint.config.vocab_size));
    let mut model =
        llama::load(&gpu, &checkpoint, Settings { context: text.len() + NEW_TOKENS, ..Settings::default() })?;

    let mut results = json!({});
    for len in PROMPTS {
        let (mut reading, mut decoding, mut logits) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            model.clear();
            let start = Instant::now();
            let mut token = model.predict(&text[..len])?;
            reading.push(len as f64 / start.elapsed().as_secs_f64());
            logits = model.logits()?;

            let start = Instant::now();
            for _ in 1..NEW_TOKENS {
                token = model.predict(&[token])?;
            }
            decoding.push((NEW_TOKENS - 1) as f64 / start.elapsed().as_secs_f64());
        }
        let [reading, decoding] = [reading, decoding].map(|mut rates| {
            rates.sort_by(f64::total_cmp);
            rates[ROUNDS / 2]
        });
        eprintln!("a prompt of {len} tokens: {reading:.0} tokens/s, and then decoding: {decoding:.1} tokens/s");
        results[len.to_string()] = json!({ "reading": reading, "decoding": decoding, "logits": logits });
    }
    println!("{results}");
    Ok(())
}
