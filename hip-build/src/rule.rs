//! The Makefile rule in which clang and nvcc list the files that they read.

use std::path::PathBuf;

pub(crate) fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let mut names = vec![String::new()];
    let mut chars = rule.split_once(": ").map_or("", |(_, rest)| rest).chars().peekable();
    while let Some(c) = chars.next() {
        let literal = match (c, chars.peek()) {
            ('\\', Some(' ' | '#')) | ('$', Some('$')) => chars.next(),
            ('\\', Some('\n' | '\r')) | (' ' | '\n' | '\r', _) => None,
            _ => Some(c),
        };
        match (literal, names.last_mut()) {
            (Some(c), Some(name)) => name.push(c),
            _ => names.push(String::new()),
        }
    }
    names.into_iter().filter(|name| !name.is_empty()).map(PathBuf::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_keeps_spaces_and_signs_in_names() {
        let rule = "out: my\\ kernels/a.hip \\\r\n  C:\\src\\b.h cost$$\\#1.h\n";
        assert_eq!(prerequisites(rule), ["my kernels/a.hip", "C:\\src\\b.h", "cost$#1.h"].map(PathBuf::from));
    }
}
