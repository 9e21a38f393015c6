use hip_kernels::Scan;

use crate::support::{Gpu, LENGTHS, Value, fractions, in_each_type, integers};

/// Checks both kinds of prefix sum against the host.
pub fn check<T: Value<Total: Value>>(gpu: &Gpu, len: usize, offset: usize) {
    let (scan, input) = (gpu.load(Scan::<T>::new), integers::<T>(len));
    let mut sums = vec![T::Total::of(0.0)];
    input.iter().for_each(|x| sums.push(T::Total::of(sums[sums.len() - 1].get() + x.get())));
    let case = format!("{len} of {} at {offset}", std::any::type_name::<T>());
    assert!(gpu.apply(&input, len, offset, |x, y| scan.inclusive(gpu, x, y)) == sums[1..], "inclusive, {case}");
    assert!(gpu.apply(&input, len, offset, |x, y| scan.exclusive(gpu, x, y)) == sums[..len], "exclusive, {case}");
}

#[test]
fn each_length_matches_the_host() {
    let gpu = Gpu::new();
    let _loaded_once = gpu.load(Scan::<f32>::new);
    for len in LENGTHS.into_iter().chain([0]) {
        check::<f32>(&gpu, len, 0);
        check::<f32>(&gpu, len, 1);
    }
}

#[test]
fn each_type_matches_the_host() {
    let gpu = Gpu::new();
    let _loaded_once = gpu.load(Scan::<f32>::new);
    in_each_type!(check(&gpu, 20_003, 0));
    in_each_type!(check(&gpu, 300, 3));
}

#[test]
fn totals_pass_through_three_levels_of_the_tree() -> hip::Result<()> {
    let (gpu, len, step) = (Gpu::new(), (32 * 32 + 32 + 2) * 4096, (1 << 32) + 1);
    let (mut input, mut output) = (gpu.alloc(len)?, gpu.alloc(len)?);
    gpu.fill(&mut input, step)?;
    gpu.load(Scan::<u64>::new).exclusive(&gpu, &input, &mut output)?;
    assert!(gpu.download(&output)?.into_iter().enumerate().step_by(1000).all(|(at, sum)| sum == at as u64 * step));
    Ok(())
}

#[test]
fn float_sums_are_accurate_and_have_the_same_bits_each_time() {
    let gpu = Gpu::new();
    let (scan, input) = (gpu.load(Scan::<f32>::new), fractions::<f32>(300_000, 1.0));
    let run = |offset| gpu.apply(&input, input.len(), offset, |x, y| scan.inclusive(&gpu, x, y));
    let (sums, mut exact) = (run(0), 0.0);
    for (x, sum) in input.iter().zip(&sums) {
        exact += x.get();
        assert!((sum.get() - exact).abs() <= 5e-7 * exact, "{sum} for {exact}");
    }
    assert!(run(0) == sums && run(1) == sums);
}

#[test]
fn an_infinity_leaves_earlier_sums_alone() {
    let gpu = Gpu::new();
    let (scan, inf) = (gpu.load(Scan::<f32>::new), f32::INFINITY);
    let sums = gpu.apply(&[1.0, 2.0, inf, 3.0, 4.0], 5, 0, |x, y| scan.exclusive(&gpu, x, y));
    assert_eq!(sums, [0.0, 1.0, 3.0, inf, inf]);
}

#[test]
fn a_wrong_length_is_refused() {
    let gpu = Gpu::new();
    let (scan, six) = (gpu.load(Scan::<u32>::new), gpu.zeros(6).unwrap());
    gpu.refuses(5, "prefix sum: the input has 6 elements and the output has 5", |y| scan.inclusive(&gpu, &six, y));
}

#[test]
fn each_replay_starts_afresh() -> hip::Result<()> {
    let gpu = Gpu::new();
    let (scan, mut input, mut output) = (gpu.load(Scan::<u32>::new), gpu.zeros(20_000)?, gpu.alloc(20_000)?);
    let graph = gpu.device().record(|queue| scan.inclusive(queue, &input, &mut output))?;
    for value in [3, 5] {
        gpu.fill(&mut input, value)?;
        gpu.replay(&graph)?;
        assert!(gpu.download(&output)?.into_iter().eq((1..=20_000).map(|count| count * value)));
    }
    Ok(())
}
