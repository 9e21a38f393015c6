//! What the source says of an instruction, and its machine code does not.

use super::Access;

/// The default is for an instruction whose source is not at hand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Intent {
    /// It is an atomic load or store.
    pub is_atomic: bool,
    /// Its function has those, so it may be one if it was given a neighbour's line.
    pub is_near_atomics: bool,
    /// It is in the condition of a loop that does nothing but wait.
    pub is_waiting: bool,
    /// Its function is the same for any size of wave.
    pub ignores_wave_size: bool,
}

/// A use of one element of a `__shared__` array.
#[derive(Clone, Debug)]
pub struct Subscript {
    /// The array.
    pub array: SharedArray,
    /// The kinds of access at this place that go to that element.
    pub accesses: &'static [Access],
    /// Whether the place is surely the instruction's own. A load that was moved has that of the instruction before it.
    pub is_own: bool,
}

/// A `__shared__` array, as it was declared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SharedArray {
    /// Its name.
    pub name: String,
    /// The line and the column of the name. An `extern` array has none.
    pub position: Option<(u32, u32)>,
    /// Its size, if that is plain to see.
    pub bytes: Option<u64>,
    /// The sizes of all `__shared__` arrays of the function that declares it, if each is.
    pub siblings: Option<Vec<u64>>,
}
