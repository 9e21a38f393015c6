//! Launching a kernel of three buffers, directly and from a graph.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use hip::{Buffer, Device, Grid, In, InOut, Kernel, Queue, Stream};

use crate::measure::{Row, Work, timed};
use crate::raw::{Raw, raw};
use crate::{Bench, Result, kernels};

const LENGTH: u32 = 64;
/// Few enough to fit the driver's queue, so that the host's work is timed and not the GPU's.
const BATCH: usize = 256;

type Add = (In<f32>, In<f32>, InOut<f32>, u32);

/// A stream with the operands of `c = a + b`.
pub struct Sum {
    pub stream: Stream,
    add: Kernel<Add>,
    operands: [Buffer<f32>; 3],
}

impl Sum {
    /// One for each of `count` streams, which share a module.
    pub fn on_streams(gpu: &Device, count: usize) -> Result<Vec<Self>> {
        let add = gpu.load(&kernels::CODE)?.kernel(kernels::add)?;
        let new = |_| {
            let stream = gpu.stream()?;
            let filled = |value| stream.upload(&[value; LENGTH as usize]);
            let mut sum = Self { operands: [filled(1.0)?, filled(2.0)?, filled(0.0)?], add: add.clone(), stream };
            // The module now remembers each stream, as it would in a real program.
            sum.launch(&sum.stream.clone(), 1)?;
            sum.stream.fill(&mut sum.operands[2], 0.0)?;
            Ok(sum)
        };
        (0..count).map(new).collect()
    }

    pub fn launch(&mut self, queue: &Queue, count: usize) -> hip::Result<()> {
        let [a, b, c] = &mut self.operands;
        // SAFETY: the kernel touches `LENGTH` elements, which each buffer holds.
        (0..count)
            .try_for_each(|_| unsafe { queue.launch(&self.add, Grid::new(1, LENGTH)?, (&*a, &*b, &mut *c, LENGTH)) })
    }

    fn launch_raw(&mut self, driver: &Raw, count: usize) -> Result {
        let (add, stream) = (self.add.as_raw(), self.stream.as_raw());
        let (mut pointers, mut length) = (self.operands.each_ref().map(Buffer::as_ptr), LENGTH);
        let [a, b, c] = pointers.each_mut().map(|pointer| (&raw mut *pointer).cast::<c_void>());
        let mut arguments = [a, b, c, (&raw mut length).cast()];
        // SAFETY: as in `launch`. Only this stream uses the buffers, and the round waits for it.
        (0..count).try_for_each(|_| unsafe {
            raw!(
                driver,
                hipModuleLaunchKernel(add, 1, 1, 1, LENGTH, 1, 1, 0, stream, arguments.as_mut_ptr(), null_mut())
            )
        })
    }

    fn check(&self) -> Result {
        assert_eq!(self.stream.download(&self.operands[2])?, [3.0; LENGTH as usize]);
        Ok(())
    }
}

/// Gives each lane a thread, starts them together, and takes the mean time of `launch`.
fn together<L: Send>(
    lanes: &mut [L],
    wait: impl Fn(&L) -> Result + Sync,
    launch: impl Fn(&mut L) -> Result + Sync,
) -> Result<Duration> {
    let (count, start) = (lanes.len(), Barrier::new(lanes.len()));
    let work = |lane: &mut L| {
        // This also makes the device current, which the raw side needs.
        let ready = wait(lane);
        start.wait();
        let time = ready.and_then(|()| timed(|| launch(lane)))?;
        wait(lane).map(|()| time)
    };
    let (first, rest) = lanes.split_first_mut().ok_or("no lanes")?;
    thread::scope(|scope| {
        let threads = Vec::from_iter(rest.iter_mut().map(|lane| scope.spawn(|| work(lane))));
        let own = work(first)?;
        let others: Result<Duration> = threads.into_iter().map(|thread| thread.join().expect("a panic")).sum();
        Ok((own + others?) / count as u32)
    })
}

pub fn on_threads(bench: &Bench, threads: usize) -> Result {
    let batch = bench.scaled(BATCH);
    let _other_streams = Sum::on_streams(&bench.gpu, 3)?;
    let sums = RefCell::new(Sum::on_streams(&bench.gpu, threads)?);
    let wait = |sum: &Sum| Ok(sum.stream.synchronize()?);
    let driver = &bench.raw;

    let mut row = Row::new(format!("launch, {threads} thread(s), a stream each"), Work::Operations(batch));
    row.side("hip", || together(&mut sums.borrow_mut(), wait, |sum| Ok(sum.launch(&sum.stream.clone(), batch)?)));
    row.side("raw", || together(&mut sums.borrow_mut(), wait, |sum| sum.launch_raw(driver, batch)));
    #[cfg(feature = "cudarc")]
    if let Some(context) = &bench.cudarc {
        use cudarc::driver::{LaunchConfig, PushKernelArg};

        let code = cudarc::nvrtc::Ptx::from_binary(sums.borrow()[0].add.module().object().bytes().into());
        let add = context.load_module(code)?.load_function("add")?;
        let mut lanes = Vec::new();
        for _ in 0..threads {
            let stream = context.new_stream()?;
            let filled = |value: f32| stream.clone_htod(&[value; LENGTH as usize]);
            lanes.push(([filled(1.0)?, filled(2.0)?, filled(0.0)?], stream));
        }
        let grid = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (LENGTH, 1, 1), shared_mem_bytes: 0 };
        row.side("cudarc", move || {
            together(
                &mut lanes,
                |(_, stream)| Ok(stream.synchronize()?),
                |([a, b, c], stream)| {
                    for _ in 0..batch {
                        // SAFETY: the kernel touches `LENGTH` elements, which each buffer holds.
                        unsafe {
                            stream.launch_builder(&add).arg(&*a).arg(&*b).arg(&mut *c).arg(&LENGTH).launch(grid)?
                        };
                    }
                    Ok(())
                },
            )
        });
    }
    row.run(bench.scaled(if threads == 1 { 600 } else { 100 }))?;
    sums.borrow().iter().try_for_each(Sum::check)
}

pub fn replay(bench: &Bench) -> Result {
    let (nodes, replays) = (bench.scaled(100), bench.scaled(10));
    let mut sum = Sum::on_streams(&bench.gpu, 1)?.remove(0);
    let graph = bench.gpu.record(|queue| sum.launch(queue, nodes))?;
    let stream = &sum.stream;

    let mut row = Row::new("graph replay, per node", Work::Operations(nodes * replays));
    row.side("hip", || {
        timed(|| {
            (0..replays).try_for_each(|_| stream.replay(&graph))?;
            Ok(stream.synchronize()?)
        })
    });
    // SAFETY: both handles are live, and only this stream uses the graph's buffers.
    row.side("raw", || unsafe {
        timed(|| {
            (0..replays).try_for_each(|_| raw!(bench.raw, hipGraphLaunch(graph.as_raw(), stream.as_raw())))?;
            raw!(bench.raw, hipStreamSynchronize(stream.as_raw()))
        })
    });
    row.run(bench.scaled(200))?;
    sum.check()
}
