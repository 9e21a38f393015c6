//! NVIDIA's machine code. The records are undocumented: their meanings come from comparing ptxas's output with its input.

use std::collections::HashMap;

use object::LittleEndian as LE;
use object::elf;
use object::read::elf::{FileHeader, SectionHeader, Sym};

use super::cursor::Cursor;
use super::elf::{Elf, Section, Symbol};
use crate::format::Contents;
use crate::target::{Arch, Scope};
use crate::{Argument, ArgumentKind, Error, Format, Global, Kernel, Offer, Target, Unloadable};

const FORMAT: Format = Format::Cubin;

/// In a symbol's `st_other`.
const IS_KERNEL: u8 = 0x10;
/// From sm_90 on, a kernel's shared memory section starts with this much for the driver.
const RESERVED_SHARED_MEMORY: usize = 1024;

// In `.nv.info.KERNEL`.
const MAX_THREADS: u8 = 0x05;
const REQUIRED_THREADS: u8 = 0x10;
const PARAMETER: u8 = 0x17;
const LARGE_PARAMETER: u8 = 0x45;
// In `.nv.info`, each with the index of a kernel's symbol.
const FRAME_SIZE: u8 = 0x11;
const REGISTERS: u8 = 0x2f;
// In `.nv.compat`.
const IS_ARCH_SPECIFIC: u8 = 0x09;

pub(crate) fn read(bytes: &[u8]) -> Result<Contents, Error> {
    let elf = Elf::parse(FORMAT, bytes)?;
    elf.check_apparent_length()?;
    if elf.header.e_type(LE) == elf::ET_REL {
        return Err(Unloadable::Unlinked.into());
    }
    let target = read_target(&elf)?;
    let sections: HashMap<_, _> = elf.sections.iter().map(|section| (section.name, section)).collect();
    let mut figures = HashMap::new();
    for (attribute, mut value) in records(elf.section(b".nv.info"))? {
        if matches!(attribute, FRAME_SIZE | REGISTERS) {
            figures.insert((attribute, value.u32()? as usize), value.u32()?);
        }
    }

    let reserves_shared_memory = target.compute_capability() >= Some((9, 0));
    let (mut kernels, mut globals, mut unread) = (Vec::new(), Vec::new(), sections);
    for (index, Symbol { name, entry, section }) in elf.symbols(elf::SHT_SYMTAB)?.into_iter().enumerate() {
        let (Some(section), Ok(text)) = (section, str::from_utf8(name)) else { continue };
        if entry.st_type() == elf::STT_FUNC && entry.st_other().0 & IS_KERNEL != 0 {
            let mut own_section = |prefix: &[u8]| unread.remove([prefix, name].concat().as_slice());
            let info = own_section(b".nv.info.").ok_or_else(|| FORMAT.damaged("a kernel has no .nv.info section"))?;
            let shared = own_section(b".nv.shared.").map_or(0, |section| section.header.sh_size(LE) as usize);
            kernels.push(Kernel {
                name: text.into(),
                shared_memory: shared.saturating_sub(if reserves_shared_memory { RESERVED_SHARED_MEMORY } else { 0 }),
                private_memory: figures.get(&(FRAME_SIZE, index)).map(|&size| size as usize),
                vector_registers: figures.get(&(REGISTERS, index)).copied(),
                ..read_kernel(info)?
            });
        } else if entry.st_type() == elf::STT_OBJECT && !text.starts_with(['$', '.']) {
            let home = elf.sections[section].name;
            if home.starts_with(b".nv.global") || home == b".nv.constant3" {
                globals.push(Global { name: text.into(), size: entry.st_size(LE) as usize });
            }
        }
    }
    Ok(Contents { offer: Offer::new(target), kernels, globals, has_init_or_fini: false })
}

/// An `f` cubin has no mark, and reads as the plain one, which runs on the same GPUs.
fn read_target(elf: &Elf) -> Result<Target, Error> {
    let flags = elf.header.e_flags(LE).0;
    let (capability, mut is_exact) = match elf.header.e_ident().abi_version {
        7 => (flags as u8, flags & 0x800 != 0),
        8 => ((flags >> 8) as u8, flags & 0x8 != 0),
        version => return Err(Error::UnknownVersion { format: FORMAT, version: version.into() }),
    };
    FORMAT.require(capability >= 10, "it names no GPU")?;
    // CUDA 13 leaves the flag clear, and says it here.
    for (attribute, mut value) in records(elf.section(b".nv.compat"))? {
        is_exact |= attribute == IS_ARCH_SPECIFIC && value.u8()? != 0;
    }
    let scope = if is_exact { Scope::Exact } else { Scope::Plain };
    Ok(Target::bare(Arch::Nvidia { ptx: false, capability: capability.into(), scope }))
}

fn read_kernel(info: &Section) -> Result<Kernel, Error> {
    let mut kernel = Kernel { wave_size: 32, ..Kernel::default() };
    let mut parameters = Vec::new();
    for (attribute, mut value) in records(Some(info))? {
        match attribute {
            PARAMETER | LARGE_PARAMETER => {
                let (_, ordinal, offset, word) = (value.u32()?, value.u16()?, value.u16()?, value.u32()?);
                let size = if attribute == PARAMETER { word >> 18 } else { word & 0xffff } as usize;
                let kind = if size == 8 { ArgumentKind::Unknown } else { ArgumentKind::Value };
                parameters.push((ordinal, Argument { offset: offset.into(), size, kind, ..Argument::default() }));
            }
            MAX_THREADS | REQUIRED_THREADS => {
                let shape = [value.u32()?, value.u32()?, value.u32()?];
                kernel.max_block_size = Some(shape.into_iter().fold(1, u32::saturating_mul));
                kernel.required_block = (attribute == REQUIRED_THREADS).then_some(shape).or(kernel.required_block);
            }
            _ => {}
        }
    }
    parameters.sort_by_key(|&(ordinal, _)| ordinal);
    let is_complete = parameters.iter().enumerate().all(|(place, &(ordinal, _))| place == usize::from(ordinal));
    FORMAT.require(is_complete, "a kernel's parameters are not numbered in order")?;
    kernel.arguments = parameters.into_iter().map(|(_, argument)| argument).collect();
    Ok(kernel)
}

/// A record is a form, an attribute, and two bytes: the value itself, or in form 4 the length of one that follows.
fn records<'a>(section: Option<&Section<'a>>) -> Result<Vec<(u8, Cursor<'a>)>, Error> {
    let mut cursor = Cursor::new(FORMAT, section.map_or(&[], |section| section.data));
    let mut records = Vec::new();
    while !cursor.rest.is_empty() {
        let (form, attribute) = (cursor.u8()?, cursor.u8()?);
        let length = if form == 4 { cursor.u16()? } else { 2 };
        records.push((attribute, Cursor::new(FORMAT, cursor.take(length.into())?)));
    }
    Ok(records)
}
