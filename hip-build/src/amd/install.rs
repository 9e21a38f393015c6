//! How to install ROCm's device libraries on this machine.

use std::fs;

use crate::host::Host;

/// Works on any Linux without root, and has every current target. The search knows this folder.
pub(super) const CONDA: &str = "conda create -p ~/rocm-device-libs -c conda-forge rocm-device-libs";

pub(super) fn command(host: &Host) -> &'static str {
    if host.windows {
        return "the installer of AMD's HIP SDK";
    }
    if host.setting("CONDA_PREFIX").is_some() {
        return "conda install -c conda-forge rocm-device-libs";
    }
    let release =
        host.system("etc/os-release").iter().find_map(|file| fs::read_to_string(file).ok()).unwrap_or_default();
    let field =
        |key: &str| release.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default().trim_matches('"');
    let has_amds_repository = host.system("etc/apt/sources.list.d/rocm.list").iter().any(|file| file.exists());
    let mut names = field("ID=").split(' ').chain(field("ID_LIKE=").split(' '));
    let packaged = names.find_map(|name| match name {
        "fedora" => Some("sudo dnf install rocm-device-libs"),
        "arch" => Some("sudo pacman -S rocm-device-libs"),
        "opensuse-tumbleweed" => Some("sudo zypper install rocm-device-libs"),
        "gentoo" => Some("sudo emerge dev-libs/rocm-device-libs"),
        // Their own packages are too old for generic targets, which most of the default ones are.
        "debian" | "ubuntu" if has_amds_repository => Some("sudo apt install rocm-device-libs"),
        _ => None,
    });
    packaged.unwrap_or(CONDA)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::tree;

    #[test]
    fn each_system_gets_its_own_command() {
        let on = |release: &str, files: &[&str], variables: &[(&str, &str)]| {
            let root = tree(&[&["etc/os-release"], files].concat());
            fs::write(root.path().join("etc/os-release"), release).unwrap();
            command(&Host::fake(root.path(), false, variables))
        };
        assert!(on("VERSION_ID=42\nID=nobara\nID_LIKE=\"rhel fedora\"", &[], &[]).starts_with("sudo dnf"));
        assert!(on("ID=ubuntu", &["etc/apt/sources.list.d/rocm.list"], &[]).starts_with("sudo apt"));
        assert!(on("ID=arch", &[], &[("CONDA_PREFIX", "~/env")]).starts_with("conda install"));
        assert_eq!(on("ID=debian", &[], &[]), CONDA);
    }
}
