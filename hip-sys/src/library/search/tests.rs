use super::*;

/// Runs `search` on a machine that holds `files`, and gives the files that it would open, in order.
fn found(
    windows: bool,
    variables: &[(&str, &str)],
    files: &[&str],
    search: impl Fn(&Machine) -> Vec<Candidate>,
) -> Vec<String> {
    let variable = |name: &str| variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.into());
    let list = |folder: &Path| {
        let child = |file: &&str| Some(Path::new(file).strip_prefix(folder).ok()?.iter().next()?.to_str()?.to_owned());
        Some(files.iter().filter_map(child).collect::<Vec<_>>()).filter(|names| !names.is_empty())
    };
    let candidates = search(&Machine { windows, program_folder: None, variable: &variable, list: &list });
    let existing = |candidate| match candidate {
        Candidate::File(path) => files.iter().find(|file| Path::new(file) == path).map(|file| file.to_string()),
        _ => None,
    };
    candidates.into_iter().filter_map(existing).collect()
}

/// Asserts that `files` are tried in the order given, however the folders list them.
fn assert_order(windows: bool, variables: &[(&str, &str)], files: &[&str]) {
    let reversed: Vec<_> = files.iter().rev().copied().collect();
    for listing in [files, &reversed] {
        assert_eq!(found(windows, variables, listing, |machine| machine.runtimes()), files);
    }
}

#[test]
fn linux_is_searched_in_the_documented_order() {
    let variables = [
        ("ROCM_PATH", "/my rocm"),
        ("HIP_PATH", ""),
        ("LD_LIBRARY_PATH", ":/a:/b"),
        ("CONDA_PREFIX", "/conda"),
        ("VIRTUAL_ENV", "/venv"),
    ];
    let files = [
        "/my rocm/lib64/libamdhip64.so.6",
        "/b/libamdhip64.so.5",
        "libamdhip64.so.7",
        "/opt/rocm/lib/libamdhip64.so.6.4.60403",
        "/opt/rocm/lib/libamdhip64.so",
        "/opt/rocm-10.0.0/lib/libamdhip64.so.7",
        "/opt/rocm-6.4.3/lib/libamdhip64.so.6",
        "/usr/lib64/libamdhip64.so.6",
        "/conda/lib/libamdhip64.so.6",
        "/venv/lib/python3.12/site-packages/_rocm_sdk_core/lib/libamdhip64.so.7",
        "/venv/lib/python3.12/site-packages/torch/lib/libamdhip64.so",
        "/a/libamdhip64.so.10",
        "/a/libamdhip64.so.8",
    ];
    assert_order(false, &variables, &files);
}

#[test]
fn windows_is_searched_by_full_path_newest_first() {
    let variables = [
        ("HIP_PATH", "\"D:/HIP SDK/\" "),
        ("SystemRoot", "C:/Windows"),
        ("ProgramFiles", "C:/Program Files"),
        ("PATH", "C:/Windows/System32;;\"E:/my tools\""),
    ];
    let files = [
        "D:/HIP SDK/bin/amdhip64_6.dll",
        "C:/Windows/System32/amdhip64_7.dll",
        "C:/Windows/System32/AMDHIP64_6.DLL",
        "C:/Windows/System32/amdhip64.dll",
        "C:/Program Files/AMD/ROCm/6.10/bin/amdhip64_6.dll",
        "C:/Program Files/AMD/ROCm/6.2/bin/amdhip64_6.dll",
        "E:/my tools/amdhip64_7.dll",
    ];
    assert_order(true, &variables, &files);
}

#[test]
fn an_explicit_path_is_the_only_one_tried() {
    let files = ["/usr/lib64/libamdhip64.so.6", "/new/lib/libamdhip64.so.9"];
    let with = |path| found(false, &[("HIP_RUNTIME_PATH", path)], &files, |machine| machine.runtimes());
    for path in ["/new", "/new/lib/", "/new/lib/libamdhip64.so.9"] {
        assert_eq!(with(path), [files[1]]);
    }
    assert!(with("/wrong").is_empty());
}

#[test]
fn hiprtc_is_of_the_runtimes_release() {
    let files = ["/r/libhiprtc.so.7", "/r/libhiprtc.so.6", "/r/libhiprtc-builtins.so.6", "/r/libamdhip64.so.6"];
    assert_eq!(found(false, &[], &files, |machine| machine.compilers(files[3].as_ref(), 6)), [files[1], files[3]]);

    let files = [
        "C:/Windows/System32/amdhip64_6.dll",
        "C:/SDK/bin/hiprtc0602.dll",
        "C:/SDK/bin/hiprtc0604.dll",
        "C:/SDK/bin/hiprtc0714.dll",
        "C:/SDK/bin/hiprtc-builtins0604.dll",
    ];
    let sdk = [("HIP_PATH", "C:/SDK")];
    assert_eq!(found(true, &sdk, &files, |machine| machine.compilers(files[0].as_ref(), 6)), [files[2], files[1]]);
}

#[test]
fn hiprtc_with_five_digits_is_found_and_ranked_by_its_minor() {
    let files = ["C:/SDK/bin/hiprtc0714.dll", "C:/SDK/bin/hiprtc07013.dll", "C:/SDK/bin/hiprtc0702.dll"];
    let search = |machine: &Machine| machine.compilers("C:/Windows/System32/amdhip64_7.dll".as_ref(), 7);
    assert_eq!(found(true, &[("HIP_PATH", "C:/SDK")], &files, search), files);
    assert_eq!(rtc_release("hiprtc07013.dll"), Some(Version::new(7, 13)));
}

#[test]
fn rocms_libraries_come_from_beside_the_runtime_and_never_from_another_release() {
    let files = [
        "/py/_rocm_sdk_core/lib/librocblas.so.5",
        "/py/_rocm_sdk_core/lib/librocblas.so",
        "/py/_rocm_sdk_libraries_gfx110X/lib/librocblas.so.5",
        "/alone/librocblas.so.5",
        "/py/_rocm_sdk_core/lib/librocblas_other.so",
        "/py/_rocm_sdk_core/lib/libamdhip64.so.7",
        "/old/librocblas.so.4",
        "/old/libamdhip64.so.6",
    ];
    let search = |machine: &Machine| machine.rocm_libraries("rocblas", files[5].as_ref(), 7);
    assert_eq!(found(false, &[("LD_LIBRARY_PATH", "/old:/alone")], &files, search), files[..4]);
    for path in ["/old", "\"/old/librocblas.so.4\" "] {
        assert_eq!(found(false, &[("HIP_ROCBLAS_PATH", path)], &files, search), [files[6]]);
    }

    let files = [
        "C:/Apps/AMD/ROCm/6.4/bin/rocblas.dll",
        "C:/Apps/AMD/ROCm/6.4/bin/amdhip64_6.dll",
        "C:/Apps/AMD/ROCm/7.1/bin/rocblas.dll",
        "C:/Apps/AMD/ROCm/7.1/bin/amdhip64_7.dll",
    ];
    let search = |machine: &Machine| machine.rocm_libraries("rocblas", "C:/System32/amdhip64_6.dll".as_ref(), 6);
    assert_eq!(found(true, &[("ProgramFiles", "C:/Apps")], &files, search), [files[0]]);
}

#[test]
fn cudas_libraries_that_are_newer_than_the_driver_come_last() {
    let files = [
        "/cuda/lib64/libcufft.so.11",
        "libcufft.so.11",
        "/venv/lib/python3.12/site-packages/nvidia/cufft/lib/libcufft.so.11",
        "/cuda/lib64/libcufft.so.12",
        "/venv/lib/python3.12/site-packages/nvidia/cu13/lib/libcufft.so.12",
    ];
    let search = |machine: &Machine| machine.cuda_libraries("cufft", &[(13, "12"), (12, "11")], Some(12));
    assert_eq!(found(false, &[("CUDA_HOME", "/cuda"), ("VIRTUAL_ENV", "/venv")], &files, search), files);
    assert_eq!(found(false, &[("CUDA_HOME", "/cuda"), ("HIP_CUFFT_PATH", files[4])], &files, search), [files[4]]);
    assert_eq!(found(false, &[("HIP_CUFFT_PATH", "/cuda")], &files, search), [files[0], files[3]]);
    let dll = ["C:/CUDA/bin/x64/cufft64_12.dll"];
    assert_eq!(found(true, &[("CUDA_PATH", "C:/CUDA")], &dll, search), dll);
}
