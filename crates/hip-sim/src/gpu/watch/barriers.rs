//! Finds threads of one block that arrive at different barriers. A thread that ends first is not waited for.

use super::event::{Event, Found};
use crate::gpu::Check;
use crate::gpu::fault::Place;
use crate::gpu::wave::Wave;

const TEXT: &str = "threads of one block arrive at different barriers";

pub struct Barriers {
    /// The number of the latest barrier that a wave has arrived at, and the first arrival there.
    latest: Option<(u64, Place)>,
    waves: Vec<Lanes>,
}

struct Lanes {
    /// Those that have been active at every barrier so far.
    present: u64,
    /// Those that have not, in sets, with a lane that did arrive at the barrier that they missed.
    absent: Vec<(u64, Place)>,
}

impl Barriers {
    pub fn new(waves: &[Wave]) -> Self {
        Self {
            latest: None,
            waves: waves.iter().map(|wave| Lanes { present: wave.exec(), absent: Vec::new() }).collect(),
        }
    }

    pub fn arrive(&mut self, event: &Event<'_>, found: &mut Found) {
        let (exec, number) = (event.wave.exec(), event.wave.barrier_signals);
        let (here, elsewhere) = (event.place("one", event.first_lane()), event.place("another", event.first_lane()));
        match self.latest {
            Some((latest, first)) if latest == number && first.pc != here.pc => {
                found.add(Check::Barriers, &[here, first], None, || TEXT.into());
            }
            Some((latest, _)) if latest >= number => {}
            _ => self.latest = Some((number, elsewhere)),
        }

        let lanes = &mut self.waves[event.index];
        if let Some(&(absent, missed)) = lanes.absent.iter().find(|(absent, _)| absent & exec != 0) {
            let late = event.place("one", (absent & exec).trailing_zeros() as usize);
            found.add(Check::Barriers, &[late, missed], None, || TEXT.into());
        }
        if lanes.present & !exec != 0 && exec != 0 {
            lanes.absent.push((lanes.present & !exec, elsewhere));
            lanes.present &= exec;
        }
    }
}
