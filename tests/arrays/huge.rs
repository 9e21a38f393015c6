//! Arrays of more than 2³² elements.

use hip::{Runtime, bf16};
use hip_kernels::{Cast, Reduce, Scan, Softmax};

use crate::support::Gpu;

const LEN: usize = (1 << 32) + 12_345;

#[test]
#[ignore = "needs a GPU with 40 GiB of memory"]
fn more_than_four_billion_elements_on_gpu() -> hip::Result<()> {
    let gpu = Gpu::on(Runtime::global()?);
    let (reduce, mut bytes, mut one) = (gpu.load(Reduce::<u8>::new), gpu.alloc(LEN)?, gpu.alloc(1)?);
    gpu.fill(&mut bytes, 1)?;
    gpu.fill(bytes.slice_mut(LEN - 2..LEN - 1)?, 9)?;

    reduce.sum(&gpu, &bytes, &mut one)?;
    assert_eq!(gpu.download(&one)?, [LEN as u64 + 8]);
    reduce.argmax(&gpu, &bytes, &mut one)?;
    assert_eq!(gpu.download(&one)?, [LEN as u64 - 2]);

    let mut sums = gpu.alloc(LEN)?;
    reduce.sum_rows(&gpu, &bytes, 1, &mut sums)?;
    assert_eq!(gpu.download(sums.slice(LEN - 3..)?)?, [1, 9, 1]);
    gpu.load(Scan::<u8>::new).exclusive(&gpu, &bytes, &mut sums)?;
    assert_eq!(gpu.download(sums.slice(LEN - 2..)?)?, [LEN as u64 - 2, LEN as u64 + 7]);
    gpu.load(Reduce::<u64>::new).sum(&gpu, &sums, &mut one)?;
    assert_eq!(gpu.download(&one)?, [(LEN as u128 * (LEN as u128 - 1) / 2 + 8) as u64]);

    let mut floats = sums.view_mut().cast::<bf16>()?.slice(..LEN)?;
    gpu.load(Cast::<u8>::new).run(&gpu, &bytes, &mut floats)?;
    gpu.load(Softmax::<bf16>::new).run_in_place(&gpu, &mut floats, LEN)?;
    let last = gpu.download(&floats.slice(LEN - 3..)?)?;
    assert_eq!(last, [1.0, 8f64.exp(), 1.0].map(|weight| bf16::from_f64(weight / LEN as f64)));
    Ok(())
}
