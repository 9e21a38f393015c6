//! Turns the function that `#[kernel]` made, which takes a pointer to its arguments, into an entry point.

use std::fmt::Write;

use super::Vendor;
use super::ir::Function;
use super::kernel::{Kernel, Kind, Parameter};

pub(super) const PREFIX: &str = "__hip_kernel_";

/// One parameter of the entry point.
struct Passed {
    name: String,
    form: Form,
}

enum Form {
    RawPointer,
    /// With what is known of the memory.
    Pointer(&'static str),
    Integer {
        bytes: usize,
    },
    Struct {
        bytes: usize,
        align: usize,
    },
}

fn passed(position: usize, parameter: &Parameter) -> Vec<Passed> {
    let Parameter { name, kind, size, align, .. } = parameter;
    // The simulator's reports quote these names. Rust's own values in the function have no spaces in theirs.
    let name = if name == "_" { format!("argument {position}") } else { name.clone() };
    let (form, lengths): (_, &[&str]) = match kind {
        Kind::Shared => return Vec::new(),
        Kind::Value if size == align && *size <= 8 => (Form::Integer { bytes: *size }, &[]),
        Kind::Value => (Form::Struct { bytes: *size, align: *align }, &[]),
        Kind::Pointer | Kind::MutablePointer => (Form::RawPointer, &[]),
        Kind::Slice => (Form::Pointer("noalias readonly"), &["len"]),
        Kind::Atomics => (Form::Pointer(""), &["len"]),
        Kind::Elements => (Form::Pointer("noalias"), &["len"]),
        Kind::Rows => (Form::Pointer("noalias"), &["len", "width", "height"]),
        Kind::Matrix => (Form::Pointer("noalias"), &["width", "height"]),
    };
    // The lengths travel as one value.
    let lengths = match lengths {
        [] => None,
        [only] => Some(Passed { name: format!("{name} {only}"), form: Form::Integer { bytes: 8 } }),
        _ => Some(Passed { name: format!("{name} shape"), form: Form::Struct { bytes: 8 * lengths.len(), align: 8 } }),
    };
    [Passed { name, form }].into_iter().chain(lengths).collect()
}

/// The function's debug information stays with it, so that the entry point has source lines.
pub(super) fn write(output: &mut String, function: &Function, kernel: &Kernel, vendor: Vendor) -> Option<()> {
    let values = Vec::from_iter((1..).zip(&kernel.parameters).flat_map(|(position, one)| passed(position, one)));
    let (convention, by_value, stack) = match vendor {
        Vendor::Amd => ("protected amdgpu_kernel", "ptr addrspace(4) byref", 5),
        Vendor::Nvidia => ("ptx_kernel", "ptr byval", 0),
    };

    let (mut parameters, mut packing, mut offset) = (Vec::new(), String::new(), 0);
    for (index, Passed { name, form }) in values.iter().enumerate() {
        // Rust's own name for a value is kept only if it is free.
        let is_taken =
            function.body.iter().any(|line| defines(line, name)) || function.parameter()? == format!("%{name}");
        let value = format!("%\"{name}{}\"", if is_taken { " " } else { "" });
        let place = format!("ptr addrspace({stack}) %hip.place{index}");
        writeln!(
            packing,
            "  %hip.place{index} = getelementptr i8, ptr addrspace({stack}) %hip.arguments, i32 {offset}"
        )
        .ok()?;
        let store_pointer =
            |cast: &str| format!("%hip.pointer{index} = {cast}\n  store ptr %hip.pointer{index}, {place}, align 1");
        let (declaration, store, bytes) = match *form {
            Form::RawPointer => {
                let cast = format!("addrspacecast ptr addrspace(1) {value} to ptr");
                ("ptr addrspace(1)".into(), store_pointer(&cast), 8)
            }
            Form::Pointer(facts) => {
                let cast = format!("call ptr @__hip_slice_start(ptr addrspace(1) {value})");
                (format!("ptr addrspace(1) {facts}"), store_pointer(&cast), 8)
            }
            Form::Integer { bytes } => {
                (format!("i{}", 8 * bytes), format!("store i{} {value}, {place}, align 1", 8 * bytes), bytes)
            }
            Form::Struct { bytes, align } => {
                let source = by_value.rsplit_once(' ')?.0;
                let space = if vendor == Vendor::Amd { 4 } else { 0 };
                let copy = format!(
                    "@llvm.memcpy.p{stack}.p{space}.i64({place}, {source} align {align} {value}, i64 {bytes}, i1 false)"
                );
                (format!("{by_value}([{bytes} x i8]) align {align}"), format!("call void {copy}"), bytes)
            }
        };
        parameters.push(format!("{declaration} {value}"));
        writeln!(packing, "  {store}").ok()?;
        offset += bytes;
    }

    let (label, body) = function.body.split_first().filter(|(label, _)| label.ends_with(':'))?;
    let debug = function.header.find(" !dbg ").map_or(" {", |start| &function.header[start..]);
    let (name, parameters, attributes) = (&kernel.name, parameters.join(", "), attributes(kernel.block, vendor));
    writeln!(output, "define {convention} void @{name}({parameters}) convergent nounwind {attributes}{debug}\n{label}")
        .ok()?;
    writeln!(output, "  %hip.arguments = alloca [{offset} x i8], align 16, addrspace({stack})\n{packing}").ok()?;
    let cast = if vendor == Vendor::Amd { "addrspacecast" } else { "bitcast" };
    writeln!(output, "  {} = {cast} ptr addrspace({stack}) %hip.arguments to ptr", function.parameter()?).ok()?;
    writeln!(output, "{}\n}}", body.join("\n")).ok()
}

/// Whether the line defines a value or a label of that name.
fn defines(line: &str, name: &str) -> bool {
    line.trim_start().trim_start_matches('%').strip_prefix(name).is_some_and(|rest| rest.starts_with([' ', ':']))
}

fn attributes(block: Option<[usize; 3]>, vendor: Vendor) -> String {
    let uniform = r#""uniform-work-group-size"="true""#;
    match (vendor, block) {
        (Vendor::Amd, None) => format!(r#"{uniform} "amdgpu-flat-work-group-size"="1,1024""#),
        (Vendor::Amd, Some([x, y, z])) => {
            let (threads, sides) = (x * y * z, format!("!{{i32 {x}, i32 {y}, i32 {z}}}"));
            format!(r#"{uniform} "amdgpu-flat-work-group-size"="{threads},{threads}" !reqd_work_group_size {sides}"#)
        }
        (Vendor::Nvidia, None) => String::new(),
        (Vendor::Nvidia, Some([x, y, z])) => format!(r#""nvvm.reqntid"="{x},{y},{z}""#),
    }
}
