use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::{env, thread};

use hip::{Buffer, ErrorKind, Platform, Runtime, Stream, Use};
use hip_interop::ipc::{self, EventHandle, HANDLE_SIZE, MemoryHandle, SharedEvent};

use crate::{assert_fails, real_device};

const LEN: usize = 1 << 24;

#[test]
fn the_simulator_shares_nothing_and_other_bytes_are_no_handle() {
    let device = Runtime::open(Platform::Sim).unwrap().device(0).unwrap();
    assert_fails(ipc::allocate::<f32>(&device.stream().unwrap(), 1), ErrorKind::Unsupported, "hipIpcGetMemHandle");
    assert_fails(MemoryHandle::from_bytes(&[0; 64]), ErrorKind::InvalidInput, "64 bytes are not the 80");
    assert_fails(EventHandle::from_bytes(&[0; HANDLE_SIZE]), ErrorKind::InvalidInput, "an event");
}

/// The current test, running again in another process. It answers each message with a NUL.
struct Peer(Child, BufReader<ChildStderr>);

impl Peer {
    const VARIABLE: &str = "HIP_TEST_PEER";

    fn is_this_process() -> bool {
        env::var_os(Self::VARIABLE).is_some()
    }

    fn start(handles: &[[u8; HANDLE_SIZE]]) -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--ignored", "--exact", thread::current().name().unwrap()]).env(Self::VARIABLE, "1");
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.as_ref().unwrap().write_all(handles.as_flattened()).unwrap();
        let answers = BufReader::new(child.stderr.take().unwrap());
        Self(child, answers)
    }

    fn ask(&mut self, message: u8) {
        self.0.stdin.as_ref().unwrap().write_all(&[message]).unwrap();
        assert_ne!(self.1.skip_until(0).unwrap(), 0, "the peer has ended");
    }

    fn finish(mut self) {
        assert!(self.0.wait().unwrap().success());
    }

    fn handles<const N: usize>() -> [[u8; HANDLE_SIZE]; N] {
        let mut handles = [[0; HANDLE_SIZE]; N];
        io::stdin().read_exact(handles.as_flattened_mut()).unwrap();
        handles
    }

    fn serve(mut answer: impl FnMut(u32)) {
        for message in io::stdin().lock().bytes() {
            answer(message.unwrap().into());
            io::stderr().write_all(b"\0").unwrap();
        }
    }
}

/// Takes long enough that work which does not wait for it sees another value.
fn fill_slowly(stream: &Stream, data: &mut Buffer<u32>, value: u32) {
    (0..=100).rev().for_each(|rest| stream.fill(&mut *data, value + rest).unwrap());
}

#[test]
#[ignore = "needs a GPU"]
fn a_wait_in_another_process_outlasts_the_recorded_work_on_gpu() {
    let stream = real_device().stream().unwrap();
    if Peer::is_this_process() {
        let [handle] = Peer::handles();
        // SAFETY: the parent keeps the event until this process ends.
        let event = unsafe { EventHandle::from_bytes(&handle).unwrap().open(&stream) }.unwrap();
        Peer::serve(|_| event.wait(&stream, &[]).and_then(|()| stream.synchronize()).unwrap());
    } else {
        let (mut event, handle) = SharedEvent::new(&stream).unwrap();
        let (mut peer, mut data) = (Peer::start(&[handle.to_bytes()]), stream.alloc(LEN / 256).unwrap());
        let mut copied = stream.device().pinned(1).unwrap();
        peer.ask(0);
        for round in 1..4 {
            fill_slowly(&stream, &mut data, round);
            stream.copy(data.slice(..1).unwrap(), &mut copied).unwrap();
            event.record(&stream, &[]).unwrap();
            peer.ask(0);
            // SAFETY: the host can read pinned memory. A guard would wait, and so hide a failure.
            assert_eq!(unsafe { copied.as_ptr().read_volatile() }, round);
        }
        peer.finish();
    }
}

#[test]
#[ignore = "needs a GPU"]
fn two_processes_take_turns_on_one_buffer_on_gpu() {
    let device = real_device();
    let [stream, other] = [(); 2].map(|()| device.stream().unwrap());
    let last = |data: &Buffer<u32>| other.download(data.slice(LEN - 1..).unwrap()).unwrap();
    if Peer::is_this_process() {
        let [memory, first, second] = Peer::handles();
        let memory = MemoryHandle::from_bytes(&memory).unwrap();
        // SAFETY: the parent keeps all three until this process ends, and the events order the two.
        let (mut data, [filled, mut answered]) = unsafe {
            assert_fails(memory.open::<[u8; 3]>(&stream), ErrorKind::InvalidInput, "not an array of [u8; 3]");
            let event = |bytes: [u8; HANDLE_SIZE]| EventHandle::from_bytes(&bytes).unwrap().open(&stream).unwrap();
            (memory.open::<u32>(&stream).unwrap(), [first, second].map(event))
        };
        Peer::serve(|round| {
            filled.wait(&stream, &[Use::write(&mut data)]).unwrap();
            assert_eq!(last(&data), [round]);
            fill_slowly(&other, &mut data, round + 1000);
            answered.record(&stream, &[Use::write(&mut data)]).unwrap();
        });
    } else {
        let (mut data, memory) = ipc::allocate::<u32>(&stream, LEN).unwrap();
        assert_eq!(last(&data), [0]);
        let (mut filled, first) = SharedEvent::new(&stream).unwrap();
        let (answered, second) = SharedEvent::new(&stream).unwrap();
        let mut peer = Peer::start(&[memory.to_bytes(), first.to_bytes(), second.to_bytes()]);
        for round in 1..4 {
            fill_slowly(&other, &mut data, round.into());
            filled.record(&stream, &[Use::write(&mut data)]).unwrap();
            peer.ask(round);
            answered.wait(&stream, &[Use::write(&mut data)]).unwrap();
            assert_eq!(last(&data), [u32::from(round) + 1000]);
        }
        peer.finish();
    }
}
