//! The engine: executes one dispatch of real gfx machine code. It knows nothing of HIP or of ELF.

mod chip;
mod dispatch;
mod fault;
mod memory;

pub use chip::{Chip, Family, Generic};
pub use dispatch::{Dispatch, PRIVATE_APERTURE, SHARED_APERTURE};
pub use fault::{Fault, FaultKind};
pub use memory::{Access, Memory, Region};

/// Runs a dispatch to its end, on all cores.
///
/// # Errors
/// The first fault of any wave. Memory then holds whatever had been written by that time.
pub fn execute(dispatch: &Dispatch<'_>, _memory: &dyn Memory) -> Result<(), Fault> {
    let report = format!("kernel `{}`: no instruction of {} is simulated", dispatch.kernel_name, dispatch.chip.name());
    Err(Fault { kind: FaultKind::Unsupported, address: None, report })
}
