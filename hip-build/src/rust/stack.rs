//! Keeping recursion and calls through pointers within their stack on AMD, where what lies past it is another wave's.

use std::collections::{BTreeMap, BTreeSet};

use super::ir::{self, Function, Item};

pub(super) const CHECK_STACK: &str = "__hip_check_stack";
/// What a kernel that recurses, or calls through a pointer, gets. clang gives it as much.
pub(super) const STACK_BYTES: usize = 16384;
/// Kept free for the registers that functions save and spill.
const SPILL_BYTES: usize = 2048;
const LARGEST_FRAME: usize = 6144;

/// Makes each function whose depth in the stack is unknown check it, unless its variables are too large for that.
pub(super) fn insert_checks(module: &str) -> Result<String, String> {
    let mut frames = Frames::of(module);
    let largest = frames.checked.clone().into_iter().map(|name| (frames.bytes(name), name)).max();
    let (bytes, name) = largest.unwrap_or_default();
    if bytes > LARGEST_FRAME {
        return Err(format!(
            "`{name}` recurses or is called through a pointer, and has {bytes} bytes of variables with the functions \
             that it calls. On AMD, such a function can have {LARGEST_FRAME}"
        ));
    }
    // A check may look at the start of its frame, and the next frame is touched before the next check.
    let check = format!("  call void @{CHECK_STACK}(i32 {})", STACK_BYTES - SPILL_BYTES - 2 * bytes);

    let mut output = Vec::new();
    for item in ir::items(module) {
        match item {
            Item::Line(line) => output.push(line),
            Item::Function(mut function) => {
                if frames.checked.contains(function.name()) {
                    // After the variables, so that those stay in the first block.
                    let label = usize::from(function.body.first().is_some_and(|line| !line.starts_with(' ')));
                    let last_variable = function.body.iter().rposition(|line| line.contains(" = alloca "));
                    function.body.insert(last_variable.map_or(label, |position| position + 1), &check);
                }
                output.extend([function.header].into_iter().chain(function.body).chain(["}"]));
            }
        }
    }
    Ok(output.join("\n"))
}

struct Frames<'a> {
    functions: BTreeMap<&'a str, Function<'a>>,
    /// Those that may recurse, and those with variables whose address is taken.
    checked: BTreeSet<&'a str>,
    known_bytes: BTreeMap<&'a str, usize>,
}

impl<'a> Frames<'a> {
    fn of(module: &'a str) -> Self {
        let definitions = ir::items(module).filter_map(|item| match item {
            Item::Function(function) if !function.header.contains(" amdgpu_kernel ") => Some(function),
            _ => None,
        });
        let functions: BTreeMap<_, _> = definitions.map(|function| (function.name(), function)).collect();
        let never_recurse = ir::groups_with(module, "norecurse");
        let may_recurse =
            |function: &Function| !function.attribute_group().is_some_and(|it| never_recurse.contains(it));
        let checked = functions.values().filter(|function| may_recurse(function)).map(Function::name).collect();

        let mut frames = Self { functions, checked, known_bytes: BTreeMap::new() };
        let addresses = module
            .split('@')
            .skip(1)
            .filter_map(|rest| ir::name_at(rest).filter(|name| !rest[name.len()..].starts_with('(')));
        let pointed_at: Vec<_> = addresses.filter(|name| frames.bytes(name) > 0).collect();
        frames.checked.extend(pointed_at);
        frames
    }

    /// The size of a function's variables, with those of its deepest chain of calls that have no check.
    fn bytes(&mut self, name: &'a str) -> usize {
        if let Some(&bytes) = self.known_bytes.get(name) {
            return bytes;
        }
        let Some(Function { body, .. }) = self.functions.get(name) else { return 0 };
        let own: usize = body.iter().filter_map(|line| Some(size_of_type(line.split_once(" = alloca ")?.1))).sum();
        let callees = body.iter().filter_map(|line| ir::symbol(line)).filter(|callee| !self.checked.contains(callee));
        let callees: BTreeSet<_> = callees.collect();
        // A function may name itself without calling itself.
        self.known_bytes.insert(name, own);
        let bytes = own + callees.into_iter().map(|callee| self.bytes(callee)).max().unwrap_or(0);
        self.known_bytes.insert(name, bytes);
        bytes
    }
}

/// rustc declares arrays of bytes, which LLVM may split into numbers and vectors.
fn size_of_type(text: &str) -> usize {
    let (first, rest) = text.split_once([' ', ',', ']', '>']).unwrap_or((text, ""));
    let number_after = |prefixes: &[char]| first.strip_prefix(prefixes)?.parse::<usize>().ok();
    match (number_after(&['[', '<']), number_after(&['i'])) {
        (Some(count), _) => count * size_of_type(rest.trim_start_matches("x ")),
        (_, Some(bits)) => bits.div_ceil(8),
        _ if first == "float" => 4,
        _ => 8,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module(recursive: usize, leaf: usize, pointed_at: usize) -> String {
        let function = |name: &str, group: u32, bytes: usize, line: &str| {
            let variable = format!("  %v = alloca [{} x i32], align 4, addrspace(5)", bytes / 4);
            format!("define internal void @{name}() #{group} {{\n{variable}\n{line}\n  ret void\n}}\n")
        };
        [
            "@table = constant [1 x ptr] [ptr @method]\n",
            &function("descend", 0, recursive, "  call void @leaf()\n  call void @descend()"),
            &function("leaf", 1, leaf, ""),
            &function("method", 1, pointed_at, ""),
            &function("large", 1, 100_000, ""),
            "attributes #0 = { nounwind }\nattributes #1 = { norecurse }",
        ]
        .concat()
    }

    #[test]
    fn the_check_leaves_room_for_two_of_the_largest_frames() {
        let checked = insert_checks(&module(1000, 2000, 400)).unwrap();
        assert_eq!(checked.matches(CHECK_STACK).count(), 2, "{checked}");
        assert_eq!(checked.matches("(i32 8336)").count(), 2, "{checked}");
    }

    #[test]
    fn a_frame_that_could_pass_the_end_of_the_stack_is_refused() {
        assert!(insert_checks(&module(4000, 4000, 0)).unwrap_err().starts_with("`descend` recurses"));
        assert!(insert_checks(&module(0, 0, 8000)).unwrap_err().contains("`method` recurses or is called"));
    }
}
