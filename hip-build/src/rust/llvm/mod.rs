//! The LLVM that rustc itself uses, which alone is sure to read its IR.

mod library;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use self::library::Library;
use super::stack::STACK_BYTES;
use crate::error::{Error, Result};
use crate::host::{Host, run};

const OPTIMIZE: &str = "default<O3>";

pub(super) enum Llvm {
    /// Rust for Linux and macOS has it as a shared library.
    Library(&'static Library),
    /// Elsewhere the component `llvm-tools` has `opt` and `llc`.
    Tools { opt: PathBuf, llc: PathBuf, options: Vec<String> },
}

#[derive(Clone)]
pub(super) struct Machine {
    pub triple: &'static str,
    pub processor: String,
    pub features: String,
}

#[derive(Clone, Copy)]
pub(super) enum Product {
    Assembly,
    Object,
}

impl Llvm {
    pub fn find(host: &Host, sysroot: &Path, tools: &Path, major: u32) -> Result<Self> {
        let workarounds = hip_headers::flags::workarounds(major).iter().filter(|flag| **flag != "-mllvm");
        let mut options = Vec::from_iter(workarounds.map(|flag| flag.to_string()));
        options.push(format!("-amdgpu-assume-external-call-stack-size={STACK_BYTES}"));
        // For NVIDIA, LLVM would convert 128-bit integers with a library that does not exist.
        options.push("-expand-fp-convert-bits=64".into());

        if let (Some(opt), Some(llc)) = (host.programs(tools, "opt").pop(), host.programs(tools, "llc").pop()) {
            return Ok(Self::Tools { opt, llc, options });
        }
        let mut problem = format!("{} has neither LLVM's library nor its tools", sysroot.display());
        for path in hip_sys::folders::expand(sysroot, "lib/libLLVM*") {
            match Library::open(&path, &options) {
                Ok(library) => return Ok(Self::Library(library)),
                Err(error) => problem = format!("{} cannot be used: {error}", path.display()),
            }
        }
        Err(Error::NoRustComponent { component: "llvm-tools", problem })
    }

    /// Runs passes over a module, in the syntax of `opt -passes`.
    pub fn optimize(&self, ir: &str, machine: &Machine, passes: &str) -> std::result::Result<String, String> {
        let bytes = match self {
            Self::Library(library) => library.process(ir, machine, passes, None).map_err(|error| error.to_string())?,
            Self::Tools { opt, options, .. } => {
                filter(Command::new(opt).args(options).args(["-S", "-passes", passes]), ir, machine)?
            }
        };
        String::from_utf8(bytes).map_err(|error| error.to_string())
    }

    /// Optimises a module, and generates code.
    pub fn compile(&self, ir: &str, machine: &Machine, product: Product) -> std::result::Result<Vec<u8>, String> {
        match self {
            Self::Library(library) => {
                library.process(ir, machine, OPTIMIZE, Some(product)).map_err(|error| error.to_string())
            }
            Self::Tools { llc, options, .. } => {
                let kind = if matches!(product, Product::Object) { "-filetype=obj" } else { "-filetype=asm" };
                let mut llc = Command::new(llc);
                llc.args(options).args(["-O3", "-relocation-model=pic", kind]);
                filter(&mut llc, &self.optimize(ir, machine, OPTIMIZE)?, machine)
            }
        }
    }
}

/// Runs a tool that turns one file into another.
fn filter(tool: &mut Command, ir: &str, machine: &Machine) -> std::result::Result<Vec<u8>, String> {
    let failed = |error| format!("cannot use a temporary file: {error}");
    let folder = tempfile::tempdir().map_err(failed)?;
    let [input, output] = ["input.ll", "output"].map(|name| folder.path().join(name));
    fs::write(&input, ir).map_err(failed)?;
    tool.args([format!("-mcpu={}", machine.processor), format!("-mattr={}", machine.features)]);
    run(tool.arg(input).arg("-o").arg(&output))?;
    fs::read(output).map_err(failed)
}
