//! What the operating system shows of AMD's driver. Only this file looks; the rest reasons.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use hip_object::Target;

pub(super) const KFD: &str = "/dev/kfd";
const AMD: &str = "0x1002";
const EPERM: i32 = 1;

#[derive(Clone, Debug, Default)]
pub(super) struct Machine {
    pub is_windows: bool,
    pub is_container: bool,
    /// WSL reaches the GPU through `/dev/dxg`, and has none of the rest.
    pub is_wsl: bool,
    pub variables: BTreeMap<String, String>,
    /// For each AMD GPU on the PCI bus, the driver that holds it.
    pub cards: Vec<Option<String>>,
    /// The GPUs that the compute driver has taken on, each with its target if the kernel says.
    pub gpus: Vec<Option<Target>>,
    /// `/dev/kfd`, then the render nodes of those GPUs.
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Node {
    pub path: String,
    pub state: State,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum State {
    Usable,
    Missing,
    /// By its owner and mode.
    Denied(Group),
    /// By a control group or a sandbox, whatever its mode.
    Blocked,
    Failed(String),
}

/// The group that owns a node.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Group {
    pub id: u32,
    pub name: Option<String>,
    /// Whether the node's mode lets the group read and write.
    pub has_access: bool,
    /// Whether the group's file lists the user. A session that began before that does not have the group.
    pub lists_user: bool,
}

impl Machine {
    pub fn this() -> Self {
        let machine = Self::variables_only();
        if machine.is_windows { machine } else { Self::linux(Path::new("/"), machine.variables) }
    }

    pub fn variables_only() -> Self {
        let name = |name: OsString| if cfg!(windows) { name.to_ascii_uppercase() } else { name };
        let variables =
            env::vars_os().map(|(key, value)| (name(key).display().to_string(), value.display().to_string()));
        Self { is_windows: cfg!(windows), variables: variables.collect(), ..Self::default() }
    }

    pub fn linux(root: &Path, variables: BTreeMap<String, String>) -> Self {
        let files = Files(root);
        let is_container = ["/.dockerenv", "/run/.containerenv"].iter().any(|path| files.exists(path))
            || ["container", "KUBERNETES_SERVICE_HOST"].iter().any(|name| variables.contains_key(*name));
        let is_wsl = files.exists("/dev/dxg")
            || files.read("/proc/sys/kernel/osrelease").to_ascii_lowercase().contains("microsoft");

        let compute_gpus = files.compute_gpus();
        let gpus: Vec<_> = compute_gpus.iter().map(|gpu| gpu.target).collect();
        let minors = compute_gpus.iter().filter_map(|gpu| gpu.render_minor);
        let mut render_nodes: Vec<_> = minors.map(|minor| format!("/dev/dri/renderD{minor}")).collect();
        if gpus.is_empty() {
            render_nodes = files.list("/dev/dri");
            render_nodes.retain(|path| path.contains("renderD") && files.may_be_amd(path));
        }
        let user = variables.get("USER").map_or("", String::as_str);
        let nodes = [KFD.into()].into_iter().chain(render_nodes).map(|path| files.node(path, user)).collect();
        Self { is_windows: false, is_container, is_wsl, cards: files.cards(), gpus, nodes, variables }
    }
}

/// The chip at a PCI address, as the kernel's driver knows it. No variable changes that.
pub(super) fn chip_at(pci_address: [u32; 3]) -> Option<Target> {
    Files(Path::new("/")).compute_gpus().into_iter().find(|gpu| gpu.pci_address == pci_address)?.target
}

/// A GPU that the compute driver has taken on.
struct ComputeGpu {
    target: Option<Target>,
    render_minor: Option<u32>,
    pci_address: [u32; 3],
}

/// The file system below a root. What cannot be read is empty.
struct Files<'a>(&'a Path);

impl Files<'_> {
    fn at(&self, path: &str) -> PathBuf {
        self.0.join(path.trim_start_matches('/'))
    }

    fn exists(&self, path: &str) -> bool {
        self.at(path).exists()
    }

    fn read(&self, path: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.at(path)).unwrap_or_default()).trim().into()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.at(folder)).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| format!("{folder}/{}", entry.file_name().display())).collect();
        paths.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        paths
    }

    fn cards(&self) -> Vec<Option<String>> {
        // Display controllers, and Instinct cards, which call themselves accelerators.
        let is_gpu = |device: &String| {
            let class = self.read(&format!("{device}/class"));
            self.read(&format!("{device}/vendor")) == AMD && (class.starts_with("0x03") || class.starts_with("0x12"))
        };
        let driver = |device: String| {
            Some(fs::read_link(self.at(&format!("{device}/driver"))).ok()?.file_name()?.display().to_string())
        };
        self.list("/sys/bus/pci/devices").into_iter().filter(is_gpu).map(driver).collect()
    }

    fn compute_gpus(&self) -> Vec<ComputeGpu> {
        let gpu = |node: String| {
            let properties = self.read(&format!("{node}/properties"));
            let number = |key: &str| {
                let mut pairs = properties.lines().filter_map(|line| line.split_once(' '));
                pairs.find(|(name, _)| *name == key)?.1.parse::<u32>().ok().filter(|&number| number != 0)
            };
            number("simd_count")?;
            let target = number("gfx_target_version").and_then(|version| version.to_string().parse().ok());
            let location = number("location_id").unwrap_or(0);
            let pci_address = [number("domain").unwrap_or(0), (location >> 8) & 0xff, (location >> 3) & 0x1f];
            Some(ComputeGpu { target, render_minor: number("drm_render_minor"), pci_address })
        };
        self.list("/sys/class/kfd/kfd/topology/nodes").into_iter().filter_map(gpu).collect()
    }

    fn may_be_amd(&self, render_node: &str) -> bool {
        let vendor = self.read(&format!("{}/device/vendor", render_node.replace("/dev/dri", "/sys/class/drm")));
        vendor.is_empty() || vendor == AMD
    }

    /// Opening the node is the only test that takes access lists and control groups into account.
    fn node(&self, path: String, user: &str) -> Node {
        let state = match fs::File::options().read(true).write(true).open(self.at(&path)) {
            Ok(_) => State::Usable,
            Err(error) if error.kind() == io::ErrorKind::NotFound => State::Missing,
            Err(error) if error.raw_os_error() == Some(EPERM) => State::Blocked,
            Err(error) => match owner(&self.at(&path)).filter(|_| error.kind() == io::ErrorKind::PermissionDenied) {
                Some((id, mode)) => State::Denied(Group::look_up(&self.read("/etc/group"), id, mode, user)),
                None => State::Failed(error.to_string()),
            },
        };
        Node { path, state }
    }
}

impl Group {
    pub fn look_up(group_file: &str, id: u32, mode: u32, user: &str) -> Self {
        let mut lines = group_file.lines().map(|line| line.split(':').collect::<Vec<_>>());
        let fields = lines.find(|fields| fields.len() == 4 && fields[2].parse() == Ok(id));
        Self {
            id,
            name: fields.as_ref().map(|fields| fields[0].into()),
            has_access: mode & 0o060 == 0o060,
            lists_user: !user.is_empty() && fields.is_some_and(|fields| fields[3].split(',').any(|name| name == user)),
        }
    }
}

/// A file's group and mode.
#[cfg(unix)]
fn owner(path: &Path) -> Option<(u32, u32)> {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).ok().map(|metadata| (metadata.gid(), metadata.mode()))
}

#[cfg(not(unix))]
fn owner(_: &Path) -> Option<(u32, u32)> {
    None
}
