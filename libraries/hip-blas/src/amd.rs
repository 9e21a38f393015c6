//! rocBLAS.

use std::ffi::CStr;
use std::fs;
use std::path::{Path, PathBuf};

use hip::sys::{Companion, env, folders};
use hip::{Device, Error, ErrorKind, Result};
use hip_vendor::{Twin, call, failures, require_code};

use crate::functions::{Functions, Library};
use crate::generated::Table;

pub static ROCBLAS: Twin<Functions> = Twin {
    companion: Companion { name: "rocBLAS", stem: "rocblas", symbol: c"rocblas_create_handle" },
    packages: "ROCm's rocblas (librocblas-dev on Debian; part of the HIP SDK on Windows)",
    renamed: &[],
    failures: failures! {
        rocblas_status_invalid_handle = 1 => Other,
        rocblas_status_not_implemented = 2 => Unsupported,
        rocblas_status_invalid_pointer = 3 => InvalidInput,
        rocblas_status_invalid_size = 4 => InvalidInput,
        rocblas_status_memory_error = 5 => OutOfMemory,
        rocblas_status_internal_error = 6 => Other,
        rocblas_status_invalid_value = 11 => InvalidInput,
        rocblas_status_check_numerics_fail = 13 => Other,
    },
    // SAFETY: the table was generated from this library's header.
    load: |lookup| Functions { table: unsafe { Table::load(lookup) }, cublas: Default::default() },
};

pub fn version(library: Library) -> Result<String> {
    let mut text = [0u8; 128];
    // SAFETY: the call writes at most the stated length, which leaves a NUL.
    unsafe { call!(library, rocblas_get_version_string(text.as_mut_ptr().cast(), text.len() - 1))? };
    let text = CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy();
    // A commit's hash follows the number.
    Ok(text.split('.').take(3).collect::<Vec<_>>().join("."))
}

/// rocBLAS keeps most kernels in its own file, and those of GEMM in a folder. It aborts if that lacks the GPU.
pub fn check_code(library: Library, device: &Device) -> Result<()> {
    let file = library.library.path();
    require_code("rocBLAS", file, device)?;
    let chip = device.target().without_features().to_string();
    let folders = match env::var("ROCBLAS_TENSILE_LIBPATH") {
        Some(folder) => vec![folder.path()],
        None => tensile_folders(file),
    };
    if folders.iter().any(|folder| serves(folder, &chip)) {
        return Ok(());
    }
    let places: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
    let message = format!("rocBLAS has no GEMM kernels for {chip} in {}", places.join(" or "));
    Err(Error::new(ErrorKind::NoCode, message).on_device(device.index()))
}

/// Where the rocBLAS in `file` looks for the kernels that Tensile generated.
fn tensile_folders(file: &Path) -> Vec<PathBuf> {
    let beside = file.parent().unwrap_or(Path::new(""));
    let usual = beside.join("rocblas").join("library");
    // Debian puts the release between: the soname's number, or in older packages the whole version.
    let real_name = fs::canonicalize(file).unwrap_or_default().file_name().unwrap_or_default().to_owned();
    let major = real_name.to_string_lossy().split('.').nth(2).unwrap_or_default().to_owned();
    let mut releases: Vec<_> = names_in(&beside.join("rocblas")).filter(|name| name != "library").collect();
    if releases.len() > 1 {
        releases.retain(|release| release.split('.').next() == Some(&major));
    }
    let debians = releases.iter().map(|release| beside.join("rocblas").join(release).join("library"));
    let others = ["../../Tensile/library", "../rocblas/library"].map(|folder| beside.join(folder));
    let existing: Vec<_> = debians.chain(others).chain([usual.clone()]).filter(|folder| folder.is_dir()).collect();
    if existing.is_empty() { vec![usual] } else { existing }
}

/// Whether `folder` has an index that rocBLAS would read for `chip`, and code to go with it.
fn serves(folder: &Path, chip: &str) -> bool {
    let names: Vec<_> = names_in(folder).chain(names_in(&folder.join(chip))).collect();
    let indexes = [format!("TensileLibrary_lazy_{chip}."), format!("TensileLibrary_{chip}."), "TensileLibrary.".into()];
    let is_index = |name: &String| indexes.iter().any(|index| name.starts_with(index));
    let is_code = |name: &String| name.ends_with("co") && name.split(['_', '-', '.']).any(|word| word == chip);
    names.iter().any(is_index) && names.iter().any(is_code)
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    folders::list(folder).into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn has_kernels(files: &[&str], chip: &str) -> bool {
        let root = tempfile::tempdir().unwrap();
        for file in files.iter().chain(&["librocblas.so.4.4"]).map(|file| root.path().join("lib").join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        tensile_folders(&root.path().join("lib/librocblas.so.4.4")).iter().any(|folder| serves(folder, chip))
    }

    #[test]
    fn gemm_kernels_are_found_in_each_packagers_layout() {
        for folder in ["rocblas/library", "rocblas/library/gfx1030", "rocblas/4/library", "rocblas/2.47.0/library"] {
            for index in ["TensileLibrary_lazy_gfx1030.dat", "TensileLibrary.dat"] {
                let files = [&format!("{folder}/{index}"), &format!("{folder}/Kernels.so-000-gfx1030.hsaco")];
                assert!(has_kernels(&files.map(String::as_str), "gfx1030"), "{files:?}");
                assert!(!has_kernels(&files.map(String::as_str), "gfx1036"), "{files:?}");
            }
        }
    }

    #[test]
    fn another_releases_kernels_and_code_without_an_index_do_not_count() {
        let files = [
            "rocblas/4/library/Kernels.so-000-gfx1201.hsaco",
            "rocblas/5/library/Kernels.so-000-gfx1201.hsaco",
            "rocblas/5/library/TensileLibrary_lazy_gfx1201.dat",
        ];
        assert!(!has_kernels(&files, "gfx1201"));
    }
}
