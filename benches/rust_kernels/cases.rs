//! The four pairs of kernels, on the same inputs.

use hip::{Buffer, Device, Grid, Result, Stream};

mod rust {
    hip::include_kernels!("rust");
}

mod twins {
    hip::include_kernels!("twins");
}

#[derive(Clone, Copy, Debug)]
pub enum Case {
    Saxpy,
    Sum,
    Softmax,
    Product,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Rust,
    Cpp,
}

/// The inputs are `height` rows of `width`. The product multiplies two squares of `side`, which they must hold.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub width: usize,
    pub height: usize,
    pub side: usize,
    /// For the sum.
    pub blocks: usize,
}

pub struct Bench {
    pub stream: Stream,
    rust: rust::Kernels,
    twins: twins::Kernels,
    sizes: Sizes,
    input: Buffer<f32>,
    output: Buffer<f32>,
}

impl Case {
    pub const ALL: [Self; 4] = [Self::Saxpy, Self::Sum, Self::Softmax, Self::Product];
}

impl Bench {
    pub fn new(device: &Device, sizes: Sizes) -> Result<Self> {
        let (stream, mut generator) = (device.stream()?, fastrand::Rng::with_seed(1));
        let row = Vec::from_iter((0..=sizes.width).map(|_| generator.f32()));
        let input = stream.upload(&row.repeat(sizes.height)[..sizes.width * sizes.height])?;
        let output = stream.zeros(input.len())?;
        Ok(Self {
            rust: rust::Kernels::load(device)?,
            twins: twins::Kernels::load(device)?,
            stream,
            sizes,
            input,
            output,
        })
    }

    pub fn launch(&mut self, case: Case, language: Language) -> Result<()> {
        let Self { stream, rust, twins, sizes: Sizes { width, height, side, blocks }, input, output } = self;
        let (input, width, height, side, len) = (&*input, *width, *height, *side, input.len());
        let (grid, output) = match case {
            Case::Saxpy => (Grid::cover(len, 256)?, output.view_mut()),
            Case::Sum => (Grid::new(*blocks, 256)?, output.slice_mut(..*blocks)?),
            Case::Softmax => (Grid::new(height, 256)?, output.view_mut()),
            Case::Product => (Grid::cover((side, side), (16, 16))?, output.slice_mut(..side * side)?),
        };
        if language == Language::Rust {
            return match case {
                Case::Saxpy => stream.run(&rust.saxpy, grid, (0.5, input, output)),
                Case::Sum => stream.run(&rust.sum, grid, (input, output)),
                Case::Softmax => stream.run(&rust.softmax, grid, (input, (output, width))),
                Case::Product => stream.run(&rust.product, grid, (input, input, side as u32, (output, side))),
            };
        }
        // SAFETY: the sizes are those of the views, and the square's side is a multiple of the tile's.
        unsafe {
            match case {
                Case::Saxpy => stream.launch(&twins.saxpy, grid, (0.5, input, output, len)),
                Case::Sum => stream.launch(&twins.sum, grid, (input, len, output)),
                Case::Softmax => stream.launch(&twins.softmax, grid, (input, output, width, height)),
                Case::Product => stream.launch(&twins.product, grid, (input, input, side as u32, output, side)),
            }
        }
    }

    /// Runs Rust and then C++ once each, and panics unless their results agree.
    pub fn compare(&mut self, case: Case) -> Result<()> {
        let [rust, cpp] = [Language::Rust, Language::Cpp].map(|language| {
            self.stream.fill(&mut self.output, 1.0)?;
            self.launch(case, language)?;
            self.stream.download(&self.output)
        });
        let (rust, cpp) = (rust?, cpp?);
        assert!(rust[0] != 1.0 && rust.iter().zip(cpp).all(|(rust, cpp)| (rust / cpp - 1.0).abs() < 1e-5), "{case:?}");
        Ok(())
    }
}
