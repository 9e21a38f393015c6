//! Bare objects.

use hip_object::ArgumentKind::{Pointer, Unknown, Value};
use hip_object::{Access, CodeObject, Error, Format, Kernel, Unloadable};

use crate::support::*;

fn layout(kernel: &Kernel) -> Vec<(usize, usize)> {
    kernel.arguments.iter().map(|argument| (argument.offset, argument.size)).collect()
}

fn ptx(body: &str) -> Result<CodeObject, Error> {
    CodeObject::parse(format!("/* .entry no() {{ */ .version 8.0\n.target sm_90a, debug\n{body}"))
}

/// Where the header of the first section of that type is.
fn section_header(bytes: &[u8], kind: u8) -> usize {
    (word(bytes, 40)..bytes.len()).step_by(64).find(|&at| bytes[at + 4] == kind).unwrap()
}

fn word(bytes: &[u8], at: usize) -> usize {
    u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap()) as usize
}

#[test]
fn every_format_tells_the_same_of_the_same_source() {
    let samples = [(GFX1030, "gfx1030", Some(4), 32), (GFX10_3, "gfx10-3-generic", Some(6), 32)];
    let samples = samples.into_iter().chain([(GFX803, "gfx803", Some(4), 64), (GFX8, "gfx8", Some(4), 64)]);
    let nvidia = [(SM_80, "sm_80", None, 32), (SM_90A, "sm_90a", None, 32), (PTX, "compute_75", None, 32)];
    for (bytes, name, version, wave_size) in samples.chain(nvidia) {
        let object = CodeObject::parse(bytes).unwrap();
        assert_eq!((object.target(), object.version(), object.kernels().len()), (target(name), version, 3));
        assert!(!object.has_init_or_fini());

        let rotate = object.kernel("rotate").unwrap();
        assert_eq!(layout(rotate), [(0, 4), (8, 8), (16, 8), (24, 4)], "{name}");
        assert_eq!((rotate.max_block_size, rotate.shared_memory, rotate.wave_size), (Some(128), 256, wave_size));
        assert_eq!(rotate.vector_registers.is_some_and(|count| count > 0), bytes != PTX);
        let pointer = if version.is_some() { Pointer } else { Unknown };
        assert!(rotate.arguments.iter().map(|argument| argument.kind).eq([Value, pointer, pointer, Value]));
        assert_eq!(layout(object.kernel("mix").unwrap()), [(0, 1), (8, 24), (32, 2), (40, 8)], "{name}");
        assert_eq!(layout(object.kernel("nothing").unwrap()), []);

        let mut globals: Vec<_> = object.globals().iter().map(|global| (&*global.name, global.size)).collect();
        globals.sort();
        assert_eq!(globals, [("counter", 4), ("last", 8), ("weights", 16)], "{name}");
    }
}

#[test]
fn restrict_pointers_record_their_access() {
    let object = CodeObject::parse(GFX1030).unwrap();
    let access = object.kernel("rotate").unwrap().arguments.iter().map(|argument| argument.access);
    assert!(access.eq([None, Some(Access::ReadOnly), Some(Access::WriteOnly), None]));
}

#[test]
fn constructors_are_reported_and_hidden_arguments_are_not() {
    let object = CodeObject::parse(CONSTRUCTOR).unwrap();
    assert_eq!((object.target(), object.version()), (target("gfx90a:xnack+"), Some(5)));
    assert!(object.has_init_or_fini());
    find(CONSTRUCTOR, b"hidden_block_count_x");
    assert_eq!(layout(object.kernel("amdgcn.device.init").unwrap()), []);
}

#[test]
fn modes_are_read_by_the_objects_version() {
    for (version, flags, name) in [
        (4, 0x53f, "gfx90a"),
        (5, 0xe3f, "gfx90a:sramecc+:xnack-"),
        (6, 0x0100_0b5f, "gfx9-4-generic:sramecc-:xnack+"),
        (3, 0x12f, "gfx906:sramecc-:xnack+"),
        (3, 0x22f, "gfx906:sramecc+:xnack-"),
        (3, 0x2a, "gfx803"),
    ] {
        assert_eq!(contents(&labelled(GFX1030, version, flags)).unwrap(), name);
    }
}

#[test]
fn gfx8_needs_both_of_its_marks() {
    assert_eq!(contents(&labelled(GFX803, 4, 0x12a)).unwrap(), "gfx803");
    assert_eq!(contents(&labelled(GFX8, 4, 0x2a)).unwrap(), "gfx803");
}

#[test]
fn a_future_chip_is_named_by_its_metadata() {
    let unlisted = labelled(GFX1030, 6, 0xf0);
    assert_eq!(contents(&patched(&unlisted, find(GFX1030, b"--gfx1030"), b"--gfx1399")).unwrap(), "gfx1399");
    assert!(refusal(&unlisted).contains("0xf0"));
}

#[test]
fn older_cubins_keep_the_target_in_their_flags() {
    let old = |flags: u32| patched(&patched(SM_80, 7, &[51, 7]), 48, &flags.to_le_bytes());
    assert_eq!(contents(&old(0x4b_055a)).unwrap(), "sm_90");
    assert_eq!(contents(&old(0x4b_0d5a)).unwrap(), "sm_90a");
    assert_eq!(contents(&patched(SM_80, 48, &0x600_640a_u32.to_le_bytes())).unwrap(), "sm_100a");
}

#[test]
fn what_cannot_be_loaded_is_refused_by_name() {
    for (bytes, expected, word) in [
        (patched(GFX1030, 8, &[0]), Unloadable::Version2, "v2"),
        (patched(GFX1030, 16, &[1]), Unloadable::Unlinked, "unlinked"),
        (patched(SM_80, 16, &[1]), Unloadable::Unlinked, "unlinked"),
        (patched(GFX1030, find(GFX1030, b".strtab"), b"X"), Unloadable::Stripped, "strip"),
        (patched(GFX1030, 7, &[65]), Unloadable::OsAbi(65), "PAL"),
        (patched(GFX1030, 7, &[66, 0]), Unloadable::OsAbi(66), "Mesa"),
        (b"BC\xc0\xde....".to_vec(), Unloadable::Bitcode, "bitcode"),
        (b"\x03\x02\x23\x07....".to_vec(), Unloadable::SpirV, "SPIR-V"),
        (b"\x50\xed\x55\xba....".to_vec(), Unloadable::Fatbin, "fatbin"),
        (b"version https://git-lfs.github.com/spec/v1\n".to_vec(), Unloadable::GitLfsPointer, "LFS"),
    ] {
        assert_eq!(contents(&bytes), Err(expected.into()));
        assert!(refusal(&bytes).contains(word));
    }
    assert!(refusal(&patched(GFX1030, 8, &[5])).contains("version 7"));
    assert_eq!(contents(b""), Err(Error::Empty));
    assert_eq!(contents(b"__global__ void source() {}"), Err(Error::Unrecognised));
    assert_eq!(CodeObject::parse(COMPRESSED), Err(Error::NotBare(Format::CompressedBundle)));
}

#[test]
fn whatever_a_runtime_would_follow_out_of_the_object_is_refused() {
    let far = words(&[1 << 32]);
    let (symbols, relocations) = (section_header(GFX1030, 11), section_header(GFX1030, 4));
    let (symbol, relocation) = (word(GFX1030, symbols + 24) + 24, word(GFX1030, relocations + 24));
    for (at, new, cause) in [
        (32, &far[..], "segment table"),
        (40, &far, "section table"),
        (40, &[0; 8], "no section table"),
        (62, &[99], "section names"),
        (64 + 56 + 32, &far, "a segment"),
        (64 + 56 + 40, &[0; 8], "impossible size"),
        (relocations + 4, &[0], "no type"),
        (symbols + 54, &[1], "alignment"),
        (word(GFX1030, section_header(GFX1030, 3) + 24), &[1], "table of names"),
        (section_header(GFX1030, 7) + 4, &[1], ".note"),
        (symbol + 4, &[0x1a], "version 2"),
        (symbol + 6, &[0xf1, 0xff], "outside its section"),
        (find(GFX1030, b"amdhsa.kernels"), b"X", "no list of kernels"),
        (symbols + 16, &far, "outside the segments"),
        (symbols + 32, &far, "a section"),
        (symbols + 40, &[99], "no names"),
        (symbols + 56, &[0], "wrong size"),
        (symbol, &[0xff; 4], "a name"),
        (symbol + 6, &[99], "symbol's section"),
        (symbol + 16, &far, "outside its section"),
        (relocations + 40, &[99], "missing section"),
        (relocation, &far, "a relocation"),
        (relocation + 12, &[99], "a relocation"),
        (find(GFX1030, b"AMDGPU\0"), b"X", "no metadata"),
        (find(GFX1030, b"rotate.kd"), b"X", "Xotate.kd is missing"),
        (find(GFX1030, b".kernarg_segment_size") + 21, &[8], "outside their block"),
        (find(GFX1030, b".wavefront_size") + 15, &[48], "wave size"),
    ] {
        let message = refusal(&patched(GFX1030, at, new));
        assert!(message.starts_with("damaged") && message.contains(cause), "{cause}: {message}");
    }
}

#[test]
fn metadata_is_bounded_in_depth_and_not_trusted_for_lengths() {
    let note = find(GFX1030, b"AMDGPU\0") + 8;
    let nested = [&b"\x81\xa1x"[..], &[0x91; 100]].concat();
    assert!(matches!(contents(&patched(GFX1030, note, &nested)), Err(Error::TooLarge { limit: 32, .. })));
    assert!(refusal(&patched(GFX1030, note, b"\x81\xa1x\xdb\xff\xff\xff\xff")).contains("truncated"));
}

#[test]
fn ptx_reads_the_same_however_it_was_saved() {
    let clean = CodeObject::parse(PTX).unwrap();
    assert_eq!(clean.bytes(), [PTX, b"\0"].concat());
    let text = str::from_utf8(PTX).unwrap();
    let utf16 = || [0xfeff].into_iter().chain(text.encode_utf16());
    let (little, big) = (utf16().flat_map(u16::to_le_bytes).collect(), utf16().flat_map(u16::to_be_bytes).collect());
    for saved in [format!("\u{feff}{text}").into_bytes(), format!("{text}\0\0").into(), little, big] {
        assert_eq!(CodeObject::parse(saved).unwrap(), clean);
    }
    assert_eq!(CodeObject::parse(text.replace('\n', "\r\n")).unwrap().kernels(), clean.kernels());
}

#[test]
fn handwritten_ptx_is_understood() {
    let object = ptx(r#"
        .file 1 "odd { name.cu"
        .extern .global .u32 elsewhere;
        .global .attribute(.managed) .align 4 .v2 .f32 grid[2][0x3] = {{1, 2}, {3, 4}}, lone;
        .extern .shared .align 16 .b8 dynamic[];
        .shared .u32 common[8], unused[99];
        .func (.param .b32 out) helper(.param .b64 in) { ld.global.u32 %r1, [lone]; }
        .entry later(.param .u32 n);
        .entry k(.param .u8 a, .param .u64 .ptr.global.align 1 p, .param .f64 d, .param .align 64 .b8 map[128])
        .reqntid 16, 4
        .pragma "nounroll";
        {
            .loc 1 2 3
            .shared .b8 odd[3]; .shared .align 8 .b8 tile[16];
            ld.shared.u32 %r1, [common]; st.shared.u32 [common+4], %r1; { mov.u32 %r2, dynamic; }
        }
        .section .debug_info { .b8 1 }
    "#)
    .unwrap();
    let [kernel] = object.kernels() else { panic!("{:?}", object.kernels()) };
    assert_eq!(object.target(), target("compute_90a"));
    assert_eq!(layout(kernel), [(0, 1), (8, 8), (16, 8), (64, 128)]);
    assert!(kernel.arguments.iter().map(|argument| argument.kind).eq([Value, Pointer, Value, Value]));
    assert_eq!((kernel.required_block, kernel.max_block_size, kernel.shared_memory), (Some([16, 4, 1]), Some(64), 56));
    assert!(object.globals().iter().map(|global| (&*global.name, global.size)).eq([("grid", 48), ("lone", 8)]));
}

#[test]
fn damaged_ptx_is_refused() {
    for (body, cause) in [
        (".entry k() { { }", "truncated"),
        (".entry k(.param .u32", "truncated"),
        (".entry k() {}\0.entry other() {}", "NUL"),
        (".entry k(.param .align 0 .b8 a[4]) {}", "power of two"),
        (".global .b64 a[4294967296][4294967296];", "overflows"),
    ] {
        assert!(ptx(body).unwrap_err().to_string().contains(cause), "{body}");
    }
    assert!(refusal(b".version 8.0").contains("no .target"));
}
