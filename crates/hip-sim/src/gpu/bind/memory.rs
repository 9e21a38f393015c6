//! The operands of scalar, shared, flat and buffer memory instructions.

use std::sync::atomic::{Ordering, fence};

use super::address::{Address, Private, Request, ScalarAddress};
use super::atomic::Update;
use super::control::Clock;
use super::effects::{Data, MemoryUse, Role};
use super::operand::Uniform;
use super::registers::FIRST_SCALAR;
use super::shape::{Part, Shape};
use super::transfer::{Transfer, load_to_shared};
use super::{Binder, Bound, simple, step};
use crate::gpu::Access;
use crate::gpu::decode::{Buffer, Flat, Options, ScalarMemory, Segment, Shared};
use crate::gpu::fault::Trap;
use crate::gpu::global::{load, store};
use crate::gpu::ops::number::{Type, U32, U64};
use crate::gpu::wave::{POISON, Status};

/// Whether an instruction only invalidates, writes back or warms a cache.
fn manages_cache(text: &str) -> bool {
    ["inv", "wb", "prefetch", "atc_probe", "dcache"].iter().any(|part| text.contains(part))
}

fn cache_step() -> Bound {
    simple(|_| fence(Ordering::SeqCst))
}

impl Binder<'_> {
    pub(super) fn scalar_memory(&mut self, fields: &ScalarMemory) -> Bound {
        let text = self.operation_text();
        if let "memtime" | "memrealtime" = text {
            let clock = if text == "memtime" { Clock::Shader } else { Clock::RealTime };
            let register = self.sgprs(fields.data, 2)?;
            self.note_role(Role::Unrepeatable);
            self.note_late(FIRST_SCALAR + usize::from(register), 2);
            return simple(move |wave| {
                let now = clock.read(wave);
                wave.set_scalar(register, 2, now);
            });
        } else if manages_cache(text) {
            return cache_step();
        }
        let is_buffer = text.starts_with("buffer_");
        let shape = Shape::parse(text.trim_start_matches("buffer_")).filter(|shape| shape.is_load);
        let shape @ Shape { ty, .. } = shape.ok_or_else(|| self.lacking())?;
        let first = usize::from(self.sgprs(fields.data, ty.words())?);
        let base = self.sgprs(fields.base, if is_buffer { 4 } else { 2 })?;
        let scalar_offset = fields.scalar_offset.map_or(Ok(Uniform::Constant(0)), |code| self.uniform(code, U32))?;
        let (offset, size, is_coherent) = (self.offset(fields.offset.into()), u64::from(ty.bits / 8), fields.coherent);
        let scalar = ScalarAddress { base, is_buffer, offset: scalar_offset };
        self.note_late(FIRST_SCALAR + first, ty.words());
        self.note_memory(|| MemoryUse {
            address: Address::Scalar(scalar),
            access: Access::Read,
            size,
            parts: vec![Part { offset, row: FIRST_SCALAR + first }],
            data: Data::Registers(shape),
            is_coherent,
        });

        step(move |wave, core| {
            let (address, size) = scalar.span(wave, offset, size);
            let mut bytes = [0; 64];
            if size > 0 {
                let read = core.global.read_some(address, &mut bytes[..size as usize], Access::Read)?;
                // Compilers widen a load of bytes to a word, and a load of three words to four.
                if read.next_multiple_of(if size == 16 { 8 } else { 4 }) < size as usize {
                    return Err(core.global.overrun(address, size, Access::Read));
                }
                (read..size as usize).for_each(|index| bytes[index] = POISON.to_le_bytes()[index % 4]);
            }
            for (register, &word) in wave.sgpr[first..][..ty.words()].iter_mut().zip(bytes.as_chunks().0) {
                *register = Type { bits: ty.bits.min(32), ..ty }.integer(u32::from_le_bytes(word).into()) as u32;
            }
            wave.polls += u32::from(is_coherent);
            Ok(())
        })
    }

    pub(super) fn shared(&mut self, fields: &Shared) -> Bound {
        let text = self.operation_text();
        match self.name(text).stem {
            "nop" | "gws_init" => return Ok(None),
            "gws_barrier" => return self.global_barrier(fields),
            _ if fields.global_data_share => return Err(Trap::unsupported("the global data share")),
            stem @ ("swizzle" | "permute" | "bpermute" | "bpermute_fi") => return self.shuffle(fields, stem),
            stem @ ("append" | "consume") => return self.count_lanes(fields, if stem == "append" { 1 } else { -1 }),
            _ => {}
        }
        let data = |binder: &mut Self, register, words| binder.rows(register, words, fields.accumulators);
        let Some(shape) = Shape::parse(text) else {
            let update = Update::parse(text).ok_or_else(|| self.lacking())?;
            let old_value = text.contains("_rtn").then(|| data(self, fields.destination, update.words)).transpose()?;
            let address = Address::Shared { row: self.vgprs(fields.address, 1)? };
            let first = data(self, fields.data[0], update.words)?;
            let second = if update.operands == 2 { data(self, fields.data[1], update.words)? } else { first };
            let offset = self.offset(fields.offset.into());
            return update.into_step(self, address, offset, [first, second], old_value);
        };

        let (words, count) = (shape.ty.words(), 1 + usize::from(shape.pair_stride.is_some()));
        let loaded = shape.is_load.then(|| data(self, fields.destination, count * words)).transpose()?;
        let address = Address::Shared { row: self.vgprs(fields.address, 1)? };
        let row =
            |number| loaded.map_or_else(|| data(self, fields.data[number], words), |row| Ok(row + number * words));
        let rows = (0..count).map(row).collect::<Result<Vec<_>, Trap>>()?;
        let part = |(row, offset): (usize, u8)| match shape.pair_stride {
            Some(stride) => Part { offset: self.offset(offset.into()) * stride * 4 * words as u64, row },
            None => Part { offset: self.offset(fields.offset.into()), row },
        };
        let parts = rows.into_iter().zip(fields.offset.to_le_bytes()).map(part).collect();
        Transfer { address, shape, parts, is_coherent: false, zeroes_other_half: self.target.sramecc }.into_step(self)
    }

    /// Adds `each` for each active lane to the counter at `m0`, and gives all of them its old value.
    fn count_lanes(&mut self, fields: &Shared, each: i32) -> Bound {
        let (row, offset) = (self.vgprs(fields.destination, 1)?, self.offset(fields.offset.into()) as u32);
        self.note_role(Role::Unrepeatable);
        self.note_late(row, 1);
        step(move |wave, core| {
            let request = Request { offset: 0, size: 4, access: Access::Atomic };
            let counter = Private::whole_shared(core).locate((wave.m0() & 0xffff) + offset, request)?;
            // SAFETY: the word was just located, and shared memory belongs to one host thread.
            unsafe {
                let old = load(counter, 4);
                store(counter, 4, old.wrapping_add_signed(each * wave.exec().count_ones() as i32));
                wave.set_row(row, &[old; 64], wave.exec());
            }
            Ok(())
        })
    }

    /// Waits for as many more waves of the dispatch as the operand says.
    fn global_barrier(&mut self, fields: &Shared) -> Bound {
        self.ends_block = true;
        self.note_role(Role::GridBarrier);
        let row = self.vgprs(fields.address, 1)?;
        step(move |wave, core| {
            let waves = wave.vector(row, 1, wave.exec().trailing_zeros() as usize % wave.lanes) + 1;
            let arrivals = core.launch.global_barrier_arrivals.fetch_add(1, Ordering::AcqRel) + 1;
            wave.status = Status::AtGlobalBarrier(arrivals.next_multiple_of(waves));
            Ok(())
        })
    }

    pub(super) fn flat(&mut self, fields: &Flat) -> Bound {
        let is_scratch = fields.segment == Segment::Scratch;
        self.vector_memory(fields.offset.into(), fields.options, &|binder, [returned, given]| {
            let rows = |binder: &mut Self, first, words| match words {
                0 => Ok(0),
                _ => binder.rows(first, words, fields.options.accumulators),
            };
            let words = if is_scratch || fields.scalar_address.is_some() { 1 } else { 2 };
            let destination = rows(binder, fields.destination, returned)?;
            let vector = fields.address.map(|register| Ok((binder.vgprs(register, words)?, words))).transpose()?;
            let data = rows(binder, fields.data, given)?;
            let base = fields.scalar_address.map(|code| binder.uniform(code, if is_scratch { U32 } else { U64 }));
            let base = base.unwrap_or(Ok(Uniform::Constant(0)))?;
            Ok((Address::Flat { segment: fields.segment, base, vector }, [destination, data]))
        })
    }

    pub(super) fn buffer(&mut self, fields: &Buffer) -> Bound {
        self.vector_memory(fields.offset.into(), fields.options, &|binder, [returned, given]| {
            let data = match returned.max(given) {
                0 => 0,
                words => binder.rows(fields.data, words, fields.options.accumulators)?,
            };
            let words = usize::from(fields.has_index) + usize::from(fields.has_offset);
            let row = (words > 0).then(|| binder.vgprs(fields.address, words)).transpose()?;
            let address = Address::Buffer {
                index: row.filter(|_| fields.has_index),
                offset: row.filter(|_| fields.has_offset).map(|row| row + words - 1),
                descriptor: binder.sgprs(fields.descriptor, 4)?,
                base: binder.uniform(fields.scalar_offset, U32)?,
            };
            Ok((address, [data; 2]))
        })
    }

    fn vector_memory(&mut self, offset: i64, options: Options, operands: &Operands<'_, Self>) -> Bound {
        let text = self.operation_text();
        if manages_cache(text) {
            return cache_step();
        } else if let Some(text) = text.strip_prefix("atomic_") {
            let update = Update::parse(text).ok_or_else(|| self.lacking())?;
            let (returned, given) = (usize::from(options.returns) * update.words, update.operands * update.words);
            let (address, [old_value, data]) = operands(self, [returned, given])?;
            let sources = [data, data + given - update.words];
            let offset = self.offset(offset);
            return update.into_step(self, address, offset, sources, options.returns.then_some(old_value));
        }

        let mut shape = Shape::parse(text).ok_or_else(|| self.lacking())?;
        if shape.is_load && (shape.to_shared || options.to_shared) {
            let (address, offset) = (operands(self, [0, 0])?.0, self.offset(offset));
            return load_to_shared(self, address, offset, shape.ty);
        }
        let words = shape.ty.words();
        let (address, rows) = operands(self, if shape.is_load { [words, 0] } else { [0, words] })?;
        let (row, offset) = (rows[usize::from(!shape.is_load)], self.offset(offset));
        let mut parts = vec![Part { offset, row }];
        if matches!(address, Address::Buffer { .. }) {
            // A buffer's range applies to each word by itself.
            parts.extend((1..words).map(|word| Part { offset: offset + 4 * word as u64, row: row + word }));
            shape.ty.bits = shape.ty.bits.min(32);
        }
        Transfer { address, shape, parts, is_coherent: options.coherent, zeroes_other_half: self.target.sramecc }
            .into_step(self)
    }
}

/// Given how many words an access returns and how many it takes, binds its address and the rows of both.
type Operands<'a, B> = dyn Fn(&mut B, [usize; 2]) -> Result<(Address, [usize; 2]), Trap> + 'a;
