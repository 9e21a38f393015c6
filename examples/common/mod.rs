//! What the examples share.

use hip::{ErrorKind, Platform, Runtime};

/// The machine's runtime. With no GPU it is the simulator, and the first line of output says so.
pub fn runtime() -> hip::Result<Runtime> {
    match Runtime::global() {
        Err(error) if matches!(error.kind(), ErrorKind::NoRuntime | ErrorKind::NoDevice) => {
            println!("No GPU was found, so this runs on the simulator. `cargo run -p hip-doctor` tells why.");
            Runtime::open(Platform::Sim)
        }
        found => found.cloned(),
    }
}
