//! Fills a buffer with normally distributed numbers, and checks their statistics. It needs hipRAND or cuRAND.

use hip_rand::Generator;

const N: usize = 10_001;

fn main() -> hip::Result<()> {
    let gpu = hip::Runtime::global()?.device(0)?;
    let stream = gpu.stream()?;
    let sample = |seed| {
        let mut numbers = stream.alloc::<f32>(N)?;
        Generator::new(&gpu, seed)?.normal(&stream, &mut numbers, 10.0, 2.0)?;
        stream.download(&numbers)
    };

    let numbers = sample(42)?;
    let mean = numbers.iter().sum::<f32>() / N as f32;
    let deviation = (numbers.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / N as f32).sqrt();
    assert!((mean - 10.0).abs() < 0.1 && (deviation - 2.0).abs() < 0.1, "{mean}, {deviation}");
    assert_eq!(numbers, sample(42)?);
    println!("ok: mean {mean:.3} and deviation {deviation:.3}, with {} on {gpu}", hip_rand::installed(&gpu)?.name);
    Ok(())
}
