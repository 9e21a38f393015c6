//! Follows values that were never written, until one reaches device memory, an address or a branch.
//!
//! Loading garbage is no mistake, and nor is computing with it: tiles are loaded whole, and structs have padding.

mod shadow;
mod twins;

use shadow::{Byte, ORIGINS, are_proper};
use twins::{COMPUTED, Garbage, NEVER_WRITTEN, Twins};

use super::event::{Event, Found, Touch};
use crate::gpu::bind::{AtomicKind, Core, Data, Effects, FIRST_SCALAR, RegisterSet, Space, Step};
use crate::gpu::fault::Place;
use crate::gpu::launch::Launch;
use crate::gpu::wave::{Wave, lanes_of};
use crate::gpu::{Check, Written};

/// A copy of garbage counts as padding if the same thread stores a proper value within so many bytes of it.
const PADDING_REACH: u64 = 64;

/// A load that found garbage.
#[derive(Clone, Copy)]
struct Origin {
    place: Place,
    space: Space,
    address: u64,
}

/// A store to global memory of nothing but a copy of garbage.
#[derive(Clone, Copy)]
struct Suspect {
    place: Place,
    address: u64,
    origin: u8,
}

struct WaveState {
    twins: Twins,
    scratch: Vec<Byte>,
    /// By lane: where it last stored a proper value or padding, and a store that may yet turn out to be padding.
    last_stores: [u64; 64],
    suspects: Vec<(usize, Suspect)>,
}

/// The state of one workgroup.
pub struct Uninitialized {
    shared: Vec<Byte>,
    waves: Vec<WaveState>,
    /// One for each instruction, numbered from 1.
    origins: Vec<Origin>,
}

fn is_beside(address: u64, other: u64) -> bool {
    (1..=PADDING_REACH).contains(&address.abs_diff(other))
}

/// The allocation's record of what was written, and the address that it counts from.
fn written<'a>(touch: &Touch<'a>) -> Option<(&'a Written, u64)> {
    touch.known.and_then(|known| Some((known.allocation.written.as_deref()?, known.region.start)))
}

impl Uninitialized {
    pub fn new(launch: &Launch<'_>, waves: &[Wave]) -> Self {
        let state = |wave: &Wave| WaveState {
            twins: Twins::new(),
            scratch: vec![Byte::NEVER_WRITTEN; 8 * wave.scratch.len()],
            last_stores: [0; 64],
            suspects: Vec::new(),
        };
        let shared = vec![Byte::NEVER_WRITTEN; launch.descriptor.shared_bytes as usize];
        Self { shared, waves: waves.iter().map(state).collect(), origins: Vec::new() }
    }

    #[inline(always)]
    pub fn involves_garbage(&self, effects: &Effects, wave: &Wave, index: usize) -> bool {
        self.waves[index].twins.involved(effects, wave).is_some()
    }

    /// Before an instruction that makes no access. Gives the registers to pass to [`Self::after`], if it has garbage.
    #[inline]
    pub fn before(&mut self, event: &Event<'_>, step: &Step, core: &mut Core<'_>) -> Option<RegisterSet> {
        let twins = &mut self.waves[event.index].twins;
        let registers = twins.involved(event.effects, event.wave)?;
        if event.effects.has_side_effects() {
            twins.clear(event.effects.first.clone());
            return None;
        }
        twins.execute(step, &registers, event.wave, core);
        Some(registers)
    }

    pub fn after(&mut self, event: &Event<'_>, registers: &RegisterSet, found: &mut Found) {
        let twins = &mut self.waves[event.index].twins;
        let origin = twins.origin(registers.iter());
        if let Some(lane) = twins.compare(registers, event.wave) {
            self.report(event, event.place("used", lane), origin, "decides a branch", None, found);
        }
    }

    pub fn check_address(&self, event: &Event<'_>, found: &mut Found) {
        let (twins, addresses) = (&self.waves[event.index].twins, &event.effects.addresses);
        if !twins.tainted.meets(addresses) {
            return;
        }
        for register in addresses.iter() {
            let is_scalar = register >= FIRST_SCALAR;
            let has_garbage =
                |&lane: &usize| twins.garbage(event.wave, register, if is_scalar { 0 } else { lane }).0 != 0;
            if let Some(lane) = lanes_of(event.wave.exec()).find(has_garbage) {
                let origin = twins.origin([register].into_iter());
                return self.report(event, event.place("used", lane), origin, "is part of an address", None, found);
            }
        }
    }

    /// When a wave ends.
    pub fn finish(&self, event: &Event<'_>, found: &mut Found) {
        for &(_, suspect) in &self.waves[event.index].suspects {
            self.report_store(event, suspect, found);
        }
    }

    /// After a load.
    pub fn load(&mut self, event: &Event<'_>, touch: &Touch<'_>) {
        let Data::Registers(shape) = touch.memory.data else { return };
        let is_proper = match (touch.space, written(touch)) {
            (Space::Global, None) => true,
            (Space::Global, Some((written, start))) => {
                touch.each().all(|(_, address)| written.missing(address - start, touch.size) == 0)
            }
            _ => touch.each_distinct().all(|(lane, address)| are_proper(self.bytes(event, touch, lane, address))),
        };
        if is_proper {
            return;
        }
        let (shift, size) = (shape.half.unwrap_or(0), touch.size.min(4));
        for word in 0..touch.size.div_ceil(4) {
            let mut garbage = Vec::new();
            for (lane, address) in touch.each() {
                let bytes = self.word(event, touch, lane, address + 4 * word, size.min(touch.size - 4 * word));
                let Some(first) = bytes.iter().position(|byte| byte.bits() != 0) else { continue };
                let here = address + 4 * word + first as u64;
                let origin = bytes[first].origin().unwrap_or_else(|| self.note_origin(event, touch.space, lane, here));
                let bits = u32::from_le_bytes(bytes.map(Byte::bits)) << shift;
                let found = if bytes.iter().any(|byte| byte.is_computed()) { COMPUTED } else { NEVER_WRITTEN };
                garbage.push(Garbage { lane, bits, found, origin });
            }
            self.waves[event.index].twins.load(event.wave, touch.register + word as usize, 0, 0, &garbage);
        }
    }

    /// After any instruction that loads or returns a value, and before [`Self::load`].
    pub fn overwrite(&mut self, event: &Event<'_>) {
        let (twins, effects) = (&mut self.waves[event.index].twins, event.effects);
        let keeps_half = !event.launch.dispatch.sramecc;
        let field = match effects.memory[0].data {
            Data::Registers(shape) if keeps_half => shape.half.map_or(u32::MAX, |shift| 0xffff << shift),
            _ => u32::MAX,
        };
        for register in effects.late.clone() {
            if twins.tainted.contains(register) {
                let lanes = if register >= FIRST_SCALAR { 1 } else { event.wave.exec() };
                twins.load(event.wave, register, lanes, field, &[]);
            }
        }
    }

    /// Before a store.
    pub fn store(&mut self, event: &Event<'_>, touch: &Touch<'_>, found: &mut Found) {
        let registers = touch.register..touch.register + touch.size.div_ceil(4) as usize;
        let twins = &self.waves[event.index].twins;
        let (shift, has_garbage) = match touch.memory.data {
            Data::Registers(shape) => (shape.half.unwrap_or(0), registers.clone().any(|at| twins.tainted.contains(at))),
            _ => (0, false),
        };
        let origin = if has_garbage { twins.origin(registers.clone()) } else { 0 };
        if !has_garbage && touch.space != Space::Global {
            return touch
                .each()
                .for_each(|(lane, address)| self.bytes(event, touch, lane, address).fill(Byte::default()));
        }
        for (lane, address) in touch.each() {
            let mut bytes = [Byte::default(); 16];
            for (word, register) in registers.clone().enumerate().filter(|_| has_garbage) {
                let (bits, is_computed) = self.waves[event.index].twins.garbage(event.wave, register, lane);
                let states = (bits >> shift).to_le_bytes().map(|bits| Byte::new(bits, is_computed, origin));
                bytes[4 * word..][..4].copy_from_slice(&states);
            }
            let bytes = &bytes[..touch.size as usize];
            match touch.space {
                Space::Global => self.store_global(event, touch, lane, has_garbage.then_some(bytes), origin, found),
                _ => self.bytes(event, touch, lane, address).copy_from_slice(bytes),
            }
        }
    }

    fn store_global(
        &mut self,
        event: &Event<'_>,
        touch: &Touch<'_>,
        lane: usize,
        bytes: Option<&[Byte]>,
        origin: u8,
        found: &mut Found,
    ) {
        let (address, bytes) = (touch.addresses[lane], bytes.unwrap_or_default());
        let mut missing = bytes.iter().rev().fold(0, |missing, byte| missing << 1 | u64::from(byte.bits() != 0));
        let suspect = Suspect { place: event.place("stored", lane), address, origin };
        let state = &mut self.waves[event.index];
        if let Some(computed) = bytes.iter().position(|byte| byte.is_computed()) {
            self.report_store(event, Suspect { address: address + computed as u64, ..suspect }, found);
            // One report is enough for this value.
            missing = 0;
        } else if u64::from(missing.count_ones()) < touch.size || is_beside(address, state.last_stores[lane]) {
            state.last_stores[lane] = address;
            state.suspects.retain(|(other, suspect)| *other != lane || !is_beside(address, suspect.address));
        } else if state.suspects.iter().all(|(other, _)| *other != lane) {
            state.suspects.push((lane, suspect));
        }
        if let Some((written, start)) = written(touch) {
            written.set(address - start, touch.size, missing);
        }
    }

    /// Before an atomic. In shared memory it passes garbage on, which is reported when that is loaded and used.
    pub fn update(&mut self, event: &Event<'_>, touch: &Touch<'_>, found: &mut Found) {
        let Data::Atomic { kind, operands, .. } = touch.memory.data else { return };
        let registers = operands.into_iter().flat_map(|first| first..first + touch.size as usize / 4);
        for (lane, address) in touch.each() {
            let twins = &self.waves[event.index].twins;
            let has_garbage = registers.clone().any(|register| twins.garbage(event.wave, register, lane).0 != 0);
            let mut origin = has_garbage.then(|| twins.origin(registers.clone()));
            let old = (0..touch.size / 4).map(|word| self.word(event, touch, lane, address + 4 * word, 4));
            let old = old.flatten().find(|byte| byte.bits() != 0).filter(|_| kind != AtomicKind::Swap);
            if let (None, Some(old)) = (origin, old) {
                origin = old.origin().or_else(|| Some(self.note_origin(event, touch.space, lane, address)));
            }
            if touch.space != Space::Global {
                let state = origin.map_or(Byte::default(), |origin| Byte::new(0xff, true, origin));
                self.bytes(event, touch, lane, address).fill(state);
                continue;
            }
            if let Some(origin) = origin {
                self.report_store(event, Suspect { place: event.place("updated", lane), address, origin }, found);
            }
            if let Some((written, start)) = written(touch) {
                written.set(address - start, touch.size, 0);
            }
        }
    }

    /// The state of a lane's bytes in shared memory or scratch.
    #[inline]
    fn bytes(&mut self, event: &Event<'_>, touch: &Touch<'_>, lane: usize, address: u64) -> &mut [Byte] {
        &mut self.rest(event, touch.space, lane, address)[..touch.size as usize]
    }

    #[inline]
    fn rest(&mut self, event: &Event<'_>, space: Space, lane: usize, address: u64) -> &mut [Byte] {
        match space {
            Space::Shared => &mut self.shared[address as usize..],
            _ => &mut self.waves[event.index].scratch[lane * event.launch.scratch_stride() + address as usize..],
        }
    }

    /// The state of up to four bytes in any space.
    fn word(&mut self, event: &Event<'_>, touch: &Touch<'_>, lane: usize, address: u64, size: u64) -> [Byte; 4] {
        let mut bytes = [Byte::default(); 4];
        if touch.space != Space::Global {
            bytes[..size as usize].copy_from_slice(&self.rest(event, touch.space, lane, address)[..size as usize]);
        } else if let Some((written, start)) = written(touch) {
            lanes_of(written.missing(address - start, size)).for_each(|byte| bytes[byte] = Byte::NEVER_WRITTEN);
        }
        bytes
    }

    fn note_origin(&mut self, event: &Event<'_>, space: Space, lane: usize, address: u64) -> u8 {
        let known = self.origins.iter().position(|origin| origin.place.pc == event.effects.pc);
        if known.is_none() && self.origins.len() < ORIGINS - 1 {
            self.origins.push(Origin { place: event.place("read", lane), space, address });
            return self.origins.len() as u8;
        }
        known.map_or(ORIGINS, |index| index + 1) as u8
    }

    fn report_store(&self, event: &Event<'_>, Suspect { place, address, origin }: Suspect, found: &mut Found) {
        let what = format!("reaches {}", event.describe(Space::Global, address));
        self.report(event, place, origin, &what, Some(address), found);
    }

    #[cold]
    fn report(&self, event: &Event<'_>, place: Place, origin: u8, what: &str, address: Option<u64>, found: &mut Found) {
        let origin = usize::from(origin).checked_sub(1).and_then(|index| self.origins.get(index));
        let places = Vec::from_iter([place].into_iter().chain(origin.map(|origin| origin.place)));
        found.add(Check::Uninitialized, &places, address, || match origin {
            Some(origin) => {
                format!("{} was never written, and its value {what}", event.describe(origin.space, origin.address))
            }
            None => format!("a value that was never written {what}"),
        });
    }
}
