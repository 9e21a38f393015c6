//! What an object says of its source: line tables, and the formats of its buffered `printf` calls.

use std::collections::HashMap;

use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian, SectionId};
use addr2line::{Context, FunctionName};

use crate::gpu::{Line, Source};

/// Compilers give no line to an instruction that stands for several. This many words before it are tried instead.
const LOOK_BACK: u64 = 64;

type Reader<'a> = EndianSlice<'a, LittleEndian>;

#[derive(Default)]
pub(crate) struct DebugInfo {
    /// Where the object was placed.
    pub(super) base: usize,
    /// The `.debug_` sections, by name.
    pub(super) sections: HashMap<String, Vec<u8>>,
    /// By hash.
    pub formats: HashMap<u64, Vec<u8>>,
}

impl DebugInfo {
    /// For the instruction at each address. Damaged tables give no lines.
    pub fn lines(&self, addresses: &[u64]) -> Vec<Source> {
        let section = |id: SectionId| {
            let bytes = self.sections.get(id.name()).map_or(&[][..], Vec::as_slice);
            Ok::<_, addr2line::gimli::Error>(Reader::new(bytes, LittleEndian))
        };
        let context = Dwarf::load(section).and_then(Context::from_dwarf).ok();
        let find = |&address: &u64| {
            let (context, address) = (context.as_ref()?, address.checked_sub(self.base as u64)?);
            let earlier = (0..LOOK_BACK).map_while(|words| address.checked_sub(4 * words));
            let mut all = earlier.map_while(|address| frames(context, address)).enumerate();
            let (distance, mut lines) = all.find(|(_, lines)| lines[0].number != 0)?;
            lines.retain(|line| line.number != 0);
            Some(Source { lines, is_approximate: distance > 0 })
        };
        addresses.iter().map(|address| find(address).unwrap_or_default()).collect()
    }
}

/// None for an address that the tables do not cover.
fn frames(context: &Context<Reader<'_>>, address: u64) -> Option<Vec<Line>> {
    let mut frames = context.find_frames(address).skip_all_loads().ok()?;
    // clang explains a trap through a made-up inlined function, which has no line.
    let is_made_up = |name: &FunctionName<Reader<'_>>| name.name.starts_with(b"__clang_trap_msg");
    let frames = std::iter::from_fn(|| frames.next().ok()?);
    let locations =
        frames.filter(|frame| !frame.function.as_ref().is_some_and(is_made_up)).filter_map(|frame| frame.location);
    let line = |location: addr2line::Location<'_>| Line {
        file: location.file.unwrap_or("?").trim_start_matches("./").into(),
        number: location.line.unwrap_or(0),
    };
    Some(Vec::from_iter(locations.map(line))).filter(|lines| !lines.is_empty())
}
