//! What the host does for one launch's `printf`, `assert` and `malloc`, by the protocols of AMD's runtime.

mod format;
mod hostcall;

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use hostcall::{Hostcalls, Slot};

use crate::loader::{Hidden, Kernel};
use crate::storage::Storage;

const PRINTF: u32 = 2;
const DEVICE_MEMORY: u32 = 3;

/// As in AMD's runtime. A buffered `printf` that finds it full returns -1.
const PRINTF_BUFFER_BYTES: usize = 4 << 20;

/// Text from a kernel.
pub(crate) struct Printed {
    pub text: String,
    pub is_error: bool,
}

impl Printed {
    fn new(text: &[u8], control: u64) -> Self {
        Self { text: String::from_utf8_lossy(text).into_owned(), is_error: control & 1 == 1 }
    }
}

#[derive(Default)]
struct Messages {
    /// Those that have begun and not ended, by number.
    open: HashMap<u64, Vec<u8>>,
    begun: u64,
    printed: Vec<Printed>,
}

pub(super) struct Services {
    hostcalls: Option<Hostcalls>,
    /// For `-mprintf-kind=buffered`: the bytes in use and the capacity, then the messages.
    buffer: Option<Storage>,
    messages: Mutex<Messages>,
}

impl Services {
    /// With what the kernel asks for, when so many of its waves run at once. None if the host has no memory for it.
    pub fn new(kernel: &Kernel, waves: usize) -> Option<Self> {
        let hostcalls = if kernel.takes(Hidden::Hostcalls) { Some(Hostcalls::new(waves)?) } else { None };
        let buffer =
            if kernel.takes(Hidden::PrintfBuffer) { Some(Storage::zeroed(PRINTF_BUFFER_BYTES)?) } else { None };
        buffer.iter().for_each(|buffer| buffer.words()[0].store((PRINTF_BUFFER_BYTES as u64 - 8) << 32, Relaxed));
        Some(Self { hostcalls, buffer, messages: Mutex::default() })
    }

    pub fn hostcall_buffer(&self) -> Option<&Storage> {
        self.hostcalls.as_ref().map(|hostcalls| &hostcalls.storage)
    }

    pub fn printf_buffer(&self) -> Option<&Storage> {
        self.buffer.as_ref()
    }

    /// Answers waiting waves. `heap` frees the memory at an address, or else allocates so many bytes.
    pub fn serve(&self, mut heap: impl FnMut(usize, usize) -> usize) {
        let Some(hostcalls) = &self.hostcalls else { return };
        let mut messages = self.messages.lock().unwrap_or_else(PoisonError::into_inner);
        hostcalls.serve(|service, slot| match service {
            PRINTF => messages.append(slot),
            DEVICE_MEMORY => slot[0] = heap(slot[0] as usize, slot[1] as usize) as u64,
            _ => slot[0] = 0,
        });
    }

    /// All that the kernel printed, once it has stopped.
    pub fn finish(self, kernel: &Kernel) -> Vec<Printed> {
        let mut printed = self.messages.into_inner().unwrap_or_else(PoisonError::into_inner).printed;
        if let Some(mut buffer) = self.buffer {
            let used = buffer.words()[0].load(Relaxed) as u32 as usize;
            let mut rest = &buffer.bytes_mut()[8..][..used.min(PRINTF_BUFFER_BYTES - 8)];
            printed.extend(std::iter::from_fn(|| next_buffered(&mut rest, &kernel.debug.formats)));
        }
        printed
    }
}

/// A message is a control word with its size, then its format or that format's hash, then its arguments.
fn next_buffered(rest: &mut &[u8], formats: &HashMap<u64, Vec<u8>>) -> Option<Printed> {
    let control = u32::from_le_bytes(*rest.first_chunk()?);
    let body = rest.split_off(..control as usize >> 2)?.get(4..)?;
    let mut message = body.to_vec();
    if control & 2 != 0 {
        let (hash, arguments) = body.split_first_chunk()?;
        message.clone_from(formats.get(&u64::from_le_bytes(*hash))?);
        message.resize((message.len() + 1).next_multiple_of(8), 0);
        message.extend(arguments);
    }
    Some(Printed::new(&format::format(&message), control.into()))
}

impl Messages {
    /// A slot is a descriptor and up to seven words of a message, whose own first word chooses the stream.
    fn append(&mut self, slot: &mut Slot) {
        const BEGINS: u64 = 1;
        const ENDS: u64 = 2;
        if slot[0] & BEGINS != 0 {
            self.begun += 1;
            slot[0] = self.begun << 8 | slot[0] & 0xff & !BEGINS;
        }
        let (number, words) = (slot[0] >> 8, (slot[0] >> 5 & 7) as usize);
        self.open.entry(number).or_default().extend(slot[1..=words].iter().flat_map(|word| word.to_le_bytes()));
        if slot[0] & ENDS != 0
            && let Some((control, message)) = self.open.remove(&number).unwrap_or_default().split_first_chunk()
        {
            let text = format::format(message);
            slot[0] = text.len() as u64;
            self.printed.push(Printed::new(&text, u64::from_le_bytes(*control)));
        }
    }
}
