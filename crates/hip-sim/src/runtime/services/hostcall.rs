//! The host's end of AMD's hostcall buffer, through which a wave asks for a service and waits for the answer.
//!
//! A wave takes a packet from the free stack, fills a slot for each lane, pushes the packet on the ready stack, and
//! waits for its ready flag to be cleared. Pointers to packets are an index, with a tag above it.

use std::sync::atomic::Ordering::{AcqRel, Relaxed, Release};

use crate::storage::Storage;

// Words of the buffer.
const HEADERS: usize = 0;
const PAYLOADS: usize = 1;
const DOORBELL: usize = 2;
const FREE_STACK: usize = 3;
const READY_STACK: usize = 4;
const INDEX_MASK: usize = 5;
/// A signal that nobody listens to, since waves that wait are served anyway.
const SIGNAL: usize = 8;
const FIRST_HEADER: usize = 16;

// Words of a packet's header.
const NEXT: usize = 0;
const LANES: usize = 1;
const SERVICE_AND_FLAG: usize = 2;
const HEADER_WORDS: usize = 3;

pub type Slot = [u64; 8];
const PAYLOAD_WORDS: usize = 64 * 8;

pub struct Hostcalls {
    pub storage: Storage,
    packets: usize,
}

impl Hostcalls {
    /// With a packet for each of so many waves.
    pub fn new(waves: usize) -> Option<Self> {
        let packets = waves.max(2).next_power_of_two();
        let storage = Storage::zeroed(8 * (FIRST_HEADER + packets * (HEADER_WORDS + PAYLOAD_WORDS)))?;
        let buffer = Self { storage, packets };
        let set = |word: usize, value: usize| buffer.storage.words()[word].store(value as u64, Relaxed);
        for (field, target) in [(HEADERS, FIRST_HEADER), (PAYLOADS, buffer.payload(0)), (DOORBELL, SIGNAL)] {
            set(field, buffer.storage.address() + 8 * target);
        }
        set(INDEX_MASK, packets - 1);
        // Packet 0 gets a tag, since 0 ends a stack.
        set(FREE_STACK, packets);
        (1..packets).for_each(|next| set(buffer.header(next - 1) + NEXT, next));
        Some(buffer)
    }

    fn header(&self, pointer: usize) -> usize {
        FIRST_HEADER + pointer % self.packets * HEADER_WORDS
    }

    fn payload(&self, pointer: usize) -> usize {
        FIRST_HEADER + self.packets * HEADER_WORDS + pointer % self.packets * PAYLOAD_WORDS
    }

    /// Answers the waiting packets, oldest first. `answer` gets the service's number and one lane's slot.
    pub fn serve(&self, mut answer: impl FnMut(u32, &mut Slot)) {
        let words = self.storage.words();
        let link = |pointer: u64| Some(pointer as usize).filter(|&pointer| pointer != 0);
        let next = |&pointer: &usize| link(words[self.header(pointer) + NEXT].load(Relaxed));
        let stack = std::iter::successors(link(words[READY_STACK].swap(0, AcqRel)), next);
        for pointer in Vec::from_iter(stack.take(self.packets)).into_iter().rev() {
            let header = &words[self.header(pointer)..];
            let (lanes, service) = (header[LANES].load(Relaxed), header[SERVICE_AND_FLAG].load(Relaxed) as u32);
            for lane in (0..64).filter(|lane| lanes >> lane & 1 == 1) {
                let place = &words[self.payload(pointer) + 8 * lane..];
                let mut slot = std::array::from_fn(|word| place[word].load(Relaxed));
                answer(service, &mut slot);
                place.iter().zip(slot).for_each(|(word, value)| word.store(value, Relaxed));
            }
            header[SERVICE_AND_FLAG].store(service.into(), Release);
        }
    }
}
