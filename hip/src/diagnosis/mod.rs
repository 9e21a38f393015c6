//! Explanations for failures whose cause lies in the machine.

use hip_sys::compat::Version;

use crate::Platform;

/// Why the runtime lists no GPU.
pub(crate) fn no_device(platform: Platform, version: Version) -> String {
    format!("the {platform} runtime (HIP {version}) lists no GPU")
}

/// What to add to an error about a GPU's target.
pub(crate) fn target_note(platform: Platform) -> Option<String> {
    let value = std::env::var("HSA_OVERRIDE_GFX_VERSION").ok().filter(|_| platform == Platform::Amd && cfg!(unix))?;
    Some(format!("HSA_OVERRIDE_GFX_VERSION={value} is set, and renames every GPU"))
}
