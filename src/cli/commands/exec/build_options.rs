//! The flags with which `exec` builds a program.

use std::path::PathBuf;

use crate::exec::BuildFlags;
use crate::source::{Error, Result};

const HEADING: &str = "Building";

#[derive(clap::Args)]
pub struct BuildOptions {
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", help_heading = HEADING)]
    defines: Vec<String>,

    /// Look for headers in this folder too
    #[arg(short = 'I', value_name = "FOLDER", help_heading = HEADING)]
    include_folders: Vec<PathBuf>,

    /// Link with a library
    #[arg(short = 'l', value_name = "NAME", help_heading = HEADING)]
    libraries: Vec<String>,

    /// How far to optimise the host's code, from 0 to 3 [default: 0, as nvcc]
    #[arg(short = 'O', value_name = "LEVEL", help_heading = HEADING)]
    optimisation: Option<String>,

    /// Any other flags of nvcc's, as in '-std=c++20 -Xcompiler -fopenmp'
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, help_heading = HEADING)]
    nvcc_flags: Vec<String>,
}

impl BuildOptions {
    pub fn flags(&self, files: &[PathBuf]) -> Result<BuildFlags> {
        let mut words: Vec<String> = self
            .libraries
            .iter()
            .map(|name| format!("-l{name}"))
            .collect();
        words.extend(self.optimisation.iter().map(|level| format!("-O{level}")));
        for line in &self.nvcc_flags {
            let unclosed =
                || Error::new("`--nvcc-flags` has a quote that is not closed", "close it");
            words.extend(shlex::split(line).ok_or_else(unclosed)?);
        }
        let mut flags = BuildFlags {
            inputs: files.to_vec(),
            defines: self.defines.clone(),
            include_folders: self.include_folders.clone(),
            ..BuildFlags::default()
        };
        flags.read(&words)?;
        Ok(flags)
    }
}
