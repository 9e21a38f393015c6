//! From each lane's address to checked host memory, in all the address spaces.

use std::ops::Range;
use std::ptr;

use super::Core;
use super::operand::Uniform;
use crate::gpu::decode::Segment;
use crate::gpu::fault::Trap;
use crate::gpu::global::cannot;
use crate::gpu::launch::{ADD_LANE_ID, SCRATCH_BASE};
use crate::gpu::wave::{FLAT_SCRATCH, OLD_FLAT_SCRATCH, Row, Wave, lanes_of};
use crate::gpu::{Access, FaultKind, PRIVATE_APERTURE, SHARED_APERTURE};

#[derive(Clone, Copy)]
pub enum Address {
    Shared {
        row: usize,
    },
    /// In shared memory from `m0` on, one lane after another.
    SharedByLane {
        stride: u32,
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
    /// One address for the whole wave, which counts as lane 0's.
    Scalar(ScalarAddress),
}

#[derive(Clone, Copy)]
pub struct ScalarAddress {
    pub base: u8,
    pub is_buffer: bool,
    pub offset: Uniform,
}

impl ScalarAddress {
    /// The address, and how many of the bytes are within the buffer.
    pub fn span(&self, wave: &Wave, offset: u64, size: u64) -> (u64, u64) {
        let offset = offset.wrapping_add(self.offset.read(wave));
        let (start, available) = if self.is_buffer {
            let buffer = BufferDescriptor::read(wave, self.base);
            (buffer.base, size.min((buffer.records * buffer.stride.max(1)).saturating_sub(offset)))
        } else {
            (wave.scalar(self.base, 2), size)
        };
        (start.wrapping_add(offset) & !(size.min(4) - 1), available)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Global,
    Shared,
    Scratch,
}

/// Each lane's address. In shared memory and scratch it is an offset.
#[derive(Clone)]
pub struct Resolved {
    pub addresses: [u64; 64],
    /// The lanes that access each [`Space`]. Those that are beyond the end of a buffer access none.
    lanes: [u64; 3],
}

impl Resolved {
    pub const NOWHERE: Self = Self { addresses: [0; 64], lanes: [0; 3] };

    pub fn lanes(&self, space: Space) -> u64 {
        self.lanes[space as usize]
    }

    #[inline]
    fn set(&mut self, space: Space, wave: &Wave, address: impl Fn(usize) -> u64) {
        self.lanes = [0; 3];
        self.lanes[space as usize] = wave.exec();
        self.addresses.iter_mut().take(wave.lanes).enumerate().for_each(|(lane, place)| *place = address(lane));
    }

    /// The first global address, if the lanes are the first so many and each one's `size` bytes follow the last's.
    #[inline]
    fn consecutive(&self, size: u64) -> Option<u64> {
        let lanes = self.lanes(Space::Global);
        let addresses = &self.addresses[..lanes.trailing_ones() as usize];
        let are_adjacent = || addresses.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == size);
        addresses.first().copied().filter(|_| lanes & lanes.wrapping_add(1) == 0 && are_adjacent())
    }

    /// Turns off the lanes that reach past `len` bytes of shared memory.
    pub fn clip_shared(&mut self, size: u64, len: u32) {
        for lane in lanes_of(self.lanes(Space::Shared)) {
            self.lanes[Space::Shared as usize] &= !(u64::from(self.addresses[lane] + size > len.into()) << lane);
        }
    }

    /// Moves the lanes whose flat addresses lie in an aperture to its space.
    fn sort_by_aperture(&mut self) {
        for lane in lanes_of(self.lanes(Space::Global)) {
            let space = match self.addresses[lane] >> 32 << 32 {
                SHARED_APERTURE => Space::Shared,
                PRIVATE_APERTURE => Space::Scratch,
                _ => continue,
            };
            self.addresses[lane] &= u64::from(u32::MAX);
            self.lanes[Space::Global as usize] &= !(1 << lane);
            self.lanes[space as usize] |= 1 << lane;
        }
    }
}

/// Where each lane's bytes are. The pointers are good until the step ends.
#[derive(Clone)]
pub struct Located {
    pub pointers: [*mut u8; 64],
    /// The active lanes, less those that are beyond the end of a buffer.
    pub lanes: u64,
    resolved: Resolved,
}

impl Located {
    pub const NOWHERE: Self = Self { pointers: [ptr::null_mut(); 64], lanes: 0, resolved: Resolved::NOWHERE };
}

/// What each lane wants at its address plus `offset`.
#[derive(Clone, Copy)]
pub struct Request {
    pub offset: u64,
    pub size: u64,
    pub access: Access,
}

impl Address {
    /// Computes the addresses of `size` bytes at `offset`, and checks nothing.
    pub fn resolve(&self, wave: &Wave, offset: u64, size: u64, found: &mut Resolved) {
        const ZEROS: &Row = &[0; 64];
        let row = |row: Option<usize>| row.map_or(ZEROS, |row| &wave.vgpr[row]);
        match *self {
            Self::Shared { row } => {
                let row = &wave.vgpr[row];
                found.set(Space::Shared, wave, |lane| row[lane].wrapping_add(offset as u32).into());
            }
            Self::SharedByLane { stride } => {
                let start = (wave.m0() & 0x3_fffc).wrapping_add(offset as u32);
                found.set(Space::Shared, wave, |lane| start.wrapping_add(lane as u32 * stride).into());
            }
            Self::Flat { segment, base, vector } => {
                let base = base.read(wave).wrapping_add(offset);
                let low = row(vector.map(|(row, _)| row));
                let high = row(vector.and_then(|(row, words)| (words > 1).then_some(row + 1)));
                let address = |lane: usize| base.wrapping_add(u64::from(low[lane]) | u64::from(high[lane]) << 32);
                match segment {
                    Segment::Scratch => found.set(Space::Scratch, wave, |lane| (address(lane) as u32).into()),
                    Segment::Global | Segment::Flat => found.set(Space::Global, wave, address),
                }
                if segment == Segment::Flat {
                    found.sort_by_aperture();
                }
            }
            Self::Buffer { descriptor, base, index, offset: vector_offset } => {
                let (buffer, skipped) = (BufferDescriptor::read(wave, descriptor), base.read(wave));
                let (indices, offsets, start) = (row(index), row(vector_offset), buffer.base + skipped);
                // The sum does not wrap: kernels turn a lane off with an offset of -1.
                let offset = |lane: usize| u64::from(offsets[lane]) + offset;
                if buffer.is_scratch {
                    // The scalar offset counts the bytes of all lanes together.
                    let frame = (start.wrapping_sub(SCRATCH_BASE) as i32 / wave.lanes as i32) as u32;
                    return found.set(Space::Scratch, wave, |lane| frame.wrapping_add(offset(lane) as u32).into());
                }
                found.set(Space::Global, wave, |lane| start + u64::from(indices[lane]) * buffer.stride + offset(lane));
                let by_index = index.is_some() && buffer.stride != 0;
                for lane in lanes_of(wave.exec()) {
                    let end = if by_index { u64::from(indices[lane]) + 1 } else { skipped + offset(lane) + size };
                    found.lanes[Space::Global as usize] &= !(u64::from(end > buffer.records) << lane);
                }
            }
            Self::Scalar(scalar) => {
                let (address, available) = scalar.span(wave, offset, size);
                (found.addresses[0], found.lanes) = (address, [(available > 0).into(), 0, 0]);
            }
        }
    }

    pub fn locate(
        &self,
        wave: &mut Wave,
        core: &mut Core<'_>,
        request: Request,
        found: &mut Located,
    ) -> Result<(), Trap> {
        self.resolve(wave, request.offset, request.size, &mut found.resolved);
        if core.launch.dispatch.allows_stray_shared {
            found.resolved.clip_shared(request.size, core.launch.descriptor.shared_bytes);
        }
        let [global, shared, scratch] = found.resolved.lanes;
        found.lanes = global | shared | scratch;
        if let Some(start) = found.resolved.consecutive(request.size)
            && let Some(first) =
                core.global.locate_run(start, request.size * u64::from(global.count_ones()), request.access)
        {
            found.fill(global, |_, address| Ok(first.wrapping_add((address - start) as usize)))?;
        } else {
            found.fill(global, |_, address| core.global.locate(address, request.size, request.access))?;
        }
        if shared != 0 {
            let memory = Private::shared(wave, core);
            found.fill(shared, |_, address| memory.locate(address as u32, request))?;
        }
        if scratch != 0 && matches!(self, Self::Flat { .. }) {
            check_flat_scratch(wave, core)?;
        }
        found.fill(scratch, |lane, address| Private::scratch(wave, core, lane).locate(address as u32, request))
    }

    /// The registers that it is computed from, as [`Effects`](super::Effects) numbers them.
    pub fn registers(&self) -> Vec<Range<usize>> {
        let row = |row: Option<usize>| row.map_or(0..0, |row| row..row + 1);
        let scalars = |first: u8, words: u8| Uniform::Register { first, words }.registers();
        match *self {
            Self::Shared { row: address } => vec![row(Some(address))],
            Self::SharedByLane { .. } => Vec::new(),
            Self::Flat { base, vector, .. } => {
                vec![base.registers(), vector.map_or(0..0, |(row, words)| row..row + words)]
            }
            Self::Buffer { descriptor, base, index, offset } => {
                vec![scalars(descriptor, 4), base.registers(), row(index), row(offset)]
            }
            Self::Scalar(ScalarAddress { base, is_buffer, offset }) => {
                vec![scalars(base, if is_buffer { 4 } else { 2 }), offset.registers()]
            }
        }
    }
}

impl Located {
    #[inline]
    fn fill(&mut self, lanes: u64, mut locate: impl FnMut(usize, u64) -> Result<*mut u8, Trap>) -> Result<(), Trap> {
        for lane in lanes_of(lanes) {
            self.pointers[lane] = locate(lane, self.resolved.addresses[lane]).map_err(|trap| trap.in_lane(lane))?;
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
