//! Kernels that use much of Rust and all of hip-device. Only those in `raw` have `unsafe`.

#![no_std]
#![deny(unsafe_code)]
#![allow(missing_docs, clippy::missing_safety_doc)]

mod cooperative;
mod failures;
mod language;
mod maps;
#[allow(unsafe_code)]
mod raw;
mod rows;

pub use {cooperative::*, failures::*, language::*, maps::*, raw::*, rows::*};
