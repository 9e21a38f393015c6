//! Tells atomic loads and stores from plain ones, where both are the same instruction.

use std::collections::HashSet;

use super::outline::Item;
use super::tokens::{Token, UPDATES, bracketed, words};
use super::{Frame, Text};

pub fn is_atomic(text: &Text, frames: &[Frame]) -> bool {
    // The last is the kernel, whose name says nothing.
    let mut inlined = frames.iter().rev().skip(1);
    let in_text = |(item, at): (&Item, usize)| {
        let (name, rest) = item.tokens[at..].split_at(1);
        let arguments = bracketed(rest, ["(", ")"]).map(|(arguments, _)| arguments);
        // The macros of a header that is not at hand can only be judged by their names.
        let is_unseen = text.definitions(&name[0].text).next().is_none();
        let is_ordering = |word: &str| names_ordering(word) && is_unseen;
        arguments.is_some_and(|arguments| words(name).chain(words(arguments)).any(is_ordering)) || expands(text, name)
    };
    inlined.any(|frame| names_access(&frame.function))
        || frames.first().and_then(|frame| text.token_at(frame)).is_some_and(in_text)
}

/// Whether any function among the frames has an atomic load or store of its own.
pub fn is_near_atomics(text: &Text, frames: &[Frame]) -> bool {
    frames.iter().flat_map(|frame| text.items_at(frame)).any(|item| expands(text, &item.tokens))
}

/// Whether the place is in the condition of a `while` that has no body, and steps through nothing.
pub fn is_waiting(text: &Text, frame: &Frame) -> bool {
    let Some((item, at)) = text.token_at(frame) else { return false };
    let Some(keyword) = item.tokens[..at].iter().rposition(|token| token.is("while")) else { return false };
    let Some((condition, body)) = bracketed(&item.tokens[keyword + 1..], ["(", ")"]) else { return false };
    let is_empty = match body {
        [first, ..] if first.is(";") => !words(&item.tokens[..keyword]).any(|word| word == "do"),
        _ => bracketed(body, ["{", "}"]).is_some_and(|(inside, _)| inside.is_empty()),
    };
    is_empty && at < keyword + 2 + condition.len() && !condition.iter().any(|token| token.is_among(&UPDATES))
}

/// Whether the tokens hold an atomic load or store, once macros are expanded.
fn expands(text: &Text, tokens: &[Token]) -> bool {
    let (mut pending, mut seen) = (Vec::from_iter(words(tokens)), HashSet::new());
    while let Some(word) = pending.pop() {
        if names_access(word) {
            return true;
        } else if seen.insert(word) {
            pending.extend(text.definitions(word).filter(|item| item.is_macro).flat_map(|item| words(&item.tokens)));
        }
    }
    false
}

fn names_access(word: &str) -> bool {
    let word = word.to_lowercase();
    word.contains("atomic") && (word.contains("load") || word.contains("store"))
}

fn names_ordering(word: &str) -> bool {
    ["relaxed", "acquire", "release", "seq_cst"].iter().any(|ordering| word.to_lowercase().contains(ordering))
}
