//! What `#[kernel]` records about each kernel. `Entry` in hip-device writes it.

use super::ir;

const PREFIX: &str = "@__hip_description_";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Kernel {
    pub name: String,
    pub is_safe: bool,
    /// The most dimensions that its grid may have.
    pub dimensions: usize,
    pub block: Option<[usize; 3]>,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Parameter {
    pub name: String,
    pub kind: Kind,
    /// The type of the value, or of the elements, as `core::any::type_name` gives it.
    pub element: String,
    pub size: usize,
    pub align: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Value,
    Pointer,
    MutablePointer,
    Slice,
    Atomics,
    Elements,
    Rows,
    Matrix,
    Shared,
}

pub(super) fn is_description(line: &str) -> bool {
    line.starts_with(PREFIX)
}

/// The kernels of a module, in the order of their names.
pub(super) fn all_in(module: &str) -> Result<Vec<Kernel>, String> {
    let descriptions = module.lines().filter_map(|line| line.strip_prefix(PREFIX));
    let kernels: Option<Vec<_>> = descriptions.map(Kernel::parse).collect();
    let mut kernels = kernels.ok_or("the crate's hip-device is not of the same release as this hip-build")?;
    kernels.sort_by(|left, right| left.name.cmp(&right.name));
    if kernels.is_empty() {
        return Err("the crate has no kernel; mark one with `#[kernel]`".into());
    }
    Ok(kernels)
}

/// Alignment is left out, since AMD's target aligns `u128` less strictly than any host.
pub(super) fn agree(left: &[Kernel], right: &[Kernel]) -> bool {
    let [left, right] = [left, right].map(|kernels| {
        let mut kernels = kernels.to_vec();
        kernels.iter_mut().flat_map(|kernel| &mut kernel.parameters).for_each(|parameter| parameter.align = 0);
        kernels
    });
    left == right
}

impl Kernel {
    /// The line reads `name = constant [4096 x i8] c"..."`.
    fn parse(line: &str) -> Option<Self> {
        let text = ir::unescape(line.split('"').nth(1)?)?;
        let fields = Vec::from_iter(text.trim_end_matches('\0').split_terminator('\t'));
        let ([parameters @ .., [safety, dimensions, x, y, z]], []) = fields.as_chunks() else { return None };
        let block = [x.parse().ok()?, y.parse().ok()?, z.parse().ok()?];
        Some(Self {
            name: line.split_once(' ')?.0.into(),
            is_safe: *safety == "safe",
            dimensions: dimensions.parse().ok()?,
            block: (block != [0; 3]).then_some(block),
            parameters: parameters.iter().map(Parameter::parse).collect::<Option<_>>()?,
        })
    }
}

impl Parameter {
    fn parse(&[name, kind, size, align, element]: &[&str; 5]) -> Option<Self> {
        let kind = match kind {
            "value" => Kind::Value,
            "pointer" => Kind::Pointer,
            "mutable-pointer" => Kind::MutablePointer,
            "slice" => Kind::Slice,
            "atomics" => Kind::Atomics,
            "elements" => Kind::Elements,
            "rows" => Kind::Rows,
            "matrix" => Kind::Matrix,
            "shared" => Kind::Shared,
            _ => return None,
        };
        Some(Self {
            name: name.into(),
            kind,
            element: element.into(),
            size: size.parse().ok()?,
            align: align.parse().ok()?,
        })
    }
}
