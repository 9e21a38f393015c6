use hip::*;

type Add = Kernel<(In<f32>, InOut<f32>, u32)>;

fn launching_needs_unsafe(stream: &Stream, add: &Add, grid: Grid, x: &Buffer<f32>, y: &mut Buffer<f32>) {
    stream.launch(add, grid, (x, y, 1)); //~ E0133
}

fn one_buffer_as_input_and_output(stream: &Stream, add: &Add, grid: Grid, mut x: Buffer<f32>) {
    unsafe { stream.launch(add, grid, (&x, &mut x, 1)) }; //~ E0502
}

fn writing_through_a_shared_borrow(stream: &Stream, add: &Add, grid: Grid, x: &Buffer<f32>, y: &Buffer<f32>) {
    unsafe { stream.launch(add, grid, (x, y, 1)) }; //~ E0277
}

fn the_wrong_element_type(stream: &Stream, add: &Add, grid: Grid, x: &Buffer<u32>, y: &mut Buffer<f32>) {
    unsafe { stream.launch(add, grid, (x, y, 1)) }; //~ E0277
}

fn the_wrong_scalar_type(stream: &Stream, add: &Add, grid: Grid, x: &Buffer<f32>, y: &mut Buffer<f32>) {
    unsafe { stream.launch(add, grid, (x, y, 1usize)) }; //~ E0277
}

fn too_few_arguments(stream: &Stream, add: &Add, grid: Grid, x: &Buffer<f32>, y: &mut Buffer<f32>) {
    unsafe { stream.launch(add, grid, (x, y)) }; //~ E0277
}

fn one_argument_without_its_tuple(stream: &Stream, clear: &Kernel<(InOut<f32>,)>, grid: Grid, y: &mut Buffer<f32>) {
    unsafe { stream.launch(clear, grid, y) }; //~ E0277
}

fn an_aliased_view_in_a_safe_operation(stream: &Stream, mut x: Buffer<f32>) {
    stream.fill(x.aliased(), 1.0); //~ E0277
}

#[derive(Clone, Copy, Pod)] //~ E0080
#[repr(C)]
struct WithPadding(u8, u32);

#[derive(Clone, Copy, Pod)] //~ E0277
#[repr(C)]
struct WithAFieldThatIsNotPlain(bool);

fn a_view_that_outlives_its_buffer(stream: &Stream, x: Buffer<f32>) {
    let view = x.view();
    drop(x); //~ E0505
    stream.download(view);
}

fn two_writable_views(stream: &Stream, mut x: Buffer<f32>) {
    let first = x.view_mut();
    stream.fill(&mut x, 1.0); //~ E0499
    stream.fill(first, 2.0);
}

fn two_threads_that_write(stream: &Stream, mut x: Buffer<f32>) {
    std::thread::scope(|scope| {
        scope.spawn(|| stream.fill(&mut x, 1.0));
        scope.spawn(|| stream.fill(&mut x, 2.0)); //~ E0499
    });
}

fn a_copy_into_memory_that_the_host_reads(stream: &Stream, x: &Buffer<f32>, mut pinned: Pinned<f32>) {
    let guard = pinned.read();
    stream.copy(x, &mut pinned); //~ E0502
    drop(guard);
}

fn a_copy_from_memory_that_the_host_writes(stream: &Stream, x: &mut Buffer<f32>, mut managed: Managed<f32>) {
    let guard = managed.write();
    stream.copy(&managed, x); //~ E0502
    drop(guard);
}

fn a_slice_that_outlives_its_guard(pinned: &Pinned<f32>) -> &[f32] {
    &pinned.read().unwrap() //~ E0515
}

fn the_host_reading_device_memory(x: &Buffer<f32>) {
    x.read(); //~ E0599
}

fn a_vector_used_after_registering(device: &Device, mut data: Vec<f32>) {
    device.register(data);
    data.clear(); //~ E0382
}

fn elements_that_are_not_plain_data(stream: &Stream) {
    stream.alloc::<bool>(1); //~ E0277
}

fn a_slice_copy_or_a_wait_while_recording(queue: &Queue, x: &Buffer<f32>) {
    queue.download(x); //~ E0599
    queue.upload(&[1.0]); //~ E0599
    queue.synchronize(); //~ E0599
}

fn a_recorder_that_escapes(device: &Device) {
    let mut kept = None;
    device.record(|queue| Ok(kept = Some(queue))); //~ E0521
}

fn a_callback_that_borrows(stream: &Stream, x: Buffer<f32>) {
    stream.on_complete(|_| drop(x.len())); //~ E0373
}

fn a_tensor_map_that_outlives_its_buffer(x: Buffer<f32>, layout: TensorLayout) {
    let map = TensorMap::read(&x, layout);
    drop(x); //~ E0505
    drop(map);
}
