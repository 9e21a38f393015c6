//! Running the uses, and comparing what `probe.h` recorded.

use hip::object::CodeObject;
use hip::{Code, Device, Grid, In, InOut};

use super::api::Use;
use super::excuses::Difference;

const THREADS: usize = 64;
const RECORD: usize = 16;
/// The end of a record is where `cell` keeps its arguments.
const CELLS: usize = 4;

/// Every bit of its payload is set, as in the one NaN that NVIDIA's conversions give.
const NAN: f64 = f64::from_bits(u64::MAX >> 1);

/// Ties, and the edges of each format.
#[rustfmt::skip]
const REALS: [f64; 32] = [
    0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 2.0, 3.0, -3.0, 0.1, -0.3, 0.7, 0.999, 1.001, 7.3, -9.75, 33.3, 99.5,
    1e-3, 460.0, 2049.0, 65519.0, -1e10, 1e30, 3e-7, 1e-40, f64::INFINITY, f64::NEG_INFINITY, NAN,
];
#[rustfmt::skip]
const INTEGERS: [i64; 32] = [
    0, 1, -1, 2, 3, -3, 5, 7, 8, 13, 31, 32, 33, 63, 64, -100, 255, 2049, 2051, -4099, 0x7fff, 65519, 0x80_0001, 16777217,
    -16777219, 0x7fff_ffff, -0x7fff_ffff, 0x1234_5678, 0x9abc_def1, 0x20_0000_0000_0001, i64::MAX, -0x1357_9bdf_2468_ace1,
];

/// The bytes of `Inputs`.
fn inputs() -> Vec<u64> {
    let small = REALS.map(|real| if real.abs() < 100.0 { real } else { 4.5 });
    let reals = [REALS, small, small.map(f64::abs)].into_iter().flatten().map(f64::to_bits);
    reals.chain(INTEGERS.map(i64::cast_unsigned)).collect()
}

/// The records of the uses that were compiled to `bytes`.
pub fn run(gpu: &Device, bytes: Vec<u8>, uses: &[&Use]) -> hip::Result<Vec<u64>> {
    let (module, stream) = (gpu.load(&Code::from_bytes(&bytes[..])?)?, gpu.stream()?);
    let (inputs, mut records) = (stream.upload(&inputs())?, stream.zeros(uses.len() * THREADS * RECORD)?);
    for kernel in CodeObject::parse(bytes).unwrap().kernels() {
        let first: usize = kernel.name.trim_start_matches("uses_").parse().unwrap();
        let kernel = module.kernel::<(In<u64>, InOut<u64>)>(&kernel.name)?;
        // SAFETY: each thread of each use has a record.
        unsafe { stream.launch(&kernel, Grid::new(1, THREADS)?, (&inputs, &mut records))? };
        stream.synchronize().unwrap_or_else(|error| panic!("from {} on: {error}", uses[first].name));
    }
    stream.download(&records)
}

/// The kind of difference between two recorded lanes, which are a type and a value.
fn difference(theirs: &[u64], ours: &[u64]) -> Option<(&'static str, String)> {
    let (digits, expected, found) = (theirs[0] as u8, f64::from_bits(theirs[1]), f64::from_bits(ours[1]));
    if theirs[0] != ours[0] {
        Some(("type", format!("has size, alignment, sign and digits {:08x}, not {:08x}", ours[0], theirs[0])))
    } else if theirs[1] == ours[1] || (digits != 0 && expected.is_nan() && found.is_nan()) {
        None
    } else if digits == 0 {
        Some(("value", format!("is {:#x}, not {:#x}", ours[1], theirs[1])))
    } else {
        let is_close =
            (found - expected).abs() <= expected.abs() * 2f64.powi(3 - i32::from(digits)) && expected.is_finite();
        Some((if is_close { "rounding" } else { "value" }, format!("is {found:e}, not {expected:e}")))
    }
}

/// The first difference of each kind in each use.
pub fn compare<'a>(chip: &str, expected: &[u64], found: &[u64], uses: &[&'a Use]) -> Vec<Difference<'a>> {
    let mut differences: Vec<Difference> = Vec::new();
    for (index, (expected, found)) in expected.chunks(RECORD).zip(found.chunks(RECORD)).enumerate() {
        let (used, thread) = (uses[index / THREADS], index % THREADS);
        let lanes = expected[..RECORD - CELLS].chunks(2).zip(found.chunks(2));
        for (kind, detail) in lanes.filter_map(|(expected, found)| difference(expected, found)) {
            if !differences.iter().any(|known| (known.kind, known.used) == (kind, used)) {
                differences.push(Difference { kind, used, detail: format!("{detail} in thread {thread} on {chip}") });
            }
        }
    }
    differences
}
