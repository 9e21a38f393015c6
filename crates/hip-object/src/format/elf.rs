//! The parts of an ELF file, each checked to lie within it.

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};

use super::cursor::range_in;
use crate::{Error, Format};

/// Names and sections may share bytes. Past this many times the file's size, sharing is only a way to waste time.
const SHARING: usize = 8;

pub(super) struct Elf<'a> {
    format: Format,
    pub bytes: &'a [u8],
    pub header: &'a FileHeader64<LE>,
    pub segments: &'a [ProgramHeader64<LE>],
    pub sections: Vec<Section<'a>>,
}

pub(super) struct Section<'a> {
    pub name: &'a [u8],
    pub header: &'a SectionHeader64<LE>,
    pub data: &'a [u8],
}

pub(super) struct Symbol<'a> {
    pub name: &'a [u8],
    pub entry: &'a Sym64<LE>,
    /// The index of the section that defines it.
    pub section: Option<usize>,
}

pub(super) fn header(format: Format, bytes: &[u8]) -> Result<&FileHeader64<LE>, Error> {
    format.require(bytes.len() >= size_of::<FileHeader64<LE>>(), "it is truncated")?;
    let header = FileHeader64::parse(bytes).ok().filter(|header| header.is_little_endian());
    header.ok_or_else(|| format.damaged("it is not a 64-bit little-endian ELF file"))
}

impl<'a> Elf<'a> {
    pub fn parse(format: Format, bytes: &'a [u8]) -> Result<Self, Error> {
        let header = header(format, bytes)?;
        let outside = |part: &str| format.damaged(format!("it is truncated or corrupt: {part} does not lie within it"));
        let headers = header.section_headers(LE, bytes).map_err(|_| outside("the section table"))?;
        let segments = header.program_headers(LE, bytes).map_err(|_| outside("the segment table"))?;
        for segment in segments {
            range_in(bytes, segment.p_offset(LE), segment.p_filesz(LE)).ok_or_else(|| outside("a segment"))?;
        }

        let mut sections = Vec::with_capacity(headers.len());
        let mut budget = SHARING.saturating_mul(bytes.len());
        for header in headers {
            let is_stored = !matches!(header.sh_type(LE), elf::SHT_NOBITS | elf::SHT_NULL);
            // NVIDIA has kinds of its own for zero-filled memory, whose sizes say nothing of the file.
            let is_memory = format == Format::Cubin
                && matches!(header.sh_type(LE).0, 0x7000_0007 | 0x7000_0009 | 0x7000_000a | 0x7000_0015);
            let size = if is_stored && !is_memory { header.sh_size(LE) } else { 0 };
            let range = range_in(bytes, header.sh_offset(LE), size).ok_or_else(|| outside("a section"))?;
            spend(format, &mut budget, range.len())?;
            sections.push(Section { name: &[], header, data: &bytes[range] });
        }
        if !sections.is_empty() {
            let names = header.shstrndx(LE, bytes).ok().and_then(|index| sections.get(index as usize));
            let names = names.ok_or_else(|| outside("the table of section names"))?.strings(format)?;
            for section in &mut sections {
                section.name = name_at(format, names, section.header.sh_name(LE), &mut budget)?;
            }
        }
        Ok(Self { format, bytes, header, segments, sections })
    }

    /// Runtimes are given no length. They take the object to end with its section table or its last section.
    pub fn check_apparent_length(&self) -> Result<(), Error> {
        let (header, count) = (self.header, self.sections.len());
        let is_counted = count > 0 && usize::from(header.e_shnum(LE)) == count;
        self.format.require(is_counted, "it has no section table")?;
        let is_counted = usize::from(header.e_phnum(LE)) == self.segments.len();
        self.format.require(is_counted, "its segment table is missing")?;
        self.format
            .require(usize::from(header.e_ehsize(LE)) == size_of_val(header), "its header has the wrong size")?;
        let places = self.sections.iter().map(|section| (section.header.sh_offset(LE), section.data.len()));
        let table = (header.e_shoff(LE), count * size_of::<SectionHeader64<LE>>());
        let places: Vec<_> = places.chain([table]).collect();
        let last = places.iter().max().map_or(0, |&(offset, size)| offset + size as u64);
        let is_inside = places.iter().all(|&(offset, size)| offset + size as u64 <= last);
        self.format.require(is_inside, "its sections overlap")
    }

    pub fn section(&self, name: &[u8]) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.name == name)
    }

    /// The symbols of the one table of that kind, or none if there is no such table.
    pub fn symbols(&self, kind: elf::SectionType) -> Result<Vec<Symbol<'a>>, Error> {
        let format = self.format;
        let mut tables = self.sections.iter().filter(|section| section.header.sh_type(LE) == kind);
        let Some(table) = tables.next() else { return Ok(Vec::new()) };
        format.require(tables.next().is_none(), "it has two symbol tables of one kind")?;
        let names = self.sections.get(table.header.sh_link(LE) as usize);
        let names = names.ok_or_else(|| format.damaged("its symbols have no names"))?.strings(format)?;
        let mut budget = SHARING.saturating_mul(self.bytes.len());
        let symbol = |entry: &'a Sym64<LE>| {
            let index = entry.st_shndx(LE);
            let section = Some(usize::from(index.0)).filter(|_| index != elf::SHN_UNDEF && index != elf::SHN_ABS);
            format.require(section.is_none_or(|index| index < self.sections.len()), "a symbol's section is missing")?;
            Ok(Symbol { name: name_at(format, names, entry.st_name(LE), &mut budget)?, entry, section })
        };
        table.entries(format)?.iter().map(symbol).collect()
    }
}

impl<'a> Section<'a> {
    pub fn entries<T: object::Pod>(&self, format: Format) -> Result<&'a [T], Error> {
        let entries = object::pod::slice_from_all_bytes(self.data).ok();
        let entries = entries.filter(|_| self.header.sh_entsize(LE) == size_of::<T>() as u64);
        entries.ok_or_else(|| format.damaged("a table has entries of the wrong size"))
    }

    fn strings(&self, format: Format) -> Result<&'a [u8], Error> {
        let is_table = self.header.sh_type(LE) == elf::SHT_STRTAB && self.data.first() == Some(&0);
        format.require(is_table, "a table of names is missing")?;
        Ok(self.data)
    }
}

fn name_at<'a>(format: Format, names: &'a [u8], offset: u32, budget: &mut usize) -> Result<&'a [u8], Error> {
    let name = names.get(offset as usize..).and_then(|rest| std::ffi::CStr::from_bytes_until_nul(rest).ok());
    let name = name.ok_or_else(|| format.damaged("a name lies outside its table"))?.to_bytes();
    spend(format, budget, name.len())?;
    Ok(name)
}

fn spend(format: Format, budget: &mut usize, bytes: usize) -> Result<(), Error> {
    *budget = budget.checked_sub(bytes).ok_or_else(|| format.damaged("its parts overlap many times over"))?;
    Ok(())
}
