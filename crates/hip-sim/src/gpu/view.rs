//! The views of memory that a launch passes, by which accesses are judged and described.

use std::ops::Range;

/// An address this far from every view is not described as one of its elements.
const NEARBY: u64 = 1 << 20;

/// A range of global memory that the kernel was given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    /// Its addresses.
    pub range: Range<u64>,
    /// The bytes of one element, at least 1.
    pub element_size: u64,
    /// Whether the kernel may write to it.
    pub is_writable: bool,
    /// The parameter that points to it, if one does: its position from 1, and its name if the object has that.
    pub parameter: Option<(usize, Option<String>)>,
}

impl View {
    /// The view that holds the address, or else the closest. Overruns are likelier than underruns.
    pub(super) fn nearest(views: &[Self], address: u64) -> Option<&Self> {
        let distance = |view: &Self| match address.checked_sub(view.range.end) {
            Some(beyond) => beyond.saturating_add(1),
            None => view.range.start.saturating_sub(address).saturating_mul(2),
        };
        views.iter().filter(|view| distance(view) < NEARBY).min_by_key(|view| distance(view))
    }

    /// The parameter's name, or its position.
    pub(super) fn argument(&self) -> Option<String> {
        self.parameter.as_ref().map(|(position, name)| name.clone().unwrap_or_else(|| position.to_string()))
    }

    /// Such as "`y`".
    pub(super) fn label(&self) -> String {
        match &self.parameter {
            Some((_, Some(name))) => format!("`{name}`"),
            Some((position, None)) => format!("argument {position}"),
            None => format!("the view at {:#x}", self.range.start),
        }
    }

    /// Such as "element 100 of `y`, which has 100". The size is given for an element that it lacks.
    pub(super) fn element(&self, address: u64) -> String {
        let index = (address.wrapping_sub(self.range.start) as i64).div_euclid(self.element_size as i64);
        let element = format!("element {index} of {}", self.label());
        let len = (self.range.end - self.range.start) / self.element_size;
        if self.range.contains(&address) { element } else { format!("{element}, which has {len}") }
    }
}
