//! The compiled samples, and writers for the formats that wrap them.

use hip_object::{Collection, Error, Offer, Target};

pub const GFX1030: &[u8] = include_bytes!("fixtures/generated/gfx1030.co");
pub const GFX10_3: &[u8] = include_bytes!("fixtures/generated/gfx10-3-generic.co");
pub const GFX803: &[u8] = include_bytes!("fixtures/generated/gfx803.co");
pub const GFX8: &[u8] = include_bytes!("fixtures/generated/gfx8.co");
pub const CONSTRUCTOR: &[u8] = include_bytes!("fixtures/generated/constructor.co");
pub const COMPRESSED: &[u8] = include_bytes!("fixtures/generated/compressed.hipfb");
pub const SM_80: &[u8] = include_bytes!("fixtures/generated/sm_80.cubin");
pub const SM_90A: &[u8] = include_bytes!("fixtures/generated/sm_90a.cubin");
pub const PTX: &[u8] = include_bytes!("fixtures/generated/compute_75.ptx");

pub const ZLIB: u16 = 0;
pub const ZSTD: u16 = 1;

pub fn target(name: &str) -> Target {
    name.parse().unwrap()
}

pub fn offers(list: &str) -> Vec<Offer> {
    Target::parse_list(list).unwrap().into_iter().map(Offer::new).collect()
}

/// Unpacks everything in a file, and returns the targets with spaces between.
pub fn contents(bytes: &[u8]) -> Result<String, Error> {
    let collection = Collection::parse(bytes)?;
    let names = (0..collection.offers().len()).map(|index| Ok(collection.unpack(index)?.target().to_string()));
    Ok(names.collect::<Result<Vec<_>, Error>>()?.join(" "))
}

pub fn refusal(bytes: &[u8]) -> String {
    contents(bytes).unwrap_err().to_string()
}

pub fn patched(bytes: &[u8], at: usize, new: &[u8]) -> Vec<u8> {
    [&bytes[..at], new, &bytes[at + new.len()..]].concat()
}

pub fn find(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|window| window == part).unwrap()
}

/// An AMDGPU object with another code object version and other `e_flags`.
pub fn labelled(bytes: &[u8], version: u8, flags: u32) -> Vec<u8> {
    patched(&patched(bytes, 8, &[version - 2]), 48, &flags.to_le_bytes())
}

/// The code object version and `e_flags`.
pub fn label(bytes: &[u8]) -> (u8, u32) {
    (bytes[8] + 2, u32::from_le_bytes(bytes[48..52].try_into().unwrap()))
}

pub fn words(numbers: &[usize]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| (number as u64).to_le_bytes()).collect()
}

/// A bundle with no padding, so that its payloads are unaligned. The IDs name no true target.
pub fn bundle(payloads: &[&[u8]]) -> Vec<u8> {
    let host = ("host-x86_64-unknown-linux-gnu-", &[][..]);
    let devices = payloads.iter().map(|&payload| ("hipv4-amdgcn-amd-amdhsa--gfx906", payload));
    let entries: Vec<_> = [host].into_iter().chain(devices).collect();
    let mut bytes = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &words(&[entries.len()])].concat();
    let mut offset = bytes.len() + entries.iter().map(|(id, _)| 24 + id.len()).sum::<usize>();
    for (id, payload) in &entries {
        bytes.extend(words(&[offset, payload.len(), id.len()]));
        bytes.extend(id.bytes());
        offset += payload.len();
    }
    [bytes, payloads.concat()].concat()
}

pub fn compressed(version: u16, method: u16, plain: &[u8]) -> Vec<u8> {
    let stream = match method {
        ZLIB => miniz_oxide::deflate::compress_to_vec_zlib(plain, 1),
        _ => ruzstd::encoding::compress_to_vec(plain, ruzstd::encoding::CompressionLevel::Fastest),
    };
    let size = (plain.len() as u32).to_le_bytes();
    let sizes = match version {
        1 => size.to_vec(),
        2 => [(24 + stream.len() as u32).to_le_bytes(), size].concat(),
        _ => words(&[32 + stream.len(), plain.len()]),
    };
    [&b"CCOB"[..], &version.to_le_bytes(), &method.to_le_bytes(), &sizes, &[0; 8], &stream].concat()
}

/// An x86-64 ELF file whose `.hip_fatbin` section is `section`.
pub fn elf_library(section: &[u8]) -> Vec<u8> {
    let names = b"\0.shstrtab\0.hip_fatbin\0";
    let table = 64 + names.len() + section.len();
    let mut header = patched(&[0; 64], 0, b"\x7fELF\x02\x01\x01");
    header = patched(&header, 16, &[3, 0, 62, 0, 1]);
    header = patched(&header, 40, &words(&[table]));
    header = patched(&header, 52, &[64, 0, 0, 0, 0, 0, 64, 0, 3, 0, 1]);
    let entry = |name: usize, kind: usize, offset, size| words(&[name | kind << 32, 0, 0, offset, size, 0, 1, 0]);
    let entries = [entry(0, 0, 0, 0), entry(1, 3, 64, names.len()), entry(11, 1, 64 + names.len(), section.len())];
    [&header[..], names, section, &entries.concat()].concat()
}

/// A PE file whose `.hip_fat` section is `section`.
pub fn pe_library(section: &[u8]) -> Vec<u8> {
    let mut header = patched(&[0; 128], 0, b"MZ");
    header = patched(&header, 60, b"\x40\0\0\0PE\0\0\x64\x86\x01");
    header = patched(&header, 88, b".hip_fat");
    let fields = [section.len() as u32, 4096, section.len() as u32, 128].map(u32::to_le_bytes);
    [&patched(&header, 96, &fields.concat()), section].concat()
}
