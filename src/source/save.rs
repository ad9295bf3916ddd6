//! Writes files so that whatever was there stays whole until the new one is.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use super::{Error, Result};

pub fn make_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|cause| {
        Error::new(
            format!("cannot make `{}`: {cause}", folder.display()),
            "choose a folder that you may write to",
        )
    })
}

pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |file| file.write_all(bytes))
}

pub fn write_with(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    let attempt = || -> io::Result<()> {
        // A link stays a link.
        let path = path.canonicalize().unwrap_or(path.into());
        if path.exists() && !path.is_file() {
            return write(&mut File::options().write(true).open(&path)?);
        }
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        // Opened like any file, so that it gets the user's usual permissions.
        let mut file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        write(file.as_file_mut())?;
        file.as_file().sync_all()?;
        file.persist(path)
            .map(drop)
            .map_err(|failure| failure.error)
    };
    attempt().map_err(|cause| {
        Error::new(
            format!("cannot write `{}`: {}", path.display(), cause.kind()),
            "choose a folder that exists and that you may write to",
        )
    })
}
