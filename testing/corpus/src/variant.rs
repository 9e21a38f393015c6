//! One source file, compiled one way and run on one device.

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use fastrand::Rng;
use hip::object::CodeObject;
use hip::{Code, Device, Runtime};
use hip_build::Build;
use hip_headers::flags::{SOURCE_LINES, SOURCE_TEXT};

use crate::listing;
use crate::reference::{Case, FILES};
use crate::report::Report;
use crate::trial::{Outcome, Trial};

/// Where kernels run.
#[derive(Clone)]
pub enum Machine {
    /// Made anew for each kernel, since a fault leaves a device unusable.
    Simulated(String),
    Given(Device),
}

impl Machine {
    fn device(&self) -> Outcome<Device> {
        match self {
            Self::Simulated(name) => Ok(Runtime::simulated(hip::sim::Machine::new([name.parse()?]))?.device(0)?),
            Self::Given(device) => Ok(device.clone()),
        }
    }

    /// Loads the code, and lets `judge` run one of its kernels.
    pub fn trial(&self, code: &Code, name: &str, wave_size: u32, judge: &dyn Fn(&mut Trial<'_>) -> Outcome) -> Outcome {
        let device = self.device()?;
        let (module, stream) = (&device.load(code)?, &device.stream()?);
        judge(&mut Trial { name, module, stream, wave_size: wave_size as usize, rng: Rng::with_seed(1) })
    }
}

pub fn source(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("kernels/{file}.hip"))
}

pub struct Variant {
    machine: Machine,
    processor: String,
    file: &'static str,
    /// What follows `-O`.
    level: String,
    wave_size: u32,
    pub cases: Vec<Case>,
}

impl Variant {
    /// Every way to run on a machine the kernels whose names hold `filter`. RDNA has both wave sizes.
    pub fn all(machine: &Machine, levels: &[&str], filter: &str) -> Outcome<Vec<Self>> {
        let device = machine.device()?;
        let processor: String = device.target().to_string().chars().take_while(|&letter| letter != ':').collect();
        let mut variants = Vec::new();
        for wave_size in [32, 64].into_iter().filter(|&size| size >= device.properties().wave_size) {
            for &level in levels {
                variants.extend(FILES.iter().map(|&(file, cases)| Self {
                    machine: machine.clone(),
                    processor: processor.clone(),
                    file,
                    level: level.into(),
                    wave_size,
                    cases: cases.iter().copied().filter(|(name, _)| name.contains(filter)).collect(),
                }));
            }
        }
        variants.retain(|variant| !variant.cases.is_empty());
        Ok(variants)
    }

    /// Decodes the object and runs its kernels. It is also written to the folder `save`.
    pub fn check(&self, save: Option<&Path>) -> Outcome<Report> {
        let object = self.compile()?;
        let is_judged = |name: &str| FILES.iter().flat_map(|(_, cases)| *cases).any(|case| case.0 == name);
        if let Some(kernel) = object.kernels().iter().find(|kernel| !is_judged(&kernel.name)) {
            return Err(format!("the kernel {} has no reference", kernel.name).into());
        }
        if let Some(folder) = save {
            fs::write(folder.join(format!("{self}.co")), object.bytes())?;
        }
        let code = Code::from_bytes(object.bytes())?;
        let failure = |(name, judge): &Case| {
            let error = self.machine.trial(&code, name, self.wave_size, judge).err()?;
            Some(format!("{self}: {name}: {error}"))
        };
        let mut report = match self.machine {
            Machine::Simulated(_) => listing::check(&self.to_string(), &object)?,
            Machine::Given(_) => Report { objects: 1, ..Report::default() },
        };
        report.runs = self.cases.len();
        report.failures.extend(self.cases.iter().filter_map(failure));
        Ok(report)
    }

    fn compile(&self) -> Outcome<CodeObject> {
        let mut build = Build::new();
        build.file(source(self.file));
        build.targets(&self.processor).flag(format!("-O{}", self.level));
        if matches!(self.machine, Machine::Simulated(_)) {
            // Some checks need the source.
            build.flags(SOURCE_LINES).flags(SOURCE_TEXT);
        }
        if self.wave_size == 64 {
            build.flag("-mwavefrontsize64");
        }
        if let Some(tools) = env::var_os("HIP_TEST_TOOLS") {
            build.device_libraries(Path::new(&tools).join("device-libs/lib/amdgcn/bitcode"));
        }
        Ok(build.objects()?.pop().ok_or("nothing was compiled")?)
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-O{}-wave{}", self.file, self.processor, self.level, self.wave_size)
    }
}
