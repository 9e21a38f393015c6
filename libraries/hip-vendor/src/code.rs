//! Whether one of AMD's libraries has kernels for a GPU. If it has none, calling it aborts or crashes.

use std::ffi::CStr;
use std::fs::File;
use std::path::Path;

use hip::object::{Loader, Offer, Target, host_targets, select};
use hip::sys::compat::{self, Version};
use hip::sys::hipDeviceProp_tR0600;
use hip::{Device, Error, ErrorKind, Result};

/// Checks that the library called `name`, whose kernels are in `file`, can run on `device`.
///
/// A file that does not list its targets passes, since it may compile its kernels at run time or keep them elsewhere.
///
/// # Errors
/// [`ErrorKind::NoCode`], which lists the GPUs that it was built for.
pub fn require_code(name: &str, file: &Path, device: &Device) -> Result<()> {
    let Some(targets) = targets_of(file).filter(|targets| !targets.is_empty()) else { return Ok(()) };
    let mut raw = 0;
    // SAFETY: the call writes one integer.
    unsafe { device.table().hipRuntimeGetVersion(&mut raw)? }.result()?;
    let version = Version::from_raw(raw);
    let offers: Vec<_> = targets.iter().copied().map(Offer::new).collect();
    let loader = Loader::hip(version.major, version.minor).relabelling(false);
    let lacks = |gpu: &Target| select(*gpu, loader, &offers).is_err();

    // The runtime loads a library's kernels for each GPU in turn, and stops at the first that has none. The GPUs after
    // that one then crash at a launch. Before 6.3, those ahead of it fail too.
    let affecting = if version < Version::new(6, 3) { usize::MAX } else { device.as_raw() as usize };
    let problem = if lacks(&device.target()) {
        format!("{name} has no kernels for {}", device.target())
    } else if let Some(other) = every_gpu(device).take(affecting).find(lacks) {
        format!(
            "{name} has no kernels for this machine's {other}, and HIP then fails on this GPU too. Set \
             HIP_VISIBLE_DEVICES to hide the {other}"
        )
    } else {
        return Ok(());
    };
    let built_for: Vec<_> = targets.iter().map(Target::to_string).collect();
    let message = format!("{problem}. {} was built for {}", file.display(), built_for.join(", "));
    Err(Error::new(ErrorKind::NoCode, message).on_device(device.index()))
}

fn targets_of(file: &Path) -> Option<Vec<Target>> {
    // SAFETY: the process runs this file's code, so it must not change in any case.
    let bytes = unsafe { memmap2::Mmap::map(&File::open(file).ok()?) }.ok()?;
    host_targets(&bytes).ok()
}

/// The GPUs of `device`'s runtime.
fn every_gpu(device: &Device) -> impl Iterator<Item = Target> {
    let mut count = 0;
    // SAFETY: the call writes one integer. If it fails, there is nothing to list.
    let _ = unsafe { device.table().hipGetDeviceCount(&mut count) };
    (0..count).filter_map(|ordinal| {
        let mut properties = hipDeviceProp_tR0600::default();
        // SAFETY: a runtime's table behaves as HIP's does.
        unsafe { compat::device_properties(device.table(), &mut properties, ordinal) }.ok()?;
        let name = CStr::from_bytes_until_nul(hip::bytemuck::cast_slice(&properties.gcnArchName)).ok()?;
        Target::from_device(name.to_str().ok()?).ok()
    })
}
