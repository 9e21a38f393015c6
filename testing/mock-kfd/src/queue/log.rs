//! The dispatch log: one line of JSON for each kernel, written before it runs.

use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;

use hip_sim::gpu::Dispatch;
use serde_json::json;

use crate::give_up;
use crate::view::{Fault, View};

/// Opened for appending, so that the processes of one command can share it.
static LOG: LazyLock<Option<File>> = LazyLock::new(|| {
    let path = std::env::var_os("MOCK_KFD_LOG")?;
    let file = File::options().create(true).append(true).open(&path);
    Some(file.unwrap_or_else(|error| give_up(format!("cannot open {}: {error}", path.display()))))
});

pub fn record(view: &View, dispatch: &Dispatch<'_>, elf_flags: Option<u32>) -> Result<(), Fault> {
    let Some(mut log) = LOG.as_ref() else { return Ok(()) };
    // The HSA layer's own kernels have an older kind of descriptor, which does not give this size.
    let argument_bytes = if elf_flags.is_some() { view.read(dispatch.kernel_object, 12)?.u32(8) } else { 0 };
    let arguments = view.read(dispatch.kernarg_address, argument_bytes.into()).map(|bytes| bytes.0).unwrap_or_default();
    let line = json!({
        "device": view.gpu.index,
        "kernel": dispatch.kernel_name,
        "elf_flags": elf_flags,
        "work_items": dispatch.grid_size,
        "block": dispatch.workgroup_size,
        "shared_bytes": dispatch.group_segment_size,
        "scratch_bytes": dispatch.private_segment_size,
        "arguments": arguments.iter().map(|byte| format!("{byte:02x}")).collect::<String>(),
    });
    Ok(log.write_all(format!("{line}\n").as_bytes()).map_err(|error| format!("cannot write the log: {error}"))?)
}
