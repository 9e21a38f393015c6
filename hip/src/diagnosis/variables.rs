//! The environment variables that change what a program sees.

use hip_object::Target;

use super::Finding;
use super::machine::Machine;

const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";

const EFFECTS: &[(&str, &str)] = &[
    ("HIP_PLATFORM", "forces the platform"),
    ("HIP_RUNTIME_PATH", "names the only runtime that is tried"),
    ("HIP_SIM_DEVICES", "names the simulator's GPUs"),
    ("HIP_SIM_VERSION", "sets the release of HIP that the simulator acts as"),
    ("HIP_SIM_SEED", "sets the order in which the simulator runs unrelated work"),
    ("HIP_SIM_CHECKS", "chooses what the simulator checks in kernels"),
    ("HIP_SIM_KEEP_GOING", "can make the simulator print its findings and run on"),
    ("HIP_RTC_CACHE", "moves the cache of kernels compiled at run time, or turns it off"),
    ("HIP_RTC_IN_PROCESS", "can make run-time compilers run inside the program's own process"),
    ("HIP_NVRTC_PATH", "names the only NVRTC that is tried"),
    ("HIPCXX", "names the compiler for AMD GPUs"),
    ("HIP_CLANG_PATH", "is searched for the compiler"),
    ("CUDACXX", "names the compiler for NVIDIA GPUs"),
    ("CUDA_PATH", "is searched for nvcc and NVRTC"),
    ("CONDA_PREFIX", "is searched for the runtime and the compiler"),
    ("ROCM_PATH", "is searched for the runtime and the compiler"),
    ("HIP_PATH", "is searched for the runtime and the compiler"),
    ("LD_LIBRARY_PATH", "is searched for the runtime"),
    ("ROCR_VISIBLE_DEVICES", "hides the AMD GPUs that it does not list"),
    ("HIP_VISIBLE_DEVICES", "hides the AMD GPUs that it does not list"),
    ("CUDA_VISIBLE_DEVICES", "hides the GPUs that it does not list, AMD's too unless HIP_VISIBLE_DEVICES is set"),
    ("HSA_XNACK", "sets the xnack mode, and so which objects fit"),
    ("HSA_ENABLE_SDMA", "turns the copy engines on or off"),
    ("HSA_ENABLE_DXG_DETECTION", "lets the runtime find GPUs under WSL"),
    ("HIP_LAUNCH_BLOCKING", "can make every launch wait"),
    ("CUDA_LAUNCH_BLOCKING", "can make every launch wait on NVIDIA"),
    ("AMD_SERIALIZE_KERNEL", "can make every launch wait"),
    ("AMD_SERIALIZE_COPY", "can make every copy wait"),
    ("AMD_LOG_LEVEL", "makes the runtime log"),
    ("GPU_MAX_HW_QUEUES", "limits how many streams run at once"),
    ("GPU_TARGETS", "sets the targets that kernels are built for"),
    ("AMDGPU_TARGETS", "sets the targets that kernels are built for"),
    ("HIP_DEVICE_LIB_PATH", "names the device libraries that kernels are built with"),
];

/// An environment variable that is set, and that changes behaviour.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Its value.
    pub value: String,
    /// What it does, as the rest of a sentence that starts with its name.
    pub effect: &'static str,
}

pub(super) fn of_note(Machine { variables, is_windows, .. }: &Machine) -> Vec<Variable> {
    let effect = |name: &str| match is_override(name) {
        true if *is_windows => Some("has no effect on Windows"),
        true if name == OVERRIDE => Some("applies to every GPU: the runtime reports it in place of their real targets"),
        true => Some("makes the runtime report it in place of one GPU's real target"),
        false => EFFECTS.iter().find(|(known, _)| *known == name).map(|(_, effect)| *effect),
    };
    let noted = |(name, value): (&String, &String)| {
        Some(Variable { effect: effect(name)?, name: name.clone(), value: value.clone() })
    };
    variables.iter().filter_map(noted).collect()
}

/// With a node's number after it, the variable is for that GPU alone.
fn is_override(name: &str) -> bool {
    let is_node = |rest: &str| rest.strip_prefix('_').is_some_and(|node| node.parse::<u32>().is_ok());
    name.strip_prefix(OVERRIDE).is_some_and(|rest| rest.is_empty() || is_node(rest))
}

/// One for each override that has an effect.
pub(super) fn overrides(Machine { variables, gpus, is_windows, .. }: &Machine) -> Vec<Finding> {
    let real: Vec<_> = gpus.iter().flatten().collect();
    let family = |gpu: &&Target| gpu.processor().and_then(|chip| chip.generic()).unwrap_or(**gpu).to_string();
    let mut families: Vec<_> = real.iter().map(family).collect();
    families.sort();
    families.dedup();
    let cure = match families.is_empty() {
        true => "Unset it, and build each GPU's family target, such as gfx10-3-generic".into(),
        false => format!("Unset it, and build the family target: {}", families.join(", ")),
    };
    let names: Vec<_> = real.iter().map(|gpu| gpu.to_string()).collect();
    let really = if names.is_empty() { String::new() } else { format!(" (the driver has {})", names.join(", ")) };
    let finding = |(name, value): (&String, &String)| {
        let scope = if name == OVERRIDE { "every GPU" } else { "one GPU" };
        let cause = match read_override(value) {
            Some(target) if target.processor().is_some() => {
                format!("{name}={value} applies to {scope}, which AMD's runtime then calls {target}{really}")
            }
            Some(target) => format!("{name}={value} applies to {scope}, and the runtime may know no {target}"),
            None => format!("{name} is {value:?}, which is not three numbers with dots, so AMD's runtime cannot start"),
        };
        Finding::new(cause, &cure)
    };
    variables.iter().filter(|(name, _)| is_override(name) && !is_windows).map(finding).collect()
}

/// As strictly as the runtime, which allows white space only in front.
fn read_override(value: &str) -> Option<Target> {
    let is_well_formed = value.trim_start().split('.').filter(|part| part.parse::<u8>().is_ok()).count() == 3;
    value.parse().ok().filter(|_| is_well_formed)
}

/// The filters among `names` that are set. An empty one hides every GPU, and so does a first item that names none.
pub(super) fn filters(Machine { variables, gpus, .. }: &Machine, names: &[&str]) -> Vec<Finding> {
    let finding = |name: &&str| {
        let lists_the_only_gpu = |value: &String| gpus.len() == 1 && value.split(',').next() == Some("0");
        let value = variables.get(*name).filter(|value| !lists_the_only_gpu(value))?;
        let cause = match value.trim() {
            "" => format!("{name} is set and empty, which hides every GPU"),
            _ => format!("{name} is {value:?}, which hides every GPU that it does not list"),
        };
        let is_second = *name != "ROCR_VISIBLE_DEVICES" && names.len() > 1 && variables.contains_key(names[0]);
        let among = if is_second { " among those that ROCR_VISIBLE_DEVICES leaves" } else { "" };
        Some(Finding::new(cause, format!("Unset it, or list GPUs by number, from 0{among}, with commas and no spaces")))
    };
    names.iter().filter_map(finding).collect()
}

/// The filters that AMD's runtime obeys, in the order in which it applies them.
pub(super) fn amd_filters(machine @ Machine { variables, is_windows, .. }: &Machine) -> Vec<Finding> {
    let own =
        if variables.contains_key("HIP_VISIBLE_DEVICES") { "HIP_VISIBLE_DEVICES" } else { "CUDA_VISIBLE_DEVICES" };
    filters(machine, &["ROCR_VISIBLE_DEVICES", own][usize::from(*is_windows)..])
}
