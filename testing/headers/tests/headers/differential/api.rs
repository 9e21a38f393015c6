//! The device API, as clang reads it from a vendor's headers, and a use of each part.

use std::collections::BTreeSet;

use hip_headers::Dialect;

/// A statement that calls the API and records the results in the probe `p`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Use {
    /// What the lists of differences call it.
    pub name: String,
    pub domain: &'static str,
    pub code: String,
}

struct Function<'a> {
    name: &'a str,
    /// The result and the parameters. A template has none.
    types: Option<(&'a str, Vec<&'a str>)>,
}

const HIP_HEADERS: &str = "hip/hip_runtime hip/hip_fp16 hip/hip_bf16 hip/hip_bfloat16 hip/hip_fp8 hip/hip_complex \
    hip/hip_cooperative_groups";
const CUDA_HEADERS: &str = "cuda_fp16 cuda_bf16 cuda_fp8 cuComplex cooperative_groups \
    cooperative_groups/reduce cooperative_groups/scan assert";

const NAMED_ARGUMENTS: &str = "int i = p.arg<int>(0); unsigned u = p.arg<unsigned>(0), lane = p.arg<unsigned>(1) % warpSize; \
    float f = p.arg<float>(0); double d = p.arg<double>(0); __half h = p.arg<__half>(0); Word all = ~0ull >> (64 - warpSize);";

/// A source that holds the uses, `group` to a kernel. Each is on the line of `uses` that has its number, from 1.
pub fn program(dialect: Dialect, uses: &[&Use], group: usize) -> String {
    let (headers, bfloat16) = match dialect {
        Dialect::Hip => (HIP_HEADERS, "__hip_bfloat16"),
        Dialect::Cuda => (CUDA_HEADERS, "__nv_bfloat16"),
    };
    let mut text = String::from_iter(headers.split(' ').map(|header| format!("#include <{header}.h>\n")));
    text += &format!("#define BFLOAT16 {bfloat16}\n#include \"probe.h\"\n");
    text += "namespace cg = cooperative_groups;\n#line 1 \"uses\"\n";
    for (index, Use { domain, code, .. }) in uses.iter().enumerate() {
        let start = if index % group == 0 { format!("KERNEL(uses_{index}) {{") } else { String::new() };
        let end = if (index + 1) % group == 0 || index + 1 == uses.len() { "}" } else { "" };
        text += &format!("{start} USE({index}, {domain}, {code}) {end}\n");
    }
    text
}

/// The indices of the uses that a compiler's log names, where `opening` comes before the number of the line.
pub fn named_in(log: &str, opening: &str) -> BTreeSet<usize> {
    let numbers = log.lines().filter_map(|line| words(line.strip_prefix(opening)?).next());
    numbers.map(|number| number.parse::<usize>().unwrap() - 1).collect()
}

/// Every use, from the text of `clang -ast-dump` and those that are written out.
pub fn uses(dialect: Dialect, dump: &str, written: &str) -> Vec<Use> {
    let functions = device_functions(dialect, dump);
    let call = |name: &str, result: &str, parameters: &[&str]| call(dialect, name, result, parameters);
    let lines = || written.lines().filter(|line| !line.starts_with('#'));
    let written = BTreeSet::from_iter(lines().flat_map(words));
    let mut uses = BTreeSet::from_iter(lines().map(|line| Use {
        name: line.into(),
        domain: "ANY",
        code: format!("{NAMED_ARGUMENTS} p.put(({line}))"),
    }));

    for Function { name, types } in functions.iter().filter(|function| !written.contains(function.name)) {
        let overloads =
            || functions.iter().filter(|other| other.name == *name).filter_map(|other| other.types.as_ref());
        match types {
            Some((result, parameters)) => _ = uses.insert(call(name, result, parameters)),
            // Nothing says how to call it, so it fails to build until a use is written or it is excused.
            None if overloads().next().is_none() => _ = uses.insert(call(name, "void", &[])),
            // The template beside a function of doubles takes integers, alone or among floats.
            None => {
                for (result, parameters) in overloads().filter(|(_, parameters)| parameters.first() == Some(&"double"))
                {
                    for rest in ["int", "float"] {
                        let mut mixed =
                            Vec::from_iter(parameters.iter().map(|&it| if it == "double" { rest } else { it }));
                        mixed[0] = "int";
                        uses.insert(call(name, result, &mixed));
                    }
                }
            }
        }
    }
    uses.extend(operators(dialect));
    uses.into_iter().collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

/// The functions at the top level that are marked `__device__`. Operators have uses of their own.
fn device_functions(dialect: Dialect, dump: &str) -> Vec<Function<'_>> {
    let (mut functions, mut current, mut is_in_c) = (Vec::new(), None, false);
    for line in dump.lines() {
        let top = line.strip_prefix("|-");
        if let Some(top) = top {
            // NVIDIA declares its mathematics `extern "C"`. AMD declares only its insides so.
            is_in_c = dialect == Dialect::Cuda && top.starts_with("LinkageSpecDecl") && top.ends_with(" C");
        }
        let inner = ["| |-", "| `-"].iter().find_map(|branch| line.strip_prefix(branch)).filter(|_| is_in_c);
        if let Some(declaration) = top.or(inner) {
            current =
                function(declaration).filter(|function| !declaration.contains(" operator") && function.name != "new");
        } else if line.contains("-CUDADeviceAttr") && !line.contains("Implicit") {
            functions.extend(current.take());
        }
    }
    functions
}

fn function(declaration: &str) -> Option<Function<'_>> {
    if declaration.starts_with("FunctionTemplateDecl") {
        return Some(Function { name: declaration.rsplit(' ').next()?, types: None });
    }
    let (head, signature) = declaration.strip_prefix("FunctionDecl")?.split_once(" '")?;
    let (result, parameters) = signature.split_once('(')?;
    let parameters = parameters.split_once(')')?.0.split(", ").filter(|it| !["", "void"].contains(it));
    let plain = parameters.map(|it| it.trim_start_matches("const ").trim_end_matches("const").trim_end_matches(" &"));
    Some(Function { name: head.rsplit(' ').next()?, types: Some((result.trim(), plain.collect())) })
}

fn call(dialect: Dialect, name: &str, result: &str, parameters: &[&str]) -> Use {
    let (mut before, mut arguments, mut after) = (String::new(), Vec::new(), String::new());
    for (position, parameter) in parameters.iter().enumerate() {
        if let Some(pointee) = parameter.strip_suffix('*') {
            before += &format!("auto* cell{position} = p.cell<{pointee}>({position}); ");
            arguments.push(format!("cell{position}"));
            after += &format!("; p.put(*cell{position})");
        } else {
            arguments.push(format!("p.arg<{parameter}>({position})"));
        }
    }
    let call = format!("{name}({})", arguments.join(", "));
    let call = if result == "void" { call } else { format!("p.put({call})") };

    // C++ leaves a conversion to an integer undefined outside that integer's range. CUDA's intrinsics define it.
    let is_undefined =
        name.contains("rint") || name.contains("round") || (dialect == Dialect::Hip && name.contains('2'));
    let is_integer = |it: &str| words(it).any(|word| ["int", "long", "short"].contains(&word));
    let converts = is_integer(result) && !name.contains("_as_") && parameters.first().is_some_and(|it| !is_integer(it));
    let domain = match converts && is_undefined {
        true if result.contains("unsigned") => "POSITIVE",
        true => "SMALL",
        false => "ANY",
    };
    Use { name: format!("{name}({})", parameters.join(", ")), domain, code: format!("{before}{call}{after}") }
}

fn operators(dialect: Dialect) -> Vec<Use> {
    const ARITHMETIC: &str = "a+b a-b a*b a/b a+=b a-=b a*=b a/=b -a a==b a!=b ++a a++ --a a--";
    const ORDER: &str = "a<b a<=b a>b a>=b +a";
    const SCALARS: &str = "a+2 2-a a*2.5f a/2 a*=3 a==1";
    const BITS: &str = "a%b a&b a|b a^b a<<b a>>1 ~a a%=b a&=b a|=b a^=b a<<=b a>>=b";
    let families: &[(&str, &str, &[&str])] = match dialect {
        Dialect::Hip => &[
            ("__half __half2 __hip_bfloat16 __hip_bfloat162 hip_bfloat16", "ANY", &[ARITHMETIC, ORDER]),
            ("float3 double4", "ANY", &[ARITHMETIC, SCALARS]),
            ("int2 uchar4", "SMALL", &[ARITHMETIC, SCALARS, BITS]),
        ],
        Dialect::Cuda => &[("__half __half2 __nv_bfloat16 __nv_bfloat162", "ANY", &[ARITHMETIC, ORDER])],
    };
    let mut uses = Vec::new();
    for &(types, domain, lists) in families {
        for (kind, formula) in
            types.split(' ').flat_map(|kind| lists.iter().flat_map(|it| it.split(' ')).map(move |it| (kind, it)))
        {
            let code = format!("{kind} a = p.arg<{kind}>(0), b = p.arg<{kind}>(1); p.put({formula})");
            uses.push(Use { name: format!("operator:{kind}:{formula}"), domain, code });
        }
    }
    uses
}
