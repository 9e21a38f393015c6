//! One rank's connection to the others.

use std::ffi::c_int;
use std::fmt;
use std::ptr::null_mut;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use hip::{Device, Error, ErrorKind, Pod, Result, Stream, View, ViewMut};
use hip_vendor::{Raw, invalid};

use crate::library::{CCL, Deadline, Handle, config, installed, start, version};
use crate::watchdog::Shared;
use crate::{Group, Id, Job, Number, Op};

/// One rank's connection to the others, on one GPU. [`Job::join`] makes one.
///
/// All ranks must call the same operations in the same order, with the same lengths. A call returns once its work is
/// enqueued, which the first time includes connecting to the peers. Operations take a [`Stream`] and cannot be
/// recorded in a graph, since a replay could not be timed out.
///
/// # Failure
/// If another rank dies, or an operation does not end within the [timeout](Job::with_timeout), the communicator
/// is aborted and each later call gives that error. If operations were in flight, their outputs are incomplete, so the
/// device is [poisoned](ErrorKind::Poisoned) too: waiting for its streams or downloading from it gives the error.
///
/// Dropping it lets its operations end.
pub struct Communicator {
    pub(crate) shared: Arc<Shared>,
    size: usize,
    watchdog: Option<JoinHandle<()>>,
}

impl Communicator {
    /// Connects GPUs of this process, and gives a communicator for each, in order.
    ///
    /// Give each to a thread of its own, or drive them all from one thread through a [`Group`].
    ///
    /// # Errors
    /// As for [`Job::join`], whose default `timeout` is [`Job::DEFAULT_TIMEOUT`].
    #[doc(alias = "ncclCommInitAll")]
    pub fn for_devices(devices: &[Device], timeout: Duration) -> Result<Vec<Self>> {
        let first = devices.first().ok_or_else(|| invalid("a communicator needs at least one device"))?;
        if let Some((_, twice)) = devices.iter().enumerate().find(|(at, device)| devices[..*at].contains(device)) {
            return Err(invalid(format_args!("device {} is listed twice, and can be only one rank", twice.index())));
        }
        let ranks: Vec<_> = devices.iter().enumerate().collect();
        Self::connect(&ranks, devices.len(), &Id::new(first)?, timeout, Deadline::after(timeout))
    }

    /// Joins as each of `ranks`, of which there is at least one.
    pub(crate) fn connect(
        ranks: &[(usize, &Device)],
        size: usize,
        id: &Id,
        timeout: Duration,
        deadline: Deadline,
    ) -> Result<Vec<Self>> {
        let library = CCL.open(ranks[0].1)?;
        for (_, device) in ranks {
            installed(device)?.code?;
            if !std::ptr::eq(CCL.open(device)?, library) {
                return Err(Error::new(ErrorKind::WrongDevice, "the devices belong to different runtimes"));
            }
        }
        let version = version(library)?;
        let mut handles: Vec<_> = ranks.iter().map(|_| Handle { library, version, raw: Raw(null_mut()) }).collect();
        let mut config = config(timeout == Job::NO_TIMEOUT);
        // SAFETY: each call writes one handle, whose place lasts until the group has settled or is aborted.
        unsafe {
            start!(library, ncclGroupStart())?;
            let started = ranks.iter().zip(&mut handles).try_for_each(|(&(rank, device), handle)| {
                device.table().hipSetDevice(device.as_raw())?.result()?;
                let (size, rank) = (size as c_int, rank as c_int);
                start!(library, ncclCommInitRankConfig(&mut handle.raw.0, size, id.to_raw(), rank, &mut config))
            });
            started.and(start!(library, ncclGroupEnd()))?;
        }
        for handle in &handles {
            handle.settle(|| deadline.check(format_args!("all {size} ranks to join")))?;
        }

        let watched = |(&(rank, device), handle): (&(usize, &Device), Handle)| {
            let shared = Arc::new(Shared::new(handle, device.clone(), rank, timeout));
            let theirs = shared.clone();
            let watchdog = thread::Builder::new().name("hip-rccl watchdog".into()).spawn(move || theirs.watch());
            Ok(Self {
                shared,
                size,
                watchdog: Some(watchdog.map_err(|error| Error::from_cause(ErrorKind::Io, error))?),
            })
        };
        ranks.iter().zip(handles).map(watched).collect()
    }

    /// This rank's number, from 0.
    pub fn rank(&self) -> usize {
        self.shared.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The GPU whose streams it works on.
    pub fn device(&self) -> &Device {
        &self.shared.device
    }

    /// Gives the failure that has ended it, if there is one. It does not wait.
    #[doc(alias = "ncclCommGetAsyncError")]
    pub fn check(&self) -> Result<()> {
        self.shared.check()
    }

    /// Combines the ranks' inputs element by element, and gives each rank the result.
    ///
    /// # Errors
    /// Here and in the other operations: [`ErrorKind::InvalidInput`] if the lengths disagree, the two overlap or a rank
    /// does not exist, after which the communicator is as it was. [`ErrorKind::Io`] if another rank has failed.
    #[doc(alias = "ncclAllReduce")]
    pub fn all_reduce<'a, T: Number>(
        &'a self,
        stream: &'a Stream,
        input: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, T>>,
        op: Op,
    ) -> Result<()> {
        Group::new().all_reduce(self, stream, input, output, op)?.run()
    }

    /// As [`Self::all_reduce`], with the result replacing the input.
    pub fn all_reduce_in_place<'a, T: Number>(
        &'a self,
        stream: &'a Stream,
        data: impl Into<ViewMut<'a, T>>,
        op: Op,
    ) -> Result<()> {
        Group::new().all_reduce_in_place(self, stream, data, op)?.run()
    }

    /// As [`Self::all_reduce`], but only `root` gets the result. The others may pass `ViewMut::default()` for it.
    #[doc(alias = "ncclReduce")]
    pub fn reduce<'a, T: Number>(
        &'a self,
        stream: &'a Stream,
        input: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, T>>,
        op: Op,
        root: usize,
    ) -> Result<()> {
        Group::new().reduce(self, stream, input, output, op, root)?.run()
    }

    /// Copies `root`'s data over that of every other rank.
    #[doc(alias = "ncclBroadcast")]
    pub fn broadcast<'a, T: Pod>(
        &'a self,
        stream: &'a Stream,
        data: impl Into<ViewMut<'a, T>>,
        root: usize,
    ) -> Result<()> {
        Group::new().broadcast(self, stream, data, root)?.run()
    }

    /// Gives each rank all the ranks' inputs, in order. The output is [`Self::size`] times as long as the input.
    #[doc(alias = "ncclAllGather")]
    pub fn all_gather<'a, T: Pod>(
        &'a self,
        stream: &'a Stream,
        input: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, T>>,
    ) -> Result<()> {
        Group::new().all_gather(self, stream, input, output)?.run()
    }

    /// As [`Self::all_reduce`], but rank `n` gets only the `n`th of [`Self::size`] equal parts of the result.
    #[doc(alias = "ncclReduceScatter")]
    pub fn reduce_scatter<'a, T: Number>(
        &'a self,
        stream: &'a Stream,
        input: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, T>>,
        op: Op,
    ) -> Result<()> {
        Group::new().reduce_scatter(self, stream, input, output, op)?.run()
    }

    /// Sends to `peer`, which must [receive](Self::receive) as many bytes. Ranks that both send first would wait for
    /// each other, so an exchange needs a [`Group`].
    #[doc(alias = "ncclSend")]
    pub fn send<'a, T: Pod>(&'a self, stream: &'a Stream, data: impl Into<View<'a, T>>, peer: usize) -> Result<()> {
        Group::new().send(self, stream, data, peer)?.run()
    }

    /// Receives what `peer` [sends](Self::send).
    #[doc(alias = "ncclRecv")]
    pub fn receive<'a, T: Pod>(
        &'a self,
        stream: &'a Stream,
        data: impl Into<ViewMut<'a, T>>,
        peer: usize,
    ) -> Result<()> {
        Group::new().receive(self, stream, data, peer)?.run()
    }
}

impl Drop for Communicator {
    fn drop(&mut self) {
        self.shared.close();
        let _ = self.watchdog.take().map(JoinHandle::join);
        if let Some(handle) = self.shared.handle().take() {
            handle.destroy();
        }
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Communicator(rank {} of {}, on {})", self.rank(), self.size, self.device())
    }
}
