//! Why a call failed.

use std::borrow::Cow;

use hip_sys::hipError_t;

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub code: hipError_t,
    /// What `hipRsGetErrorDetail` says.
    pub detail: Cow<'static, str>,
    /// Whether no correct program makes such a call, so that it is worth a record.
    pub is_misuse: bool,
}

impl Failure {
    pub const NOT_READY: Self =
        Self { code: hipError_t::hipErrorNotReady, detail: Cow::Borrowed(""), is_misuse: false };

    pub fn new(code: hipError_t, detail: impl Into<Cow<'static, str>>) -> Self {
        Self { code, detail: detail.into(), is_misuse: false }
    }

    pub fn misuse(code: hipError_t, detail: impl Into<Cow<'static, str>>) -> Self {
        Self { code, detail: detail.into(), is_misuse: true }
    }

    pub fn invalid_value(detail: impl Into<Cow<'static, str>>) -> Self {
        Self::new(hipError_t::hipErrorInvalidValue, detail)
    }
}

/// Fails with `hipErrorInvalidValue`, and says `otherwise`.
pub(crate) fn require(holds: bool, otherwise: &'static str) -> Result {
    if holds { Ok(()) } else { Err(Failure::invalid_value(otherwise)) }
}
