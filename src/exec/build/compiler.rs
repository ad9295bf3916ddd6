//! The system's C++ compiler.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use super::error::BuildError;

const USUAL_NAMES: [&str; 3] = ["c++", "g++", "clang++"];

#[derive(Clone, Debug, Hash)]
pub struct Compiler {
    path: PathBuf,
}

impl Compiler {
    /// The one that `CXX` names, or else the first of the usual ones.
    pub fn find() -> Result<Compiler, BuildError> {
        let chosen = std::env::var("CXX").ok();
        let names = chosen.iter().map(String::as_str).chain(USUAL_NAMES);
        // A Makefile may set `CXX` to nvcc, which is this program.
        let is_host_compiler = |path: &PathBuf| path.file_stem().is_some_and(|name| name != "nvcc");
        let path = names.flat_map(which::which).find(is_host_compiler);
        path.map(|path| Compiler { path })
            .ok_or(BuildError::NoCompiler)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Standard input is left for the program that is being built.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.stdin(Stdio::null());
        command
    }
}

/// Runs a tool, and keeps what it prints unless the command sends that elsewhere.
pub fn run(command: &mut Command) -> Result<Output, BuildError> {
    command.output().map_err(|cause| BuildError::CannotRun {
        program: command.get_program().into(),
        cause,
    })
}
