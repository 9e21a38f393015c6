//! Large copies to and from slices, which go through pinned memory.

use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use hip::sys::{Table, hipError_t, hipEvent_t, hipMemcpyKind, hipStream_t};
use hip::{Device, Platform, Runtime};

use crate::common::*;

/// Just past the smallest copy that is staged, and no multiple of any piece.
const BYTES: usize = (8 << 20) + 12_345;

/// Bytes with a prime period, so that a piece in the wrong place shows.
fn pattern(seed: u32) -> Vec<u8> {
    let period = Vec::from_iter(ramp(4099).iter().map(|word| (word >> (8 + seed)) as u8));
    let mut bytes = period.repeat(BYTES.div_ceil(period.len()));
    bytes.truncate(BYTES);
    bytes
}

fn pinned_bytes(runtime: &Runtime) -> usize {
    runtime.devices().iter().map(|device| snapshot(device).host_bytes).sum()
}

fn round_trip(device: &Device, data: &[u8]) {
    let stream = device.stream().unwrap();
    assert!(stream.download(&stream.upload(data).unwrap()).unwrap() == data);
}

#[test]
fn a_staged_copy_keeps_to_its_view_and_is_ordered_with_other_streams() {
    let data = pattern(0);
    for seed in 0..3 {
        let Bench { stream, device, .. } = &Bench::on(runtime_with(1, seed));
        device.set_staging(true);
        let other = device.stream().unwrap();
        let mut buffer = other.alloc::<u8>(BYTES + 4).unwrap();
        other.fill(&mut buffer, 7).unwrap();
        stream.upload_into(&data, buffer.slice_mut(1..=BYTES).unwrap()).unwrap();
        let mut copy = other.alloc::<u8>(BYTES + 4).unwrap();
        other.copy(&buffer, &mut copy).unwrap();

        let mut seen = vec![9; BYTES + 6];
        stream.download_into(&copy, &mut seen[1..BYTES + 5]).unwrap();
        assert!(seen == [&[9, 7][..], &data, &[7, 7, 7, 9]].concat());
    }
}

#[test]
fn threads_that_copy_at_once_keep_their_data_apart() {
    let Bench { device, .. } = &Bench::new();
    device.set_staging(true);
    thread::scope(|scope| (0..3).for_each(|seed| _ = scope.spawn(move || round_trip(device, &pattern(seed)))));
}

#[test]
fn a_copy_of_more_than_the_pinned_memory_arrives_whole() {
    let Bench { device, .. } = &Bench::new();
    device.set_staging(true);
    round_trip(device, &pattern(0).repeat(13));
}

#[test]
fn it_is_opt_in_and_all_devices_together_pin_at_most_64_mib() {
    let (runtime, data) = (simulated(machine(&["gfx1031", "gfx1100"], 0)), pattern(0));
    let first = &runtime.devices()[0];
    round_trip(first, &data);
    runtime.devices().iter().for_each(|device| device.set_staging(true));
    round_trip(first, &data[..1 << 20]);
    assert_eq!(pinned_bytes(&runtime), 0);

    round_trip(first, &data);
    let pinned = pinned_bytes(&runtime);
    round_trip(&runtime.devices()[1], &data);
    assert!((1..=64 << 20).contains(&pinned) && pinned_bytes(&runtime) == pinned, "{pinned}");
    first.set_staging(false);
    assert_eq!(pinned_bytes(&runtime), 0);
}

#[test]
fn whichever_call_fails_the_copy_is_over_on_return_and_the_next_one_works() {
    static REAL: OnceLock<Table> = OnceLock::new();
    /// How many calls pass before one fails.
    static FUSE: AtomicI32 = AtomicI32::new(-1);

    let started = machine(&["gfx1031"], 0).start().unwrap();
    let mut table = REAL.get_or_init(|| started.table()).clone();
    macro_rules! fused {
        ($($name:ident($($argument:ident: $type:ty),*);)*) => {$({
            unsafe extern "C" fn fused($($argument: $type),*) -> hipError_t {
                if FUSE.fetch_sub(1, SeqCst) == 0 {
                    return hipError_t::hipErrorUnknown;
                }
                // SAFETY: the arguments are the caller's.
                unsafe { REAL.get().unwrap().$name($($argument),*) }.unwrap()
            }
            table.$name = Some(fused);
        })*};
    }
    fused! {
        hipHostMalloc(address: *mut *mut c_void, bytes: usize, flags: u32);
        hipMemcpyAsync(to: *mut c_void, from: *const c_void, bytes: usize, kind: hipMemcpyKind, stream: hipStream_t);
        hipEventRecord(event: hipEvent_t, stream: hipStream_t);
        hipEventSynchronize(event: hipEvent_t);
        hipStreamSynchronize(stream: hipStream_t);
    }

    // An upload's copies grow with the pinned memory, which is 4 MiB for each of up to 12 cores.
    let cores = thread::available_parallelism().unwrap().get().min(12);
    for (is_upload, data) in [(true, pattern(0).repeat(cores.div_ceil(2))), (false, pattern(0))] {
        let mut seen = vec![0; data.len()];
        let mut errors = 0;
        for passing in 0.. {
            // SAFETY: this is the simulator's table, and a call that is made to fail does nothing.
            let runtime =
                unsafe { Runtime::from_table(Platform::Sim, table.clone(), Some(started.ordinals())) }.unwrap();
            let device = runtime.device(0).unwrap();
            let (stream, allocations) = (device.stream().unwrap(), snapshot(&device).host_allocations);
            let mut buffer = stream.upload(&data).unwrap();
            device.set_staging(true);

            FUSE.store(passing, SeqCst);
            let outcome = if is_upload {
                stream.upload_into(&data, &mut buffer)
            } else {
                stream.download_into(&buffer, &mut seen)
            };
            let has_failed = FUSE.swap(-1, SeqCst) < 0;
            errors += usize::from(outcome.is_err());
            let after = snapshot(&device);
            assert!(after.queued == 0 && after.problems().is_empty(), "{after:?}");

            seen.fill(0);
            stream.download_into(&buffer, &mut seen).unwrap();
            assert!(seen == data && snapshot(&device).host_allocations <= allocations + 1);
            if !has_failed {
                break;
            }
        }
        assert!(errors >= 15, "only {errors} calls failed");
    }
}
