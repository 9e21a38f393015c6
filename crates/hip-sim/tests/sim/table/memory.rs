//! Allocations, copies and pools.

use super::*;

#[test]
fn fresh_memory_is_poisoned_and_counted() {
    let hip = Hip::new(Machine::new([Gpu::default().memory_size(1000)]));
    let memory = hip.malloc(600);
    assert!(hip.read::<f32>(memory, 150).iter().all(|value| value.is_nan()));
    assert_eq!((hip.look().allocations, hip.look().bytes), (1, 600));
    for len in [401, usize::MAX] {
        assert_eq!(call!(hip.hipMalloc(&mut null_mut(), len)), hipError_t::hipErrorOutOfMemory);
    }
    ok!(hip.hipFree(memory));
    let (mut free, mut total) = (0, 0);
    ok!(hip.hipMemGetInfo(&mut free, &mut total));
    assert_eq!((free, total, hip.look()), (1000, 1000, Snapshot::default()));
}

#[test]
fn fills_and_pitched_copies_touch_only_their_bytes() {
    let hip = Hip::seeded(0);
    let (from, to, stream) = (hip.malloc(16), hip.malloc(8), hip.stream());
    ok!(hip.hipMemsetD32Async(from, 0x0403_0201, 3, stream));
    ok!(hip.hipMemsetD16Async(from.wrapping_add(6), 0x0605, 1, stream));
    ok!(hip.hipMemcpy2DAsync(to, 3, from, 5, 2, 3, hipMemcpyKind::hipMemcpyDeviceToDevice, stream));
    assert_eq!(hip.read::<u8>(from, 13), [1, 2, 3, 4, 1, 2, 5, 6, 1, 2, 3, 4, 255]);
    assert_eq!(hip.read::<u8>(to, 8), [1, 2, 255, 2, 5, 255, 3, 4]);
    // Rows of one allocation may interleave.
    ok!(hip.hipMemcpy2DAsync(from.wrapping_add(2), 4, from, 4, 2, 4, hipMemcpyKind::hipMemcpyDefault, stream));
    hip.assert_clean();
}

#[test]
fn bad_copies_are_refused_and_recorded() {
    let hip = Hip::seeded(0);
    let (memory, other, freed, stream) = (hip.malloc(16), hip.malloc(64), hip.malloc(16), hip.stream());
    ok!(hip.hipFree(freed));
    hip.malloc(16);
    for (to, from, len, words) in [
        (memory, other, 17, "out of bounds: 17 bytes from byte 0 of the 16 bytes"),
        (other, memory.wrapping_add(16), 1, "out of bounds: byte 16 of the 16 bytes"),
        (other.wrapping_sub(5000), memory, 1, "out of bounds: byte -5000 of the 64 bytes"),
        (other, freed, 1, "use after free"),
        (other.wrapping_add(3), other, 4, "overlap"),
    ] {
        assert_eq!(hip.copy(to, from, len, stream), hipError_t::hipErrorInvalidValue);
        assert!(hip.detail().contains(words) && hip.look().misuse.last().unwrap().contains(words), "{}", hip.detail());
    }
}

#[test]
fn a_stale_pointer_is_noticed_however_much_was_allocated_since() {
    let hip = Hip::seeded(0);
    let stale = hip.malloc(64);
    ok!(hip.hipFree(stale));
    (0..1000).for_each(|_| ok!(hip.hipFree(hip.malloc(64))));
    assert_eq!(hip.copy(hip.malloc(64), stale, 64, null_mut()), hipError_t::hipErrorInvalidValue);
    assert_one(&hip.look().misuse, "use after free");
}

#[test]
fn both_addresses_of_registered_memory_name_the_same_bytes() {
    let (hip, mut bytes, mut mapped) = (Hip::seeded(0), [0u8; 4], null_mut());
    let host: Pointer = bytes.as_mut_ptr().cast();
    ok!(hip.hipHostRegister(host, 4, 0));
    ok!(hip.hipHostGetDevicePointer(&mut mapped, host.wrapping_add(1), 0));
    assert_ne!(mapped, host.wrapping_add(1));
    hip.fill(host, 1, 2, hip.stream());
    hip.fill(mapped, 1, 2, hip.stream());
    ok!(hip.hipHostUnregister(host));
    assert_eq!(bytes, [1, 1, 1, 0]);
    assert_one(&hip.look().races, "bytes 1..2 of the 4 bytes of registered memory");
}

#[test]
fn pageable_copies_block_only_before_hip_6_4() {
    for (minor, expected) in [(2, 1), (4, 2)] {
        let hip = Hip::new(machine("gfx1030").hip_version(6, minor));
        let (memory, host) = (hip.malloc(1), std::cell::Cell::new(1u8));
        assert_eq!(hip.copy(memory, host.as_ptr().cast(), 1, hip.stream()), hipError_t::hipSuccess);
        host.set(2);
        assert_eq!(hip.read::<u8>(memory, 1), [expected]);
    }
}

#[test]
fn a_blocking_copy_between_device_buffers_does_not_block() {
    let hip = Hip::seeded(0);
    ok!(hip.hipMemcpy(hip.malloc(4), hip.malloc(4), 4, hipMemcpyKind::hipMemcpyDeviceToDevice));
    assert_eq!(hip.look().queued, 1);
}

#[test]
fn a_free_waits_for_its_own_gpu() {
    let hip = Hip::seeded(0);
    let memory = hip.malloc(8);
    hip.fill(memory, 0, 8, hip.stream());
    ok!(hip.hipFree(memory));
    assert_eq!(hip.look().queued, 0);
    hip.assert_clean();
}

#[test]
fn a_free_does_not_wait_for_another_gpu() {
    for kind in ["device", "pinned", "registered"] {
        let hip = Hip::new(machine("gfx1030,gfx1030"));
        let mut host = [0u8; 8];
        let (memory, free) = match kind {
            "device" => (hip.malloc(8), hip.table.hipFree),
            "pinned" => (hip.pinned(8), hip.table.hipHostFree),
            _ => {
                ok!(hip.hipHostRegister(host.as_mut_ptr().cast(), 8, 0));
                (host.as_mut_ptr().cast(), hip.table.hipHostUnregister)
            }
        };
        ok!(hip.hipSetDevice(hip.gpu + 1));
        let stream = hip.stream();
        hip.copy(hip.malloc(8), memory, 8, stream);
        // SAFETY: this is the function that frees such memory.
        assert_eq!(unsafe { free.unwrap()(memory) }, hipError_t::hipSuccess);
        assert_one(&hip.look().misuse, "freed under queued work");
        assert_eq!(call!(hip.hipStreamSynchronize(stream)), hipError_t::hipErrorIllegalAddress);
        assert!(hip.detail().contains(&format!("use after free: hipMemcpyAsync uses the 8 bytes of {kind}")));
    }
}

#[test]
fn a_pool_keeps_books_and_its_frees_are_ordered_by_stream() {
    let hip = Hip::seeded(0);
    let (stream, mut pool, mut memory) = (hip.stream(), null_mut(), null_mut());
    ok!(hip.hipDeviceGetDefaultMemPool(&mut pool, hip.gpu));
    ok!(hip.hipMemPoolSetAttribute(
        pool,
        hipMemPoolAttr::hipMemPoolAttrReleaseThreshold,
        (&mut 40u64 as *mut u64).cast()
    ));
    let books = || {
        [hipMemPoolAttr::hipMemPoolAttrUsedMemCurrent, hipMemPoolAttr::hipMemPoolAttrReservedMemCurrent].map(|which| {
            let mut value = 0u64;
            ok!(hip.hipMemPoolGetAttribute(pool, which, (&raw mut value).cast()));
            value
        })
    };
    ok!(hip.hipMallocAsync(&mut memory, 100, stream));
    hip.fill(memory, 1, 100, stream);
    assert_eq!(books(), [100, 100]);
    ok!(hip.hipFreeAsync(memory, stream));
    assert_eq!(books(), [0, 100]);
    ok!(hip.hipStreamSynchronize(stream));
    assert_eq!(books(), [0, 40]);
    ok!(hip.hipMemPoolTrimTo(pool, 0));
    assert_eq!(books(), [0, 0]);
    hip.assert_clean();

    ok!(hip.hipMallocAsync(&mut memory, 100, stream));
    ok!(hip.hipStreamSynchronize(stream));
    hip.fill(memory, 1, 100, hip.stream());
    ok!(hip.hipFreeAsync(memory, stream));
    ok!(hip.hipStreamSynchronize(stream));
    assert_one(&hip.look().misuse, "hipFreeAsync: freed under queued work");
}

#[test]
fn from_hip_7_a_free_of_pool_memory_does_not_wait() {
    for (major, reports) in [(6, 0), (7, 1)] {
        let (hip, mut memory) = (Hip::new(machine("gfx1030").hip_version(major, 0)), null_mut());
        ok!(hip.hipMallocAsync(&mut memory, 8, hip.stream()));
        ok!(hip.hipFree(memory));
        assert_eq!(hip.look().misuse.len(), reports);
    }
}
