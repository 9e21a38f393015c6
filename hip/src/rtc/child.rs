//! Compiling in a child process, since LLVM answers some valid sources by ending the process that it runs in.
//!
//! A fork could inherit a held lock, and a library has no program of its own to start. So the child is this same
//! executable, in which a constructor serves one request and exits before `main`.

use std::ffi::{OsStr, c_void};
use std::io::{self, Read, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use hip_sys::compile::{Failure, Output, Request, on_a_large_stack};

use super::installation::Installation;

const MARK: &str = "HIP_RS_COMPILER_PROCESS";
/// What the child says once it has the compiler loaded. Whatever ends it later is the compiler's doing.
const READY: u8 = b'!';

static CONSTRUCTOR_RAN: AtomicBool = AtomicBool::new(false);

/// The number puts it ahead of the program's own constructors.
#[used]
#[unsafe(link_section = ".init_array.00101")]
static CONSTRUCTOR: extern "C" fn() = serve_if_asked;

extern "C" fn serve_if_asked() {
    CONSTRUCTOR_RAN.store(true, Relaxed);
    if std::env::var_os(MARK).is_some() && !is_privileged() {
        // SAFETY: the parent made standard input our socket, and nothing else has run that could own it.
        let socket = unsafe { UnixStream::from_raw_fd(0) };
        let served = on_a_large_stack(|| serve(socket));
        // SAFETY: this ends the process, without the exit handlers of a program that never started.
        unsafe { libc::_exit(i32::from(!matches!(served, Ok(Some(()))))) }
    }
}

fn serve(mut socket: UnixStream) -> Option<()> {
    let mut bytes = Vec::new();
    socket.read_to_end(&mut bytes).ok()?;
    let (installation, request) = decode_request(&bytes)?;
    // SAFETY: the parent has opened the same files.
    let table = unsafe { installation.open() }.ok()?;
    socket.write_all(&[READY]).ok()?;
    // SAFETY: the parent checked the request, and this process holds nothing that a mistake could damage.
    let reply = match unsafe { request.run(&table) } {
        Ok(Output { code, log, lowered_names }) => encode(&[vec![&code, log.as_bytes()], as_bytes(&lowered_names)]),
        Err(Failure { why, log }) => encode(&[vec![why.as_bytes(), log.as_bytes()]]),
    };
    socket.write_all(&reply).ok()
}

/// Compiles in a new process. `None` means that none could be started, and nothing was compiled.
pub fn run(installation: &Installation, request: &Request) -> Option<Result<Output, Failure>> {
    if !can_start_itself() {
        return None;
    }
    let (reply, printed, status) = exchange(&encode_request(installation, request))
        .inspect_err(|error| log::debug!("could not start a process for the compiler: {error}"))
        .ok()?;
    let crash = || Failure { why: format!("the compiler crashed, {status}"), log: printed.trim().into() };
    Some(decode_reply(reply.strip_prefix(&[READY])?).unwrap_or_else(|| Err(crash())))
}

/// The child's reply, what it printed, and how it ended.
fn exchange(request: &[u8]) -> io::Result<(Vec<u8>, String, String)> {
    let (mut socket, theirs) = UnixStream::pair()?;
    let (mut printed, printer) = io::pipe()?;
    // The command is dropped at once, and with it our copies of the child's ends.
    let mut child = Command::new("/proc/self/exe")
        .arg0("hip-rtc")
        .env(MARK, "1")
        .stdin(OwnedFd::from(theirs))
        .stdout(printer.try_clone()?)
        .stderr(printer)
        .spawn()?;
    let exchanged = thread::scope(|scope| {
        let listener = thread::Builder::new().spawn_scoped(scope, || {
            let mut text = Vec::new();
            let _ = printed.read_to_end(&mut text);
            String::from_utf8_lossy(&text).into_owned()
        })?;
        let mut reply = Vec::new();
        // A child that dies leaves the reply short, which says all that an error here would.
        let _ = socket.write_all(request);
        let _ = socket.shutdown(Shutdown::Write);
        let _ = socket.read_to_end(&mut reply);
        io::Result::Ok((reply, listener.join().unwrap_or_default()))
    });
    drop(socket);
    // Waiting fails in a program that ignores SIGCHLD.
    let status = child.wait().map_or("status unknown".into(), |status| status.to_string());
    exchanged.map(|(reply, printed)| (reply, printed, status))
}

/// Whether starting `/proc/self/exe` is sure to reach the constructor, and never the program's `main`. That is not so
/// if this crate is in a shared library, as in a Python module, or if the program was started through `ld.so`.
fn can_start_itself() -> bool {
    let file_of = |address: *const c_void| {
        let mut info = MaybeUninit::uninit();
        // SAFETY: `dladdr` takes any address, and fills `info` unless it returns 0.
        unsafe { (libc::dladdr(address, info.as_mut_ptr()) != 0).then(|| info.assume_init().dli_fbase) }
    };
    // SAFETY: `getauxval` takes any key.
    let [entry, loader] = [libc::AT_ENTRY, libc::AT_BASE].map(|key| unsafe { libc::getauxval(key) });
    let ours = file_of(std::hint::black_box(&CONSTRUCTOR) as *const _ as _);
    CONSTRUCTOR_RAN.load(Relaxed) && !is_privileged() && loader != 0 && ours.is_some() && ours == file_of(entry as _)
}

/// A set-user-ID program must not load libraries that its caller names.
fn is_privileged() -> bool {
    // SAFETY: `getauxval` takes any key.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

fn encode_request(installation: &Installation, request: &Request) -> Vec<u8> {
    let Request { name, source, headers, options, name_expressions, names_to_lower } = request;
    encode(&[
        installation.files().iter().map(|path| path.as_os_str().as_bytes()).collect(),
        as_bytes([name, source]),
        as_bytes(headers.keys()),
        as_bytes(headers.values()),
        as_bytes(options),
        as_bytes(name_expressions),
        as_bytes(names_to_lower),
    ])
}

fn decode_request(bytes: &[u8]) -> Option<(Installation, Request)> {
    let [files, program, paths, headers, options, name_expressions, names_to_lower] = decode(bytes)?.try_into().ok()?;
    let [name, source] = as_texts(program).try_into().ok()?;
    let request = Request {
        name,
        source,
        headers: as_texts(paths).into_iter().zip(as_texts(headers)).collect(),
        options: as_texts(options),
        name_expressions: as_texts(name_expressions),
        names_to_lower: as_texts(names_to_lower),
    };
    Some((Installation::of_files(files.iter().map(|path| OsStr::from_bytes(path).into()).collect())?, request))
}

fn decode_reply(bytes: &[u8]) -> Option<Result<Output, Failure>> {
    let mut lists = decode(bytes)?.into_iter();
    let [first, log] = lists.next()?.try_into().ok()?;
    let log = String::from_utf8_lossy(log).into();
    Some(match lists.next() {
        Some(names) => Ok(Output { code: first.into(), log, lowered_names: as_texts(names) }),
        None => Err(Failure { why: String::from_utf8_lossy(first).into(), log }),
    })
}

fn as_bytes<'a>(texts: impl IntoIterator<Item = &'a String>) -> Vec<&'a [u8]> {
    texts.into_iter().map(String::as_bytes).collect()
}

fn as_texts(list: Vec<&[u8]>) -> Vec<String> {
    list.into_iter().map(|bytes| String::from_utf8_lossy(bytes).into()).collect()
}

/// Lists of byte strings, with a length before the whole, each list and each string.
fn encode(lists: &[Vec<&[u8]>]) -> Vec<u8> {
    let mut bytes = lists.len().to_ne_bytes().to_vec();
    for list in lists {
        bytes.extend(list.len().to_ne_bytes());
        for item in list {
            bytes.extend(item.len().to_ne_bytes());
            bytes.extend_from_slice(item);
        }
    }
    bytes
}

fn decode(mut bytes: &[u8]) -> Option<Vec<Vec<&[u8]>>> {
    fn length(bytes: &mut &[u8]) -> Option<usize> {
        Some(usize::from_ne_bytes(bytes.split_off(..size_of::<usize>())?.try_into().ok()?))
    }
    fn item<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
        let length = length(bytes)?;
        bytes.split_off(..length)
    }
    (0..length(&mut bytes)?).map(|_| (0..length(&mut bytes)?).map(|_| item(&mut bytes)).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_that_is_cut_short_is_no_reply() {
        let reply = encode(&[vec![b"code", b""], vec![b"_Z1k"]]);
        let output = Output { code: b"code".into(), log: String::new(), lowered_names: vec!["_Z1k".into()] };
        assert_eq!(decode_reply(&reply), Some(Ok(output)));
        assert!((0..reply.len()).all(|length| decode_reply(&reply[..length]).is_none()));
    }
}
