//! The description of the machine that the driver publishes under `/sys`, as files in a temporary folder.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, io};

use crate::abi::PAGE;
use crate::gpu::{Gpu, VRAM_BYTES};
use crate::{give_up, svm};

/// The runtime trusts its table of PCI ids over the stated gfx version, so every GPU has an id that no table lists.
pub const PCI_ID: u32 = 0x7fff;

/// Few, because the runtime sizes the grids of its own kernels by this number.
const COMPUTE_UNITS: u64 = 8;

/// The folder that stands for `/sys/devices/virtual/kfd/kfd`.
pub fn root() -> &'static Path {
    static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
        Tree::describe(Gpu::all()).save().unwrap_or_else(|error| give_up(format!("cannot write the topology: {error}")))
    });
    &ROOT
}

#[derive(Default, Hash)]
struct Tree(BTreeMap<String, String>);

impl Tree {
    fn describe(gpus: &[Gpu]) -> Self {
        let mut tree = Self::default();
        tree.0.insert("generation_id".into(), "1\n".into());
        tree.put("system_properties".into(), &[("platform_oem", 0), ("platform_id", 0), ("platform_rev", 0)]);
        tree.add_host(gpus);
        gpus.iter().for_each(|gpu| tree.add_gpu(gpu, gpus));
        tree
    }

    /// The folder is named after its contents, so that processes share it and one that aborts leaves nothing more.
    fn save(&self) -> io::Result<PathBuf> {
        let mut hasher = DefaultHasher::new();
        // SAFETY: `getuid` has no preconditions.
        (self, unsafe { libc::getuid() }).hash(&mut hasher);
        let root = env::temp_dir().join(format!("mock-kfd-{:016x}", hasher.finish()));
        let draft = tempfile::tempdir()?;
        for (name, text) in &self.0 {
            let path = draft.path().join("topology").join(name);
            fs::create_dir_all(path.parent().expect("it was joined to a folder"))?;
            fs::write(path, text)?;
        }
        match fs::rename(draft.path(), &root) {
            Err(error) if error.kind() != io::ErrorKind::DirectoryNotEmpty => Err(error),
            _ => Ok(root),
        }
    }

    fn put(&mut self, path: String, properties: &[(&str, u64)]) {
        self.0.insert(path, properties.iter().map(|(name, value)| format!("{name} {value}\n")).collect());
    }

    fn add_node(&mut self, node: u32, id: u32, (heap, bytes): (u64, u64), properties: &[(&str, u64)]) {
        self.0.insert(format!("nodes/{node}/gpu_id"), format!("{id}\n"));
        self.put(format!("nodes/{node}/properties"), &[&[("mem_banks_count", 1)], properties].concat());
        self.put(
            format!("nodes/{node}/mem_banks/0/properties"),
            &[("heap_type", heap), ("size_in_bytes", bytes), ("flags", 0), ("width", 128), ("mem_clk_max", 1000)],
        );
    }

    fn add_pcie_link(&mut self, folder: &str, slot: usize, from: u32, to: u32) {
        let hops = if from == 0 || to == 0 { 1 } else { 2 };
        let (enabled, not_coherent) = (1, 2);
        self.put(
            format!("nodes/{from}/{folder}/{slot}/properties"),
            &[
                ("type", 2),
                ("node_from", from.into()),
                ("node_to", to.into()),
                ("weight", 20 * hops),
                ("min_bandwidth", 1000),
                ("max_bandwidth", 16_000),
                ("flags", if to == 0 { enabled } else { enabled | not_coherent }),
            ],
        );
    }

    fn add_host(&mut self, gpus: &[Gpu]) {
        // SAFETY: `sysconf` has no preconditions.
        let [cores, pages] = [libc::_SC_NPROCESSORS_ONLN, libc::_SC_PHYS_PAGES].map(|n| unsafe { libc::sysconf(n) });
        let system_heap = (0, pages as u64 * PAGE);
        let properties = [
            ("cpu_cores_count", cores as u64),
            ("io_links_count", gpus.len() as u64),
            ("p2p_links_count", 0),
            ("max_engine_clk_ccompute", 3000),
        ];
        self.add_node(0, 0, system_heap, &properties);
        gpus.iter().enumerate().for_each(|(slot, gpu)| self.add_pcie_link("io_links", slot, 0, gpu.node()));
    }

    fn add_gpu(&mut self, gpu: &Gpu, gpus: &[Gpu]) {
        let (node, chip) = (gpu.node(), gpu.chip);
        let [major, minor, stepping] = chip.version().map(u64::from);
        let simds_per_unit = if major >= 10 { 2 } else { 4 };
        let first_simd = 0x8000_0000 + 0x1000 * u64::from(node);
        let doorbell_type = if major >= 9 { 2 } else { 1 };
        // Some runtimes crash on their first stream unless the host can see all video memory.
        let host_visible_heap = (1, VRAM_BYTES);
        let properties = [
            ("gfx_target_version", major * 10_000 + minor * 100 + stepping),
            ("vendor_id", 0x1002),
            ("device_id", PCI_ID.into()),
            ("domain", 0),
            ("location_id", u64::from(node) << 8),
            ("unique_id", gpu.id().into()),
            ("drm_render_minor", gpu.render_minor().into()),
            ("capability", doorbell_type << 12 | u64::from(gpu.sramecc) << 26 | u64::from(svm::is_offered()) << 27),
            ("simd_count", COMPUTE_UNITS * simds_per_unit),
            ("simd_id_base", first_simd),
            ("simd_per_cu", simds_per_unit),
            ("array_count", 1),
            ("simd_arrays_per_engine", 1),
            ("cu_per_simd_array", COMPUTE_UNITS),
            ("max_waves_per_simd", chip.waves_per_simd().into()),
            ("wave_front_size", chip.wave_sizes()[0].into()),
            ("lds_size_in_kb", (chip.lds_bytes() / 1024).into()),
            ("max_slots_scratch_cu", 32),
            ("num_xcc", 1),
            // The runtime offers cooperative launch where the driver has these counters for grid-wide barriers.
            ("num_gws", if major >= 9 { 64 } else { 0 }),
            ("num_cp_queues", 24),
            ("num_sdma_engines", 2),
            ("num_sdma_queues_per_engine", 8),
            ("fw_version", 1000),
            ("sdma_fw_version", 1000),
            ("max_engine_clk_fcompute", 2000),
            ("caches_count", 2),
            ("io_links_count", 1),
            ("p2p_links_count", gpus.len() as u64 - 1),
        ];
        self.add_node(node, gpu.id(), host_visible_heap, &properties);
        for (slot, kibibytes) in [(0, 16), (1, 2048)] {
            let gpu_data_cache = 9;
            // The runtime stops reading at the sibling map.
            let properties = [
                ("processor_id_low", first_simd),
                ("level", slot + 1),
                ("size", kibibytes),
                ("cache_line_size", 64),
                ("type", gpu_data_cache),
                ("sibling_map", 1),
            ];
            self.put(format!("nodes/{node}/caches/{slot}/properties"), &properties);
        }
        self.add_pcie_link("io_links", 0, node, 0);
        for (slot, peer) in gpus.iter().filter(|peer| peer.index != gpu.index).enumerate() {
            self.add_pcie_link("p2p_links", slot, node, peer.node());
        }
    }
}
