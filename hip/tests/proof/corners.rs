//! Orders of events that a random program is unlikely to reach, each brought about on purpose.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::channel;
use std::task::{Context, Wake, Waker};
use std::thread;
use std::time::Duration;

use hip::sys::hipError_t;
use hip::{Device, ErrorKind, Grid, Use};

use crate::intercept::{intercepted, with_hook};
use crate::{block_on, chosen_platform, kernels, share_the_process, two_simulated_gpus, without_hanging};

fn hooked_device() -> Device {
    intercepted(&two_simulated_gpus(0)).unwrap().device(0).unwrap()
}

/// Lets another thread get to where it blocks. If it is slower, a test shows less, but still passes.
fn pause() {
    thread::sleep(Duration::from_millis(100));
}

#[test]
fn a_stream_may_be_dropped_while_a_fence_and_an_event_wait_for_it() {
    let _process = share_the_process();
    without_hanging(|| {
        let device = hooked_device();
        let [shared, other, doomed] = [(); 3].map(|()| device.stream().unwrap());
        let (from, mut to) = (other.zeros::<u32>(4).unwrap(), doomed.zeros::<u32>(4).unwrap());
        let (event, (arrive, arrival), (resume, resumption)) = (doomed.event().unwrap(), channel(), channel::<()>());
        // The copy holds its stream, and stops between its fence on `other` and that on `doomed`.
        let stop = move |name| {
            if name == "hipStreamWaitEvent" {
                _ = (arrive.send(()), resumption.recv());
            }
            None
        };
        thread::scope(|scope| {
            scope.spawn(|| with_hook(stop, || shared.copy(&from, &mut to)).unwrap());
            arrival.recv().unwrap();
            scope.spawn(|| shared.wait(&event).unwrap());
            pause();
            scope.spawn(move || drop(doomed));
            pause();
            drop(resume);
        });
    })
    .unwrap();
}

#[test]
fn a_logger_that_panics_inside_an_operation_hangs_no_one() {
    struct Panicky;

    impl log::Log for Panicky {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            thread::current().name() == Some("logs to a closed pipe")
        }

        fn log(&self, record: &log::Record<'_>) {
            assert!(!self.enabled(record.metadata()));
        }

        fn flush(&self) {}
    }

    let _process = share_the_process();
    log::set_logger(&Panicky).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    without_hanging(|| {
        let [first, second] = [(); 2].map({
            let device = hooked_device();
            move |()| device.stream().unwrap()
        });
        let mut buffer = first.zeros::<u32>(4).unwrap();
        // The fence's event can be neither recorded nor destroyed, and that is logged.
        let refuse =
            |name| ["hipEventRecord", "hipEventDestroy"].contains(&name).then_some(hipError_t::hipErrorUnknown);
        let fill = || catch_unwind(AssertUnwindSafe(|| with_hook(refuse, || second.fill(&mut buffer, 1)))).is_err();
        let builder = thread::Builder::new().name("logs to a closed pipe".into());
        assert!(thread::scope(|scope| builder.spawn_scoped(scope, fill).unwrap().join().unwrap()));
        assert_eq!(first.download(&buffer).unwrap(), [0; 4]);
    })
    .unwrap();
}

#[test]
fn a_cached_block_that_a_faulty_peer_used_does_not_spoil_its_own_device() {
    let _process = share_the_process();
    for is_noticed in [true, false] {
        let runtime = two_simulated_gpus(0);
        let [healthy, faulty] = [0, 1].map(|index| runtime.device(index).unwrap().stream().unwrap());
        healthy.device().set_cache_limit(1 << 20);
        faulty.device().enable_peer_access(healthy.device()).unwrap();
        let store = faulty.device().load(&kernels::CODE).unwrap().kernel(kernels::store_at).unwrap();
        let mut buffer = healthy.zeros::<u32>(4).unwrap();
        // SAFETY: the simulator stops the stray store.
        unsafe { faulty.launch(&store, Grid::new(1, 1).unwrap(), (&mut buffer, 1000)) }.unwrap();
        drop(buffer);
        if is_noticed {
            faulty.synchronize().unwrap_err();
        } else {
            faulty.device().synchronize().unwrap_err();
            assert_eq!(healthy.zeros::<u32>(4).unwrap_err().kind(), ErrorKind::Fault);
        }
        assert_eq!(healthy.download(&healthy.zeros::<u32>(4).unwrap()).unwrap(), [0; 4]);
    }
}

#[test]
fn foreign_work_is_ordered_although_another_piece_was_guarded_meanwhile() {
    let (_process, device) = (share_the_process(), hooked_device());
    let (stream, mut head) = (device.stream().unwrap(), device.pinned::<u8>(8).unwrap());
    // While a graph holds the buffer, its pieces share their stamps and guards.
    let _graph = device.record(|queue| queue.fill(&mut head, 0)).unwrap();
    let mut tail = head.split_off(4).unwrap();
    let address = tail.as_mut_ptr().cast();
    let lent = stream.lend(&[Use::write(&mut tail)], |raw| {
        let guard = head.read().unwrap();
        // SAFETY: the four bytes are declared.
        unsafe { device.table().hipMemsetD8Async(address, 7, 4, raw) }.unwrap();
        guard
    });
    drop(lent.unwrap());
    assert_eq!(*tail.read().unwrap(), [7; 4]);
}

#[test]
fn the_last_piece_of_an_allocation_is_not_handed_out_as_the_whole() {
    let (_process, device) = (share_the_process(), hooked_device());
    let mut head = device.stream().unwrap().zeros::<u8>(8).unwrap();
    let graph = device.record(|queue| queue.fill(&mut head, 0)).unwrap();
    let tail = head.split_off(4).unwrap();
    drop((graph, head));
    assert!(tail.into_raw().is_err(), "`hipFree` does not take an address inside an allocation");
}

/// A task owns its future, so a future that kept the task's waker would keep both for ever.
#[test]
fn a_future_that_is_ready_keeps_no_waker() {
    struct Task;

    impl Wake for Task {
        fn wake(self: Arc<Self>) {}
    }

    let (_process, task) = (share_the_process(), Arc::new(Task));
    let mut future = pin!(hooked_device().stream().unwrap().completion());
    block_on(&mut future).unwrap();
    assert!(future.as_mut().poll(&mut Context::from_waker(&Waker::from(task.clone()))).is_ready());
    assert_eq!(Arc::strong_count(&task), 1);
}

#[test]
fn waiting_for_the_device_spoils_no_recording() {
    let (_process, device) = (share_the_process(), &hooked_device());
    let (stream, mut buffer) = (device.stream().unwrap(), device.pinned::<u32>(1).unwrap());
    let graph = thread::scope(|scope| {
        device.record(|queue| {
            assert_eq!(device.synchronize().unwrap_err().kind(), ErrorKind::Busy);
            // This one succeeds, unless the machine is very slow.
            scope.spawn(|| device.synchronize().map_err(|error| assert_eq!(error.kind(), ErrorKind::Busy)));
            pause();
            queue.fill(&mut buffer, 7)
        })
    });
    stream.replay(&graph.unwrap()).unwrap();
    assert_eq!(*buffer.read().unwrap(), [7]);
}

/// This matters on AMD's runtime, in a process that has used no pool yet.
#[test]
fn a_pool_may_first_be_used_while_other_threads_wait_for_streams() {
    let _process = share_the_process();
    let sevens = without_hanging(|| {
        let device = chosen_platform().best_for(&kernels::CODE)?;
        let (stream, pool) = (device.stream()?, device.pool()?);
        let allocating = Arc::new(());
        let waiters = [device.stream()?, device.stream()?].map(|other| {
            let allocating = Arc::downgrade(&allocating);
            thread::spawn(move || {
                while allocating.strong_count() > 0 {
                    other.synchronize().unwrap();
                }
            })
        });
        pause();
        let mut buffer = pool.alloc::<u32>(&stream, 4)?;
        drop(allocating);
        waiters.into_iter().for_each(|waiter| waiter.join().unwrap());
        stream.fill(&mut buffer, 7)?;
        stream.download(&buffer)
    });
    assert_eq!(sevens.unwrap().unwrap(), [7; 4]);
}
