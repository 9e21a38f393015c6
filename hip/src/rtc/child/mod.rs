//! Compiling in a child process, since LLVM answers some valid sources by ending the process that it runs in.
//!
//! A fork could inherit a held lock, and a library has no program of its own to start. So the child is this same
//! executable, in which a constructor serves one request and exits before `main`.

#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(windows), path = "linux.rs")]
mod system;
mod wire;

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hip_sys::compile::{Failure, Output, Request, on_a_large_stack};

use super::installation::Installation;

const MARK: &str = "HIP_RS_COMPILER_PROCESS";
/// What the child prints once it has the compiler loaded. Whatever ends it later is the compiler's doing.
const READY: &[u8] = b"\0ready\0";
/// What it prints after the compiler's own text, which has no NUL, and before its reply.
const DONE: &[u8] = b"\0done\0";

static CONSTRUCTOR_RAN: AtomicBool = AtomicBool::new(false);

/// The section's name puts it ahead of the program's own constructors.
#[used]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCT"))]
#[cfg_attr(not(windows), unsafe(link_section = ".init_array.00101"))]
static CONSTRUCTOR: extern "C" fn() = serve_if_asked;

extern "C" fn serve_if_asked() {
    CONSTRUCTOR_RAN.store(true, Relaxed);
    if std::env::var_os(MARK).is_some() && system::become_server() {
        // SAFETY: the program has started no thread yet. A tool that the compiler runs must not take itself for a server.
        unsafe { std::env::remove_var(MARK) };
        let _ = on_a_large_stack(serve);
        system::exit_at_once();
    }
}

fn serve() -> Option<()> {
    let print = |bytes: &[u8]| io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()).ok();
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).ok()?;
    let (installation, request) = wire::decode_request(&bytes)?;
    // SAFETY: the parent has opened the same files.
    let table = unsafe { installation.open() }.ok()?;
    print(READY)?;
    // SAFETY: the parent checked the request, and this process holds nothing that a mistake could damage.
    let reply = unsafe { request.run(&table) };
    print(&[DONE, &wire::encode_reply(&reply)].concat())
}

/// Compiles in a new process. `None` means that none could be started, and nothing was compiled.
pub fn run(installation: &Installation, request: &Request) -> Option<Result<Output, Failure>> {
    if !CONSTRUCTOR_RAN.load(Relaxed) {
        return None;
    }
    // Taking its address also keeps the linker from dropping the constructor.
    let (command, _needed_by_command) = system::command(std::hint::black_box(&raw const CONSTRUCTOR).cast())?;
    let (output, status) = exchange(command, &wire::encode_request(installation, request))
        .inspect_err(|error| log::debug!("could not start a process for the compiler: {error}"))
        .ok()?;
    let (_, output) = split(&output, READY)?;
    let (printed, reply) = split(output, DONE).unwrap_or((output, &[]));
    Some(wire::decode_reply(reply).unwrap_or_else(|| {
        let log = String::from_utf8_lossy(printed).trim().into();
        Err(Failure { why: format!("the compiler crashed, {status}"), log })
    }))
}

/// All that the child printed, and how it ended.
fn exchange(mut command: Command, request: &[u8]) -> io::Result<(Vec<u8>, String)> {
    let (mut reader, writer) = io::pipe()?;
    let mut child = command.env(MARK, "1").stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    // It holds our copies of the child's end, which would keep the pipe open.
    drop(command);
    let mut output = Vec::new();
    // A child that dies leaves its reply short, which says all that an error here would.
    let _ = child.stdin.take().map(|mut input| input.write_all(request));
    let _ = reader.read_to_end(&mut output);
    // Waiting fails in a program that ignores SIGCHLD.
    Ok((output, child.wait().map_or("status unknown".into(), |status| status.to_string())))
}

fn split<'a>(bytes: &'a [u8], marker: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let at = bytes.windows(marker.len()).position(|window| window == marker)?;
    Some((&bytes[..at], &bytes[at + marker.len()..]))
}
