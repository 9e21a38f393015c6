//! Finds the `__shared__` array that an access names. Compilers do not record where they put each.

use super::outline::Item;
use super::tokens::{Token, UPDATES, bracketed};
use super::{Frame, Text};
use crate::gpu::{Access, SharedArray, Subscript};

const SQUARE: [&str; 2] = ["[", "]"];

/// How deep constants and brackets may nest.
const DEEPEST: u32 = 16;

/// clang puts a load at the array's name, a store or an update at its operator, and an atomic at its function.
pub fn subscript(text: &Text, frames: &[Frame], is_own: bool) -> Option<Subscript> {
    let depth = frames.iter().position(|frame| !frame.line.is_in_library())?;
    let (item, at) = text.token_at(&frames[depth]).filter(|(item, _)| !item.is_macro)?;
    let tokens = &item.tokens;
    let (name, accesses): (_, &[_]) = match &tokens[at..] {
        [function, open, address, _, ..] if function.text.contains("atomic") && open.is("(") && address.is("&") => {
            (at + 3, &[Access::Atomic])
        }
        _ if depth > 0 => return None,
        [operator, ..] if operator.is("=") => (name_before(tokens, at)?, &[Access::Write]),
        [operator, ..] if operator.is_among(&UPDATES) => (name_before(tokens, at)?, &[Access::Read, Access::Write]),
        // A choice between two loads becomes one load, at the start of the condition.
        _ if may_start_condition(tokens, at) => return None,
        _ => (at, &[Access::Read]),
    };
    let declaration = Declaration::of(text, item, &tokens[name].text).filter(Declaration::is_shared_array)?;
    let is_elsewhere = |before: &Token| before.is_among(&[".", "->", "::"]) || before.is("*") && name != at;
    let is_element = !tokens[..name].last().is_some_and(is_elsewhere)
        && subscripts(&tokens[name + 1..]).len() == declaration.lengths().len();
    is_element.then(|| Subscript { array: declaration.array(text), accesses, is_own })
}

fn may_start_condition(tokens: &[Token], at: usize) -> bool {
    let before = tokens[..at].iter().rfind(|token| !token.is_among(&["(", "!"]));
    let mut statement = tokens[at..].iter().take_while(|token| !token.is(";"));
    before.is_some_and(|token| token.is_among(&["if", "while", "switch", "&&", "||"]))
        || statement.any(|token| token.is_among(&["?", "&&", "||"]))
}

/// The index of what is subscripted just before `end`.
fn name_before(tokens: &[Token], end: usize) -> Option<usize> {
    let mut depth = 0;
    tokens[..end].iter().rposition(|token| {
        let is_outside = depth == 0 && !token.is("]");
        depth += i32::from(token.is("]")) - i32::from(token.is("["));
        is_outside
    })
}

/// What is inside each of the square brackets that `tokens` starts with.
fn subscripts(mut tokens: &[Token]) -> Vec<&[Token]> {
    let mut all = Vec::new();
    while let Some((inside, rest)) = bracketed(tokens, SQUARE) {
        all.push(inside);
        tokens = rest;
    }
    all
}

fn only<T>(mut all: impl Iterator<Item = T>) -> Option<T> {
    all.next().filter(|_| all.next().is_none())
}

/// A name that a statement declares.
#[derive(Clone, Copy)]
struct Declaration<'a> {
    item: &'a Item,
    /// The indices of the statement's first token and of the name.
    start: usize,
    name: usize,
}

impl<'a> Declaration<'a> {
    /// The one place that may declare a name which `item` uses, in it or else at file scope.
    fn of(text: &'a Text, item: &'a Item, name: &str) -> Option<Self> {
        let mut own = Self::all(item, name).peekable();
        if own.peek().is_some() { only(own) } else { only(Self::all(only(text.definitions(name))?, name)) }
    }

    fn all(item: &'a Item, name: &str) -> impl Iterator<Item = Self> {
        Self::among(item, move |tokens| tokens[0].is(name))
    }

    /// Those whose tokens, from the name on, are wanted.
    fn among(item: &'a Item, is_wanted: impl Fn(&[Token]) -> bool) -> impl Iterator<Item = Self> {
        let tokens = &item.tokens;
        let places = (1..tokens.len()).filter(move |&at| is_wanted(&tokens[at..]));
        let candidates = places.map(move |name| {
            let start = tokens[..name].iter().rposition(|token| token.is_among(&[";", "{", "}"]));
            Self { item, start: start.map_or(0, |end| end + 1), name }
        });
        candidates.filter(Self::may_declare)
    }

    fn may_declare(&self) -> bool {
        let (before, after) = (&self.item.tokens[self.name - 1], self.item.tokens.get(self.name + 1));
        let count = |texts: &[&str]| self.specifiers().iter().filter(|token| token.is_among(texts)).count();
        match &*before.text {
            _ if count(&["["]) > count(&["]"]) => false,
            "return" | "else" | "do" | "case" => false,
            "," => count(&["("]) == count(&[")"]) && count(&["__shared__", "const", "constexpr"]) > 0,
            ">" | ")" => count(&["__shared__"]) > 0,
            "*" if count(&["__shared__"]) > 0 => true,
            "*" | "&" => after.is_none_or(|after| after.is_among(&["=", ",", ")", ";", "{", ":"])),
            _ => before.is_word(),
        }
    }

    fn is_shared_array(&self) -> bool {
        self.has("__shared__") && !self.lengths().is_empty()
    }

    /// All that comes before the name in its statement.
    fn specifiers(&self) -> &'a [Token] {
        &self.item.tokens[self.start..self.name]
    }

    fn has(&self, word: &str) -> bool {
        self.specifiers().iter().any(|token| token.is(word))
    }

    fn lengths(&self) -> Vec<&'a [Token]> {
        subscripts(&self.item.tokens[self.name + 1..])
    }

    fn array(&self, text: &Text) -> SharedArray {
        let name = &self.item.tokens[self.name];
        // All `extern` arrays are the same memory.
        let position = Some(name.position).filter(|_| !self.has("extern"));
        let is_subscripted = |tokens: &[Token]| tokens[0].is_word() && bracketed(&tokens[1..], SQUARE).is_some();
        let siblings = Self::among(self.item, is_subscripted).filter(Self::is_shared_array);
        let siblings = siblings.map(|sibling| sibling.bytes(text)).collect();
        SharedArray { name: name.text.to_string(), position, bytes: self.bytes(text), siblings }
    }

    fn bytes(&self, text: &Text) -> Option<u64> {
        // One declaration in a template or a generic lambda makes several arrays.
        let is_generic = self.item.has("template") || self.item.tokens.windows(3).any(is_generic_parameter);
        let is_qualifier = |token: &&Token| token.is_among(&["__shared__", "__device__", "static", "volatile"]);
        let first_name = self.item.tokens[self.start..].iter().position(|token| token.is("["))?.checked_sub(1)?;
        let type_words = self.item.tokens[self.start..][..first_name].iter().filter(|token| !is_qualifier(token));
        let element = size_of_type(&Vec::from_iter(type_words.map(|token| &*token.text)))?;
        let constants = Constants { text, item: self.item, depth: 0 };
        let mut lengths = self.lengths().into_iter();
        let bytes = lengths.try_fold(element, |bytes, length| bytes.checked_mul(constants.sum(length)?));
        bytes.filter(|_| !is_generic && !self.item.tokens[self.name - 1].is("*"))
    }
}

fn is_generic_parameter(tokens: &[Token]) -> bool {
    tokens[0].is_among(&["(", ",", "const"]) && tokens[1].is("auto")
}

fn size_of_type(words: &[&str]) -> Option<u64> {
    Some(match words {
        ["unsigned"] => 4,
        ["unsigned" | "signed", rest @ ..] => size_of_type(rest)?,
        ["bool" | "char" | "int8_t" | "uint8_t"] => 1,
        ["short" | "half" | "__half" | "_Float16" | "int16_t" | "uint16_t"] => 2,
        ["int" | "float" | "half2" | "__half2" | "int32_t" | "uint32_t"] => 4,
        ["long", "long"] | ["double" | "float2" | "int2" | "uint2" | "size_t" | "int64_t" | "uint64_t"] => 8,
        ["double2" | "float4" | "int4" | "uint4"] => 16,
        _ => return None,
    })
}

/// Works out the constant expressions of an item: sums and products of numbers, and of names that have one value.
#[derive(Clone, Copy)]
struct Constants<'a> {
    text: &'a Text,
    item: &'a Item,
    depth: u32,
}

impl Constants<'_> {
    fn sum(self, tokens: &[Token]) -> Option<u64> {
        let (mut sum, mut rest) = self.product(tokens)?;
        while let [operator, after @ ..] = rest {
            let (term, after) = self.product(after)?;
            sum = match &*operator.text {
                "+" => sum.checked_add(term)?,
                "-" => sum.checked_sub(term)?,
                _ => return None,
            };
            rest = after;
        }
        Some(sum)
    }

    /// The product that `tokens` starts with, and the rest.
    fn product(self, tokens: &[Token]) -> Option<(u64, &[Token])> {
        let (mut product, mut rest) = self.factor(tokens)?;
        while let [operator, after @ ..] = rest
            && operator.is_among(&["*", "/"])
        {
            let (factor, after) = self.factor(after)?;
            product = if operator.is("*") { product.checked_mul(factor)? } else { product.checked_div(factor)? };
            rest = after;
        }
        Some((product, rest))
    }

    fn factor(self, tokens: &[Token]) -> Option<(u64, &[Token])> {
        let deeper = Some(Self { depth: self.depth + 1, ..self }).filter(|it| it.depth < DEEPEST)?;
        if let Some((inside, rest)) = bracketed(tokens, ["(", ")"]) {
            return Some((deeper.sum(inside)?, rest));
        }
        let (first, rest) = tokens.split_first()?;
        let number = || first.text.trim_end_matches(['u', 'U']).parse().ok().filter(|_| !first.text.starts_with('0'));
        Some((if first.is_word() { deeper.named(&first.text)? } else { number()? }, rest))
    }

    /// A name under `#if` may have another value than it seems to.
    fn named(self, name: &str) -> Option<u64> {
        if let Some(item) = only(self.text.definitions(name)).filter(|item| item.is_macro) {
            let (value, rest) = self.factor(&item.tokens[1..])?;
            return (rest.is_empty() && item.conditions.is_empty()).then_some(value);
        }
        let Declaration { item, name, .. } =
            Declaration::of(self.text, self.item, name).filter(|it| it.item.conditions.is_empty())?;
        let (equals, rest) = item.tokens[name + 1..].split_first()?;
        let value = rest.split(|token| token.is_among(&[",", ";"])).next().filter(|_| equals.is("="))?;
        Self { item, ..self }.sum(value)
    }
}
