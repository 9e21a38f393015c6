//! The memory that a running kernel can reach.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::services::Services;
use super::{Block, Kind, Pointee, Session, System};
use crate::gpu::{Access, Allocation, Intent, Memory, Region, Source, Subscript};
use crate::loader::Kernel;
use crate::storage::Storage;

/// Memory as the engine sees it, for the length of one launch.
pub(super) struct Reach<'a> {
    system: &'static System,
    device: usize,
    kernel: &'a Kernel,
    segment: &'a Storage,
    services: &'a Services,
    used: Mutex<Used>,
}

#[derive(Default)]
struct Used {
    /// Held, so that a free on another thread cannot take the bytes from under the engine.
    blocks: Vec<Arc<Block>>,
    runs: Vec<(Range<usize>, Access)>,
}

impl<'a> Reach<'a> {
    pub fn new(
        system: &'static System,
        device: usize,
        kernel: &'a Kernel,
        segment: &'a Storage,
        services: &'a Services,
    ) -> Self {
        Self { system, device, kernel, segment, services, used: Mutex::default() }
    }

    /// The memory that the runtime provides for this launch alone, if it holds the address.
    fn provided(&self, address: usize) -> Option<&Storage> {
        let all = [Some(self.segment), self.services.hostcall_buffer(), self.services.printf_buffer()];
        all.into_iter().flatten().find(|storage| storage.range().contains(&address))
    }

    fn used(&self) -> MutexGuard<'_, Used> {
        self.used.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What the kernel touched, of all that other work could write.
    pub fn footprint(&self) -> Vec<(Range<usize>, Access)> {
        let Used { blocks, mut runs } = std::mem::take(&mut *self.used());
        // Kernels on all streams share the heap, which the device library guards with atomics.
        let heap = Vec::from_iter(blocks.iter().filter(|block| block.kind == Kind::Heap).map(|block| block.range()));
        runs.retain(|(run, access)| {
            let is_data = self.provided(run.start).is_none() && !heap.iter().any(|block| block.contains(&run.start));
            *access != Access::Execute && is_data
        });
        runs
    }

    fn admit(&self, session: &Session, block: &Block, access: Access) -> std::result::Result<(), String> {
        let is_foreign = block.kind.is_on_device() && block.device != self.device;
        let objection = match block.kind {
            Kind::Module { writable: false } if matches!(access, Access::Write | Access::Atomic) => "are read-only",
            Kind::Device if is_foreign && session.devices[self.device].peers.contains(&block.device) => return Ok(()),
            Kind::Device if is_foreign => "belong to another GPU, and peer access is not enabled",
            _ if is_foreign => "belong to another GPU, and peer access does not cover pools or modules",
            _ => return Ok(()),
        };
        Err(format!("{block} {objection}"))
    }
}

// SAFETY: the argument segment and the services outlive it, and it holds every block that it hands out. The caller owns registered
// memory, and must keep it until the work that uses it has ended.
unsafe impl Memory for Reach<'_> {
    fn region(&self, address: u64, access: Access) -> std::result::Result<Region, String> {
        let address = address as usize;
        let region = |range: Range<usize>, host| Region { start: range.start as u64, len: range.len() as u64, host };
        if let Some(storage) = self.provided(address) {
            return Ok(region(storage.range(), storage.address() as u64));
        }
        let session = Session::new(self.system, "a kernel", None);
        match session.memory.find(address) {
            Pointee::Live(block) => {
                self.admit(&session, block, access)?;
                self.used().blocks.push(block.clone());
                Ok(region(block.range(), block.host as u64))
            }
            Pointee::Freed(block) => Err(format!("use after free of {block}")),
            Pointee::Stray(why) => Err(why),
            Pointee::Unknown if session.memory.to_device(address) != address => {
                Err("kernels reach registered memory at the address that hipHostGetDevicePointer gives".into())
            }
            Pointee::Unknown => Err("no allocation holds it; kernels cannot reach pageable memory".into()),
        }
    }

    fn touched(&self, addresses: Range<u64>, access: Access) {
        self.used().runs.push((addresses.start as usize..addresses.end as usize, access));
    }

    fn allocation(&self, address: u64) -> Allocation {
        let address = address as usize;
        self.used()
            .blocks
            .iter()
            .find(|block| block.range().contains(&address))
            .map(|it| it.allocation())
            .unwrap_or_default()
    }

    fn source(&self, addresses: &[u64]) -> Vec<Source> {
        self.kernel.debug.lines(addresses)
    }

    fn intent(&self, address: u64) -> Intent {
        self.kernel.debug.intent(address)
    }

    fn subscripts(&self, addresses: &[u64]) -> Vec<Option<Subscript>> {
        self.kernel.debug.subscripts(addresses)
    }

    fn serve(&self) {
        self.services.serve(|address, len| {
            let mut session = Session::new(self.system, "a kernel", None);
            if address == 0 {
                return session.allocate_for_heap(self.device, len);
            }
            session.free_for_heap(self.device, address);
            0
        });
    }
}
