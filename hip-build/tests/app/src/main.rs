//! A user's program, which the tests copy out of the workspace.
#![deny(warnings, missing_docs, clippy::undocumented_unsafe_blocks)]

use hip::{Device, Grid, bf16, f16};

mod app {
    hip::include_kernels!("app");
}
mod bundled {
    hip::include_kernels!("bundled");
}
/// Only compiled.
pub mod types {
    hip::include_kernels!("types");
}

fn main() -> hip::Result<()> {
    let gpu = Device::best_for(&app::CODE)?;
    let module = gpu.load(&app::CODE)?;
    let stream = gpu.stream()?;
    let x = stream.upload(&[1.0, 2.0, 3.0])?;
    let mut y = stream.zeros::<f32>(3)?;
    let line = app::Line { flip: app::Flip::Yes, slope: 10, offset: 0.5, ..Default::default() };
    // SAFETY: both buffers hold the three elements.
    unsafe { stream.launch(&module.kernel(app::evaluate)?, Grid::cover(3, 64)?, (line, &x, &mut y, 3))? };
    check_bundled_headers(&gpu)?;
    check_intrinsics(&gpu)?;
    println!("{}: {:?}", module.choice().target(), stream.download(&y)?);
    Ok(())
}

fn check_bundled_headers(gpu: &Device) -> hip::Result<()> {
    let (module, stream, grid) = (gpu.load(&bundled::CODE)?, gpu.stream()?, Grid::cover(128, 128)?);
    let x: Vec<_> = (0..128u8).map(|i| f32::from(i) * 1.003_906_3 - 20.0).collect();
    // Just above halfway between two bf16 values, and exactly halfway once it is a float.
    let tie = 1.0 + 0.5f64.powi(8) + 0.5f64.powi(40);
    let (mut halves, mut brains) = (stream.zeros(128)?, stream.zeros(128)?);
    let (mut lanes, mut votes, mut shared) = (stream.zeros(128)?, stream.zeros(128)?, stream.zeros(3)?);
    // SAFETY: each buffer has an element for each thread, or the three that all share.
    unsafe {
        stream.launch(&module.kernel(bundled::narrow)?, grid, (&stream.upload(&x)?, tie, &mut halves, &mut brains))?;
        stream.launch(&module.kernel(bundled::together)?, grid, (&mut lanes, &mut votes, &mut shared))?;
    }

    let expected: Vec<_> = x.iter().map(|&x| -f16::from_f32(x) * f16::from_f32(3.0)).collect();
    assert_eq!(stream.download(&halves)?, expected);
    let mut expected: Vec<_> = x.iter().map(|&x| bf16::from_f32(x) + bf16::ONE).collect();
    expected[0] = bf16::from_bits(0x3f81);
    assert_eq!(stream.download(&brains)?, expected);

    let sources =
        |i: i32| [i / 16 * 16 + 3, if i % 8 >= 3 { i - 3 } else { i }, if i % 8 < 5 { i + 3 } else { i }, i ^ 5];
    let expected: Vec<_> = (0..128).map(|i| sources(i).map(|lane| lane * 2 + 1)).collect();
    assert_eq!(stream.download(&lanes)?, expected);
    assert_eq!(stream.download(&votes)?, [[43, 0, 32, 1]; 128]);
    assert_eq!(stream.download(&shared)?, [-8128, -127, 7]);
    Ok(())
}

fn check_intrinsics(gpu: &Device) -> hip::Result<()> {
    let (kernel, stream) = (gpu.load(&bundled::CODE)?.kernel(bundled::intrinsics)?, gpu.stream()?);
    // The square of `x` has a last bit that only a fused subtraction would keep.
    let (low, high, x) = (0x01ff_fffe_u32, 0x8800_6603_u32, 1.0 + 0.5f32.powi(12));
    let (mut words, mut floats) = (stream.zeros(9)?, stream.zeros(4)?);
    // SAFETY: one thread writes nine words and four floats.
    unsafe { stream.launch(&kernel, Grid::cover(1, 1)?, (low, high, x, &mut words, &mut floats))? };

    let products = [(-2 * 0x6603) as u32, 0xff_fffe_u32.wrapping_mul(0x6603)];
    let distance = (low as i32).abs_diff(high as i32) + 1;
    let expected = [0x88ff_66fe, products[0], products[1], 0x8006_6030, 0x0301_ffff, distance, -2i32 as u32, high, 4];
    assert_eq!(stream.download(&words)?, expected);
    assert_eq!(stream.download(&floats)?, [0.5f32.powi(11), 1.0 - x, -1.0, x / 2.0]);
    Ok(())
}
