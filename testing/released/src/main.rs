//! A program written from the manual of the first release, a1087e0. Never edit this folder: that it still builds and
//! runs unchanged is the test. `.ci/released` gives it a manifest.

use hip::sim::{Gpu, Machine};
use hip::sys::hipError_t;
use hip::{f16, Device, Dynamic, ErrorKind, Grid, In, InOut, Kernel, Runtime, Signature, Use, Value};
use hip_kernels::{Gemm, Matrix};

mod kernels {
    hip::include_kernels!("saxpy");

    /// A name that later releases generate too.
    pub struct Kernels {
        pub saxpy: super::Saxpy,
    }
}

type Saxpy = Kernel<(f32, In<f32>, InOut<f32>, u32)>;

const GATHER: Signature<(In<u64>, InOut<f32>, u32)> = Signature::new("gather");

type View = [u64; 2];

fn main() -> hip::Result<()> {
    let gpu = hip::Device::best_for(&kernels::CODE)?;
    launches(&gpu)?;
    parameters(&gpu)?;
    memory(&gpu)?;
    gemm()?;
    simulator()?;
    let cache = hip::rtc::Cache::new("my cache").with_limit(64 << 20);
    let _ =
        hip::rtc::Program::new("").header("bias.h", "").define("BIAS", 0.5).name_expression("f<3>").cache(Some(cache));
    println!("ok on {gpu}");
    Ok(())
}

fn launches(gpu: &Device) -> hip::Result<()> {
    let module = gpu.load(&kernels::CODE)?;
    let loaded = kernels::Kernels { saxpy: module.kernel(kernels::saxpy)? };
    let stream = gpu.stream()?;
    let x = stream.upload(&[1.0; 1000])?;
    let mut y = stream.zeros(1000)?;
    let (blocks, threads) = (4, 256);
    // SAFETY: saxpy touches the first 1000 elements, and both buffers hold 1000.
    unsafe {
        stream.launch(&loaded.saxpy, hip::Grid::cover(1000, 256)?, (2.0, &x, &mut y, 1000))?;
        stream.launch(
            &loaded.saxpy,
            Grid::new(blocks, threads)?.shared_memory(0),
            (2.0, x.view(), y.view_mut(), 1000),
        )?;
        let values = [Value::of(2.0f32), Value::read(&x), Value::write(&mut y), Value::of(1000u32)];
        stream.launch(&module.kernel::<Dynamic>("saxpy")?, Grid::cover(x.len(), 64)?, values)?;
        let graph =
            gpu.record(|queue| queue.launch(&loaded.saxpy, Grid::cover(1000, 256)?, (2.0, &x, &mut y, 1000)))?;
        stream.replay(&graph)?;
    }
    assert_eq!(stream.download(&y)?, [8.0; 1000]);
    assert!(loaded.saxpy.registers()? > 0 && loaded.saxpy.suggest_grid(0).is_ok());
    Ok(())
}

fn parameters(gpu: &Device) -> hip::Result<()> {
    let (module, stream, grid) = (gpu.load(&kernels::CODE)?, gpu.stream()?, Grid::new(1, 64)?);
    stream.upload_into(&[0.5f32], &mut module.global("bias")?)?;
    let mut doubles = stream.upload(&[1.0, 2.0])?;
    let params = kernels::Params { n: 2, mode: kernels::Mode::Negated, ..Default::default() };

    let (mut from, mut to) = (stream.upload(&[7.0f32])?, stream.zeros(1)?);
    let table = stream.upload(&[from.as_ptr() as u64])?;
    // SAFETY: each kernel gets the length of its memory, and what it reaches through an address is declared.
    unsafe {
        stream.launch(&module.kernel(kernels::scale_double)?, grid, (&mut doubles, params))?;
        stream.launch_using(&module.kernel(GATHER)?, grid, (&table, &mut to, 1), &[Use::read(&from)])?;
        let view = [from.as_mut_ptr() as u64, 1];
        stream.launch_using(&module.kernel(kernels::clear)?, grid, (view,), &[Use::write(&mut from)])?;
    }
    assert_eq!(stream.download(&doubles)?, [-2.5, -5.5]);
    assert_eq!((stream.download(&from)?, stream.download(&to)?), (vec![0.0], vec![7.0]));
    Ok(())
}

fn memory(gpu: &Device) -> hip::Result<()> {
    let (first, second) = (gpu.stream()?, gpu.stream()?);
    let (mut x, mut y) = (first.alloc::<u32>(1000)?, gpu.pool()?.alloc::<u32>(&second, 1000)?);
    let start = first.event()?;
    first.fill(&mut x, 7)?;
    second.wait(&start)?;
    second.copy(&x, &mut y)?;
    first.event()?.duration_since(&start)?;
    drop(x);

    let (mut pinned, mut managed) = (gpu.pinned::<u32>(1000)?, gpu.managed::<u32>(1000)?);
    first.copy(&first.duplicate(&y)?, &mut pinned)?;
    managed.write()?.copy_from_slice(&pinned.read()?);
    assert_eq!(first.download(managed.slice(..2)?)?, [7; 2]);

    let mut bytes = first.alloc::<u8>(4)?;
    let address = bytes.as_mut_ptr().cast();
    // SAFETY: the buffer is declared, and holds 4 bytes.
    let status =
        first.lend(&[Use::write(&mut bytes)], |raw| unsafe { gpu.table().hipMemsetD8Async(address, 9, 4, raw) })??;
    assert_eq!((status, first.download(&bytes)?), (hipError_t::hipSuccess, vec![9; 4]));
    first.synchronize()
}

fn gemm() -> hip::Result<()> {
    let gpu = Runtime::global()?.best_for(hip_kernels::code())?;
    let (gemm, stream) = (Gemm::<f16>::new(&gpu)?, gpu.stream()?);
    let table = stream.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(f16::from_f32))?;
    let mut sums = stream.zeros(4)?;
    let a = Matrix::row_major(table.slice(1..)?, 2, 2).with_stride(3);
    let add_product =
        gpu.record(|queue| gemm.run(queue, 1.0, a.transposed(), a, 1.0, Matrix::row_major(&mut sums, 2, 2)))?;
    stream.replay(&add_product)?;
    stream.replay(&add_product)?;
    assert_eq!(stream.download(&sums)?, [58.0, 72.0, 72.0, 90.0].map(f16::from_f32));
    Ok(())
}

fn simulator() -> hip::Result<()> {
    let saxpy = |n: u32| -> hip::Result<Vec<f32>> {
        let machine = Machine::new(["gfx803".parse::<Gpu>()?.seed(1).memory_size(1 << 30)]);
        let gpu = Runtime::simulated(machine)?.device(0)?;
        let (kernel, stream) = (gpu.load(&kernels::CODE)?.kernel(kernels::saxpy)?, gpu.stream()?);
        let (x, mut y) = (stream.upload(&[3.0; 100])?, stream.upload(&[1.0; 100])?);
        // SAFETY: the buffers hold `n` elements, or else the simulator stops the kernel.
        unsafe { stream.launch(&kernel, Grid::cover(n as usize, 64)?, (2.0, &x, &mut y, n))? };
        let y = stream.download(&y)?;
        assert!(hip::sim::inspect(gpu.as_raw()).unwrap().problems().is_empty());
        Ok(y)
    };
    assert_eq!(saxpy(100)?, [7.0; 100]);
    let error = saxpy(101).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Fault);
    assert!(error.to_string().contains("out of bounds"), "{error}");
    Ok(())
}
