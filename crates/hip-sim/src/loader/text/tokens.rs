//! Cuts C++ into words and operators.

const OPERATORS: [&str; 8] = ["==", "!=", "<=", ">=", "&&", "||", "->", "::"];

/// The operators that change a value in place.
pub const UPDATES: [&str; 12] = ["<<=", ">>=", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="];

#[derive(Clone)]
pub struct Token {
    pub text: Box<str>,
    /// The line and the column, from 1. Columns count bytes, as clang's do.
    pub position: (u32, u32),
    /// Whether no token comes before it on its line, nor on one that a backslash joins to it.
    pub starts_line: bool,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        *self.text == *text
    }

    pub fn is_among(&self, texts: &[&str]) -> bool {
        texts.contains(&&*self.text)
    }

    /// A name or a keyword.
    pub fn is_word(&self) -> bool {
        self.text.starts_with(|first: char| first.is_alphabetic() || first == '_')
    }
}

/// Comments and quoted text are left out.
pub fn tokens(mut rest: &str) -> Vec<Token> {
    let (mut tokens, mut position, mut starts_line) = (Vec::new(), (1, 1), true);
    while let Some(first) = rest.chars().next() {
        let skipped = skipped_len(rest);
        let (text, after) = rest.split_at(skipped.unwrap_or_else(|| token_len(rest, first)));
        if skipped.is_none() && !first.is_whitespace() {
            tokens.push(Token { text: text.into(), position, starts_line });
            starts_line = false;
        }
        starts_line |= first == '\n';
        for byte in text.bytes() {
            position = if byte == b'\n' { (position.0 + 1, 1) } else { (position.0, position.1 + 1) };
        }
        rest = after;
    }
    tokens
}

/// The length of the comment, the quoted text or the joint of two lines that `text` starts with.
fn skipped_len(text: &str) -> Option<usize> {
    let line_len = || text.find('\n').unwrap_or(text.len());
    match text.as_bytes() {
        [b'/', b'/', ..] => Some(line_len()),
        [b'/', b'*', ..] => Some(text[2..].find("*/").map_or(text.len(), |end| end + 4)),
        [b'\\', b'\n' | b'\r', ..] => Some(text.len().min(line_len() + 1)),
        &[quote @ (b'"' | b'\''), ..] => {
            let mut is_escaped = true;
            let closes = |byte: u8| {
                let was_escaped = is_escaped;
                is_escaped = byte == b'\\' && !was_escaped;
                byte == quote && !was_escaped
            };
            text[..line_len()].bytes().position(closes).map(|end| end + 1)
        }
        _ => None,
    }
}

fn token_len(text: &str, first: char) -> usize {
    let is_in_word = |it: char| it.is_alphanumeric() || it == '_' || (it == '\'' && first.is_ascii_digit());
    if is_in_word(first) {
        return text.find(|it| !is_in_word(it)).unwrap_or(text.len());
    }
    let operator = UPDATES.into_iter().chain(OPERATORS).find(|operator| text.starts_with(operator));
    operator.map_or(first.len_utf8(), str::len)
}

/// The tokens inside the bracket that `tokens` starts with, and those after its end.
pub fn bracketed<'a>(tokens: &'a [Token], [open, close]: [&str; 2]) -> Option<(&'a [Token], &'a [Token])> {
    tokens.first().filter(|first| first.is(open))?;
    let mut depth = 0;
    let end = tokens.iter().position(|token| {
        depth += i32::from(token.is(open)) - i32::from(token.is(close));
        depth == 0
    })?;
    Some((&tokens[1..end], &tokens[end + 1..]))
}

pub fn words(tokens: &[Token]) -> impl Iterator<Item = &str> {
    tokens.iter().filter(|token| token.is_word()).map(|token| &*token.text)
}
