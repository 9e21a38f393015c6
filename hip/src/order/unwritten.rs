//! The parts of a new allocation that nothing has written yet.
//!
//! They may still hold a dropped buffer's data, which safe code must never see. Zeroing every allocation would cost a
//! driver call, so a part is zeroed only when a safe operation is about to read it.

use std::ptr;

use hip_sys::{hipMemcpyKind, hipStream_t};

use super::Span;
use crate::Result;
use crate::driver::{Context, call};

/// Disjoint spans, in order of address.
#[derive(Clone, Default)]
pub(crate) struct Unwritten(Vec<Span>);

impl Unwritten {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn reset(&mut self, span: Span) {
        self.0.clear();
        self.0.push(span);
    }

    /// Only what lies in `span`.
    pub fn within(&self, span: Span) -> Self {
        Self(self.0.iter().filter_map(|part| part.intersection(span)).collect())
    }

    /// Takes out what lies in `span`, and passes each part of that to `removed`.
    pub fn remove(&mut self, span: Span, removed: impl FnMut(Span)) {
        let first = self.0.partition_point(|part| part.end <= span.start);
        let end = self.0.partition_point(|part| part.start < span.end);
        if first >= end || span.start == span.end {
            return;
        }
        self.0[first..end].iter().filter_map(|part| part.intersection(span)).for_each(removed);
        let before = Span { start: self.0[first].start, end: span.start };
        let after = Span { start: span.end, end: self.0[end - 1].end };
        self.0.splice(first..end, [before, after].into_iter().filter(|rest| rest.start < rest.end));
    }

    /// Puts back a part that [`Self::remove`] gave.
    pub fn restore(&mut self, span: Span) {
        self.0.insert(self.0.partition_point(|part| part.end <= span.start), span);
    }
}

/// # Safety
/// `span` is device memory that is stamped as written on `stream`, which is a live stream of the context's device.
pub(super) unsafe fn zero(context: &Context, stream: hipStream_t, span: Span) -> Result<()> {
    static ZEROS: [u8; 8] = [0; 8];
    let (address, bytes) = (ptr::with_exposed_provenance_mut(span.start), span.end - span.start);
    let current = context.enter()?;
    // SAFETY: as the caller promises. `ZEROS` outlives the copy, and is long enough.
    unsafe {
        if context.driver.quirks.short_fills_overrun && bytes < ZEROS.len() {
            let kind = hipMemcpyKind::hipMemcpyHostToDevice;
            return call!(current, hipMemcpyAsync(address, ZEROS.as_ptr().cast(), bytes, kind, stream));
        }
        call!(current, hipMemsetD8Async(address, 0, bytes, stream))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removing_and_restoring_spans_agrees_with_a_flag_for_each_byte() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (mut spans, mut flags) = (Unwritten::default(), [true; 64]);
            spans.reset(Span { start: 0, end: flags.len() });
            for _ in 0..20 {
                let start = random.usize(..flags.len());
                let span = Span { start, end: (start + random.usize(..9)).min(flags.len()) };
                let mut removed = Vec::new();
                spans.remove(span, |part| removed.push(part));
                let bytes = |parts: &[Span]| Vec::from_iter(parts.iter().flat_map(|part| part.start..part.end));
                assert_eq!(bytes(&removed), Vec::from_iter((span.start..span.end).filter(|&at| flags[at])));
                if random.bool() {
                    removed.into_iter().for_each(|part| spans.restore(part));
                } else {
                    flags[span.start..span.end].fill(false);
                }
                assert_eq!(bytes(&spans.0), Vec::from_iter((0..flags.len()).filter(|&at| flags[at])));
            }
        }
    }
}
