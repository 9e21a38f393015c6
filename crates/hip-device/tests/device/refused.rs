//! The edges of the safety argument: what a safe kernel must not be able to say.

use std::io::Write;
use std::process::{Command, Stdio};
use std::{env, fs};

/// The compiler's errors for a kernel crate with these items, in which `unsafe` is forbidden.
fn errors(items: &str) -> String {
    // Cargo has just brought the library up to date, beside this program.
    let libraries = env::current_exe().unwrap().with_file_name("");
    let files = fs::read_dir(&libraries).unwrap().map(Result::unwrap);
    let builds = files.filter(|file| {
        file.file_name().to_str().is_some_and(|name| name.starts_with("libhip_device-") && name.ends_with(".rlib"))
    });
    let library = builds.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap().path();
    let output = format!("{}/{:?}.rmeta", env!("CARGO_TARGET_TMPDIR"), std::thread::current().id());
    let mut rustc = Command::new("rustc");
    rustc.args(["-", "--edition=2024", "--crate-type=lib", "--emit=metadata", "--error-format=short", "-o", &output]);
    rustc.args(["-Awarnings", "--extern", &format!("hip_device={}", library.display()), "-L"]).arg(libraries);
    let mut rustc = rustc.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let heading = "#![no_std] #![deny(unsafe_code)] use hip_device::prelude::*; fn send(_: impl Send) {}";
    write!(rustc.stdin.take().unwrap(), "{heading}\n{items}").unwrap();
    String::from_utf8(rustc.wait_with_output().unwrap().stderr).unwrap()
}

#[track_caller]
fn assert_refused(cases: &[(&str, &str)]) {
    for (items, expected) in cases {
        let errors = errors(items);
        assert!(errors.contains(expected), "{items}\nshould give {expected:?}, and gives:\n{errors}");
    }
}

#[test]
fn the_same_heading_takes_good_kernels() {
    let items = "#[kernel] fn none() {}
        #[kernel(block = [4, 2,])] pub(crate) fn r#loop<'a>(_: &'a [u8], mut y: PerThread2d<'a, [f32; 2]>, [a, b]: [u8; 2],) {}
        #[kernel(block = 2 * 32, one = pair::<u8, 3>, two = pair::<[f16; 2], { 1 << 2 }>)]
        fn pair<T: hip_device::Pod, const N: usize>(x: &[[T; N]], s: Shared<T>) where fn() -> T: Copy {}";
    assert_eq!(errors(items), "");
}

#[test]
fn only_memory_that_is_dealt_out_can_be_written() {
    assert_refused(&[
        ("#[kernel] fn k(y: &mut [f32]) {}", "a kernel cannot take `&mut [f32]`"),
        ("#[kernel] fn k(y: &[core::cell::Cell<u32>]) {}", "a kernel cannot take"),
        ("#[kernel] fn k(y: &[core::sync::atomic::AtomicPtr<u8>]) {}", "a kernel cannot take"),
        ("#[kernel] fn k(x: &[f32]) { x[0] = 1.0 }", "E0594"),
        ("#[kernel] fn k(mut y: PerThread<f32>) { y[0] = 1.0 }", "E0608"),
        ("#[kernel] fn k(y: *mut f32) {}", "must be an `unsafe fn`"),
    ]);
}

#[test]
fn elements_are_plain_data() {
    assert_refused(&[
        ("#[kernel] fn k(x: &[bool]) {}", "a kernel cannot take"),
        ("#[kernel] fn k(y: PerThread<&'static u8>) {}", "a kernel cannot take"),
        ("#[kernel] fn k(f: fn()) {}", "a kernel cannot take"),
        ("#[kernel] fn k(y: PerThread<()>) {}", "a size of zero"),
        ("#[kernel] fn k() { shared!([bool; 4]); }", "E0277"),
    ]);
}

#[test]
fn a_thread_cannot_get_its_element_twice() {
    assert_refused(&[
        ("#[kernel] fn k(y: PerThread<f32>) { let (a, b) = (y, y); }", "E0382"),
        ("#[kernel] fn k(y: RowPerBlock<f32>) { y.clone(); }", "E0599"),
        ("#[kernel] fn k(mut y: PerThread<f32>) { let a = y.first(); let b = y.get(0); drop(a); }", "E0499"),
        ("#[kernel] fn k(mut y: PerThread2d<f32>) { let a = y.reborrow(); y.next(); drop(a); }", "E0499"),
    ]);
}

#[test]
fn nothing_of_a_thread_or_a_block_can_reach_another() {
    assert_refused(&[
        ("#[kernel] fn k(x: &'static [f32]) {}", "must outlive `'static`"),
        ("#[kernel] fn k(y: PerThread<'static, f32>) {}", "must outlive `'static`"),
        ("#[kernel] fn k(y: PerThread<f32>) { send(y) }", "cannot be sent"),
        ("#[kernel] fn k() { send(shared!([u32; 4])) }", "cannot be sent"),
        ("#[kernel] fn k() { send(shared_atomics!([AtomicU32; 4])) }", "cannot be sent"),
        ("#[kernel] fn k() { let a = shared_atomics!([AtomicU32; 4]); let _: &'static [AtomicU32] = &a; }", "E0597"),
    ]);
}

#[test]
fn shared_memory_is_written_only_between_a_pair_of_barriers() {
    assert_refused(&[
        ("#[kernel] fn k(s: Shared<u32>) { let _ = &s[0]; }", "E0608"),
        ("#[kernel] fn k() { block::barrier_unchecked() }", "E0133"),
        ("#[kernel] fn k(s: Shared<u32>) { s.stage(1).write() }", "E0599"),
        ("struct Mine; impl hip_device::Writes for Mine {}", "E0277"),
        ("#[kernel] fn k(a: Shared<u32>, b: Shared<u8>) {}", "only one `Shared` parameter"),
    ]);
}

#[test]
fn a_safe_entry_point_cannot_lead_to_an_unsafe_function() {
    assert_refused(&[("#[allow(unsafe_code)] unsafe fn bad() {} #[kernel(k = bad)] fn good() {}", "E0133")]);
}

#[test]
fn mistakes_in_the_attribute_are_explained() {
    assert_refused(&[
        ("#[kernel(block = (16, 16))] fn k(y: PerThread<f32>) {}", "more dimensions than the kernel's outputs allow"),
        ("#[kernel(block = 2048)] fn k() {}", "from 1 to 1024 threads"),
        ("#[kernel(block)] fn k() {}", "expected `block = 256`"),
        ("#[kernel] fn k<T>(x: T) {}", "needs a name for each instance"),
        ("#[kernel] fn k() -> u32 { 1 }", "E0308"),
        ("#[kernel] struct K;", "goes on a function"),
    ]);
}

#[test]
fn an_error_points_at_the_parameter() {
    let errors = errors("#[kernel]\nfn k(\n    a: f32,\n    y: &mut [f32],\n) {}");
    assert!(errors.contains("<anon>:5:8: error[E0277]: a kernel cannot take"), "{errors}");
}
