//! Makes the Rust code in the manual a set of doctests.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => { $(#[doc = include_str!(concat!("../", $path))] mod $name {})* };
}

pages! {
    readme: "README.md",
    arrays: "docs/arrays.md",
    building_kernels: "docs/building-kernels.md",
    gemm: "docs/gemm.md",
    porting: "docs/porting.md",
    run_time_compilation: "docs/run-time-compilation.md",
    safety: "docs/safety.md",
    simulator: "docs/simulator.md",
}
