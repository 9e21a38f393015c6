//! Why a machine could not be described or started.

/// Why a [`Gpu`](crate::Gpu) or a [`Machine`](crate::Machine) could not be described or started.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not the target ID of a GPU that is simulated.
    #[error("cannot simulate `{target}`: {reason}")]
    #[non_exhaustive]
    Target {
        /// The text as it was given.
        target: String,
        /// What is wrong with it.
        reason: String,
    },
    /// An environment variable holds something that it cannot.
    #[error("{variable}={value}: {reason}")]
    #[non_exhaustive]
    Environment {
        /// Its name.
        variable: &'static str,
        /// Its value.
        value: String,
        /// What is wrong with it.
        reason: String,
    },
    /// The simulator cannot act as this version of HIP.
    #[error("cannot simulate HIP {major}.{minor}: the versions are 5.2 to 5.7, 6.0 to 6.4 and 7.0 to 7.31")]
    #[non_exhaustive]
    Version {
        /// The major version that was asked for.
        major: u32,
        /// The minor version that was asked for.
        minor: u32,
    },
    /// That version of HIP would not list this GPU.
    #[error("HIP {major}.{minor} does not support {processor}; simulate another version or another GPU")]
    #[non_exhaustive]
    Unlisted {
        /// The GPU's processor.
        processor: &'static str,
        /// The major version of HIP.
        major: u32,
        /// The minor version of HIP.
        minor: u32,
    },
}
