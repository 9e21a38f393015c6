//! What went wrong in a kernel, and where.

use std::fmt;

use super::FaultKind;

/// A fault, or a mistake that a [`Check`](super::Check) found. Its text holds all of its fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Its class.
    pub kind: FaultKind,
    /// The kernel's name.
    pub kernel: String,
    /// The processor that ran it.
    pub processor: &'static str,
    /// What happened, without the kernel and the sites.
    pub message: String,
    /// Where it happened, and then what else had a part in it, such as the earlier access of a race.
    /// A launch that could not start has none.
    pub sites: Vec<Site>,
    /// The global address of a bad access.
    pub address: Option<u64>,
    /// The kernel's parameter that points there or nearby: its name, or else its position from 1.
    pub argument: Option<String>,
}

/// One thread at one instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// What it did there, such as "written". It is empty where the message says it all.
    pub action: &'static str,
    /// `blockIdx`.
    pub block: [u32; 3],
    /// `threadIdx`.
    pub thread: [u32; 3],
    /// The instruction's source line, then those of the inlined calls that led to it. It is empty without line tables.
    pub lines: Vec<Line>,
    /// The lines may be a neighbour's: the compiler merged several instructions, or grouped loads under one line.
    pub is_approximate: bool,
    /// The instruction's distance in bytes from the kernel's first.
    pub offset: i64,
    /// The instruction in assembly language, if it could be decoded.
    pub instruction: Option<String>,
}

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Line {
    /// The path that the compiler recorded.
    pub file: String,
    /// Counted from 1.
    pub number: u32,
}

impl Line {
    /// Whether it lies in the headers or libraries of HIP, clang or Rust, and so is not where a user would look.
    pub fn is_in_library(&self) -> bool {
        const FOLDERS: [&str; 6] =
            ["/hip-headers/", "/include/hip/", "/lib/clang/", "/library/core/", "/hip-device/", "/include/c++/"];
        let path = format!("/{}", self.file.replace('\\', "/"));
        FOLDERS.iter().any(|folder| path.contains(folder)) || path.ends_with("/hiprtc_runtime.h")
    }
}

/// The innermost of these lines that is the user's own, or else the outermost.
pub(super) fn own_line(lines: &[Line]) -> Option<&Line> {
    lines.iter().find(|line| !line.is_in_library()).or(lines.last())
}

impl Site {
    /// The innermost line outside the headers and libraries of HIP, clang and Rust.
    pub fn line(&self) -> Option<&Line> {
        own_line(&self.lines)
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.number)
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([x, y, z], [bx, by, bz]) = (self.thread, self.block);
        if !self.action.is_empty() {
            write!(f, "{} ", self.action)?;
        }
        write!(f, "in thread ({x}, {y}, {z}) of block ({bx}, {by}, {bz}), ")?;
        let (own, at) = (self.line(), if self.is_approximate { "near" } else { "at" });
        for (depth, line) in self.lines.iter().skip_while(|&line| Some(line) != own).enumerate() {
            write!(f, "{} {line}, ", if depth == 0 { at } else { "called from" })?;
        }
        write!(f, "at entry{}{:#x}", if self.offset < 0 { '-' } else { '+' }, self.offset.unsigned_abs())?;
        self.instruction.iter().try_for_each(|text| write!(f, ": `{text}`"))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel `{}` on {}: {}", self.kernel, self.processor, self.message)?;
        self.sites.iter().try_for_each(|site| write!(f, "; {site}"))?;
        match self.kind {
            FaultKind::Check(check) => write!(f, " [check `{check}`]"),
            _ => Ok(()),
        }
    }
}

impl std::error::Error for Finding {}

impl Finding {
    /// The global address of a bad access.
    pub fn address(&self) -> Option<u64> {
        self.address
    }
}
