//! Reads a kernel descriptor, and checks that the chip could start the kernel with it.

use super::dispatch::ROCBLAS_PREFIX;
use super::fault::Trap;
use super::global::Global;
use super::{Access, Dispatch, FaultKind};

/// A value that the hardware can put in scalar registers before a wave starts, with its size in words.
/// The order is that of the descriptor's enable bits and of the registers.
pub const USER_SGPRS: [(Preloaded, usize); 7] = [
    (Preloaded::ScratchBuffer, 4),
    (Preloaded::Packet, 2),
    (Preloaded::Queue, 2),
    (Preloaded::Arguments, 2),
    (Preloaded::DispatchId, 2),
    (Preloaded::FlatScratch, 2),
    (Preloaded::ScratchSize, 1),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Preloaded {
    ScratchBuffer,
    Packet,
    Queue,
    Arguments,
    DispatchId,
    FlatScratch,
    ScratchSize,
}

/// The registers that each wave is given.
#[derive(Clone, Copy)]
pub struct Registers {
    pub lanes: usize,
    pub scalar: usize,
    pub vector: usize,
    /// Where `a0` is among the wave's rows.
    pub first_accumulator: usize,
    /// Vector and accumulation registers together.
    pub rows: usize,
}

pub struct Descriptor {
    pub entry: u64,
    pub shared_bytes: u32,
    pub scratch_bytes: u32,
    pub registers: Registers,
    pub mode: u32,
    pub user_sgprs: Vec<(Preloaded, usize)>,
    /// The offset and the count, in words, of the arguments that follow `user_sgprs` in registers.
    pub preloaded_arguments: (u32, u32),
    /// Where the workgroup's ids start.
    pub user_sgpr_count: usize,
    pub wants_workgroup_id: [bool; 3],
    pub wants_workgroup_info: bool,
    pub wants_scratch_offset: bool,
    pub work_item_dimensions: usize,
    /// How many SIMDs share the waves of a workgroup.
    simds: u32,
}

fn invalid(text: impl Into<String>) -> Trap {
    Trap::new(FaultKind::InvalidLaunch, text)
}

fn too_much(what: &str, needed: u64, available: u64) -> Result<(), Trap> {
    if needed <= available {
        return Ok(());
    }
    Err(Trap::new(FaultKind::OutOfResources, format!("it needs {needed} {what}, and the chip has {available}")))
}

impl Descriptor {
    pub fn read(dispatch: &Dispatch<'_>, global: &mut Global<'_>) -> Result<Self, Trap> {
        let mut bytes = [0; 64];
        if global.read_some(dispatch.kernel_object, &mut bytes, Access::Execute)? < bytes.len() {
            return Err(invalid("its descriptor is cut short"));
        }
        let descriptor =
            Self::parse(dispatch, bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect());
        descriptor.check_start(dispatch)?;
        descriptor.check_size(dispatch)?;
        Ok(descriptor)
    }

    fn parse(dispatch: &Dispatch<'_>, words: Vec<u32>) -> Self {
        let chip = dispatch.chip;
        let (rsrc3, rsrc1, rsrc2, properties) = (words[11], words[12], words[13], words[14]);
        let lanes = if properties >> 10 & 1 == 1 { 32 } else { 64 };
        let vgpr_unit = if lanes == 32 || chip.has_unified_registers() { 8 } else { 4 };
        let vgprs = ((rsrc1 & 63) as usize + 1) * vgpr_unit;
        let scalar = if chip.major() >= 10 { 106 } else { ((rsrc1 >> 6 & 15) as usize + 1) * 8 };
        let (first_accumulator, rows) = match chip.family() {
            super::Family::Cdna1 => (vgprs, 2 * vgprs),
            _ if chip.has_unified_registers() => (((rsrc3 & 63) as usize + 1) * 4, vgprs),
            _ => (vgprs, vgprs),
        };
        let preload = if chip.has_unified_registers() { properties >> 16 } else { 0 };
        // A kernel with preloaded arguments starts with 256 bytes that load them, for firmware that does not.
        let entry_offset =
            (u64::from(words[5]) << 32 | u64::from(words[4])).wrapping_add(256 * u64::from(preload & 127 != 0));
        Self {
            entry: dispatch.kernel_object.wrapping_add(entry_offset),
            shared_bytes: words[0].max(dispatch.group_segment_size),
            scratch_bytes: words[1].max(dispatch.private_segment_size),
            registers: Registers { lanes, scalar, vector: vgprs.min(256), first_accumulator, rows },
            mode: rsrc1 >> 12 & 0xff | (rsrc1 >> 21 & 1) << 8 | (rsrc1 >> 23 & 1) << 9,
            user_sgprs: (0..).zip(USER_SGPRS).filter(|(bit, _)| properties >> bit & 1 == 1).map(|(_, it)| it).collect(),
            preloaded_arguments: (preload >> 7, preload & 127),
            user_sgpr_count: (rsrc2 >> 1 & 31) as usize,
            wants_workgroup_id: [7, 8, 9].map(|bit| rsrc2 >> bit & 1 == 1),
            wants_workgroup_info: rsrc2 >> 10 & 1 == 1,
            wants_scratch_offset: rsrc2 & 1 == 1 && !chip.sets_up_scratch(),
            work_item_dimensions: ((rsrc2 >> 11 & 3) as usize + 1).min(3),
            simds: if chip.major() >= 10 && rsrc1 >> 29 & 1 == 0 { 2 } else { 4 },
        }
    }

    fn check_start(&self, dispatch: &Dispatch<'_>) -> Result<(), Trap> {
        let (chip, Registers { lanes, scalar, .. }) = (dispatch.chip, self.registers);
        if !chip.wave_sizes().contains(&(lanes as u32)) {
            return Err(invalid(format!("it is built for waves of {lanes}, which the chip does not have")));
        }
        if chip.sets_up_scratch() && self.user_sgprs.iter().any(|&(what, _)| what == Preloaded::ScratchBuffer) {
            return Err(invalid("it asks for a scratch buffer descriptor, which the chip does not provide"));
        }
        let asked = self.user_sgprs.iter().map(|(_, words)| words).sum::<usize>() + self.preloaded_arguments.1 as usize;
        if asked > self.user_sgpr_count {
            return Err(invalid(format!(
                "it asks for {asked} user SGPRs, and makes room for {}",
                self.user_sgpr_count
            )));
        }
        if chip.has_sgpr_init_bug() && scalar != 96 {
            return Err(invalid(format!(
                "it allocates {scalar} SGPRs, and the chip starts waves correctly only with 96"
            )));
        }
        let system = self.wants_workgroup_id.iter().chain([&self.wants_workgroup_info]).filter(|&&wanted| wanted);
        let preloaded = self.user_sgpr_count + system.count();
        // AMD ships rocBLAS's assembly kernels for these chips with fewer.
        let is_exempt = dispatch.kernel_name.starts_with(ROCBLAS_PREFIX);
        if chip.has_user_sgpr_bug() && lanes == 32 && preloaded < 16 && !is_exempt {
            return Err(invalid(format!(
                "it preloads {preloaded} SGPRs, and code for this chip preloads 16 so that waves start correctly"
            )));
        }
        Ok(())
    }

    fn check_size(&self, dispatch: &Dispatch<'_>) -> Result<(), Trap> {
        let (chip, lanes) = (dispatch.chip, self.registers.lanes as u32);
        let work_items: u64 = dispatch.workgroup_size.iter().map(|&size| u64::from(size)).product();
        if work_items == 0 || dispatch.grid_size.contains(&0) {
            return Err(invalid("its grid or its workgroup is empty"));
        }
        if work_items > 1024 {
            return Err(invalid(format!("a workgroup has {work_items} work-items, and the limit is 1024")));
        }
        too_much("bytes of shared memory", self.shared_bytes.into(), chip.lds_bytes().into())?;
        let scratch_per_wave = if chip.major() >= 12 { 64 << 20 } else { 8 << 20 };
        too_much(
            "bytes of scratch for each work-item",
            self.scratch_bytes.into(),
            scratch_per_wave / u64::from(lanes),
        )?;

        let own = if chip.has_unified_registers() { self.registers.rows } else { self.registers.vector };
        let each = (own as u32).next_multiple_of(chip.vgpr_granule(lanes));
        let waves = (work_items as u32).div_ceil(lanes).div_ceil(self.simds);
        let what = format!("vector registers on one SIMD ({waves} waves of {each})");
        too_much(&what, (waves * each).into(), chip.vgprs_per_simd(lanes).into())
    }
}
