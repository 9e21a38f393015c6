//! Reads from the source text what its machine code no longer shows.
//!
//! This is no compiler: it knows tokens, brackets, and which names an item defines. Each question has one answer that
//! leads to no finding, and that is the answer in doubt.

mod arrays;
mod atomics;
mod outline;
#[cfg(test)]
mod tests;
mod tokens;
mod wave_size;

use std::path::Path;

use outline::{Item, outline};

use crate::gpu::{Intent, Line};

/// A place in the source. An instruction has one for each inlined call that led to it.
pub(super) struct Frame {
    pub line: Line,
    pub column: u32,
    pub function: String,
}

struct File {
    path: String,
    is_in_library: bool,
    is_cuda: bool,
    items: Vec<Item>,
}

/// The files that an object's instructions come from. A header of nothing but macros and constants is not among them.
#[derive(Default)]
pub(super) struct Text {
    files: Vec<File>,
}

impl Text {
    pub fn add(&mut self, path: &str, text: &str) {
        let is_in_library = Line { file: path.into(), number: 0 }.is_in_library();
        let is_cuda = path.ends_with(".cu") && !text.contains("hip/");
        self.files.push(File { path: path.into(), is_in_library, is_cuda, items: outline(text) });
    }

    /// For an instruction with these frames, innermost first. `is_own` says that they cannot be those of the one before.
    pub fn intent(&self, frames: &[Frame], is_own: bool) -> Intent {
        Intent {
            is_atomic: atomics::is_atomic(self, frames),
            is_near_atomics: atomics::is_near_atomics(self, frames),
            is_waiting: frames.first().is_some_and(|frame| atomics::is_waiting(self, frame)),
            ignores_wave_size: wave_size::is_ignored(self, frames),
            subscript: arrays::subscript(self, frames, is_own),
        }
    }

    fn file(&self, frame: &Frame) -> Option<&File> {
        self.files.iter().find(|file| Path::new(&file.path) == Path::new(&frame.line.file))
    }

    /// The items that have a part of the frame's line.
    fn items_at<'a>(&'a self, frame: &Frame) -> impl Iterator<Item = &'a Item> + use<'a> {
        let line = frame.line.number;
        self.file(frame).into_iter().flat_map(|file| &file.items).filter(move |item| item.holds_line(line))
    }

    /// The item with a token at the frame's column, and the index of that.
    fn token_at(&self, frame: &Frame) -> Option<(&Item, usize)> {
        self.items_at(frame).find_map(|item| Some((item, item.token_at((frame.line.number, frame.column))?)))
    }

    /// The user's own items that define a name.
    fn definitions<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Item> {
        let files = self.files.iter().filter(|file| !file.is_in_library);
        files.flat_map(|file| &file.items).filter(move |item| item.defines(name))
    }
}
