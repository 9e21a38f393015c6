//! The vendor's libraries, for the report on the machine.

use hip::Device;
use hip_blas::Installed;
use serde_json::json;

use crate::Item;

type Describe = fn(&Device) -> hip::Result<Installed>;

const CRATES: [(&str, Describe); 4] = [
    ("hip-blas", hip_blas::installed),
    ("hip-fft", hip_fft::installed),
    ("hip-rand", hip_rand::installed),
    ("hip-rccl", hip_rccl::installed),
];

/// An item for each crate's library. With no GPU there is no runtime to find them by.
pub fn items(devices: &[Device]) -> Vec<Item> {
    let item =
        |(package, describe): (&str, Describe)| match devices.iter().map(describe).collect::<hip::Result<Vec<_>>>() {
            Ok(found) => Some(present(package, found.first()?, devices.iter().zip(&found))),
            Err(error) => Some(absent(package, &error)),
        };
    CRATES.into_iter().filter_map(item).collect()
}

fn present<'a>(package: &str, library: &Installed, gpus: impl Iterator<Item = (&'a Device, &'a Installed)>) -> Item {
    let (name, version, path) = (library.name, &library.version, library.path.display().to_string());
    let mut text = format!("{package}: {name} {version} at {path}");
    let mut devices = Vec::new();
    for (device, Installed { code, .. }) in gpus {
        let error = code.as_ref().err().map(hip::Error::to_string);
        text += &format!("\n  {}", error.clone().unwrap_or(format!("device {}: it has kernels", device.index())));
        devices.push(json!({ "index": device.index(), "has_code": code.is_ok(), "error": error }));
    }
    Item { text, json: json!({ "crate": package, "name": name, "version": version, "path": path, "devices": devices }) }
}

/// Most machines lack some of them, so the text leaves out the folders that were merely empty.
fn absent(package: &str, error: &hip::Error) -> Item {
    let error = error.to_string();
    let lines: Vec<_> = error.lines().filter(|line| !line.ends_with(": not there")).collect();
    let text = format!("{package}: {}", lines.join("\n").trim_end_matches(". Tried:"));
    Item { text, json: json!({ "crate": package, "error": error }) }
}
