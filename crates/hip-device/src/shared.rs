//! Shared memory: what the threads of one block have in common.

use core::ops::Deref;

use bytemuck::Pod;

use crate::atomic::Atomic;
use crate::outputs::Stride;
use crate::{machine, thread};

/// An array in shared memory: `shared!([f32; 256])`. It evaluates to a [`Shared`].
///
/// Each use of the macro is one array in each block, as with `__shared__`. On the host, each evaluation allocates an
/// array that is never freed.
#[macro_export]
macro_rules! shared {
    ([$element:ty; $len:expr]) => {{
        struct Site;
        $crate::private::shared_array::<Site, $element, { $len }>()
    }};
}

/// An array of atomics in shared memory: `shared_atomics!([AtomicU32; 256])`. It evaluates to a [`SharedAtomics`].
///
/// The block's threads set it to zero together and wait for each other, so all must reach it.
#[macro_export]
macro_rules! shared_atomics {
    ([$element:ty; $len:expr]) => {{
        struct Site;
        $crate::private::shared_atomics::<Site, $element, { $len }>()
    }};
}

/// An array in shared memory. Any thread of the block may read any element, and each writes only its own.
///
/// In a block of `n` threads, the thread of [rank](thread::rank) `t` owns elements `t`, `t + n`, `t + 2n` and so on.
/// An element that was never written has an unspecified value.
///
/// [`shared!`] makes one of a fixed size. As a kernel's parameter it is the block's dynamic shared memory, whose size
/// the host gives with `Grid::shared_memory`.
///
/// ```
/// # use hip_device::prelude::*;
/// #[kernel(block = 256)]
/// fn reverse_blocks(mut values: PerThread<u32>) {
///     let tile = shared!([u32; 256]);
///     tile.publish(values.first().map_or(0, |(_, value)| *value));
///     if let Some((_, value)) = values.first() {
///         *value = tile.load(255 - thread::rank());
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Shared<T> {
    // The pointer also keeps it out of statics, through which it could reach another block.
    start: *mut T,
    len: usize,
}

impl<T: Pod> Shared<T> {
    /// # Safety
    /// `start` is `len` elements of this block's shared memory, to which nothing but copies of the result refer.
    #[inline(always)]
    pub(crate) unsafe fn new(start: *mut T, len: usize) -> Self {
        Self { start, len }
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// Reads an element. It panics if there is none.
    #[inline(always)]
    #[track_caller]
    pub fn load(self, index: usize) -> T {
        // This checks the index as a slice does, with no reference to elements that the next `publish` changes.
        let () = [(); usize::MAX][..self.len][index];
        // SAFETY: the index is in bounds, any bytes are a `T`, and writes happen only between a pair of barriers.
        unsafe { self.start.add(index).read() }
    }

    /// Writes this thread's first element, if it has one, and waits for the block: see [`block::publish`](crate::block::publish).
    #[inline(always)]
    pub fn publish(self, value: T) {
        publish(self.stage(value));
    }

    /// A write to this thread's first element, for [`block::publish`](crate::block::publish).
    #[inline(always)]
    pub fn stage(self, value: T) -> Staged<T, 1> {
        self.stage_many([value])
    }

    /// A write to this thread's first `N` elements, for [`block::publish`](crate::block::publish). Values for which it has none are dropped.
    #[inline(always)]
    pub fn stage_many<const N: usize>(self, values: [T; N]) -> Staged<T, N> {
        Staged { array: self, values }
    }

    /// The first element, for `unsafe` code that orders its own accesses with [`block::barrier_unchecked`](crate::block::barrier_unchecked).
    #[inline(always)]
    pub fn as_mut_ptr(self) -> *mut T {
        self.start
    }
}

/// Runs `write` between two barriers.
///
/// Safe code passes no barrier elsewhere. So after an odd number of barriers every thread is in some `write`, and after
/// an even number none is, even if they came by different branches. Reads of shared memory never meet writes.
///
/// # Safety
/// `write` must write only shared memory that no other thread writes in any such call. It must read none, and must
/// neither wait nor panic.
#[inline(always)]
pub(crate) unsafe fn write_phase(write: impl FnOnce()) {
    // SAFETY: the barriers are a pair.
    unsafe {
        machine::barrier();
        write();
        machine::barrier();
    }
}

/// Writes to [shared memory](crate::Shared), for the whole block to read.
///
/// It waits until all threads have finished reading the old values, writes, and waits until all have written. One
/// call for several arrays saves barriers: `block::publish((left.stage(a), right.stage(b)))`.
#[inline(always)]
pub fn publish(writes: impl Writes) {
    // SAFETY: a staged write goes to the thread's own elements.
    unsafe { write_phase(|| writes.write()) }
}

/// Values that [`block::publish`](crate::block::publish) will write to a [`Shared`] array.
#[derive(Clone, Copy, Debug)]
#[must_use = "nothing is written until this is passed to `block::publish`"]
pub struct Staged<T, const N: usize> {
    array: Shared<T>,
    values: [T; N],
}

/// A [`Staged`] write, or a tuple of up to four `Writes`.
pub trait Writes: sealed::Writes {}

impl<W: sealed::Writes> Writes for W {}

mod sealed {
    /// It is sealed because no code of the user's may run between the barriers.
    pub trait Writes {
        /// # Safety
        /// The block is between a pair of barriers.
        unsafe fn write(self);
    }
}

impl<T: Pod, const N: usize> sealed::Writes for Staged<T, N> {
    #[inline(always)]
    unsafe fn write(self) {
        for (turn, value) in self.values.into_iter().enumerate() {
            let index = thread::rank() + turn * machine::block_threads();
            if index < self.array.len {
                // SAFETY: the element exists and is this thread's, and no thread reads now.
                unsafe { self.array.start.add(index).write(value) };
            }
        }
    }
}

macro_rules! tuple_of_writes {
    ($($name:ident $index:tt)*) => {
        impl<$($name: sealed::Writes),*> sealed::Writes for ($($name,)*) {
            #[inline(always)]
            unsafe fn write(self) {
                // SAFETY: as the caller promises.
                unsafe { $(self.$index.write();)* }
            }
        }
    };
}
tuple_of_writes!(A 0 B 1);
tuple_of_writes!(A 0 B 1 C 2);
tuple_of_writes!(A 0 B 1 C 2 D 3);

/// An array of atomics in shared memory, from [`shared_atomics!`]. It dereferences to a slice.
#[derive(Debug)]
pub struct SharedAtomics<A>(*const [A]);

impl<A> Deref for SharedAtomics<A> {
    type Target = [A];

    #[inline(always)]
    fn deref(&self) -> &[A] {
        // SAFETY: the array lasts as long as the block, and is only ever accessed atomically.
        unsafe { &*self.0 }
    }
}

/// What `shared!` expands to.
#[inline(always)]
pub fn shared_array<Site, T: Pod, const N: usize>() -> Shared<T> {
    // SAFETY: only this function allocates under this key.
    unsafe { Shared::new(allocate::<Shared<Site>, T, N>(), N) }
}

/// What `shared_atomics!` expands to.
#[inline(always)]
pub fn shared_atomics<Site, A: Atomic, const N: usize>() -> SharedAtomics<A> {
    let atomics = SharedAtomics(core::ptr::slice_from_raw_parts(allocate::<SharedAtomics<Site>, A, N>(), N));
    let share = Stride::new(thread::rank(), machine::block_threads(), N);
    // SAFETY: the writes are atomic.
    unsafe { write_phase(|| share.for_each(|index| atomics[index].clear())) };
    atomics
}

/// The same array for every call with the same generic arguments.
#[inline(always)]
pub(crate) fn allocate<Key, T, const N: usize>() -> *mut T {
    #[inline(never)]
    extern "C" fn identity<Key, T, const N: usize>() -> usize {
        size_of::<(Key, [T; N])>()
    }
    allocate_once(identity::<Key, T, N>, const { size_of::<[T; N]>() }, const { align_of::<T>() }).cast()
}

gpu_or_host!({
    unsafe extern "C" {
        /// hip-build replaces the calls with a variable for each `identity`.
        #[link_name = "__hip_shared"]
        safe fn allocate_once(identity: extern "C" fn() -> usize, bytes: usize, align: usize) -> *mut u8;
    }
} else {
    fn allocate_once(_: extern "C" fn() -> usize, bytes: usize, align: usize) -> *mut u8 {
        let memory = alloc::vec![0u8; bytes + align].leak().as_mut_ptr();
        memory.wrapping_add(memory.addr().wrapping_neg() % align)
    }
});
