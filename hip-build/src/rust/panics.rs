//! Makes bounds checks, and other tests that lead to a panic, cheap on AMD.
//!
//! A wave runs a branch that its lanes may disagree on by masking them. A branch that leaves a loop for good needs
//! masks that are carried through the whole loop, at some twenty instructions for each check in each round. But a panic
//! ends its whole wave anyway. So `if failed { panic() }` becomes `if any_lane(failed) { panic_if(failed) }`, where the
//! call appears to return. That is one comparison and one scalar branch.

use std::collections::BTreeMap;

use super::ir::{self, Item};

const PANIC: &str = "__hip_panic";

/// Instructions that any lane may run, whether or not it was going to.
const HARMLESS: [&str; 16] = [
    "add",
    "sub",
    "mul",
    "shl",
    "lshr",
    "ashr",
    "and",
    "or",
    "xor",
    "icmp",
    "select",
    "zext",
    "sext",
    "trunc",
    "freeze",
    "getelementptr",
];

struct Block {
    /// With its `%`.
    label: String,
    lines: Vec<String>,
}

pub(super) fn make_checks_uniform(module: &str) -> String {
    let mut output = Vec::<String>::new();
    for item in ir::items(module) {
        match item {
            Item::Line(line) => output.push(line.into()),
            Item::Function(function) => {
                output.push(function.header.into());
                match blocks(&function.body) {
                    Some(blocks) => output.extend(rewrite(blocks)),
                    None => output.extend(function.body.iter().map(|line| line.to_string())),
                }
                output.push("}".into());
            }
        }
    }
    output.join("\n")
}

/// `None` if the first has no label.
fn blocks(body: &[&str]) -> Option<Vec<Block>> {
    let mut blocks = Vec::new();
    for line in body.iter().filter(|line| !line.is_empty()) {
        if line.starts_with(' ') {
            blocks.last_mut().map(|block: &mut Block| block.lines.push(line.to_string()))?;
        } else {
            blocks.push(Block { label: format!("%{}", ir::name_at(line)?), lines: Vec::new() });
        }
    }
    Some(blocks)
}

fn rewrite(mut blocks: Vec<Block>) -> Vec<String> {
    let positions = BTreeMap::from_iter(blocks.iter().enumerate().map(|(index, block)| (block.label.clone(), index)));
    let mut added = Vec::new();
    for index in 0..blocks.len() {
        let Some((condition, targets)) = blocks[index].lines.last().and_then(|line| branch(line)) else { continue };
        let (from, name) = (blocks[index].label.clone(), format!("hip.check{index}"));
        let Some(targets) = targets.iter().map(|label| positions.get(label).copied()).collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        let copies = targets.iter().map(|&target| copy_of_panic(&blocks[target], &from, &name));
        let Some((side, copy)) = copies.enumerate().find_map(|(side, copy)| Some((side, copy?))) else { continue };

        // The old branch stays, with a constant condition, so that the blocks after it need only a new name for `from`.
        let [panics_if, goes_on_if] = if side == 0 { ["true", "false"] } else { ["false", "true"] };
        let [if_true, if_false] = [0, 1].map(|side| &blocks[targets[side]].label);
        added.push(format!("{name}.panic:"));
        added.extend(copy);
        added.push(format!(
            "  br label %{name}.passed\n{name}.passed:\n  br i1 {goes_on_if}, label {if_true}, label {if_false}"
        ));
        blocks[index].lines.pop();
        blocks[index].lines.extend([
            format!("  %{name}.failed = icmp eq i1 {condition}, {panics_if}"),
            format!("  %{name}.lanes = call i64 @llvm.amdgcn.ballot.i64(i1 %{name}.failed)"),
            format!("  %{name}.any = icmp ne i64 %{name}.lanes, 0"),
            format!("  br i1 %{name}.any, label %{name}.panic, label %{name}.passed, !prof !{{!\"branch_weights\", i32 1, i32 1000000}}"),
        ]);
        for target in targets {
            for line in blocks[target].lines.iter_mut().filter(|line| line.contains(" = phi ")) {
                *line = line.replace(&format!(", {from} ]"), &format!(", %{name}.passed ]"));
            }
        }
    }
    let blocks =
        blocks.into_iter().flat_map(|Block { label, lines }| [format!("{}:", &label[1..])].into_iter().chain(lines));
    blocks.chain(added).collect()
}

/// The condition and the labels of `br i1 %condition, label %then, label %else`.
fn branch(line: &str) -> Option<(String, [String; 2])> {
    let mut rest = line.strip_prefix("  br i1 %")?;
    let mut next = |after: &str| {
        let name = ir::name_at(rest)?;
        rest = rest[name.len()..].strip_prefix(after)?;
        Some(format!("%{name}"))
    };
    let (condition, labels) = (next(", label %")?, [next(", label %")?, next("")?]);
    (labels[0] != labels[1]).then_some((condition, labels))
}

/// The instructions of a block that does nothing but panic, as they are when it is entered from `from`.
fn copy_of_panic(block: &Block, from: &str, name: &str) -> Option<Vec<String>> {
    let [instructions @ .., call, _unreachable] = &block.lines[..] else { return None };
    ir::arguments(call, PANIC)?;
    let (mut renamed, mut copy) = (BTreeMap::<&str, String>::new(), Vec::new());
    for line in instructions {
        let (result, instruction) = line.trim_start().split_once(" = ")?;
        if instruction.starts_with("phi ") {
            let before = &instruction[..instruction.find(&format!(", {from} ]"))?];
            renamed.insert(result, before.rsplit_once("[ ")?.1.into());
            continue;
        }
        let is_arithmetic =
            ["@llvm.umin.", "@llvm.umax.", "@llvm.usub.sat."].iter().any(|name| instruction.contains(name));
        if !is_arithmetic && !HARMLESS.contains(&instruction.split(' ').next()?) || instruction.contains(" noundef ") {
            return None;
        }
        renamed.insert(result, format!("%{name}.{}", copy.len()));
        copy.push(ir::rename_locals(line, |local| renamed.get(local).cloned()));
    }

    let call = ir::rename_locals(call, |local| renamed.get(local).cloned());
    let operands = ir::arguments(&call, PANIC)?.into_iter().map(ir::operand);
    let arguments =
        ["ptr", "ptr", "i32", "i64", "i64"].iter().zip(operands).map(|(ty, value)| format!(", {ty} {value}"));
    let location = call.split(", ").find(|part| part.starts_with("!dbg ")).map(|part| format!(", {part}"));
    let (arguments, location) = (String::from_iter(arguments), location.unwrap_or_default());
    copy.push(format!("  call void @__hip_panic_if(i1 %{name}.failed{arguments}){location}"));
    Some(copy)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOOP: &str = "define void @f(i64 %len) {
start:
  br label %body

body:
  %i = phi i64 [ 0, %start ], [ %next, %body ]
  %next = add i64 %i, 1
  %fits = icmp ult i64 %i, %len
  br i1 %fits, label %body, label %panic, !dbg !3

panic:                                            ; preds = %body
  %last = phi i64 [ %i, %body ]
  %index = add i64 %last, 7
  tail call void @__hip_panic(ptr noundef @at, ptr @text, i32 noundef 5, i64 %index, i64 noundef %len) #1, !dbg !4
  unreachable
}";

    #[test]
    fn a_check_becomes_a_vote_and_a_call_that_returns() {
        let rewritten = make_checks_uniform(LOOP);
        for expected in [
            "%i = phi i64 [ 0, %start ], [ %next, %hip.check1.passed ]",
            "%hip.check1.failed = icmp eq i1 %fits, false",
            "%hip.check1.0 = add i64 %i, 7",
            "@__hip_panic_if(i1 %hip.check1.failed, ptr @at, ptr @text, i32 5, i64 %hip.check1.0, i64 %len), !dbg !4",
            "br i1 true, label %body, label %panic",
        ] {
            assert!(rewritten.contains(expected), "{expected} is not in\n{rewritten}");
        }
    }

    #[test]
    fn a_panic_that_reads_memory_is_left_to_the_lanes_that_fail() {
        let rewritten = make_checks_uniform(&LOOP.replace("add i64 %last, 7", "load i64, ptr @somewhere"));
        assert!(!rewritten.contains("ballot"), "{rewritten}");
    }
}
