//! What an object says of its source: line tables, the text, and the formats of its buffered `printf` calls.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use addr2line::Context;
use addr2line::gimli::{self, Dwarf, EndianSlice, LittleEndian, SectionId};

use super::text::{Frame, Text};
use crate::gpu::{Intent, Line, Source, Subscript};

/// Compilers give no line to an instruction that stands for several. This many words before it are tried instead.
const LOOK_BACK: u64 = 64;

/// A source file beyond this size is not read from disk.
const LARGEST_FILE: u64 = 4 << 20;

type Reader<'a> = EndianSlice<'a, LittleEndian>;
type ByAddress<T> = Mutex<HashMap<u64, Option<T>>>;

#[derive(Default)]
pub(crate) struct DebugInfo {
    /// Where the object was placed.
    base: usize,
    /// The `.debug_` sections, by name.
    pub(super) sections: HashMap<String, Vec<u8>>,
    /// By hash.
    pub formats: HashMap<u64, Vec<u8>>,
    text: OnceLock<Text>,
    intents: ByAddress<Intent>,
    subscripts: ByAddress<Subscript>,
}

impl DebugInfo {
    pub(super) fn at(base: usize) -> Self {
        Self { base, ..Self::default() }
    }

    /// For the instruction at each address. Damaged tables give no lines.
    pub fn lines(&self, addresses: &[u64]) -> Vec<Source> {
        let context = self.dwarf().and_then(Context::from_dwarf).ok();
        let find = |&address: &u64| {
            let (frames, is_approximate) = self.nearest_frames(context.as_ref()?, address)?;
            Some(Source { lines: frames.into_iter().map(|frame| frame.line).collect(), is_approximate })
        };
        addresses.iter().map(|address| find(address).unwrap_or_default()).collect()
    }

    pub fn intent(&self, address: u64) -> Intent {
        let find = |context: &Context<Reader<'_>>, address| {
            let (frames, is_approximate) = self.nearest_frames(context, address)?;
            let intent = self.text().intent(&frames);
            let is_vague = is_approximate || frames[0].column == 0;
            Some(if is_vague {
                Intent { is_atomic: intent.is_near_atomics, is_waiting: false, ..intent }
            } else {
                intent
            })
        };
        self.remembered(&self.intents, &[address], find)[0].unwrap_or_default()
    }

    /// For the instruction at each address.
    pub fn subscripts(&self, addresses: &[u64]) -> Vec<Option<Subscript>> {
        self.remembered(&self.subscripts, addresses, |context, address| {
            let place = |frames: &[Frame]| frames.first().map(|frame| (frame.line.clone(), frame.column));
            let frames = self.frames(context, address)?;
            let before = self.frames(context, address - 4).unwrap_or_default();
            self.text().subscript(&frames, place(&before) != place(&frames))
        })
    }

    /// Every launch asks again, and reading the tables takes longer than many kernels do.
    fn remembered<T: Clone>(
        &self,
        known: &ByAddress<T>,
        addresses: &[u64],
        find: impl Fn(&Context<Reader<'_>>, u64) -> Option<T>,
    ) -> Vec<Option<T>> {
        let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
        let context = LazyCell::new(|| self.dwarf().and_then(Context::from_dwarf).ok());
        let look_up = |&address: &u64| known.entry(address).or_insert_with(|| find(context.as_ref()?, address)).clone();
        addresses.iter().map(look_up).collect()
    }

    fn text(&self) -> &Text {
        self.text.get_or_init(|| self.read_text().unwrap_or_default())
    }

    fn dwarf(&self) -> gimli::Result<Dwarf<Reader<'_>>> {
        let section = |id: SectionId| self.sections.get(id.name()).map_or(&[][..], Vec::as_slice);
        Dwarf::load(|id| Ok(Reader::new(section(id), LittleEndian)))
    }

    /// The frames of the instruction, or else of one shortly before it, and whether it is the latter.
    fn nearest_frames(&self, context: &Context<Reader<'_>>, address: u64) -> Option<(Vec<Frame>, bool)> {
        let earlier = (0..LOOK_BACK).map_while(|words| self.frames(context, address.checked_sub(4 * words)?));
        let (distance, mut frames) = earlier.enumerate().find(|(_, frames)| frames[0].line.number != 0)?;
        frames.retain(|frame| frame.line.number != 0);
        Some((frames, distance > 0))
    }

    /// None for an address that the tables do not cover.
    fn frames(&self, context: &Context<Reader<'_>>, address: u64) -> Option<Vec<Frame>> {
        let mut frames = context.find_frames(address.checked_sub(self.base as u64)?).skip_all_loads().ok()?;
        let convert = |frame: addr2line::Frame<'_, Reader<'_>>| {
            let location = frame.location?;
            let file = location.file.unwrap_or("?").trim_start_matches("./").into();
            Some(Frame {
                line: Line { file, number: location.line.unwrap_or(0) },
                column: location.column.unwrap_or(0),
                function: frame.function.map(|function| function.name.to_string_lossy().into()).unwrap_or_default(),
            })
        };
        // clang explains a trap through a made-up inlined function, which has no line.
        let is_real = |frame: &Frame| !frame.function.starts_with("__clang_trap_msg");
        let frames = std::iter::from_fn(|| frames.next().ok()?).filter_map(convert).filter(is_real);
        Some(Vec::from_iter(frames)).filter(|frames| !frames.is_empty())
    }

    /// A file that the object does not hold is looked for on disk, as a debugger would.
    fn read_text(&self) -> gimli::Result<Text> {
        let (dwarf, mut files) = (self.dwarf()?, HashMap::new());
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            let unit = dwarf.unit(header)?;
            let Some(table) = unit.line_program.as_ref().map(|program| program.header()) else { continue };
            let string = |value| Some(dwarf.attr_string(&unit, value).ok()?.to_string_lossy().into_owned());
            for file in table.file_names() {
                let root = unit.comp_dir.map(|folder| folder.to_string_lossy().into_owned());
                let folder = file.directory(table).filter(|_| file.directory_index() != 0).and_then(string);
                let path = PathBuf::from_iter([root, folder, string(file.path_name())].into_iter().flatten());
                let embedded = file.source().and_then(string).filter(|text| !text.trim().is_empty());
                let path: PathBuf = path.components().skip_while(|part| part.as_os_str() == ".").collect();
                files.entry(path).or_insert(embedded);
            }
        }
        let mut text = Text::default();
        for (path, embedded) in files {
            text.add(&path.to_string_lossy(), &embedded.or_else(|| read_file(&path)).unwrap_or_default());
        }
        Ok(text)
    }
}

fn read_file(path: &Path) -> Option<String> {
    fs::metadata(path).ok().filter(|file| file.is_file() && (1..LARGEST_FILE).contains(&file.len()))?;
    fs::read_to_string(path).ok()
}
