//! The packets of a compute queue, as HSA's Architected Queuing Language and AMD's additions to it define them.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use hip_sim::gpu::{Dispatch, execute};

use super::{Queue, log, symbols};
use crate::view::{Bytes, Fault, View};
use crate::{events, gpu};

const PACKET_BYTES: u64 = 64;

const VENDOR: u8 = 0;
const EMPTY: u8 = 1;
const DISPATCH: u8 = 2;
const BARRIER_AND: u8 = 3;
const BARRIER_OR: u8 = 5;
const VENDOR_COMMANDS: u8 = 1;
const VENDOR_BARRIER_VALUE: u8 = 2;

// Offsets in the runtime's `amd_queue_t`. The driver is told where its read index lies.
const QUEUE_SLOTS: u64 = 24;
const QUEUE_READ_INDEX: u64 = 128;

// Offsets in the runtime's `amd_signal_t`.
const SIGNAL_VALUE: u64 = 8;
const SIGNAL_MAILBOX: u64 = 16;
const SIGNAL_EVENT: u64 = 24;
const SIGNAL_START: u64 = 32;
const SIGNAL_END: u64 = 40;

pub fn step(queue: &Queue, view: &View) -> Result<bool, Fault> {
    let read_index = view.quad(queue.read_pointer)?;
    let index = read_index.load(Relaxed);
    if index >= view.quad(queue.write_pointer)?.load(Acquire) {
        return Ok(false);
    }
    // On gfx8 the ring's stated size covers two mappings of it, so the count of slots comes from the queue.
    let slots = view.word(queue.read_pointer - QUEUE_READ_INDEX + QUEUE_SLOTS)?.load(Relaxed);
    let slot = queue.ring + index % u64::from(slots.max(1)) * PACKET_BYTES;
    let header = view.word(slot)?;
    let [kind, _, vendor_kind, _] = header.load(Acquire).to_le_bytes();
    if kind == EMPTY {
        return Ok(false);
    }

    let packet = view.read(slot, PACKET_BYTES)?;
    let start = gpu::ticks();
    let is_done = match (kind, vendor_kind) {
        (DISPATCH, _) => dispatch(queue, view, &packet).map(|()| true)?,
        (BARRIER_AND | BARRIER_OR, _) => barrier_is_open(view, &packet, kind == BARRIER_OR)?,
        // The runtime sends raw commands only to flush caches, and there are none. On gfx8 they fill the slot itself.
        (VENDOR, _) if vendor_kind == VENDOR_COMMANDS || view.gpu.major() == 8 => true,
        (VENDOR, VENDOR_BARRIER_VALUE) => value_is_reached(view, &packet)?,
        _ => return Err(format!("AQL packets of type {kind}.{vendor_kind} are not modelled").into()),
    };
    if is_done {
        header.store(EMPTY.into(), Release);
        read_index.store(index + 1, Release);
        complete(view, packet.u64(56), start)?;
    }
    Ok(is_done)
}

fn dispatch(queue: &Queue, view: &View, packet: &Bytes) -> Result<(), Fault> {
    let descriptor = packet.u64(32);
    let kernel = symbols::identify(view, descriptor);
    // The HSA layer builds its copy and fill kernels in memory, without symbols.
    let name = kernel.as_ref().map_or("__amd_hsa_blit", |kernel| &kernel.name);
    let mut dispatch = Dispatch::new(view.gpu.chip, name, descriptor, packet.u64(40));
    dispatch.sramecc = view.gpu.sramecc;
    dispatch.workgroup_size = [4, 6, 8].map(|offset| packet.u16(offset));
    dispatch.grid_size = [12, 16, 20].map(|offset| packet.u32(offset));
    dispatch.private_segment_size = packet.u32(24);
    dispatch.group_segment_size = packet.u32(28);
    dispatch.cooperative = queue.is_cooperative.load(Relaxed);
    log::record(view, &dispatch, kernel.as_ref().map(|kernel| kernel.elf_flags))?;

    // This one arms the hardware's grid-wide barrier before each cooperative launch. The engine has no such unit.
    if name == "__amd_rocclr_gwsInit" {
        return Ok(());
    }
    execute(&dispatch, view).map_err(|fault| Fault { report: fault.to_string(), address: fault.address().unwrap_or(0) })
}

fn signal_value(view: &View, signal: u64) -> Result<i64, Fault> {
    Ok(view.quad(signal + SIGNAL_VALUE)?.load(Acquire) as i64)
}

fn barrier_is_open(view: &View, packet: &Bytes, one_suffices: bool) -> Result<bool, Fault> {
    let signals = (1..=5).map(|slot| packet.u64(8 * slot)).filter(|&signal| signal != 0);
    let values = signals.map(|signal| signal_value(view, signal)).collect::<Result<Vec<_>, _>>()?;
    Ok(values.iter().all(|&value| value == 0) || one_suffices && values.contains(&0))
}

fn value_is_reached(view: &View, packet: &Bytes) -> Result<bool, Fault> {
    let [signal, wanted, mask] = [8, 16, 24].map(|offset| packet.u64(offset));
    if signal == 0 {
        return Ok(true);
    }
    let order = (signal_value(view, signal)? & mask as i64).cmp(&(wanted as i64));
    match packet.u32(32) {
        0 => Ok(order.is_eq()),
        1 => Ok(order.is_ne()),
        2 => Ok(order.is_lt()),
        3 => Ok(order.is_ge()),
        condition => Err(format!("a barrier packet has the unknown condition {condition}").into()),
    }
}

fn complete(view: &View, signal: u64, start: u64) -> Result<(), Fault> {
    if signal == 0 {
        return Ok(());
    }
    // Its owner may reuse the signal as soon as the value drops, so all else comes first.
    let has_event = view.quad(signal + SIGNAL_MAILBOX)?.load(Relaxed) != 0;
    let event = view.word(signal + SIGNAL_EVENT)?.load(Relaxed);
    view.quad(signal + SIGNAL_START)?.store(start, Relaxed);
    view.quad(signal + SIGNAL_END)?.store(gpu::ticks(), Relaxed);
    view.quad(signal + SIGNAL_VALUE)?.fetch_sub(1, AcqRel);
    if has_event {
        // An interrupt for an event that is gone is lost, as on a GPU.
        _ = events::set(event);
    }
    Ok(())
}
