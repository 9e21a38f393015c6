//! The GPUs of the machine that builds, found without loading a runtime.

use std::collections::BTreeSet;
use std::fs;

use hip_object::Target;

use crate::amd;
use crate::host::{Host, run};

/// The real chips, for which `hip` chooses code whatever `HSA_OVERRIDE_GFX_VERSION` says.
pub(crate) fn targets(host: &Host) -> BTreeSet<Target> {
    let mut amd = from_kernel_driver(host);
    if amd.is_empty() {
        amd = from_clang_tool(host);
    }
    amd.into_iter().chain(from_nvidia_tool(host)).collect()
}

fn from_kernel_driver(host: &Host) -> Vec<Target> {
    let nodes = host.system("sys/class/kfd/kfd/topology/nodes/#/properties");
    let target = |text: String| {
        let number = text.lines().find_map(|line| line.strip_prefix("gfx_target_version "))?.trim();
        number.parse().ok().filter(|_| number != "0") // A CPU's node has 0.
    };
    nodes.iter().filter_map(|node| target(fs::read_to_string(node).ok()?)).collect()
}

/// Windows and WSL have no such driver.
fn from_clang_tool(host: &Host) -> Vec<Target> {
    let tool = amd::folders(host).iter().find_map(|folder| host.programs(folder, "amdgpu-arch").pop());
    let listing = tool
        .and_then(|tool| run(host.command(&tool, "amd").env_remove("HSA_OVERRIDE_GFX_VERSION")).ok())
        .unwrap_or_default();
    let names = listing.lines().filter(|line| line.starts_with("gfx"));
    names.filter_map(|name| Target::from_device(name).ok()).map(Target::without_features).collect()
}

fn from_nvidia_tool(host: &Host) -> Vec<Target> {
    let tool = host.search_path("PATH").iter().find_map(|folder| host.programs(folder, "nvidia-smi").pop());
    let query = ["--query-gpu=compute_cap", "--format=csv,noheader"];
    let listing = tool.and_then(|tool| run(host.command(&tool, "nvidia").args(query)).ok()).unwrap_or_default();
    listing.lines().filter_map(|capability| format!("sm_{}", capability.replace('.', "")).parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::list;
    use crate::host::tree;

    fn native(versions: &[u32], variables: &[(&str, &str)]) -> String {
        let root = tree(&[]);
        for (index, version) in versions.iter().enumerate() {
            let node = root.path().join(format!("sys/class/kfd/kfd/topology/nodes/{index}"));
            fs::create_dir_all(&node).unwrap();
            fs::write(node.join("properties"), format!("simd_count 4\ngfx_target_version {version}\nvendor_id 4098\n"))
                .unwrap();
        }
        list(targets(&Host::fake(root.path(), false, variables)))
    }

    #[test]
    fn native_is_each_kind_of_gpu_once_and_no_cpu() {
        assert_eq!(native(&[0, 110000, 90010, 100306, 110000], &[]), "gfx90a, gfx1036, gfx1100");
    }

    #[test]
    fn native_is_the_real_chip_under_an_override() {
        assert_eq!(native(&[0, 110003], &[("HSA_OVERRIDE_GFX_VERSION", "11.0.0")]), "gfx1103");
    }
}
