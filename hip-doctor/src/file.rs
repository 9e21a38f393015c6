use std::fs::File;
use std::io::Read;
use std::path::Path;

use hip_object::{Collection, Error, limits};

use crate::Result;

/// Far more than it takes to tell a file's format.
const START: u64 = 1 << 20;

/// Hands `work` the objects in a file or a pipe. Errors name the path.
pub fn with_collection<T>(path: &Path, work: impl FnOnce(&Collection) -> T) -> Result<T> {
    let result = read(path).and_then(|bytes| Ok(work(&Collection::parse(&bytes)?)));
    result.map_err(|error| format!("{}: {error}", path.display()).into())
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > limits::FILE_SIZE {
        return Err(format!("the file is larger than the limit of {} bytes", limits::FILE_SIZE).into());
    }
    let mut bytes = Vec::new();
    (&file).take(START).read_to_end(&mut bytes)?;
    if Collection::parse(&bytes).is_err_and(|error| error == Error::Unrecognised) {
        return Err(Error::Unrecognised.into());
    }
    file.take(limits::FILE_SIZE).read_to_end(&mut bytes)?;
    Ok(bytes)
}
