//! Takes each barrier in turn out of our own compiled kernels, and tells whether the simulator notices.

use std::collections::BTreeSet;
use std::ffi::c_void;
use std::sync::{Mutex, OnceLock};

use hip::sim::gpu::{Chip, disassemble};
use hip::sim::{Gpu, Machine};
use hip::sys::{Table, hipError_t, hipModule_t};
use hip::{Device, Platform, Runtime, f16};
use hip_kernels::{Element, Gemm, Matrix, Reduce, Scan, Softmax};
use object::{Object, ObjectSection, ObjectSymbol};

use crate::suite::Outcome;

const S_NOP: [u8; 4] = 0xbf80_0000_u32.to_le_bytes();

type Workload = fn(&Device) -> hip::Result<()>;

const WORKLOADS: [Workload; 7] = [
    |gpu| multiply(gpu, |value| value),
    |gpu| multiply(gpu, f16::from_f32),
    |gpu| {
        let stream = gpu.stream()?;
        Reduce::new(gpu)?.sum(&stream, &stream.upload(&varied(30_000))?, &mut stream.alloc(1)?)
    },
    |gpu| {
        let stream = gpu.stream()?;
        Reduce::new(gpu)?.argmax_rows(&stream, &stream.upload(&varied(30_000))?, 6000, &mut stream.alloc(5)?)
    },
    |gpu| {
        let stream = gpu.stream()?;
        Scan::new(gpu)?.inclusive(&stream, &stream.upload(&varied(30_000))?, &mut stream.alloc(30_000)?)
    },
    |gpu| {
        let stream = gpu.stream()?;
        Softmax::new(gpu)?.run_in_place(&stream, &mut stream.upload(&varied(30_000))?, 3000)
    },
    |gpu| {
        let stream = gpu.stream()?;
        Softmax::new(gpu)?.run_in_place(&stream, &mut stream.upload(&varied(30_003))?, 10_001)
    },
];

fn varied(len: usize) -> Vec<f32> {
    (0..len).map(|index| (index * 7919 % 1009) as f32 / 1009.0).collect()
}

fn multiply<T: Element>(gpu: &Device, convert: fn(f32) -> T) -> hip::Result<()> {
    const SIDE: usize = 128;
    const DEPTH: usize = 200;
    let stream = gpu.stream()?;
    let a = stream.upload(&Vec::from_iter(varied(SIDE * DEPTH).into_iter().map(convert)))?;
    let (a, mut c) = (Matrix::row_major(&a, SIDE, DEPTH), stream.alloc(SIDE * SIDE)?);
    Gemm::new(gpu)?.run(&stream, 1.0, a, a.transposed(), 0.0, Matrix::row_major(&mut c, SIDE, SIDE))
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

/// Gives the kernels that ran, or what stopped one.
fn run(processor: &str, workload: Workload, without: Option<usize>) -> Outcome<hip::Result<BTreeSet<String>>> {
    LOADED.lock().map_err(|_| "a load panicked")?.1 = without;
    let machine = Machine::new([processor.parse::<Gpu>()?.count(without.is_none())]).start()?;
    let mut table = SIMULATOR.get_or_init(|| machine.table()).clone();
    table.hipModuleLoadData = Some(load_patched);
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

/// A removal goes unreported where the workload never reaches the barrier, or does not need it.
pub fn remove_each(processor: &str) -> Outcome {
    let chip = Chip::from_name(processor).ok_or("there is no such processor")?;
    for workload in WORKLOADS {
        let kernels = run(processor, workload, None)??;
        let object = LOADED.lock().map_err(|_| "a load panicked")?.0.clone();
        for kernel in kernels {
            let mut verdicts = Vec::new();
            for offset in barriers(chip, &object, &kernel).ok_or("a kernel has no symbol")? {
                verdicts.push(if run(processor, workload, Some(offset))?.is_err() { "found" } else { "unreported" });
            }
            println!("{processor} {kernel}: {}", verdicts.join(", "));
        }
    }
    Ok(())
}
