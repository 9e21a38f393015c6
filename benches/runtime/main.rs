//! What the safe layer costs, beside the driver's own calls and cudarc. `docs/performance.md` explains the method.
//!
//! `cargo bench --bench runtime [--features cudarc] [-- WORD]` runs the groups whose names hold the word.

mod host;
mod launch;
mod measure;
mod memory;
mod raw;

mod kernels {
    test_kernels::include_common!();
}

use hip::{Device, ErrorKind, Platform};

use raw::Raw;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A device, as each side sees it.
struct Bench {
    gpu: Device,
    raw: Raw,
    #[cfg(feature = "cudarc")]
    cudarc: Option<std::sync::Arc<cudarc::driver::CudaContext>>,
}

impl Bench {
    /// How many rounds to time, or how large to make the work. The simulator only shows that it all runs.
    fn scaled(&self, amount: usize) -> usize {
        if self.gpu.platform() == Platform::Sim { amount.div_ceil(64) } else { amount }
    }
}

fn main() -> Result {
    let word = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    if "host".contains(&word) {
        host::choose_and_unpack()?;
        host::own_work()?;
    }

    let gpu = match Device::best_for(&kernels::CODE) {
        Err(error) if matches!(error.kind(), ErrorKind::NoRuntime | ErrorKind::NoDevice) => {
            println!("The other rows need a GPU. `cargo run -p hip-doctor` tells why none was found.");
            return Ok(());
        }
        gpu => gpu?,
    };
    println!("\n{gpu}{}", if gpu.platform() == Platform::Sim { ": these times say nothing of a real GPU" } else { "" });
    let bench = Bench {
        raw: Raw::of(&gpu)?,
        #[cfg(feature = "cudarc")]
        cudarc: (gpu.platform() == Platform::Nvidia)
            .then(|| cudarc::driver::CudaContext::new(gpu.index()))
            .transpose()?,
        gpu,
    };
    for (name, group) in [
        ("launch", (|bench| launch::on_threads(bench, 1)) as fn(&Bench) -> Result),
        ("launch threads", |bench| launch::on_threads(bench, 8)),
        ("graph", launch::replay),
        ("allocate", memory::allocate),
        ("copy ordinary", memory::ordinary_copies),
        ("copy pinned", memory::pinned_copies),
    ] {
        if name.contains(&word)
            && let Err(error) = group(&bench)
        {
            match error.downcast_ref().map(hip::Error::kind) {
                Some(ErrorKind::Unsupported) => println!("{name}: {error}"),
                _ => return Err(error),
            }
        }
    }
    Ok(())
}
