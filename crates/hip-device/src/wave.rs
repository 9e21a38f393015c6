//! The threads of a wave, which NVIDIA calls a warp, and what they do together.
//!
//! A wave has 32 or 64 lanes, by the GPU, and the same source must serve both. Every thread of the wave must make the
//! same calls to the functions that exchange values. If some do not, the results are unspecified and on NVIDIA the
//! wave may hang. Memory stays safe.

use bytemuck::Pod;

use crate::{Number, machine, thread};

/// The lanes in a full wave: 32 or 64. It is a constant in the compiled code.
#[inline(always)]
pub fn size() -> usize {
    machine::wave_size() as usize
}

/// This thread's place in its wave.
#[inline(always)]
pub fn lane() -> usize {
    machine::lane() as usize
}

/// This wave's place in its block.
#[inline(always)]
pub fn index() -> usize {
    thread::rank() >> machine::wave_size().trailing_zeros()
}

/// The threads in this wave. That is less than [`size`] in the last wave of a block that does not fill it.
#[inline(always)]
pub fn threads() -> usize {
    if all_are_full() { size() } else { size().min(machine::block_threads() - index() * size()) }
}

#[inline(always)]
fn all_are_full() -> bool {
    machine::block_threads() & (size() - 1) == 0
}

/// The value of another lane, whose number is taken modulo [`size`].
#[inline(always)]
pub fn shuffle<T: Pod>(value: T, lane: usize) -> T {
    by_words(value, |word| machine::shuffle(word, (lane & (size() - 1)) as u32))
}

/// The value of lane `lane() ^ mask`, modulo [`size`].
#[inline(always)]
pub fn shuffle_xor<T: Pod>(value: T, mask: usize) -> T {
    by_words(value, |word| machine::shuffle_xor(word, (mask & (size() - 1)) as u32))
}

/// The value of the lane `distance` below this one, or this lane's own if there is none.
#[inline(always)]
pub fn shuffle_up<T: Pod>(value: T, distance: usize) -> T {
    shuffle(value, lane().checked_sub(distance).unwrap_or(lane()))
}

/// The value of the lane `distance` above this one, or this lane's own if there is none.
#[inline(always)]
pub fn shuffle_down<T: Pod>(value: T, distance: usize) -> T {
    shuffle(value, if distance < threads() - lane() { lane() + distance } else { lane() })
}

#[inline(always)]
fn by_words<T: Pod>(mut value: T, exchange: impl Fn(u32) -> u32) -> T {
    let (words, rest) = bytemuck::bytes_of_mut(&mut value).as_chunks_mut();
    for word in words {
        *word = exchange(u32::from_ne_bytes(*word)).to_ne_bytes();
    }
    if !rest.is_empty() {
        let mut word = [0; 4];
        word[..rest.len()].copy_from_slice(rest);
        rest.copy_from_slice(&exchange(u32::from_ne_bytes(word)).to_ne_bytes()[..rest.len()]);
    }
    value
}

/// A bit for each lane, which is set if that lane passes `true`.
#[inline(always)]
pub fn ballot(predicate: bool) -> u64 {
    machine::ballot(predicate.into())
}

/// How many lanes pass `true`.
#[inline(always)]
pub fn count(predicate: bool) -> usize {
    ballot(predicate).count_ones() as usize
}

/// Whether any lane passes `true`.
#[inline(always)]
pub fn any(predicate: bool) -> bool {
    ballot(predicate) != 0
}

/// Whether every lane passes `true`.
#[inline(always)]
pub fn all(predicate: bool) -> bool {
    !any(!predicate)
}

/// 1, 2, 4 and so on, below the wave's size.
#[inline(always)]
fn distances() -> impl Iterator<Item = usize> {
    (0..machine::wave_size().trailing_zeros()).map(|power| 1 << power)
}

/// Combines the values of all lanes, and gives each the result. `combine` must be associative and commutative.
#[inline(always)]
pub fn reduce<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    if all_are_full() {
        distances().fold(value, |value, distance| combine(value, shuffle_xor(value, distance)))
    } else {
        shuffle(scan(value, combine), threads() - 1)
    }
}

/// Combines the values of the lanes up to and including this one, in order. `combine` must be associative.
#[inline(always)]
pub fn scan<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    distances().fold(value, |value, distance| {
        let earlier = shuffle_up(value, distance);
        if lane() >= distance { combine(earlier, value) } else { value }
    })
}

/// The sum of all lanes' values.
#[inline(always)]
pub fn sum<T: Number>(value: T) -> T {
    reduce(value, T::add)
}

/// The least of all lanes' values.
#[inline(always)]
pub fn min<T: Number>(value: T) -> T {
    reduce(value, T::lesser)
}

/// The greatest of all lanes' values.
#[inline(always)]
pub fn max<T: Number>(value: T) -> T {
    reduce(value, T::greater)
}
