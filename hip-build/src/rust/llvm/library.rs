//! LLVM's C interface.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, PoisonError};
use std::{ptr, slice, thread};

use super::{Machine, Product};

type Handle = *mut c_void;
type Message = *mut c_char;
type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// LLVM recurses deeply over large functions.
const STACK_BYTES: usize = 64 << 20;

hip_sys::function_table! {
    pub(in crate::rust) struct Library;
    pub fn LLVMInitializeAMDGPUTargetInfo();
    pub fn LLVMInitializeAMDGPUTarget();
    pub fn LLVMInitializeAMDGPUTargetMC();
    pub fn LLVMInitializeAMDGPUAsmPrinter();
    pub fn LLVMInitializeAMDGPUAsmParser();
    pub fn LLVMInitializeNVPTXTargetInfo();
    pub fn LLVMInitializeNVPTXTarget();
    pub fn LLVMInitializeNVPTXTargetMC();
    pub fn LLVMInitializeNVPTXAsmPrinter();
    pub fn LLVMParseCommandLineOptions(count: c_int, words: *const *const c_char, overview: *const c_char);
    pub fn LLVMInstallFatalErrorHandler(handler: unsafe extern "C" fn(*const c_char));
    pub fn LLVMContextCreate() -> Handle;
    pub fn LLVMContextDispose(context: Handle);
    pub fn LLVMContextSetDiagnosticHandler(context: Handle, handler: unsafe extern "C" fn(Handle, Handle), data: Handle);
    pub fn LLVMGetDiagInfoSeverity(diagnostic: Handle) -> c_int;
    pub fn LLVMGetDiagInfoDescription(diagnostic: Handle) -> Message;
    pub fn LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes: *const u8, len: usize, name: *const c_char) -> Handle;
    pub fn LLVMGetBufferStart(buffer: Handle) -> *const u8;
    pub fn LLVMGetBufferSize(buffer: Handle) -> usize;
    pub fn LLVMDisposeMemoryBuffer(buffer: Handle);
    pub fn LLVMParseIRInContext(context: Handle, buffer: Handle, module: *mut Handle, error: *mut Message) -> c_int;
    pub fn LLVMVerifyModule(module: Handle, action: c_int, error: *mut Message) -> c_int;
    pub fn LLVMPrintModuleToString(module: Handle) -> Message;
    pub fn LLVMDisposeMessage(message: Message);
    pub fn LLVMGetTargetFromTriple(triple: *const c_char, target: *mut Handle, error: *mut Message) -> c_int;
    pub fn LLVMCreateTargetMachine(
        target: Handle,
        triple: *const c_char,
        processor: *const c_char,
        features: *const c_char,
        level: c_int,
        relocation: c_int,
        code_model: c_int,
    ) -> Handle;
    pub fn LLVMDisposeTargetMachine(machine: Handle);
    pub fn LLVMTargetMachineEmitToMemoryBuffer(
        machine: Handle,
        module: Handle,
        is_object: c_int,
        error: *mut Message,
        buffer: *mut Handle,
    ) -> c_int;
    pub fn LLVMCreatePassBuilderOptions() -> Handle;
    pub fn LLVMPassBuilderOptionsSetSLPVectorization(options: Handle, is_on: c_int);
    pub fn LLVMDisposePassBuilderOptions(options: Handle);
    pub fn LLVMRunPasses(module: Handle, passes: *const c_char, machine: Handle, options: Handle) -> Handle;
    pub fn LLVMGetErrorMessage(error: Handle) -> Message;
}

thread_local! {
    /// Where a worker sends its outcome. The first that is sent counts.
    static OUTCOME: RefCell<Option<Sender<Result<Vec<u8>>>>> = const { RefCell::new(None) };
}

fn send(outcome: Result<Vec<u8>>) -> bool {
    OUTCOME.take().is_some_and(|sender| sender.send(outcome).is_ok())
}

/// A handle, and the function that frees it.
struct Owned(Handle, Option<unsafe extern "C" fn(Handle)>);

impl Drop for Owned {
    fn drop(&mut self) {
        if let Some(free) = self.1 {
            // SAFETY: the two belong together, and the library is never unloaded.
            unsafe { free(self.0) }
        }
    }
}

impl Library {
    /// LLVM's options belong to the process, so a library is opened once and keeps the first that it is given.
    pub fn open(path: &Path, options: &[String]) -> Result<&'static Self> {
        static OPEN: Mutex<BTreeMap<PathBuf, &'static Library>> = Mutex::new(BTreeMap::new());
        let path = path.canonicalize()?;
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(library) = open.get(&path) {
            return Ok(library);
        }
        let words = Vec::from_iter(["hip-build"].into_iter().chain(options.iter().map(String::as_str)).map(c_string));
        let words = Vec::from_iter(words.iter().map(|word| word.as_ptr()));
        // SAFETY: the file is the LLVM of the user's compiler. The lock keeps other threads out while it is set up.
        let llvm = unsafe {
            let llvm = Self::from_library(&hip_sys::Library::open("LLVM", c"LLVMRunPasses", [&path])?);
            llvm.LLVMInitializeAMDGPUTargetInfo()?;
            llvm.LLVMInitializeAMDGPUTarget()?;
            llvm.LLVMInitializeAMDGPUTargetMC()?;
            llvm.LLVMInitializeAMDGPUAsmPrinter()?;
            llvm.LLVMInitializeAMDGPUAsmParser()?;
            llvm.LLVMInitializeNVPTXTargetInfo()?;
            llvm.LLVMInitializeNVPTXTarget()?;
            llvm.LLVMInitializeNVPTXTargetMC()?;
            llvm.LLVMInitializeNVPTXAsmPrinter()?;
            llvm.LLVMInstallFatalErrorHandler(give_up)?;
            llvm.LLVMParseCommandLineOptions(words.len() as c_int, words.as_ptr(), c"".as_ptr())?;
            llvm
        };
        Ok(open.entry(path).or_insert(Box::leak(Box::new(llvm))))
    }

    /// Runs `passes` over a module, and gives the product, or else the module's text.
    pub fn process(
        &'static self,
        ir: &str,
        machine: &Machine,
        passes: &str,
        product: Option<Product>,
    ) -> Result<Vec<u8>> {
        let (ir, machine, passes) = (ir.to_string(), machine.clone(), passes.to_string());
        let (sender, receiver) = mpsc::channel();
        let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            OUTCOME.set(Some(sender));
            let errors = RefCell::new(Vec::new());
            let bytes = self.process_here(&ir, &machine, &passes, product, &(self, &errors));
            send(if errors.borrow().is_empty() { bytes } else { Err(errors.take().join("\n").into()) });
        });
        worker?;
        receiver.recv()?
    }

    fn process_here(
        &self,
        ir: &str,
        machine: &Machine,
        passes: &str,
        product: Option<Product>,
        errors: &Errors,
    ) -> Result<Vec<u8>> {
        const RETURN_STATUS: c_int = 2;
        const AGGRESSIVE: c_int = 3;
        const POSITION_INDEPENDENT: c_int = 2;
        const DEFAULT_CODE_MODEL: c_int = 0;
        let [triple, processor, features, passes] =
            [machine.triple, &machine.processor, &machine.features, passes].map(c_string);
        let [mut module, mut target, mut output] = [ptr::null_mut(); 3];
        let mut message = ptr::null_mut();

        // SAFETY: each call gets live handles of the kinds that it takes. The parser frees its buffer, and the context
        // its module. The context is this thread's alone, and `errors` outlives it.
        unsafe {
            let context = Owned(self.LLVMContextCreate()?, self.LLVMContextDispose);
            self.LLVMContextSetDiagnosticHandler(context.0, collect, ptr::from_ref(errors).cast_mut().cast())?;
            let text = self.LLVMCreateMemoryBufferWithMemoryRangeCopy(ir.as_ptr(), ir.len(), c"kernels".as_ptr())?;
            self.check(self.LLVMParseIRInContext(context.0, text, &mut module, &mut message)?, &mut message)?;
            self.check(self.LLVMVerifyModule(module, RETURN_STATUS, &mut message)?, &mut message)?;

            self.check(self.LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message)?, &mut message)?;
            let machine = self.LLVMCreateTargetMachine(
                target,
                triple.as_ptr(),
                processor.as_ptr(),
                features.as_ptr(),
                AGGRESSIVE,
                POSITION_INDEPENDENT,
                DEFAULT_CODE_MODEL,
            )?;
            let machine = Owned(machine, self.LLVMDisposeTargetMachine);
            let options = Owned(self.LLVMCreatePassBuilderOptions()?, self.LLVMDisposePassBuilderOptions);
            self.LLVMPassBuilderOptionsSetSLPVectorization(options.0, 1)?;
            let error = self.LLVMRunPasses(module, passes.as_ptr(), machine.0, options.0)?;
            if !error.is_null() {
                return Err(CStr::from_ptr(self.LLVMGetErrorMessage(error)?).to_string_lossy().into());
            }

            let Some(product) = product else {
                return Ok(self.take_text(self.LLVMPrintModuleToString(module)?).into());
            };
            let is_object = matches!(product, Product::Object).into();
            let status =
                self.LLVMTargetMachineEmitToMemoryBuffer(machine.0, module, is_object, &mut message, &mut output)?;
            self.check(status, &mut message)?;
            let output = Owned(output, self.LLVMDisposeMemoryBuffer);
            Ok(slice::from_raw_parts(self.LLVMGetBufferStart(output.0)?, self.LLVMGetBufferSize(output.0)?).to_vec())
        }
    }

    /// # Safety
    /// `message` is null, or one of LLVM's.
    unsafe fn check(&self, status: c_int, message: &mut Message) -> Result<()> {
        // SAFETY: as the caller promises.
        let text = unsafe { self.take_text(std::mem::take(message)) };
        if status == 0 { Ok(()) } else { Err(text.into()) }
    }

    /// # Safety
    /// `message` is null, or one of LLVM's, which is not used again.
    unsafe fn take_text(&self, message: Message) -> String {
        if message.is_null() {
            return String::new();
        }
        // SAFETY: as the caller promises.
        unsafe {
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            let _ = self.LLVMDisposeMessage(message);
            text
        }
    }
}

/// The errors that LLVM reports and carries on from, such as too much shared memory.
type Errors<'a> = (&'a Library, &'a RefCell<Vec<String>>);

/// # Safety
/// `errors` points at this thread's [`Errors`].
unsafe extern "C" fn collect(diagnostic: Handle, errors: Handle) {
    const ERROR: c_int = 0;
    // SAFETY: as the caller promises, and LLVM passes a live diagnostic.
    unsafe {
        let (llvm, list) = *errors.cast::<Errors>();
        if llvm.LLVMGetDiagInfoSeverity(diagnostic) == Ok(ERROR) {
            list.borrow_mut().push(llvm.take_text(llvm.LLVMGetDiagInfoDescription(diagnostic).unwrap_or_default()));
        }
    }
}

/// LLVM ends the process when this returns, so the worker reports the error and stays here.
///
/// # Safety
/// `reason` is a C string.
unsafe extern "C" fn give_up(reason: *const c_char) {
    // SAFETY: as the caller promises.
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    if send(Err(format!("LLVM cannot compile this for a GPU: {reason}").into())) {
        loop {
            thread::park();
        }
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}
