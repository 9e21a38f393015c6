//! Which headers each compiler gets, for each dialect.

use std::collections::BTreeMap;
use std::path::Path;

use crate::{HIP, explain, includes, stand_ins};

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
    stage: Stage,
}

/// How much a setup holds. A source gets the least with which it compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Stage {
    /// What most kernels use.
    Light,
    /// Also the host API and the C++ library, which take longer to parse than most kernels take to compile.
    Complete,
    /// Also macros that let inline PTX pass where no kernel reaches it.
    DeferredPtx,
}

impl Setup {
    /// The setup to try first.
    pub fn new(compiler: Compiler, dialect: Dialect) -> Self {
        Self { compiler, dialect, stage: Stage::Light }
    }

    /// The setup to try after this one failed with `log`, if another may do better.
    pub fn fallback(self, log: &str) -> Option<Self> {
        let failed_to_parse =
            log.contains(" generated when compiling") && log.contains("error: ") && !log.contains("lld: error");
        let lacks_new = ["operator new", "operator delete"].iter().any(|name| log.contains(&format!("symbol: {name}")));
        let stage = match self.compiler {
            Compiler::Clang | Compiler::Hiprtc if self.dialect == Dialect::Cuda && explain::refuses_operands(log) => {
                Stage::DeferredPtx
            }
            Compiler::Clang | Compiler::Hiprtc if failed_to_parse || lacks_new => Stage::Complete,
            Compiler::Nvrtc if log.contains("in JIT mode") => Stage::Complete,
            _ => return None,
        };
        (stage > self.stage).then_some(Self { stage, ..self })
    }

    /// The headers by path, [`PRELUDE`] among them. Those outside `hip/` stand in for another library's, so they go
    /// last on the search path.
    pub fn headers(self) -> BTreeMap<String, String> {
        let bundled = |wanted: fn(&str) -> bool| {
            HIP.iter().filter(move |(path, _)| wanted(path)).map(|&(path, text)| (path.to_string(), text.to_string()))
        };
        let mut headers = BTreeMap::from([(PRELUDE.into(), self.prelude())]);
        if self.compiler == Compiler::ClangWithRocm {
            headers.extend(bundled(|path| path == "hip/detail/wave_size.h"));
            return headers;
        }
        if self.has_built_in_headers() {
            headers.extend(bundled(|path| path.starts_with("hip/detail/") || path == "hip/hip_bf16.h"));
            headers.insert("hip/hip_runtime.h".into(), "#include <hip/detail/hiprtc.h>\n".into());
            headers.insert("hip/hip_fp16.h".into(), BLANK.into());
            headers.extend(stand_ins::hiprtc_built_in_libc());
            return headers;
        }

        headers.extend(bundled(|path| path.starts_with("hip/")).chain(stand_ins::hip()));
        if self.dialect == Dialect::Cuda {
            headers.extend(stand_ins::host_libraries());
        }
        // On NVRTC, HIP's headers are built on CUDA's.
        if self.compiler == Compiler::Nvrtc || (self.dialect == Dialect::Cuda && self.compiler != Compiler::Nvcc) {
            headers.extend(bundled(|path| !path.starts_with("hip/")).chain(stand_ins::cuda()));
        }
        match self.compiler {
            Compiler::Clang => headers.extend(stand_ins::clang_libraries()),
            Compiler::Nvrtc => headers.extend(stand_ins::nvrtc_libraries()),
            // hipRTC writes its built-in header to a file of this name, and then ours over it.
            Compiler::Hiprtc => {
                headers.extend(stand_ins::hiprtc_libraries().chain([("hiprtc_runtime.h".into(), BLANK.into())]))
            }
            _ => {}
        }
        headers
    }

    /// The arguments to pass along with [`headers`](Self::headers).
    pub fn flags(self) -> Vec<&'static str> {
        match (self.compiler, self.stage) {
            // Under clang, kernels may call the C++ library's `constexpr` functions.
            (Compiler::Nvcc, _) => vec!["--expt-relaxed-constexpr"],
            (_, Stage::Light) => Vec::new(),
            (Compiler::Nvrtc, _) => vec!["-DHIP_RS_COMPLETE", "-default-device"],
            (_, Stage::Complete) => vec!["-DHIP_RS_COMPLETE"],
            (_, Stage::DeferredPtx) => vec!["-DHIP_RS_COMPLETE", "-DHIP_RS_DEFER_PTX"],
        }
    }

    /// The cause of a failed compilation, where the compiler's `log` names only the line.
    pub fn explain(self, log: &str) -> Option<&'static str> {
        match self.compiler {
            Compiler::Clang | Compiler::Hiprtc => explain::under_clang(log, self.dialect == Dialect::Cuda),
            Compiler::Nvrtc => explain::under_nvrtc(log, self.stage > Stage::Light),
            Compiler::ClangWithRocm | Compiler::Nvcc => None,
        }
    }

    fn has_built_in_headers(self) -> bool {
        self.compiler == Compiler::Hiprtc && self.dialect == Dialect::Hip && self.stage == Stage::Light
    }

    fn prelude(self) -> String {
        use {Compiler::*, Dialect::*};
        let names: &[&str] = match (self.compiler, self.dialect) {
            (ClangWithRocm, _) => &["detail/wave_size"],
            (Hiprtc, Hip) if self.has_built_in_headers() => &["detail/wave_size", "hip_runtime"],
            (Hiprtc, Hip) => &["detail/hiprtc_libraries", "hip_fp16"],
            (Hiprtc, Cuda) => &["detail/hiprtc_libraries", "detail/cuda_on_amd"],
            (Clang, Hip) => &["detail/amd_prelude"],
            (Clang, Cuda) => &["detail/cuda_on_amd"],
            (Nvrtc, Hip) => &["hip_runtime", "detail/nvrtc_host"],
            (Nvrtc, Cuda) => &["detail/libc_macros", "detail/nvrtc_host"],
            (Nvcc, Hip) => &["hip_runtime"],
            (Nvcc, Cuda) => &[],
        };
        let dialect = if self.dialect == Cuda { "#define HIP_RS_CUDA 1\n" } else { "" };
        names.iter().fold(dialect.into(), |text, name| text + &format!("#include <hip/{name}.h>\n"))
    }
}

/// An empty header crashes hipRTC.
const BLANK: &str = "\n";
