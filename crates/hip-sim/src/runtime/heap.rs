//! The memory behind `malloc` in kernels. The device library manages it, and asks the host for slabs and large blocks.

use std::sync::Arc;

use super::{Block, Kind, Session};
use crate::storage::Storage;

/// The library's own records, which start as zeros.
const RECORDS_BYTES: usize = 128 << 10;

impl Session {
    /// The address of a GPU's records, or 0 if there is no room for them.
    pub(super) fn heap_records(&mut self, device: usize) -> usize {
        if self.devices[device].heap == 0 {
            self.devices[device].heap = self.allocate_for_heap(device, RECORDS_BYTES);
        }
        self.devices[device].heap
    }

    /// Gives 0 if the GPU has no room.
    pub(super) fn allocate_for_heap(&mut self, device: usize, len: usize) -> usize {
        let fits = (1..=self.free_bytes(device)).contains(&len);
        let Some(storage) = fits.then(|| Storage::zeroed(len)).flatten() else { return 0 };
        self.devices[device].bytes += len;
        self.memory.insert(Block::new(storage.range(), Kind::Heap, device, 0, Some(Arc::new(storage)))).start
    }

    pub(super) fn free_for_heap(&mut self, device: usize, address: usize) {
        match self.memory.live(address).filter(|block| block.kind == Kind::Heap && block.start == address).cloned() {
            Some(block) => {
                self.devices[block.device].bytes -= block.len;
                self.memory.remove(&block);
            }
            None => self.report_misuse(device, format!("a kernel frees {address:#x}, which `malloc` does not hold")),
        }
    }

    pub fn free_bytes(&self, device: usize) -> usize {
        let pooled: usize = self.pools.values().filter(|pool| pool.device == device).map(|pool| pool.reserved).sum();
        self.system.gpus[device].memory_size.saturating_sub(self.devices[device].bytes + pooled)
    }
}
