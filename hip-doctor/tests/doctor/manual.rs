//! The manual quotes the product.

use std::fs;
use std::path::Path;

const WORKSPACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(WORKSPACE).join(path)).unwrap()
}

/// The sources under a folder, without their tests, and with strings that span lines joined.
fn sources(path: &Path) -> String {
    if path.is_dir() {
        let entries = path.read_dir().unwrap().map(|entry| entry.unwrap().path());
        return entries.filter(|path| path.file_stem().unwrap() != "tests").map(|path| sources(&path)).collect();
    }
    let text = read(path);
    let lines = text.lines().take_while(|line| !line.starts_with("mod tests {")).map(str::trim);
    lines.filter(|line| !line.starts_with("//")).map(|line| line.trim_end_matches('\\')).collect()
}

#[test]
fn every_message_on_the_troubleshooting_page_is_in_the_product() {
    let folders = [
        "hip/src",
        "hip-build/src",
        "hip-sys/src",
        "crates/hip-headers/include",
        "crates/hip-headers/src",
        "crates/hip-object/src",
        "libraries/hip-rccl/src",
        "libraries/hip-vendor/src",
    ];
    let product = folders.map(|folder| sources(&Path::new(WORKSPACE).join(folder))).concat();
    let page = read("docs/troubleshooting.md");
    let cells = page.lines().filter(|line| line.starts_with("| `")).filter_map(|line| line.split('|').nth(1));
    let messages: Vec<_> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    assert!(messages.len() > 40);
    let is_there = |message: &&str| message.split('…').all(|part| product.contains(part.trim()));
    assert_eq!(messages.into_iter().filter(|message| !is_there(message)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_page_on_building_lists_the_default_targets() {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let listed = format!("```text {} ```", words(hip_build::DEFAULT_TARGETS));
    assert!(words(&read("docs/building-kernels.md")).contains(&listed));
}
