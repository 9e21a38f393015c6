//! Bundles, host binaries and archives.

use hip_object::{CodeObject, Collection, Error, Format, Unloadable, limits, write_archive};

use crate::support::*;

const SPIR_V: &[u8] = b"\x03\x02\x23\x07....";

pub fn archive(objects: &[&[u8]]) -> Vec<u8> {
    write_archive([7; 32], &objects.iter().map(|&bytes| CodeObject::parse(bytes).unwrap()).collect::<Vec<_>>())
}

#[test]
fn a_bundles_entries_are_known_by_their_headers_and_not_their_ids() {
    assert_eq!(contents(&bundle(&[GFX8, GFX10_3, SM_90A, PTX])).unwrap(), "gfx8 gfx10-3-generic sm_90a compute_75");
}

#[test]
fn compressed_bundles_of_every_version_and_method() {
    assert_eq!(contents(COMPRESSED).unwrap(), "gfx11-generic gfx906:xnack-");
    let plain = bundle(&[GFX803, GFX1030]);
    for (version, method) in [1, 2, 3].into_iter().flat_map(|version| [(version, ZLIB), (version, ZSTD)]) {
        let bytes = compressed(version, method, &plain);
        assert_eq!(Collection::parse(&bytes).unwrap().unpack(1).unwrap().bytes(), GFX1030);
    }
    assert!(refusal(&patched(COMPRESSED, 4, &[4])).contains("version 4"));
    assert!(refusal(&patched(COMPRESSED, 6, &[2])).contains("method 2"));
    assert!(refusal(&patched(&compressed(3, ZSTD, &plain), 16, &words(&[100]))).starts_with("damaged"));
}

#[test]
fn a_library_holds_a_bundle_for_each_source_file() {
    // The first payload holds a bundle's magic, where a search would take it for the next bundle.
    let decoy = [GFX803, b"__CLANG_OFFLOAD_BUNDLE__"].concat();
    let version_1 = |method| compressed(1, method, &bundle(&[GFX8]));
    let parts = [bundle(&[&decoy]), vec![0; 99], version_1(ZSTD), version_1(ZLIB), COMPRESSED.to_vec(), vec![0; 7]];
    for library in [elf_library(&parts.concat()), pe_library(&parts.concat())] {
        assert_eq!(Collection::parse(&library).unwrap().format(), Format::HostBinary);
        assert_eq!(contents(&library).unwrap(), "gfx803 gfx8 gfx8 gfx11-generic gfx906:xnack-");
    }
    assert_eq!(contents(&elf_library(&[])), Err(Unloadable::HostOnly.into()));
    assert!(refusal(&elf_library(b"HIPK")).contains("other than offload bundles"));
}

#[test]
fn a_librarys_targets_are_listed_from_its_first_bundle() {
    let listed = |library: &[u8]| hip_object::host_targets(library).unwrap();
    let mut plain = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
    plain.extend(words(&[3]));
    for id in
        ["host-x86_64-unknown-linux--", "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-", "hip-amdgcn-amd-amdhsa--gfx1100"]
    {
        plain.extend(words(&[4096, 1, id.len()]).into_iter().chain(id.bytes()));
    }
    plain.resize(700_000, 7);
    for section in [compressed(1, 0, &plain), compressed(3, 1, &plain), plain] {
        assert_eq!(listed(&elf_library(&section)), [target("gfx90a:xnack-"), target("gfx1100")]);
    }
    let clangs: Vec<_> = Collection::parse(COMPRESSED).unwrap().offers().iter().map(|offer| offer.target()).collect();
    assert_eq!(listed(&pe_library(COMPRESSED)), clangs);
}

#[test]
fn entries_that_cannot_be_loaded_are_skipped_unless_they_are_all() {
    let bytes = bundle(&[SPIR_V, GFX1030]);
    let collection = Collection::parse(&bytes).unwrap();
    assert_eq!((collection.offers().len(), &collection.skipped()[0].error), (1, &Unloadable::SpirV.into()));
    assert_eq!(contents(&bundle(&[SPIR_V])), Err(Unloadable::SpirV.into()));
    assert_eq!(contents(&bundle(&[])), Err(Unloadable::NoEntries(Format::Bundle).into()));
    assert_eq!(contents(&bundle(&[COMPRESSED])), Err(Error::NotBare(Format::CompressedBundle)));
}

#[test]
fn limits_are_checked_before_the_work() {
    let too_large = |bytes: Vec<u8>, expected| {
        assert!(matches!(contents(&bytes), Err(Error::TooLarge { limit, .. }) if limit == expected));
    };
    too_large(patched(&bundle(&[GFX8]), 24, &words(&[usize::MAX])), limits::ENTRIES);
    too_large(patched(COMPRESSED, 16, &words(&[1 << 40])), limits::UNPACKED_SIZE);
    too_large(patched(&archive(&[GFX8]), 44, &[0xff; 4]), limits::ENTRIES);
    too_large(patched(&archive(&[GFX8]), 54, &words(&[1 << 40])), limits::UNPACKED_SIZE);
}

#[test]
fn entries_cannot_share_a_payload() {
    let bytes = bundle(&[GFX8, b"x"]);
    let first = find(&bytes, b"hipv4") - 24;
    assert!(refusal(&patched(&bytes, first + 55, &bytes[first..first + 16])).contains("overlap"));
}

#[test]
fn an_archive_gives_back_what_went_in() {
    let objects = [GFX8, GFX10_3, CONSTRUCTOR, SM_90A, PTX];
    let bytes = archive(&objects);
    assert!(bytes.len() < objects.concat().len() / 2);
    let collection = Collection::parse(&bytes).unwrap();
    assert_eq!(collection.source_hash(), Some([7; 32]));
    for (index, object) in objects.into_iter().enumerate() {
        assert_eq!(collection.unpack(index), CodeObject::parse(object));
    }
    assert_eq!(collection.unpack(5), Err(Error::NoSuchObject));
}

#[test]
fn an_archive_unpacks_only_the_object_that_is_asked_for() {
    let mut bytes = archive(&[GFX8, GFX1030]);
    *bytes.last_mut().unwrap() ^= 1;
    let collection = Collection::parse(&bytes).unwrap();
    assert_eq!(collection.unpack(0).unwrap().bytes(), GFX8);
    assert!(collection.unpack(1).unwrap_err().to_string().contains("checksum"));
}

#[test]
fn an_archives_header_is_stable_and_checked() {
    let bytes = archive(&[GFX1030]);
    let index = [&b"\x01\0\0\0\x07gfx1030\x04"[..], &words(&[GFX1030.len(), bytes.len() - 73])].concat();
    assert_eq!(bytes[..73], [&b"\x89HIPK\r\n\x1a\x01\0\0\0"[..], &[7; 32], &index].concat());
    assert!(refusal(&patched(&bytes, 8, &[2])).contains("version 2"));
    assert!(refusal(&patched(&bytes, 49, b"gfx1100")).contains("holds other code"));
    assert!(refusal(&[&bytes[..5], &bytes[6..]].concat()).contains(".gitattributes"));
}
