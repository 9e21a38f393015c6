//! Holds the simulator's reading of every instruction in an object against that of `llvm-mc`.
//!
//! They must agree on the size, the mnemonic, and each operand with its offset and its signs. An instruction that the
//! simulator could not execute is a disagreement too.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::process::Command;

use hip::object::{CodeObject, Collection, Target};
use hip::sim::gpu::{Chip, disassemble};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::report::Report;
use crate::trial::Outcome;

/// Instructions whose immediate LLVM prints as a target or a list of fields, and the simulator not at all.
const OPAQUE: [&str; 9] =
    ["s_wait", "s_getreg", "s_setreg", "s_sendmsg", "s_set_gpr_idx", "s_barrier", "s_call", "s_prefetch", "ds_gws"];

/// Checks each AMD object of a code object, a bundle or an archive.
pub fn check_all(name: &str, bytes: &[u8]) -> Outcome<Report> {
    let collection = Collection::parse(bytes)?;
    let offers = collection.offers().iter().enumerate().filter(|(_, offer)| !offer.target().is_nvidia());
    offers.map(|(index, _)| check(name, &collection.unpack(index)?)).sum()
}

/// Generic code is read as each family that runs it would read it.
pub fn check(name: &str, object: &CodeObject) -> Outcome<Report> {
    let target = object.target().without_features();
    let wave_size = object.kernels().first().ok_or("the object has no kernel")?.wave_size;
    let mut chips = Vec::from_iter(target.members().filter_map(|member| Chip::from_name(&member.target().to_string())));
    chips.dedup_by_key(|chip| chip.family());
    let processor = if target == Target::GFX8 { "gfx803".into() } else { target.to_string() };
    let (code, mut report) = (functions(object.bytes())?, Report { objects: 1, ..Report::default() });
    for chip in chips {
        let ours = distinct_instructions(chip, wave_size, &code, &mut report.instructions);
        let theirs = llvm_mc(&processor, wave_size, &Vec::from_iter(ours.keys().copied()).concat())?;
        let mut by_mnemonic = BTreeMap::new();
        for ((bytes, ours), (size, text)) in ours.iter().zip(&theirs) {
            if !ours.as_ref().is_ok_and(|ours| bytes.len() == *size && agree(ours, text)) {
                let failure = || format!("{name}: {}: `{text}` is read as {ours:?} from {bytes:02x?}", chip.name());
                by_mnemonic.entry(text.split(' ').next()).or_insert_with(failure);
            }
        }
        report.failures.extend(by_mnemonic.into_values());
    }
    if report.instructions == 0 { Err(format!("no simulated GPU runs {target}").into()) } else { Ok(report) }
}

/// The bytes of each, and how the simulator reads them.
fn distinct_instructions<'a>(
    chip: &'static Chip,
    wave_size: u32,
    mut code: &'a [u8],
    count: &mut usize,
) -> BTreeMap<&'a [u8], Result<String, String>> {
    let mut instructions = BTreeMap::new();
    while !code.is_empty() {
        let (size, text) = disassemble(chip, wave_size, code);
        let bytes;
        (bytes, code) = code.split_at(size.min(code.len()));
        instructions.insert(bytes, text);
        *count += 1;
    }
    instructions
}

/// The code of all functions, without the padding between them.
fn functions(object: &[u8]) -> Outcome<Vec<u8>> {
    let file = ElfFile64::<LittleEndian>::parse(object).map_err(|error| error.to_string())?;
    let text = file.section_by_name(".text").ok_or("the object has no code")?;
    let mut code = Vec::new();
    for function in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
        let bytes = text.data_range(function.address(), function.size()).ok().flatten();
        code.extend(bytes.ok_or("a function lies outside the code")?);
    }
    Ok(code)
}

/// The size and the text of each instruction.
fn llvm_mc(target: &str, wave_size: u32, code: &[u8]) -> Outcome<Vec<(usize, String)>> {
    let mut input = tempfile::tempfile()?;
    input.write_all(code.iter().map(|byte| format!("{byte} ")).collect::<String>().as_bytes())?;
    input.rewind()?;
    let mut command = Command::new("llvm-mc");
    command.args(["-triple=amdgcn-amd-amdhsa", "-disassemble", "-show-encoding", &format!("-mcpu={target}")]);
    command.arg(format!("-mattr=+wavefrontsize{wave_size}")).stdin(input);
    let output = command.output().map_err(|error| format!("cannot run llvm-mc: {error}"))?;
    let text = String::from_utf8(output.stdout)?;
    let lines = text.lines().filter_map(|line| line.split_once("; encoding:"));
    let listing: Vec<_> = lines.map(|(text, bytes)| (bytes.split(',').count(), text.trim().to_owned())).collect();
    if code.is_empty() || listing.iter().map(|(size, _)| size).sum::<usize>() != code.len() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(format!("llvm-mc did not read all the code: {}", complaint.lines().next().unwrap_or("")).into());
    }
    Ok(listing)
}

fn agree(ours: &str, theirs: &str) -> bool {
    let ((mnemonics, operands), (their_mnemonics, their_operands)) = (parse(ours), parse(theirs));
    let is_control = mnemonics[0].starts_with("s_") && operands.is_empty() && their_operands.len() <= 1;
    let is_opaque = is_control || OPAQUE.iter().any(|start| mnemonics[0].starts_with(start));
    mnemonics == their_mnemonics && (is_opaque || operands == their_operands)
}

/// The mnemonics, of which dual issue has two, and the operands in one spelling.
fn parse(text: &str) -> (Vec<&str>, Vec<String>) {
    // LLVM leaves out the `vcc_lo` of a dual selection.
    let is_shown = |word: &str| !(word.is_empty() || word == "::" || word == "vcc_lo" && text.contains("::"));
    let words = text.split(' ').map(|word| word.trim_end_matches(',')).filter(|word| is_shown(word));
    let (mnemonics, rest): (Vec<_>, Vec<_>) =
        words.enumerate().partition(|(index, word)| *index == 0 || word.starts_with("v_dual_"));
    let bare = |(_, mnemonic)| {
        ["_dpp", "_sdwa", "_e32", "_e64"].iter().fold(mnemonic, |name, end| str::trim_end_matches(name, end))
    };
    (mnemonics.into_iter().map(bare).collect(), rest.into_iter().filter_map(|(_, word)| operand(word)).collect())
}

fn operand(word: &str) -> Option<String> {
    let within = |start, end| word.strip_prefix(start)?.strip_suffix(end);
    if let Some(inner) = within("sext(", ")").or(within("lit(", ")")) {
        return operand(inner);
    } else if let Some(inner) = within("|", "|") {
        return Some(format!("|{}|", operand(inner)?));
    } else if let Some(inner) =
        within("neg(", ")").or(within("-", "").filter(|rest| !rest.starts_with(char::is_numeric)))
    {
        return Some(format!("neg({})", operand(inner)?));
    }
    let number = word.trim_start_matches("offset0:").trim_start_matches("offset1:").trim_start_matches("offset:");
    let (sign, digits) = number.strip_prefix('-').map_or((1.0, number), |digits| (-1.0, digits));
    let value = match digits.strip_prefix("0x") {
        Some(hex) => u32::from_str_radix(hex, 16).ok().map(f64::from),
        None => digits.parse::<f64>().ok(),
    };
    match value {
        // An offset of zero may be left out.
        Some(0.0) => None,
        Some(value) => Some(format!("{:.6}", sign * value)),
        None => {
            let register = word.trim_end_matches(".l").trim_end_matches(".h");
            let file = register.split(|letter: char| letter == '[' || letter.is_numeric()).next()?;
            let is_named = ["vcc", "exec", "src_", "flat_scratch"].iter().any(|start| file.starts_with(start));
            (is_named || matches!(file, "v" | "s" | "a" | "m" | "ttmp")).then(|| register.to_owned())
        }
    }
}

#[test]
fn only_spelling_is_forgiven() {
    let ours = "v_fma_f32 v1, neg(|v2|), s3, 0x10";
    assert!(agree(ours, "v_fma_f32_e64 v1, -|v2|, s3, 16"));
    for wrong in ["v_fma_f16 v1, -|v2|, s3, 16", "v_fma_f32 v1, |v2|, s3, 16", "v_fma_f32 v1, -|v2|, v3, 16"] {
        assert!(!agree(ours, wrong), "{wrong}");
    }
    assert!(!agree("global_load_b32 v0, v[2:3], offset:8", "global_load_b32 v0, v[2:3], off offset:-8"));
}
