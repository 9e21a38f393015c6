//! Loading each family's archive once for each device.

use std::ptr;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use hip::{Code, Device, Module, Result};

/// Weak, so that a module and its device go away with their last user.
static LOADED: Mutex<Vec<(&Code, Weak<Module>)>> = Mutex::new(Vec::new());

/// The best of `code`'s objects, on `device`. All who hold the result share one module.
pub(crate) fn load(device: &Device, code: &'static Code) -> Result<Arc<Module>> {
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    loaded.retain(|(_, module)| module.strong_count() > 0);
    let of_code = loaded.iter().filter(|(known, _)| ptr::eq(*known, code));
    if let Some(module) = of_code.filter_map(|(_, module)| module.upgrade()).find(|module| module.device() == device) {
        return Ok(module);
    }
    let module = Arc::new(device.load(code)?);
    loaded.push((code, Arc::downgrade(&module)));
    Ok(module)
}

#[test]
fn a_device_loads_an_archive_once_and_keeps_it_only_while_it_is_used() {
    let open = || hip::Runtime::open(hip::Platform::Sim).unwrap().device(0).unwrap();
    let (gpu, other) = (open(), open());
    let modules = [&gpu, &gpu, &other].map(|device| load(device, crate::code()).unwrap());
    assert!(Arc::ptr_eq(&modules[0], &modules[1]));
    assert_eq!(modules[2].device(), &other);

    let first = Arc::downgrade(&modules[0]);
    drop(modules);
    assert!(first.upgrade().is_none());
}
