//! Each generation of GPU, on the simulator.

use hip::bf16;
use hip_kernels::{Reduce, Scan};

use crate::support::{Gpu, fractions};
use crate::{cast, reduce, scan, softmax};

const CHIPS: [&str; 9] = ["gfx803", "gfx900", "gfx908", "gfx90a", "gfx950", "gfx1010", "gfx1031", "gfx1100", "gfx1201"];

#[test]
fn each_chip_computes_each_operation() {
    for gpu in CHIPS.map(Gpu::simulated) {
        reduce::check::<bf16>(&gpu, 1, 8200, 0);
        reduce::check::<f64>(&gpu, 9, 37, 1);
        scan::check::<u8>(&gpu, 9000, 0);
        softmax::check::<f32>(&gpu, 1, 8200, 0, 2e-6);
        softmax::check::<bf16>(&gpu, 9, 37, 1, 3.91e-3);
    }
    ["gfx803", "gfx1100"].map(Gpu::simulated).iter().for_each(cast::check_floats);
}

#[test]
fn sums_have_the_same_bits_on_each_gpu() {
    let input = fractions::<f32>(40_000, 1.0);
    let sums = |gpu: Gpu| {
        let (reduce, scan) = (gpu.load(Reduce::new), gpu.load(Scan::new));
        let rows = gpu.apply(&input, 4, 0, |x, y| reduce.sum_rows(&gpu, x, 10_000, y));
        (rows, gpu.apply(&input, input.len(), 0, |x, y| scan.inclusive(&gpu, x, y)))
    };
    let expected = sums(Gpu::new());
    for chip in ["gfx803", "gfx1100"] {
        assert!(sums(Gpu::simulated(chip)) == expected, "{chip}");
    }
}
