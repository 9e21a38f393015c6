//! Runs compilers side by side, within Cargo's limit on jobs.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, mpsc};
use std::thread;

use jobserver::Client;

use crate::host::Host;

/// Gives each item to `work`, and returns the results in order. After an error no more items are started.
pub(crate) fn try_map<T: Sync, R: Send + Sync, E: Send + Sync>(
    host: &Host,
    items: &[T],
    work: impl Fn(&T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    static CARGO: OnceLock<Option<Client>> = OnceLock::new();
    // SAFETY: Cargo opens the descriptors that CARGO_MAKEFLAGS names for the build script's whole life.
    let cargo = CARGO.get_or_init(|| std::env::var_os("CARGO_MAKEFLAGS").and_then(|_| unsafe { Client::from_env() }));
    let jobs = host.variable("NUM_JOBS").and_then(|jobs| jobs.to_str()?.parse().ok());
    let jobs = jobs.unwrap_or_else(|| thread::available_parallelism().map_or(1, NonZero::get));
    try_map_within(jobs, cargo.clone(), items, work)
}

fn try_map_within<T: Sync, R: Send + Sync, E: Send + Sync>(
    jobs: usize,
    server: Option<Client>,
    items: &[T],
    work: impl Fn(&T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let results: Vec<_> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let drain = || loop {
        let index = next.fetch_add(1, Ordering::Relaxed);
        let Some(item) = items.get(index) else { break };
        if results[index].get_or_init(|| work(item)).is_err() {
            next.store(items.len(), Ordering::Relaxed);
        }
    };

    // This thread runs on the build script's own token. Each other one waits for a token, which may never come.
    let (grant, tokens) = mpsc::channel();
    let tokens = Mutex::new(tokens);
    let is_limited = server.is_some();
    let helper = server.and_then(move |server| server.into_helper_thread(move |token| drop(grant.send(token))).ok());
    thread::scope(|scope| {
        for _ in 1..jobs.min(items.len()) {
            helper.iter().for_each(|helper| helper.request_token());
            scope.spawn(|| {
                let token = tokens.lock().ok().and_then(|tokens| tokens.recv().ok()?.ok());
                if token.is_some() || !is_limited {
                    drain();
                }
            });
        }
        drain();
        drop(helper);
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::Barrier;

    use super::*;

    /// The items finish only if `threads` of them run at once.
    fn threads_used(jobs: usize, spare_tokens: Option<usize>, threads: usize) -> usize {
        let server = spare_tokens.map(|count| Client::new(count).unwrap());
        let together = Barrier::new(threads);
        let work = |_: &()| Ok::<_, ()>((together.wait(), thread::current().id()).1);
        let ids = try_map_within(jobs, server.clone(), &[(); 12], work).unwrap();
        assert_eq!(server.map(|server| server.available().unwrap()), spare_tokens, "tokens go back");
        ids.into_iter().collect::<HashSet<_>>().len()
    }

    #[test]
    fn jobs_run_together_and_within_the_limit() {
        assert_eq!(threads_used(3, None, 3), 3);
        assert_eq!(threads_used(8, Some(1), 2), 2);
        assert_eq!(threads_used(8, Some(0), 1), 1);
    }

    #[test]
    fn an_error_stops_the_rest() {
        let started = AtomicUsize::new(0);
        let work =
            |&item: &u8| (started.fetch_add(1, Ordering::Relaxed), if item == 2 { Err(item) } else { Ok(item) }).1;
        assert_eq!(try_map_within(1, None, &[1, 2, 3], work), Err(2));
        assert_eq!(started.into_inner(), 2);
    }
}
