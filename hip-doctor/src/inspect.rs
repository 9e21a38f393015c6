//! `hip-doctor inspect`.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Command, value_parser};
use hip_object::{Access, Argument, ArgumentKind, CodeObject, Collection, Kernel};
use serde_json::{Value, json};

use crate::{Report, Result, Status, file};

pub fn command() -> Command {
    let file = Arg::new("FILE").required(true).value_parser(value_parser!(PathBuf));
    Command::new("inspect")
        .about("Shows the targets, kernels, arguments, registers and shared memory in a compiled file")
        .arg(file.help("A code object, offload bundle, program or library from hipcc, cubin, PTX or .hipk archive"))
}

pub fn run(arguments: &ArgMatches) -> Result<Report> {
    file::with_collection(arguments.get_one::<PathBuf>("FILE").expect("it is required"), report)
}

fn report(collection: &Collection) -> Report {
    let format = collection.format().to_string();
    let targets: Vec<_> = collection.offers().iter().map(|offer| offer.target().to_string()).collect();
    let mut lines = vec![format!("format:  {format}"), format!("targets: {}", targets.join(", "))];
    let (mut objects, mut skipped, mut status) = (Vec::new(), Vec::new(), Status::Done);
    for entry in collection.skipped() {
        lines.push(format!("skipped: {}: {}", entry.id, entry.error));
        skipped.push(json!({ "id": entry.id, "error": entry.error.to_string() }));
    }
    for (index, target) in targets.iter().enumerate() {
        lines.push(String::new());
        match collection.unpack(index) {
            Ok(object) => {
                lines.extend(object_lines(&object));
                objects.push(object_json(&object));
            }
            Err(error) => {
                lines.push(format!("{target}: {error}"));
                objects.push(json!({ "target": target, "error": error.to_string() }));
                status = Status::BadInput;
            }
        }
    }
    Report { lines, json: json!({ "format": format, "objects": objects, "skipped": skipped }), status }
}

fn object_lines(object: &CodeObject) -> Vec<String> {
    let version = object.version().map(|version| format!("code object v{version}, ")).unwrap_or_default();
    let mut lines = vec![format!("{}: {version}{} bytes", object.target(), object.bytes().len())];
    if object.has_init_or_fini() {
        lines.push("  runs kernels of its own when it is loaded or unloaded".into());
    }
    lines.extend(object.globals().iter().map(|global| format!("  global {}: {} bytes", global.name, global.size)));
    for kernel in object.kernels() {
        lines.push(format!("  kernel {}", kernel.name));
        lines.extend(resource_lines(kernel));
        lines.extend(kernel.arguments.iter().enumerate().map(|(place, argument)| {
            let name = argument.name.clone().unwrap_or(place.to_string());
            let kind = Some(kind(argument)).filter(|_| argument.kind != ArgumentKind::Unknown);
            let notes: String = kind.into_iter().chain(access(argument)).map(|note| format!(", {note}")).collect();
            format!("    argument {name}: {} bytes at {}{notes}", argument.size, argument.offset)
        }));
    }
    lines
}

fn resource_lines(kernel: &Kernel) -> Vec<String> {
    let counted = |count: Option<u32>, what| count.map(|count| format!("{count} {what}"));
    let spilled = |count: Option<u32>, what| counted(count.filter(|&count| count > 0), what);
    let registers = vec![
        counted(kernel.vector_registers, "vector"),
        counted(kernel.scalar_registers, "scalar"),
        spilled(kernel.vector_spills, "vector spilled"),
        spilled(kernel.scalar_spills, "scalar spilled"),
    ];
    let memory = vec![
        Some(format!("{} bytes shared", kernel.shared_memory)),
        kernel.private_memory.map(|size| format!("{size} bytes of scratch for each thread")),
    ];
    let block = vec![
        kernel.required_block.map(|[x, y, z]| format!("exactly {x} x {y} x {z}")),
        kernel.max_block_size.map(|size| format!("at most {size} threads")),
        Some(format!("waves of {}", kernel.wave_size)),
    ];
    let line = |(name, parts): (&str, Vec<Option<String>>)| {
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        (!parts.is_empty()).then(|| format!("    {name:11} {}", parts.join(", ")))
    };
    [("registers:", registers), ("memory:", memory), ("block:", block)].into_iter().filter_map(line).collect()
}

fn object_json(object: &CodeObject) -> Value {
    let globals = object.globals().iter().map(|global| json!({ "name": global.name, "size": global.size }));
    json!({
        "target": object.target().to_string(),
        "version": object.version(),
        "size": object.bytes().len(),
        "has_init_or_fini": object.has_init_or_fini(),
        "globals": globals.collect::<Value>(),
        "kernels": object.kernels().iter().map(kernel_json).collect::<Value>(),
    })
}

fn kernel_json(kernel: &Kernel) -> Value {
    let argument = |it: &Argument| json!({ "name": it.name, "offset": it.offset, "size": it.size, "kind": kind(it), "access": access(it) });
    json!({
        "name": kernel.name,
        "arguments": kernel.arguments.iter().map(argument).collect::<Value>(),
        "max_block_size": kernel.max_block_size,
        "required_block": kernel.required_block,
        "shared_memory": kernel.shared_memory,
        "private_memory": kernel.private_memory,
        "wave_size": kernel.wave_size,
        "vector_registers": kernel.vector_registers,
        "scalar_registers": kernel.scalar_registers,
        "vector_spills": kernel.vector_spills,
        "scalar_spills": kernel.scalar_spills,
    })
}

fn kind(argument: &Argument) -> &'static str {
    match argument.kind {
        ArgumentKind::Pointer => "pointer",
        ArgumentKind::Value => "value",
        _ => "unknown",
    }
}

fn access(argument: &Argument) -> Option<&'static str> {
    Some(match argument.access? {
        Access::ReadOnly => "read-only",
        Access::WriteOnly => "write-only",
        _ => "read-write",
    })
}
