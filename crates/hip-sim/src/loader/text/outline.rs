//! Cuts a file into its macros and its declarations at file scope, without understanding them.

use std::mem;

use super::tokens::{Token, tokens, words};

/// A macro, a function, a type or a variable.
#[derive(Default)]
pub struct Item {
    /// A macro's start with its name.
    pub tokens: Vec<Token>,
    pub is_macro: bool,
    /// What it may define.
    pub names: Vec<Box<str>>,
    /// The tokens of each `#if` that it lies in or holds.
    pub conditions: Vec<Token>,
}

impl Item {
    pub fn defines(&self, name: &str) -> bool {
        self.names.iter().any(|own| **own == *name)
    }

    pub fn holds_line(&self, line: u32) -> bool {
        let ends = self.tokens.first().zip(self.tokens.last());
        ends.is_some_and(|(first, last)| (first.position.0..=last.position.0).contains(&line))
    }

    /// The index of the token that starts there.
    pub fn token_at(&self, position: (u32, u32)) -> Option<usize> {
        self.tokens.binary_search_by_key(&position, |token| token.position).ok()
    }

    pub fn has(&self, word: &str) -> bool {
        words(&self.tokens).any(|own| own == word)
    }
}

#[derive(Default)]
struct Outliner {
    items: Vec<Item>,
    current: Item,
    /// How many brackets of any kind are open in it.
    depth: u32,
    /// One entry for each open `#if`.
    conditions: Vec<Vec<Token>>,
}

/// A file has no items if it renumbers its lines, or if `#else` keeps its brackets from pairing up.
pub fn outline(text: &str) -> Vec<Item> {
    let mut outliner = Outliner::default();
    for line in tokens(text).chunk_by(|_, next| !next.starts_line) {
        match line {
            [hash, keyword, ..] if hash.is("#") && (keyword.is("line") || !keyword.is_word()) => return Vec::new(),
            [hash, keyword, rest @ ..] if hash.is("#") => outliner.directive(keyword, rest),
            _ => line.iter().for_each(|token| outliner.push(token)),
        }
    }
    outliner.end_item();
    if outliner.depth == 0 { outliner.items } else { Vec::new() }
}

impl Outliner {
    fn directive(&mut self, keyword: &Token, rest: &[Token]) {
        match &*keyword.text {
            "define" => self.items.push(Item {
                tokens: rest.to_vec(),
                is_macro: true,
                names: Vec::from_iter(rest.first().map(|name| name.text.clone())),
                conditions: self.conditions.concat(),
            }),
            "if" | "ifdef" | "ifndef" => self.conditions.push(rest.to_vec()),
            "elif" => self.conditions.last_mut().into_iter().for_each(|open| open.extend_from_slice(rest)),
            "endif" => _ = self.conditions.pop(),
            _ => {}
        }
        if !self.current.tokens.is_empty() && keyword.is_among(&["if", "ifdef", "ifndef", "elif"]) {
            self.current.conditions.extend_from_slice(rest);
        }
    }

    fn push(&mut self, token: &Token) {
        let item = &mut self.current;
        if self.depth == 0 {
            let is_linkage = matches!(&item.tokens[..], [only] if only.is("extern"));
            if token.is("}") || token.is("{") && (is_linkage || item.has("namespace")) {
                *item = Item::default();
                return;
            }
        }
        if item.tokens.is_empty() {
            item.conditions = self.conditions.concat();
        }
        let follows_name = match self.depth {
            0 => token.is_among(&["(", "[", "{", "=", ":"]),
            1 => token.is("=") && item.tokens[0].is_among(&["enum", "typedef"]),
            _ => false,
        };
        let name = item.tokens.last().filter(|last| follows_name && last.is_word());
        item.names.extend(name.map(|name| name.text.clone()));
        item.tokens.push(token.clone());

        match &*token.text {
            "(" | "[" | "{" => self.depth += 1,
            ")" | "]" | "}" => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        if self.depth == 0 && token.is_among(&[";", "}"]) {
            self.end_item();
        }
    }

    fn end_item(&mut self) {
        self.items.push(mem::take(&mut self.current));
    }
}
