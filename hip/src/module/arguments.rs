//! The types of a kernel's parameters, and the values that may be passed for each.

use std::ffi::c_void;
use std::marker::PhantomData;

use bytemuck::NoUninit;
use hip_object::{Access as Recorded, ArgumentKind, Kernel};

use crate::order::Access;
use crate::{Error, Pod, Result, View, ViewMut};

/// A pointer parameter that the kernel only reads through. Pass `&buffer` or a [`View`].
#[derive(Debug)]
pub struct In<T>(PhantomData<T>);

/// A pointer parameter that the kernel may write through. Pass `&mut buffer` or a [`ViewMut`].
#[derive(Debug)]
pub struct InOut<T>(PhantomData<T>);

/// The type of one parameter: [`In`], [`InOut`], [`TensorMap`](crate::TensorMap), or plain data that is passed by value.
pub trait Parameter: sealed::Parameter {}

/// A kernel's parameters: a tuple of up to 24 [`Parameter`]s, or [`Dynamic`](crate::Dynamic).
pub trait Parameters: sealed::Parameters {}

/// What may be passed for a parameter of type `P`.
#[diagnostic::on_unimplemented(
    note = "`In<T>` takes `&buffer`, `InOut<T>` takes `&mut buffer`, and a value its own type"
)]
pub trait Argument<'a, P>: sealed::Argument<'a, P> {}

/// What may be passed for the parameters `P`: a tuple of [`Argument`]s, or a slice of [`Value`](crate::Value)s.
pub trait Arguments<'a, P>: sealed::Arguments<'a, P> {}

impl<P: sealed::Parameter> Parameter for P {}

pub(super) mod sealed {
    use super::*;

    /// As much of a parameter's type as an object records.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Shape {
        In,
        InOut,
        Value(usize),
    }

    pub trait Parameter {
        const SHAPE: Shape;
    }

    pub trait Parameters {
        /// `None` if each launch is checked instead.
        const SHAPES: Option<&'static [Shape]>;
    }

    pub trait Argument<'a, P> {
        /// What the kernel receives.
        type Passed;

        fn bind(self) -> (Self::Passed, Option<Access<'a>>);
    }

    pub trait Arguments<'a, P> {
        /// Calls `launch` with the address of each argument, and with `module` and the memory that each uses.
        fn with(
            self,
            kernel: &Kernel,
            module: Access<'_>,
            launch: impl FnOnce(&mut [*mut c_void], &[Option<Access<'_>>]) -> Result<()>,
        ) -> Result<()>;
    }
}
use sealed::Shape;

/// Checks declared parameters against the kernel's metadata.
pub(super) fn check(kernel: &Kernel, shapes: impl ExactSizeIterator<Item = Shape>) -> Result<()> {
    let (name, expected) = (&kernel.name, kernel.arguments.len());
    if shapes.len() != expected {
        return Err(Error::invalid(format_args!("kernel {name} takes {expected} arguments, not {}", shapes.len())));
    }
    for (position, (shape, actual)) in (1..).zip(shapes.zip(&kernel.arguments)) {
        let size = actual.size;
        let mismatch = match (shape, actual.kind) {
            (Shape::Value(_), ArgumentKind::Pointer) => "is a pointer, not a value".into(),
            (Shape::Value(given), _) if given != size => format!("has {size} bytes, not {given}"),
            (Shape::Value(_), _) => continue,
            (_, kind) if kind == ArgumentKind::Value || size != 8 => {
                format!("is a value of {size} bytes, not a pointer")
            }
            (Shape::In, _) if actual.access == Some(Recorded::WriteOnly) => "is written, so it must be `InOut`".into(),
            _ => continue,
        };
        return Err(Error::invalid(format_args!("argument {position} of kernel {name} {mismatch}")));
    }
    Ok(())
}

impl<T: NoUninit> sealed::Parameter for T {
    const SHAPE: Shape = Shape::Value(size_of::<T>());
}

impl<T: NoUninit> Argument<'_, T> for T {}
impl<'a, T: NoUninit> sealed::Argument<'a, T> for T {
    type Passed = T;

    #[inline]
    fn bind(self) -> (T, Option<Access<'a>>) {
        (self, None)
    }
}

macro_rules! pointer_parameter {
    ($parameter:ident, $view:ident) => {
        impl<T: Pod> sealed::Parameter for $parameter<T> {
            const SHAPE: Shape = Shape::$parameter;
        }

        impl<'a, T: Pod, V: Into<$view<'a, T>>> Argument<'a, $parameter<T>> for V {}
        impl<'a, T: Pod, V: Into<$view<'a, T>>> sealed::Argument<'a, $parameter<T>> for V {
            type Passed = *const T;

            #[inline]
            fn bind(self) -> (*const T, Option<Access<'a>>) {
                let view = self.into();
                (view.as_ptr(), view.access())
            }
        }
    };
}
pointer_parameter!(In, View);
pointer_parameter!(InOut, ViewMut);

/// Implements the traits for this tuple, and for each shorter one.
macro_rules! tuples {
    () => { tuples!(@one); };
    ($p:ident $a:ident $($ps:ident $as:ident)*) => {
        tuples!(@one $p $a $($ps $as)*);
        tuples!($($ps $as)*);
    };
    (@one $($p:ident $a:ident)*) => {
        impl<$($p: Parameter),*> Parameters for ($($p,)*) {}
        impl<$($p: Parameter),*> sealed::Parameters for ($($p,)*) {
            const SHAPES: Option<&'static [Shape]> = Some(&[$(<$p as sealed::Parameter>::SHAPE),*]);
        }

        impl<'a, $($p, $a: Argument<'a, $p>),*> Arguments<'a, ($($p,)*)> for ($($a,)*) {}
        impl<'a, $($p, $a: Argument<'a, $p>),*> sealed::Arguments<'a, ($($p,)*)> for ($($a,)*) {
            #[inline(always)]
            #[allow(non_snake_case)]
            fn with(
                self,
                _: &Kernel,
                module: Access<'_>,
                launch: impl FnOnce(&mut [*mut c_void], &[Option<Access<'_>>]) -> Result<()>,
            ) -> Result<()> {
                let ($($a,)*) = self;
                $(let mut $a = $a.bind();)*
                launch(&mut [$((&raw mut $a.0).cast()),*], &[Some(module), $($a.1),*])
            }
        }
    };
}
tuples! {
    P1 A1 P2 A2 P3 A3 P4 A4 P5 A5 P6 A6 P7 A7 P8 A8 P9 A9 P10 A10 P11 A11 P12 A12
    P13 A13 P14 A14 P15 A15 P16 A16 P17 A17 P18 A18 P19 A19 P20 A20 P21 A21 P22 A22 P23 A23 P24 A24
}
