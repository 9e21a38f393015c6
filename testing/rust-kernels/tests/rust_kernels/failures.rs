//! Panics and printing.

use std::env;
use std::process::Command;

use hip::{Error, ErrorKind, Grid, Result};

use crate::{Bench, on_each_gpu, runtimes};

const SOURCE: &str = include_str!("../../kernels/src/failures.rs");

/// The start of the message for a panic on the line that holds `code`.
fn place_of(code: &str) -> String {
    let line = SOURCE.lines().position(|line| line.contains(code)).unwrap() + 1;
    format!("kernels/src/failures.rs:{line}:")
}

fn start_failing(bench: &Bench, case: u32) -> Result<hip::Buffer<u32>> {
    let (values, mut sums) = (bench.stream.zeros(10)?, bench.stream.zeros(2)?);
    bench.stream.run(&bench.kernels.fail, Grid::new(2, 128)?, (case, &values, &mut sums))?;
    // Dropping a buffer may wait for the kernel, and so meet its panic first.
    std::mem::forget(values);
    Ok(sums)
}

#[track_caller]
fn assert_panic(error: Error, code: &str, ending: &str) {
    let text = error.to_string();
    assert!(error.kind() == ErrorKind::Fault && text.contains(&place_of(code)) && text.ends_with(ending), "{error:?}");
}

#[test]
fn a_panic_is_a_fault_with_its_message_line_and_thread() {
    let cases = [
        "index out of bounds: the len is 10 but the index is 70",
        "range end index 70 out of range for slice of length 10",
        "range start index 70 out of range for slice of length 10",
        "slice index starts at 2 but ends at 1",
        "a value for each thread",
        "called `Option::unwrap()` on a `None` value",
        "attempt to divide by zero",
        "fixed text",
        "index out of bounds: the len is 4 but the index is 70",
    ];
    for (case, message) in (0..).zip(cases) {
        for runtime in runtimes() {
            let bench = Bench::on(&runtime);
            let error = start_failing(&bench, case).and_then(|sums| bench.stream.download(&sums)).unwrap_err();
            assert_panic(
                error,
                &format!(" {case} => "),
                &format!("in thread (70, 0, 0) of block (0, 0, 0): {message}"),
            );
            assert!(bench.stream.synchronize().is_err());
        }
    }
}

#[test]
fn a_message_may_hold_values() {
    let cases = [
        (-1.5, "assert!", "value 90 is -1.5"),
        (1.5, "assert_ne!", "assertion `left != right` failed\n  left: 100\n right: 100"),
    ];
    for (value, code, message) in cases {
        for runtime in runtimes() {
            let bench = Bench::on(&runtime);
            let mut values = vec![0.0; if value < 0.0 { 100 } else { 101 }];
            values[90] = value;
            let values = bench.stream.upload(&values).unwrap();
            bench.stream.run(&bench.kernels.fail_with_values, Grid::new(1, 64).unwrap(), (&values,)).unwrap();
            assert_panic(bench.stream.synchronize().unwrap_err(), code, message);
        }
    }
}

#[test]
fn every_way_of_waiting_reports_a_panic() {
    type Wait = fn(&Bench, &hip::Buffer<u32>) -> Result<()>;
    let waits: [Wait; 4] = [
        |bench, _| bench.device.synchronize(),
        |bench, _| bench.stream.event()?.synchronize(),
        |bench, _| {
            std::iter::repeat_with(|| bench.stream.is_idle()).find(|idle| !matches!(idle, Ok(false))).unwrap().map(drop)
        },
        |bench, sums| bench.device.stream()?.download(sums).map(drop),
    ];
    for wait in waits {
        let bench = Bench::on(&runtimes()[0]);
        assert_panic(
            start_failing(&bench, 7).and_then(|sums| wait(&bench, &sums)).unwrap_err(),
            " 7 => ",
            "fixed text",
        );
    }
}

#[test]
fn a_kernel_whose_messages_are_fixed_needs_no_stack() {
    on_each_gpu(|bench| {
        assert_eq!(bench.kernels.fail.as_kernel().metadata().private_memory.unwrap_or(0), 0);
        bench.check(&bench.stream.download(&start_failing(bench, 99)?)?, &[128; 2]);
        Ok(())
    });
}

#[test]
fn on_amd_a_stack_overflow_is_a_panic() {
    for target in ["gfx803", "gfx1201"] {
        for has_arrays in [false, true] {
            let bench = Bench::on(&crate::simulated(target));
            let (kernel, depth, expected) = match has_arrays {
                false => (&bench.kernels.recurse, 3, (1..=4).fold(0, |bits, value| bits ^ value)),
                true => (&bench.kernels.recurse_with_arrays, 0, 1),
            };
            let recurse = |depth| bench.change(&[1], |out| bench.stream.run(kernel, Grid::new(1, 1)?, (depth, out)));
            assert_eq!(recurse(depth).unwrap(), [expected]);
            let error = recurse(100_000).unwrap_err();
            assert!(error.to_string().ends_with(": stack overflow"), "{error}");
        }
    }
}

#[test]
fn threads_that_disagree_on_barriers_do_not_race() {
    for runtime in runtimes() {
        let bench = Bench::on(&runtime);
        let launch = |seen: &mut _| bench.stream.run(&bench.kernels.publish_unevenly, Grid::new(1, 128)?, (seen,));
        match bench.change(&[0; 128], launch) {
            Ok(seen) => assert!(seen.iter().all(|value| [1, 2].contains(value)), "{seen:?}"),
            Err(error) => {
                assert!(error.to_string().contains("barrier") && !error.to_string().contains("race"), "{error}")
            }
        }
    }
}

/// The lines go to the process's own output, so this runs a second copy of itself.
#[test]
fn printed_lines_reach_standard_output() {
    if env::var_os("PRINT_NOW").is_some() {
        return on_each_gpu(|bench| {
            let values = bench.stream.upload(&[0.25, -3.0, 1e3])?;
            (0..2).try_for_each(|_| bench.stream.run(&bench.kernels.print, Grid::new(1, 64)?, (&values,)))
        });
    }
    let mut child = Command::new(env::current_exe().unwrap());
    let output =
        child.args(["--exact", "failures::printed_lines_reach_standard_output"]).env("PRINT_NOW", "1").output();
    let printed = String::from_utf8(output.unwrap().stdout).unwrap();
    for line in ["value 0 is 0.2\n", "value 1 is -3.0\n", "value 2 is 1000.0\n"] {
        assert_eq!(printed.matches(line).count(), 2 * runtimes().len(), "{printed}");
    }
}
