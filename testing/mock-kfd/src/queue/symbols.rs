//! Finds a kernel's name from the address of its descriptor.
//!
//! The runtime's loader copies whole segments to the device, so the ELF header and the dynamic symbols lie a little
//! below the descriptor. Section headers do not, which rules out an ordinary ELF reader.

use std::ffi::CStr;

use hip_sim::gpu::{Access, Memory};

use crate::abi::PAGE;
use crate::view::{Bytes, View};

const PROGRAM_HEADER_BYTES: usize = 56;
const DYNAMIC_ENTRY_BYTES: usize = 16;
const SYMBOL_BYTES: usize = 24;

const PT_DYNAMIC: u32 = 2;
const DT_HASH: u64 = 4;
const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;
const DT_STRSZ: u64 = 10;

pub struct Kernel {
    pub name: String,
    pub elf_flags: u32,
}

pub fn identify(view: &View, descriptor: u64) -> Option<Kernel> {
    let first_page = view.region(descriptor, Access::Read).ok()?.start / PAGE;
    (first_page..=descriptor / PAGE).rev().find_map(|page| {
        let base = page * PAGE;
        let header = view.read(base, 64).ok().filter(|header| header.0.starts_with(b"\x7fELF"))?;
        let symbol =
            symbol_at(descriptor - base, &header, |offset, size| view.read(base.checked_add(offset)?, size).ok())?;
        Some(Kernel { name: symbol.strip_suffix(".kd")?.into(), elf_flags: header.u32(48) })
    })
}

fn symbol_at(value: u64, header: &Bytes, read: impl Fn(u64, u64) -> Option<Bytes>) -> Option<String> {
    let starts = |table: &Bytes, entry_bytes| (0..table.0.len()).step_by(entry_bytes);

    let segments = read(header.u64(32), u64::from(header.u16(56)) * PROGRAM_HEADER_BYTES as u64)?;
    let segment = starts(&segments, PROGRAM_HEADER_BYTES).find(|&at| segments.u32(at) == PT_DYNAMIC)?;
    let dynamic = read(segments.u64(segment + 16), segments.u64(segment + 32))?;
    let tag =
        |tag| starts(&dynamic, DYNAMIC_ENTRY_BYTES).find(|&at| dynamic.u64(at) == tag).map(|at| dynamic.u64(at + 8));

    let symbol_count = read(tag(DT_HASH)?, 8)?.u32(4);
    let symbols = read(tag(DT_SYMTAB)?, u64::from(symbol_count) * SYMBOL_BYTES as u64)?;
    let symbol = starts(&symbols, SYMBOL_BYTES).find(|&at| symbols.u64(at + 8) == value)?;
    let names = read(tag(DT_STRTAB)?, tag(DT_STRSZ)?)?;
    let name = CStr::from_bytes_until_nul(names.0.get(symbols.u32(symbol) as usize..)?).ok()?;
    Some(name.to_string_lossy().into_owned())
}
