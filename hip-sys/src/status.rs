//! `hipError_t` as a Rust error.

use std::ffi::CStr;
use std::fmt;

use crate::hipError_t;

macro_rules! named {
    ($($name:ident)*) => { &[$((hipError_t::$name, concat!(stringify!($name), "\0"))),*] };
}

/// Where a number has two names, this has the one that is not deprecated.
const NAMES: &[(hipError_t, &str)] = named! {
    hipSuccess hipErrorInvalidValue hipErrorOutOfMemory hipErrorNotInitialized hipErrorDeinitialized
    hipErrorProfilerDisabled hipErrorProfilerNotInitialized hipErrorProfilerAlreadyStarted
    hipErrorProfilerAlreadyStopped hipErrorInvalidConfiguration hipErrorInvalidPitchValue hipErrorInvalidSymbol
    hipErrorInvalidDevicePointer hipErrorInvalidMemcpyDirection hipErrorInsufficientDriver hipErrorMissingConfiguration
    hipErrorPriorLaunchFailure hipErrorInvalidDeviceFunction hipErrorNoDevice hipErrorInvalidDevice hipErrorInvalidImage
    hipErrorInvalidContext hipErrorContextAlreadyCurrent hipErrorMapFailed hipErrorUnmapFailed hipErrorArrayIsMapped
    hipErrorAlreadyMapped hipErrorNoBinaryForGpu hipErrorAlreadyAcquired hipErrorNotMapped hipErrorNotMappedAsArray
    hipErrorNotMappedAsPointer hipErrorECCNotCorrectable hipErrorUnsupportedLimit hipErrorContextAlreadyInUse
    hipErrorPeerAccessUnsupported hipErrorInvalidKernelFile hipErrorInvalidGraphicsContext hipErrorInvalidSource
    hipErrorFileNotFound hipErrorSharedObjectSymbolNotFound hipErrorSharedObjectInitFailed hipErrorOperatingSystem
    hipErrorInvalidHandle hipErrorIllegalState hipErrorNotFound hipErrorNotReady hipErrorIllegalAddress
    hipErrorLaunchOutOfResources hipErrorLaunchTimeOut hipErrorPeerAccessAlreadyEnabled hipErrorPeerAccessNotEnabled
    hipErrorSetOnActiveProcess hipErrorContextIsDestroyed hipErrorAssert hipErrorHostMemoryAlreadyRegistered
    hipErrorHostMemoryNotRegistered hipErrorLaunchFailure hipErrorCooperativeLaunchTooLarge hipErrorNotSupported
    hipErrorStreamCaptureUnsupported hipErrorStreamCaptureInvalidated hipErrorStreamCaptureMerge
    hipErrorStreamCaptureUnmatched hipErrorStreamCaptureUnjoined hipErrorStreamCaptureIsolation
    hipErrorStreamCaptureImplicit hipErrorCapturedEvent hipErrorStreamCaptureWrongThread hipErrorGraphExecUpdateFailure
    hipErrorInvalidChannelDescriptor hipErrorInvalidTexture hipErrorUnknown hipErrorRuntimeMemory hipErrorRuntimeOther
    hipErrorTbd
};

impl hipError_t {
    /// `Ok` for `hipSuccess`, and otherwise the status as an error, for use with `?`.
    #[inline]
    pub fn result(self) -> Result<(), Self> {
        if self == Self::hipSuccess { Ok(()) } else { Err(self) }
    }

    /// The constant's name, unless it is newer than these declarations. This needs no runtime.
    pub fn name(self) -> Option<&'static CStr> {
        let (_, name) = NAMES.iter().find(|(status, _)| *status == self)?;
        CStr::from_bytes_with_nul(name.as_bytes()).ok()
    }
}

/// The name and the number, as in `hipErrorOutOfMemory (2)`.
impl fmt::Display for hipError_t {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name().unwrap_or(c"unknown HIP error").to_string_lossy(), self.0)
    }
}

impl std::error::Error for hipError_t {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_goes_through_the_question_mark_with_its_name() {
        let call = |status: hipError_t| -> Result<(), Box<dyn std::error::Error>> { Ok(status.result()?) };
        assert!(call(hipError_t::hipSuccess).is_ok());
        assert_eq!(call(hipError_t(2)).unwrap_err().to_string(), "hipErrorOutOfMemory (2)");
        assert_eq!(call(hipError_t(4321)).unwrap_err().to_string(), "unknown HIP error (4321)");
    }

    #[test]
    fn every_generated_status_has_a_name() {
        let declarations = include_str!("generated/types.rs").split(": hipError_t = hipError_t(").skip(1);
        let numbers: Vec<u32> = declarations.map(|rest| rest.split(')').next().unwrap().parse().unwrap()).collect();
        assert!(numbers.len() >= NAMES.len());
        for number in numbers {
            assert!(hipError_t(number).name().is_some(), "{number}");
        }
    }
}
