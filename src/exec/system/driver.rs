//! How the system loads the OpenCL driver, which is a shared library.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::io;
use std::path::Path;

/// Windows prefers its own `OpenCL.dll` to any other, and that adds every installed driver, so ours could not be alone.
pub const IS_POSSIBLE: bool = !cfg!(windows);

/// It has the name of the system's loader, so that it can take that one's place.
pub const FILE_NAME: &str = if cfg!(target_os = "macos") {
    "libOpenCL.dylib"
} else {
    "libOpenCL.so.1"
};
const SEARCH_PATH: &str = if cfg!(target_os = "macos") {
    "DYLD_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

/// Writes the files that go beside the driver in `folder`, and gives the flags that link it. `calls` is `cl_calls.h`.
pub fn prepare(folder: &Path, scratch: &Path, calls: &str) -> io::Result<Vec<OsString>> {
    let driver = folder.join(FILE_NAME);
    std::fs::write(
        folder.join("warpscope.icd"),
        driver.as_os_str().as_encoded_bytes(),
    )?;
    let mut flags: Vec<OsString> = ["-shared", "-pthread"].map(Into::into).into();
    if cfg!(target_os = "linux") {
        // Programs that load OpenCL as they run may ask for this name. Another run may have made it already.
        let _ = super::link(Path::new(FILE_NAME), &folder.join("libOpenCL.so"));
        let script = scratch.join("versions");
        std::fs::write(&script, version_script(calls))?;
        // Under a loader, the table of calls must lead to the driver's functions, and not back to the loader's.
        flags.extend(
            [
                "-Wl,-Bsymbolic",
                "-ldl",
                "-Xlinker",
                "--version-script",
                "-Xlinker",
            ]
            .map(Into::into),
        );
        flags.push(script.into());
    }
    Ok(flags)
}

/// A program that was linked with a loader asks for each function under the version of OpenCL that brought it in.
fn version_script(calls: &str) -> String {
    let mut names: BTreeMap<&str, String> = BTreeMap::new();
    for row in calls.lines().filter(|line| line.starts_with("WS_")) {
        let words: Vec<&str> = row.split(['(', ',']).map(str::trim).collect();
        if let Some(name) = words
            .iter()
            .find(|word| word.starts_with("cl") && !word.starts_with("cl_"))
        {
            *names.entry(words[1]).or_default() += &format!("{name}; ");
        }
    }
    let nodes = names
        .iter()
        .map(|(version, names)| format!("OPENCL_{version} {{ {names}}};\n"));
    nodes.collect()
}

/// The variable that makes a program look for its libraries in `folder` before anywhere else.
pub fn search_first(folder: &Path) -> (&'static str, OsString) {
    let others = env::var_os(SEARCH_PATH).filter(|paths| !paths.is_empty());
    let others = others.iter().flat_map(env::split_paths);
    let paths = env::join_paths([folder.into()].into_iter().chain(others));
    (SEARCH_PATH, paths.unwrap_or_else(|_| folder.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_call_is_listed_under_its_version() {
        let calls = "WS_CALL(1.0, clFlush, (cl_command_queue queue), queue)\nWS_GAP(6) // Direct3D\n\
                     WS_CREATE(1.2, cl_mem, clCreateImage, (cl_context context,\n    cl_int* status), context)";
        assert_eq!(
            version_script(calls),
            "OPENCL_1.0 { clFlush; };\nOPENCL_1.2 { clCreateImage; };\n"
        );
    }
}
