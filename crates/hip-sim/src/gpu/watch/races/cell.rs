//! What is remembered of the accesses to one word.

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Read,
    Write,
    /// An atomic update, other than a swap.
    Atomic,
    /// A swap or a compare-and-swap, from which locks are made.
    Swap,
    /// A write that has turned out to be an atomic store. Most chips have one instruction for both.
    Flag,
}

impl Kind {
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::Atomic | Self::Swap)
    }
}

/// One access. With no `bytes`, it is none.
#[derive(Clone, Copy, Default)]
pub struct Record {
    pub group: u32,
    pub time: u32,
    /// From the kernel's entry.
    pub offset: i32,
    pub thread: u16,
    /// A bit for each byte of the word.
    pub bytes: u8,
    pub kind: Kind,
}

impl Record {
    /// Whether both threads are in one wave, whatever the size of a wave.
    #[inline]
    pub fn is_in_step_with(&self, other: &Self) -> bool {
        self.group == other.group && self.thread / 32 == other.thread / 32
    }

    #[inline]
    fn is_part_of(&self, other: &Self) -> bool {
        self.time == other.time && self.kind == other.kind && self.is_in_step_with(other)
    }
}

/// The last change, and two other accesses by threads that are as far apart as can be had.
///
/// Whoever comes next is one thread, so at least one of two unordered readers is not that thread. Forgetting the rest
/// can hide a race, in a word that many share in mixed ways, and never makes one up.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub records: [Record; 3],
    /// What the last plain writes stored.
    pub value: u32,
    /// The number of the latest release that wrote here.
    pub release: u32,
}

impl Cell {
    /// The accesses of `new`'s workgroup before `horizon` are ordered before it.
    #[inline(always)]
    pub fn add_read(&mut self, new: Record, horizon: u32) {
        let [_, first, second] = &mut self.records;
        let is_ours = |old: &Record| old.group == new.group;
        let is_spent = first.bytes == 0 || first.is_in_step_with(&new) || is_ours(first) && first.time < horizon;
        let keeps_a_stranger = is_ours(first) && second.bytes != 0 && !is_ours(second);
        let slot = if is_spent || keeps_a_stranger { first } else { second };
        if slot.is_part_of(&new) && slot.bytes != 0 {
            slot.bytes |= new.bytes;
        } else {
            *slot = new;
        }
    }

    /// For a write or an atomic. An atomic that `returns` the old value comes after the atomics before it.
    #[inline]
    pub fn add_change(&mut self, new: Record, returns: bool, horizon: u32) {
        if self.records[0].is_part_of(&new) && self.records[0].bytes != 0 {
            self.records[0].bytes |= new.bytes;
            return;
        }
        for old in &mut self.records {
            if !new.kind.is_atomic() || old.kind.is_atomic() && (returns || old.is_in_step_with(&new)) {
                old.bytes &= !new.bytes;
            }
        }
        let previous = std::mem::replace(&mut self.records[0], new);
        if previous.bytes != 0 {
            self.add_read(previous, horizon);
        }
    }
}

/// The bits of a word's bytes that have a bit in `bytes`.
#[inline]
pub fn bits_of(bytes: u8) -> u32 {
    (u32::from(bytes).wrapping_mul(0x0020_4081) & 0x0101_0101) * 0xff
}
