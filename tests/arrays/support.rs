use std::fmt::Debug;
use std::ops::Deref;
use std::thread;

use hip::sim::Machine;
use hip::{Buffer, Device, ErrorKind, Platform, Pod, Runtime, Stream, View, ViewMut, bf16, f16};
use hip_kernels::Number;

/// Lengths around the edges of a pack, a group of lanes, a tile and a piece.
pub const LENGTHS: [usize; 14] = [1, 2, 3, 4, 17, 64, 100, 513, 1000, 4096, 4099, 8192, 8193, 20_004];

/// A stream. On a simulated GPU, it fails the test if there was a race, a fault or a misuse.
pub struct Gpu(Stream);

impl Gpu {
    pub fn new() -> Self {
        match Platform::from_env().unwrap() {
            Some(platform) => Self::on(&Runtime::open(platform).unwrap()),
            None => Self::simulated("gfx942"),
        }
    }

    pub fn simulated(target: &str) -> Self {
        Self::on(&Runtime::simulated(Machine::new([target.parse().unwrap()])).unwrap())
    }

    pub fn on(runtime: &Runtime) -> Self {
        Self(runtime.best_for(hip_kernels::code()).unwrap().stream().unwrap())
    }

    pub fn load<K>(&self, new: fn(&Device) -> hip::Result<K>) -> K {
        new(self.device()).unwrap()
    }

    /// Runs an operation on `input`, and returns its `len` results. Both lie `offset` elements into their buffers,
    /// and what lies around the results must not change.
    pub fn apply<T: Pod, U: Value>(
        &self,
        input: &[T],
        len: usize,
        offset: usize,
        operation: impl for<'a> FnOnce(View<'a, T>, ViewMut<'a, U>) -> hip::Result<()>,
    ) -> Vec<U> {
        let input = self.upload(&[&vec![T::zeroed(); offset], input].concat()).unwrap();
        let mut output = self.upload(&vec![U::of(77.0); offset + len + 4]).unwrap();
        operation(input.slice(offset..).unwrap(), output.slice_mut(offset..offset + len).unwrap()).unwrap();
        let mut around = self.download(&output).unwrap();
        let results = Vec::from_iter(around.drain(offset..offset + len));
        assert!(around.iter().all(|&x| x == U::of(77.0)), "written outside the output: {around:?}");
        results
    }

    /// Checks that an operation on an output of `len` elements is refused with `message`, and writes nothing.
    pub fn refuses<U: Value>(&self, len: usize, message: &str, operation: impl Fn(&mut Buffer<U>) -> hip::Result<()>) {
        let before = vec![U::of(77.0); len];
        let mut output = self.upload(&before).unwrap();
        let error = operation(&mut output).unwrap_err();
        assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::InvalidInput, message));
        assert_eq!(self.download(&output).unwrap(), before);
    }
}

impl Deref for Gpu {
    type Target = Stream;

    fn deref(&self) -> &Stream {
        &self.0
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if self.device().platform() == Platform::Sim && !thread::panicking() {
            self.device().synchronize().unwrap();
            assert_eq!(hip::sim::inspect(self.device().as_raw()).unwrap().problems(), [""; 0]);
        }
    }
}

/// A number that the host can make and compare.
pub trait Value: Number + PartialOrd + Debug {
    fn of(x: f64) -> Self;
    fn get(self) -> f64;
}

macro_rules! values {
    ($($primitive:ty)*; $($narrow:ty)*) => {
        $(impl Value for $primitive {
            fn of(x: f64) -> Self {
                x as Self
            }
            fn get(self) -> f64 {
                self as f64
            }
        })*
        $(impl Value for $narrow {
            fn of(x: f64) -> Self {
                Self::from_f64(x)
            }
            fn get(self) -> f64 {
                self.to_f64()
            }
        })*
    };
}
values!(f32 f64 u8 i32 u32 i64 u64; f16 bf16);

/// Integers from -100 to 100, or from 0 in an unsigned type. Each type holds them, and their sums, exactly.
pub fn integers<T: Value>(len: usize) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    Vec::from_iter((0..len).map(|_| T::of(random.i32(-100..=100).into())))
}

/// Numbers from 0 to `scale`, whose sums depend on the order of addition.
pub fn fractions<T: Value>(len: usize, scale: f64) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    Vec::from_iter((0..len).map(|_| T::of(random.f64() * scale)))
}

/// Calls a generic function for each type.
macro_rules! in_each_type {
    ($check:ident $arguments:tt) => {
        in_each_type!($check $arguments: f32, f64, hip::f16, hip::bf16, u8, i32, u32, i64, u64)
    };
    ($check:ident $arguments:tt: $($type:ty),*) => {{ $($check::<$type> $arguments;)* }};
}
pub(crate) use in_each_type;
