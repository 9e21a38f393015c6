//! The engine: executes one dispatch of real gfx machine code. It knows nothing of HIP or of ELF.
//!
//! It runs compute kernels as compilers emit them, on every chip from gfx8 to RDNA 4. There is no timing: every
//! instruction ends before the next, and caches are coherent. Registers, shared memory and scratch start out as NaNs.
//! What it lacks is a fault that names the instruction: graphics, scalar stores and atomics, transposing loads,
//! stochastic rounding, and CDNA 4's 6-bit floats and scaled or sparse matrix instructions.

// `decode` turns a family's bits into fields, `ops` says what each operation means, and `bind` joins the two into
// steps. `launch` starts workgroups, and `schedule` runs their steps, through `watch` if they are checked or counted.
mod bind;
mod check;
mod chip;
mod counts;
mod decode;
mod descriptor;
mod dispatch;
mod fault;
mod finding;
mod global;
mod intent;
mod launch;
mod listing;
mod memory;
mod ops;
mod program;
mod report;
mod schedule;
mod view;
mod watch;
mod wave;
mod written;

pub use bind::Class;
pub use check::{Check, Checks};
pub use chip::{Chip, Family, Generic};
pub use counts::{Counts, LaunchCounts};
pub use dispatch::{Dispatch, PRIVATE_APERTURE, SHARED_APERTURE};
pub use fault::FaultKind;
pub use finding::{Finding, Line, Site};
pub use intent::{Intent, SharedArray, Subscript};
#[doc(hidden)]
pub use listing::disassemble;
pub use memory::{Access, Allocation, Memory, Region, Source};
pub use schedule::{Outcome, resident_waves};
pub use view::View;
pub use written::Written;

/// Runs a dispatch to its end, on all cores.
pub fn run(dispatch: &Dispatch<'_>, memory: &dyn Memory) -> Outcome {
    match launch::Launch::new(dispatch, memory) {
        Ok(launch) => schedule::run(&launch),
        Err(trap) => Outcome { fault: Some(report::unplaced(trap, dispatch)), ..Outcome::default() },
    }
}

/// As [`run`], for a caller that wants only the fault.
///
/// # Errors
/// The first fault of any wave. Memory then holds whatever had been written by that time.
pub fn execute(dispatch: &Dispatch<'_>, memory: &dyn Memory) -> Result<(), Box<Finding>> {
    run(dispatch, memory).fault.map_or(Ok(()), |fault| Err(fault.into()))
}
