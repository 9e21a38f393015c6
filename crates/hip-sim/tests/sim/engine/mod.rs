//! The engine by itself, on machine code with no object around it.

mod faults;
mod garbage;
mod instructions;
mod matrices;

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;

use hip_sim::gpu::{Access, Allocation, Check, Chip, Dispatch, Finding, Memory, Region, Written, execute};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};

const IMAGE: u64 = 0x10_0000;
/// Where a kernel's data is. It finds this address in `s[0:1]`, and its workgroup's number in `s16`.
const DATA: u64 = 0x20_0000;

type Register = [u32; 64];

struct Kernel {
    chip: &'static Chip,
    lanes: u32,
    code: Vec<u8>,
    vector_registers: u32,
    shared_bytes: u32,
    scratch_bytes: u32,
    work_items: u16,
    workgroups: u32,
    instruction_limit: u64,
    /// Whether every check runs, and the counts too.
    is_watched: bool,
}

fn chip(name: &str) -> &'static Chip {
    Chip::from_name(name).unwrap()
}

impl Kernel {
    /// One wave, with every register that it can name.
    fn new(chip: &'static Chip, lanes: u32, code: Vec<u8>) -> Self {
        Self {
            chip,
            lanes,
            code,
            vector_registers: 256,
            shared_bytes: 1024,
            scratch_bytes: 64,
            work_items: lanes as u16,
            workgroups: 1,
            instruction_limit: 10_000,
            is_watched: false,
        }
    }

    fn assemble(chip: &'static Chip, lanes: u32, source: &str) -> Self {
        let mut command = Command::new("llvm-mc");
        command.args(["-triple=amdgcn-amd-amdhsa", "-filetype=obj", &format!("-mcpu={}", chip.name())]);
        command.arg(format!("-mattr=+wavefrontsize{lanes}")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut assembler = command.spawn().expect("llvm-mc is on the PATH");
        writeln!(assembler.stdin.take().unwrap(), "{}\ns_endpgm", source.replace(';', "\n")).unwrap();
        let output = assembler.wait_with_output().unwrap();
        assert!(output.status.success(), "{} cannot assemble {source}", chip.name());
        let object = ElfFile64::<LittleEndian>::parse(&output.stdout[..]).unwrap();
        Self::new(chip, lanes, object.section_by_name(".text").unwrap().data().unwrap().to_vec())
    }

    fn descriptor(&self) -> [u32; 16] {
        let is_unified = matches!(self.chip.name(), "gfx90a" | "gfx942" | "gfx950");
        let vector_blocks = self.vector_registers / if self.lanes == 32 { 8 } else { 4 } - 1;
        let mut words = [0; 16];
        (words[0], words[1], words[4]) = (self.shared_bytes, self.scratch_bytes, 64);
        // As many accumulation registers as vector ones, 96 scalar registers, and denormals kept.
        words[11] = if is_unified { vector_blocks } else { 0 };
        words[12] = vector_blocks | 11 << 6 | 15 << 16;
        words[13] = 16 << 1 | 1 << 7;
        words[14] = 1 << 3 | u32::from(self.lanes == 32) << 10;
        words
    }

    fn run(&self, data: &mut [u32]) -> Result<(), Box<Finding>> {
        self.run_with(self.descriptor(), data)
    }

    fn run_with(&self, descriptor: [u32; 16], data: &mut [u32]) -> Result<(), Box<Finding>> {
        let code = self.code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let mut image = Vec::from_iter(descriptor.into_iter().chain(code));
        let mut dispatch = Dispatch::new(self.chip, "probe", IMAGE, DATA);
        dispatch.workgroup_size[0] = self.work_items;
        dispatch.grid_size[0] = self.workgroups * u32::from(self.work_items);
        dispatch.instruction_limit = self.instruction_limit;
        if self.is_watched {
            dispatch.checks = Check::ALL.iter().copied().collect();
            (dispatch.counts, dispatch.stops_at_findings) = (true, false);
        }
        let region = |start, words: &mut [u32]| Region {
            start,
            len: size_of_val(words) as u64,
            host: words.as_mut_ptr().expose_provenance() as u64,
        };
        execute(&dispatch, &Regions([region(IMAGE, &mut image), region(DATA, data)]))
    }
}

struct Regions([Region; 2]);

// SAFETY: both regions are borrowed mutably for as long as the dispatch runs.
unsafe impl Memory for Regions {
    fn region(&self, address: u64, _: Access) -> Result<Region, String> {
        let found = self.0.into_iter().find(|region| address.wrapping_sub(region.start) < region.len);
        found.ok_or("nothing is there".into())
    }

    /// The data counts as never written.
    fn allocation(&self, address: u64) -> Allocation {
        let written = (address >= DATA).then(|| Arc::new(Written::new(self.0[1].len as usize)));
        Allocation { is_data: address >= DATA, is_fine_grained: true, written }
    }
}

/// Runs `source` on one wave, between loading the registers from `v2` on and storing them back.
fn run_on_registers(chip: &'static Chip, lanes: u32, source: &str, registers: &mut [Register]) {
    let each = |transfer: &dyn Fn(usize) -> String| -> String {
        let one = |index| format!("s_mov_b32 s0, {};{};", DATA + 256 * index as u64, transfer(index + 2));
        (0..registers.len()).map(one).collect()
    };
    let load = each(&|number| format!("global_load_dword v{number}, v0, s[0:1]"));
    let store = each(&|number| format!("global_store_dword v0, v{number}, s[0:1]"));
    let kernel = Kernel::assemble(chip, lanes, &format!("v_lshlrev_b32 v0, 2, v0; {load} {source}; {store}"));
    kernel.run(registers.as_flattened_mut()).unwrap_or_else(|fault| panic!("{fault}"));
}
