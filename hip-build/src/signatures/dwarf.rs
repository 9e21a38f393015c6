//! Reads the little of an object's debug information that signatures need.

use std::collections::HashMap;
use std::iter::successors;

use gimli::{AttributeValue, DwAt, DwAte, DwTag, EndianSlice, LittleEndian};
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection};

type Reader<'a> = EndianSlice<'a, LittleEndian>;

/// How deep types may nest. Damaged information can define a type by itself.
pub(super) const MOST_LEVELS: usize = 128;

/// The place of an [`Entry`] in its section.
pub(super) type Id = usize;

/// A function, a variable, a type, or a part of one.
pub(super) struct Entry {
    pub tag: DwTag,
    pub name: Option<String>,
    pub symbol: Option<String>,
    pub of_type: Option<Id>,
    /// The declaration that this entry completes.
    pub origin: Option<Id>,
    pub size: Option<u64>,
    pub alignment: Option<u64>,
    pub offset: Option<u64>,
    pub count: Option<u64>,
    pub value: Option<i128>,
    pub encoding: Option<DwAte>,
    pub is_declaration: bool,
    pub is_bit_field: bool,
    pub copies_by_constructor: bool,
    pub children: Vec<Id>,
}

pub(super) struct DebugInfo {
    entries: HashMap<Id, Entry>,
    symbols: HashMap<String, Id>,
}

impl DebugInfo {
    pub fn read(elf: &[u8]) -> Result<Self, Box<dyn std::error::Error>> {
        let elf = ElfFile64::<object::LittleEndian>::parse(elf)?;
        let dwarf = gimli::Dwarf::load(|id| {
            let data = elf.section_by_name(id.name()).map_or(Ok(&[][..]), |section| section.data())?;
            Ok::<_, object::Error>(Reader::new(data, LittleEndian))
        })?;
        let mut info = Self { entries: HashMap::new(), symbols: HashMap::new() };
        let mut defined = Vec::new();
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            let unit = dwarf.unit(header)?;
            let mut cursor = unit.entries();
            let mut parents: Vec<Id> = Vec::new();
            while let Some(raw) = cursor.next_dfs()? {
                let id = raw.offset().to_unit_section_offset(&unit.header).0;
                parents.truncate(usize::try_from(raw.depth())?);
                let mut is_global = false;
                if let Some(parent) = parents.last().and_then(|parent| info.entries.get_mut(parent)) {
                    parent.children.push(id);
                    is_global = raw.tag() == gimli::DW_TAG_variable
                        && matches!(parent.tag, gimli::DW_TAG_compile_unit | gimli::DW_TAG_namespace);
                }
                parents.push(id);
                if (is_global || raw.tag() == gimli::DW_TAG_subprogram) && !raw.has_attr(gimli::DW_AT_declaration) {
                    defined.push(id);
                }
                info.entries.insert(id, Entry::read(unit.unit_ref(&dwarf), raw));
            }
        }
        let type_of = |entry: &&Entry| info.entry(entry.of_type?);
        if info.entries.values().any(|entry| successors(Some(entry), type_of).nth(MOST_LEVELS).is_some()) {
            return Err(format!("one is more than {MOST_LEVELS} levels deep").into());
        }
        for id in defined {
            let symbol = info.inherited(id, |entry| entry.symbol.as_ref());
            if let Some(symbol) = symbol.or_else(|| info.inherited(id, |entry| entry.name.as_ref())) {
                info.symbols.entry(symbol.clone()).or_insert(id);
            }
        }
        Ok(info)
    }

    /// The function or variable that is defined under this name.
    pub fn symbol(&self, symbol: &str) -> Option<Id> {
        self.symbols.get(symbol).copied()
    }

    pub fn entry(&self, id: Id) -> Option<&Entry> {
        self.entries.get(&id)
    }

    pub fn children<'a>(&'a self, parent: &'a Entry) -> impl Iterator<Item = &'a Entry> {
        parent.children.iter().filter_map(|&id| self.entry(id))
    }

    /// An attribute of an entry, or else of the declarations that it completes.
    pub fn inherited<'a, T>(&'a self, id: Id, attribute: impl Fn(&'a Entry) -> Option<T>) -> Option<T> {
        successors(self.entry(id), |entry| self.entry(entry.origin?)).take(3).find_map(attribute)
    }
}

impl Entry {
    fn read<'a>(unit: gimli::UnitRef<Reader<'a>>, raw: &gimli::DebuggingInformationEntry<Reader<'a>>) -> Self {
        // Names go into comments, which a line end would close.
        let text = |name: DwAt| {
            Some(unit.attr_string(raw.attr_value(name)?).ok()?.to_string_lossy().replace(char::is_control, " "))
        };
        let number = |name: DwAt| raw.attr(name)?.udata_value();
        let reference = |name: DwAt| match raw.attr_value(name)? {
            AttributeValue::UnitRef(offset) => Some(offset.to_unit_section_offset(&unit.header).0),
            AttributeValue::DebugInfoRef(offset) => Some(offset.0),
            _ => None,
        };
        // NVIDIA's compilers write DWARF 2, in which an offset is a program that adds a constant.
        let offset_program = || {
            let mut program = raw.attr(gimli::DW_AT_data_member_location)?.exprloc_value()?.0;
            match gimli::Operation::parse(&mut program, unit.encoding()) {
                Ok(gimli::Operation::PlusConstant { value }) => Some(value),
                _ => None,
            }
        };
        Self {
            tag: raw.tag(),
            name: text(gimli::DW_AT_name),
            symbol: text(gimli::DW_AT_linkage_name).or_else(|| text(gimli::DW_AT_MIPS_linkage_name)),
            of_type: reference(gimli::DW_AT_type),
            origin: reference(gimli::DW_AT_abstract_origin).or_else(|| reference(gimli::DW_AT_specification)),
            size: number(gimli::DW_AT_byte_size),
            alignment: number(gimli::DW_AT_alignment).filter(|bytes| bytes.is_power_of_two()),
            offset: number(gimli::DW_AT_data_member_location).or_else(offset_program),
            count: number(gimli::DW_AT_count).or_else(|| number(gimli::DW_AT_upper_bound)?.checked_add(1)),
            value: match raw.attr_value(gimli::DW_AT_const_value) {
                Some(AttributeValue::Sdata(value)) => Some(value.into()),
                other => other.and_then(|value| value.udata_value()).map(i128::from),
            },
            encoding: match raw.attr_value(gimli::DW_AT_encoding) {
                Some(AttributeValue::Encoding(encoding)) => Some(encoding),
                _ => None,
            },
            is_declaration: raw.has_attr(gimli::DW_AT_declaration),
            is_bit_field: raw.has_attr(gimli::DW_AT_bit_size),
            copies_by_constructor: raw.attr_value(gimli::DW_AT_calling_convention)
                == Some(AttributeValue::CallingConvention(gimli::DW_CC_pass_by_reference)),
            children: Vec::new(),
        }
    }
}
