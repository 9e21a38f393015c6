use hip::{Advice, ErrorKind, Location};

use crate::common::*;

#[test]
fn pinned_memory_starts_zeroed_and_is_copied_both_ways() {
    let Bench { stream, device, .. } = &Bench::new();
    let (mut up, mut down) = (device.pinned::<u32>(1000).unwrap(), device.pinned::<u32>(1000).unwrap());
    assert_eq!(*down.read().unwrap(), [0; 1000]);
    up.write().unwrap().copy_from_slice(&ramp(1000));
    let mut buffer = stream.alloc(1000).unwrap();
    stream.copy(&up, &mut buffer).unwrap();
    stream.copy(&buffer, &mut down).unwrap();
    assert_eq!(*down.read().unwrap(), ramp(1000));

    stream.fill(&mut up, 3).unwrap();
    stream.copy(&up, &mut down).unwrap();
    assert_eq!(stream.download(&down).unwrap(), [3; 1000]);
    assert!(device.pinned::<u64>(0).unwrap().write().unwrap().is_empty());
}

#[test]
fn kernels_use_registered_memory_in_place() {
    let bench = Bench::new();
    let data = ramp(100_000);
    let address = data.as_ptr();
    let mut registered = bench.device.register(data).unwrap();
    let release = bench.runtime.version();
    let may_move = ((5, 3)..(6, 3)).contains(&(release.major, release.minor));
    assert!(registered.read().unwrap().as_ptr() == address || may_move);

    let mut tail = registered.split_off(99_900).unwrap();
    bench.slow_copy(&bench.stream, registered.slice(..100).unwrap(), &mut tail);
    assert_eq!(*tail.read().unwrap(), ramp(100));
    assert_eq!(bench.stream.download(registered.slice(5..8).unwrap()).unwrap(), ramp(8)[5..]);
    bench.stream.fill(tail.view_mut().cast().unwrap(), [1u32, 2]).unwrap();
    assert_eq!(*tail.read().unwrap(), [1, 2].repeat(50));
}

#[test]
fn managed_memory_is_shared_by_the_host_and_kernels() {
    let bench = Bench::new();
    let (mut from, mut to) = (bench.device.managed::<u32>(2000).unwrap(), bench.device.managed::<u32>(2000).unwrap());
    assert_eq!(*to.read().unwrap(), [0; 2000]);
    from.write().unwrap().copy_from_slice(&ramp(2000));
    bench.slow_copy(&bench.stream, &from, &mut to);
    assert_eq!(*to.read().unwrap(), ramp(2000));
    bench.stream.fill(&mut to, 8).unwrap();
    assert_eq!(bench.stream.download(&to).unwrap(), [8; 2000]);
}

#[test]
fn hints_leave_managed_memory_as_it_was() {
    let Bench { stream, device, .. } = &Bench::new();
    let mut managed = device.managed::<u32>(4096).unwrap();
    managed.write().unwrap().copy_from_slice(&ramp(4096));
    let here = Location::Device(device);
    for on in [true, false] {
        managed.advise(Advice::ReadMostly(on)).unwrap();
        managed.advise(Advice::PreferredLocation(on.then_some(Location::Host))).unwrap();
        managed.advise(Advice::AccessedBy(here, on)).unwrap();
    }
    stream.prefetch(&managed, here).unwrap();
    stream.prefetch(&managed, Location::Host).unwrap();
    assert_eq!(*managed.read().unwrap(), ramp(4096));
    assert_fails(stream.prefetch(&stream.zeros::<u8>(1).unwrap(), here), ErrorKind::InvalidInput, "only managed");
}

#[test]
fn vectors_that_share_a_page_are_registered_and_released_apart() {
    let Bench { stream, device, .. } = &Bench::new();
    let vectors: Vec<_> = (0..24).map(|value| vec![value; 5]).collect();
    let (mut registered, mut ordinary) = (Vec::new(), Vec::new());
    for (index, vector) in vectors.into_iter().enumerate() {
        match index % 3 {
            0 => ordinary.push(vector),
            _ => registered.push(device.register::<u32>(vector).unwrap()),
        }
    }
    registered.retain(|vector| vector.read().unwrap()[0] % 3 == 1);
    for (pinned, neighbour) in registered.iter_mut().zip(&mut ordinary) {
        let (value, mut buffer) = (neighbour[0] + 1, stream.upload(neighbour).unwrap());
        stream.copy(&*pinned, &mut buffer).unwrap();
        stream.fill(&mut *pinned, 99).unwrap();
        stream.download_into(&buffer, neighbour).unwrap();
        assert_eq!((&neighbour[..], &*pinned.read().unwrap()), (&[value; 5][..], &[99; 5][..]));
    }
}
