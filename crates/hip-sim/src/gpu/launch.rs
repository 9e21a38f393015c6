//! Starts workgroups: the registers, memory and packet that a wave finds at its first instruction.

use std::sync::atomic::AtomicU64;

use super::descriptor::{Descriptor, Preloaded};
use super::fault::Trap;
use super::global::Global;
use super::wave::{EXEC, POISON, Status, TTMP, Wave};
use super::{Access, Dispatch, FaultKind, Memory, PRIVATE_APERTURE, Region, SHARED_APERTURE};

/// Where every wave is told that its scratch is. Scratch is apart from global memory, so this is only a token.
pub const SCRATCH_BASE: u64 = 0x5c_0000_0000;

/// The bit of a buffer descriptor's last word that interleaves lanes, as only scratch does.
pub const ADD_LANE_ID: u32 = 1 << 23;

const PACKET_WORDS: usize = 16;

/// The AQL packet, then as much of `amd_queue_t` as kernels read.
#[repr(align(64))]
struct PacketAndQueue([u32; PACKET_WORDS + 64]);

/// All that the workgroups of a dispatch have in common.
pub struct Launch<'a> {
    pub dispatch: &'a Dispatch<'a>,
    pub descriptor: Descriptor,
    /// The grid's size in workgroups.
    pub groups: [u32; 3],
    pub global_barrier_arrivals: AtomicU64,
    pub memory: &'a dyn Memory,
    packet: Box<PacketAndQueue>,
    user_sgprs: Vec<u32>,
}

pub struct Workgroup {
    /// Its place in the grid, with x counting fastest.
    pub index: u64,
    pub waves: Vec<Wave>,
    pub shared: Vec<u64>,
}

/// The ids of the `index`th item in a box of this size.
fn coordinates(index: u64, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let [x, y] = [x, y].map(u64::from);
    if index < x {
        return [index as u32, 0, 0];
    }
    [index % x, index / x % y, index / (x * y)].map(|id| id as u32)
}

fn words(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

fn poisoned(bytes: usize) -> Result<Vec<u64>, Trap> {
    let mut memory = Vec::new();
    memory
        .try_reserve_exact(bytes.div_ceil(8))
        .map_err(|_| Trap::new(FaultKind::OutOfResources, "the host has no memory for its scratch"))?;
    memory.resize(bytes.div_ceil(8), u64::from(POISON) << 32 | u64::from(POISON));
    Ok(memory)
}

impl<'a> Launch<'a> {
    pub fn new(dispatch: &'a Dispatch<'a>, memory: &'a dyn Memory) -> Result<Self, Trap> {
        let descriptor = Descriptor::read(dispatch, &mut Global::new(memory, Region::default()))?;
        let mut launch = Self {
            groups: [0, 1, 2].map(|axis| dispatch.grid_size[axis].div_ceil(dispatch.workgroup_size[axis].into())),
            global_barrier_arrivals: AtomicU64::new(0),
            packet: packet(dispatch, &descriptor),
            user_sgprs: Vec::new(),
            dispatch,
            descriptor,
            memory,
        };
        launch.user_sgprs = launch.user_sgprs()?;
        Ok(launch)
    }

    pub fn global(&self) -> Global<'a> {
        let start = self.packet_address();
        Global::new(self.memory, Region { start, len: size_of::<PacketAndQueue>() as u64, host: start })
    }

    /// Saturates, at a count that no run will reach.
    pub fn group_count(&self) -> u64 {
        self.groups.iter().fold(1, |count, &size| count.saturating_mul(size.into()))
    }

    /// The distance between the scratch of one lane and that of the next.
    pub fn scratch_stride(&self) -> usize {
        (self.descriptor.scratch_bytes as usize).next_multiple_of(8)
    }

    pub fn group_id(&self, group: u64) -> [u32; 3] {
        coordinates(group, self.groups)
    }

    /// The ids of the work-item that is `index`th in a group.
    pub fn work_item(&self, group: u64, index: usize) -> [u32; 3] {
        coordinates(index as u64, self.group_size(group))
    }

    fn group_size(&self, group: u64) -> [u32; 3] {
        let id = self.group_id(group);
        [0, 1, 2].map(|axis| {
            let full = u32::from(self.dispatch.workgroup_size[axis]);
            full.min(self.dispatch.grid_size[axis] - id[axis] * full)
        })
    }

    pub fn start_group(&self, index: u64) -> Result<Workgroup, Trap> {
        let (id, size) = (self.group_id(index), self.group_size(index));
        let waves = 0..(size.iter().product::<u32>() as usize).div_ceil(self.descriptor.registers.lanes);
        let waves = waves.map(|wave| self.start_wave(id, size, wave)).collect::<Result<_, _>>()?;
        Ok(Workgroup { index, waves, shared: poisoned(self.descriptor.shared_bytes as usize)? })
    }

    fn start_wave(&self, group: [u32; 3], size: [u32; 3], index: usize) -> Result<Wave, Trap> {
        let work_items = size.iter().product::<u32>() as usize;
        let (descriptor, chip) = (&self.descriptor, self.dispatch.chip);
        let lanes = descriptor.registers.lanes;
        let mut wave = Wave {
            pc: descriptor.entry,
            sgpr: [POISON; 256],
            scc: false,
            vgpr: vec![[POISON; 64]; descriptor.registers.rows],
            lanes,
            mode: 0,
            indexing: false,
            scratch: poisoned(lanes * self.scratch_stride())?,
            status: Status::Running,
            barrier_signals: 0,
            polls: 0,
        };
        wave.set_mode(descriptor.mode)?;

        wave.sgpr[..self.user_sgprs.len()].copy_from_slice(&self.user_sgprs);
        let info = u32::from(index == 0) << 31 | (index as u32) << 20 | work_items.div_ceil(lanes) as u32;
        let system = (group.into_iter().zip(descriptor.wants_workgroup_id))
            .chain([(info, descriptor.wants_workgroup_info), (0, descriptor.wants_scratch_offset)])
            .filter(|&(_, wanted)| wanted);
        for (register, (value, _)) in wave.sgpr[descriptor.user_sgpr_count..].iter_mut().zip(system) {
            *register = value;
        }
        if chip.major() >= 12 {
            let [x, y, z] = group;
            wave.sgpr[usize::from(TTMP) + 7..][..3].copy_from_slice(&[z << 16 | y & 0xffff, (index as u32) << 25, x]);
        }

        let active = lanes.min(work_items - index * lanes);
        wave.set_scalar(EXEC, 2, u64::MAX >> (64 - active));
        for lane in 0..active {
            let ids = coordinates((index * lanes + lane) as u64, size);
            let ids = &ids[..descriptor.work_item_dimensions];
            if chip.packs_work_item_ids() {
                wave.vgpr[0][lane] = ids.iter().rev().fold(0, |packed, id| packed << 10 | id);
            } else {
                wave.vgpr.iter_mut().zip(ids).for_each(|(row, &id)| row[lane] = id);
            }
        }
        Ok(wave)
    }

    fn packet_address(&self) -> u64 {
        self.packet.0.as_ptr().expose_provenance() as u64
    }

    fn user_sgprs(&self) -> Result<Vec<u32>, Trap> {
        let (descriptor, dispatch) = (&self.descriptor, self.dispatch);
        let mut values = Vec::new();
        for (what, _) in &descriptor.user_sgprs {
            match what {
                Preloaded::ScratchBuffer => values.extend([words(SCRATCH_BASE | 1 << 63), [!0, ADD_LANE_ID]].concat()),
                Preloaded::Packet => values.extend(words(self.packet_address())),
                Preloaded::Queue => values.extend(words(self.packet_address() + 4 * PACKET_WORDS as u64)),
                Preloaded::Arguments => values.extend(words(dispatch.kernarg_address)),
                Preloaded::DispatchId => values.extend([0, 0]),
                Preloaded::FlatScratch if dispatch.chip.major() == 8 => values.extend([0, descriptor.scratch_bytes]),
                Preloaded::FlatScratch => values.extend(words(SCRATCH_BASE)),
                Preloaded::ScratchSize => values.push(descriptor.scratch_bytes.next_multiple_of(4)),
            }
        }
        let (first, count) = descriptor.preloaded_arguments;
        let mut global = self.global();
        for index in first..first + count {
            let mut bytes = [0; 4];
            global.read_some(dispatch.kernarg_address.wrapping_add(4 * u64::from(index)), &mut bytes, Access::Read)?;
            values.push(u32::from_le_bytes(bytes));
        }
        Ok(values)
    }
}

fn packet(dispatch: &Dispatch<'_>, descriptor: &Descriptor) -> Box<PacketAndQueue> {
    const KERNEL_DISPATCH: u32 = 2;
    const APERTURES_IN_QUEUE: usize = 16;
    let [x, y, z] = dispatch.workgroup_size.map(u32::from);
    let dimensions = dispatch.grid_size.iter().rposition(|&size| size > 1).unwrap_or(0) as u32 + 1;
    let packet = [
        &[dimensions << 16 | KERNEL_DISPATCH, y << 16 | x, z][..],
        &dispatch.grid_size,
        &[descriptor.scratch_bytes, descriptor.shared_bytes],
        &words(dispatch.kernel_object),
        &words(dispatch.kernarg_address),
    ]
    .concat();
    let mut both = Box::new(PacketAndQueue([0; PACKET_WORDS + 64]));
    both.0[..packet.len()].copy_from_slice(&packet);
    let apertures = [words(SHARED_APERTURE)[1], words(PRIVATE_APERTURE)[1]];
    both.0[PACKET_WORDS + APERTURES_IN_QUEUE..][..2].copy_from_slice(&apertures);
    both
}
