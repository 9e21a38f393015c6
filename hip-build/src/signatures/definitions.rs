//! The Rust structs that stand for a source's own structs and enums.

use std::collections::HashMap;

use super::names::Scope;

/// Stands for a struct's name in its own fields, which are mapped before it has one. No identifier holds it.
pub(super) const ITSELF: &str = "$itself";

/// A type of one of these names would hide one that the generated code uses.
const RESERVED: &str = "bool f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

/// What a kernel can do through the pointers in a type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Reach {
    /// It holds none.
    Nothing,
    /// Rust borrows what they point at with `&`, so the type is `Copy`.
    Shared,
    Exclusive,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Field {
    pub name: String,
    pub rust: String,
    pub offset: u64,
    pub size: u64,
    pub reach: Reach,
}

#[derive(Clone, PartialEq, Eq, Hash)]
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

struct Definition {
    source_name: String,
    name: String,
    shape: Shape,
    alignment: Option<u64>,
}

pub(super) struct Definitions {
    scope: Scope,
    all: Vec<Definition>,
    /// The Rust name of each, by its name in the source and its shape.
    names: HashMap<(String, Shape), String>,
}

impl Default for Definitions {
    fn default() -> Self {
        Self { scope: Scope::without(RESERVED), all: Vec::new(), names: HashMap::new() }
    }
}

impl Definitions {
    /// The Rust name of a type, which is defined if it is new.
    pub fn define(&mut self, source_name: &str, shape: Shape, alignment: Option<u64>) -> String {
        let name = self.names.entry((source_name.into(), shape.clone())).or_insert_with(|| {
            let name = self.scope.declare(source_name);
            self.all.push(Definition { source_name: source_name.into(), name: name.clone(), shape, alignment });
            name
        });
        name.clone()
    }

    /// A name that no type has.
    pub fn reserve(&mut self, name: &str) -> String {
        self.scope.declare(name)
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Forgets all but the first `count`.
    pub fn truncate(&mut self, count: usize) {
        for Definition { source_name, name, shape, .. } in self.all.drain(count..) {
            self.scope.remove(&name);
            self.names.remove(&(source_name, shape));
        }
    }

    pub fn lines(&self) -> Vec<String> {
        self.all.iter().map(Definition::lines).collect::<Vec<_>>().join(&String::new())
    }
}

impl Definition {
    fn lines(&self) -> Vec<String> {
        let name = &self.name;
        let mut lines = match &self.shape {
            Shape::Struct { fields, size } if fields.iter().any(|field| field.reach != Reach::Nothing) => {
                return self.struct_of_views_lines(fields, *size);
            }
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

    /// A struct that holds pointers. Rust's has views in their place, and is laid out for the kernel at each launch.
    fn struct_of_views_lines(&self, fields: &[Field], size: u64) -> Vec<String> {
        let Self { source_name, name, .. } = self;
        let is_copy = fields.iter().all(|field| field.reach != Reach::Exclusive);
        let mut lines = vec![
            format!("/// The kernels' `struct {source_name}`, with a view for each pointer."),
            format!("#[derive({}Debug)]", if is_copy { "Clone, Copy, " } else { "" }),
            format!("pub struct {name}<'a> {{"),
        ];
        let mut scope = Scope::default();
        let mut steps = Vec::new();
        for Field { name: field, rust, offset, reach, .. } in fields {
            let field = scope.declare(field);
            lines.push(format!("    /// At byte {offset}."));
            lines.push(format!("    pub {field}: {},", rust.replace(ITSELF, name)));
            let method = if *reach == Reach::Nothing { "data" } else { "pointers" };
            steps.push(format!("        packer.{method}({offset}, self.{field});"));
        }
        lines.extend([
            "}".into(),
            format!("impl<'a> ::hip::Pack<'a> for {name}<'a> {{"),
            format!("    type Layout = {name}<'static>;"),
            format!("    type Bytes = [u64; {}];", size / 8),
            "    fn pack(self, mut packer: ::hip::Packer<'_, 'a>) {".into(),
        ]);
        lines.extend(steps);
        lines.extend(["    }".into(), "}".into()]);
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
