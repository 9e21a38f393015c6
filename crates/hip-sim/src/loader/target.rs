//! Whether an ELF header suits a GPU. Like the real loader, this believes the header and looks no further.

use crate::Gpu;
use crate::gpu::Chip;
use crate::version::Version;

/// Returns why not.
pub(super) fn check(object: &[u8], gpu: &Gpu, version: Version) -> Result<(), String> {
    let header: &[u8; 64] = object.first_chunk().ok_or("the object is shorter than an ELF header")?;
    if header[..6] != *b"\x7fELF\x02\x01" || header[18..20] != [224, 0] {
        return Err("the object is not a 64-bit AMDGPU ELF file".into());
    }
    if header[7] != 64 {
        return Err(format!("the object is for OS ABI {}, not for HSA", header[7]));
    }
    if header[16..18] != [3, 0] {
        return Err("the object has not been linked into a shared object".into());
    }
    let format = header[8].saturating_add(2);
    if format > version.newest_code_object() {
        return Err(format!("{version} does not load code object version {format}"));
    }
    if format < 3 {
        return Err("code object version 2 is not simulated".into());
    }

    let [machine, features, _, generic_version] = [header[48], header[49], header[50], header[51]];
    if machine != gpu.chip.machine() {
        let Some(generic) = gpu.chip.generic().filter(|generic| generic.machine == machine) else {
            return Err(format!("the object is for {}, and the GPU is {gpu}", processor(machine)));
        };
        if version < Version(6, 4) {
            return Err(format!("{version} does not load generic code such as {}", generic.name));
        }
        if format < 6 || generic_version == 0 {
            return Err(format!("{} needs code object version 6 and a generic version", generic.name));
        }
    }

    for (index, name, mode) in [(0, "xnack", gpu.xnack), (1, "sramecc", gpu.sramecc)] {
        // Version 3 has one bit for each, and no way to say "any".
        let needed = if format == 3 {
            mode.map(|_| features >> index & 1 == 1)
        } else {
            [None, None, Some(false), Some(true)][usize::from(features >> (2 * index) & 3)]
        };
        if let Some(on) = needed.filter(|_| needed != mode) {
            return Err(format!("the object needs {name}{}, and the GPU is {gpu}", if on { '+' } else { '-' }));
        }
    }
    Ok(())
}

fn processor(machine: u8) -> String {
    let generic = || Chip::all().iter().filter_map(Chip::generic).find(|generic| generic.machine == machine);
    let name = Chip::from_machine(machine).map(Chip::name).or_else(|| Some(generic()?.name));
    name.map_or_else(|| format!("processor {machine:#x}"), str::to_owned)
}
