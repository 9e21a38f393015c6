//! A set of simulated GPUs under one version of HIP.

use std::ops::Range;

use crate::runtime::System;
use crate::version::Version;
use crate::{Error, Gpu, api, environment};

/// The description of a computer: its GPUs, and the version of HIP that drives them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Machine {
    gpus: Vec<Gpu>,
    version: Version,
}

impl Machine {
    /// A machine with these GPUs and HIP 6.4. With none, it is a machine on which HIP finds no device.
    pub fn new(gpus: impl IntoIterator<Item = Gpu>) -> Self {
        Self { gpus: gpus.into_iter().collect(), version: Version::DEFAULT }
    }

    /// The machine that the environment describes. An empty `HIP_SIM_` variable counts as unset.
    ///
    /// | Variable | Example | Unset |
    /// |---|---|---|
    /// | `HIP_SIM_DEVICES` | `gfx1036,gfx90a:xnack+` (semicolons and spaces also separate) | `gfx1100` |
    /// | `HIP_SIM_VERSION` | `5.7`, `6.3.3` or `7` | `6.4` |
    /// | `HIP_SIM_SEED` | `42` or `0x2a` | `0` |
    /// | `HIP_SIM_CHECKS` | `none`, `races,bounds` or `no-lockstep` | all |
    /// | `HIP_SIM_KEEP_GOING` | `1`: print each finding, and let the kernel run on | `0` |
    /// | `HIP_SIM_COUNTS` | `1`: print a table of counts after each launch | `0` |
    /// | `HIP_SIM_INSTRUCTION_LIMIT` | `1e9` | 50 million |
    /// | `HIP_VISIBLE_DEVICES` | `1,0`: which of the GPUs are listed, in that order | all |
    ///
    /// # Errors
    /// [`Error::Environment`], which names the variable.
    pub fn from_env() -> Result<Self, Error> {
        Self::from_variables(|name| std::env::var_os(name).map(|value| value.to_string_lossy().into_owned()))
    }

    fn from_variables(get: impl Fn(&str) -> Option<String>) -> Result<Self, Error> {
        Ok(Self { gpus: environment::gpus(&get)?, version: environment::version(&get)? })
    }

    /// Acts as this version of HIP: 5.2 to 5.7, 6.0 to 6.4, or 7.0 to 7.31.
    #[must_use]
    pub fn hip_version(self, major: u32, minor: u32) -> Self {
        Self { version: Version(major, minor), ..self }
    }

    /// Adds the GPUs to this process, under ordinals that no other machine has. They last until the process ends.
    ///
    /// # Errors
    /// If the version of HIP is not simulated, or would not list one of the GPUs.
    pub fn start(self) -> Result<Started, Error> {
        let version @ Version(major, minor) = self.version;
        if !version.is_simulated() {
            return Err(Error::Version { major, minor });
        }
        if let Some(gpu) = self.gpus.iter().find(|gpu| !version.supports(gpu.chip)) {
            return Err(Error::Unlisted { processor: gpu.chip.name(), major, minor });
        }
        Ok(Started { ordinals: System::start(self.gpus, version), version })
    }
}

/// A machine that is running. Dropping this does not stop it.
#[derive(Clone, Debug)]
pub struct Started {
    ordinals: Range<i32>,
    version: Version,
}

impl Started {
    /// The functions of this machine's version of HIP.
    pub fn table(&self) -> hip_sys::Table {
        api::table(self.version, self.ordinals.is_empty())
    }

    /// What `hipSetDevice` calls this machine's GPUs, in the order in which they were given.
    ///
    /// Use this rather than `hipGetDeviceCount`, which counts the GPUs of every machine in the process.
    pub fn ordinals(&self) -> Range<i32> {
        self.ordinals.clone()
    }

    /// Gives the host back what no call can free: the memory and modules of GPUs that have faulted, and the freed blocks that
    /// are kept to catch stale pointers. Other allocations stay, for [`inspect`](crate::inspect) to show as leaks.
    ///
    /// # Safety
    /// Host memory that was allocated through a GPU that has faulted must not be used again.
    pub unsafe fn retire(&self) {
        if let Some((system, _)) = self.ordinals().next().and_then(System::of) {
            system.retire();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Check;

    fn with(variable: &str, value: &str) -> Result<Machine, Error> {
        Machine::from_variables(|name| (name == variable).then(|| value.to_owned()))
    }

    #[test]
    fn every_usual_spelling_of_a_list_means_the_same() {
        let expected = Machine::new(["gfx942", "gfx90a:xnack+"].map(|id| id.parse().unwrap()));
        for list in [
            "gfx942,gfx90a:xnack+",
            "gfx942;gfx90a:xnack+;",
            " gfx942  gfx90a:sramecc+:xnack+\r\n",
            "\"GFX942, GFX90A:XNACK+\"",
            "['gfx942', 'amdgcn-amd-amdhsa--gfx90a:xnack+:sramecc+']",
            "\u{feff}gfx942,,\tgfx90a:xnack+",
        ] {
            assert_eq!(with("HIP_SIM_DEVICES", list), Ok(expected.clone()), "{list:?}");
        }
    }

    #[test]
    fn a_list_may_repeat_a_gpu() {
        assert_eq!(with("HIP_SIM_DEVICES", "gfx1100,gfx1100"), Ok(Machine::new([Gpu::default(), Gpu::default()])));
    }

    #[test]
    fn an_empty_variable_is_unset() {
        for variable in ["HIP_SIM_DEVICES", "HIP_SIM_VERSION", "HIP_SIM_SEED"] {
            assert_eq!(with(variable, " \"\" "), Ok(Machine::new([Gpu::default()])));
        }
    }

    #[test]
    fn versions_and_seeds_are_read_as_people_write_them() {
        for (text, version) in [("5.2", Version(5, 2)), ("v6.3.3", Version(6, 3)), ("7.15 ", Version(7, 15))] {
            assert_eq!(with("HIP_SIM_VERSION", text).unwrap().version, version);
        }
        assert_eq!(with("HIP_SIM_VERSION", "6").unwrap().version, Version(6, 4));
        for text in ["42", "0x2A", "'4_2'"] {
            assert_eq!(with("HIP_SIM_SEED", text).unwrap().gpus[0].seed, 42);
        }
    }

    #[test]
    fn a_limit_is_read_as_people_write_it() {
        for text in ["2000000", "2_000_000", "2,000,000", "2 000 000", "2e6", "2.0E6"] {
            assert_eq!(with("HIP_SIM_INSTRUCTION_LIMIT", text).unwrap().gpus[0].instruction_limit, 2_000_000, "{text}");
        }
    }

    #[test]
    fn checks_are_turned_on_and_off_by_name() {
        let (all, none) = (Gpu::default(), Gpu::default().checks([]));
        for (text, expected) in [
            ("ALL", all.clone()),
            ("off", none.clone()),
            ("none", none.clone()),
            ("races, READ_ONLY", none.checks([Check::Races, Check::ReadOnly])),
            ("no-lockstep;-uninitialised", all.clone().without(Check::Lockstep).without(Check::Uninitialized)),
            ("all no-waits", all.without(Check::Waits)),
        ] {
            assert_eq!(with("HIP_SIM_CHECKS", text), Ok(Machine::new([expected])), "{text}");
        }
    }

    #[test]
    fn visible_devices_choose_and_order_the_gpus() {
        for (list, expected) in [("2,0", "gfx942 gfx803"), (" 1 ", "gfx900"), ("1,7,0", "gfx900"), ("-1", ""), ("", "")]
        {
            let machine = Machine::from_variables(|name| match name {
                "HIP_SIM_DEVICES" => Some("gfx803,gfx900,gfx942".into()),
                _ => (name == "HIP_VISIBLE_DEVICES").then(|| list.into()),
            });
            assert_eq!(Vec::from_iter(machine.unwrap().gpus.iter().map(|gpu| gpu.chip.name())).join(" "), expected);
        }
    }

    #[test]
    fn a_bad_value_names_its_variable_and_its_fault() {
        for (variable, value, words) in [
            ("HIP_SIM_DEVICES", "gfx1100,1100", "`1100`: the processors are gfx801"),
            ("HIP_SIM_DEVICES", "gfx11-generic", "the processors are"),
            ("HIP_SIM_DEVICES", "gfx1100:xnack-", "gfx1100 has no xnack mode"),
            ("HIP_SIM_DEVICES", "gfx900::xnack+", "is none of"),
            ("HIP_SIM_DEVICES", "gfx900:xnack+:xnack-", "given twice"),
            ("HIP_SIM_VERSION", "six", "such as 6.4"),
            ("HIP_SIM_VERSION", "4.5", "the versions are"),
            ("HIP_SIM_CHECKS", "race", "`race` is not `all`, `none`, or one of races, lockstep"),
            ("HIP_SIM_COUNTS", "table", "1 or 0"),
            ("HIP_SIM_SEED", "-1", "whole number"),
            ("HIP_SIM_SEED", "1,2", "whole number"),
        ] {
            let message = with(variable, value).unwrap_err().to_string();
            assert!(message.starts_with(variable) && message.contains(words), "{message}");
        }
    }
}
