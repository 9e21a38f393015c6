//! Work that is recorded once and replayed.

use std::cmp::Reverse;
use std::sync::Mutex;
use std::{fmt, iter, mem, ptr};

use hip_sys::{hipGraph_t, hipGraphExec, hipGraphExec_t, hipStreamCaptureMode};

use crate::driver::{Current, Raw, call, lock, output};
use crate::order::{Access, CaptureLock, Held, Mode, Place, Resource, Stamps, Timeline, when_idle};
use crate::queue::{RecordingThread, Used};
use crate::{Device, Priority, Queue, Result, Stream};

/// Recorded work, which [`Stream::replay`] enqueues in one call.
///
/// It keeps its buffers and modules alive. Dropping it waits for its replays.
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
    /// A replay reads and writes the same buffers, with their contents of that time. Other arguments are fixed now.
    /// On AMD, recording a launch needs HIP 5.6, and a cooperative one HIP 7.2. There, memory that another device
    /// allocated cannot be filled, and can be copied only to or from this device's own [`Buffer`](crate::Buffer)s.
    pub fn record(&self, record: impl FnOnce(&Queue) -> Result<()>) -> Result<Graph> {
        let mut capture = Capture::begin(self)?;
        record(&capture.queue)?;
        let template = Raw(capture.end()?);
        let destroy_template = move |current: Current<'_>| {
            // SAFETY: the template is ours, and is destroyed once: here on failure, or else with the graph.
            unsafe { call!(current, hipGraphDestroy(template.get())) }
        };
        let raw = output(|raw| {
            let _alone = self.context().lock_graphs();
            // SAFETY: the template is live, and the call writes one handle.
            unsafe {
                call!(
                    self.context().enter()?,
                    hipGraphInstantiate(raw, template.0, ptr::null_mut(), ptr::null_mut(), 0)
                )
            }
        });
        let raw = Raw(raw.inspect_err(|_| self.context().clean_up(destroy_template))?);
        let owner = when_idle((), move |current| {
            // SAFETY: the graph is ours, and its replays have ended.
            unsafe { call!(current, hipGraphExecDestroy(raw.get())) }.and(destroy_template(current))
        });
        Ok(Graph { raw, resource: Resource::new(self, Place::Private, Stamps::default(), owner), used: capture.used() })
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
    /// The handle, which stays this graph's.
    pub fn as_raw(&self) -> hipGraphExec_t {
        self.raw.0
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").field("device", &self.resource.device).field("raw", &self.raw.0).finish()
    }
}
