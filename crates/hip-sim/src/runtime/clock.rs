//! Vector clocks.

/// A set of operations: the first so many of each lane.
///
/// An operation's clock holds itself and all that was ordered before it. So the one value says what the operation
/// waits for, and what it cannot race with.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clock(Vec<u64>);

impl Clock {
    pub fn get(&self, lane: usize) -> u64 {
        self.0.get(lane).copied().unwrap_or(0)
    }

    pub fn set(&mut self, lane: usize, count: u64) {
        self.widen(lane + 1);
        self.0[lane] = count;
    }

    /// Adds the other's operations.
    pub fn join(&mut self, other: &Self) {
        self.widen(other.0.len());
        self.0.iter_mut().zip(&other.0).for_each(|(own, &other)| *own = other.max(*own));
    }

    /// Keeps the operations that the other has too.
    pub fn meet(&mut self, other: &Self) {
        self.0.iter_mut().enumerate().for_each(|(lane, own)| *own = other.get(lane).min(*own));
    }

    /// The lanes on which this holds an operation that the other lacks.
    pub fn ahead_of<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        (0..self.0.len()).filter(|&lane| self.0[lane] > other.get(lane))
    }

    pub fn covers(&self, other: &Self) -> bool {
        other.ahead_of(self).next().is_none()
    }

    fn widen(&mut self, lanes: usize) {
        if self.0.len() < lanes {
            self.0.resize(lanes, 0);
        }
    }
}
