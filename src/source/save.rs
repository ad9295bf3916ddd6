//! Writes files atomically, so that whatever was there stays whole until its replacement is.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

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
    let folder = folder_of(&path);
    // `tempfile` would make it private. Created like any file, it gets the user's usual permissions.
    let mut temporary = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    let file = temporary.as_file_mut();
    if let Ok(old) = path.metadata() {
        file.set_permissions(old.permissions())?;
    }
    write(file)?;
    file.sync_all()?;
    temporary.persist(path)?;
    Ok(())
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
