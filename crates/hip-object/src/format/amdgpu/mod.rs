//! AMDGPU code objects, versions 3 to 6.

mod layout;
mod matrix;
mod metadata;

use std::collections::HashSet;

use object::LittleEndian as LE;
use object::elf;
use object::read::elf::{FileHeader, ProgramHeader, Sym};

use self::layout::Symbols;
pub(crate) use self::matrix::has_matrix_instructions;
use self::metadata::Metadata;
use super::elf::{Elf, Symbol, header};
use crate::format::Contents;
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
    let Symbols { exported, all } = layout::check(&elf)?;
    let metadata = read_metadata(&elf)?;
    // The kernel that runs a constructor is not exported.
    let names: HashSet<_> = all.iter().chain(&exported).map(|symbol| symbol.name).collect();
    if let Some(name) =
        metadata.descriptors.iter().find(|name| !name.ends_with(".kd") || !names.contains(name.as_bytes()))
    {
        return Err(FORMAT.damaged(format!("the kernel descriptor {name:.80} is missing")));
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

fn global(symbol: &Symbol) -> Option<Global> {
    let name = str::from_utf8(symbol.name).ok()?;
    let is_variable = symbol.section.is_some() && symbol.entry.st_type() == elf::STT_OBJECT;
    let is_the_compilers = name.ends_with(".kd") || name.starts_with("__hip_cuid_");
    (is_variable && !is_the_compilers).then(|| Global { name: name.into(), size: symbol.entry.st_size(LE) as usize })
}
