//! The views of memory that a caller says its next launch passes.

use std::cell::Cell;

use hip_sys::hipRsLaunchView;

use super::raw::In;
use crate::failure::Result;
use crate::gpu::View;
use crate::loader::{ArgumentKind, Kernel};

thread_local! {
    static NEXT: Cell<Vec<hipRsLaunchView>> = const { Cell::new(Vec::new()) };
}

pub(super) fn set(views: In<hipRsLaunchView>, count: usize) -> Result {
    let views = views.array(count)?;
    // Destructors of thread-locals launch too, perhaps after ours has run.
    _ = NEXT.try_with(|next| next.set(views));
    Ok(())
}

/// They hold for one launch, whether or not it succeeds.
pub(super) fn take() -> Vec<hipRsLaunchView> {
    NEXT.try_with(Cell::take).unwrap_or_default()
}

/// Gives each view the parameter that holds its address. Views with one address take such parameters in turn.
pub(super) fn name(views: &[hipRsLaunchView], kernel: &Kernel, arguments: &[u8]) -> Vec<View> {
    let explicit = kernel.arguments.iter().filter(|argument| !matches!(argument.kind, ArgumentKind::Hidden(_)));
    let named = |(index, view): (usize, &hipRsLaunchView)| {
        let start = view.address as u64;
        let holders = (1..)
            .zip(explicit.clone())
            .filter(|(_, argument)| arguments[argument.bytes.clone()].as_chunks().0.contains(&start.to_le_bytes()));
        let earlier = views[..index].iter().filter(|other| other.address == view.address).count();
        View {
            range: start..start.saturating_add(view.bytes as u64),
            element_size: view.element_size.clamp(1, isize::MAX as usize) as u64,
            is_writable: view.writable,
            parameter: holders.take(earlier + 1).last().map(|(position, argument)| (position, argument.name.clone())),
        }
    };
    views.iter().enumerate().map(named).collect()
}
