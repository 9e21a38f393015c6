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
use std::sync::OnceLock;

use outline::{Item, outline};

use crate::gpu::{Intent, Line, Subscript};

/// A place in the source. An instruction has one for each inlined call that led to it.
pub(super) struct Frame {
    pub line: Line,
    pub column: u32,
    pub function: String,
}

struct File {
    path: String,
    is_in_library: bool,
    /// Its macros have been expanded.
    is_preprocessed: bool,
    text: String,
    items: OnceLock<Vec<Item>>,
}

impl File {
    fn items(&self) -> &[Item] {
        self.items.get_or_init(|| outline(&self.text))
    }

    fn is_cuda(&self) -> bool {
        self.path.ends_with(".cu") && !self.text.contains("hip/")
    }
}

/// The files that an object's instructions come from. A header of nothing but macros and constants is not among them.
#[derive(Default)]
pub(super) struct Text {
    files: Vec<File>,
}

impl Text {
    pub fn add(&mut self, path: &str, text: &str) {
        let is_in_library = Line { file: path.into(), number: 0 }.is_in_library();
        let is_preprocessed = text.starts_with("# 1 \"");
        let text = if is_preprocessed { lines_of(path, text) } else { text.into() };
        self.files.push(File { path: path.into(), is_in_library, is_preprocessed, text, items: OnceLock::new() });
    }

    /// For an instruction with these frames, innermost first.
    pub fn intent(&self, frames: &[Frame]) -> Intent {
        Intent {
            is_atomic: atomics::is_atomic(self, frames),
            is_near_atomics: atomics::is_near_atomics(self, frames),
            is_waiting: frames.first().is_some_and(|frame| atomics::is_waiting(self, frame)),
            ignores_wave_size: wave_size::is_ignored(self, frames),
        }
    }

    /// `is_own` says that the frames cannot be those of the instruction before.
    pub fn subscript(&self, frames: &[Frame], is_own: bool) -> Option<Subscript> {
        arrays::subscript(self, frames, is_own)
    }

    fn file(&self, frame: &Frame) -> Option<&File> {
        self.files.iter().find(|file| Path::new(&file.path) == Path::new(&frame.line.file))
    }

    /// The items that have a part of the frame's line.
    fn items_at<'a>(&'a self, frame: &Frame) -> impl Iterator<Item = &'a Item> + use<'a> {
        let line = frame.line.number;
        self.file(frame).into_iter().flat_map(File::items).filter(move |item| item.holds_line(line))
    }

    /// The item with a token at the frame's column, and the index of that.
    fn token_at(&self, frame: &Frame) -> Option<(&Item, usize)> {
        self.items_at(frame).find_map(|item| Some((item, item.token_at((frame.line.number, frame.column))?)))
    }

    /// The user's own items that define a name.
    fn definitions<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Item> {
        let files = self.files.iter().filter(|file| !file.is_in_library);
        files.flat_map(File::items).filter(move |item| item.defines(name))
    }
}

/// Picks one file out of a preprocessor's output, which is what hipRTC 7 embeds for each.
fn lines_of(path: &str, output: &str) -> String {
    let (mut lines, mut next) = (Vec::new(), None);
    for line in output.lines() {
        let marker = line.strip_prefix("# ").and_then(|rest| rest.split_once(" \""));
        if let Some((number, rest)) = marker {
            let is_wanted = rest.split('"').next().is_some_and(|name| Path::new(name) == Path::new(path));
            next = number.parse::<usize>().ok().filter(|&number| is_wanted && (1..output.len()).contains(&number));
        } else if let Some(number) = &mut next {
            lines.resize(lines.len().max(*number), "");
            lines[*number - 1] = line;
            *number += 1;
        }
    }
    // The keyword is a macro. Spaces keep the columns.
    let restore =
        |text: String, attribute: &str| text.replace(attribute, &format!("{:1$}", "__shared__", attribute.len()));
    ["__attribute__((shared))", "__attribute__((__shared__))"].into_iter().fold(lines.join("\n"), restore)
}
