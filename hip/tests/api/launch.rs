use hip::bytemuck::Zeroable;
use hip::sys::compat::Version;
use hip::{Code, Dynamic, ErrorKind, Grid, In, InOut, Platform, TensorLayout, TensorMap, Use, Value, f16};

use crate::common::*;

fn one_thread() -> Grid {
    Grid::new(1, 1).unwrap()
}

#[test]
fn axpy_runs_through_a_signature_declared_by_hand() {
    let Bench { stream, module, .. } = &Bench::new();
    let axpy = module.kernel::<(f32, In<f32>, InOut<f32>, u32)>("axpy").unwrap();
    let (x, mut y) = (stream.upload(&[1.5; 300]).unwrap(), stream.upload(&[1.0; 301]).unwrap());
    // SAFETY: both hold 300.
    unsafe { stream.launch(&axpy, Grid::cover(300, 256).unwrap(), (2.0, &x, &mut y, 300)) }.unwrap();
    assert_eq!(stream.download(&y).unwrap(), [vec![4.0; 300], vec![1.0]].concat());
}

#[test]
fn signatures_are_checked_against_the_object() {
    let Bench { module, device, .. } = &Bench::new();
    let invalid = ErrorKind::InvalidInput;
    assert_fails(module.kernel::<(f32, In<f32>, InOut<f32>)>("axpy"), invalid, "takes 4 arguments, not 3");
    assert_fails(
        module.kernel::<(f64, In<f32>, InOut<f32>, u32)>("axpy"),
        invalid,
        "1 of kernel axpy has 4 bytes, not 8",
    );
    assert_fails(module.kernel::<(f32, In<f32>, InOut<f32>, In<u32>)>("axpy"), invalid, "4 of kernel axpy is a value");
    assert_fails(module.kernel::<()>("axpi"), ErrorKind::NotFound, "axpy");
    assert_fails(module.kernel::<()>("empty\0"), ErrorKind::NotFound, "no kernel");
    // NVIDIA's objects do not tell pointers from other 8-byte values.
    let as_number = module.kernel::<(f32, u64, InOut<f32>, u32)>("axpy");
    assert_eq!(as_number.is_ok(), device.platform() == Platform::Nvidia);
}

#[test]
fn scalars_and_structs_arrive_whole() {
    let Bench { stream, module, .. } = &Bench::new();
    let mut out = stream.zeros::<u64>(6).unwrap();
    let (scalars, structs) =
        (module.kernel(kernels::unpack_scalars).unwrap(), module.kernel(kernels::unpack_struct).unwrap());
    // SAFETY: the kernel writes six words.
    unsafe { stream.launch(&scalars, one_thread(), (&mut out, 200, -3, 1 << 40, 0.5, true, f16::ONE)) }.unwrap();
    assert_eq!(stream.download(&out).unwrap(), [200, -3i64 as u64, 1 << 40, 0.5f64.to_bits(), 1, 0x3c00]);

    let value = kernels::Padded { tag: 7, wide: u64::MAX - 1, narrow: 515, ..Zeroable::zeroed() };
    // SAFETY: the kernel writes four words.
    unsafe { stream.launch(&structs, one_thread(), (&mut out, value, 99)) }.unwrap();
    assert_eq!(stream.download(&out).unwrap()[..4], [7, u64::MAX - 1, 515, 99]);
}

#[test]
fn every_dimension_reaches_the_kernel() {
    let Bench { stream, module, .. } = &Bench::new();
    let (blocks, threads) = ([2, 3, 4], [5, 3, 2]);
    let mut out = stream.zeros::<u32>(24 * 30 * 12).unwrap();
    let indices = module.kernel(kernels::indices).unwrap();
    // SAFETY: each thread has 12 words.
    unsafe { stream.launch(&indices, Grid::new(blocks, threads).unwrap(), (&mut out,)) }.unwrap();
    let place = |index: u32, [x, y, _]: [u32; 3]| [index % x, index / x % y, index / x / y];
    let expected =
        (0..24 * 30).flat_map(|at| [place(at % 30, threads), place(at / 30, blocks), threads, blocks].concat());
    assert_eq!(stream.download(&out).unwrap(), expected.collect::<Vec<_>>());
}

#[test]
fn all_dynamic_shared_memory_can_be_asked_for() {
    let Bench { stream, module, .. } = &Bench::new();
    let reverse = module.kernel(kernels::reverse).unwrap();
    let (mut data, most) = (stream.upload(&ramp(200)).unwrap(), reverse.max_dynamic_shared_memory());
    assert!(most >= 48 << 10);
    // SAFETY: one block of 200 threads, with at least 800 bytes.
    let mut launch =
        |bytes| unsafe { stream.launch(&reverse, Grid::new(1, 200)?.shared_memory(bytes), (&mut data, 200)) };
    launch(most).unwrap();
    assert_fails(launch(most + 1), ErrorKind::InvalidInput, &most.to_string());
    assert_fails(launch(1 << 32), ErrorKind::InvalidInput, "4294967296");
    assert!(stream.download(&data).unwrap().into_iter().eq(ramp(200).into_iter().rev()));
}

#[test]
fn the_limits_of_the_kernel_and_the_device_are_checked_first() {
    let Bench { stream, module, .. } = &Bench::new();
    let (bounded, mut out) = (module.kernel(kernels::iota_bounded).unwrap(), stream.zeros::<u32>(1).unwrap());
    assert_eq!(bounded.max_block_size(), 64);
    for (grid, limit) in [(Grid::new(1, 65), "1 to 64"), (Grid::new(1u32 << 31, 1), "2147483647")] {
        // SAFETY: it writes one element.
        let refused = unsafe { stream.launch(&bounded, grid.unwrap(), (&mut out, 1)) };
        assert_eq!(refused.as_ref().unwrap_err().call(), None);
        assert_fails(refused, ErrorKind::InvalidInput, limit);
    }
}

#[test]
fn a_launch_over_no_elements_does_nothing() {
    let Bench { stream, module, device, .. } = &Bench::new();
    let (fill, mut out) = (module.kernel(kernels::fill_u32).unwrap(), stream.zeros::<u32>(1).unwrap());
    for grid in [Grid::cover(0, 64), Grid::new((4, 0), 64), Grid::cover((9, 9, 0), (8, 8))].map(Result::unwrap) {
        // SAFETY: it holds one element.
        let mut launch = |queue: &hip::Queue| unsafe { queue.launch(&fill, grid, (&mut out, 7, 1)) };
        launch(stream).unwrap();
        stream.replay(&device.record(launch).unwrap()).unwrap();
    }
    assert_eq!(stream.download(&out).unwrap(), [0]);
}

#[test]
fn clusters_need_hopper_and_an_early_start_is_only_a_hint() {
    let Bench { stream, module, .. } = &Bench::on(simulated(machine(&["gfx1100"], 0)));
    let empty = module.kernel(kernels::empty).unwrap();
    // SAFETY: it touches no memory.
    let launch = |grid| unsafe { stream.launch(&empty, grid, ()) };
    let grid = Grid::new(6, 1).unwrap();
    launch(grid.cluster(1).early_start()).unwrap();
    assert_fails(launch(grid.cluster(4)), ErrorKind::InvalidInput, "clusters of 4");
    assert_fails(launch(grid.cluster(0)), ErrorKind::InvalidInput, "clusters of 0");
    assert_fails(launch(grid.cluster(2).cooperative()), ErrorKind::InvalidInput, "cooperative");
    assert_fails(launch(grid.cluster(2)), ErrorKind::Unsupported, "sm_90");
}

#[test]
#[cfg(unix)]
fn a_file_that_is_not_code_is_refused_without_reading_it_all() {
    assert_fails(Code::from_file("/dev/zero"), ErrorKind::InvalidCode, "not GPU code");
    // It is sparse, and takes no room.
    let huge = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&huge, test_kernels::COMMON).unwrap();
    assert_eq!(Code::from_file(&huge).unwrap().as_bytes(), test_kernels::COMMON);
    huge.as_file().set_len(1 << 40).unwrap();
    assert_fails(Code::from_file(&huge), ErrorKind::InvalidCode, "1099511627776, above the limit");
}

#[test]
fn occupancy_gives_a_grid_that_launches() {
    let Bench { stream, module, .. } = &Bench::new();
    let (bounded, mut out) = (module.kernel(kernels::iota_bounded).unwrap(), stream.zeros::<u32>(32).unwrap());
    assert!(bounded.registers().unwrap() > 0);
    assert!(bounded.blocks_per_multiprocessor(64, 0).unwrap() > bounded.blocks_per_multiprocessor(64, 40_000).unwrap());
    assert_fails(bounded.blocks_per_multiprocessor(0, 0), ErrorKind::InvalidInput, "not 0");
    // SAFETY: it writes 32 elements.
    unsafe { stream.launch(&bounded, bounded.suggest_grid(0).unwrap(), (&mut out, 32)) }.unwrap();
    assert!(stream.download(&out).unwrap().into_iter().eq(0..32));
}

#[test]
fn a_cooperative_launch_runs_all_blocks_at_once() {
    let Bench { stream, module, device, .. } = &Bench::new();
    let rotate = module.kernel(kernels::rotate_blocks).unwrap();
    let (mut data, mut arrived) = (stream.upload(&ramp(256)).unwrap(), stream.zeros::<u32>(1).unwrap());
    // SAFETY: 4 blocks cover the data, and the larger grid is refused.
    let mut launch = |blocks: u32| unsafe {
        stream.launch(&rotate, Grid::new(blocks, 64)?.cooperative(), (&mut data, &mut arrived))
    };
    if device.properties().has_cooperative_launch {
        assert_fails(launch(1 << 20), ErrorKind::InvalidInput, "cooperative");
        launch(4).unwrap();
        assert_eq!(stream.download(&data).unwrap(), [&ramp(256)[64..], &ramp(64)].concat());
    } else {
        assert_fails(launch(4), ErrorKind::Unsupported, "cooperative");
    }
}

#[test]
fn globals_are_ordered_against_their_modules_launches() {
    for bench in Bench::shuffled() {
        let (Bench { stream, module, .. }, other) = (&bench, bench.device.stream().unwrap());
        let (counters, mut increment) =
            (module.global::<u32>("counters").unwrap(), module.global::<u32>("increment").unwrap());
        let (bump, mut out) = (module.kernel(kernels::bump_counters).unwrap(), stream.zeros::<u32>(4).unwrap());
        other.fill(&mut increment, 100).unwrap();
        // SAFETY: it writes four elements.
        unsafe { stream.launch(&bump, Grid::new(1, 4).unwrap(), (&mut out,)) }.unwrap();
        assert_eq!(other.download(&counters).unwrap(), [101, 102, 103, 104]);
    }
    let Bench { stream, module, .. } = &Bench::new();
    assert_fails(module.global::<u32>("axpy"), ErrorKind::NotFound, "counters");
    assert_fails(module.global::<u64>("increment"), ErrorKind::InvalidInput, "global increment: 4 bytes");
    let (one, mut same) = (module.global::<u32>("counters").unwrap(), module.global::<u32>("counters").unwrap());
    assert_fails(stream.copy(&one, &mut same), ErrorKind::InvalidInput, "overlap");
}

#[test]
fn dynamic_arguments_are_checked_at_each_launch() {
    let Bench { stream, module, .. } = &Bench::new();
    let axpy = module.kernel::<Dynamic>(&String::from("axpy")).unwrap();
    let (x, mut y) = (stream.upload(&[3.0f32; 8]).unwrap(), stream.zeros::<f32>(8).unwrap());
    let grid = Grid::new(1, 8).unwrap();
    let mut values = vec![Value::of(2.0f32), Value::read(&x), Value::write(&mut y)];
    // SAFETY: both hold 8, and the wrong lists are refused.
    unsafe {
        assert_fails(stream.launch(&axpy, grid, &values), ErrorKind::InvalidInput, "not 3");
        values.push(Value::of(8u8));
        assert_fails(stream.launch(&axpy, grid, &values), ErrorKind::InvalidInput, "4 bytes, not 1");
        values[3] = Value::from_bytes(&8u32.to_le_bytes());
        stream.launch(&axpy, grid, values).unwrap();
    }
    assert_eq!(stream.download(&y).unwrap(), [6.0; 8]);
}

#[test]
fn declared_memory_is_ordered_like_an_argument() {
    for bench in Bench::shuffled() {
        let (Bench { stream, module, .. }, other) = (&bench, bench.device.stream().unwrap());
        let (mut base, mut hidden) = (stream.zeros::<u32>(1).unwrap(), other.zeros::<u32>(1).unwrap());
        let index = (hidden.as_ptr().addr().wrapping_sub(base.as_ptr().addr()) / 4) as u64;
        let store = module.kernel(kernels::store_at).unwrap();
        // SAFETY: the index leads from `base` to `hidden`, which is declared.
        unsafe { stream.launch_using(&store, one_thread(), (&mut base, index), &[Use::write(&mut hidden)]) }.unwrap();
        assert_eq!(other.download(&hidden).unwrap(), [1]);
    }
}

#[test]
fn one_reduction_is_right_at_each_wave_size() {
    for (target, wave_size) in [("gfx803", 64), ("gfx90a", 64), ("gfx1201", 32)] {
        let Bench { stream, module, device, .. } = &Bench::on(simulated(machine(&[target], 0)));
        let reduce = module.kernel(kernels::reduce_sum).unwrap();
        assert_eq!((device.properties().wave_size, reduce.metadata().wave_size), (wave_size, wave_size));
        let (x, mut total) = (stream.upload(&ramp(1000)).unwrap(), stream.zeros::<u32>(1).unwrap());
        // SAFETY: `x` holds 1000, and a block is whole waves.
        unsafe { stream.launch(&reduce, Grid::cover(1000, 2 * wave_size).unwrap(), (&x, &mut total, 1000)) }.unwrap();
        assert_eq!(stream.download(&total).unwrap(), [ramp(1000).into_iter().fold(0, u32::wrapping_add)]);
    }
}

#[test]
fn only_the_unsafe_load_runs_initializers() {
    let Bench { stream, device, .. } = &Bench::on(simulated(machine(&["gfx1031"], 0)));
    let code = Code::from_static(test_kernels::INIT);
    assert_fails(device.load(&code), ErrorKind::InvalidCode, "load_with_initializers");
    // SAFETY: the initializer sets one global, and the kernel writes one element.
    unsafe {
        let read = device.load_with_initializers(&code).unwrap().kernel::<(InOut<u32>,)>("read_initialised").unwrap();
        let mut out = stream.zeros(1).unwrap();
        stream.launch(&read, one_thread(), (&mut out,)).unwrap();
        assert_eq!(stream.download(&out).unwrap(), [42]);
    }
}

#[test]
fn tensor_maps_stay_inside_their_memory_and_need_nvidia() {
    let Bench { stream, device, .. } = &Bench::new();
    let tensor = stream.zeros::<f16>(64 * 64).unwrap();
    let map = |dims, strides| TensorMap::read(&tensor, TensorLayout::new(dims, strides, &[16, 16]));
    assert_fails(map(&[64, 65], &[64]), ErrorKind::InvalidInput, "exceeds 4096");
    assert_fails(map(&[64, 2], &[usize::MAX]), ErrorKind::InvalidInput, "exceeds 4096");
    assert_fails(map(&[64, 64], &[]), ErrorKind::InvalidInput, "stride");
    let expected = (device.platform() != Platform::Nvidia).then_some(ErrorKind::Unsupported);
    assert_eq!(map(&[64, 64], &[64]).err().map(|error| error.kind()), expected);
}

#[test]
fn a_kernel_recurses_as_deep_as_its_stack_allows() {
    let recurse = |stream: &hip::Stream, module: &hip::Module| {
        let mut sum = stream.zeros(1)?;
        // SAFETY: a frame takes under 64 bytes. Only the simulator, which stops an overflow, gets a smaller stack.
        unsafe { stream.launch(&module.kernel(kernels::recurse)?, one_thread(), (&mut sum, 200))? };
        stream.download(&sum)
    };
    let bench = Bench::new();
    match bench.device.set_stack_size(64 * 200) {
        outcome if bench.runtime.version() < Version::new(5, 3) => {
            assert_fails(outcome, ErrorKind::Unsupported, "SetLimit")
        }
        outcome => assert_eq!(outcome.and_then(|()| recurse(&bench.stream, &bench.module)).unwrap(), [20_100]),
    }

    let device = hip::Runtime::simulated(machine(&["gfx1100"], 0)).unwrap().device(0).unwrap();
    let (stream, module) = (device.stream().unwrap(), device.load(&kernels::CODE).unwrap());
    assert_fails(recurse(&stream, &module), ErrorKind::Fault, "recurse");
}
