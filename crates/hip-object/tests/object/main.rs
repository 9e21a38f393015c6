//! hip-object through its public API.

mod containers;
mod ladder;
mod manual;
mod objects;
mod properties;
mod selection;
mod support;
mod targets;
mod toolchain;
