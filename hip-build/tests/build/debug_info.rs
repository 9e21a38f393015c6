//! Objects that a build is given may hold any debug information.

use gimli::{DwAt, DwTag, EndianSlice, LittleEndian, constants as dw};
use object::{Object, ObjectSection};

use crate::support::*;

const SOURCE: &str = "#include <hip/hip_runtime.h>\n\
    typedef float Real; enum Mode { Quick }; struct Base { int a; }; struct Whole : Base { Real b[2][3]; Mode mode; };\n\
    extern \"C\" __global__ void k(Whole* whole) {}";

struct Given {
    package: Package,
    object: Vec<u8>,
}

impl Given {
    fn new(source: &str) -> Self {
        let package = Package::new(source);
        let objects = package.build().targets("gfx900").flag("-g").flag("-fstandalone-debug").objects().unwrap();
        Self { object: objects[0].bytes().into(), package }
    }

    /// The place of the first entry with `tag` and `attribute` in its unit, and that of the attribute in the file.
    /// The headers' types come before `Whole`, and are passed over.
    fn find(&self, tag: DwTag, attribute: DwAt) -> (u32, usize) {
        let file = object::File::parse(&*self.object).unwrap();
        let section = |name| file.section_by_name(name).map_or(Ok(&[][..]), |section| section.data());
        let dwarf = gimli::Dwarf::load(|id| section(id.name()).map(|data| EndianSlice::new(data, LittleEndian)));
        let dwarf = dwarf.unwrap();
        let start = file.section_by_name(".debug_info").unwrap().file_range().unwrap().0 as usize;
        let unit = dwarf.unit(dwarf.units().next().unwrap().unwrap()).unwrap();
        let mut cursor = unit.entries();
        let whole = loop {
            let entry = cursor.next_dfs().unwrap().unwrap();
            let name = entry.attr_value(dw::DW_AT_name).map(|name| dwarf.attr_string(&unit, name).unwrap());
            if name.is_some_and(|name| name.slice() == b"Whole") {
                break entry.offset();
            }
        };
        let mut entries = unit.entries_raw(Some(whole)).unwrap();
        loop {
            let entry = entries.next_offset().0 as u32;
            let Some(layout) = entries.read_abbreviation().unwrap() else { continue };
            for &part in layout.attributes() {
                if (layout.tag(), part.name()) == (tag, attribute) {
                    return (entry, start + entries.next_offset().0);
                }
                entries.read_attribute(part).unwrap();
            }
        }
    }

    /// The warnings and the generated Rust, with `bytes` written over the object at `at`.
    fn build_with(&self, at: usize, bytes: &[u8]) -> (String, String) {
        let mut object = self.object.clone();
        object[at..][..bytes.len()].copy_from_slice(bytes);
        self.package.write("given.co", object);
        let report = self.package.bare_build().object("given.co").try_compile("k").unwrap();
        (report.warnings.concat(), self.package.read("out/k.rs"))
    }
}

#[test]
#[ignore = "needs clang"]
fn a_type_that_is_made_of_itself_has_no_signature() {
    let given = Given::new(SOURCE);
    assert_eq!(given.build_with(0, &[]).0, "");
    let (whole, _) = given.find(dw::DW_TAG_structure_type, dw::DW_AT_name);
    for tag in [dw::DW_TAG_typedef, dw::DW_TAG_array_type, dw::DW_TAG_member, dw::DW_TAG_inheritance] {
        let (itself, at) = given.find(tag, dw::DW_AT_type);
        for target in [itself, whole] {
            assert_says(given.build_with(at, &target.to_le_bytes()).0, &["`k` has no signature", "levels deep"]);
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn a_type_past_the_limits_is_refused_by_name() {
    let doubled: String = (0..36).map(|n| format!("struct T{} {{ T{n} a, b; }};", n + 1)).collect();
    for (types, problem) in [
        (format!("struct T0 {{ char c; }}; {doubled} typedef T36 T;"), "more than 100000 parts"),
        ("typedef char T[1ull << 50];".into(), "more than 1 TiB"),
    ] {
        let given = Given::new(&format!("{FILL}{types} extern \"C\" __global__ void k(T* t) {{}}"));
        let (warnings, rust) = given.build_with(0, &[]);
        assert_says(warnings, &["`k` has no signature", problem]);
        assert_says(rust, &["pub const fill"]);
    }
}

#[test]
#[ignore = "needs clang"]
fn a_line_end_in_a_name_stays_in_its_comment() {
    let given = Given::new(SOURCE);
    for name in ["Quick", "Whole", "whole"] {
        let at = given.object.windows(6).rposition(|bytes| bytes == format!("{name}\0").as_bytes()).unwrap();
        let (_, rust) = given.build_with(at + 1, b"\n@\r@");
        let spoiled = Vec::from_iter(rust.split(['\n', '\r']).skip(1).filter(|line| line.contains('@')));
        assert!(!spoiled.is_empty() && spoiled.iter().all(|line| line.trim_start().starts_with("///")), "{spoiled:?}");
    }
}
