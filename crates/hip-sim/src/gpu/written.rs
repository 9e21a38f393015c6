//! Which bytes of an allocation have ever been written.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// One bit for each byte. Offsets count from the allocation's start, and lie within it.
#[derive(Debug)]
pub struct Written(Box<[AtomicU64]>);

/// The low `count` bits, for 1 to 64.
fn low_bits(count: u64) -> u64 {
    u64::MAX >> (64 - count)
}

/// A range in pieces of up to 64 bytes, as offsets and sizes.
fn pieces(range: Range<u64>) -> impl Iterator<Item = (u64, u64)> {
    range.clone().step_by(64).map(move |offset| (offset, (range.end - offset).min(64)))
}

impl Written {
    /// For `len` bytes, none of them written.
    pub fn new(len: usize) -> Self {
        Self((0..len / 64 + 2).map(|_| AtomicU64::new(0)).collect())
    }

    /// A bit for each of up to 64 bytes that was never written.
    #[inline]
    pub fn missing(&self, offset: u64, size: u64) -> u64 {
        let word = |index: u64| u128::from(self.0[(offset / 64 + index) as usize].load(Relaxed));
        !(((word(0) | word(1) << 64) >> (offset % 64)) as u64) & low_bits(size)
    }

    /// Marks up to 64 bytes as written, but for those with a bit in `missing`.
    #[inline]
    pub fn set(&self, offset: u64, size: u64, missing: u64) {
        // Blocks on other host threads may be writing the neighbouring bytes.
        let changed = self.missing(offset, size) ^ missing;
        let [to_set, to_clear] = [changed & !missing, changed & missing].map(|bits| u128::from(bits) << (offset % 64));
        for (word, shift) in self.0[(offset / 64) as usize..].iter().zip([0, 64]) {
            if (to_set >> shift) as u64 != 0 {
                word.fetch_or((to_set >> shift) as u64, Relaxed);
            }
            if (to_clear >> shift) as u64 != 0 {
                word.fetch_and(!((to_clear >> shift) as u64), Relaxed);
            }
        }
    }

    /// Whether every byte of the range was written.
    pub fn has_all(&self, range: Range<u64>) -> bool {
        pieces(range).all(|(offset, size)| self.missing(offset, size) == 0)
    }

    /// Marks a range as written.
    pub fn fill(&self, range: Range<u64>) {
        pieces(range).for_each(|(offset, size)| self.set(offset, size, 0));
    }

    /// Gives a range the state of the bytes that are copied to it, which start at `from` in `source`.
    pub fn copy(&self, range: Range<u64>, source: &Self, from: u64) {
        let start = range.start;
        pieces(range).for_each(|(offset, size)| self.set(offset, size, source.missing(from + offset - start, size)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_flag_for_each_byte() {
        const LEN: u64 = 300;
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (source, target) = (Written::new(LEN as usize), Written::new(LEN as usize));
            let mut range = || Some(random.u64(..LEN)).map(|start| start..random.u64(start..=LEN)).unwrap();
            let (filled, overwritten, copied) = (range(), range(), range());
            let from = random.u64(..=LEN - (copied.end - copied.start));
            source.fill(filled.clone());
            target.fill(overwritten.clone());
            target.copy(copied.clone(), &source, from);
            for byte in 0..LEN {
                let expected = match copied.contains(&byte) {
                    true => filled.contains(&(from + byte - copied.start)),
                    false => overwritten.contains(&byte),
                };
                assert_eq!(target.has_all(byte..byte + 1), expected);
            }
        }
    }
}
