//! Operations that start together.

use std::ffi::c_int;
use std::fmt;

use hip::interop::Scope;
use hip::{Error, ErrorKind, Pod, Result, Stream, View, ViewMut};
use hip_vendor::invalid;

use crate::operation::{self, Data, Kind, Operation};
use crate::{Communicator, Number, Op};

/// Operations that start together, so that none waits for another to end.
///
/// It is needed where ranks both send and receive, and where one thread drives several GPUs. It also merges many small
/// operations into one kernel. The methods are those of [`Communicator`], and nothing is enqueued until [`Self::run`].
///
/// ```no_run
/// # fn example(world: &hip_rccl::Communicator, stream: &hip::Stream) -> hip::Result<()> {
/// # let (outgoing, mut incoming) = (stream.zeros::<f32>(8)?, stream.zeros::<f32>(8)?);
/// let (next, previous) = ((world.rank() + 1) % world.size(), (world.rank() + world.size() - 1) % world.size());
/// hip_rccl::Group::new()
///     .send(world, stream, &outgoing, next)?
///     .receive(world, stream, &mut incoming, previous)?
///     .run()?;
/// # Ok(()) }
/// ```
#[derive(Default)]
#[must_use = "nothing is enqueued until `run`"]
#[doc(alias("ncclGroupStart", "ncclGroupEnd"))]
pub struct Group<'a> {
    /// Apart from the rest, so that a lone operation allocates nothing.
    first: Option<(Operation<'a>, Scope<'a>)>,
    rest: Vec<(Operation<'a>, Scope<'a>)>,
}

impl<'a> Group<'a> {
    /// An empty group.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds [`Communicator::all_reduce`].
    pub fn all_reduce<T: Number>(
        self,
        world: &'a Communicator,
        stream: &'a Stream,
        input: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, T>>,
        op: Op,
    ) -> Result<Self> {
        let (input, output) = (input.into(), output.into());
        let len = length("the output", output.len(), 1, "the input", input.len())?;
        self.add(world, stream, Kind::AllReduce(op.to_raw()), |scope| {
            Ok(Data::numbers(scope.read(input)?, scope.write(output)?, len))
        })
    }

    /// Adds [`Communicator::all_reduce_in_place`].
    pub fn all_reduce_in_place<T: Number>(
        self,
        world: &'a Communicator,
        stream: &'a Stream,
        data: impl Into<ViewMut<'a, T>>,
        op: Op,
    ) -> Result<Self> {
        let data = data.into();
        let len = data.len();
        self.add(world, stream, Kind::AllReduce(op.to_raw()), |scope| {
            scope.write(data).map(|data| Data::numbers(data, data, len))
        })
    }

    /// Adds [`Communicator::reduce`].
    pub fn reduce<T: Number>(
        self,
        world: &'a Communicator,
        stream: &'a Stream,
        input: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, T>>,
        op: Op,
        root: usize,
    ) -> Result<Self> {
        let (input, output) = (input.into(), output.into());
        if root == world.rank() {
            length("the output", output.len(), 1, "the input", input.len())?;
        }
        self.add(world, stream, Kind::Reduce(op.to_raw(), rank_in(world, root)?), |scope| {
            Ok(Data::numbers(scope.read(input)?, scope.write(output)?, input.len()))
        })
    }

    /// Adds [`Communicator::broadcast`].
    pub fn broadcast<T: Pod>(
        self,
        world: &'a Communicator,
        stream: &'a Stream,
        data: impl Into<ViewMut<'a, T>>,
        root: usize,
    ) -> Result<Self> {
        let data = data.into();
        let len = data.len();
        self.add(world, stream, Kind::Broadcast(rank_in(world, root)?), |scope| {
            scope.write(data).map(|data| Data::bytes(data, data, len))
        })
    }

    /// Adds [`Communicator::all_gather`].
    pub fn all_gather<T: Pod>(
        self,
        world: &'a Communicator,
        stream: &'a Stream,
        input: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, T>>,
    ) -> Result<Self> {
        let (input, output) = (input.into(), output.into());
        let len = length("the output", output.len(), world.size(), "the input", input.len())?;
        self.add(world, stream, Kind::AllGather, |scope| Ok(Data::bytes(scope.read(input)?, scope.write(output)?, len)))
    }

    /// Adds [`Communicator::reduce_scatter`].
    pub fn reduce_scatter<T: Number>(
        self,
        world: &'a Communicator,
        stream: &'a Stream,
        input: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, T>>,
        op: Op,
    ) -> Result<Self> {
        let (input, output) = (input.into(), output.into());
        let len = length("the input", input.len(), world.size(), "the output", output.len())?;
        self.add(world, stream, Kind::ReduceScatter(op.to_raw()), |scope| {
            Ok(Data::numbers(scope.read(input)?, scope.write(output)?, len))
        })
    }

    /// Adds [`Communicator::send`].
    pub fn send<T: Pod>(
        self,
        world: &'a Communicator,
        stream: &'a Stream,
        data: impl Into<View<'a, T>>,
        peer: usize,
    ) -> Result<Self> {
        let data = data.into();
        self.add(world, stream, Kind::Send(rank_in(world, peer)?), |scope| {
            Ok(Data::bytes(scope.read(data)?, std::ptr::null_mut(), data.len()))
        })
    }

    /// Adds [`Communicator::receive`].
    pub fn receive<T: Pod>(
        self,
        world: &'a Communicator,
        stream: &'a Stream,
        data: impl Into<ViewMut<'a, T>>,
        peer: usize,
    ) -> Result<Self> {
        let data = data.into();
        let len = data.len();
        self.add(world, stream, Kind::Receive(rank_in(world, peer)?), |scope| {
            Ok(Data::bytes(std::ptr::null(), scope.write(data)?, len))
        })
    }

    fn add(
        mut self,
        world: &'a Communicator,
        stream: &'a Stream,
        kind: Kind,
        declare: impl FnOnce(&mut Scope<'a>) -> Result<Data>,
    ) -> Result<Self> {
        if stream.device() != world.device() {
            let message = format!("the stream is not of the communicator's device, {}", world.device().index());
            return Err(Error::new(ErrorKind::WrongDevice, message).on_device(stream.device().index()));
        }
        let mut scope = stream.scope();
        let added = (Operation { world, stream, kind, data: declare(&mut scope)? }, scope);
        match self.first {
            None => self.first = Some(added),
            Some(_) => self.rest.push(added),
        }
        Ok(self)
    }

    /// Enqueues the operations. If the library fails, all their communicators are aborted.
    ///
    /// # Errors
    /// As for [`Communicator::all_reduce`]. No operation may write what another uses.
    pub fn run(self) -> Result<()> {
        let Some((operation, scope)) = self.first else { return Ok(()) };
        // SAFETY: `add` made each operation from the pointers of its scope.
        unsafe {
            if self.rest.is_empty() {
                return operation::run(&operation, scope);
            }
            let (operations, scopes): (Vec<_>, _) = [(operation, scope)].into_iter().chain(self.rest).unzip();
            operation::run_group(&operations, scopes)
        }
    }
}

/// Checks that `whole` is `parts` times as long as `part`, and gives the length of that.
fn length(whole: &str, whole_len: usize, parts: usize, part: &str, part_len: usize) -> Result<usize> {
    let needed = part_len as u128 * parts as u128;
    match whole_len as u128 == needed {
        true => Ok(part_len),
        false => {
            Err(invalid(format_args!("{part} has {part_len} elements, so {whole} needs {needed}, not {whole_len}")))
        }
    }
}

fn rank_in(world: &Communicator, rank: usize) -> Result<c_int> {
    match rank < world.size() {
        true => Ok(rank as c_int),
        false => Err(invalid(format_args!("there is no rank {rank} among {}", world.size()))),
    }
}

impl fmt::Debug for Group<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.first.iter().chain(&self.rest).map(|(operation, _)| operation.kind)).finish()
    }
}
