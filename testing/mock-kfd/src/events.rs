//! Events, on which the runtime's threads sleep until a GPU interrupts them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::abi::{self, PAGE};
use crate::gpu::Gpu;
use crate::{Reply, lock};

const SIGNAL: u32 = 0;
const MEMORY_FAULT: u32 = 8;
/// The number of slots in the page that the runtime sets aside for events.
const MOST_EVENTS: u32 = 4096;

struct Event {
    kind: u32,
    auto_reset: bool,
    is_set: bool,
    /// What a wait hands back. A signal counts how often it was set, so that a late waiter can tell what it missed.
    data: [u64; 4],
    /// One flag for each wait in progress, raised when the event is set.
    waiters: Vec<Arc<AtomicBool>>,
}

static EVENTS: Mutex<BTreeMap<u32, Event>> = Mutex::new(BTreeMap::new());
static CHANGED: Condvar = Condvar::new();

impl Event {
    fn set(&mut self) {
        self.is_set = !self.auto_reset || self.waiters.is_empty();
        self.data[0] += u64::from(self.kind == SIGNAL);
        self.waiters.drain(..).for_each(|waiter| waiter.store(true, Relaxed));
        CHANGED.notify_all();
    }

    fn add_waiter(&mut self, seen_age: u64) -> Arc<AtomicBool> {
        let missed = self.kind == SIGNAL && seen_age != 0 && seen_age != self.data[0];
        let fired = Arc::new(AtomicBool::new(self.is_set || missed));
        self.is_set &= !self.auto_reset;
        self.waiters.push(fired.clone());
        fired
    }
}

pub fn create(request: &mut abi::CreateEvent) -> Reply {
    let mut events = lock(&EVENTS);
    let id = (1..MOST_EVENTS).find(|id| !events.contains_key(id)).ok_or(libc::ENOSPC)?;
    let auto_reset = request.auto_reset != 0;
    events.insert(id, Event { kind: request.kind, auto_reset, is_set: false, data: [1, 0, 0, 0], waiters: Vec::new() });
    (request.event_id, request.slot, request.trigger) = (id, id, id);
    // With no page, the runtime would leave the event out of its signal and never be woken.
    request.page_offset = PAGE;
    Ok(())
}

pub fn destroy(id: u32) -> Reply {
    lock(&EVENTS).remove(&id).map(|mut event| event.set()).ok_or(libc::EINVAL)
}

pub fn set(id: u32) -> Reply {
    lock(&EVENTS).get_mut(&id).map(Event::set).ok_or(libc::EINVAL)
}

pub fn reset(id: u32) -> Reply {
    lock(&EVENTS).get_mut(&id).map(|event| event.is_set = false).ok_or(libc::EINVAL)
}

/// Tells the runtime that a GPU touched a page that is not present.
pub fn raise_memory_fault(gpu: &Gpu, address: u64) {
    for event in lock(&EVENTS).values_mut().filter(|event| event.kind == MEMORY_FAULT) {
        event.data = [1, 0, address, gpu.id().into()];
        event.set();
    }
}

/// Sleeps until one or all of the events are set, and says whether that happened in time.
pub fn wait(entries: &mut [abi::WaitEntry], for_all: bool, timeout_ms: u32) -> Reply<bool> {
    let mut events = lock(&EVENTS);
    if entries.iter().any(|entry| !events.contains_key(&entry.event_id)) {
        return Err(libc::EINVAL);
    }
    let join = |entry: &abi::WaitEntry| events.get_mut(&entry.event_id).map(|event| event.add_waiter(entry.data[0]));
    let flags: Vec<_> = entries.iter().filter_map(join).collect();
    let fired = |flag: &Arc<AtomicBool>| flag.load(Relaxed);
    let is_done = || if for_all { flags.iter().all(fired) } else { flags.iter().any(fired) };

    let timeout = Duration::from_millis(timeout_ms.into());
    (events, _) = CHANGED.wait_timeout_while(events, timeout, |_| !is_done()).unwrap_or_else(PoisonError::into_inner);

    for (entry, flag) in entries.iter_mut().zip(&flags) {
        let Some(event) = events.get_mut(&entry.event_id) else { continue };
        event.waiters.retain(|waiter| !Arc::ptr_eq(waiter, flag));
        let keeps_age = event.kind == SIGNAL && entry.data[0] != 0;
        if is_done() && fired(flag) && (keeps_age || event.kind == MEMORY_FAULT) {
            entry.data = event.data;
        }
    }
    Ok(is_done())
}
