//! Downloading a model into the cache that Hugging Face's own tools use.
//!
//! hf-hub keeps the cache and the token. Its downloader is not used, since it fails with mirrors that leave the ETag
//! out of a partial reply.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use hf_hub::{Cache, Repo};
use indicatif::{ProgressBar, ProgressStyle};
use tempfile::NamedTempFile;
use ureq::{Agent, AgentBuilder, Error, RedirectAuthHeaders, Request};

use crate::Config;
use crate::checkpoint::{INDEX, WEIGHTS, shard_names};

/// The folder of a checkpoint, given either that or a model's name on the Hub. Missing files are downloaded.
pub fn find(model: &str) -> Result<PathBuf> {
    if fs::metadata(model).is_ok_and(|found| found.is_dir()) {
        return Ok(model.into());
    }
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let is_name = model.split_once('/').is_some_and(|(owner, name)| is_word(owner) && is_word(name));
    ensure!(is_name, "`{model}` is neither a folder nor the name of a model, such as owner/name");
    Hub::new(model).download().with_context(|| format!("{model} is not a folder, and cannot be had from the Hub"))
}

struct Hub<'a> {
    model: &'a str,
    cache: Cache,
    agent: Agent,
}

impl<'a> Hub<'a> {
    fn new(model: &'a str) -> Self {
        let agent = AgentBuilder::new().redirect_auth_headers(RedirectAuthHeaders::SameHost);
        let cache = env::var_os("HF_HUB_CACHE").map_or_else(Cache::from_env, |path| Cache::new(path.into()));
        Self { model, cache, agent: agent.timeout_read(Duration::from_secs(300)).build() }
    }

    fn request(&self, method: &str, revision: &str, file: &str) -> Request {
        let endpoint = env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let url = format!("{}/{}/resolve/{revision}/{file}", endpoint.trim_end_matches('/'), self.model);
        let request = self.agent.request(method, &url);
        match env::var("HF_TOKEN").ok().filter(|token| !token.is_empty()).or_else(|| Cache::from_env().token()) {
            Some(token) => request.set("Authorization", &format!("Bearer {}", token.trim())),
            None => request,
        }
    }

    fn download(&self) -> Result<PathBuf> {
        let cached = self.cache.model(self.model.into());
        let folder = match cached.get("config.json") {
            Some(config) => config.with_file_name("").components().collect(),
            None => {
                let reply = self.request("HEAD", "main", "config.json").call()?;
                let commit =
                    reply.header("x-repo-commit").filter(|commit| commit.chars().all(|c| c.is_ascii_hexdigit()));
                let commit = commit.context("the reply names no commit")?;
                cached.create_ref(commit)?;
                self.cache.path().join(Repo::model(self.model.into()).folder_name()).join("snapshots").join(commit)
            }
        };
        let commit = folder.file_name().unwrap_or_default().to_string_lossy();
        let has = |file: &str| folder.join(file).exists();
        // Says whether the model has the file.
        let fetch = |file: &str| -> Result<bool> {
            if has(file) {
                return Ok(true);
            }
            let reply = match self.request("GET", &commit, file).call() {
                Err(Error::Status(404, _)) => return Ok(false),
                reply => reply?,
            };
            let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {eta}")?;
            let bar = ProgressBar::new(reply.header("content-length").unwrap_or("0").parse()?);
            fs::create_dir_all(&folder)?;
            let mut partial = NamedTempFile::new_in(&folder)?;
            io::copy(
                &mut bar.with_style(style).with_message(file.to_owned()).wrap_read(reply.into_reader()),
                &mut partial,
            )?;
            partial.persist(folder.join(file))?;
            Ok(true)
        };
        let need = |file: &str| fetch(file)?.then_some(()).with_context(|| format!("it has no {file}"));

        if !has("config.json") {
            fetch("generation_config.json")?;
            need("config.json")?;
        }
        // A model that cannot run is refused before its weights are downloaded.
        Config::read(&folder)?;
        need("tokenizer.json")?;
        if has(INDEX) || !fetch(WEIGHTS)? {
            ensure!(fetch(INDEX)?, "it has no weights in safetensors files");
            shard_names(&folder.join(INDEX))?.iter().try_for_each(|shard| need(shard))?;
        }
        Ok(folder)
    }
}
