//! What it costs to get one object out of an archive: `cargo bench -p hip-object --bench choose [-- FILE]`.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{env, fs};

use hip_object::{Collection, Loader};

/// The default targets of a file of small kernels.
const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testing/test-kernels/kernels/generated/common.hipk");

fn median(mut work: impl FnMut()) -> Duration {
    let mut times = [(); 101].map(|()| {
        let start = Instant::now();
        work();
        start.elapsed()
    });
    times.sort();
    times[50]
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let bytes = fs::read(path.as_deref().unwrap_or(SAMPLE))?;
    let (device, loader) = ("gfx1036".parse()?, Loader::hip(6, 3));
    let collection = Collection::parse(&bytes)?;
    let size = collection.prepare(&collection.select(device, loader)?[0])?.bytes().len();
    let count = collection.offers().len();

    let one = median(|| {
        let collection = Collection::parse(black_box(&bytes)).unwrap();
        black_box(collection.prepare(&collection.select(device, loader).unwrap()[0]).unwrap());
    });
    let all = median(|| (0..count).for_each(|index| drop(black_box(collection.unpack(index)))));
    println!("read the index, choose, and prepare {size} bytes: {} µs", one.as_micros());
    println!("unpack all {count} objects: {:.1} times as long", all.div_duration_f64(one));
    Ok(())
}
