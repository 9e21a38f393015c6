//! Computes on one GPU, and goes on with the result on another. Each gets the code that suits it.

mod common;

mod kernels {
    hip::include_kernels!("saxpy");
}

use hip::{Buffer, Error, ErrorKind, Grid, Platform, Runtime, Stream, sim};

const N: usize = 1000;

fn tripled(stream: &Stream, x: &Buffer<f32>) -> hip::Result<Buffer<f32>> {
    let module = stream.device().load(&kernels::CODE)?;
    println!("{} gets {}", stream.device(), module.choice());
    let (saxpy, mut y) = (module.kernel(kernels::saxpy)?, stream.zeros(x.len())?);
    // SAFETY: both buffers hold `x.len()` elements.
    unsafe { stream.launch(&saxpy, Grid::cover(x.len(), 256)?, (3.0, x, &mut y, x.len() as u32))? };
    Ok(y)
}

fn main() -> hip::Result<()> {
    let mut runtime = common::runtime()?;
    if runtime.platform() == Platform::Sim && runtime.devices().len() < 2 {
        runtime = Runtime::simulated(sim::Machine::new(["gfx803".parse()?, "gfx1100".parse()?]))?;
    }
    let [first, second, ..] = runtime.devices() else {
        return Err(Error::new(ErrorKind::NoDevice, "this needs a second GPU; HIP_PLATFORM=sim simulates two"));
    };
    let (here, there) = (first.stream()?, second.stream()?);

    let halfway = tripled(&here, &here.upload(&[1.0; N])?)?;
    let arrived = there.duplicate(&halfway)?;

    assert_eq!(there.download(&tripled(&there, &arrived)?)?, [9.0; N]);
    println!("ok");
    Ok(())
}
