//! Makes a GPU program of rustc's IR. The result serves every chip of one vendor.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::cargo::Translation;
use super::ir::{self, Function, Item};
use super::kernel::{self, Kernel};
use super::llvm::{Llvm, Machine};
use super::stack::CHECK_STACK;
use super::{Vendor, entry, machine, panics, stack};

/// Functions of `core` that would format a panic's message, with their arity and what hip-device has in their place.
/// If a release changes one, it is left alone, and kernels that can reach it are only slower.
const CHEAP_PANICS: [(&str, usize, &str); 3] = [
    ("4core9panicking18panic_bounds_check", 3, "__hip_panic_bounds_check"),
    ("4core5slice5index16slice_index_fail", 4, "__hip_slice_index_fail"),
    ("4core6option13expect_failed", 3, "__hip_expect_failed"),
];
/// The parts of `core` that format floats. Inlined and unrolled for a GPU, they take half a megabyte.
const FORMATTING: [&str; 3] = ["4core3num7flt2dec", "4core3num6bignum", "4core3fmt5float"];
/// Like [`CHECK_STACK`], it is first called after unused functions have been dropped.
pub(super) const REPORT_PANIC: &str = "__hip_report_panic";

pub(super) struct Program {
    /// Simplified and inlined. The machine's functions are only declared.
    pub ir: String,
    pub kernels: Vec<Kernel>,
    pub inputs: Vec<PathBuf>,
    pub warnings: String,
}

impl Program {
    pub fn new(Translation { ir, inputs, warnings }: Translation, vendor: Vendor, llvm: &Llvm) -> Result<Self, String> {
        let kernels = kernel::all_in(&ir)?;
        let adapted =
            adapt(&ir, &kernels, vendor).ok_or("rustc's output is not as expected; try another release of Rust")?;
        let machine =
            Machine { triple: vendor.triple(), processor: vendor.any_processor().into(), features: String::new() };
        let simplified = llvm.optimize(&adapted, &machine, "globaldce,thinlto-pre-link<O3>")?;
        // `opt` marks each function with the processor, which would outweigh the real one.
        let simplified = simplified.replace(&format!("\"target-cpu\"=\"{}\"", machine.processor), "nounwind");
        let undefined = simplified.lines().filter(|line| line.starts_with("declare ")).filter_map(ir::symbol);
        if let Some(name) = undefined.into_iter().find(|name| !name.starts_with("llvm.") && !name.starts_with("__hip_"))
        {
            return Err(format!("a kernel calls the external function `{name}`, which a GPU does not have"));
        }
        let ir = if vendor == Vendor::Amd {
            panics::make_checks_uniform(&stack::insert_checks(&simplified)?)
        } else {
            simplified
        };
        Ok(Self { ir, kernels, inputs, warnings })
    }
}

/// The edits that must come before any optimisation.
fn adapt(module: &str, kernels: &[Kernel], vendor: Vendor) -> Option<String> {
    let groups = ["noreturn", "alwaysinline"].map(|attribute| ir::groups_with(module, attribute));
    let mut editor = Editor { replacements: replacements(module), shared_arrays: Vec::new() };
    let declarations = machine::declarations(vendor);
    let is_declared = |line| declarations.iter().any(|declaration| ir::symbol(declaration) == ir::symbol(line));

    let mut output = String::with_capacity(module.len());
    for item in ir::items(module) {
        let line = match item {
            Item::Line(line) if kernel::is_description(line) => continue,
            Item::Line(line) if line.starts_with("declare ") && is_declared(line) => continue,
            Item::Line(line) if line.starts_with("attributes ") => attributes(line, vendor),
            Item::Line(line) => line.into(),
            Item::Function(function) => {
                let lines: Vec<_> = function.body.iter().map(|line| editor.instruction(line)).collect::<Option<_>>()?;
                let function = Function { body: lines.iter().map(AsRef::as_ref).collect(), ..function };
                if let Some(name) = function.name().strip_prefix(entry::PREFIX) {
                    entry::write(&mut output, &function, kernels.iter().find(|kernel| kernel.name == name)?, vendor)?;
                    continue;
                }
                format!("{}\n{}\n}}", header(&function, &groups), function.body.join("\n"))
            }
        };
        output.extend([&line, "\n"]);
    }
    for (index, (_, bytes, align)) in editor.shared_arrays.iter().enumerate() {
        // Since it is initialised "externally", reading what was never written gives some value, and is not undefined.
        let variable = format!("internal addrspace(3) externally_initialized global [{bytes} x i8] undef");
        output += &format!("@__hip_shared_{index} = {variable}, align {}\n", align.max(&16));
    }
    Some(output + &declarations.join("\n"))
}

/// The name of each function to replace, and of its replacement.
fn replacements(module: &str) -> Vec<(String, &'static str)> {
    let headers = module.lines().filter(|line| line.starts_with("define "));
    let replacement = |header| {
        let function = Function { header, body: Vec::new() };
        let is_it = |&&(part, arity, _): &&(&str, usize, &str)| {
            // Rust's older mangling puts a hash after the name.
            let rest = function.name().split_once(part).map(|(_, rest)| rest);
            function.arity() == arity && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with("17h"))
        };
        Some((function.name().into(), CHEAP_PANICS.iter().find(is_it)?.2))
    };
    headers.filter_map(replacement).collect()
}

/// Any function may hold a barrier or a shuffle, which no pass may copy into the arms of a branch. LLVM drops
/// `convergent` again wherever it can prove that there is none.
fn header(function: &Function, [never_return, always_inline]: &[BTreeSet<&str>; 2]) -> String {
    let group = function.attribute_group().unwrap_or_default();
    let added = match function.name() {
        // Without `norecurse`, every kernel that can panic would get a stack.
        REPORT_PANIC => "convergent noinline norecurse",
        "__hip_format_panic" | "__hip_print_line" => "convergent noinline",
        CHECK_STACK => "convergent alwaysinline norecurse",
        // Inlining the whole way from a panic shows whether its message is fixed text.
        _ if never_return.contains(group) => "convergent alwaysinline",
        name if FORMATTING.iter().any(|part| name.contains(part)) && !always_inline.contains(group) => {
            "convergent minsize optsize noinline"
        }
        _ => "convergent",
    };
    let mut rest = &function.header["define ".len()..];
    for word in ["internal ", "private ", "weak ", "dso_local ", "hidden ", "protected "] {
        rest = rest.strip_prefix(word).unwrap_or(rest);
    }
    let linkage = if matches!(function.name(), REPORT_PANIC | CHECK_STACK) { "" } else { "internal " };
    let at = if group.is_empty() { rest.rfind(" !dbg").or(rest.rfind(" {")) } else { rest.rfind(&format!(" {group}")) };
    let (start, end) = rest.split_at(at.unwrap_or(rest.len()));
    format!("define {linkage}{start} {added}{end}")
}

fn attributes(line: &str, vendor: Vendor) -> String {
    let processor = format!("\"target-cpu\"=\"{}\"", vendor.any_processor());
    let never_returns = line.contains(" noreturn");
    let is_kept = |word: &&str| match *word {
        "noinline" | "optsize" | "minsize" => !never_returns,
        _ => *word != processor && !word.starts_with("\"target-features\""),
    };
    // A group may not be empty.
    Vec::from_iter(line.split(' ').filter(is_kept)).join(" ").replace("{ }", "{ nounwind }")
}

struct Editor {
    replacements: Vec<(String, &'static str)>,
    /// The identity, size and alignment of each.
    shared_arrays: Vec<(String, usize, usize)>,
}

impl Editor {
    fn instruction<'a>(&mut self, line: &'a str) -> Option<std::borrow::Cow<'a, str>> {
        if ir::is_indirect_call(line) {
            let (call, rest) = line.split_at(line.rfind(')')? + 1);
            return Some(format!("{call} convergent{rest}").into());
        }
        // LLVM's own remainder is only approximate on NVIDIA.
        for (ty, function) in [("float", "__hip_remainder_f32"), ("double", "__hip_remainder_f64")] {
            if let Some((result, operands)) = line.split_once(&format!(" = frem {ty} ")) {
                let (dividend, rest) = operands.split_once(", ")?;
                let (divisor, location) = rest.split_at(rest.find(", !").unwrap_or(rest.len()));
                return Some(
                    format!("{result} = call {ty} @{function}({ty} {dividend}, {ty} {divisor}){location}").into(),
                );
            }
        }
        let Some(callee) = ir::symbol(line) else { return Some(line.into()) };
        if let Some((name, replacement)) = self.replacements.iter().find(|(name, _)| name == callee) {
            return Some(line.replacen(name, replacement, 1).into());
        }
        let Some([identity, bytes, align]) =
            ir::arguments(line, "__hip_shared").and_then(|list| <[_; 3]>::try_from(list).ok())
        else {
            return Some(line.into());
        };
        let array = (ir::symbol(identity)?.into(), ir::operand(bytes).parse().ok()?, ir::operand(align).parse().ok()?);
        let index = self.shared_arrays.iter().position(|known| *known == array).unwrap_or_else(|| {
            self.shared_arrays.push(array);
            self.shared_arrays.len() - 1
        });
        Some(match line.split_once(" = ") {
            Some((result, _)) => {
                format!("{result} = addrspacecast ptr addrspace(3) @__hip_shared_{index} to ptr").into()
            }
            None => "".into(),
        })
    }
}
