//! From what a machine shows to why AMD's runtime lists too few GPUs.

use hip_object::Target;

use super::machine::{Group, KFD, Machine, Node, State};
use super::{Finding, variables};

/// The group that an unmapped one shows as in a user namespace.
const OVERFLOW_GROUP: u32 = 65534;
const PASS_NODES: &str = "Start the container with --device=/dev/kfd --device=/dev/dri";

/// The major and minor of HIP.
type Release = (u32, u32);

/// `listed` is the number of GPUs that the runtime does list. `release` is `None` if no runtime was loaded.
pub(super) fn explain(machine: &Machine, release: Option<Release>, listed: usize) -> Vec<Finding> {
    let (mut findings, overrides) = (Vec::new(), variables::overrides(machine));
    if listed == 0 || listed < machine.gpus.len() {
        findings.extend(access(machine));
        findings.extend(variables::amd_filters(machine));
        findings.extend(release.and_then(|release| gcn4(machine, release, listed)));
        // An override is blamed for an empty list, since a runtime drops what it cannot name.
        if findings.is_empty() && (overrides.is_empty() || listed > 0) {
            findings.extend(release.map(|release| unsupported(machine, release, listed)));
        }
    }
    [findings, overrides].concat()
}

pub(super) fn explain_nvidia(machine: &Machine) -> Vec<Finding> {
    let hidden = variables::filters(machine, &["CUDA_VISIBLE_DEVICES"]);
    let cure = "See what `nvidia-smi` says. A container must be started with --gpus all";
    if hidden.is_empty() { vec![Finding::new("NVIDIA's driver offers this process no GPU", cure)] } else { hidden }
}

pub(super) fn explain_simulator(release: Release) -> Vec<Finding> {
    let empty = Finding::new("the simulated machine was given none", "Name some, as in HIP_SIM_DEVICES=gfx1100");
    [empty].into_iter().chain(gcn4(&Machine::default(), release, 0)).collect()
}

/// What stands between the process and the driver.
fn access(machine: &Machine) -> Vec<Finding> {
    if machine.is_windows || machine.is_wsl {
        return Vec::new();
    }
    let missing = machine.nodes.iter().filter(|node| node.state == State::Missing);
    let mut missing: Vec<_> = missing.map(|node| node.path.as_str()).collect();
    let mut findings: Vec<_> = machine.nodes.iter().filter_map(|node| unusable(node, machine.is_container)).collect();
    if machine.is_container {
        missing.extend((machine.nodes.len() == 1).then_some("/dev/dri"));
        if !missing.is_empty() {
            let cause = format!("this container was started without {}", missing.join(" and "));
            findings.push(Finding::new(cause, format!("{PASS_NODES}, on a host that has an AMD GPU")));
        }
    } else if machine.gpus.is_empty() && findings.is_empty() {
        findings.push(no_driver(machine, missing.contains(&KFD)));
    } else if !missing.is_empty() {
        let cause = format!("the driver has a GPU, but this process has no {}", missing.join(" and no "));
        findings.push(Finding::new(cause, "If it runs in a sandbox, let /dev/kfd and /dev/dri through"));
    }
    findings
}

fn unusable(Node { path, state }: &Node, is_container: bool) -> Option<Finding> {
    Some(match state {
        State::Usable | State::Missing => return None,
        State::Denied(group) => denied(path, group, is_container),
        State::Blocked => {
            let cure = if is_container { PASS_NODES } else { "Ask the job scheduler or service manager for the GPU" };
            Finding::new(format!("{path} is there, but a control group or sandbox forbids opening it"), cure)
        }
        State::Failed(error) => {
            Finding::new(format!("{path} cannot be opened: {error}"), "See what `sudo dmesg | grep amdgpu` says")
        }
    })
}

/// In a container a group's name is the image's, and only its number is the host's.
fn denied(path: &str, group: &Group, is_container: bool) -> Finding {
    let id = group.id;
    let name = group.name.clone().filter(|_| !is_container).unwrap_or_else(|| id.to_string());
    let cause = format!("this process may not open {path}, which belongs to group {name}");
    let cure = if is_container && id == OVERFLOW_GROUP {
        "The host's group is not mapped here: join it on the host, and start Podman with --group-add keep-groups".into()
    } else if id == 0 || !group.has_access {
        let kernel = if path == KFD { "kfd" } else { "renderD*" };
        format!(
            "Give it to a group that you are in, with the udev rule KERNEL==\"{kernel}\", GROUP=\"render\", MODE=\"0660\""
        )
    } else if is_container {
        format!("Start the container with --group-add {id}")
    } else if group.lists_user {
        format!("You joined {name} after this session began: log out and in again")
    } else {
        format!("Run `sudo usermod -aG {name} $USER`, then log out and in again")
    };
    Finding::new(cause, cure)
}

fn no_driver(machine: &Machine, lacks_kfd: bool) -> Finding {
    let drivers = || machine.cards.iter().map(|driver| driver.as_deref());
    let kfd = if lacks_kfd { "/dev/kfd is missing, and " } else { "" };
    let (cause, cure) = if machine.cards.is_empty() {
        ("there is no AMD GPU on the PCI bus".into(), "In a virtual machine, pass one through")
    } else if drivers().any(|driver| driver == Some("amdgpu")) {
        let cure = "See `sudo dmesg | grep -i kfd`: the kernel may be too old for it, and GCN4 needs PCIe atomics";
        ("the amdgpu driver offers no GPU for compute".into(), cure)
    } else if let Some(driver) = drivers().flatten().next() {
        (format!("the GPU is held by the {driver} driver"), "Bind it to amdgpu")
    } else {
        let cure = "Run `sudo modprobe amdgpu`, and if that fails see `sudo dmesg` for firmware or Secure Boot trouble";
        ("no driver holds the AMD GPU".into(), cure)
    };
    Finding::new(format!("{kfd}{cause}"), cure)
}

/// Told unless the machine is known to have no such card.
fn gcn4(machine: &Machine, (major, minor): Release, listed: usize) -> Option<Finding> {
    let is_gfx8 = |gpu: &&Target| gpu.gfx_version().is_some_and(|(major, ..)| major == 8);
    let card = machine.gpus.iter().flatten().find(is_gfx8);
    let is_unknown = listed == 0 && (machine.gpus.is_empty() || machine.gpus.contains(&None));
    if major < 7 || (card.is_none() && !is_unknown) {
        return None;
    }
    let fact = format!("this is HIP {major}.{minor}, and stock ROCm 7 does not enumerate GCN3 and GCN4 cards (gfx8)");
    let cause = match card {
        Some(card) if listed == 0 && machine.gpus.len() > 1 => {
            format!("{fact}; this machine's {card} stops it from starting for the other GPUs too")
        }
        Some(card) => format!("{fact} such as this machine's {card}"),
        None => format!("{fact}, such as the RX 460 to RX 590"),
    };
    Some(Finding::new(cause, "With such a card, rebuilding kernels will not help: use ROCm 6.4 or older"))
}

/// When nothing else is wrong.
fn unsupported(machine: &Machine, (major, minor): Release, listed: usize) -> Finding {
    let hip = format!("HIP {major}.{minor}");
    if machine.is_windows {
        let cure = "Install AMD's current display driver, and check that it supports HIP on this GPU";
        return Finding::new(format!("{hip} found no GPU that it supports"), cure);
    }
    if machine.is_wsl {
        let cure = "Use WSL 2 with AMD's current Windows driver and ROCm's WSL packages; \
                    some releases need librocdxg and HSA_ENABLE_DXG_DETECTION=1, and a container needs --device=/dev/dxg";
        return Finding::new(format!("under WSL, {hip} found no GPU through /dev/dxg"), cure);
    }
    let names: Vec<_> = machine.gpus.iter().map(|gpu| gpu.map_or("a GPU".into(), |gpu| gpu.to_string())).collect();
    let cause = match names.is_empty() {
        true => format!("/dev/kfd is usable, but {hip} found no GPU behind it"),
        false => format!("the driver has {}, of which {hip} lists {listed}", names.join(", ")),
    };
    Finding::new(cause, "A runtime skips chips that it does not know: install a newer ROCm. AMD_LOG_LEVEL=3 says more")
}
