//! Stands for a Python module that is written in Rust.

/// Compiles a source that ends LLVM's process and then one that does not, and prints both outcomes.
#[unsafe(no_mangle)]
pub extern "C" fn compile_twice() {
    for value in ["__builtin_sin(*x)", "1"] {
        let program = hip::rtc::Program::new(format!("__global__ void k(double* x) {{ *x = {value}; }}"));
        match program.cache(None).compile("gfx1030".parse().unwrap()) {
            Ok(_) => println!("compiled"),
            Err(error) => println!("{:?}: {error}", error.kind()),
        }
    }
}
