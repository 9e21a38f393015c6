//! Prefix sums.

use std::fmt;
use std::sync::Arc;

use hip::{Device, Grid, Kernel, Module, Queue, Result, Use, View, ViewMut};

use crate::kernels::scan::CODE;
use crate::number::ScanParameters;
use crate::rows::{THREADS, check_lengths};
use crate::{Number, modules};

/// The bytes of sums that a thread holds, and the shape of the tree of totals, as in kernels/scan.hip.
const BYTES_PER_THREAD: usize = 128;
const LEVEL_BITS: usize = 5;
const LEVELS: usize = 5;

/// The kernel for prefix sums of `T`, loaded on one device. Any number of threads and streams may share it.
///
/// ```
/// # let gpu = hip::Runtime::open(hip::Platform::Sim)?.device(0)?;
/// let (scan, stream) = (hip_kernels::Scan::<u32>::new(&gpu)?, gpu.stream()?);
/// let (counts, mut offsets) = (stream.upload(&[3, 1, 4, 1])?, stream.alloc(4)?);
/// scan.exclusive(&stream, &counts, &mut offsets)?;
/// assert_eq!(stream.download(&offsets)?, [0, 3, 4, 8]);
/// # Ok::<(), hip::Error>(())
/// ```
///
/// Sums are kept in [`Number::Total`], and integers wrap around. The same input gives the same bits on every run and
/// every GPU. Floats are added in a tree, so a sum can be less than the one before it by a rounding error.
///
/// # Errors
/// [`InvalidInput`](hip::ErrorKind::InvalidInput) if the lengths differ. The output is then untouched.
pub struct Scan<T: Number> {
    module: Arc<Module>,
    kernel: Kernel<ScanParameters<T, T::Total>>,
}

impl<T: Number> Scan<T> {
    /// Loads the code that suits the device best.
    pub fn new(device: &Device) -> Result<Self> {
        let module = modules::load(device, &CODE)?;
        Ok(Self { kernel: module.kernel(T::SCAN)?, module })
    }

    /// Enqueues `output[i] = input[0] + ... + input[i]`.
    pub fn inclusive<'a>(
        &self,
        queue: &Queue,
        input: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, T::Total>>,
    ) -> Result<()> {
        self.run(queue, input.into(), output.into(), false)
    }

    /// Enqueues `output[i] = input[0] + ... + input[i - 1]`, which starts at 0.
    pub fn exclusive<'a>(
        &self,
        queue: &Queue,
        input: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, T::Total>>,
    ) -> Result<()> {
        self.run(queue, input.into(), output.into(), true)
    }

    fn run(&self, queue: &Queue, input: View<'_, T>, mut output: ViewMut<'_, T::Total>, exclusive: bool) -> Result<()> {
        check_lengths("prefix sum", input.len(), output.len())?;
        queue.prepare(&[Use::read(input), Use::overwrite(&mut output)])?;
        if input.is_empty() {
            return Ok(());
        }
        let tiles = input.len().div_ceil(THREADS as usize * BYTES_PER_THREAD / size_of::<T::Total>());
        // A grid has fewer than 2²⁴ such blocks, which is 512 GiB of sums, and within the tree's reach.
        let grid = Grid::new(u32::try_from(tiles).unwrap_or(u32::MAX), THREADS)?;
        let nodes: usize = (0..LEVELS).map(|level| (tiles >> (level * LEVEL_BITS)) + 1).sum();
        let mut state = queue.zeros(1 + nodes * size_of::<T::Total>() / 4)?;
        let arguments = (input, output, &mut state, input.len() as u64, tiles as u32, exclusive);
        // SAFETY: both arrays have that length, and each block takes one tile. The state is a counter and the tree,
        // zeroed, and the kernel reaches it only by atomic operations.
        unsafe { queue.launch(&self.kernel, grid, arguments) }
    }
}

impl<T: Number> fmt::Debug for Scan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scan").field("target", &self.module.choice().target()).finish_non_exhaustive()
    }
}
