//! Moving values between lanes: DPP, permutes, swizzles, and single lanes to and from scalar registers.

use super::operand::Place;
use super::{Binder, Bound, simple};
use crate::gpu::decode::{Extension, Shared, VGPR, Vector};
use crate::gpu::fault::Trap;
use crate::gpu::ops::number::U32;
use crate::gpu::wave::{Row, Wave, lanes_of};

/// The lane that each lane reads.
pub struct Gather {
    from: [Option<u8>; 64],
    /// The lanes that may be written.
    enabled: u64,
    fetch_inactive: bool,
    /// A lane with nothing to read gets 0. Otherwise it is not written.
    zero_missing: bool,
}

impl Gather {
    fn new(from: &dyn Fn(usize) -> Option<usize>) -> Self {
        let from = std::array::from_fn(|lane| from(lane).filter(|&lane| lane < 64).map(|lane| lane as u8));
        Self { from, enabled: u64::MAX, fetch_inactive: false, zero_missing: true }
    }

    /// Gives the lanes that are to be written.
    pub fn apply(&self, source: &Row, exec: u64, gathered: &mut Row) -> u64 {
        let mut written = exec & self.enabled;
        for lane in lanes_of(written) {
            let from = self.from[lane].filter(|&from| self.fetch_inactive || exec >> from & 1 == 1);
            gathered[lane] = from.map_or(0, |from| source[usize::from(from)]);
            written &= !(u64::from(from.is_none() && !self.zero_missing) << lane);
        }
        written
    }

    fn copy(&self, wave: &mut Wave, source: usize, destination: usize) {
        let mut gathered = [0; 64];
        let written = self.apply(&wave.vgpr[source], wave.exec(), &mut gathered);
        wave.set_row(destination, &gathered, written);
    }
}

/// The lane that a lane reads, given that lane and the DPP control.
type Pattern = fn(usize, usize) -> Option<usize>;

fn within_quad(lane: usize, selectors: usize) -> usize {
    lane & !3 | selectors >> (2 * (lane & 3)) & 3
}

impl Binder<'_> {
    pub(super) fn gather(&self, fields: &Vector) -> Result<Option<Box<Gather>>, Trap> {
        Ok(Some(Box::new(match fields.extension {
            None | Some(Extension::Sdwa(_)) => return Ok(None),
            Some(Extension::Dpp8 { selectors, fetch_inactive }) => {
                let from = |lane: usize| Some(lane & !7 | selectors as usize >> (3 * (lane & 7)) & 7);
                Gather { fetch_inactive, ..Gather::new(&from) }
            }
            Some(Extension::Dpp16 { control, rows, banks, zero_missing, fetch_inactive }) => {
                let enabled = (0..64).filter(|lane| (rows >> (lane / 16)) & (banks >> (lane / 4 % 4)) & 1 == 1);
                let (enabled, pattern) = (enabled.map(|lane| 1 << lane).sum(), self.dpp_pattern(control)?);
                let from = |lane| pattern(lane, control.into());
                Gather { enabled, fetch_inactive, zero_missing, ..Gather::new(&from) }
            }
        })))
    }

    fn dpp_pattern(&self, control: u16) -> Result<Pattern, Trap> {
        let (chip, crosses_rows) = (self.target.chip, self.major() <= 9);
        Ok(match control {
            0x000..=0x0ff => |lane, control| Some(within_quad(lane, control)),
            0x101..=0x10f => |lane, control| (lane % 16 + control % 16 < 16).then(|| lane + control % 16),
            0x111..=0x11f => |lane, control| (lane % 16 >= control % 16).then(|| lane - control % 16),
            0x121..=0x12f => |lane, control| Some(lane & !15 | lane.wrapping_sub(control) & 15),
            0x130 if crosses_rows => |lane, _| Some(lane + 1),
            0x134 if crosses_rows => |lane, _| Some((lane + 1) % 64),
            0x138 if crosses_rows => |lane, _| lane.checked_sub(1),
            0x13c if crosses_rows => |lane, _| Some((lane + 63) % 64),
            0x140 => |lane, _| Some(lane ^ 15),
            0x141 => |lane, _| Some(lane ^ 7),
            0x142 if crosses_rows => |lane, _| (lane & !15).checked_sub(1),
            0x143 if crosses_rows => |lane, _| (lane >= 32).then_some(31),
            0x150..=0x15f if !crosses_rows || chip.has_unified_registers() => {
                |lane, control| Some(lane & !15 | control & 15)
            }
            0x160..=0x16f if !crosses_rows => |lane, control| Some(lane ^ control & 15),
            _ => return Err(Trap::illegal(format!("{} has no DPP control {control:#x}", chip.name()))),
        })
    }

    pub(super) fn across_lanes(&mut self, fields: &Vector, stem: &'static str) -> Bound {
        let [first, second, third] = fields.sources;
        if stem == "writelane" {
            let row = self.vgprs(fields.destination, 1)?;
            let (value, lane) = (self.uniform(first, U32)?, self.uniform(second, U32)?);
            return simple(move |wave| {
                let (value, lane) = (value.read(wave) as u32, lane.read(wave) as usize % wave.lanes);
                wave.vgpr[row][lane] = value;
            });
        }
        let first =
            first.checked_sub(VGPR).ok_or_else(|| Trap::illegal("its first source is not a vector register"))?;
        if stem.starts_with("read") {
            let (register, row) = (self.sgprs(fields.destination, 1)?, self.vgprs(first, 1)?);
            let chosen = (stem == "readlane").then(|| self.uniform(second, U32)).transpose()?;
            return simple(move |wave| {
                let lane = chosen.map_or_else(|| wave.exec().trailing_zeros().into(), |lane| lane.read(wave));
                wave.set_scalar(register, 1, wave.vgpr[row][lane as usize % wave.lanes].into());
            });
        }

        let (destination, source) = (self.vgprs(fields.destination, 1)?, self.vgprs(first, 1)?);
        let (fetch_inactive, zero_missing) = (fields.op_sel & 1 != 0, fields.op_sel & 2 != 0);
        let other_row = if stem.starts_with("permlanex") { 16 } else { 0 };
        let permute_rows = move |wave: &Wave, selector: &dyn Fn(&Wave, usize) -> u64| {
            let from = |lane: usize| Some((lane & !15 ^ other_row) | selector(wave, lane) as usize & 15);
            Gather { fetch_inactive, zero_missing, ..Gather::new(&from) }
        };
        match stem {
            "permlane16" | "permlanex16" => {
                let selectors = [self.uniform(second, U32)?, self.uniform(third, U32)?];
                let selector = move |wave: &Wave, lane: usize| selectors[lane / 8 % 2].read(wave) >> (4 * (lane % 8));
                simple(move |wave| permute_rows(wave, &selector).copy(wave, source, destination))
            }
            "permlane16_var" | "permlanex16_var" => {
                let Place::Row(selectors) = self.place(second, U32)? else { return Err(self.lacking()) };
                let selector = move |wave: &Wave, lane: usize| wave.vector(selectors, 1, lane);
                simple(move |wave| permute_rows(wave, &selector).copy(wave, source, destination))
            }
            "permlane64" if self.target.registers.lanes == 32 => Ok(None),
            "permlane64" => {
                let gather = Gather { fetch_inactive: true, ..Gather::new(&|lane| Some(lane ^ 32)) };
                simple(move |wave| gather.copy(wave, source, destination))
            }
            "permlane16_swap" | "permlane32_swap" => {
                let distance = if stem == "permlane16_swap" { 16 } else { 32 };
                simple(move |wave| {
                    let (old_source, old_destination) = (wave.vgpr[source], wave.vgpr[destination]);
                    for lane in lanes_of(wave.exec()) {
                        let (row, from) =
                            if lane & distance == 0 { (source, &old_destination) } else { (destination, &old_source) };
                        wave.vgpr[row][lane] = from[lane ^ distance];
                    }
                })
            }
            _ => Err(self.lacking()),
        }
    }

    /// The instructions that pass through the shared memory unit without touching its memory.
    pub(super) fn shuffle(&mut self, fields: &Shared, stem: &str) -> Bound {
        let (destination, address) = (self.vgprs(fields.destination, 1)?, self.vgprs(fields.address, 1)?);
        self.note_late(destination, 1);
        if stem == "swizzle" {
            let gather = swizzle(fields.offset.into()).ok_or_else(|| Trap::unsupported("the FFT swizzles"))?;
            return simple(move |wave| gather.copy(wave, address, destination));
        }
        let (data, offset) = (self.vgprs(fields.data[0], 1)?, self.offset(fields.offset.into()) as usize);
        // On gfx10 and gfx11, the halves of a wave of 64 cannot reach each other.
        let reach = if matches!(self.major(), 10 | 11) { 32 } else { self.target.registers.lanes };
        let other = move |wave: &Wave, lane: usize| {
            lane / reach * reach + (wave.vgpr[address][lane] as usize).wrapping_add(offset) / 4 % reach
        };
        if stem == "permute" {
            return simple(move |wave| {
                let mut scattered = [0; 64];
                lanes_of(wave.exec()).for_each(|lane| scattered[other(wave, lane)] = wave.vgpr[data][lane]);
                wave.set_row(destination, &scattered, wave.exec());
            });
        }
        let fetch_inactive = stem == "bpermute_fi";
        simple(move |wave| {
            Gather { fetch_inactive, ..Gather::new(&|lane| Some(other(wave, lane))) }.copy(wave, data, destination);
        })
    }
}

fn swizzle(pattern: usize) -> Option<Gather> {
    let (low, middle, high) = (pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31);
    Some(match pattern {
        0x0000..0x8000 => Gather::new(&|lane| Some(lane & 32 | (lane & low | middle) ^ high)),
        0x8000..0xc000 => Gather::new(&|lane| Some(within_quad(lane, pattern))),
        0xc000..0xe000 => {
            let rotation = if high & 1 == 1 { 32 - middle } else { middle };
            Gather::new(&|lane| Some(lane & (32 | low) | (lane + rotation) & !low & 31))
        }
        _ => return None,
    })
}
