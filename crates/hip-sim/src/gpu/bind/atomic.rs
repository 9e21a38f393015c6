//! Atomic updates, in global and shared memory alike.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

use super::address::{Address, Located, Request};
use super::effects::{AtomicKind, Data, MemoryUse};
use super::shape::Part;
use super::{Binder, Bound, step};
use crate::gpu::fault::Trap;
use crate::gpu::ops::Name;
use crate::gpu::ops::float::{self, Floats};
use crate::gpu::ops::integer::{self, Integers};
use crate::gpu::ops::number::{F32, F64, Type};
use crate::gpu::wave::lanes_of;
use crate::gpu::{Access, FaultKind};

/// The new value, from the old one and up to two operands.
type Formula = Box<dyn Fn(u64, u64, u64) -> u64>;

pub struct Update {
    pub words: usize,
    pub operands: usize,
    kind: AtomicKind,
    formula: Formula,
}

impl Update {
    /// Parses the operation in any family's spelling: `umin_x2`, `min_rtn_u64`, `pk_add_bf16`.
    pub fn parse(text: &'static str) -> Option<Self> {
        let name = Name::parse(text.trim_end_matches("_x2"), false);
        let bits = if text.ends_with("_x2") { 64 } else { name.source.bits };
        let float = if bits == 64 { F64 } else { F32 };
        let (stem, ty) = match name.stem.trim_end_matches("_rtn") {
            stem @ ("smin" | "smax") => (&stem[1..], Type::signed(bits)),
            stem @ ("umin" | "umax") => (&stem[1..], Type::unsigned(bits)),
            stem @ ("fmin" | "fmax" | "fcmpswap") => (&stem[1..], float),
            stem => (stem, Type { bits, ..name.source }),
        };
        let equal = move |a, b| if ty.is_float() { ty.value(a) == ty.value(b) } else { a == b };
        let (operands, formula): (_, Formula) = match stem {
            "swap" | "wrxchg" | "storexchg" => (1, Box::new(|_, new, _| new)),
            "cmpswap" | "cmpstore" => {
                (2, Box::new(move |old, new, expected| if equal(old, expected) { new } else { old }))
            }
            "cmpst" => (2, Box::new(move |old, expected, new| if equal(old, expected) { new } else { old })),
            "mskor" => (2, Box::new(|old, mask, set| old & !mask | set)),
            "inc" => (1, Box::new(|old, limit, _| if old >= limit { 0 } else { old + 1 })),
            "dec" => (1, Box::new(|old, limit, _| if old == 0 || old > limit { limit } else { old - 1 })),
            "csub" | "sub_clamp" => (1, Box::new(|old, amount, _| old.saturating_sub(amount))),
            "cond_sub" => (1, Box::new(|old, amount, _| old.checked_sub(amount).unwrap_or(old))),
            "pk_add" => {
                let add = arithmetic("add", ty)?;
                (1, Box::new(move |old, value, _| add(old, value, 0) | add(old >> 16, value >> 16, 0) << 16))
            }
            stem => (1, arithmetic(Name::new(stem, ty).stem, ty)?),
        };
        let kind = match stem {
            "add" if !ty.is_float() => AtomicKind::IntegerAdd,
            "swap" | "wrxchg" | "storexchg" => AtomicKind::Swap,
            "cmpswap" | "cmpstore" | "cmpst" if !ty.is_float() => AtomicKind::CompareAndSwap,
            _ => AtomicKind::Other,
        };
        Some(Self { words: ty.words(), operands, kind, formula })
    }

    /// Lanes take their turns in order, lowest first.
    pub fn into_step(
        self,
        binder: &mut Binder<'_>,
        address: Address,
        offset: u64,
        operands: [usize; 2],
        old_value: Option<usize>,
    ) -> Bound {
        let (words, size) = (self.words, 4 * self.words as u64);
        binder.note_late(old_value.unwrap_or(0), old_value.map_or(0, |_| words));
        binder.note_memory(|| MemoryUse {
            address,
            access: Access::Atomic,
            size,
            parts: vec![Part { offset, row: operands[0] }],
            data: Data::Atomic { kind: self.kind, operands },
            is_coherent: true,
        });
        step(move |wave, core| {
            let mut located = Located::NOWHERE;
            address.locate(wave, core, Request { offset, size, access: Access::Atomic }, &mut located)?;
            for lane in lanes_of(wave.exec()) {
                let [first, second] = operands.map(|row| wave.vector(row, words, lane));
                let old = match (located.lanes >> lane & 1 == 1).then_some(located.pointers[lane]) {
                    None => 0,
                    Some(pointer) if !pointer.addr().is_multiple_of(size as usize) => {
                        let text = format!("an atomic's address is not a multiple of its size, {size}");
                        return Err(Trap::new(FaultKind::Memory, text).in_lane(lane));
                    }
                    // SAFETY: `size` bytes were just located for an atomic, and they are aligned.
                    Some(pointer) => unsafe { update(pointer, words, &|old| (self.formula)(old, first, second)) },
                };
                for (word, row) in old_value.into_iter().flat_map(|row| row..row + words).enumerate() {
                    wave.vgpr[row][lane] = (old >> (32 * word)) as u32;
                }
            }
            wave.polls += u32::from(old_value.is_some());
            Ok(())
        })
    }
}

fn arithmetic(stem: &str, ty: Type) -> Option<Formula> {
    Some(if ty.is_float() {
        let apply = float::formula(stem, ty)?.apply;
        Box::new(move |old, value, _| ty.encode(apply(&Floats { a: ty.value(old), b: ty.value(value), c: 0.0, ty })))
    } else {
        let apply = integer::formula(stem)?.apply;
        Box::new(move |old, value, _| apply(&Integers::new(ty, ty.integer(old), ty.integer(value))) as u64)
    })
}

/// Gives the old value.
///
/// # Safety
/// The pointer must be aligned, readable and writable for one or two words.
unsafe fn update(pointer: *mut u8, words: usize, new: &dyn Fn(u64) -> u64) -> u64 {
    if words == 2 {
        // SAFETY: the caller vouches for two words.
        let atomic = unsafe { AtomicU64::from_ptr(pointer.cast()) };
        let (Ok(old) | Err(old)) = atomic.fetch_update(SeqCst, SeqCst, |old| Some(new(old)));
        old
    } else {
        // SAFETY: the caller vouches for one word.
        let atomic = unsafe { AtomicU32::from_ptr(pointer.cast()) };
        let (Ok(old) | Err(old)) = atomic.fetch_update(SeqCst, SeqCst, |old| Some(new(old.into()) as u32));
        old.into()
    }
}
