//! Tables of function pointers: the one seam between a program and whatever implements HIP.

use std::ffi::{CStr, c_void};

use crate::Extensions;
use crate::generated::types::*;

/// A call to a function that the table lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this runtime has no function {0}")]
pub struct MissingSymbol(pub &'static str);

/// Declares a struct with a field and a method for each function, and `load` to fill it.
macro_rules! table {
    (
        $(#[$doc:meta])* $table:ident { $($(#[$nested_doc:meta])* $nested:ident: $nested_type:ty)? }
        $($(#[$function_doc:meta])* pub fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $output:ty)?;)*
    ) => {
        $(#[$doc])*
        #[derive(Clone, Default)]
        #[allow(missing_docs, non_snake_case)]
        #[non_exhaustive]
        pub struct $table {
            $($(#[$nested_doc])* pub $nested: $nested_type,)?
            $($(#[$function_doc])* pub $name: Option<unsafe extern "C" fn($($type),*) $(-> $output)?>,)*
        }

        #[allow(non_snake_case, unused_parens, clippy::too_many_arguments)]
        impl $table {
            /// Asks `lookup` for each function by name. Null leaves that one out.
            ///
            /// # Safety
            /// Each address must be that of a function with the declared signature, which is never unloaded.
            pub unsafe fn load(mut lookup: impl FnMut(&CStr) -> *const c_void) -> Self {
                let lookup: &mut dyn FnMut(&CStr) -> *const c_void = &mut lookup;
                // SAFETY: the caller vouches for the signatures, and `None` is the null function pointer.
                unsafe {
                    Self {
                        $($nested: <$nested_type>::load(&mut *lookup),)?
                        $($name: $crate::table::find(lookup, concat!(stringify!($name), "\0")),)*
                    }
                }
            }

            $(
                #[doc = concat!("Calls `", stringify!($name), "`.\n\n# Safety\nAs for the C function.")]
                #[inline]
                pub unsafe fn $name(&self, $($argument: $type),*) -> Result<($($output)?), $crate::MissingSymbol> {
                    let function = self.$name.ok_or($crate::MissingSymbol(stringify!($name)))?;
                    // SAFETY: the caller upholds the C function's contract.
                    Ok(unsafe { function($($argument),*) })
                }
            )*
        }

        impl std::fmt::Debug for $table {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($table)).finish_non_exhaustive()
            }
        }
    };
}
pub(crate) use table;

/// # Safety
/// `F` is a function pointer type that fits the symbol, and `name` ends in its only NUL.
pub(crate) unsafe fn find<F>(lookup: &mut dyn FnMut(&CStr) -> *const c_void, name: &str) -> Option<F> {
    // SAFETY: as the caller promises; `Option<F>` then has the layout of a nullable pointer.
    unsafe { std::mem::transmute_copy(&lookup(CStr::from_bytes_with_nul_unchecked(name.as_bytes()))) }
}

macro_rules! runtime_table {
    (unsafe extern "C" { $($functions:tt)* }) => {
        table! {
            /// The functions of HIP's runtime. Each is a field, and a method that fails if the field is empty.
            ///
            /// [`Table::load`] fills one from a library. A platform written in Rust assigns the fields of
            /// `Table::default()`, and so has its signatures checked.
            Table {
                /// What HIP has no call for.
                extensions: Extensions
            }
            $($functions)*
        }
    };
}
runtime_functions!(runtime_table);

macro_rules! rtc_table {
    (unsafe extern "C" { $($functions:tt)* }) => {
        table! {
            /// The functions of hipRTC, in the manner of [`Table`].
            RtcTable {}
            $($functions)*
        }
    };
}
rtc_functions!(rtc_table);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn g8_a_missing_symbol_fails_only_its_own_call() {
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
