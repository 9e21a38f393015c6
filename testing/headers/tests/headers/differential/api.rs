//! The device API, as clang reads it from AMD's headers, and a use of each part.

use std::collections::BTreeSet;

/// A statement that calls the API and records the results in the probe `p`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Use {
    /// What `differences.txt` calls it.
    pub name: String,
    pub domain: &'static str,
    pub code: String,
}

struct Function<'a> {
    name: &'a str,
    /// The result and the parameters. A template has none.
    types: Option<(&'a str, Vec<&'a str>)>,
}

const NAMED_ARGUMENTS: &str = "int i = p.arg<int>(0); unsigned u = p.arg<unsigned>(0), lane = p.arg<unsigned>(1) % warpSize; \
    float f = p.arg<float>(0); double d = p.arg<double>(0); __half h = p.arg<__half>(0); Word all = ~0ull >> (64 - warpSize);";

/// Every use, from the text of `clang -ast-dump` and that of `uses.txt`.
pub fn uses(dump: &str, written: &str) -> Vec<Use> {
    let functions = device_functions(dump);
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
            // Nothing says how to call it, so it fails to build until `uses.txt` or `differences.txt` has it.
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
    uses.extend(operators());
    uses.into_iter().collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

/// The functions at the top level that are marked `__device__`. Operators have uses of their own.
fn device_functions(dump: &str) -> Vec<Function<'_>> {
    let (mut functions, mut current) = (Vec::new(), None);
    for line in dump.lines() {
        if let Some(declaration) = line.strip_prefix("|-") {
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
    let plain = parameters.map(|it| it.trim_start_matches("const ").trim_end_matches(" &"));
    Some(Function { name: head.rsplit(' ').next()?, types: Some((result.trim(), plain.collect())) })
}

fn call(name: &str, result: &str, parameters: &[&str]) -> Use {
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

    // C++ leaves a conversion to an integer undefined outside that integer's range.
    let is_integer = |it: &str| words(it).any(|word| ["int", "long", "short"].contains(&word));
    let converts = is_integer(result) && !name.contains("_as_") && parameters.first().is_some_and(|it| !is_integer(it));
    let domain = match converts && (name.contains('2') || name.contains("rint") || name.contains("round")) {
        true if result.contains("unsigned") => "POSITIVE",
        true => "SMALL",
        false => "ANY",
    };
    Use { name: format!("{name}({})", parameters.join(", ")), domain, code: format!("{before}{call}{after}") }
}

fn operators() -> Vec<Use> {
    const ARITHMETIC: &str = "a+b a-b a*b a/b a+=b a-=b a*=b a/=b -a a==b a!=b ++a a++ --a a--";
    const ORDER: &str = "a<b a<=b a>b a>=b +a";
    const SCALARS: &str = "a+2 2-a a*2.5f a/2 a*=3 a==1";
    const BITS: &str = "a%b a&b a|b a^b a<<b a>>1 ~a a%=b a&=b a|=b a^=b a<<=b a>>=b";
    let families: [(&str, &str, &[&str]); 3] = [
        ("__half __half2 __hip_bfloat16 __hip_bfloat162 hip_bfloat16", "ANY", &[ARITHMETIC, ORDER]),
        ("float3 double4", "ANY", &[ARITHMETIC, SCALARS]),
        ("int2 uchar4", "SMALL", &[ARITHMETIC, SCALARS, BITS]),
    ];
    let mut uses = Vec::new();
    for (types, domain, lists) in families {
        for (kind, formula) in
            types.split(' ').flat_map(|kind| lists.iter().flat_map(|it| it.split(' ')).map(move |it| (kind, it)))
        {
            let code = format!("{kind} a = p.arg<{kind}>(0), b = p.arg<{kind}>(1); p.put({formula})");
            uses.push(Use { name: format!("operator:{kind}:{formula}"), domain, code });
        }
    }
    uses
}
