//! Arguments whose number and types are known only at run time.

use std::ffi::c_void;
use std::fmt;

use bytemuck::NoUninit;

use super::arguments::{Arguments, sealed};
use super::parameters::check;
use super::parameters::sealed::{Parameters, Shape};
use crate::order::Access;
use crate::{Pod, Result, View, ViewMut};

/// Stands for any parameters: `module.kernel::<Dynamic>(name)`.
///
/// Such a kernel is launched with a slice of [`Value`]s, which each launch checks against its metadata.
#[derive(Debug)]
pub enum Dynamic {}

/// One argument of a [`Dynamic`] kernel.
pub struct Value<'a> {
    shape: Shape,
    /// Whole words, since a runtime may load an argument as its own type.
    words: Vec<u128>,
    access: Option<Access<'a>>,
}

assert_send_sync!(Value<'_>);

impl<'a> Value<'a> {
    /// A pointer that the kernel only reads through.
    pub fn read<T: Pod>(memory: impl Into<View<'a, T>>) -> Self {
        let view = memory.into();
        Self { shape: Shape::In, access: view.access(), ..Self::of(view.as_ptr().addr()) }
    }

    /// A pointer that the kernel may write through.
    pub fn write<T: Pod>(memory: impl Into<ViewMut<'a, T>>) -> Self {
        let view = memory.into();
        Self { shape: Shape::InOut, access: view.access(), ..Self::of(view.as_ptr().addr()) }
    }

    /// Plain data, by value.
    pub fn of<T: NoUninit>(value: T) -> Self {
        Self::from_bytes(bytemuck::bytes_of(&value))
    }

    /// A value with these bytes.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self { shape: Shape::Value(bytes.len()), words: bytemuck::pod_collect_to_vec(bytes), access: None }
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Value").field(&self.shape).finish()
    }
}

impl Parameters for Dynamic {
    const SHAPES: Option<&'static [&'static [Shape]]> = None;
}

impl<'a, L: AsRef<[Value<'a>]>> Arguments<'a, Dynamic> for L {}
impl<'a, L: AsRef<[Value<'a>]>> sealed::Arguments<'a, Dynamic> for L {
    fn with(
        self,
        kernel: &hip_object::Kernel,
        module: Access<'_>,
        launch: impl FnOnce(*mut *mut c_void, &[Option<Access<'_>>], &[Access<'_>]) -> Result<()>,
    ) -> Result<()> {
        let values = self.as_ref();
        check(kernel, values.iter().map(|value| value.shape))?;
        let (mut addresses, mut accesses): (Vec<_>, Vec<_>) =
            values.iter().map(|value| (value.words.as_ptr().cast::<c_void>().cast_mut(), value.access)).unzip();
        accesses.push(Some(module));
        launch(addresses.as_mut_ptr(), &accesses, &[])
    }
}
