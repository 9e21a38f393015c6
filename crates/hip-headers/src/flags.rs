//! What `hip-build` and `hip::rtc` both need to know about compilers' flags.

/// The flags that keep clang of this major release from miscompiling code for AMD GPUs.
///
/// LLVM 22's straight-line strength reduction takes `p + sext(c)` to be one element before `p + sext(!c)`, whatever `c`
/// is. Only that pass is turned off.
pub fn workarounds(clang: u32) -> &'static [&'static str] {
    if clang >= 22 { &["-mllvm", "-opt-disable=slsr"] } else { &[] }
}

/// The flag that keeps `float` subnormals, which clang flushes to zero on gfx8 alone, unless the user's flags trade
/// accuracy for speed. It goes before them, so that `-fgpu-flush-denormals-to-zero` wins too.
pub fn subnormals(given: &[String]) -> Option<&'static str> {
    let last_choice = given.iter().rev().find_map(|flag| match flag.as_str() {
        "-ffast-math" | "-Ofast" | "-funsafe-math-optimizations" => Some(true),
        "-fno-fast-math" | "-fno-unsafe-math-optimizations" => Some(false),
        _ => None,
    });
    (last_choice != Some(true)).then_some("-fno-gpu-flush-denormals-to-zero")
}
