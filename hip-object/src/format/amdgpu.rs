//! AMDGPU code objects, versions 3 to 6.

use std::collections::HashMap;

use object::LittleEndian as LE;
use object::elf::{self, Rela64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};

use super::cursor::Cursor;
use super::elf::{Elf, Symbol, header};
use super::metadata::Metadata;
use crate::code_object::Contents;
use crate::target::{Arch, Features};
use crate::{Error, Format, Global, Offer, Target, Unloadable};

const FORMAT: Format = Format::Amdgpu;

const OS_ABI_AT: usize = 7;
const ABI_VERSION_AT: usize = 8;
const FLAGS_AT: usize = 48;
const OS_ABI_HSA: u8 = 64;
/// ELF ABI version 0 is code object version 2.
const FIRST_VERSION: u8 = 2;
const XNACK_SHIFT: u32 = 8;
const SRAMECC_SHIFT: u32 = 10;
const METADATA_NOTE: u32 = 32;
const DESCRIPTOR_SIZE: u64 = 64;
/// What gfx802 and gfx805 must allocate, and so the mark of a portable gfx8 build.
const GFX8_SCALAR_REGISTERS: u32 = 96;

/// What the ELF header says.
struct Label {
    version: u8,
    flags: u32,
}

impl Label {
    fn read(bytes: &[u8]) -> Result<Self, Error> {
        let header = header(FORMAT, bytes)?;
        let version = bytes[ABI_VERSION_AT].saturating_add(FIRST_VERSION);
        match (bytes[OS_ABI_AT], version, header.e_type(LE)) {
            (OS_ABI_HSA, 3..=6, elf::ET_DYN) => Ok(Self { version, flags: header.e_flags(LE).0 }),
            (OS_ABI_HSA, 2, _) => Err(Unloadable::Version2.into()),
            (OS_ABI_HSA, _, elf::ET_REL) => Err(Unloadable::Unlinked.into()),
            (OS_ABI_HSA, 7.., _) => Err(Error::UnknownVersion { format: FORMAT, version: version.into() }),
            (OS_ABI_HSA, ..) => Err(FORMAT.damaged("it is not a shared object")),
            (other, ..) => Err(Unloadable::OsAbi(other).into()),
        }
    }

    /// A mode's two bits: 0 for a chip without it, then any, off and on.
    fn mode(&self, shift: u32) -> u32 {
        (self.flags >> shift) & 3
    }

    fn processor(&self) -> Option<Target> {
        Target::from_machine(self.flags as u8)
    }

    /// gfx803 has no xnack mode, so only the portable build says "any".
    fn may_be_gfx8(&self) -> bool {
        self.version > 3 && self.mode(XNACK_SHIFT) == 1 && self.processor().is_some_and(|it| it.arch == Arch::GFX803)
    }

    fn offer(&self, processor: Target) -> Result<Offer, Error> {
        let is_versioned = self.version == 6 && self.flags >> 24 != 0;
        FORMAT.require(is_versioned || !processor.is_generic(), "its generic target has no generic version")?;
        let [xnack, sramecc] = match self.version {
            // Version 3 has one bit for each mode, and no way to say "any".
            3 => [0x100, 0x200].map(|bit| Some(self.flags & bit != 0)),
            _ => [XNACK_SHIFT, SRAMECC_SHIFT].map(|shift| (self.mode(shift) > 1).then_some(self.mode(shift) == 3)),
        };
        // Version 3 predates every chip that is missing from the table and has a mode.
        let has = processor.features().unwrap_or(Features { xnack: self.version > 3, sramecc: self.version > 3 });
        let (xnack, sramecc) = (xnack.filter(|_| has.xnack), sramecc.filter(|_| has.sramecc));
        Ok(Offer { target: Target { xnack, sramecc, ..processor }, version: Some(self.version) })
    }
}

/// What the object is for, from its header alone where that is enough.
pub(crate) fn peek(bytes: &[u8]) -> Result<Offer, Error> {
    let label = Label::read(bytes)?;
    match label.processor() {
        Some(processor) if !label.may_be_gfx8() => label.offer(processor),
        _ => Ok(read(bytes)?.offer),
    }
}

pub(crate) fn read(bytes: &[u8]) -> Result<Contents, Error> {
    let label = Label::read(bytes)?;
    let elf = Elf::parse(FORMAT, bytes)?;
    elf.check_apparent_length()?;
    let image = Image::new(&elf)?;
    let (exported, all) = (elf.symbols(elf::SHT_DYNSYM)?, elf.symbols(elf::SHT_SYMTAB)?);
    check_symbols(&elf, &exported)?;
    check_symbols(&elf, &all)?;
    check_relocations(&elf, &image, exported.len())?;

    let metadata = read_metadata(&elf)?;
    // The kernel that runs a constructor is not exported.
    let by_name: HashMap<_, _> = all.iter().chain(&exported).map(|symbol| (symbol.name, symbol)).collect();
    for name in &metadata.descriptors {
        let symbol = by_name.get(name.as_bytes());
        check_descriptor(&image, symbol.ok_or_else(|| FORMAT.damaged(format!("the symbol {name:.80} is missing")))?)?;
    }

    let is_portable = || metadata.kernels.iter().all(|it| it.scalar_registers == Some(GFX8_SCALAR_REGISTERS));
    let processor = match label.processor() {
        Some(_) if label.may_be_gfx8() && is_portable() => Target::GFX8,
        Some(processor) => processor,
        None => unlisted_processor(&label, &metadata)?,
    };
    Ok(Contents {
        offer: label.offer(processor)?,
        globals: exported.iter().filter_map(global).collect(),
        has_init_or_fini: metadata.has_init_or_fini,
        kernels: metadata.kernels,
    })
}

/// Writes `label` into a validated object. Runtimes take the target from these five bytes, and not from the metadata.
pub(crate) fn relabel(bytes: &mut [u8], label: Offer) {
    let Offer { target, version } = label;
    let version = version.unwrap_or(bytes[ABI_VERSION_AT] + FIRST_VERSION);
    bytes[ABI_VERSION_AT] = version - FIRST_VERSION;
    // An object for a chip that the table lacks only ever changes its version.
    let (Some(machine), Some(has)) = (target.machine(), target.features()) else { return };
    bytes[FLAGS_AT] = machine;
    if version > 3 {
        let bits = |has: bool, mode: Option<bool>| if has { mode.map_or(1, |on| 2 + u32::from(on)) } else { 0 };
        let flags = u32::from(machine)
            | bits(has.xnack, target.xnack) << XNACK_SHIFT
            | bits(has.sramecc, target.sramecc) << SRAMECC_SHIFT;
        bytes[FLAGS_AT..FLAGS_AT + 4].copy_from_slice(&flags.to_le_bytes());
    }
}

/// A chip that is newer than our table still has its name in the metadata.
fn unlisted_processor(label: &Label, metadata: &Metadata) -> Result<Target, Error> {
    let named = metadata.target.and_then(|name| Target::from_device(name).ok());
    let unlisted = named.filter(|target| target.features().is_none() && target.misnomer().is_none());
    let unknown = || FORMAT.damaged(format!("processor number {:#x} is unknown", label.flags as u8));
    Ok(unlisted.ok_or_else(unknown)?.without_features())
}

fn read_metadata<'a>(elf: &Elf<'a>) -> Result<Metadata<'a>, Error> {
    let mut metadata = Metadata::default();
    let (mut found, mut end) = (false, 0);
    for segment in elf.segments {
        let Some(mut notes) = segment.notes(LE, elf.bytes).map_err(|error| FORMAT.damaged(error))? else { continue };
        FORMAT.require(segment.p_offset(LE) >= end, "its notes overlap")?;
        end = segment.p_offset(LE) + segment.p_filesz(LE);
        // An object that was linked from several has a note from each.
        while let Some(note) = notes.next().map_err(|error| FORMAT.damaged(error))? {
            if note.name() == b"AMDGPU" && note.n_type(LE).0 == METADATA_NOTE {
                metadata.add(note.desc())?;
                found = true;
            }
        }
    }
    FORMAT.require(found, "it has no metadata note")?;
    Ok(metadata)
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
            let is_loaded = section.sh_flags(LE).0 & elf::SHF_ALLOC.0 != 0 && section.sh_size(LE) > 0;
            let is_inside = image.find(section.sh_addr(LE), section.sh_size(LE)).is_some();
            FORMAT.require(!is_loaded || is_inside, "a section lies outside the segments")?;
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

fn check_symbols(elf: &Elf, symbols: &[Symbol]) -> Result<(), Error> {
    for Symbol { entry, section, .. } in symbols {
        if let (Some(index), elf::STT_OBJECT | elf::STT_FUNC) = (section, entry.st_type()) {
            let section = elf.sections[*index].header;
            let offset = entry.st_value(LE).checked_sub(section.sh_addr(LE));
            let end = offset.and_then(|offset| offset.checked_add(entry.st_size(LE)));
            FORMAT.require(end.is_some_and(|end| end <= section.sh_size(LE)), "a symbol lies outside its section")?;
        }
    }
    Ok(())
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

fn global(symbol: &Symbol) -> Option<Global> {
    let name = str::from_utf8(symbol.name).ok()?;
    let is_variable = symbol.section.is_some() && symbol.entry.st_type() == elf::STT_OBJECT;
    let is_the_compilers = name.ends_with(".kd") || name.starts_with("__hip_cuid_");
    (is_variable && !is_the_compilers).then(|| Global { name: name.into(), size: symbol.entry.st_size(LE) as usize })
}
