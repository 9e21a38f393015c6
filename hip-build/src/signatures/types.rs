//! Maps the C++ type of a kernel's parameter to a Rust type with the same bytes.

use std::collections::{BTreeMap, HashSet};

use gimli::constants as dw;

use super::definitions::{Definitions, Field, ITSELF, Reach, Shape};
use super::dwarf::{DebugInfo, Entry, Id, MOST_LEVELS};
use super::names::unmangled;

/// For one kernel. A few lines of C++ can double the count at each level.
const MOST_PARTS: usize = 100_000;
const MOST_BYTES: u64 = 1 << 40;

/// Says what a type is or holds that Rust cannot stand for, as in "a union".
type Mapped<T> = Result<T, String>;

#[derive(Clone)]
pub(super) struct Type {
    pub rust: String,
    pub size: u64,
    /// Rust's, which may be below that of C++.
    alignment: u64,
    reach: Reach,
    /// Its `hip::Pack::Layout`, if it holds pointers.
    layout: String,
}

impl Type {
    fn scalar(rust: impl Into<String>, size: u64) -> Self {
        Self { rust: rust.into(), size, alignment: size.max(1), reach: Reach::Nothing, layout: String::new() }
    }

    fn integer(signed: bool, size: u64) -> Self {
        Self::scalar(format!("{}{}", if signed { 'i' } else { 'u' }, size * 8), size)
    }

    fn array(self, count: u64) -> Self {
        Self {
            rust: format!("[{}; {count}]", self.rust),
            size: self.size.saturating_mul(count),
            layout: format!("[{}; {count}]", self.layout),
            ..self
        }
    }

    /// A pointer to this.
    fn pointer(self, is_const: bool) -> Self {
        let (rust, layout, reach) = match (self.reach, is_const) {
            (Reach::Nothing, true) => {
                (format!("::hip::View<'a, {}>", self.rust), format!("::hip::In<{}>", self.rust), Reach::Shared)
            }
            (Reach::Nothing, false) => {
                (format!("::hip::ViewMut<'a, {}>", self.rust), format!("::hip::InOut<{}>", self.rust), Reach::Exclusive)
            }
            _ => {
                let table = format!("::hip::Table<{}>", self.layout);
                (format!("::core::option::Option<&'a {table}>"), table, Reach::Shared)
            }
        };
        Self { rust, size: 8, alignment: 8, reach, layout }
    }

    /// The generated struct called `name`.
    fn structure(name: &str, size: u64, alignment: u64, reach: Reach) -> Self {
        let rust = if reach == Reach::Nothing { name.into() } else { format!("{name}<'a>") };
        Self { rust, size, alignment, reach, layout: format!("{name}<'static>") }
    }
}

/// A type with its qualifiers and typedefs taken off.
struct Bare<'a> {
    /// None for `void`.
    entry: Option<&'a Entry>,
    /// The typedefs' names, outermost first, then the type's own.
    names: Vec<&'a str>,
    is_const: bool,
}

pub(super) struct Mapper<'a> {
    pub info: &'a DebugInfo,
    /// Rust types that the user chose, by C++ name.
    chosen: &'a BTreeMap<String, String>,
    definitions: &'a mut Definitions,
    /// The structs whose fields are being mapped, outermost first.
    open: Vec<&'a Entry>,
    level: usize,
    parts: usize,
}

impl<'a> Mapper<'a> {
    pub fn new(info: &'a DebugInfo, chosen: &'a BTreeMap<String, String>, definitions: &'a mut Definitions) -> Self {
        Self { info, chosen, definitions, open: Vec::new(), level: 0, parts: 0 }
    }

    pub fn parameter(&mut self, id: Option<Id>) -> Mapped<Type> {
        let bare = self.bare(id);
        match bare.entry {
            Some(entry) if is_pointer(entry) => Ok(Type::scalar(self.pointer(entry, Self::chosen_or_data)?.layout, 8)),
            Some(entry) if entry.encoding == Some(dw::DW_ATE_boolean) => Ok(Type::scalar("bool", 1)),
            _ => self.chosen_or_data(&bare).map(|ty| match ty.reach {
                Reach::Nothing => ty,
                _ => Type::scalar(format!("::hip::ByValue<{}>", ty.layout), ty.size),
            }),
        }
    }

    /// What a global variable is an array of, if that is plain data. A scalar is an array of one.
    pub fn element(&mut self, id: Option<Id>) -> Option<String> {
        let mut bare = self.bare(id);
        while let Some(array) = bare.entry.filter(|entry| entry.tag == dw::DW_TAG_array_type) {
            bare = self.bare(array.of_type);
        }
        self.data(&bare).ok().filter(|ty| ty.reach == Reach::Nothing).map(|ty| ty.rust)
    }

    fn pointer(&mut self, pointer: &Entry, map: fn(&mut Self, &Bare<'a>) -> Mapped<Type>) -> Mapped<Type> {
        // Pointers into shared and private memory have four bytes, and mean nothing on the host.
        if pointer.size.is_some_and(|size| size != 8) {
            return Err("a pointer that is not to global memory".into());
        }
        let pointee = self.bare(pointer.of_type);
        let Some(entry) = pointee.entry else { return Ok(Type::integer(false, 1).pointer(pointee.is_const)) };
        let element = match self.open.iter().rev().position(|open| std::ptr::eq(*open, entry)) {
            None => map(self, &pointee).map_err(|what| format!("a pointer to {what}"))?,
            Some(0) => Type::structure(ITSELF, 0, 8, Reach::Shared),
            Some(_) => return Err("a pointer in a cycle of structs that point at each other".into()),
        };
        Ok(element.pointer(pointee.is_const))
    }

    fn chosen_or_data(&mut self, bare: &Bare<'a>) -> Mapped<Type> {
        match bare.names.iter().find_map(|name| self.chosen.get(*name)) {
            Some(rust) => Ok(Type::scalar(rust, bare.entry.and_then(|entry| entry.size).unwrap_or(0))),
            None => self.data(bare),
        }
    }

    fn bare(&self, mut id: Option<Id>) -> Bare<'a> {
        let (mut names, mut is_const) = (Vec::new(), false);
        while let Some(entry) = id.and_then(|id| self.info.entry(id)) {
            names.extend(entry.name.as_deref());
            match entry.tag {
                dw::DW_TAG_const_type => is_const = true,
                dw::DW_TAG_typedef | dw::DW_TAG_volatile_type | dw::DW_TAG_restrict_type | dw::DW_TAG_atomic_type => {}
                dw::DW_TAG_unspecified_type if entry.name.as_deref() == Some("void") => break,
                tag => {
                    is_const |= tag == dw::DW_TAG_array_type && self.bare(entry.of_type).is_const;
                    return Bare { entry: Some(entry), names, is_const };
                }
            }
            id = entry.of_type;
        }
        Bare { entry: None, names, is_const }
    }

    fn data_at(&mut self, id: Option<Id>) -> Mapped<Type> {
        self.data(&self.bare(id))
    }

    /// A type as it is in memory. Unless it holds pointers, every bit pattern is a value, since kernels may write any.
    fn data(&mut self, bare: &Bare<'a>) -> Mapped<Type> {
        if self.level == MOST_LEVELS {
            return Err(format!("a type more than {MOST_LEVELS} levels deep"));
        }
        if self.parts == MOST_PARTS {
            return Err(format!("more than {MOST_PARTS} parts in all"));
        }
        self.parts += 1;
        self.level += 1;
        let mapped = self.data_by_kind(bare);
        self.level -= 1;
        match mapped {
            Ok(ty) if ty.size > MOST_BYTES => Err("a type of more than 1 TiB".into()),
            other => other,
        }
    }

    fn data_by_kind(&mut self, bare: &Bare<'a>) -> Mapped<Type> {
        let entry = bare.entry.ok_or("`void`")?;
        let size = entry.size.unwrap_or(0);
        if let Some(known) = bare.names.iter().find_map(|name| well_known(name, size).filter(|ty| ty.size == size)) {
            return Ok(known);
        }
        let name = bare.names.last().copied().unwrap_or("Unnamed");
        match entry.tag {
            dw::DW_TAG_base_type => base(entry).ok_or_else(|| format!("`{name}`, which Rust lacks")),
            dw::DW_TAG_array_type => self.array(entry),
            dw::DW_TAG_enumeration_type => self.enumeration(entry, name),
            dw::DW_TAG_structure_type | dw::DW_TAG_class_type if name.starts_with("HIP_vector_type<") => {
                let element = self.info.children(entry).find(|part| part.tag == dw::DW_TAG_template_type_parameter);
                let element = self.data_at(element.and_then(|part| part.of_type))?;
                let count = size / element.size.max(1);
                Ok(element.array(count))
            }
            dw::DW_TAG_structure_type | dw::DW_TAG_class_type => {
                self.open.push(entry);
                let mapped = self.structure(entry, name);
                self.open.pop();
                mapped.map_err(|what| format!("`{name}`, which {what}"))
            }
            dw::DW_TAG_union_type => Err("a union".into()),
            dw::DW_TAG_subroutine_type => Err("a function".into()),
            _ if is_pointer(entry) => self.pointer(entry, Self::data),
            _ => Err("a kind of type that Rust lacks".into()),
        }
    }

    fn array(&mut self, entry: &Entry) -> Mapped<Type> {
        let element = self.data_at(entry.of_type)?;
        // Only a vector of three has a size of its own here: that of four.
        if let Some(count) = entry.size.and_then(|size| size.checked_div(element.size)) {
            return Ok(element.array(count));
        }
        let counts: Option<Vec<u64>> = self.info.children(entry).map(|range| range.count).collect();
        Ok(counts.ok_or("an array of unknown length")?.into_iter().rev().fold(element, Type::array))
    }

    fn enumeration(&mut self, entry: &Entry, name: &str) -> Mapped<Type> {
        let size = entry
            .size
            .filter(|size| [1, 2, 4, 8].contains(size))
            .ok_or_else(|| format!("`{name}`, of no known size"))?;
        let values: Vec<_> = self
            .info
            .children(entry)
            .filter_map(|part| Some((unmangled(part.name.as_deref()?), part.value?)))
            .collect();
        let signed = match self.bare(entry.of_type).entry {
            Some(underlying) => matches!(underlying.encoding, Some(dw::DW_ATE_signed | dw::DW_ATE_signed_char)),
            None => values.iter().any(|&(_, value)| value < 0),
        };
        let spare = 128 - size * 8;
        let wrap = |value: i128| if signed { value << spare >> spare } else { value & ((1 << (size * 8)) - 1) };
        let values = values.into_iter().map(|(label, value)| (label.to_string(), wrap(value))).collect();
        let shape = Shape::Enum { integer: Type::integer(signed, size).rust, values };
        Ok(Type::scalar(self.definitions.define(name, shape, None), size))
    }

    /// The error completes "which ...".
    fn structure(&mut self, entry: &'a Entry, name: &str) -> Mapped<Type> {
        let size =
            entry.size.filter(|&size| size > 0 && !entry.is_declaration).ok_or("is not defined or never used")?;
        if entry.copies_by_constructor {
            return Err("is not trivially copyable".into());
        }
        let mut members: Vec<_> = self.info.children(entry).filter(|part| self.is_stored(part)).collect();
        members.sort_by_key(|member| member.offset);
        let (mut fields, mut end, mut alignment) = (Vec::new(), 0, 1);
        for member in members {
            if member.is_bit_field {
                return Err("has a bit field".into());
            }
            let ty = self.data_at(member.of_type).map_err(|what| format!("holds {what}"))?;
            let offset = member.offset.ok_or("has a virtual base")?;
            let member_end = offset.saturating_add(ty.size);
            if offset < end || member_end > size {
                return Err("has members that overlap".into());
            }
            if offset % ty.alignment != 0 || size % ty.alignment != 0 {
                return Err("is packed".into());
            }
            (end, alignment) = (member_end, alignment.max(ty.alignment));
            let unnamed = if member.tag == dw::DW_TAG_inheritance { "base" } else { "unnamed" };
            let name = member.name.as_deref().map(|name| if name.starts_with("__b_") { "base" } else { name });
            fields.push(Field {
                name: name.unwrap_or(unnamed).into(),
                rust: ty.rust,
                offset,
                size: ty.size,
                reach: ty.reach,
            });
        }
        let raised = entry.alignment.filter(|&bytes| bytes > alignment && size % bytes == 0);
        let reach = fields.iter().map(|field| field.reach).max().unwrap_or(Reach::Nothing);
        let name = self.definitions.define(name, Shape::Struct { fields, size }, raised);
        Ok(Type::structure(&name, size, raised.unwrap_or(alignment), reach))
    }

    /// Whether a part of a struct takes room in it, as static members and empty bases do not.
    fn is_stored(&self, part: &Entry) -> bool {
        let (mut pending, mut seen) = (vec![part], HashSet::new());
        while let Some(part) = pending.pop() {
            match part.tag {
                dw::DW_TAG_member if !part.is_declaration => return true,
                dw::DW_TAG_inheritance if seen.insert(part.of_type) => match self.bare(part.of_type).entry {
                    Some(base) if !base.is_declaration => pending.extend(self.info.children(base)),
                    _ => return true,
                },
                _ => {}
            }
        }
        false
    }
}

fn is_pointer(entry: &Entry) -> bool {
    matches!(entry.tag, dw::DW_TAG_pointer_type | dw::DW_TAG_reference_type | dw::DW_TAG_rvalue_reference_type)
}

fn base(entry: &Entry) -> Option<Type> {
    let size = entry.size.filter(|size| [1, 2, 4, 8, 16].contains(size))?;
    match entry.encoding? {
        dw::DW_ATE_float if size == 2 => Some(Type::scalar("::hip::f16", 2)),
        dw::DW_ATE_float if size == 4 || size == 8 => Some(Type::scalar(format!("f{}", size * 8), size)),
        dw::DW_ATE_signed | dw::DW_ATE_signed_char => Some(Type::integer(true, size)),
        dw::DW_ATE_unsigned | dw::DW_ATE_unsigned_char | dw::DW_ATE_boolean | dw::DW_ATE_UTF => {
            Some(Type::integer(false, size))
        }
        _ => None,
    }
}

/// The types of C, HIP and CUDA whose meaning lies in their name. Their insides differ among platforms and releases.
fn well_known(name: &str, size: u64) -> Option<Type> {
    Some(match name {
        "char" => Type::scalar("::core::ffi::c_char", 1),
        // These may be defined through the next two.
        "uint64_t" | "int64_t" => Type::integer(name == "int64_t", 8),
        "size_t" => Type::scalar("usize", 8),
        "ptrdiff_t" => Type::scalar("isize", 8),
        "__half" => Type::scalar("::hip::f16", 2),
        "__half2" => Type::scalar("::hip::f16", 2).array(2),
        "__bf16" | "__hip_bfloat16" | "hip_bfloat16" | "__nv_bfloat16" => Type::scalar("::hip::bf16", 2),
        "__hip_bfloat162" | "__nv_bfloat162" => Type::scalar("::hip::bf16", 2).array(2),
        _ => {
            let count = name.chars().last()?.to_digit(5).filter(|&count| count > 0).map(u64::from)?;
            let each = Some(size / count).filter(|each| [1, 2, 4, 8].contains(each))?;
            let element = match &name[..name.len() - 1] {
                "float" => Type::scalar("f32", 4),
                "double" => Type::scalar("f64", 8),
                "char" | "short" | "int" | "long" | "longlong" => Type::integer(true, each),
                "uchar" | "ushort" | "uint" | "ulong" | "ulonglong" => Type::integer(false, each),
                _ => return None,
            };
            element.array(count)
        }
    })
}
