//! What a test gets to see: the words and values of findings, printed text, and counts.

use hip::sim::{Check, Class, FaultKind, Gpu, Machine};
use hip::{Code, Device, ErrorKind, Runtime};

use crate::suite::{self, FILES};

const PRINTING: (&str, &str) = ("printing.hip", include_str!("../kernels/printing.hip"));
const COUNTED: (&str, &str) = ("counted.hip", include_str!("../kernels/counted.hip"));

struct Program {
    file: (&'static str, &'static str),
    code: Code,
}

impl Program {
    fn new(name: &str, target: &str, flags: &str) -> Self {
        let file = FILES.into_iter().chain([PRINTING, COUNTED]).find(|file| file.0 == name).unwrap();
        Self {
            file,
            code: Code::from_bytes(suite::compile(name, target, &Vec::from_iter(flags.split(' '))).unwrap()).unwrap(),
        }
    }

    fn run(&self, name: &str, gpu: Gpu) -> (Device, hip::Result<bool>) {
        let gpu = Runtime::simulated(Machine::new([gpu])).unwrap().device(0).unwrap();
        let result = suite::cases(self.file).iter().find(|case| case.name == name).unwrap().run(&gpu, &self.code);
        (gpu, result)
    }

    fn output(&self, name: &str, target: &str) -> String {
        let (gpu, result) = self.run(name, target.parse().unwrap());
        result.unwrap();
        hip::sim::take_output(gpu.as_raw())
    }

    fn line(&self, words: &str) -> u32 {
        1 + self.file.1.lines().position(|line| line.contains(words)).unwrap() as u32
    }
}

#[test]
#[ignore = "needs clang"]
fn a_report_names_the_element_the_argument_the_thread_and_the_line() {
    let program = Program::new("arguments.hip", "gfx1100", "-O3");
    for (name, argument, words) in [
        ("one_past_the_end", "out", "element 1024 of `out`, which has 1024; in thread (0, 0, 0) of block (4, 0, 0)"),
        ("one_before_the_start", "x", "element -1 of `x`, which has 1024"),
        ("past_the_allocation", "fresh", "element 1024 of `fresh`, which has 1024"),
        ("input_written", "x", "element 0 of `x`, which was passed as read-only"),
    ] {
        let (gpu, result) = program.run(name, Gpu::default());
        let (error, snapshot) = (result.unwrap_err(), hip::sim::inspect(gpu.as_raw()).unwrap());
        assert_eq!(error.kind(), ErrorKind::Fault);
        assert!(error.to_string().contains(words) && error.to_string().contains("arguments.hip:"), "{error}");
        assert_eq!(snapshot.findings[0].argument.as_deref(), Some(argument));
        assert_eq!(snapshot.problems(), [snapshot.findings[0].to_string()]);
    }
}

#[test]
#[ignore = "needs clang"]
fn an_overrun_in_shared_memory_names_its_arrays() {
    for (file, name, words) in [
        ("arguments.hip", "into_the_next_shared_array", "runs out of `first`: its 256 bytes cannot hold"),
        ("algorithms.hip", "halo_with_no_room", "one of `values` and `weights` into the other"),
    ] {
        let program = Program::new(file, "gfx1100", "-O3");
        let error = program.run(name, Gpu::default()).1.unwrap_err().to_string();
        assert!(error.contains(words) && error.contains("thread (63, 0, 0)"), "{error}");
        program.run(name, Gpu::default().checks([Check::Barriers])).1.unwrap();
    }
}

#[test]
#[ignore = "needs clang"]
fn a_race_names_both_accesses_through_their_inlined_calls() {
    let program = Program::new("shared_races.hip", "gfx1100", "-O3");
    let (gpu, _) = program.run("partial_sums_used_twice", Gpu::default());
    let finding = hip::sim::inspect(gpu.as_raw()).unwrap().findings.remove(0);
    let lines = |site: usize| Vec::from_iter(finding.sites[site].lines.iter().map(|line| line.number));
    let write = vec![program.line("partial[T / warpSize] = value"), program.line("out[T] = block_sum")];
    let read = vec![program.line("sum += partial[wave]"), program.line("float mean = block_sum")];
    assert_eq!([lines(0), lines(1)], [read, write], "{finding}");
}

#[test]
#[ignore = "needs clang"]
fn a_check_can_be_turned_off_or_made_to_keep_going() {
    let program = Program::new("global_races.hip", "gfx1100", "-O3");
    for gpu in [Gpu::default().without(Check::Races), Gpu::default().checks([Check::Bounds])] {
        program.run("block_index_forgotten", gpu).1.unwrap();
    }
    let (gpu, result) = program.run("block_index_forgotten", Gpu::default().keep_going(true));
    let snapshot = hip::sim::inspect(gpu.as_raw()).unwrap();
    assert!(result.is_ok() && snapshot.problems().len() == 1, "{snapshot:#?}");
    assert_eq!(snapshot.findings[0].kind, FaultKind::Check(Check::Races));
}

#[test]
#[ignore = "needs clang and the device libraries"]
fn printf_assert_and_malloc_work_in_both_forms_at_both_wave_sizes() {
    let even = "an even one, with a name that is longer than a packet's seven words hold";
    let expected = [("0.3    1.00", "odd"), ("0.70  17.75", even), ("1.3   25.00", "odd"), ("1.70  41.75", even)];
    // A generic target has code object version 6, which finds its buffers and its heap elsewhere than version 4.
    for (built_for, target, kind) in [("gfx90a", "gfx90a", "hostcall"), ("gfx12-generic", "gfx1201", "buffered")] {
        let program = Program::new(PRINTING.0, built_for, &format!("-mprintf-kind={kind}"));
        let output = program.output("prints", target);
        let mut lines = Vec::from_iter(output.lines());
        lines.sort();
        assert_eq!(lines, expected.map(|(start, parity)| format!("{start} {parity} -1099511627776%")), "{target}");

        let mut numbers =
            Vec::from_iter(program.output("all_print", target).lines().map(|line| line.parse::<u32>().unwrap()));
        numbers.sort();
        assert_eq!(numbers, Vec::from_iter(0..1024u32), "{target}");

        assert_eq!(program.output("allocates", target), "(nil)\n", "{target}");

        let error = program.run("asserts", target.parse().unwrap()).1.unwrap_err().to_string();
        let place = format!("printing.hip:{}", program.line("assert(I != n)"));
        assert!(
            ["I != n", &place, "thread (4, 0, 0) of block (1, 0, 0)"].iter().all(|it| error.contains(it)),
            "{error}"
        );
    }
}

#[test]
#[ignore = "needs clang"]
fn counts_tell_strides_conflicts_and_idle_lanes_by_line() {
    let program = Program::new(COUNTED.0, "gfx1100", "-O3");
    let (gpu, result) = program.run("counted", Gpu::default().count(true));
    result.unwrap();
    let launch = hip::sim::take_counts(gpu.as_raw()).pop().unwrap();
    let at = |words| *launch.lines.iter().find(|(line, _)| line.number == program.line(words)).unwrap().1;
    // Four waves of 32 lanes, with cache lines of 128 bytes.
    let (adjacent, strided, conflicting) = (at("float adjacent"), at("float strided"), at("s[T * 32]"));
    assert_eq!((adjacent.of(Class::Memory), adjacent.device_bytes, adjacent.cache_line_bytes), (4, 512, 512));
    assert_eq!((strided.device_bytes, strided.cache_line_bytes), (512, 128 * 64));
    assert_eq!((conflicting.shared_bytes, conflicting.bank_conflicts), (512, 4 * 31));
    assert_eq!((launch.total.bank_conflicts, launch.total.device_bytes), (4 * 31, 512 + 512 + 128));
    assert!(at("T % 4 == 0").idle_lanes >= 4 * 24 && conflicting.idle_lanes == 0, "{launch}");
    assert!(launch.to_string().contains("counts, not times"), "{launch}");
    println!("{launch}");
}
