//! The program, run as people run it.

mod inspect;
mod manual;
mod select;
mod system;

use std::process::Command;

use serde_json::Value;

const DOCTOR: &str = env!("CARGO_BIN_EXE_hip-doctor");

struct Output {
    status: i32,
    text: String,
    errors: String,
}

impl Output {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [text, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), text, errors }
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }

    #[track_caller]
    fn assert_has(&self, parts: &[&str]) {
        for part in parts {
            assert!(self.text.contains(part), "no {part:?} in:\n{}{}", self.text, self.errors);
        }
    }

    #[track_caller]
    fn assert_refused(&self, cause: &str) {
        assert!(self.status == 2 && self.text.is_empty() && self.errors.contains(cause), "{}", self.errors);
    }
}

fn doctor(arguments: &[&str]) -> Output {
    Output::of(Command::new(DOCTOR).args(arguments))
}

fn sample(name: &str) -> String {
    format!("{}/../crates/hip-object/tests/object/fixtures/generated/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn help_covers_each_command() {
    doctor(&["--help"]).assert_has(&["With no command", "inspect", "select", "--json", "Exit status"]);
    doctor(&["select", "--help"]).assert_has(&["--device", "--targets", "--hip-version", "--json", "Example"]);
    doctor(&["inspect", "--help"]).assert_has(&["FILE", "cubin"]);
    doctor(&["mend"]).assert_refused("mend");
}
