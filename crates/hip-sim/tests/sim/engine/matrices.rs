//! Every matrix instruction that AMD's calculator knows, run on random matrices that are laid out as it says.

use fastrand::Rng;

use super::{Register, chip, run_on_registers};

const LAYOUTS: &str = include_str!("generated/matrix_layouts.txt");

// The registers at which operands start.
const A: usize = 2;
const B: usize = 10;
const C: usize = 18;
const POSITIONS: usize = 50;

/// A lane, and a bit of its run of registers.
type Slot = (i32, i32);

struct Layout {
    origin: Slot,
    /// What each bit of the block, the row and the column adds.
    steps: [Vec<Slot>; 3],
    first_register: usize,
    /// The element's type, as mnemonics spell it.
    ty: &'static str,
}

impl Layout {
    fn parse(text: &str, first_register: usize, ty: &'static str) -> Self {
        let slot = |text: &str| text.split_once('.').map(|(lane, bit)| (lane.parse().unwrap(), bit.parse().unwrap()));
        let mut parts = text.split('/').map(|part| Vec::from_iter(part.split(',').filter_map(slot)));
        Self { origin: parts.next().unwrap()[0], steps: [(); 3].map(|()| parts.next().unwrap()), first_register, ty }
    }

    fn bits(&self) -> usize {
        self.ty.trim_start_matches(char::is_alphabetic).parse().unwrap()
    }

    fn indices(&self) -> impl Iterator<Item = [usize; 3]> {
        let [blocks, rows, columns] = self.steps.each_ref().map(|steps| 1 << steps.len());
        (0..blocks * rows * columns).map(move |n| [n / (rows * columns), n / columns % rows, n % columns])
    }

    fn slot(&self, index: [usize; 3]) -> (usize, usize) {
        let set = |axis: usize| self.steps[axis].iter().enumerate().filter(move |(bit, _)| index[axis] >> bit & 1 == 1);
        let (lane, bit) = (0..3).flat_map(set).fold(self.origin, |sum, (_, step)| (sum.0 + step.0, sum.1 + step.1));
        (lane as usize % 64, bit as usize)
    }

    fn words(&self) -> usize {
        self.indices().map(|index| (self.slot(index).1 + self.bits()).div_ceil(32)).max().unwrap()
    }

    fn operand(&self, file: char) -> String {
        format!("{file}[{}:{}]", self.first_register, self.first_register + self.words() - 1)
    }

    /// Stores a whole number at an element, or at the `later`th place after it.
    fn put(&self, registers: &mut [Register], index: [usize; 3], later: usize, value: u64, chip: &str) {
        let ((lane, start), bits) = (self.slot(index), self.bits());
        let raw = encode(self.ty, value, chip);
        for (bit, at) in (start + later * bits..).take(bits).enumerate() {
            let word = &mut registers[self.first_register - A + at / 32][lane];
            *word = *word & !(1 << (at % 32)) | ((raw >> bit & 1) as u32) << (at % 32);
        }
    }
}

/// For whole numbers that the type holds exactly.
fn encode(ty: &str, value: u64, chip: &str) -> u64 {
    let (mantissa, bias) = match ty {
        "f64" => (52, 1023),
        "f32" | "xf32" => (23, 127),
        "f16" => (10, 15),
        "bf16" => (7, 127),
        "fp8" => (3, 7 + u64::from(chip == "gfx942")),
        "bf8" => (2, 15 + u64::from(chip == "gfx942")),
        _ => return value,
    };
    let Some(exponent) = value.checked_ilog2() else { return 0 };
    ((bias + u64::from(exponent) - 1) << mantissa) + ((u128::from(value) << mantissa >> exponent) as u64)
}

/// The types of D, A and B.
fn types(mnemonic: &'static str) -> [&'static str; 3] {
    let words = mnemonic.split('_').skip(2).map(|word| match word.starts_with(char::is_numeric) {
        true => word.trim_start_matches(|letter: char| letter.is_numeric() || letter == 'x'),
        false => word,
    });
    let types = Vec::from_iter(words.filter(|word| word.ends_with(char::is_numeric)));
    [types[0], types[1], types[types.len() - 1]]
}

fn check(line: &'static str, rng: &mut Rng) {
    let cells = Vec::from_iter(line.split(' '));
    let (name, lanes, mnemonic, [d_type, a_type, b_type]) = (cells[0], cells[1], cells[2], types(cells[2]));
    let (a, b) = (Layout::parse(cells[4], A, a_type), Layout::parse(cells[5], B, b_type));
    let d = Layout::parse(cells[6], C, d_type);
    let positions = cells.get(7).map(|layout| Layout::parse(layout, POSITIONS, "u2"));

    let mut registers = vec![[0; 64]; POSITIONS + 1 - A];
    // A value goes with its place, since broadcasts make several elements of one place.
    let seed = rng.u64(..);
    let value = |layout: &Layout, index, later: usize| {
        let (lane, bit) = layout.slot(index);
        Rng::with_seed(seed ^ ((layout.first_register * 32 + bit + later) * 64 + lane) as u64).u64(..4)
    };
    // Of each four elements of a sparse A, these two are stored.
    let kept = |index| [value(&a, index, 2) as usize % 2, 2 + value(&a, index, 3) as usize % 2];
    for index in a.indices() {
        let Some(positions) = &positions else {
            a.put(&mut registers, index, 0, value(&a, index, 0), name);
            continue;
        };
        for (later, position) in kept(index).into_iter().enumerate() {
            a.put(&mut registers, index, later, value(&a, index, later), name);
            positions.put(&mut registers, index, later, position as u64, name);
        }
    }
    for layout in [&b, &d] {
        layout.indices().for_each(|index| layout.put(&mut registers, index, 0, value(layout, index, 0), name));
    }
    if name == "gfx1100" {
        registers[..C - A].iter_mut().for_each(|register| *register = std::array::from_fn(|lane| register[lane % 16]));
    }

    let mut expected = registers.clone();
    for index @ [block, row, column] in d.indices() {
        let term = |k: usize| {
            let stored =
                if positions.is_some() { kept([block, row, k]).iter().position(|&at| at == k % 4) } else { Some(0) };
            stored.map_or(0, |later| value(&a, [block, row, k], later) * value(&b, [block, k, column], 0))
        };
        let sum = (0..1 << a.steps[2].len()).map(term).sum::<u64>() + value(&d, index, 0);
        d.put(&mut expected, index, 0, sum, name);
    }

    let file = if name == "gfx908" { 'a' } else { 'v' };
    let (sums, modifiers) = (d.operand(file), cells[3].replace('+', " "));
    let last = positions.map_or(sums.clone(), |_| format!("v{POSITIONS}"));
    let mut source = format!("{mnemonic} {sums}, {}, {}, {last} {modifiers}", a.operand('v'), b.operand('v'));
    for number in (C..C + d.words()).filter(|_| file == 'a') {
        source = format!("v_accvgpr_write_b32 a{number}, v{number}; {source}; v_accvgpr_read_b32 v{number}, a{number}");
    }
    run_on_registers(chip(name), lanes.parse().unwrap(), &source, &mut registers);
    assert!(registers == expected, "{line}");
}

#[test]
#[ignore = "needs llvm-mc"]
fn products_are_right_in_amds_published_layouts() {
    let mut rng = Rng::with_seed(1);
    let checked = LAYOUTS.lines().filter(|line| !line.starts_with('#')).map(|line| check(line, &mut rng)).count();
    assert!(checked > 150, "{checked}");
}
