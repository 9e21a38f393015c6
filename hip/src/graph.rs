//! Work that is recorded once and replayed.

use std::cmp::Reverse;
use std::sync::Mutex;
use std::{fmt, iter, mem, ptr};

use hip_sys::{hipGraph_t, hipGraphExec, hipGraphExec_t, hipGraphExecUpdateResult, hipStreamCaptureMode, ihipGraph};

use crate::driver::{Raw, call, lock, output};
use crate::order::{Access, CaptureLock, Held, Mode, Place, Resource, Stamps, Timeline, when_idle};
use crate::queue::{RecordingThread, Used};
use crate::{Device, Priority, Queue, Result, Stream};

/// Recorded work, which [`Stream::replay`] enqueues in one call.
///
/// It keeps its buffers and modules alive. Dropping it waits for its replays.
#[doc(alias = "hipGraph_t", alias = "hipGraphExec_t")]
pub struct Graph {
    raw: Raw<hipGraphExec>,
    // Declared before `used`, so that the graph is destroyed before what it points at.
    resource: Held,
    used: Used,
}

assert_send_sync!(Graph);

impl Device {
    /// Records what `record` puts on the queue, without running it.
    ///
    /// Meanwhile this thread may make, upload and download buffers on a stream. A launch, fill or copy there is an error.
    ///
    /// A replay reads and writes the same buffers, with their contents of that time. Other arguments stay as they are
    /// until [`Graph::update`].
    ///
    /// ```
    /// # let gpu = hip::Runtime::open(hip::Platform::Sim)?.device(0)?;
    /// # let stream = gpu.stream()?;
    /// let (mut x, mut y) = (stream.zeros::<f32>(4)?, stream.zeros(4)?);
    /// let graph = gpu.record(|queue| queue.copy(&x, &mut y))?;
    /// stream.fill(&mut x, 3.0)?;
    /// stream.replay(&graph)?;
    /// assert_eq!(stream.download(&y)?, [3.0; 4]);
    /// # Ok::<(), hip::Error>(())
    /// ```
    ///
    /// # Errors
    /// What `record` returns. On AMD, recording a launch needs HIP 5.6, and a cooperative one HIP 7.2. There, memory
    /// that another device allocated cannot be filled, and can be copied only to or from this device's own
    /// [`Buffer`](crate::Buffer)s.
    #[doc(alias = "hipStreamBeginCapture", alias = "hipStreamEndCapture", alias = "hipGraphInstantiate")]
    pub fn record(&self, record: impl FnOnce(&Queue) -> Result<()>) -> Result<Graph> {
        Recording::new(self, record)?.instantiate()
    }
}

/// Recorded work that cannot run yet.
struct Recording {
    // Declared before `used`, so that the template is destroyed before what it points at.
    template: Template,
    used: Used,
}

struct Template {
    raw: Raw<ihipGraph>,
    device: Device,
}

impl Drop for Template {
    fn drop(&mut self) {
        // SAFETY: the template is ours, and whatever was instantiated from it has been destroyed.
        self.device.context().clean_up(|current| unsafe { call!(current, hipGraphDestroy(self.raw.0)) });
    }
}

impl Recording {
    fn new(device: &Device, record: impl FnOnce(&Queue) -> Result<()>) -> Result<Self> {
        let mut capture = Capture::begin(device)?;
        record(&capture.queue)?;
        Ok(Self { template: Template { raw: Raw(capture.end()?), device: device.clone() }, used: capture.used() })
    }

    fn instantiate(self) -> Result<Graph> {
        let device = self.template.device.clone();
        let raw = Raw(output(|raw| {
            let _alone = device.context().lock_graphs();
            let current = device.context().enter()?;
            // SAFETY: the template is live, and the call writes one handle.
            unsafe {
                call!(current, hipGraphInstantiate(raw, self.template.raw.0, ptr::null_mut(), ptr::null_mut(), 0))
            }
        })?);
        // SAFETY: the graph is ours, and its replays have ended.
        let owner = when_idle(self.template, move |current| unsafe { call!(current, hipGraphExecDestroy(raw.get())) });
        Ok(Graph { raw, resource: Resource::new(&device, Place::Private, Stamps::default(), owner), used: self.used })
    }
}

/// A private stream in capture. However recording ends, the capture ends and the stream goes.
struct Capture {
    queue: Queue,
    active: bool,
    _thread: RecordingThread,
    _lock: CaptureLock,
}

impl Capture {
    fn begin(device: &Device) -> Result<Self> {
        let raw = device.create_stream(Priority::Normal)?;
        let timeline = Timeline::new(device.context().clone(), raw);
        let queue = Queue { device: device.clone(), timeline, recording: Some(Mutex::default()) };
        let mut capture = Self {
            queue,
            active: false,
            _thread: RecordingThread::enter(),
            _lock: CaptureLock::for_recording(device.context()),
        };
        // In the other modes, an allocation or a drop on any thread would spoil the capture.
        let relaxed = hipStreamCaptureMode::hipStreamCaptureModeRelaxed;
        // SAFETY: the stream is live.
        unsafe { call!(device.context().enter()?, hipStreamBeginCapture(raw, relaxed))? };
        capture.active = true;
        Ok(capture)
    }

    fn end(&mut self) -> Result<hipGraph_t> {
        let timeline = &self.queue.timeline;
        // SAFETY: the stream is live, and the call writes one handle.
        let graph =
            output(|graph| unsafe { call!(timeline.context().enter()?, hipStreamEndCapture(timeline.raw(), graph)) })?;
        self.active = false;
        Ok(graph)
    }

    /// Each resource once, as written if any operation writes it.
    fn used(&self) -> Used {
        let mut used = self.queue.recording.as_ref().map(|used| mem::take(&mut *lock(used))).unwrap_or_default();
        used.sort_by_key(|(resource, mode)| (resource.id(), Reverse(*mode)));
        used.dedup_by_key(|(resource, _)| resource.id());
        used
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        let abandoned = if self.active { self.end().ok() } else { None };
        let timeline = &self.queue.timeline;
        // SAFETY: both handles are ours, and nothing ran on the stream.
        timeline.context().clean_up(|current| unsafe {
            let destroyed = abandoned.map_or(Ok(()), |graph| call!(current, hipGraphDestroy(graph)));
            destroyed.and(call!(current, hipStreamDestroy(timeline.raw())))
        });
    }
}

impl Stream {
    /// Enqueues a graph, as one operation on all its buffers. Replays of one graph never overlap.
    ///
    /// # Errors
    /// If the graph is of another device, or the host holds a guard on memory that it uses.
    #[doc(alias = "hipGraphLaunch")]
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        self.check_not_bypassing_recording()?;
        graph.resource.reachable_from(self.device())?;
        let itself = Access::whole(&graph.resource, Mode::Write);
        let accesses = graph.used.iter().map(|(resource, mode)| Access::whole(resource, *mode).initialized());
        self.submit_anywhere(iter::once(itself).chain(accesses), |current, stream| {
            let _alone = self.device().context().lock_graphs();
            // SAFETY: the graph is live, and all that it uses is stamped.
            unsafe { call!(current, hipGraphLaunch(graph.raw.0, stream)) }
        })
    }
}

impl Graph {
    /// Replaces the recorded work, such as to change arguments, buffers or grids. Replays that are queued keep the old.
    ///
    /// On NVIDIA, if the same operations come in the same order, the graph is changed in place and nothing waits.
    /// Otherwise, and always on AMD, this builds a new graph and waits for the old one's replays. So a value that
    /// changes in every replay is best kept in a buffer.
    ///
    /// ```
    /// # let gpu = hip::Runtime::open(hip::Platform::Sim)?.device(0)?;
    /// # let stream = gpu.stream()?;
    /// let mut x = stream.zeros::<u32>(4)?;
    /// let mut graph = gpu.record(|queue| queue.fill(&mut x, 1))?;
    /// stream.replay(&graph)?;
    /// graph.update(|queue| queue.fill(x.slice_mut(2..)?, 7))?;
    /// stream.replay(&graph)?;
    /// assert_eq!(stream.download(&x)?, [1, 1, 7, 7]);
    /// # Ok::<(), hip::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Device::record`]. The graph is then unchanged.
    #[doc(alias = "hipGraphExecUpdate", alias = "hipGraphExecKernelNodeSetParams")]
    pub fn update(&mut self, record: impl FnOnce(&Queue) -> Result<()>) -> Result<()> {
        let recording = Recording::new(&self.resource.device, record)?;
        if self.update_in_place(&recording.template).is_some() {
            // Queued replays have stamped what they use, so that outlives them.
            self.used = recording.used;
        } else {
            *self = recording.instantiate()?;
        }
        Ok(())
    }

    fn update_in_place(&mut self, template: &Template) -> Option<()> {
        let context = self.resource.device.context();
        if context.driver.quirks.graph_updates_leak {
            return None;
        }
        let (mut node, mut reason) = (ptr::null_mut(), hipGraphExecUpdateResult::hipGraphExecUpdateSuccess);
        let _alone = context.lock_graphs();
        // SAFETY: both graphs are live, no other thread is replaying this one, and the call writes a node and a reason.
        unsafe { call!(context.enter().ok()?, hipGraphExecUpdate(self.raw.0, template.raw.0, &mut node, &mut reason)) }
            .ok()
    }

    /// The handle, which stays this graph's until it is dropped or updated.
    pub fn as_raw(&self) -> hipGraphExec_t {
        self.raw.0
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").field("device", &self.resource.device).field("raw", &self.raw.0).finish()
    }
}
