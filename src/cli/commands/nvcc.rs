//! `warpscope nvcc`: stands in for NVIDIA's compiler in a Makefile.

use std::path::Path;

use super::{Command, exec};
use crate::cli::overwrite::OutputKind;
use crate::cli::{Status, output};
use crate::exec::{BuildFlags, Goal, NvccRequest, Program, Toolkit, build};
use crate::source::Result;

const HELP: &str = "\
Builds CUDA programs for warpscope's simulated GPU. It takes nvcc's own flags.

Usage: warpscope nvcc [FLAGS] FILE...

What it builds runs as `warpscope exec` would run it. Flags about NVIDIA's machine code, such as \
                    -arch
and -gencode, are taken and change nothing.

  --home   Print the folder that has bin/nvcc, include and lib64, for a Makefile that names them

Examples:
  warpscope nvcc -O2 homework.cu -o homework && ./homework
  make NVCC=\"warpscope nvcc\"
  make CUDA_HOME=\"$(warpscope nvcc --home)\"";

/// Build scripts look for the word `release` and the number after it.
const VERSION: &str = concat!(
    "nvcc: warpscope ",
    env!("CARGO_PKG_VERSION"),
    ", which builds for a simulated GPU\nCuda compilation tools, release 12.0, V12.0.0"
);

/// Stand in for nvcc in a Makefile
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    /// nvcc's own flags and files
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    words: Vec<String>,
}

impl Command for Arguments {
    const NAME: &str = "nvcc";

    fn run(self) -> Result<Status> {
        match NvccRequest::parse(&self.words)? {
            NvccRequest::Build(flags) => return build_and_run(&flags),
            NvccRequest::Help => output::text(HELP)?,
            NvccRequest::Version => output::text(VERSION)?,
            NvccRequest::Home => {
                let toolkit = Toolkit::open()?;
                toolkit.cuda_library()?;
                toolkit.opencl_library()?;
                output::text(&toolkit.home().to_string_lossy())?;
            }
        }
        Ok(Status::Success)
    }
}

fn build_and_run(flags: &BuildFlags) -> Result<Status> {
    if let Some(path) = &flags.output {
        let kind = match flags.goal {
            Goal::Preprocessed => OutputKind::Preprocessed,
            _ => OutputKind::Compiled,
        };
        kind.check(path)?;
    }
    if let Some(path) = &flags.dependency_file {
        OutputKind::Preprocessed.check(path)?;
    }
    let built = build(&Toolkit::open()?, flags)?;
    for warning in built.warnings {
        output::warning(warning);
    }
    let Some(arguments) = &flags.run_with else {
        return Ok(Status::Success);
    };
    // A bare name would be looked for on the `PATH`.
    let path = Path::new(".").join(built.output);
    exec::run_as_it_is(&Program::new(
        path,
        arguments.iter().map(Into::into).collect(),
    ))
}
