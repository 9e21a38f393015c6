//! What AMD's loaders follow without checking. Each rule here stands between a damaged file and a crash.

use object::LittleEndian as LE;
use object::elf::{self, Rela64, SectionHeader64};
use object::read::elf::{ProgramHeader, SectionHeader, Sym};

use super::FORMAT;
use crate::format::cursor::Cursor;
use crate::format::elf::{Elf, Symbol};
use crate::{Error, Unloadable};

const DESCRIPTOR_SIZE: u64 = 64;
/// How version 2 marked a kernel. Runtimes still act on it, and write into the object.
const STT_VERSION_2_KERNEL: u8 = 10;

pub(super) struct Symbols<'a> {
    pub exported: Vec<Symbol<'a>>,
    pub all: Vec<Symbol<'a>>,
}

pub(super) fn check<'a>(elf: &Elf<'a>) -> Result<Symbols<'a>, Error> {
    elf.check_apparent_length()?;
    check_sections(elf)?;
    let image = Image::new(elf)?;
    let (exported, all) = (elf.symbols(elf::SHT_DYNSYM)?, elf.symbols(elf::SHT_SYMTAB)?);
    all.iter().chain(&exported).try_for_each(|symbol| check_symbol(elf, &image, symbol))?;
    check_relocations(elf, &image, exported.len())?;
    Ok(Symbols { exported, all })
}

/// The segments that the runtime copies to the GPU, in the order of their addresses.
struct Image<'a>(Vec<Segment<'a>>);

struct Segment<'a> {
    start: u64,
    end: u64,
    stored: &'a [u8],
    is_code: bool,
}

impl<'a> Image<'a> {
    fn new(elf: &Elf<'a>) -> Result<Self, Error> {
        let mut segments: Vec<Segment> = Vec::new();
        for segment in elf.segments.iter().filter(|segment| segment.p_type(LE) == elf::PT_LOAD) {
            let (start, size) = (segment.p_vaddr(LE), segment.p_memsz(LE));
            let stored = segment.data(LE, elf.bytes).unwrap_or_default();
            let end = start.checked_add(size).filter(|&end| end < 1 << 40 && stored.len() as u64 <= size);
            let end = end.ok_or_else(|| FORMAT.damaged("a segment has an impossible size"))?;
            FORMAT.require(segments.last().is_none_or(|last| last.end <= start), "its segments overlap")?;
            let is_code = segment.p_flags(LE).0 & elf::PF_X.0 != 0;
            segments.push(Segment { start, end, stored, is_code });
        }
        let image = Self(segments);
        for section in elf.sections.iter().map(|section| section.header) {
            let is_inside = image.find(section.sh_addr(LE), section.sh_size(LE)).is_some();
            FORMAT.require(
                is_inside || !is_loaded(section) || section.sh_size(LE) == 0,
                "a section lies outside the segments",
            )?;
        }
        Ok(image)
    }

    fn find(&self, address: u64, size: u64) -> Option<&Segment<'a>> {
        let segment = self.0.get(self.0.partition_point(|segment| segment.end <= address))?;
        (segment.start <= address && size <= segment.end - address).then_some(segment)
    }

    /// The file's bytes for an address range.
    fn stored(&self, address: u64, size: u64) -> Option<&'a [u8]> {
        let segment = self.find(address, size)?;
        segment.stored.get(usize::try_from(address - segment.start).ok()?..)?.get(..size as usize)
    }
}

fn check_sections(elf: &Elf) -> Result<(), Error> {
    for (index, section) in elf.sections.iter().enumerate() {
        let (kind, alignment) = (section.header.sh_type(LE), section.header.sh_addralign(LE));
        FORMAT.require((kind == elf::SHT_NULL) == (index == 0), "a section has no type")?;
        FORMAT.require(section.name != b".note" || kind == elf::SHT_NOTE, "its .note section holds no notes")?;
        FORMAT.require(alignment < 1 << 32 && alignment.count_ones() <= 1, "a section has an impossible alignment")?;
    }
    let has = |name: &[u8], kind| elf.section(name).is_some_and(|section| section.header.sh_type(LE) == kind);
    if !has(b".symtab", elf::SHT_SYMTAB) || !has(b".strtab", elf::SHT_STRTAB) {
        return Err(Unloadable::Stripped.into());
    }
    FORMAT.require(has(b".dynsym", elf::SHT_DYNSYM), "it exports no symbols")
}

fn check_symbol(elf: &Elf, image: &Image, symbol: &Symbol) -> Result<(), Error> {
    let Symbol { entry, name, section } = symbol;
    FORMAT.require(entry.st_type().0 != STT_VERSION_2_KERNEL, "a symbol has a type from version 2")?;
    let is_placed = matches!(entry.st_type(), elf::STT_OBJECT | elf::STT_COMMON | elf::STT_FUNC);
    if is_placed && entry.st_shndx(LE) != elf::SHN_UNDEF {
        let is_inside = section.map(|index| elf.sections[index].header).is_some_and(|section| {
            let offset = entry.st_value(LE).checked_sub(section.sh_addr(LE));
            let end = offset.and_then(|offset| offset.checked_add(entry.st_size(LE)));
            is_loaded(section) && end.is_some_and(|end| end <= section.sh_size(LE))
        });
        FORMAT.require(is_inside, "a symbol lies outside its section")?;
    }
    if name.ends_with(b".kd") { check_descriptor(image, symbol) } else { Ok(()) }
}

fn is_loaded(section: &SectionHeader64<LE>) -> bool {
    section.sh_flags(LE).0 & elf::SHF_ALLOC.0 != 0
}

/// The runtime writes where a dynamic relocation says, and does not check.
fn check_relocations(elf: &Elf, image: &Image, symbol_count: usize) -> Result<(), Error> {
    for section in elf.sections.iter().filter(|section| section.header.sh_type(LE) == elf::SHT_RELA) {
        let (symbols, patched) = (section.header.sh_link(LE) as usize, section.header.sh_info(LE) as usize);
        let kind = elf.sections.get(symbols).map(|symbols| symbols.header.sh_type(LE));
        let is_linked = matches!(kind, Some(elf::SHT_DYNSYM | elf::SHT_SYMTAB)) && patched < elf.sections.len();
        FORMAT.require(is_linked, "a table of relocations refers to a missing section")?;
        for relocation in section.entries::<Rela64<LE>>(FORMAT)?.iter().filter(|_| patched == 0) {
            let info = relocation.r_info.get(LE);
            // R_AMDGPU_ABS64, REL64 and RELATIVE64.
            let size = if matches!(info as u32, 3 | 5 | 13) { 8 } else { 4 };
            let is_inside = image.find(relocation.r_offset.get(LE), size).is_some();
            FORMAT.require(is_inside && info >> 32 < symbol_count as u64, "a relocation points outside it")?;
        }
    }
    Ok(())
}

fn check_descriptor(image: &Image, symbol: &Symbol) -> Result<(), Error> {
    let address = symbol.entry.st_value(LE);
    let is_whole = symbol.section.is_some() && symbol.entry.st_size(LE) == DESCRIPTOR_SIZE;
    let descriptor = image.stored(address, DESCRIPTOR_SIZE).filter(|_| is_whole);
    let descriptor = descriptor.ok_or_else(|| FORMAT.damaged("a kernel's descriptor lies outside it"))?;
    let entry = address.wrapping_add(Cursor::new(FORMAT, &descriptor[16..]).u64()?);
    FORMAT.require(image.find(entry, 4).is_some_and(|segment| segment.is_code), "a kernel starts outside the code")
}
