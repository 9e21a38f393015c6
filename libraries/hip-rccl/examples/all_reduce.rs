//! Sums gradients across ranks, and checks the result. It needs RCCL or NCCL.
//!
//! By itself it is a job of one rank. For one rank on each of two GPUs:
//!
//! ```text
//! HIP_RCCL_ID_FILE=job.id torchrun --nproc-per-node 2 --no-python target/debug/examples/all_reduce
//! ```

use hip_rccl::{Job, Op};

const N: usize = 1000;

fn main() -> hip::Result<()> {
    let job = Job::from_env()?;
    let gpu = job.device(hip::Runtime::global()?)?;
    let world = job.join(&gpu)?;
    let (rank, size) = (world.rank(), world.size());

    let stream = gpu.stream()?;
    let gradient = |rank: usize, i: usize| ((rank + 1) * i % 101) as f32;
    let own = stream.upload(&(0..N).map(|i| gradient(rank, i)).collect::<Vec<_>>())?;
    let mut total = stream.alloc(N)?;
    world.all_reduce(&stream, &own, &mut total, Op::Sum)?;

    let expected = (0..N).map(|i| (0..size).map(|rank| gradient(rank, i)).sum::<f32>());
    assert!(stream.download(&total)?.into_iter().eq(expected));
    println!("ok: rank {rank} of {size}, with {} on {gpu}", hip_rccl::installed(&gpu)?.name);
    Ok(())
}
