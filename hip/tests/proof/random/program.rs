//! The threads, and what each may do next.
//!
//! Buffers sit in slots behind reader-writer locks, which are held for a call and not for its work. That is the least
//! that the borrow checker allows, and it gives the calls on each buffer the order that the model follows.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard, mpsc};
use std::thread;

use fastrand::Rng;
use hip::{Code, Device, ErrorKind, Graph, Platform, Pool, Result, Stream};

use super::memory::{LEN, Memory, Model, Words};
use super::work::{Kernels, Work};
use crate::{block_on, code_for};

const THREADS: usize = 4;
const STREAMS: usize = 4;
const SLOTS: usize = 12;
const GRAPHS: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub seed: u64,
    pub operations: usize,
    pub has_cache: bool,
    /// Whether any thread uses any stream, or each has its own.
    pub shares_streams: bool,
}

/// How often a buffer's contents were compared with the model.
#[derive(Debug)]
pub struct Tally {
    pub compared: usize,
    pub wrong: usize,
}

struct Slot {
    memory: Memory,
    model: Model,
}

struct Recording {
    graph: Graph,
    slots: [usize; 3],
    models: [Model; 3],
    steps: Vec<Work>,
}

struct Gpu {
    device: Device,
    code: Code,
    kernels: RwLock<Kernels>,
    pool: Pool,
    graphs: [RwLock<Option<Recording>>; GRAPHS],
}

struct Program {
    settings: Settings,
    gpus: Vec<Gpu>,
    /// Dealt out among the GPUs in turn.
    streams: Vec<RwLock<Stream>>,
    slots: Vec<RwLock<Slot>>,
    compared: AtomicUsize,
    wrong: AtomicUsize,
}

/// Leaves nothing behind on the devices.
pub fn run(devices: &[Device], settings: Settings) -> Result<Tally> {
    let program = Program::new(devices, settings)?;
    thread::scope(|scope| {
        let program = &program;
        let threads: Vec<_> = (0..THREADS).map(|thread| scope.spawn(move || program.play(thread))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    for slot in &program.slots {
        let slot = slot.read().unwrap();
        program.compare(&program.streams[0].read().unwrap().download(slot.memory.view())?, &slot.model);
    }
    let tally = Tally { compared: program.compared.load(Relaxed), wrong: program.wrong.load(Relaxed) };
    drop(program);
    devices.iter().for_each(Device::trim_cache);
    Ok(tally)
}

impl Program {
    fn new(devices: &[Device], settings: Settings) -> Result<Self> {
        let gpu = |device: &Device| -> Result<Gpu> {
            devices.iter().try_for_each(|peer| device.enable_peer_access(peer))?;
            // Small enough that blocks are evicted too.
            device.set_cache_limit(if settings.has_cache { 2048 } else { 0 });
            let (code, pool) = (code_for(device), device.pool()?);
            let kernels = RwLock::new(Kernels::load(device, &code)?);
            Ok(Gpu { device: device.clone(), code, kernels, pool, graphs: Default::default() })
        };
        let streams = devices.iter().cycle().take(STREAMS).map(|device| device.stream().map(RwLock::new));
        let streams: Vec<_> = streams.collect::<Result<_>>()?;
        let slot = |at: usize| {
            let memory = Memory::Device(streams[at % STREAMS].read().unwrap().zeros(LEN)?);
            Ok(RwLock::new(Slot { memory, model: Model::new([0; LEN]) }))
        };
        let (gpus, slots) =
            (devices.iter().map(gpu).collect::<Result<_>>()?, (0..SLOTS).map(slot).collect::<Result<_>>()?);
        Ok(Self { settings, gpus, streams, slots, compared: 0.into(), wrong: 0.into() })
    }

    fn play(&self, thread: usize) -> Result<()> {
        let mut random = Rng::with_seed(self.settings.seed << 8 | thread as u64);
        for _ in 0..self.settings.operations / THREADS {
            let lane = if self.settings.shares_streams { random.usize(..STREAMS) } else { thread };
            let (stream, gpu) = (self.streams[lane].read().unwrap().clone(), &self.gpus[lane % self.gpus.len()]);
            let mut slots: [usize; SLOTS] = std::array::from_fn(|at| at);
            random.shuffle(&mut slots);
            Turn { program: self, gpu, lane, stream, slots: [slots[0], slots[1], slots[2]], random: &mut random }
                .take()?;
        }
        Ok(())
    }

    /// The first slot for writing and the others for reading. Locks are taken in one order, so none waits in a circle.
    fn lock(&self, [out, a, b]: [usize; 3]) -> (RwLockWriteGuard<'_, Slot>, [RwLockReadGuard<'_, Slot>; 2]) {
        let (mut writer, mut readers) = (None, [None, None]);
        for (at, slot) in self.slots.iter().enumerate() {
            if at == out {
                writer = slot.write().ok();
            } else if at == a || at == b {
                readers[usize::from(at == b)] = slot.read().ok();
            }
        }
        (writer.unwrap(), readers.map(Option::unwrap))
    }

    fn compare(&self, contents: &[u32], model: &Model) {
        self.compared.fetch_add(1, Relaxed);
        self.wrong.fetch_add((contents != model.get()).into(), Relaxed);
    }
}

/// One operation of one thread, with the stream and the slots that were drawn for it.
struct Turn<'a> {
    program: &'a Program,
    gpu: &'a Gpu,
    lane: usize,
    stream: Stream,
    slots: [usize; 3],
    random: &'a mut Rng,
}

impl Turn<'_> {
    /// What makes the host wait is rare, since it also orders work that would otherwise race.
    fn take(mut self) -> Result<()> {
        match self.random.u16(..1000) {
            0..650 => self.work(),
            650..750 => self.replay(),
            750..770 => self.record(),
            770..830 => self.replace_buffer(),
            830..850 => self.replace_with_pieces(),
            850..880 => self.slot().memory.shed_nothing(),
            880..930 => self.check(),
            930..955 => self.overwrite(),
            955..975 => self.wait_for_another_stream(),
            975..980 => self.stream.is_idle().map(drop),
            980..983 => self.stream.synchronize(),
            983..986 => block_on(self.stream.completion()),
            986..990 => self.drop_in_a_callback(),
            990..996 => self.gpu.device.stream().map(|new| *self.program.streams[self.lane].write().unwrap() = new),
            996..998 => {
                Kernels::load(&self.gpu.device, &self.gpu.code).map(|new| *self.gpu.kernels.write().unwrap() = new)
            }
            _ => {
                self.gpu.device.trim_cache();
                Ok(())
            }
        }
    }

    fn slot(&self) -> RwLockWriteGuard<'_, Slot> {
        self.program.slots[self.slots[0]].write().unwrap()
    }

    fn words(&mut self) -> Words {
        std::array::from_fn(|_| self.random.u32(..))
    }

    fn draw_work(&mut self) -> Work {
        // A real GPU needs slow kernels for work to pile up. The simulator defers it anyway.
        Work::random(self.random, if self.gpu.device.platform() == Platform::Nvidia { 20_000 } else { 4 })
    }

    fn work(&mut self) -> Result<()> {
        let (work, (mut out, [a, b])) = (self.draw_work(), self.program.lock(self.slots));
        let kernels = self.gpu.kernels.read().unwrap();
        work.enqueue(&self.stream, &kernels, out.memory.view_mut(), [a.memory.view(), b.memory.view()])?;
        work.predict(&[&*out, &a, &b].map(|slot| slot.model.clone()));
        Ok(())
    }

    fn record(&mut self) -> Result<()> {
        let steps: Vec<_> = (0..self.random.usize(1..4)).map(|_| self.draw_work()).collect();
        let recording = {
            let ((mut out, [a, b]), kernels) = (self.program.lock(self.slots), self.gpu.kernels.read().unwrap());
            let sources = [a.memory.view(), b.memory.view()];
            let graph = self.gpu.device.record(|queue| {
                steps.iter().try_for_each(|work| work.enqueue(queue, &kernels, out.memory.view_mut(), sources))
            });
            let graph = match graph {
                // AMD cannot record every copy that involves a peer.
                Err(error) if error.kind() == ErrorKind::Unsupported && self.program.gpus.len() > 1 => return Ok(()),
                graph => graph?,
            };
            Recording { graph, slots: self.slots, models: [&*out, &a, &b].map(|slot| slot.model.clone()), steps }
        };
        *self.gpu.graphs[self.random.usize(..GRAPHS)].write().unwrap() = Some(recording);
        Ok(())
    }

    /// The slots may hold other buffers by now. Their locks still order all that can reach the graph's.
    fn replay(&mut self) -> Result<()> {
        if let Some(recording) = &*self.gpu.graphs[self.random.usize(..GRAPHS)].read().unwrap() {
            let _locks = self.program.lock(recording.slots);
            self.stream.replay(&recording.graph)?;
            recording.steps.iter().for_each(|work| work.predict(&recording.models));
        }
        Ok(())
    }

    /// Drops a buffer whose work is still queued.
    fn replace_buffer(&mut self) -> Result<()> {
        let (device, value) = (&self.gpu.device, self.random.u32(..));
        let mut memory = match self.random.u8(..10) {
            0 => Memory::Pinned(device.pinned(LEN)?),
            1 => Memory::Pinned(register(device)?),
            2 if device.properties().has_managed_memory => Memory::Managed(device.managed(LEN)?),
            3 | 4 => Memory::Device(self.gpu.pool.alloc(&self.stream, LEN)?),
            _ => Memory::Device(self.stream.alloc(LEN)?),
        };
        self.stream.fill(memory.view_mut(), value)?;
        *self.slot() = Slot { memory, model: Model::new([value; LEN]) };
        Ok(())
    }

    fn replace_with_pieces(&mut self) -> Result<()> {
        let (mut head, value) = (self.stream.alloc(2 * LEN)?, self.random.u32(..));
        self.stream.fill(&mut head, value)?;
        for (piece, at) in [head.split_off(LEN)?, head].into_iter().zip(self.slots) {
            *self.program.slots[at].write().unwrap() =
                Slot { memory: Memory::Device(piece), model: Model::new([value; LEN]) };
        }
        Ok(())
    }

    fn check(&mut self) -> Result<()> {
        let slot = self.program.slots[self.slots[0]].read().unwrap();
        let contents = slot.memory.peek()?.map_or_else(|| self.stream.download(slot.memory.view()), Ok)?;
        self.program.compare(&contents, &slot.model);
        Ok(())
    }

    fn overwrite(&mut self) -> Result<()> {
        let (words, mut slot) = (self.words(), self.slot());
        if !slot.memory.poke(&words)? {
            self.stream.upload_into(&words, slot.memory.view_mut())?;
        }
        slot.model.set(words);
        Ok(())
    }

    fn wait_for_another_stream(&mut self) -> Result<()> {
        let event = self.program.streams[self.random.usize(..STREAMS)].read().unwrap().event()?;
        self.stream.wait(&event)?;
        event.is_complete().map(drop)
    }

    /// The callback's thread drops a buffer that later work, on another stream, still reads.
    fn drop_in_a_callback(&mut self) -> Result<()> {
        let (buffer, (sender, receiver)) = (self.stream.zeros::<u32>(LEN)?, mpsc::channel());
        {
            let mut slot = self.slot();
            self.program.streams[(self.lane + 1) % STREAMS].read().unwrap().copy(&buffer, slot.memory.view_mut())?;
            slot.model.set([0; LEN]);
        }
        self.stream.on_complete(move |outcome| {
            drop(buffer);
            sender.send(outcome).unwrap();
        })?;
        receiver.recv().unwrap()
    }
}

/// Drivers lock whole pages, and may refuse a page twice. The padding keeps two buffers off one page.
fn register(device: &Device) -> Result<hip::Pinned<u32>> {
    let mut words = Vec::with_capacity(LEN + (64 << 10));
    words.resize(LEN, 0);
    Ok(device.register(words)?)
}
