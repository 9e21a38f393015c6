//! Tables of function pointers: the one seam between a program and whatever implements HIP.

use std::ffi::{CStr, c_void};

use crate::Extensions;
use crate::generated::types::*;

/// A call to a function that the table lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this runtime has no function {0}")]
pub struct MissingSymbol(pub &'static str);

/// Declares a table of C functions that are looked up at run time.
///
/// Each function becomes a field that holds its address, and a method that fails with [`MissingSymbol`] if the library
/// lacks it. Fill the table with `from_library`, or with `load` from any lookup. The declarations are written as in an
/// `extern "C"` block, so bindgen's output fits.
///
/// ```
/// hip_sys::function_table! {
///     /// Part of C's maths library.
///     pub struct Maths;
///     pub fn cbrt(x: f64) -> f64;
///     pub fn newer_function(x: f64) -> f64;
/// }
///
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # #[cfg(target_os = "linux")]
/// // SAFETY: these are the signatures in math.h, and the function takes any number.
/// unsafe {
///     let maths = Maths::from_library(&hip_sys::Library::open("libm", c"cbrt", ["libm.so.6"])?);
///     assert_eq!(maths.cbrt(8.0), Ok(2.0));
///     assert!(maths.newer_function(8.0).is_err());
/// }
/// # Ok(()) }
/// ```
///
/// In place of the `;`, a struct may hold one other table in braces, which is filled from the same library.
#[macro_export]
macro_rules! function_table {
    ($(#[$attribute:meta])* $visibility:vis struct $table:ident; $($functions:tt)*) => {
        $crate::function_table! { $(#[$attribute])* $visibility struct $table {} $($functions)* }
    };
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $table:ident { $($(#[$nested_doc:meta])* pub $nested:ident: $nested_type:ty $(,)?)? }
        $($(#[$doc:meta])* pub fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $output:ty)?;)*
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Default)]
        #[allow(dead_code, missing_docs, non_snake_case)]
        #[non_exhaustive]
        $visibility struct $table {
            $($(#[$nested_doc])* pub $nested: $nested_type,)?
            $($(#[$doc])* pub $name: Option<unsafe extern "C" fn($($type),*) $(-> $output)?>,)*
        }

        #[allow(dead_code, non_snake_case, unused_parens, clippy::too_many_arguments)]
        impl $table {
            /// Each function's name and the sizes of its arguments, for a test to hold against the C header.
            pub const SIGNATURES: &[(&str, &[usize])] =
                &[$((stringify!($name), &[$(::std::mem::size_of::<$type>()),*])),*];

            /// Asks `lookup` for each function by name. Null leaves that one out.
            ///
            /// # Safety
            /// Each address must be that of a function with the declared signature, which is never unloaded.
            pub unsafe fn load(mut lookup: impl FnMut(&::std::ffi::CStr) -> *const ::std::ffi::c_void) -> Self {
                let lookup: &mut dyn FnMut(&::std::ffi::CStr) -> *const ::std::ffi::c_void = &mut lookup;
                // SAFETY: the caller vouches for the signatures, and `None` is the null function pointer.
                unsafe {
                    Self {
                        $($nested: <$nested_type>::load(&mut *lookup),)?
                        $($name: $crate::find_function(lookup, concat!(stringify!($name), "\0")),)*
                    }
                }
            }

            /// Takes the functions that `library` exports.
            ///
            /// # Safety
            /// They must have the declared signatures.
            pub unsafe fn from_library(library: &$crate::Library) -> Self {
                // SAFETY: as the caller promises, and a `Library` is never unloaded.
                unsafe { Self::load(|name| library.symbol(name)) }
            }

            $(
                #[doc = concat!("Calls `", stringify!($name), "`.\n\n# Safety\nAs for the C function.")]
                #[inline]
                pub unsafe fn $name(
                    &self,
                    $($argument: $type),*
                ) -> ::std::result::Result<($($output)?), $crate::MissingSymbol> {
                    let function = self.$name.ok_or($crate::MissingSymbol(stringify!($name)))?;
                    // SAFETY: the caller upholds the C function's contract.
                    Ok(unsafe { function($($argument),*) })
                }
            )*
        }

        impl ::std::fmt::Debug for $table {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.debug_struct(stringify!($table)).finish_non_exhaustive()
            }
        }
    };
}

/// # Safety
/// `F` is a function pointer type that fits the symbol, and `name` ends in its only NUL.
#[doc(hidden)]
pub unsafe fn find_function<F>(lookup: &mut dyn FnMut(&CStr) -> *const c_void, name: &str) -> Option<F> {
    // SAFETY: as the caller promises; `Option<F>` then has the layout of a nullable pointer.
    unsafe { std::mem::transmute_copy(&lookup(CStr::from_bytes_with_nul_unchecked(name.as_bytes()))) }
}

macro_rules! runtime_table {
    (unsafe extern "C" { $($functions:tt)* }) => {
        function_table! {
            /// The functions of HIP's runtime. Each is a field, and a method that fails if the field is empty.
            ///
            /// [`Table::load`] fills one from a library. A platform written in Rust assigns the fields of
            /// `Table::default()`, and so has its signatures checked.
            pub struct Table {
                /// What HIP has no call for.
                pub extensions: Extensions,
            }
            $($functions)*
        }
    };
}
runtime_functions!(runtime_table);

macro_rules! rtc_table {
    (unsafe extern "C" { $($functions:tt)* }) => {
        function_table! {
            /// The functions of hipRTC, in the manner of [`Table`].
            pub struct RtcTable;
            $($functions)*
        }
    };
}
rtc_functions!(rtc_table);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_symbol_fails_only_its_own_call() {
        unsafe extern "C" fn init(flags: u32) -> hipError_t {
            hipError_t(flags)
        }
        let lookup = |name: &CStr| if name == c"hipInit" { init as *const c_void } else { std::ptr::null() };
        // SAFETY: `init` has hipInit's signature, and accepts any number.
        unsafe {
            let table = Table::load(lookup);
            assert_eq!(table.hipInit(123_456), Ok(hipError_t(123_456)));
            assert_eq!(table.hipDeviceSynchronize(), Err(MissingSymbol("hipDeviceSynchronize")));
            assert_eq!(table.extensions.hipRsGetErrorDetail(), Err(MissingSymbol("hipRsGetErrorDetail")));
        }
    }
}
