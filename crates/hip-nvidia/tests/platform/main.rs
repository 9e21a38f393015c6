//! The tables over NVIDIA's real libraries.
#![allow(clippy::undocumented_unsafe_blocks, reason = "each call is on locals and handles that the test holds")]

mod driver;
mod nvrtc;
