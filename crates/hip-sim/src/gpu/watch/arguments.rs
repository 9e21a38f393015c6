//! Holds global accesses against the views that the launch passed, and atomics against the memory that they go to.

use super::event::{Event, Found, Known, Touch};
use crate::gpu::bind::{AtomicKind, Class, Data};
use crate::gpu::global::cannot;
use crate::gpu::{Access, Check, Family, View};

pub fn check(event: &Event<'_>, touch: &Touch<'_>, known: &Known, found: &mut Found) {
    if !known.views.is_empty() {
        check_views(event, touch, &known.views, found);
    }
    if known.allocation.is_fine_grained && event.launch.dispatch.checks.has(Check::Atomics) {
        check_atomic(event, touch, found);
    }
}

fn check_views(event: &Event<'_>, touch: &Touch<'_>, views: &[View], found: &mut Found) {
    let (access, checks) = (touch.memory.access, event.launch.dispatch.checks);
    // Compilers widen scalar loads, and build the atomics of bytes and halves from those of whole words.
    let may_be_widened = event.effects.class == Class::ScalarMemory || access == Access::Atomic;
    let holds = |view: &View, start: u64, end: u64| match may_be_widened {
        true => view.range.start < end && start < view.range.end,
        false => view.range.start <= start && end <= view.range.end,
    };
    let allows = |view: &&View| view.is_writable || access == Access::Read;

    let (low, high) = touch.each().fold((u64::MAX, 0), |(low, high), (_, at)| (at.min(low), at.max(high)));
    if views.iter().filter(allows).any(|view| [low, high].iter().all(|&at| holds(view, at, at + touch.size))) {
        return;
    }
    for (lane, address) in touch.each() {
        let mut holders = views.iter().filter(|view| holds(view, address, address + touch.size)).peekable();
        let (holder, place) = (holders.peek().copied(), [event.place("", lane)]);
        if holders.any(|view| allows(&view)) {
            continue;
        }
        let cannot = || cannot(access, touch.size);
        match holder {
            Some(view) if checks.has(Check::ReadOnly) => found.add(Check::ReadOnly, &place, Some(address), || {
                format!("{} at {}, which was passed as read-only", cannot(), view.element(address))
            }),
            None if checks.has(Check::Bounds) => found.add(Check::Bounds, &place, Some(address), || {
                let element = View::nearest(views, address).map(|view| match view.range.contains(&address) {
                    true => view.element(view.range.end),
                    false => view.element(address),
                });
                format!("{}: out of bounds: {}", cannot(), element.as_deref().unwrap_or("no view holds them"))
            }),
            _ => {}
        }
    }
}

/// PCIe carries only integer add, swap and compare-and-swap. CDNA 3 and RDNA 4 do the others in their caches.
fn check_atomic(event: &Event<'_>, touch: &Touch<'_>, found: &mut Found) {
    let chip = event.launch.dispatch.chip;
    let has_all = matches!(chip.family(), Family::Cdna3 | Family::Cdna4 | Family::Rdna4);
    if let (Data::Atomic { kind: AtomicKind::Other, .. }, false, Some((lane, address))) =
        (touch.memory.data, has_all, touch.each().next())
    {
        found.add(Check::Atomics, &[event.place("", lane)], Some(address), || {
            format!(
                "this atomic may do nothing to {}, which is in pinned or managed memory: there {} has only integer \
                 add, swap and compare-and-swap, so use device memory or a `_system` atomic",
                event.describe(touch.space, address),
                chip.name(),
            )
        });
    }
}
