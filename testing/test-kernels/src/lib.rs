//! Kernels that the workspace's tests share. `kernels/common.hip` says what each one does.
//!
//! A crate that has `hip` gets `CODE` and the signatures from `mod kernels { test_kernels::include_common!(); }`.
//! The others take bytes:
//!
//! ```
//! assert!(test_kernels::object("gfx1030").starts_with(b"\x7fELF"));
//! ```

use hip_object::{CodeObject, Collection, Target, write_archive};

include!(concat!(env!("OUT_DIR"), "/macros.rs"));

/// The archive of `kernels/common.hip`: the default AMD targets, `sm_90` and `compute_75`.
pub static COMMON: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/common.hipk"));

/// The archive of `kernels/init.hip`, whose objects run a kernel as they load: the default AMD targets.
pub static INIT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/init.hipk"));

/// The bare object of [`COMMON`] for exactly `target`. Panics if there is none.
pub fn object(target: &str) -> Vec<u8> {
    object_in(COMMON, target)
}

/// The bare object of `archive` for exactly `target`. Panics if there is none.
pub fn object_in(archive: &[u8], target: &str) -> Vec<u8> {
    unpack(archive, target.parse().expect("a target")).bytes().to_vec()
}

/// An archive that holds [`COMMON`]'s objects for the listed targets alone. Panics if one is not there.
pub fn subset(targets: &str) -> Vec<u8> {
    let targets = Target::parse_list(targets).expect("a list of targets");
    let objects: Vec<_> = targets.into_iter().map(|target| unpack(COMMON, target)).collect();
    write_archive([0; 32], &objects)
}

fn unpack(archive: &[u8], target: Target) -> CodeObject {
    let collection = Collection::parse(archive).expect("an archive");
    let index = collection.offers().iter().position(|offer| offer.target() == target);
    collection
        .unpack(index.unwrap_or_else(|| panic!("no object for {target} in {collection:?}")))
        .expect("a whole object")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_object_has_the_same_kernels_and_only_init_runs_at_load() {
        let names = |object: &CodeObject| {
            object.kernels().iter().map(|kernel| kernel.name.clone()).collect::<std::collections::BTreeSet<_>>()
        };
        let expected = names(&unpack(COMMON, Target::GFX8));
        assert!(expected.contains("axpy"));
        for offer in Collection::parse(COMMON).unwrap().offers() {
            let object = unpack(COMMON, offer.target());
            assert_eq!((names(&object), object.has_init_or_fini()), (expected.clone(), false), "{}", offer.target());
        }
        for offer in Collection::parse(INIT).unwrap().offers() {
            assert!(unpack(INIT, offer.target()).has_init_or_fini(), "{}", offer.target());
        }
    }

    #[test]
    fn a_subset_holds_just_what_was_named() {
        let archive = subset("gfx1030");
        assert_eq!(Collection::parse(&archive).unwrap().offers().len(), 1);
        assert_eq!(object_in(&archive, "gfx1030"), object("gfx1030"));
    }
}
