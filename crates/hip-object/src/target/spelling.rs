//! Targets as people type them and as tools print them.

use std::collections::HashSet;
use std::str::FromStr;

use super::table::PROCESSORS;
use super::{Arch, Features, Processor, Scope, Target};

/// The longest real spelling, a bundle entry's ID, is half of this.
const LONGEST: usize = 128;

/// Text that names no target.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{item}` is not a GPU target: {problem}")]
pub struct TargetError {
    item: String,
    problem: String,
}

impl TargetError {
    fn new(item: &str, problem: impl Into<String>) -> Self {
        Self { item: item.chars().take(LONGEST).collect(), problem: problem.into() }
    }

    /// The text at fault, without the rest of its list.
    pub fn item(&self) -> &str {
        &self.item
    }
}

impl FromStr for Target {
    type Err = TargetError;

    fn from_str(text: &str) -> Result<Self, TargetError> {
        let item = text.trim_matches(is_wrapping);
        let target = parse(item)?;
        let supported = target.with_supported_features();
        match target.modes().into_iter().zip(supported.modes()).find(|(stated, kept)| stated != kept) {
            None => Ok(target),
            Some(((feature, _), _)) => {
                let processor = target.without_features();
                Err(TargetError::new(item, format!("{processor} has no {feature} mode; write {supported}")))
            }
        }
    }
}

impl Target {
    /// Reads the name that a runtime reports for a GPU, such as `gcnArchName`.
    ///
    /// Unlike `parse`, it drops modes that the chip lacks or that this crate has not heard of, so that no GPU is lost
    /// to a runtime's way with words.
    pub fn from_device(name: &str) -> Result<Self, TargetError> {
        let mut parts = name.trim_matches(is_wrapping).split(':');
        let processor = parts.next();
        let is_other_mode = |part: &str| part.ends_with(['+', '-']) && parse(&format!("gfx900:{part}")).is_err();
        let kept: Vec<_> = processor.into_iter().chain(parts.filter(|part| !is_other_mode(part))).collect();
        Ok(parse(&kept.join(":"))?.with_supported_features())
    }

    /// Reads a list of targets to compile for, in its order and without repeats. An empty text is an empty list.
    ///
    /// The items are those of [`split_list`](Self::split_list). Unlike `parse`, it refuses `gfx000`, `gfx800` and bare
    /// numbers other than the old name `803`, and says what to write.
    ///
    /// ```
    /// # use hip_object::Target;
    /// assert_eq!(Target::parse_list("\"GFX942,, gfx950; gfx942\"")?, Target::parse_list("gfx942 gfx950")?);
    /// assert!(Target::parse_list("gfx110X").unwrap_err().to_string().contains("gfx11-generic"));
    /// # Ok::<(), hip_object::TargetError>(())
    /// ```
    pub fn parse_list(text: &str) -> Result<Vec<Self>, TargetError> {
        let mut targets = Self::split_list(text).map(parse_build_target).collect::<Result<Vec<_>, _>>()?;
        let mut seen = HashSet::new();
        targets.retain(|&target| seen.insert(target));
        Ok(targets)
    }

    /// The items of a list, for callers that have words of their own, such as `native`.
    /// Commas, semicolons and white space separate; quotes, brackets and empty items are dropped.
    pub fn split_list(text: &str) -> impl Iterator<Item = &str> {
        text.split(|c| matches!(c, ',' | ';' | '，' | '；') || is_wrapping(c)).filter(|item| !item.is_empty())
    }

    fn with_supported_features(self) -> Self {
        let Some(Features { xnack, sramecc }) = self.features() else { return self };
        Self { xnack: self.xnack.filter(|_| xnack), sramecc: self.sramecc.filter(|_| sramecc), ..self }
    }
}

/// What shells, editors and C strings leave around a name.
fn is_wrapping(c: char) -> bool {
    c.is_whitespace() || "\"'`“”‘’[]()\\\0\u{feff}\u{200b}".contains(c)
}

fn parse_build_target(item: &str) -> Result<Target, TargetError> {
    let target: Target = item.parse()?;
    if let Some(misnomer) = target.misnomer() {
        let cure = if target.arch == Arch::CPU { "leave it out" } else { "write gfx8, which covers them all" };
        return Err(TargetError::new(item, format!("{misnomer}; {cure}")));
    }
    if item.starts_with(|c: char| c.is_ascii_digit()) && by_alias(item).is_none() {
        return Err(TargetError::new(item, format!("a bare number is ambiguous; if it means {target}, write that")));
    }
    // The families up to RDNA4 are all known, so another name among them is a slip.
    if matches!(target.arch, Arch::Generic { major, minor } if (major, minor) < (12, Some(5)))
        && target.members().next().is_none()
    {
        return Err(TargetError::new(item, hint(&target.without_features().to_string())));
    }
    Ok(target)
}

fn parse(item: &str) -> Result<Target, TargetError> {
    let fail = |problem: String| TargetError::new(item, problem);
    if item.len() > LONGEST {
        return Err(fail(format!("it is longer than {LONGEST} bytes")));
    }
    let lower = item.to_ascii_lowercase();
    let id = lower.split_once("amdgcn-amd-amdhsa-").map_or(&*lower, |(_, id)| id);
    let mut parts = id.trim_start_matches("unknown-").split(':');
    let name = parts.next().unwrap_or_default();
    let name = if id.len() < lower.len() { name.trim_start_matches('-') } else { name };
    let spelled = by_alias(name).or_else(|| parse_arch(name).map(Target::bare)).ok_or_else(|| fail(hint(name)))?;
    // A number can spell an alias too: 804 is gfx804.
    let mut target = by_alias(&spelled.to_string()).unwrap_or(spelled);
    for part in parts {
        let (mode, on) = match part {
            "xnack+" | "xnack-" => (&mut target.xnack, part.ends_with('+')),
            "sramecc+" | "sramecc-" => (&mut target.sramecc, part.ends_with('+')),
            "" => return Err(fail("it has a colon too many".into())),
            _ => return Err(fail(format!("`{part}` is none of xnack+, xnack-, sramecc+ and sramecc-"))),
        };
        if mode.replace(on).is_some() {
            return Err(fail(format!("it states {} twice", part.trim_end_matches(['+', '-']))));
        }
    }
    Ok(target)
}

fn parse_arch(name: &str) -> Option<Arch> {
    let name = name.replace('_', "-");
    if let Some(rest) = name.strip_prefix("gfx") {
        return match rest.strip_suffix("-generic") {
            _ if rest == "8" || rest == "8-generic" => Some(Arch::Gfx8),
            Some(version) => parse_generic(version),
            None => parse_chip(rest),
        };
    }
    for (prefix, ptx) in [("sm", false), ("compute", true)] {
        if let Some(rest) = name.strip_prefix(prefix) {
            return parse_nvidia(rest.strip_prefix('-').unwrap_or(rest), ptx);
        }
    }
    parse_number(&name)
}

fn by_alias(name: &str) -> Option<Target> {
    PROCESSORS.iter().find(|processor| processor.aliases.contains(&name)).map(Processor::target)
}

/// Digits alone: `str::parse` would take a sign too.
fn decimal<T: FromStr>(text: &str) -> Option<T> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

fn parse_generic(version: &str) -> Option<Arch> {
    Some(match version.split_once('-') {
        Some((major, minor)) => Arch::Generic { major: decimal(major)?, minor: Some(decimal(minor)?) },
        None => Arch::Generic { major: decimal(version)?, minor: None },
    })
}

/// A decimal major, then one hexadecimal digit each for the minor and the stepping.
fn parse_chip(digits: &str) -> Option<Arch> {
    let ([b'0'..=b'9', minor, _] | [b'1'..=b'9', b'0'..=b'9', minor, _]) = digits.as_bytes() else { return None };
    minor.is_ascii_hexdigit().then(|| u16::from_str_radix(digits, 16).ok().map(Arch::Chip))?
}

fn parse_nvidia(rest: &str, ptx: bool) -> Option<Arch> {
    let (digits, scope) = match (rest.strip_suffix('a'), rest.strip_suffix('f')) {
        (Some(digits), _) => (digits, Scope::Exact),
        (_, Some(digits)) => (digits, Scope::Family),
        _ => (rest, Scope::Plain),
    };
    let capability = decimal(digits).filter(|capability| (10..1000).contains(capability))?;
    Some(Arch::Nvidia { ptx, capability, scope })
}

/// `9.0.10` as in an override variable, `90010` as the kernel driver has it, `910` as in HIP 5's `gcnArch`, or `90a`.
fn parse_number(text: &str) -> Option<Arch> {
    let (major, minor, stepping) = match (text.splitn(3, '.').collect::<Vec<_>>().as_slice(), decimal::<u32>(text)) {
        (&[major, minor, stepping], _) => (decimal(major)?, decimal(minor)?, decimal(stepping)?),
        (_, Some(number @ 10_000..)) => (number / 10_000, number / 100 % 100, number % 100),
        (_, Some(number @ (910 | 912))) => (9, 0, number - 900),
        _ => return parse_chip(text),
    };
    (minor < 16 && stepping < 16).then(|| parse_chip(&format!("{major}{minor:x}{stepping:x}")))?
}

/// What to write in place of a name that is none.
fn hint(name: &str) -> String {
    if name == "amdgcnspirv" {
        return "SPIR-V is not supported; write family targets such as gfx11-generic".into();
    }
    // Code names such as navi31, and a chip's name with more around it, as in gfx950-dcgpu.
    let squeezed = |text: &str| text.to_ascii_lowercase().replace([' ', '-', '_'], "");
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let is_meant = |row: &&Processor| {
        let is_inside = words.contains(&row.target().to_string().as_str()) && !words.contains(&"generic");
        is_inside || row.code_names.split(", ").any(|code| !code.is_empty() && squeezed(code) == squeezed(name))
    };
    let meant: Vec<_> = PROCESSORS.iter().filter(is_meant).map(|row| row.target().to_string()).collect();
    if !meant.is_empty() {
        return format!("if it means {}, write that", meant.join(", "));
    }
    // Patterns such as gfx110X and gfx94X-dcgpu, and stumps such as gfx11 and gfx10-3.
    let digits = name.strip_prefix("gfx").unwrap_or_default().split(['x', '*', '?']).next().unwrap_or_default();
    let prefix = format!("gfx{}", digits.replace(['-', '.'], "").trim_end_matches("generic"));
    let mut covering = Vec::new();
    for processor in PROCESSORS.iter().filter(|row| !row.retired && row.target().to_string().starts_with(&prefix)) {
        let target = processor.generic().unwrap_or(processor.target()).to_string();
        if !covering.contains(&target) {
            covering.push(target);
        }
    }
    if prefix == "gfx" || covering.is_empty() {
        "expected a name such as gfx1100, gfx90a:xnack-, gfx11-generic, gfx8 or sm_90".into()
    } else {
        format!("to cover the GPUs whose names start with {prefix}, write {}", covering.join(", "))
    }
}
