//! Finding repeats for the zstd encoder. Its own search sees only one block, and the kernels of an object repeat each
//! other from much further away.

use ruzstd::encoding::{CompressionLevel, FrameCompressor, Matcher, Sequence};

/// The largest that the format allows.
const BLOCK: usize = 128 << 10;
/// How far back a repeat may lie, at most.
const WINDOW: usize = 4 << 20;
/// A shorter repeat costs about as much as its bytes.
const SHORTEST: usize = 6;
/// How many earlier places are tried, the nearest first.
const TRIES: usize = 16;
const HASH_BITS: u32 = 18;

/// One zstd frame, with a checksum.
pub(super) fn pack_zstd(plain: &[u8]) -> Vec<u8> {
    let mut frame = Vec::new();
    // The decoder sets a whole window aside.
    let chains = Chains { window: plain.len().clamp(BLOCK, WINDOW), ..Chains::default() };
    let mut compressor = FrameCompressor::new_with_matcher(chains, CompressionLevel::Fastest);
    compressor.set_source(plain);
    compressor.set_drain(&mut frame);
    compressor.compress();
    frame
}

/// Chains the places that start with bytes of the same hash. A link is a place plus one, and 0 ends a chain.
#[derive(Default)]
struct Chains {
    window: usize,
    bytes: Vec<u8>,
    block_start: usize,
    /// For each hash its last place, and for each place the one before it.
    last: Vec<u32>,
    earlier: Vec<u32>,
}

impl Chains {
    /// Links every place up to `at`, which has at least [`SHORTEST`] bytes from there on.
    fn link_through(&mut self, at: usize) {
        while self.earlier.len() <= at {
            let place = self.earlier.len();
            let mut word = [0; 8];
            word[..SHORTEST].copy_from_slice(&self.bytes[place..place + SHORTEST]);
            let hash = (u64::from_le_bytes(word).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - HASH_BITS)) as usize;
            self.earlier.push(self.last[hash]);
            self.last[hash] = place as u32 + 1;
        }
    }

    /// The length and distance of the longest earlier copy of what starts at `at`.
    fn longest(&mut self, at: usize) -> (usize, usize) {
        self.link_through(at);
        let (rest, mut link, mut best) = (&self.bytes[at..], self.earlier[at] as usize, (0, 0));
        for _ in 0..TRIES {
            if link == 0 || at - link >= self.window || best.0 == rest.len() {
                break;
            }
            let copy = &self.bytes[link - 1..];
            if copy[best.0] == rest[best.0] && copy[..best.0] == rest[..best.0] {
                let more = copy[best.0..].iter().zip(&rest[best.0..]).take_while(|(a, b)| a == b).count();
                best = (best.0 + more, at + 1 - link);
            }
            link = self.earlier[link - 1] as usize;
        }
        best
    }
}

impl Matcher for Chains {
    fn get_next_space(&mut self) -> Vec<u8> {
        vec![0; BLOCK]
    }

    fn get_last_space(&mut self) -> &[u8] {
        &self.bytes[self.block_start..]
    }

    fn commit_space(&mut self, space: Vec<u8>) {
        self.block_start = self.bytes.len();
        self.bytes.extend(space);
    }

    fn skip_matching(&mut self) {}

    fn start_matching(&mut self, mut emit: impl for<'a> FnMut(Sequence<'a>)) {
        // The encoder panics unless a block's literals have two values, so those up to the second are never matched.
        let block = &self.bytes[self.block_start..];
        let unmatched = block.iter().take_while(|&&byte| byte == block[0]).count() + 1;
        let (mut written, mut at) = (self.block_start, self.block_start + unmatched);
        while at + SHORTEST <= self.bytes.len() {
            let (match_len, offset) = self.longest(at);
            if match_len < SHORTEST {
                at += 1;
                continue;
            }
            emit(Sequence::Triple { literals: &self.bytes[written..at], offset, match_len });
            at += match_len;
            written = at;
        }
        emit(Sequence::Literals { literals: &self.bytes[written..] });
    }

    fn reset(&mut self, _: CompressionLevel) {
        *self = Self { window: self.window, last: vec![0; 1 << HASH_BITS], ..Self::default() };
    }

    fn window_size(&self) -> u64 {
        self.window as u64
    }
}

#[cfg(test)]
mod tests {
    use super::super::compression::{Method, Packed};
    use super::*;
    use crate::Format;

    fn packed_size(plain: &[u8]) -> usize {
        let frame = pack_zstd(plain);
        let packed = Packed::new(Format::Archive, Method::Zstd, &frame, plain.len() as u64).unwrap();
        assert!(packed.unpack().unwrap() == (plain.to_vec(), frame.len()), "{} bytes", plain.len());
        frame.len()
    }

    fn noise(len: usize) -> Vec<u8> {
        let mut random = fastrand::Rng::with_seed(1);
        Vec::from_iter((0..len).map(|_| random.u8(..)))
    }

    #[test]
    fn a_repeat_from_an_earlier_block_costs_next_to_nothing() {
        let once = noise(BLOCK + 1000);
        assert!(packed_size(&once.repeat(3)) < once.len() + 200);
    }

    #[test]
    fn a_copy_that_differs_by_one_value_in_many_places_unpacks() {
        let once = noise(BLOCK);
        let mut copy = once.clone();
        copy.iter_mut().step_by(64).for_each(|byte| *byte = 7);
        assert!(packed_size(&[once, copy].concat()) < BLOCK * 5 / 4);
    }

    #[test]
    fn short_and_uniform_contents_unpack() {
        for len in (0..20).chain([BLOCK - 1, BLOCK, BLOCK + 1]) {
            packed_size(&vec![0; len]);
            packed_size(&[vec![0; len], noise(7), vec![0; len]].concat());
        }
    }
}
