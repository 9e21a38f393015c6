//! The last step, which is done for each target: a program and the machine's functions become a code object or PTX.

use std::fs;

use hip_object::Target;

use super::install::Install;
use super::llvm::{Machine, Product};
use super::program::{Program, REPORT_PANIC};
use super::stack::CHECK_STACK;
use super::{Vendor, ir, machine};
use crate::amd::GFX8_FEATURES;
use crate::compiler::Job;
use crate::host::run;

/// The oldest PTX that has the barriers and atomics that are used, and that every supported driver reads.
const PTX_VERSION: &str = "+ptx70";

/// The name that LLVM has for a target's processor.
pub(super) fn processor(target: Target) -> String {
    if target.is_nvidia() { target.to_string().replace("compute_", "sm_") } else { crate::amd::processor(target) }
}

pub(super) fn generate(program: &Program, job: &Job, install: &Install) -> Result<Vec<u8>, String> {
    let (target, vendor) = (job.target, Vendor::of(job.target));
    let machine =
        Machine { triple: vendor.triple(), processor: processor(target), features: features(target).join(",") };
    let module = complete(program, target, job.options.code_object_version);
    if vendor == Vendor::Nvidia {
        return install.llvm.compile(&module, &machine, Product::Assembly);
    }

    let [object, linked] = ["kernels.o", "kernels.co"].map(|name| job.scratch.join(name));
    let bytes = install.llvm.compile(&module, &machine, Product::Object)?;
    fs::write(&object, bytes).map_err(|error| format!("{}: {error}", object.display()))?;
    let mut linker = job.host.command(&install.linker, "amd");
    run(linker.args(["-flavor", "gnu", "-shared", "--no-undefined", "-o"]).args([&linked, &object]))?;
    fs::read(&linked).map_err(|error| format!("{}: {error}", linked.display()))
}

fn features(target: Target) -> Vec<String> {
    if target.is_nvidia() {
        return Vec::from_iter((target.compute_capability() <= Some((8, 0))).then(|| PTX_VERSION.into()));
    }
    let modes = [("xnack", target.xnack()), ("sramecc", target.sramecc())].into_iter();
    let modes = modes.filter_map(|(mode, is_on)| Some(format!("{}{mode}", if is_on? { '+' } else { '-' })));
    GFX8_FEATURES.iter().filter(|_| target == Target::GFX8).map(|feature| feature.to_string()).chain(modes).collect()
}

/// Defines all that the program only declares.
fn complete(program: &Program, target: Target, code_object_version: Option<u8>) -> String {
    let vendor = Vendor::of(target);
    // Rust declares the variables in the address space that the vendor's target has for globals.
    let global = if vendor == Vendor::Amd {
        "protected addrspace(1) externally_initialized global"
    } else {
        "externally_initialized global"
    };
    let mut lines = Vec::new();
    for line in program.ir.lines() {
        match ir::symbol(line).filter(|_| !line.starts_with(' ')) {
            Some(name) if line.starts_with("declare ") && name.starts_with("__hip_") => {}
            Some("__hip_rust_report_1") => lines.push(format!("@__hip_rust_report_1 = {global} ptr null, align 8")),
            Some("__hip_rust_lines") => lines.push(format!("@__hip_rust_lines = {global} i32 0, align 4")),
            Some(REPORT_PANIC | CHECK_STACK) if line.starts_with("define ") => {
                lines.push(line.replacen("define", "define internal", 1))
            }
            _ => lines.push(line.into()),
        }
    }
    lines.push(machine::functions(vendor));
    if vendor == Vendor::Amd {
        let version = if target.is_generic() { 6 } else { code_object_version.unwrap_or(4) };
        lines.push("!llvm.module.flags = !{!999999999}".into());
        lines.push(format!("!999999999 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {version}00}}"));
    }
    lines.join("\n")
}
