//! Keeps freed device memory for the next allocation, since `hipFree` waits for the whole device.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::{Arc, Mutex, Weak};

use triomphe::UniqueArc;

use crate::driver::{Context, Raw, call, lock, output};
use crate::order::{Block, Origin, Resource, Span};
use crate::sync::SpinLock;
use crate::{Device, Error, ErrorKind, Result, fork};

const SMALLEST: usize = 512;
/// Sizes per doubling, as a power of two. Rounding up then wastes less than an eighth.
const STEP_BITS: u32 = 3;
/// How many of a size's newest blocks are searched for one from the same stream.
const SEARCH: usize = 16;

/// What a device's allocator holds, in bytes, and how it has fared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheStats {
    /// Held by buffers, after rounding up.
    pub in_use: usize,
    /// The most that `in_use` has been.
    pub peak_in_use: usize,
    /// Kept for reuse.
    pub cached: usize,
    /// The most that is kept.
    pub limit: usize,
    /// Allocations that reused a block.
    pub hits: u64,
    /// Allocations that went to the driver.
    pub misses: u64,
}

struct Spare {
    block: Block,
    /// It has the work that may still be using the block.
    resource: UniqueArc<Resource>,
    age: u64,
}

pub(crate) struct Cache {
    context: Arc<Context>,
    state: SpinLock<State>,
    /// The caches of the device's pools, which give way to this one when memory is short.
    pools: Mutex<Vec<Weak<Cache>>>,
}

#[derive(Default)]
struct State {
    /// By size class, oldest first.
    spares: Vec<VecDeque<Spare>>,
    stats: CacheStats,
    clock: u64,
}

/// The size class that holds `bytes`, and its size.
#[inline]
fn size_class(bytes: usize) -> (usize, usize) {
    let bytes = bytes.max(SMALLEST);
    let shift = (bytes - 1).ilog2() - STEP_BITS;
    let steps = bytes.div_ceil(1 << shift);
    (((shift as usize) << STEP_BITS) + steps, steps << shift)
}

impl Cache {
    pub fn new(context: Arc<Context>, limit: usize) -> Self {
        Self {
            context,
            state: SpinLock::new(State { stats: CacheStats { limit, ..CacheStats::default() }, ..State::default() }),
            pools: Mutex::default(),
        }
    }

    /// A cache for a pool, with this one's limit.
    pub(super) fn for_pool(&self) -> Arc<Self> {
        let cache = Arc::new(Self::new(self.context.clone(), self.stats().limit));
        let mut pools = lock(&self.pools);
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Arc::downgrade(&cache));
        cache
    }

    pub(super) fn stats(&self) -> CacheStats {
        self.state.lock().stats
    }

    pub(super) fn set_limit(&self, bytes: usize) {
        self.state.lock().stats.limit = bytes;
        self.trim(bytes);
    }

    /// At least `bytes` of unwritten memory, and their address.
    #[inline]
    pub(super) fn take(&self, bytes: usize, stream: u64) -> Result<(UniqueArc<Resource>, *mut c_void)> {
        fork::check()?;
        let (block, mut resource) = match self.reuse(size_class(bytes).0, stream) {
            Some(spare) => spare,
            None => self.allocate(bytes, stream).map(|block| (block, Resource::lent(block)))?,
        };
        resource.stamps.get_mut().hand_over(Span::new(block.address.0, bytes));
        Ok((resource, block.address.0))
    }

    #[inline]
    fn reuse(&self, class: usize, stream: u64) -> Option<(Block, UniqueArc<Resource>)> {
        loop {
            let Spare { block, mut resource, .. } = self.state.lock().reuse(class, stream)?;
            if !resource.stamps.get_mut().is_stuck()
                && let Origin::Cache(lent) = &mut resource.origin
            {
                lent.stream = stream;
                return Some((block, resource));
            }
            // It is leaked. Every use of it would fail, and each drop would bring it back.
            self.forget(block);
        }
    }

    #[cold]
    fn allocate(&self, asked: usize, stream: u64) -> Result<Block> {
        let (class, rounded) = size_class(asked);
        let mut state = self.state.lock();
        let (class, bytes) = if rounded <= state.stats.limit { (Some(class), rounded) } else { (None, asked) };
        state.stats.misses += 1;
        drop(state);
        // SAFETY: the call writes one address.
        let allocate = || output(|address| unsafe { call!(self.context.enter()?, hipMalloc(address, bytes)) });
        let address = self.making_room(allocate).map_err(|error| self.explain_shortage(error, asked))?;
        Ok(Block { class, stream, ..self.adopt(address, bytes) })
    }

    fn explain_shortage(&self, error: Error, asked: usize) -> Error {
        if error.kind() != ErrorKind::OutOfMemory {
            return error;
        }
        let (mut free, mut total) = (0, 0);
        // SAFETY: the call writes two sizes.
        match self.context.enter().and_then(|current| unsafe { call!(current, hipMemGetInfo(&mut free, &mut total)) }) {
            Ok(()) => error.about(format_args!("cannot allocate {asked} bytes, with {free} of {total} free")),
            Err(_) => error.about(format_args!("cannot allocate {asked} bytes")),
        }
    }

    /// Runs an allocation, and if memory is short, again with this cache and its pools' emptied.
    pub(crate) fn making_room<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        match allocate() {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                self.trim(0);
                let pools: Vec<_> = lock(&self.pools).iter().filter_map(Weak::upgrade).collect();
                pools.iter().for_each(|pool| pool.trim(0));
                allocate()
            }
            outcome => outcome,
        }
    }

    /// Counts memory from `hipMalloc` as in use. It is freed when it comes back.
    pub(super) fn adopt(&self, address: *mut c_void, bytes: usize) -> Block {
        self.state.lock().lend(bytes);
        Block { address: Raw(address), bytes, class: None, stream: 0 }
    }

    /// Stops counting a block that is now the caller's to free.
    pub(super) fn forget(&self, block: Block) {
        self.state.lock().stats.in_use -= block.bytes;
    }

    #[inline]
    pub(crate) fn put(&self, block: Block, resource: UniqueArc<Resource>) {
        let mut state = self.state.lock();
        state.stats.in_use -= block.bytes;
        let limit = state.stats.limit;
        let Some(class) = block.class.filter(|_| block.bytes <= limit) else {
            drop(state);
            return self.free(block, resource);
        };
        state.keep(class, block, resource);
        if state.stats.cached > limit {
            drop(state);
            self.trim(limit);
        }
    }

    /// Frees the oldest blocks until at most `keep` bytes are left.
    #[cold]
    pub(super) fn trim(&self, keep: usize) {
        if fork::is_child() {
            return;
        }
        let evicted: Vec<_> = {
            let mut state = self.state.lock();
            std::iter::from_fn(|| if state.stats.cached > keep { state.evict() } else { None }).collect()
        };
        evicted.into_iter().for_each(|spare| self.free(spare.block, spare.resource));
    }

    #[cold]
    fn free(&self, block: Block, mut resource: UniqueArc<Resource>) {
        // `hipFree` waits only for this device, and a peer may be at work too.
        if resource.stamps.get_mut().settle() {
            // SAFETY: the block is ours, and no work uses it.
            self.context.clean_up(|current| unsafe { call!(current, hipFree(block.address.0)) });
        }
    }
}

impl State {
    #[inline]
    fn lend(&mut self, bytes: usize) {
        self.stats.in_use += bytes;
        self.stats.peak_in_use = self.stats.peak_in_use.max(self.stats.in_use);
    }

    #[inline]
    fn reuse(&mut self, class: usize, stream: u64) -> Option<Spare> {
        let spares = self.spares.get_mut(class)?;
        // Another stream's oldest block is the likeliest to be idle.
        let spare = match spares.iter().rev().take(SEARCH).position(|spare| spare.block.stream == stream) {
            Some(0) => spares.pop_back(),
            Some(newer) => spares.remove(spares.len() - 1 - newer),
            None => spares.pop_front(),
        }?;
        self.stats.cached -= spare.block.bytes;
        self.stats.hits += 1;
        self.lend(spare.block.bytes);
        Some(spare)
    }

    #[inline]
    fn keep(&mut self, class: usize, block: Block, resource: UniqueArc<Resource>) {
        if self.spares.len() <= class {
            self.spares.resize_with(class + 1, VecDeque::new);
        }
        self.clock += 1;
        self.stats.cached += block.bytes;
        self.spares[class].push_back(Spare { block, resource, age: self.clock });
    }

    fn evict(&mut self) -> Option<Spare> {
        let spare = self
            .spares
            .iter_mut()
            .min_by_key(|spares| spares.front().map_or(u64::MAX, |spare| spare.age))?
            .pop_front()?;
        self.stats.cached -= spare.block.bytes;
        Some(spare)
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        self.trim(0);
    }
}

impl Device {
    /// The state of the cache that dropped buffers go to.
    pub fn cache_stats(&self) -> CacheStats {
        self.cache().stats()
    }

    /// Sets how many bytes of dropped buffers are kept for reuse; 0 turns the cache off, and each drop then blocks.
    ///
    /// The default is a quarter of the device's memory, and 0 on the simulator.
    pub fn set_cache_limit(&self, bytes: usize) {
        self.cache().set_limit(bytes);
    }

    /// Gives all cached memory back to the driver, which waits for the device. Running out of memory does this too.
    pub fn trim_cache(&self) {
        self.cache().trim(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_has_one_size_that_wastes_less_than_an_eighth() {
        let edges = (10..63).flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 1]);
        let mut sizes = std::collections::HashMap::new();
        for bytes in (SMALLEST..20_000).chain(edges).chain([isize::MAX as usize]) {
            let (class, size) = size_class(bytes);
            assert!(size >= bytes && size - bytes <= bytes / 8, "{bytes} became {size}");
            assert_eq!(*sizes.entry(class).or_insert(size), size);
        }
        assert_eq!(size_class(1), size_class(SMALLEST));
    }
}
