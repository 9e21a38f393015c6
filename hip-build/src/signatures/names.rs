//! Turns C++ names into Rust identifiers.

use std::collections::BTreeSet;

const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false final fn \
    for gen if impl in let loop macro match mod move mut override priv pub ref return static struct trait true try \
    type typeof unsafe unsized use virtual where while yield";

/// These cannot be raw identifiers.
const PATH_WORDS: [&str; 5] = ["_", "crate", "self", "Self", "super"];

/// The identifiers of one Rust scope.
#[derive(Clone, Default)]
pub(super) struct Scope(BTreeSet<String>);

impl Scope {
    pub fn without(reserved: &str) -> Self {
        Self(reserved.split_whitespace().map(String::from).collect())
    }

    /// A new identifier, as near to `name` as Rust allows.
    pub fn declare(&mut self, name: &str) -> String {
        let mut word = spell(name);
        while PATH_WORDS.contains(&word.as_str()) || !self.0.insert(word.clone()) {
            word.push('_');
        }
        if KEYWORDS.split(' ').any(|keyword| keyword == word) { format!("r#{word}") } else { word }
    }

    /// Frees an identifier that [`Self::declare`] gave.
    pub fn remove(&mut self, identifier: &str) {
        self.0.remove(identifier.trim_start_matches("r#"));
    }
}

/// `Tile<float, 4>` gives `Tile_float_4`.
fn spell(name: &str) -> String {
    let parts = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|part| !part.is_empty());
    let word = parts.collect::<Vec<_>>().join("_");
    if word.starts_with(|c: char| !c.is_ascii_digit()) { word } else { format!("_{word}") }
}

/// The parts of a mangled name such as `_ZN4Mode4FastE`, if each is a plain name.
pub(super) fn path(symbol: &str) -> Option<Vec<&str>> {
    let mut rest = symbol.strip_prefix("_ZN")?.strip_suffix('E')?;
    let mut parts = Vec::new();
    while !rest.is_empty() {
        // `L` marks internal linkage.
        rest = rest.strip_prefix('L').unwrap_or(rest);
        let (length, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let part;
        (part, rest) = tail.split_at_checked(length.parse().ok()?)?;
        parts.push(part);
    }
    Some(parts)
}

/// The last part of a mangled name such as `_ZN4Mode4FastE`, which NVIDIA's compilers give to scoped enumerators.
pub(super) fn unmangled(name: &str) -> &str {
    let Some(path) = name.strip_prefix("_ZN").and_then(|rest| rest.strip_suffix('E')) else { return name };
    let last_part = path.char_indices().find_map(|(start, _)| {
        let part = path[start..].trim_start_matches(|c: char| c.is_ascii_digit());
        (path[start..path.len() - part.len()].parse() == Ok(part.len()) && !part.is_empty()).then_some(part)
    });
    last_part.unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_becomes_a_fresh_identifier() {
        let mut scope = Scope::without("CODE");
        let names = ["axpy", "type", "gen", "self", "_", "CODE", "axpy", "Tile<float, 4>", "a$b", "é"];
        let expected = ["axpy", "r#type", "r#gen", "self_", "__", "CODE_", "axpy_", "Tile_float_4", "a_b", "___"];
        assert_eq!(names.map(|name| scope.declare(name)), expected);
    }

    #[test]
    fn namespaces_are_read_from_a_symbol() {
        assert_eq!(path("_ZN7physics2n2L7gravityE").unwrap(), ["physics", "n2", "gravity"]);
        assert_eq!(["gravity", "_ZN1a1bIfEE", "_ZN9shortE"].map(path), [None, None, None]);
    }

    #[test]
    fn scoped_enumerators_lose_their_mangling() {
        assert_eq!(["_ZN4Mode4FastE", "_ZN2n25Mode22X1E", "Plain"].map(unmangled), ["Fast", "X1", "Plain"]);
    }
}
