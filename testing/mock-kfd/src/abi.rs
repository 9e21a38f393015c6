//! The argument layouts of KFD's ioctls, which Linux fixes in `linux/kfd_ioctl.h`.
//!
//! Each struct stops at the last field that the stand-in uses, since newer runtimes append fields.

pub const PAGE: u64 = 4096;

#[repr(C)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

#[repr(C)]
pub struct Clocks {
    pub gpu: u64,
    pub cpu: u64,
    pub system: u64,
    pub system_hertz: u64,
}

#[repr(C)]
pub struct ListApertures {
    pub entries: *mut Apertures,
    pub count: u32,
}

/// Each pair is a first and a last address.
#[repr(C)]
pub struct Apertures {
    pub shared: [u64; 2],
    pub private: [u64; 2],
    pub global: [u64; 2],
    pub gpu_id: u32,
}

#[repr(C)]
pub struct TileConfig {
    pub modes: *mut u32,
    pub macro_modes: *mut u32,
    pub mode_count: u32,
    pub macro_mode_count: u32,
    pub gpu_id: u32,
    pub address_config: [u32; 3],
}

#[repr(C)]
pub struct AvailableMemory {
    pub bytes: u64,
    pub gpu_id: u32,
}

#[repr(C)]
pub struct Allocate {
    pub address: u64,
    pub size: u64,
    pub handle: u64,
    /// In: the host address of memory to pin. Out: where in the device file to map other memory from.
    pub offset: u64,
    pub gpu_id: u32,
    pub flags: u32,
}

#[repr(C)]
pub struct Map {
    pub handle: u64,
    pub gpu_ids: *const u32,
    pub count: u32,
    pub done: u32,
}

#[repr(C)]
pub struct Export {
    pub handle: u64,
    pub flags: u32,
    pub descriptor: i32,
}

/// Followed by `count` attributes.
#[repr(C)]
pub struct Svm {
    pub start: u64,
    pub size: u64,
    pub is_query: u32,
    pub count: u32,
}

#[repr(C)]
pub struct SvmAttribute {
    pub kind: u32,
    pub value: u32,
}

#[repr(C)]
pub struct CreateQueue {
    pub ring: u64,
    pub write_pointer: u64,
    pub read_pointer: u64,
    pub doorbell_offset: u64,
    pub ring_bytes: u32,
    pub gpu_id: u32,
    pub kind: u32,
    pub percentage: u32,
    pub priority: u32,
    pub queue_id: u32,
}

#[repr(C)]
pub struct CreateEvent {
    pub page_offset: u64,
    pub trigger: u32,
    pub kind: u32,
    pub auto_reset: u32,
    pub node: u32,
    pub event_id: u32,
    pub slot: u32,
}

#[repr(C)]
pub struct WaitEvents {
    pub entries: *mut WaitEntry,
    pub count: u32,
    pub for_all: u32,
    pub timeout_ms: u32,
    pub timed_out: u32,
}

#[repr(C)]
pub struct WaitEntry {
    /// For a signal, the age that the caller last saw comes first. For a memory fault: four 32-bit flags of which
    /// the first is "not present", the address, and the GPU's id.
    pub data: [u64; 4],
    pub extension: u64,
    pub event_id: u32,
}
