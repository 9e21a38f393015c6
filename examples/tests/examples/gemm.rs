//! The GEMM example, and its check of the result.

use std::env;
use std::process::Command;

use hip::f16;

use crate::check::{Operand, check};

struct Run {
    status: i32,
    lines: Vec<String>,
    errors: String,
}

fn run(variables: &[(&str, &str)], arguments: &str) -> Run {
    let path = env::current_exe().unwrap().parent().unwrap().with_file_name("examples").join("gemm");
    let mut command = Command::new(path);
    command.env_remove("HIP_PLATFORM").env_remove("HIP_SIM_DEVICES").envs(variables.iter().copied());
    let output = command.args(arguments.split_whitespace()).output().expect("`cargo build --example gemm` has run");
    let [lines, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code().unwrap(), lines: lines.lines().map(String::from).collect(), errors }
}

fn simulate(devices: &str, arguments: &str) -> Run {
    run(&[("HIP_PLATFORM", "sim"), ("HIP_SIM_DEVICES", devices)], arguments)
}

impl Run {
    /// Checks the four lines that scripts read, and gives what follows each label.
    #[track_caller]
    fn passed(&self) -> [&str; 4] {
        assert_eq!((self.status, self.lines.len(), self.errors.as_str()), (0, 4, ""), "{:?}", self.lines);
        let labels = ["device: ", "code:   ", "check:  ok, largest error ", "speed:  "];
        std::array::from_fn(|at| self.lines[at].strip_prefix(labels[at]).expect(&self.lines[at]))
    }
}

#[test]
fn with_no_gpu_it_says_so_first_and_simulates_one() {
    let mut run = run(&[("HIP_RUNTIME_PATH", "no-such-folder"), ("CUDA_VISIBLE_DEVICES", "")], "");
    assert!(run.lines.remove(0).contains("simulator"));
    let [_, _, _, speed] = run.passed();
    assert!(speed.contains("FLOP/s in f32") && speed.contains("simulated"), "{speed}");
}

#[test]
fn a_chip_with_no_object_of_its_own_takes_its_family() {
    for (chip, family) in [("gfx803", "gfx8"), ("gfx1036", "gfx10-3-generic"), ("gfx1101", "gfx11-generic")] {
        let run = simulate(chip, "--size 97");
        let [device, code, _, _] = run.passed();
        assert!(device.ends_with(&format!(", {chip}")), "{device}");
        assert_eq!(code, format!("{family}, the family that {chip} belongs to"));
    }
}

#[test]
#[ignore = "takes a while"]
fn each_type_is_right_on_each_chip() {
    let numbers = "803 900 906 908 90a 90c 942 950 1010 1011 1012 1030 1031 1032 1034 1035 1036 1100 1101 1102 1103 \
                   1150 1151 1200 1201";
    for number in numbers.split(' ') {
        for name in ["f32", "f64", "f16", "bf16"] {
            let run = simulate(&format!("gfx{number}"), &format!("--size 67 --type {name}"));
            assert!(run.passed()[3].contains(&format!(" in {name} at size 67")));
        }
    }
}

#[test]
fn it_prefers_a_discrete_gpu_unless_told() {
    assert!(simulate("gfx1036,gfx1031", "--size 1").passed()[0].ends_with("gfx1031"));
    let run = simulate("gfx1036,gfx1031", "--size=9 --device 0 --type BF16");
    let [device, _, _, speed] = run.passed();
    assert!(device.ends_with("gfx1036") && speed.contains(" in bf16 at size 9"), "{:?}", run.lines);
}

#[test]
fn what_cannot_run_exits_with_2_and_the_cause() {
    for (arguments, cause) in [
        ("--size 0", "--size"),
        ("--size many", "--size"),
        ("--size 1073741825", "1073741824"),
        ("--size 1000000", "4000000000000 bytes"),
        ("--type f8", "f32, f64, f16, bf16"),
        ("--device 1", "there is no device 1"),
    ] {
        let run = simulate("gfx1100", arguments);
        assert!(run.status == 2 && run.errors.contains(cause), "{arguments}: {}", run.errors);
        assert!(!run.lines.iter().any(|line| line.starts_with("check")));
    }
}

#[test]
fn its_check_fails_on_wrong_results() {
    const N: usize = 24;
    let [a, b] = [1, 2].map(|seed| Operand::<f32>::random(N, N, true, seed));
    let product = |round: fn(f32) -> f32| {
        let sum = |at: usize| (0..N).map(|k| round(a.elements[at / N * N + k]) * b.elements[k * N + at % N]).sum();
        Vec::<f32>::from_iter((0..N * N).map(sum))
    };
    let right = product(|exact| exact);
    assert!(check(&a, &b, &right).is_ok);

    let (mut swapped, mut unwritten) = (right.clone(), right);
    swapped.swap(100, 101);
    unwritten[7] = f32::NAN;
    let with_fewer_bits = product(|exact| f16::from_f32(exact).to_f32());
    for wrong in [swapped, unwritten, with_fewer_bits, vec![0.0; N * N]] {
        assert!(check(&a, &b, &wrong).to_string().starts_with("FAILED, largest error "));
    }
}
