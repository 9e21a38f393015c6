//! Queues. Each has a thread that takes packets from its ring, so that streams overlap as they do on a GPU.

mod compute;
mod copy;
mod log;
mod symbols;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::gpu::Gpu;
use crate::view::{Fault, View};
use crate::{Reply, abi, events, lock, memory};

const COPY: u32 = 1;
const COMPUTE: u32 = 2;
/// As many doorbells as fit the runtime's mapping of them.
const MOST_QUEUES: u32 = 1024;

struct Queue {
    gpu: &'static Gpu,
    ring: u64,
    ring_bytes: u64,
    read_pointer: u64,
    write_pointer: u64,
    is_cooperative: AtomicBool,
    is_destroyed: AtomicBool,
}

/// Takes the next packet if it is ready, and says whether it was.
type Step = fn(&Queue, &View) -> Result<bool, Fault>;

type Running = (Arc<Queue>, JoinHandle<()>);

static QUEUES: Mutex<BTreeMap<u32, Running>> = Mutex::new(BTreeMap::new());

impl Queue {
    /// A doorbell is a plain store, which nothing here can notice. So this polls, ever more slowly while idle.
    fn serve(&self, step: Step) {
        let mut last_work = Instant::now();
        while !self.is_destroyed.load(Relaxed) {
            match step(self, &View::new(self.gpu)) {
                Ok(true) => last_work = Instant::now(),
                Ok(false) => thread::park_timeout((last_work.elapsed() / 8).min(Duration::from_millis(4))),
                Err(Fault { report, address }) => {
                    eprintln!("mock-kfd: fault on device {} ({}): {report}", self.gpu.index, self.gpu.chip.name());
                    return events::raise_memory_fault(self.gpu, address);
                }
            }
        }
    }
}

pub fn create(request: &mut abi::CreateQueue) -> Reply {
    let gpu = Gpu::with_id(request.gpu_id)?;
    let step: Step = match request.kind {
        COMPUTE => compute::step,
        COPY if gpu.major() >= 9 => copy::step,
        _ => return Err(libc::EINVAL),
    };
    let queue = Arc::new(Queue {
        gpu,
        ring: request.ring,
        ring_bytes: request.ring_bytes.into(),
        read_pointer: request.read_pointer,
        write_pointer: request.write_pointer,
        is_cooperative: false.into(),
        is_destroyed: false.into(),
    });
    let mut queues = lock(&QUEUES);
    let id = (0..MOST_QUEUES).find(|id| !queues.contains_key(id)).ok_or(libc::ENOMEM)?;
    let served = queue.clone();
    let thread = thread::Builder::new().name("mock-kfd".into()).spawn(move || served.serve(step));
    queues.insert(id, (queue, thread.map_err(|_| libc::ENOMEM)?));

    // The low 32 bits are the doorbell's place in its page, which the runtime works out by itself before gfx9.
    let place = if gpu.major() >= 9 { 8 * u64::from(id) } else { 0 };
    request.doorbell_offset = memory::DOORBELLS + (u64::from(gpu.index) << 32) + place;
    request.queue_id = id;
    Ok(())
}

pub fn destroy(id: u32) -> Reply {
    let (queue, thread) = lock(&QUEUES).remove(&id).ok_or(libc::EINVAL)?;
    queue.is_destroyed.store(true, Relaxed);
    thread.thread().unpark();
    thread.join().map_err(|_| libc::EIO)
}

/// The runtime sends every cooperative launch to the one queue that it asked grid-wide barriers for.
pub fn make_cooperative(id: u32) -> Reply {
    lock(&QUEUES).get(&id).map(|(queue, _)| queue.is_cooperative.store(true, Relaxed)).ok_or(libc::EINVAL)
}
