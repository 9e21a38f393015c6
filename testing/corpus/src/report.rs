//! What was checked, and what was wrong.

use std::fmt;
use std::iter::Sum;

#[derive(Default)]
pub struct Report {
    pub objects: usize,
    /// Instructions that were held against `llvm-mc`.
    pub instructions: usize,
    /// Kernels that were held against the host.
    pub runs: usize,
    pub failures: Vec<String>,
}

impl Sum for Report {
    fn sum<I: Iterator<Item = Self>>(reports: I) -> Self {
        reports.fold(Self::default(), |total, report| Self {
            objects: total.objects + report.objects,
            instructions: total.instructions + report.instructions,
            runs: total.runs + report.runs,
            failures: [total.failures, report.failures].concat(),
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { objects, instructions, runs, failures } = self;
        write!(f, "{objects} objects, {instructions} instructions decoded, {runs} kernels run: ")?;
        write!(f, "{} failures", failures.len())
    }
}
