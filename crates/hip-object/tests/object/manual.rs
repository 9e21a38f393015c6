//! The table of GPUs in docs/targets.md is made from ours.

use std::{env, fs};

use hip_object::Processor;

const START: &str = "<!-- @generated from crates/hip-object/src/target/table.rs -->\n";
const END: &str = "<!-- end -->";

fn row(chip: &Processor) -> String {
    let code = |target| format!("`{target}`");
    let siblings: Vec<_> = chip.siblings().map(|sibling| sibling.target().to_string()).collect();
    let modes = [("xnack", chip.has_xnack()), ("sramecc", chip.has_sramecc())];
    let modes: Vec<_> = modes.into_iter().filter_map(|(name, has)| has.then_some(name)).collect();
    let cells = [
        code(chip.target()),
        format!("{}{}", chip.family(), if chip.is_integrated() == Some(true) { ", integrated" } else { "" }),
        chip.products().into(),
        chip.code_names().into(),
        chip.generic().map(code).unwrap_or_default(),
        siblings.join(", "),
        modes.join(", "),
        chip.wave_size().to_string(),
    ];
    format!("| {} |\n", cells.join(" | "))
}

#[test]
fn the_table_of_gpus_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/targets.md");
    let page = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let (before, rest) = page.split_once(START).unwrap();
    let (_, after) = rest.split_once(END).unwrap();
    let head = "| target | architecture | products | code names | family target | siblings | modes | lanes |";
    let rows: String = Processor::all().iter().map(row).collect();
    let current = format!("{before}{START}\n{head}\n|{}\n{rows}\n{END}{after}", "---|".repeat(8));
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, &current).unwrap();
    }
    let written = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(written == current, "docs/targets.md is stale: run this test with UPDATE_DOCS=1");
}
