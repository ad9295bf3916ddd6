//! Writes files atomically, so that whatever was there stays whole until its replacement is.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::TempPath;

use super::{Error, Result};

pub fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| {
        Error::new(
            format!("cannot make `{}`: {cause}", folder.display()),
            "choose a folder that you may write to",
        )
    })
}

pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |file| file.write_all(bytes))
}

/// Makes what `write` writes the contents of `path`. If it fails, `path` is left as it was.
pub fn write_with(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    replace(path, write).map_err(|cause| {
        // The cause's full text would name the temporary file, which the user never heard of.
        Error::new(
            format!("cannot write `{}`: {}", path.display(), cause.kind()),
            "choose a folder that exists and that you may write to",
        )
    })
}

fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    // Links are followed first, so that the target is replaced and the link stays a link.
    let path = path.canonicalize().unwrap_or(path.into());
    // A pipe or a device such as `/dev/stdout` must be written to, not replaced.
    if path.exists() && !path.is_file() {
        return write(&mut File::options().write(true).open(&path)?);
    }
    // A rename is atomic only within one file system, so the temporary file goes beside the target.
    let temporary = write_temporary(folder_of(&path), |file| {
        if let Ok(old) = path.metadata() {
            file.set_permissions(old.permissions())?;
        }
        write(file)?;
        file.sync_all()
    })?;
    Ok(temporary.persist(path)?)
}

fn write_temporary(
    folder: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<TempPath> {
    #[cfg(target_os = "linux")]
    if let Ok(mut file) = nameless::create_in(folder) {
        write(&mut file)?;
        return nameless::name_in(folder, &file);
    }
    // `tempfile` would make it private. Created like any file, it gets the user's usual permissions.
    let mut temporary = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    write(temporary.as_file_mut())?;
    Ok(temporary.into_temp_path())
}

/// Most of Linux's file systems can write a file before it has a name, so that Ctrl-C leaves nothing of it behind.
#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::OpenOptionsExt;

    use nix::fcntl::{AT_FDCWD, AtFlags, OFlag};
    use nix::unistd::linkat;

    use super::*;

    const OPEN_FILES: &str = "/proc/self/fd";

    pub fn create_in(folder: &Path) -> io::Result<File> {
        fs::metadata(OPEN_FILES)?;
        let flags = OFlag::O_TMPFILE.bits();
        File::options().write(true).custom_flags(flags).open(folder)
    }

    pub fn name_in(folder: &Path, file: &File) -> io::Result<TempPath> {
        let open_file = Path::new(OPEN_FILES).join(file.as_raw_fd().to_string());
        let follow = AtFlags::AT_SYMLINK_FOLLOW;
        let link = |name: &Path| Ok(linkat(AT_FDCWD, &open_file, AT_FDCWD, name, follow)?);
        let named = tempfile::Builder::new().make_in(folder, link)?;
        Ok(named.into_temp_path())
    }
}

fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("k.cl");
        fs::write(&path, "old").unwrap();
        let outcome = write_with(&path, |file| {
            file.write_all(b"half")?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(outcome.is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_half_written_file_has_no_name_to_leave_behind() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("t.wstrace");
        // Some file systems, such as a container's, cannot do this.
        let names_allowed = usize::from(nameless::create_in(folder.path()).is_err());
        let write = |file: &mut File| {
            assert_eq!(fs::read_dir(folder.path())?.count(), names_allowed);
            file.write_all(b"whole")
        };
        write_with(&path, write).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "whole");
    }

    #[cfg(unix)]
    #[test]
    fn a_link_stays_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("target");
        let link = folder.path().join("link");
        fs::write(&target, "old").unwrap();
        std::os::unix::fs::symlink(&target, &link).unwrap();
        write_whole(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&target).unwrap(), "new");
    }
}
