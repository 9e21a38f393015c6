//! Kernels whose threads work together.

use hip::Grid;
use hip_device::PerBlock;
use hip_device::atomic::{AtomicF32, AtomicF64, AtomicI32, AtomicU32, AtomicU64, Ordering::Relaxed};
use rust_test_kernels::{self as host, TILE};

use crate::{on_each_gpu, random, small_grid};

#[test]
fn histogram_in_shared_atomics() {
    let bytes = random(3000, |generator| generator.u8(..) & generator.u8(..));
    let counts: [AtomicU32; 256] = std::array::from_fn(|_| 0.into());
    host::histogram(&bytes, &counts);
    on_each_gpu(|bench| {
        let bytes = bench.stream.upload(&bytes)?;
        let found =
            bench.change(&[0; 256], |out| bench.stream.run(&bench.kernels.histogram, small_grid(), (&bytes, out)))?;
        bench.check(&found, &counts.each_ref().map(|count| count.load(Relaxed)));
        Ok(())
    });
}

#[test]
fn atomics_of_every_type() {
    let values = random(200, |generator| generator.i32(-999..999));
    let (extremes, bits) = ([0, 0].map(AtomicI32::new), [AtomicU64::new(0)]);
    let (singles, sum) = ([0.0; 2].map(AtomicF32::new), [AtomicF64::new(0.0)]);
    host::statistics(&values, &extremes, &bits, &singles, &sum);
    on_each_gpu(|bench| {
        let stream = &bench.stream;
        let (mut a, mut b, mut c, mut d) = (stream.zeros(2)?, stream.zeros(1)?, stream.zeros(2)?, stream.zeros(1)?);
        stream.run(
            &bench.kernels.statistics,
            small_grid(),
            (&stream.upload(&values)?, &mut a, &mut b, &mut c, &mut d),
        )?;
        bench.check(&stream.download(&a)?, &extremes.each_ref().map(|one| one.load(Relaxed)));
        bench.check(&stream.download(&b)?, &[bits[0].load(Relaxed)]);
        bench.check(&stream.download(&c)?, &singles.each_ref().map(|one| one.load(Relaxed)));
        bench.check(&stream.download(&d)?, &[sum[0].load(Relaxed)]);
        Ok(())
    });
}

#[test]
fn a_block_of_any_size_sums() {
    let (values, mut total) = (random(2000, |generator| generator.u64(..1 << 50)), 0);
    host::partial_sums(&values, PerBlock::new(&mut total));
    on_each_gpu(|bench| {
        let values = bench.stream.upload(&values)?;
        for threads in [1, 31, 33, 64, 65, 200, 1024] {
            let grid = Grid::new(3, threads)?;
            let sums =
                bench.change(&[0; 3], |sums| bench.stream.run(&bench.kernels.partial_sums, grid, (&values, sums)))?;
            assert_eq!(sums.iter().sum::<u64>(), total, "with {threads} threads on {}", bench.device);
        }
        Ok(())
    });
}

#[test]
fn a_block_of_any_shape_reduces_and_votes() {
    let values = random(1000, |generator| generator.u32(..));
    let results: [AtomicU32; 6] = Default::default();
    host::find_peak(&values, &results);
    on_each_gpu(|bench| {
        let values = bench.stream.upload(&values)?;
        for block in [(128, 1, 1), (5, 7, 3)] {
            let grid = Grid::new(1, block)?;
            let found =
                bench.change(&[9; 6], |out| bench.stream.run(&bench.kernels.find_peak, grid, (&values, out)))?;
            bench.check(&found, &results.each_ref().map(|result| result.load(Relaxed)));
        }
        Ok(())
    });
}

#[test]
fn waves_shuffle_vote_and_scan_whether_full_or_not() {
    on_each_gpu(|bench| {
        let size = u64::from(bench.kernels.wave_facts.as_kernel().metadata().wave_size);
        for threads in [128, 70] {
            let expected = (0..2 * threads).map(|own: u64| {
                let (rank, lane) = (own % threads, own % threads % size);
                let wave = own - lane..(own - lane + size).min(own - rank + threads);
                let within = |other: u64| if wave.contains(&other) { other } else { own };
                [
                    size,
                    lane,
                    rank / size,
                    wave.end - wave.start,
                    wave.start << 33 | wave.start,
                    within(own.wrapping_sub(3)),
                    within(own + 2) % 256,
                    wave.clone().map(|other| u64::from(other.is_multiple_of(3)) << (other - wave.start)).sum(),
                    if wave.contains(&5) { 1 } else { 2 },
                    wave.clone().sum(),
                    wave.end - 1,
                    (wave.start..=own).sum(),
                ]
            });
            let (grid, start) = (Grid::new(2, threads)?, vec![[0; 12]; 2 * threads as usize]);
            let found = bench.change(&start, |facts| bench.stream.run(&bench.kernels.wave_facts, grid, (facts,)))?;
            bench.check(&found, &Vec::from_iter(expected));
        }
        Ok(())
    });
}

#[test]
fn indices_and_sizes_in_three_dimensions() {
    let (blocks, threads) = ([3, 2, 2], [4, 5, 3]);
    let expected = Vec::from_iter((0..12 * 10 * 6).flat_map(|number: u32| {
        let at = [number % 12, number / 12 % 10, number / 120];
        let [thread, block] = [u32::rem_euclid, u32::div_euclid].map(|part| [0, 1, 2].map(|i| part(at[i], threads[i])));
        [thread, block, threads, blocks].into_iter().flatten().chain([(thread[2] * 5 + thread[1]) * 4 + thread[0]])
    }));
    on_each_gpu(|bench| {
        let grid = Grid::new(blocks, threads)?;
        let found =
            bench.change(&vec![0; expected.len()], |out| bench.stream.run(&bench.kernels.positions, grid, (out,)))?;
        bench.check(&found, &expected);
        Ok(())
    });
}

#[test]
fn dynamic_shared_memory_has_the_size_that_the_grid_gives() {
    let from = random(400, |generator| generator.u32(..));
    let expected = Vec::from_iter(from.chunks(200).flat_map(|run| run.rchunks(2).map(|pair| [pair[1], pair[0], 200])));
    on_each_gpu(|bench| {
        let (from, grid) = (bench.stream.upload(&from)?, Grid::new(2, 100)?.shared_memory(803));
        let found =
            bench.change(&[[0; 3]; 200], |to| bench.stream.run(&bench.kernels.reverse_runs, grid, (&from, to)))?;
        bench.check(&found, &expected);
        Ok(())
    });
}

#[test]
fn a_scan_publishes_in_a_loop() {
    let start = random(300, |generator| generator.u32(..1000));
    let expected = Vec::from_iter((0..300).map(|i| start[i / 128 * 128..=i].iter().sum::<u32>()));
    on_each_gpu(|bench| {
        let grid = Grid::cover(300, 128)?;
        bench.check(
            &bench.change(&start, |values| bench.stream.run(&bench.kernels.scan_blocks, grid, (values,)))?,
            &expected,
        );
        Ok(())
    });
}

#[test]
fn a_tiled_product_with_ragged_edges() {
    let (height, width, depth) = (13, 19, 21);
    let [a, b] = [height * depth, depth * width].map(|len| random(len, |generator| f32::from(generator.i8(..))));
    let element = |at: usize| (0..depth).map(|k| a[at / width * depth + k] * b[k * width + at % width]).sum();
    let expected: Vec<f32> = (0..height * width).map(element).collect();
    on_each_gpu(|bench| {
        let (a, b) = (bench.stream.upload(&a)?, bench.stream.upload(&b)?);
        let grid = Grid::cover((width, height), (TILE, TILE))?;
        let launch = |c: &mut _| bench.stream.run(&bench.kernels.product, grid, (&a, &b, depth, (c, width)));
        assert_eq!(bench.change(&vec![0.0; height * width], launch)?, expected);
        Ok(())
    });
}

#[test]
fn a_barrier_is_not_copied_into_the_arms_of_a_branch() {
    let start = random(128, |generator| generator.u32(..1000));
    let is_odd = |rank: usize| start[rank] % 2 == 1;
    let first = |rank: usize| if is_odd(rank) { start[rank] * 3 } else { start[rank] / 2 };
    let second = |rank: usize| if is_odd(rank) { first(127 - rank) } else { first(rank ^ 65) + 8 };
    let expected =
        Vec::from_iter((0..128).map(|rank| if is_odd(rank) { second(rank ^ 1) } else { second(127 - rank) + 2 }));
    on_each_gpu(|bench| {
        let (kernel, grid) = (&bench.kernels.branch_around_barrier, Grid::new(1, 128)?);
        bench.check(&bench.change(&start, |values| bench.stream.run(kernel, grid, (values,)))?, &expected);
        Ok(())
    });
}
