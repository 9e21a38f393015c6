//! Reductions, prefix sums, softmax and casts over 1 GiB. `compare.py` sets PyTorch beside each line.
//!
//! `cargo bench --bench arrays`

use hip::{Buffer, ErrorKind, Platform, Result, Runtime, Stream, bf16};
use hip_kernels::{Cast, Reduce, Scan, Softmax};

const ROUNDS: usize = 9;
const CALLS_PER_ROUND: usize = 5;

fn main() -> Result<()> {
    let gpu = match Runtime::global() {
        Err(error) if matches!(error.kind(), ErrorKind::NoRuntime | ErrorKind::NoDevice) => {
            println!("This needs a GPU. `cargo run -p hip-doctor` tells why none was found.");
            return Ok(());
        }
        runtime => runtime?.best_for(hip_kernels::code())?,
    };
    eprintln!("{gpu}");
    // The simulator's rates say nothing of a real GPU, so it gets little to do.
    let (block, repeats) = if gpu.platform() == Platform::Sim { (1 << 17, 1) } else { (1 << 20, 256) };
    let (len, stream) = (block * repeats, &gpu.stream()?);

    let mut random = fastrand::Rng::with_seed(1);
    let values = Vec::from_iter((0..block).map(|_| random.f32()));
    let (mut x, mut y) = (stream.alloc(len)?, stream.zeros::<f32>(len)?);
    x.view_mut().chunks(block)?.try_for_each(|part| stream.upload_into(&values, part))?;
    let (mut narrow, mut narrow_y) = (stream.alloc::<bf16>(len)?, stream.alloc::<bf16>(len)?);
    let mut index = stream.zeros::<u64>(1)?;
    let (reduce, scan, cast) = (Reduce::<f32>::new(&gpu)?, Scan::<f32>::new(&gpu)?, Cast::<f32>::new(&gpu)?);
    let (softmax, narrow_softmax) = (Softmax::<f32>::new(&gpu)?, Softmax::<bf16>::new(&gpu)?);

    let sum = |values: &[f32]| values.iter().map(|&x| f64::from(x)).sum::<f64>();
    let expect = |y: &Buffer<f32>, at: usize, expected: f64| {
        let found = stream.download(y.slice(at..=at)?)?[0];
        assert!((f64::from(found) / expected - 1.0).abs() < 1e-5, "{found} should be {expected}");
        Ok::<(), hip::Error>(())
    };

    time(stream, "sum", 4 * len, || reduce.sum(stream, &x, y.slice_mut(..1)?))?;
    expect(&y, 0, sum(&values) * repeats as f64)?;
    time(stream, "prefix sum", 8 * len, || scan.inclusive(stream, &x, &mut y))?;
    expect(&y, len - 1, sum(&values) * repeats as f64)?;
    time(stream, "argmax", 4 * len, || reduce.argmax(stream, &x, &mut index))?;
    assert_eq!(Some(values[stream.download(&index)?[0] as usize]), values.iter().copied().reduce(f32::max));
    time(stream, "cast to bf16", 6 * len, || cast.run(stream, &x, &mut narrow))?;
    assert_eq!(stream.download(narrow.slice(len - 1..)?)?, [bf16::from_f32(values[block - 1])]);

    for columns in [64, 1024, 4096, 131_072] {
        let (rows, last) = (len / columns, &values[block - columns..]);
        let name = |what: &str| format!("{what}, rows of {columns}");
        time(stream, &name("sum"), 4 * (len + rows), || reduce.sum_rows(stream, &x, columns, y.slice_mut(..rows)?))?;
        expect(&y, rows - 1, sum(last))?;
        time(stream, &name("softmax"), 8 * len, || softmax.run(stream, &x, columns, &mut y))?;
        expect(&y, len - columns, 1.0 / sum(&Vec::from_iter(last.iter().map(|x| (x - last[0]).exp()))))?;
        time(stream, &name("softmax in bf16"), 4 * len, || {
            narrow_softmax.run(stream, &narrow, columns, &mut narrow_y)
        })?;
    }
    Ok(())
}

/// Prints the median rate, counting each byte of the input and of the output once.
fn time(stream: &Stream, name: &str, bytes: usize, mut work: impl FnMut() -> Result<()>) -> Result<()> {
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        // The first call keeps the GPU busy while the host enqueues the rest.
        work()?;
        let start = stream.event()?;
        (0..CALLS_PER_ROUND).try_for_each(|_| work())?;
        let end = stream.event()?;
        end.synchronize()?;
        times.push(end.duration_since(&start)?);
    }
    times.sort();
    println!("{name}: {:.1} GB/s", (bytes * CALLS_PER_ROUND) as f64 / times[ROUNDS / 2].as_secs_f64() / 1e9);
    Ok(())
}
