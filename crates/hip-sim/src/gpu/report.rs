//! Gives traps and counts their source lines, threads and arguments.

use std::collections::{BTreeMap, HashSet};

use super::bind::Target;
use super::fault::{Cause, Place, Trap};
use super::finding::own_line;
use super::launch::Launch;
use super::program::Program;
use super::{Counts, Dispatch, FaultKind, Finding, LaunchCounts, Site, Source, View};

/// For a trap that has no place, since the dispatch could not start.
pub fn unplaced(trap: Trap, dispatch: &Dispatch<'_>) -> Finding {
    let Cause { kind, mut text, address, .. } = *trap.0;
    let view = address.and_then(|address| View::nearest(dispatch.views, address));
    if let (FaultKind::Memory, Some(view), Some(address)) = (kind, view, address) {
        // An access that starts in the view has run past its end.
        text += &format!(": {}", view.element(if view.range.contains(&address) { view.range.end } else { address }));
    }
    Finding {
        kind,
        kernel: dispatch.kernel_name.into(),
        processor: dispatch.chip.name(),
        message: text,
        sites: Vec::new(),
        address,
        argument: view.and_then(View::argument),
    }
}

#[cold]
pub fn finding(trap: Trap, launch: &Launch<'_>) -> Finding {
    let (program, mut global) = (Program::new(Target::of(launch), false), launch.global());
    let sources = launch.memory.source(&Vec::from_iter(trap.0.places.iter().map(|place| place.pc)));
    let site = |(&Place { action, group, thread, pc }, source): (&Place, Source)| Site {
        action,
        block: launch.group_id(group),
        thread: launch.work_item(group, thread),
        lines: source.lines,
        is_approximate: source.is_approximate || program.continues_clause(pc, &mut global),
        offset: pc.wrapping_sub(launch.descriptor.entry) as i64,
        instruction: program.describe(pc, &mut global),
    };
    Finding { sites: trap.0.places.iter().zip(sources).map(site).collect(), ..unplaced(trap, launch.dispatch) }
}

/// One for each kind and set of source lines, since unrolled code repeats a mistake at many addresses.
pub fn findings(traps: Vec<Trap>, launch: &Launch<'_>) -> Vec<Finding> {
    let mut seen = HashSet::new();
    let is_new = |finding: &Finding| {
        let place = |site: &Site| (site.lines.clone(), site.lines.is_empty().then_some(site.offset));
        let mut places = Vec::from_iter(finding.sites.iter().map(place));
        places.sort();
        seen.insert((finding.kind, places))
    };
    traps.into_iter().map(|trap| finding(trap, launch)).filter(is_new).collect()
}

pub fn counts(by_pc: impl Iterator<Item = (u64, Counts)>, launch: &Launch<'_>) -> LaunchCounts {
    let (mut total, mut lines) = (Counts::default(), BTreeMap::<_, Counts>::new());
    let (addresses, counts): (Vec<_>, Vec<_>) = by_pc.unzip();
    for (source, counts) in launch.memory.source(&addresses).iter().zip(counts) {
        total += counts;
        if let Some(line) = own_line(&source.lines) {
            *lines.entry(line.clone()).or_default() += counts;
        }
    }
    LaunchCounts { kernel: launch.dispatch.kernel_name.into(), processor: launch.dispatch.chip.name(), total, lines }
}
