//! Why a GPU is missing or misnamed, and what to do. Errors carry the same text, and `hip-doctor` prints it.
//!
//! ```
//! let runtime = hip::Runtime::open(hip::Platform::Amd).ok();
//! for finding in hip::diagnosis::findings(runtime.as_ref()) {
//!     println!("{finding}");
//! }
//! ```

mod causes;
mod machine;
#[cfg(test)]
mod tests;
mod variables;

use std::fmt;

use hip_object::Target;
use machine::Machine;
pub use variables::Variable;

use crate::{Platform, Properties, Runtime};

/// Something that is wrong with this machine's setup.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub cure: String,
}

impl Finding {
    fn new(cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { cause: cause.into(), cure: cure.into() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}. {}", self.cause, self.cure)
    }
}

/// What keeps GPUs from `runtime`, or renames them. If it lists no GPU, there is always a finding.
///
/// With `None`, for when AMD's runtime did not load, it tells what else would be in the way.
pub fn findings(runtime: Option<&Runtime>) -> Vec<Finding> {
    let Some(runtime) = runtime else { return causes::explain(&Machine::this(), None, 0) };
    let (release, listed) = ((runtime.version().major, runtime.version().minor), runtime.devices().len());
    match runtime.platform() {
        Platform::Amd => causes::explain(&Machine::this(), Some(release), listed),
        _ if listed > 0 => target_note(runtime.platform()),
        Platform::Nvidia => causes::explain_nvidia(&Machine::variables_only()),
        Platform::Sim => causes::explain_simulator(release),
    }
}

/// The environment variables that are set, and that change what a program finds or how it runs.
pub fn variables() -> Vec<Variable> {
    variables::of_note(&Machine::variables_only())
}

/// The message for a runtime that lists no GPU.
pub(crate) fn no_device(runtime: &Runtime) -> String {
    let subject = match (runtime.platform(), runtime.library()) {
        (Platform::Nvidia, _) => "the CUDA driver".into(),
        (_, Some(library)) => format!("HIP {} ({})", runtime.version(), library.path().display()),
        (_, None) => format!("HIP {}", runtime.version()),
    };
    let findings: String = findings(Some(runtime)).iter().map(|finding| format!("\n  {finding}")).collect();
    format!("{subject} lists no GPU:{findings}")
}

/// The real chip at a PCI address, if an override is set and this crate knows the chip.
pub(crate) fn chip_behind_override(pci_address: [u32; 3]) -> Option<Target> {
    let is_overridden = !variables::overrides(&Machine::variables_only()).is_empty();
    is_overridden.then(|| machine::chip_at(pci_address)).flatten().filter(|chip| chip.processor().is_some())
}

/// Why a GPU cannot be used, if an override has the runtime run another family's copy and fill kernels on it.
pub(crate) fn broken_by_override(Properties { target, real_target, .. }: &Properties) -> Option<String> {
    let (reported, real) = (target.without_features(), real_target.processor()?);
    let shares_family =
        real.generic().is_some() && real.generic() == reported.processor().and_then(|chip| chip.generic());
    if real.target() == reported || shares_family || real.siblings().any(|sibling| sibling.target() == reported) {
        return None;
    }
    let notes: String = target_note(Platform::Amd).iter().map(|finding| format!("\n{finding}")).collect();
    Some(format!("this {real_target} cannot run the {reported} code that the runtime would give it{notes}"))
}

/// What to add to an error about a GPU's target.
pub(crate) fn target_note(platform: Platform) -> Vec<Finding> {
    let overrides = variables::overrides(&Machine::variables_only());
    match platform {
        // The driver's files give the real targets, and are read only when they matter.
        Platform::Amd if !overrides.is_empty() => variables::overrides(&Machine::this()),
        Platform::Amd | Platform::Sim => overrides,
        Platform::Nvidia => Vec::new(),
    }
}
