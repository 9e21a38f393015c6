//! Counts what each instruction executes and moves.

use std::collections::HashMap;

use super::event::{Event, Touch};
use crate::gpu::bind::{Class, Space};
use crate::gpu::{Chip, Counts, Family};

#[derive(Default)]
pub struct Tally {
    pub by_pc: HashMap<u64, Counts>,
    /// Room for the cache lines or the words of one instruction.
    units: Vec<u64>,
}

fn cache_line(chip: &Chip) -> u64 {
    if chip.major() >= 10 || matches!(chip.family(), Family::Cdna3 | Family::Cdna4) { 128 } else { 64 }
}

fn banks(chip: &Chip) -> u64 {
    if chip.family() == Family::Cdna4 { 64 } else { 32 }
}

impl Tally {
    pub fn count<'a>(&mut self, event: &Event<'_>, touches: impl Iterator<Item = Touch<'a>> + Clone) {
        let (class, chip) = (event.effects.class, event.launch.dispatch.chip);
        let mut counts = Counts::default();
        counts.by_class[class as usize] = 1;
        if matches!(class, Class::Vector | Class::Matrix | Class::Memory | Class::Shared) {
            counts.lanes = event.wave.lanes as u64;
            counts.idle_lanes = counts.lanes - u64::from(event.wave.exec().count_ones());
        }
        let bytes = |touch: &Touch<'_>| u64::from(touch.lanes.count_ones()) * touch.size;
        let within = |space: Space| touches.clone().filter(move |touch| touch.space == space);
        for touch in within(Space::Shared) {
            counts.shared_bytes += bytes(&touch);
            counts.bank_conflicts += self.conflicts(&touch, banks(chip));
        }
        counts.scratch_bytes = within(Space::Scratch).map(|touch| bytes(&touch)).sum();

        let line = cache_line(chip);
        self.units.clear();
        for touch in within(Space::Global).filter(|touch| touch.known.is_some_and(|it| it.allocation.is_data)) {
            counts.device_bytes += bytes(&touch);
            self.units.extend(touch.each().flat_map(|(_, at)| at / line..(at + touch.size).div_ceil(line)));
        }
        self.units.sort_unstable();
        self.units.dedup();
        counts.cache_line_bytes = line * self.units.len() as u64;
        *self.by_pc.entry(event.effects.pc).or_default() += counts;
    }

    /// In one pass each bank serves one word, to as many neighbouring lanes as the banks could serve in all.
    fn conflicts(&mut self, touch: &Touch<'_>, banks: u64) -> u64 {
        let together = (banks / touch.size.div_ceil(4).next_power_of_two()) as usize;
        let passes = |first: usize| {
            let lanes = touch.each().filter(|(lane, _)| (first..first + together).contains(lane));
            self.units.clear();
            self.units.extend(lanes.flat_map(|(_, address)| address / 4..(address + touch.size).div_ceil(4)));
            self.units.sort_unstable_by_key(|word| (word % banks, *word));
            self.units.dedup();
            self.units.chunk_by(|a, b| a % banks == b % banks).map(|words| words.len() as u64).max().unwrap_or(1)
        };
        (0..64).step_by(together).map(passes).map(|passes| passes - 1).sum()
    }
}
