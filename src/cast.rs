//! Conversions from one type of number to another.

use std::fmt;
use std::sync::Arc;

use hip::{Device, Grid, Kernel, Module, Queue, Result, Use, View, ViewMut};

use crate::kernels::cast::CODE;
use crate::number::CastParameters;
use crate::rows::{THREADS, check_lengths};
use crate::{Number, modules};

/// The elements that a block converts at once. Past the most blocks, each takes several tiles.
const TILE: usize = 2048;
const MOST_BLOCKS: usize = 1 << 20;

/// The kernel that converts arrays of `T`, loaded on one device. Any number of threads and streams may share it.
///
/// ```
/// # let gpu = hip::Runtime::open(hip::Platform::Sim)?.device(0)?;
/// let (cast, stream) = (hip_kernels::Cast::<f32>::new(&gpu)?, gpu.stream()?);
/// let (floats, mut bytes) = (stream.upload(&[1.9, -4.0, 300.0])?, stream.alloc::<u8>(3)?);
/// cast.run(&stream, &floats, &mut bytes)?;
/// assert_eq!(stream.download(&bytes)?, [1, 0, 255]);
/// # Ok::<(), hip::Error>(())
/// ```
pub struct Cast<T: Number> {
    module: Arc<Module>,
    kernel: Kernel<CastParameters<T>>,
}

impl<T: Number> Cast<T> {
    /// Loads the code that suits the device best.
    pub fn new(device: &Device) -> Result<Self> {
        let module = modules::load(device, &CODE)?;
        Ok(Self { kernel: module.kernel(T::CAST)?, module })
    }

    /// Enqueues `output[i] = input[i] as U`.
    ///
    /// As in Rust, a conversion to a float rounds to nearest even. One from a float to an integer rounds towards zero
    /// and saturates, and NaN gives 0. One between integers wraps around. A 64-bit integer reaches a 16-bit float by
    /// way of `f64`.
    ///
    /// # Errors
    /// [`InvalidInput`](hip::ErrorKind::InvalidInput) if the lengths differ. The output is then untouched.
    pub fn run<'a, U: Number>(
        &self,
        queue: &Queue,
        input: impl Into<View<'a, T>>,
        output: impl Into<ViewMut<'a, U>>,
    ) -> Result<()> {
        let (input, mut output) = (input.into(), output.into());
        check_lengths("cast", input.len(), output.len())?;
        queue.prepare(&[Use::read(input), Use::overwrite(&mut output)])?;
        if input.is_empty() {
            return Ok(());
        }
        let grid = Grid::new(input.len().div_ceil(TILE).min(MOST_BLOCKS) as u32, THREADS)?;
        // SAFETY: both arrays have that length, the tag names the output's type, and each element has one thread.
        unsafe { queue.launch(&self.kernel, grid, (input, output.cast::<u8>()?, U::TYPE, input.len() as u64)) }
    }
}

impl<T: Number> fmt::Debug for Cast<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cast").field("target", &self.module.choice().target()).finish_non_exhaustive()
    }
}
