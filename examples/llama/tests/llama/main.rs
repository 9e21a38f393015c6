//! The model and the program, on the platform that `HIP_PLATFORM` names, and otherwise on the simulator.

mod hub;
mod model;
mod program;
mod reference;
mod tiny;
