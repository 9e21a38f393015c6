//! The packets that the runtime sends to the copy engine, SDMA, of gfx9 and later.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::Queue;
use crate::view::{Bytes, Fault, View};
use crate::{events, gpu};

const LONGEST_PACKET: u64 = 13 * 4;

// Each is an opcode and a sub-opcode.
const NOP: [u8; 2] = [0, 0];
const COPY: [u8; 2] = [1, 0];
const COPY_BOX: [u8; 2] = [1, 4];
const FENCE: [u8; 2] = [5, 0];
const INTERRUPT: [u8; 2] = [6, 0];
const POLL: [u8; 2] = [8, 0];
const ATOMIC_ADD: [u8; 2] = [10, 0];
const FILL: [u8; 2] = [11, 0];
const TIMESTAMP: [u8; 2] = [13, 2];
const FLUSH_CACHES: [u8; 2] = [17, 1];

/// Both pointers count bytes from the queue's creation. No packet wraps around the end of the ring.
pub fn step(queue: &Queue, view: &View) -> Result<bool, Fault> {
    let read_pointer = view.quad(queue.read_pointer)?;
    let position = read_pointer.load(Relaxed);
    if position >= view.quad(queue.write_pointer)?.load(Acquire) {
        return Ok(false);
    }
    let offset = position % queue.ring_bytes;
    let packet = view.read(queue.ring + offset, LONGEST_PACKET.min(queue.ring_bytes - offset))?;
    let words =
        execute(view, &packet).map_err(|fault| Fault { report: format!("copy engine: {}", fault.report), ..fault })?;
    read_pointer.store(position + 4 * words, Release);
    Ok(words != 0)
}

fn bits(word: u32, first: u32, count: u32) -> u64 {
    u64::from(word >> first) & ((1 << count) - 1)
}

/// Gives the packet's length in words, or 0 while it has to wait.
fn execute(view: &View, packet: &Bytes) -> Result<u64, Fault> {
    let (word, pair) = (|index: usize| packet.u32(4 * index), |index: usize| packet.u64(4 * index));
    match packet.u16(0).to_le_bytes() {
        // Padding is all NOPs. On gfx900 some runtimes misplace the count of words to skip, so that is ignored.
        NOP => Ok(1),
        COPY => view.copy(pair(5), pair(3), bits(word(1), 0, 30) + 1).map(|()| 7),
        COPY_BOX => copy_box(view, packet).map(|()| 13),
        FILL => view.fill(pair(1), word(3), bits(word(4), 2, 28) + 1).map(|()| 5),
        FENCE => view.word(pair(1)).map(|place| place.store(word(3), Release)).map(|()| 4),
        ATOMIC_ADD => view.quad(pair(1)).map(|place| place.fetch_add(pair(3), AcqRel)).map(|_| 8),
        TIMESTAMP => view.quad(pair(1)).map(|place| place.store(gpu::ticks(), Release)).map(|()| 3),
        // Without its top bit, a poll is of a register, and only flushes writes on their way from the host.
        POLL if word(0) >> 31 == 0 => Ok(6),
        POLL => Ok(if view.word(pair(1))?.load(Acquire) & word(4) == word(3) { 6 } else { 0 }),
        FLUSH_CACHES => Ok(5),
        INTERRUPT => {
            // An interrupt for an event that is gone is lost, as on a GPU.
            _ = events::set(bits(word(1), 0, 28) as u32);
            Ok(2)
        }
        [opcode, variant] => Err(format!("packets of type {opcode}.{variant} are not modelled").into()),
    }
}

/// Copies a box between two pitched arrays. gfx12 widened the fields, and all count elements.
fn copy_box(view: &View, packet: &Bytes) -> Result<(), Fault> {
    let word = |index: usize| packet.u32(4 * index);
    let element = 1 << (word(0) >> 29);
    let (z_bits, pitch_from) = if view.gpu.major() >= 12 { (14, 16) } else { (11, 13) };
    let row_address = |side: usize, y: u64, z: u64| {
        let x = bits(word(side + 2), 0, 16);
        let row = (y + bits(word(side + 2), 16, 16)) * (u64::from(word(side + 3) >> pitch_from) + 1);
        let slice = (z + bits(word(side + 3), 0, z_bits)) * (u64::from(word(side + 4)) + 1);
        packet.u64(4 * side) + (x + row + slice) * element
    };
    let (source, destination) = (1, 6);
    for z in 0..=bits(word(12), 0, z_bits) {
        for y in 0..=bits(word(11), 16, 16) {
            view.copy(
                row_address(destination, y, z),
                row_address(source, y, z),
                (bits(word(11), 0, 16) + 1) * element,
            )?;
        }
    }
    Ok(())
}
