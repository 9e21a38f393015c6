//! The implementations of HIP.

use std::fmt;
use std::str::FromStr;

use hip_sys::env;

use crate::{Error, Result};

/// What stands behind the table of HIP functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Platform {
    /// AMD's runtime.
    Amd,
    /// The CUDA driver, with the `nvidia` feature.
    Nvidia,
    /// Simulated AMD GPUs, with the `sim` feature.
    Sim,
}

impl Platform {
    /// The platform that `HIP_PLATFORM` forces, if it is set and not empty.
    pub fn from_env() -> Result<Option<Self>> {
        let parsed = env::var("HIP_PLATFORM").map(|value| value.text().parse()).transpose();
        parsed.map_err(|error| Error::invalid(format_args!("HIP_PLATFORM: {error}")))
    }
}

/// Reads `amd`, `nvidia` or `sim` in any letter case, and hipcc's old names `hcc` and `nvcc`.
impl FromStr for Platform {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match env::Value::new(name).map(|name| name.word()).unwrap_or_default().as_str() {
            "amd" | "hcc" => Ok(Self::Amd),
            "nvidia" | "nvcc" => Ok(Self::Nvidia),
            "sim" => Ok(Self::Sim),
            _ => Err(Error::invalid(format_args!("{name:?} is not a platform: use amd, nvidia or sim"))),
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Amd => "amd",
            Self::Nvidia => "nvidia",
            Self::Sim => "sim",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_as_people_type_them() {
        for name in ["amd", "AMD", " amd\r", "\"amd\" ", "hcc"] {
            assert_eq!(name.parse::<Platform>().unwrap(), Platform::Amd);
        }
        assert!("intel".parse::<Platform>().unwrap_err().to_string().contains("\"intel\""));
    }
}
