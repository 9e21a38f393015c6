//! What a kernel may take, and how each type is made from what the host passes.

pub(crate) mod entry;

use core::{ptr, slice};

use bytemuck::Pod;

use self::entry::{Arguments, Description};
use crate::atomic::Atomic;
use crate::outputs::{Rows, Stride};
use crate::{PerBlock, PerThread, PerThread2d, RowPerBlock, RowPerThread, Shared, block, grid, machine, thread};

/// A type that a kernel may take.
///
/// | the kernel takes | the host passes |
/// |---|---|
/// | a number, `bool`, or an array or struct that is [`Pod`] | the value |
/// | `&[T]` | `&buffer` |
/// | `&[AtomicU32]`, or another [atomic](crate::atomic) | `&mut buffer` of the plain type |
/// | [`PerThread<T>`], [`PerBlock<T>`] | `&mut buffer` |
/// | [`PerThread2d<T>`], [`RowPerThread<T>`], [`RowPerBlock<T>`] | `(&mut buffer, width)` |
/// | [`Shared<T>`], at most once | nothing: its size is that of `Grid::shared_memory` |
/// | `*const T`, `*mut T`, in an `unsafe fn` | `&buffer`, `&mut buffer` |
///
/// `'a` lasts for the launch. `Kind` only keeps the implementations apart.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    note = "it takes `Pod` values, `&[T]` to read, and `PerThread<T>`, its siblings or `&[AtomicU32]` to write"
)]
pub trait Parameter<'a, Kind>: sealed::Parameter<'a, Kind> {}

mod sealed {
    use super::*;

    pub trait Parameter<'a, Kind> {
        const DESCRIPTION: Description;

        /// # Safety
        /// The next arguments are what the host passes for `DESCRIPTION`, in a grid that suits it. Each thread reads
        /// them once.
        unsafe fn read(arguments: &mut Arguments<'a>) -> Self;
    }

    pub struct Value;
    pub struct Atomics;
    pub struct Other;
}
use sealed::{Atomics, Other, Value};

macro_rules! parameters {
    ($($kind:ident [$($generics:tt)*] $type:ty = $description:expr, |$arguments:pat_param| $read:expr;)*) => {$(
        impl<'a, $($generics)*> Parameter<'a, $kind> for $type {}
        impl<'a, $($generics)*> sealed::Parameter<'a, $kind> for $type {
            const DESCRIPTION: Description = $description;

            #[inline(always)]
            unsafe fn read($arguments: &mut Arguments<'a>) -> Self {
                // SAFETY: the host passes aligned memory of the stated length, which no other argument overlaps if
                // either is written. The grid has no more dimensions than stated, so no two threads get the same index.
                unsafe { $read }
            }
        }
    )*};
}

parameters! {
    Value [T: Pod] T = Description::of::<T>("value", 3), |from| from.take();
    Other [] bool = Description::of::<bool>("value", 3), |from| from.take::<u8>() != 0;
    Other [T: Pod] *const T = Description::of::<T>("pointer", 3).only_unsafe(), |from| from.take();
    Other [T: Pod] *mut T = Description::of::<T>("mutable-pointer", 3).only_unsafe(), |from| from.take();
    Other [T: Pod] &'a [T] = Description::of::<T>("slice", 3), |from| slice::from_raw_parts(from.take(), from.len());
    Atomics [A: Atomic] &'a [A] = Description::of::<A::Plain>("atomics", 3), |from| {
        slice::from_raw_parts(from.take(), from.len())
    };
    Other [T: Pod] PerThread<'a, T> = Description::of::<T>("elements", 1), |from| {
        PerThread::from_parts(from.take(), of_thread(from.len()))
    };
    Other [T: Pod] PerBlock<'a, T> = Description::of::<T>("elements", 1), |from| {
        let elements = ptr::slice_from_raw_parts_mut(from.take(), from.len());
        PerBlock::from_parts(elements, block::index().x, thread::index().x == 0)
    };
    Other [T: Pod] RowPerThread<'a, T> = Description::of::<T>("rows", 1), |from| {
        RowPerThread::from_parts(Rows::new(from.take(), from.len(), from.len(), of_thread(from.len())))
    };
    Other [T: Pod] RowPerBlock<'a, T> = Description::of::<T>("rows", 1), |from| {
        let of_block = |height| Stride::new(block::index().x, grid::blocks().x, height);
        let rows = Rows::new(from.take(), from.len(), from.len(), of_block(from.len()));
        RowPerBlock::from_parts(rows, thread::index().x, block::size().x)
    };
    Other [T: Pod] PerThread2d<'a, T> = Description::of::<T>("matrix", 2), |from| {
        let (start, width, height) = (from.take(), from.len(), from.len());
        let rows = Stride::new(thread::global_index().y, grid::threads().y, height);
        PerThread2d::from_parts(start, rows, of_thread(width))
    };
    Other [T: Pod] Shared<T> = Description::of::<T>("shared", 3).dynamic_shared(), |_| {
        Shared::new(machine::dynamic_shared().cast(), machine::dynamic_shared_bytes() as usize / size_of::<T>())
    };
}

#[inline(always)]
fn of_thread(end: usize) -> Stride {
    Stride::new(thread::global_index().x, grid::threads().x, end)
}
