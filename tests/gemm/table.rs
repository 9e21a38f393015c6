//! The tables of AMD kernels in docs/gemm-amd.md are made from the committed objects.

use std::collections::BTreeSet;
use std::{env, fs};

use hip::object::{CodeObject, Family, Kernel};

use crate::listing::{Loop, disassemble, inner_loop};

/// What the inner loop of rocBLAS 7.2.4's kernel for 4096 cubed costs, as `Loop::costs` counts: the chip, our object for
/// it, the type and layout, and its tile. docs/gemm-amd.md says how these were found.
const ROCBLAS: [(&str, &str, &str, &str, [f64; 3]); 16] = [
    ("gfx1030", "gfx1030", "f32_nn", "128 x 128", [1.1152, 0.8125, 0.0625]),
    ("gfx1030", "gfx1030", "f32_nt", "128 x 128", [1.1074, 0.8125, 0.0625]),
    ("gfx1030", "gfx1030", "f16_nn", "128 x 128", [0.5693, 0.4062, 0.0312]),
    ("gfx1030", "gfx1030", "f16_nt", "128 x 256", [0.5645, 0.3984, 0.0234]),
    ("gfx1100", "gfx11-generic", "f32_nn", "128 x 128", [1.1152, 0.8125, 0.0625]),
    ("gfx1100", "gfx11-generic", "f32_nt", "128 x 128", [1.1074, 0.8125, 0.0625]),
    ("gfx1100", "gfx11-generic", "f16_nn", "128 x 128", [0.0615, 0.1562, 0.0312]),
    ("gfx1100", "gfx11-generic", "f16_nt", "128 x 128", [0.0308, 0.1562, 0.0312]),
    ("gfx90a", "gfx90a", "f32_nn", "128 x 64", [0.1309, 0.2812, 0.0938]),
    ("gfx90a", "gfx90a", "f32_nt", "96 x 96", [0.1493, 0.2500, 0.0833]),
    ("gfx90a", "gfx90a", "f16_nn", "128 x 256", [0.0312, 0.0703, 0.0234]),
    ("gfx90a", "gfx90a", "f16_nt", "128 x 96", [0.0270, 0.1198, 0.0365]),
    ("gfx942", "gfx9-4-generic", "f32_nn", "256 x 256", [0.0898, 0.0938, 0.0312]),
    ("gfx942", "gfx9-4-generic", "f32_nt", "256 x 64", [0.1523, 0.2031, 0.0781]),
    ("gfx942", "gfx9-4-generic", "f16_nn", "256 x 112", [0.0332, 0.0391, 0.0257]),
    ("gfx942", "gfx9-4-generic", "f16_nt", "224 x 256", [0.0345, 0.0502, 0.0167]),
];

fn amd_objects() -> Vec<CodeObject> {
    let archive = hip_kernels::code().collection().unwrap();
    let mut objects: Vec<_> = (0..archive.offers().len()).map(|index| archive.unpack(index).unwrap()).collect();
    objects.retain(|object| !object.target().is_nvidia());
    objects.sort_by_key(|object| (families(object)[0] as u8, object.target()));
    objects
}

/// The kernel with the largest tile for a type and layout, such as `f16_nn`, and that tile.
fn largest<'a>(object: &'a CodeObject, kind: &str) -> (&'a Kernel, String) {
    let with = |tile: &str| object.kernel(&format!("{kind}_{tile}")).map(|kernel| (kernel, tile.replace('x', " x ")));
    ["256x256", "128x256", "128x128", "64x64"].into_iter().find_map(with).unwrap()
}

fn families(object: &CodeObject) -> Vec<Family> {
    let mut families: Vec<_> = object.target().members().map(|chip| chip.family()).collect();
    families.sort_by_key(|&family| family as u8);
    families.dedup();
    families
}

/// GCN has 128 registers for two waves, which some kernels for eight rows exceed by a few.
#[test]
fn no_amd_kernel_spills_but_those_for_eight_rows_on_gcn() {
    for object in amd_objects() {
        assert!(object.kernels().len() >= 56);
        let is_gcn = matches!(families(&object)[0], Family::Gcn3 | Family::Gcn4 | Family::Gcn5);
        for Kernel { name, private_memory, .. } in object.kernels() {
            let limit = if is_gcn && name.ends_with("_8") { 64 } else { 0 };
            assert!(private_memory.unwrap() <= limit, "{name} for {}: {private_memory:?}", object.target());
        }
    }
}

/// NVRTC can leave out a function that is still called, and only the driver would notice.
#[test]
fn the_ptx_defines_every_function_that_it_calls() {
    let archive = hip_kernels::code().collection().unwrap();
    let ptx = (0..archive.offers().len()).filter(|&index| archive.offers()[index].target().is_ptx());
    let objects = Vec::from_iter(ptx.map(|index| archive.unpack(index).unwrap()));
    assert!(!objects.is_empty());
    for object in objects {
        assert!(!String::from_utf8_lossy(object.bytes()).contains(".extern .func"), "{}", object.target());
    }
}

#[test]
#[ignore = "needs llvm-objdump"]
fn inner_loops_are_near_those_of_rocblas_and_the_tables_are_current() {
    let objects = Vec::from_iter(amd_objects().into_iter().map(|object| (disassemble(&object), object)));
    let mut beside =
        String::from("| chip | type, layout | our tile | rocBLAS's | instructions | shared memory | device memory |\n");
    beside += &format!("|{}\n", "---|".repeat(7));
    for (chip, target, kind, their_tile, theirs) in ROCBLAS {
        let (listing, object) = objects.iter().find(|(_, object)| object.target().to_string() == target).unwrap();
        let (kernel, tile) = largest(object, kind);
        let ours = inner_loop(listing, &kernel.name).costs(kernel.wave_size);
        assert!((0..3).all(|i| ours[i] > 0.0 && ours[i] <= 1.15 * theirs[i]), "{chip} {kind}: {ours:?}, {theirs:?}");
        let cells = [0, 1, 2].map(|i| format!("{:.3} ({:.2}x)", ours[i], ours[i] / theirs[i])).join(" | ");
        beside += &format!("| {chip} | {} | {tile} | {their_tile} | {cells} |\n", kind.replace('_', ", "));
    }
    let mut kernels = String::from("| object | largest tile | registers | waves per SIMD | f16 | f32 |\n");
    kernels += &format!("|{}\n", "---|".repeat(6));
    kernels.extend(objects.iter().map(|(listing, object)| row(listing, object)));

    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/gemm-amd.md");
    let page = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let current = with_table(&with_table(&page, "counts", &beside), "kernels", &kernels);
    match env::var_os("UPDATE_DOCS") {
        Some(_) => fs::write(path, current).unwrap(),
        None => assert!(page == current, "docs/gemm-amd.md is stale: run this test with UPDATE_DOCS=1"),
    }
}

fn with_table(page: &str, name: &str, table: &str) -> String {
    let (start, end) = (format!("<!-- {name}: @generated by tests/gemm/table.rs -->\n"), "<!-- end -->");
    let (before, rest) = page.split_once(&start).unwrap();
    format!("{before}{start}\n{table}\n{end}{}", rest.split_once(end).unwrap().1)
}

/// Of the kernels with the largest tile, in f16 and in f32.
fn row(listing: &str, object: &CodeObject) -> String {
    let kernels = ["f16", "f32"]
        .map(|element| ["nn", "nt", "tn", "tt"].map(|layout| largest(object, &format!("{element}_{layout}")).0));
    let over = |figure: &dyn Fn(&Kernel) -> usize| span(kernels.as_flattened().iter().map(|kernel| figure(kernel)));
    let [f16, f32] = kernels.map(|kernels| {
        let loops = kernels.map(|kernel| inner_loop(listing, &kernel.name));
        format!("`{}`, {}%", loops[0].multiplier(), span(loops.iter().map(Loop::percent_multiplying)))
    });
    let cells = [
        format!("`{}`", object.target()),
        largest(object, "f32_nn").1,
        over(&|kernel| kernel.vector_registers.unwrap() as usize),
        over(&|kernel| waves(families(object)[0], kernel)),
        f16,
        f32,
    ];
    format!("| {} |\n", cells.join(" | "))
}

fn span(figures: impl Iterator<Item = usize>) -> String {
    let figures = BTreeSet::from_iter(figures);
    let (least, most) = (figures.first().unwrap(), figures.last().unwrap());
    if least == most { least.to_string() } else { format!("{least} to {most}") }
}

/// How many waves fit a SIMD, on the family's chips with the fewest registers.
fn waves(family: Family, kernel: &Kernel) -> usize {
    // A SIMD's registers for each lane, how many it hands out at a time, and the KiB that four SIMDs share.
    let (registers, granule, shared_memory) = match family {
        Family::Gcn3 | Family::Gcn4 | Family::Gcn5 | Family::Cdna1 => (256, 4, 64),
        Family::Cdna2 | Family::Cdna3 => (512, 8, 64),
        Family::Cdna4 => (512, 8, 160),
        Family::Rdna1 => (1024, 8, 128),
        Family::Rdna2 | Family::Rdna3 | Family::Rdna3_5 => (1024, 16, 128),
        Family::Rdna4 => (1536, 24, 128),
        _ => panic!("the size of {family} is not known"),
    };
    let by_registers = registers / (kernel.vector_registers.unwrap() as usize).next_multiple_of(granule);
    let of_one_block = (kernel.max_block_size.unwrap() / kernel.wave_size / 4) as usize;
    of_one_block * (by_registers / of_one_block).min(shared_memory * 1024 / kernel.shared_memory)
}
