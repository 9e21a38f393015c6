//! Which chip has which instruction, from the table that `cargo xtask opcodes` generates.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use crate::gpu::Chip;
use crate::gpu::chip::CHIP_COUNT;

const TABLE: &str = include_str!("../generated/opcodes.txt");

/// How an instruction's bits are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Vopd,
    Ds,
    Flat,
    Buffer,
    /// Images and typed buffers, which are named but never executed.
    Image,
}

impl Format {
    fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "sop1" => Self::Sop1,
            "sop2" => Self::Sop2,
            "sopc" => Self::Sopc,
            "sopk" => Self::Sopk,
            "sopp" => Self::Sopp,
            "smem" => Self::Smem,
            "vop1" => Self::Vop1,
            "vop2" => Self::Vop2,
            "vopc" => Self::Vopc,
            "vop3" => Self::Vop3,
            "vop3p" => Self::Vop3p,
            "vopd" => Self::Vopd,
            "ds" => Self::Ds,
            "flat" => Self::Flat,
            "buffer" => Self::Buffer,
            "image" => Self::Image,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Opcode {
    pub format: Format,
    pub mnemonic: &'static str,
}

/// The instructions of one chip.
#[derive(Default)]
pub struct Opcodes {
    masks: Vec<u32>,
    by_mask_and_word: BTreeMap<(u32, u32), Opcode>,
}

impl Opcodes {
    pub fn of(chip: &Chip) -> &'static Self {
        static TABLES: [OnceLock<Opcodes>; CHIP_COUNT] = [const { OnceLock::new() }; CHIP_COUNT];
        let index = Chip::all().iter().position(|other| other == chip).expect("chips come from the table");
        TABLES[index].get_or_init(|| Self::parse(chip).expect("the generated table covers every chip"))
    }

    /// The instruction that starts with `word`.
    pub fn find(&self, word: u32) -> Option<Opcode> {
        self.masks.iter().find_map(|&mask| self.by_mask_and_word.get(&(mask, word & mask)).copied())
    }

    fn parse(chip: &Chip) -> Option<Self> {
        let mut lines = TABLE.lines().filter(|line| !line.starts_with('#'));
        let column = lines.next()?.split(' ').position(|name| name == chip.name())?;
        let mut table = Self::default();
        for line in lines {
            let mut cells = line.split(' ');
            if u64::from_str_radix(cells.next()?, 16).ok()? >> column & 1 == 0 {
                continue;
            }
            let format = Format::from_name(cells.next()?)?;
            let mask = u32::from_str_radix(cells.next()?, 16).ok()?;
            let word = u32::from_str_radix(cells.next()?, 16).ok()?;
            table.by_mask_and_word.insert((mask, word), Opcode { format, mnemonic: cells.next()? });
            if !table.masks.contains(&mask) {
                table.masks.push(mask);
            }
        }
        Some(table)
    }
}
