//! Finds an index that runs out of one `__shared__` array and stays within shared memory.
//!
//! No object says where its arrays lie, but the source says which one an instruction names. So something has overrun if
//! instructions that name different arrays meet, or if those of one array reach further than it is long.

use std::collections::BTreeMap;

use super::event::{Event, Touch};
use crate::gpu::fault::{Place, Trap};
use crate::gpu::launch::Launch;
use crate::gpu::{Access, Check, FaultKind, SharedArray, Subscript};

/// LLVM aligns an array of this size or more to it, and a smaller one to the next power of two.
const ALIGNMENT: u64 = 16;

/// The lowest and the highest address at which one instruction has accessed shared memory.
#[derive(Clone, Copy)]
struct Extent {
    low: (u64, Place),
    high: (u64, Place),
    size: u64,
    access: Access,
}

impl Extent {
    fn widen(&mut self, other: &Self) {
        self.low = if other.low.0 < self.low.0 { other.low } else { self.low };
        self.high = if other.high.0 > self.high.0 { other.high } else { self.high };
    }

    /// A load may have been widened past the array's end.
    fn end(&self) -> u64 {
        self.high.0 + if self.access == Access::Read { 1 } else { self.size }
    }

    fn meets(&self, other: &Self) -> bool {
        self.low.0 < other.end() && other.low.0 < self.end()
    }

    fn is_indexed(&self) -> bool {
        self.low.0 < self.high.0
    }

    /// Whether the access is what the source has at its place.
    fn suits(&self, subscript: &Subscript) -> bool {
        // Accesses at fixed addresses may have been joined across two variables.
        let is_single = self.is_indexed() || self.size <= 4;
        is_single
            && (self.access == Access::Read && subscript.loads || self.access == Access::Write && subscript.stores)
    }
}

/// By the address of each instruction.
#[derive(Default)]
pub struct Extents(BTreeMap<u64, Extent>);

impl Extents {
    pub fn note(&mut self, event: &Event<'_>, touch: &Touch<'_>) {
        // The two parts of one instruction may name different arrays.
        if touch.memory.parts.len() > 1 {
            return;
        }
        let keys = touch.each_distinct().map(|(lane, address)| address << 8 | lane as u64);
        let (low, high) = keys.fold((u64::MAX, 0), |(low, high), key| (key.min(low), key.max(high)));
        let (size, access) = (touch.size, touch.memory.access);
        let action = if access == Access::Read { "read" } else { "written" };
        let [low, high] = [low, high].map(|key| (key >> 8, event.place(action, key as usize & 255)));
        self.add(event.effects.pc, Extent { low, high, size, access });
    }

    fn add(&mut self, pc: u64, extent: Extent) {
        self.0.entry(pc).or_insert(extent).widen(&extent);
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(pc, extent)| self.add(pc, extent));
    }

    pub fn overruns(self, launch: &Launch<'_>) -> Vec<Trap> {
        let named = self.named(launch);
        let mut traps = Vec::new();
        for (index, (array, extent)) in named.iter().enumerate() {
            if named[..index].iter().all(|(earlier, _)| earlier != array) {
                let own = named.iter().filter(|(other, _)| other == array).map(|(_, extent)| *extent);
                traps.extend(beyond_its_size(array, &Vec::from_iter(own)));
            }
            let meets =
                |(other, theirs): &&(SharedArray, Extent)| other.position != array.position && extent.meets(theirs);
            traps.extend(named[..index].iter().find(meets).map(|other| meeting([&named[index], other])));
        }
        traps
    }

    /// The extents of the instructions that surely name an array.
    fn named(self, launch: &Launch<'_>) -> Vec<(SharedArray, Extent)> {
        let intents = launch.memory.intents(&Vec::from_iter(self.0.keys().copied()));
        let all = intents.into_iter().zip(self.0.into_values());
        let all = all.filter_map(|(intent, extent)| Some((intent.subscript.filter(|it| extent.suits(it))?, extent)));
        let (sure, mut doubtful): (Vec<_>, Vec<_>) =
            all.partition(|(subscript, extent)| subscript.is_own || extent.access == Access::Write);
        doubtful
            .retain(|(it, extent)| sure.iter().any(|(other, theirs)| it.array == other.array && extent.meets(theirs)));
        sure.into_iter().chain(doubtful).map(|(subscript, extent)| (subscript.array, extent)).collect()
    }
}

fn beyond_its_size(array: &SharedArray, extents: &[Extent]) -> Option<Trap> {
    // An array that has only constant indices may have been split into variables.
    let bytes = array.bytes.filter(|_| extents.iter().any(Extent::is_indexed))?;
    let lowest = extents.iter().min_by_key(|extent| extent.low.0)?;
    let highest = extents.iter().max_by_key(|extent| extent.end())?;
    let alignment = bytes.min(ALIGNMENT).next_power_of_two();
    let (start, end) = (lowest.low.0, highest.end());
    (end - start + start % alignment > bytes).then(|| {
        let text = format!(
            "an index runs out of `{}`: its {bytes} bytes cannot hold both byte {start} and byte {} of shared memory",
            array.name,
            end - 1,
        );
        overrun(text, [highest.high.1, lowest.low.1])
    })
}

fn meeting(mut pair: [&(SharedArray, Extent); 2]) -> Trap {
    pair.sort_by_key(|(_, extent)| extent.low.0);
    let [(lower, below), (upper, above)] = pair;
    let text = format!(
        "an index runs from one of `{}` and `{}` into the other, since both reach byte {} of shared memory",
        lower.name, upper.name, above.low.0,
    );
    overrun(text, [below.high.1, above.low.1])
}

fn overrun(text: String, places: [Place; 2]) -> Trap {
    let mut trap = Trap::new(FaultKind::Check(Check::Bounds), format!("out of bounds: {text}"));
    trap.0.places = places.into();
    trap
}
