//! Remembers who touched which bytes, to find accesses that nothing put in order.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::Clock;
use crate::gpu::Access;

/// One operation's access.
#[derive(Clone)]
pub(crate) struct Touch {
    pub access: Access,
    pub lane: usize,
    /// The operation's number on its lane.
    pub number: u64,
    pub call: &'static str,
    pub kernel: Option<Arc<str>>,
}

impl Touch {
    pub fn is_in(&self, clock: &Clock) -> bool {
        self.number <= clock.get(self.lane)
    }
}

impl fmt::Display for Touch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.access {
            Access::Write => f.write_str("a write by ")?,
            Access::Atomic => f.write_str("an atomic update by ")?,
            _ => f.write_str("a read by ")?,
        }
        match &self.kernel {
            Some(name) => write!(f, "kernel `{name}`")?,
            None => f.write_str(self.call)?,
        }
        write!(f, " (operation {} of queue {})", self.number, self.lane)
    }
}

/// Bytes that share one history.
struct Span {
    end: usize,
    /// Without those for which a later one stands in.
    touches: Vec<Touch>,
}

/// The history of all addresses, in spans that do not overlap.
#[derive(Default)]
pub(crate) struct History {
    spans: BTreeMap<usize, Span>,
    spans_after_sweep: usize,
}

impl History {
    /// Records an access by an operation with this clock. Returns the first bytes on which it races, and with what.
    ///
    /// Operations must come in an order that respects their clocks.
    pub fn touch(&mut self, range: Range<usize>, touch: &Touch, clock: &Clock) -> Option<(Range<usize>, Touch)> {
        if touch.access == Access::Write {
            let race = self.erase(range.clone(), clock);
            self.spans.insert(range.start, Span { end: range.end, touches: vec![touch.clone()] });
            return race;
        }
        self.split(range.start);
        self.split(range.end);
        let mut race = None;
        let mut start = range.start;
        while start < range.end {
            let next = self.spans.range(start..range.end).next().map_or(range.end, |(&next, _)| next);
            let span = self.spans.entry(start).or_insert(Span { end: next, touches: Vec::new() });
            let rival = span.touches.iter().find(|old| old.access != touch.access && !old.is_in(clock));
            race = race.or_else(|| Some((start..span.end, rival?.clone())));
            span.touches.retain(|old| old.access != touch.access || !old.is_in(clock));
            span.touches.push(touch.clone());
            start = span.end;
        }
        race
    }

    /// Forgets a range. Returns the first access to it that is not in the clock.
    pub fn erase(&mut self, range: Range<usize>, clock: &Clock) -> Option<(Range<usize>, Touch)> {
        self.split(range.start);
        self.split(range.end);
        let mut race = None;
        while let Some((&start, _)) = self.spans.range(range.clone()).next() {
            let span = self.spans.remove(&start)?;
            race = race.or_else(|| Some((start..span.end, span.touches.into_iter().find(|old| !old.is_in(clock))?)));
        }
        race
    }

    /// Each time the history has doubled, forgets what `settled` holds: that which precedes all work still to run.
    pub fn sweep(&mut self, settled: impl FnOnce() -> Clock) {
        if self.spans.len() > 2 * self.spans_after_sweep + 256 {
            let settled = settled();
            self.spans.retain(|_, span| {
                span.touches.retain(|touch| !touch.is_in(&settled));
                !span.touches.is_empty()
            });
            self.spans_after_sweep = self.spans.len();
        }
    }

    fn split(&mut self, at: usize) {
        if let Some((_, span)) = self.spans.range_mut(..at).next_back().filter(|(_, span)| span.end > at) {
            let rest = Span { end: std::mem::replace(&mut span.end, at), touches: span.touches.clone() };
            self.spans.insert(at, rest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Up to the first race, after which reports may repeat or be left out.
    #[test]
    fn it_agrees_with_comparing_every_pair_of_accesses() {
        let mut outcomes = [0; 2];
        for seed in 0..2000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut history = History::default();
            let mut clocks = vec![Clock::default(); 3];
            let mut all: Vec<(Range<usize>, Touch)> = Vec::new();
            let raced = (1..=12).any(|number| {
                let lane = random.usize(..3);
                let awaited = clocks[random.usize(..3)].clone();
                let clock = &mut clocks[lane];
                clock.join(&awaited);
                clock.set(lane, number);
                let access = [Access::Read, Access::Read, Access::Write, Access::Atomic][random.usize(..4)];
                let start = random.usize(..64);
                let range = start..start + random.usize(1..12);
                let expected = all.iter().any(|(other, old)| {
                    let overlap = other.start < range.end && range.start < other.end;
                    overlap && (access == Access::Write || access != old.access) && !old.is_in(clock)
                });
                let touch = Touch { access, lane, number, call: "", kernel: None };
                assert_eq!(history.touch(range.clone(), &touch, clock).is_some(), expected, "seed {seed}");
                all.push((range, touch));
                expected
            });
            outcomes[usize::from(raced)] += 1;
        }
        assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
    }
}
