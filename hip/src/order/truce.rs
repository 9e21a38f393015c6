//! Keeps waits for a whole device apart from recordings.
//!
//! From HIP 6.2, `hipDeviceSynchronize` spoils every capture in the process, on any device and in any mode. It does so
//! by walking a list that other threads may be changing.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::driver::{Context, call, lock};
use crate::{ErrorKind, Platform, Result};

/// A recording may itself be waiting for the thread that waits for it.
const PATIENCE: Duration = Duration::from_secs(1);

static PARTIES: Mutex<Vec<Party>> = Mutex::new(Vec::new());
static PARTY_LEFT: Condvar = Condvar::new();

/// A thread that records, or else waits for a device.
#[derive(Clone, Copy, PartialEq)]
struct Party {
    /// Each simulated machine stands for a process of its own. Real runtimes all have zero.
    process: usize,
    is_recording: bool,
}

impl Party {
    fn new(context: &Context, is_recording: bool) -> Self {
        let is_simulated = context.driver.platform == Platform::Sim;
        Self { process: if is_simulated { Arc::as_ptr(&context.driver).addr() } else { 0 }, is_recording }
    }

    fn is_opposed(self, parties: &[Self]) -> bool {
        parties.contains(&Self { is_recording: !self.is_recording, ..self })
    }
}

/// Keeps the opposite parties out while it lasts.
pub(crate) struct Truce(Party);

impl Truce {
    /// Blocks while any thread waits for a whole device.
    pub fn for_recording(context: &Context) -> Self {
        let party = Party::new(context, true);
        let quiet = PARTY_LEFT.wait_while(lock(&PARTIES), |parties| party.is_opposed(parties));
        quiet.unwrap_or_else(PoisonError::into_inner).push(party);
        Self(party)
    }

    fn for_waiting(context: &Context) -> Result<Self> {
        let party = Party::new(context, false);
        let quiet = PARTY_LEFT.wait_timeout_while(lock(&PARTIES), PATIENCE, |parties| party.is_opposed(parties));
        let (mut parties, wait) = quiet.unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() {
            return Err(
                context.error(ErrorKind::Busy, "cannot wait for a whole device while a graph is being recorded")
            );
        }
        parties.push(party);
        Ok(Self(party))
    }
}

impl Drop for Truce {
    fn drop(&mut self) {
        let mut parties = lock(&PARTIES);
        if let Some(at) = parties.iter().position(|party| *party == self.0) {
            parties.swap_remove(at);
        }
        PARTY_LEFT.notify_all();
    }
}

/// Blocks until all work on the device has ended, even if it is poisoned.
pub(crate) fn synchronize_device(context: &Context) -> Result<()> {
    let _truce = Truce::for_waiting(context)?;
    // SAFETY: the call takes nothing.
    unsafe { call!(context.enter_to_wait()?, hipDeviceSynchronize()) }
}
