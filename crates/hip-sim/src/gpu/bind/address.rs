//! From each lane's address to checked host memory, in all the address spaces.

use std::ptr;

use super::Core;
use super::operand::Uniform;
use crate::gpu::decode::Segment;
use crate::gpu::fault::Trap;
use crate::gpu::global::cannot;
use crate::gpu::launch::{ADD_LANE_ID, SCRATCH_BASE};
use crate::gpu::wave::{FLAT_SCRATCH, OLD_FLAT_SCRATCH, Wave, lanes_of};
use crate::gpu::{Access, FaultKind, PRIVATE_APERTURE, SHARED_APERTURE};

pub enum Address {
    Shared {
        row: usize,
    },
    /// A 64-bit vector address, or a scalar base and a 32-bit vector offset.
    Flat {
        segment: Segment,
        base: Uniform,
        vector: Option<(usize, usize)>,
    },
    Buffer {
        descriptor: u8,
        base: Uniform,
        index: Option<usize>,
        offset: Option<usize>,
    },
}

/// Where each lane's bytes are. The pointers are good until the step ends.
#[derive(Clone)]
pub struct Located {
    pub pointers: [*mut u8; 64],
    /// The active lanes, less those that are beyond the end of a buffer.
    pub lanes: u64,
}

impl Located {
    pub const NOWHERE: Self = Self { pointers: [ptr::null_mut(); 64], lanes: 0 };
}

/// What each lane wants at its address plus `offset`.
#[derive(Clone, Copy)]
pub struct Request {
    pub offset: u64,
    pub size: u64,
    pub access: Access,
}

impl Address {
    pub fn locate(
        &self,
        wave: &mut Wave,
        core: &mut Core<'_>,
        request: Request,
        found: &mut Located,
    ) -> Result<(), Trap> {
        found.lanes = wave.exec();
        match *self {
            Self::Shared { row } => {
                let memory = Private::shared(wave, core);
                found.fill(|lane| memory.locate(wave.vgpr[row][lane].wrapping_add(request.offset as u32), request))
            }
            Self::Flat { segment, base, vector } => {
                let base = base.read(wave).wrapping_add(request.offset);
                found.fill(|lane| {
                    let address = base.wrapping_add(vector.map_or(0, |(row, words)| wave.vector(row, words, lane)));
                    match (segment, address >> 32 << 32) {
                        (Segment::Flat, SHARED_APERTURE) => Private::shared(wave, core).locate(address as u32, request),
                        (Segment::Flat, PRIVATE_APERTURE) | (Segment::Scratch, _) => {
                            check_flat_scratch(wave, core)?;
                            Private::scratch(wave, core, lane).locate(address as u32, request)
                        }
                        _ => core.global.locate(address, request.size, request.access),
                    }
                })
            }
            Self::Buffer { descriptor, base, index, offset } => {
                let buffer = BufferDescriptor::read(wave, descriptor);
                let skipped = base.read(wave);
                let start = buffer.base + skipped;
                let position = |wave: &Wave, lane: usize| {
                    let [index, offset] = [index, offset].map(|row| row.map_or(0, |row| wave.vgpr[row][lane]));
                    // The sum does not wrap: kernels turn a lane off with an offset of -1.
                    (u64::from(index), u64::from(offset) + request.offset)
                };
                if buffer.is_scratch {
                    // The scalar offset counts the bytes of all lanes together.
                    let frame = (start.wrapping_sub(SCRATCH_BASE) as i32 / wave.lanes as i32) as u32;
                    return found.fill(|lane| {
                        let address = frame.wrapping_add(position(wave, lane).1 as u32);
                        Private::scratch(wave, core, lane).locate(address, request)
                    });
                }
                let by_index = index.is_some() && buffer.stride != 0;
                for lane in lanes_of(found.lanes) {
                    let (index, offset) = position(wave, lane);
                    let end = if by_index { index + 1 } else { skipped + offset + request.size };
                    found.lanes &= !(u64::from(end > buffer.records) << lane);
                }
                found.fill(|lane| {
                    let (index, offset) = position(wave, lane);
                    let address = start + index * buffer.stride + offset;
                    core.global.locate(address, request.size, request.access)
                })
            }
        }
    }
}

impl Located {
    #[inline]
    fn fill(&mut self, mut locate: impl FnMut(usize) -> Result<*mut u8, Trap>) -> Result<(), Trap> {
        for lane in lanes_of(self.lanes) {
            self.pointers[lane] = locate(lane).map_err(|trap| trap.in_lane(lane))?;
        }
        Ok(())
    }
}

pub struct BufferDescriptor {
    pub base: u64,
    pub stride: u64,
    pub records: u64,
    is_scratch: bool,
}

impl BufferDescriptor {
    pub fn read(wave: &Wave, first: u8) -> Self {
        let (low, high) = (wave.scalar(first, 2), wave.scalar(first + 2, 2));
        let is_scratch = (high >> 32) as u32 & ADD_LANE_ID != 0;
        Self {
            base: low & ((1 << 48) - 1),
            stride: low >> 48 & 0x3fff,
            records: high & u64::from(u32::MAX),
            is_scratch,
        }
    }
}

/// A workgroup's shared memory, or a work-item's scratch.
pub struct Private {
    start: *mut u8,
    len: u32,
    name: &'static str,
}

impl Private {
    pub fn whole_shared(core: &mut Core<'_>) -> Self {
        Self { start: core.shared.as_mut_ptr().cast(), len: core.launch.descriptor.shared_bytes, name: "shared memory" }
    }

    /// What `ds` instructions can reach: on gfx8, `m0` is a second limit.
    pub fn shared(wave: &Wave, core: &mut Core<'_>) -> Self {
        let whole = Self::whole_shared(core);
        Self { len: if core.launch.dispatch.chip.major() == 8 { whole.len.min(wave.m0()) } else { whole.len }, ..whole }
    }

    fn scratch(wave: &mut Wave, core: &Core<'_>, lane: usize) -> Self {
        let start = wave.scratch.as_mut_ptr().cast::<u8>().wrapping_add(lane * core.launch.scratch_stride());
        Self { start, len: core.launch.descriptor.scratch_bytes.next_multiple_of(4), name: "scratch" }
    }

    #[inline]
    pub fn locate(&self, address: u32, request: Request) -> Result<*mut u8, Trap> {
        if u64::from(address) + request.size > self.len.into() {
            return Err(self.refusal(address, request));
        }
        Ok(self.start.wrapping_add(address as usize))
    }

    #[cold]
    fn refusal(&self, address: u32, request: Request) -> Trap {
        let (cannot, Self { name, len, .. }) = (cannot(request.access, request.size), self);
        Trap::new(FaultKind::Memory, format!("{cannot} at {address:#x} of {name}, which has {len} bytes"))
    }
}

/// Before the hardware took it over, a kernel had to point `flat_scratch` at its scratch.
fn check_flat_scratch(wave: &Wave, core: &Core<'_>) -> Result<(), Trap> {
    let chip = core.launch.dispatch.chip;
    let is_set = match chip.major() {
        _ if chip.sets_up_scratch() => true,
        8 => wave.scalar(OLD_FLAT_SCRATCH + 1, 1) == 0,
        9 => wave.scalar(OLD_FLAT_SCRATCH, 2) == SCRATCH_BASE,
        _ => wave.scalar(FLAT_SCRATCH, 2) == SCRATCH_BASE,
    };
    if is_set { Ok(()) } else { Err(Trap::new(FaultKind::Memory, "it uses scratch without setting up `flat_scratch`")) }
}
