//! What a safe launch checks on the host.

use hip::{Code, ErrorKind, Grid, Result};
use rust_kernel_tests::{CODE, Kernels};

use crate::{Bench, on_each_gpu, simulated, small_grid};

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, reason: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == ErrorKind::InvalidInput && error.to_string().contains(reason), "{error:?}");
}

#[test]
fn a_grid_that_would_give_two_threads_one_element_is_refused() -> Result<()> {
    let Bench { stream, kernels, .. } = Bench::on(&simulated("gfx1100"));
    let (x, mut y, mut words) = (stream.zeros(64)?, stream.zeros(64)?, stream.zeros(64)?);
    for grid in [Grid::new((1, 2), 64)?, Grid::new(1, (32, 2))?, Grid::new((1, 1, 2), 64)?] {
        assert_refused(stream.run(&kernels.saxpy, grid, (1.0, &x, &mut y)), "a grid of one dimension");
    }
    for grid in [Grid::new((1, 1, 2), 64)?, Grid::new(1, (8, 4, 2))?] {
        assert_refused(stream.run(&kernels.mandelbrot, grid, (1, (&mut words, 8))), "at most two dimensions");
    }
    assert_refused(stream.run(&kernels.scan_blocks, Grid::new(1, 64)?, (&mut words,)), "blocks of 128 x 1 x 1");
    Ok(())
}

#[test]
fn a_width_must_fit_its_buffer() -> Result<()> {
    let Bench { stream, kernels, .. } = Bench::on(&simulated("gfx1100"));
    let mut words = stream.zeros(64)?;
    assert_refused(stream.run(&kernels.mandelbrot, small_grid(), (1, (&mut words, 7))), "not whole rows of 7");
    for width in [0, usize::MAX] {
        assert_refused(stream.run(&kernels.sort_rows, small_grid(), ((&mut words, width),)), "a row cannot hold");
    }
    Ok(())
}

#[test]
fn an_output_may_not_overlap_another_argument() -> Result<()> {
    let Bench { stream, kernels, device } = Bench::on(&simulated("gfx1100"));
    let other = device.load(&Code::from_static(test_kernels::COMMON))?;
    let (once, mut again) = (other.global::<f32>("counters")?, other.global::<f32>("counters")?);
    assert_refused(stream.run(&kernels.saxpy, small_grid(), (1.0, &once, &mut again)), "overlaps");
    stream.run(&kernels.saxpy, small_grid(), (1.0, once.slice(..2)?, again.slice_mut(2..)?))?;
    stream.synchronize()
}

#[test]
fn a_signature_vouches_only_for_its_own_code() -> Result<()> {
    let device = simulated("gfx1100").device(0)?;
    let copy = device.load(&Code::from_bytes(CODE.as_bytes())?)?;
    assert_refused(copy.safe_kernel(rust_kernel_tests::saxpy), "loaded from the `CODE` beside its signature");
    assert_refused(copy.global::<u64>("__hip_rust_report_1"), "private");
    Kernels::from_module(device.load(&CODE.without_relabelling())?).map(drop)
}

#[test]
fn a_kernel_keeps_to_its_views() {
    on_each_gpu(|bench| {
        let x = bench.stream.upload(&[1.0; 5])?;
        let found = bench.change(&[0.0; 8], |y| {
            bench.stream.run(&bench.kernels.saxpy, small_grid(), (2.0, &x, y.slice_mut(2..5)?))?;
            bench.stream.run(&bench.kernels.saxpy, small_grid(), (2.0, hip::View::default(), hip::ViewMut::default()))
        })?;
        bench.check(&found, &[0.0, 0.0, 2.0, 2.0, 2.0, 0.0, 0.0, 0.0]);
        Ok(())
    });
}

#[test]
fn a_kernel_cannot_see_a_dropped_buffer() {
    on_each_gpu(|bench| {
        bench.device.set_cache_limit(1 << 20);
        drop([bench.stream.upload(&[7.0f32; 256])?, bench.stream.upload(&[7.0f32; 256])?]);
        let (x, mut y) = (bench.stream.alloc(256)?, bench.stream.alloc(256)?);
        bench.stream.run(&bench.kernels.saxpy, small_grid(), (1.0, &x, &mut y))?;
        bench.check(&bench.stream.download(&y)?, &[0.0; 256]);
        Ok(())
    });
}

#[test]
fn a_safe_launch_can_be_recorded() -> Result<()> {
    let Bench { stream, kernels, device } = Bench::on(&simulated("gfx1100"));
    let (x, mut y) = (stream.upload(&[1.0; 9])?, stream.zeros(9)?);
    let graph = device.record(|queue| queue.run(&kernels.saxpy, small_grid(), (2.0, &x, &mut y)))?;
    (0..3).try_for_each(|_| stream.replay(&graph))?;
    assert_eq!(stream.download(&y)?, [6.0; 9]);
    Ok(())
}

#[test]
#[allow(unsafe_code)]
fn an_unsafe_kernel_takes_raw_pointers() {
    on_each_gpu(|bench| {
        let (from, order) = (bench.stream.upload(&[1.0, 2.0, 3.0])?, bench.stream.upload(&[2, 0, 1])?);
        // SAFETY: the order is a permutation, and both buffers are as long.
        let launch =
            |to: &mut _| unsafe { bench.stream.launch(&bench.kernels.scatter, small_grid(), (&from, &order, to)) };
        bench.check(&bench.change(&[0.0; 3], launch)?, &[2.0, 3.0, 1.0]);
        Ok(())
    });
}
