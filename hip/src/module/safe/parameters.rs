//! The parameters of Rust kernels that carry their lengths. `Parameter` in hip-device reads what these pass.

use std::marker::PhantomData;
use std::ptr;

use crate::module::arguments::sealed;
use crate::module::parameters::sealed::{Parameter, Shape};
use crate::order::Access;
use crate::{Argument, Error, Pod, Result, View, ViewMut};

/// The kernel's `&[T]`. Pass `&buffer` or a [`View`].
#[derive(Debug)]
pub struct Slice<T>(PhantomData<T>);

/// The kernel's `PerThread<T>`, `PerBlock<T>` or slice of atomics. Pass `&mut buffer` or a [`ViewMut`].
#[derive(Debug)]
pub struct SliceMut<T>(PhantomData<T>);

/// The kernel's `RowPerThread<T>` or `RowPerBlock<T>`. Pass `(&mut buffer, width)`. The last row may be shorter.
#[derive(Debug)]
pub struct Rows<T>(PhantomData<T>);

/// The kernel's `PerThread2d<T>`. Pass `(&mut buffer, width)`, where the buffer holds whole rows.
#[derive(Debug)]
pub struct Matrix<T>(PhantomData<T>);

/// A slice's start, and then its lengths. It is `pub` only for the sealed trait.
#[repr(C)]
pub struct Passed<T, const N: usize>(*const T, [usize; N]);

/// A Rust slice is never null and always aligned. The kernel may read any of it, so none may be left from a dropped buffer.
#[inline]
fn pass<'a, T, const N: usize>(
    start: *const T,
    access: Option<Access<'a>>,
    lengths: [usize; N],
) -> Result<(Passed<T, N>, Option<Access<'a>>)> {
    let start = if lengths.contains(&0) { ptr::dangling() } else { start };
    if !start.is_aligned() {
        return Err(Error::invalid(format_args!("{start:p} is not aligned for {}", std::any::type_name::<T>())));
    }
    Ok((Passed(start, lengths), access.map(Access::initialized)))
}

macro_rules! parameter {
    ($parameter:ident: $pointer:ident + $lengths:literal, $view:ident, $argument:ty, |$name:ident| $bind:expr) => {
        impl<T: Pod> Parameter for $parameter<T> {
            const SHAPES: &'static [Shape] = &[Shape::$pointer, Shape::Value(8 * $lengths)];
        }

        impl<'a, T: Pod, V: Into<$view<'a, T>>> Argument<'a, $parameter<T>> for $argument {}
        impl<'a, T: Pod, V: Into<$view<'a, T>>> sealed::Argument<'a, $parameter<T>> for $argument {
            type Passed = Passed<T, $lengths>;

            #[inline]
            fn bind(self, _: &mut Vec<Access<'a>>) -> Result<(Self::Passed, Option<Access<'a>>)> {
                let $name = self;
                $bind
            }
        }
    };
}

parameter!(Slice: In + 1, View, V, |argument| {
    let view = argument.into();
    pass(view.as_ptr(), view.access(), [view.len()])
});

parameter!(SliceMut: InOut + 1, ViewMut, V, |argument| {
    let view = argument.into();
    pass(view.as_ptr(), view.access(), [view.len()])
});

parameter!(Rows: InOut + 3, ViewMut, (V, usize), |argument| {
    let (view, width) = (argument.0.into(), checked_width(argument.1)?);
    pass(view.as_ptr(), view.access(), [view.len(), width, view.len().div_ceil(width)])
});

parameter!(Matrix: InOut + 2, ViewMut, (V, usize), |argument| {
    let (view, width) = (argument.0.into(), checked_width(argument.1)?);
    if view.len() % width != 0 {
        return Err(Error::invalid(format_args!("{} elements are not whole rows of {width}", view.len())));
    }
    pass(view.as_ptr(), view.access(), [width, view.len() / width])
});

#[inline]
fn checked_width(width: usize) -> Result<usize> {
    match isize::try_from(width) {
        Ok(1..) => Ok(width),
        _ => Err(Error::invalid(format_args!("a row cannot hold {width} elements"))),
    }
}
