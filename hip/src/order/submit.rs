//! One operation: stamping its resources, waiting for what conflicts, and enqueueing it.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::stamps::{self, AllStamps, Claim};
use super::timeline::Awaited;
use super::{Access, Timeline, unwritten};
use crate::poison::unattended;
use crate::sync::lock;
use crate::{Result, fork};

/// Others may be waiting for an operation's number, so it is published on a failure or a logger's panic too.
struct Publication<'a>(&'a Timeline, u64);

impl Drop for Publication<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.enqueued.store(self.1, Release);
    }
}

impl Timeline {
    /// Runs `enqueue` as the stream's next operation, after all that conflicts with `accesses`.
    /// It gets the operation's number, and must neither call back into this crate nor drop a resource.
    #[inline(always)]
    pub fn submit<'a, T>(
        self: &Arc<Self>,
        accesses: impl Iterator<Item = Access<'a>> + Clone,
        enqueue: impl FnOnce(u64) -> Result<T>,
    ) -> Result<T> {
        fork::check()?;
        let mut awaited = lock(&self.awaited);
        let number = self.enqueued.load(Relaxed) + 1;
        let publication = Publication(self, number);
        let mut all = AllStamps::lock();
        let claim = if all.try_claim(self, number, accesses.clone()) {
            drop(all);
            None
        } else {
            Some(self.claim_and_lead_in(all, number, &mut awaited, accesses.clone())?)
        };
        let outcome = enqueue(number);
        drop(publication);
        if let Some(claim) = claim {
            self.lead_out(claim, outcome.is_ok(), accesses);
        }
        outcome
    }

    #[cold]
    fn claim_and_lead_in<'a>(
        self: &Arc<Self>,
        mut all: AllStamps,
        number: u64,
        awaited: &mut Awaited,
        accesses: impl Iterator<Item = Access<'a>> + Clone,
    ) -> Result<Claim> {
        all.check_guards(self, accesses.clone())?;
        let claim = all.claim(self, number, awaited, accesses.clone());
        drop(all);
        self.lead_in(&claim, awaited, accesses.clone()).inspect_err(|_| claim.abandon(accesses))?;
        Ok(claim)
    }

    /// Runs `enqueue` as the next operation of several distinct streams at once. Their accesses must not overlap.
    pub fn submit_all<T>(
        mut operations: Vec<(&Arc<Self>, Vec<Access<'_>>)>,
        enqueue: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        fork::check()?;
        // Every thread locks them in this order.
        operations.sort_by_key(|(timeline, _)| timeline.id());
        let mut awaited: Vec<_> = operations.iter().map(|(timeline, _)| lock(&timeline.awaited)).collect();
        let mut all = AllStamps::lock();
        for (timeline, accesses) in &operations {
            all.check_guards(timeline, accesses.iter().copied())?;
        }
        let (mut claims, mut publications) = (Vec::new(), Vec::<Publication<'_>>::new());
        for ((timeline, accesses), awaited) in operations.iter().zip(&awaited) {
            let number = timeline.enqueued() + 1;
            let mut claim = all.claim(timeline, number, awaited, accesses.iter().copied());
            // Two of them may use parts of one buffer. Each then waits only for what came before the other.
            for (other, needed) in &mut claim.conflicts {
                let is_ours = |ours: &Publication<'_>| ours.0.id() == other.id() && ours.1 == *needed;
                *needed -= u64::from(publications.iter().any(is_ours));
            }
            claims.push(claim);
            publications.push(Publication(timeline, number));
        }
        drop(all);
        let mut steps = operations.iter().zip(&claims).zip(&mut awaited);
        let ready = steps.try_for_each(|(((timeline, accesses), claim), awaited)| {
            timeline.lead_in(claim, awaited, accesses.iter().copied())
        });
        let outcome = ready.and_then(|()| enqueue());
        drop(publications);
        for ((timeline, accesses), claim) in operations.iter().zip(claims) {
            timeline.lead_out(claim, outcome.is_ok(), accesses.iter().copied());
        }
        outcome
    }

    /// Enqueues what must come before an operation: its fences, and the zeros that it reads.
    fn lead_in<'a>(
        &self,
        claim: &Claim,
        awaited: &mut Awaited,
        accesses: impl Iterator<Item = Access<'a>>,
    ) -> Result<()> {
        if !claim.conflicts.is_empty() {
            self.fence(&claim.conflicts, awaited, accesses)?;
        }
        for write in claim.first_writes.iter().filter(|write| write.is_zeroed) {
            let _no_other_copy = self.context().lock_copies();
            // SAFETY: the claim has stamped the span as written here.
            unsafe { unwritten::zero(self.context(), self.raw(), write.span)? };
        }
        Ok(())
    }

    #[cold]
    fn lead_out<'a>(&self, claim: Claim, succeeded: bool, accesses: impl Iterator<Item = Access<'a>> + Clone) {
        if !succeeded {
            claim.abandon(accesses);
        } else if claim.wants_event {
            // Without it they would wait for later work as well, which is only slower.
            let _ = unattended(|| self.mark());
        }
    }

    #[cold]
    fn fence<'a>(
        &self,
        conflicts: &[(Arc<Self>, u64)],
        awaited: &mut Awaited,
        accesses: impl Iterator<Item = Access<'a>>,
    ) -> Result<()> {
        let fenced = conflicts.iter().try_for_each(|(other, number)| self.follow(other, *number, awaited));
        stamps::supersede(awaited, accesses);
        fenced
    }
}
