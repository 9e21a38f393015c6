//! Threads that work together, through atomics, shuffles and shared memory.

use hip_device::prelude::*;

pub const TILE: usize = 8;

#[kernel]
pub fn histogram(bytes: &[u8], counts: &[AtomicU32]) {
    let own = shared_atomics!([AtomicU32; 256]);
    for i in grid::stride(bytes.len()) {
        own[usize::from(bytes[i])].fetch_add(1, Relaxed);
    }
    block::barrier();
    for bin in block::stride(own.len()) {
        counts[bin].fetch_add(own[bin].load(Relaxed), Relaxed);
    }
}

#[kernel]
pub fn statistics(
    values: &[i32],
    extremes: &[AtomicI32],
    bits: &[AtomicU64],
    singles: &[AtomicF32],
    sum: &[AtomicF64],
) {
    for value in grid::stride(values.len()).map(|i| values[i]) {
        extremes[0].fetch_min(value, Relaxed);
        extremes[1].fetch_max(value, Relaxed);
        bits[0].fetch_xor(1 << (value & 63), Relaxed);
        singles[0].fetch_add(value as f32, Relaxed);
        singles[1].fetch_max(value as f32, Relaxed);
        sum[0].fetch_add(value.into(), Relaxed);
    }
}

#[kernel]
pub fn partial_sums(values: &[u64], mut sums: PerBlock<u64>) {
    sums.set(block::sum(grid::stride(values.len()).map(|i| values[i]).sum()));
}

/// A reduction of the user's own, and the block's votes. It takes one block, of any shape.
#[kernel]
pub fn find_peak(values: &[u32], results: &[AtomicU32]) {
    let own = block::stride(values.len()).map(|i| [values[i], i as u32]).max().unwrap_or_default();
    let [peak, place] = block::reduce(own, Ord::max);
    let finders = block::count(own == [peak, place]) as u32;
    let votes = [block::any(own[0] == peak), block::all(own[0] <= peak), block::any(own[0] > peak)].map(u32::from);
    for (result, value) in results.iter().zip([peak, place, finders].into_iter().chain(votes)) {
        result.store(value, Relaxed);
    }
}

#[kernel]
pub fn wave_facts(mut facts: PerThread<[u64; 12]>) {
    let own = thread::global_index().x as u64;
    let found = [
        wave::size() as u64,
        wave::lane() as u64,
        wave::index() as u64,
        wave::threads() as u64,
        wave::shuffle(own << 33 | own, 0),
        wave::shuffle_up(own as u16, 3).into(),
        wave::shuffle_down([own as u8; 5], 2)[4].into(),
        wave::ballot(own.is_multiple_of(3)),
        u64::from(wave::any(own == 5)) | u64::from(wave::all(own != 5)) << 1,
        wave::sum(own),
        wave::max(own as f32) as u64,
        wave::scan(own, |earlier, later| earlier + later),
    ];
    if let Some((_, facts)) = facts.first() {
        *facts = found;
    }
}

/// Every index and size, in a grid of three dimensions.
#[kernel]
pub fn positions(out: &[AtomicU32]) {
    let (at, all) = (thread::global_index(), grid::threads());
    let facts = [thread::index(), block::index(), block::size(), grid::blocks()].map(|one| [one.x, one.y, one.z]);
    let own = &out[((at.z * all.y + at.y) * all.x + at.x) * 13..][..13];
    for (place, fact) in own.iter().zip(facts.into_iter().flatten().chain([thread::rank()])) {
        place.store(fact as u32, Relaxed);
    }
}

/// Dynamic shared memory beside static. Each block reverses its run of twice its size.
#[kernel]
pub fn reverse_runs(from: &[u32], scratch: Shared<u32>, mut to: PerThread<[u32; 3]>) {
    let lengths = shared!([u8; 3]);
    let first = block::index().x * scratch.len() + thread::rank();
    let values = [from[first], from[first + block::threads()]];
    block::publish((scratch.stage_many(values), lengths.stage(scratch.len() as u8)));
    if let Some((_, to)) = to.first() {
        let last = scratch.len() - 1 - 2 * thread::rank();
        *to = [scratch.load(last), scratch.load(last - 1), lengths.load(2).into()];
    }
}

/// An inclusive scan of each block, which publishes again and again.
#[kernel(block = 128)]
pub fn scan_blocks(mut values: PerThread<u32>) {
    let (sums, rank) = (shared!([u32; 128]), thread::rank());
    let mut sum = values.first().map_or(0, |(_, value)| *value);
    for distance in (0..7).map(|power| 1 << power) {
        sums.publish(sum);
        sum += rank.checked_sub(distance).map_or(0, |other| sums.load(other));
    }
    if let Some((_, value)) = values.first() {
        *value = sum;
    }
}

#[kernel(block = (TILE, TILE))]
pub fn product(a: &[f32], b: &[f32], depth: usize, mut c: PerThread2d<f32>) {
    // The two arrays come from one line of a generic function.
    fn tile<const LEN: usize>() -> Shared<f32> {
        shared!([f32; LEN])
    }
    let (left, right) = (tile::<{ TILE * TILE }>(), tile::<{ TILE * TILE + 1 }>());
    let (here, at, width, height) = (thread::index(), thread::global_index(), c.width(), c.height());
    let mut sum = 0.0;
    for start in (0..depth).step_by(TILE) {
        let (a_column, b_row) = (start + here.x, start + here.y);
        let a = if at.y < height && a_column < depth { a[at.y * depth + a_column] } else { 0.0 };
        let b = if at.x < width && b_row < depth { b[b_row * width + at.x] } else { 0.0 };
        block::publish((left.stage(a), right.stage(b)));
        sum += (0..TILE).map(|k| left.load(here.y * TILE + k) * right.load(k * TILE + here.x)).sum::<f32>();
    }
    if let Some((_, c)) = c.first() {
        *c = sum;
    }
}
