//! Tells code that is the same for any size of wave from code that follows `warpSize`, which compiles to a constant.

use std::collections::HashSet;

use super::outline::Item;
use super::tokens::words;
use super::{Frame, Text};

/// Whether the functions of these frames, with all that they name, surely do not depend on the size of a wave.
pub fn is_ignored(text: &Text, frames: &[Frame]) -> bool {
    let mut pending = Vec::new();
    for frame in frames.iter().filter(|frame| !frame.line.is_in_library()) {
        let Some(file) = text.file(frame).filter(|file| !file.is_preprocessed) else { return false };
        if file.is_cuda() {
            // There `warpSize` is 32 on every chip.
            return true;
        } else if text.items_at(frame).next().is_none() {
            return false;
        }
        pending.extend(text.items_at(frame));
    }
    let (is_known, mut seen) = (!pending.is_empty(), HashSet::new());
    while let Some(item) = pending.pop() {
        for word in words(&item.tokens).chain(words(&item.conditions)) {
            // Items that start with the same macro or attribute all seem to define it.
            let mut definitions = text.definitions(word).filter(|it| it.is_macro || !item.defines(word)).peekable();
            if names_wave_size(word) || definitions.peek().is_none() && may_be_wave_size(item, word) {
                return false;
            }
            pending.extend(definitions.filter(|&definition| seen.insert(std::ptr::from_ref(definition))));
        }
    }
    is_known
}

/// Or names a chip, from which it follows.
fn names_wave_size(word: &str) -> bool {
    word == "warpSize"
        || word.starts_with("__") && ["wavefront", "__gfx", "processor_is"].iter().any(|it| has_part(word, it))
}

/// For a word that no item defines: it may be a parameter, or come from a header that is not at hand.
fn may_be_wave_size(item: &Item, word: &str) -> bool {
    let is_explained = || {
        let body = item.tokens.iter().position(|token| token.is("{")).unwrap_or(0);
        let is_local = item.tokens[body..].windows(2).any(|pair| pair[0].is(word) && pair[1].is_among(&["=", "["]));
        is_local || !words(&item.tokens[body..]).any(|used| used == word)
    };
    ["warp", "wave", "wf_", "lanes", "subgroup"].iter().any(|part| has_part(word, part))
        && !item.defines(word)
        && !is_explained()
}

fn has_part(word: &str, part: &str) -> bool {
    word.to_lowercase().contains(part)
}
