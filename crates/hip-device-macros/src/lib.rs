//! The `#[kernel]` attribute. Use it through `hip-device`, which documents it.
//!
//! It reads only a function's name and the names of its parameters. The types are left to the compiler, through
//! `hip_device::entry_point!`. So it needs no `syn`, which every kernel build would have to compile a second time.

use proc_macro::{Delimiter, Group, Ident, Literal, Span, TokenStream, TokenTree};

type Result<T> = std::result::Result<T, (Span, &'static str)>;

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    let entry_points = expand(options, function.clone()).unwrap_or_else(|(span, message)| {
        let message = TokenTree::from(Literal::string(message));
        let error = code("::core::compile_error!").into_iter().chain([group(Delimiter::Brace, [message])]);
        error.map(|token| with_span(token, span)).collect()
    });
    [function, entry_points].into_iter().collect()
}

fn expand(options: TokenStream, function: TokenStream) -> Result<TokenStream> {
    let function = Function::parse(function)?;
    let Options { block, mut instances } = Options::parse(options)?;
    if instances.is_empty() {
        if function.is_generic {
            let message =
                "a generic kernel needs a name for each instance, as in `#[kernel(scale_f32 = scale::<f32>)]`";
            return Err((function.name.span(), message));
        }
        instances.push((function.name.clone(), vec![function.name.clone().into()]));
    }

    let mut output = TokenStream::new();
    for (name, path) in instances {
        if !unraw(&name).is_ascii() {
            return Err((name.span(), "a kernel's name must be ASCII"));
        }
        let mut input = code(if function.is_unsafe { "unsafe" } else { "safe" });
        input.extend([Literal::string(&unraw(&name)).into(), group(Delimiter::Bracket, path)]);
        input.extend([group(Delimiter::Bracket, block.clone())]);
        for (index, (name, span)) in function.parameters.iter().enumerate() {
            // An error about a parameter's type then points at that parameter.
            let read = code("next").into_iter().map(|token| with_span(token, *span));
            input.extend([group(
                Delimiter::Parenthesis,
                code(&format!("{name:?} P{index} K{index}")).into_iter().chain(read),
            )]);
        }
        output.extend(code("::hip_device::entry_point!"));
        output.extend([group(Delimiter::Brace, input)]);
    }
    Ok(output)
}

struct Function {
    name: Ident,
    is_unsafe: bool,
    /// Whether it has type or const parameters.
    is_generic: bool,
    /// Each one's name, and where its type starts.
    parameters: Vec<(String, Span)>,
}

impl Function {
    fn parse(item: TokenStream) -> Result<Self> {
        let not_a_function = (Span::call_site(), "`#[kernel]` goes on a function");
        let tokens = Vec::from_iter(item);
        let keyword = tokens.iter().position(|token| is(token, "fn")).ok_or(not_a_function)?;
        let (qualifiers, [_, TokenTree::Ident(name), rest @ ..]) = tokens.split_at(keyword) else {
            return Err(not_a_function);
        };
        let (position, list) = outside_angles(rest)
            .find_map(|(position, token)| match token {
                TokenTree::Group(list) if list.delimiter() == Delimiter::Parenthesis => Some((position, list)),
                _ => None,
            })
            .ok_or(not_a_function)?;
        let generics = rest.get(1..position.saturating_sub(1)).unwrap_or_default();
        Ok(Self {
            name: name.clone(),
            is_unsafe: qualifiers.iter().any(|token| is(token, "unsafe")),
            is_generic: split(generics).iter().any(|parameter| !is(&parameter[0], "'")),
            parameters: split(&Vec::from_iter(list.stream())).into_iter().map(parameter).collect::<Result<_>>()?,
        })
    }
}

fn parameter(tokens: &[TokenTree]) -> Result<(String, Span)> {
    let colon = tokens.iter().position(|token| is(token, ":"));
    match colon.map(|colon| tokens.split_at(colon)) {
        Some(([.., TokenTree::Ident(name)], [_, start, ..])) => Ok((unraw(name), start.span())),
        Some((_, [_, start, ..])) => Ok(("_".into(), start.span())),
        _ => Err((tokens[0].span(), "a kernel is a free function, whose parameters have names and types")),
    }
}

#[derive(Default)]
struct Options {
    /// The expressions for the block's sides, with commas between them.
    block: TokenStream,
    instances: Vec<(Ident, Vec<TokenTree>)>,
}

impl Options {
    fn parse(options: TokenStream) -> Result<Self> {
        let mut parsed = Self::default();
        for option in split(&Vec::from_iter(options)) {
            match option {
                [name, equals, TokenTree::Group(sides)]
                    if is(name, "block") && is(equals, "=") && sides.delimiter() != Delimiter::Brace =>
                {
                    parsed.block = sides.stream();
                }
                [name, equals, size @ ..] if is(name, "block") && is(equals, "=") && !size.is_empty() => {
                    parsed.block = size.iter().cloned().collect();
                }
                [TokenTree::Ident(name), equals, path @ ..] if is(equals, "=") && !path.is_empty() => {
                    parsed.instances.push((name.clone(), path.to_vec()));
                }
                _ => {
                    let message =
                        "expected `block = 256`, `block = (16, 16)` or an instance: `scale_f32 = scale::<f32>`";
                    return Err((option[0].span(), message));
                }
            }
        }
        Ok(parsed)
    }
}

/// The tokens that are not between `<` and `>`, with their positions.
fn outside_angles(tokens: &[TokenTree]) -> impl Iterator<Item = (usize, &TokenTree)> {
    let mut depth = 0usize;
    tokens.iter().enumerate().filter(move |&(position, token)| {
        let ends_arrow = position > 0 && is(&tokens[position - 1], "-");
        if is(token, "<") {
            depth += 1;
        } else if is(token, ">") && !ends_arrow {
            depth = depth.saturating_sub(1);
        }
        depth == 0
    })
}

/// The items of a list with commas. None is empty.
fn split(tokens: &[TokenTree]) -> Vec<&[TokenTree]> {
    let commas = outside_angles(tokens).filter(|(_, token)| is(token, ",")).map(|(position, _)| position);
    let mut start = 0;
    let items = commas.chain([tokens.len()]).map(|end| &tokens[std::mem::replace(&mut start, end + 1)..end]);
    items.filter(|item| !item.is_empty()).collect()
}

fn is(token: &TokenTree, text: &str) -> bool {
    matches!(token, TokenTree::Ident(_) | TokenTree::Punct(_)) && token.to_string() == text
}

fn unraw(name: &Ident) -> String {
    name.to_string().trim_start_matches("r#").into()
}

fn code(text: &str) -> TokenStream {
    text.parse().expect("the macro's own code is valid")
}

fn group(delimiter: Delimiter, tokens: impl IntoIterator<Item = TokenTree>) -> TokenTree {
    Group::new(delimiter, tokens.into_iter().collect()).into()
}

fn with_span(mut token: TokenTree, span: Span) -> TokenTree {
    token.set_span(span);
    token
}
