//! What each kernel must give, worked out on the host. Each module answers to the source file of its name.

mod atomics;
mod collective;
mod control;
mod float;
mod integer;
mod libm;
mod stencil;

use crate::trial::{Outcome, Trial};

/// A kernel's name, and a function that runs it and judges the result.
pub type Case = (&'static str, fn(&mut Trial<'_>) -> Outcome);

/// Each source file, and the kernels in it.
pub const FILES: &[(&str, &[Case])] = &[
    ("atomics", atomics::CASES),
    ("collective", collective::CASES),
    ("control", control::CASES),
    ("float", float::CASES),
    ("integer", integer::CASES),
    ("libm", libm::CASES),
    ("stencil", stencil::CASES),
];
