//! The declarations in NVIDIA's assembly text. The instructions are left to the driver.

use std::collections::{HashMap, HashSet};
use std::iter::Peekable;

use crate::format::Contents;
use crate::{Argument, ArgumentKind, Error, Format, Global, Kernel, Offer, Target};

const FORMAT: Format = Format::Ptx;
const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

pub(super) fn is_ptx(bytes: &[u8]) -> bool {
    let starts_as_ptx = |text: &[u8]| Tokens(text).next() == Some(b".version");
    match from_utf16(bytes) {
        Some(text) => starts_as_ptx(text.as_bytes()),
        None => starts_as_ptx(bytes.strip_prefix(UTF8_BOM).unwrap_or(bytes)),
    }
}

/// The text as the driver wants it, whichever way it was saved.
pub(crate) fn to_c_string(bytes: &[u8]) -> Vec<u8> {
    let mut text = from_utf16(bytes).map_or_else(|| bytes.strip_prefix(UTF8_BOM).unwrap_or(bytes).into(), Vec::from);
    while text.pop_if(|last| *last == 0).is_some() {}
    text.push(0);
    text
}

/// Windows PowerShell redirects output to UTF-16.
fn from_utf16(bytes: &[u8]) -> Option<String> {
    let (unit, rest): (fn([u8; 2]) -> u16, _) = match bytes {
        [0xff, 0xfe, rest @ ..] => (u16::from_le_bytes, rest),
        [0xfe, 0xff, rest @ ..] => (u16::from_be_bytes, rest),
        _ => return None,
    };
    char::decode_utf16(rest.as_chunks().0.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
}

/// Reads the result of [`to_c_string`].
pub(crate) fn read(c_string: &[u8]) -> Result<Contents, Error> {
    let text = c_string.strip_suffix(&[0]).unwrap_or(c_string);
    FORMAT.require(!text.contains(&0), "it has a NUL in the middle")?;
    let mut parser = Parser { tokens: Tokens(text).peekable(), shared: HashMap::new() };
    let (mut target, mut kernels, mut globals) = (None, Vec::new(), Vec::new());
    let mut is_extern = false;
    while let Some(token) = parser.tokens.next() {
        match token {
            b".target" => target = Some(parse_target(parser.next()?)?),
            b".entry" => kernels.extend(parser.function()?),
            b".func" => parser.skip_function()?,
            b".global" | b".const" | b".shared" => {
                for Variable { name, size, .. } in parser.variables()? {
                    if token == b".shared" {
                        parser.shared.insert(name, size);
                    } else if !is_extern && !name.starts_with(b"$") {
                        globals.push(Global { name: String::from_utf8_lossy(name).into(), size });
                    }
                }
            }
            b"{" => parser.block().map(drop)?,
            _ => {}
        }
        is_extern = token == b".extern";
    }
    let offer = Offer::new(target.ok_or_else(|| FORMAT.damaged("it has no .target"))?);
    Ok(Contents { offer, kernels, globals, has_init_or_fini: false })
}

fn parse_target(name: &[u8]) -> Result<Target, Error> {
    let name = String::from_utf8_lossy(name).replace("sm_", "compute_");
    let target = name.parse::<Target>().ok().filter(|target| target.is_ptx());
    target.ok_or_else(|| FORMAT.damaged("its .target is not sm_ and a number"))
}

struct Variable<'a> {
    name: &'a [u8],
    size: usize,
    align: usize,
    kind: ArgumentKind,
}

struct Parser<'a> {
    tokens: Peekable<Tokens<'a>>,
    /// The sizes of the shared variables that are declared outside any kernel.
    shared: HashMap<&'a [u8], usize>,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Result<&'a [u8], Error> {
        self.tokens.next().ok_or_else(|| FORMAT.damaged("it is truncated"))
    }

    fn eat(&mut self, token: &[u8]) -> bool {
        self.tokens.next_if_eq(&token).is_some()
    }

    fn number<T: TryFrom<u64>>(&mut self) -> Result<T, Error> {
        let text = str::from_utf8(self.next()?).unwrap_or_default().trim_end_matches('U');
        let number = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => u64::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }),
        };
        T::try_from(number.map_err(|_| FORMAT.damaged("a size is not a number"))?).map_err(|_| too_large())
    }

    /// What follows `.entry`. A declaration with no body is no kernel.
    fn function(&mut self) -> Result<Option<Kernel>, Error> {
        let name = String::from_utf8_lossy(self.next()?).into();
        let mut kernel = Kernel { name, wave_size: 32, ..Kernel::default() };
        let mut end = 0usize;
        loop {
            match self.next()? {
                b".param" => {
                    let Variable { size, align, kind, .. } = self.variable()?;
                    let offset = end.checked_next_multiple_of(align).ok_or_else(too_large)?;
                    end = offset.checked_add(size).ok_or_else(too_large)?;
                    kernel.arguments.push(Argument { offset, size, kind, ..Argument::default() });
                }
                directive @ (b".maxntid" | b".reqntid") => {
                    let mut shape = [self.number()?, 1, 1];
                    for size in &mut shape[1..] {
                        *size = if self.eat(b",") { self.number()? } else { 1 };
                    }
                    kernel.max_block_size = Some(shape.into_iter().fold(1, u32::saturating_mul));
                    kernel.required_block = (directive == b".reqntid").then_some(shape).or(kernel.required_block);
                }
                b".pragma" => while self.next()? != b";" {},
                b";" => return Ok(None),
                b"{" => return Ok(Some(Kernel { shared_memory: self.block()?, ..kernel })),
                _ => {}
            }
        }
    }

    fn skip_function(&mut self) -> Result<(), Error> {
        loop {
            match self.next()? {
                b";" => return Ok(()),
                b"{" => return self.block().map(drop),
                _ => {}
            }
        }
    }

    /// Reads to the brace that closes an open one. Returns the shared memory that is declared or named in between.
    fn block(&mut self) -> Result<usize, Error> {
        let (mut depth, mut total, mut named) = (1usize, 0usize, HashSet::new());
        let mut starts_statement = true;
        while depth > 0 {
            let token = self.next()?;
            match token {
                b"{" => depth += 1,
                b"}" => depth -= 1,
                b".shared" if starts_statement => {
                    for Variable { size, align, .. } in self.variables()? {
                        let end = total.checked_next_multiple_of(align).and_then(|start| start.checked_add(size));
                        total = end.ok_or_else(too_large)?;
                    }
                    continue;
                }
                _ => {
                    let size = self.shared.get(token).filter(|_| named.insert(token));
                    total = total.saturating_add(size.copied().unwrap_or(0));
                }
            }
            // A `.loc` line has no semicolon, and ends in a number.
            starts_statement = matches!(token, b";" | b"{" | b"}" | b":") || token[0].is_ascii_digit();
        }
        Ok(total)
    }

    /// What follows a state space, through the semicolon: `.align 4 .u32 a[2] = {1, 2}, b;`.
    fn variables(&mut self) -> Result<Vec<Variable<'a>>, Error> {
        let element = self.element()?;
        let (mut variables, mut depth) = (vec![self.declarator(&element)?], 0usize);
        loop {
            match self.next()? {
                b";" => return Ok(variables),
                b"{" | b"(" => depth += 1,
                b"}" | b")" => depth = depth.saturating_sub(1),
                b"," if depth == 0 => variables.push(self.declarator(&element)?),
                _ => {}
            }
        }
    }

    fn variable(&mut self) -> Result<Variable<'a>, Error> {
        let element = self.element()?;
        self.declarator(&element)
    }

    /// The directives before a name.
    fn element(&mut self) -> Result<Variable<'a>, Error> {
        let (mut size, mut lanes, mut align, mut kind) = (8, 1, None, ArgumentKind::Unknown);
        while let Some(directives) = self.tokens.next_if(|token| token.starts_with(b".")) {
            for directive in directives.split(|&byte| byte == b'.') {
                match directive {
                    b"align" => {
                        let number: usize = self.number()?;
                        FORMAT.require(number.is_power_of_two(), "an alignment is not a power of two")?;
                        // After `.ptr` it is the alignment of what is pointed to.
                        align = if kind == ArgumentKind::Pointer { align } else { Some(number) };
                    }
                    b"attribute" => while self.next()? != b")" {},
                    b"ptr" => kind = ArgumentKind::Pointer,
                    b"v2" => lanes = 2,
                    b"v4" => lanes = 4,
                    b"f64" => kind = ArgumentKind::Value,
                    b"b8" | b"s8" | b"u8" => size = 1,
                    b"b16" | b"s16" | b"u16" | b"f16" | b"bf16" => size = 2,
                    b"b32" | b"s32" | b"u32" | b"f32" | b"f16x2" | b"bf16x2" => size = 4,
                    b"b128" => size = 16,
                    _ => {}
                }
            }
        }
        Ok(Variable { name: &[], size: size * lanes, align: align.unwrap_or(size * lanes), kind })
    }

    /// A name and its dimensions.
    fn declarator(&mut self, element: &Variable) -> Result<Variable<'a>, Error> {
        let (name, mut size) = (self.next()?, element.size);
        while self.eat(b"[") {
            let length = if self.tokens.peek().is_some_and(|next| next == b"]") { 0 } else { self.number()? };
            size = size.checked_mul(length).ok_or_else(too_large)?;
            FORMAT.require(self.eat(b"]"), "an array's length is not a number")?;
        }
        let kind = if size == 8 && element.align >= 8 { element.kind } else { ArgumentKind::Value };
        Ok(Variable { name, size, align: element.align, kind })
    }
}

fn too_large() -> Error {
    FORMAT.damaged("a size overflows")
}

/// Words, strings and single marks, without comments and white space.
struct Tokens<'a>(&'a [u8]);

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$%.".contains(byte);
        loop {
            let text = self.0.trim_ascii_start();
            let through = |from: usize, end: &[u8]| {
                text[from..].windows(end.len()).position(|it| it == end).map_or(text.len(), |at| from + at + end.len())
            };
            let (length, is_comment) = match text {
                [] => return None,
                [b'/', b'/', ..] => (text.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(text.len()), true),
                [b'/', b'*', ..] => (through(2, b"*/"), true),
                [b'"', ..] => (through(1, b"\""), false),
                _ => (text.iter().take_while(|byte| is_in_word(byte)).count().max(1), false),
            };
            self.0 = &text[length..];
            if !is_comment {
                return Some(&text[..length]);
            }
        }
    }
}
