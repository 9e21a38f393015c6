//! Continues a text with a language model.
//!
//! `cargo run --release -p llama -- --model DIR --prompt TEXT --tokens N`

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;
use std::{fs, slice};

use anyhow::{Context, Error, Result};
use clap::{Arg, ArgMatches, Command, value_parser};
use hip::{Device, ErrorKind, Platform, Runtime};
use llama::{Checkpoint, Settings};
use tokenizers::Tokenizer;

fn main() -> ExitCode {
    let option = |name, value, help| Arg::new(name).long(name).value_name(value).help(help);
    let temperature = |text: &str| {
        text.parse().ok().filter(|value: &f32| (0.0..=1000.0).contains(value)).ok_or("not a number from 0 to 1000")
    };
    let arguments = Command::new("llama")
        .about("Continues a text with a Llama-architecture model, on a GPU or else on the simulator")
        .args([
            option("model", "DIR", "A checkpoint's folder, or a model's name on the Hugging Face Hub")
                .default_value("HuggingFaceTB/SmolLM2-135M-Instruct"),
            option("prompt", "TEXT", "The text to continue")
                .default_value("Once upon a time")
                .allow_hyphen_values(true),
            option("tokens", "N", "The most tokens to add").default_value("32").value_parser(value_parser!(u32)),
            option("temperature", "T", "Above 0, tokens are sampled").default_value("0").value_parser(temperature),
            option("seed", "N", "Makes sampling repeatable [default: random]").value_parser(value_parser!(u64)),
            option("device", "I", "Index of the GPU [default: the best]").value_parser(value_parser!(usize)),
        ])
        .get_matches();
    match run(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has had enough, as `head` does.
        Err(error)
            if error.downcast_ref().is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &ArgMatches) -> Result<()> {
    let [model, text] = ["model", "prompt"].map(|name| arguments.get_one::<String>(name).expect("it has a default"));
    let most = *arguments.get_one::<u32>("tokens").expect("it has a default") as usize;
    let gpu = choose_gpu(arguments.get_one("device").copied())?;

    let folder = llama::find(model)?;
    let checkpoint = Checkpoint::open(&folder)?;
    let path = folder.join("tokenizer.json");
    let tokenizer = read_tokenizer(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut prompt = tokenizer.encode(text.as_str(), true).map_err(Error::msg)?.get_ids().to_vec();
    if prompt.is_empty() {
        prompt.push(checkpoint.config.bos_token_id.context("the prompt is empty, and the model has no first token")?);
    }
    let settings = Settings {
        context: prompt.len() + most,
        temperature: *arguments.get_one("temperature").expect("it has a default"),
        seed: arguments.get_one("seed").copied().unwrap_or_else(|| fastrand::u64(..)),
    };
    let mut model = llama::load(&gpu, &checkpoint, settings)
        .with_context(|| format!("cannot add {most} tokens to a prompt of {}", prompt.len()))?;

    // How a token is spelled can depend on those before it, and a character can take several.
    let mut speller = tokenizer.decode_stream(true);
    prompt.iter().try_for_each(|&token| speller.step(token).map(drop)).map_err(Error::msg)?;
    let show = |text: &str| io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush());
    show(text)?;

    let (mut times, mut last) = (vec![Instant::now()], None);
    while times.len() <= most && !last.is_some_and(|token| checkpoint.config.is_end(token)) {
        let token = model.predict(last.as_ref().map_or(&prompt, slice::from_ref))?;
        times.push(Instant::now());
        show(&speller.step(token).map_err(Error::msg)?.unwrap_or_default())?;
        last = Some(token);
    }
    show("\n")?;

    let report = |what, tokens: usize, seconds: f64| {
        eprintln!("{what}: {tokens} tokens in {seconds:.3} s, {:.1} tokens/s", tokens as f64 / seconds);
    };
    if let [start, first, rest @ ..] = times.as_slice() {
        report("prompt", prompt.len(), (*first - *start).as_secs_f64());
        rest.last().inspect(|&&end| report("decoding", rest.len(), (end - *first).as_secs_f64()));
    }
    Ok(())
}

fn choose_gpu(index: Option<usize>) -> Result<Device> {
    let runtime = match Runtime::global() {
        Err(error) if matches!(error.kind(), ErrorKind::NoRuntime | ErrorKind::NoDevice) => {
            eprintln!("No GPU was found, so this runs on the simulator. `cargo run -p hip-doctor` tells why.");
            Runtime::open(Platform::Sim)?
        }
        found => found?.clone(),
    };
    let gpu = index.map_or_else(|| runtime.best_for(llama::code()), |index| runtime.device(index))?;
    eprintln!("device: {}, {}", gpu.properties().name, gpu.target());
    Ok(gpu)
}

fn read_tokenizer(path: &Path) -> Result<Tokenizer> {
    let mut tokenizer: Tokenizer =
        fs::read_to_string(path)?.trim_start_matches('\u{feff}').parse().map_err(Error::msg)?;
    // Settings left over from training would cut or pad the prompt.
    tokenizer.with_padding(None).with_truncation(None).map_err(Error::msg)?;
    Ok(tokenizer)
}
