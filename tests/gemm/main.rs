//! GEMM through its public API, on the platform that `HIP_PLATFORM` names, and otherwise on the simulator.

mod batches;
mod case;
mod chips;
mod listing;
mod on_gpu;
mod products;
mod refusals;
mod support;
mod table;
