//! The MessagePack note that lists an object's kernels and their arguments.

use std::ops::Range;
use std::sync::Arc;

use rmpv::Value;

use super::debug::DebugInfo;

/// Far above what any compiler emits.
const MAX_KERNARG_BYTES: usize = 1 << 20;

pub(crate) struct Kernel {
    pub name: Arc<str>,
    /// The address of its descriptor.
    pub descriptor: usize,
    pub role: Role,
    pub arguments: Vec<Argument>,
    pub kernarg_size: usize,
    pub shared_bytes: u32,
    pub private_bytes: u32,
    pub dynamic_stack: bool,
    pub max_block_size: u32,
    pub wave_size: u32,
    pub vgprs: u32,
    pub debug: Arc<DebugInfo>,
}

impl Kernel {
    pub fn takes(&self, hidden: Hidden) -> bool {
        self.arguments.iter().any(|argument| argument.kind == ArgumentKind::Hidden(hidden))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Normal,
    /// Runs when the module is loaded.
    Init,
    /// Runs when it is unloaded.
    Fini,
}

pub(crate) struct Argument {
    /// Inside the kernel's `kernarg_size`.
    pub bytes: Range<usize>,
    pub kind: ArgumentKind,
    pub name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ArgumentKind {
    Pointer,
    Value,
    Hidden(Hidden),
}

/// What the runtime passes by itself. The numbers are axes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hidden {
    BlockCount(usize),
    GroupSize(usize),
    GridDims,
    DynamicSharedBytes,
    SharedBase,
    PrivateBase,
    GridSync,
    Hostcalls,
    PrintfBuffer,
    Heap,
    /// Offsets and remainders, which HIP's launches never have, and what only OpenCL uses.
    Zero,
}

/// Reads the note. `descriptor` finds a descriptor's address from its symbol.
pub(super) fn kernels(
    mut note: &[u8],
    mut debug: DebugInfo,
    descriptor: impl Fn(&str) -> Result<usize, String>,
) -> Result<Vec<Arc<Kernel>>, String> {
    let root = rmpv::decode::read_value_with_max_depth(&mut note, 32)
        .map_err(|error| format!("the metadata is damaged: {error}"))?;
    if root["amdhsa.version"][0].as_u64() != Some(1) {
        return Err("the metadata is not of major version 1".into());
    }
    let listed = root["amdhsa.kernels"].as_array().ok_or("the metadata has no list of kernels")?;
    debug.formats = root["amdhsa.printf"].as_array().into_iter().flatten().filter_map(printf_format).collect();
    let debug = Arc::new(debug);
    listed.iter().map(|entry| kernel(entry, &debug, &descriptor).map(Arc::new)).collect()
}

/// An entry is `0:0:HASH,FORMAT`.
fn printf_format(entry: &Value) -> Option<(u64, Vec<u8>)> {
    let mut parts = entry.as_slice()?.strip_prefix(b"0:0:")?.splitn(2, |&byte| byte == b',');
    Some((u64::from_str_radix(str::from_utf8(parts.next()?).ok()?, 16).ok()?, parts.next()?.to_vec()))
}

fn kernel(
    entry: &Value,
    debug: &Arc<DebugInfo>,
    descriptor: impl Fn(&str) -> Result<usize, String>,
) -> Result<Kernel, String> {
    let name = text(entry, ".name")?;
    let arguments = entry[".args"].as_array().into_iter().flatten().map(argument);
    let kernel = Kernel {
        name: name.into(),
        descriptor: descriptor(text(entry, ".symbol")?)?,
        role: match entry[".kind"].as_str() {
            Some("init") => Role::Init,
            Some("fini") => Role::Fini,
            _ => Role::Normal,
        },
        arguments: arguments.collect::<Result<_, _>>()?,
        kernarg_size: number(entry, ".kernarg_segment_size")? as usize,
        shared_bytes: number(entry, ".group_segment_fixed_size")?,
        private_bytes: number(entry, ".private_segment_fixed_size")?,
        dynamic_stack: entry[".uses_dynamic_stack"].as_bool().unwrap_or(false),
        max_block_size: number(entry, ".max_flat_workgroup_size")?,
        wave_size: number(entry, ".wavefront_size")?,
        vgprs: number(entry, ".vgpr_count")?,
        debug: debug.clone(),
    };
    if kernel.kernarg_size > MAX_KERNARG_BYTES || kernel.arguments.iter().any(|a| a.bytes.end > kernel.kernarg_size) {
        return Err(format!("the arguments of kernel `{name}` do not fit its argument segment"));
    }
    if ![32, 64].contains(&kernel.wave_size) {
        return Err(format!("kernel `{name}` has waves of {} lanes", kernel.wave_size));
    }
    Ok(kernel)
}

fn argument(entry: &Value) -> Result<Argument, String> {
    let offset = number(entry, ".offset")? as usize;
    let kind = match text(entry, ".value_kind")? {
        "global_buffer" => ArgumentKind::Pointer,
        "by_value" | "dynamic_shared_pointer" | "image" | "sampler" | "pipe" | "queue" => ArgumentKind::Value,
        other => ArgumentKind::Hidden(hidden(other).ok_or_else(|| format!("`{other}` is no kind of argument"))?),
    };
    // clang adds to the name of a parameter whose type it converts.
    let name = entry[".name"].as_str().map(|name| name.split(".coerce").next().unwrap_or(name).into());
    Ok(Argument { bytes: offset..offset + number(entry, ".size")? as usize, kind, name })
}

fn hidden(kind: &str) -> Option<Hidden> {
    let name = kind.strip_prefix("hidden_")?;
    let along = |axis| Some((name.strip_suffix(["_x", "_y", "_z"][axis])?, axis));
    Some(match (0..3).find_map(along).unwrap_or((name, 0)) {
        ("block_count", axis) => Hidden::BlockCount(axis),
        ("group_size", axis) => Hidden::GroupSize(axis),
        ("grid_dims", _) => Hidden::GridDims,
        ("dynamic_lds_size", _) => Hidden::DynamicSharedBytes,
        ("shared_base", _) => Hidden::SharedBase,
        ("private_base", _) => Hidden::PrivateBase,
        ("multigrid_sync_arg", _) => Hidden::GridSync,
        ("hostcall_buffer", _) => Hidden::Hostcalls,
        ("printf_buffer", _) => Hidden::PrintfBuffer,
        ("heap_v1", _) => Hidden::Heap,
        ("global_offset" | "remainder" | "none" | "default_queue" | "completion_action" | "queue_ptr", _) => {
            Hidden::Zero
        }
        _ => return None,
    })
}

fn text<'a>(map: &'a Value, key: &str) -> Result<&'a str, String> {
    map[key].as_str().ok_or_else(|| format!("the metadata lacks the text `{key}`"))
}

fn number(map: &Value, key: &str) -> Result<u32, String> {
    let number = map[key].as_u64().and_then(|number| number.try_into().ok());
    number.ok_or_else(|| format!("the metadata lacks the number `{key}`"))
}
