//! Generates the Rust signature of each kernel.
//!
//! The types come from the compiler's debug information. That is the one account of them that clang, nvcc and NVRTC
//! all give, and it holds the layouts that the code was really built with.

mod definitions;
mod dwarf;
mod names;
mod types;

use std::collections::{BTreeMap, BTreeSet};

use hip_object::{CodeObject, Target};

use self::definitions::Definitions;
use self::dwarf::DebugInfo;
use self::names::Scope;
use self::types::{Mapper, Type};
use crate::Build;
use crate::error::{self, list};

/// The longest tuple that `hip` launches.
const MOST_PARAMETERS: usize = 24;

pub(crate) struct Generated {
    pub rust: String,
    pub warnings: Vec<String>,
}

struct Kernel {
    /// As in the source.
    name: String,
    /// Or why it has no signature.
    parameters: Result<Vec<(String, Type)>, String>,
}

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
    let mut kernels = BTreeMap::<&str, Kernel>::new();
    let mut definitions = Definitions::default();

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
        for symbol in new {
            let mut trial = definitions.clone();
            let found =
                info.as_ref().ok().and_then(|info| read(Mapper::new(info, &build.rust_types, &mut trial), symbol));
            let mut kernel = found.unwrap_or_else(|| {
                let problem = match &info {
                    Err(error) if compiled.contains(&target) || !target.is_ptx() => {
                        format!("its types cannot be read: {error}")
                    }
                    _ => format!("the object for {target} has no debug information on it"),
                };
                Kernel { name: symbol.into(), parameters: Err(problem) }
            });
            kernel.parameters = kernel.parameters.and_then(|parameters| check(symbol, parameters, objects));
            if kernel.parameters.is_ok() && is_wanted(&kernel.name) {
                definitions = trial;
            }
            kernels.insert(symbol, kernel);
        }
    }
    kernels.retain(|_, kernel| is_wanted(&kernel.name));
    refuse_overloads(&mut kernels);
    render(name, objects, &kernels, &definitions)
}

fn read(mut mapper: Mapper, symbol: &str) -> Option<Kernel> {
    let info = mapper.info;
    let function = info.function(symbol)?;
    let is_parameter =
        |id: &&dwarf::Id| info.entry(**id).is_some_and(|entry| entry.tag == gimli::DW_TAG_formal_parameter);
    let parameters = info.entry(function)?.children.iter().filter(is_parameter).map(|&id| {
        let name = info.inherited(id, |entry| entry.name.clone()).unwrap_or("_".into());
        match mapper.parameter(info.inherited(id, |entry| entry.of_type)) {
            Ok(rust) => Ok((name, rust)),
            Err(what) => Err(format!("its parameter `{name}` is {what}")),
        }
    });
    Some(Kernel { parameters: parameters.collect(), name: info.inherited(function, |entry| entry.name.clone())? })
}

/// One signature must be true of every object.
fn check(
    symbol: &str,
    parameters: Vec<(String, Type)>,
    objects: &BTreeMap<Target, CodeObject>,
) -> Result<Vec<(String, Type)>, String> {
    if parameters.len() > MOST_PARAMETERS {
        return Err(format!("it has more than {MOST_PARAMETERS} parameters; gather some in a struct"));
    }
    for (target, kernel) in objects.iter().filter_map(|(target, object)| Some((target, object.kernel(symbol)?))) {
        let declared = list(parameters.iter().map(|(_, rust)| rust.size));
        let built = list(kernel.arguments.iter().map(|argument| argument.size));
        if built != declared {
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

fn render(
    name: &str,
    objects: &BTreeMap<Target, CodeObject>,
    kernels: &BTreeMap<&str, Kernel>,
    definitions: &Definitions,
) -> Generated {
    let allow = "#[allow(dead_code, nonstandard_style, unreachable_pub, clippy::all, clippy::pedantic)]";
    let mut lines = vec![
        "// @generated by hip-build.".to_string(),
        String::new(),
        format!("/// The compiled kernels `{name}`."),
        allow.into(),
        format!(
            "pub static CODE: ::hip::Code = ::hip::Code::from_static(::core::include_bytes!({:?}));",
            format!("{name}.hipk")
        ),
    ];
    let (mut scope, mut warnings) = (Scope::without("CODE"), Vec::new());
    for (symbol, kernel) in kernels {
        lines.push(String::new());
        let parameters = match &kernel.parameters {
            Ok(parameters) => parameters,
            Err(problem) => {
                let report = format!("the kernel `{symbol}` has no signature: {problem}");
                lines.extend(report.lines().map(|line| format!("// {}", line.replace(char::is_control, " "))));
                warnings.push(format!("{report}. Declare it by hand, and name it in `Build::skip_signature`."));
                continue;
            }
        };
        lines.push(format!("/// `{}({})`", kernel.name, list(parameters.iter().map(|(name, _)| name))));
        let holders: Vec<_> = objects.iter().filter(|(_, object)| object.kernel(symbol).is_some()).collect();
        if holders.len() < objects.len() {
            lines.extend([
                "///".into(),
                format!("/// Only on {}.", list(holders.iter().map(|(target, _)| format!("`{target}`")))),
            ]);
        }
        let tuple = list(parameters.iter().map(|(_, rust)| &rust.rust)) + if parameters.len() == 1 { "," } else { "" };
        let constant = scope.declare(&kernel.name);
        lines.push(allow.into());
        lines.push(format!(
            "pub const {constant}: ::hip::Signature<'static, ({tuple})> = ::hip::Signature::new({symbol:?});"
        ));
    }
    lines.extend(definitions.lines());
    Generated { rust: lines.join("\n") + "\n", warnings }
}
