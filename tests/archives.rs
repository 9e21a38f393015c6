//! Every clone carries the committed kernels, and its history carries each refresh of them.

use std::fs;
use std::path::Path;

/// The bytes of the archives under `folder`, without hidden folders and those that Cargo builds in.
fn archive_bytes(folder: &Path) -> u64 {
    let is_built = |folder: &Path| folder.ends_with("target") || folder.join("CACHEDIR.TAG").exists();
    let mut bytes = 0;
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, is_hidden) = (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
        if entry.file_type().unwrap().is_dir() && !is_hidden && !is_built(&path) {
            bytes += archive_bytes(&path);
        } else if path.extension().is_some_and(|ending| ending == "hipk") {
            bytes += entry.metadata().unwrap().len();
        }
    }
    bytes
}

#[test]
fn committed_archives_take_under_8_mb_in_all() {
    let bytes = archive_bytes(Path::new(env!("CARGO_MANIFEST_DIR")));
    assert!((1..8_000_000).contains(&bytes), "they take {bytes} bytes");
}
