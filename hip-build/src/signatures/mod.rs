//! Generates the Rust signature of each kernel, and a constant for each global.
//!
//! The types come from the compiler's debug information. That is the one account of them that clang, nvcc and NVRTC
//! all give, and it holds the layouts that the code was really built with.

mod definitions;
mod dwarf;
mod names;
mod render;
mod types;

use std::collections::{BTreeMap, BTreeSet};

use hip_object::{CodeObject, Target};

use self::definitions::Definitions;
use self::dwarf::DebugInfo;
use self::render::render;
use self::types::{Mapper, Type};
use crate::Build;
use crate::error::{self, list};

/// The longest tuple that `hip` launches.
const MOST_PARAMETERS: usize = 24;

pub(crate) struct Generated {
    pub rust: String,
    pub warnings: Vec<String>,
}

/// The name and type of each, or why the kernel has no signature.
type Parameters = Result<Vec<(String, Type)>, String>;

struct Kernel {
    /// As in the source.
    name: String,
    parameters: Parameters,
    /// Those whose objects have it.
    targets: Vec<Target>,
}

struct Global {
    /// Its namespaces, and then its name.
    path: Vec<String>,
    /// The Rust type of its elements.
    element: String,
}

/// A kernel as each object has it.
type Builds<'a> = Vec<(Target, &'a hip_object::Kernel)>;

/// `describe` compiles one of the `compiled` targets again, with debug information.
pub(crate) fn generate(
    build: &Build,
    name: &str,
    objects: &BTreeMap<Target, CodeObject>,
    compiled: &[Target],
    describe: impl Fn(Target) -> error::Result<Vec<u8>>,
) -> Generated {
    let is_wanted = |name: &str| {
        let template = name.split('<').next().unwrap_or(name);
        !name.starts_with("amdgcn.device.")
            && ![name, template].iter().any(|name| build.skipped_signatures.contains(*name))
    };
    let mut builds = BTreeMap::<&str, Builds>::new();
    for (&target, object) in objects {
        object.kernels().iter().for_each(|kernel| builds.entry(&kernel.name).or_default().push((target, kernel)));
    }
    let mut kernels = BTreeMap::<&str, Kernel>::new();
    let mut definitions = Definitions::default();
    let mut described = Vec::new();

    // Most often the first target has every kernel.
    let (from_source, given): (Vec<_>, Vec<_>) = objects.iter().partition(|(target, _)| compiled.contains(target));
    for (&target, object) in from_source.into_iter().chain(given) {
        let symbols = object.kernels().iter().map(|kernel| kernel.name.as_str());
        let new: BTreeSet<_> = symbols.filter(|symbol| is_wanted(symbol) && !kernels.contains_key(symbol)).collect();
        if new.is_empty() {
            continue;
        }
        let elf = if compiled.contains(&target) { describe(target) } else { Ok(object.bytes().to_vec()) };
        let info = elf.map_err(Box::from).and_then(|elf| DebugInfo::read(&elf));
        let unknown = match &info {
            Err(error) if compiled.contains(&target) || !target.is_ptx() => {
                format!("its types cannot be read: {error}")
            }
            _ => format!("the object for {target} has no debug information on it"),
        };
        for symbol in new {
            let defined = definitions.count();
            let mapper = info.as_ref().ok().map(|info| Mapper::new(info, &build.rust_types, &mut definitions));
            let found = mapper.and_then(|mapper| read_kernel(mapper, symbol));
            let (name, parameters) = found.unwrap_or_else(|| (symbol.into(), Err(unknown.clone())));
            let parameters = parameters.and_then(|parameters| check(parameters, &builds[symbol]));
            if parameters.is_err() || !is_wanted(&name) {
                definitions.truncate(defined);
            }
            let targets = builds[symbol].iter().map(|(target, _)| *target).collect();
            kernels.insert(symbol, Kernel { name, parameters, targets });
        }
        described.extend(info.ok().map(|info| (object, info)));
    }
    kernels.retain(|_, kernel| is_wanted(&kernel.name));
    refuse_overloads(&mut kernels);

    let mut globals = BTreeMap::<&str, Global>::new();
    for (object, info) in &described {
        for symbol in object.globals().iter().map(|global| global.name.as_str()) {
            if let Some(global) = read_global(info, build, &mut definitions, symbol) {
                globals.entry(symbol).or_insert(global);
            }
        }
    }
    render(name, objects.len(), &kernels, &globals, definitions)
}

/// The kernel's name in the source, and its parameters.
fn read_kernel(mut mapper: Mapper, symbol: &str) -> Option<(String, Parameters)> {
    let info = mapper.info;
    let function = info.symbol(symbol)?;
    let is_parameter =
        |id: &&dwarf::Id| info.entry(**id).is_some_and(|entry| entry.tag == gimli::DW_TAG_formal_parameter);
    let parameters = info.entry(function)?.children.iter().filter(is_parameter).map(|&id| {
        let name = info.inherited(id, |entry| entry.name.clone()).unwrap_or("_".into());
        match mapper.parameter(info.inherited(id, |entry| entry.of_type)) {
            Ok(rust) => Ok((name, rust)),
            Err(what) => Err(format!("its parameter `{name}` is {what}")),
        }
    });
    Some((info.inherited(function, |entry| entry.name.clone())?, parameters.collect()))
}

/// A variable whose type Rust cannot stand for is an array of bytes.
fn read_global(info: &DebugInfo, build: &Build, definitions: &mut Definitions, symbol: &str) -> Option<Global> {
    let variable = info.symbol(symbol)?;
    let name = info.inherited(variable, |entry| entry.name.clone())?;
    // Names with two underscores belong to the compiler and its headers.
    if name.starts_with("__") {
        return None;
    }
    let defined = definitions.count();
    let element = Mapper::new(info, &build.rust_types, definitions).element(info.inherited(variable, |it| it.of_type));
    let element = element.unwrap_or_else(|| {
        definitions.truncate(defined);
        "u8".into()
    });
    let path = names::path(symbol).map_or(vec![name], |path| path.into_iter().map(String::from).collect());
    Some(Global { path, element })
}

/// One signature must be true of every object.
fn check(parameters: Vec<(String, Type)>, builds: &Builds) -> Parameters {
    if parameters.len() > MOST_PARAMETERS {
        return Err(format!("it has more than {MOST_PARAMETERS} parameters; gather some in a struct"));
    }
    for (target, kernel) in builds {
        let declared = parameters.iter().map(|(_, rust)| rust.size);
        let built = kernel.arguments.iter().map(|argument| argument.size as u64);
        if built.clone().ne(declared.clone()) {
            let (built, declared) = (list(built), list(declared));
            return Err(format!("its parameters have the sizes ({built}) on {target}, and ({declared}) elsewhere"));
        }
    }
    Ok(parameters)
}

fn refuse_overloads(kernels: &mut BTreeMap<&str, Kernel>) {
    let mut uses = BTreeMap::<String, usize>::new();
    kernels.values().for_each(|kernel| *uses.entry(kernel.name.clone()).or_default() += 1);
    for (_, kernel) in kernels.iter_mut().filter(|(symbol, kernel)| uses[&kernel.name] > 1 && **symbol != kernel.name) {
        kernel.parameters = Err(format!("several symbols are called `{}`; make it `extern \"C\"`", kernel.name));
    }
}
