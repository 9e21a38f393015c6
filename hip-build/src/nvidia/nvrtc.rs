use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fmt};

use hip_headers::PRELUDE;
use hip_sys::compile::{Request, on_a_large_stack};

use super::Run;
use super::scan::{self, Inputs};
use crate::Headers;
use crate::compiler::{Job, Output};

#[derive(Clone)]
pub(super) struct Nvrtc {
    library: hip_nvidia::Nvrtc,
    /// CUDA's own headers, if they are installed beside it.
    includes: Vec<PathBuf>,
}

/// Without the library's address, which differs from run to run.
impl fmt::Debug for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Nvrtc").field("includes", &self.includes).finish_non_exhaustive()
    }
}

impl Nvrtc {
    pub fn load(path: &Path) -> Result<Self, String> {
        // SAFETY: this is NVIDIA's library, in a folder that the user's own settings or system name.
        let library = unsafe { hip_nvidia::Nvrtc::open(path) };
        let library =
            library.map_err(|error| error.attempts.into_iter().map(|attempt| attempt.reason).collect::<String>())?;
        let mut folders = path.ancestors().skip(2).take(2).map(|prefix| prefix.join("include"));
        // /usr/include would also bring the host's C library, which NVRTC cannot read.
        let is_cudas = |folder: &PathBuf| folder.join("cuda_fp16.h").is_file() && !folder.join("stdio.h").exists();
        let includes = folders.find(is_cudas).into_iter().flat_map(|folder| [folder.clone(), folder.join("cccl")]);
        Ok(Self { library, includes: includes.collect() })
    }

    /// Its version and the compute capabilities that it knows.
    pub fn probe(&self) -> Result<(String, BTreeSet<u32>), String> {
        let (major, minor) = self.library.version();
        let capabilities = self.library.capabilities().map_err(|_| "NVRTC 11.2 or newer is needed")?;
        Ok((format!("{major}.{minor}"), capabilities.into_iter().collect()))
    }

    /// An error is the log.
    pub fn compile(&self, Run { job, flags, bundled, defines, is_ptx }: Run) -> Result<Output, String> {
        let cudas = self.includes.iter().filter(|_| job.headers == Headers::Auto);
        let mut request = Request { name: "kernels.cu".into(), ..Request::default() };
        for folder in &job.options.includes {
            request.options.push(format!("-I{}", spell(job, folder)?));
        }
        request.options.extend(flags);
        for folder in cudas.chain([&bundled]) {
            request.options.push(format!("-I{}", spell(job, folder)?));
        }
        let prelude = bundled.join(PRELUDE);
        for file in [&prelude, &defines].into_iter().chain(&job.options.files) {
            request.source += &format!("#include \"{}\"\n", spell(job, file)?);
        }
        let (inputs, has_unlisted_inputs) = scan::inputs(&job.options, &job.places.package, &bundled);
        request.headers = without_byte_order_marks(job, &inputs)?;

        let table = if is_ptx { self.library.ptx_table() } else { self.library.cubin_table() };
        // SAFETY: NVRTC refuses what it cannot take.
        let outcome = on_a_large_stack(|| unsafe { request.run(&table) }).map_err(|error| error.to_string())?;
        let output = outcome.map_err(|failure| if failure.log.is_empty() { failure.why } else { failure.log })?;
        let listed = |path: PathBuf| if path.starts_with(&bundled) { path } else { job.places.relative(&path) };
        let inputs = inputs.into_keys().map(listed).collect();
        Ok(Output { bytes: output.code, log: output.log, inputs, has_unlisted_inputs })
    }
}

/// NVRTC runs in this process. In a build script its folder is the package's, and paths stay out of the object.
fn spell(job: &Job, path: &Path) -> Result<String, String> {
    let is_at_home = env::current_dir().is_ok_and(|here| here == job.places.package);
    let whole = if is_at_home { path.into() } else { job.places.absolute(path) };
    whole.into_os_string().into_string().map_err(|path| format!("NVRTC cannot take the path {path:?}"))
}

/// NVRTC stumbles over a byte order mark, so it gets such files from memory. It looks there by the name as it is written,
/// which therefore must not mean another file too.
fn without_byte_order_marks(job: &Job, inputs: &Inputs) -> Result<BTreeMap<String, String>, String> {
    let mut headers = BTreeMap::new();
    let meanings = |name| inputs.values().filter(|file| file.ways.iter().any(|way| way.1 == name)).count();
    for (path, file) in inputs {
        let Some(text) = file.bytes.strip_prefix("\u{feff}".as_bytes()) else { continue };
        let path = spell(job, &job.places.relative(path))?;
        let own = file.ways.iter().filter_map(|(_, name)| name.to_str()).filter(|name| meanings(*name) == 1);
        headers.extend(own.map(|name| (name.into(), format!("#include \"{path}\"\n"))));
        headers.insert(path, String::from_utf8_lossy(text).into_owned());
    }
    Ok(headers)
}
