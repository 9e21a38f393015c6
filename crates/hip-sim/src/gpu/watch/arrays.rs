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
    /// The instruction has two parts, which may name different arrays.
    is_paired: bool,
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
        is_single && subscript.accesses.contains(&self.access)
    }
}

/// By the address of each instruction, and its part.
#[derive(Default)]
pub struct Extents(BTreeMap<(u64, usize), Extent>);

impl Extents {
    pub fn note(&mut self, event: &Event<'_>, touch: &Touch<'_>) {
        let keys = touch.each_distinct().map(|(lane, address)| address << 8 | lane as u64);
        let (low, high) = keys.fold((u64::MAX, 0), |(low, high), key| (key.min(low), key.max(high)));
        let (size, access) = (touch.size, touch.memory.access);
        let action = match access {
            Access::Write => "written",
            Access::Atomic => "updated",
            _ => "read",
        };
        let [low, high] = [low, high].map(|key| (key >> 8, event.place(action, key as usize & 255)));
        let is_paired = touch.memory.parts.len() > 1;
        self.add((event.effects.pc, touch.part), Extent { low, high, size, access, is_paired });
    }

    fn add(&mut self, part: (u64, usize), extent: Extent) {
        self.0.entry(part).or_insert(extent).widen(&extent);
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(part, extent)| self.add(part, extent));
    }

    pub fn overruns(self, launch: &Launch<'_>) -> Vec<Trap> {
        let (named, doubtful) = self.named(launch);
        let mut traps = Vec::new();
        for (index, (array, extent)) in named.iter().enumerate() {
            if named[..index].iter().all(|(earlier, _)| earlier != array) {
                let own = named.iter().filter(|(other, _)| other == array).map(|(_, extent)| *extent);
                traps.extend(beyond_its_size(array, &Vec::from_iter(own), launch));
            }
            let meets = |(other, theirs): &&Named| other.position != array.position && extent.meets(theirs);
            traps.extend(named[..index].iter().find(meets).map(|other| meeting([&named[index], other])));
        }
        // What is too much for the largest array is so for any.
        let is_largest =
            |array: &SharedArray| all_sizes(array, launch).is_some_and(|all| all.iter().max() == array.bytes.as_ref());
        let of_largest = doubtful.iter().filter(|(array, _)| is_largest(array));
        traps.extend(of_largest.filter_map(|(array, extent)| beyond_its_size(array, &[*extent], launch)));
        traps
    }

    /// The extents of the instructions that surely name an array, and of those that may name another than it seems.
    fn named(self, launch: &Launch<'_>) -> (Vec<Named>, Vec<Named>) {
        let subscripts = launch.memory.subscripts(&Vec::from_iter(self.0.keys().map(|&(pc, _)| pc)));
        let (mut sure, mut doubtful) = (Vec::new(), Vec::new());
        for (subscript, extent) in subscripts.into_iter().zip(self.0.into_values()) {
            let Some(subscript) = subscript.filter(|subscript| extent.suits(subscript)) else { continue };
            let is_sure = !extent.is_paired && (subscript.is_own || extent.access != Access::Read);
            let list = if is_sure { &mut sure } else { &mut doubtful };
            list.push((subscript.array, extent));
        }
        let is_confirmed =
            |(array, extent): &Named| sure.iter().any(|(other, theirs)| array == other && extent.meets(theirs));
        let (confirmed, doubtful): (Vec<_>, _) = doubtful.into_iter().partition(is_confirmed);
        ([sure, confirmed].concat(), doubtful)
    }
}

type Named = (SharedArray, Extent);

/// The sizes of all arrays in shared memory, if those beside this one fill it with no gap, up to a few scalars.
fn all_sizes<'a>(array: &'a SharedArray, launch: &Launch<'_>) -> Option<&'a [u64]> {
    let sizes = array.siblings.as_deref().filter(|sizes| sizes.iter().all(|size| size % ALIGNMENT == 0))?;
    let rest =
        sizes.iter().try_fold(launch.descriptor.shared_bytes.into(), |rest: u64, &size| rest.checked_sub(size))?;
    (rest < ALIGNMENT).then_some(sizes)
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

fn beyond_its_size(array: &SharedArray, extents: &[Extent], launch: &Launch<'_>) -> Option<Trap> {
    // An array that has only constant indices may have been split into variables.
    let bytes = array.bytes.filter(|&bytes| bytes > 0 && extents.iter().any(Extent::is_indexed))?;
    let lowest = extents.iter().min_by_key(|extent| extent.low.0)?;
    let highest = extents.iter().max_by_key(|extent| extent.end())?;
    let alignment = match all_sizes(array, launch) {
        Some(sizes) => sizes.iter().copied().fold(bytes, common_divisor),
        None => bytes.min(ALIGNMENT).next_power_of_two(),
    };
    let (start, end) = (lowest.low.0, highest.end());
    (end - start + start % alignment > bytes).then(|| {
        let (name, last) = (&array.name, end - 1);
        let text = format!(
            "an index runs out of `{name}`: its {bytes} bytes cannot hold both byte {start} and byte {last} of \
             shared memory"
        );
        overrun(text, [highest.high.1, lowest.low.1])
    })
}

fn meeting(mut pair: [&Named; 2]) -> Trap {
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
