//! Helpers for the unit tests of the crates in libraries/. The tests of their public API are in tests/.

pub mod headers;
