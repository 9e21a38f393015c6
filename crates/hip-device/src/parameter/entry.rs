//! What `#[kernel]` expands to: a function that unpacks the arguments, and a description that hip-build reads.
//!
//! hip-build writes the real entry point from the description, in the form that each vendor wants.

#![allow(missing_docs)]

use core::hint::assert_unchecked;
use core::marker::PhantomData;

use super::Parameter;
use crate::machine;

/// The values that the host passed, one after another with no padding.
#[repr(transparent)]
pub struct Arguments<'a>(*const u8, PhantomData<&'a mut ()>);

impl<'a> Arguments<'a> {
    /// # Safety
    /// The next arguments are those of a `P`.
    #[inline(always)]
    pub unsafe fn next<P: Parameter<'a, Kind>, Kind>(&mut self) -> P {
        // SAFETY: as the caller promises.
        unsafe { P::read(self) }
    }

    /// # Safety
    /// The next value is a `T`.
    #[inline(always)]
    pub(super) unsafe fn take<T>(&mut self) -> T {
        let value = self.0.cast::<T>();
        // SAFETY: as the caller promises.
        unsafe {
            self.0 = value.add(1).cast();
            value.read_unaligned()
        }
    }

    /// # Safety
    /// The next value is a length, which is at most `isize::MAX`.
    #[inline(always)]
    pub(super) unsafe fn len(&mut self) -> usize {
        // SAFETY: as the caller promises.
        unsafe {
            let len = self.take();
            assert_unchecked(len <= isize::MAX as usize);
            len
        }
    }
}

/// What the host must know of a parameter.
#[derive(Clone, Copy)]
pub struct Description {
    kind: &'static str,
    element: &'static str,
    size: usize,
    align: usize,
    /// The most dimensions that the grid may have.
    dimensions: usize,
    is_only_unsafe: bool,
    is_dynamic_shared: bool,
}

gpu_or_host!({
    use core::any::type_name;
} else {
    /// The real one is not yet stable in constants, and only hip-build reads the result.
    #[allow(clippy::extra_unused_type_parameters)]
    const fn type_name<T>() -> &'static str {
        ""
    }
});

impl Description {
    pub const fn of_parameter<'a, P: Parameter<'a, Kind>, Kind>() -> Self {
        P::DESCRIPTION
    }

    pub(super) const fn of<T>(kind: &'static str, dimensions: usize) -> Self {
        let (element, size, align) = (type_name::<T>(), size_of::<T>(), align_of::<T>());
        Self { kind, element, size, align, dimensions, is_only_unsafe: false, is_dynamic_shared: false }
    }

    pub(super) const fn only_unsafe(self) -> Self {
        Self { is_only_unsafe: true, ..self }
    }

    pub(super) const fn dynamic_shared(self) -> Self {
        Self { is_dynamic_shared: true, ..self }
    }
}

/// A kernel's description, as it is put together in a constant. A mistake in the kernel is a panic, and so an error.
pub struct Entry {
    is_safe: bool,
    /// Zeros if the kernel takes any block.
    block: [usize; 3],
    dimensions: usize,
    has_dynamic_shared: bool,
    text: [u8; Self::BYTES],
    len: usize,
}

impl Entry {
    pub const BYTES: usize = 4096;

    pub const fn new(is_safe: bool, sides: &[usize]) -> Self {
        let block = match *sides {
            [] => [0; 3],
            [x] => [x, 1, 1],
            [x, y] => [x, y, 1],
            [x, y, z] => [x, y, z],
            _ => panic!("a block has at most three sides"),
        };
        let threads = block[0].saturating_mul(block[1]).saturating_mul(block[2]);
        assert!(sides.is_empty() || matches!(threads, 1..=1024), "a block has from 1 to 1024 threads");
        Self { is_safe, block, dimensions: 3, has_dynamic_shared: false, text: [0; Self::BYTES], len: 0 }
    }

    pub const fn parameter(mut self, name: &str, parameter: Description) -> Self {
        assert!(parameter.size != 0, "a kernel's parameters and their elements cannot have a size of zero");
        assert!(
            !(self.is_safe && parameter.is_only_unsafe),
            "a kernel that takes a raw pointer must be an `unsafe fn`"
        );
        if parameter.is_dynamic_shared {
            assert!(!self.has_dynamic_shared, "a kernel has only one `Shared` parameter, which is all of that memory");
            assert!(parameter.align <= 16, "dynamic shared memory is aligned to 16 bytes, and no more");
            self.has_dynamic_shared = true;
        }
        if parameter.dimensions < self.dimensions {
            self.dimensions = parameter.dimensions;
        }
        let fits = (self.dimensions > 1 || self.block[1] <= 1) && (self.dimensions > 2 || self.block[2] <= 1);
        assert!(fits, "the block has more dimensions than the kernel's outputs allow");
        self.word(name).word(parameter.kind).number(parameter.size).number(parameter.align).word(parameter.element)
    }

    /// Five fields for each parameter and five for the kernel. Each ends in a tab, and zeros follow.
    pub const fn text(self) -> [u8; Self::BYTES] {
        let Self { is_safe, block: [x, y, z], dimensions, .. } = self;
        self.word(if is_safe { "safe" } else { "unsafe" }).number(dimensions).number(x).number(y).number(z).text
    }

    /// The block's size, and the dimensions that the grid is known to keep to.
    pub const fn shape(self) -> ([usize; 3], usize) {
        (self.block, if self.is_safe { self.dimensions } else { 3 })
    }

    /// Tells the optimiser what the host has checked.
    ///
    /// # Safety
    /// The grid has this [shape](Self::shape).
    #[inline(always)]
    pub unsafe fn assume((block, dimensions): ([usize; 3], usize)) {
        let side = |fixed: usize, is_used: bool, size: u32, thread: u32| {
            let fixed = if is_used { fixed } else { 1 };
            if fixed != 0 {
                // SAFETY: as the caller promises.
                unsafe {
                    assert_unchecked(size == fixed as u32);
                    assert_unchecked(thread < fixed as u32);
                }
            }
        };
        side(block[0], true, machine::block_size_x(), machine::thread_x());
        side(block[1], dimensions > 1, machine::block_size_y(), machine::thread_y());
        side(block[2], dimensions > 2, machine::block_size_z(), machine::thread_z());
    }

    const fn word(mut self, word: &str) -> Self {
        assert!(self.len + word.len() < Self::BYTES, "the names of the kernel's parameters and types are too long");
        let (field, rest) = self.text.split_at_mut(self.len).1.split_at_mut(word.len());
        field.copy_from_slice(word.as_bytes());
        rest[0] = b'\t';
        self.len += word.len() + 1;
        self
    }

    const fn number(self, mut number: usize) -> Self {
        let mut digits = [b'0'; 20];
        let mut start = digits.len();
        while number != 0 || start == digits.len() {
            start -= 1;
            digits[start] += (number % 10) as u8;
            number /= 10;
        }
        match str::from_utf8(digits.split_at(start).1) {
            Ok(digits) => self.word(digits),
            Err(_) => unreachable!(),
        }
    }
}

/// The host's compiler sees all of it too, so that its errors show in an editor.
#[doc(hidden)]
#[macro_export]
macro_rules! entry_point {
    (@is_safe safe) => { true };
    (@is_safe unsafe) => { false };
    (@call safe $call:expr) => { $call };
    (@call unsafe $call:expr) => { unsafe { $call } };
    ($safety:tt $name:literal [$function:expr] [$($side:expr),* $(,)?] $(($parameter:literal $type:ident $kind:ident $next:ident))*) => {
        #[allow(dead_code, unused, clippy::all, clippy::pedantic, clippy::undocumented_unsafe_blocks)]
        const _: () = {
            const fn __describe<'a, $($type: $crate::Parameter<'a, $kind>, $kind),*>(
                _: unsafe fn($($type),*),
                entry: $crate::private::Entry,
            ) -> $crate::private::Entry {
                entry$(.parameter($parameter, $crate::private::Description::of_parameter::<$type, $kind>()))*
            }

            const __ENTRY: $crate::private::Entry = __describe(
                $function,
                $crate::private::Entry::new($crate::entry_point!(@is_safe $safety), &[$($side as usize),*]),
            );

            #[cfg_attr(
                any(target_arch = "amdgpu", target_arch = "nvptx64"),
                unsafe(export_name = concat!("__hip_description_", $name))
            )]
            static __DESCRIPTION: [u8; $crate::private::Entry::BYTES] = __ENTRY.text();

            // The arguments live for a time that the kernel cannot name, so it cannot keep them.
            #[cfg_attr(
                any(target_arch = "amdgpu", target_arch = "nvptx64"),
                unsafe(export_name = concat!("__hip_kernel_", $name))
            )]
            extern "C" fn __kernel(mut arguments: $crate::private::Arguments<'_>) {
                unsafe { $crate::private::Entry::assume(const { __ENTRY.shape() }) };
                let function = $function;
                $crate::entry_point!(@call $safety function($(unsafe { arguments.$next() }),*));
            }
        };
    };
}
