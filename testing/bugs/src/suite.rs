//! Reads the kernels and their marks from the source files, compiles them, and launches them.

use std::error::Error;
use std::path::Path;

use hip::{Code, Device, Grid, In, InOut};
use hip_build::Build;
use hip_headers::flags::{SOURCE_LINES, SOURCE_TEXT};

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../kernels/", $name)))),*] };
}

/// The name and the text of each.
pub const FILES: [(&str, &str); 8] = files![
    "shared_races.hip",
    "global_races.hip",
    "uninitialized.hip",
    "arguments.hip",
    "control.hip",
    "algorithms.hip",
    "warps.cu",
    "right.hip"
];

/// As in `common.h`.
const LEN: usize = 1024;
/// The elements on either side of a view.
const MARGIN: usize = 512;

pub struct Case {
    pub name: &'static str,
    pub file: &'static str,
    blocks: u32,
    threads: u32,
    pub bug: Option<Bug>,
}

pub struct Bug {
    pub line: u32,
    /// The names of the checks or faults, any one of which may report it.
    pub names: Vec<&'static str>,
}

/// A mark belongs to the kernel that it is in, or to the one that it names after `in`.
pub fn cases((file, text): (&'static str, &'static str)) -> Vec<Case> {
    let (mut cases, mut marks) = (Vec::<Case>::new(), Vec::new());
    for (line, text) in (1..).zip(text.lines()) {
        if let Some((_, rest)) = text.split_once("KERNEL(") {
            let [name, blocks, threads] = [0, 1, 2].map(|at| rest.split([',', ')']).nth(at).unwrap_or_default().trim());
            let [blocks, threads] = [blocks, threads].map(|count| count.parse().expect("a kernel has its grid"));
            cases.push(Case { name, file, blocks, threads, bug: None });
        } else if let Some((_, mark)) = text.split_once("// <- ") {
            let (names, kernel) = mark.split_once(" in ").unwrap_or_else(|| (mark, cases[cases.len() - 1].name));
            marks.push((kernel, Bug { line, names: names.split(" or ").collect() }));
        }
    }
    for (kernel, bug) in marks {
        cases.iter_mut().find(|case| case.name == kernel).expect("a mark names a kernel").bug = Some(bug);
    }
    cases
}

pub fn compile(file: &str, target: &str, flags: &[&str]) -> Outcome<Vec<u8>> {
    let mut build = Build::new();
    build.file(Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels").join(file)).targets(target);
    let for_lines = if target.starts_with("gfx") { [SOURCE_LINES, SOURCE_TEXT].concat() } else { vec!["-lineinfo"] };
    for flag in for_lines.iter().chain(flags) {
        build.flag(*flag);
    }
    if let Some(tools) = std::env::var_os("HIP_TEST_TOOLS") {
        build.device_libraries(Path::new(&tools).join("device-libs/lib/amdgcn/bitcode"));
    }
    Ok(build.objects()?.pop().ok_or("nothing was compiled")?.bytes().to_vec())
}

impl Case {
    /// Launches it and waits. Gives false if the code has no such kernel.
    pub fn run(&self, gpu: &Device, code: &Code) -> hip::Result<bool> {
        let (module, stream) = (gpu.load(code)?, gpu.stream()?);
        let Ok(kernel) = module.kernel::<(In<f32>, InOut<f32>, InOut<f32>, InOut<u32>, u32)>(self.name) else {
            return Ok(false);
        };
        let numbers = Vec::from_iter((0..LEN + 2 * MARGIN).map(|index| index as f32 + 1.0 - MARGIN as f32));
        let (x, mut out) = (stream.upload(&numbers)?, stream.zeros(LEN + 2 * MARGIN)?);
        let (mut fresh, mut host) = (stream.alloc(LEN)?, gpu.pinned(LEN)?);
        let (x, out) = (x.slice(MARGIN..MARGIN + LEN)?, out.slice_mut(MARGIN..MARGIN + LEN)?);
        // SAFETY: these kernels break the rules on purpose, in a process that does nothing else with the GPU.
        unsafe { stream.launch(&kernel, Grid::new(self.blocks, self.threads)?, (x, out, &mut fresh, &mut host, 100))? };
        stream.synchronize().map(|()| true)
    }
}
