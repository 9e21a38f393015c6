//! Just enough of LLVM's text format to edit it. LLVM prints one item or instruction on each line.

use std::collections::BTreeSet;

/// A function's definition.
pub(super) struct Function<'a> {
    /// From `define` to `{`.
    pub header: &'a str,
    /// Without the last `}`.
    pub body: Vec<&'a str>,
}

pub(super) enum Item<'a> {
    Function(Function<'a>),
    Line(&'a str),
}

pub(super) fn items(module: &str) -> impl Iterator<Item = Item<'_>> {
    let mut lines = module.lines();
    std::iter::from_fn(move || {
        let header = lines.next()?;
        Some(match header.starts_with("define ") {
            true => Item::Function(Function { header, body: lines.by_ref().take_while(|line| *line != "}").collect() }),
            false => Item::Line(header),
        })
    })
}

impl<'a> Function<'a> {
    pub fn name(&self) -> &'a str {
        symbol(self.header).unwrap_or_default()
    }

    /// The name of its last parameter, with the `%`.
    pub fn parameter(&self) -> Option<&'a str> {
        self.header[self.header.rfind('%')?..].split(')').next()
    }

    /// How many parameters it has.
    pub fn arity(&self) -> usize {
        self.header.matches(" %").count()
    }

    /// Its group of attributes, as in `#3`.
    pub fn attribute_group(&self) -> Option<&'a str> {
        self.header.rsplit(' ').find(|word| word.starts_with('#'))
    }
}

/// The groups of attributes, such as `#3`, that have this one.
pub(super) fn groups_with<'a>(module: &'a str, attribute: &str) -> BTreeSet<&'a str> {
    let groups = module.lines().filter_map(|line| line.strip_prefix("attributes ")?.split_once(" = "));
    groups.filter(|(_, list)| list.split(' ').any(|word| word == attribute)).map(|(group, _)| group).collect()
}

/// The first global name in a line, without its `@`, and with its quotes if it has any.
pub(super) fn symbol(line: &str) -> Option<&str> {
    name_at(line.split_once('@')?.1)
}

/// The name that `rest` starts with.
pub(super) fn name_at(rest: &str) -> Option<&str> {
    let end = match rest.strip_prefix('"') {
        Some(quoted) => quoted.find('"')? + 2,
        None => rest.find(|c: char| !c.is_ascii_alphanumeric() && !"_$.-".contains(c)).unwrap_or(rest.len()),
    };
    Some(&rest[..end])
}

/// The arguments, if the line is an instruction that calls `function`.
pub(super) fn arguments<'a>(line: &'a str, function: &str) -> Option<Vec<&'a str>> {
    if !line.starts_with(' ') || symbol(line) != Some(function) {
        return None;
    }
    let list = line.split_once(&format!("@{function}("))?.1;
    let (mut arguments, mut start, mut depth, mut is_quoted) = (Vec::new(), 0, 0, false);
    for (position, c) in list.char_indices() {
        match c {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' => depth += 1,
            ',' | ')' if depth == 0 => {
                arguments.push(list[start..position].trim());
                start = position + 1;
                if c == ')' {
                    return Some(arguments);
                }
            }
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// An argument without its type and attributes: `ptr noundef align 8 %x` gives `%x`.
pub(super) fn operand(argument: &str) -> &str {
    let starts = ["%", "@", "addrspacecast ", "getelementptr ", "inttoptr ", "ptrtoint ", "add ", "sub "];
    let first = starts.iter().filter_map(|start| argument.find(&format!(" {start}"))).min();
    argument[first.or(argument.rfind(' ')).unwrap_or(0)..].trim_start()
}

/// The line with each local name, `%` included, passed through `rename`.
pub(super) fn rename_locals(line: &str, rename: impl Fn(&str) -> Option<String>) -> String {
    let (mut output, mut rest) = (String::new(), line);
    while let Some(start) = rest.find('%') {
        let (before, after) = rest.split_at(start);
        let (name, after) = after.split_at(1 + name_at(&after[1..]).map_or(0, str::len));
        output.extend([before, rename(name).as_deref().unwrap_or(name)]);
        rest = after;
    }
    output + rest
}

/// Whether the line calls through a pointer.
pub(super) fn is_indirect_call(line: &str) -> bool {
    let before_arguments = |word: &str| word.starts_with('%') && word.contains('(');
    line.split_once(" call ").is_some_and(|(_, call)| call.split(' ').any(before_arguments))
}

/// The text of a string constant, in which `\5C` stands for a byte and `\\` for a backslash.
pub(super) fn unescape(text: &str) -> Option<String> {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    loop {
        let (byte, later) = match rest {
            [] => return String::from_utf8(bytes).ok(),
            [b'\\', b'\\', later @ ..] => (b'\\', later),
            [b'\\', high, low, later @ ..] => {
                (u8::from_str_radix(str::from_utf8(&[*high, *low]).ok()?, 16).ok()?, later)
            }
            [byte, later @ ..] => (*byte, later),
        };
        bytes.push(byte);
        rest = later;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_keep_their_nested_commas_and_lose_their_attributes() {
        let line = r#"  tail call void @f(ptr captures(address, read_provenance) addrspacecast (ptr addrspace(1) @a to ptr), i64 range(i64 0, 9) %"x, y", i64 -1, ptr null) #3, !dbg !7"#;
        let operands = Vec::from_iter(arguments(line, "f").unwrap().into_iter().map(operand));
        assert_eq!(operands, ["addrspacecast (ptr addrspace(1) @a to ptr)", r#"%"x, y""#, "-1", "null"]);
        assert_eq!(arguments(line, "a"), None);
        assert_eq!(arguments("declare void @f(ptr)", "f"), None);
    }

    #[test]
    fn only_calls_through_pointers_are_indirect() {
        assert!(is_indirect_call("  %3 = call noundef zeroext i1 %_4(ptr noundef align 1 %x) #2"));
        assert!(!is_indirect_call("  %3 = call noundef range(i32 0, 5) i32 @f(ptr dereferenceable(8) %x) #2"));
    }

    #[test]
    fn strings_are_unescaped() {
        assert_eq!(unescape(r"gr\C3\B6\C3\9Fe\09\\").as_deref(), Some("größe\t\\"));
        assert_eq!(unescape(r"\FF"), None);
    }
}
