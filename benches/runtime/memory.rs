//! Allocating, and copying across the bus.

use std::cell::RefCell;
use std::hint::black_box;
use std::ptr::null_mut;

use hip::Stream;

use crate::measure::{Row, Work, timed};
use crate::raw::raw;
use crate::{Bench, Result};

const ALLOCATED: usize = 1 << 20;
const COPIED: usize = 256 << 20;

pub fn allocate_and_drop(stream: &Stream, count: usize) -> hip::Result<()> {
    (0..count).try_for_each(|_| stream.alloc::<u8>(black_box(ALLOCATED)).map(|new| _ = black_box(&new)))
}

pub fn allocate(bench: &Bench) -> Result {
    let (count, stream) = (bench.scaled(1000), bench.gpu.stream()?);

    let mut row = Row::new("allocate and drop 1 MiB", Work::Operations(count));
    row.side("hip", || timed(|| Ok(allocate_and_drop(&stream, count)?)));
    row.side("raw", || {
        let mut block = null_mut();
        // SAFETY: the stream is live, and each block is freed once.
        let pair = |_| unsafe {
            raw!(bench.raw, hipMallocAsync(&mut block, ALLOCATED, stream.as_raw()))?;
            raw!(bench.raw, hipFreeAsync(block, stream.as_raw()))
        };
        // This stream is never waited for, since the driver would give its pool back each time.
        timed(|| (0..count).try_for_each(pair))
    });
    #[cfg(feature = "cudarc")]
    if let Some(context) = &bench.cudarc {
        let stream = context.new_stream()?;
        row.side("cudarc", move || {
            // SAFETY: the memory is never read.
            timed(|| Ok((0..count).try_for_each(|_| unsafe { stream.alloc::<u8>(ALLOCATED) }.map(drop))?))
        });
    }
    row.run(bench.scaled(100))
}

fn random_bytes(count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

/// Each side has buffers of its own, so that each one's result is checked.
pub fn ordinary_copies(bench: &Bench) -> Result {
    let (bytes, rounds, stream) = (bench.scaled(COPIED), bench.scaled(15), &bench.gpu.stream()?);
    bench.gpu.set_staging(true);
    let data = &random_bytes(bytes);
    let (mut ours, mut plain) = (stream.zeros::<u8>(bytes)?, stream.zeros::<u8>(bytes)?);
    stream.synchronize()?;
    #[cfg(feature = "cudarc")]
    let mut theirs = match &bench.cudarc {
        Some(context) => Some(context.new_stream()?.alloc_zeros::<u8>(bytes)?),
        None => None,
    };
    let row = |what: &str| Row::new(format!("{} MiB {what}", bytes >> 20), Work::Bytes(bytes));

    let (mut pinned, mut from_pinned) = (bench.gpu.pinned::<u8>(bytes)?, stream.alloc::<u8>(bytes)?);
    pinned.write()?.copy_from_slice(data);

    let mut up = row("up from a Vec");
    up.side("hip", || timed(|| Ok(stream.upload_into(data, &mut ours)?)));
    up.side("pinned", || timed(|| Ok(stream.copy(&pinned, &mut from_pinned).and_then(|()| stream.synchronize())?)));
    // SAFETY: both ends hold `bytes`, and are borrowed.
    up.side("raw", || timed(|| unsafe { bench.raw.copy(plain.as_mut_ptr(), data.as_ptr(), bytes, stream.as_raw()) }));
    #[cfg(feature = "cudarc")]
    if let Some(theirs) = &mut theirs {
        let stream = theirs.stream().clone();
        up.side("cudarc", move || {
            timed(|| Ok(stream.memcpy_htod(data, theirs).and_then(|()| stream.synchronize())?))
        });
    }
    up.run(rounds)?;

    // SAFETY: likewise.
    let raw_down =
        |to: &mut [u8]| unsafe { bench.raw.copy(to.as_mut_ptr(), plain.as_ptr(), to.len(), stream.as_raw()) };
    let target = RefCell::new(vec![0; bytes]);
    let into_used = |copy: &dyn Fn(&mut [u8]) -> Result| {
        let mut target = target.borrow_mut();
        target.fill(0);
        timed(|| copy(&mut target)).inspect(|_| assert!(*target == *data))
    };
    let mut down = row("down into a Vec");
    down.side("hip", || into_used(&|to| Ok(stream.download_into(&ours, to)?)));
    down.side("raw", || into_used(&raw_down));
    #[cfg(feature = "cudarc")]
    if let Some(theirs) = &theirs {
        let stream = theirs.stream();
        down.side("cudarc", || {
            into_used(&|to| Ok(stream.memcpy_dtoh(theirs, to).and_then(|()| stream.synchronize())?))
        });
    }
    down.run(rounds)?;

    let into_new = |copy: &dyn Fn() -> Result<Vec<u8>>| {
        let mut new = Vec::new();
        timed(|| copy().map(|contents| new = contents)).inspect(|_| assert!(new == *data))
    };
    let mut down = row("down into a new Vec");
    down.side("hip", || into_new(&|| Ok(stream.download(&ours)?)));
    down.side("raw", || {
        into_new(&|| {
            let mut new = vec![0; bytes];
            raw_down(&mut new).map(|()| new)
        })
    });
    #[cfg(feature = "cudarc")]
    if let Some(theirs) = &theirs {
        let stream = theirs.stream();
        down.side("cudarc", || {
            into_new(&|| Ok(stream.clone_dtoh(theirs).and_then(|new| stream.synchronize().map(|()| new))?))
        });
    }
    down.run(rounds.div_ceil(3))
}

/// Both sides use the same buffers, since the rate depends on where the pages happen to lie.
pub fn pinned_copies(bench: &Bench) -> Result {
    let (bytes, stream) = (bench.scaled(COPIED), bench.gpu.stream()?);
    let data = random_bytes(bytes);
    let (mut pinned, mut device) = (bench.gpu.pinned::<u8>(bytes)?, stream.alloc::<u8>(bytes)?);
    let (on_host, on_device) = (pinned.write()?.as_mut_ptr(), device.as_mut_ptr());

    pinned.write()?.copy_from_slice(&data);
    for (what, to, from) in [("up from", on_device, on_host), ("down into", on_host, on_device)] {
        let mut row = Row::new(format!("{} MiB {what} pinned memory", bytes >> 20), Work::Bytes(bytes));
        if to == on_host {
            pinned.write()?.fill(0);
        }
        row.side("hip", || {
            timed(|| {
                if to == on_host {
                    stream.copy(&device, &mut pinned)?
                } else {
                    stream.copy(&pinned, &mut device)?
                };
                Ok(stream.synchronize()?)
            })
        });
        // SAFETY: both ends hold `bytes`, and each round of either side waits for its copy.
        row.side("raw", || timed(|| unsafe { bench.raw.copy(to, from, bytes, stream.as_raw()) }));
        row.run(bench.scaled(31))?;
    }
    assert!(*pinned.read()? == *data);
    Ok(())
}
