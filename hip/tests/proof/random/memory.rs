//! A buffer of any kind, and what it should hold.

use std::sync::{Arc, Mutex};

use hip::{Buffer, Managed, Pinned, Result, View, ViewMut};

/// The elements in every buffer.
pub const LEN: usize = 32;

pub type Words = [u32; LEN];

pub enum Memory {
    Device(Buffer<u32>),
    Pinned(Pinned<u32>),
    Managed(Managed<u32>),
}

/// Runs the same expression on the buffer, whatever its type.
macro_rules! each {
    ($memory:expr, $buffer:ident => $body:expr) => {
        match $memory {
            Memory::Device($buffer) => $body,
            Memory::Pinned($buffer) => $body,
            Memory::Managed($buffer) => $body,
        }
    };
}

impl Memory {
    pub fn view(&self) -> View<'_, u32> {
        each!(self, buffer => buffer.view())
    }

    pub fn view_mut(&mut self) -> ViewMut<'_, u32> {
        each!(self, buffer => buffer.view_mut())
    }

    /// Keeps every element, as a piece of what it was.
    pub fn shed_nothing(&mut self) -> Result<()> {
        each!(self, buffer => buffer.split_off(LEN).map(drop))
    }

    /// Its contents through a guard, if the host can see it.
    pub fn peek(&self) -> Result<Option<Vec<u32>>> {
        Ok(match self {
            Self::Device(_) => None,
            Self::Pinned(buffer) => Some(buffer.read()?.to_vec()),
            Self::Managed(buffer) => Some(buffer.read()?.to_vec()),
        })
    }

    /// Writes through a guard, if the host can see it.
    pub fn poke(&mut self, words: &Words) -> Result<bool> {
        match self {
            Self::Device(_) => return Ok(false),
            Self::Pinned(buffer) => buffer.write()?.copy_from_slice(words),
            Self::Managed(buffer) => buffer.write()?.copy_from_slice(words),
        }
        Ok(true)
    }
}

/// What a buffer holds once all the work that was enqueued on it has run. Graphs keep it, as they keep the buffer.
#[derive(Clone)]
pub struct Model(Arc<Mutex<Words>>);

impl Model {
    pub fn new(words: Words) -> Self {
        Self(Arc::new(Mutex::new(words)))
    }

    pub fn get(&self) -> Words {
        *self.0.lock().unwrap()
    }

    pub fn set(&self, words: Words) {
        *self.0.lock().unwrap() = words;
    }
}
