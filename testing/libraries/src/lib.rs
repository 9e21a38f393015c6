//! Helpers for the unit tests of the crates in libraries/. The tests of their public API are in tests/.

pub mod headers;

/// Makes the Rust code in the manual a set of doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../docs/libraries.md")]
    mod libraries {}
    #[doc = include_str!("../../../docs/many-gpus.md")]
    mod many_gpus {}
}
