//! Multiplies matrices with BLAS, and checks the result. With no BLAS installed it runs on hip-kernels.

use hip::{ErrorKind, Platform, Runtime};
use hip_blas::{Blas, Engine, Matrix};

const M: usize = 48;
const N: usize = 40;
const K: usize = 24;

fn main() -> hip::Result<()> {
    let gpu = runtime()?.best_for(hip_kernels::code())?;
    let blas = Blas::new(&gpu)?;
    println!("BLAS: {}", blas.engine());
    let stream = gpu.stream()?;

    // Small whole numbers, so that every sum is exact.
    let host_a: Vec<f32> = (0..M * K).map(|i| (i % 7) as f32 - 3.0).collect();
    let host_b: Vec<f32> = (0..K * N).map(|i| (i % 5) as f32 - 2.0).collect();
    let expected =
        |row: usize, column: usize| (0..K).map(|k| host_a[row * K + k] * host_b[column * K + k]).sum::<f32>();
    let (a, b) = (stream.upload(&host_a)?, stream.upload(&host_b)?);
    let a = Matrix::row_major(&a, M, K);

    let mut c = stream.alloc::<f32>(M * N)?;
    blas.gemm(&stream, 1.0, a, Matrix::column_major(&b, K, N), 0.0, Matrix::row_major(&mut c, M, N))?;
    assert!(stream.download(&c)?.into_iter().eq((0..M * N).map(|i| expected(i / N, i % N))));

    let mut y = stream.alloc(M)?;
    blas.gemv(&stream, 1.0, a, b.slice(..K)?, 0.0, &mut y)?;
    assert!(stream.download(&y)?.into_iter().eq((0..M).map(|row| expected(row, 0))));

    if let Engine::Vendor(_) = blas.engine() {
        let mut sum = stream.alloc(1)?;
        blas.dot(&stream, &y, &y, &mut sum)?;
        assert_eq!(stream.download(&sum)?, [(0..M).map(|row| expected(row, 0).powi(2)).sum::<f32>()]);
    }
    println!("ok: {M} x {N} x {K} on {gpu}");
    Ok(())
}

fn runtime() -> hip::Result<Runtime> {
    match Runtime::global() {
        Err(error) if matches!(error.kind(), ErrorKind::NoRuntime | ErrorKind::NoDevice) => {
            println!("No GPU was found, so this runs on the simulator. `cargo run -p hip-doctor` tells why.");
            Runtime::open(Platform::Sim)
        }
        found => found.cloned(),
    }
}
