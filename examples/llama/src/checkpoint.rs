//! A model's folder, as Hugging Face saves it.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use hip::{Buffer, Stream, ViewMut, bf16, f16};
use hip_kernels::{Cast, Number};
use memmap2::Mmap;
use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use crate::config::{Config, read_json};
use crate::kernels::Weight;

pub(crate) const WEIGHTS: &str = "model.safetensors";
pub(crate) const INDEX: &str = "model.safetensors.index.json";

/// A model's settings and weights, on disk.
pub struct Checkpoint {
    /// The settings.
    pub config: Config,
    shards: Vec<Shard>,
}

struct Shard {
    file: Mmap,
    /// Where the tensors' bytes start in the file.
    start: usize,
    tensors: Metadata,
}

/// The names of the files that an index lists.
pub(crate) fn shard_names(index: &Path) -> Result<BTreeSet<String>> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: HashMap<String, String>,
    }
    let names = BTreeSet::from_iter(read_json::<Index>(index)?.weight_map.into_values());
    for name in &names {
        let is_plain = Path::new(name).file_name().is_some_and(|last| last == name.as_str());
        ensure!(is_plain, "{} lists {name}, which is not a file in its folder", index.display());
    }
    Ok(names)
}

impl Shard {
    fn open(path: &Path) -> Result<Self> {
        // SAFETY: this holds unless another program changes the checkpoint while it is being loaded.
        let file = unsafe { Mmap::map(&File::open(path)?)? };
        let (header, tensors) = SafeTensors::read_metadata(&file).context("the file is cut short or damaged")?;
        Ok(Self { file, start: size_of::<u64>() + header, tensors })
    }
}

impl Checkpoint {
    /// Reads the settings, and the list of tensors in one file or in shards.
    pub fn open(folder: &Path) -> Result<Self> {
        let (config, index) = (Config::read(folder)?, folder.join(INDEX));
        let is_sharded = index.exists() && !folder.join(WEIGHTS).exists();
        let names = if is_sharded { shard_names(&index)? } else { [WEIGHTS.into()].into() };
        let paths = names.iter().map(|name| folder.join(name));
        let shards = paths.map(|path| Shard::open(&path).with_context(|| format!("cannot read {}", path.display())));
        Ok(Self { config, shards: shards.collect::<Result<_>>()? })
    }

    fn tensor(&self, name: &str) -> Result<(&TensorInfo, &[u8])> {
        let found = self.shards.iter().find_map(|shard| Some((shard, shard.tensors.info(name)?)));
        let (shard, info) = found.with_context(|| format!("the checkpoint has no tensor {name}"))?;
        Ok((info, &shard.file[shard.start..][info.data_offsets.0..info.data_offsets.1]))
    }

    /// The type of the embeddings, which the whole model then gets.
    pub(crate) fn dtype(&self) -> Result<Dtype> {
        Ok(self.tensor("model.embed_tokens.weight")?.0.dtype)
    }

    /// Uploads the weights of the named modules, one after another in one buffer. Each must have the given shape.
    pub(crate) fn upload<T: Weight>(&self, stream: &Stream, modules: &[(&str, &[usize])]) -> Result<Buffer<T>> {
        let mut tensors = Vec::new();
        for (module, shape) in modules {
            let (info, bytes) = self.tensor(&format!("{module}.weight"))?;
            ensure!(info.shape == *shape, "{module} has shape {:?}, and config.json implies {shape:?}", info.shape);
            tensors.push((module, info.dtype, bytes, shape.iter().product::<usize>()));
        }
        let mut buffer = stream.alloc(tensors.iter().map(|(.., len)| len).sum())?;
        let mut rest = buffer.view_mut();
        for (module, dtype, bytes, len) in tensors {
            let part;
            (part, rest) = rest.split_at(len)?;
            match dtype {
                _ if dtype == T::DTYPE => stream.upload_into(bytes, part.cast()?)?,
                Dtype::F32 => convert::<f32, T>(stream, bytes, part)?,
                Dtype::F16 => convert::<f16, T>(stream, bytes, part)?,
                Dtype::BF16 => convert::<bf16, T>(stream, bytes, part)?,
                _ => bail!("{module} is in {dtype}, and only F32, F16 and BF16 are supported"),
            }
        }
        Ok(buffer)
    }
}

fn convert<S: Number, T: Number>(stream: &Stream, bytes: &[u8], to: ViewMut<'_, T>) -> hip::Result<()> {
    let bytes = stream.upload(bytes)?;
    Cast::<S>::new(stream.device())?.run(stream, bytes.view().cast::<S>()?, to)
}
