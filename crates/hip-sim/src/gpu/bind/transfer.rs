//! Loads and stores, once each lane's bytes have been found.

use super::address::{Address, Located, Request};
use super::effects::{Data, MemoryUse};
use super::shape::{Part, Shape};
use super::{Binder, Bound, step};
use crate::gpu::Access;
use crate::gpu::global::{load, load_pair, store, store_pair};
use crate::gpu::ops::number::Type;
use crate::gpu::wave::{Wave, lanes_of};

/// Up to four parts of one type, moved together.
pub struct Transfer {
    pub address: Address,
    pub shape: Shape,
    pub parts: Vec<Part>,
    pub is_coherent: bool,
    /// With ECC on, a `d16` load cannot write half a register, and zeroes the other half.
    pub zeroes_other_half: bool,
}

impl Transfer {
    pub fn into_step(self, binder: &mut Binder<'_>) -> Bound {
        let access = if self.shape.is_load { Access::Read } else { Access::Write };
        let size = u64::from(self.shape.ty.bits / 8);
        let Self { address, shape, is_coherent, .. } = self;
        if shape.is_load {
            binder.note_late(self.parts[0].row, self.parts.len() * shape.ty.words());
        }
        let data = Data::Registers(shape);
        binder.note_memory(|| MemoryUse { address, access, size, parts: self.parts.clone(), data, is_coherent });
        step(move |wave, core| {
            // A load may overwrite its own address, so all parts are located first.
            let mut located = std::mem::take(&mut core.located);
            for (part, located) in self.parts.iter().zip(&mut located) {
                self.address.locate(wave, core, Request { offset: part.offset, size, access }, located)?;
            }
            for (part, located) in self.parts.iter().zip(&located) {
                // SAFETY: `size` bytes were just located for each lane, for this kind of access.
                unsafe {
                    if self.shape.is_load {
                        self.load(wave, part.row, located)
                    } else {
                        self.store(wave, part.row, located)
                    }
                }
            }
            core.located = located;
            wave.polls += u32::from(is_coherent && shape.is_load);
            Ok(())
        })
    }

    /// # Safety
    /// Each located pointer must be readable for the shape's size.
    unsafe fn load(&self, wave: &mut Wave, row: usize, located: &Located) {
        let (Shape { ty, half, .. }, exec) = (self.shape, wave.exec());
        if ty.bits >= 32 {
            let rows = &mut wave.vgpr[row..][..ty.words()];
            let (pairs, last) = rows.as_chunks_mut();
            let last_offset = 8 * pairs.len();
            for (pair, [low, high]) in pairs.iter_mut().enumerate() {
                for lane in lanes_of(located.lanes) {
                    // SAFETY: the words are within the shape's size.
                    [low[lane], high[lane]] = unsafe { load_pair(located.pointers[lane].add(8 * pair)) };
                }
            }
            if let [target] = last {
                for lane in lanes_of(located.lanes) {
                    // SAFETY: the word is within the shape's size.
                    target[lane] = unsafe { load(located.pointers[lane].add(last_offset), 4) };
                }
            }
            lanes_of(exec & !located.lanes).for_each(|lane| rows.iter_mut().for_each(|target| target[lane] = 0));
            return;
        }
        let (shift, field) = half.map_or((0, u32::MAX), |shift| (shift, 0xffff << shift));
        let kept = if self.zeroes_other_half { 0 } else { !field };
        let target = &mut wave.vgpr[row];
        for lane in lanes_of(exec) {
            let raw = if located.lanes >> lane & 1 == 1 {
                // SAFETY: this is the shape's size, and the lane is among the located ones.
                unsafe { load(located.pointers[lane], ty.bits as usize / 8) }
            } else {
                0
            };
            target[lane] = target[lane] & kept | (ty.integer(raw.into()) as u32) << shift & field;
        }
    }

    /// # Safety
    /// Each located pointer must be writable for the shape's size.
    unsafe fn store(&self, wave: &Wave, row: usize, located: &Located) {
        let (ty, shift) = (self.shape.ty, self.shape.half.unwrap_or(0));
        let size = (ty.bits as usize / 8).min(4);
        let (pairs, last) = wave.vgpr[row..][..ty.words()].as_chunks();
        for (pair, [low, high]) in pairs.iter().enumerate() {
            for lane in lanes_of(located.lanes) {
                // SAFETY: the words are within the shape's size.
                unsafe { store_pair(located.pointers[lane].add(8 * pair), [low[lane], high[lane]]) };
            }
        }
        if let [source] = last {
            for lane in lanes_of(located.lanes) {
                // SAFETY: the bytes are within the shape's size.
                unsafe { store(located.pointers[lane].add(8 * pairs.len()), size, source[lane] >> shift) };
            }
        }
    }
}

/// A load that goes straight to shared memory, where the lanes' values lie one after another from `m0` on.
pub fn load_to_shared(binder: &mut Binder<'_>, address: Address, offset: u64, ty: Type) -> Bound {
    let (words, size) = (ty.words(), u64::from(ty.bits / 8));
    let ends = [
        (address, Request { offset, size, access: Access::Read }),
        (
            Address::SharedByLane { stride: 4 * words.next_power_of_two() as u32 },
            Request { offset, size: 4 * words as u64, access: Access::Write },
        ),
    ];
    for (address, Request { offset, size, access }) in ends {
        let parts = || vec![Part { offset, row: 0 }];
        binder.note_memory(|| MemoryUse {
            address,
            access,
            size,
            parts: parts(),
            data: Data::None,
            is_coherent: false,
        });
    }
    step(move |wave, core| {
        let mut located = [Located::NOWHERE; 2];
        for ((address, request), located) in ends.iter().zip(&mut located) {
            address.locate(wave, core, *request, located)?;
        }
        let [from, to] = &located;
        for lane in lanes_of(to.lanes) {
            let source = (from.lanes >> lane & 1 == 1).then_some(from.pointers[lane]);
            for word in 0..words {
                // SAFETY: the source was located for `size` bytes, and the target for all the words.
                unsafe {
                    let value = source.map_or(0, |source| load(source.add(4 * word), size.min(4) as usize));
                    store(to.pointers[lane].add(4 * word), 4, value);
                }
            }
        }
        Ok(())
    })
}
