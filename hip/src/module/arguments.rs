//! The values that may be passed for a kernel's parameters, and how they reach the driver.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use bytemuck::NoUninit;
use hip_object::Kernel;

use super::parameters::sealed::{Parameter, Parameters, Shape};
use crate::order::Access;
use crate::{Aliased, In, InOut, Pod, Result, View, ViewMut};

/// The most values that one parameter stands for.
const MAX_VALUES: usize = 3;

/// What may be passed for a parameter of type `P`. [`Parameter`](crate::Parameter) has the list.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a kernel parameter of type `{P}`",
    label = "one of these arguments has the wrong type",
    note = "`In<T>` takes `&buffer`, `InOut<T>` takes `&mut buffer`, and a value its own type"
)]
pub trait Argument<'a, P>: sealed::Argument<'a, P> {}

/// What may be passed for the parameters `P`: a tuple of [`Argument`]s, or a slice of [`Value`](crate::Value)s.
#[diagnostic::on_unimplemented(
    message = "wrong number of arguments for a kernel that takes `{P}`",
    label = "this must be a tuple with one argument for each parameter",
    note = "a single argument needs a comma after it: `(&mut x,)`"
)]
pub trait Arguments<'a, P>: sealed::Arguments<'a, P> {}

pub(super) mod sealed {
    use super::*;

    pub trait Argument<'a, P> {
        /// What the kernel receives: the values of `P`'s shapes, one after another with no gap.
        type Passed;

        /// The values, and the memory that they point at. Whatever else they reach is added to `more`.
        fn bind(self, more: &mut Vec<Access<'a>>) -> Result<(Self::Passed, Option<Access<'a>>)>;
    }

    pub trait Arguments<'a, P> {
        /// Calls `launch` with the address of each value, and with `module` and all the memory that the values reach.
        /// That comes in two lists, of which the second is nearly always empty.
        fn with(
            self,
            kernel: &Kernel,
            module: Access<'_>,
            launch: impl FnOnce(*mut *mut c_void, &[Option<Access<'_>>], &[Access<'_>]) -> Result<()>,
        ) -> Result<()>;
    }
}

/// Builds a tuple of arguments, but takes those that start with `&mut` last.
///
/// Rust refuses `(&x, &mut y, y.len() as u32)`, because `y` is already borrowed when its length is read.
///
/// ```
/// # mod kernels { test_kernels::include_common!(); }
/// # let gpu = hip::Runtime::open(hip::Platform::Sim)?.device(0)?;
/// # let (axpy, stream) = (gpu.load(&kernels::CODE)?.kernel(kernels::axpy)?, gpu.stream()?);
/// # let (x, mut y) = (stream.upload(&[1.0; 100])?, stream.zeros(100)?);
/// let grid = hip::Grid::cover(y.len(), 256)?;
/// // SAFETY: `x` is as long as `y`.
/// unsafe { stream.launch(&axpy, grid, hip::args!(2.0, &x, &mut y, y.len() as u32))? };
/// # assert_eq!(stream.download(&y)?, [2.0; 100]);
/// # Ok::<(), hip::Error>(())
/// ```
#[macro_export]
macro_rules! args {
    // Unlike `let`, one `match` keeps the arguments' temporaries until the caller's statement ends.
    (@ [$($name:ident = $early:expr,)*] [$($argument:expr,)*]) => {
        match ($($early,)*) {
            ($($name,)*) => ($($argument,)*),
        }
    };
    (@ [$($early:tt)*] [$($argument:expr,)*] &mut $next:expr $(, $($rest:tt)*)?) => {
        $crate::args!(@ [$($early)*] [$($argument,)* &mut $next,] $($($rest)*)?)
    };
    (@ [$($early:tt)*] [$($argument:expr,)*] $next:expr $(, $($rest:tt)*)?) => {
        $crate::args!(@ [$($early)* value = $next,] [$($argument,)* value,] $($($rest)*)?)
    };
    ($($arguments:tt)*) => { $crate::args!(@ [] [] $($arguments)*) };
}

impl<T: NoUninit> Argument<'_, T> for T {}
impl<'a, T: NoUninit> sealed::Argument<'a, T> for T {
    type Passed = T;

    #[inline]
    fn bind(self, _: &mut Vec<Access<'a>>) -> Result<(T, Option<Access<'a>>)> {
        Ok((self, None))
    }
}

macro_rules! pointer_argument {
    ($parameter:ident, $view:ident) => {
        impl<'a, T: Pod, V: Into<$view<'a, T>>> Argument<'a, $parameter<T>> for V {}
        impl<'a, T: Pod, V: Into<$view<'a, T>>> sealed::Argument<'a, $parameter<T>> for V {
            type Passed = *const T;

            #[inline]
            fn bind(self, _: &mut Vec<Access<'a>>) -> Result<(*const T, Option<Access<'a>>)> {
                let view = self.into();
                Ok((view.as_ptr(), view.access()))
            }
        }

        impl<'a, T: Pod> Argument<'a, $parameter<T>> for Aliased<'a, T> {}
        impl<'a, T: Pod> sealed::Argument<'a, $parameter<T>> for Aliased<'a, T> {
            type Passed = *const T;

            #[inline]
            fn bind(self, more: &mut Vec<Access<'a>>) -> Result<(*const T, Option<Access<'a>>)> {
                sealed::Argument::<$parameter<T>>::bind($view::new(self.0), more)
            }
        }
    };
}
pointer_argument!(In, View);
pointer_argument!(InOut, ViewMut);

/// Writes the address of each value in `passed` to the front of `free`, and returns the rest of that.
#[inline(always)]
fn lay_out<'f, P: Parameter, V>(
    passed: &mut V,
    free: &'f mut [MaybeUninit<*mut c_void>],
) -> &'f mut [MaybeUninit<*mut c_void>] {
    const { assert!(P::SHAPES.len() <= MAX_VALUES) };
    let (taken, rest) = free.split_at_mut(P::SHAPES.len());
    let mut address = std::ptr::from_mut(passed).cast::<c_void>();
    for (slot, shape) in taken.iter_mut().zip(P::SHAPES) {
        slot.write(address);
        address = address.wrapping_byte_add(shape.size());
    }
    rest
}

/// Implements the traits for this tuple, and for each shorter one.
///
/// Each list of parameters has one implementation, and each length a trait of its own. So the compiler reports the
/// argument or the count that is wrong, and does not list every tuple that it might have been.
macro_rules! tuples {
    () => { tuples!(@one); };
    ($p:ident $a:ident $($ps:ident $as:ident)*) => {
        tuples!(@one $p $a $($ps $as)*);
        tuples!($($ps $as)*);
    };
    (@one $($p:ident $a:ident)*) => {
        #[allow(non_snake_case, unused, clippy::unused_unit)]
        const _: () = {
            pub trait TupleOfThatLength {
                $(type $a;)*
                fn into_tuple(self) -> ($(Self::$a,)*);
            }

            #[diagnostic::do_not_recommend]
            impl<$($a),*> TupleOfThatLength for ($($a,)*) {
                $(type $a = $a;)*

                #[inline(always)]
                fn into_tuple(self) -> Self {
                    self
                }
            }

            impl<$($p: Parameter),*> Parameters for ($($p,)*) {
                const SHAPES: Option<&'static [&'static [Shape]]> = Some(&[$($p::SHAPES),*]);
            }

            impl<'a, L, $($p: Parameter),*> Arguments<'a, ($($p,)*)> for L
            where
                L: TupleOfThatLength<$($a: Argument<'a, $p>),*>
            {
            }

            impl<'a, L, $($p: Parameter),*> sealed::Arguments<'a, ($($p,)*)> for L
            where
                L: TupleOfThatLength<$($a: Argument<'a, $p>),*>
            {
                #[inline(always)]
                fn with(
                    self,
                    _: &Kernel,
                    module: Access<'_>,
                    launch: impl FnOnce(*mut *mut c_void, &[Option<Access<'_>>], &[Access<'_>]) -> Result<()>,
                ) -> Result<()> {
                    let ($($a,)*) = self.into_tuple();
                    let mut more = Vec::new();
                    $(let mut $a = sealed::Argument::<$p>::bind($a, &mut more)?;)*

                    const COUNT: usize = <[&str]>::len(&[$(stringify!($a)),*]);
                    let mut addresses = [MaybeUninit::<*mut c_void>::uninit(); COUNT * MAX_VALUES];
                    let free = &mut addresses[..];
                    $(let free = lay_out::<$p, _>(&mut $a.0, free);)*
                    launch(addresses.as_mut_ptr().cast(), &[Some(module), $($a.1),*], &more)
                }
            }
        };
    };
}
tuples! {
    P1 A1 P2 A2 P3 A3 P4 A4 P5 A5 P6 A6 P7 A7 P8 A8 P9 A9 P10 A10 P11 A11 P12 A12
    P13 A13 P14 A14 P15 A15 P16 A16 P17 A17 P18 A18 P19 A19 P20 A20 P21 A21 P22 A22 P23 A23 P24 A24
}
