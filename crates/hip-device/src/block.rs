//! The threads of a block, and what they do together.
//!
//! Every thread of the block must make the same calls to the functions that wait, in the same order. If some return
//! early or take another branch, the results are unspecified and on NVIDIA the block may hang. Memory stays safe.

use bytemuck::Pod;

pub use crate::shared::publish;
use crate::shared::write_phase;
use crate::{Dim3, Number, machine, thread, wave};

/// Its position in the grid: `blockIdx`.
#[inline(always)]
pub fn index() -> Dim3 {
    Dim3::new(machine::block_x(), machine::block_y(), machine::block_z())
}

/// Its size: `blockDim`.
#[inline(always)]
pub fn size() -> Dim3 {
    Dim3::new(machine::block_size_x(), machine::block_size_y(), machine::block_size_z())
}

/// The number of its threads.
#[inline(always)]
pub fn threads() -> usize {
    machine::block_threads()
}

/// This thread's share of `0..len`, when the block's threads take turns.
#[inline(always)]
pub fn stride(len: usize) -> impl Iterator<Item = usize> + Clone {
    crate::outputs::Stride::new(thread::rank(), threads(), len)
}

/// Waits for all threads of the block, and makes their atomic operations visible to each other.
///
/// It costs two of the hardware's barriers, which keeps [`publish`] free of races whatever branches threads take.
#[inline(always)]
pub fn barrier() {
    // SAFETY: nothing is written.
    unsafe { write_phase(|| ()) }
}

/// One barrier of the hardware: `__syncthreads()`.
///
/// # Safety
/// Every thread of the block must reach this same call, having passed the same barriers.
#[inline(always)]
pub unsafe fn barrier_unchecked() {
    // SAFETY: all threads pass it together, so they stay in step.
    unsafe { machine::barrier() }
}

/// Combines the values of all threads, and gives each the result. `combine` must be associative and commutative.
///
/// The order is fixed for a given block and wave size. `T` has at most 16 bytes.
#[inline(always)]
pub fn reduce<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    const { assert!(size_of::<T>() <= 16, "a block reduces values of at most 16 bytes") };
    let of_wave = wave::reduce(value, &combine);
    let waves = threads().div_ceil(wave::size());
    if waves == 1 {
        return of_wave;
    }
    // A block has at most 32 waves. Each gets 16 bytes whatever `T` is, so that it owns them in every call.
    #[derive(Clone, Copy)]
    #[repr(align(16))]
    struct Slot(#[allow(dead_code)] [u8; 16]);
    let slots = crate::shared::allocate::<Slot, Slot, 32>();
    // SAFETY: a wave's first lane alone writes its slot.
    unsafe {
        write_phase(|| {
            if wave::lane() == 0 {
                slots.add(wave::index()).cast::<T>().write(of_wave);
            }
        });
    }
    // SAFETY: the slots are in bounds, any bytes are a `T`, and writes happen only between a pair of barriers.
    let read = |wave: usize| unsafe { slots.add(wave).cast::<T>().read() };
    (1..waves).map(read).fold(read(0), combine)
}

/// The sum of all threads' values.
#[inline(always)]
pub fn sum<T: Number>(value: T) -> T {
    reduce(value, T::add)
}

/// The least of all threads' values.
#[inline(always)]
pub fn min<T: Number>(value: T) -> T {
    reduce(value, T::lesser)
}

/// The greatest of all threads' values.
#[inline(always)]
pub fn max<T: Number>(value: T) -> T {
    reduce(value, T::greater)
}

/// How many threads pass `true`.
#[inline(always)]
pub fn count(predicate: bool) -> usize {
    sum(u32::from(predicate)) as usize
}

/// Whether any thread passes `true`.
#[inline(always)]
pub fn any(predicate: bool) -> bool {
    count(predicate) != 0
}

/// Whether every thread passes `true`.
#[inline(always)]
pub fn all(predicate: bool) -> bool {
    !any(!predicate)
}
