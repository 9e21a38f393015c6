//! A table that shows each call to a hook of the calling thread, which may fail it.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::OnceLock;

use hip::sys::*;
use hip::{Platform, Runtime};

type Hook = Box<dyn FnMut(&'static str) -> Option<hipError_t>>;

thread_local! {
    static HOOK: RefCell<Option<Hook>> = const { RefCell::new(None) };
}

/// The tables that calls are passed on to: the simulator's, and a real platform's.
static INNER: [OnceLock<Table>; 2] = [OnceLock::new(), OnceLock::new()];

/// Runs `action` with a hook that returns the status to fail a call with, or `None` to let it through.
pub fn with_hook<T>(hook: impl FnMut(&'static str) -> Option<hipError_t> + 'static, action: impl FnOnce() -> T) -> T {
    HOOK.set(Some(Box::new(hook)));
    let result = action();
    HOOK.set(None);
    result
}

/// The driver calls that `action` makes on this thread.
pub fn calls_of(action: impl FnOnce()) -> Vec<&'static str> {
    let calls = Rc::new(RefCell::new(Vec::new()));
    let log = calls.clone();
    let note = move |name| {
        log.borrow_mut().push(name);
        None
    };
    with_hook(note, action);
    calls.take()
}

/// Only functions that return a status are shown.
fn verdict<T: 'static>(name: &'static str) -> Option<T> {
    let mut verdict = None::<T>;
    if let Some(status) = (&mut verdict as &mut dyn Any).downcast_mut::<Option<hipError_t>>() {
        *status = HOOK.with_borrow_mut(|hook| hook.as_mut()?(name));
    }
    verdict
}

macro_rules! wrappers {
    (unsafe extern "C" { $(pub fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $output:ty)?;)* }) => {
        #[allow(non_snake_case, clippy::too_many_arguments)]
        fn wrap<const WHICH: usize>(mut table: Table) -> Table {
            $(
                unsafe extern "C" fn $name<const WHICH: usize>($($argument: $type),*) $(-> $output)? {
                    match verdict(stringify!($name)) {
                        Some(failure) => failure,
                        // SAFETY: our caller keeps the function's contract.
                        None => unsafe { INNER[WHICH].get().unwrap().$name.unwrap()($($argument),*) },
                    }
                }
                table.$name = table.$name.and(INNER[WHICH].get().unwrap().$name).and(Some($name::<WHICH>));
            )*
            table
        }
    };
}
hip::sys::runtime_functions!(wrappers);

/// The same GPUs, through a table that has hooks.
pub fn intercepted(runtime: &Runtime) -> hip::Result<Runtime> {
    let is_real = runtime.platform() != Platform::Sim;
    // Each version of the simulator has a subset of the default version's functions.
    let complete = || hip::sim::Machine::new([Default::default()]).start().unwrap().table();
    INNER[usize::from(is_real)].get_or_init(|| if is_real { runtime.table().clone() } else { complete() });
    let mut table = if is_real { wrap::<1> } else { wrap::<0> }(runtime.table().clone());
    // This one does differ among them.
    table.hipRuntimeGetVersion = runtime.table().hipRuntimeGetVersion;
    crate::reopen(runtime, table)
}
