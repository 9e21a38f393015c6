use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::{env, fmt, ptr};

use libloading::{Library, Symbol};

use super::scan;
use crate::compiler::{Job, Output};
use crate::disk::{Disk, RealDisk};
use crate::{Headers, headers};

type Program = *mut c_void;
type Texts = *const *const c_char;

#[derive(Clone)]
pub(super) struct Nvrtc {
    /// Never unloaded, since NVRTC leaves handlers to run at exit.
    library: &'static Library,
    /// CUDA's own headers, if they are installed beside it.
    include: Option<PathBuf>,
}

impl fmt::Debug for Nvrtc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Nvrtc").field("include", &self.include).finish_non_exhaustive()
    }
}

/// Calls a function of NVRTC, whose arguments are given with the types that nvrtc.h declares.
macro_rules! call {
    ($nvrtc:expr, $name:expr $(, $argument:expr => $type:ty)*) => {{
        let name: &str = &$name;
        let function: Symbol<unsafe extern "C" fn($($type),*) -> c_int> =
            $nvrtc.library.get(name).map_err(|_| format!("it lacks {name}; NVRTC 11.2 or newer is needed"))?;
        match function($($argument),*) {
            0 => Ok(()),
            status => Err(format!("{name} returned {status}")),
        }
    }};
}

impl Nvrtc {
    pub fn load(path: &Path) -> Result<Self, String> {
        let open = |path: &Path| {
            // SAFETY: this is NVIDIA's library, in a folder that the user's own settings or system name.
            let library = unsafe { Library::new(path) };
            let explain = |error: libloading::Error| std::error::Error::source(&error).unwrap_or(&error).to_string();
            library.map(|library| &*Box::leak(Box::new(library))).map_err(explain)
        };
        // NVRTC asks for these by name alone, which finds them outside the loader's path only once they are loaded.
        let folder = path.parent().unwrap_or(path);
        for builtins in
            ["libnvrtc-builtins.so.#", "nvrtc-builtins64_#.dll"].iter().flat_map(|name| RealDisk.expand(folder, name))
        {
            open(&builtins)?;
        }
        let mut includes = path.ancestors().skip(2).take(2).map(|prefix| prefix.join("include"));
        // /usr/include would also bring the host's C library, which NVRTC cannot read.
        let is_cudas = |folder: &PathBuf| folder.join("cuda_fp16.h").is_file() && !folder.join("stdio.h").exists();
        Ok(Self { library: open(path)?, include: includes.find(is_cudas) })
    }

    /// Its version and the compute capabilities that it knows.
    pub fn probe(&self) -> Result<(String, BTreeSet<u32>), String> {
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: the types are those of nvrtc.h, and the list has room for as many numbers as NVRTC counted.
        unsafe {
            call!(self, "nvrtcVersion", &mut major => *mut c_int, &mut minor => *mut c_int)?;
            call!(self, "nvrtcGetNumSupportedArchs", &mut count => *mut c_int)?;
            let mut capabilities = vec![0; count.unsigned_abs() as usize];
            call!(self, "nvrtcGetSupportedArchs", capabilities.as_mut_ptr() => *mut c_int)?;
            Ok((format!("{major}.{minor}"), capabilities.into_iter().map(c_int::unsigned_abs).collect()))
        }
    }

    /// An error is the log.
    pub fn compile(&self, job: &Job, mut flags: Vec<String>, is_ptx: bool) -> Result<Output, String> {
        let (inputs, has_unlisted_inputs) =
            &scan::inputs(&job.options, &job.places.package, &job.shared.join(headers::HIP));
        // NVRTC runs in this process. In a build script its folder is the package's, and paths stay out of the object.
        let here = env::current_dir().unwrap_or_default();
        let spell = |path: &Path| {
            let whole = if here == job.places.package { path.into() } else { job.places.absolute(path) };
            whole.into_os_string().into_string().map_err(|path| format!("NVRTC cannot take the path {path:?}"))
        };
        let bundled = [headers::HIP, headers::LIBC].map(|folder| job.shared.join(folder));
        let cudas = self.include.iter().filter(|_| job.headers == Headers::Auto);
        for folder in job.options.includes.iter().chain(&bundled).chain(cudas) {
            flags.push(format!("-I{}", spell(folder)?));
        }
        flags.extend(job.options.define_flags().chain(job.options.flags.iter().cloned()));
        let mut source = String::new();
        for file in &job.options.files {
            source += &format!("#include \"{}\"\n", spell(file)?);
        }
        // NVRTC stumbles over a byte order mark, so it gets such files from memory. It looks there by the name as it is
        // written, which therefore must not mean another file too.
        let mut headers = BTreeMap::new();
        let meanings = |name| inputs.values().filter(|file| file.ways.iter().any(|way| way.1 == name)).count();
        for (path, file) in inputs {
            let Some(text) = file.bytes.strip_prefix("\u{feff}".as_bytes()) else { continue };
            let path = spell(&job.places.relative(path))?;
            let own = file.ways.iter().filter_map(|(_, name)| name.to_str()).filter(|name| meanings(*name) == 1);
            headers.extend(own.map(|name| (name.into(), format!("#include \"{path}\"\n"))));
            headers.insert(path, String::from_utf8_lossy(text).into_owned());
        }
        let (bytes, log) = self.run(&source, &headers, &flags, if is_ptx { "PTX" } else { "CUBIN" })?;
        let listed =
            |path: &PathBuf| if path.starts_with(job.shared) { path.clone() } else { job.places.relative(path) };
        Ok(Output {
            bytes,
            log,
            inputs: inputs.keys().map(listed).collect(),
            has_unlisted_inputs: *has_unlisted_inputs,
        })
    }

    fn run(
        &self,
        source: &str,
        headers: &BTreeMap<String, String>,
        flags: &[String],
        product: &str,
    ) -> Result<(Vec<u8>, String), String> {
        let source = c_text(source)?;
        let (names, texts, flags) =
            (TextList::new(headers.keys())?, TextList::new(headers.values())?, TextList::new(flags)?);
        let mut program = ptr::null_mut();
        // SAFETY: the types are those of nvrtc.h. The texts outlive the calls, and the program is destroyed last.
        unsafe {
            call!(self, "nvrtcCreateProgram", &mut program => *mut Program, source.as_ptr() => *const c_char,
                c"kernels.cu".as_ptr() => *const c_char, names.count => c_int,
                texts.pointers.as_ptr() => Texts, names.pointers.as_ptr() => Texts)?;
            let outcome = call!(self, "nvrtcCompileProgram", program => Program, flags.count => c_int,
                flags.pointers.as_ptr() => Texts);
            let log = self.fetch(program, "ProgramLog").unwrap_or_default();
            let log = String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n']).to_string();
            let object = outcome.and_then(|()| self.fetch(program, product));
            call!(self, "nvrtcDestroyProgram", &mut program => *mut Program)?;
            match object {
                Ok(object) => Ok((object, log)),
                Err(status) => Err(if log.is_empty() { status } else { log }),
            }
        }
    }

    /// # Safety
    /// `program` is alive, and `part` is `ProgramLog`, `PTX` or `CUBIN`.
    unsafe fn fetch(&self, program: Program, part: &str) -> Result<Vec<u8>, String> {
        let mut size = 0;
        // SAFETY: all three parts have this pair of functions, and the buffer has the size that the first one gives.
        unsafe {
            call!(self, format!("nvrtcGet{part}Size"), program => Program, &mut size => *mut usize)?;
            let mut bytes = vec![0; size];
            call!(self, format!("nvrtcGet{part}"), program => Program, bytes.as_mut_ptr() => *mut u8)?;
            Ok(bytes)
        }
    }
}

/// An array of C strings.
struct TextList {
    pointers: Vec<*const c_char>,
    count: c_int,
    _owned: Vec<CString>,
}

impl TextList {
    fn new<'a>(texts: impl IntoIterator<Item = &'a String>) -> Result<Self, String> {
        let owned = texts.into_iter().map(|text| c_text(text)).collect::<Result<Vec<_>, _>>()?;
        let count = c_int::try_from(owned.len()).map_err(|_| "there are too many flags or headers")?;
        Ok(Self { pointers: owned.iter().map(|text| text.as_ptr()).collect(), count, _owned: owned })
    }
}

fn c_text(text: &str) -> Result<CString, String> {
    CString::new(text)
        .map_err(|_| format!("the text that starts {:?} holds a NUL", text.lines().next().unwrap_or(text)))
}
