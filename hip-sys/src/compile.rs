//! One compilation through an [`RtcTable`], for `hip::rtc` and `hip-build`.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr::{null, null_mut};

use crate::{MissingSymbol, RtcTable, hiprtcProgram, hiprtcResult};

/// All that the compiler is given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// The source's file name.
    pub name: String,
    /// The source.
    pub source: String,
    /// The text of each header in memory, by its path.
    pub headers: BTreeMap<String, String>,
    /// The compiler's arguments.
    pub options: Vec<String>,
    /// The C++ names to instantiate.
    pub name_expressions: Vec<String>,
    /// The names whose symbols are wanted. To hipRTC `&k` is `k`, and it must not be given both.
    pub names_to_lower: Vec<String>,
}

/// What the compiler made.
#[derive(Debug, PartialEq)]
pub struct Output {
    /// The code object.
    pub code: Vec<u8>,
    /// The warnings.
    pub log: String,
    /// One for each of [`Request::names_to_lower`].
    pub lowered_names: Vec<String>,
}

/// Why it made nothing.
#[derive(Debug, PartialEq)]
pub struct Failure {
    /// In a few words.
    pub why: String,
    /// All that the compiler printed.
    pub log: String,
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self { why, log: String::new() }
    }
}

impl From<MissingSymbol> for Failure {
    fn from(error: MissingSymbol) -> Self {
        error.to_string().into()
    }
}

impl Request {
    /// Refuses a text that C cannot take.
    pub fn check(&self) -> Result<(), String> {
        self.texts().map(drop)
    }

    fn texts(&self) -> Result<[Strings; 6], String> {
        Ok([
            Strings::new("the source or its name", [&self.source, &self.name])?,
            Strings::new("a header's path", self.headers.keys())?,
            Strings::new("a header", self.headers.values())?,
            Strings::new("an option", &self.options)?,
            Strings::new("a name expression", &self.name_expressions)?,
            Strings::new("a name expression", &self.names_to_lower)?,
        ])
    }

    /// Compiles on this thread.
    ///
    /// # Safety
    /// For hipRTC, no text may be empty, it must know the target, and options that reach LLVM must be right.
    pub unsafe fn run(&self, table: &RtcTable) -> Result<Output, Failure> {
        let [source, paths, headers, options, expressions, to_lower] = self.texts()?;
        let mut program = Program { table, handle: null_mut() };
        // SAFETY: all are C strings that outlive the program, and there are as many paths as headers. Each buffer has the
        // size that was reported.
        unsafe {
            let (text, name) = (source.pointers[0], source.pointers[1]);
            let status = table.hiprtcCreateProgram(
                &mut program.handle,
                text,
                name,
                paths.count,
                headers.as_ptr(),
                paths.as_ptr(),
            )?;
            program.check(status)?;
            let handle = program.handle;
            for &expression in &expressions.pointers {
                program.check(table.hiprtcAddNameExpression(handle, expression)?)?;
            }
            let status = table.hiprtcCompileProgram(handle, options.count, options.as_ptr())?;

            let mut size = 0;
            program.check(table.hiprtcGetProgramLogSize(handle, &mut size)?)?;
            // hipRTC does not count the NUL, and NVRTC does.
            let mut log = vec![0u8; size + 1];
            program.check(table.hiprtcGetProgramLog(handle, log.as_mut_ptr().cast())?)?;
            let log = String::from_utf8_lossy(&log).replace('\0', "").trim_end().to_owned();
            let failed = |why: String| Failure { why, log: log.clone() };
            program.check(status).map_err(failed)?;

            size = 0;
            table.hiprtcGetCodeSize(handle, &mut size)?;
            if size == 0 {
                return Err(failed("its options leave no loadable code".into()));
            }
            let mut code = vec![0u8; size];
            program.check(table.hiprtcGetCode(handle, code.as_mut_ptr().cast())?)?;

            let mut lowered_names = Vec::new();
            for (text, &expression) in self.names_to_lower.iter().zip(&to_lower.pointers) {
                let mut name = null();
                let status = table.hiprtcGetLoweredName(handle, expression, &mut name)?;
                if status != hiprtcResult::HIPRTC_SUCCESS || name.is_null() {
                    return Err(failed(format!("the name expression `{text}` has no symbol")));
                }
                lowered_names.push(CStr::from_ptr(name).to_string_lossy().into_owned());
            }
            Ok(Output { code, log, lowered_names })
        }
    }
}

struct Program<'a> {
    table: &'a RtcTable,
    handle: hiprtcProgram,
}

impl Program<'_> {
    fn check(&self, status: hiprtcResult) -> Result<(), String> {
        if status == hiprtcResult::HIPRTC_SUCCESS {
            return Ok(());
        }
        // SAFETY: the call gives null or a static string.
        match unsafe { self.table.hiprtcGetErrorString(status) } {
            // SAFETY: likewise.
            Ok(text) if !text.is_null() => Err(unsafe { CStr::from_ptr(text) }.to_string_lossy().into()),
            _ => Err(format!("error {}", status.0)),
        }
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: the program is ours, and is not used again.
            let _ = unsafe { self.table.hiprtcDestroyProgram(&mut self.handle) };
        }
    }
}

/// An array of C strings.
struct Strings {
    _owned: Vec<CString>,
    pointers: Vec<*const c_char>,
    count: c_int,
}

impl Strings {
    fn new<'a>(what: &str, texts: impl IntoIterator<Item = &'a String>) -> Result<Self, String> {
        let owned: Result<Vec<_>, _> = texts.into_iter().map(|text| CString::new(text.as_str())).collect();
        let owned = owned.map_err(|error| format!("{what} has a NUL at byte {}", error.nul_position()))?;
        let count = owned.len().try_into().map_err(|_| format!("{what} is given too many times"))?;
        Ok(Self { pointers: owned.iter().map(|text| text.as_ptr()).collect(), _owned: owned, count })
    }

    fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }
}

/// Runs `work` on a thread with the stack that a compiler needs. Both recurse once for each term of an expression, and
/// a sum of a few thousand terms overflows the 2 MiB of an ordinary thread.
pub fn on_a_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().name("hip-rtc".into()).stack_size(512 << 20).spawn_scoped(scope, work)?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
