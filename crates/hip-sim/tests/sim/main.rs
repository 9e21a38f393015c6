//! Tests of the simulator through its public API.

mod engine;
mod table;
