//! Our table and readers against what real compilers write.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use hip_object::{CodeObject, Collection, Format, Loader, Processor, Target, Unloadable};
use object::LittleEndian as LE;
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection};

use crate::support::*;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/object/fixtures/sample.hip");

fn run_clang(command: &mut Command) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("output");
    let ran = command.arg("-o").arg(&output).output().expect("clang is not on PATH");
    assert!(ran.status.success(), "{command:?}: {}", String::from_utf8_lossy(&ran.stderr));
    fs::read(output).unwrap()
}

fn clang(flags: &str) -> Command {
    let mut command = Command::new("clang");
    command.args("-x hip -nogpuinc -nogpulib -O3 -cuid=sample".split(' ')).args(flags.split(' ')).arg(SAMPLE);
    command
}

fn compile(flags: &str) -> Vec<u8> {
    run_clang(&mut clang(&format!("--offload-device-only {flags}")))
}

fn current_chips() -> impl Iterator<Item = &'static Processor> {
    Processor::all().iter().filter(|chip| !chip.is_retired())
}

fn code(object: &CodeObject) -> Vec<u8> {
    let file = ElfFile64::<LE>::parse(object.bytes()).unwrap();
    file.section_by_name(".text").unwrap().data().unwrap().to_vec()
}

#[test]
#[ignore = "needs clang 22"]
fn the_table_agrees_with_clang() {
    let generics = current_chips().filter_map(Processor::generic).filter(|generic| generic.is_generic());
    let targets: BTreeSet<_> = current_chips().map(Processor::target).chain(generics).collect();
    let names: Vec<_> = targets.iter().map(Target::to_string).collect();
    let bytes = compile(&format!("--offload-arch={}", names.join(",")));
    let collection = Collection::parse(&bytes).unwrap();
    let objects: Vec<_> = (0..targets.len()).map(|index| collection.unpack(index).unwrap()).collect();
    let object_for = |target| objects.iter().find(|object| object.target() == target).unwrap();

    for target in targets {
        let object = object_for(target);
        find(object.bytes(), format!("amdgcn-amd-amdhsa--{target}").as_bytes());
        assert_eq!(object.kernels()[0].wave_size, target.members().next().unwrap().wave_size(), "{target}");
    }
    for chip in current_chips() {
        let own = object_for(chip.target());
        let flags = label(own.bytes()).1;
        assert_eq!((flags & 0x300 != 0, flags & 0xc00 != 0), (chip.has_xnack(), chip.has_sramecc()), "{chip:?}");
        // Whatever stands in for the chip carries the very flags that clang gives it, and a sibling the same code.
        for choice in collection.select(chip.target(), Loader::hip(6, 0)).unwrap() {
            let prepared = collection.prepare(&choice).unwrap();
            assert_eq!(label(prepared.bytes()), (5, flags), "{choice}");
            assert!(choice.target().is_generic() || code(&prepared) == code(own), "{choice}");
        }
    }
}

#[test]
#[ignore = "needs llvm 22"]
fn llvm_has_every_current_chip_and_no_retired_one() {
    let llc = Command::new("llc").args(["-mtriple=amdgcn", "-mcpu=help"]).output().unwrap();
    let help = String::from_utf8(llc.stderr).unwrap();
    let names =
        help.lines().filter(|line| line.ends_with("processor.")).filter_map(|line| line.split_whitespace().next());
    let chips = names.filter_map(|name| name.parse::<Target>().ok()).filter(|it| it.gfx_version() >= Some((8, 0, 0)));
    assert_eq!(chips.collect::<BTreeSet<_>>(), current_chips().map(Processor::target).collect());
}

#[test]
#[ignore = "needs clang 22"]
fn what_clang_writes_is_read_or_refused_by_name() {
    let pair = "--offload-arch=gfx90a:xnack+,gfx1100";
    for flags in ["-mcode-object-version=4 -g", "-mcode-object-version=5 -O0", "--offload-compress"] {
        assert_eq!(contents(&compile(&format!("{pair} {flags}"))).unwrap(), "gfx1100 gfx90a:xnack+");
    }
    let mut version_2 = clang(&format!("--offload-device-only --offload-compress {pair}"));
    let bytes = run_clang(version_2.env("COMPRESSED_BUNDLE_FORMAT_VERSION", "2"));
    assert_eq!((bytes[4], contents(&bytes).unwrap().as_str()), (2, "gfx1100 gfx90a:xnack+"));

    let wide = compile("--offload-arch=gfx1100 --no-gpu-bundle-output -mwavefrontsize64 -fhip-kernel-arg-name");
    let wide = CodeObject::parse(wide).unwrap();
    assert_eq!((wide.kernels()[0].wave_size, wide.kernels()[0].arguments[1].name.as_deref()), (64, Some("x")));

    assert_eq!(
        contents(&compile(&format!("{pair} -fgpu-rdc -c --gpu-bundle-output"))),
        Err(Unloadable::Bitcode.into())
    );
    assert_eq!(contents(&compile("--offload-arch=gfx900 -fhip-emit-relocatable -c")), Err(Unloadable::Unlinked.into()));
    assert_eq!(contents(&compile(&format!("{pair} -Xoffload-linker -s"))), Err(Unloadable::Stripped.into()));
    assert_eq!(contents(&fs::read(env::current_exe().unwrap()).unwrap()), Err(Unloadable::HostOnly.into()));
}

#[test]
#[ignore = "needs clang 22 and lld"]
fn libraries_that_are_linked_for_linux_and_for_windows_are_read() {
    let folder = tempfile::tempdir().unwrap();
    let (source, object) = (folder.path().join("host.hip"), folder.path().join("host.o"));
    let launch = "struct dim3 { int x, y, z; };
        extern \"C\" int hipLaunchKernel(const void*, dim3, dim3, void**, __SIZE_TYPE__, void*);";
    fs::write(&source, format!("{launch} __attribute__((global)) void nothing() {{}}")).unwrap();
    for (host, compile, link) in [
        ("x86_64-linux-gnu", "-c -fPIC", "-shared"),
        ("x86_64-pc-windows-msvc", "-c", "-shared -Wl,/noentry,/force:unresolved"),
    ] {
        let clang = |flags: &str, input| {
            run_clang(Command::new("clang").arg(format!("--target={host}")).args(flags.split(' ')).arg(input))
        };
        let flags = format!("{compile} -nogpuinc -nogpulib -fhip-new-launch-api --offload-arch=gfx90a:xnack+,gfx1100");
        fs::write(&object, clang(&flags, &source)).unwrap();
        let library = clang(&format!("-nostdlib -fuse-ld=lld {link}"), &object);
        assert_eq!(contents(&library).unwrap(), "gfx1100 gfx90a:xnack+", "{host}");
    }
}

#[test]
#[ignore = "needs Debian's librocrand1, from .ci/setup"]
fn a_real_library_is_read() {
    let tools = PathBuf::from(env::var_os("HIP_TEST_TOOLS").expect("source .ci/tools first"));
    let bytes = fs::read(tools.join("librocrand1/usr/lib/x86_64-linux-gnu/librocrand.so.1")).unwrap();
    let expected = "gfx1030 gfx803 gfx900:xnack- gfx906:xnack- gfx908:xnack- gfx90a:xnack+ gfx90a:xnack-";
    assert_eq!(contents(&bytes).unwrap(), expected);

    let library = Collection::parse(&bytes).unwrap();
    let choices = library.select(target("gfx1036"), Loader::hip(6, 4)).unwrap();
    let object = library.prepare(&choices[0]).unwrap();
    assert_eq!(
        (library.format(), object.target(), object.kernels().len()),
        (Format::HostBinary, target("gfx1036"), 80)
    );
}
