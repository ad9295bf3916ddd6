//! Keeps the programs that `exec` builds, so that one which has not changed starts at once.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::error::BuildError;
use super::flags::BuildFlags;
use super::pipeline::{Built, build};
use super::toolkit::Toolkit;

const MOST_PROGRAMS: usize = 64;

/// The program that `flags` build, which is built only if one of its files has changed.
pub fn cached_program(toolkit: &Toolkit, flags: &BuildFlags) -> Result<Built, BuildError> {
    let programs = toolkit.home().join("programs");
    let folder = programs.join(format!("{:016x}", recipe_hash(toolkit, flags)));
    let list = folder.join("dependencies.json");
    let known = std::fs::read(&list).ok();
    let known: Option<Vec<PathBuf>> = known.and_then(|json| serde_json::from_slice(&json).ok());
    if let Some(output) = known.map(|dependencies| program_path(&folder, &dependencies))
        && output.exists()
    {
        return Ok(Built {
            output,
            ..Built::default()
        });
    }

    let cannot_write = || BuildError::cannot_write(&folder);
    std::fs::create_dir_all(&programs).map_err(cannot_write())?;
    let scratch = tempfile::tempdir_in(&programs).map_err(cannot_write())?;
    let flags = BuildFlags {
        output: Some(scratch.path().join("program")),
        ..flags.clone()
    };
    let mut built = build(toolkit, &flags)?;

    forget_old_programs(&programs, &folder);
    let output = program_path(&folder, &built.dependencies);
    std::fs::create_dir_all(&folder).map_err(cannot_write())?;
    std::fs::rename(&built.output, &output).map_err(cannot_write())?;
    let json = serde_json::to_vec(&built.dependencies).unwrap_or_default();
    std::fs::write(&list, json).map_err(cannot_write())?;
    built.output = output;
    Ok(built)
}

/// Covers all that decides a build but for the contents of its files.
fn recipe_hash(toolkit: &Toolkit, flags: &BuildFlags) -> u64 {
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    let mut hasher = DefaultHasher::new();
    flags.hash(&mut hasher);
    std::env::current_dir().ok().hash(&mut hasher);
    modified(toolkit.compiler.path()).hash(&mut hasher);
    std::env::current_exe()
        .ok()
        .and_then(|path| modified(&path))
        .hash(&mut hasher);
    hasher.finish()
}

/// A program is named after the contents of its files, so a stale one is never found.
fn program_path(folder: &Path, dependencies: &[PathBuf]) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    for path in dependencies {
        std::fs::read(path).ok().hash(&mut hasher);
    }
    folder.join(format!("program-{:016x}", hasher.finish()))
}

/// Removes the earlier builds in `folder`, and the oldest folders past the limit. What cannot go only takes room.
fn forget_old_programs(programs: &Path, folder: &Path) {
    let entries = |folder: &Path| std::fs::read_dir(folder).into_iter().flatten().flatten();
    for earlier in entries(folder) {
        let _ = std::fs::remove_file(earlier.path());
    }
    let mut folders: Vec<_> = entries(programs).collect();
    folders.sort_by_cached_key(|entry| entry.metadata().and_then(|file| file.modified()).ok());
    for oldest in &folders[..folders.len().saturating_sub(MOST_PROGRAMS)] {
        let _ = std::fs::remove_dir_all(oldest.path());
    }
}
