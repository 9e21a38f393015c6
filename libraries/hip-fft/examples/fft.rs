//! Finds the tone in a signal with a real FFT, and gets the signal back. It needs hipFFT or cuFFT.

use std::f32::consts::TAU;

use hip_fft::RealFft;

const N: usize = 256;
const TONE: usize = 19;

fn main() -> hip::Result<()> {
    let gpu = hip::Runtime::global()?.device(0)?;
    let fft = RealFft::<f32>::new(&gpu, &[N])?;
    let stream = gpu.stream()?;

    let wave: Vec<f32> = (0..N).map(|i| (TAU * (TONE * i % N) as f32 / N as f32).cos()).collect();
    let mut signal = stream.upload(&wave)?;
    let mut spectrum = stream.alloc(fft.spectrum_len())?;
    fft.forward(&stream, &signal, &mut spectrum)?;
    for (frequency, amplitude) in stream.download(&spectrum)?.into_iter().enumerate() {
        let expected = if frequency == TONE { N as f32 / 2.0 } else { 0.0 };
        assert!((amplitude - expected).norm_sqr() < 1e-6, "{amplitude} at {frequency}");
    }

    fft.inverse(&stream, &mut spectrum, &mut signal)?;
    assert!(stream.download(&signal)?.iter().zip(&wave).all(|(back, sent)| (back / N as f32 - sent).abs() < 1e-5));
    println!("ok: tone {TONE} of {N} points, with {} on {gpu}", hip_fft::installed(&gpu)?.name);
    Ok(())
}
