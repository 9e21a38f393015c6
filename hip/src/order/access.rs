//! What an operation does to each resource that it uses.

use super::{Held, Place};
use crate::{Error, Result};

/// How an access is ordered: reads run side by side, and a write runs alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    Read,
    Write,
}

/// A range of addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub const ALL: Self = Self { start: 0, end: usize::MAX };

    #[inline]
    pub fn new<T>(address: *const T, bytes: usize) -> Self {
        let start = address.expose_provenance();
        Self { start, end: start + bytes }
    }

    /// The addresses that are in both, if there are any.
    #[inline]
    pub fn intersection(self, other: Self) -> Option<Self> {
        let common = Self { start: self.start.max(other.start), end: self.end.min(other.end) };
        (common.start < common.end).then_some(common)
    }
}

/// One resource of an operation, and how it is used. It is `pub` only for the sealed traits of a launch.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub(crate) resource: &'a Held,
    pub(crate) mode: Mode,
    pub(crate) span: Span,
    /// For the simulator's reports, or 0 if it is unknown.
    pub(crate) element_size: u32,
    /// Whether the operation changes the span. A module's global is ordered as written even when it is only read.
    pub(crate) is_write: bool,
    /// Whether bytes of the span that nothing has written must be zeroed first.
    pub(crate) needs_contents: bool,
}

impl<'a> Access<'a> {
    /// For all of a resource, such as a module, or a buffer that a graph uses.
    #[inline]
    pub(crate) fn whole(resource: &'a Held, mode: Mode) -> Self {
        Self { resource, mode, span: Span::ALL, element_size: 0, is_write: false, needs_contents: false }
    }

    /// For a view. Nothing is zeroed, and a write counts as covering the whole span.
    #[inline]
    pub(crate) fn part(resource: &'a Held, span: Span, mode: Mode) -> Self {
        let is_write = mode == Mode::Write;
        // Any kernel of a module may write its globals, and a launch counts as a read. So reading one excludes them.
        let mode = if resource.place == Place::Module { Mode::Write } else { mode };
        Self { resource, mode, span, element_size: 0, is_write, needs_contents: false }
    }

    /// The same access, for a safe operation that reads the span or writes only some of it.
    #[inline]
    pub(crate) fn initialized(self) -> Self {
        Self { needs_contents: true, ..self }
    }

    /// Two handles to one global are the only way in which safe code gets overlapping views past the borrow checker.
    #[inline]
    pub(crate) fn may_alias(&self) -> bool {
        self.span != Span::ALL && self.resource.place == Place::Module
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        (self.is_write || other.is_write)
            && self.resource.id() == other.resource.id()
            && self.span.intersection(other.span).is_some()
    }
}

/// Refuses an operation that writes memory which another of its arguments covers.
#[inline(always)]
pub(crate) fn check_overlap<'a>(accesses: impl Iterator<Item = Access<'a>> + Clone) -> Result<()> {
    let suspects = accesses.filter(Access::may_alias);
    if suspects.clone().count() < 2 { Ok(()) } else { check_pairs(suspects.collect()) }
}

#[cold]
fn check_pairs(mut accesses: Vec<Access<'_>>) -> Result<()> {
    while let Some(access) = accesses.pop() {
        if accesses.iter().any(|other| access.conflicts_with(other)) {
            return Err(Error::invalid("the memory that an operation writes must not overlap its other arguments"));
        }
    }
    Ok(())
}
