//! Compiles a kernel while the program runs, with a constant that is known only then.

mod common;

use hip::rtc::Program;
use hip::sim::Machine;
use hip::{ErrorKind, Grid, InOut, Platform, Runtime};

const SOURCE: &str = r#"
#include <hip/hip_runtime.h>

template <class T, int Exponent> __global__ void power(T* x, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    T product = 1;
    for (int k = 0; k < Exponent; k++) product *= x[i];
    x[i] = product;
}
"#;

fn main() -> hip::Result<()> {
    let exponent = 3;
    let name = format!("power<int, {exponent}>");
    let program = Program::new(SOURCE).name_expression(&name);

    let mut gpu = common::runtime()?.device(0)?;
    let mut compiled = program.compile(gpu.target());
    if gpu.platform() == Platform::Sim && compiled.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unsupported) {
        println!("This hipRTC is older than {}, so a gfx1030 is simulated instead.", gpu.target());
        gpu = Runtime::simulated(Machine::new(["gfx1030".parse()?]))?.device(0)?;
        compiled = program.compile(gpu.target());
    }
    let compiled = match compiled {
        Err(error) if error.kind() == ErrorKind::NoRuntime => {
            println!("Nothing was run, because {error}");
            return Ok(());
        }
        compiled => compiled?,
    };
    println!("{name} for {gpu}: {}", if compiled.was_cached() { "from the cache" } else { "compiled" });

    let power = gpu.load(compiled.code())?.kernel::<(InOut<i32>, u32)>(compiled.lowered_name(&name)?)?;
    let stream = gpu.stream()?;
    let bases = Vec::from_iter(-500..500);
    let mut x = stream.upload(&bases)?;
    // SAFETY: the kernel touches the first `n` elements, which the buffer holds.
    unsafe { stream.launch(&power, Grid::cover(bases.len(), 256)?, (&mut x, bases.len() as u32))? };

    assert_eq!(stream.download(&x)?, Vec::from_iter(bases.iter().map(|base| base.pow(exponent))));
    println!("check: ok");
    Ok(())
}
