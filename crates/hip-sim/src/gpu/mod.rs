//! The engine: executes one dispatch of real gfx machine code. It knows nothing of HIP or of ELF.
//!
//! It runs compute kernels as compilers emit them, on every chip from gfx8 to RDNA 4. There is no timing: waits for
//! counters do nothing, and caches are always coherent. Registers, shared memory and scratch start out as NaNs.
//! What it lacks is a fault that names the instruction: graphics, scalar stores and atomics, transposing loads,
//! stochastic rounding, and CDNA 4's 6-bit floats and scaled or sparse matrix instructions.

// `decode` turns a family's bits into fields, `ops` says what each operation means, and `bind` joins the two into
// steps. `launch` starts workgroups, and `schedule` runs their steps.
mod bind;
mod chip;
mod decode;
mod descriptor;
mod dispatch;
mod fault;
mod global;
mod launch;
mod listing;
mod memory;
mod ops;
mod program;
mod schedule;
mod wave;

pub use chip::{Chip, Family, Generic};
pub use dispatch::{Dispatch, PRIVATE_APERTURE, SHARED_APERTURE};
pub use fault::{Fault, FaultKind};
#[doc(hidden)]
pub use listing::disassemble;
pub use memory::{Access, Memory, Region};

/// Runs a dispatch to its end, on all cores.
///
/// # Errors
/// The first fault of any wave. Memory then holds whatever had been written by that time.
pub fn execute(dispatch: &Dispatch<'_>, memory: &dyn Memory) -> Result<(), Fault> {
    schedule::run(&launch::Launch::new(dispatch, memory).map_err(|trap| trap.into_fault(dispatch, ""))?)
}
