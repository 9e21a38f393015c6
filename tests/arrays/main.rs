//! Reductions, prefix sums, softmax and casts through their public API, on the platform that `HIP_PLATFORM` names, and
//! otherwise on the simulator.

mod cast;
mod chips;
mod huge;
mod reduce;
mod scan;
mod softmax;
mod support;
