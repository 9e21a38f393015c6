//! GEMM through its public API, on the platform that `HIP_PLATFORM` names, and otherwise on the simulator.

mod case;
mod chips;
mod products;
mod refusals;
mod support;
mod table;
