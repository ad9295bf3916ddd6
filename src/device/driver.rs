//! Finds the OpenCL drivers on this machine, and shows one of them alone to a worker.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

const NVIDIA_LIBRARY: &str = "libnvidia-opencl.so.1";
const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Driver {
    Library(String),
    /// Whatever the system's loader finds.
    System,
}

/// The drivers that `.icd` files name. Containers often have NVIDIA's without such a file, so it is always tried.
pub fn local_drivers() -> Vec<Driver> {
    if !cfg!(target_os = "linux") {
        return vec![Driver::System];
    }
    let choice = variable("OCL_ICD_VENDORS");
    let mut libraries = match &choice {
        Some(choice) => chosen_libraries(choice),
        None => libraries_in(usual_places()),
    };
    let listed = env::var("OCL_ICD_FILENAMES").unwrap_or_default();
    libraries.extend(listed.split(':').map(String::from));
    let has_nvidia = libraries.iter().any(|name| name.contains("nvidia-opencl"));
    if choice.is_none() && !has_nvidia {
        libraries.push(NVIDIA_LIBRARY.into());
    }
    let mut seen = HashSet::new();
    libraries.retain(|library| !library.is_empty() && seen.insert(library.clone()));
    libraries.into_iter().map(Driver::Library).collect()
}

/// The path in an environment variable, unless that is empty.
fn variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name)?;
    (!value.is_empty()).then(|| value.into())
}

fn vendors_folder() -> PathBuf {
    variable("OPENCL_VENDOR_PATH").unwrap_or(SYSTEM_VENDORS.into())
}

fn usual_places() -> Vec<PathBuf> {
    let of_conda = variable("CONDA_PREFIX").map(|prefix| prefix.join("etc/OpenCL/vendors"));
    std::iter::once(vendors_folder()).chain(of_conda).collect()
}

/// As ocl-icd reads its variable: a folder, an `.icd` file here or in the vendors' folder, or a driver itself.
fn chosen_libraries(choice: &Path) -> Vec<String> {
    if choice.is_dir() {
        return libraries_in(vec![choice.into()]);
    }
    if is_icd_file(choice) {
        let files = [vendors_folder().join(choice), choice.into()];
        return Vec::from_iter(files.iter().find_map(|file| first_line(file)));
    }
    vec![choice.display().to_string()]
}

/// The libraries that the `.icd` files in these folders name.
fn libraries_in(folders: Vec<PathBuf>) -> Vec<String> {
    let mut files = Vec::new();
    for entries in folders.iter().flat_map(fs::read_dir) {
        files.extend(entries.flatten().map(|entry| entry.path()));
    }
    files.retain(|file| is_icd_file(file));
    files.sort();
    files.iter().filter_map(|file| first_line(file)).collect()
}

fn is_icd_file(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "icd")
}

fn first_line(file: &Path) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    Some(text.lines().next()?.trim().into())
}

impl Driver {
    pub fn name(&self) -> &str {
        match self {
            Driver::Library(library) => library,
            Driver::System => "OpenCL",
        }
    }

    /// Makes the loader in `command` see this driver alone, so that another's faults cannot reach it. `vendors` is an
    /// empty folder.
    pub fn isolate(&self, command: &mut Command, vendors: &Path) -> io::Result<()> {
        let Driver::Library(library) = self else {
            return Ok(());
        };
        fs::write(vendors.join("driver.icd"), format!("{library}\n"))?;
        // Some loaders need the folder's name to end in a slash.
        command.env("OCL_ICD_VENDORS", vendors.join(""));
        command.env_remove("OCL_ICD_FILENAMES");
        if let Some(folder) = own_cpp_library_folder(Path::new(library)) {
            let inherited = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
            let mut folders = vec![folder.to_path_buf()];
            folders.extend(env::split_paths(&inherited).filter(|each| each != Path::new("")));
            let search_path = env::join_paths(folders).map_err(io::Error::other)?;
            command.env("LD_LIBRARY_PATH", search_path);
        }
        Ok(())
    }
}

/// A driver from conda-forge needs the C++ library that came with it, in its own folder or the one above.
fn own_cpp_library_folder(library: &Path) -> Option<&Path> {
    let mut folders = library.ancestors().skip(1).take(2);
    let folder = folders.find(|each| each.is_absolute() && each.join("libstdc++.so.6").exists())?;
    (!folder.starts_with("/usr/lib")).then_some(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_is_chosen_by_its_folder_its_file_or_itself() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("maker.icd");
        fs::write(&file, "libmaker.so\r\n").unwrap();
        for choice in [folder.path(), &file, Path::new("libmaker.so")] {
            assert_eq!(chosen_libraries(choice), ["libmaker.so"], "{choice:?}");
        }
    }
}
