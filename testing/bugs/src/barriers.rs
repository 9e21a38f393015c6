//! Takes each barrier in turn out of our own compiled kernels, and tells whether the simulator notices.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_void;
use std::sync::{Mutex, OnceLock};

use hip::sim::gpu::{Chip, disassemble};
use hip::sim::{Gpu, Machine};
use hip::sys::{Table, hipError_t, hipFunction_t, hipModule_t, hipStream_t};
use hip::{Device, ErrorKind, Platform, Runtime, f16};
use hip_kernels::{Element, Gemm, Matrix, Reduce, Scan, Softmax};
use object::{Object, ObjectSection, ObjectSymbol};

use crate::suite::Outcome;

const S_NOP: [u8; 4] = 0xbf80_0000_u32.to_le_bytes();

type Workload = fn(&Device) -> hip::Result<()>;

const PRODUCTS: [Workload; 4] = [
    |gpu| multiply(gpu, 128, true, |value| value),
    |gpu| multiply(gpu, 128, true, f16::from_f32),
    |gpu| multiply(gpu, 4, true, |value| value),
    |gpu| multiply(gpu, 4, false, |value| value),
];

/// Each length of row takes another path through the softmax.
const ROWS: [Workload; 6] = [
    |gpu| {
        let stream = gpu.stream()?;
        Reduce::new(gpu)?.sum_rows(&stream, &stream.upload(&varied(12_000))?, 6000, &mut stream.alloc(2)?)
    },
    |gpu| {
        let stream = gpu.stream()?;
        Reduce::new(gpu)?.argmax_rows(&stream, &stream.upload(&varied(12_000))?, 6000, &mut stream.alloc(2)?)
    },
    |gpu| {
        let stream = gpu.stream()?;
        Scan::new(gpu)?.inclusive(&stream, &stream.upload(&varied(30_000))?, &mut stream.alloc(30_000)?)
    },
    |gpu| softmax(gpu, 3000),
    |gpu| softmax(gpu, 6001),
    |gpu| softmax(gpu, 10_001),
];

fn softmax(gpu: &Device, columns: usize) -> hip::Result<()> {
    let stream = gpu.stream()?;
    Softmax::new(gpu)?.run_in_place(&stream, &mut stream.upload(&varied(2 * columns))?, columns)
}

fn varied(len: usize) -> Vec<f32> {
    (0..len).map(|index| (index * 7919 % 1009) as f32 / 1009.0).collect()
}

fn multiply<T: Element>(gpu: &Device, rows: usize, is_b_transposed: bool, convert: fn(f32) -> T) -> hip::Result<()> {
    const COLUMNS: usize = 128;
    const DEPTH: usize = 200;
    let stream = gpu.stream()?;
    let values = stream.upload(&Vec::from_iter(varied(COLUMNS * DEPTH).into_iter().map(convert)))?;
    let (a, mut c) = (Matrix::row_major(&values, rows, DEPTH), stream.alloc(rows * COLUMNS)?);
    let b = if is_b_transposed { Matrix::column_major } else { Matrix::row_major }(&values, DEPTH, COLUMNS);
    Gemm::new(gpu)?.run(&stream, 1.0, a, b, 0.0, Matrix::row_major(&mut c, rows, COLUMNS))
}

/// The object that was loaded last, and the offset of the barrier to take out of the next.
static LOADED: Mutex<(Vec<u8>, Option<usize>)> = Mutex::new((Vec::new(), None));
static SIMULATOR: OnceLock<Table> = OnceLock::new();

unsafe extern "C" fn load_patched(module: *mut hipModule_t, image: *const c_void) -> hipError_t {
    let (object, offset) = &mut *LOADED.lock().unwrap();
    // SAFETY: `hip` passes a whole ELF file, and the linker ends those with their section headers.
    unsafe {
        let (table, count) = (image.byte_add(40).cast::<usize>(), image.byte_add(60).cast::<u16>());
        let len = table.read_unaligned() + 64 * usize::from(count.read_unaligned());
        *object = std::slice::from_raw_parts(image.cast(), len).to_vec();
        let patched = object.clone().leak();
        offset.iter().for_each(|&offset| patched[offset..][..4].copy_from_slice(&S_NOP));
        SIMULATOR.wait().hipModuleLoadData(module, patched.as_ptr().cast()).unwrap()
    }
}

/// Has one row of blocks go through all rows, as it otherwise does only when there are more than a grid can have.
#[allow(clippy::too_many_arguments)]
unsafe extern "C" fn launch_one_row(
    kernel: hipFunction_t,
    across: u32,
    _down: u32,
    deep: u32,
    x: u32,
    y: u32,
    z: u32,
    shared: u32,
    stream: hipStream_t,
    values: *mut *mut c_void,
    extra: *mut *mut c_void,
) -> hipError_t {
    let simulator = SIMULATOR.wait();
    // SAFETY: the arguments are the caller's, and these kernels step through their rows by the grid's height.
    unsafe { simulator.hipModuleLaunchKernel(kernel, across, 1, deep, x, y, z, shared, stream, values, extra) }.unwrap()
}

#[derive(Clone, Copy)]
struct Trial<'a> {
    processor: &'a str,
    workload: Workload,
    is_over_rows: bool,
}

/// Gives the kernels that ran, or what stopped one.
fn run(trial: Trial<'_>, without: Option<usize>) -> Outcome<hip::Result<BTreeSet<String>>> {
    let Trial { processor, workload, is_over_rows } = trial;
    LOADED.lock().map_err(|_| "a load panicked")?.1 = without;
    let machine = Machine::new([processor.parse::<Gpu>()?.count(without.is_none())]).start()?;
    let mut table = SIMULATOR.get_or_init(|| machine.table()).clone();
    table.hipModuleLoadData = Some(load_patched);
    if is_over_rows {
        table.hipModuleLaunchKernel = Some(launch_one_row);
    }
    // SAFETY: the table is the simulator's, which survives whatever the patched kernels do.
    let gpu = unsafe { Runtime::from_table(Platform::Sim, table, Some(machine.ordinals())) }?.device(0)?;
    let kernels = |()| hip::sim::take_counts(gpu.as_raw()).into_iter().map(|launch| launch.kernel).collect();
    Ok(workload(&gpu).and_then(|()| gpu.synchronize()).map(kernels))
}

/// The offsets in the file of a kernel's barriers.
fn barriers(chip: &'static Chip, bytes: &[u8], kernel: &str) -> Option<Vec<usize>> {
    let file = object::File::parse(bytes).ok()?;
    let symbol = file.dynamic_symbols().find(|symbol| symbol.name() == Ok(kernel))?;
    let section = file.section_by_index(symbol.section_index()?).ok()?;
    let start = (symbol.address() - section.address() + section.file_range()?.0) as usize;
    let (mut offset, mut found) = (start, Vec::new());
    while offset < start + symbol.size() as usize {
        let (size, text) = disassemble(chip, chip.wave_sizes()[0], &bytes[offset..]);
        found.extend((text.as_deref() == Ok("s_barrier")).then_some(offset));
        offset += size;
    }
    Some(found)
}

/// For each kernel, whether the removal of each of its barriers is found in any of the workloads.
pub fn remove_each(processor: &str) -> Outcome<BTreeMap<String, Vec<bool>>> {
    let chip = Chip::from_name(processor).ok_or("there is no such processor")?;
    let workloads = PRODUCTS.map(|it| (it, false)).into_iter().chain(ROWS.map(|it| (it, true)));
    let mut verdicts = BTreeMap::new();
    for trial in workloads.map(|(workload, is_over_rows)| Trial { processor, workload, is_over_rows }) {
        let kernels = run(trial, None)??;
        let object = LOADED.lock().map_err(|_| "a load panicked")?.0.clone();
        for kernel in kernels {
            let offsets = barriers(chip, &object, &kernel).ok_or("a kernel has no symbol")?;
            let found = verdicts.entry(kernel).or_insert_with(|| vec![false; offsets.len()]);
            for (is_found, offset) in found.iter_mut().zip(offsets).filter(|(is_found, _)| !**is_found) {
                *is_found = run(trial, Some(offset))?.is_err_and(|error| error.kind() == ErrorKind::Fault);
            }
        }
    }
    Ok(verdicts)
}

pub fn print(processor: &str) -> Outcome {
    for (kernel, found) in remove_each(processor)? {
        let words = Vec::from_iter(found.iter().map(|&is_found| if is_found { "found" } else { "unreported" }));
        println!("{processor} {kernel}: {}", words.join(", "));
    }
    Ok(())
}

/// `across_row` ends with a barrier, so that its next call may overwrite its array. The softmax alternates between two
/// of them, for the maximum and the sum, with an array each. There the first barrier of the other does that job.
#[test]
fn the_removal_of_every_needed_barrier_is_found() {
    for processor in ["gfx1100", "gfx90a"] {
        let verdicts = remove_each(processor).unwrap();
        assert!(verdicts.values().flatten().count() >= 30, "{verdicts:?}");
        for (kernel, found) in verdicts {
            let calls_in_turn = match kernel.as_str() {
                "measure_f32" => 2,
                "softmax_f32" => 6,
                _ => 0,
            };
            let unreported = found.iter().filter(|&&is_found| !is_found).count();
            let follows_a_needed_one = found.windows(2).filter(|pair| pair == &[true, false]).count();
            assert_eq!([unreported, follows_a_needed_one], [calls_in_turn; 2], "{processor} {kernel}: {found:?}");
        }
    }
}
