//! Panics and printing. Both write to a record in the host's memory, which the host reads when it waits for the GPU.
//!
//! A panic does not trap, since before HIP 7 that aborts the process. It ends the thread, and on AMD its whole wave.
//!
//! Formatting needs calls, a stack and many registers, which would slow down every kernel that has a bounds check.
//! So messages that are fixed text skip it, and so do failed indexing and `expect`, whose functions in `core`
//! hip-build replaces with those here.

use core::fmt::{self, Write};
use core::hint::select_unpredictable as select;
use core::panic::{Location, PanicInfo};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const LINES: u32 = 4096;
const LINE_BYTES: usize = 248;

/// The layout is also that of `Record` in `hip`. Changing it means a new name for `__hip_rust_report_1`.
#[repr(C)]
struct Record {
    /// It is set last.
    has_panicked: AtomicU32,
    lines_read: AtomicU32,
    lines_were_dropped: AtomicU32,
    block: [u32; 3],
    /// The three indices, in ten bits each.
    thread: u32,
    line: u32,
    column: u32,
    unused: u32,
    /// What the bytes 1 and 2 in the message stand for.
    values: [usize; 2],
    file: Text,
    message: Text,
    /// Present only if the module has `__hip_rust_lines`.
    lines: [Text; 0],
}

#[repr(C)]
struct Text {
    /// For a printed line, its number from 1, once it has been written.
    number: AtomicU32,
    len: u32,
    bytes: [u8; LINE_BYTES],
}

#[allow(improper_ctypes)]
unsafe extern "C" {
    /// The host sets it when it loads the module.
    safe static __hip_rust_report_1: *mut Record;
    /// How many lines have been started.
    safe static __hip_rust_lines: AtomicU32;

    /// Calls [`__hip_report_panic`].
    safe fn __hip_panic(location: &Location<'_>, text: *const u8, len: u32, first: usize, second: usize) -> !;
    /// It does not return, which the compiler must not know: see `panics.rs` in hip-build.
    safe fn __hip_end_thread();
    safe fn __hip_trap() -> !;
    /// Whether most of the stack is used up. NVIDIA's hardware checks by itself.
    safe fn __hip_is_stack_low(limit: u32) -> u32;
    /// Gives its argument, which the optimiser does not know.
    safe fn __hip_opaque(value: u32) -> u32;
}

#[inline(always)]
fn fail(location: &Location<'_>, text: &[u8], [first, second]: [usize; 2]) -> ! {
    __hip_panic(location, text.as_ptr(), text.len().min(LINE_BYTES) as u32, first, second)
}

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    let Some(location) = info.location() else { __hip_trap() };
    match info.message().as_str() {
        Some(text) => fail(location, text.as_bytes(), [0; 2]),
        None => __hip_format_panic(location, info),
    }
}

#[unsafe(no_mangle)]
fn __hip_format_panic(location: &Location<'_>, info: &PanicInfo<'_>) -> ! {
    fail(location, Buffer::new().format(format_args!("{}", info.message())), [0; 2])
}

#[unsafe(no_mangle)]
fn __hip_panic_bounds_check(index: usize, len: usize, location: &Location<'_>) -> ! {
    fail(location, b"index out of bounds: the len is \x02 but the index is \x01", [index, len])
}

#[unsafe(no_mangle)]
fn __hip_slice_index_fail(start: usize, end: usize, len: usize, location: &Location<'_>) -> ! {
    // Branches here would make every slicing slower on AMD.
    const LATE_START: &[u8] = b"range start index \x01 out of range for slice of length \x02";
    const BACKWARDS: &[u8] = b"slice index starts at \x01 but ends at \x02";
    const LATE_END: &[u8] = b"range end index \x01 out of range for slice of length \x02";
    let (starts_late, is_backwards) = (start > len, start > end);
    let text = select(starts_late, LATE_START, select(is_backwards, BACKWARDS, LATE_END));
    let first = select(starts_late | is_backwards, start, end);
    fail(location, text, [first, select(is_backwards & !starts_late, end, len)])
}

#[unsafe(no_mangle)]
fn __hip_expect_failed(message: &str, location: &Location<'_>) -> ! {
    fail(location, message.as_bytes(), [0; 2])
}

/// hip-build calls this in each function whose depth is unknown, with the bytes of stack that may be in use.
#[unsafe(no_mangle)]
extern "C" fn __hip_check_stack(limit: u32) {
    if __hip_is_stack_low(limit) != 0 {
        fail(Location::caller(), b"stack overflow", [0; 2]);
    }
}

/// Ends the thread. The first to panic also writes the record. On AMD a whole wave comes here when one of its threads
/// panics, and the others have no location.
#[unsafe(no_mangle)]
unsafe extern "C" fn __hip_report_panic(
    location: Option<&Location<'_>>,
    text: *const u8,
    len: u32,
    first: usize,
    second: usize,
    thread: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
) {
    // Atomic operations on the host's memory need support from the bus, so the threads compete in the GPU's.
    static IS_CLAIMED: AtomicU32 = AtomicU32::new(0);

    let record = __hip_rust_report_1;
    if record.is_null() {
        __hip_trap();
    }
    if let Some(location) = location
        && IS_CLAIMED.swap(1, Relaxed) == 0
    {
        // SAFETY: the record lives as long as the module, and the host reads a panic only once it is whole.
        unsafe {
            (*record).values = [first, second];
            (*record).block = [block_x, block_y, block_z];
            (*record).thread = thread;
            write(&raw mut (*record).message, text, len as usize);
            ((*record).line, (*record).column) = (location.line(), location.column());
            let file = location.file().as_bytes();
            let start = file.len().saturating_sub(LINE_BYTES);
            write(&raw mut (*record).file, file.as_ptr().add(start), file.len() - start);
            (*record).has_panicked.store(1, Release);
        }
    }
    __hip_end_thread();
}

/// What `println!` expands to.
#[inline(always)]
pub fn print_line(arguments: fmt::Arguments<'_>) {
    __hip_print_line(arguments);
}

#[unsafe(no_mangle)]
fn __hip_print_line(arguments: fmt::Arguments<'_>) {
    let record = __hip_rust_report_1;
    if record.is_null() {
        return;
    }
    // Formatting comes first, since a line that is claimed must be finished, and formatting may panic.
    let mut buffer = Buffer::new();
    let text = buffer.format(arguments);
    // SAFETY: the record lives as long as the module. The lines form a ring, and a thread claims one that the host has
    // finished with. The host reads it only once it has its number.
    unsafe {
        let read = (*record).lines_read.load(Acquire);
        let claim = |started: u32| (started.wrapping_sub(read) < LINES).then_some(started.wrapping_add(1));
        let Ok(index) = __hip_rust_lines.fetch_update(Relaxed, Relaxed, claim) else {
            return (*record).lines_were_dropped.store(1, Relaxed);
        };
        let line = (&raw mut (*record).lines).cast::<Text>().add((index % LINES) as usize);
        write(line, text.as_ptr(), text.len());
        (*line).number.store(index.wrapping_add(1), Release);
    }
}

/// # Safety
/// `from` has `len` bytes, which fit in `to`, and no other thread uses `to`.
#[inline(always)]
unsafe fn write(to: *mut Text, from: *const u8, len: usize) {
    // SAFETY: as the caller promises.
    unsafe {
        (*to).len = len as u32;
        // As a `memcpy` or unrolled, this would take more registers than many kernels do.
        let mut index = 0;
        while index < len {
            (&raw mut (*to).bytes).cast::<u8>().add(index).write(*from.add(index));
            index = __hip_opaque(index as u32 + 1) as usize;
        }
    }
}

/// Formatted text, cut at the length of a line.
struct Buffer {
    bytes: [u8; LINE_BYTES],
    len: usize,
}

impl Buffer {
    fn new() -> Self {
        Self { bytes: [0; LINE_BYTES], len: 0 }
    }

    fn format(&mut self, arguments: fmt::Arguments<'_>) -> &[u8] {
        // It fails when the buffer is full.
        let _ = self.write_fmt(arguments);
        &self.bytes[..self.len.min(LINE_BYTES)]
    }
}

impl Write for Buffer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            *self.bytes.get_mut(self.len).ok_or(fmt::Error)? = byte;
            self.len += 1;
        }
        Ok(())
    }
}
