//! Places a code object's segments in memory and relocates them.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use object::elf::{FileHeader64, PF_W, PT_LOAD, SHT_DYNSYM, STT_OBJECT};
use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, Sym};
use object::{LittleEndian as LE, SymbolIndex};

use super::debug::DebugInfo;
use super::metadata::{self, Kernel};
use super::source::MAX_BYTES;
use crate::storage::Storage;

const METADATA_NOTE: u32 = 32;
const DESCRIPTOR_BYTES: usize = 64;

/// A code object in memory. Every range is one of addresses.
pub(crate) struct Image {
    pub storage: Arc<Storage>,
    pub segments: Vec<Segment>,
    pub kernels: Vec<Arc<Kernel>>,
    pub variables: HashMap<String, Range<usize>>,
}

pub(crate) struct Segment {
    pub range: Range<usize>,
    pub writable: bool,
}

impl Image {
    /// Returns why the object is refused.
    pub(super) fn place(object: &[u8]) -> Result<Self, String> {
        let header = FileHeader64::<LE>::parse(object).map_err(damaged)?;
        let program = header.program_headers(LE, object).map_err(damaged)?;
        let sections = header.sections(LE, object).map_err(damaged)?;
        let symbols = sections.symbols(LE, object, SHT_DYNSYM).map_err(damaged)?;

        let (mut contents, mut segments) = (Vec::new(), Vec::new());
        for segment in program.iter().filter(|segment| segment.p_type(LE) == PT_LOAD && segment.p_memsz(LE) > 0) {
            let range = span(segment.p_vaddr(LE), segment.p_memsz(LE));
            let data = segment.data(LE, object).map_err(|()| "a segment lies outside the file")?;
            if range.start < contents.len() || range.end > MAX_BYTES || data.len() > range.len() {
                return Err("the segments overlap, or their sizes are impossible".into());
            }
            contents.resize(range.end, 0);
            contents[range.start..][..data.len()].copy_from_slice(data);
            segments.push(Segment { range, writable: segment.p_flags(LE).0 & PF_W.0 != 0 });
        }
        let mut storage = Storage::new(contents.len()).ok_or("the host has no memory for the object")?;
        let base = storage.address();

        let mut variables = HashMap::new();
        for symbol in symbols.iter().filter(|symbol| symbol.st_type() == STT_OBJECT && !symbol.is_undefined(LE)) {
            let name = String::from_utf8_lossy(symbols.symbol_name(LE, symbol).map_err(damaged)?);
            let range = span(symbol.st_value(LE), symbol.st_size(LE));
            if !segments.iter().any(|segment| segment.range.start <= range.start && range.end <= segment.range.end) {
                return Err(format!("`{name}` lies outside the object's segments"));
            }
            variables.insert(name.into_owned(), base + range.start..base + range.end);
        }

        let (mut note, mut debug) = (None, DebugInfo::at(base));
        for section in sections.iter() {
            let name = String::from_utf8_lossy(sections.section_name(LE, section).unwrap_or_default());
            if name.starts_with(".debug_") {
                debug.sections.insert(name.into_owned(), section.data(LE, object).unwrap_or_default().to_vec());
            }
            if let Some(mut notes) = section.notes(LE, object).map_err(damaged)? {
                while let Some(next) = notes.next().map_err(damaged)? {
                    if next.name() == b"AMDGPU" && next.n_type(LE).0 == METADATA_NOTE {
                        note = Some(next.desc());
                    }
                }
            }
            // Relocations that the linker has already applied refer to the other symbol table.
            let relocations = section.rela(LE, object).map_err(damaged)?;
            for relocation in relocations.filter(|(_, table)| *table == symbols.section()).map_or(&[][..], |r| r.0) {
                let index = relocation.r_sym(LE, false) as usize;
                let mut target = (base as u64).wrapping_add_signed(relocation.r_addend(LE));
                if index != 0 {
                    let symbol = symbols.symbol(SymbolIndex(index)).map_err(damaged)?;
                    if symbol.is_undefined(LE) {
                        let name = String::from_utf8_lossy(symbols.symbol_name(LE, symbol).map_err(damaged)?);
                        return Err(format!("the object uses `{name}`, which it does not define"));
                    }
                    target = target.wrapping_add(symbol.st_value(LE));
                }
                relocate(&mut contents, relocation.r_offset(LE), relocation.r_type(LE, false).0, target)?;
            }
        }

        let kernels = metadata::kernels(note.ok_or("the object has no metadata")?, debug, |symbol| {
            match variables.get(symbol) {
                Some(at) if at.len() == DESCRIPTOR_BYTES && at.start % DESCRIPTOR_BYTES == 0 => Ok(at.start),
                Some(_) => Err(format!("the kernel descriptor `{symbol}` is misaligned or has the wrong size")),
                None => Err(format!("the object lacks the kernel descriptor `{symbol}`")),
            }
        })?;
        variables.retain(|name, _| !name.ends_with(".kd"));

        storage.bytes_mut().copy_from_slice(&contents);
        for segment in &mut segments {
            segment.range = base + segment.range.start..base + segment.range.end;
        }
        Ok(Self { storage: Arc::new(storage), segments, kernels, variables })
    }
}

fn relocate(contents: &mut [u8], offset: u64, kind: u32, target: u64) -> Result<(), String> {
    const ABS32_LO: u32 = 1;
    const ABS32_HI: u32 = 2;
    const ABS64: u32 = 3;
    const ABS32: u32 = 6;
    const RELATIVE64: u32 = 13;
    let bytes = target.to_le_bytes();
    let value = match kind {
        ABS32_LO | ABS32 => &bytes[..4],
        ABS32_HI => &bytes[4..],
        ABS64 | RELATIVE64 => &bytes[..],
        _ => return Err(format!("the loader applies no relocation of type {kind}")),
    };
    let place = contents.get_mut(span(offset, value.len() as u64)).ok_or("a relocation lies outside the object")?;
    place.copy_from_slice(value);
    Ok(())
}

fn span(start: u64, len: u64) -> Range<usize> {
    start as usize..start.saturating_add(len) as usize
}

fn damaged(error: object::Error) -> String {
    format!("the object is damaged: {error}")
}
