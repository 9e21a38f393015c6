//! Ranks that are processes talk over loopback, and take each other for different machines, so that NCCL lets them
//! share a GPU.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use hip::ErrorKind::{InvalidInput, WrongDevice};
use hip::{Runtime, Stream, ViewMut, bf16};
use hip_rccl::{Communicator, Group, Id, Job, Op};

use crate::common::{assert_refused, gpu, simulated};

/// Runs each operation, as any rank of any number.
fn check_operations(world: &Communicator) {
    const N: usize = 301;
    let (rank, size, stream) = (world.rank(), world.size(), &world.device().stream().unwrap());
    let values = |rank: usize, len| (0..len).map(move |i| ((rank + 2) * (i + 1) % 13) as f32);
    let across = |len, fold: fn(f32, f32) -> f32| -> Vec<f32> {
        let combine = |all: Vec<f32>, rank| all.into_iter().zip(values(rank, len)).map(|(a, b)| fold(a, b)).collect();
        (1..size).fold(values(0, len).collect(), combine)
    };
    let own = |len| stream.upload(&Vec::from_iter(values(rank, len))).unwrap();
    let (input, mut output, sums) = (own(N), stream.alloc(N).unwrap(), across(N, |a, b| a + b));

    let means = sums.iter().map(|sum| sum / size as f32).collect();
    for (op, expected) in [
        (Op::Sum, sums.clone()),
        (Op::Product, across(N, |a, b| a * b)),
        (Op::Max, across(N, f32::max)),
        (Op::Min, across(N, f32::min)),
        (Op::Mean, means),
    ] {
        world.all_reduce(stream, &input, &mut output, op).unwrap();
        assert_eq!(stream.download(&output).unwrap(), expected, "{op:?}");
    }

    let mut narrow = stream.upload(&[bf16::from_f32(1.5); 3]).unwrap();
    let mut wide = stream.upload(&[-(1i64 << 40); 3]).unwrap();
    let group = Group::new().all_reduce_in_place(world, stream, &mut narrow, Op::Sum).unwrap();
    group.all_reduce_in_place(world, stream, &mut wide, Op::Sum).unwrap().run().unwrap();
    assert_eq!(stream.download(&narrow).unwrap(), [bf16::from_f32(1.5 * size as f32); 3]);
    assert_eq!(stream.download(&wide).unwrap(), [-(size as i64) << 40; 3]);

    let root = size - 1;
    let target = if rank == root { output.view_mut() } else { ViewMut::default() };
    world.reduce(stream, &input, target, Op::Sum, root).unwrap();
    world.broadcast(stream, &mut output, root).unwrap();
    assert_eq!(stream.download(&output).unwrap(), sums);

    let mut gathered = stream.alloc(N * size).unwrap();
    world.all_gather(stream, &input, &mut gathered).unwrap();
    assert!(stream.download(&gathered).unwrap().into_iter().eq((0..size).flat_map(|rank| values(rank, N))));

    world.reduce_scatter(stream, &own(N * size), &mut output, Op::Sum).unwrap();
    assert_eq!(stream.download(&output).unwrap(), across(N * size, |a, b| a + b)[rank * N..][..N]);

    let (next, previous) = ((rank + 1) % size, (rank + size - 1) % size);
    let exchange = Group::new().send(world, stream, &input, next).unwrap();
    exchange.receive(world, stream, &mut output, previous).unwrap().run().unwrap();
    assert!(stream.download(&output).unwrap().into_iter().eq(values(previous, N)));

    world.all_reduce_in_place(stream, &mut stream.alloc::<f32>(0).unwrap(), Op::Sum).unwrap();
    world.check().unwrap();
}

#[test]
#[ignore = "needs a GPU and its vendor's CCL"]
fn one_rank_runs_every_operation_and_refuses_bad_ones_on_gpu() {
    let gpu = gpu();
    let id = Id::from_bytes(Id::new(&gpu).unwrap().as_bytes()).unwrap();
    let (world, stream) = (Job::new(0, 1).unwrap().join_with(&gpu, &id).unwrap(), gpu.stream().unwrap());
    let (x, mut y) = (stream.zeros::<f32>(4).unwrap(), stream.zeros::<f32>(5).unwrap());
    assert_refused(world.all_reduce(&stream, &x, &mut y, Op::Sum), InvalidInput, "the output needs 4, not 5");
    assert_refused(world.all_gather(&stream, &x, &mut y), InvalidInput, "the output needs 4, not 5");
    assert_refused(world.reduce_scatter(&stream, &x, &mut y, Op::Sum), InvalidInput, "the input needs 5, not 4");
    assert_refused(world.broadcast(&stream, &mut y, 1), InvalidInput, "no rank 1 among 1");
    assert_refused(world.send(&simulated().stream().unwrap(), &x, 0), WrongDevice, "communicator's device");
    check_operations(&world);
    check_operations(&Job::new(0, 1).unwrap().with_timeout(Job::NO_TIMEOUT).join(&gpu).unwrap());
}

#[test]
#[ignore = "needs two GPUs and their vendor's CCL"]
fn threads_of_one_process_agree_on_gpus() {
    let devices = &Runtime::global().unwrap().devices()[..2];
    let worlds = Communicator::for_devices(devices, Duration::from_secs(120)).unwrap();
    thread::scope(|threads| worlds.iter().for_each(|world| _ = threads.spawn(|| check_operations(world))));

    let streams: Vec<_> = devices.iter().map(|device| device.stream().unwrap()).collect();
    let mut buffers: Vec<_> = streams.iter().map(|stream| stream.upload(&[21u32; 9]).unwrap()).collect();
    let mut group = Group::new();
    for ((world, stream), buffer) in worlds.iter().zip(&streams).zip(&mut buffers) {
        group = group.all_reduce_in_place(world, stream, buffer, Op::Sum).unwrap();
    }
    group.run().unwrap();
    assert!(streams.iter().zip(&buffers).all(|(stream, buffer)| stream.download(buffer).unwrap() == [42; 9]));
}

/// Starts the calling test again as each of `present` ranks out of two, where it runs `rank`. Rank 0 must pass.
fn as_processes(present: usize, settings: &[(&str, &str)], rank: impl FnOnce(Job)) {
    if env::var_os("RANK").is_some() {
        return rank(Job::from_env().unwrap());
    }
    let (folder, test) = (tempfile::tempdir().unwrap(), thread::current().name().unwrap().to_owned());
    let start = |rank: usize| {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--ignored", "--exact", &test, "--nocapture"]).stdout(Stdio::piped());
        command.envs([("WORLD_SIZE", "2"), ("NCCL_SOCKET_IFNAME", "lo"), ("NCCL_IB_DISABLE", "1")]);
        command.env("RANK", rank.to_string()).env("NCCL_HOSTID", format!("machine-{rank}"));
        command.env("HIP_RCCL_TIMEOUT", "60").env("HIP_RCCL_ID_FILE", folder.path().join("id"));
        command.envs(settings.iter().copied()).spawn().unwrap()
    };
    let mut ranks: Vec<_> = (0..present).map(start).collect();
    let first = ranks.remove(0).wait_with_output().unwrap();
    for mut other in ranks {
        other.kill().unwrap();
        other.wait().unwrap();
    }
    let printed = String::from_utf8_lossy(&first.stdout);
    assert!(first.status.success() && printed.contains("1 passed"), "{}: {printed}", first.status);
}

/// An address on loopback that nothing listens at.
fn free_address() -> String {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}

fn sum(world: &Communicator, stream: &Stream) -> hip::Result<Vec<f32>> {
    let mut gradients = stream.upload(&[1.0; 1000])?;
    world.all_reduce_in_place(stream, &mut gradients, Op::Sum)?;
    stream.download(&gradients)
}

#[test]
#[ignore = "needs a GPU and its vendor's CCL"]
fn two_processes_meet_through_a_file_and_agree_on_gpu() {
    as_processes(2, &[], |job| {
        let world = job.join(&gpu()).unwrap();
        check_operations(&world);
        // Rank 1 reports here that it got this far.
        let stream = world.device().stream().unwrap();
        let mut word = stream.upload(&[job.rank() as u16 * 7]).unwrap();
        match job.rank() {
            0 => world.receive(&stream, &mut word, 1).unwrap(),
            _ => world.send(&stream, &word, 0).unwrap(),
        }
        assert_eq!(stream.download(&word).unwrap(), [7]);
    });
}

#[test]
#[ignore = "needs a GPU and its vendor's CCL"]
fn two_processes_with_no_timeout_agree_on_gpu() {
    as_processes(2, &[], |job| {
        let (gpu, job) = (gpu(), job.with_timeout(Job::NO_TIMEOUT));
        let (world, stream) = (job.join(&gpu).unwrap(), gpu.stream().unwrap());
        check_operations(&world);

        let alone = Job::new(0, 1).unwrap().join(&gpu).unwrap();
        let [mut x, mut y] = [(); 2].map(|()| stream.zeros::<f32>(4).unwrap());
        let mixed = Group::new().broadcast(&world, &stream, &mut x, 0).unwrap().broadcast(&alone, &stream, &mut y, 0);
        assert_refused(mixed.unwrap().run(), InvalidInput, "cannot mix");
        assert_eq!(sum(&world, &stream).unwrap(), [2.0; 1000]);
    });
}

#[test]
#[ignore = "needs a GPU and its vendor's CCL"]
fn of_two_processes_the_survivor_gets_an_error_and_no_data_on_gpu() {
    as_processes(2, &[("NCCL_COMM_ID", &free_address())], |job| {
        let world = job.join(&gpu()).unwrap();
        let stream = world.device().stream().unwrap();
        assert_eq!(sum(&world, &stream).unwrap(), [2.0; 1000]);
        if job.rank() == 1 {
            // By then rank 0's next kernel is waiting for this rank.
            thread::sleep(Duration::from_millis(500));
            std::process::abort();
        }
        let start = Instant::now();
        let error = sum(&world, &stream).unwrap_err();
        eprintln!("after {:?}: {error}", start.elapsed());
        assert!(error.to_string().contains("rank 0") && world.check().is_err(), "{error}");
    });
}

#[test]
#[ignore = "needs a GPU and its vendor's CCL"]
fn of_two_processes_one_that_stalls_is_timed_out_on_gpu() {
    as_processes(2, &[("HIP_RCCL_TIMEOUT", "4")], |job| {
        let world = job.join(&gpu()).unwrap();
        let stream = world.device().stream().unwrap();
        assert_eq!(sum(&world, &stream).unwrap(), [2.0; 1000]);
        if job.rank() == 1 {
            thread::sleep(Duration::from_secs(600));
        }
        let error = sum(&world, &stream).unwrap_err();
        assert!(error.to_string().contains("waited 4s for the other ranks"), "{error}");
    });
}

#[test]
#[ignore = "needs a GPU and its vendor's CCL"]
fn of_two_processes_one_that_never_arrives_is_timed_out_on_gpu() {
    as_processes(1, &[("NCCL_COMM_ID", &free_address()), ("HIP_RCCL_TIMEOUT", "2")], |job| {
        let gpu = gpu();
        assert_refused(job.join(&gpu), hip::ErrorKind::Io, "waited 2s for all 2 ranks to join");
        let stream = gpu.stream().unwrap();
        assert_eq!(stream.download(&stream.upload(&[1u8]).unwrap()).unwrap(), [1]);
    });
}
