//! Generates the declarations of the crates in libraries/. Only the functions that a crate calls are declared.

use std::error::Error;
use std::path::Path;

use bindgen::CodegenConfig;

use super::{builder, write};

/// rocRAND names a type that HIP defines only for C++, in functions that are left out here.
const PRELUDE: &str = "#include <stdbool.h>\n#define __half short\n";

struct Library {
    name: &'static str,
    package: &'static str,
    header: &'static str,
    functions: &'static str,
    /// Types and constants that no signature mentions.
    others: &'static str,
}

const LIBRARIES: [Library; 4] = [
    Library {
        name: "rocBLAS",
        package: "hip-blas",
        header: "rocblas/rocblas.h",
        functions: "rocblas_((create|destroy)_handle|set_(stream|workspace|pointer_mode)|get_version_string\
            |(start|stop)_device_memory_size_query|(axpy|dotc?|nrm2|scal|gemm|gemm_strided_batched)_ex\
            |[sdcz](gemv|trsm|syrk))",
        others: "",
    },
    Library {
        name: "hipFFT",
        package: "hip-fft",
        header: "hipfft/hipfft.h",
        functions: "hipfft(Create|Destroy|MakePlanMany64|SetStream|GetVersion|Exec.2.)",
        others: "HIPFFT_(FORWARD|BACKWARD)",
    },
    Library {
        name: "hipRAND",
        package: "hip-rand",
        header: "hiprand/hiprand.h",
        functions: "hiprand((Create|Destroy)Generator|SetStream|SetPseudoRandomGeneratorSeed\
            |GetVersion|Generate((Uniform|Normal)(Double)?)?)",
        others: "",
    },
    Library {
        name: "RCCL",
        package: "hip-rccl",
        header: "rccl/rccl.h",
        functions: "nccl(Get(Version|UniqueId|LastError)|Comm(InitRankConfig|Count|Destroy|Abort|GetAsyncError)\
            |Group(Start|End)|AllReduce|Reduce|Broadcast|AllGather|ReduceScatter|Send|Recv)",
        others: "NCCL_(VERSION_CODE|UNIQUE_ID_BYTES)",
    },
];

pub fn generate(include: &Path) -> Result<(), Box<dyn Error>> {
    for Library { name, package, header, functions, others } in LIBRARIES {
        let declarations = builder(include)?
            .header_contents("library.h", &format!("{PRELUDE}#include <{header}>\n"))
            .allowlist_function(functions)
            .allowlist_var(others)
            .blocklist_type("i?hipStream_t")
            .with_codegen_config(CodegenConfig::FUNCTIONS | CodegenConfig::TYPES | CodegenConfig::VARS)
            .generate()?
            .to_string();
        let table = format!(
            "hip::sys::function_table! {{\n    /// The functions of {name} that this crate calls.\n    pub struct Table;"
        );
        let code = format!(
            "#![allow(dead_code, non_camel_case_types, non_snake_case, non_upper_case_globals, clippy::all)]\n\
             #![allow(clippy::undocumented_unsafe_blocks)]\n\n\
             use hip::sys::hipStream_t;\n\n{}",
            declarations.replace("unsafe extern \"C\" {", &table)
        );
        write(&format!("libraries/{package}/src/generated/mod.rs"), name, &code)?;
    }
    Ok(())
}
