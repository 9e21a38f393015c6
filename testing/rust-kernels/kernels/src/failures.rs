//! Panics and printing.

use hip_device::prelude::*;

/// Thread 70 fails in the way that `case` picks, while the others wait at a barrier. No message needs formatting.
#[kernel]
pub fn fail(case: u32, values: &[u32], mut sums: PerBlock<u32>) {
    let own = thread::global_index().x;
    let value = match if own == 70 { case } else { u32::MAX } {
        0 => values[own],
        1 => values[2..own].len() as u32,
        2 => values[own..].len() as u32,
        3 => values[own - 68..own - 69].len() as u32,
        4 => values.get(own).copied().expect("a value for each thread"),
        5 => values.get(own).copied().unwrap(),
        6 => 100 / values[0],
        7 => panic!("fixed text"),
        8 => shared!([u32; 4]).load(own),
        _ => 1,
    };
    sums.set(block::sum(value));
}

#[kernel]
pub fn fail_with_values(values: &[f32]) {
    for i in grid::stride(values.len()) {
        assert!(values[i] >= 0.0, "value {i} is {}", values[i]);
        assert_ne!(i, 100);
    }
}

#[kernel]
pub fn recurse(depth: u32, values: PerThread<u32>) {
    fn descend(depth: u32, from: &u32) -> u32 {
        if depth == 0 { *from } else { descend(depth - 1, core::hint::black_box(&(from + 1))) ^ from }
    }
    values.for_each(|(_, value)| *value = descend(depth, value));
}

/// Each call writes the whole of a large frame.
#[kernel]
pub fn recurse_with_arrays(depth: u32, values: PerThread<u32>) {
    fn descend(depth: u32, above: &[u32]) -> u32 {
        let own = [depth; 1000];
        if depth == 0 { above[0] } else { descend(depth - 1, core::hint::black_box(&own)) ^ above[0] }
    }
    values.for_each(|(_, value)| *value = descend(depth, &[*value]));
}

#[kernel]
pub fn print(values: &[f32]) {
    for i in grid::stride(values.len()) {
        println!("value {i} is {:.1}", values[i]);
    }
}

/// Threads disagree on how often they publish, which is a mistake, but must not be a race.
#[kernel(block = 128)]
pub fn publish_unevenly(mut seen: PerThread<u32>) {
    let (cells, rank) = (shared!([u32; 128]), thread::rank());
    cells.publish(1);
    if rank < 64 {
        block::barrier();
    }
    cells.publish(2);
    if let Some((_, seen)) = seen.first() {
        *seen = cells.load(127 - rank);
    }
    if rank >= 64 {
        block::barrier();
    }
}
