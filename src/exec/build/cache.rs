//! Keeps the programs that `exec` builds, so that one which has not changed starts at once.

use std::env::consts::EXE_SUFFIX;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::error::BuildError;
use super::flags::BuildFlags;
use super::pipeline::{Built, build};
use super::toolkit::Toolkit;
use crate::source::write_whole;

const MOST_PROGRAMS: usize = 64;
/// The compiler looks for headers and libraries where these say.
const SEARCH_VARIABLES: [&str; 4] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
];

/// What is known of the latest build from one recipe.
#[derive(Serialize, Deserialize)]
struct Manifest {
    dependencies: Vec<PathBuf>,
    /// A power cut may leave a file with its name and not its contents.
    program_bytes: u64,
}

/// The program that `flags` build, which is built only if one of its files has changed.
pub fn cached_program(toolkit: &Toolkit, flags: &BuildFlags) -> Result<Built, BuildError> {
    let programs = toolkit.home().join("programs");
    let folder = programs.join(format!("{:016x}", recipe_hash(toolkit, flags)));
    if let Some(output) = up_to_date_program(&folder) {
        return Ok(Built {
            output,
            ..Built::default()
        });
    }

    let cannot_write = || BuildError::cannot_write(&folder);
    fs::create_dir_all(&programs).map_err(cannot_write())?;
    let scratch = tempfile::tempdir_in(&programs).map_err(cannot_write())?;
    let flags = BuildFlags {
        output: Some(scratch.path().join(format!("program{EXE_SUFFIX}"))),
        ..flags.clone()
    };
    let start = SystemTime::now();
    let mut built = build(toolkit, &flags)?;

    let mut output = program_path(&folder, &built.dependencies);
    // A file that was saved meanwhile may not be what was built, so the program must not go by its contents.
    let during_build = start..SystemTime::now();
    let was_saved = |path: &PathBuf| modified(path).is_some_and(|at| during_build.contains(&at));
    if built.dependencies.iter().any(was_saved) {
        output = folder.join(format!("outdated-{}{EXE_SUFFIX}", std::process::id()));
    }
    forget_old_programs(&programs, &output);
    fs::create_dir_all(&folder).map_err(cannot_write())?;
    // Windows does not replace a program that another run has started, and that one is as good.
    if let Err(cause) = fs::rename(&built.output, &output)
        && !output.exists()
    {
        return Err(cannot_write()(cause));
    }
    built.output = output;
    // With no manifest, the next run only builds again.
    let _ = write_manifest(&folder, &built);
    Ok(built)
}

fn manifest_path(folder: &Path) -> PathBuf {
    folder.join("manifest.json")
}

fn write_manifest(folder: &Path, built: &Built) -> Option<()> {
    let manifest = Manifest {
        dependencies: built.dependencies.clone(),
        program_bytes: built.output.metadata().ok()?.len(),
    };
    write_whole(&manifest_path(folder), &serde_json::to_vec(&manifest).ok()?).ok()
}

fn up_to_date_program(folder: &Path) -> Option<PathBuf> {
    let json = fs::read(manifest_path(folder)).ok()?;
    let manifest: Manifest = serde_json::from_slice(&json).ok()?;
    let program = program_path(folder, &manifest.dependencies);
    (program.metadata().ok()?.len() == manifest.program_bytes).then_some(program)
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

/// Covers all that decides a build but for the contents of its files.
fn recipe_hash(toolkit: &Toolkit, flags: &BuildFlags) -> u64 {
    let mut hasher = DefaultHasher::new();
    flags.hash(&mut hasher);
    env::current_dir().ok().hash(&mut hasher);
    SEARCH_VARIABLES.map(env::var_os).hash(&mut hasher);
    modified(toolkit.compiler.path()).hash(&mut hasher);
    let warpscope = env::current_exe().unwrap_or_default();
    modified(&warpscope).hash(&mut hasher);
    hasher.finish()
}

/// A program is named after the contents of its files, so a stale one is never found.
fn program_path(folder: &Path, dependencies: &[PathBuf]) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    for path in dependencies {
        fs::read(path).ok().hash(&mut hasher);
    }
    folder.join(format!("program-{:016x}{EXE_SUFFIX}", hasher.finish()))
}

/// Removes the other builds from the recipe of `newest`, and the oldest recipes past the limit.
///
/// Another run may be about to start `newest` itself. What cannot be removed only takes room.
fn forget_old_programs(programs: &Path, newest: &Path) {
    let entries = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    for earlier in newest.parent().into_iter().flat_map(entries) {
        if earlier.path() != newest {
            let _ = fs::remove_file(earlier.path());
        }
    }
    let mut folders: Vec<PathBuf> = entries(programs).map(|entry| entry.path()).collect();
    folders.sort_by_cached_key(|folder| modified(folder));
    for oldest in &folders[..folders.len().saturating_sub(MOST_PROGRAMS)] {
        let _ = fs::remove_dir_all(oldest);
    }
}
