use std::collections::BTreeMap;
use std::fs;

use super::machine::{Group, Machine, Node, State};
use super::{causes, variables};

const RENDER: &str = "/dev/dri/renderD128";
const GROUPS: &str = "root:x:0:\nvideo:x:44:ada\nrender:x:992:grace,alan\n";

/// One on which all is well.
fn machine(gpus: &[&str]) -> Machine {
    Machine {
        cards: vec![Some("amdgpu".into()); gpus.len()],
        gpus: gpus.iter().map(|gpu| gpu.parse().ok()).collect(),
        ..with_nodes(State::Usable, State::Usable)
    }
}

fn with_nodes(kfd: State, render: State) -> Machine {
    let nodes = [("/dev/kfd", kfd), (RENDER, render)].map(|(path, state)| Node { path: path.into(), state });
    Machine { nodes: nodes.into(), gpus: vec!["gfx1100".parse().ok()], ..Machine::default() }
}

fn in_container(machine: Machine) -> Machine {
    Machine { is_container: true, ..machine }
}

fn denied(group: u32, mode: u32) -> State {
    State::Denied(Group::look_up(GROUPS, group, mode, "ada"))
}

fn set(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

fn explain(machine: &Machine, release: (u32, u32), listed: usize) -> String {
    let findings = causes::explain(machine, Some(release), listed);
    findings.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

/// There is one finding, it has all of `words`, and it does not open a node to everyone.
#[track_caller]
fn assert_says(text: String, words: &[&str]) {
    assert!(text.lines().count() == 1 && words.iter().all(|word| text.contains(word)), "{text}");
    assert!(!["chmod", "666", "777", "privileged"].iter().any(|word| text.contains(word)), "{text}");
}

#[track_caller]
fn no_device(machine: Machine, words: &[&str]) {
    assert_says(explain(&machine, (6, 4), 0), words);
}

#[test]
fn a_denied_node_is_named_with_the_group_that_owns_it() {
    no_device(with_nodes(denied(992, 0o660), State::Usable), &["/dev/kfd", "usermod -aG render"]);
    no_device(with_nodes(State::Usable, denied(992, 0o660)), &[RENDER, "usermod -aG render"]);
    no_device(with_nodes(State::Usable, denied(44, 0o660)), &[RENDER, "You joined video", "log out"]);
    no_device(with_nodes(denied(109, 0o660), State::Usable), &["usermod -aG 109"]);
}

#[test]
fn nobody_is_sent_to_join_a_group_that_would_not_help() {
    no_device(with_nodes(denied(0, 0o660), State::Usable), &["udev", "KERNEL==\"kfd\""]);
    no_device(with_nodes(State::Usable, denied(992, 0o640)), &["udev", "renderD*"]);
    no_device(with_nodes(State::Blocked, State::Usable), &["/dev/kfd", "control group", "scheduler"]);
    no_device(with_nodes(State::Failed("Invalid argument".into()), State::Usable), &["Invalid argument", "dmesg"]);
}

#[test]
fn containers_get_their_own_flags_and_numeric_groups() {
    no_device(in_container(with_nodes(denied(992, 0o660), State::Usable)), &["group 992", "--group-add 992"]);
    no_device(in_container(with_nodes(denied(65534, 0o660), State::Usable)), &["keep-groups"]);
    no_device(in_container(with_nodes(State::Missing, State::Missing)), &["without /dev/kfd and /dev/dri", "--device"]);
    no_device(in_container(with_nodes(State::Usable, State::Missing)), &["without /dev/dri/renderD128."]);
    no_device(in_container(with_nodes(State::Blocked, State::Usable)), &["--device=/dev/kfd"]);
    no_device(with_nodes(State::Missing, State::Missing), &["no /dev/kfd", "sandbox"]);
}

#[test]
fn a_missing_driver_is_told_from_a_missing_card() {
    let bare = |cards: &[Option<&str>]| Machine {
        cards: cards.iter().map(|driver| driver.map(Into::into)).collect(),
        nodes: vec![Node { path: "/dev/kfd".into(), state: State::Missing }],
        ..Machine::default()
    };
    no_device(bare(&[]), &["/dev/kfd is missing", "no AMD GPU"]);
    no_device(bare(&[None]), &["modprobe amdgpu"]);
    no_device(bare(&[Some("vfio-pci")]), &["vfio-pci"]);
    no_device(bare(&[Some("amdgpu")]), &["PCIe atomics"]);
}

#[test]
fn wsl_and_windows_are_never_asked_for_device_nodes() {
    let wsl = Machine { is_wsl: true, gpus: vec![], ..with_nodes(State::Missing, State::Missing) };
    assert_eq!(explain(&wsl, (6, 4), 1), "");
    assert!(!explain(&wsl, (6, 4), 0).contains("kfd"));
    no_device(wsl, &["/dev/dxg"]);
    no_device(Machine { is_windows: true, ..Machine::default() }, &["display driver"]);
}

#[test]
fn variables_that_hide_gpus_are_named() {
    let hidden = |pairs| Machine { variables: set(pairs), ..machine(&["gfx1100"]) };
    no_device(hidden(&[("ROCR_VISIBLE_DEVICES", "")]), &["ROCR_VISIBLE_DEVICES is set and empty"]);
    no_device(hidden(&[("CUDA_VISIBLE_DEVICES", "-1")]), &["CUDA_VISIBLE_DEVICES is \"-1\""]);
    no_device(
        hidden(&[("CUDA_VISIBLE_DEVICES", "0"), ("HIP_VISIBLE_DEVICES", " 0")]),
        &["HIP_VISIBLE_DEVICES is \" 0\""],
    );
    let both = explain(&hidden(&[("ROCR_VISIBLE_DEVICES", "1"), ("HIP_VISIBLE_DEVICES", "1")]), (6, 4), 0);
    assert_eq!(both.matches("among those that ROCR_VISIBLE_DEVICES leaves").count(), 1);
    no_device(hidden(&[("HIP_VISIBLE_DEVICES", "0,1")]), &["newer ROCm"]);
    assert_eq!(explain(&hidden(&[("HIP_VISIBLE_DEVICES", "0")]), (6, 4), 1), "");
}

#[test]
fn rocm_7_is_blamed_only_where_there_may_be_a_gcn4_card() {
    let words = ["HIP 7.15", "stock ROCm 7 does not enumerate", "rebuilding kernels will not help", "gfx803"];
    assert_says(explain(&machine(&["gfx803"]), (7, 15), 0), &words);
    assert_says(explain(&machine(&["gfx1100", "gfx803"]), (7, 2), 0), &["the other GPUs too"]);
    assert_says(explain(&machine(&["gfx1100", "gfx803"]), (7, 15), 1), &words);
    assert_says(explain(&machine(&["unreported"]), (7, 2), 0), &["RX 460 to RX 590"]);
    assert_says(explain(&machine(&["gfx1399"]), (7, 2), 0), &["gfx1399", "newer ROCm"]);
    assert_eq!(explain(&machine(&["gfx803"]), (6, 4), 1), "");
}

#[test]
fn a_gpu_that_the_runtime_skips_is_noticed_beside_one_that_it_lists() {
    assert_says(explain(&machine(&["gfx1201", "gfx1030"]), (6, 0), 1), &["gfx1201", "HIP 6.0 lists 1"]);
}

#[test]
fn an_override_is_shown_with_its_reach_and_the_real_targets() {
    let with = |name, value| Machine { variables: set(&[(name, value)]), ..machine(&["gfx1032", "gfx1200"]) };
    let words = ["=10.3.0", "every GPU", "calls gfx1030", "gfx1032, gfx1200", "gfx10-3-generic, gfx12-generic"];
    assert_says(explain(&with("HSA_OVERRIDE_GFX_VERSION", "10.3.0"), (6, 4), 2), &words);
    assert_says(explain(&with("HSA_OVERRIDE_GFX_VERSION_1", "9.0.10"), (6, 4), 2), &["one GPU", "gfx90a"]);
    for value in ["", "10.3", "gfx1030", "\"10.3.0\"", "10.3.0 ", "10.3.0\r", "9.0.a"] {
        no_device(with("HSA_OVERRIDE_GFX_VERSION", value), &["cannot start"]);
    }
    no_device(with("HSA_OVERRIDE_GFX_VERSION", "13.9.9"), &["know no gfx1399"]);
}

#[test]
fn on_windows_an_override_is_only_said_to_do_nothing() {
    let variables = set(&[("HSA_OVERRIDE_GFX_VERSION", "10.3.0"), ("HOME", "/home/ada")]);
    let windows = Machine { is_windows: true, variables, ..Machine::default() };
    let noted = variables::of_note(&windows);
    assert_eq!(noted.iter().map(|variable| variable.effect).collect::<Vec<_>>(), ["has no effect on Windows"]);
    assert!(!explain(&windows, (6, 4), 0).contains("HSA_"));
}

#[test]
fn a_machine_is_read_from_its_files() {
    let root = tempfile::tempdir().unwrap();
    let nodes = "sys/class/kfd/kfd/topology/nodes";
    for (path, text) in [
        (".dockerenv", ""),
        ("dev/kfd", ""),
        ("dev/dri/renderD128", ""),
        (&format!("{nodes}/0/properties"), "cpu_cores_count 8\nsimd_count 0\ngfx_target_version 0\n"),
        (&format!("{nodes}/1/properties"), "simd_count 416\ngfx_target_version 90010\ndrm_render_minor 129\n"),
        ("sys/bus/pci/devices/gpu/vendor", "0x1002\n"),
        ("sys/bus/pci/devices/gpu/class", "0x038000\n"),
        ("sys/bus/pci/devices/audio/vendor", "0x1002\n"),
        ("sys/bus/pci/devices/audio/class", "0x040300\n"),
    ] {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let machine = Machine::linux(root.path(), BTreeMap::new());
    assert_eq!((&machine.gpus, &machine.cards), (&vec!["gfx90a".parse().ok()], &vec![None]));
    no_device(machine, &["container was started without /dev/dri/renderD129."]);
}
