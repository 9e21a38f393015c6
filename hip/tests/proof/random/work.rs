//! Operations that write one buffer and read up to two, each with its meaning on the host.

use fastrand::Rng;
use hip::{Device, Grid, In, InOut, Kernel, Queue, Rectangle, Result, View, ViewMut};

use super::memory::{LEN, Model};
use crate::kernels;

const ROWS: Rectangle = Rectangle { width: 3, height: 4, source_pitch: 5, destination_pitch: 8 };

type Mix = (InOut<u32>, In<u32>, In<u32>, u32, u32);

pub struct Kernels {
    mix: Kernel<Mix>,
    slow_copy: Kernel<(InOut<u32>, In<u32>, u32, u32)>,
}

impl Kernels {
    pub fn load(device: &Device, code: &hip::Code) -> Result<Self> {
        let module = device.load(code)?;
        Ok(Self { mix: module.kernel(kernels::mix)?, slow_copy: module.kernel(kernels::slow_copy)? })
    }
}

#[derive(Clone, Copy)]
pub enum Work {
    Fill {
        end: usize,
        value: u32,
    },
    /// A value too wide for the driver's fills, so this takes several calls.
    FillPairs([u32; 2]),
    Copy {
        start: usize,
    },
    CopyRows,
    Mix {
        salt: u32,
    },
    SlowCopy {
        spins: u32,
    },
}

impl Work {
    pub fn random(random: &mut Rng, most_spins: u32) -> Self {
        match random.u8(..12) {
            0 => Self::Fill { end: random.usize(..=LEN), value: random.u32(..) },
            1 => Self::FillPairs([random.u32(..), random.u32(..)]),
            2..5 => Self::Copy { start: random.usize(..=LEN) },
            5 => Self::CopyRows,
            6 => Self::SlowCopy { spins: random.u32(..most_spins) },
            _ => Self::Mix { salt: random.u32(..) },
        }
    }

    pub fn enqueue(
        self,
        queue: &Queue,
        kernels: &Kernels,
        out: ViewMut<'_, u32>,
        [a, b]: [View<'_, u32>; 2],
    ) -> Result<()> {
        let (grid, len) = (Grid::cover(LEN, 32)?, LEN as u32);
        match self {
            Self::Fill { end, value } => queue.fill(out.slice(..end)?, value),
            Self::FillPairs(pair) => queue.fill(out.cast::<[u32; 2]>()?, pair),
            Self::Copy { start } => queue.copy(a.slice(start..)?, out.slice(start..)?),
            Self::CopyRows => queue.copy_2d(a, out, ROWS),
            // SAFETY: the kernel touches `LEN` elements of each buffer, and writes only the first.
            Self::Mix { salt } => unsafe { queue.launch(&kernels.mix, grid, (out, a, b, salt, len)) },
            // SAFETY: as above.
            Self::SlowCopy { spins } => unsafe { queue.launch(&kernels.slow_copy, grid, (out, a, spins, len)) },
        }
    }

    /// The first model is the one that is written.
    pub fn predict(self, models: &[Model; 3]) {
        let [mut out, a, b] = models.each_ref().map(Model::get);
        match self {
            Self::Fill { end, value } => out[..end].fill(value),
            Self::FillPairs(pair) => out = std::array::from_fn(|at| pair[at % 2]),
            Self::Copy { start } => out[start..].copy_from_slice(&a[start..]),
            Self::CopyRows => (0..ROWS.height).for_each(|row| {
                let source = &a[row * ROWS.source_pitch..][..ROWS.width];
                out[row * ROWS.destination_pitch..][..ROWS.width].copy_from_slice(source);
            }),
            Self::Mix { salt } => {
                out = std::array::from_fn(|at| out[at].wrapping_mul(31).wrapping_add(a[at] ^ b[at].wrapping_add(salt)));
            }
            Self::SlowCopy { .. } => out = a,
        }
        models[0].set(out);
    }
}
