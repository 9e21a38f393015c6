//! `kernel << <blocks, threads >> > ()`, which Visual Studio's formatter writes, nvcc accepts and clang does not.

use std::ops::Range;

/// The text with the brackets of each launch closed up, if any has a gap. Everything else keeps its line and column.
pub fn closed_up(text: &[u8]) -> Option<Vec<u8>> {
    let mut result = text.to_vec();
    for opening in (0..text.len()).filter_map(|at| brackets(text, at, b'<')) {
        if text[..opening.start].trim_ascii_end().ends_with(b"operator") {
            continue;
        }
        let statement = (opening.end..text.len()).take_while(|&at| !b";\"".contains(&text[at]));
        let mut closings = statement.filter_map(|at| brackets(text, at, b'>'));
        if let Some(closing) = closings.find(|range| text[range.end..].trim_ascii_start().starts_with(b"(")) {
            // The blanks go between the brackets and what they hold.
            result[opening].sort_by_key(u8::is_ascii_whitespace);
            result[closing].sort_by_key(|byte| !byte.is_ascii_whitespace());
        }
    }
    (result != text).then_some(result)
}

/// Three of this bracket from `start` on, with any blanks between them.
fn brackets(text: &[u8], start: usize, bracket: u8) -> Option<Range<usize>> {
    if text[start] != bracket {
        return None;
    }
    let mut marks = (start + 1..text.len()).filter(|&at| !b" \t".contains(&text[at]));
    let (second, third) = (marks.next()?, marks.next()?);
    (text[second] == bracket && text[third] == bracket).then_some(start..third + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_brackets_of_a_launch_are_closed_up() {
        for (text, expected) in [
            ("k << <1, n >> > (x);", Some("k <<< 1, n  >>> (x);")),
            ("k<A<B<int>> > <<<n >> 1,\n 2>> >(x);", Some("k<A<B<int>> > <<<n >> 1,\n 2 >>>(x);")),
            ("k<<<1, 2>>>(x); A<B<C<int>> >(x);", None),
            ("friend S& operator << <A<B<T>> >(S&);", None),
            ("puts(\"<< <\"), f<A<B<T>> >(x); << <", None),
        ] {
            assert_eq!(closed_up(text.as_bytes()).as_deref(), expected.map(str::as_bytes), "{text}");
        }
    }
}
