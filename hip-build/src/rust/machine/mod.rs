//! The functions that differ between vendors, in LLVM's IR.

use super::Vendor;

/// The definitions of what `machine.rs` and `report.rs` in hip-device declare.
pub(super) fn functions(vendor: Vendor) -> String {
    let text = match vendor {
        Vendor::Amd => include_str!("amd.ll"),
        Vendor::Nvidia => include_str!("nvidia.ll"),
    };
    let mut functions = String::new();
    for paragraph in [include_str!("common.ll"), text].join("\n\n").replace('\r', "").split("\n\n") {
        // A paragraph that starts with `; for $A $B: x 0, y 1` is repeated, with each `$A` as x and then as y.
        let Some((heading, template)) = paragraph.strip_prefix("; for ").and_then(|rest| rest.split_once('\n')) else {
            functions.extend([paragraph, "\n"]);
            continue;
        };
        let (names, cases) = heading.split_once(": ").unwrap_or_default();
        for case in cases.split(", ") {
            let values = names.split(' ').zip(case.split(' '));
            functions += &values.fold(format!("{template}\n"), |text, (name, value)| text.replace(name, value));
        }
    }
    functions
}

/// Their declarations, whose attributes tell the optimiser what they do before it knows the chip.
pub(super) fn declarations(vendor: Vendor) -> Vec<String> {
    let declare =
        |line: &str| Some(format!("declare {} nocallback", line.strip_prefix("define internal ")?.strip_suffix(" {")?));
    functions(vendor).lines().filter_map(declare).collect()
}
