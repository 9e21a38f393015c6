//! Which headers each compiler gets, for each dialect.

use std::collections::BTreeMap;
use std::path::Path;

use crate::{HIP, includes, libc_names};

/// The header of every [`Setup`] that must be included before the source.
pub const PRELUDE: &str = "hip/detail/prelude.h";

/// A compiler, with the headers that it brings itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compiler {
    /// clang with `-nogpuinc`. CUDA source always takes this one, since ROCm's headers have warps of 64 lanes.
    Clang,
    /// clang with ROCm's headers.
    ClangWithRocm,
    /// AMD's run-time compiler.
    Hiprtc,
    /// nvcc, with the CUDA toolkit's headers.
    Nvcc,
    /// NVIDIA's run-time compiler.
    Nvrtc,
}

/// The API that a source is written against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// HIP, where a warp is as wide as the chip's wavefront.
    Hip,
    /// CUDA, where a warp has 32 lanes on every chip.
    Cuda,
}

impl Dialect {
    /// A `.cu` or `.cuh` file is CUDA, unless it includes HIP's headers and none of CUDA's, as `hipify` leaves it.
    pub fn of(path: &Path, text: &str) -> Self {
        let is_named_cuda =
            path.extension().is_some_and(|end| ["cu", "cuh"].iter().any(|cu| end.eq_ignore_ascii_case(cu)));
        let names = || includes::names(text).flatten().map(|range| &text[range.start + 1..range.end - 1]);
        let is_hipified = names().any(|name| name.starts_with("hip/")) && !names().any(is_cuda_header);
        if is_named_cuda && !is_hipified { Self::Cuda } else { Self::Hip }
    }
}

fn is_cuda_header(name: &str) -> bool {
    ["cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h"].contains(&name)
}

/// What a compiler needs to build a dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Setup {
    /// The compiler.
    pub compiler: Compiler,
    /// The dialect of the source.
    pub dialect: Dialect,
    is_fallback: bool,
}

impl Setup {
    /// The setup to try first.
    pub fn new(compiler: Compiler, dialect: Dialect) -> Self {
        Self { compiler, dialect, is_fallback: false }
    }

    /// The setup to try after this one failed with `log`, if another may do better.
    ///
    /// AMD's and NVIDIA's headers bring in the host API and much of the C++ library, which takes several times as long
    /// to parse as most kernels take to compile. So only a source that does not compile without them gets them.
    pub fn fallback(self, log: &str) -> Option<Self> {
        let can_help =
            matches!(self.compiler, Compiler::Clang | Compiler::Hiprtc) && log.contains(" generated when compiling");
        (can_help && !self.is_fallback && log.contains("error: ") && !log.contains("lld: error"))
            .then_some(Self { is_fallback: true, ..self })
    }

    /// The headers by path, [`PRELUDE`] among them. Those outside `hip/` stand in for another library's, so they go
    /// last on the search path.
    pub fn headers(self) -> BTreeMap<String, String> {
        let mut headers = BTreeMap::new();
        let mut add = |path: &str, text: &str| _ = headers.insert(path.to_string(), text.to_string());
        HIP.iter().filter(|(path, _)| self.needs(path)).for_each(|(path, text)| add(path, text));
        add(PRELUDE, self.prelude());

        match self.compiler {
            Compiler::Hiprtc => {
                add("hip/hip_runtime.h", "#include <hip/detail/hiprtc.h>\n");
                add("hip/hip_fp16.h", "\n");
                libc_names().for_each(|name| add(&name, &HIPRTC_LIBC.replace("NAME", &name)));
            }
            Compiler::Nvrtc => libc_names().for_each(|name| add(&name, crate::NVRTC_LIBC)),
            _ => {}
        }
        headers
    }

    /// The arguments that tell the headers what the preprocessor cannot see of the user's own `flags`.
    pub fn flags<'a>(self, flags: impl IntoIterator<Item = &'a str>) -> Vec<&'static str> {
        let wave_flag = flags.into_iter().filter(|flag| ["-mwavefrontsize64", "-mno-wavefrontsize64"].contains(flag));
        let wave64 = (wave_flag.last() == Some("-mwavefrontsize64")).then_some("-DHIP_RS_WAVE64");
        wave64.into_iter().chain(self.is_fallback.then_some("-DHIP_RS_HOST_CODE")).collect()
    }

    /// The cause of a failed compilation, where the compiler's `log` names only the line.
    pub fn explain(self, log: &str) -> Option<&'static str> {
        let is_missing = |prefix: &str| log.contains(&format!("'{prefix}")) && log.contains("file not found");
        (self.compiler == Compiler::Clang && is_missing("hip/"))
            .then_some("That header is not among the bundled ones, so it needs ROCm: set ROCM_PATH.")
    }

    fn needs(self, path: &str) -> bool {
        match self.compiler {
            Compiler::ClangWithRocm => path == "hip/detail/wave_size.h",
            _ => true,
        }
    }

    fn prelude(self) -> &'static str {
        match self.compiler {
            Compiler::Clang => "#include <hip/detail/qualifiers.h>\n#include <hip/detail/wave_size.h>\n",
            Compiler::ClangWithRocm => "#include <hip/detail/wave_size.h>\n",
            Compiler::Hiprtc => "#include <hip/detail/wave_size.h>\n#include <hip/hip_runtime.h>\n",
            Compiler::Nvcc | Compiler::Nvrtc => "#include <hip/hip_runtime.h>\n",
        }
    }
}

/// What hipRTC gets for a header of the C library. Before HIP 7 the system's clash with its built-in types.
const HIPRTC_LIBC: &str = "#if HIP_VERSION_MAJOR >= 7 && __has_include_next(<NAME>)\n#include_next <NAME>\n#endif\n";
