//! Finding a kernel's inner loop in its disassembly, and counting what it does.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::process::{Command, Stdio};

use hip::object::CodeObject;

/// A line for each instruction.
pub struct Loop<'a>(Vec<&'a str>);

impl<'a> Loop<'a> {
    fn names(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(|line| line.split_whitespace().next().unwrap())
    }

    /// The instruction that multiplies. Where most are issued in pairs, a few are not.
    pub fn multiplier(&self) -> &'a str {
        self.names().filter(|name| multiplies(name)).min().unwrap().trim_end_matches("_e32")
    }

    pub fn percent_multiplying(&self) -> usize {
        100 * self.names().filter(|name| multiplies(name)).count() / self.0.len()
    }

    /// A lane's instructions, bytes of shared memory and bytes of device memory, for each of its multiply-adds.
    pub fn costs(&self, wave_size: u32) -> [f64; 3] {
        let multiply_adds = self.0.iter().map(|line| multiply_adds(line, wave_size)).sum::<u32>();
        let bytes = |start| self.names().filter(|name| name.starts_with(start)).map(moved_bytes).sum::<u32>();
        [self.0.len() as u32, bytes("ds_"), bytes("global_load")]
            .map(|count| f64::from(count) / f64::from(multiply_adds))
    }
}

fn multiplies(name: &str) -> bool {
    ["v_mac_f32", "v_fma_f", "v_fmac_f", "v_dual_fmac", "v_dot2", "v_mfma", "v_wmma"]
        .iter()
        .any(|start| name.starts_with(start))
}

/// A lane's share. A matrix instruction's name has its m, n and k, and a line may hold a pair of instructions.
fn multiply_adds(line: &str, wave_size: u32) -> u32 {
    let of_one = |name: &str| match name.split('_').find(|part| part.contains('x')) {
        Some(sizes) => sizes.split('x').map(leading_number).product::<u32>() / wave_size,
        None => 1 + u32::from(name.starts_with("v_dot2")),
    };
    line.split_whitespace().filter(|word| multiplies(word)).map(of_one).sum()
}

/// Names end in the bits or the words that they move. `read2`, `write2` and `2addr` move that twice.
fn moved_bytes(name: &str) -> u32 {
    let (operation, width) = name.rsplit_once('_').unwrap();
    let bytes = match width.strip_prefix("dword") {
        Some(words) => 4 * words.strip_prefix('x').map_or(1, leading_number),
        None => leading_number(&width[1..]) / 8,
    };
    if operation.contains('2') { 2 * bytes } else { bytes }
}

fn leading_number(text: &str) -> u32 {
    text.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap()
}

pub fn disassemble(object: &CodeObject) -> String {
    let mut command = Command::new("llvm-objdump");
    command.args(["--disassemble", "--symbolize-operands", "--no-leading-addr", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("llvm-objdump is on PATH");
    child.stdin.take().unwrap().write_all(object.bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

/// The kernel's loop that is densest in multiplications.
pub fn inner_loop<'a>(listing: &'a str, kernel: &str) -> Loop<'a> {
    let (_, text) = listing.split_once(&format!("<{kernel}>:")).unwrap();
    let (mut code, mut labels) = (Vec::new(), BTreeMap::new());
    for line in text.lines().take_while(|line| !line.starts_with('<') || line.starts_with("<L")) {
        let mut words = line.split_whitespace();
        match words.next() {
            Some(label) if label.starts_with('<') => _ = labels.insert(label.trim_matches(['<', '>', ':']), code.len()),
            Some(name) => code.push((name, words.next().unwrap_or_default(), line)),
            None => {}
        }
    }
    let (mut forward, mut backward) = (vec![Vec::new(); code.len() + 1], vec![Vec::new(); code.len() + 1]);
    for (at, &(name, operand, _)) in code.iter().enumerate() {
        let onward = (!matches!(name, "s_branch" | "s_endpgm")).then_some(at + 1);
        for next in onward.into_iter().chain(name.contains("branch").then(|| labels[operand])) {
            forward[at].push(next);
            backward[next].push(at);
        }
    }
    // A loop is all that one of its instructions both leads to and follows from.
    let mut loops = Vec::<BTreeSet<_>>::new();
    for at in (0..code.len()).filter(|&at| multiplies(code[at].0)) {
        if !loops.iter().any(|known| known.contains(&at)) {
            loops.push(&reachable(&forward, at) & &reachable(&backward, at));
        }
    }
    let loops = loops.iter().map(|found| Loop(Vec::from_iter(found.iter().map(|&at| code[at].2))));
    loops.max_by_key(Loop::percent_multiplying).unwrap()
}

fn reachable(edges: &[Vec<usize>], from: usize) -> BTreeSet<usize> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
    while let Some(at) = pending.pop() {
        pending.extend(edges[at].iter().filter(|&&next| seen.insert(next)));
    }
    seen
}
