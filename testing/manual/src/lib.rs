//! Makes the Rust code in the manual a set of doctests.

#[cfg(doctest)]
macro_rules! pages {
    ($($name:ident: $path:literal,)*) => { $(#[doc = include_str!(concat!("../../../", $path))] mod $name {})* };
}

#[cfg(doctest)]
pages! {
    readme: "README.md",
    arrays: "docs/arrays.md",
    building_kernels: "docs/building-kernels.md",
    device_api: "docs/device-api.md",
    gemm: "docs/gemm.md",
    porting: "docs/porting.md",
    run_time_compilation: "docs/run-time-compilation.md",
    safety: "docs/safety.md",
    simulator: "docs/simulator.md",
}
