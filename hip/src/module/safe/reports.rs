//! The panics and printed lines of Rust kernels.
//!
//! Each module has a record in pinned memory, which its kernels write and the host reads after every wait. A trap would
//! be simpler, but has no message, and before HIP 7 it aborts the process.

use std::io::{self, Write};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Mutex};

use hip_object::CodeObject;
use hip_sys::hipLimit_t;
use once_cell::sync::OnceCell;

use crate::driver::{Context, Driver, Raw, call, lock, output};
use crate::{Device, Dim3, Error, ErrorKind, Module, Pinned, Platform, Result};

/// The global that gets the record's address. Its number is the version of the layout.
const RECORD: &str = "__hip_rust_report_1";
/// A global that only modules which print have.
const LINE_COUNT: &str = "__hip_rust_lines";
const LINES: u32 = 4096;

/// `Record` in hip-device.
#[repr(C)]
struct Record {
    has_panicked: AtomicU32,
    lines_read: AtomicU32,
    lines_were_dropped: AtomicU32,
    panic: Panic,
}

#[repr(C, packed(4))]
struct Panic {
    block: [u32; 3],
    thread: u32,
    line: u32,
    column: u32,
    _unused: u32,
    values: [u64; 2],
    file: Text,
    message: Text,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Text {
    /// For a printed line, its number from 1, once it has been written.
    number: u32,
    len: u32,
    bytes: [u8; 248],
}

impl Text {
    fn to_text(self) -> String {
        String::from_utf8_lossy(&self.bytes[..self.bytes.len().min(self.len as usize)]).into()
    }
}

/// The records of one runtime's modules.
#[derive(Default)]
pub(crate) struct Reports {
    /// Spares the lock to programs that have no Rust kernels.
    is_used: AtomicBool,
    records: Mutex<Vec<Entry>>,
    panic: OnceCell<Error>,
}

struct Entry {
    record: Raw<Record>,
    has_lines: bool,
    device: usize,
}

impl Reports {
    /// Prints new lines, and poisons the device after a panic on any device, since work here may have used its results.
    #[inline]
    pub fn collect(&self, context: &Context) {
        if self.is_used.load(Acquire) {
            self.read_all();
            self.panic.get().into_iter().for_each(|panic| context.poison(panic));
        }
    }

    /// A panic, if one came before this fault. Other threads go on without the one that panicked, and may then fault.
    pub fn explain(&self, error: Error) -> Error {
        if error.kind() != ErrorKind::Fault {
            return error;
        }
        self.read_all();
        self.panic.get().cloned().unwrap_or(error)
    }

    fn read_all(&self) {
        for entry in lock(&self.records).iter() {
            // SAFETY: a record is in the list only while its memory lives, and the lock makes this its only reader.
            unsafe {
                if entry.has_lines {
                    print_lines(entry.record.0);
                }
                if (*entry.record.0).has_panicked.load(Acquire) != 0 {
                    let panic = (&raw const (*entry.record.0).panic).read();
                    self.panic.get_or_init(|| describe(panic).on_device(entry.device));
                }
            }
        }
    }
}

/// # Safety
/// The record is followed by its lines, and no other thread is reading them.
unsafe fn print_lines(record: *mut Record) {
    // SAFETY: as the caller promises. A line is not written between getting its number and being counted as read.
    unsafe {
        let (read, dropped) = (&(*record).lines_read, &(*record).lines_were_dropped);
        loop {
            let index = read.load(Relaxed);
            let line = record.add(1).cast::<Text>().add((index % LINES) as usize);
            if AtomicU32::from_ptr(&raw mut (*line).number).load(Acquire) != index.wrapping_add(1) {
                break;
            }
            // A closed pipe is no reason to fail the wait.
            let _ = writeln!(io::stdout(), "{}", line.read().to_text());
            read.store(index.wrapping_add(1), Release);
        }
        if dropped.load(Relaxed) != 0 {
            dropped.store(0, Relaxed);
            let _ = writeln!(io::stderr(), "hip: a kernel printed more than {LINES} lines, and the rest were left out");
        }
    }
}

#[cold]
fn describe(Panic { block, thread, line, column, values, file, message, .. }: Panic) -> Error {
    let message = message.to_text().replace('\x01', &values[0].to_string()).replace('\x02', &values[1].to_string());
    let position = |Dim3 { x, y, z }| format!("({x}, {y}, {z})");
    let (block, thread) = (position(block.into()), position([0, 10, 20].map(|shift| thread >> shift & 1023).into()));
    let place = format!("{}:{line}:{column}", file.to_text().trim_start_matches("./"));
    Error::new(
        ErrorKind::Fault,
        format_args!("a kernel panicked at {place}, in thread {thread} of block {block}: {message}"),
    )
}

/// Whether hip-build made the object from Rust.
pub(crate) fn is_rust(object: &CodeObject) -> bool {
    has_global(object, RECORD)
}

fn has_global(object: &CodeObject, name: &str) -> bool {
    object.globals().iter().any(|global| global.name == name)
}

/// Formatting calls through pointers, so NVIDIA's driver cannot work out its stack, and the default is too small.
fn reserve_stack(device: &Device, ptx: &CodeObject) -> Result<()> {
    const BYTES: usize = 8192;
    if !String::from_utf8_lossy(ptx.bytes()).contains(".callprototype") {
        return Ok(());
    }
    let current = device.context().enter()?;
    // SAFETY: the call writes one size.
    let bytes = output(|bytes| unsafe { call!(current, hipDeviceGetLimit(bytes, hipLimit_t::hipLimitStackSize)) })?;
    if bytes < BYTES { device.set_stack_size(BYTES) } else { Ok(()) }
}

/// A module's record. It must outlive the module's launches.
pub(crate) struct Connection {
    driver: Arc<Driver>,
    record: Raw<Record>,
    memory: Pinned<u64>,
}

impl Connection {
    /// `None` for an object that was not made from Rust.
    pub fn open(device: &Device, object: &CodeObject) -> Result<Option<Self>> {
        if !is_rust(object) {
            return Ok(None);
        }
        if device.platform() == Platform::Nvidia {
            reserve_stack(device, object)?;
        }
        let has_lines = has_global(object, LINE_COUNT);
        let bytes = size_of::<Record>() + if has_lines { LINES as usize * size_of::<Text>() } else { 0 };
        let mut memory = device.pinned::<u64>(bytes / 8)?;
        let record = Raw(memory.write()?.as_mut_ptr().cast());
        let driver = device.context().driver.clone();
        lock(&driver.reports.records).push(Entry { record, has_lines, device: device.index() });
        driver.reports.is_used.store(true, Release);
        Ok(Some(Self { driver, record, memory }))
    }

    /// The record's address, as kernels see it.
    pub fn address(&self) -> u64 {
        self.memory.view().as_ptr().expose_provenance() as u64
    }

    /// Tells a module where its record is.
    pub fn announce(module: &Module, address: u64) -> Result<()> {
        let stream = module.device().stream()?;
        stream.upload_into(&[address], &mut module.global_unchecked(RECORD)?)?;
        stream.synchronize()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let reports = &self.driver.reports;
        reports.read_all();
        lock(&reports.records).retain(|entry| entry.record.0 != self.record.0);
    }
}
