//! Positions and sizes.

/// A position or a size in three dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Dim3 {
    pub x: usize,
    pub y: usize,
    pub z: usize,
}

impl Dim3 {
    #[inline(always)]
    pub(crate) fn new(x: u32, y: u32, z: u32) -> Self {
        Self { x: x as usize, y: y as usize, z: z as usize }
    }
}
