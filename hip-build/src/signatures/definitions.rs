//! The Rust structs that stand for a source's own structs and enums.

use super::names::Scope;

const MODULE: &str = "generated_types";

/// A type of one of these names would hide one that the generated code uses.
const RESERVED: &str = "bool f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

#[derive(Clone, PartialEq)]
pub(super) struct Field {
    pub name: String,
    pub rust: String,
    pub offset: u64,
    pub size: u64,
}

#[derive(Clone, PartialEq)]
pub(super) enum Shape {
    /// The fields are in order, aligned, and within the size.
    Struct {
        fields: Vec<Field>,
        size: u64,
    },
    Enum {
        integer: String,
        values: Vec<(String, i128)>,
    },
}

#[derive(Clone)]
struct Definition {
    source_name: String,
    name: String,
    shape: Shape,
    alignment: Option<u64>,
}

#[derive(Clone)]
pub(super) struct Definitions {
    scope: Scope,
    all: Vec<Definition>,
}

impl Default for Definitions {
    fn default() -> Self {
        Self { scope: Scope::without(RESERVED), all: Vec::new() }
    }
}

impl Definitions {
    /// The Rust name of a type, which is defined if it is new.
    pub fn define(&mut self, source_name: &str, shape: Shape, alignment: Option<u64>) -> String {
        if let Some(known) = self.all.iter().find(|known| known.source_name == source_name && known.shape == shape) {
            return known.name.clone();
        }
        let name = self.scope.declare(source_name);
        self.all.push(Definition { source_name: source_name.into(), name: name.clone(), shape, alignment });
        name
    }

    /// They get a module of their own, since a kernel's constant named `f` or `other` would break derived code.
    pub fn lines(&self) -> Vec<String> {
        if self.all.is_empty() {
            return Vec::new();
        }
        let mut lines = vec![
            String::new(),
            "#[allow(unused_imports, unreachable_pub, clippy::all, clippy::pedantic)]".into(),
            format!("pub use self::{MODULE}::*;"),
            String::new(),
            "#[allow(dead_code, nonstandard_style, unreachable_pub, unsafe_code, clippy::all, clippy::pedantic)]"
                .into(),
            format!("mod {MODULE} {{"),
        ];
        let bodies = self.all.iter().map(Definition::lines).collect::<Vec<_>>().join(&String::new());
        lines.extend(bodies.into_iter().map(|line| if line.is_empty() { line } else { format!("    {line}") }));
        lines.push("}".into());
        lines
    }
}

impl Definition {
    fn lines(&self) -> Vec<String> {
        let name = &self.name;
        let mut lines = match &self.shape {
            Shape::Struct { fields, size } => self.struct_lines(fields, *size),
            Shape::Enum { integer, values } => self.enum_lines(integer, values),
        };
        for marker in ["Zeroable", "Pod"] {
            lines.push("// SAFETY: every field is plain data, and the fields leave no gap.".into());
            lines.push(format!("unsafe impl ::hip::bytemuck::{marker} for {name} {{}}"));
        }
        lines
    }

    fn enum_lines(&self, integer: &str, values: &[(String, i128)]) -> Vec<String> {
        let Self { source_name, name, .. } = self;
        let mut lines = vec![
            format!("/// The kernels' `enum {source_name}`."),
            "#[repr(transparent)]".into(),
            "#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]".into(),
            format!("pub struct {name}(pub {integer});"),
            format!("impl {name} {{"),
        ];
        let mut scope = Scope::default();
        for (label, value) in values {
            lines.push(format!("    /// `{label}`"));
            lines.push(format!("    pub const {}: Self = Self({value});", scope.declare(label)));
        }
        lines.push("}".into());
        lines
    }

    fn struct_lines(&self, fields: &[Field], size: u64) -> Vec<String> {
        let Self { source_name, name, .. } = self;
        let mut scope = Scope::default();
        let names: Vec<_> = fields.iter().map(|field| scope.declare(&field.name)).collect();
        let align = self.alignment.map(|bytes| format!(", align({bytes})")).unwrap_or_default();
        let mut lines = vec![
            format!(
                "/// The kernels' `struct {source_name}`. End a literal with `..Default::default()` to fill padding."
            ),
            format!("#[repr(C{align})]"),
            "#[derive(Clone, Copy, Debug)]".into(),
            format!("pub struct {name} {{"),
        ];
        let mut pad = |lines: &mut Vec<String>, from: u64, to: u64| {
            if from < to {
                lines.push("    /// Padding.".into());
                lines.push(format!("    pub {}: [u8; {}],", scope.declare(&format!("_pad{from}")), to - from));
            }
        };
        let mut end = 0;
        for (field, ident) in fields.iter().zip(&names) {
            pad(&mut lines, end, field.offset);
            lines.push(format!("    /// At byte {}.", field.offset));
            lines.push(format!("    pub {ident}: {},", field.rust));
            end = field.offset + field.size;
        }
        pad(&mut lines, end, size);
        lines.push("}".into());

        lines.push(format!("const _: () = assert!(::core::mem::size_of::<{name}>() == {size});"));
        for (field, ident) in fields.iter().zip(&names) {
            lines.push(format!("const _: () = assert!(::core::mem::offset_of!({name}, {ident}) == {});", field.offset));
        }
        // Padding that a kernel wrote must not make two values differ.
        let equal: Vec<_> = names.iter().map(|field| format!("self.{field} == other.{field}")).collect();
        let (other, equal) = if equal.is_empty() { ("_", "true".into()) } else { ("other", equal.join(" && ")) };
        lines.extend([
            format!("impl ::core::cmp::PartialEq for {name} {{"),
            format!("    fn eq(&self, {other}: &Self) -> bool {{ {equal} }}"),
            "}".into(),
            format!("impl ::core::default::Default for {name} {{"),
            "    fn default() -> Self { ::hip::bytemuck::Zeroable::zeroed() }".into(),
            "}".into(),
        ]);
        lines
    }
}
