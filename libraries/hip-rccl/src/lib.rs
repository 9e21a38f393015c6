//! Safe collectives on [`hip`]'s buffers, across GPUs and machines: RCCL on AMD, and NCCL on NVIDIA.
//!
//! ```no_run
//! use hip_rccl::{Job, Op};
//!
//! // The rank and the number of ranks, as torchrun, srun or mpirun set them.
//! let job = Job::from_env()?;
//! let gpu = job.device(hip::Runtime::global()?)?;
//! let world = job.join(&gpu)?;
//!
//! let stream = gpu.stream()?;
//! let mut gradients = stream.upload(&[0.5f32; 1000])?;
//! world.all_reduce_in_place(&stream, &mut gradients, Op::Sum)?;
//! assert_eq!(stream.download(&gradients)?[0], 0.5 * job.size() as f32);
//! # Ok::<(), hip::Error>(())
//! ```
//!
//! | to | start at |
//! |---|---|
//! | run one process for each GPU | [`Job`] |
//! | drive several GPUs from one process | [`Communicator::for_devices`] |
//! | send and receive at once, or serve several GPUs from one thread | [`Group`] |
//!
//! The library is loaded at run time. An operation checks sizes and overlap first, and is ordered like a launch. A rank
//! that dies or never arrives gives the others an error within the [timeout](Job::with_timeout).

mod amd;
mod communicator;
#[rustfmt::skip]
mod generated;
mod group;
#[cfg(test)]
mod headers;
mod id;
mod job;
mod library;
mod nvidia;
mod operation;
mod reduction;
mod rendezvous;
mod watchdog;

pub use hip_vendor::Installed;

pub use communicator::Communicator;
pub use group::Group;
pub use id::Id;
pub use job::Job;
pub use library::installed;
pub use reduction::{Number, Op};
