//! Shared events.

use std::ptr;

use hip::interop::Tracked;
use hip::sys::{hipEvent_t, hipEventDisableTiming, hipEventInterprocess, hipIpcEventHandle_t, hipStream_t};
use hip::{Device, Platform, Result, Stream, Use};

use super::{Envelope, HANDLE_SIZE};
use crate::call;

const KIND: [u8; 7] = *b"hip-evt";

/// A point in one process's work that another can wait for.
///
/// A wait covers the last [`record`](Self::record) that was called before it, and nothing if there was none. So tell
/// the other process when you have recorded it. On AMD, `record` blocks until the work has ended.
#[derive(Debug)]
pub struct SharedEvent {
    raw: Tracked<RawEvent>,
    /// AMD's runtime looks at the stream that an event was last recorded on.
    recorded_on: Option<Stream>,
}

/// Lets another process open a [`SharedEvent`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "hipIpcEventHandle_t")]
pub struct EventHandle(Envelope);

#[derive(Debug)]
struct RawEvent {
    device: Device,
    handle: usize,
}

impl RawEvent {
    fn get(&self) -> hipEvent_t {
        ptr::with_exposed_provenance_mut(self.handle)
    }
}

impl Drop for RawEvent {
    fn drop(&mut self) {
        // SAFETY: the event is ours. After a failure it can only be left as it is.
        let _ = unsafe { call!(&self.device, hipEventDestroy(self.get())) };
    }
}

impl SharedEvent {
    /// An event of `stream`'s device, and its handle.
    ///
    /// # Errors
    /// If the platform cannot share events.
    #[doc(alias = "hipIpcGetEventHandle")]
    pub fn new(stream: &Stream) -> Result<(Self, EventHandle)> {
        let (device, flags) = (stream.device(), hipEventDisableTiming | hipEventInterprocess);
        // SAFETY: the call writes one event.
        let event = Self::create(stream, |raw| unsafe { call!(device, hipEventCreateWithFlags(raw, flags)) })?;
        let mut handle = hipIpcEventHandle_t::default();
        // SAFETY: the event is live, and the call writes one handle.
        stream.scope().run(|_| unsafe { call!(device, hipIpcGetEventHandle(&mut handle, event.raw.get())) })?;
        Ok((event, EventHandle(Envelope::new(KIND, device, 0, handle.reserved))))
    }

    fn create(stream: &Stream, make: impl FnOnce(&mut hipEvent_t) -> Result<()>) -> Result<Self> {
        let (device, mut raw) = (stream.device(), ptr::null_mut());
        stream.scope().run(|_| make(&mut raw))?;
        let raw = RawEvent { device: device.clone(), handle: raw.expose_provenance() };
        Ok(Self { raw: Tracked::new(device, raw), recorded_on: None })
    }

    /// Marks the end of the work so far on `stream`, and of all work that conflicts with `uses` on other streams.
    ///
    /// Declare memory as the other process will use it.
    ///
    /// # Errors
    /// If `stream` is of another device, or cannot reach `uses`.
    pub fn record(&mut self, stream: &Stream, uses: &[Use<'_>]) -> Result<()> {
        // SAFETY: both handles are live, and of one device.
        self.enqueue(stream, uses, |event, raw| unsafe { call!(stream.device(), hipEventRecord(event, raw)) })?;
        self.recorded_on = Some(stream.clone());
        // AMD's runtime records it as an ordinary event, so a wait in another process would return at once.
        if stream.device().platform() == Platform::Amd { stream.event()?.synchronize() } else { Ok(()) }
    }

    /// Holds back later work on `stream`, and all that conflicts with `uses` on other streams, until the event.
    ///
    /// Declare memory as the other process has used it.
    ///
    /// # Errors
    /// As for [`Self::record`].
    pub fn wait(&self, stream: &Stream, uses: &[Use<'_>]) -> Result<()> {
        // SAFETY: both handles are live, and of one device.
        self.enqueue(stream, uses, |event, raw| unsafe { call!(stream.device(), hipStreamWaitEvent(raw, event, 0)) })
    }

    fn enqueue(
        &self,
        stream: &Stream,
        uses: &[Use<'_>],
        call: impl FnOnce(hipEvent_t, hipStream_t) -> Result<()>,
    ) -> Result<()> {
        let mut scope = stream.scope();
        let event = scope.using(&self.raw)?.get();
        stream.lend(uses, |_| scope.run(|raw| call(event, raw)))?
    }
}

impl EventHandle {
    /// The bytes to send.
    pub fn to_bytes(&self) -> [u8; HANDLE_SIZE] {
        hip::bytemuck::cast(self.0)
    }

    /// Reads what [`Self::to_bytes`] gave.
    ///
    /// # Errors
    /// If the bytes are something else.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Envelope::from_bytes(KIND, "an event", bytes).map(Self)
    }

    /// Opens the event on `stream`'s device.
    ///
    /// # Errors
    /// If the runtime refuses. It does in the process that made the handle.
    ///
    /// # Safety
    /// The handle is unaltered, and the process that made it keeps its event until this one is dropped.
    #[doc(alias = "hipIpcOpenEventHandle")]
    pub unsafe fn open(&self, stream: &Stream) -> Result<SharedEvent> {
        let handle = hipIpcEventHandle_t { reserved: self.0.open(stream.device())? };
        // SAFETY: the caller vouches for the handle, and the call writes one event.
        SharedEvent::create(stream, |raw| unsafe { call!(stream.device(), hipIpcOpenEventHandle(raw, handle)) })
    }
}
