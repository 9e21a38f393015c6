//! Lists the GPUs, and the code that each would get.

mod common;

mod kernels {
    hip::include_kernels!("saxpy");
}

fn main() -> hip::Result<()> {
    let runtime = common::runtime()?;
    println!("platform {}, HIP {}", runtime.platform(), runtime.version());
    for device in runtime.devices() {
        let properties = device.properties();
        println!("{}: {device}", device.index());
        println!(
            "   {} MiB, {} multiprocessors, {} lanes",
            properties.total_memory >> 20,
            properties.multiprocessors,
            properties.wave_size
        );
        match device.choose(&kernels::CODE) {
            Ok(choices) => println!("   would get {}", choices[0]),
            Err(error) => println!("   {error}"),
        }
    }
    let best = runtime.best_for(&kernels::CODE)?;
    assert_eq!(*best.load(&kernels::CODE)?.choice(), best.choose(&kernels::CODE)?[0]);
    println!("ok: device {} is the best, and loaded what was promised", best.index());
    Ok(())
}
