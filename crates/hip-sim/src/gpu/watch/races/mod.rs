//! Finds accesses within a launch that nothing orders, whichever of them happened to run first.
//!
//! The unit is 32 neighbouring threads, since those are in one wave on every chip. `order` says what orders two
//! units, `cell` what is remembered of each word, `idioms` which plain-looking accesses are atomic ones, and
//! `judge` puts these together.

mod cell;
mod idioms;
mod judge;
mod order;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use cell::{Cell, Kind, Record, bits_of};
use idioms::Idioms;
use judge::Judge;
use order::{Knowledge, Releases};

use super::event::{Event, Found, Touch};
use crate::gpu::Access;
use crate::gpu::bind::{AtomicKind, Data, Role, Space};
use crate::gpu::launch::Launch;

const PAGE_BYTES: u64 = 512;
const RECENT_PAGES: usize = 256;

type Page = Arc<Mutex<Vec<Cell>>>;

/// What all workgroups of a launch share.
#[derive(Default)]
pub struct History {
    /// Only the pages of global memory that were touched.
    pages: Mutex<HashMap<u64, Page>>,
    releases: Releases,
}

/// What belongs to one workgroup.
pub struct Group {
    shared: Vec<Cell>,
    waves: Vec<Knowledge>,
}

impl Group {
    pub fn new(launch: &Launch<'_>, waves: usize) -> Self {
        let words = (launch.descriptor.shared_bytes as usize).div_ceil(4);
        Self { shared: vec![Cell::default(); words], waves: vec![Knowledge::default(); waves] }
    }

    /// Orders a wave after all that the workgroup did before `time`.
    pub fn advance(&mut self, wave: usize, time: u32) {
        let acquired = self.waves.iter().map(|knowledge| knowledge.acquired).max().unwrap_or(0);
        let knowledge = &mut self.waves[wave];
        (knowledge.horizon, knowledge.acquired) = (knowledge.horizon.max(time), acquired);
    }
}

/// What belongs to one host thread.
pub struct Races<'a> {
    history: &'a History,
    recent: Vec<Option<(u64, Page)>>,
    idioms: Idioms<'a>,
}

impl<'a> Races<'a> {
    pub fn new(launch: &Launch<'a>, history: &'a History) -> Self {
        Self { history, recent: vec![None; RECENT_PAGES], idioms: Idioms::new(launch) }
    }

    /// For instructions that order accesses and make none.
    pub fn synchronize(&self, event: &Event<'_>, group: &mut Group) {
        let (knowledge, now) = (&mut group.waves[event.index], event.time.saturating_add(1));
        match event.effects.role {
            Role::WaveBarrier => knowledge.synchronized = knowledge.synchronized.max(now),
            Role::NeedsWaveSize => knowledge.synchronized = u32::MAX,
            Role::GridBarrier => _ = self.history.releases.release(event.group as u32, event.index, knowledge, now),
            _ => {}
        }
    }

    pub fn leave_grid_barrier(&self, group: &mut Group, wave: usize) {
        group.waves[wave].acquired = self.history.releases.latest();
    }

    /// `oldest_write` is when the wave issued the oldest global write that it has not waited for.
    pub fn access(
        &mut self,
        event: &Event<'_>,
        touch: &Touch<'_>,
        group: &mut Group,
        oldest_write: impl FnOnce() -> Option<u32>,
        found: &mut Found,
    ) {
        let (memory, is_global) = (touch.memory, touch.space == Space::Global);
        let kind = match (memory.access, memory.data) {
            (Access::Read, _) => Kind::Read,
            (_, Data::Atomic { kind: AtomicKind::Swap | AtomicKind::CompareAndSwap, .. }) => Kind::Swap,
            (_, Data::Atomic { .. }) => Kind::Atomic,
            _ if memory.is_coherent && is_global => Kind::Flag,
            _ => Kind::Write,
        };
        let (releases, knowledge) = (&self.history.releases, &mut group.waves[event.index]);
        let release = match is_global && kind != Kind::Read {
            true => releases.release(event.group as u32, event.index, knowledge, oldest_write().unwrap_or(event.time)),
            false => 0,
        };
        let (knowledge, idioms) = (*knowledge, &mut self.idioms);
        let mut judge = Judge { event, touch, releases, idioms, found, knowledge, learned: (0, 0) };
        let mut cells = Cells { history: self.history, recent: &mut self.recent, shared: &mut group.shared };
        let horizon = knowledge.horizon;

        if kind == Kind::Read && memory.is_coherent && is_global {
            cells.each(event, touch, kind, |cell, _, _| judge.acquire(cell));
        } else if kind == Kind::Read {
            cells.each(
                event,
                touch,
                kind,
                #[inline(always)]
                |cell, new, address| {
                    judge.compare(cell, &new, address, false);
                    cell.add_read(new, horizon);
                },
            );
        } else if kind.is_atomic() {
            // No lane must acquire what a lane before it has just released.
            let returns = !event.effects.late.is_empty();
            cells.each(event, touch, kind, |cell, new, address| {
                judge.compare(cell, &new, address, false);
                if returns {
                    judge.acquire(cell);
                }
            });
            cells.each(event, touch, kind, |cell, new, _| {
                cell.add_change(new, returns, horizon);
                cell.release = cell.release.max(release);
            });
        } else {
            cells.each(event, touch, kind, |cell, new, address| {
                let (value, bits) = (stored_word(event, touch, &new, address), bits_of(new.bytes));
                judge.compare(cell, &new, address, (cell.value ^ value) & bits == 0);
                cell.add_change(new, false, horizon);
                cell.value = cell.value & !bits | value & bits;
                cell.release = cell.release.max(release);
            });
        }

        let (time, release) = judge.learned;
        if time > horizon {
            group.advance(event.index, time);
        }
        let knowledge = &mut group.waves[event.index];
        knowledge.acquired = knowledge.acquired.max(release);
    }
}

/// What a store puts in the word at `address`, in the bytes of it that it writes.
#[inline]
fn stored_word(event: &Event<'_>, touch: &Touch<'_>, record: &Record, address: u64) -> u32 {
    // Of a value that passes through no register, all that is known is that it is this thread's.
    let Data::Registers(shape) = touch.memory.data else { return record.time << 10 | u32::from(record.thread) };
    let lane = usize::from(record.thread) & (event.wave.lanes - 1);
    let word = |index: u64| match index < touch.size.div_ceil(4) {
        true => u64::from(event.wave.vgpr[touch.register + index as usize][lane] >> shape.half.unwrap_or(0)),
        false => 0,
    };
    match address.checked_sub(touch.addresses[lane]) {
        Some(at) if at % 4 == 0 => word(at / 4) as u32,
        Some(at) => ((word(at / 4) | word(at / 4 + 1) << 32) >> (8 * (at % 4))) as u32,
        None => (word(0) << (8 * (touch.addresses[lane] % 4))) as u32,
    }
}

struct Cells<'a> {
    history: &'a History,
    recent: &'a mut [Option<(u64, Page)>],
    shared: &'a mut [Cell],
}

impl Cells<'_> {
    /// Visits the cell of each word of each lane, with the record of that access and the word's address.
    #[inline]
    fn each(
        &mut self,
        event: &Event<'_>,
        touch: &Touch<'_>,
        kind: Kind,
        mut visit: impl FnMut(&mut Cell, Record, u64),
    ) {
        let offset = event.effects.pc.wrapping_sub(event.launch.descriptor.entry) as i32;
        let whole = Record { group: event.group as u32, time: event.time, offset, thread: 0, bytes: 15, kind };
        let (first_thread, size) = (event.thread(0), touch.size);
        // `cells` are those from the word `first` on.
        let mut visit_lane = |cells: &mut [Cell], first: u64, lane: usize, address: u64| {
            let record = Record { thread: (first_thread + lane) as u16, ..whole };
            let words = (address / 4).max(first)..(address + size).div_ceil(4).min(first + cells.len() as u64);
            let is_whole = (address | size).is_multiple_of(4);
            for (cell, word) in cells[(words.start - first) as usize..].iter_mut().zip(words) {
                let part =
                    || 15 << address.saturating_sub(4 * word) & 15 >> (4 * word + 4).saturating_sub(address + size);
                visit(cell, Record { bytes: if is_whole { 15 } else { part() }, ..record }, 4 * word);
            }
        };
        if touch.space == Space::Shared {
            return touch.each_distinct().for_each(|(lane, address)| visit_lane(self.shared, 0, lane, address));
        }
        let pages = |(lane, at): (usize, u64)| {
            (at / PAGE_BYTES..(at + size).div_ceil(PAGE_BYTES)).map(move |page| (page, lane, at))
        };
        let mut all = touch.each().flat_map(pages).peekable();
        while let Some(&(number, ..)) = all.peek() {
            let mut page = self.page(number).lock().unwrap_or_else(PoisonError::into_inner);
            while let Some((_, lane, address)) = all.next_if(|&(page, ..)| page == number) {
                visit_lane(&mut page, number * PAGE_BYTES / 4, lane, address);
            }
        }
    }

    fn page(&mut self, number: u64) -> &Page {
        // Rows of a matrix are often a power of two apart.
        let slot = &mut self.recent[(number ^ number >> 7 ^ number >> 13) as usize % RECENT_PAGES];
        slot.take_if(|(held, _)| *held != number);
        let look_up = || {
            let mut pages = self.history.pages.lock().unwrap_or_else(PoisonError::into_inner);
            let fresh = || Arc::new(Mutex::new(vec![Cell::default(); PAGE_BYTES as usize / 4]));
            (number, pages.entry(number).or_insert_with(fresh).clone())
        };
        &slot.get_or_insert_with(look_up).1
    }
}
