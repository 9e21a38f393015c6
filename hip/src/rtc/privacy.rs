//! Keeping the cache to its user, since what it holds is run. On Windows the folder's inherited access list does that.

pub use imp::{check, create_folder, restrict};

#[cfg(target_os = "linux")]
mod imp {
    use std::fs::{self, DirBuilder, Metadata, Permissions};
    use std::io;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
    use std::path::Path;

    pub fn create_folder(path: &Path) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(path)
    }

    /// Closes a folder that was made under a looser umask.
    pub fn restrict(folder: &Path) -> io::Result<()> {
        check(folder.metadata()).or_else(|_| fs::set_permissions(folder, Permissions::from_mode(0o700)))
    }

    /// Fails if anyone but this user and root can write to the file or folder.
    pub fn check(metadata: io::Result<Metadata>) -> io::Result<()> {
        let metadata = metadata?;
        // SAFETY: the call has no preconditions.
        let is_trusted = [0, unsafe { libc::geteuid() }].contains(&metadata.uid());
        // Many systems give each user a group of the same number, with no other member, and a umask of 002.
        let has_private_group = metadata.gid() == metadata.uid() && metadata.uid() != 0;
        match is_trusted && metadata.mode() & if has_private_group { 0o002 } else { 0o022 } == 0 {
            true => Ok(()),
            false => Err(io::Error::other("other users can write to it; make it yours, and run `chmod go-w` on it")),
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod imp {
    use std::fs::{self, Metadata};
    use std::io;
    use std::path::Path;

    pub fn create_folder(path: &Path) -> io::Result<()> {
        fs::create_dir_all(path)
    }

    pub fn restrict(_: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn check(metadata: io::Result<Metadata>) -> io::Result<()> {
        metadata.map(drop)
    }
}
