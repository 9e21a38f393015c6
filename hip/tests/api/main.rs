//! The public API, on the platform that `HIP_PLATFORM` names, or else on the simulator.

mod arguments;
mod callbacks;
mod choosing;
mod choosing_on_rocm;
mod common;
mod contexts;
mod devices;
mod errors;
mod graphs;
mod hazards;
mod host_memory;
mod interop;
mod launch;
mod memory;
mod process;
mod releases;
mod rtc;
mod scopes;
mod staging;
mod streams;
mod unwritten;
