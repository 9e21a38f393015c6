//! The MessagePack note that describes an AMDGPU object's kernels.

use rmp::{Marker, decode};

use super::FORMAT;
use crate::format::cursor::Cursor;
use crate::{Access, Argument, ArgumentKind, Error, Kernel, limits};

#[derive(Default)]
pub(super) struct Metadata<'a> {
    pub target: Option<&'a str>,
    pub kernels: Vec<Kernel>,
    /// The symbol of each kernel's descriptor.
    pub descriptors: Vec<&'a str>,
    pub has_init_or_fini: bool,
}

impl<'a> Metadata<'a> {
    pub fn add(&mut self, note: &'a [u8]) -> Result<(), Error> {
        let mut lists_kernels = false;
        Reader(Cursor::new(FORMAT, note)).map(|reader, key| match key {
            "amdhsa.target" => reader.text().map(|target| self.target = Some(target)),
            "amdhsa.kernels" => reader.list(|reader| self.add_kernel(reader)).map(|()| lists_kernels = true),
            _ => reader.skip(1),
        })?;
        FORMAT.require(lists_kernels, "its metadata has no list of kernels")
    }

    fn add_kernel(&mut self, reader: &mut Reader<'a>) -> Result<(), Error> {
        let mut kernel = Kernel { vector_spills: Some(0), scalar_spills: Some(0), ..Kernel::default() };
        let (mut descriptor, mut block_size, mut arguments_end) = ("", 0, 0);
        reader.map(|reader, key| {
            match key {
                ".name" => kernel.name = reader.text()?.into(),
                ".symbol" => descriptor = reader.text()?,
                ".kind" => self.has_init_or_fini |= reader.text()? != "normal",
                ".args" => reader.list(|reader| {
                    let (argument, is_hidden) = read_argument(reader)?;
                    let is_in_order = argument.offset as u64 >= arguments_end;
                    arguments_end = argument.offset as u64 + argument.size as u64;
                    kernel.arguments.extend((!is_hidden).then_some(argument));
                    FORMAT.require(is_in_order, "a kernel's arguments overlap")
                })?,
                ".kernarg_segment_size" => block_size = reader.number()?,
                ".group_segment_fixed_size" => kernel.shared_memory = reader.number()? as usize,
                ".private_segment_fixed_size" => kernel.private_memory = Some(reader.number()? as usize),
                ".max_flat_workgroup_size" => kernel.max_block_size = Some(reader.number()?),
                ".reqd_workgroup_size" => {
                    let mut sizes = Vec::new();
                    reader.list(|reader| reader.number().map(|size| sizes.push(size)))?;
                    kernel.required_block = <[u32; 3]>::try_from(sizes).ok().filter(|sizes| !sizes.contains(&0));
                }
                ".wavefront_size" => kernel.wave_size = reader.number()?,
                ".vgpr_count" => kernel.vector_registers = Some(reader.number()?),
                ".sgpr_count" => kernel.scalar_registers = Some(reader.number()?),
                ".vgpr_spill_count" => kernel.vector_spills = Some(reader.number()?),
                ".sgpr_spill_count" => kernel.scalar_spills = Some(reader.number()?),
                _ => reader.skip(3)?,
            }
            Ok(())
        })?;
        FORMAT.require(!kernel.name.is_empty() && !descriptor.is_empty(), "a kernel has no name")?;
        FORMAT.require(matches!(kernel.wave_size, 32 | 64), "a kernel's wave size is neither 32 nor 64")?;
        FORMAT.require(arguments_end <= block_size.into(), "a kernel's arguments lie outside their block")?;
        self.kernels.push(kernel);
        self.descriptors.push(descriptor);
        Ok(())
    }
}

/// Returns the argument, and whether it is one that the runtime fills in.
fn read_argument(reader: &mut Reader) -> Result<(Argument, bool), Error> {
    let mut argument = Argument::default();
    let (mut kind, mut offset, mut size) = (None, None, None);
    reader.map(|reader, key| {
        match key {
            ".name" => argument.name = Some(reader.text()?.into()),
            ".offset" => offset = Some(reader.number()? as usize),
            ".size" => size = Some(reader.number()? as usize),
            ".value_kind" => kind = Some(reader.text()?),
            ".actual_access" => {
                argument.access = match reader.text()? {
                    "read_only" => Some(Access::ReadOnly),
                    "write_only" => Some(Access::WriteOnly),
                    "read_write" => Some(Access::ReadWrite),
                    _ => None,
                }
            }
            _ => reader.skip(5)?,
        }
        Ok(())
    })?;
    let (Some(kind), Some(offset), Some(size)) = (kind, offset, size) else {
        return Err(FORMAT.damaged("an argument lacks its kind, offset or size"));
    };
    argument.kind = match kind {
        "global_buffer" => ArgumentKind::Pointer,
        "by_value" => ArgumentKind::Value,
        _ => ArgumentKind::Unknown,
    };
    Ok((Argument { offset, size, ..argument }, kind.starts_with("hidden_")))
}

/// Walks the note once, and builds no tree, so a stated length never becomes an allocation.
struct Reader<'a>(Cursor<'a>);

fn expected<T, E>(result: Result<T, E>, what: &str) -> Result<T, Error> {
    result.map_err(|_| FORMAT.damaged(format!("its metadata is corrupt where {what} should be")))
}

impl<'a> Reader<'a> {
    fn number(&mut self) -> Result<u32, Error> {
        expected(decode::read_int(&mut self.0.rest), "a number")
    }

    fn text(&mut self) -> Result<&'a str, Error> {
        let length = expected(decode::read_str_len(&mut self.0.rest), "text")?;
        expected(str::from_utf8(self.0.take(length.into())?), "text")
    }

    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        (0..expected(decode::read_array_len(&mut self.0.rest), "a list")?).try_for_each(|_| item(self))
    }

    fn map(&mut self, mut entry: impl FnMut(&mut Self, &'a str) -> Result<(), Error>) -> Result<(), Error> {
        (0..expected(decode::read_map_len(&mut self.0.rest), "a map")?).try_for_each(|_| {
            let key = self.text()?;
            entry(self, key)
        })
    }

    /// Passes over one value, which lies within `depth` maps and lists.
    fn skip(&mut self, depth: u64) -> Result<(), Error> {
        limits::check("the nesting of the metadata", depth, limits::METADATA_DEPTH)?;
        let first = self.0.rest.first().map_or(Marker::Reserved, |&byte| Marker::from_u8(byte));
        let length = match first {
            Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => return self.list(|it| it.skip(depth + 1)),
            Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => return self.map(|it, _| it.skip(depth + 1)),
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
                expected(decode::read_str_len(&mut self.0.rest), "text")?
            }
            Marker::Bin8 | Marker::Bin16 | Marker::Bin32 => expected(decode::read_bin_len(&mut self.0.rest), "bytes")?,
            Marker::FixPos(_) | Marker::FixNeg(_) | Marker::Null | Marker::True | Marker::False => 1,
            Marker::U8 | Marker::I8 => 2,
            Marker::U16 | Marker::I16 => 3,
            Marker::U32 | Marker::I32 | Marker::F32 => 5,
            Marker::U64 | Marker::I64 | Marker::F64 => 9,
            _ => return expected(Err(()), "a value"),
        };
        self.0.take(length.into()).map(drop)
    }
}
