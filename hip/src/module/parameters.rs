//! The types of a kernel's parameters, and their check against the object's metadata.

use std::marker::PhantomData;

use bytemuck::NoUninit;
use hip_object::{Access, ArgumentKind, Kernel};

use crate::{Error, Pod, Result};

/// A pointer parameter that the kernel only reads through. Pass `&buffer` or a [`View`](crate::View).
#[derive(Debug)]
pub struct In<T>(PhantomData<T>);

/// A pointer parameter that the kernel may write through. Pass `&mut buffer` or a [`ViewMut`](crate::ViewMut).
#[derive(Debug)]
pub struct InOut<T>(PhantomData<T>);

/// The type of one parameter of a kernel.
///
/// | parameter | in C++ | argument |
/// |---|---|---|
/// | plain data `T` | `T` | a `T` |
/// | [`In<T>`] | `const T*` | `&buffer`, a [`View`](crate::View) or an [`Aliased`](crate::Aliased) |
/// | [`InOut<T>`] | `T*` | `&mut buffer`, a [`ViewMut`](crate::ViewMut) or an [`Aliased`](crate::Aliased) |
/// | [`ByValue<S>`](crate::ByValue) | a struct that holds pointers | an `S`, which holds views |
/// | [`Table<E>`](crate::Table) | `T**`, or a pointer to such structs | `&table` |
/// | [`TensorMap`](crate::TensorMap) | `CUtensorMap` | `&map` |
pub trait Parameter: sealed::Parameter {}

/// A kernel's parameters: a tuple of up to 24 [`Parameter`]s, or [`Dynamic`](crate::Dynamic).
pub trait Parameters: sealed::Parameters {}

impl<P: sealed::Parameter> Parameter for P {}
impl<P: sealed::Parameters> Parameters for P {}

pub(super) mod sealed {
    /// As much of a value's type as an object records.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Shape {
        In,
        InOut,
        Value(usize),
        /// A struct that holds pointers. One that holds nothing else is recorded as a pointer.
        Packed(usize),
    }

    impl Shape {
        pub const fn size(self) -> usize {
            match self {
                Self::In | Self::InOut => 8,
                Self::Value(size) | Self::Packed(size) => size,
            }
        }
    }

    pub trait Parameter {
        /// The values that the kernel receives for it: one, or up to three for such things as slices.
        const SHAPES: &'static [Shape];
    }

    pub trait Parameters {
        /// The shapes of each parameter, or `None` if each launch is checked instead.
        const SHAPES: Option<&'static [&'static [Shape]]>;
    }
}
use sealed::Shape;

impl<T: NoUninit> sealed::Parameter for T {
    const SHAPES: &'static [Shape] = &[Shape::Value(size_of::<T>())];
}

impl<T: Pod> sealed::Parameter for In<T> {
    const SHAPES: &'static [Shape] = &[Shape::In];
}

impl<T: Pod> sealed::Parameter for InOut<T> {
    const SHAPES: &'static [Shape] = &[Shape::InOut];
}

/// Checks declared parameters against the kernel's metadata.
pub(super) fn check(kernel: &Kernel, shapes: impl Iterator<Item = Shape> + Clone) -> Result<()> {
    let name = &kernel.name;
    let expected = kernel.arguments.len();
    let given = shapes.clone().count();
    if given != expected {
        return Err(Error::invalid(format_args!("kernel {name} takes {expected} arguments, not {given}")));
    }
    for (position, (shape, actual)) in (1..).zip(shapes.zip(&kernel.arguments)) {
        let size = actual.size;
        let mismatch = match (shape, actual.kind) {
            (Shape::Value(_), ArgumentKind::Pointer) => "is a pointer, not a value".into(),
            (Shape::Value(given) | Shape::Packed(given), _) if given != size => {
                format!("has {size} bytes, not {given}")
            }
            (Shape::Value(_) | Shape::Packed(_), _) => continue,
            (_, kind) if kind == ArgumentKind::Value || size != 8 => {
                format!("is a value of {size} bytes, not a pointer")
            }
            (Shape::In, _) if actual.access == Some(Access::WriteOnly) => "is written, so it must be `InOut`".into(),
            _ => continue,
        };
        return Err(Error::invalid(format_args!("argument {position} of kernel {name} {mismatch}")));
    }
    Ok(())
}
