//! Modules, and what can be looked up in them.

use std::ffi::CStr;
use std::sync::Arc;

use hip_sys::{hipDeviceptr_t, hipError_t, hipFunction_t, hipModule_t};

use super::raw::Out;
use crate::failure::{Failure, Result};
use crate::loader::{self, Role, Source};
use crate::runtime::{Block, Clock, Function, Handle, Kind, Launch, Module, Session, Shape, Work};

const CHANGED: &str = "the image was changed or freed while its module was loaded, and HIP keeps no copy of it";

impl Session {
    /// A module is known only to the GPU that was current when it was loaded.
    pub(super) fn require_current(&self, device: usize) -> Result {
        let (current, owner) = (self.system.ordinal(self.current()?), self.system.ordinal(device));
        let why = || {
            format!(
                "wrong current device: it is {current}, and the module is on {owner}, which crashes the real runtime"
            )
        };
        if current == owner { Ok(()) } else { Err(Failure::misuse(hipError_t::hipErrorInvalidDevice, why())) }
    }
}

pub(super) fn load(session: &mut Session, out: Out<hipModule_t>, source: Option<Source>) -> Result {
    out.fill(|| {
        let mut source = source.ok_or(Failure::invalid_value("the image is null"))?;
        let (system, device) = (session.system, session.current()?);
        let image = session.unlocked(|| loader::load(&mut source, &system.gpus[device], system.version))?;

        let mut module =
            Module { device, source, segments: Vec::new(), functions: Vec::new(), variables: image.variables };
        for segment in image.segments {
            let kind = Kind::Module { writable: segment.writable };
            module.segments.push(session.memory.insert(Block::new(
                segment.range,
                kind,
                device,
                0,
                Some(image.storage.clone()),
            )));
        }
        for kernel in image.kernels {
            let segment = session.memory.live(kernel.descriptor).expect("the loader checked where it lies").clone();
            module
                .functions
                .push(session.functions.insert(system.ordinal(device), Function { device, kernel, segment }));
        }
        if let Err(fault) = run_special_kernels(session, &module, Role::Init) {
            remove(session, &module);
            return Err(fault);
        }
        Ok(session.modules.insert(system.ordinal(device), module).as_pointer())
    })
}

/// It waits for nothing but the module's own fini kernels.
pub(super) fn unload(session: &mut Session, module: Handle) -> Result {
    let module = session.modules.remove(module)?;
    if module.source.has_changed() {
        session.report_misuse(module.device, format!("hipModuleUnload: {CHANGED}"));
    }
    let result = run_special_kernels(session, &module, Role::Fini);
    remove(session, &module);
    result
}

fn remove(session: &mut Session, module: &Module) {
    let (seen, call) = (session.lanes.seen.clone(), session.call);
    module.segments.iter().for_each(|segment| session.release(segment, &seen, call));
    module.functions.iter().for_each(|&function| _ = session.functions.remove(function));
}

fn run_special_kernels(session: &mut Session, module: &Module, role: Role) -> Result {
    for &function in &module.functions {
        let Function { device, kernel, segment } = session.functions.get(function)?.clone();
        if kernel.role == role {
            let (arguments, stack_bytes) = (vec![0; kernel.kernarg_size], session.devices[device].stack_bytes);
            let launch = Launch {
                kernel,
                device,
                shape: Shape::SINGLE,
                stack_bytes,
                arguments,
                blocks: vec![segment],
                views: Vec::new(),
            };
            let (lane, call) = (session.lanes.open(device), session.call);
            session.lanes.push(lane, &Clock::default(), call, Work::Launch(Arc::new(launch)));
            session.lanes.close(lane);
            let end = session.lanes.clock(lane).clone();
            session.finish(&end);
            session.health(device)?;
        }
    }
    Ok(())
}

fn look_up<T>(
    session: &Session,
    module: Handle,
    name: Option<&CStr>,
    find: impl FnOnce(&Module, &str) -> Option<T>,
) -> Result<T> {
    let name =
        name.filter(|name| !name.is_empty()).ok_or(Failure::invalid_value("the name is empty"))?.to_string_lossy();
    let module = session.modules.get(module)?;
    session.require_current(module.device)?;
    if module.source.has_changed() {
        return Err(Failure::misuse(hipError_t::hipErrorInvalidImage, CHANGED));
    }
    find(module, &name).ok_or_else(|| Failure::new(hipError_t::hipErrorNotFound, format!("the module has no `{name}`")))
}

pub(super) fn function(session: &mut Session, out: Out<hipFunction_t>, module: Handle, name: Option<&CStr>) -> Result {
    let is_named =
        |handle, name: &str| session.functions.get(handle).is_ok_and(|function| &*function.kernel.name == name);
    let found =
        look_up(session, module, name, |module, name| module.functions.iter().copied().find(|&f| is_named(f, name)))?;
    out.set(found.as_pointer())
}

pub(super) fn global(
    session: &mut Session,
    out: Out<hipDeviceptr_t>,
    len: Out<usize>,
    module: Handle,
    name: Option<&CStr>,
) -> Result {
    let range = look_up(session, module, name, |module, name| module.variables.get(name).cloned())?;
    out.offer(range.start as hipDeviceptr_t);
    len.offer(range.len());
    Ok(())
}
