//! Arguments that hold pointers, memory that is passed twice, and what is generated beside the signatures.

use hip::{ErrorKind, Grid, Table};

use crate::common::kernels::{Kernels, Link, Sum, Total};
use crate::common::*;

fn kernels_of(bench: &Bench) -> Kernels {
    Kernels::from_module(bench.module.clone()).unwrap()
}

#[test]
fn the_views_in_a_struct_are_ordered_across_streams() {
    for bench in Bench::shuffled() {
        let (stream, other) = (&bench.stream, bench.device.stream().unwrap());
        let (source, mut a) = (other.upload(&[3; 64]).unwrap(), other.zeros(64).unwrap());
        let (b, mut out) = (stream.upload(&ramp(64)).unwrap(), stream.zeros(64).unwrap());
        bench.slow_copy(&other, &source, &mut a);
        let sum = Sum { weight: 200, terms: [a.view(), b.view()], out: out.view_mut(), n: 64 };
        // SAFETY: all three hold 64.
        unsafe { stream.launch(&kernels_of(&bench).sum_one, Grid::new(1, 64).unwrap(), (sum,)) }.unwrap();
        other.fill(&mut a, 0).unwrap();
        assert!(other.download(&out).unwrap().into_iter().eq(ramp(64).into_iter().map(|b| b.wrapping_add(600))));
    }
}

#[test]
fn a_table_orders_its_buffers_and_keeps_them_alive() {
    for bench in Bench::shuffled() {
        let (stream, other) = (&bench.stream, bench.device.stream().unwrap());
        let (mut changing, mut out) = (stream.zeros(64).unwrap(), stream.zeros(64).unwrap());
        let dropped = stream.upload(&[100; 65]).unwrap();
        let rows = Table::new(stream, [changing.view(), dropped.slice(1..).unwrap()]).unwrap();
        drop(dropped);
        for value in 1..3 {
            bench.slow_copy(&other, &other.upload(&[value; 64]).unwrap(), &mut changing);
            // SAFETY: there are two rows, and all hold 64.
            unsafe { stream.launch(&kernels_of(&bench).sum_rows, Grid::new(1, 64).unwrap(), (&mut out, &rows, 2, 64)) }
                .unwrap();
            assert_eq!(other.download(&out).unwrap(), [100 + value; 64]);
        }
    }
}

#[test]
fn a_recorded_table_of_structs_orders_what_they_write() {
    for bench in Bench::shuffled() {
        let (stream, other) = (&bench.stream, bench.device.stream().unwrap());
        let ones = stream.upload(&[1; 8]).unwrap();
        let mut outs = [stream.zeros(8).unwrap(), stream.zeros(8).unwrap()];
        let sums = (1..).zip(&mut outs);
        let sums = sums.map(|(weight, out)| Sum { weight, terms: [ones.view(); 2], out: out.view_mut(), n: 8 });
        let table = Table::new(stream, sums).unwrap();
        let sum_each = kernels_of(&bench).sum_each;
        // SAFETY: there is a block for each sum, and all its views hold 8.
        let graph =
            bench.device.record(|queue| unsafe { queue.launch(&sum_each, Grid::new(2, 8)?, (&table,)) }).unwrap();
        drop(table);
        stream.replay(&graph).unwrap();
        assert_eq!(outs.each_ref().map(|out| other.download(out).unwrap()), [[2; 8], [3; 8]]);
    }
}

#[test]
fn a_linked_list_and_a_global_in_a_namespace_reach_the_kernel() {
    let bench = Bench::new();
    let (stream, kernels) = (&bench.stream, Kernels::load(&bench.device).unwrap());
    let (values, mut total) = (stream.upload(&[1, 20, 300]).unwrap(), stream.zeros(1).unwrap());
    let link = |at: usize, next| Link { value: values.slice(at..=at).unwrap(), next };
    let last = Table::new(stream, [link(2, None)]).unwrap();
    let middle = Table::new(stream, [link(1, Some(&last))]).unwrap();
    stream.fill(&mut kernels.module().global(kernels::globals::lists::start).unwrap(), 4000).unwrap();
    let arguments = (Total { value: total.view_mut() }, link(0, Some(&middle)));
    // SAFETY: each view holds one element, and the list ends.
    unsafe { stream.launch(&kernels.sum_list, Grid::new(1, 1).unwrap(), arguments) }.unwrap();
    assert_eq!(stream.download(&total).unwrap(), [4321]);
}

#[test]
fn a_table_of_another_devices_memory_is_refused() {
    let bench = Bench::on(runtime_with(2, 0));
    let far = bench.runtime.device(1).unwrap().stream().unwrap().zeros::<u32>(1).unwrap();
    let (rows, mut out) = (Table::new(&bench.stream, [&far]).unwrap(), bench.stream.zeros(1).unwrap());
    let (sum_rows, grid) = (kernels_of(&bench).sum_rows, Grid::new(1, 1).unwrap());
    // SAFETY: both hold one element.
    let refused = unsafe { bench.stream.launch(&sum_rows, grid, (&mut out, &rows, 1, 1)) };
    assert_fails(refused, ErrorKind::WrongDevice, "device 1");
}

#[test]
fn one_buffer_or_global_is_both_input_and_output() {
    for bench in Bench::shuffled() {
        let (stream, other) = (&bench.stream, bench.device.stream().unwrap());
        for mut memory in [stream.zeros(4).unwrap(), bench.module.global(kernels::globals::counters).unwrap()] {
            other.fill(&mut memory, 1).unwrap();
            let all = memory.aliased();
            let arguments = (all, all, all, 2, all.len() as u32);
            // SAFETY: each thread of `mix` touches only its own element.
            unsafe { stream.launch(&kernels_of(&bench).mix, Grid::new(1, 4).unwrap(), arguments) }.unwrap();
            assert_eq!(other.download(&memory).unwrap(), [31 + (1 ^ 3); 4]);
        }
    }
}

#[test]
fn args_reads_a_length_before_it_borrows_the_buffer() {
    let bench = Bench::new();
    let (stream, axpy, grid) = (&bench.stream, kernels_of(&bench).axpy, Grid::new(1, 64).unwrap());
    let mut y = stream.zeros(3).unwrap();
    // SAFETY: both hold 3.
    unsafe { stream.launch(&axpy, grid, hip::args!(2.0, &stream.upload(&[1.0; 3]).unwrap(), &mut y, y.len() as u32,)) }
        .unwrap();
    assert_eq!(stream.download(&y).unwrap(), [2.0; 3]);
}

#[test]
fn a_derived_pod_needs_no_other_derive() {
    #[derive(Clone, Copy, Debug, PartialEq, hip::Pod)]
    #[repr(C, align(8))]
    struct Particle {
        position: [f32; 3],
        id: Id<u32>,
    }

    #[derive(Clone, Copy, Debug, PartialEq, hip::Pod)]
    #[repr(transparent)]
    struct Id<T>(T);

    let Bench { stream, .. } = &Bench::new();
    let particles = [Particle { position: [1.0, 2.0, 3.0], id: Id(7) }];
    assert_eq!(stream.download(&stream.upload(&particles).unwrap()).unwrap(), particles);
}
