//! What a launch executed, by source line.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::AddAssign;

use super::{Class, Line};

const CLASSES: [(Class, &str); 7] = [
    (Class::Vector, "vector"),
    (Class::Matrix, "matrix"),
    (Class::Scalar, "scalar"),
    (Class::Memory, "memory"),
    (Class::ScalarMemory, "s-memory"),
    (Class::Shared, "shared"),
    (Class::Control, "control"),
];

/// Counts for a launch or for one source line. An instruction counts once for its whole wave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    pub(super) by_class: [u64; CLASSES.len()],
    /// The bytes of global memory that lanes asked for, without the kernel's arguments and constants.
    pub device_bytes: u64,
    /// The bytes of the cache lines that those lie in. Each instruction counts a line once, as if nothing were cached.
    pub cache_line_bytes: u64,
    /// The bytes of shared memory that lanes asked for.
    pub shared_bytes: u64,
    /// The bytes of scratch that lanes asked for: spilled registers, and arrays that are indexed at run time.
    pub scratch_bytes: u64,
    /// The extra passes that shared memory needs, because lanes that go together want different words of one bank.
    pub bank_conflicts: u64,
    /// The lanes of all vector, matrix, memory and shared instructions.
    pub lanes: u64,
    /// How many of those were switched off.
    pub idle_lanes: u64,
}

impl Counts {
    /// The instructions of one class.
    pub fn of(&self, class: Class) -> u64 {
        self.by_class[class as usize]
    }

    /// The instructions of all classes.
    pub fn instructions(&self) -> u64 {
        self.by_class.iter().sum()
    }

    fn cells(&self) -> Vec<String> {
        let memory = [self.device_bytes, self.cache_line_bytes, self.shared_bytes, self.scratch_bytes];
        let numbers = self.by_class.into_iter().chain(memory).chain([self.bank_conflicts]);
        let idle = format!("{:.0}%", 100.0 * self.idle_lanes as f64 / self.lanes.max(1) as f64);
        numbers.map(|number| number.to_string()).chain([idle]).collect()
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.by_class.iter_mut().zip(other.by_class).for_each(|(own, other)| *own += other);
        self.device_bytes += other.device_bytes;
        self.cache_line_bytes += other.cache_line_bytes;
        self.shared_bytes += other.shared_bytes;
        self.scratch_bytes += other.scratch_bytes;
        self.bank_conflicts += other.bank_conflicts;
        self.lanes += other.lanes;
        self.idle_lanes += other.idle_lanes;
    }
}

/// The counts of one launch. It displays as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchCounts {
    /// The kernel's name.
    pub kernel: String,
    /// The processor that ran it.
    pub processor: &'static str,
    /// For the whole launch.
    pub total: Counts,
    /// For each line of the user's source, with what it calls in headers. Code without a line table has none.
    pub lines: BTreeMap<Line, Counts>,
}

impl fmt::Display for LaunchCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let others = ["device-B", "lines-B", "shared-B", "scratch-B", "conflicts", "idle"];
        let heads = CLASSES.iter().map(|(_, name)| *name).chain(others).map(String::from).collect();
        let mut rows: Vec<(String, Vec<String>)> = vec![("line".into(), heads)];
        rows.extend(self.lines.iter().map(|(line, counts)| (line.to_string(), counts.cells())));
        rows.push(("total".into(), self.total.cells()));

        write!(f, "kernel `{}` on {}: these are counts, not times", self.kernel, self.processor)?;
        let label_width = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0);
        let width = |column: usize| rows.iter().map(|(_, cells)| cells[column].len()).max().unwrap_or(0);
        let widths = Vec::from_iter((0..rows[0].1.len()).map(width));
        for (label, cells) in &rows {
            write!(f, "\n{label:label_width$}")?;
            cells.iter().zip(&widths).try_for_each(|(cell, width)| write!(f, " {cell:>width$}"))?;
        }
        Ok(())
    }
}
