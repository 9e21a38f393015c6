//! Vector clocks, whose cost does not grow with the number of streams.

use std::sync::Arc;

/// A set of operations: the first so many of each lane.
///
/// An operation's clock holds itself and all that was ordered before it. So the one value says what the operation
/// waits for, and what it cannot race with.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clock {
    seen: Seen,
    /// The counts that go beyond `seen`, sorted by lane.
    later: Vec<(usize, u64)>,
}

impl Clock {
    pub fn get(&self, lane: usize) -> u64 {
        let later = self.position(lane).map_or(0, |at| self.later[at].1);
        later.max(self.seen.get(lane))
    }

    pub fn set(&mut self, lane: usize, count: u64) {
        match self.position(lane) {
            Ok(at) => self.later[at].1 = count,
            Err(at) => self.later.insert(at, (lane, count)),
        }
    }

    /// Adds the other's operations.
    pub fn join(&mut self, other: &Self) {
        if other.seen.version > self.seen.version {
            self.seen = other.seen.clone();
        }
        for &(lane, count) in &other.later {
            if count > self.get(lane) {
                self.set(lane, count);
            }
        }
    }

    /// Makes it smaller, and no different.
    pub fn compact(&mut self) {
        self.later.retain(|&(lane, count)| count > self.seen.get(lane));
    }

    /// Adds the other's operations as seen by the host. A machine has one clock on which this is called.
    pub fn observe(&mut self, other: &Self) {
        for &(lane, count) in &other.later {
            if count > self.seen.get(lane) {
                self.seen.set(lane, count);
            }
        }
    }

    /// Keeps only what the host had seen when the earlier of the two was made.
    pub fn rewind_to(&mut self, other: &Self) {
        self.later.clear();
        if other.seen.version < self.seen.version {
            self.seen = other.seen.clone();
        }
    }

    /// Each lane on which it holds operations that the host had not seen end, with their count.
    pub fn unseen(&self) -> impl Iterator<Item = (usize, u64)> + '_ {
        self.later.iter().copied()
    }

    /// The lanes on which this holds an unseen operation that the other lacks.
    pub fn ahead_of<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        self.unseen().filter(|&(lane, count)| count > other.get(lane)).map(|(lane, _)| lane)
    }

    pub fn covers(&self, other: &Self) -> bool {
        other.seen.version <= self.seen.version && other.ahead_of(self).next().is_none()
    }

    fn position(&self, lane: usize) -> Result<usize, usize> {
        self.later.binary_search_by_key(&lane, |&(lane, _)| lane)
    }
}

/// What the host had seen end at some moment. It only grows, so of two such values the later holds the earlier.
///
/// Every operation keeps one. They share all of the tree that has not changed between them.
#[derive(Clone, Debug, Default)]
struct Seen {
    version: u64,
    root: Option<Arc<Node>>,
}

const FAN_OUT: usize = 4;

/// One lane's count. The digits of a lane's number, lowest first, lead to its node.
#[derive(Clone, Debug, Default)]
struct Node {
    count: u64,
    children: [Option<Arc<Node>>; FAN_OUT],
}

impl Seen {
    fn get(&self, mut lane: usize) -> u64 {
        let mut node = self.root.as_deref();
        while lane > 0 {
            node = node.and_then(|node| node.children[lane % FAN_OUT].as_deref());
            lane /= FAN_OUT;
        }
        node.map_or(0, |node| node.count)
    }

    fn set(&mut self, mut lane: usize, count: u64) {
        self.version += 1;
        let mut node = Arc::make_mut(self.root.get_or_insert_default());
        while lane > 0 {
            node = Arc::make_mut(node.children[lane % FAN_OUT].get_or_insert_default());
            lane /= FAN_OUT;
        }
        node.count = count;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_one_count_for_every_lane() {
        const LANES: usize = 40;
        let mut random = fastrand::Rng::with_seed(1);
        // The first clock is the host's.
        let mut clocks = vec![(Clock::default(), [0; LANES]); 6];
        for number in 1..3000 {
            let (other, other_counts) = clocks[random.usize(..6)].clone();
            let index = random.usize(..6);
            let (clock, counts) = &mut clocks[index];
            *counts = std::array::from_fn(|lane| counts[lane].max(other_counts[lane]));
            if index == 0 {
                clock.observe(&other);
            } else {
                let lane = random.usize(..LANES);
                clock.join(&other);
                clock.set(lane, number);
                clock.compact();
                counts[lane] = number;
            }
            assert_eq!(std::array::from_fn(|lane| clock.get(lane)), *counts);
            assert!(clock.covers(&other));
        }
    }
}
