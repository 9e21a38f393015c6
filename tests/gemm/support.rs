use std::thread;

use hip::sim::Machine;
use hip::{Device, Platform, Runtime, Stream};
use hip_kernels::Gemm;

#[path = "../../examples/gemm/check.rs"]
pub mod check;

pub use check::Number;

/// A GPU with the kernels for `T`. A simulated one fails the test if it saw a race, a fault or a misuse.
pub struct Bench<T> {
    pub gemm: Gemm<T>,
    pub stream: Stream,
    pub gpu: Device,
}

impl<T: Number> Bench<T> {
    pub fn new() -> Self {
        match Platform::from_env().unwrap() {
            Some(platform) => Self::on(&Runtime::open(platform).unwrap()),
            None => Self::simulated("gfx1100"),
        }
    }

    pub fn simulated(target: &str) -> Self {
        Self::on(&Runtime::simulated(Machine::new([target.parse().unwrap()])).unwrap())
    }

    pub fn on(runtime: &Runtime) -> Self {
        let gpu = runtime.best_for(hip_kernels::code()).unwrap();
        Self { gemm: Gemm::new(&gpu).unwrap(), stream: gpu.stream().unwrap(), gpu }
    }

    pub fn upload(&self, values: &[f64]) -> hip::Buffer<T> {
        self.stream.upload(&Vec::from_iter(values.iter().copied().map(T::narrow))).unwrap()
    }

    pub fn download(&self, buffer: &hip::Buffer<T>) -> Vec<f64> {
        self.stream.download(buffer).unwrap().into_iter().map(T::widen).collect()
    }
}

impl<T> Drop for Bench<T> {
    fn drop(&mut self) {
        if self.gpu.platform() == Platform::Sim && !thread::panicking() {
            self.gpu.synchronize().unwrap();
            assert_eq!(hip::sim::inspect(self.gpu.as_raw()).unwrap().problems(), [""; 0]);
        }
    }
}

/// Makes four tests of each function that is generic over the element's type.
macro_rules! in_each_type {
    ($($(#[$attribute:meta])* $test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            $(#[$attribute])*
            fn f32() {
                super::$test::<f32>();
            }

            #[test]
            $(#[$attribute])*
            fn f64() {
                super::$test::<f64>();
            }

            #[test]
            $(#[$attribute])*
            fn f16() {
                super::$test::<hip::f16>();
            }

            #[test]
            $(#[$attribute])*
            fn bf16() {
                super::$test::<hip::bf16>();
            }
        }
    )*};
}
pub(crate) use in_each_type;
