//! Loading real files.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use hip_sys::Library;
use hip_sys::compat::Version;

#[test]
fn what_is_not_a_runtime_is_an_error_that_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let damaged = folder.path().join("libamdhip64.so.6");
    fs::write(&damaged, "not a library").unwrap();
    for path in [damaged, folder.path().join("absent"), folder.path().into()] {
        // SAFETY: none of these can be loaded.
        let error = unsafe { Library::runtime_at(&path) }.unwrap_err();
        assert_eq!(error.attempts[0].to_string().matches(path.to_str().unwrap()).count(), 1, "{error}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn another_library_is_refused_by_the_symbol_that_it_lacks() {
    // SAFETY: libm has no initialiser to fear.
    let error = unsafe { Library::runtime_at("libm.so.6") }.unwrap_err();
    assert!(error.to_string().contains("does not export hipRuntimeGetVersion"), "{error}");
}

/// A process may hold one release, so each case starts this test again with its own variables.
#[test]
#[ignore = "needs ROCm, as .ci/setup installs it"]
fn real_runtimes_and_their_compilers_are_found() {
    if let Ok(expected) = env::var("EXPECTED_HIP") {
        return check_this_process(&expected);
    }
    let tools = PathBuf::from(env::var_os("HIP_TEST_TOOLS").expect("source .ci/tools"));
    let (old, new) = (tools.join("rocm-6.0.2"), tools.join("rocm-6.3.3"));
    let cases: [(&str, &[(&str, &Path)]); 5] = [
        ("5.2", &[]),
        ("6.3", &[("ROCM_PATH", &new)]),
        ("6.0", &[("LD_LIBRARY_PATH", &old.join("lib"))]),
        ("6.0", &[("ROCM_PATH", &new), ("HIP_RUNTIME_PATH", &old)]),
        ("6.0", &[("ROCM_PATH", &new), ("LD_PRELOAD", &old.join("lib/libamdhip64.so.6"))]),
    ];
    for (expected, variables) in cases {
        let output = Command::new(env::current_exe().unwrap())
            .args(["--ignored", "real_runtimes"])
            .env_clear()
            .env("EXPECTED_HIP", expected)
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(printed.contains("1 passed"), "{variables:?}: {printed}");
    }
}

fn check_this_process(expected: &str) {
    let library = Library::runtime().unwrap();
    let mut raw = 0;
    // SAFETY: the call writes one integer.
    unsafe { library.table().hipRuntimeGetVersion(&mut raw) }.unwrap();
    let version = Version::from_raw(raw);
    assert_eq!(format!("{}.{}", version.major, version.minor), expected);
    assert!(library.path().is_absolute());
    assert_eq!(library.table().hipGetDevicePropertiesR0600.is_some(), version.major >= 6);

    let rtc = library.rtc().unwrap();
    assert_eq!(rtc.path().parent(), library.path().parent());
    assert!(rtc.rtc_table().hiprtcGetCode.is_some());
}
